"""A summation experiment's design table, and the part that each compound plays in it."""

from pathlib import Path
from statistics import fmean
from typing import Literal

from conditions.columns import Column
from conditions.errors import InputError
from conditions.protocol import SummationProtocol
from conditions.settings import Settings
from conditions.tables import read_table, refuse, refuse_empty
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


def read_design(path: Path, protocol: SummationProtocol) -> tuple[DesignRow, ...]:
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
    rows = tuple(DesignRow(**row) for row in table.where(table.notna(), None).to_dict("records"))
    for group in protocol.groups:
        _check_group(path, protocol, group, [row for row in rows if row.group == group])
    return rows


def _check_group(path: Path, protocol: SummationProtocol, name: str, rows: list[DesignRow]) -> None:
    if len({row.phase for row in rows}) < 2:
        raise InputError(f"{path} needs both training and test rows for group {name}.")
    group = protocol.groups[name]
    tested = [set(row.compound) for row in rows if row.phase == "test"]
    for part, (low, high) in (("summand", group.summands), ("control", group.controls)):
        trained = [
            (row.outcome, row.repeats)
            for row in rows
            if row.outcome is not None
            and role(row.compound) == part
            and set(row.compound) in tested
        ]
        if trained and not low <= (mean := fmean(*zip(*trained, strict=True))) <= high:
            raise InputError(
                f"{path}: group {name}'s {part}s have a mean outcome of {mean:g}, outside its "
                f"limits of {low:g} to {high:g}, so a perfect learner would be excluded. "
                f"Change groups.{name}.{part}s in the protocol."
            )
