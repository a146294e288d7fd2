"""RLWM Experiment 2 (Yoo, Keglovits & Collins, 2023): learning, N-back and a surprise test."""

from conditions.protocol import RlwmExp2
from experiments.commands import run_script
from experiments.runtime.screens import RlwmScreens
from experiments.runtime.session import Session
from experiments.tasks import learning
from experiments.tasks.nback import run_nback


def procedure(session: Session[RlwmScreens]) -> None:
    screens = session.screens
    assert isinstance(screens.protocol, RlwmExp2)

    learning.instruct(session)
    for block in session.plan.blocks:
        learning.learn_block(session, block)
    run_nback(session, screens.protocol.nback)
    learning.surprise_test(session, screens.protocol.test)
    session.end(screens.page(screens.texts.goodbye, "end"))


if __name__ == "__main__":
    run_script("rlwm-exp2")
