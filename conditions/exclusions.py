"""Who is left out, and why. The staff's verdict and the analysis share these rules."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from statistics import fmean

import pandas as pd

from conditions.columns import Column
from conditions.design_table import role
from conditions.protocol import Group
from conditions.tables import read_table, refuse_empty

LOW_ACCURACY = 0.4
COLUMNS = (
    Column("participant", "text", "Who is left out.", required=True),
    Column("reason", "text", "Why.", required=True),
    Column("experiment", "text", "Where; empty for every experiment."),
)


class ExclusionList(dict[tuple[str, str], tuple[str, str]]):
    """Each entry's ID as typed and its reason, by `id_key` and experiment (empty for all)."""

    def reason(self, participant: str, experiment: str) -> str | None:
        key = id_key(participant)
        entry = self.get((key, experiment)) or self.get((key, ""))
        return f"listed by the experimenter: {entry[1]}" if entry else None

    def strangers(self, people: Iterable[tuple[str, str]]) -> list[str]:
        """Warn of entries that match no ID and experiment, as a typing error would."""
        known = {(id_key(who), where) for who, name in set(people) for where in (name, "")}
        return [
            f"The exclusion list names {typed}{where and ' in ' + where}, which matches nobody."
            for (who, where), (typed, _) in self.items()
            if (who, where) not in known
        ]


def id_key(participant: str) -> str:
    """Return what identifies a person: not letter case, nor the zeros that Excel drops."""
    return participant.lstrip("0") or "0" if participant.isdigit() else participant.casefold()


def read_exclusions(path: Path | None) -> ExclusionList:
    if path is None:
        return ExclusionList()
    table = read_table(path, COLUMNS).reindex(columns=[column.name for column in COLUMNS])
    refuse_empty(path, table, ["participant", "reason"])
    named = table.experiment.astype("str").fillna("").str.lower()
    keys = zip(map(id_key, table.participant), named, strict=True)
    return ExclusionList(zip(keys, zip(table.participant, table.reason, strict=True), strict=True))


def accuracy_fault(n_correct: float, n_answered: float, minimum: float | None) -> str | None:
    """Say why an RLWM participant is left out, if they are. Misses do not count."""
    if not n_answered:
        return "no answers in the learning phase"
    if minimum is not None and n_correct / n_answered < minimum:
        return f"accuracy {n_correct / n_answered:.1%} is under {minimum:.0%}"
    return None


def breaks_its_block(trials: pd.DataFrame) -> pd.Series:
    """Mark the learning trials before which a block was interrupted, and so memory emptied."""
    return (trials.phase == "learning") & (trials.after_break == 1) & (trials.trial > 1)


def paper_limits(group: str) -> Group:
    """Return the published limits, for data that comes without a protocol."""
    return Group(summands=(5, 11) if group == "intra2" else (7, 13), controls=(0, 3))


def rating_fault(means: Mapping[str, float], limits: Group) -> str | None:
    """Say why a summation participant is left out, from their mean test rating per compound."""
    if not means:
        return "no test ratings"
    faults = []
    for part, (low, high) in (("summand", limits.summands), ("control", limits.controls)):
        ratings = [mean for compound, mean in means.items() if role(compound) == part]
        # Rounded, because the limits are inclusive and a mean of means can miss by a bit.
        if ratings and not low <= round(fmean(ratings), 9) <= high:
            faults.append(f"{part}s average {fmean(ratings):.4g}, outside {low:g} to {high:g}")
    return "; ".join(faults) or None
