"""The report's sections on summation ratings, and on the models' predictions."""

from collections.abc import Sequence

import pandas as pd

from analysis.loading.dataset import Dataset
from analysis.report import apa
from analysis.report.document import Chapter, Content, Figure, Paragraph, Section, Table
from analysis.summation import behaviour, figures
from analysis.summation.presets import Panel


def summation_sections(dataset: Dataset) -> list[Section]:
    trials = dataset.trials
    means = behaviour.person_means(trials)
    sections = [_ratings(means, dataset.groups)]
    if behaviour.compared(means).dropna().empty:
        text = "Nobody rated AB and both of its summands, so there is no summation to test."
        sections.append(Section("Summation", [Paragraph(text)]))
    else:
        tests = [_parametric(means), _bimodality(means), _ranks(means)]
        # Experiments 2a and 2b, which have this group, rest on the rank tests.
        sections += tests[-1:] + tests[:-1] if "intra2" in dataset.groups else tests
    training = trials[trials.phase == "training"]
    if len(training) and "trial" in training and training.trial.notna().all():
        curves = behaviour.training_curves(trials)
        figure = Figure("training", "Ratings in training, mean ± SEM.", figures.training(curves))
        sections.append(
            Section("Training", [figure, Table("training_curves", "The curves", curves, True)])
        )
    elif len(training):
        sections.append(
            Section("Training", [Paragraph("Training curves need a trial number in every row.")])
        )
    return sections


def _ratings(means: pd.DataFrame, groups: Sequence[str]) -> Section:
    present = set(means.index.get_level_values("group"))
    contents: list[Content] = [
        Paragraph(f"Group {group} has no participants to analyse.", warning=True)
        for group in groups
        if group not in present
    ]
    for group, own in means.groupby("group"):
        for (participant, _), lacks in own.dropna(axis=1, how="all").isna().iterrows():
            if lacks.any():
                text = (
                    f"{participant} ({group}) has no test rating of "
                    f"{', '.join(lacks.index[lacks])}. Their means use the compounds that they "
                    "did rate, and a test that needs more leaves them out."
                )
                contents.append(Paragraph(text, warning=True))
    caption = (
        "Test ratings (the paper's Figures 4B and 5). Bars are means ± SEM, and dots are "
        "participants. AB is the mean of the compounds that hold both A and B."
    )
    contents += [
        Figure("ratings", caption, figures.ratings(means)),
        Table(
            "rating_means", "Ratings by group and compound", behaviour.describe(means), folded=True
        ),
        Table("participant_ratings", "Each participant's means", means.reset_index(), folded=True),
    ]
    return Section("Test ratings", contents)


def _parametric(means: pd.DataFrame) -> Section:
    contents = apa.anova_contents("anova_ratings", "ratings", behaviour.anova(means))
    tests = behaviour.paired_tests(means)
    for test in tests.itertuples():
        bf01 = ", BF01 < 0.001" if test.bf01 < 0.001 else f", BF01 = {test.bf01:.3g}"
        subject = f"In group {test.group}, the difference {test.contrast}"
        contents.append(Paragraph(apa.t_sentence(subject, test, bf01)))
    caption = "Paired t-tests, uncorrected, with JZS Bayes factors for no difference (r = .707)"
    return Section("Summation", [*contents, Table("paired_tests", caption, tests, folded=True)])


