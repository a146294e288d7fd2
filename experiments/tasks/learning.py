"""The learning phase of RLWM, and the surprise test on what was learned."""

from conditions.plan import Block
from conditions.protocol import RetentionTest
from experiments.runtime.presenter import Response
from experiments.runtime.screens import RlwmScreens
from experiments.runtime.session import Session


def instruct(session: Session[RlwmScreens]) -> None:
    if session.remaining("learning"):
        session.read(session.screens.learning_instructions())


def learn_block(session: Session[RlwmScreens], block: Block) -> None:
    """Preview a block's stimuli, then run its trials with feedback."""
    presenter, screens = session.presenter, session.screens
    learning, texts = screens.protocol.learning, screens.texts
    done = sum(row["block"] == block.number for row in session.record.rows["learning"])
    if done == len(block.order):
        return
    preview = screens.preview(block)
    stimuli = [screens.stimulus(stimulus) for stimulus in block.stimuli]
    feedback = {
        True: screens.feedback(texts.correct),
        False: screens.feedback(texts.incorrect),
        None: screens.feedback(texts.too_slow),
    }
    presenter.prepare([preview, screens.fixation, *stimuli, *feedback.values()])
    session.read([preview])

    for trial, stimulus in enumerate(block.order[done:], done + 1):
        session.pause_if_asked()
        presenter.show(screens.fixation)
        presenter.hold(learning.fixation_s)
        shown = presenter.show(stimuli[stimulus - 1])
        response = presenter.response(learning.keys, learning.deadline_s)
        row = _row(session, block, stimulus, response)
        gone = presenter.show(feedback[row["correct"]])
        session.save("learning", shown, gone, trial=trial, **row)
        presenter.hold(learning.feedback_s, since=gone)


def surprise_test(session: Session[RlwmScreens], test: RetentionTest) -> None:
    """Ask for each learned stimulus's key again, with no feedback."""
    if not session.remaining("test"):
        return
    presenter, screens, plan = session.presenter, session.screens, session.plan
    stimuli = {
        (block, stimulus): screens.stimulus(plan.blocks[block - 1].stimuli[stimulus - 1])
        for block, stimulus in plan.retention
    }
    presenter.prepare([screens.fixation, *stimuli.values()])
    session.read(screens.test_instructions())

    done = len(session.record.rows["test"])
    presenter.show(screens.fixation)
    for trial, (block, stimulus) in enumerate(plan.retention[done:], done + 1):
        if session.pause_if_asked() or session.after_break:
            presenter.show(screens.fixation)
        presenter.hold(test.fixation_s)
        shown = presenter.show(stimuli[block, stimulus])
        response = presenter.response(screens.protocol.learning.keys, test.deadline_s)
        gone = presenter.show(screens.fixation)
        row = _row(session, plan.blocks[block - 1], stimulus, response)
        session.save("test", shown, gone, trial=trial, **row)


def answers(session: Session[RlwmScreens], last_block: int) -> list[bool]:
    """Say whether each answer up to the end of a block was correct. Misses are left out."""
    rows = [row for row in session.record.rows["learning"] if row["block"] <= last_block]
    return [bool(row["correct"]) for row in rows if row["correct"] in (0, 1)]


def _row(
    session: Session[RlwmScreens], block: Block, stimulus: int, response: Response | None
) -> dict:
    planned = block.stimuli[stimulus - 1]
    keys = session.screens.protocol.learning.keys
    action = keys.index(response.name) + 1 if response else None
    return {
        "block": block.number,
        "condition": block.condition,
        "set_size": block.set_size,
        "stimulus": stimulus,
        "correct_action": planned.correct_action,
        "action": action,
        "correct": action == planned.correct_action if response else None,
        "rt": response.rt if response else None,
        "analysed": block.analysed,
        "category": block.category,
        "item": planned.picture or session.screens.texts.word(planned.noun),
    }
