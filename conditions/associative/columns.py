"""The columns of the rating files."""

from dataclasses import replace

from conditions.columns import EXPERIMENT, PARTICIPANT, SOURCE, TIMING, Column, phase_column

RATINGS = (
    PARTICIPANT,
    replace(EXPERIMENT, required=True),
    SOURCE,
    Column("group", "text", "The participant's group.", required=True),
    phase_column("training", "test"),
    Column("trial", "integer", "From 1 in each phase."),
    Column("compound", "text", "The cues shown, one letter each.", required=True, verbatim=True),
    Column("rotation", "integer", "Clockwise rotation of the compound.", "degrees"),
    Column("positions", "text", "The cues clockwise from the top branch; _ is an empty place."),
    Column("outcome", "integer", "The true reaction; empty at test.", "points"),
    Column("rating", "number", "The confirmed prediction.", "points", required=True),
    Column("correct", "flag", "1 if the rating equals the outcome; empty at test."),
    Column("first_rt", "number", "From onset to the first choice.", "s"),
    Column("rt", "number", "From onset to confirmation.", "s"),
    Column("changes", "integer", "How often the choice changed after the first."),
    *TIMING,
)
