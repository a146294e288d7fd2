"""A rating experiment's design table, and the part that each compound plays in it."""

from pathlib import Path
from typing import Literal

from conditions.associative.protocol import AssociativeProtocol
from conditions.columns import Column
from conditions.errors import InputError
from conditions.settings import Settings
from conditions.tables.faults import refuse, refuse_empty
from conditions.tables.finding import SUFFIXES, table_file
from conditions.tables.reading import read_table
from stimuli.compounds import BRANCHES

MAX_REPEATS = 1000
COLUMNS = (
    Column("group", "text", "A group of the protocol.", required=True),
    Column("phase", "text", "When it is shown.", levels=("training", "test"), required=True),
    Column("compound", "text", "Up to three cues, in clockwise order.", required=True),
    Column("outcome", "integer", "The reaction; empty at test.", "points", required=True),
    Column("repeats", "integer", "How often it is shown.", required=True),
)


class DesignRow(Settings):
    group: str
    phase: Literal["training", "test"]
    compound: str
    outcome: int | None
    repeats: int


def role(compound: str) -> Literal["AB", "summand", "control", "other"]:
    """Say whether a compound holds both A and B, one of them, or else C or D."""
    targets = set(compound) & set("ABCD")
    if targets == {"A", "B"}:
        return "AB"
    if targets in ({"A"}, {"B"}):
        return "summand"
    return "control" if targets and targets <= {"C", "D"} else "other"


def design_file(named: Path) -> Path:
    """Return the file that a protocol names, or the workbook that Excel made of that CSV file."""
    if named.suffix.lower() != ".csv" and named.is_file():
        return named
    if named.suffix.lower() in ("", *SUFFIXES):
        return table_file(named.parent, named.stem) or named
    return named


def read_design(path: Path, protocol: AssociativeProtocol) -> tuple[DesignRow, ...]:
    """Read a design table and check it against its protocol."""
    table = read_table(path, COLUMNS)
    refuse_empty(path, table, ["group", "phase", "compound", "repeats"])
    table = table.assign(group=table.group.str.lower(), compound=table.compound.str.upper())
    training = table.phase == "training"
    cues = table.compound.map(lambda compound: "".join(sorted(set(compound))))
    drawable = table.compound.str.fullmatch(f"[{''.join(BRANCHES)}]{{1,3}}")
    for faulty, cause in [
        (~table.group.isin(protocol.groups), "group {group} is not in the protocol"),
        (
            ~drawable | (cues.str.len() < table.compound.str.len()),
            f"{{compound}} is not one to three different cues out of {', '.join(BRANCHES)}",
        ),
        (
            training & ~table.outcome.between(0, protocol.scale_max),
            f"a training row needs an outcome from 0 to {protocol.scale_max}",
        ),
        (~training & table.outcome.notna(), "the test gives no feedback; leave its outcome empty"),
        (~table.repeats.between(1, MAX_REPEATS), f"repeats must be from 1 to {MAX_REPEATS}"),
        (
            table.assign(compound=cues).duplicated(["group", "phase", "compound", "outcome"]),
            "{compound} is listed twice",
        ),
    ]:
        refuse(path, table, faulty, cause)
    # Sorted, so that the order of the file's rows changes nobody's plan.
    table = table.sort_values(["group", "phase", "compound", "outcome"]).astype(object)
    records = table.where(table.notna(), None).to_dict("records")
    rows = tuple(map(DesignRow.model_validate, records))
    for group in protocol.groups:
        if len({row.phase for row in rows if row.group == group}) < 2:
            raise InputError(f"{path} needs both training and test rows for group {group}.")
    return rows
