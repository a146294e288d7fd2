"""Figures of summation ratings and of the models' predictions."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from scipy.stats import norm

from analysis.report.plots import COLOURS, bar_with_dots, panels, shared_legend, styled

BANDWIDTH = 1.5
"""In points, and fixed, since the usual rules give a width of zero for tied ratings."""


def _colour(index: int) -> str:
    return COLOURS[index % len(COLOURS)]


@styled
def ratings(means: pd.DataFrame) -> Figure:
    groups = means.groupby("group")
    figure, axes = panels(groups.ngroups, size=(max(3.1, 0.45 * means.shape[1]), 3))
    for index, (ax, (group, own)) in enumerate(zip(axes, groups, strict=True)):
        for x, compound in enumerate(own):
            bar_with_dots(ax, x, own[compound], _colour(index))
        ax.set_xticks(range(own.shape[1]), own.columns)
        ax.set(title=f"{group} (n = {len(own)})", xlabel="Test compound")
    axes[0].set_ylabel("Mean rating")
    return figure


@styled
def densities(ab: pd.Series) -> Figure:
    figure, (ax,) = panels(1, size=(6, 3))
    grid = np.linspace(0, max(35, ab.max()), 300)
    for index, (group, own) in enumerate(ab.groupby("group")):
        if own.count():
            density = norm.pdf(grid[:, None], own.dropna().to_numpy(), BANDWIDTH).mean(axis=1)
            ax.plot(grid, density, color=_colour(index), label=group)
            ax.fill_between(grid, density, color=_colour(index), alpha=0.15)
    ax.set(xlabel="Rating of AB", ylabel="Density", ylim=(0, None))
    shared_legend(figure)
    return figure


@styled
def training(curves: pd.DataFrame) -> Figure:
    groups, compounds = curves.groupby("group"), list(curves.compound.unique())
    figure, axes = panels(groups.ngroups)
    for ax, (group, rows) in zip(axes, groups, strict=True):
        for compound, own in rows.groupby("compound"):
            colour, mean = _colour(compounds.index(compound)), own["mean"]
            ax.plot(
                own.presentation, mean, color=colour, label=compound, marker="." * (len(own) < 3)
            )
            ax.fill_between(
                own.presentation,
                mean - own["sem"],
                mean + own["sem"],
                color=colour,
                alpha=0.2,
                lw=0,
            )
        ax.set(title=group, xlabel="Presentation")
    axes[0].set_ylabel("Mean rating")
    shared_legend(figure)
    return figure


@styled
def acquisition(prediction: pd.DataFrame) -> Figure:
    rows = prediction[prediction.stage == "training"]
    models, compounds = rows.groupby("model", sort=False), list(rows.compound.unique())
    ends = rows.groupby("phase").presentation.max().cumsum()
    figure, axes = panels(models.ngroups, 2 if models.ngroups == 4 else 3, (3.1, 2.5))
    for ax, (model, own) in zip(axes, models, strict=True):
        for (phase, compound), curve in own.groupby(["phase", "compound"]):
            x = curve.presentation + ends.get(phase - 1, 0)
            colour = _colour(compounds.index(compound))
            ax.plot(x, curve["mean"], color=colour, label=compound, marker="." * (len(curve) < 3))
        for end in ends.iloc[:-1]:
            ax.axvline(end + 0.5, color="grey", linestyle=":", linewidth=1)
        ax.set_title(model.replace(":", "\n"), size=9)
    figure.supxlabel("Presentation", size=9)
    figure.supylabel("Response", size=9)
    shared_legend(figure)
    return figure


@styled
def test_bars(prediction: pd.DataFrame) -> Figure:
    rows = prediction[prediction.stage == "test"]
    after = "\nafter phase " + rows.phase.astype(str) if rows.phase.nunique() > 1 else ""
    rows = rows.assign(probe=rows.compound + after)
    models = rows.groupby("model", sort=False)
    figure, (ax,) = panels(1, size=(8, 3))
    width = 0.8 / models.ngroups
    for index, (model, own) in enumerate(models):
        x = np.arange(len(own)) + (index - (models.ngroups - 1) / 2) * width
        ax.bar(
            x,
            own["mean"],
            0.92 * width,
            yerr=own["sem"],
            color=_colour(index),
            label=model,
        )
    ax.axhline(0, color="black", linewidth=0.6)
    ax.set_xticks(range(rows.probe.nunique()), rows.probe.unique())
    ax.set_ylabel("Response at test")
    shared_legend(figure)
    return figure
