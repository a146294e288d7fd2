"""The plan of a rating session, and how its trials are drawn."""

from random import Random

from pydantic import Field

from conditions.associative.design import DesignRow
from conditions.associative.protocol import AssociativeProtocol
from conditions.associative.texts import AssociativeTexts
from conditions.plan import Plan, Setup, shuffled
from conditions.settings import Settings
from stimuli.compounds import ROTATIONS
from stimuli.items import Compound


class RatingTrial(Settings):
    compound: str
    rotation: int
    outcome: int | None


class AssociativeSetup(Setup):
    protocol: AssociativeProtocol
    texts: AssociativeTexts
    design: tuple[DesignRow, ...] = ()

    def rows(self, group: str, phase: str | None = None) -> list[DesignRow]:
        """Return a group's rows of the design, in one phase or in both."""
        return [row for row in self.design if row.group == group and phase in (None, row.phase)]

    def compound(self, group: str, cues: str, rotation: int, size: float) -> Compound:
        return Compound(cues, self.protocol.groups[group].shades_of(cues), rotation, size)


class AssociativePlan(Plan):
    setup: AssociativeSetup
    group: str
    training: tuple[RatingTrial, ...] = Field(min_length=1)
    test: tuple[RatingTrial, ...]


def in_rounds(rows: list[DesignRow], rng: Random) -> list[RatingTrial]:
    """Shuffle in rounds of one of each compound. A rarer one is spread evenly over the rounds."""
    rounds: list[list[RatingTrial]] = [[] for _ in range(max(row.repeats for row in rows))]
    for row in rows:
        cycle = shuffled(ROTATIONS, rng)
        rotations = shuffled([cycle[i % len(cycle)] for i in range(row.repeats)], rng)
        for repeat, rotation in enumerate(rotations):
            trial = RatingTrial(compound=row.compound, rotation=rotation, outcome=row.outcome)
            rounds[repeat * len(rounds) // row.repeats].append(trial)
    return [trial for trials in rounds for trial in shuffled(trials, rng)]
