"""The report's sections on fitted models."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from analysis.report.apa import bounded
from analysis.report.document import Chapter, Content, Figure, Paragraph, Section, Table
from analysis.rlwm import comparison, model_figures
from analysis.rlwm.behaviour import PLOTTED_ITERATIONS
from analysis.rlwm.fits import predictive_check
from analysis.rlwm.models import MAIN

_SETS = {
    "main": (
        "The six main models (the paper's Figures 2b and 4b)",
        [m.name for m in MAIN],
        "loglik",
    ),
    "alternatives": (
        "The best of those beside larger models (the paper's Tables 2 and 3)",
        [
            "rl_learning_rate",
            "rl_decision_confusion",
            "wm_decay",
            "rl_learning_rate_wm_decay",
            "superfree",
        ],
        "aicc",
    ),
}
_ON_PAGE = (
    *(
        "model",
        "n_params",
        "d_loglik_sum",
        "d_aicc_mean",
        "d_aicc_median",
        "d_aicc_low",
        "d_aicc_high",
    ),
    *("bic", "best_for", "exp_r", "xp", "pxp"),
)


def fit_sections(trials: pd.DataFrame, fits: pd.DataFrame, asked: Sequence[str]) -> list[Section]:
    """Present one data set's fits. ``asked`` names the models that were considered."""
    sections = [_quality(trials, fits, asked)]
    if fits.model.nunique() > 1 and len(comparison.by_person(fits, "loglik")):
        sections.append(_comparison(fits))
    tests = comparison.parameter_tests(fits)
    parameters = [
        Table(
            "parameters",
            "Parameters over participants",
            comparison.parameter_summary(fits),
            fits.model.nunique() > 2,
        ),
        Table(
            "parameter_tests",
            "Differences between conditions (Wilcoxon, Bonferroni within a parameter)",
            tests,
            len(tests) > 12,
        ),
    ]
    return [*sections, _predictions(trials, fits), Section("Parameters", [*parameters])]


def _quality(trials: pd.DataFrame, fits: pd.DataFrame, asked: Sequence[str]) -> Section:
    models = fits.assign(lone=fits.starts_agreeing <= 1, bound=fits.on_bound != "").groupby(
        "model", sort=False
    )
    quality = models.agg(
        people=("loglik", "size"),
        mean_loglik=("loglik", "mean"),
        median_starts_agreeing=("starts_agreeing", "median"),
        best_found_only_once=("lone", "sum"),
        with_a_parameter_on_a_bound=("bound", "sum"),
    )
    phases = "the learning and test phases" if fits.test_phase.any() else "the learning phase"
    interaction = ", with working memory in the prediction error" if fits.interaction.all() else ""
    contents: list[Content] = [
        Paragraph(
            f"Each model was fitted to {phases} of each participant{interaction}, by maximum "
            f"likelihood from {fits.starts.iloc[0]} starts. Starts agree if they end within 0.01 "
            "of the best log likelihood. Where few agree, more starts may find a better fit. "
            "Every fit is in fits.csv."
        )
    ]
    if skipped := [name for name in asked if name not in set(fits.model)]:
        contents.append(Paragraph(f"These data cannot identify {', '.join(skipped)}."))
    n_models = fits.groupby("participant").size().reindex(trials.participant.unique(), fill_value=0)
    if partial := list(n_models.index[n_models < len(quality)]):
        text = f"Not in comparisons of a model that they have no fit for: {', '.join(partial)}."
        contents.append(Paragraph(text, warning=True))
    return Section(
        "Model fits", [*contents, Table("fit_quality", "The search", quality.reset_index())]
    )


def _comparison(fits: pd.DataFrame) -> Section:
    fitted = set(fits.model)
    sets = {name: entry for name, entry in _SETS.items() if fitted >= set(entry[1])}
    if not any(set(models) == fitted for _, models, _ in sets.values()):
        sets["all"] = ("All fitted models", list(fitted), "aicc")
    contents: list[Content] = [
        Paragraph(
            "Differences (Δ) are from the reference model, and positive ones favour it. Medians "
            "have a 95% bootstrap interval. exp r, xp and pxp come from random-effects model "
            "selection on -AICc/2, and depend on which models are in the set."
        )
    ]
    for name, (title, models, measure) in sets.items():
        own = fits[fits.model.isin(models)]
        table = comparison.compare_models(own)
        lowest, likeliest = table.loc[table.aicc.idxmin()], table.loc[table.pxp.idxmax()]
        plot = model_figures.differences(comparison.by_person(own, measure), table, measure)
        caption = f"{title}. Dots are participants, with the median and its interval; Σ is the sum."
        contents += [
            Figure(f"comparison_{name}", caption, plot),
            Paragraph(
                f"Over {lowest.n} participant(s), {lowest.model} had the lowest summed AICc, and "
                f"{likeliest.model} the highest protected exceedance probability (pxp = "
                f"{bounded(likeliest.pxp)}, exp r = {bounded(likeliest.exp_r)}; Bayesian omnibus "
                f"risk = {bounded(likeliest.bor)})."
            ),
            Table(
                f"comparison_{name}",
                f"{title}; differences from {lowest.reference}",
                table,
                file_only=tuple(c for c in table if c not in _ON_PAGE),
            ),
        ]
    return Section("Model comparison", contents)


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


def between_experiments(fits: pd.DataFrame) -> list[Chapter]:
    """Compare parameters between experiments, wherever one source has several."""
    caption = "Welch's t-tests, Bonferroni-corrected over each model's parameters"
    return [
        Chapter(
            "Between experiments",
            [
                Section(
                    "Parameters",
                    [Table("experiment_tests", caption, comparison.compare_experiments(own), True)],
                )
            ],
            source=source,
        )
        for source, own in fits.groupby("source")
        if own.experiment.nunique() > 1
    ]
