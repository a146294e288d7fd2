"""The report's sections on summation."""

import pandas as pd

from analysis.associative.behaviour import Scale, scale_of
from analysis.associative.sections import ratings_section, training_sections
from analysis.loading.dataset import Dataset
from analysis.report import apa
from analysis.report.document import Content, Figure, Paragraph, Section, Table
from analysis.summation import behaviour, figures
from conditions.associative.plan import AssociativeSetup
from conditions.tables.frames import named_rows

_SPREAD = "Bars are means ± SEM, and dots are participants."


def summation_sections(dataset: Dataset) -> list[Section]:
    means = behaviour.person_means(dataset.trials)
    ab = behaviour.ab_ratings(means)
    if behaviour.compared(means).dropna().empty:
        text = "Nobody rated AB and both of its summands, so there is no summation to test."
        rated, caption = means.dropna(axis=1, how="all"), f"Test ratings. {_SPREAD}"
        sections = [
            ratings_section(rated, dataset.groups, caption),
            Section("Summation", [Paragraph(text)]),
        ]
    else:
        caption = (
            f"Test ratings (the paper's Figures 4B and 5). {_SPREAD} {ab.name} is the mean of the "
            "compounds that hold both A and B."
        )
        tests, ranks = [_parametric(means), _bimodality(means, _scale(dataset))], _ranks(means)
        # Experiments 2a and 2b, which have this group, rest on the rank tests.
        tests = [ranks, *tests] if "intra2" in dataset.groups else [*tests, ranks]
        sections = [ratings_section(means, dataset.groups, caption), *tests]
    return sections + training_sections(dataset.trials)


def _scale(dataset: Dataset) -> Scale:
    found = scale_of(dataset.trials.rating)
    if isinstance(dataset.setup, AssociativeSetup):
        return Scale(max(dataset.setup.protocol.scale_max, found.top), step=1)
    return found


def _parametric(means: pd.DataFrame) -> Section:
    contents = apa.anova_contents("anova_ratings", "ratings", behaviour.anova(means))
    tests = behaviour.paired_tests(means)
    for test in named_rows(tests):
        bf01 = ", BF01 < 0.001" if test.bf01 < 0.001 else f", BF01 = {test.bf01:.3g}"
        subject = f"In group {test.group}, the difference {test.contrast}"
        contents.append(Paragraph(apa.t_sentence(subject, test, bf01)))
    caption = "Paired t-tests, uncorrected, with JZS Bayes factors for no difference (r = .707)"
    return Section("Summation", [*contents, Table("paired_tests", caption, tests, folded=True)])


def _bimodality(means: pd.DataFrame, scale: Scale) -> Section:
    width = figures.bandwidth(scale.top)
    caption = f"Ratings of AB (the paper's Figure 4C), smoothed with an SD of {width:.2g} points."
    contents: list[Content] = [
        Figure("densities", caption, figures.densities(behaviour.ab_ratings(means), scale.top)),
        Paragraph(
            "Hartigan's dip test, which the paper reports, mistakes tied ratings for modes. The "
            "verdict therefore rests on a bootstrap version that allows for the scale's step of "
            f"{scale.step:.3g}."
        ),
    ]
    dips = behaviour.bimodality(means, scale.step)
    for test in named_rows(dips):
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
        parts = ", ".join(f"M = {row.mean:.2f} ({row.weight:.0%})" for row in named_rows(best))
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
    for test in named_rows(tests):
        if test.note:
            text = f"In group {test.group}, Friedman's test could not be run: {test.note}."
        else:
            listed = ", ".join(
                f"{name} Mdn = {value:.4g}" for name, value in medians.loc[test.group].items()
            )
            pairs = "; ".join(
                f"{pair.contrast}, z = {pair.z:.2f}, {apa.p_value(pair.p_bonferroni)}"
                for pair in named_rows(follow_ups[follow_ups.group == test.group])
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
