"""Summation Experiment 2b (Pérez et al., 2022).

The mirror image of Experiment 2a: in group intra2, AXY causes 8 points and BXY 10.
"""

from experiments.commands import run_script
from experiments.runtime.screens import SummationScreens
from experiments.runtime.session import Session
from experiments.tasks import allergy


def procedure(session: Session[SummationScreens]) -> None:
    allergy.train(session)
    allergy.test(session)
    session.end(session.screens.page(session.screens.texts.goodbye, "end"))


if __name__ == "__main__":
    run_script("summation-exp2b")
