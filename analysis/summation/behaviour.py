"""The statistics of Pérez et al. (2022), on each person's mean test ratings."""

import math
from itertools import combinations

import numpy as np
import pandas as pd
from scipy import stats

from analysis.inference import anova as anovas
from analysis.inference.bimodality import dip_tests, gaussian_mixtures
from analysis.inference.tests import ALPHA, T_COLUMNS, t_test, with_bonferroni
from analysis.loading.selection import phase_rows
from conditions.design_table import role
from conditions.errors import InputError

EVERYONE = "all groups"
PRIOR_SCALE = 0.707


def person_means(trials: pd.DataFrame) -> pd.DataFrame:
    """Return each person's mean test rating of each compound, indexed by participant and group.

    ``AB`` is the mean of their means for the compounds that hold both A and B.
    """
    test = phase_rows(trials, "test", "rating")
    means = test.groupby(["participant", "group", "compound"]).rating.mean().unstack()
    means = means[sorted(means, key=lambda name: (role(name) == "AB", len(name), name))]
    return means.assign(AB=means[[name for name in means if role(name) == "AB"]].mean(axis=1))


def compared(means: pd.DataFrame) -> pd.DataFrame:
    """Reduce `person_means` to the three that the tests compare: A's compound, B's, and AB."""
    if "AB" not in means:
        raise InputError("This takes each person's means. Pass the trials through person_means.")
    columns = {}
    for cue in "AB":
        names = [name for name in means if role(name) == "summand" and cue in name]
        columns["/".join(names) or cue] = means[names].mean(axis=1)
    return pd.DataFrame(columns | {"AB": means.AB}, dtype=float).rename_axis(columns="compound")


def describe(means: pd.DataFrame) -> pd.DataFrame:
    """Summarise `person_means` by group and compound."""
    ratings = means.stack().dropna().sort_index(level="group", sort_remaining=False, kind="stable")
    summary = ratings.groupby(["group", "compound"], sort=False)
    return summary.agg(n="size", mean="mean", sem="sem", median="median").reset_index()


def anova(means: pd.DataFrame, intervals: bool = True) -> pd.DataFrame:
    """Run the group x compound mixed ANOVA (Type III, Greenhouse-Geisser) on `person_means`."""
    return anovas.anova(compared(means), means.index.to_frame().group, intervals)


def paired_tests(means: pd.DataFrame, intervals: bool = True) -> pd.DataFrame:
    """Compare AB with each summand in each group: paired t, d_z, and the JZS Bayes factor BF01."""
    rows = []
    for group, own in compared(means).groupby("group"):
        for summand in own.columns[:2]:
            test = t_test(own.AB - own[summand], intervals)
            bf01 = _bf01(test["t"], test["n"]) if intervals and not test["note"] else math.nan
            rows.append({"group": group, "contrast": f"AB - {summand}", **test, "bf01": bf01})
    return pd.DataFrame(rows, columns=["group", "contrast", *T_COLUMNS[:-1], "bf01", "note"])


def friedman(means: pd.DataFrame) -> pd.DataFrame:
    """Run Friedman's test, corrected for ties, over the three compared ratings in each group."""
    rows = []
    for group, own in compared(means).round(9).groupby("group"):
        own = own.dropna()
        row = {"group": group, "n": len(own), "note": _why_unranked(own)}
        if not row["note"]:
            chi2, p = stats.friedmanchisquare(*own.to_numpy().T)
            row |= {"chi2": chi2, "df": 2, "p": p, "kendall_w": chi2 / (2 * len(own))}
        rows.append(row)
    return pd.DataFrame(rows, columns=["group", "n", "chi2", "df", "p", "kendall_w", "note"])


def dunn_tests(means: pd.DataFrame) -> pd.DataFrame:
    """Follow up Friedman's test with Dunn-Bonferroni comparisons of mean ranks, as SPSS does."""
    rows = []
    for group, own in compared(means).round(9).groupby("group"):
        own = own.dropna()
        ranks = own.rank(axis=1).mean()
        for first, second in combinations(["AB", *own.columns[:2]], 2):
            row = {"group": group, "contrast": f"{first} - {second}", "n": len(own)}
            row["note"] = _why_unranked(own)
            if not row["note"]:
                z = (ranks[first] - ranks[second]) / math.sqrt(2 / len(own))
                row |= {
                    "rank_difference": ranks[first] - ranks[second],
                    "z": z,
                    "p": 2 * stats.norm.sf(abs(z)),
                }
            rows.append(row)
    columns = ["group", "contrast", "n", "rank_difference", "z", "p", "note"]
    return with_bonferroni(pd.DataFrame(rows, columns=columns), "group")


def bimodality(means: pd.DataFrame) -> pd.DataFrame:
    """Test the ratings of AB for more than one mode, over everyone and in each group.

    ``dip`` and ``p_hartigan`` are the paper's test, which ties mislead. The ``verdict`` rests on
    ``p_rounded``, from `analysis.inference.bimodality.dip_tests`.
    """
    ab = compared(means).AB
    samples = [(EVERYONE, ab), *ab.groupby("group")]
    rows = [
        {"group": group, **dip_tests(ratings.dropna().to_numpy())} for group, ratings in samples
    ]
    table = pd.DataFrame(rows, columns=["group", "n", "dip", "p_hartigan", "p_rounded", "note"])
    verdict = np.where(
        table.p_rounded < ALPHA, "more than one mode", "no evidence of a second mode"
    )
    table.insert(5, "verdict", np.where(table.note == "", verdict, ""))
    return table


def mixtures(means: pd.DataFrame) -> pd.DataFrame:
    """Fit one to three equal-variance Gaussians to everyone's rating of AB."""
    return gaussian_mixtures(compared(means).AB.dropna().to_numpy())


def training_curves(trials: pd.DataFrame) -> pd.DataFrame:
    """Return the mean rating at each presentation of each training compound, by group."""
    training = phase_rows(trials, "training", "trial").sort_values("trial")
    training = training.assign(
        presentation=training.groupby(["participant", "compound"]).cumcount() + 1
    )
    ratings = training.groupby(["group", "compound", "presentation"]).rating
    return ratings.agg(n="count", mean="mean", sem="sem").reset_index()


def _why_unranked(ratings: pd.DataFrame) -> str:
    if len(ratings) < 2:
        return "fewer than two people rated all three"
    return "everyone rated all three alike" if (ratings.nunique(axis=1) == 1).all() else ""


def _bf01(t: float, n: int) -> float:
    from pingouin import bayesfactor_ttest  # It takes seconds to import.

    with np.errstate(all="ignore"):
        bf10 = bayesfactor_ttest(t, n, paired=True, r=PRIOR_SCALE)
    # An overwhelming effect overflows.
    return 1 / bf10 if math.isfinite(bf10) else 0.0
