"""Every data column, declared once for the writer, the loader, the dictionary and BIDS."""

from dataclasses import dataclass
from typing import Literal

CONDITIONS = ("standard", "text", "variants")
SOURCES = ("real", "pilot", "simulated")
N_ACTIONS = 3

Paradigm = Literal["rlwm", "summation"]


@dataclass(frozen=True)
class Column:
    """One column of a CSV file. A ``flag`` is written as 0 or 1, and a miss as an empty cell."""

    name: str
    type: Literal["text", "integer", "number", "flag"]
    meaning: str
    unit: str = ""
    levels: tuple[str, ...] = ()
    required: bool = False
    """Whether the analysis needs it in another lab's data."""


_PARTICIPANT = Column("participant", "text", "Participant ID.", required=True)
_SOURCE = Column("source", "text", "Who produced the row.", levels=SOURCES)
_TIMING = (
    Column(
        "onset",
        "number",
        "When the stimulus appeared, on a clock that starts with the session and stands still "
        "while cuelab is closed.",
        "s",
    ),
    Column("duration", "number", "How long the stimulus stayed on screen.", "s"),
    Column("dropped_frames", "integer", "Screen refreshes missed while it was on screen."),
    Column("after_break", "flag", "1 on the first trial after a pause or a resume."),
)

RLWM = (
    _PARTICIPANT,
    Column("experiment", "text", "Name of the experiment."),
    _SOURCE,
    Column("phase", "text", "Part of the session.", levels=("learning", "test"), required=True),
    Column("block", "integer", "Block; at test, where the stimulus was learned.", required=True),
    Column("trial", "integer", "From 1 in each learning block, and in the test.", required=True),
    Column("condition", "text", "Stimulus condition.", levels=CONDITIONS, required=True),
    Column("set_size", "integer", "Number of stimuli in the block.", required=True),
    Column("stimulus", "integer", "Stimulus, from 1 within its block.", required=True),
    Column("correct_action", "integer", "The rewarded key, 1 to 3.", required=True),
    Column("action", "integer", "The key pressed, 1 to 3; empty for a miss.", required=True),
    Column("correct", "flag", "1 if the action was correct; empty for a miss.", required=True),
    Column("rt", "number", "From stimulus onset to key press.", "s", required=True),
    Column("analysed", "flag", "0 in the practice and closing blocks, which no analysis uses."),
    Column("category", "text", "Category of the block's stimuli."),
    Column("item", "text", "The word shown, or the picture's path within its picture set."),
    *_TIMING,
)

NBACK = (
    _PARTICIPANT,
    Column("experiment", "text", "Name of the experiment."),
    _SOURCE,
    Column("phase", "text", "Part of the session.", levels=("nback",)),
    Column("block", "integer", "N-back block, from 1."),
    Column("attempt", "integer", "From 1. A break restarts the block; the last attempt counts."),
    Column("trial", "integer", "From 1 in each attempt."),
    Column("n", "integer", "How many letters back a match lies."),
    Column("letter", "text", "The letter shown."),
    Column("scored", "flag", "0 for the first n letters, which cannot match."),
    Column("target", "flag", "1 if the letter matches the one n back."),
    Column("pressed", "flag", "1 if the match key was pressed in time."),
    Column("rt", "number", "From letter onset to key press.", "s"),
    *_TIMING,
)

SUMMATION = (
    _PARTICIPANT,
    Column("experiment", "text", "Name of the experiment.", required=True),
    _SOURCE,
    Column("group", "text", "The participant's group.", required=True),
    Column("phase", "text", "Part of the session.", levels=("training", "test"), required=True),
    Column("trial", "integer", "From 1 in each phase."),
    Column("compound", "text", "The cues shown, one letter each.", required=True),
    Column("rotation", "integer", "Clockwise rotation of the compound.", "degrees"),
    Column("positions", "text", "The cues clockwise from the top branch; _ is an empty place."),
    Column("outcome", "integer", "The true reaction; empty at test.", "points"),
    Column("rating", "number", "The confirmed prediction.", "points", required=True),
    Column("correct", "flag", "1 if the rating equals the outcome; empty at test."),
    Column("first_rt", "number", "From onset to the first choice.", "s"),
    Column("rt", "number", "From onset to confirmation.", "s"),
    Column("changes", "integer", "How often the choice changed after the first."),
    *_TIMING,
)

PHASES: dict[Paradigm, dict[str, tuple[Column, ...]]] = {
    "rlwm": {"learning": RLWM, "nback": NBACK, "test": RLWM},
    "summation": {"training": SUMMATION, "test": SUMMATION},
}
"""A session's CSV files, in the order they are recorded."""
