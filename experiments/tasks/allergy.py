"""The allergist's task: predicting a reaction to each compound on a rating scale."""

import string
from dataclasses import dataclass, replace

from conditions.plan import RatingTrial
from experiments.runtime.presenter import Onset, Response
from experiments.runtime.scenes import Scene
from experiments.runtime.screens import BUTTON, SummationScreens, rating_target
from experiments.runtime.session import Session
from stimuli.compounds import positions

CONFIRM_KEYS = ("return", "num_enter")
DIGITS = {prefix + digit: digit for digit in string.digits for prefix in ("", "num_")}
STEPS = {"left": -1, "down": -1, "right": 1, "up": 1}
KEYS = (*CONFIRM_KEYS, *DIGITS, *STEPS, "backspace")
TYPING_GAP_S = 1.0
"""After this long, a digit that does not fit starts a new number."""


@dataclass(frozen=True)
class Choice:
    """Where a rating stands before it is confirmed."""

    rating: int | None = None
    first_rt: float | None = None
    changes: int = 0
    typed: str = ""
    """The digits of the number being typed, which the next digit may extend."""
    typed_at: float = 0


def choose(choice: Choice, response: Response, scale_max: int) -> Choice:
    """Apply one click or key to a choice.

    A number typed past the end of the scale clears the choice: 40 must not be taken for 0.
    """
    name, before = response.name, choice.rating
    clicked = {rating_target(rating): rating for rating in range(scale_max + 1)}
    if name == "backspace":
        return replace(choice, rating=None, typed="")
    typed = ""
    if name in DIGITS:
        longer = choice.typed + DIGITS[name]
        in_one_go = response.rt - choice.typed_at < TYPING_GAP_S
        if choice.typed.strip("0") and (int(longer) <= scale_max or in_one_go):
            extended = int(longer) if int(longer) <= scale_max else None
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
    return Choice(rating, choice.first_rt, choice.changes + (rating != before), typed, response.rt)


def train(session: Session[SummationScreens]) -> None:
    """Have each training compound rated, then show whether that was right, and the outcome."""
    _run_phase(session, "training", session.plan.training)


def test(session: Session[SummationScreens]) -> None:
    """Have each test compound rated, with no feedback."""
    _run_phase(session, "test", session.plan.ratings_test)


def _run_phase(
    session: Session[SummationScreens], phase: str, trials: tuple[RatingTrial, ...]
) -> None:
    if not session.remaining(phase):
        return
    presenter, screens = session.presenter, session.screens
    protocol, texts = screens.protocol, screens.texts
    presenter.prepare(screens.every())
    session.read(screens.instructions(phase))

    done = len(session.record.rows[phase])
    for number, trial in enumerate(trials[done:], done + 1):
        shown, choice, rt = _rate(session, trial)
        gone = presenter.show(Scene("blank"))
        correct = None if trial.outcome is None else choice.rating == trial.outcome
        session.save(
            phase,
            shown,
            gone,
            group=session.plan.group,
            trial=number,
            compound=trial.compound,
            rotation=trial.rotation,
            positions=positions(trial.compound, trial.rotation),
            outcome=trial.outcome,
            rating=choice.rating,
            correct=correct,
            first_rt=choice.first_rt,
            rt=rt,
            changes=choice.changes,
        )
        if trial.outcome is not None:
            presenter.hold(protocol.blank_s, since=gone)
            presenter.show(screens.feedback(texts.correct if correct else texts.incorrect))
            presenter.hold(protocol.correct_s if correct else protocol.incorrect_s)
            presenter.show(screens.outcome(trial.outcome))
            presenter.hold(protocol.outcome_s)


def _rate(session: Session[SummationScreens], trial: RatingTrial) -> tuple[Onset, Choice, float]:
    """Show a compound until a rating is confirmed. A pause starts the trial again."""
    presenter, screens = session.presenter, session.screens
    while True:
        session.pause_if_asked()
        presenter.show(Scene("blank"))
        presenter.hold(screens.protocol.blank_s)
        shown, choice = presenter.show(screens.rating(trial)), Choice()
        for response in presenter.responses(KEYS, since=shown):
            # Confirming needs a choice made on this trial, so nothing carries over from the last.
            if response.name in (*CONFIRM_KEYS, BUTTON.name) and choice.rating is not None:
                return shown, choice, response.rt
            before, choice = choice, choose(choice, response, screens.protocol.scale_max)
            if choice.rating != before.rating:
                presenter.show(screens.rating(trial, choice.rating))
