"""Where a study stands: who is done, whether the groups balance, who is next, and what is amiss."""

from contextlib import suppress
from dataclasses import asdict, dataclass, fields

import pandas as pd

from conditions.errors import InputError
from conditions.plan import Setup
from conditions.registry import paradigm_of
from conditions.rules import EVERYTHING
from conditions.study.findings import findings
from conditions.study.folder import Study
from conditions.study.ids import id_key
from conditions.study.inventory import Inventory, Standing, take_inventory
from conditions.study.roster import Roster
from conditions.study.session import StoredSession


@dataclass(frozen=True)
class Status:
    sessions: pd.DataFrame
    """One row per session; its state is done, unfinished, excluded or damaged."""
    balance: pd.DataFrame
    """Real participants who are done, by experiment and group."""
    upcoming: pd.DataFrame
    """The next ID for each PC, and the slots that need a resume or a replacement."""
    problems: list[str]
    notes: list[str]


@dataclass(frozen=True)
class _Line:
    experiment: str
    source: str
    participant: str
    slot: int
    group: str
    protocol: str
    state: str
    note: str


def study_status(study: Study) -> Status:
    """Read a study's sessions and say where it stands."""
    inventory = take_inventory(study)
    found = findings(inventory)
    problems = [finding.text for finding in found if finding.is_problem]
    notes = [finding.text for finding in found if not finding.is_problem]
    if inventory.withdrawn_ids:
        notes.append(f"Withdrawn: {', '.join(inventory.withdrawn_ids)}.")
    lines = [_line(inventory, session) for session in inventory.sessions]
    real = [line for line in lines if line.source == "real"]
    roster = Roster()
    with suppress(InputError):  # It is among the problems.
        roster = study.roster
    begun = [name for name in study.experiments if any(line.experiment == name for line in real)]
    balance, upcoming = [], []
    for experiment in begun or study.experiments:
        own = [line for line in real if line.experiment == experiment]
        setup = inventory.present_setup(experiment)
        if isinstance(setup, Setup):
            balance += _balance(setup, roster, own)
        elif not any(str(setup) in problem for problem in problems):
            problems.append(str(setup))
        upcoming += _upcoming(inventory, roster, experiment, own)
    return Status(
        pd.DataFrame(map(asdict, lines), columns=[field.name for field in fields(_Line)]),
        pd.DataFrame(balance, columns=["experiment", "group", "done", "planned"]),
        pd.DataFrame(upcoming, columns=["experiment", "pc", "next"]),
        problems,
        notes,
    )


def lost_parts(inventory: Inventory, session: StoredSession) -> list[str]:
    """Say which parts of a session the exclusion rules leave out, and why."""
    if session.fault:
        return []
    left_out = inventory.selection(session).left_out
    return [f"{each.part}: {each.reason}" for each in left_out if each.part != EVERYTHING]


def _line(inventory: Inventory, session: StoredSession) -> _Line:
    plan, reason = session.plan, inventory.why_left_out(session)
    if reason is None:
        state = "done"
    elif reason == "unfinished":
        state, reason = "unfinished", None
    else:
        state = "damaged" if reason == session.fault else "excluded"
    notes = [
        reason,
        *(f"loses {part}" for part in lost_parts(inventory, session)),
        f"replaces {plan.replaces}" if plan.replaces else None,
        "group set by hand" if plan.group_overridden else None,
    ]
    return _Line(
        experiment=session.experiment,
        source=session.source,
        participant=session.participant,
        slot=plan.slot,
        group=plan.group or "",
        protocol=plan.setup.version,
        state=state,
        note="; ".join(note for note in notes if note),
    )


def _balance(setup: Setup, roster: Roster, lines: list[_Line]) -> list[dict[str, object]]:
    paradigm, rows = paradigm_of(setup), []
    for group in sorted(paradigm.groups(setup)) or [""]:
        slots = {
            seat.slot for seat in roster if (paradigm.group_of(setup, seat.slot) or "") == group
        }
        done = sum(line.state == "done" and line.group == group for line in lines)
        rows.append(
            {
                "experiment": setup.experiment,
                "group": group,
                "done": done,
                "planned": len(slots) or "",
            }
        )
    return rows


def _upcoming(
    inventory: Inventory, roster: Roster, experiment: str, lines: list[_Line]
) -> list[dict[str, str]]:
    # A session under a mended ID keeps the slot that it ran, and its ID's own seat is taken too.
    begun = {id_key(line.participant) for line in lines}
    taken = {line.slot for line in lines if not _has_moved(line, roster)}
    filled = {line.slot for line in lines if line.state == "done"}
    next_at: dict[str, str] = {}
    to_do: dict[int, str] = {}
    for seat in roster:
        if id_key(seat.participant) in begun or seat.slot in taken:
            continue
        unused = inventory.entries_of(experiment, seat.participant)
        is_spent = any(entry.standing is not Standing.FALSE_START for entry in unused)
        if is_spent or inventory.has_withdrawn(experiment, seat.participant):
            to_do[seat.slot] = f"replace {seat.participant}"
        else:
            next_at.setdefault(seat.pc, seat.participant)
    for line in (line for line in lines if line.slot not in filled):
        verb = "resume or replace" if line.state == "unfinished" else "replace"
        to_do[line.slot] = f"{verb} {line.participant}"
    pcs = {seat.slot: seat.pc for seat in roster}
    steps = sorted(next_at.items()) + [(pcs.get(slot, ""), step) for slot, step in to_do.items()]
    return [{"experiment": experiment, "pc": pc, "next": step} for pc, step in steps]


def _has_moved(line: _Line, roster: Roster) -> bool:
    """Whether the session's ID has a seat of its own, in another slot than the one that it ran."""
    seat = roster.find(line.participant)
    return seat is not None and seat.slot != line.slot
