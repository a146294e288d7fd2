"""Sending event markers. A port that fails never stops a trial."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import Protocol

from conditions.errors import InputError
from conditions.markers import CODES


class Port(Protocol):
    def send(self, code: int) -> None:
        """Put a code out at once, or raise `OSError`."""

    def close(self) -> None: ...


@dataclass(frozen=True)
class Marker:
    event: str
    time: float
    delay: float
    sent: bool


class Markers:
    def __init__(self, open_port: Callable[[], Port]) -> None:
        """Open the port, or raise `InputError`."""
        self._open_port = open_port
        self._port: Port | None = open_port()
        self._made: list[Marker] = []

    def send(self, event: str, time: float, now: Callable[[], float]) -> None:
        """Mark an event that happened at ``time``, on the clock that ``now`` reads."""
        if self._port:
            try:
                self._port.send(CODES[event])
            except OSError:
                self.close()
        self._made.append(Marker(event, time, now() - time, sent=self._port is not None))

    def take(self) -> list[Marker]:
        """Return the markers made since the last call."""
        made, self._made = self._made, []
        return made

    def reconnect(self) -> None:
        """Try a lost port again. That can take a while, so it is for when no trial is running."""
        if self._port is None:
            with suppress(InputError):
                self._port = self._open_port()

    def close(self) -> None:
        port, self._port = self._port, None
        if port:
            with suppress(OSError):
                port.close()
