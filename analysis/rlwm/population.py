"""Parameters for simulated people: drawn from published distributions, or taken from fits."""

from collections.abc import Sequence
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.stats import norm

from analysis.rlwm.likelihood import Layout
from analysis.rlwm.models import Model, split_condition
from conditions.columns import SOURCE, Column
from conditions.errors import InputError
from conditions.rlwm.protocol import Cell
from conditions.tables.faults import row_error
from conditions.tables.frames import records
from conditions.tables.reading import read_table

DEFAULT_MODEL = "rl_learning_rate"
UNFITTED_BETA_TEST = 30

# 10th, 50th and 90th percentiles for what the paper does not report. These are our choices.
_UNPUBLISHED = {
    "alpha_neg": (0.0005, 0.003, 0.02),
    "tau": (0.3, 0.65, 1),
    "interaction": (0.4, 1, 1.6),
    "zeta": (0, 0.05, 0.2),
}


def draw_people(
    model: Model,
    cells: Sequence[Cell],
    n: int,
    rng: np.random.Generator,
    fits: pd.DataFrame | None = None,
) -> pd.DataFrame:
    """Return a row of parameters for each of ``n`` people.

    Without ``fits``, each parameter is drawn on its own from a two-piece normal through the
    published 10th, 50th and 90th percentiles (on a log scale for rates), and clipped to its
    bounds. With them, every row is used once, in random order, before any is used again.
    """
    parameters = Layout.of(model, cells).parameters
    if fits is not None:
        order = np.concatenate([rng.permutation(len(fits)) for _ in range(n // len(fits) + 1)])
        return fits.iloc[order[:n]][list(parameters)].reset_index(drop=True)
    people = {}
    deviates = rng.standard_normal((n, len(parameters))).T / norm.ppf(0.9)
    for (name, bounds), z in zip(parameters.items(), deviates, strict=True):
        percentiles = _percentiles(model.name.partition("+")[0], name)
        low, middle, high = np.log(percentiles) if bounds.log_starts else percentiles
        values = middle + z * np.where(z < 0, middle - low, high - middle)
        people[name] = np.clip(
            np.exp(values) if bounds.log_starts else values, bounds.low, bounds.high
        )
    return pd.DataFrame(people)


def read_fits(path: Path | str | None, model: Model, cells: Sequence[Cell]) -> pd.DataFrame | None:
    """Read one model's rows of a ``fits.csv``, checked for use on these kinds of block."""
    if path is None:
        return None
    path, layout = Path(path), Layout.of(model, cells)
    columns = [
        Column("model", "text", "", required=True),
        SOURCE,
        *(Column(name, "flag", "") for name in ("test_phase", "interaction")),
        *(Column(name, "number", "") for name in layout.parameters),
    ]
    table = read_table(path, columns)
    named = table.model.str.lower().isin([model.name, model.name.removesuffix("+interaction")])
    rows = table[named & ((table.interaction == 1) == model.interaction)]
    if rows.empty:
        held = table.model + np.where(
            (table.interaction == 1) & ~table.model.str.contains("interaction"), "+interaction", ""
        )
        raise InputError(
            f"{path} has no fits of {model.name}. Choose a model from: {', '.join(held.unique())}."
        )
    if len(sources := sorted(set(rows.source.dropna()))) > 1:
        raise InputError(
            f"{path} mixes the fits of {' and '.join(sources)} people. Keep the rows of one source."
        )
    # People may have been fitted both with and without the test phase. Take the larger set.
    rows = max((part for _, part in rows.groupby(rows.test_phase == 1)), key=len)
    rows = rows.fillna({"beta_test": UNFITTED_BETA_TEST})
    for row, values in zip(rows.index, records(rows), strict=True):
        try:
            layout.terms(values)
        except InputError as error:
            raise row_error(path, row, str(error).rstrip(".")) from error
    return rows[list(layout.parameters)]


@cache
def _published() -> pd.DataFrame:
    """Percentiles of the fits of Yoo et al. (2023): 89 people, or 59 for the smaller models."""
    return pd.read_csv(Path(__file__).with_name("published_percentiles.csv"), encoding="utf-8")


@cache
def _percentiles(model: str, parameter: str) -> np.ndarray:
    """Prefer the model's own fits, then another's with that parameter, then the plain parameter."""
    table = _published().sort_values("model", key=lambda names: names != model, kind="stable")
    known = table.drop_duplicates("parameter").set_index("parameter")[["p10", "p50", "p90"]]
    stem, _ = split_condition(parameter)
    for name in (parameter, stem):
        if name in known.index:
            return known.loc[name].to_numpy()
    if stem in _UNPUBLISHED:
        return np.array(_UNPUBLISHED[stem])
    if stem.startswith("omega_") and stem[6:].isdigit():
        ends = known.loc[["omega_3", "omega_6"]]
        return np.array([np.interp(int(stem[6:]), [3, 6], ends[column]) for column in ends])
    raise InputError(f"Nothing is published on {parameter}. Give fitted values to simulate it.")
