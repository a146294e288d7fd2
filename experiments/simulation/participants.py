"""The eyes and hands of a simulated participant. Its learning is a model that the caller brings.

It knows what the instructions say (keys, scale and language) and then only what each scene shows.
"""

import re
from random import Random
from typing import Protocol

from conditions.protocol import RlwmExp2, RlwmProtocol, SummationProtocol
from conditions.texts import Texts, fill
from experiments.runtime.scenes import Click, Press, Scene
from experiments.runtime.screens import BUTTON, rating_target
from stimuli.items import Compound, Item, Picture, Text

Inputs = list[Press | Click]

READING_S = 4.0
INATTENTION = 0.01
"""The chance of letting a trial pass unanswered."""


class KeyLearner(Protocol):
    """Learns which action goes with each stimulus. Blocks, stimuli and actions count from 0."""

    def start_block(self, condition: str, set_size: int) -> None: ...

    def choose(self, stimulus: int) -> int: ...

    def learn(self, stimulus: int, action: int | None, reward: bool) -> None: ...

    def recall(self, block: int, stimulus: int) -> int: ...


class OutcomeLearner(Protocol):
    """Learns how many points of allergy each compound causes."""

    def rate(self, compound: str) -> int: ...

    def learn(self, outcome: float) -> None: ...


class RlwmParticipant:
    def __init__(
        self, learner: KeyLearner, protocol: RlwmProtocol, texts: Texts, seed: int
    ) -> None:
        self._learner, self._protocol, self._texts = learner, protocol, texts
        self._rng = Random(seed)
        self._pace = self._rng.lognormvariate(0, 0.12)
        self._known: dict[object, tuple[int, int]] = {}
        self._blocks = self._set_size = self._n_back = 0
        self._answer: tuple[int, int] = (0, 0)
        self._letters: list[str] = []

    def __call__(self, scene: Scene) -> Inputs:
        items = [placed.item for placed in scene.items]
        match scene.kind:
            case "preview":
                self._study(items[2:])
            case "page":
                self._read(_words(items[0]))
            case "stimulus":
                return self._choose(items[0])
            case "feedback":
                said, (stimulus, action) = _words(items[0]), self._answer
                in_time = said != self._texts.too_slow
                self._learner.learn(
                    stimulus, action if in_time else None, said == self._texts.correct
                )
            case "letter":
                return self._watch(_words(items[0]))
        return _move_on(scene)

    def _study(self, stimuli: list[Item]) -> None:
        nouns = {item.noun for item in stimuli if isinstance(item, Picture)}
        condition = "text" if not nouns else "variants" if len(nouns) == 1 else "standard"
        self._learner.start_block(condition, len(stimuli))
        self._known |= {_look(item): (self._blocks, index) for index, item in enumerate(stimuli)}
        self._blocks, self._set_size = self._blocks + 1, len(stimuli)

    def _read(self, page: str) -> None:
        pattern = re.escape(
            fill(self._texts.nback_block, n="\0", key="\1", block="\1", blocks="\1")
        )
        if found := re.fullmatch(pattern.replace("\0", r"(\d)").replace("\1", ".+?"), page):
            self._n_back, self._letters = int(found[1]), []

    def _choose(self, item: Item) -> Inputs:
        block, stimulus = self._known[_look(item)]
        at_test = self._n_back > 0
        action = (
            self._learner.recall(block, stimulus) if at_test else self._learner.choose(stimulus)
        )
        self._answer = (stimulus, action)
        median_s = 0.8 if at_test else 0.42 + 0.05 * self._set_size
        return self._press(self._protocol.learning.keys[action], median_s)

    def _watch(self, letter: str) -> Inputs:
        assert isinstance(self._protocol, RlwmExp2)
        matches = (
            self._letters[-self._n_back :][:1] == [letter] and len(self._letters) >= self._n_back
        )
        self._letters.append(letter)
        chance = 0.93**self._n_back if matches else 0.03 * self._n_back
        return self._press(self._protocol.nback.key, 0.65) if self._rng.random() < chance else []

    def _press(self, key: str, median_s: float) -> Inputs:
        rt = self._pace * median_s * self._rng.lognormvariate(0, 0.28)
        # Much later, the press would land in the next trial, where a person would hold it back.
        if self._rng.random() < INATTENTION or rt > self._protocol.learning.deadline_s + 0.1:
            return []
        return [Press(key, rt)]


class SummationParticipant:
    def __init__(
        self, learner: OutcomeLearner, protocol: SummationProtocol, texts: Texts, seed: int
    ) -> None:
        self._learner, self._rng = learner, Random(seed)
        self._outcomes = {
            fill(text, points=points, max=protocol.scale_max): points
            for points in range(protocol.scale_max + 1)
            for text in (texts.outcome, texts.no_outcome)
        }

    def __call__(self, scene: Scene) -> Inputs:
        first = scene.items[0].item if scene.items else None
        if scene.kind == "rating" and isinstance(first, Compound):
            wanted = rating_target(self._learner.rate(first.cues))
            point = next(target for target in scene.targets if target.name == wanted)
            chosen = 2 * self._rng.lognormvariate(0, 0.4)
            confirmed = chosen + 0.8 * self._rng.lognormvariate(0, 0.3)
            return [Click(point.x, point.y, chosen), Click(BUTTON.x, BUTTON.y, confirmed)]
        if scene.kind == "feedback" and isinstance(first, Text) and first.text in self._outcomes:
            self._learner.learn(self._outcomes[first.text])
        return _move_on(scene)


def _move_on(scene: Scene) -> Inputs:
    return [Press("space", READING_S)] if scene.kind in ("page", "preview", "end") else []


def _words(item: Item) -> str:
    assert isinstance(item, Text)
    return item.text


def _look(item: Item) -> object:
    """Return what makes a stimulus the same one at any size."""
    return item.path if isinstance(item, Picture) else _words(item)
