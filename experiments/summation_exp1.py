"""Summation Experiment 1 (Pérez et al., 2022).

AXY and BXY each cause 10 points of allergy, and CXY and DXY none. The test adds ABX and ABY.
Groups intra, extra and extra2 differ in how far colour sets the cues apart.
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
    run_script("summation-exp1")
