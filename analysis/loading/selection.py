"""Applying the exclusion rules to trials, and keeping data sets apart."""

from collections.abc import Mapping

import pandas as pd

from conditions.errors import InputError
from conditions.exclusions import accuracy_fault, breaks_its_block, paper_limits, rating_fault
from conditions.protocol import Group

LeftOut = list[tuple[str, str, str]]
"""Who, which part of their data, and why."""

EVERYTHING = "everything"


def select_rlwm(trials: pd.DataFrame, min_accuracy: float | None) -> tuple[pd.DataFrame, LeftOut]:
    """Drop filler blocks, people under the accuracy limit, and blocks broken by an interruption."""
    if "analysed" in trials:
        trials = trials[trials.analysed != 0]
    learning = trials[trials.phase == "learning"]
    scores = learning.groupby("participant").correct.agg(["sum", "count"])
    faults = {
        person: accuracy_fault(n_correct, n_answered, min_accuracy)
        for person, n_correct, n_answered in scores.reindex(
            trials.participant.unique(), fill_value=0
        ).itertuples()
    }
    trials, left_out = _without(trials, faults)

    block = pd.MultiIndex.from_frame(trials[["participant", "block"]])
    is_learning = trials.phase == "learning"
    unusable = {"it has test trials but no learning trials": ~block.isin(block[is_learning])}
    if "after_break" in trials:
        broken = breaks_its_block(trials)
        unusable["broken by an interruption (its test trials go too)"] = block.isin(block[broken])
    keep = pd.Series(True, trials.index)
    for reason, rows in unusable.items():
        left_out += [(person, f"block {n}", reason) for person, n in block[rows].unique()]
        keep &= ~rows
    return trials[keep], left_out


def select_summation(
    trials: pd.DataFrame, limits: Mapping[str, Group]
) -> tuple[pd.DataFrame, LeftOut]:
    """Drop people whose test ratings show that they did not learn."""
    means: dict[str, dict[str, float]] = {person: {} for person in trials.participant.unique()}
    test = trials[trials.phase == "test"].groupby(["participant", "compound"]).rating.mean()
    for (person, compound), mean in test.dropna().items():
        means[person][compound] = mean
    groups = trials.groupby("participant").group.first()
    faults = {
        person: rating_fault(means[person], limits.get(group) or paper_limits(group))
        for person, group in groups.items()
    }
    return _without(trials, faults)


def in_order(trials: pd.DataFrame) -> pd.DataFrame:
    """Put each person's trials in the order they happened, however the file was sorted."""
    keys = {"participant": trials.participant, "test": trials.phase == "test"}
    if "block" in trials:
        keys["block"] = trials.block.where(trials.phase != "test", 0)
    keys |= {name: trials[name] for name in ("trial", "compound", "rating") if name in trials}
    order = pd.DataFrame(keys).reset_index(drop=True).sort_values(list(keys)).index
    return trials.iloc[order].reset_index(drop=True)


def phase_rows(trials: pd.DataFrame, phase: str, column: str) -> pd.DataFrame:
    """Return one data set's rows of a phase, from the task that has ``column``."""
    if not {"phase", column} <= set(trials) or not (trials.phase == phase).any():
        raise InputError(f"This needs {phase} trials with a {column} column, and got none.")
    return one_dataset(trials[trials.phase == phase])


def one_dataset(table: pd.DataFrame) -> pd.DataFrame:
    """Return the table, unless it is empty or would pool experiments or sources."""
    if table.empty:
        raise InputError("There are no rows to analyse.")
    for column in ("experiment", "source"):
        if column in table and table[column].nunique() > 1:
            raise InputError(
                f"These rows mix {column}s ({', '.join(map(str, table[column].unique()))}). "
                f"Select one, or drop the {column} column to pool them."
            )
    return table


def _without(
    trials: pd.DataFrame, faults: Mapping[str, str | None]
) -> tuple[pd.DataFrame, LeftOut]:
    left_out = [(person, EVERYTHING, fault) for person, fault in faults.items() if fault]
    return trials[~trials.participant.isin([row[0] for row in left_out])], left_out
