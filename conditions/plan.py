"""The frozen plan: all that one session will show, drawn before its first trial."""

import hashlib
import json
from typing import Any, Literal, Self

from pydantic import ValidationInfo, field_validator, model_validator

from conditions.columns import Paradigm
from conditions.design_table import DesignRow
from conditions.protocol import EXPERIMENTS, Condition, Protocol, RlwmProtocol, paradigm_of
from conditions.settings import Settings
from conditions.texts import Texts

FORMAT = 1

Source = Literal["real", "pilot", "simulated"]


class Stimulus(Settings):
    noun: str
    picture: str | None
    """Its path within the picture set; None in the text condition."""
    correct_action: int


class Block(Settings):
    number: int
    analysed: bool
    condition: Condition
    category: str
    stimuli: tuple[Stimulus, ...]
    order: tuple[int, ...]
    """The stimulus on each trial, from 1."""

    @property
    def set_size(self) -> int:
        return len(self.stimuli)


class NBackBlock(Settings):
    number: int
    n: int
    letters: str


class RatingTrial(Settings):
    compound: str
    rotation: int
    outcome: int | None


class Setup(Settings):
    """What all of an experiment's participants share."""

    experiment: str
    seed: int
    protocol: Protocol
    texts: Texts
    design: tuple[DesignRow, ...] = ()
    pictures_digest: str = ""
    """Identifies the contents of the picture set."""

    @field_validator("protocol", mode="before")
    @classmethod
    def _of_this_experiment(cls, protocol: Any, info: ValidationInfo) -> Protocol:
        if info.data.get("experiment") not in EXPERIMENTS:
            raise ValueError("belongs to no known experiment")
        return EXPERIMENTS[info.data["experiment"]].model_validate(protocol)

    @property
    def paradigm(self) -> Paradigm:
        return paradigm_of(self.experiment)

    @property
    def version(self) -> str:
        """A short code that differs between protocols whose data should not be pooled.

        File names and wording do not count, so mending a typo does not split a study.
        """
        settings = self.protocol.model_dump(exclude={"texts", "design", "pictures"})
        return digest([settings, [row.model_dump() for row in self.design], self.pictures_digest])


class Plan(Settings):
    """One participant's session, as stored in ``plan.json``."""

    format: int = FORMAT
    participant: str
    source: Source
    slot: int
    replaces: str | None = None
    setup: Setup

    blocks: tuple[Block, ...] = ()
    nback: tuple[NBackBlock, ...] = ()
    retention: tuple[tuple[int, int], ...] = ()
    """The block and stimulus of each trial of the surprise test."""

    group: str | None = None
    group_overridden: bool = False
    training: tuple[RatingTrial, ...] = ()
    ratings_test: tuple[RatingTrial, ...] = ()

    @model_validator(mode="after")
    def _has_trials(self) -> Self:
        if not (self.blocks if isinstance(self.setup.protocol, RlwmProtocol) else self.training):
            raise ValueError("holds no trials")
        return self

    @property
    def n_trials(self) -> dict[str, int]:
        """The number of trials in each phase that the session has."""
        counts = {
            "learning": sum(len(block.order) for block in self.blocks),
            "nback": sum(len(block.letters) for block in self.nback),
            "training": len(self.training),
            "test": len(self.retention) + len(self.ratings_test),
        }
        return {phase: count for phase, count in counts.items() if count}


def digest(value: object) -> str:
    """Return a short code for anything that JSON can hold."""
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:6]
