"""Summation Experiment 2b (Pérez et al., 2022).

The mirror image of Experiment 2a: in group intra2, AXY causes 8 points and BXY 10.
"""

from conditions.associative.plan import AssociativePlan
from experiments.commands import run_script
from experiments.runtime.session import Session
from experiments.tasks import rating


def procedure(session: Session[AssociativePlan]) -> None:
    # Training: predict the reaction to a drug, learn whether that was right, and see the reaction.
    rating.instruct(session, "training")
    for trial in session.trials_left("training"):
        rated = rating.ask(session, "training", trial)
        rating.say_if_correct(session, rated)
        rating.show_outcome(session, rated)

    # Test: the trained drugs and the new ones that hold both A and B, with no feedback.
    rating.instruct(session, "test")
    for trial in session.trials_left("test"):
        rating.ask(session, "test", trial)

    session.end()


if __name__ == "__main__":
    run_script("summation-exp2b", __file__)
