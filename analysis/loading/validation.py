"""Refusing trials that contradict themselves, before they can become a wrong number."""

from pathlib import Path

import pandas as pd

from conditions.columns import N_ACTIONS
from conditions.tables import refuse, refuse_empty

PERSON = ["experiment", "source", "participant"]
MAX_SET_SIZE = 50
MIN_PLAUSIBLE_RT_S, MAX_PLAUSIBLE_RT_S = 0.01, 20


def checked_rlwm(path: Path, trials: pd.DataFrame) -> pd.DataFrame:
    """Check RLWM rows, and return them with counts as integers and ``correct`` empty on misses."""
    counts = ["block", "trial", "set_size", "stimulus", "correct_action"]
    refuse_empty(path, trials, ["participant", "phase", "condition", *counts])
    trials = _one_spelling(trials).astype(dict.fromkeys(counts, int))
    answered = trials.action.notna()
    right = (trials.action == trials.correct_action).astype(float).where(answered)
    # Labs number test trials through the test, and learning trials within a block.
    key = [*PERSON, "phase", "block", "trial"]
    test_key = trials[trials.phase == "test"].duplicated([*PERSON, "trial"])
    usual_rt = (
        trials.rt.where(answered).groupby([trials[key] for key in PERSON]).transform("median")
    )
    actions = f"but actions run from 1 to {N_ACTIONS}; other key or miss codes need a --mapping"
    for faulty, cause in [
        (answered & ~trials.action.between(1, N_ACTIONS), "action is {action}, " + actions),
        (
            ~trials.correct_action.between(1, N_ACTIONS),
            "correct_action is {correct_action}, " + actions,
        ),
        (
            ~trials.set_size.between(1, MAX_SET_SIZE),
            f"set_size is {{set_size}}, outside the limit of 1 to {MAX_SET_SIZE}",
        ),
        (
            ~trials.stimulus.between(1, trials.set_size),
            "stimulus is {stimulus}, but stimuli run from 1 to the set size, {set_size}; "
            "other codes need renumber_stimuli in a --mapping",
        ),
        (
            answered & trials.correct.notna() & (trials.correct != right),
            "correct is {correct}, which contradicts action {action} and "
            "correct_action {correct_action}",
        ),
        (~answered & (trials.correct == 1), "correct is 1, but there is no action"),
        (
            trials.duplicated(key) | test_key.reindex(trials.index, fill_value=False),
            "trial {trial} of {participant}'s {phase} phase, block {block}, is repeated",
        ),
        (answered & (trials.rt < 0), "rt is {rt}, which is negative"),
        (
            answered & (usual_rt < MIN_PLAUSIBLE_RT_S) & (trials.rt < MIN_PLAUSIBLE_RT_S),
            "rt is {rt} s, and most of {participant}'s are too short to be real; check the unit",
        ),
        (
            (usual_rt > MAX_PLAUSIBLE_RT_S) & (trials.rt > MAX_PLAUSIBLE_RT_S),
            "rt is {rt}, which looks like milliseconds; give seconds, or rt_unit: ms in a "
            "--mapping",
        ),
    ]:
        refuse(path, trials, faulty, cause)
    block = [*PERSON, "block"]
    for column, within, what in [
        ("set_size", block, "{participant}'s block {block} has two set sizes"),
        ("condition", block, "{participant}'s block {block} is in two conditions"),
        (
            "correct_action",
            [*block, "stimulus"],
            "stimulus {stimulus} of {participant}'s block {block} has two correct actions",
        ),
    ]:
        refuse(path, trials, _varies(trials, column, within), what)
    return trials.assign(correct=right, rt=trials.rt.where(answered))


def checked_summation(path: Path, trials: pd.DataFrame, scale_max: float) -> pd.DataFrame:
    """Check summation rows, and return them with each compound's cues in alphabetical order."""
    refuse_empty(path, trials, ["participant", "group", "phase", "compound"])
    trials = _one_spelling(trials).assign(group=trials.group.str.lower())
    cues = trials.compound.str.upper().str.replace(" ", "")
    for faulty, cause in [
        (~cues.str.fullmatch("[A-Z]{1,8}"), "compound {compound} is not one letter per cue"),
        (_varies(trials, "group", PERSON), "{participant} is in two groups"),
        (
            trials.rating.notna() & ~trials.rating.between(0, scale_max),
            f"rating is {{rating}}, outside 0 to {scale_max:g}; miss codes need a --mapping",
        ),
    ]:
        refuse(path, trials, faulty, cause)
    if "trial" in trials:
        repeated = trials.trial.notna() & trials.duplicated([*PERSON, "phase", "trial"])
        refuse(path, trials, repeated, "trial {trial} of {participant}'s {phase} phase is repeated")
    return trials.assign(compound=cues.map({name: "".join(sorted(name)) for name in set(cues)}))


def _one_spelling(trials: pd.DataFrame) -> pd.DataFrame:
    """Treat IDs that differ only in letter case as one person, as sessions do."""
    spellings = {name.casefold(): name for name in sorted(set(trials.participant), reverse=True)}
    return trials.assign(participant=trials.participant.str.casefold().map(spellings).astype("str"))


def _varies(trials: pd.DataFrame, column: str, within: list[str]) -> pd.Series:
    return trials[column] != trials.groupby(within)[column].transform("first")
