"""What participants read in an RLWM experiment."""

from typing import Annotated

from pydantic import Field

from conditions.texts import Checks, Plain, Texts, blanks

LearningPage = Annotated[str, blanks("keys", "deadline", "blocks")]
NBackPage = Annotated[str, blanks("key")]
TestPage = Annotated[str, blanks("keys", "deadline")]


class RlwmTexts(Texts):
    learning_instructions: tuple[LearningPage, ...] = Field(min_length=1)
    preview: Annotated[str, blanks("block", "blocks")]
    payment_reminder: Plain
    too_slow: Plain
    stopped_early: Plain
    payment: Annotated[str, blanks(needed="amount")]
    nback_instructions: tuple[NBackPage, ...] = Field(min_length=1)
    nback_block: Annotated[str, blanks("key", "block", "blocks", needed="n")]
    test_instructions: tuple[TestPage, ...] = Field(min_length=1)

    learning_check: Checks = ()
    nback_example: Annotated[str, blanks("key", needed="n")] | None = None
    nback_practice: Annotated[str, blanks("key", needed="n")] | None = None
    nback_missed: Annotated[str, blanks("key", "n")] | None = None
    nback_no_match: Annotated[str, blanks("key", "n")] | None = None
    nback_practised: Plain | None = None
