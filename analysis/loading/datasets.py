"""Loading a study folder or a tidy table as data sets that are safe to analyse."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path

import pandas as pd

from analysis.loading.mapping import Mapping
from analysis.loading.selection import EVERYTHING, LeftOut, in_order, select_rlwm, select_summation
from analysis.loading.validation import checked_rlwm, checked_summation
from conditions.columns import RLWM, SUMMATION, Paradigm
from conditions.errors import InputError, unknown
from conditions.exclusions import LOW_ACCURACY, ExclusionList, id_key, read_exclusions
from conditions.protocol import SummationProtocol
from conditions.sessions import PLAN_FILE, Recording
from conditions.settings import read_settings
from conditions.study import Study
from conditions.tables import parse_cells

PathLike = Path | str


@dataclass(frozen=True)
class Dataset:
    """One experiment's real, pilot or simulated people, after the exclusion rules."""

    experiment: str
    source: str
    """Empty where a table does not say."""
    paradigm: Paradigm
    trials: pd.DataFrame
    left_out: LeftOut
    groups: tuple[str, ...] = ()
    """The summation groups that there should be."""
    warnings: list[str] = field(default_factory=list)
    recordings: dict[str, Recording] = field(default_factory=dict)
    """The sessions that the trials were read from, by participant."""

    @property
    def title(self) -> str:
        return self.experiment + ("" if self.source in ("", "real") else f" ({self.source})")


def load_trials(
    path: PathLike,
    *,
    experiment: str | None = None,
    source: str | None = None,
    mapping: PathLike | None = None,
    exclusions: PathLike | None = None,
) -> pd.DataFrame:
    """Return the trials that the analysis uses, one row each.

    Pilots, unfinished sessions, excluded people, filler blocks and broken blocks are left out;
    `load_datasets` also says who and why.

    Parameters
    ----------
    path
        A study folder, or a CSV or .xlsx table with the required columns.
    experiment, source
        Which data to take where there are several. ``source`` is real, simulated or pilot.
    mapping
        A YAML file that translates another lab's column names and codes.
    exclusions
        A table of ``participant`` and ``reason``, besides a study's own.
    """
    found = load_datasets(
        path,
        experiment=experiment,
        mapping=mapping,
        exclusions=exclusions,
        pilots=source == "pilot",
    )
    chosen = [d for d in found if source in (None, d.source or "real")]
    usable = [dataset for dataset in chosen if len(dataset.trials)]
    if len(usable) > 1:
        names = ", ".join(f"{dataset.experiment} ({dataset.source})" for dataset in usable)
        raise InputError(f"{path} holds {names}. Choose one with experiment= or source=.")
    if not usable:
        reasons = "; ".join(f"{who}: {why}" for d in chosen for who, _, why in d.left_out[:5])
        raise InputError(f"{path} has no such trials to analyse. {reasons}")
    return usable[0].trials


def load_datasets(
    path: PathLike,
    *,
    experiment: str | None = None,
    mapping: PathLike | None = None,
    exclusions: PathLike | None = None,
    pilots: bool = False,
    pool: bool = False,
) -> list[Dataset]:
    """Load everything at a path, one data set per experiment, protocol version and source.

    The parameters are those of `load_trials`. ``pilots`` analyses pilots too, on their own.
    ``pool`` joins a paradigm's experiments and protocol versions, but never sources.
    """
    path = Path(path).expanduser().absolute()
    listed = read_exclusions(Path(exclusions) if exclusions else None)
    if not path.is_dir():
        translation = read_settings(Path(mapping), Mapping) if mapping else Mapping()
        datasets = list(_from_table(path, translation, listed, pilots))
    elif mapping:
        raise InputError("A mapping is for another lab's table, not for a study folder.")
    else:
        datasets = list(_from_study(path, listed, pilots))
    if experiment is not None:
        names = dict.fromkeys(dataset.experiment for dataset in datasets)
        datasets = [
            d
            for d in datasets
            if experiment.lower() in (d.experiment, d.experiment.split(" protocol ")[0])
        ]
        if not datasets:
            raise unknown("experiment", experiment, names)
    return _pooled(datasets) if pool else datasets


