"""Everything that participants read."""

import re
import unicodedata
from typing import Annotated, Any

from pydantic import AfterValidator, Field

from conditions.settings import Settings

_BLANK = re.compile(r"\{(\w+)\}")


def fill(text: str, **values: object) -> str:
    """Put values into a text's blanks. Any other braces stay as they are."""
    return _BLANK.sub(lambda blank: str(values.get(blank[1], blank[0])), text)


def _blanks(*optional: str, needed: str = "") -> AfterValidator:
    def check(text: str) -> str:
        found, allowed = set(_BLANK.findall(text)), [name for name in (*optional, needed) if name]
        if strange := sorted(found - set(allowed)):
            names = ", ".join(f"{{{name}}}" for name in allowed) or "nothing"
            raise ValueError(f"{{{strange[0]}}} is not known here; cuelab fills in {names}")
        if needed and needed not in found:
            raise ValueError(f"must contain {{{needed}}}")
        if not text.strip():
            raise ValueError("is empty")
        return unicodedata.normalize("NFC", text.strip())

    return AfterValidator(check)


Plain = Annotated[str, _blanks()]
Outcome = Annotated[str, _blanks("max", needed="points")]
AllergyPage = Annotated[str, _blanks("max")]
_PAGES: Any = Field(min_length=1)


class Texts(Settings):
    font: str | None = None
    words: dict[str, Plain] = Field(default_factory=dict)

    proceed: Plain
    resumed: Plain
    paused: Plain
    goodbye: Plain
    correct: Plain
    incorrect: Plain

    learning_instructions: tuple[Annotated[str, _blanks("keys", "deadline", "blocks")], ...] = (
        _PAGES
    )
    preview: Annotated[str, _blanks("block", "blocks")]
    payment_reminder: Plain
    too_slow: Plain
    stopped_early: Plain
    payment: Annotated[str, _blanks(needed="amount")]
    nback_instructions: tuple[Annotated[str, _blanks("key")], ...] = _PAGES
    nback_block: Annotated[str, _blanks("key", "block", "blocks", needed="n")]
    test_instructions: tuple[Annotated[str, _blanks("keys", "deadline")], ...] = _PAGES

    allergy_instructions: tuple[AllergyPage, ...] = _PAGES
    allergy_test_instructions: tuple[AllergyPage, ...] = _PAGES
    question: Plain
    scale_low: Plain
    scale_high: Plain
    confirm: Plain
    outcome: Outcome
    no_outcome: Outcome

    def word(self, noun: str) -> str:
        return self.words.get(noun, noun)

    def key_names(self, *keys: str) -> str:
        """List keys, with no line break between them."""
        return ",\N{NO-BREAK SPACE}".join(self.words.get(key, key.upper()) for key in keys)
