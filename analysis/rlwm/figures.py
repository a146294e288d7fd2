"""Figures of RLWM behaviour."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import to_rgb
from matplotlib.figure import Figure

from analysis.report.plots import bar_with_dots, panels, shared_legend, styled
from analysis.rlwm.behaviour import CELL, PLOTTED_ITERATIONS
from analysis.rlwm.regression import PREDICTORS
from conditions.rlwm.columns import N_ACTIONS
from conditions.tables.frames import grouped

CONDITION_COLOURS = {"standard": "#e69f00", "text": "#009e73", "variants": "#0072b2"}


def cell_colour(condition: str, set_size: int, set_sizes: pd.Series) -> tuple[float, ...]:
    """Give a condition its hue, from light at the smallest set size to dark at the largest."""
    sizes = sorted(set(set_sizes))
    shade = np.linspace(0.4, -0.45, len(sizes))[sizes.index(set_size)] if len(sizes) > 1 else 0
    colour = np.array(to_rgb(CONDITION_COLOURS[condition]))
    return tuple(colour + shade * (1 - colour if shade > 0 else colour))


def accuracy_axes(ax: Axes, xlabel: str) -> None:
    ax.axhline(1 / N_ACTIONS, color="grey", linestyle=":", linewidth=1)
    ax.set(xlabel=xlabel, ylim=(0, 1.03))
    if ax.get_subplotspec().is_first_col():  # type: ignore[union-attr]
        ax.set_ylabel("Proportion correct")


@styled
def learning_curves(curves: pd.DataFrame) -> Figure:
    figure, (ax,) = panels(1, size=(6.4, 3.6))
    shown = curves[curves.iteration <= PLOTTED_ITERATIONS]
    for (condition, set_size), own in grouped(shown, CELL):
        ax.errorbar(
            own.iteration,
            own.accuracy_mean,
            own.accuracy_sem,
            color=cell_colour(condition, set_size, curves.set_size),
            marker="os^Dv"[sorted(set(curves.set_size)).index(set_size) % 5],
            markersize=4,
            label=f"{condition}, set size {set_size}",
        )
    accuracy_axes(ax, "Stimulus iteration")
    ax.set_xticks(range(1, shown.iteration.max() + 1))
    shared_legend(figure)
    return figure


@styled
def by_cell(cells: pd.DataFrame, measure: str, label: str) -> Figure:
    figure, (ax,) = panels(1, size=(6.4, 3.2))
    _grouped_bars(ax, cells, "set_size", measure)
    ax.set(xlabel="Set size", ylabel=label)
    shared_legend(figure)
    return figure


@styled
def regression(weights: pd.DataFrame) -> Figure:
    figure, (ax,) = panels(1, size=(6.4, 3.2))
    long = weights.melt("condition", PREDICTORS, "predictor", "weight").dropna()
    names = long.predictor.str.replace("_", " ")
    _grouped_bars(ax, long.assign(predictor=names), "predictor", "weight", sort=False)
    ax.set_ylabel("Weight (log odds per SD)")
    shared_legend(figure)
    return figure


@styled
def retention(accuracy: pd.DataFrame, drops: pd.DataFrame) -> Figure:
    figure, (scatter, bars) = panels(2, size=(4.2, 3.4), sharey=False)
    for condition, own in grouped(accuracy, "condition"):
        colour = CONDITION_COLOURS[condition]
        scatter.plot(
            own.learning, own.test, "o", color=colour, markersize=3, alpha=0.4, markeredgewidth=0
        )
        mean, sem = own[["learning", "test"]].mean(), own[["learning", "test"]].sem()
        scatter.errorbar(
            mean.learning,
            mean.test,
            sem.test,
            sem.learning,
            fmt="s",
            color=colour,
            markeredgecolor="black",
            zorder=3,
        )
    scatter.axline((0.5, 0.5), slope=1, color="grey", linestyle=":", linewidth=1)
    scatter.set(xlabel="Proportion correct in learning", ylabel="Proportion correct at test")
    _grouped_bars(bars, drops, "set_size", "drop")
    bars.set(xlabel="Set size", ylabel="End of learning minus test")
    shared_legend(figure)
    return figure


def _grouped_bars(ax: Axes, values: pd.DataFrame, by: str, measure: str, sort: bool = True) -> None:
    places = sorted(set(values[by])) if sort else list(values[by].unique())
    conditions = sorted(set(values.condition))
    width = 0.8 / len(conditions)
    for (place, condition), own in grouped(values, [by, "condition"]):
        x = places.index(place) + (conditions.index(condition) - (len(conditions) - 1) / 2) * width
        bar_with_dots(ax, x, own[measure], CONDITION_COLOURS[condition], 0.9 * width, condition)
    ax.axhline(0, color="black", linewidth=0.6)
    ax.set_xticks(range(len(places)), places)
