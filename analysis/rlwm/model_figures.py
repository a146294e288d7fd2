"""Figures of what fitted RLWM models predict."""

import pandas as pd
from matplotlib.figure import Figure

from analysis.report.plots import panels, shared_legend, styled
from analysis.rlwm.behaviour import CELL, PLOTTED_ITERATIONS
from analysis.rlwm.figures import CONDITION_COLOURS, accuracy_axes, cell_colour
from conditions.tables.frames import grouped


def _title(model: str) -> str:
    return model.replace("+", "\n+")


@styled
def predicted_curves(check: pd.DataFrame) -> Figure:
    shown = check[(check.phase == "learning") & (check.iteration <= PLOTTED_ITERATIONS)]
    models = grouped(shown, "model", sort=False)
    figure, axes = panels(len(models))
    for ax, (model, rows) in zip(axes, models, strict=True):
        for (condition, set_size), own in grouped(rows, CELL):
            colour, spread = (
                cell_colour(condition, set_size, shown.set_size),
                own.predicted_sem.fillna(0.004),
            )
            ax.fill_between(
                own.iteration,
                own.predicted - spread,
                own.predicted + spread,
                color=colour,
                alpha=0.45,
                lw=0,
            )
            label = f"{condition}, {set_size}"
            ax.errorbar(
                own.iteration,
                own.observed,
                own.observed_sem,
                fmt="o",
                color=colour,
                ms=2.5,
                lw=1,
                label=label,
            )
        accuracy_axes(ax, "Stimulus iteration")
        ax.set(title=_title(model), ylim=(min(0.2, shown.observed.min()), 1.03))
    shared_legend(figure)
    return figure


@styled
def predicted_test(check: pd.DataFrame) -> Figure:
    models = grouped(check[check.phase == "test"], "model", sort=False)
    figure, axes = panels(len(models))
    sizes = sorted(set(check.set_size))
    for ax, (model, rows) in zip(axes, models, strict=True):
        for shift, (condition, own) in enumerate(grouped(rows, "condition"), -1):
            x, colour = own.set_size.map(sizes.index) + 0.25 * shift, CONDITION_COLOURS[condition]
            spread = own.predicted_sem.fillna(0.004)
            ax.bar(x, 2 * spread, 0.22, bottom=own.predicted - spread, color=colour, alpha=0.4)
            ax.errorbar(
                x, own.observed, own.observed_sem, fmt="o", color=colour, ms=4, label=condition
            )
        accuracy_axes(ax, "Set size")
        ax.set(title=_title(model), ylim=(min(0.3, rows.observed.min()), 1.03))
        ax.set_xticks(range(len(sizes)), sizes)
    shared_legend(figure)
    return figure
