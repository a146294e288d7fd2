"""The settings of each experiment, as its protocol file gives them."""

import string
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, StringConstraints, model_validator

from conditions.columns import Paradigm
from conditions.errors import unknown
from conditions.settings import Settings

# The names that PsychoPy's keyboard gives on Windows, macOS and Linux alike.
KEYS = (
    *string.ascii_lowercase,
    *string.digits,
    *(f"num_{digit}" for digit in string.digits),
    *("left", "right", "up", "down", "space", "comma", "period", "slash", "semicolon"),
)


def _known_key(key: str) -> str:
    if key.lower() not in KEYS:
        raise ValueError(f"'{key}' is not a key name; use a-z, 0-9, {', '.join(KEYS[36:])}")
    return key.lower()


def _distinct(values: tuple) -> tuple:
    if len(set(values)) < len(values):
        raise ValueError("lists a value twice")
    return values


def _lower(value: object) -> object:
    return value.lower() if isinstance(value, str) else value


Distinct = AfterValidator(_distinct)
Key = Annotated[str, AfterValidator(_known_key)]
Seconds = Annotated[float, Field(gt=0, le=60)]
Share = Annotated[float, Field(ge=0, le=1)]
SetSize = Annotated[int, Field(ge=2, le=12)]
Condition = Annotated[Literal["standard", "text", "variants"], BeforeValidator(_lower)]
Cue = Annotated[str, StringConstraints(to_upper=True, pattern="^[ABCDXYabcdxy]$")]
Shade = Annotated[Literal["black", "grey", "light"], BeforeValidator(_lower)]
Name = Annotated[str, StringConstraints(strip_whitespace=True, to_lower=True, min_length=1)]


class Learning(Settings):
    keys: Annotated[tuple[Key, Key, Key], Distinct]
    conditions: Annotated[tuple[Condition, ...], Distinct] = Field(min_length=1)
    set_sizes: Annotated[tuple[SetSize, ...], Distinct] = Field(min_length=1)
    blocks_per_cell: int = Field(ge=1, le=20)
    practice_blocks: int = Field(ge=0, le=10)
    closing_blocks: int = Field(ge=0, le=10)
    filler_set_size: SetSize
    filler_condition: Condition
    presentations: int = Field(ge=1, le=100)
    deadline_s: Seconds
    feedback_s: Seconds
    fixation_s: Seconds

    @property
    def cells(self) -> list[tuple[int, Condition]]:
        return [(size, condition) for size in self.set_sizes for condition in self.conditions]

    @property
    def n_blocks(self) -> int:
        return self.practice_blocks + len(self.cells) * self.blocks_per_cell + self.closing_blocks


class Payment(Settings):
    base: float = Field(ge=0)
    per_minute: float = Field(ge=0)
    per_correct: float = Field(ge=0)

    def amount(self, seconds: float, n_correct: int) -> float:
        return round(self.base + self.per_minute * seconds / 60 + self.per_correct * n_correct, 2)


class EarlyStop(Settings):
    after_blocks: tuple[Annotated[int, Field(ge=1)], ...]
    below: Share


class NBack(Settings):
    key: Key
    levels: tuple[Annotated[int, Field(ge=1, le=9)], ...] = Field(min_length=1, max_length=50)
    scored_trials: int = Field(ge=2, le=1000)
    target_share: Share
    letters: str
    letter_s: Seconds
    deadline_s: Seconds
    interval_s: Seconds

    @property
    def n_targets(self) -> int:
        return round(self.scored_trials * self.target_share)

    @model_validator(mode="after")
    def _can_run(self) -> Self:
        if not self.letter_s <= self.deadline_s < self.interval_s:
            raise ValueError("needs letter_s <= deadline_s < interval_s")
        if not 0 < self.n_targets < self.scored_trials:
            raise ValueError("target_share must leave at least one target and one non-target")
        if len(set(self.letters)) < 2 or not self.letters.isalnum():
            raise ValueError("needs at least two different letters, with nothing between them")
        return self


class RetentionTest(Settings):
    passes: int = Field(ge=1, le=20)
    deadline_s: Seconds
    fixation_s: Seconds


class RlwmProtocol(Settings):
    texts: str
    pictures: str | None = None
    categories: Annotated[tuple[Name, ...], Distinct] | None = None
    learning: Learning
    exclude_below: Share | None = None


class RlwmExp1(RlwmProtocol):
    payment: Payment | None = None
    early_stop: EarlyStop | None = None


class RlwmExp2(RlwmProtocol):
    nback: NBack
    test: RetentionTest


class Group(Settings):
    shades: dict[Cue, Shade] = Field(default_factory=dict)
    summands: tuple[float, float]
    controls: tuple[float, float]

    def shades_of(self, cues: str) -> tuple[str, ...]:
        return tuple(self.shades.get(cue, "black") for cue in cues)


class SummationProtocol(Settings):
    texts: str
    design: str
    scale_max: int = Field(ge=5, le=100)
    blank_s: Seconds
    correct_s: Seconds
    incorrect_s: Seconds
    outcome_s: Seconds
    groups: dict[Name, Group] = Field(min_length=1)


Protocol = RlwmExp1 | RlwmExp2 | SummationProtocol

EXPERIMENTS: dict[str, type[Protocol]] = {
    "rlwm-exp1": RlwmExp1,
    "rlwm-exp2": RlwmExp2,
    "summation-exp1": SummationProtocol,
    "summation-exp2a": SummationProtocol,
    "summation-exp2b": SummationProtocol,
}


def experiment_name(typed: str) -> str:
    """Return the experiment that was meant, whatever the letter case."""
    name = typed.strip().lower().replace("_", "-")
    if name not in EXPERIMENTS:
        raise unknown("experiment", typed, EXPERIMENTS)
    return name


def paradigm_of(experiment: str) -> Paradigm:
    return "rlwm" if issubclass(EXPERIMENTS[experiment], RlwmProtocol) else "summation"
