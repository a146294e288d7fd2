"""The columns of the RLWM files."""

from conditions.columns import Column, trial_columns

MAX_ACTIONS = 6

CHOICES = trial_columns(
    ("learning", "test"),
    Column("block", "integer", "Block; at test, where the stimulus was learned.", required=True),
    Column("trial", "integer", "From 1 in each learning block, and in the test.", required=True),
    Column("condition", "text", "The condition's name.", required=True),
    Column("set_size", "integer", "Number of stimuli in the block.", required=True),
    Column("stimulus", "integer", "Stimulus, from 1 within its block.", required=True),
    Column("correct_action", "integer", "The correct or best key, from 1.", required=True),
    Column("action", "integer", "The key pressed, from 1; empty for a miss.", required=True),
    Column("correct", "flag", "1 if the action was correct; empty for a miss.", required=True),
    Column("rt", "number", "From stimulus onset to key press.", "s", required=True),
    Column(
        "reward",
        "number",
        "What the feedback gave, and models learn from; empty for a miss and at test. With no such "
        "column, it is correct.",
        since_format=2,
    ),
    Column(
        "n_actions",
        "integer",
        "Number of keys. With no such column, it is the highest key in the table.",
        since_format=2,
    ),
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
