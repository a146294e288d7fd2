"""A study's own records, such as mends and notes: a file with one line of JSON for each."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Generic, TypeVar

from pydantic import ValidationError

from conditions.disk import write_whole
from conditions.errors import InputError
from conditions.settings import Settings


class Dated(Settings):
    time: str
    """In UTC, so that the lines of several PCs sort into one order."""


DatedT = TypeVar("DatedT", bound=Dated)


def now() -> str:
    return datetime.now(UTC).isoformat(timespec="microseconds")


@dataclass(frozen=True)
class Journal(Generic[DatedT]):
    name: str
    kind: type[DatedT]

    def read(self, root: Path) -> list[DatedT]:
        """Read the file, and any copy that a sync program has made of it under another name."""
        return _in_order(line for path in self._files(root) for line in self._read(path))

    def save(self, root: Path, lines: Iterable[DatedT]) -> None:
        """Make these the study's lines. The files are left alone if they already are."""
        ordered, own = _in_order(lines), root / f"{self.name}.jsonl"
        if ordered != self.read(root):
            text = "".join(line.model_dump_json(exclude_defaults=True) + "\n" for line in ordered)
            write_whole(own, text.encode())
            for path in (path for path in self._files(root) if path != own):
                path.unlink()

    def _files(self, root: Path) -> list[Path]:
        return sorted(root.glob(f"{self.name}*.jsonl"))

    def _read(self, path: Path) -> list[DatedT]:
        lines = []
        for number, line in enumerate(path.read_bytes().splitlines(), 1):
            try:
                if line.strip():
                    lines.append(self.kind.model_validate_json(line))
            except ValidationError as error:
                cause = f"{path}, line {number} is damaged. Restore or remove it."
                raise InputError(cause) from error
        return lines


def _in_order(lines: Iterable[DatedT]) -> list[DatedT]:
    return sorted(dict.fromkeys(lines), key=lambda line: line.time)
