"""Power of the RLWM experiments."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from analysis.modelling.model_selection import select_models, with_criteria
from analysis.modelling.parallel import Workers
from analysis.modelling.power import Finding, checked_sizes, estimate_power
from analysis.rlwm.behaviour import cell_means, wide
from analysis.rlwm.fits import choices_by_person, fit_problem, identifiable
from analysis.rlwm.likelihood import Problem
from analysis.rlwm.models import MAIN, get_model
from analysis.rlwm.population import DEFAULT_MODEL
from analysis.rlwm.simulation import Population, first_plans, play, rlwm_materials
from analysis.stats.anova import anova
from analysis.stats.t_tests import ALPHA
from conditions.errors import InputError
from conditions.paradigm import Materials
from conditions.rlwm.paradigm import RLWM
from conditions.rlwm.plan import RlwmSetup
from conditions.rlwm.protocol import RlwmProtocol
from conditions.tables.frames import named_rows

MODEL_WINS = "generating model has the highest pxp"


def power(
    experiment: str,
    sizes: Sequence[int],
    studies: int = 100,
    *,
    effect: float = 1,
    model: str | None = None,
    fits: Path | str | None = None,
    fit_models: bool = True,
    starts: int = 20,
    study: Path | str | None = None,
    seed: int = 0,
    workers: Workers | None = None,
) -> pd.DataFrame:
    """Estimate how often a study of each size finds each effect on accuracy, and the right model.

    Parameters
    ----------
    sizes
        People recruited. The protocol's early stop and exclusion rule then apply.
    studies
        Simulated studies, each with new people. A smaller size takes a study's first people.
    effect
        Scales the differences between conditions, from 1 (the model's own) to 0 (none).
    model, fits
        The generating model, and a ``fits.csv`` to take its parameters from.
    fit_models
        Also fit it and the paper's six to everyone, which takes nearly all of the time.
    """
    materials, sizes = rlwm_materials(study, experiment), checked_sizes(sizes, effect)
    population = Population.of(materials, model, fits)
    planned = first_plans(materials, sizes[-1])
    planned = planned[planned.phase == "learning"]
    generating = get_model(model or DEFAULT_MODEL)
    rivals = [generating, *(rival for rival in MAIN if rival.name != generating.name)]
    names = [rival.name for rival in identifiable(planned, rivals)] if fit_models else []
    if names[:1] != [generating.name] or len(names) < 2:
        names = []
    if len(materials.setup.protocol.learning.cells) < 2:
        raise InputError("This protocol has one set size and one condition, so no effect to find.")
    design = (materials, planned, generating.name, population.fits, effect, names, starts)
    return estimate_power(_rlwm_study, design, sizes, studies, seed, workers)


def _rlwm_study(
    materials: Materials[RlwmSetup],
    planned: pd.DataFrame,
    generating: str,
    fits: pd.DataFrame | None,
    effect: float,
    models: list[str],
    starts: int,
    sizes: list[int],
    seed: Sequence[int],
) -> list[Finding]:
    rng, ids = np.random.default_rng(seed), planned.participant.unique()
    population = Population.of(materials, generating, None)
    people = Population(population.model, population.cells, fits).draw(len(ids), rng)
    trials = play(planned, population.model, people, rng, effect)
    setup = materials.setup
    trials = _without_early_stops(trials, setup.protocol)
    trials = RLWM.rules(setup, setup.protocol, unchanged=True).apply(trials).trials

    # Laid out from the plan, so that the effects are known even if everyone was excluded.
    cells = wide(cell_means(planned[planned.analysed].assign(correct=np.nan)), "accuracy")
    evidence = pd.DataFrame(np.nan, ids, models)
    if len(trials):
        cells.update(wide(cell_means(trials), "accuracy"))
    if len(trials) and models:
        for person, choices in choices_by_person(trials).items():
            results = [
                fit_problem(Problem.of(choices, get_model(name)), starts, 0) for name in models
            ]
            evidence.loc[person] = -with_criteria(pd.DataFrame(results)).aicc.to_numpy() / 2

    findings = []
    for size in sizes:
        kept = cells.loc[ids[:size]].dropna()
        tests = anova(kept, intervals=False)
        findings += [
            Finding(size, len(kept), test.effect, bool(test.p < ALPHA))
            for test in named_rows(tests)
        ]
        if models:
            own = evidence.loc[kept.index].to_numpy()
            wins = len(own) > 0 and select_models(own).pxp.argmax() == 0
            findings.append(Finding(size, len(kept), MODEL_WINS, bool(wins)))
    return findings


def _without_early_stops(trials: pd.DataFrame, protocol: RlwmProtocol) -> pd.DataFrame:
    if protocol.early_stop is None:
        return trials
    for block in protocol.early_stop.after_blocks:
        so_far = trials[trials.block <= block].groupby("participant").correct
        counts = named_rows(so_far.agg(n_correct="sum", n_answered="count").reset_index())
        stopped = [
            c.participant for c in counts if protocol.stops_after(block, c.n_correct, c.n_answered)
        ]
        trials = trials[~trials.participant.isin(stopped)]
    return trials
