"""The report's sections on fitted models."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from analysis.modelling.comparison import by_person
from analysis.report.document import Content, Figure, Paragraph, Section, Table
from analysis.report.fits import ModelSet, comparison_section, parameter_section, search_section
from analysis.rlwm import model_figures
from analysis.rlwm.behaviour import PLOTTED_ITERATIONS
from analysis.rlwm.comparison import REFERENCE, parameter_tests
from analysis.rlwm.fits import predictive_check
from analysis.rlwm.models import MAIN

_SETS = (
    ModelSet(
        "main",
        "The six main models (the paper's Figures 2b and 4b)",
        tuple(model.name for model in MAIN),
        measure="loglik",
    ),
    ModelSet(
        "alternatives",
        "The best of those beside larger models (the paper's Tables 2 and 3)",
        (
            "rl_learning_rate",
            "rl_decision_confusion",
            "wm_decay",
            "rl_learning_rate_wm_decay",
            "superfree",
        ),
    ),
)


def fit_sections(trials: pd.DataFrame, fits: pd.DataFrame, asked: Sequence[str]) -> list[Section]:
    """Present one data set's fits. ``asked`` names the models that were considered."""
    phases = "the learning and test phases" if fits.test_phase.any() else "the learning phase"
    interaction = ", with working memory in the prediction error" if fits.interaction.all() else ""
    fitted_to = f"{phases} of each participant{interaction}"
    sections = [search_section(fits, list(trials.participant.unique()), asked, fitted_to)]
    if fits.model.nunique() > 1 and len(by_person(fits, "loglik")):
        sections.append(_comparison(fits))
    return [*sections, _predictions(trials, fits), parameter_section(fits, parameter_tests(fits))]


def _comparison(fits: pd.DataFrame) -> Section:
    fitted = set(fits.model)
    sets = [each for each in _SETS if fitted >= set(each.models)]
    if not any(set(each.models) == fitted for each in sets):
        sets.append(ModelSet("all", "All fitted models", tuple(fitted)))
    return comparison_section(fits, sets, REFERENCE)


def _predictions(trials: pd.DataFrame, fits: pd.DataFrame) -> Section:
    check = predictive_check(trials, fits)
    shown = check[~(check.iteration > PLOTTED_ITERATIONS)]
    errors = (
        (shown.predicted - shown.observed).abs().groupby([shown.model, shown.phase], sort=False)
    )
    accuracy = errors.agg(points="size", rmse=lambda e: np.sqrt((e**2).mean()), largest_error="max")
    legend = "Dots are the data and fills the model, each as mean ± SEM over participants."
    caption = (
        "Learning (the paper's Figures 2a, 4a and 5). Each fitted model played its participant's "
        f"own trial order 20 times, making its own choices. {legend}"
    )
    contents: list[Content] = [
        Figure("predicted_learning", caption, model_figures.predicted_curves(check))
    ]
    if (check.phase == "test").any():
        plot = model_figures.predicted_test(check)
        contents.append(
            Figure("predicted_test", f"The test phase (the paper's Figure 5). {legend}", plot)
        )
    elif (trials.phase == "test").any():
        contents.append(
            Paragraph(
                "To predict the test phase too (the paper's Figure 5), fit with --test-phase."
            )
        )
    contents += [
        Table(
            "predictive_error",
            "Distance between the plotted means of model and data",
            accuracy.reset_index(),
        ),
        Table("predictive_check", "The plotted values", check, folded=True),
    ]
    return Section("Predictive checks", contents)
