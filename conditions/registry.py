"""The paradigms, by the name that a protocol gives. A study's own script can add one."""

from typing import Any

from conditions.associative.paradigm import ASSOCIATIVE
from conditions.paradigm import Paradigm
from conditions.plan import Setup
from conditions.rlwm.paradigm import RLWM

PARADIGMS: dict[str, Paradigm[Any, Any]] = {RLWM.name: RLWM, ASSOCIATIVE.name: ASSOCIATIVE}
SHIPPED_PARADIGMS = tuple(PARADIGMS)


def paradigm_of(setup: Setup) -> Paradigm[Any, Any]:
    return PARADIGMS[setup.protocol.paradigm]
