"""What the commands do with RLWM. Models are imported when needed, since numba starts slowly."""

from pathlib import Path

import pandas as pd

from analysis.loading.dataset import Dataset
from analysis.modelling.parallel import Workers
from analysis.paradigm import Analysis, Assumptions, FitOptions, People, PowerOptions, Simulated
from analysis.report.document import Section
from analysis.rlwm.sections import rlwm_sections
from conditions.errors import InputError
from conditions.paradigm import Materials
from conditions.rlwm.plan import RlwmSetup


class RlwmAnalysis(Analysis):
    has_models = True

    def sections(self, dataset: Dataset) -> list[Section]:
        return rlwm_sections(dataset)

    def people(
        self, materials: Materials[RlwmSetup], n: int, assumed: Assumptions, seed: int
    ) -> People:
        from analysis.rlwm.simulation import make_learners

        assumed.refuse(materials.setup.experiment, "full_share")
        return People(*make_learners(materials, n, seed, assumed.model, assumed.fits))

    def check_fit(self, dataset: Dataset, options: FitOptions) -> None:
        from analysis.rlwm.fits import resolve

        resolve(options.models)
        if options.test_phase and not (dataset.trials.phase == "test").any():
            raise InputError(
                f"{dataset.experiment} has no test phase. Drop --test-phase, or choose an "
                "--experiment."
            )

    def fit(self, dataset: Dataset, options: FitOptions, workers: Workers) -> pd.DataFrame:
        from analysis.rlwm.fits import fit

        return fit(
            dataset.trials,
            options.models,
            test_phase=options.test_phase,
            interaction=options.interaction,
            starts=options.starts,
            seed=options.seed,
            workers=workers,
        )

    def fit_sections(
        self, dataset: Dataset, fits: pd.DataFrame, options: FitOptions
    ) -> list[Section]:
        from analysis.rlwm.fits import resolve
        from analysis.rlwm.model_sections import fit_sections
        from analysis.rlwm.models import MODELS

        asked = [model.name for model in resolve(options.models)] or list(MODELS)
        return fit_sections(dataset.trials, fits, asked)

    def recover(
        self,
        study: Path | None,
        experiment: str,
        participants: int,
        assumed: Assumptions,
        options: FitOptions,
        workers: Workers,
    ) -> Simulated:
        from analysis.rlwm.recovery import recover

        recovered = recover(
            experiment,
            participants,
            models=options.models,
            fits=assumed.fits,
            study=study,
            starts=options.starts,
            test_phase=options.test_phase,
            seed=options.seed,
            workers=workers,
        )
        return Simulated(recovered, _parameters(assumed))

    def is_rate(self, parameter: str) -> bool:
        from analysis.rlwm.models import split_condition

        return split_condition(parameter)[0] == "alpha"

    def power(
        self,
        study: Path | None,
        experiment: str,
        assumed: Assumptions,
        options: PowerOptions,
        workers: Workers,
    ) -> Simulated:
        from analysis.rlwm.population import DEFAULT_MODEL
        from analysis.rlwm.sample_size import power

        assumed.refuse(experiment, "full_share")
        table = power(
            experiment,
            options.sizes,
            options.studies,
            effect=options.effect,
            model=assumed.model,
            fits=assumed.fits,
            fit_models=options.fit_models,
            starts=options.starts,
            study=study,
            seed=options.seed,
            workers=workers,
        )
        words = (
            f"People follow {assumed.model or DEFAULT_MODEL}, with {_parameters(assumed)}. The "
            f"differences between conditions are multiplied by {options.effect:g}. The effects are "
            "on accuracy in learning. That of set size is not scaled, since longer delays alone "
            "produce it."
        )
        return Simulated(table, words)


def _parameters(assumed: Assumptions) -> str:
    if assumed.fits:
        return f"parameters taken, a person at a time, from {Path(assumed.fits).name}"
    return "parameters drawn independently from the distributions that Yoo et al. (2023) fitted"
