"""The layout of every screen, filled in from a session's plan."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from conditions.materials import picture_root
from conditions.plan import Block, NBackBlock, Plan, RatingTrial, Stimulus
from conditions.protocol import RlwmExp1, RlwmExp2, RlwmProtocol, SummationProtocol
from conditions.study import Study
from conditions.texts import Texts, fill
from experiments.runtime.scenes import Kind, Placed, Scene, Target
from stimuli.items import MAX_WIDTH, Box, Compound, Item, Picture, Text, Ticks

GREEN, RED, GREY = "#1a7f37", "#c62828", "#555555"
SCALE_WIDTH, SCALE_Y = 1.05, -0.22
BUTTON = Target("confirm", 0, -0.41, 0.3, 0.075)

PILOT_BANNER = (
    Placed(Box(4, 0.045, "#ffb300"), y=0.4775),
    Placed(Text("PILOT: not part of the study's data", 0.026), y=0.4775),
)


def staff_screen(message: str, *extra: Placed, targets: tuple[Target, ...] = ()) -> Scene:
    """A screen that speaks to the experimenter."""
    return Scene("staff", (Placed(Text(message, 0.03, GREY)), *extra), targets)


def rating_target(rating: int) -> str:
    return f"rating {rating}"


@dataclass(frozen=True)
class Screens:
    """The screens that both paradigms have."""

    plan: Plan
    study: Study

    @property
    def texts(self) -> Texts:
        return self.plan.setup.texts

    @cached_property
    def font(self) -> Path | None:
        return self.study.path(self.texts.font) if self.texts.font else None

    def text(
        self, text: str, size: float, height: float, width: float = MAX_WIDTH, colour: str = "black"
    ) -> Text:
        return Text(text, size, colour, width, height, self.font)

    def page(self, text: str, kind: Kind = "page", **blanks: object) -> Scene:
        body = Placed(self.text(fill(text, **blanks), 0.035, 0.8, 1.1), y=0.03)
        return Scene(kind, (body, self._proceed()) if kind == "page" else (body,))

    def feedback(self, text: str) -> Scene:
        colour = {self.texts.correct: GREEN, self.texts.incorrect: RED}.get(text, "black")
        return Scene("feedback", (Placed(self.text(text, 0.055, 0.5, colour=colour)),))

    def paused(self, note: str) -> Scene:
        return staff_screen(note, Placed(self.text(self.texts.paused, 0.035, 0.2), y=0.3))

    def every(self) -> Iterator[Scene]:
        """Yield whatever the session could show, so that it can be checked beforehand."""
        yield self.paused("")
        yield from map(self.page, (self.texts.resumed, self.texts.goodbye))
        yield from map(self.feedback, (self.texts.correct, self.texts.incorrect))

    def _proceed(self) -> Placed:
        return Placed(self.text(self.texts.proceed, 0.027, 0.08, colour=GREY), y=-0.44)


class RlwmScreens(Screens):
    fixation = Scene("fixation", (Placed(Text("+", 0.08)),))

    @property
    def protocol(self) -> RlwmProtocol:
        assert isinstance(self.plan.setup.protocol, RlwmProtocol)
        return self.plan.setup.protocol

    def learning_instructions(self) -> list[Scene]:
        learning = self.protocol.learning
        return self._pages(self.texts.learning_instructions, learning.deadline_s)

    def test_instructions(self) -> list[Scene]:
        assert isinstance(self.protocol, RlwmExp2)
        return self._pages(self.texts.test_instructions, self.protocol.test.deadline_s)

    def preview(self, block: Block) -> Scene:
        heading = fill(self.texts.preview, block=block.number, blocks=len(self.plan.blocks))
        if isinstance(self.protocol, RlwmExp1) and self.protocol.payment:
            heading += f"\n{self.texts.payment_reminder}"
        rows = 1 if block.set_size <= 3 else 2 if block.set_size <= 6 else 3
        columns = math.ceil(block.set_size / rows)
        width, height = MAX_WIDTH / max(columns, 3), 0.66 / max(rows, 2)
        items = [Placed(self.text(heading, 0.033, 0.15), y=0.37), self._proceed()]
        for index, stimulus in enumerate(block.stimuli):
            row, column = divmod(index, columns)
            item = self._item(stimulus, 0.85 * height, 0.95 * width, width / 9.5)
            x, y = (column - (columns - 1) / 2) * width, ((rows - 1) / 2 - row) * height
            items.append(Placed(item, x, y - 0.05))
        return Scene("preview", tuple(items))

    def stimulus(self, stimulus: Stimulus) -> Scene:
        return Scene("stimulus", (Placed(self._item(stimulus, 0.4, MAX_WIDTH, 0.08)),))

    def ending(self, stopped_early: bool, amount: float | None) -> Scene:
        text = self.texts.stopped_early if stopped_early else self.texts.goodbye
        if amount is not None:
            text += "\n\n" + fill(self.texts.payment, amount=f"{amount:.2f}")
        return self.page(text, "end")

    def nback_instructions(self) -> list[Scene]:
        return [self.page(text, key=self._nback_key) for text in self.texts.nback_instructions]

    def nback_round(self, block: NBackBlock) -> Scene:
        blanks = {"block": block.number, "blocks": len(self.plan.nback), "n": block.n}
        return self.page(fill(self.texts.nback_block, key=self._nback_key, **blanks))

    def letter(self, letter: str) -> Scene:
        return Scene("letter", (Placed(self.text(letter, 0.16, 0.5)),))

    def every(self) -> Iterator[Scene]:
        yield from super().every()
        yield from self.learning_instructions()
        yield self.feedback(self.texts.too_slow)
        for block in self.plan.blocks:
            yield self.preview(block)
            yield from map(self.stimulus, block.stimuli)
        if isinstance(self.protocol, RlwmExp2):
            yield from self.nback_instructions() + self.test_instructions()
            yield from map(self.nback_round, self.plan.nback)
            yield from map(self.letter, self.protocol.nback.letters)
        else:
            yield from (self.ending(early, 100) for early in (True, False))

    @property
    def _nback_key(self) -> str:
        assert isinstance(self.protocol, RlwmExp2)
        return self.texts.key_names(self.protocol.nback.key)

    def _pages(self, texts: tuple[str, ...], deadline_s: float) -> list[Scene]:
        keys = self.texts.key_names(*self.protocol.learning.keys)
        blanks = {"keys": keys, "deadline": f"{deadline_s:g}", "blocks": len(self.plan.blocks)}
        return [self.page(fill(text, **blanks)) for text in texts]

    def _item(self, stimulus: Stimulus, height: float, width: float, letters: float) -> Item:
        if stimulus.picture is None:
            return self.text(self.texts.word(stimulus.noun), letters, height, width)
        path = picture_root(self.study, self.protocol) / stimulus.picture
        return Picture(path, stimulus.noun, height)


class SummationScreens(Screens):
    @property
    def protocol(self) -> SummationProtocol:
        assert isinstance(self.plan.setup.protocol, SummationProtocol)
        return self.plan.setup.protocol

    def instructions(self, phase: str) -> list[Scene]:
        texts = self.texts
        pages = texts.allergy_test_instructions if phase == "test" else texts.allergy_instructions
        return [self.page(text, max=self.protocol.scale_max) for text in pages]

    def rating(self, trial: RatingTrial, choice: int | None = None) -> Scene:
        """The compound over the scale, which has no marker until there is a choice."""
        shades = self.protocol.groups[str(self.plan.group)].shades_of(trial.compound)
        compound = Placed(Compound(trial.compound, shades, trial.rotation, 0.56), y=0.175)
        scene = replace(self._scale, items=(compound, *self._scale.items))
        if choice is None:
            return scene
        marker = Placed(Box(0.014, 0.05, "#1565c0"), self._x(choice), SCALE_Y)
        label = self.text(f"{self.texts.confirm}: {choice}", 0.028, 0.07, 0.29)
        button = Placed(Box(BUTTON.width, BUTTON.height, "#bdbdbd"), y=BUTTON.y)
        items = (*scene.items[:-2], marker, button, Placed(label, y=BUTTON.y))
        return Scene("choice", items, scene.targets)

    def outcome(self, points: int) -> Scene:
        text = self.texts.outcome if points else self.texts.no_outcome
        return self.feedback(fill(text, points=points, max=self.protocol.scale_max))

    def every(self) -> Iterator[Scene]:
        yield from super().every()
        yield from self.instructions("training") + self.instructions("test")
        for trial in dict.fromkeys(self.plan.training + self.plan.ratings_test):
            yield self.rating(trial)
            yield self.outcome(trial.outcome or 0)
        for choice in range(self.protocol.scale_max + 1):
            yield self.rating(self.plan.training[0], choice)

    def _x(self, rating: int) -> float:
        return (rating / self.protocol.scale_max - 0.5) * SCALE_WIDTH

    @cached_property
    def _scale(self) -> Scene:
        top, texts = self.protocol.scale_max, self.texts
        labelled = [*range(0, top - top // 25, 5 if top <= 50 else 10), top]
        items = (
            Placed(self.text(texts.question, 0.03, 0.05), y=-0.14),
            Placed(Ticks(top + 1, SCALE_WIDTH, 0.032), y=SCALE_Y),
            *(Placed(self.text(str(n), 0.026, 0.05), self._x(n), -0.267) for n in labelled),
            Placed(self.text(texts.scale_low, 0.022, 0.1, 0.18, GREY), self._x(0), -0.335),
            Placed(self.text(texts.scale_high, 0.022, 0.1, 0.18, GREY), self._x(top), -0.335),
            Placed(Box(BUTTON.width, BUTTON.height, "#e0e0e0"), y=BUTTON.y),
            Placed(self.text(texts.confirm, 0.028, 0.07, 0.29, "#8a8a8a"), y=BUTTON.y),
        )
        step = SCALE_WIDTH / top
        points = [Target(rating_target(n), self._x(n), -0.235, step, 0.11) for n in range(top + 1)]
        # A click just past either end of the line means that end.
        ends = [replace(points[n], width=step + 0.1) for n in (0, top)]
        return Scene("rating", items, (*points, *ends, BUTTON))


def screens_for(plan: Plan, study: Study) -> Screens:
    return (RlwmScreens if plan.setup.paradigm == "rlwm" else SummationScreens)(plan, study)
