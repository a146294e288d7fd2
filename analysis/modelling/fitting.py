"""Maximum likelihood from many informed starts."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import optimize, special
from scipy.stats import qmc

from analysis.modelling.parameters import Parameter

AGREEMENT = 0.01
"""Starts agree when their log likelihoods are this close."""

_SPREAD = 1.3
_MAX_STEPS = 60
_LONGEST_STEP = 0.5
_SETTLED = 1e-3
_POLISHED = 2
_REDRAW = 4
_DAMP = 0.3
_MARGIN = 1.0


class Scores(NamedTuple):
    """What a likelihood gives at several points, a row for each."""

    loglik: np.ndarray
    gradient: np.ndarray
    information: np.ndarray
    """The summed outer products of each trial's gradient, which stand in for the curvature."""


Likelihood = Callable[[np.ndarray], Scores]


@dataclass(frozen=True)
class Optimum:
    loglik: float
    values: dict[str, float]
    starts_agreeing: int
    on_bound: list[str]


class _Scale:
    """Where the search runs: each parameter's prior is one unit wide, and is stretched near a bound.

    It is a logit whose ends lie a little outside the bounds, so that a fit can reach those.
    """

    def __init__(self, parameters: Sequence[Parameter]) -> None:
        self.low, self.high = np.array([(p.low, p.high) for p in parameters], float).T
        usual = np.array([p.usual for p in parameters], float).T
        self._start = self.low - _MARGIN * (usual[0] - self.low)
        self._width = self.high + _MARGIN * (self.high - usual[1]) - self._start
        self._unit = np.ptp(special.logit((usual - self._start) / self._width), axis=0)
        self.lowest, self.highest = self.points(self.low), self.points(self.high)

    def points(self, values: np.ndarray) -> np.ndarray:
        return special.logit((values - self._start) / self._width) / self._unit

    def values(self, points: np.ndarray) -> np.ndarray:
        values = self._start + self._width * special.expit(points * self._unit)
        values = np.minimum(np.maximum(values, self.low), self.high)
        return np.where(
            points <= self.lowest, self.low, np.where(points >= self.highest, self.high, values)
        )

    def scores(self, likelihood: Likelihood, points: np.ndarray) -> Scores:
        """A point at which the model gives no probabilities is as unlikely as can be."""
        values = self.values(points)
        loglik, gradient, information = likelihood(values)
        share = (values - self._start) / self._width
        slopes = self._width * self._unit * share * (1 - share)
        failed = ~np.isfinite(loglik + information.trace(axis1=1, axis2=2))
        loglik[failed], gradient[failed], information[failed] = -np.inf, 0, 0
        return Scores(loglik, gradient * slopes, information * slopes[:, None] * slopes[..., None])


def informed_starts(parameters: Sequence[Parameter], n: int, seed: int) -> np.ndarray:
    """Draw a Latin hypercube over the priors, somewhat widened, with a row for each start."""
    deviates = special.ndtri(qmc.LatinHypercube(len(parameters), rng=seed).random(n))
    columns = [p.from_prior(_SPREAD * z) for p, z in zip(parameters, deviates.T, strict=True)]
    return np.column_stack(columns)


def maximise(
    likelihood: Likelihood, named: Mapping[str, Parameter], starts: int, seed: int
) -> Optimum:
    """Climb from each start, look for a higher peak near the best, and polish the best two.

    The second look redraws only the parameters with many peaks.
    """
    parameters = list(named.values())
    scale = _Scale(parameters)
    first = scale.points(informed_starts(parameters, starts, seed))
    points, heights = _climb(likelihood, scale, first)
    many_peaks = np.array([parameter.many_peaks for parameter in parameters])
    if many_peaks.any() and starts >= _REDRAW:
        redrawn = scale.points(informed_starts(parameters, starts // _REDRAW, seed + 1))
        nearby = np.where(many_peaks, redrawn, points[heights.argmax()])
        more_points, more_heights = _climb(likelihood, scale, nearby)
        points, heights = np.vstack([points, more_points]), np.append(heights, more_heights)
    for place in np.argsort(-heights, kind="stable")[:_POLISHED]:
        if np.isfinite(heights[place]):
            points[place], heights[place] = _polish(likelihood, scale, points[place])

    point = points[heights.argmax()]
    on_bound = np.minimum(point - scale.lowest, scale.highest - point) < 1e-6
    return Optimum(
        loglik=float(heights.max()),
        values=dict(zip(named, scale.values(point).tolist(), strict=True)),
        starts_agreeing=int((heights[:starts] >= heights.max() - AGREEMENT).sum()),
        on_bound=[name for name, stuck in zip(named, on_bound, strict=True) if stuck],
    )


def _climb(
    likelihood: Likelihood, scale: _Scale, starts: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Take damped scoring steps (Levenberg and Marquardt's) from all the starts at once."""
    points, identity = starts.copy(), np.eye(starts.shape[1])
    heights, gradients, informations = scale.scores(likelihood, points)
    damping, going = np.full(len(points), _DAMP), np.flatnonzero(np.isfinite(heights))
    for _ in range(_MAX_STEPS):
        if not len(going):
            break
        here, gradient = points[going], gradients[going]
        is_free = np.where(gradient < 0, here > scale.lowest, here < scale.highest)
        curvature = informations[going] * is_free[:, None] * is_free[..., None]
        curvature += damping[going, None, None] * identity * (curvature + 1)
        step = np.linalg.solve(curvature, (gradient * is_free)[..., None])[..., 0]
        promised = (step * gradient).sum(axis=1)
        there = np.clip(
            here + step.clip(-_LONGEST_STEP, _LONGEST_STEP), scale.lowest, scale.highest
        )
        found = scale.scores(likelihood, there)

        gained = found.loglik - heights[going]
        better = gained > 0
        moved = going[better]
        points[moved], heights[moved] = there[better], found.loglik[better]
        gradients[moved], informations[moved] = found.gradient[better], found.information[better]
        damping[going] = np.where(
            gained > 0.15 * promised, damping[going] / 4, damping[going] * 3 + 0.05
        )
        going = going[promised > _SETTLED]
    return points, heights


def _polish(likelihood: Likelihood, scale: _Scale, start: np.ndarray) -> tuple[np.ndarray, float]:
    def cost(point: np.ndarray) -> tuple[float, np.ndarray]:
        scores = scale.scores(likelihood, point[None])
        return min(-scores.loglik[0], 1e12), -scores.gradient[0]

    bounds = optimize.Bounds(scale.lowest, scale.highest)
    point = optimize.minimize(cost, start, jac=True, method="L-BFGS-B", bounds=bounds).x
    # A failed line search steps back, so the last cost may not be this point's.
    return point, -cost(point)[0]
