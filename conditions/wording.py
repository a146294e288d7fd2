"""Small pieces of English for messages and methods."""

from collections.abc import Iterable


def listed(values: Iterable[object], conjunction: str = "and") -> str:
    """Return ``a, b and c``."""
    *most, last = map(str, values)
    return f"{', '.join(most)} {conjunction} {last}" if most else last


def counted(n: int, noun: str) -> str:
    """Return ``no trials``, ``one trial`` or ``2 trials``."""
    return f"one {noun}" if n == 1 else f"{n or 'no'} {noun}s"
