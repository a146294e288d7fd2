"""Refusing ratings that contradict themselves, and reading another lab's."""

from pathlib import Path

import pandas as pd
from pydantic import Field

from conditions.associative.plan import AssociativeSetup
from conditions.associative.protocol import Groups
from conditions.associative.rules import AssociativeRules
from conditions.errors import unknown
from conditions.mapping import PERSON, Mapping, sorted_by, varies
from conditions.plan import Setup
from conditions.rules import HALF
from conditions.settings import Share
from conditions.tables.faults import refuse, refuse_empty

MAX_USUAL_RT_S = 120
"""A self-paced rating can take any time, but not most of one person's."""


class AssociativeMapping(Mapping):
    scale_max: float = 35
    groups: Groups = Field(default_factory=dict)
    """Exclusion limits."""
    exclude_answered_below: Share | None = None

    def checked(self, path: Path, rows: pd.DataFrame) -> pd.DataFrame:
        trials = checked(path, rows, self.scale_max)
        if "rt" in trials:
            cause = (
                "rt is {rt}, which looks like milliseconds; give seconds, or rt_unit in a mapping"
            )
            usual = trials.groupby(PERSON).rt.transform("median")
            refuse(path, trials, (usual > MAX_USUAL_RT_S) & (trials.rt > MAX_USUAL_RT_S), cause)
        present = sorted(set(trials.group))
        for group in self.groups:
            if group not in present:
                raise unknown("group in the mapping:", group, present)
        return trials

    def rules(self, rows: pd.DataFrame, shipped: Setup | None) -> AssociativeRules:
        groups, min_answered = self.groups, self.exclude_answered_below
        if isinstance(shipped, AssociativeSetup):
            groups = shipped.protocol.groups | groups
            min_answered = HALF if min_answered is None else min_answered
        present = set(rows.group)
        return AssociativeRules({g: own for g, own in groups.items() if g in present}, min_answered)


def checked(path: Path, trials: pd.DataFrame, scale_max: float) -> pd.DataFrame:
    """Check rating rows, and return them with each compound's cues in alphabetical order."""
    refuse_empty(path, trials, ["participant", "group", "phase", "compound"])
    trials = trials.assign(group=trials.group.str.lower())
    cues = trials.compound.str.upper().str.replace(" ", "")
    for faulty, cause in [
        (~cues.str.fullmatch("[A-Z]{1,8}"), "compound {compound} is not one letter per cue"),
        (cues.map(lambda own: len(set(own)) < len(own)), "compound {compound} has a cue twice"),
        (varies(trials, "group", PERSON), "{participant} is in two groups"),
        (
            trials.rating.notna() & ~trials.rating.between(0, scale_max),
            f"rating is {{rating}}, outside 0 to {scale_max:g}; another scale_max, or codes for "
            "misses, need a --mapping",
        ),
    ]:
        refuse(path, trials, faulty, cause)
    if "trial" in trials:
        repeated = trials.trial.notna() & trials.duplicated([*PERSON, "phase", "trial"])
        refuse(path, trials, repeated, "trial {trial} of {participant}'s {phase} phase is repeated")
    return trials.assign(compound=cues.map({name: "".join(sorted(name)) for name in set(cues)}))


def in_order(trials: pd.DataFrame) -> pd.DataFrame:
    """Put each person's trials in the order they happened, however the file was sorted."""
    keys = {"participant": trials.participant, "test": trials.phase == "test"}
    keys |= {name: trials[name] for name in ("trial", "compound", "rating") if name in trials}
    return sorted_by(trials, keys)
