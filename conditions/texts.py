"""What participants read in every paradigm. Each adds its own texts."""

import re
import unicodedata
from typing import Annotated

from pydantic import AfterValidator, Field

from conditions.settings import Settings

_BLANK = re.compile(r"\{(\w+)\}")


def fill(text: str, **values: object) -> str:
    """Put values into a text's blanks. Any other braces stay as they are."""
    return _BLANK.sub(lambda blank: str(values.get(blank[1], blank[0])), text)


def blanks(*optional: str, needed: str = "") -> AfterValidator:
    """Allow a text these names in braces, and no others."""

    def check(text: str) -> str:
        found = set(_BLANK.findall(text))
        allowed = [name for name in (*optional, needed) if name]
        if strange := sorted(found - set(allowed)):
            names = ", ".join(f"{{{name}}}" for name in allowed) or "nothing"
            raise ValueError(f"{{{strange[0]}}} is not known here; cuelab fills in {names}")
        if needed and needed not in found:
            raise ValueError(f"must contain {{{needed}}}")
        if not text.strip():
            raise ValueError("is empty")
        return unicodedata.normalize("NFC", text.strip())

    return AfterValidator(check)


Plain = Annotated[str, blanks()]


class Texts(Settings):
    font: str | None = None
    words: dict[str, Plain] = Field(default_factory=dict)

    proceed: Plain
    resumed: Plain
    paused: Plain
    goodbye: Plain
    correct: Plain
    incorrect: Plain

    def word(self, noun: str) -> str:
        return self.words.get(noun, noun)

    def key_names(self, *keys: str) -> str:
        """List keys, with no line break between them."""
        return ",\N{NO-BREAK SPACE}".join(self.words.get(key, key.upper()) for key in keys)
