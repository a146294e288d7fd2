"""Fitting models to each person, and checking what the fitted models predict."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from analysis.loading.selection import one_dataset
from analysis.modelling.fits import SUMMARY, parameter_columns
from analysis.modelling.fitting import informed_starts, maximise
from analysis.modelling.model_selection import with_criteria
from analysis.modelling.parallel import Workers, run_tasks
from analysis.rlwm import kernel
from analysis.rlwm.behaviour import CELL, cell_means, learning_curves
from analysis.rlwm.likelihood import Choices, Problem
from analysis.rlwm.models import MODELS, Model, get_model
from conditions.errors import InputError
from conditions.rlwm.columns import CONDITIONS
from conditions.rlwm.protocol import Cell
from conditions.rlwm.rows import in_order
from conditions.tables.frames import grouped, records

MAX_STARTS = 10_000

Models = Sequence[str | Model] | str | Model


def fit(
    trials: pd.DataFrame,
    models: Models | None = None,
    *,
    starts: int = 20,
    test_phase: bool = False,
    interaction: bool = False,
    seed: int = 0,
    workers: Workers | None = None,
) -> pd.DataFrame:
    """Fit models to each participant by maximum likelihood.

    Parameters
    ----------
    trials
        One data set, from `analysis.load_trials`.
    models
        Names such as ``wm_decay`` or ``rlwm+alpha_neg``, or `Model` objects. By default, every
        model in the table that the data can identify.
    starts
        Starting points per fit.
    test_phase
        Fit the test phase jointly with learning.
    interaction
        Let working memory contribute to the prediction error.
    seed
        Decides the starting points.
    workers
        Where to run; by default on every core.

    Returns
    -------
    pandas.DataFrame
        A row per participant and model, with a column per parameter. Someone whose own trials
        cannot identify a model has no row for it.
    """
    if not 1 <= starts <= MAX_STARTS:
        raise InputError(f"The number of starts must be from 1 to {MAX_STARTS:,}.")
    if test_phase and not (trials.phase == "test").any():
        raise InputError("The test phase cannot be fitted: these data have no test trials.")
    chosen = resolve(models or list(MODELS), test_phase=test_phase, interaction=interaction)
    any_test = any(model.test_phase for model in chosen)
    people = choices_by_person(trials if any_test else trials[trials.phase == "learning"])
    labels = {name: trials[name].iloc[0] for name in ("experiment", "source") if name in trials}

    rows, tasks = [], []
    for model in chosen:
        problems = {person: Problem.of(choices, model) for person, choices in people.items()}
        faults = {person: _fault(model, problem) for person, problem in problems.items()}
        if models and all(faults.values()):
            raise InputError(
                f"These data cannot identify {model.name}: {next(iter(faults.values()))}."
            )
        for person in (person for person, fault in faults.items() if not fault):
            switches = {"test_phase": model.test_phase, "interaction": model.interaction}
            rows.append({**labels, "participant": person, "model": model.name, **switches})
            tasks.append((problems[person], starts, seed))
    if not tasks:
        raise InputError("These data have too few answered trials to identify any model.")
    results = run_tasks(fit_problem, tasks, workers, "Fitting")
    fits = with_criteria(
        pd.DataFrame([row | result for row, result in zip(rows, results, strict=True)])
    )
    return fits[[name for name in SUMMARY if name in fits] + sorted(parameter_columns(fits))]


def fit_problem(problem: Problem, starts: int, seed: int) -> dict[str, Any]:
    """Fit one person and model, one condition at a time where they share no parameter."""
    parts = [
        maximise(part.objective(), part.layout.parameters, starts, seed)
        for part in problem.independent_parts()
    ]
    return {
        "loglik": sum(part.loglik for part in parts),
        "n_trials": problem.choices.n_scored,
        "n_params": len(problem.layout.parameters),
        "starts": starts,
        "starts_agreeing": min(part.starts_agreeing for part in parts),
        "on_bound": " ".join(name for part in parts for name in part.on_bound),
        **{name: value for part in parts for name, value in part.values.items()},
    }


def predictive_check(
    trials: pd.DataFrame, fits: pd.DataFrame, models: Models = (), *, runs: int = 20, seed: int = 0
) -> pd.DataFrame:
    """Set each model's predictions beside the data.

    Every person's fitted model plays their own trial order ``runs`` times from the start, making
    its own choices. Learning rows are by ``iteration``; a model fitted to the test phase also
    has a test row per cell. ``models`` supplies any `Model` objects that have no name in the table.
    """
    trials = in_order(trials)
    declared = {model.name: model for model in resolve(models)}
    people, rng, tables = choices_by_person(trials), np.random.default_rng(seed), []
    for (name, test_phase, interaction), own in grouped(
        fits, ["model", "test_phase", "interaction"], sort=False
    ):
        model = get_model(declared.get(name, name), test_phase=test_phase, interaction=interaction)
        fitted = {values["participant"]: values for values in records(own)}
        chances = []
        for person in (person for person in people if person in fitted):
            problem = Problem.of(people[person], model)
            actions = problem.simulate(fitted[person], runs, rng)
            chances.append(
                (actions == problem.choices.trials[:, kernel.CORRECT_ACTION]).mean(axis=0)
            )
        rows = trials[trials.participant.isin(fitted) & (test_phase | (trials.phase == "learning"))]
        predicted = rows.assign(
            correct=np.where(rows.action.isna(), np.nan, np.concatenate(chances))
        )
        table = _accuracy(rows, "observed").join(_accuracy(predicted, "predicted"))
        tables.append(table.reset_index().assign(model=name))
    table = pd.concat(tables, ignore_index=True)
    return table[["model", *table.columns[:-1]]]


def resolve(models: Models, **switches: bool) -> list[Model]:
    listed = [models] if isinstance(models, str | Model) else models
    resolved = [get_model(model, **switches) for model in listed]
    names = [model.name for model in resolved]
    if twice := [name for name in names if names.count(name) > 1]:
        raise InputError(f"Two of the models are named {twice[0]}.")
    return resolved


def identifiable(planned: pd.DataFrame, models: Iterable[Model]) -> list[Model]:
    """Keep the models that the first participant's planned trials could identify."""
    first = planned[planned.analysed & (planned.participant == planned.participant.iloc[0])]
    choices = Choices.of(first)
    return [model for model in models if not _fault(model, Problem.of(choices, model))]


