"""Commands on recorded data."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from analysis.commands.options import (
    DataArgument,
    ExclusionsOption,
    JobsOption,
    MappingOption,
    ModelsOption,
    OnlyOption,
    PilotsOption,
    PoolOption,
    SchedulerOption,
    SeedOption,
    StartsOption,
    TestPhaseOption,
    workers_for,
)
from conditions.console import OutOption, StudyOption, print_table, split
from conditions.errors import InputError

if TYPE_CHECKING:
    from analysis.loading.dataset import Dataset


def analyze(
    path: DataArgument,
    out: OutOption = Path("cuelab-analysis"),
    experiment: OnlyOption = None,
    mapping: MappingOption = None,
    exclusions: ExclusionsOption = None,
    pilots: PilotsOption = False,
    pool: PoolOption = False,
) -> None:
    """Report the papers' behavioural statistics and figures."""
    from analysis.report.chapters import dataset_chapter
    from analysis.report.write import write_report

    datasets = _load(path, experiment, mapping, exclusions, pilots, pool)
    print("Report:", write_report("Results", list(map(dataset_chapter, datasets)), out))
    if any(dataset.paradigm == "rlwm" and len(dataset.trials) for dataset in datasets):
        print("To fit the models, run cuelab fit on the same data.")


def fit(
    path: DataArgument,
    out: OutOption = Path("cuelab-analysis"),
    models: ModelsOption = "",
    starts: StartsOption = 20,
    test_phase: TestPhaseOption = False,
    interaction: Annotated[
        bool, typer.Option("--interaction", help="Let WM into the prediction error.")
    ] = False,
    experiment: OnlyOption = None,
    mapping: MappingOption = None,
    exclusions: ExclusionsOption = None,
    pilots: PilotsOption = False,
    pool: PoolOption = False,
    seed: SeedOption = 0,
    jobs: JobsOption = -1,
    scheduler: SchedulerOption = None,
) -> None:
    """Fit and compare the RLWM models: by default, all that the data can identify."""
    import pandas as pd

    from analysis.report.chapters import dataset_chapter
    from analysis.report.write import write_report
    from analysis.rlwm import fits, model_sections
    from analysis.rlwm.models import MODELS
    from conditions.tables import write_table

    names = [model.name for model in fits.resolve(split(models))]
    datasets = _load(path, experiment, mapping, exclusions, pilots, pool)
    fittable = [d for d in datasets if d.paradigm == "rlwm" and len(d.trials)]
    if not fittable:
        raise InputError(
            "There are no RLWM trials to fit. For summation, see cuelab analyze and predict."
        )
    for dataset in fittable:
        if test_phase and not (dataset.trials.phase == "test").any():
            raise InputError(
                f"{dataset.experiment} has no test phase. Drop --test-phase, or choose an "
                "--experiment."
            )
    workers = workers_for(jobs, scheduler, out)
    tables = [
        fits.fit(
            dataset.trials,
            names,
            test_phase=test_phase,
            interaction=interaction,
            starts=starts,
            seed=seed,
            workers=workers,
        )
        for dataset in fittable
    ]
    everything = pd.concat(tables, ignore_index=True)
    write_table(out / "fits.csv", everything)
    sections = {
        dataset.title: model_sections.fit_sections(dataset.trials, table, names or list(MODELS))
        for dataset, table in zip(fittable, tables, strict=True)
    }
    chapters = [dataset_chapter(dataset, sections.get(dataset.title, ())) for dataset in datasets]
    chapters += model_sections.between_experiments(everything)
    print("Fits:", out / "fits.csv")
    print("Report:", write_report("Results and model fits", chapters, out))


def bids(out: OutOption = Path("cuelab-bids"), study: StudyOption = None) -> None:
    """Export a study as BIDS, without pilots, PC names or dates."""
    from analysis.report.bids import export_bids

    participants = export_bids(study, out)
    print_table(
        "Exported", participants.value_counts(["experiment", "source", "state"]).reset_index()
    )
    print("BIDS data set:", out)


def _load(
    path: Path,
    experiment: str | None,
    mapping: Path | None,
    exclusions: Path | None,
    pilots: bool,
    pool: bool,
) -> list["Dataset"]:
    from analysis.loading.load import load_datasets
    from analysis.report.chapters import summary

    datasets = load_datasets(
        path,
        experiment=experiment,
        mapping=mapping,
        exclusions=exclusions,
        pilots=pilots,
        pool=pool,
    )
    for dataset in datasets:
        print(f"{dataset.title}. {summary(dataset)}")
        for warning in dataset.warnings:
            print("  Warning:", warning)
    return datasets
