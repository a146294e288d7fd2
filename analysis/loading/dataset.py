"""People who may be analysed together."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field, replace

import pandas as pd

from conditions.plan import Setup
from conditions.rules import EVERYTHING, LeftOut
from conditions.study.session import StoredSession


@dataclass(frozen=True)
class Dataset:
    """One experiment's real, pilot or simulated people, after the exclusion rules."""

    experiment: str
    source: str
    """Empty where a table does not say."""
    paradigm: str
    trials: pd.DataFrame
    left_out: list[LeftOut]
    groups: dict[str, object] = field(default_factory=dict)
    """The groups that there should be, each with its design if that is known."""
    warnings: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    """What has been settled, such as mends and withdrawals."""
    rules: list[str] = field(default_factory=list)
    """The exclusion rules that were applied, in words."""
    methods: list[str] = field(default_factory=list)
    setup: Setup | None = None
    """What the people ran, if that is known."""
    sessions: dict[str, StoredSession] = field(default_factory=dict)
    """The sessions that the trials were read from, by participant."""

    @property
    def title(self) -> str:
        return self.experiment + ("" if self.source in ("", "real") else f" ({self.source})")

    @property
    def summary(self) -> str:
        kept = self.trials.participant.nunique() if len(self.trials) else 0
        gone = {each.participant for each in self.left_out if each.part == EVERYTHING}
        n_gone = sum(each.part == EVERYTHING for each in self.left_out)
        n_parts = sum(each.participant not in gone for each in self.left_out)
        parts = f", and {n_parts} single block(s)" if n_parts else ""
        analysed = f"Participants analysed: {kept} ({len(self.trials):,} trials)."
        return f"{analysed} Left out: {n_gone}{parts}."


def pool_datasets(datasets: list[Dataset]) -> list[Dataset]:
    """Join the data sets of each paradigm and source."""
    alike = defaultdict(list)
    for dataset in datasets:
        alike[dataset.paradigm, dataset.source].append(dataset)
    return [_pooled(parts) if len(parts) > 1 else parts[0] for parts in alike.values()]


def _pooled(parts: list[Dataset]) -> Dataset:
    parts = _keep_unlike_groups_apart(parts)
    name = " + ".join(part.experiment for part in parts)
    filled = [part for part in parts if len(part.trials)]
    tables = [
        part.trials.assign(
            experiment=name, participant=part.experiment + "/" + part.trials.participant
        )
        for part in filled
    ]
    setups = [part.setup for part in filled]
    return Dataset(
        experiment=name,
        source=parts[0].source,
        paradigm=parts[0].paradigm,
        trials=pd.concat(tables or [pd.DataFrame()], ignore_index=True),
        left_out=[
            each._replace(participant=f"{part.experiment}/{each.participant}")
            for part in parts
            for each in part.left_out
        ],
        groups={group: design for part in filled for group, design in part.groups.items()},
        warnings=_joined(part.warnings for part in parts),
        notes=_joined(part.notes for part in parts),
        rules=[f"In {part.experiment}: {' '.join(part.rules)}" for part in parts if part.rules],
        methods=_joined(part.methods for part in parts),
        setup=setups[0] if setups and None not in setups else None,
        sessions={f"{p.experiment}/{who}": s for p in parts for who, s in p.sessions.items()},
    )


def _joined(texts: Iterable[list[str]]) -> list[str]:
    return list(dict.fromkeys(text for own in texts for text in own))


def _keep_unlike_groups_apart(parts: list[Dataset]) -> list[Dataset]:
    """Rename groups that share a name but not a design, after the experiments with each design."""
    experiments: dict[str, dict[object, list[str]]] = defaultdict(dict)
    for part in (part for part in parts if len(part.trials)):
        for group, design in part.groups.items():
            if (part.trials.group == group).any():
                experiments[group].setdefault(design, []).append(part.experiment)
    renamed = []
    for part in parts:
        names = {}
        for group, design in part.groups.items():
            if len(experiments[group].keys() - {None}) > 1:
                sharing = experiments[group].get(design, [part.experiment])
                names[group] = f"{'+'.join(sharing)}/{group}"
        trials = part.trials.replace({"group": names}) if names else part.trials
        groups = {names.get(group, group): design for group, design in part.groups.items()}
        renamed.append(replace(part, trials=trials, groups=groups))
    return renamed
