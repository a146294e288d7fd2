"""People who may be analysed together."""

from collections import defaultdict
from dataclasses import dataclass, field, replace

import pandas as pd

from analysis.loading.selection import LeftOut
from conditions.columns import Paradigm
from conditions.sessions import Recording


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


def pool_datasets(datasets: list[Dataset]) -> list[Dataset]:
    alike = defaultdict(list)
    for dataset in datasets:
        alike[dataset.paradigm, dataset.source].append(dataset)
    pooled = []
    for (paradigm, source), parts in alike.items():
        parts = _keep_unlike_groups_apart(parts)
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


def _keep_unlike_groups_apart(parts: list[Dataset]) -> list[Dataset]:
    """Rename groups that share a name but not their outcomes, as intra2 does in 2a and 2b."""

    def outcomes(part: Dataset, group: str) -> object:
        for recording in part.recordings.values():
            rows = recording.plan.setup.design
            return frozenset((row.compound, row.outcome) for row in rows if row.group == group)
        return part.experiment if group == "intra2" else None

    renamed = []
    for part in parts:
        names = {
            group: f"{part.experiment}/{group}"
            for group in part.groups
            if len({outcomes(other, group) for other in parts if group in other.groups}) > 1
        }
        trials = part.trials.replace({"group": names}) if names else part.trials
        renamed.append(
            replace(part, trials=trials, groups=tuple(names.get(g, g) for g in part.groups))
        )
    return renamed
