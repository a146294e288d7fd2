"""The allergist's task: predicting a reaction to each compound on a rating scale."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Protocol

from conditions.associative.plan import AssociativePlan, RatingTrial
from conditions.paradigm import Row
from conditions.texts import fill
from experiments.runtime.presenter import Onset
from experiments.runtime.scenes import Click, Placed, Scene, Target
from experiments.runtime.screens import BLANK, GREY, Screens
from experiments.runtime.session import Session
from experiments.runtime.task import Inputs, Person, Task
from experiments.tasks import instructions
from experiments.tasks.instructions import InstructionScreens
from experiments.tasks.rating_input import CONFIRM_KEYS, KEYS, Choice, choose, rating_target
from stimuli.compounds import positions
from stimuli.items import Box, Compound, Text, Ticks

SCALE_WIDTH, SCALE_Y = 1.05, -0.22
KEYCAPS = ("0 – 9", "←", "→", "Enter")
BUTTON = Target("confirm", 0, -0.41, 0.3, 0.075)


class RatingScreens(Screens[AssociativePlan]):
    @property
    def keys(self) -> tuple[str, ...]:
        return ("return",)

    @property
    def uses_mouse(self) -> bool:
        return True

    def instructions(self, phase: str) -> list[Scene]:
        texts = self.plan.setup.texts
        pages = texts.allergy_test_instructions if phase == "test" else texts.allergy_instructions
        keys = [Text(label, 0.04) for label in KEYCAPS]
        picture = [] if phase == "test" else InstructionScreens.like(self).key_picture(keys)
        return self.pages(pages, max=self._top) + picture

    def rating(self, trial: RatingTrial, choice: int | None = None) -> Scene:
        """The compound over the scale, which has no marker until there is a choice."""
        setup, confirm = self.plan.setup, self.plan.setup.texts.confirm
        compound = setup.compound(
            self.plan.group, trial.compound, trial.rotation, self._compound_size
        )
        items = (Placed(compound, y=0.175, role="stimulus"), *self._scale)
        if choice is None:
            button = self._button(confirm, "#e0e0e0", "#8a8a8a")
            return Scene("rating", (*items, *button), self._targets, "stimulus")
        marker = Placed(Box(0.014, 0.05, "#1565c0"), self._x(choice), SCALE_Y, "marker", choice)
        button = self._button(f"{confirm}: {choice}", "#bdbdbd", "black")
        return Scene("choice", (*items, marker, *button), self._targets)

    def outcome(self, points: int) -> Scene:
        texts = self.plan.setup.texts
        text = fill(texts.outcome if points else texts.no_outcome, points=points, max=self._top)
        return self.message(text, "outcome", points)

    def every(self) -> Iterator[Scene]:
        yield from self.instructions("training") + self.instructions("test")
        yield from InstructionScreens.like(self).every_check(self.plan.setup.texts.allergy_check)
        for trial in dict.fromkeys(self.plan.training + self.plan.test):
            yield self.rating(trial)
            yield self.outcome(trial.outcome or 0)
        for choice in range(self._top + 1):
            yield self.rating(self.plan.training[0], choice)

    @property
    def sizes(self) -> dict[str, float]:
        return {"compounds": self._compound_size}

    @property
    def _compound_size(self) -> float:
        return self.size(self.plan.setup.protocol.compound_deg, usual=0.56, most=0.58)

    @property
    def _top(self) -> int:
        return self.plan.setup.protocol.scale_max

    def _x(self, rating: int) -> float:
        return (rating / self._top - 0.5) * SCALE_WIDTH

    def _button(self, label: str, fill_colour: str, ink: str) -> tuple[Placed, Placed]:
        box, text = (
            Box(BUTTON.width, BUTTON.height, fill_colour),
            self.text(label, 0.028, 0.07, 0.29, ink),
        )
        return Placed(box, y=BUTTON.y, role="button"), Placed(text, y=BUTTON.y, role="button")

    @cached_property
    def _scale(self) -> tuple[Placed, ...]:
        top, texts = self._top, self.plan.setup.texts
        labelled = [*range(0, top - top // 25, 5 if top <= 50 else 10), top]
        return (
            Placed(self.text(texts.question, 0.03, 0.05), y=-0.14, role="question"),
            Placed(Ticks(top + 1, SCALE_WIDTH, 0.032), y=SCALE_Y, role="scale"),
            *(Placed(self.text(str(n), 0.026, 0.05), self._x(n), -0.267) for n in labelled),
            Placed(self.text(texts.scale_low, 0.022, 0.1, 0.18, GREY), self._x(0), -0.335),
            Placed(self.text(texts.scale_high, 0.022, 0.1, 0.18, GREY), self._x(top), -0.335),
        )

    @cached_property
    def _targets(self) -> tuple[Target, ...]:
        top, step = self._top, SCALE_WIDTH / self._top
        points = [Target(rating_target(n), self._x(n), -0.235, step, 0.11) for n in range(top + 1)]
        # A click just past either end of the line means that end.
        ends = [replace(points[n], width=step + 0.1) for n in (0, top)]
        return (*points, *ends, BUTTON)


@dataclass(frozen=True)
class Rated:
    """A trial that has been answered and saved."""

    trial: RatingTrial
    rating: int | None
    gone: Onset


def instruct(session: Session[AssociativePlan], phase: str) -> None:
    if session.trials_left(phase):
        screens = RatingScreens.like(session.screens)
        session.presenter.prepare([*screens.every(), *map(screens.feedback, (True, False))])
        checks = session.plan.setup.texts.allergy_check if phase == "training" else ()
        instructions.instruct(session, phase, screens.instructions(phase), checks)


def ask(session: Session[AssociativePlan], phase: str, planned: Row) -> Rated:
    """Show a trial's compound until a rating of it is confirmed."""
    trials = session.plan.training if phase == "training" else session.plan.test
    trial = trials[planned["trial"] - 1]
    shown, choice, rt = _until_confirmed(session, trial)
    gone = session.presenter.show(BLANK)
    session.save(
        phase,
        shown,
        gone,
        **planned,
        rotation=trial.rotation,
        positions=positions(trial.compound, trial.rotation),
        outcome=trial.outcome,
        rating=choice.rating,
        correct=None if trial.outcome is None else choice.rating == trial.outcome,
        first_rt=choice.first_rt,
        rt=rt,
        changes=choice.changes,
    )
    return Rated(trial, choice.rating, gone)


