"""Corrections to sessions. They are kept in a log, and the sessions' own files never change."""

from collections.abc import Iterable
from pathlib import Path
from typing import Literal

from pydantic import ValidationError, field_validator

from conditions.disk import write_whole
from conditions.errors import InputError
from conditions.settings import Settings
from conditions.study.ids import id_fault

MENDS_FILE = "mends.jsonl"

Change = Literal["id", "real", "pilot", "false start", "use", "keep"]


class Mend(Settings):
    time: str
    """In UTC, so that the mends of several PCs sort into one order."""
    session: str
    """The session's code."""
    experiment: str
    participant: str
    """Its ID before this mend."""
    change: Change
    new_id: str | None = None
    reason: str = ""

    @field_validator("new_id")
    @classmethod
    def _is_an_id(cls, new_id: str | None) -> str | None:
        if new_id is not None and (fault := id_fault(new_id)):
            raise ValueError(fault)
        return new_id

    @property
    def description(self) -> str:
        what = {
            "id": f"is {self.new_id}",
            "real": "is a real participant's, not a pilot",
            "pilot": "is a pilot",
            "false start": "is a false start",
            "use": "is the one to use",
            "keep": "is not of the person who withdrew under that ID",
        }
        reason = f" ({self.reason})" if self.reason else ""
        return f"Mended: a session recorded as {self.participant} {what[self.change]}{reason}."


def read_mends(root: Path) -> list[Mend]:
    """Read the log, and any copy that a sync program has made of it under another name."""
    return _in_order(mend for path in _files(root) for mend in _read(path))


def save_mends(root: Path, mends: Iterable[Mend]) -> None:
    """Make these the study's mends. The files are left alone if they already are."""
    ordered = _in_order(mends)
    if ordered != read_mends(root):
        lines = "".join(mend.model_dump_json(exclude_defaults=True) + "\n" for mend in ordered)
        write_whole(root / MENDS_FILE, lines.encode())
        for path in (path for path in _files(root) if path.name != MENDS_FILE):
            path.unlink()


def _files(root: Path) -> list[Path]:
    return sorted(root.glob("mends*.jsonl"))


def _in_order(mends: Iterable[Mend]) -> list[Mend]:
    return sorted(dict.fromkeys(mends), key=lambda mend: mend.time)


def _read(path: Path) -> list[Mend]:
    mends = []
    for number, line in enumerate(path.read_bytes().splitlines(), 1):
        try:
            if line.strip():
                mends.append(Mend.model_validate_json(line))
        except ValidationError as error:
            raise InputError(f"{path}, line {number} is damaged. Restore or remove it.") from error
    return mends
