"""Figures of ratings and of the models' predictions."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from analysis.report.plots import COLOURS, bar_with_dots, panels, shared_legend, styled
from conditions.tables.frames import grouped


def colour_of(index: int) -> str:
    return COLOURS[index % len(COLOURS)]


def _marker(curve: pd.DataFrame) -> str:
    """A line of one or two points could hardly be seen without markers."""
    return "." if len(curve) < 3 else ""


@styled
def ratings(means: pd.DataFrame) -> Figure:
    groups = grouped(means, "group")
    figure, axes = panels(len(groups), size=(max(3.1, 0.45 * means.shape[1]), 3))
    for index, (ax, (group, own)) in enumerate(zip(axes, groups, strict=True)):
        for x, compound in enumerate(own):
            bar_with_dots(ax, x, own[compound], colour_of(index))
        ax.set_xticks(range(own.shape[1]), own.columns)
        ax.set(title=f"{group} (n = {len(own)})", xlabel="Test compound")
    axes[0].set_ylabel("Mean rating")
    return figure


@styled
def training(curves: pd.DataFrame) -> Figure:
    groups, compounds = grouped(curves, "group"), list(curves.compound.unique())
    figure, axes = panels(len(groups))
    for ax, (group, rows) in zip(axes, groups, strict=True):
        for compound, own in grouped(rows, "compound"):
            colour, mean = colour_of(compounds.index(compound)), own["mean"]
            ax.plot(own.presentation, mean, color=colour, label=compound, marker=_marker(own))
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
    models, compounds = grouped(rows, "model", sort=False), list(rows.compound.unique())
    ends = rows.groupby("phase").presentation.max().cumsum()
    figure, axes = panels(len(models), 2 if len(models) == 4 else 3, (3.1, 2.5))
    for ax, (model, own) in zip(axes, models, strict=True):
        for (phase, compound), curve in grouped(own, ["phase", "compound"]):
            x = curve.presentation + ends.get(phase - 1, 0)
            colour = colour_of(compounds.index(compound))
            ax.plot(x, curve["mean"], color=colour, label=compound, marker=_marker(curve))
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
    models = grouped(rows, "model", sort=False)
    figure, (ax,) = panels(1, size=(8, 3))
    width = 0.8 / len(models)
    for index, (model, own) in enumerate(models):
        x = np.arange(len(own)) + (index - (len(models) - 1) / 2) * width
        ax.bar(
            x,
            own["mean"],
            0.92 * width,
            yerr=own["sem"],
            color=colour_of(index),
            label=model,
        )
    ax.axhline(0, color="black", linewidth=0.6)
    ax.set_xticks(range(rows.probe.nunique()), rows.probe.unique())
    ax.set_ylabel("Response at test")
    shared_legend(figure)
    return figure