def choices_by_person(trials: pd.DataFrame) -> dict[Any, Choices]:
    people = in_order(one_dataset(trials)).groupby("participant")
    return {person: Choices.of(rows) for person, rows in people}


def _accuracy(trials: pd.DataFrame, name: str) -> pd.DataFrame:
    curves = learning_curves(trials).assign(phase="learning")
    curves = curves.rename(columns={"accuracy_mean": name, "accuracy_sem": f"{name}_sem"})
    if (trials.phase == "test").any():
        people = cell_means(trials, "test").groupby(CELL).accuracy
        test = pd.DataFrame({name: people.mean(), f"{name}_sem": people.sem()})
        curves = pd.concat([curves, test.reset_index().assign(phase="test")])
    return curves.set_index(["phase", *CELL, "iteration"])[[name, f"{name}_sem"]]


def _fault(model: Model, problem: Problem) -> str | None:
    """Say why one person's trials cannot identify a model, if they cannot."""
    choices, parameters = problem.choices, problem.layout.parameters
    if not parameters:
        return "it has no free parameter"
    if choices.n_scored <= len(parameters) + 1:
        return f"it has {len(parameters)} parameters, and there are {choices.n_scored} answers"
    if model.test_phase and not choices.trials[:, kernel.IS_TEST].any():
        return "there are no test trials"
    if model.test_phase and model.fills["alpha"] == 0:
        return "it learns no values that last until the test"
    every_cell = [Cell(condition, size) for condition in CONDITIONS for size in (2, 6)]
    for term in kernel.SLOTS:
        if _differs(model, term, every_cell) and not _differs(model, term, choices.cells):
            return f"its {term} differs between conditions, and the data have none to compare"
    objective = problem.objective()
    slopes = [objective(start)[1] for start in informed_starts(parameters.values(), 3, 0)]
    if inert := [
        name for name, used in zip(parameters, np.any(slopes, axis=0), strict=True) if not used
    ]:
        return f"{', '.join(inert)} would have no effect on the likelihood"
    return None


def _differs(model: Model, term: str, cells: Iterable[Cell]) -> bool:
    conditions, sizes = map(set, zip(*cells, strict=True))
    return any(len({model.fill(term, c, size) for c in conditions}) > 1 for size in sizes)
