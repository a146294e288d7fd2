"""One person's trials under one model, as the arrays that the kernel takes."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from analysis.modelling.fitting import Objective, Parameter, search_space
from analysis.rlwm import kernel
from analysis.rlwm.models import OPTIONS, RANGES, Model, get_model
from conditions.errors import InputError, unknown
from conditions.rlwm.columns import CONDITIONS
from conditions.rlwm.protocol import Cell
from conditions.rlwm.rows import in_order


@dataclass(frozen=True)
class Choices:
    """One person's trials, learning blocks in order and then the test."""

    trials: np.ndarray
    cells: tuple[Cell, ...]

    @classmethod
    def of(cls, trials: pd.DataFrame) -> "Choices":
        """Take the rows as they come, which must be the order of `in_order`."""
        blocks = trials[trials.phase == "learning"].drop_duplicates("block")
        block = pd.Index(blocks.block).get_indexer(trials.block)
        if (block < 0).any():
            raise InputError("Some test trials come from a block that has no learning trials.")
        action = trials.action.astype(float).fillna(kernel.MISS + 1)
        counted = [
            column.to_numpy(int) - 1 for column in (trials.stimulus, action, trials.correct_action)
        ]
        array = np.column_stack([block, *counted, (trials.phase == "test").to_numpy()]).astype(
            np.int64
        )
        set_sizes = blocks.set_size.to_numpy(int)
        # The kernel does not check its indices, and a DataFrame need not have come from our loader.
        limits = np.column_stack([set_sizes[block], np.full((len(block), 2), kernel.N_ACTIONS)])
        outside = (array[:, 1:4] >= limits) | (array[:, 1:4] < [0, kernel.MISS, 0])
        if outside.any() or (trials.action == 0).any():
            raise InputError("Stimuli must run from 1 to the set size, and actions from 1 to 3.")
        if strange := set(blocks.condition) - set(CONDITIONS):
            raise unknown("condition", str(strange.pop()), CONDITIONS)
        return cls(array, tuple(map(Cell, blocks.condition, set_sizes.tolist())))

    @property
    def n_scored(self) -> int:
        return int((self.trials[:, kernel.ACTION] != kernel.MISS).sum())

    @property
    def set_sizes(self) -> np.ndarray:
        return np.array([set_size for _, set_size in self.cells], np.int64)


@dataclass(frozen=True)
class Layout:
    """What fills each block's terms: parameter number ``index``, or where that is -1, ``fixed``."""

    parameters: dict[str, Parameter]
    fixed: np.ndarray
    index: np.ndarray

    @classmethod
    def of(cls, model: Model, cells: Iterable[Cell]) -> "Layout":
        cells = list(cells)
        parameters: dict[str, Parameter] = {}
        fixed = np.zeros((len(cells), len(kernel.SLOTS)))
        index = np.full(fixed.shape, -1, np.int64)
        order = sorted(enumerate(cells), key=lambda block: (block[1].set_size, block[1].condition))
        for column, term in enumerate(kernel.SLOTS):
            for row, cell in order:
                fill = model.fill(term, *cell)
                if isinstance(fill, str):
                    parameters.setdefault(fill, RANGES[term])
                    index[row, column] = list(parameters).index(fill)
                elif term == "beta_test" and not fill:
                    continue
                else:
                    fixed[row, column] = RANGES[term].checked(f"{model.name}'s {term}", fill)
        return cls(parameters, fixed, index)

    def terms(self, values: Mapping[str, Any]) -> np.ndarray:
        """Put named values into the terms, after checking that each is there and in bounds."""
        if missing := [name for name in self.parameters if pd.isna(values.get(name))]:
            raise InputError(f"No value was given for {', '.join(missing)}.")
        vector = [bounds.checked(name, values[name]) for name, bounds in self.parameters.items()]
        return np.where(self.index >= 0, np.array([*vector, math.nan])[self.index], self.fixed)