def _bimodality(means: pd.DataFrame) -> Section:
    caption = (
        f"Ratings of AB (the paper's Figure 4C), smoothed with an SD of {figures.BANDWIDTH} points."
    )
    contents: list[Content] = [
        Figure("densities", caption, figures.densities(means.AB)),
        Paragraph(
            "Hartigan's dip test, which the paper reports, mistakes tied whole-number ratings "
            "for modes. The verdict therefore rests on a bootstrap version that allows for "
            "rounding."
        ),
    ]
    dips = behaviour.bimodality(means)
    for test in dips.itertuples():
        who = f"Over {test.group}" if test.group == behaviour.EVERYONE else f"In group {test.group}"
        result = (
            f"the modes of AB could not be tested: {test.note}"
            if test.note
            else f"the ratings of AB showed {test.verdict}, {apa.p_value(test.p_rounded)} "
            f"(Hartigan's test: D = {test.dip:.3f}, {apa.p_value(test.p_hartigan)})"
        )
        contents.append(Paragraph(f"{who}, {result}."))
    mixtures = behaviour.mixtures(means)
    if mixtures.components.nunique() > 1:
        best = mixtures[mixtures.best]
        parts = ", ".join(f"M = {row.mean:.2f} ({row.weight:.0%})" for row in best.itertuples())
        text = (
            f"Of the equal-variance Gaussian mixtures with up to {mixtures.components.max()} "
            f"components, BIC favoured {len(best)}: {parts}, SD = {best.sd.iloc[0]:.2f}, BIC = "
            f"{best.bic.iloc[0]:.1f}."
        )
    else:
        text = "There are too few different ratings of AB to compare Gaussian mixtures."
    contents += [
        Paragraph(text),
        Table("dip_tests", "Dip tests", dips, folded=True),
        Table("mixtures", "Mixtures over all groups, a row per component", mixtures, folded=True),
    ]
    return Section("One mode or two", contents)


def _ranks(means: pd.DataFrame) -> Section:
    tests, follow_ups = behaviour.friedman(means), behaviour.dunn_tests(means)
    medians = behaviour.compared(means).dropna().groupby("group").median()
    contents: list[Content] = []
    for test in tests.itertuples():
        if test.note:
            text = f"In group {test.group}, Friedman's test could not be run: {test.note}."
        else:
            listed = ", ".join(
                f"{name} Mdn = {value:.4g}" for name, value in medians.loc[test.group].items()
            )
            pairs = "; ".join(
                f"{pair.contrast}, z = {pair.z:.2f}, {apa.p_value(pair.p_bonferroni)}"
                for pair in follow_ups[follow_ups.group == test.group].itertuples()
            )
            text = (
                f"In group {test.group} ({listed}), Friedman's test {apa.significance(test.p)}, "
                f"χ²(2, N = {test.n}) = {test.chi2:.2f}, {apa.p_value(test.p)}, "
                f"W = {apa.bounded(test.kendall_w)}. Dunn-Bonferroni tests gave {pairs}."
            )
        contents.append(Paragraph(text))
    contents += [
        Table("friedman", "Friedman's tests, corrected for ties", tests, folded=True),
        Table(
            "dunn_tests",
            "Dunn's tests, Bonferroni-corrected within each group",
            follow_ups,
            folded=True,
        ),
    ]
    return Section("Rank tests", contents)


def prediction_chapter(
    title: str, panels: Sequence[tuple[Panel, pd.DataFrame]], claims: pd.DataFrame, runs: int
) -> Chapter:
    """Present each panel's predictions, after any claims that were checked."""
    sections = []
    if len(claims):
        text = (
            "The paper sets eta to 30 in an equation where it multiplies the values, but calls "
            "it a temperature, which would divide them (eta = 1/30). Both readings are shown. No "
            "setting was tuned to make a claim hold."
        )
        sections.append(
            Section("The paper's claims", [Paragraph(text), Table("claims", "Claims", claims)])
        )
    for number, (panel, table) in enumerate(panels, 1):
        tests = table[table.stage == "test"].drop(columns=["stage", "presentation"])
        curves = table[table.stage == "training"].drop(columns="stage")
        settings = f", with {panel.settings[1:]}" if panel.settings else ""
        contents: list[Content] = [
            Paragraph(
                f"Design: {panel.design}{settings}. Expected responses over {runs} shuffled runs."
            ),
            Figure(
                f"test_{number}", "Test responses, mean ± SEM over runs.", figures.test_bars(table)
            ),
            Table("test", "Test responses", tests, len(tests) > 12, ("design",)),
            Figure(
                f"acquisition_{number}",
                "Acquisition. Dotted lines divide phases.",
                figures.acquisition(table),
            ),
            Table("acquisition", "The curves", curves, True, ("design",)),
        ]
        sections.append(Section(panel.name, contents))
    return Chapter(title, sections, source="simulated")
