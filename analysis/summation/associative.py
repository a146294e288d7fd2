"""Models of associative learning, each vectorised over independent runs.

A model's ``start`` takes every compound that will appear, and returns `Learners`. These refer to
compounds by their place in that list, with one per run on each trial.
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import combinations
from typing import Protocol

import numpy as np
from scipy.special import softmax

NON_TARGETS = "XY"


class Learners(Protocol):
    def expect(self, compounds: np.ndarray) -> np.ndarray:
        """Return each run's expected response, changing nothing."""

    def respond(self, compounds: np.ndarray) -> np.ndarray:
        """Return each run's response."""

    def learn(self, outcomes: np.ndarray) -> None:
        """Learn from the outcomes of the compounds last responded to."""


@dataclass(frozen=True, kw_only=True)
class Model(ABC):
    beta: float = 0.2
    """The learning rate, which multiplies salience."""
    salience: float = 0.4
    saliences: Mapping[str, float] = field(default_factory=dict)
    """Cues whose salience differs."""

    @abstractmethod
    def start(self, compounds: Sequence[str], runs: int, rng: np.random.Generator) -> Learners: ...

    def salience_of(self, element: str) -> float:
        return self.saliences.get(element, self.salience)


def elements(compound: str, unique_cues: bool) -> list[str]:
    """List a compound's cues and, if wanted, a unique cue for each subset of two or more."""
    sizes = range(1, len(compound) + 1 if unique_cues else 2)
    return ["".join(subset) for size in sizes for subset in combinations(sorted(compound), size)]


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
class ErrorCorrecting(Model):
    r"""A model whose response is a sum of strengths, corrected by its error.

    After a trial on compound c, the response to any compound k moves by
    :math:`\beta \, g(c, k) (\lambda - V_c)`. Such models differ only in the generalisation g.
    """

    beta_nonreinforced: float | None = None

    @abstractmethod
    def generalisation(self, trained: str, other: str) -> float: ...

    def start(self, compounds: Sequence[str], runs: int, rng: np.random.Generator) -> Learners:
        return _Correctors(self, compounds, runs)


class _Correctors:
    def __init__(self, model: ErrorCorrecting, compounds: Sequence[str], runs: int) -> None:
        self._spread = np.array(
            [[model.generalisation(c, k) for k in compounds] for c in compounds]
        )
        self._responses = np.zeros((runs, len(compounds)))
        self._betas = (
            model.beta,
            model.beta if model.beta_nonreinforced is None else model.beta_nonreinforced,
        )
        self._runs = np.arange(runs)

    def expect(self, compounds: np.ndarray) -> np.ndarray:
        return self._responses[self._runs, compounds]

    def respond(self, compounds: np.ndarray) -> np.ndarray:
        self._shown = compounds
        return self.expect(compounds)

    def learn(self, outcomes: np.ndarray) -> None:
        step = np.where(outcomes != 0, *self._betas) * (outcomes - self.expect(self._shown))
        self._responses += step[:, None] * self._spread[self._shown]


@dataclass(frozen=True, kw_only=True)
class RescorlaWagner(ErrorCorrecting):
    """Every element present learns from the summed error, so g is the salience they share."""

    unique_cues: bool = False

    def generalisation(self, trained: str, other: str) -> float:
        shared = "".join(set(trained) & set(other))
        return sum(map(self.salience_of, elements(shared, self.unique_cues)))


@dataclass(frozen=True, kw_only=True)
class Pearce(ErrorCorrecting):
    """Only the presented configuration learns, and it generalises by shared^2 / (size x size).

    A configuration's size is the summed salience of its cues.
    """

    def generalisation(self, trained: str, other: str) -> float:
        shared, *sizes = (
            sum(map(self.salience_of, sorted(cues)))
            for cues in (set(trained) & set(other), trained, other)
        )
        return self.salience * shared**2 / math.prod(sizes) if shared else 0


@dataclass(frozen=True, kw_only=True)
class ReplacedElements(ErrorCorrecting):
    """Each other cue present replaces, independently, a share of a cue's elements.

    A cue thus keeps (1 - r) of its elements for each companion gained or lost between compounds.
    """

    replacement: float = 0.2
    replacements: Mapping[str, float] = field(default_factory=dict)
    """Shares that differ: ``{"AX": 0.5}`` has X replace half of A's elements."""

    def generalisation(self, trained: str, other: str) -> float:
        changed = sorted(set(trained) ^ set(other))
        return sum(
            self.salience_of(cue)
            * math.prod(1 - self.replacements.get(cue + j, self.replacement) for j in changed)
            for cue in sorted(set(trained) & set(other))
        )


@dataclass(frozen=True, kw_only=True)
class Grouping(Pearce):
    """Cues of one colour form a unit. Units with a target sum, and learn by Pearce's rule."""

    shades: Mapping[str, str] = field(default_factory=dict)
    """Cues that are not black."""

    def generalisation(self, trained: str, other: str) -> float:
        similarity = super().generalisation
        return sum(similarity(a, b) for a in self._units(trained) for b in self._units(other))

    def _units(self, compound: str) -> list[str]:
        units: dict[str, str] = {}
        for cue in compound:
            shade = self.shades.get(cue, "black")
            units[shade] = units.get(shade, "") + cue
        return [unit for unit in units.values() if set(unit) - set(NON_TARGETS)]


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
