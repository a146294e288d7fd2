"""Data sets from a study's sessions."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import pandas as pd

from analysis.loading.dataset import Dataset
from analysis.loading.selection import EVERYTHING, LeftOut, in_order, select_rlwm, select_summation
from analysis.loading.validation import checked_rlwm, checked_summation
from conditions.errors import InputError
from conditions.exclusions import ExclusionList, id_key
from conditions.protocol import SummationProtocol
from conditions.sessions import PLAN_FILE, Recording
from conditions.study import Study


def from_study(path: Path, listed: ExclusionList, pilots: bool) -> Iterator[Dataset]:
    folders = [plan.parent for plan in sorted(path.rglob(PLAN_FILE)) if plan.parent.name[0] != "."]
    if not folders:
        raise InputError(f"There are no sessions in {path}. Name a study folder or a table.")
    if len(roots := {folder.parent.parent.parent for folder in folders}) > 1:
        raise InputError(f"{path} holds several study folders. Join them first with: cuelab gather")
    listed = ExclusionList(Study(roots.pop()).exclusions | listed)
    everyone = [Recording(folder) for folder in folders]
    strangers = listed.strangers((r.participant, r.plan.setup.experiment) for r in everyone)

    versions: dict[tuple[str, str], dict[str, list[Recording]]] = defaultdict(dict)
    for recording in everyone:
        setup = recording.plan.setup
        versions[setup.experiment, recording.plan.source].setdefault(setup.version, []).append(
            recording
        )
    for (experiment, source), by_version in versions.items():
        for version, recordings in by_version.items():
            several = len(by_version) > 1
            name = f"{experiment} protocol {version}" if several else experiment
            dataset = _from_sessions(name, source, recordings, listed, pilots)
            split = f"{experiment} has several protocols. Only --pool analyses them together."
            yield replace(dataset, warnings=dataset.warnings + strangers + [split] * several)


def _from_sessions(
    name: str, source: str, recordings: list[Recording], listed: ExclusionList, pilots: bool
) -> Dataset:
    setup = recordings[0].plan.setup
    protocol = setup.protocol
    left_out: LeftOut = []
    used, tables, warnings = [], [], []
    for recording in recordings:
        reason = _unusable(recording, listed, pilots)
        phases = (
            {} if reason else {p: n for p, n in recording.plan.n_trials.items() if p != "nback"}
        )
        own = []
        for phase, n_planned in phases.items():
            table = recording.table(phase).assign(experiment=name, source=source)
            if isinstance(protocol, SummationProtocol):
                own.append(checked_summation(recording.csv(phase), table, protocol.scale_max))
            else:
                own.append(checked_rlwm(recording.csv(phase), table))
            if len(table) != n_planned:
                reason = f"its {phase} file has {len(table)} trials, and {n_planned} were recorded"
        if reason:
            left_out.append((recording.participant, EVERYTHING, reason))
            continue
        used.append(recording)
        tables += own
        if changed := recording.changed_files():
            warnings.append(
                f"Changed since recording, and analysed as it is now: {', '.join(changed)}."
            )
    if len({id_key(recording.participant) for recording in used}) < len(used):
        raise InputError(f"Two folders of {name} have one ID, apart from letter case or zeros.")

    trials, more = pd.DataFrame(), LeftOut()
    if tables and isinstance(protocol, SummationProtocol):
        trials, more = select_summation(in_order(pd.concat(tables)), protocol.groups)
    elif tables and not isinstance(protocol, SummationProtocol):
        trials, more = select_rlwm(in_order(pd.concat(tables)), protocol.exclude_below)
    groups = tuple(protocol.groups) if isinstance(protocol, SummationProtocol) else ()
    trials = trials.reset_index(drop=True)
    by_id = {recording.participant: recording for recording in used}
    return Dataset(name, source, setup.paradigm, trials, left_out + more, groups, warnings, by_id)


def _unusable(recording: Recording, listed: ExclusionList, pilots: bool) -> str | None:
    if recording.folder.parents[1].name == "conflicts":
        return "set aside by gather, because its ID already had different data"
    if recording.plan.source == "pilot" and not pilots:
        return "pilot"
    states = {"unfinished": "unfinished", "stopped early": "stopped early for low accuracy"}
    experiment = recording.plan.setup.experiment
    return listed.reason(recording.participant, experiment) or states.get(recording.state)
