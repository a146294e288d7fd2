"""The serial or parallel port that takes a PC's event markers."""

import threading
from collections.abc import Callable
from contextlib import suppress

import serial

from conditions.errors import InputError
from conditions.pc import PcSettings
from experiments.runtime.markers import Port

PARALLEL_PULSE_MS = 5
WRITE_TIMEOUT_S = 0.02


class _PulsingPort:
    """Writes a code and, if the equipment needs it, a 0 shortly after, without waiting for that."""

    def __init__(
        self, write: Callable[[int], object], close: Callable[[], None], pulse_ms: float | None
    ) -> None:
        self._write, self._close, self._pulse_ms = write, close, pulse_ms
        self._reset: threading.Timer | None = None
        if pulse_ms:
            write(0)

    def send(self, code: int) -> None:
        self._finish_pulse()
        self._write(code)
        if self._pulse_ms:
            self._reset = threading.Timer(self._pulse_ms / 1000, self._write_zero)
            self._reset.start()

    def close(self) -> None:
        self._finish_pulse()
        self._close()

    def _finish_pulse(self) -> None:
        """A code that cut the last one short could hide it."""
        if self._reset:
            self._reset.join()

    def _write_zero(self) -> None:
        with suppress(OSError):  # The next code finds that the port is lost.
            self._write(0)


def open_port(pc: PcSettings) -> Port:
    try:
        return _parallel(pc) if pc.parallel else _serial(pc)
    except Exception as error:  # The parallel drivers raise all kinds.
        raise InputError(
            f"Cannot open the marker port {pc.port} ({error}). Connect it, or change this PC's "
            "settings with: cuelab pc"
        ) from error


def _serial(pc: PcSettings) -> Port:
    port = serial.Serial(pc.serial, pc.baud, write_timeout=WRITE_TIMEOUT_S)
    return _PulsingPort(lambda code: port.write(bytes([code])), port.close, pc.pulse_ms)


def _parallel(pc: PcSettings) -> Port:
    from psychopy import parallel

    if getattr(parallel, "ParallelPort", None) is None:
        raise OSError("there is no driver for it; Windows needs InpOut")
    port = parallel.ParallelPort(pc.parallel)
    # Windows lets anything be written to an address that has no port.
    port.setData(0)
    if port.readData() != 0:
        raise OSError("nothing answers at that address")
    return _PulsingPort(port.setData, lambda: None, pc.pulse_ms or PARALLEL_PULSE_MS)
