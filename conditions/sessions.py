"""A recorded session on disk: its plan, its log of events and one CSV file per phase."""

import hashlib
import json
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, Literal

import pandas as pd
from pydantic import ValidationError

from conditions.columns import PHASES
from conditions.errors import InputError
from conditions.exclusions import accuracy_fault, breaks_its_block, id_key, rating_fault
from conditions.plan import FORMAT, Plan
from conditions.protocol import EXPERIMENTS, SummationProtocol
from conditions.settings import describe
from conditions.study import Study
from conditions.tables import parse_cells, read_cells

PLAN_FILE = "plan.json"
EVENTS_FILE = "events.jsonl"

State = Literal["finished", "stopped early", "unfinished"]


@dataclass(frozen=True)
class Recording:
    """A session's folder. Its name is the participant's ID, whatever became of the CSV cells."""

    folder: Path
    _tables: dict[str, pd.DataFrame] = field(default_factory=dict, repr=False, compare=False)

    @property
    def participant(self) -> str:
        return self.folder.name

    @cached_property
    def plan(self) -> Plan:
        path = self.folder / PLAN_FILE
        try:
            stored = json.loads(path.read_bytes())
            if stored["format"] > FORMAT:
                raise InputError(f"{path} was written by a newer cuelab. Upgrade to open it.")
            return Plan.model_validate(stored)
        except ValidationError as error:
            raise InputError(f"{path} is damaged:\n{describe(error)}") from error
        except (ValueError, KeyError, TypeError, FileNotFoundError) as error:
            raise InputError(f"{path} is missing or damaged. Restore it from a copy.") from error

    @cached_property
    def events(self) -> list[dict[str, Any]]:
        path, events = self.folder / EVENTS_FILE, []
        for line in path.read_bytes().splitlines() if path.is_file() else ():
            with suppress(ValueError):  # A crash can tear a line.
                events.append(json.loads(line))
        return events

    def last(self, kind: str) -> dict[str, Any]:
        """Return the latest event of a kind, or an empty one."""
        return next((event for event in reversed(self.events) if event["event"] == kind), {})

    @property
    def state(self) -> State:
        return self.last("end").get("state", "unfinished")

    def csv(self, phase: str) -> Path:
        return self.folder / f"sub-{self.plan.participant}_{self.plan.setup.experiment}_{phase}.csv"

    def contents(self, name: str) -> bytes:
        """Return one of the session's files, without a last line that a crash tore."""
        path = self.folder / name
        raw = path.read_bytes() if path.is_file() else b""
        may_be_torn = self.state == "unfinished" and path.suffix in (".csv", ".jsonl")
        return raw[: raw.rfind(b"\n") + 1] if may_be_torn else raw

    def table(self, phase: str) -> pd.DataFrame:
        """Return a phase's rows, as they were when first asked for."""
        if phase not in self._tables:
            self._tables[phase] = self._read(phase)
        return self._tables[phase]

    def _read(self, phase: str) -> pd.DataFrame:
        columns = PHASES[self.plan.setup.paradigm][phase]
        names, path = [column.name for column in columns], self.csv(phase)
        if raw := self.contents(path.name):
            cells = read_cells(path, names, raw)
        else:
            cells = pd.DataFrame(columns=names, dtype=object)
        table = parse_cells(path, cells, columns).reindex(columns=names)
        return table.assign(participant=self.participant)

    def changed_files(self) -> list[str]:
        """Name the files that something other than cuelab has changed or removed."""
        now = checksums(self.folder)
        closed = self.events[-1].get("sha256", {}) if self.events else {}
        changed = {name for name, checksum in closed.items() if now.get(name) != checksum}
        return sorted(changed.union(*(event.get("changed", ()) for event in self.events)))

    def broken_blocks(self) -> list[int]:
        """List the learning blocks that the analysis loses to a pause or a resume."""
        if not self.plan.blocks:
            return []
        learning = self.table("learning")
        return sorted(
            set(learning.block[breaks_its_block(learning) & (learning.analysed == 1)].astype(int))
        )

    def performance_fault(self) -> str | None:
        """Say which of the protocol's exclusion rules the participant fails, if any."""
        protocol = self.plan.setup.protocol
        if isinstance(protocol, SummationProtocol):
            means = self.table("test").groupby("compound").rating.mean().dropna()
            return rating_fault(means.to_dict(), protocol.groups[str(self.plan.group)])
        learning = self.table("learning")
        correct = learning.correct[learning.analysed == 1]
        return accuracy_fault(correct.sum(), correct.count(), protocol.exclude_below)


def checksums(folder: Path) -> dict[str, str]:
    paths = [*sorted(folder.glob("*.csv")), *folder.glob(PLAN_FILE)]
    return {path.name: hashlib.sha256(path.read_bytes()).hexdigest() for path in paths}


def recordings_in(folder: Path) -> list[Recording]:
    """List the sessions in one experiment's folder. One that never got a file is no session."""
    children = sorted(folder.iterdir()) if folder.is_dir() else []
    return [
        Recording(child)
        for child in children
        if (child / PLAN_FILE).is_file() or (child.is_dir() and any(child.glob("*.csv")))
    ]


def recordings(study: Study, *, pilot: bool = False) -> list[Recording]:
    folders = [study.sessions_folder(experiment, pilot=pilot) for experiment in EXPERIMENTS]
    return [recording for folder in folders for recording in recordings_in(folder)]


def conflicts(study: Study) -> list[Recording]:
    """List the sessions that gathering set aside, because their ID was taken by other data."""
    return [r for name in EXPERIMENTS for r in recordings_in(study.root / "conflicts" / name)]


def unmatched_exclusions(study: Study) -> list[str]:
    """Warn of listed exclusions that match neither a session nor the roster."""
    sessions = [(r.participant, r.folder.parent.name) for r in recordings(study)]
    seats = [(s.participant, name) for s in study.roster for name in study.settings.experiments]
    return study.exclusions.strangers(sessions + seats)


def find_recording(folder: Path, participant: str) -> Recording | None:
    key = id_key(participant)
    return next((r for r in recordings_in(folder) if id_key(r.participant) == key), None)
