"""Whether fitting finds the parameters and the model that made the data."""

import zlib
from collections.abc import Callable, Mapping

import numpy as np
import pandas as pd

from analysis.modelling.fits import parameter_columns
from conditions.tables.frames import grouped

POOR = 0.7
"""A parameter whose rank correlation with the truth is lower is said to recover poorly."""


Generate = Callable[[tuple[int, int]], tuple[pd.DataFrame, pd.DataFrame]]
"""From a seed, one model's simulated trials, and a row of true parameters per participant."""


def recover(
    generators: Mapping[str, Generate], fit: Callable[[pd.DataFrame], pd.DataFrame], seed: int
) -> pd.DataFrame:
    """Simulate people from each named model, and have ``fit`` fit every model to all of them.

    Returns the fits, with the ``generating`` model and, where that is the fitted one, each
    parameter's ``true_`` value.
    """
    simulated, truths = [], []
    for name, generate in generators.items():
        trials, truth = generate((seed, zlib.crc32(name.encode())))
        simulated.append(trials.assign(participant=f"{name}/" + trials.participant))
        truth = truth.set_index(f"{name}/" + truth.pop("participant")).add_prefix("true_")
        truths.append(truth.reset_index().assign(model=name))
    found = fit(pd.concat(simulated))
    found.insert(2, "generating", found.participant.str.rpartition("/")[0])
    return found.merge(pd.concat(truths), how="left", on=["participant", "model"])


def true_and_fitted(recovered: pd.DataFrame) -> pd.DataFrame:
    """Return a row per person and parameter of the model that generated them."""
    parts = []
    for model, own in grouped(
        recovered[recovered.model == recovered.generating], "model", sort=False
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
    for (model, parameter), own in grouped(
        true_and_fitted(recovered), ["model", "parameter"], sort=False
    ):
        error, pair = own.fitted - own.true, own[["true", "fitted"]]
        rows.append(
            {
                "model": model,
                "parameter": parameter,
                "n": len(own),
                "r": pair.corr("pearson").loc["true", "fitted"],
                "rho": pair.corr("spearman").loc["true", "fitted"],
                "bias": error.mean(),
                "median_bias": error.median(),
                "rmse": np.sqrt((error**2).mean()),
            }
        )
    table = pd.DataFrame(rows)
    return table.assign(poor=~(table.rho >= POOR))


def trade_offs(recovered: pd.DataFrame) -> pd.DataFrame:
    """Return the rank correlation between the errors of each pair of parameters."""
    values, parts = true_and_fitted(recovered), []
    for model, own in values.assign(error=values.fitted - values.true).groupby("model", sort=False):
        errors = own.pivot(index="participant", columns="parameter", values="error")
        pairs = errors.corr("spearman").rename_axis(columns="other")
        long = pd.Series(pairs.stack(), name="rho")
        parts.append(long.reset_index().assign(model=model))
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
