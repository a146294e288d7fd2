"""The one frame loop: deadlines, key filtering, hit-testing and reaction times."""

import math
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, replace

from experiments.runtime.scenes import Click, Device, Placed, Press, Scene

DELIVERY_S = 0.015
"""How long to keep listening after a deadline for a press that was made before it."""

_CONTROL_KEYS = ("lctrl", "rctrl")


@dataclass(frozen=True)
class Onset:
    """When a scene appeared, and how many frames had been dropped by then."""

    time: float
    dropped_frames: int


@dataclass(frozen=True)
class Response:
    name: str
    """The key pressed or the target clicked; empty for a click beside every target."""
    rt: float


class Presenter:
    def __init__(self, device: Device, overlay: tuple[Placed, ...] = ()) -> None:
        self.device = device
        self.pause_requested = False
        """Set by Ctrl+P, which a participant will not press by accident."""
        self._overlay = overlay
        self._scene = Scene("blank")
        self._onset = Onset(device.now(), 0)
        self._last_flip = self._onset.time
        self._dropped_frames = 0
        self._last_key = ""
        self._inputs: list[Press | Click] = []

    def prepare(self, scenes: Iterable[Scene]) -> None:
        """Load what these scenes hold, so that none of them appears late."""
        placed = [*self._overlay, *(item for scene in scenes for item in scene.items)]
        self.device.prepare({each.item for each in placed})

    def show(self, scene: Scene) -> Onset:
        """Put a scene on the screen. It stays until the next one."""
        self._scene = replace(scene, items=scene.items + self._overlay)
        self._onset = Onset(self.frame(), self._dropped_frames)
        return self._onset

    def hold(self, seconds: float, since: Onset | None = None) -> None:
        """Wait, so that the next scene appears on the refresh nearest to that time."""
        last_chance = (since or self._onset).time + seconds - 1.5 * self.device.frame_s
        while self.device.now() < last_chance:
            self.frame()

    def response(
        self, keys: Collection[str], deadline_s: float = math.inf, since: Onset | None = None
    ) -> Response | None:
        """Return the first of `responses`, if there is one."""
        return next(self.responses(keys, deadline_s, since), None)

    def responses(
        self, keys: Collection[str], deadline_s: float = math.inf, since: Onset | None = None
    ) -> Iterator[Response]:
        """Yield presses of these keys, and clicks, made between an onset and the deadline.

        Input is judged by when it was made, not by when it arrived, so a stalled frame neither
        loses a press nor lets a late one in. With no deadline, a request to pause ends the wait.
        """
        start = (since or self._onset).time
        listening = True
        while True:
            while self._inputs:
                event = self._inputs.pop(0)
                if not 0 <= (rt := event.time - start) <= deadline_s:
                    continue
                if isinstance(event, Press):
                    if event.key in keys:
                        yield Response(event.key, rt)
                elif self._scene.targets:
                    yield Response(self._target_at(event), rt)
            if not listening or (self.pause_requested and deadline_s == math.inf):
                return
            listening = self.frame() < start + deadline_s + DELIVERY_S

    def frame(self) -> float:
        """Draw, flip and collect input once. Return the time of the flip."""
        self.device.draw(self._scene)
        flip = self.device.flip()
        self._dropped_frames += max(0, round((flip - self._last_flip) / self.device.frame_s) - 1)
        self._last_flip = flip
        for event in self.device.poll():
            if isinstance(event, Press):
                chord = event.key == "p" and self._last_key in _CONTROL_KEYS
                self._last_key = event.key
                if chord:
                    self.pause_requested = True
                    continue
            self._inputs.append(event)
        return flip

    def _target_at(self, click: Click) -> str:
        for target in self._scene.targets:
            across, up = abs(click.x - target.x), abs(click.y - target.y)
            if across <= target.width / 2 and up <= target.height / 2:
                return target.name
        return ""