@dataclass(frozen=True)
class Problem:
    """A likelihood to maximise. It is plain arrays, so it can be hashed and sent to a worker."""

    choices: Choices
    layout: Layout

    @classmethod
    def of(cls, choices: Choices, model: Model) -> "Problem":
        if not model.test_phase and choices.trials[:, kernel.IS_TEST].any():
            choices = Choices(choices.trials[choices.trials[:, kernel.IS_TEST] == 0], choices.cells)
        return cls(choices, Layout.of(model, choices.cells))

    def log_likelihood(self, values: Mapping[str, Any]) -> float:
        terms, choices = self.layout.terms(values), self.choices
        free = np.zeros(terms.shape, bool)
        return kernel.log_likelihood(choices.trials, choices.set_sizes, terms, free, terms)

    def objective(self) -> Objective:
        layout, choices = self.layout, self.choices
        search = search_space(layout.parameters.values())
        arrays = (search, choices.trials, choices.set_sizes, layout.fixed, layout.index)
        return partial(_objective, arrays)

    def simulate(
        self, values: Mapping[str, Any], runs: int, rng: np.random.Generator
    ) -> np.ndarray:
        """Return the actions of whole new runs on the same trials, from 0, a row per run."""
        trials = self.choices.trials
        draws = rng.random((runs, len(trials)))
        return kernel.simulate(trials, self.choices.set_sizes, self.layout.terms(values), draws)

    def independent_parts(self) -> list["Problem"]:
        """Split by condition where no parameter is shared, as in ``superfree``."""
        trials, cells = self.choices.trials, self.choices.cells
        conditions = np.array([condition for condition, _ in cells])
        parts = []
        for condition in dict.fromkeys(conditions):
            own = conditions == condition
            used = np.unique(self.layout.index[own])
            used = used[used >= 0]
            index = np.where(
                own[:, None] & (self.layout.index >= 0),
                np.searchsorted(used, self.layout.index),
                -1,
            )
            named = list(self.layout.parameters.items())
            layout = Layout(dict(named[k] for k in used), self.layout.fixed, index)
            parts.append(Problem(Choices(trials[own[trials[:, kernel.BLOCK]]], cells), layout))
        shared = sum(len(part.layout.parameters) for part in parts) > len(self.layout.parameters)
        return [self] if shared or trials[:, kernel.IS_TEST].any() else parts


def _objective(arrays: tuple[np.ndarray, ...], point: np.ndarray) -> tuple[float, np.ndarray]:
    return kernel.objective(point, *arrays)


def log_likelihood(
    trials: pd.DataFrame,
    model: str | Model,
    params: Mapping[str, float],
    *,
    test_phase: bool = False,
    interaction: bool = False,
) -> float:
    """Return the log likelihood of one person's choices.

    Parameters
    ----------
    trials
        One participant's rows from `analysis.load_trials`.
    model
        A name such as ``rl_learning_rate`` or ``rlwm+wm_reward_only``, or a `Model`.
    params
        A value for each of the model's parameters. ``alpha_neg`` and ``tau`` may be added to any.
    test_phase
        Also score the test phase, which needs ``beta_test``.
    interaction
        Let working memory contribute to the prediction error.
    """
    if (people := trials.participant.nunique()) != 1:
        raise InputError(f"log_likelihood takes one participant's trials, and got {people}.")
    model = get_model(model, test_phase=test_phase, interaction=interaction)
    for option in {"alpha_neg", "tau"} & set(params):
        model = model.vary(model.name, **OPTIONS[option])
    choices = Choices.of(in_order(trials))
    if model.test_phase and not (trials.phase == "test").any():
        raise InputError("test_phase needs test trials, and this participant has none.")
    sizes = {*range(2, 7), *choices.set_sizes.tolist()}
    known = Layout.of(model, [Cell(c, n) for c in CONDITIONS for n in sizes]).parameters
    for name in params:
        if name not in known:
            raise unknown(
                f"parameter of {model.name}:", name, Layout.of(model, choices.cells).parameters
            )
    return Problem.of(choices, model).log_likelihood(params)
