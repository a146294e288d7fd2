"""What the commands do with ratings: the statistics and the simulated people of the paper."""

from pathlib import Path

from analysis.associative.simulation import full_shares, make_learners
from analysis.loading.dataset import Dataset
from analysis.modelling.parallel import Workers
from analysis.paradigm import Analysis, Assumptions, People, PowerOptions, Simulated
from analysis.report.document import Section
from analysis.summation.sample_size import power
from analysis.summation.sections import summation_sections
from conditions.associative.plan import AssociativeSetup
from conditions.paradigm import Materials
from conditions.study.folder import Study
from conditions.study.materials import load_materials


class SummationAnalysis(Analysis):
    def sections(self, dataset: Dataset) -> list[Section]:
        return summation_sections(dataset)

    def people(
        self, materials: Materials[AssociativeSetup], n: int, assumed: Assumptions, seed: int
    ) -> People:
        assumed.refuse(materials.setup.experiment, "fits", "model_file")
        return People(*make_learners(materials.setup, n, seed, assumed.model, assumed.full_share))

    def power(
        self,
        study: Path | None,
        experiment: str,
        assumed: Assumptions,
        options: PowerOptions,
        workers: Workers,
    ) -> Simulated:
        assumed.refuse(experiment, "model", "fits", "model_file")
        table = power(
            experiment,
            options.sizes,
            options.studies,
            effect=options.effect,
            full_share=assumed.full_share,
            study=study,
            seed=options.seed,
            workers=workers,
        )
        setup = load_materials(Study.or_shipped(study), experiment).setup
        shares = full_shares(setup, assumed.full_share)
        listed = ", ".join(f"{group} {options.effect * share:g}" for group, share in shares.items())
        words = (
            "People subsample, and so rate AB like one summand, or sample fully, and so sum. The "
            f"share who sample fully is: {listed}. Differences between trained outcomes are as "
            "the design has them."
        )
        return Simulated(table, words)
