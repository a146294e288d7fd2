"""RLWM Experiment 1 (Yoo, Keglovits & Collins, 2023): learning by trial and error, for pay.

Twelve blocks cross three kinds of stimulus with set sizes 3 and 6, between a practice block and a
closing one. The numbers are in the protocol. To change the steps, edit a copy of this file.
"""

from conditions.rlwm.plan import RlwmPlan
from experiments.commands import run_script
from experiments.runtime.session import Session
from experiments.tasks import learning, nback, retention


def procedure(session: Session[RlwmPlan]) -> None:
    learning.instruct(session)
    for block in session.plan.blocks:
        # Each block has a new set: first seen as a whole, then one at a time with feedback.
        learning.preview(session, block)
        learning.run_trials(session, block)

        # Someone who is below chance after block 4 or 8 goes no further.
        if learning.stops_early(session, block):
            learning.thank_and_pay(session, stopped_early=True)
            return

    # Experiment 1 has neither of these. They run only if your protocol adds them.
    nback.run(session)
    retention.run(session)

    # The pay grows with the time taken and with each correct answer.
    learning.thank_and_pay(session)


if __name__ == "__main__":
    run_script("rlwm-exp1", __file__)
