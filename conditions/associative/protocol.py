"""The settings of a rating experiment, as its protocol file gives them."""

from typing import Annotated, Any, ClassVar, Literal

from pydantic import AfterValidator, BeforeValidator, Field, StringConstraints

from conditions.plan import GuidedProtocol
from conditions.settings import Degrees, Name, Seconds, Settings, distinct_keys, lower_case


def _low_then_high(limits: tuple[float, float]) -> tuple[float, float]:
    if limits[0] > limits[1]:
        raise ValueError("the lower limit comes first")
    return limits


Cue = Annotated[str, StringConstraints(to_upper=True, pattern="^[ABCDXYabcdxy]$")]
Shade = Annotated[Literal["black", "grey", "light"], BeforeValidator(lower_case)]
Limits = Annotated[tuple[float, float], AfterValidator(_low_then_high)]


class Group(Settings):
    shades: Annotated[dict[Cue, Shade], distinct_keys()] = Field(default_factory=dict)
    summands: Limits | None = None
    controls: Limits | None = None

    @property
    def limits(self) -> dict[str, tuple[float, float]]:
        """The limits that are set, by the part that the rated compounds play."""
        parts = {"summand": self.summands, "control": self.controls}
        return {part: limits for part, limits in parts.items() if limits}

    def shades_of(self, cues: str) -> tuple[str, ...]:
        return tuple(self.shades.get(cue, "black") for cue in cues)


Groups = Annotated[dict[Name, Group], distinct_keys()]


class AssociativeProtocol(GuidedProtocol):
    design: str
    scale_max: int = Field(ge=5, le=100)
    blank_s: Seconds
    correct_s: Seconds
    incorrect_s: Seconds
    outcome_s: Seconds
    compound_deg: Degrees | None = None
    groups: Groups = Field(min_length=1)

    OUTSIDE_VERSION: ClassVar[dict[str, Any]] = {
        **GuidedProtocol.OUTSIDE_VERSION,
        "design": True,
        "groups": {"__all__": {"summands", "controls"}},
    }

    @property
    def texts_needed(self) -> set[str]:
        return super().texts_needed | ({"allergy_check"} if self.comprehension_check else set())
