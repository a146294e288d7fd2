"""Models of associative learning, each vectorised over independent runs.

A model's ``start`` takes every compound that will appear, and returns `Learners`. These refer to
compounds by their place in that list, with one per run on each trial.
"""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import combinations
from typing import Protocol

import numpy as np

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
