"""Input that travels as a real keyboard's and mouse's does: by XTest, or on Windows by user32."""

import ctypes
import sys

from experiments.runtime.scenes import ENTER, ERASE, Click, Press, Release, Typed


class _Hands:
    def do(self, event):
        """Make an input. All but Ctrl is released at once, which is the hardest case to catch."""
        if callable(getattr(event, "act", None)):
            event.act(self)
        elif isinstance(event, Click):
            self.point(event.x, event.y)
            self.button(down=True)
            self.button(down=False)
        elif isinstance(event, Typed):
            for character in event.text:
                self.tap(
                    {ENTER: "return", ERASE: "backspace", " ": "space"}.get(character, character)
                )
        elif isinstance(event, Release):
            self.key(event.key, down=False)
        elif isinstance(event, Press) and event.key == "lctrl":
            self.key(event.key, down=True)
        else:
            self.tap(event.key)

    def tap(self, name):
        self.key(name, down=True)
        self.key(name, down=False)

    def point(self, x, y):
        left, width, height = self.area
        self.move(round(left + width / 2 + x * height), round(height * (0.5 - y)))


class XHands(_Hands):
    def __init__(self):
        from Xlib.display import Display

        self.server = Display()
        self.area = (0, self.server.screen().width_in_pixels, self.server.screen().height_in_pixels)

    def key(self, name, down):
        from Xlib import XK, X

        symbols = {"num_enter": "KP_Enter", "lctrl": "Control_L", "backspace": "BackSpace"}
        symbol = symbols.get(name) or (name if len(name) == 1 or name == "space" else name.title())
        code = self.server.keysym_to_keycode(XK.string_to_keysym(symbol))
        self._fake(X.KeyPress if down else X.KeyRelease, code)

    def move(self, x, y):
        from Xlib import X

        self._fake(X.MotionNotify, x=x, y=y)

    def button(self, down):
        from Xlib import X

        self._fake(X.ButtonPress if down else X.ButtonRelease, 1)

    def _fake(self, *event, **where):
        from Xlib.ext.xtest import fake_input

        fake_input(self.server, *event, **where)
        self.server.sync()


class WindowsHands(_Hands):
    # Psychtoolbox reads the scan code, and whether the key is an extended one.
    SPECIAL = (
        ("return", 13, 0x1C, 0),
        ("num_enter", 13, 0x1C, 1),
        ("escape", 27, 0x01, 0),
        ("space", 32, 0x39, 0),
        ("left", 37, 0x4B, 1),
        ("right", 39, 0x4D, 1),
        ("down", 40, 0x50, 1),
        ("tab", 9, 0x0F, 0),
        ("backspace", 8, 0x0E, 0),
        ("lctrl", 162, 0x1D, 0),
    )

    def __init__(self):
        self.user32 = ctypes.WinDLL("user32")

    @property
    def area(self):
        return 0, self.user32.GetSystemMetrics(0), self.user32.GetSystemMetrics(1)

    def key(self, name, down):
        letter = ord(name[0].upper())
        usual = (letter, self.user32.MapVirtualKeyW(letter, 0), 0)
        code, scan, extended = next((rest for key, *rest in self.SPECIAL if key == name), usual)
        self.user32.keybd_event(code, scan, extended | (0 if down else 2), 0)

    def move(self, x, y):
        self.user32.SetCursorPos(x, y)

    def button(self, down):
        self.user32.mouse_event(2 if down else 4, 0, 0, 0, 0)


Hands = WindowsHands if sys.platform == "win32" else XHands
