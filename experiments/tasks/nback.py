"""The N-back task, which clears working memory before the surprise test."""

from collections.abc import Iterator

from conditions.paradigm import Row
from conditions.rlwm.plan import NBackBlock, RlwmPlan
from conditions.rlwm.protocol import NBack
from conditions.texts import fill
from experiments.runtime.scenes import Placed, Scene
from experiments.runtime.screens import BLANK, FIXATION, Screens
from experiments.runtime.session import Session
from experiments.runtime.task import Inputs, Person, Task


class NBackScreens(Screens[RlwmPlan]):
    @property
    def keys(self) -> tuple[str, ...]:
        nback = self.plan.setup.protocol.nback
        return (nback.key,) if nback else ()

    def instructions(self) -> list[Scene]:
        texts = self.plan.setup.texts
        return self.pages(texts.nback_instructions, key=texts.key_names(*self.keys))

    def announcement(self, block: NBackBlock) -> Scene:
        texts = self.plan.setup.texts
        blanks = {"block": block.number, "blocks": len(self.plan.nback), "n": block.n}
        text = fill(texts.nback_block, key=texts.key_names(*self.keys), **blanks)
        return self.page(text, "steps back", block.n)

    def letter(self, letter: str) -> Scene:
        shown = Placed(self.text(letter, self._letter_size, 0.9), role="letter", value=letter)
        return Scene("letter", (shown,), marker="letter")

    @property
    def sizes(self) -> dict[str, float]:
        return {"the font of the N-back's letters": self._letter_size} if self.plan.nback else {}

    @property
    def _letter_size(self) -> float:
        nback = self.plan.setup.protocol.nback
        return self.size(nback.letter_deg if nback else None, usual=0.16, most=0.6)

    def every(self) -> Iterator[Scene]:
        if nback := self.plan.setup.protocol.nback:
            yield from self.instructions()
            yield from map(self.announcement, self.plan.nback)
            yield from map(self.letter, nback.letters)


def run(session: Session[RlwmPlan]) -> None:
    """Run the protocol's N-back blocks, if any. A break empties memory, so its block restarts."""
    nback = session.plan.setup.protocol.nback
    blocks = [block for block in session.plan.nback if not _finished(session, block)]
    if nback is None or not blocks:
        return
    screens = NBackScreens.like(session.screens)
    session.presenter.prepare([FIXATION, *map(screens.letter, nback.letters)])
    session.read(screens.instructions())
    for block in blocks:
        while not _finished(session, block):
            session.read([screens.announcement(block)], always=True)
            _attempt(session, screens, nback, block)


def _rows(session: Session[RlwmPlan], block: NBackBlock) -> list[Row]:
    return [row for row in session.recorded("nback") if row["block"] == block.number]


def _finished(session: Session[RlwmPlan], block: NBackBlock) -> bool:
    return any(row["trial"] == len(block.letters) for row in _rows(session, block))


def _attempt(
    session: Session[RlwmPlan], screens: NBackScreens, nback: NBack, block: NBackBlock
) -> None:
    presenter = session.presenter
    attempt = 1 + max((row["attempt"] for row in _rows(session, block)), default=0)
    presenter.show(FIXATION)
    presenter.hold(nback.interval_s - nback.letter_s)
    for index, letter in enumerate(block.letters):
        shown = presenter.show(screens.letter(letter))
        presenter.hold(nback.letter_s, keys=[nback.key])
        gone = presenter.show(BLANK)
        response = presenter.response([nback.key], nback.deadline_s, since=shown)
        scored = index >= block.n
        session.save(
            "nback",
            shown,
            gone,
            block=block.number,
            attempt=attempt,
            trial=index + 1,
            n=block.n,
            letter=letter,
            scored=scored,
            target=scored and letter == block.letters[index - block.n],
            pressed=response is not None,
            rt=response.rt if response else None,
        )
        presenter.hold(nback.interval_s, since=shown)
        if session.pause_if_asked() or session.after_break:
            return


class NBackHands:
    """Plausible hits and false alarms, which are no model of anything."""

    def __init__(self, person: Person) -> None:
        self._person = person
        self._n = 0
        self._letters: list[str] = []

    def __call__(self, scene: Scene) -> Inputs:
        if announced := scene.find("steps back"):
            self._n, self._letters = announced.value, []
        shown = scene.find("letter")
        if shown is None:
            return []
        matches = len(self._letters) >= self._n and self._letters[-self._n] == shown.value
        self._letters.append(shown.value)
        chance = 0.93**self._n if matches else 0.03 * self._n
        if self._person.rng.random() >= chance:
            return []
        protocol = self._person.protocol
        return self._person.press(protocol.nback.key, 0.65, protocol.learning.deadline_s)


TASK = Task(NBackScreens, NBackHands)
