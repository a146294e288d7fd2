"""The analysis of each paradigm. A study's own script can add an entry."""

from analysis.paradigm import Analysis
from analysis.rlwm.entry import RlwmAnalysis
from analysis.summation.entry import SummationAnalysis

ANALYSES: dict[str, Analysis] = {"rlwm": RlwmAnalysis(), "associative": SummationAnalysis()}


def analysis_of(paradigm: str) -> Analysis:
    return ANALYSES.get(paradigm, Analysis())
