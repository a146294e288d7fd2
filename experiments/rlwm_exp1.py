"""RLWM Experiment 1 (Yoo, Keglovits & Collins, 2023): learning by trial and error, for pay."""

from conditions.exclusions import accuracy_fault
from conditions.protocol import RlwmExp1
from experiments.commands import run_script
from experiments.runtime.screens import RlwmScreens
from experiments.runtime.session import Session
from experiments.tasks import learning


def procedure(session: Session[RlwmScreens]) -> None:
    protocol = session.screens.protocol
    assert isinstance(protocol, RlwmExp1)
    stop, payment = protocol.early_stop, protocol.payment

    learning.instruct(session)
    stopped_early = False
    for block in session.plan.blocks:
        learning.learn_block(session, block)
        answers = learning.answers(session, block.number)
        if stop and block.number in stop.after_blocks and block != session.plan.blocks[-1]:
            stopped_early = accuracy_fault(sum(answers), len(answers), stop.below) is not None
        if stopped_early:
            break

    amount = payment.amount(session.elapsed_s, sum(answers)) if payment else None
    ending = session.screens.ending(stopped_early, amount)
    session.end(ending, "stopped early" if stopped_early else "finished", amount)


if __name__ == "__main__":
    run_script("rlwm-exp1")
