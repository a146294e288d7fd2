"""Turning clicks and keys into a rating."""

import string
from dataclasses import dataclass, replace

from experiments.runtime.presenter import Response

CONFIRM_KEYS = ("return", "num_enter")
DIGITS = {prefix + digit: digit for digit in string.digits for prefix in ("", "num_")}
STEPS = {"left": -1, "down": -1, "right": 1, "up": 1}
KEYS = (*CONFIRM_KEYS, *DIGITS, *STEPS, "backspace")
TYPING_GAP_S = 2.0
"""After this long, any digit starts a new number."""
OVERSHOOT_GAP_S = 1.0
"""After this long, a digit that would take the number past the scale starts a new one."""


def rating_target(rating: int) -> str:
    return f"rating {rating}"


@dataclass(frozen=True)
class Choice:
    """Where a rating stands before it is confirmed."""

    rating: int | None = None
    first_rt: float | None = None
    changes: int = 0
    typed: str = ""
    """The digits of the number being typed, which the next digit may extend."""
    typed_at: float = 0
    dragging: bool = False
    """Whether a drag has moved it since the last click. A whole drag is one change."""


def choose(choice: Choice, response: Response, scale_max: int) -> Choice:
    """Apply one click, drag or key to a choice.

    A number typed past the end of the scale clears the choice: 40 must not be taken for 0.
    """
    name, before = response.name, choice.rating
    clicked = {rating_target(rating): rating for rating in range(scale_max + 1)}
    if name == "backspace":
        return replace(choice, rating=None, typed="")
    typed = ""
    if name in DIGITS:
        longer = choice.typed + DIGITS[name]
        fits, gap_s = int(longer) <= scale_max, response.rt - choice.typed_at
        if choice.typed.strip("0") and gap_s < (TYPING_GAP_S if fits else OVERSHOOT_GAP_S):
            extended = int(longer) if fits else None
            return replace(choice, rating=extended, typed=longer[:4], typed_at=response.rt)
        typed = DIGITS[name]
        rating = min(int(typed), scale_max)
    elif name in STEPS:
        rating = scale_max // 2 if before is None else min(max(before + STEPS[name], 0), scale_max)
    elif name in clicked:
        rating = clicked[name]
    else:
        return choice
    if choice.first_rt is None:
        return Choice(rating, response.rt, 0, typed, response.rt)
    was_dragging = response.dragged and choice.dragging
    changes = choice.changes + (1 if rating != before and not was_dragging else 0)
    dragging = was_dragging or (response.dragged and rating != before)
    return Choice(rating, choice.first_rt, changes, typed, response.rt, dragging)
