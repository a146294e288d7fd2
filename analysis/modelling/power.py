"""How often simulated studies find each effect."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import pandas as pd
from scipy import stats

from analysis.modelling.parallel import Workers, run_tasks
from conditions.errors import InputError
from conditions.tables.frames import grouped

MAX_SIZE = 2000
MAX_STUDIES = 100_000


class Finding(NamedTuple):
    size: int
    """People recruited."""
    kept: int
    effect: str
    found: bool


def estimate_power(
    run_study: Callable[..., list[Finding]],
    design: tuple[Any, ...],
    sizes: Sequence[int],
    studies: int,
    seed: int,
    workers: Workers | None,
) -> pd.DataFrame:
    """Call ``run_study(*design, sizes, seed)`` once per study, and tally its findings.

    ``low`` and ``high`` are Wilson's 95% interval for the Monte Carlo error. A test that cannot
    be run counts as not found.
    """
    if not 1 <= studies <= MAX_STUDIES:
        raise InputError(f"The number of studies must be from 1 to {MAX_STUDIES:,}.")
    tasks = [(*design, sizes, (seed, study)) for study in range(studies)]
    results = run_tasks(run_study, tasks, workers, "Simulating studies")
    findings = pd.DataFrame(
        [finding for study in results for finding in study],
        columns=list(Finding._fields),
    )
    rows = []
    for (effect, size), tally in grouped(findings, ["effect", "size"], sort=False):
        found = int(tally.found.sum())
        low, high = stats.binomtest(found, studies).proportion_ci(method="wilson")
        rows.append((effect, size, studies, found / studies, low, high, size - tally.kept.mean()))
    table = pd.DataFrame(
        rows, columns=["effect", "size", "studies", "power", "low", "high", "mean_excluded"]
    )
    order = {effect: place for place, effect in enumerate(table.effect.unique())}
    table = table.sort_values("effect", key=lambda effects: effects.map(order), kind="stable")
    return table.reset_index(drop=True).assign(source="simulated")


def checked_sizes(sizes: Sequence[int], effect: float) -> list[int]:
    if not sizes or not all(2 <= size <= MAX_SIZE for size in sizes):
        raise InputError(f"Sample sizes must be from 2 to {MAX_SIZE}.")
    if not 0 <= effect <= 1:
        raise InputError("The effect must be from 0 (none) to 1 (as assumed).")
    return sorted(set(sizes))
