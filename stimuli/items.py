"""The things a screen can hold.

Lengths are fractions of the screen's height, measured from its centre, with y upward.
"""

from dataclasses import dataclass
from pathlib import Path

MAX_WIDTH = 1.2
"""The width that every layout keeps to, so that it fits a 5:4 monitor."""


@dataclass(frozen=True)
class Text:
    text: str
    size: float
    colour: str = "black"
    width: float = MAX_WIDTH
    """Where lines wrap."""
    height: float = 1.0
    """The most it may take up."""
    font: Path | None = None
    flush: bool = False
    """Whether its lines start at the edge of its width, where they are otherwise centred."""


@dataclass(frozen=True)
class Picture:
    path: Path
    noun: str
    size: float
    tint: str | None = None
    """The colour in whose shades it is drawn; None for its own colours."""


@dataclass(frozen=True)
class Compound:
    cues: str
    shades: tuple[str, ...]
    rotation: int
    size: float


@dataclass(frozen=True)
class Box:
    width: float
    height: float
    colour: str
    outline: str | None = None
    """A box with an outline has round corners, like a key or a button."""


@dataclass(frozen=True)
class Ticks:
    """A horizontal line with evenly spaced marks, every fifth one longer."""

    count: int
    width: float
    height: float


Item = Text | Picture | Compound | Box | Ticks