def _from_table(
    path: Path, mapping: Mapping, listed: ExclusionList, pilots: bool
) -> Iterator[Dataset]:
    cells = mapping.read(path)
    is_rlwm = sum(c.name in cells for c in RLWM if c.required) > sum(
        c.name in cells for c in SUMMATION if c.required
    ) or not {"compound", "rating", "group"} & set(cells)
    table = parse_cells(path, cells, RLWM if is_rlwm else SUMMATION)
    if table.empty:
        raise InputError(f"{path} has a header but no trials.")
    unnamed = pd.Series(None, table.index, "str")
    table["experiment"] = table.get("experiment", unnamed).fillna(path.stem).str.lower()
    table["source"] = table["source"].fillna("real") if "source" in table else ""
    if mapping.rt_unit == "ms" and "rt" in table:
        table["rt"] /= 1000
    table = (
        checked_rlwm(path, table) if is_rlwm else checked_summation(path, table, mapping.scale_max)
    )
    strangers = listed.strangers(zip(table.participant, table.experiment, strict=True))

    for (experiment, source), rows in table.groupby(["experiment", "source"]):
        skip = "pilot" if source == "pilot" and not pilots else None
        reasons = {
            who: skip or listed.reason(who, experiment) for who in sorted(set(rows.participant))
        }
        left_out = [(who, EVERYTHING, reason) for who, reason in reasons.items() if reason]
        kept = rows[rows.participant.map(reasons).isna()]
        if is_rlwm:
            kept, more = select_rlwm(kept, LOW_ACCURACY if experiment == "rlwm-exp1" else None)
        else:
            kept, more = select_summation(kept, mapping.groups)
        yield Dataset(
            experiment,
            source,
            "rlwm" if is_rlwm else "summation",
            in_order(kept),
            left_out + more,
            groups=() if is_rlwm else tuple(sorted(set(rows.group))),
            warnings=strangers + (_gaps(kept) if is_rlwm else []),
        )


def _from_study(path: Path, listed: ExclusionList, pilots: bool) -> Iterator[Dataset]:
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
            split = f"{experiment} ran with {len(by_version)} protocols, which are analysed apart unless you pass --pool."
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


def _gaps(trials: pd.DataFrame) -> list[str]:
    blocks = trials[trials.phase == "learning"].groupby(["participant", "block"]).trial
    if n_blocks := (blocks.max() - blocks.min() >= blocks.size()).sum():
        return [
            f"Trial numbers skip in {n_blocks} block(s). If missed trials were removed, put them "
            "back with an empty action: curves and models count a miss as a presentation."
        ]
    return []


def _pooled(datasets: list[Dataset]) -> list[Dataset]:
    alike = defaultdict(list)
    for dataset in datasets:
        alike[dataset.paradigm, dataset.source].append(dataset)
    pooled = []
    for (paradigm, source), parts in alike.items():
        name = " + ".join(part.experiment for part in parts)
        tables = [
            part.trials.assign(
                experiment=name, participant=part.experiment + "/" + part.trials.participant
            )
            for part in parts
            if len(part.trials)
        ]
        joined = Dataset(
            name,
            source,
            paradigm,
            pd.concat(tables or [pd.DataFrame()], ignore_index=True),
            [(f"{p.experiment}/{who}", part, why) for p in parts for who, part, why in p.left_out],
            tuple(dict.fromkeys(group for part in parts for group in part.groups)),
            list(dict.fromkeys(warning for part in parts for warning in part.warnings)),
            {f"{p.experiment}/{who}": r for p in parts for who, r in p.recordings.items()},
        )
        pooled.append(joined if len(parts) > 1 else parts[0])
    return pooled
