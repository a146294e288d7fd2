"""Lost presses and RT error in a real window: cuelab beside PsychoPy's Builder-style polling.

Another process injects each press through the X server, and notes when on Psychtoolbox's clock.
"""

import multiprocessing
import time
from random import Random

import pandas as pd

from tests.window.screen import on_virtual_screen

PRESSES = 600
DEADLINE_S = 0.3
KINDS = (
    "instant tap",
    "ordinary",
    "held past the deadline",
    "during a stall",
    "just in time",
    "just late",
)


def inject(pipe):
    from psychtoolbox import GetSecs

    from tests.window.hands import Hands

    hands = Hands()
    pipe.send("ready")
    while order := pipe.recv():
        when, held_s = order
        time.sleep(max(0, when - GetSecs()))
        pressed = GetSecs()
        hands.key("j", down=True)
        delivered = GetSecs()
        time.sleep(held_s)
        hands.key("j", down=False)
        pipe.send((pressed, delivered))


def measure():
    from psychopy import logging

    from experiments.devices.psychopy_device import PsychoPyDevice
    from experiments.runtime.presenter import Presenter
    from experiments.runtime.screens import FIXATION

    class Paced(PsychoPyDevice):
        """Waits for a 60 Hz refresh, which Xvfb lacks, and can stall."""

        stall_at = None

        def flip(self):
            if self.stall_at and self.now() > self.stall_at:
                self.stall_at = None
                time.sleep(0.2)
            time.sleep(-time.perf_counter() % (1 / 60))
            return super().flip()

    pipe, other_end = multiprocessing.Pipe()
    multiprocessing.get_context("spawn").Process(
        target=inject, args=(other_end,), daemon=True
    ).start()
    pipe.recv()
    device, rng, rows = Paced(windowed=True), Random(0), []
    presenter, keyboard = Presenter(device), device._keyboard
    zero = logging.defaultClock.getLastResetTime()

    def ours(start):
        start(presenter.show(FIXATION).time)
        response = presenter.response(["j"], DEADLINE_S)
        return response and response.rt

    def builder(start):
        device.window.callOnFlip(keyboard.clock.reset)
        device.window.callOnFlip(keyboard.clearEvents, eventType="keyboard")
        start(onset := device.flip())
        while device.now() < onset + DEADLINE_S:
            if keys := keyboard.getKeys(keyList=["j"], waitRelease=False):
                return keys[0].rt
            device.flip()

    def trial(collect, kind):
        margin = rng.uniform(0.002, 0.008)
        edges = {"just in time": DEADLINE_S - margin, "just late": DEADLINE_S + margin}
        delay = edges.get(kind, rng.uniform(0.1, 0.15))
        held_s = {"instant tap": 0, "held past the deadline": 0.25}.get(kind, 0.06)
        onsets = []

        def start(onset):
            onsets.append(zero + onset)
            pipe.send((zero + onset + delay, held_s))
            device.stall_at = onset + 0.06 if kind == "during a stall" else None

        rt = collect(start)
        return *(stamp - onsets[0] for stamp in pipe.recv()), rt

    # One method after the other: clearEvents leaves state in the keyboard that would help ours.
    for name, collect in (("cuelab", ours), ("Builder-style", builder)):
        rows += [(name, kind, *trial(collect, kind)) for kind in KINDS * (PRESSES // len(KINDS))]
    pipe.send(None)
    device.close()
    return pd.DataFrame(rows, columns=["method", "kind", "sent", "delivered", "rt"])


def report(presses):
    """A press whose injection straddled the deadline is neither in time nor late."""
    in_time, late = presses.delivered <= DEADLINE_S, presses.sent > DEADLINE_S
    presses = presses.assign(
        in_time=in_time,
        late=late,
        lost=in_time & presses.rt.isna(),
        late_accepted=late & presses.rt.notna(),
        error_ms=1000 * (presses.rt - presses.sent).abs(),
    )
    print(presses.groupby(["method", "kind"])[["in_time", "late", "lost", "late_accepted"]].sum())
    print(presses.groupby("method").error_ms.describe(percentiles=[0.5, 0.99]).round(3))


if __name__ == "__main__":
    on_virtual_screen(lambda: report(measure()))
