"""A real window, keyboard and mouse, through PsychoPy."""

import math
import statistics
from collections import deque
from collections.abc import Iterable
from itertools import pairwise
from typing import Any

from conditions.errors import InputError
from experiments.runtime.scenes import Click, Press, Scene
from stimuli.drawing import draw
from stimuli.items import MAX_WIDTH, Item

WINDOWED_PX = (1024, 768)


def require_display() -> None:
    """Raise `InputError` where no window can open. PsychoPy and Qt would crash instead."""
    try:
        from psychopy import visual  # noqa: F401
    except Exception as error:
        raise InputError(
            f"There is no display to open a window on ({error}). "
            "To try cuelab without one, run: cuelab demo"
        ) from error


class PsychoPyDevice:
    def __init__(self, *, windowed: bool = False) -> None:
        require_display()
        import psychopy
        from psychopy import logging, visual

        logging.console.setLevel(logging.ERROR)
        self._clock = logging.defaultClock  # Flips and key presses are both stamped by it.
        self._keyboard = _open_keyboard()
        try:
            self.window = visual.Window(
                WINDOWED_PX,
                fullscr=not windowed,
                allowGUI=windowed,
                color="white",
                units="height",
                title="cuelab",
                checkTiming=False,
                autoLog=False,
            )
        except Exception as error:
            raise InputError(
                f"Cannot open a window ({error}). Check the graphics driver."
            ) from error
        self._new_image = visual.ImageStim
        self._images: dict[Item, Any] = {}
        self._clicks: list[Click] = []
        self._seen: deque[tuple[str, float]] = deque(maxlen=256)
        self._pointer_shown: bool | None = None
        # PsychoPy's own mouse is sampled once a frame, and so misses a quick click.
        self.window.winHandle.push_handlers(on_mouse_press=self._on_mouse_press)
        self.window.winHandle.activate()

        flips = [self.flip() for _ in range(40)][10:]
        self.frame_s = statistics.median(later - earlier for earlier, later in pairwise(flips))
        width, self._height_px = map(int, self.window.frameBufferSize)
        self.details: dict[str, object] = {
            "psychopy": psychopy.__version__,
            "keyboard": self._keyboard.getBackend(),
            "size_px": [width, self._height_px],
            "full_screen": not windowed,
        }
        if width < MAX_WIDTH * self._height_px:
            self.close()
            raise InputError(
                "The screen is narrower than 5:4. Turn it on its side, or use --windowed."
            )

    def prepare(self, items: Iterable[Item]) -> None:
        wanted = set(items)
        self._images = {item: image for item, image in self._images.items() if item in wanted}
        for item in wanted:
            self._image(item).draw()  # A first draw is slow.
        self.window.clearBuffer()

    def draw(self, scene: Scene) -> None:
        if self._pointer_shown != bool(scene.targets):
            self.window.mouseVisible = self._pointer_shown = bool(scene.targets)
        for placed in scene.items:
            image = self._image(placed.item)
            # On whole pixels, so that nothing is blurred.
            position = [round(v * self._height_px) / self._height_px for v in (placed.x, placed.y)]
            if math.dist(image.pos, position) > 1e-6:
                image.pos = position
            image.draw()

    def flip(self) -> float:
        return self.window.flip()

    def now(self) -> float:
        return self._clock.getTime()

    def poll(self) -> list[Press | Click]:
        events: list[Press | Click] = [*self._clicks]
        self._clicks.clear()
        # One mode omits keys already released, and the other keys still held, so ask in both.
        for released in (False, True):
            for key in self._keyboard.getKeys(waitRelease=released):
                if key.name != "unknown" and (key.name, key.tDown) not in self._seen:
                    self._seen.append((key.name, key.tDown))
                    events.append(Press(key.name, key.tDown))
        return sorted(events, key=lambda event: event.time)

    def close(self) -> None:
        self._images.clear()
        self.window.close()

    def _image(self, item: Item) -> Any:
        if item not in self._images:
            pixels = draw(item, self._height_px)
            size = [side / self._height_px for side in pixels.size]
            self._images[item] = self._new_image(self.window, pixels, size=size, autoLog=False)
        return self._images[item]

    def _on_mouse_press(self, x: int, y: int, button: int, modifiers: int) -> None:
        # The window's own size is in the units of x and y under any display scaling.
        width, height = self.window.winHandle.get_size()
        self._clicks.append(Click((x - width / 2) / height, y / height - 0.5, self.now()))


def _open_keyboard() -> Any:
    from psychopy.hardware import keyboard

    # Without Psychtoolbox, PsychoPy still reports "ptb" and then delivers no keys.
    if not keyboard.havePTB:
        raise InputError(
            "PsychoPy's Psychtoolbox keyboard did not load, so no key press could be timed. "
            "Reinstall psychtoolbox; on Linux it also needs the ALSA and JACK libraries."
        )
    try:
        return keyboard.Keyboard(backend="ptb")
    except Exception as error:
        raise InputError(f"Cannot listen to the keyboard ({error}).") from error
