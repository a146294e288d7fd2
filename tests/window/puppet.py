"""Run a script unchanged, while a thread answers its scenes through the X server.

The only hook reads which scene was drawn. Input travels as a real keyboard's or mouse's does,
and each press or click is released at once, which is the hardest case to catch.
"""

import queue
import runpy
import sys
import threading
import time

from Xlib import XK, X
from Xlib.display import Display
from Xlib.ext.xtest import fake_input

from experiments.devices.psychopy_device import PsychoPyDevice
from experiments.runtime.scenes import Press
from tests.studies import scripted

KEYSYMS = {
    "return": "Return",
    "num_enter": "KP_Enter",
    "escape": "Escape",
    "left": "Left",
    "right": "Right",
}


class Hands:
    def __init__(self):
        self.server = Display()

    def key(self, name, *actions):
        code = self.server.keysym_to_keycode(XK.string_to_keysym(KEYSYMS.get(name, name)))
        for action in actions or (X.KeyPress, X.KeyRelease):
            fake_input(self.server, action, code)
        self.server.sync()

    def click(self, x, y):
        screen = self.server.screen()
        width, height = screen.width_in_pixels, screen.height_in_pixels
        fake_input(
            self.server,
            X.MotionNotify,
            x=round(width / 2 + x * height),
            y=round(height * (0.5 - y)),
        )
        fake_input(self.server, X.ButtonPress, 1)
        fake_input(self.server, X.ButtonRelease, 1)
        self.server.sync()


def attach(participant):
    """Have a participant see every scene that any PsychoPy device shows."""
    scenes, draw, flip = queue.SimpleQueue(), PsychoPyDevice.draw, PsychoPyDevice.flip
    latest = {"drawn": None, "shown": None}

    def watched_draw(device, scene):
        latest["drawn"] = scene
        draw(device, scene)

    def watched_flip(device):
        time.sleep(0.004)  # Xvfb has no vertical sync to wait for.
        stamp = flip(device)
        if latest["drawn"] is not latest["shown"]:
            latest["shown"] = latest["drawn"]
            scenes.put((time.perf_counter(), latest["shown"]))
        return stamp

    def act():
        hands = Hands()
        while True:
            onset, scene = scenes.get()
            for event in participant(scene):
                time.sleep(max(0, onset + event.time - time.perf_counter()))
                hands.key(event.key) if isinstance(event, Press) else hands.click(event.x, event.y)

    PsychoPyDevice.draw, PsychoPyDevice.flip = watched_draw, watched_flip
    threading.Thread(target=act, daemon=True).start()


if __name__ == "__main__":
    attach(scripted)
    del sys.argv[0]
    runpy.run_path(sys.argv[0], run_name="__main__")
