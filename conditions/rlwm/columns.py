"""The columns of the RLWM files."""

from conditions.columns import Column, trial_columns

CONDITIONS = ("standard", "text", "variants")
N_ACTIONS = 3

CHOICES = trial_columns(
    ("learning", "test"),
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
    Column("category", "text", "Category of the block's stimuli.", verbatim=True),
    Column(
        "item",
        "text",
        "The word shown, or the picture's path within its picture set.",
        verbatim=True,
    ),
)

NBACK = trial_columns(
    ("nback-practice", "nback"),
    Column("block", "integer", "N-back block, from 1."),
    Column("attempt", "integer", "From 1. A break restarts the block; the last attempt counts."),
    Column("trial", "integer", "From 1 in each attempt."),
    Column("n", "integer", "How many letters back a match lies."),
    Column("letter", "text", "The letter shown."),
    Column("scored", "flag", "0 for the first n letters, which cannot match."),
    Column("target", "flag", "1 if the letter matches the one n back."),
    Column("pressed", "flag", "1 if the match key was pressed in time."),
    Column("rt", "number", "From letter onset to key press.", "s"),
)
