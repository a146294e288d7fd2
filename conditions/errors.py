"""The one error and the one warning that users are meant to see."""

from collections.abc import Iterable
from difflib import get_close_matches


class InputError(Exception):
    """Something the user can put right. Commands print its message, with no traceback."""


class InputWarning(UserWarning):
    """Something amiss in the data that did not stop the work. Commands and reports state it."""


def unknown(kind: str, name: str, known: Iterable[str]) -> InputError:
    """Return the error for a name that is not among the known ones, with the likeliest fix."""
    names = list(known)
    close = get_close_matches(name.casefold(), names, n=1)
    hint = f" Did you mean '{close[0]}'?" if close else ""
    return InputError(f"Unknown {kind} '{name}'.{hint} Choose from: {', '.join(names)}.")


def explain(error: InputError | OSError) -> str:
    if isinstance(error, InputError):
        return str(error)
    hint = " Is it read-only, or open in Excel?" if isinstance(error, PermissionError) else ""
    return f"Cannot use {error.filename or 'a file'}: {error.strerror or error}.{hint}"
