"""How long after a flip its marker can be read from a serial port, in a real window.

The port is a pseudo-terminal, and another process reads it on Psychtoolbox's clock.
"""

import multiprocessing
import os
import time

import pandas as pd

from tests.window.screen import on_virtual_screen

MARKERS = 1000


def listen(pipe):
    from psychtoolbox import GetSecs

    reader, port = os.openpty()
    pipe.send(os.ttyname(port))
    arrivals = []
    while len(arrivals) < MARKERS:
        os.read(reader, 1)
        arrivals.append(GetSecs())
    pipe.send(arrivals)


def measure():
    from psychopy import logging

    from conditions.pc import PcSettings
    from experiments.devices.psychopy_device import PsychoPyDevice
    from experiments.launch import open_markers
    from experiments.runtime.presenter import Presenter
    from experiments.runtime.scenes import Scene
    from experiments.runtime.screens import FIXATION

    pipe, other_end = multiprocessing.Pipe()
    multiprocessing.get_context("spawn").Process(
        target=listen, args=(other_end,), daemon=True
    ).start()
    markers = open_markers(PcSettings(serial=pipe.recv()), needed=True)
    device = PsychoPyDevice(windowed=True)
    presenter = Presenter(device, markers=markers)
    stimulus = Scene("stimulus", FIXATION.items, marker="stimulus")
    for _ in range(MARKERS):
        time.sleep(1 / 60)  # Xvfb has no vertical sync to wait for.
        presenter.show(stimulus)
    made, zero = pd.DataFrame(markers.take()), logging.defaultClock.getLastResetTime()
    delays = pd.DataFrame({"written": made.delay, "read": pipe.recv() - (zero + made.time)})
    device.close()
    print("Delay after the flip, in ms")
    print((1000 * delays).describe(percentiles=[0.5, 0.99]).round(3))


if __name__ == "__main__":
    on_virtual_screen(measure)
