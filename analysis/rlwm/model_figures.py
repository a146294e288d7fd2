"""Figures of fitted and recovered models."""

import pandas as pd
from matplotlib.figure import Figure

from analysis.report.plots import COLOURS, dots, heat_map, panels, shared_legend, styled
from analysis.rlwm.behaviour import CELL, PLOTTED_ITERATIONS
from analysis.rlwm.figures import CONDITION_COLOURS, accuracy_axes, cell_colour
from analysis.rlwm.models import split_condition


def _title(model: str) -> str:
    return model.replace("+", "\n+")


@styled
def predicted_curves(check: pd.DataFrame) -> Figure:
    shown = check[(check.phase == "learning") & (check.iteration <= PLOTTED_ITERATIONS)]
    models = shown.groupby("model", sort=False)
    figure, axes = panels(models.ngroups)
    for ax, (model, rows) in zip(axes, models, strict=True):
        for (condition, set_size), own in rows.groupby(CELL):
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
    models = check[check.phase == "test"].groupby("model", sort=False)
    figure, axes = panels(models.ngroups)
    sizes = sorted(set(check.set_size))
    for ax, (model, rows) in zip(axes, models, strict=True):
        for shift, (condition, own) in enumerate(rows.groupby("condition"), -1):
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


@styled
def differences(scores: pd.DataFrame, comparison: pd.DataFrame, measure: str) -> Figure:
    """Draw each person's difference from the reference, in ``loglik`` or ``aicc``."""
    figure, (ax,) = panels(1, size=(max(6.5, 0.85 * len(comparison)), 4.2))
    reference, sign = comparison.reference.iloc[0], -1 if measure == "loglik" else 1
    for x, row in enumerate(comparison.to_dict("records")):
        low, median, high, total = (
            row[f"d_{measure}_{part}"] for part in ("low", "median", "high", "sum")
        )
        ax.bar(x, high - low, 0.6, bottom=low, color="#cccccc")
        dots(ax, x, sign * (scores[row["model"]] - scores[reference]), COLOURS[0], 0.22)
        ax.hlines(median, x - 0.3, x + 0.3, color="black", zorder=3)
        text = f"Σ {total:.0f}\npxp {row['pxp']:.2f}"
        ax.text(x, 1.01, text, transform=ax.get_xaxis_transform(), ha="center", va="bottom", size=8)
    ax.axhline(0, color="grey", linestyle=":", linewidth=1)
    ax.set_xticks(
        range(len(comparison)), comparison.model, rotation=25, ha="right", rotation_mode="anchor"
    )
    ax.set_ylabel(f"Δ{'LL' if measure == 'loglik' else 'AICc'} from {reference}\n(higher is worse)")
    ax.use_sticky_edges = False
    return figure


@styled
def recovered_parameters(values: pd.DataFrame, summary: pd.DataFrame) -> Figure:
    figure, axes = panels(len(summary), 4, (2.3, 2.2), sharey=False)
    for ax, row in zip(axes, summary.itertuples(), strict=True):
        own = values[values.parameter == row.parameter]
        ax.plot(own.true, own.fitted, "o", color=COLOURS[4 if row.poor else 0], ms=3, alpha=0.6)
        ax.plot(*[[own.true.min(), own.true.max()]] * 2, color="grey", linestyle=":", linewidth=1)
        if split_condition(row.parameter)[0] == "alpha":
            # Logarithmic, but with room for a fitted rate of zero.
            ax.set_xscale("symlog", linthresh=0.001, linscale=0.4)
            ax.set_yscale("symlog", linthresh=0.001, linscale=0.4)
            for axis in (ax.xaxis, ax.yaxis):
                axis.set_major_formatter("{x:g}")
        ax.set_title(
            f"{row.parameter}, ρ = {row.rho:.2f}" if pd.notna(row.rho) else row.parameter, size=9
        )
    figure.supxlabel("True", size=9)
    figure.supylabel("Fitted", size=9)
    return figure


@styled
def trade_offs(pairs: pd.DataFrame) -> Figure:
    table = pairs.pivot(index="parameter", columns="other", values="rho")
    figure, (ax,) = panels(1, size=(2 + 0.36 * len(table), 1.2 + 0.36 * len(table)))
    heat_map(ax, table, "RdBu_r", -1, 1, "z.1f")
    return figure


@styled
def confusion(recovery: pd.DataFrame) -> Figure:
    figure, axes = panels(2, size=(4.6, 4.2))
    order = recovery.generating.unique()
    titles = {
        "confusion": "Confusion: P(best | generating)",
        "inversion": "Inversion: P(generating | best)",
    }
    for ax, (measure, title) in zip(axes, titles.items(), strict=True):
        table = recovery.pivot(index="generating", columns="best", values=measure).loc[order, order]
        heat_map(ax, table, "Blues", 0, 1, ".2f")
        ax.set(title=title, xlabel="Best by AICc")
    axes[0].set_ylabel("Generating model")
    return figure
