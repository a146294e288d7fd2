"""The subsampling of cues (Pérez et al., 2022), alone and in arbitration with full sampling."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import softmax

from analysis.associative.models.base import NON_TARGETS, Learners, Model, elements
from analysis.associative.models.error_correcting import RescorlaWagner


@dataclass(frozen=True, kw_only=True)
class Subsampling(Model):
    r"""One element is sampled; its value is the response, and only it learns.

    .. math:: p_i \propto \exp(\eta \alpha_i v_i), \quad \Delta v_i = \alpha_i \beta (\lambda - v_i)
    """

    eta: float = 30
    start_value: float = 0.05
    unique_cues: bool = True

    def start(self, compounds: Sequence[str], runs: int, rng: np.random.Generator) -> Learners:
        return _Samplers(self, compounds, runs, rng)


class _Samplers:
    def __init__(
        self, model: Subsampling, compounds: Sequence[str], runs: int, rng: np.random.Generator
    ) -> None:
        parts = [set(elements(compound, model.unique_cues)) for compound in compounds]
        names = sorted(set().union(*parts))
        self._absent = np.array(
            [[0 if name in own else -np.inf for name in names] for own in parts]
        )
        self._salience = np.array([model.salience_of(name) for name in names])
        self._values = np.full((runs, len(names)), model.start_value)
        self._model, self._rng, self._runs = model, rng, np.arange(runs)

    def expect(self, compounds: np.ndarray) -> np.ndarray:
        return (softmax(self._pull(compounds), axis=1) * self._values).sum(axis=1)

    def respond(self, compounds: np.ndarray) -> np.ndarray:
        # The largest of the pulls plus Gumbel noise is a draw from their softmax.
        self._sampled = (self._pull(compounds) + self._rng.gumbel(size=self._values.shape)).argmax(
            axis=1
        )
        return self._values[self._runs, self._sampled]

    def learn(self, outcomes: np.ndarray) -> None:
        sampled = self._runs, self._sampled
        rate = self._model.beta * self._salience[self._sampled]
        self._values[sampled] += rate * (outcomes - self._values[sampled])

    def _pull(self, compounds: np.ndarray) -> np.ndarray:
        return self._model.eta * self._salience * self._values + self._absent[compounds]


@dataclass(frozen=True, kw_only=True)
class Arbitration(Model):
    """A person subsamples if the difficulty d exceeds their threshold D, and else samples fully.

    Thresholds are uniform on 0 to 1, and d is 1 - ``full_share``. Full sampling is
    Rescorla-Wagner over the targets alone.
    """

    beta: float = 1
    eta: float = 30
    full_share: float = 0.5

    def strategy(self, samples_fully: bool) -> Model:
        if samples_fully:
            saliences = {**self.saliences, **dict.fromkeys(NON_TARGETS, 0.0)}
            return RescorlaWagner(beta=self.beta, salience=self.salience, saliences=saliences)
        sampler = Subsampling(beta=self.beta, eta=self.eta, unique_cues=False)
        return replace(sampler, salience=self.salience, saliences=self.saliences)

    def samples_fully(self, runs: int, rng: np.random.Generator) -> np.ndarray:
        return 1 - self.full_share <= rng.random(runs)

    def start(self, compounds: Sequence[str], runs: int, rng: np.random.Generator) -> Learners:
        full, partial = (
            self.strategy(fully).start(compounds, runs, rng) for fully in (True, False)
        )
        return _Mixture(self.samples_fully(runs, rng), full, partial)


@dataclass(frozen=True)
class _Mixture:
    first: np.ndarray
    one: Learners
    other: Learners

    def expect(self, compounds: np.ndarray) -> np.ndarray:
        return np.where(self.first, self.one.expect(compounds), self.other.expect(compounds))

    def respond(self, compounds: np.ndarray) -> np.ndarray:
        return np.where(self.first, self.one.respond(compounds), self.other.respond(compounds))

    def learn(self, outcomes: np.ndarray) -> None:
        self.one.learn(outcomes)
        self.other.learn(outcomes)
