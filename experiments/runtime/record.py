"""Writing a session to disk so that a crash, a full disk or Excel loses nothing."""

import csv
import io
import json
import os
from collections.abc import Iterable, Mapping
from datetime import datetime
from itertools import count
from pathlib import Path
from typing import Any

import pandas as pd

from conditions.columns import PHASES, Column
from conditions.errors import InputError
from conditions.plan import Plan
from conditions.sessions import EVENTS_FILE, PLAN_FILE, Recording
from conditions.tables import as_text

Row = dict[str, Any]


def write_through(path: Path, data: bytes, mode: str) -> None:
    """Write, and return only once the disk has it."""
    with path.open(mode) as file:
        file.write(data)
        file.flush()
        os.fsync(file.fileno())


def write_whole(path: Path, data: bytes) -> None:
    """Write a file so that a crash leaves either all of the old one or all of the new."""
    draft = path.with_name(f"{path.name}.part")
    write_through(draft, data, "wb")
    draft.replace(path)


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
        sound, self._sound = self._sound and size == self._saved, False
        if sound:
            write_through(self.path, self.content[self._saved :], "ab")
        else:
            self._restore()
        self._saved, self._sound = len(self.content), True

    def _on_disk(self) -> bytes:
        return self.path.read_bytes() if self.path.exists() else b""

    def _restore(self) -> None:
        """Mend a torn write or another program's save, keeping a copy of whatever it held."""
        if not self.content.startswith(found := self._on_disk()):
            copies = (self.path.with_name(f"{self.path.name}.{n}.bak") for n in count(1))
            write_whole(next(c for c in copies if not c.exists() or c.read_bytes() == found), found)
        write_whole(self.path, self.content)


class Record:
    """The rows and events of a session. What is added reaches the disk at `flush`."""

    def __init__(self, recording: Recording) -> None:
        """Take up a recording where it ends, after checking its rows against its plan."""
        self.folder = recording.folder
        self._columns = PHASES[recording.plan.setup.paradigm]
        self.rows: dict[str, list[Row]] = {}
        self._files: dict[str, _GrowingFile] = {}
        self.changed = recording.changed_files()
        for phase in recording.plan.n_trials:
            path, table = recording.csv(phase), recording.table(phase)
            self.rows[phase] = table.to_dict("records")
            _check_against_plan(path, recording.plan, phase, table)
            self._files[phase] = _GrowingFile(path, self._lines(phase, self.rows[phase], True))
            if self._files[phase].content != recording.contents(path.name):
                self.changed.append(path.name)
        self._events = _GrowingFile(self.folder / EVENTS_FILE, recording.contents(EVENTS_FILE))

    @classmethod
    def create(cls, folder: Path, plan: Plan) -> "Record":
        folder.mkdir(parents=True, exist_ok=True)
        write_whole(folder / PLAN_FILE, plan.model_dump_json().encode())
        return cls(Recording(folder))

    def add(self, phase: str, row: Row) -> None:
        self._files[phase].content += self._lines(phase, [row], not self.rows[phase])
        self.rows[phase].append(row)

    def log(self, event: str, **details: object) -> None:
        time = datetime.now().astimezone().isoformat(timespec="seconds")
        self._events.content += (
            json.dumps({"event": event, "time": time, **details}).encode() + b"\n"
        )

    def flush(self) -> None:
        """Save all that is unsaved. After an `OSError` it is safe to call again."""
        for file in (*self._files.values(), self._events):
            file.flush()

    def _lines(self, phase: str, rows: Iterable[Mapping[str, Any]], header: bool) -> bytes:
        columns, text = self._columns[phase], io.StringIO()
        lines = [[_cell(column, row[column.name]) for column in columns] for row in rows]
        if header and lines:
            lines.insert(0, [column.name for column in columns])
        csv.writer(text, lineterminator="\n").writerows(lines)
        return text.getvalue().encode()


def _cell(column: Column, value: Any) -> str:
    if pd.isna(value):
        return ""
    if column.type == "text":
        return as_text(value)
    return f"{value:.6f}".rstrip("0").rstrip(".")


def _check_against_plan(path: Path, plan: Plan, phase: str, table: pd.DataFrame) -> None:
    planned: list[tuple[object, ...]]
    if phase == "nback":
        return  # An unfinished block starts again, so no row's place matters.
    if plan.setup.paradigm == "summation":
        trials = plan.training if phase == "training" else plan.ratings_test
        key, planned = ["trial", "compound"], [(n, t.compound) for n, t in enumerate(trials, 1)]
    elif phase == "test":
        key = ["trial", "block", "stimulus"]
        planned = [(n, *item) for n, item in enumerate(plan.retention, 1)]
    else:
        key = ["trial", "block", "stimulus"]
        planned = [(n, b.number, s) for b in plan.blocks for n, s in enumerate(b.order, 1)]
    if list(table[key].itertuples(index=False, name=None)) != planned[: len(table)]:
        raise InputError(
            f"{path} no longer follows the session's plan: rows were sorted, removed or edited. "
            "Put the original file back, then resume."
        )
