"""Summation Experiment 2a (Pérez et al., 2022).

Group intra repeats Experiment 1. In group intra2, AXY causes 10 points and BXY 8, so the
rating of ABX or ABY shows which cue was sampled.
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
    run_script("summation-exp2a")
