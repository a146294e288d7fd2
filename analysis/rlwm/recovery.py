"""Recovery of the RLWM models on a study's own plans."""

from functools import partial
from pathlib import Path

import pandas as pd

from analysis.modelling import recovery
from analysis.modelling.parallel import Workers
from analysis.modelling.recovery import model_recovery, parameter_recovery
from analysis.rlwm.fits import fit, identifiable
from analysis.rlwm.models.names import Models, load_models, resolve
from analysis.rlwm.models.suited import Design
from analysis.rlwm.simulation import Population, first_plans, rlwm_materials, simulate_on

__all__ = ["model_recovery", "parameter_recovery", "recover"]


def recover(
    experiment: str,
    participants: int = 50,
    *,
    models: Models | None = None,
    model_file: Path | str | None = None,
    fits: Path | str | None = None,
    study: Path | str | None = None,
    starts: int = 20,
    test_phase: bool = False,
    seed: int = 0,
    workers: Workers | None = None,
) -> pd.DataFrame:
    """Simulate people from each model on a study's plans, and fit every model to each.

    ``models`` are by default those in ``model_file``, or with none the rivals that suit the
    protocol, such as the paper's six. The other parameters are those of `simulate_trials` and
    `fit`.

    Returns the fits, with the ``generating`` model and, where that is the fitted one, each
    parameter's ``true_`` value.
    """
    materials = rlwm_materials(study, experiment)
    planned = first_plans(materials, participants)
    own, design = load_models(model_file), Design.of_protocol(materials.setup.protocol.learning)
    chosen = resolve(models or list(own.values()), own)
    chosen = chosen or identifiable(planned, design.rivals()) or resolve("rlwm")
    generators = {
        model.name: partial(simulate_on, planned, Population.of(materials, model, fits))
        for model in chosen
    }
    fit_all = partial(
        fit, models=chosen, starts=starts, test_phase=test_phase, seed=seed, workers=workers
    )
    return recovery.recover(generators, fit_all, seed)
