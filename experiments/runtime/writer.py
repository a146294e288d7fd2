"""Writing a session to disk so that a crash, a full disk or Excel loses nothing."""

import csv
import io
import json
from collections.abc import Iterable
from datetime import datetime
from pathlib import Path
from typing import Any

import pandas as pd

from conditions import disk
from conditions.columns import Column
from conditions.errors import InputError
from conditions.paradigm import Row
from conditions.plan import Plan
from conditions.study.session import EVENTS_FILE, PLAN_FILE, StoredSession
from conditions.tables.frames import records
from conditions.tables.writing import as_text


class _GrowingFile:
    """A file that only grows, with a copy in memory from which it can be put right."""

    def __init__(self, path: Path, content: bytes) -> None:
        self.path = path
        self.content = content
        self._saved = len(content)
        self._sound = content == self._on_disk()

    def flush(self) -> None:
        if self._sound and self._saved == len(self.content):
            return
        size = self.path.stat().st_size if self.path.exists() else 0
        can_append = self._sound and size == self._saved
        self._sound = False  # Until the write has succeeded.
        if can_append:
            disk.write_through(self.path, self.content[self._saved :], "ab")
        else:
            self._restore()
        self._saved, self._sound = len(self.content), True

    def _on_disk(self) -> bytes:
        return self.path.read_bytes() if self.path.exists() else b""

    def _restore(self) -> None:
        """Mend a torn write or another program's save, keeping a copy of whatever it held."""
        if not self.content.startswith(found := self._on_disk()):
            disk.keep_beside(self.path, found)
        disk.write_whole(self.path, self.content)


class SessionWriter:
    """The rows and events of a session. What is added reaches the disk at `flush`."""

    def __init__(self, stored: StoredSession) -> None:
        """Take up a stored session where it ends, once `check_resumable` has passed it."""
        self.stored = stored
        self.rows: dict[str, list[Row]] = {phase.name: [] for phase in stored.paradigm.phases}
        self.changed = stored.changed_files()
        self._files: dict[str, _GrowingFile] = {}
        as_recorded = {"participant": stored.plan.participant, "source": stored.plan.source}
        for phase in stored.n_planned:
            path = stored.csv(phase)
            self.rows[phase] = records(stored.table(phase).assign(**as_recorded))
            self._files[phase] = _GrowingFile(path, self._lines(phase, self.rows[phase], True))
            if self._files[phase].content != stored.contents(path.name):
                self.changed.append(path.name)
        self._events = _GrowingFile(stored.folder / EVENTS_FILE, stored.contents(EVENTS_FILE))

    @classmethod
    def create(cls, folder: Path, plan: Plan) -> "SessionWriter":
        disk.write_whole(folder / PLAN_FILE, plan.model_dump_json().encode())
        return cls(StoredSession(folder))

    def add(self, phase: str, row: Row) -> None:
        is_first = not self.rows[phase]
        self._files[phase].content += self._lines(phase, [row], is_first)
        self.rows[phase].append(row)
        if is_first:  # So that a file that goes missing is missed, even after a crash.
            self.log("begin", phase=phase)

    def log(self, event: str, **details: object) -> None:
        time = datetime.now().astimezone().isoformat(timespec="seconds")
        line = json.dumps({"event": event, "time": time, **details})
        self._events.content += line.encode() + b"\n"

    @property
    def counts(self) -> dict[str, int]:
        return {phase: len(rows) for phase, rows in self.rows.items()}

    def log_closing(self, event: str, **details: object) -> None:
        """Log an event with what the files now hold, by which later damage is found."""
        self.log(event, **details, rows=self.counts, sha256=self.stored.checksums())

    def flush(self) -> None:
        """Save all that is unsaved. After an `OSError` it is safe to call again."""
        for file in (*self._files.values(), self._events):
            file.flush()

    def _lines(self, phase: str, rows: Iterable[Row], header: bool) -> bytes:
        columns, text = self.stored.paradigm.phase(phase).columns, io.StringIO()
        lines = [[_cell(column, row[column.name]) for column in columns] for row in rows]
        if header and lines:
            lines.insert(0, [column.name for column in columns])
        csv.writer(text, lineterminator="\n").writerows(lines)
        return text.getvalue().encode()


def check_resumable(stored: StoredSession) -> None:
    """Raise unless the files hold all that was recorded, in the order of the plan."""
    if stored.fault:
        raise InputError(
            f"The session in {stored.folder} cannot be resumed: {stored.fault.rstrip('.')}. "
            "Trials would be shown twice. Put its files back as they were, then resume."
        )
    for phase, planned in stored.planned_rows().items():
        if stored.paradigm.phase(phase).restarts:
            continue  # An unfinished block starts again, so no row's place matters.
        rows = records(stored.table(phase))
        follows = all(
            row[name] == value
            for row, known in zip(rows, planned, strict=False)
            for name, value in known.items()
        )
        if not follows or len(rows) > len(planned):
            raise InputError(
                f"{stored.csv(phase)} no longer follows the session's plan: rows were sorted, "
                "removed or edited. Put the original file back, then resume."
            )


def _cell(column: Column, value: Any) -> str:
    if pd.isna(value):
        return ""
    if column.type == "text":
        return as_text(str(value))
    return f"{value:.6f}".rstrip("0").rstrip(".")
