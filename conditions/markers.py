"""The codes that mark events in an EEG recording, and the columns in which they are logged."""

from conditions.columns import Column

CODES = {
    "stimulus": 1,
    "test stimulus": 2,
    "letter": 3,
    "correct": 11,
    "incorrect": 12,
    "too slow": 13,
    "outcome": 14,
    "response": 21,
}

MARKERS = (
    Column("onset", "number", "The flip, key press or click, on the clock of the trials.", "s"),
    Column("code", "integer", "The byte for the port."),
    Column("event", "text", "What the code stands for.", levels=tuple(CODES)),
    Column("delay", "number", "From the onset until the code had been written.", "s"),
    Column("sent", "flag", "0 if the port was lost, so that the recording lacks this code."),
)
