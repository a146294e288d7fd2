"""A methods paragraph, written from the protocol that a session really ran."""

from collections import Counter
from collections.abc import Iterable

from conditions.materials import load_materials
from conditions.plan import Setup
from conditions.protocol import (
    RlwmExp1,
    RlwmExp2,
    RlwmProtocol,
    SummationProtocol,
    experiment_name,
)
from conditions.sessions import recordings_in
from conditions.study import Study

_CONDITIONS = {
    "standard": "standard (pictures of different members of the category)",
    "text": "text (their names)",
    "variants": "variants (different pictures of one member)",
}


def study_methods(study: Study, experiment: str) -> list[str]:
    """Describe each protocol that real sessions used, or the study's own if there are none."""
    sessions = recordings_in(study.sessions_folder(experiment_name(experiment)))
    used = [session.plan.setup for session in sessions if session.plan.source == "real"]
    if not used:
        setup = load_materials(study, experiment).setup
        return ["No real sessions yet. This is the study's present protocol.", methods(setup)]
    counts, setups = Counter(s.version for s in used), {s.version: s for s in used}
    return [f"Protocol {v}, {n} session(s):\n{methods(setups[v])}" for v, n in counts.items()]


def methods(setup: Setup) -> str:
    """Describe an experiment's procedure."""
    protocol = setup.protocol
    if isinstance(protocol, SummationProtocol):
        return " ".join(_summation(setup, protocol))
    return " ".join(_rlwm(protocol))


def _listed(values: Iterable[object], conjunction: str = "and") -> str:
    *most, last = map(str, values)
    return f"{', '.join(most)} {conjunction} {last}" if most else last


def _counted(n: int, noun: str) -> str:
    return f"one {noun}" if n == 1 else f"{n or 'no'} {noun}s"


def _rlwm(protocol: RlwmProtocol) -> Iterable[str]:
    learning = protocol.learning
    n_stimuli = sum(size for size, _ in learning.cells) * learning.blocks_per_cell
    fillers = learning.practice_blocks + learning.closing_blocks
    n_trials = (n_stimuli + fillers * learning.filler_set_size) * learning.presentations
    yield (
        "The task followed Yoo, Keglovits and Collins (2023) and ran in cuelab, on PsychoPy. "
        f"Participants learned by trial and error which of three keys "
        f"({', '.join(learning.keys).upper()}) went with each stimulus, over {learning.n_blocks} "
        f"blocks ({n_trials} trials), each with its own category. The analysed blocks "
        f"({n_stimuli * learning.presentations} trials) had {_listed(learning.set_sizes, 'or')} "
        f"stimuli in the conditions {_listed(_CONDITIONS[c] for c in learning.conditions)}, with "
        f"{learning.blocks_per_cell} of each combination."
    )
    if fillers:
        yield (
            f"{_counted(learning.practice_blocks, 'practice block')} and "
            f"{_counted(learning.closing_blocks, 'closing block')} ({learning.filler_condition}, "
            f"set size {learning.filler_set_size}) were not analysed."
        ).capitalize()
    if not protocol.pictures:
        yield "The pictures were openly licensed drawings, model-selected, without naming norms."
    yield (
        "Block order and the assignment of categories were counterbalanced. Each block began "
        f"with a self-paced view of its stimuli, which then appeared {learning.presentations} "
        f"times each on average. A trial was {learning.fixation_s:g} s of fixation, the stimulus "
        f"until a response or {learning.deadline_s:g} s, and {learning.feedback_s:g} s of "
        "deterministic feedback."
    )
    if isinstance(protocol, RlwmExp1) and (pay := protocol.payment):
        yield (
            f"Participants earned {pay.base:.2f}, plus {pay.per_minute:g} per minute and "
            f"{pay.per_correct:g} per correct answer."
        )
    if isinstance(protocol, RlwmExp1) and (stop := protocol.early_stop) and stop.after_blocks:
        blocks = _listed(stop.after_blocks, "or")
        yield f"The session ended if accuracy was under {stop.below:.0%} after block {blocks}."
    if isinstance(protocol, RlwmExp2):
        nback, test = protocol.nback, protocol.test
        yield (
            f"An N-back task with letters followed (N = {_listed(nback.levels)}; "
            f"{nback.scored_trials} scored trials and {_counted(nback.n_targets, 'target')} per "
            f"block; a {nback.letter_s:g} s letter every {nback.interval_s:g} s). A surprise test "
            f"then showed the {n_stimuli} analysed stimuli in "
            f"{_counted(test.passes, 'shuffled round')} ({n_stimuli * test.passes} trials), with "
            f"a {test.deadline_s:g} s deadline and no feedback."
        )
    if protocol.exclude_below is not None:
        yield f"Participants with accuracy under {protocol.exclude_below:.0%} were excluded."


def _summation(setup: Setup, protocol: SummationProtocol) -> Iterable[str]:
    yield (
        "The task followed Pérez et al. (2022) and ran in cuelab, on PsychoPy. Playing an "
        "allergist, participants predicted a patient's reaction to each drug from 0 to "
        f"{protocol.scale_max}, at their own pace. A drug was a compound of branches of eight "
        "discs around a central disc, one shape per cue, rotated by 0, 120 or 240 degrees. Trials "
        f"were shuffled in rounds. In training, {protocol.blank_s:g} s after each rating, "
        f"participants saw whether it was correct ({protocol.correct_s:g} s) or incorrect "
        f"({protocol.incorrect_s:g} s) and then the outcome ({protocol.outcome_s:g} s). The test "
        "gave no feedback. Groups were assigned in shuffled, balanced blocks."
    )
    for name, group in protocol.groups.items():
        rows = [row for row in setup.design if row.group == name]
        training = (
            f"{r.compound} ({r.outcome} points, {_counted(r.repeats, 'trial')})"
            for r in rows
            if r.phase == "training"
        )
        tested = (f"{r.compound} ({r.repeats})" for r in rows if r.phase == "test")
        words = {"light": "light grey with an outline"}
        shades = [f"{cue} was {words.get(s, s)}" for cue, s in group.shades.items() if s != "black"]
        colours = f"{', '.join(shades)} and the rest were" if shades else "all cues were"
        yield (
            f"Group {name} was trained on {_listed(training)} and tested on {_listed(tested)}; "
            f"{colours} black. Its members were kept if, at test, their mean rating was "
            f"{group.summands[0]:g} to {group.summands[1]:g} over the compounds with A or B but "
            f"not both, and {group.controls[0]:g} to {group.controls[1]:g} over those with C or D."
        )
