"""Whether fitting finds the parameters and the model that made the data."""

import zlib
from pathlib import Path

import numpy as np
import pandas as pd

from analysis.inference.parallel import Workers
from analysis.rlwm.fits import Models, fit, identifiable, parameter_columns, resolve
from analysis.rlwm.models import MAIN, RLWM
from analysis.rlwm.simulation import Population, first_plans, simulate_on
from conditions.materials import load_materials
from conditions.study import Study

POOR = 0.7
"""A parameter whose rank correlation with the truth is lower is said to recover poorly."""


def recover(
    experiment: str,
    participants: int = 50,
    *,
    models: Models | None = None,
    fits: Path | str | None = None,
    study: Path | str | None = None,
    starts: int = 20,
    test_phase: bool = False,
    seed: int = 0,
    workers: Workers | None = None,
) -> pd.DataFrame:
    """Simulate people from each model on a study's plans, and fit every model to each.

    ``models`` are by default those of the paper's six that the protocol can identify, or else
    ``rlwm``. The other parameters are those of `simulate_trials` and `fit`.

    Returns the fits, with the ``generating`` model and, where that is the fitted one, each
    parameter's ``true_`` value.
    """
    materials = load_materials(Study.or_shipped(study), experiment)
    planned = first_plans(materials, participants)
    chosen = resolve(models) if models else identifiable(planned, MAIN) or [RLWM]
    populations = {model.name: Population.of(materials, model, fits) for model in chosen}
    simulated, truths = [], []
    for name, population in populations.items():
        trials, truth = simulate_on(planned, population, (seed, zlib.crc32(name.encode())))
        simulated.append(trials.assign(participant=f"{name}/" + trials.participant))
        truth = truth.set_index(f"{name}/" + truth.pop("participant")).add_prefix("true_")
        truths.append(truth.reset_index().assign(model=name))
    found = fit(
        pd.concat(simulated),
        chosen,
        starts=starts,
        test_phase=test_phase,
        seed=seed,
        workers=workers,
    )
    found.insert(2, "generating", found.participant.str.rpartition("/")[0])
    return found.merge(pd.concat(truths), how="left", on=["participant", "model"])


def true_and_fitted(recovered: pd.DataFrame) -> pd.DataFrame:
    """Return a row per person and parameter of the model that generated them."""
    parts = []
    for model, own in recovered[recovered.model == recovered.generating].groupby(
        "model", sort=False
    ):
        for name in (name for name in parameter_columns(own) if f"true_{name}" in own):
            pairs = {
                "participant": own.participant,
                "true": own[f"true_{name}"],
                "fitted": own[name],
            }
            parts.append(pd.DataFrame({"model": model, "parameter": name, **pairs}))
    return pd.concat(parts, ignore_index=True)


def parameter_recovery(recovered: pd.DataFrame) -> pd.DataFrame:
    """Return each parameter's Pearson ``r`` and Spearman ``rho`` with the truth, and its bias."""
    rows = []
    for (model, parameter), own in true_and_fitted(recovered).groupby(
        ["model", "parameter"], sort=False
    ):
        error, pair = own.fitted - own.true, own[["true", "fitted"]]
        r, rho = (pair.corr(method).iloc[0, 1] for method in ("pearson", "spearman"))
        rows.append(
            (
                model,
                parameter,
                len(own),
                r,
                rho,
                error.mean(),
                error.median(),
                np.sqrt((error**2).mean()),
            )
        )
    table = pd.DataFrame(
        rows, columns=["model", "parameter", "n", "r", "rho", "bias", "median_bias", "rmse"]
    )
    return table.assign(poor=~(table.rho >= POOR))


def trade_offs(recovered: pd.DataFrame) -> pd.DataFrame:
    """Return the rank correlation between the errors of each pair of parameters."""
    values, parts = true_and_fitted(recovered), []
    for model, own in values.assign(error=values.fitted - values.true).groupby("model", sort=False):
        errors = own.pivot(index="participant", columns="parameter", values="error")
        pairs = errors.corr("spearman").rename_axis(columns="other").stack().rename("rho")
        parts.append(pairs.reset_index().assign(model=model))
    return pd.concat(parts, ignore_index=True)[["model", "parameter", "other", "rho"]]


def model_recovery(recovered: pd.DataFrame) -> pd.DataFrame:
    """Count how often each model has the lowest AICc for each generating model.

    ``confusion`` is P(best | generating), and ``inversion`` is P(generating | best). Models that
    tie for a person, as nested ones do, share that person equally.
    """
    lowest = recovered.aicc <= recovered.groupby("participant").aicc.transform("min") + 1e-3
    wins = recovered.assign(people=lowest / lowest.groupby(recovered.participant).transform("sum"))
    models = recovered.model.unique()
    pairs = pd.MultiIndex.from_product([models, models], names=["generating", "best"])
    people = wins.groupby(["generating", "model"]).people.sum().reindex(pairs, fill_value=0)
    return pd.DataFrame(
        {
            "people": people,
            "confusion": people / people.groupby("generating").transform("sum"),
            "inversion": people / people.groupby("best").transform("sum"),
        }
    ).reset_index()
