"""The methods paragraph of a rating experiment."""

from collections.abc import Iterable, Sequence

from conditions.associative.plan import AssociativePlan, AssociativeSetup
from conditions.wording import counted, listed


def describe(setup: AssociativeSetup, plans: Sequence[AssociativePlan]) -> Iterable[str]:
    protocol = setup.protocol
    yield (
        "The task followed Pérez et al. (2022) and ran in cuelab, on PsychoPy. Playing an "
        "allergist, participants predicted a patient's reaction to each drug from 0 to "
        f"{protocol.scale_max}, at their own pace. A drug was a compound of branches of eight "
        "discs around a central disc, one shape per cue, rotated by 0, 120 or 240 degrees. Trials "
        f"were shuffled in rounds. In training, {protocol.blank_s:g} s after each rating, "
        f"participants saw whether it was correct ({protocol.correct_s:g} s) or incorrect "
        f"({protocol.incorrect_s:g} s) and then the outcome ({protocol.outcome_s:g} s). The test "
        "gave no feedback."
    )
    if protocol.comprehension_check:
        yield "Questions on the instructions came first, and a wrong answer repeated them."
    yield _assignment(plans)
    for name, group in protocol.groups.items():
        training = [
            f"{row.compound} ({row.outcome} points, {counted(row.repeats, 'trial')})"
            for row in setup.rows(name, "training")
        ]
        tested = [f"{row.compound} ({row.repeats})" for row in setup.rows(name, "test")]
        words = {"light": "light grey with an outline"}
        shades = [f"{cue} was {words.get(s, s)}" for cue, s in group.shades.items() if s != "black"]
        colours = f"{', '.join(shades)} and the rest were" if shades else "all cues were"
        yield (
            f"Group {name} was trained on {listed(training)} and tested on {listed(tested)}; "
            f"{colours} black."
        )


def _assignment(plans: Sequence[AssociativePlan]) -> str:
    by_hand = sum(plan.group_overridden for plan in plans)
    if not by_hand:
        return "Groups were assigned in shuffled, balanced blocks."
    if by_hand == len(plans):
        return "The experimenter chose each participant's group."
    return (
        f"The experimenter chose the group of {by_hand} of the {len(plans)} participants, and the "
        "rest were assigned from a shuffled list."
    )