def say_if_correct(session: Session[AssociativePlan], rated: Rated) -> None:
    """Show whether the rating equals the outcome. An error is shown for longer."""
    presenter, protocol = session.presenter, session.plan.setup.protocol
    correct = rated.rating == rated.trial.outcome
    presenter.hold(protocol.blank_s, since=rated.gone)
    presenter.show(session.screens.feedback(correct))
    presenter.hold(protocol.correct_s if correct else protocol.incorrect_s)


def show_outcome(session: Session[AssociativePlan], rated: Rated) -> None:
    if rated.trial.outcome is not None:
        screens = RatingScreens.like(session.screens)
        session.presenter.show(screens.outcome(rated.trial.outcome))
        session.presenter.hold(session.plan.setup.protocol.outcome_s)


def _until_confirmed(
    session: Session[AssociativePlan], trial: RatingTrial
) -> tuple[Onset, Choice, float]:
    """Return the compound's onset, the choice and its RT. A pause starts the trial again."""
    presenter, screens = session.presenter, RatingScreens.like(session.screens)
    protocol, unrated = session.plan.setup.protocol, screens.rating(trial)
    while True:
        session.pause_if_asked()
        presenter.show(BLANK)
        presenter.hold(protocol.blank_s)
        shown, choice = presenter.show(unrated), Choice()
        for response in presenter.responses(KEYS, since=shown):
            # Confirming needs a choice made on this trial, so nothing carries over from the last.
            confirms = response.name in (*CONFIRM_KEYS, BUTTON.name) and not response.dragged
            if confirms and choice.rating is not None:
                return shown, choice, response.rt
            before, choice = choice, choose(choice, response, protocol.scale_max)
            if choice.rating != before.rating:
                presenter.show(replace(screens.rating(trial, choice.rating), marker=""))


class OutcomeLearner(Protocol):
    """A model that learns how many points of allergy each compound causes."""

    def rate(self, compound: str) -> int: ...

    def learn(self, outcome: float) -> None: ...


class RatingHands:
    def __init__(self, person: Person) -> None:
        self._learner: OutcomeLearner = person.learner
        self._rng = person.rng

    def __call__(self, scene: Scene) -> Inputs:
        if outcome := scene.find("outcome"):
            self._learner.learn(outcome.value)
        shown = scene.find("stimulus")
        if scene.kind != "rating" or shown is None or not isinstance(shown.item, Compound):
            return []
        point = scene.target(rating_target(self._learner.rate(shown.item.cues)))
        button = scene.target(BUTTON.name)
        chosen = 2 * self._rng.lognormvariate(0, 0.4)
        confirmed = chosen + 0.8 * self._rng.lognormvariate(0, 0.3)
        return [Click(point.x, point.y, chosen), Click(button.x, button.y, confirmed)]


TASK = Task(RatingScreens, RatingHands)
