"""The N-back task, which clears working memory before the surprise test."""

from conditions.plan import NBackBlock
from conditions.protocol import NBack
from experiments.runtime.scenes import Scene
from experiments.runtime.screens import RlwmScreens
from experiments.runtime.session import Session


def run_nback(session: Session[RlwmScreens], nback: NBack) -> None:
    """Run the unfinished blocks. A break empties memory, so it starts its block again."""
    blocks = [block for block in session.plan.nback if not _finished(session, block)]
    if not blocks:
        return
    screens = session.screens
    session.presenter.prepare([screens.fixation, *map(screens.letter, nback.letters)])
    session.read(screens.nback_instructions())
    for block in blocks:
        while not _finished(session, block):
            session.read([screens.nback_round(block)])
            _attempt(session, nback, block)


def _rows(session: Session[RlwmScreens], block: NBackBlock) -> list[dict]:
    return [row for row in session.record.rows["nback"] if row["block"] == block.number]


def _finished(session: Session[RlwmScreens], block: NBackBlock) -> bool:
    return any(row["trial"] == len(block.letters) for row in _rows(session, block))


def _attempt(session: Session[RlwmScreens], nback: NBack, block: NBackBlock) -> None:
    presenter = session.presenter
    attempt = 1 + max((row["attempt"] for row in _rows(session, block)), default=0)
    presenter.show(session.screens.fixation)
    presenter.hold(nback.interval_s - nback.letter_s)
    for index, letter in enumerate(block.letters):
        shown = presenter.show(session.screens.letter(letter))
        presenter.hold(nback.letter_s)
        gone = presenter.show(Scene("blank"))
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
