"""The frozen plan: all that one session will show, drawn before its first trial.

A paradigm extends `Protocol` with its settings, `Setup` with its materials and `Plan` with its
trials.
"""

import hashlib
import json
from collections.abc import Sequence
from random import Random
from typing import Any, ClassVar, TypeVar

from conditions.columns import Source
from conditions.settings import Name, Settings
from conditions.texts import Texts

FORMAT = 2

T = TypeVar("T")


class Protocol(Settings):
    """The contents of a protocol file."""

    paradigm: Name
    script: str | None = None
    """The study's own script for the procedure; None for the shipped one."""
    texts: str = "texts.yaml"
    needs_markers: bool = False
    """Whether a PC with no marker port refuses to run it."""

    OUTSIDE_VERSION: ClassVar[dict[str, Any]] = {
        "script": True,
        "texts": True,
        "needs_markers": True,
    }
    """File names, exclusion limits and the like, which change nothing that a participant does."""


class Setup(Settings):
    """What all of an experiment's participants share."""

    experiment: str
    seed: int
    protocol: Protocol
    texts: Texts
    procedure: str = ""
    """Identifies the code of the script; empty for the paradigm's standard procedure."""

    @property
    def version(self) -> str:
        """A short code that differs between protocols whose data should not be pooled.

        Wording does not count, so mending a typo does not split a study. Nor does a setting at
        its default, so neither does an upgrade that adds one.
        """
        outside = {"experiment": True, "seed": True, "texts": True}
        exclude: dict[str, Any] = {**outside, "protocol": self.protocol.OUTSIDE_VERSION}
        return digest(self.model_dump(mode="json", exclude=exclude, exclude_defaults=True))

    def random(self, *purpose: object) -> Random:
        """Return a generator that is the same on every PC, so that offline PCs agree."""
        return Random(repr((self.seed, self.experiment, *purpose)))


class Plan(Settings):
    """One participant's session, as stored in ``plan.json``."""

    format: int = FORMAT
    participant: str
    source: Source
    slot: int
    """The participant's number in the counterbalancing."""
    replaces: str | None = None
    group: str | None = None
    group_overridden: bool = False
    setup: Setup


def digest(value: object) -> str:
    """Return a short code for anything that JSON can hold."""
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:6]


def shuffled(values: Sequence[T], rng: Random) -> list[T]:
    return rng.sample(values, len(values))
