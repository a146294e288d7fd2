"""Where a study stands: who is done, whether the groups balance, who is next, and what is amiss."""

from collections import defaultdict
from dataclasses import dataclass

import pandas as pd

from conditions.counterbalancing import group_of
from conditions.errors import InputError
from conditions.exclusions import id_key
from conditions.materials import load_materials
from conditions.sessions import Recording, conflicts, recordings, unmatched_exclusions
from conditions.study import Study

COLUMNS = ["experiment", "source", "participant", "slot", "group", "protocol", "state", "note"]


@dataclass(frozen=True)
class Status:
    sessions: pd.DataFrame
    """One row per session; its state is done, unfinished or excluded."""
    balance: pd.DataFrame
    """Real participants who are done, by experiment and group."""
    upcoming: pd.DataFrame
    """The next ID for each PC, and the slots that need a resume or a replacement."""
    problems: list[str]


def study_status(study: Study) -> Status:
    """Read a study's sessions and say where it stands."""
    rows, readable, problems = [], [], []
    for recording in recordings(study) + recordings(study, pilot=True):
        try:
            rows.append(_row(study, recording))
            readable.append(recording)
        except InputError as error:
            problems.append(str(error))
        if changed := recording.changed_files():
            problems.append(
                f"{recording.participant}: changed since recording: {', '.join(changed)}."
            )
    sessions = pd.DataFrame(rows, columns=COLUMNS)
    real = sessions[sessions.source == "real"]
    begun = [name for name in study.settings.experiments if name in set(real.experiment)]
    balance, upcoming = [], []
    for experiment in begun or study.settings.experiments:
        own = real[real.experiment == experiment]
        done = own[own.state == "done"]
        setup = load_materials(study, experiment).setup
        for group in sorted(getattr(setup.protocol, "groups", [""])):
            slots = {s.slot for s in study.roster if (group_of(setup, s.slot) or "") == group}
            balance.append((experiment, group, (done.group == group).sum(), len(slots) or ""))
        upcoming += [(experiment, *row) for row in _upcoming(study, own)]
        for slot, sharing in done.groupby("slot").participant:
            if len(sharing) > 1:
                problems.append(f"{experiment}: {' and '.join(sharing)} both fill slot {slot}.")
    problems += _differences(study, [r for r in readable if r.plan.source == "real"])
    problems += [_conflict(recording) for recording in conflicts(study)]
    problems += unmatched_exclusions(study)
    return Status(
        sessions,
        pd.DataFrame(balance, columns=["experiment", "group", "done", "planned"]),
        pd.DataFrame(upcoming, columns=["experiment", "pc", "next"]),
        problems,
    )


def _row(study: Study, recording: Recording) -> tuple[object, ...]:
    plan, setup = recording.plan, recording.plan.setup
    fault = study.exclusions.reason(recording.participant, setup.experiment)
    if recording.state == "stopped early":
        fault = fault or "stopped early for low accuracy"
    elif recording.state == "finished":
        fault = fault or recording.performance_fault()
    state = "excluded" if fault else "done" if recording.state == "finished" else "unfinished"
    broken = ", ".join(map(str, recording.broken_blocks()))
    notes = [
        fault,
        broken and f"loses block {broken}",
        plan.replaces and f"replaces {plan.replaces}",
        "group set by hand" if plan.group_overridden else None,
    ]
    who = (setup.experiment, plan.source, recording.participant, plan.slot, plan.group or "")
    return (*who, setup.version, state, "; ".join(note for note in notes if note))


def _upcoming(study: Study, sessions: pd.DataFrame) -> list[tuple[str, str]]:
    seen, filled = (
        set(map(id_key, sessions.participant)),
        set(sessions.slot[sessions.state == "done"]),
    )
    waiting: dict[str, str] = {}
    for seat in study.roster:
        if id_key(seat.participant) not in seen and seat.slot not in set(sessions.slot):
            waiting.setdefault(seat.pc, seat.participant)
    pcs = {seat.slot: seat.pc for seat in study.roster}
    open_slots = sessions[~sessions.slot.isin(filled)].drop_duplicates("slot", keep="last")
    return sorted(waiting.items()) + [
        (
            pcs.get(row.slot, ""),
            f"{'resume or replace' if row.state == 'unfinished' else 'replace'} {row.participant}",
        )
        for row in open_slots.itertuples()
    ]


def _differences(study: Study, sessions: list[Recording]) -> list[str]:
    """Name the sessions that did not run with the study's protocol, texts or seed.

    A folder with no materials of its own takes its first session's as the study's.
    """
    differing = defaultdict(list)
    setups = {r.plan.setup.experiment: r.plan.setup for r in reversed(sessions)}
    if study.initialised:
        setups = {name: load_materials(study, name).setup for name in setups}
    for recording in sessions:
        used = recording.plan.setup
        present = setups[used.experiment]
        if used.version != present.version:
            what = f"protocol {used.version}, not the study's {present.version}; analysed apart"
            differing[used.experiment, what].append(recording.participant)
        if used.texts != present.texts:
            differing[used.experiment, "other texts than the study's"].append(recording.participant)
        if used.seed != present.seed:
            what = f"seed {used.seed}, not the study's, so outside its counterbalancing"
            differing[used.experiment, what].append(recording.participant)
    return [f"{name}: {', '.join(who)} ran with {what}." for (name, what), who in differing.items()]


def _conflict(recording: Recording) -> str:
    return (
        f"Same ID, different data: {recording.folder} is set aside and not analysed. If it is "
        "another person, move it into data under a new folder name, which becomes their ID."
    )
