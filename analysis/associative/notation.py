"""Designs in the field's notation, such as ``30A+/30AB- | 30B+ | A?/B?/AB?``."""

import re
from dataclasses import dataclass
from typing import NoReturn

from conditions.errors import InputError

DEFAULT_TRIALS = 30
MAX_TRIALS = 20_000
MAX_CUES = 6
MAX_COMPOUNDS = 40

_TRIAL = re.compile(
    r"""\s* (?P<count>\d{1,9})? \s* (?P<probe>\#)? (?P<cues>[A-Za-z]+)? \s*
    (?: (?P<sign>[-−–?])
      | (?P<plus>\+)? \s* (?: \( \s* (?P<size>\d{1,6}(?:\.\d+)?|\.\d+) \s* \) )?
    ) \s*""",
    re.VERBOSE,
)


@dataclass(frozen=True)
class TrialType:
    compound: str
    outcome: float
    count: int


@dataclass(frozen=True)
class Design:
    phases: tuple[tuple[TrialType, ...], ...]
    probes: tuple[tuple[int, str], ...]
    """Each test compound, with the number of phases that come before it."""

    @property
    def compounds(self) -> list[str]:
        trained = [trial.compound for phase in self.phases for trial in phase]
        return list(dict.fromkeys(trained + [compound for _, compound in self.probes]))


def parse_design(text: str) -> Design:
    """Read a design, or raise an `InputError` that points at the place where it goes wrong.

    ``/`` separates trial types, and ``|`` or ``;`` phases. A trial type is a count (30 if left
    out), one letter per cue, and ``+``, ``-`` or an outcome size in brackets. ``AB?`` or ``#AB``
    is a test probe, made at the end of its phase. With none, every trained compound is probed.
    """

    def fail(place: int, cause: str) -> NoReturn:
        raise InputError(f"Cannot read the design: {cause}.\n  {text}\n  {' ' * place}^")

    phases: list[tuple[TrialType, ...]] = []
    probes: list[tuple[int, str]] = []
    trials, tested, place, total = [], [], 0, 0
    while place <= len(text):
        found = _TRIAL.match(text, place)
        assert found  # Every part of the pattern is optional.
        if not found["cues"]:
            fail(
                found.end("count") if found["count"] else found.end() - len(found[0].lstrip()),
                "expected cues, such as AB",
            )
        cues, start = "".join(sorted(found["cues"].upper())), found.start("cues")
        if len(set(cues)) < len(cues) or len(cues) > MAX_CUES:
            fail(start, f"a compound is up to {MAX_CUES} different cues")
        after, place = text[found.end() : found.end() + 1], found.end() + 1
        has_outcome = found["plus"] or found["size"] or found["sign"] not in (None, "?")
        if after == "(":
            fail(place - 1, "an outcome size is a number in brackets, such as (10)")
        if found["probe"] or found["sign"] == "?":
            if has_outcome:
                fail(found.end("cues"), "a test probe has no outcome")
            tested.append(cues)
        elif not has_outcome:
            fail(found.end("cues"), "expected +, -, ? or an outcome size such as (10)")
        else:
            total += (count := int(found["count"] or DEFAULT_TRIALS))
            if count == 0 or total > MAX_TRIALS:
                fail(max(found.start("count"), 0), f"a design has from 1 to {MAX_TRIALS:,} trials")
            trials.append(TrialType(cues, float(found["size"] or bool(found["plus"])), count))
        if after not in "/,|;":
            fail(place - 1, "expected / between trial types, or | between phases")
        if after not in ("/", ","):
            phases += [tuple(trials)] if trials else []
            probes += [(len(phases), compound) for compound in tested]
            trials, tested = [], []
    if not phases:
        fail(0, "it has no training trials")
    design = Design(tuple(phases), tuple(dict.fromkeys(probes)))
    if len(design.compounds) > MAX_COMPOUNDS:
        fail(0, f"it has more than {MAX_COMPOUNDS} different compounds")
    return (
        design
        if probes
        else Design(design.phases, tuple((len(phases), c) for c in design.compounds))
    )
