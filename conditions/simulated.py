"""How simulated people are named."""

from conditions.errors import InputError

MAX_PEOPLE = 5000


def simulated_ids(n: int) -> list[str]:
    """Return IDs that sort in order, and whose numbers are the slots 1 to ``n``."""
    if not 1 <= n <= MAX_PEOPLE:
        raise InputError(f"The number of participants must be from 1 to {MAX_PEOPLE:,}.")
    return [f"sim{slot:0{max(3, len(str(n)))}}" for slot in range(1, n + 1)]
