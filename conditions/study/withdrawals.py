"""The IDs that have withdrawn. It is all that a study keeps of those people."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path

import pandas as pd

from conditions.columns import PARTICIPANT, Column
from conditions.study.ids import experiment_key, id_key, same_id
from conditions.tables.faults import refuse_empty
from conditions.tables.finding import table_file
from conditions.tables.reading import read_table
from conditions.tables.writing import write_table

NAME = "withdrawn"
COLUMNS = (
    PARTICIPANT,
    Column("experiment", "text", "Where; empty for every experiment."),
    Column("sessions", "text", "The random codes of the erased sessions."),
)


@dataclass(frozen=True)
class Withdrawal:
    participant: str
    experiment: str = ""
    sessions: frozenset[str] = frozenset()
    """By these a copy is known again, even one that still bears a wrong ID."""

    def names(self, participant: str, experiment: str) -> bool:
        applies = experiment_key(self.experiment) in ("", experiment_key(experiment))
        return applies and same_id(self.participant, participant)


def read_withdrawals(root: Path) -> list[Withdrawal]:
    path = table_file(root, NAME)
    if path is None:
        return []
    table = read_table(path, COLUMNS)
    refuse_empty(path, table, ["participant"])
    return [
        Withdrawal(row["participant"], row["experiment"], frozenset(row["sessions"].split()))
        for row in table.astype("str").fillna("").to_dict("records")
    ]


def add_withdrawals(root: Path, new: Iterable[Withdrawal]) -> None:
    """Add to the study's list. The file is left alone if it has them all."""
    before = read_withdrawals(root)
    merged: dict[tuple[str, str], Withdrawal] = {}
    for each in (*before, *new):
        key = (id_key(each.participant), experiment_key(each.experiment))
        first = merged.get(key, each)
        merged[key] = replace(first, sessions=first.sessions | each.sessions)
    if list(merged.values()) != before:
        rows = [
            (w.participant, w.experiment, " ".join(sorted(w.sessions))) for w in merged.values()
        ]
        write_table(root / f"{NAME}.csv", pd.DataFrame(rows, columns=[c.name for c in COLUMNS]))
