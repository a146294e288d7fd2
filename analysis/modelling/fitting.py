"""Maximum likelihood from many informed starts."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.optimize._lbfgsb import setulb

from conditions.errors import InputError

Objective = Callable[[np.ndarray], tuple[float, np.ndarray]]
"""Minus the log likelihood and its gradient, at a point of the search space."""

AGREEMENT = 0.01
"""Starts agree when their log likelihoods are this close."""

_MEMORY, _MAX_STEPS = 10, 30_000
_NEW_POINT, _EVALUATE = 1, 3


@dataclass(frozen=True)
class Parameter:
    """A parameter's bounds, where its starts lie, and the scale on which it is searched.

    The search runs on ``factor * log(value + offset)``, or with no offset on ``factor * value``.
    """

    low: float
    high: float
    starts: tuple[tuple[float, float], ...]
    """Ranges that share the starts equally."""
    log_starts: bool = False
    offset: float = 0
    factor: float = 1
    many_peaks: bool = False
    """Whether the likelihood often has several peaks along it."""

    def checked(self, name: str, value: Any) -> float:
        if isinstance(value, str) or not self.low <= value <= self.high:
            raise InputError(f"{name} is {value}, outside its bounds of {self.low} to {self.high}.")
        return float(value)

    def to_search(self, value: Any) -> Any:
        return self.factor * (np.log(value + self.offset) if self.offset else value)

    def from_search(self, point: float) -> float:
        for bound in (self.low, self.high):
            if point == self.to_search(bound):
                return float(bound)  # The round trip through the logarithm would miss it by a bit.
        value = np.exp(point / self.factor) - self.offset if self.offset else point / self.factor
        return float(np.clip(value, self.low, self.high))


@dataclass(frozen=True)
class Optimum:
    loglik: float
    values: dict[str, float]
    starts_agreeing: int
    on_bound: list[str]


def search_space(parameters: Iterable[Parameter]) -> np.ndarray:
    """Tabulate each parameter's offset, factor and bounds, for a compiled objective."""
    return np.array([(p.offset, p.factor, p.low, p.high) for p in parameters], float).reshape(-1, 4)


def informed_starts(parameters: Iterable[Parameter], n: int, seed: int) -> np.ndarray:
    """Draw a Latin hypercube over the starting ranges, as points of the search space."""
    rng, columns = np.random.default_rng(seed), []
    for parameter in parameters:
        share = (rng.permutation(n) + rng.random(n)) / n
        ranges = np.array(parameter.starts, float)[np.arange(n) % len(parameter.starts)]
        low, high = (np.log(ranges) if parameter.log_starts else ranges).T
        values = low + share * (high - low)
        columns.append(parameter.to_search(np.exp(values) if parameter.log_starts else values))
    return np.column_stack(columns)


def maximise(
    objective: Objective, parameters: Mapping[str, Parameter], starts: int, seed: int
) -> Optimum:
    """Run L-BFGS-B from each start, then look for a higher peak near the best.

    That second look redraws only parameters with many peaks, and takes a quarter as many descents.
    """
    bounds = np.array([(p.to_search(p.low), p.to_search(p.high)) for p in parameters.values()])
    ends = [
        descend(objective, start, bounds)
        for start in informed_starts(parameters.values(), starts, seed)
    ]
    cost, point = min(ends, key=lambda end: end[0])
    many_peaks = np.array([p.many_peaks for p in parameters.values()])
    for redrawn in informed_starts(
        parameters.values(), starts // 4 if many_peaks.any() else 0, seed + 1
    ):
        end = descend(objective, np.where(many_peaks, redrawn, point), bounds)
        if end[0] < cost:
            cost, point = end
    on_bound = np.abs(point[:, None] - bounds).min(axis=1) < 1e-6
    return Optimum(
        loglik=-cost,
        values={
            name: p.from_search(x) for (name, p), x in zip(parameters.items(), point, strict=True)
        },
        starts_agreeing=sum(end[0] <= cost + AGREEMENT for end in ends),
        on_bound=[name for name, stuck in zip(parameters, on_bound, strict=True) if stuck],
    )


def descend(
    objective: Objective, start: np.ndarray, bounds: np.ndarray
) -> tuple[float, np.ndarray]:
    """Minimise with SciPy's L-BFGS-B and its default settings. Return the cost and the point.

    This steps SciPy's compiled routine itself, because the bookkeeping in `scipy.optimize.minimize`
    costs nearly as much as our objective. A test holds the two to the same answers.
    """
    n, point = len(start), start.copy()
    cost: Any = 0.0
    low, high = np.ascontiguousarray(bounds.T)
    gradient: Any = np.zeros(n)
    both_bounds = np.full(n, 2, np.int32)
    work = np.zeros(2 * _MEMORY * n + 5 * n + 11 * _MEMORY**2 + 8 * _MEMORY)
    indices, task, flags, counts, search = (np.zeros(k, np.int32) for k in (3 * n, 2, 4, 44, 2))
    state: Any = (1e7, 1e-5, work, indices, task, flags, counts, np.zeros(29), 20, search)
    for _ in range(_MAX_STEPS):
        setulb(_MEMORY, point, low, high, both_bounds, cost, gradient, *state)
        if (wanted := task[0]) == _EVALUATE:
            cost, gradient = objective(point)
        elif wanted != _NEW_POINT:
            break
    # A failed line search steps back, so the last cost may not be this point's.
    return objective(point)[0], point
