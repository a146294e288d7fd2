"""Models that correct a summed response by its error, and differ in how they generalise."""

import math
from abc import abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from analysis.associative.models.base import NON_TARGETS, Learners, Model, elements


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
