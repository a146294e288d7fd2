"""What participants read in a rating experiment."""

from typing import Annotated

from pydantic import Field

from conditions.texts import Checks, Plain, Texts, blanks

Page = Annotated[str, blanks("max")]
Outcome = Annotated[str, blanks("max", needed="points")]


class AssociativeTexts(Texts):
    allergy_instructions: tuple[Page, ...] = Field(min_length=1)
    allergy_test_instructions: tuple[Page, ...] = Field(min_length=1)
    question: Plain
    scale_low: Plain
    scale_high: Plain
    confirm: Plain
    outcome: Outcome
    no_outcome: Outcome

    allergy_check: Checks = ()
