"""Refusing RLWM trials that contradict themselves, and reading another lab's."""

from pathlib import Path

import pandas as pd
from pydantic import Field

from conditions.mapping import PERSON, Mapping, plain_code, sorted_by, varies
from conditions.plan import Setup
from conditions.rlwm.columns import N_ACTIONS
from conditions.rlwm.plan import RlwmSetup
from conditions.rlwm.rules import RlwmRules
from conditions.settings import Share
from conditions.tables.faults import note, refuse, refuse_empty

MAX_SET_SIZE = 50
MAX_RT_S = 20
MIN_RT_S = 0.01
"""A person presses this early only by accident, so never on most of a block's trials."""


class RlwmMapping(Mapping):
    renumber_stimuli: bool = False
    """Whether stimuli are names, or numbers that do not start from 1 in each block."""
    max_rt: float = Field(default=MAX_RT_S, gt=0)
    """In seconds, whatever the unit of the table."""
    exclude_below: Share | None = None
    exclude_answered_below: Share | None = None

    def recoded(self, cells: pd.DataFrame) -> pd.DataFrame:
        if not self.renumber_stimuli or not {"participant", "block", "stimulus"} <= set(cells):
            return cells
        names = [name for name in (*PERSON, "block") if name in cells]
        named = cells.stimulus.mask(cells.stimulus == "")
        codes = pd.Series(pd.factorize(named, sort=True)[0], cells.index).where(named.notna())
        ranks = codes.groupby([cells[name].map(plain_code) for name in names]).rank("dense")
        return cells.assign(stimulus=ranks.astype(str).where(named.notna(), ""))

    def checked(self, path: Path, rows: pd.DataFrame) -> pd.DataFrame:
        trials = checked(path, rows, self.max_rt)
        _check_short_times(path, trials, self.rt_unit)
        blocks = trials[trials.phase == "learning"].groupby([*PERSON, "block"]).trial
        if n_blocks := (blocks.max() - blocks.min() >= blocks.size()).sum():
            note(
                trials,
                f"Trial numbers skip in {n_blocks} block(s). If missed trials were removed, put "
                "them back with an empty action: curves and models count a miss as a presentation.",
            )
        return trials

    def rules(self, rows: pd.DataFrame, shipped: Setup | None) -> RlwmRules:
        limits = {"exclude_below", "exclude_answered_below"}
        declared = self.model_dump(include=limits & self.model_fields_set)
        if isinstance(shipped, RlwmSetup):
            declared = shipped.protocol.model_dump(include=limits) | declared
        return RlwmRules(declared.get("exclude_below"), declared.get("exclude_answered_below"))


def checked(path: Path, trials: pd.DataFrame, max_rt: float = MAX_RT_S) -> pd.DataFrame:
    """Check RLWM rows, and return them with counts as integers and ``correct`` empty on misses."""
    counts = ["block", "trial", "set_size", "stimulus", "correct_action"]
    refuse_empty(path, trials, ["participant", "phase", "condition", *counts])
    trials = trials.astype(dict.fromkeys(counts, int))
    answered = trials.action.notna()
    right = (trials.action == trials.correct_action).astype(float).where(answered)
    # Labs number test trials through the test, and learning trials within a block.
    key = [*PERSON, "phase", "block", "trial"]
    test_key = trials[trials.phase == "test"].duplicated([*PERSON, "trial"])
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
            answered & (trials.rt > max_rt),
            f"rt is {{rt}}, which looks like milliseconds or a code, being over {max_rt:g} s; "
            "give seconds, or use rt_unit, misses or max_rt in a --mapping",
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
        refuse(path, trials, varies(trials, column, within), what)
    return trials.assign(correct=right, rt=trials.rt.where(answered))


def in_order(trials: pd.DataFrame) -> pd.DataFrame:
    """Put each person's trials in the order they happened, however the file was sorted."""
    at_test = trials.phase == "test"
    keys = {
        "participant": trials.participant,
        "test": at_test,
        "block": trials.block.where(~at_test, 0),
        "trial": trials.trial,
    }
    return sorted_by(trials, keys)


def _check_short_times(path: Path, trials: pd.DataFrame, unit: str) -> None:
    short = trials.rt < MIN_RT_S
    if not short.any():
        return
    usual = trials.groupby([*PERSON, "phase", "block"]).rt.transform("median")
    cause = "rt is {rt} s, and most in {participant}'s block {block} are too short to be real"
    refuse(path, trials, short & (usual < MIN_RT_S), cause + "; check the unit")
    if unit == "ms" and ((trials.rt[~short].dropna() * 1000).round(6) % 1 == 0).all():
        fractional = (trials.rt * 1000).round(6) % 1 > 0
        refuse(path, trials, short & fractional, "rt looks like seconds among milliseconds")
    rows = ", ".join(map(str, trials.index[short][:5]))
    note(trials, f"{short.sum()} RT(s) under {MIN_RT_S} s are kept; the first in row(s) {rows}.")
