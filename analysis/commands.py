"""The analyst's commands. Each imports its work when it runs, which keeps ``--help`` quick."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from conditions.console import ExperimentArgument, OutOption, StudyOption, print_table, split
from conditions.errors import InputError

if TYPE_CHECKING:
    from analysis.inference.parallel import Workers
    from analysis.loading.datasets import Dataset

DataArgument = Annotated[
    Path, typer.Argument(metavar="PATH", help="A study folder, or a CSV or .xlsx table.")
]
OnlyOption = Annotated[str | None, typer.Option(help="Use only this experiment's data.")]
MappingOption = Annotated[
    Path | None,
    typer.Option(metavar="FILE", help="YAML that translates another lab's columns and codes."),
]
ExclusionsOption = Annotated[
    Path | None,
    typer.Option(metavar="FILE", help="A table of participants to leave out, with reasons."),
]
PilotsOption = Annotated[bool, typer.Option("--pilots", help="Also analyse pilots, on their own.")]
PoolOption = Annotated[bool, typer.Option("--pool", help="Pool experiments and protocol versions.")]
ProtocolOption = Annotated[
    Path | None,
    typer.Option(metavar="DIR", help="Use this study's protocol.", show_default="the shipped one"),
]
ModelsOption = Annotated[
    str, typer.Option(metavar="A,B", help="Models by name.", show_default=False)
]
ModelOption = Annotated[
    str | None,
    typer.Option(help="The generating model.", show_default="rl_learning_rate or arbitration"),
]
FitsOption = Annotated[
    Path | None,
    typer.Option(
        metavar="FILE",
        help="RLWM: take parameters from this fits.csv.",
        show_default="published ones",
    ),
]
FullShareOption = Annotated[
    str,
    typer.Option(
        metavar="GROUP=SHARE,...",
        help="Summation: the share who sample fully.",
        show_default="extra2=0.5, others 0.1",
    ),
]
StartsOption = Annotated[int, typer.Option(help="Starting points per fit.")]
TestPhaseOption = Annotated[bool, typer.Option("--test-phase", help="Fit the test phase too.")]
SeedOption = Annotated[int, typer.Option(min=0, help="Decides every random draw.")]
JobsOption = Annotated[int, typer.Option(help="Processes to use.", show_default="one per core")]
SchedulerOption = Annotated[
    str | None, typer.Option(metavar="ADDRESS", help="Run on this Dask scheduler's workers.")
]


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
    if any(dataset.paradigm == "rlwm" for dataset in datasets):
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
                f"{dataset.experiment} has no test phase. Drop --test-phase, or choose an --experiment."
            )
    tables, sections = [], {}
    for dataset in fittable:
        table = fits.fit(
            dataset.trials,
            names,
            starts=starts,
            test_phase=test_phase,
            interaction=interaction,
            seed=seed,
            workers=_workers(jobs, scheduler, out),
        )
        tables.append(table)
        sections[id(dataset)] = model_sections.fit_sections(
            dataset.trials, table, names or list(MODELS)
        )
    everything = pd.concat(tables, ignore_index=True)
    write_table(out / "fits.csv", everything)
    chapters = [dataset_chapter(dataset, sections.get(id(dataset), ())) for dataset in datasets]
    chapters += model_sections.between_experiments(everything)
    print("Fits:", out / "fits.csv")
    print("Report:", write_report("Results and model fits", chapters, out))


def predict(
    design: Annotated[
        str,
        typer.Argument(
            help="A design such as '30A+/30AB- | A?/B?', or a preset: figures, fig7a, fig7b, fig7c, "
            "fig8, fig9, summation-exp1, summation-exp2a, summation-exp2b, rem-sweep or grouping."
        ),
    ],
    out: OutOption = Path("cuelab-prediction"),
    models: ModelsOption = "",
    runs: Annotated[int, typer.Option(help="Shuffled runs to average.")] = 80,
    seed: SeedOption = 0,
    study: ProtocolOption = None,
) -> None:
    """Show what associative models predict for a design."""
    from analysis.report.write import write_report
    from analysis.summation import presets
    from analysis.summation.sections import prediction_chapter
    from conditions.study import Study

    panels = presets.panels_for(design, Study.or_shipped(study))
    tables = [(panel, panel.predict(runs, seed, split(models))) for panel in panels]
    figures = [name for name, own in presets.FIGURES.items() if own[0] in panels]
    claims = presets.check_claims(figures, runs=runs, seed=seed)
    for panel, table in tables:
        tests = table[table.stage == "test"]
        wide = tests.pivot_table("mean", ["model", "phase"], "compound", sort=False).reset_index()
        print_table(f"{panel.name}: {panel.design}", wide.fillna(""))
    print_table("The paper's claims", claims)
    print(
        "Report:",
        write_report("Predictions", [prediction_chapter(design, tables, claims, runs)], out),
    )


def recover(
    experiment: ExperimentArgument,
    participants: Annotated[int, typer.Option(min=3, help="People per generating model.")] = 50,
    out: OutOption = Path("cuelab-recovery"),
    models: ModelsOption = "",
    fits: FitsOption = None,
    study: ProtocolOption = None,
    starts: StartsOption = 20,
    test_phase: TestPhaseOption = False,
    seed: SeedOption = 0,
    jobs: JobsOption = -1,
    scheduler: SchedulerOption = None,
) -> None:
    """Test whether the RLWM models and their parameters can be recovered."""
    from analysis.report.write import write_report
    from analysis.rlwm import recovery
    from analysis.rlwm.model_sections import recovery_chapter
    from conditions.tables import write_table

    recovered = recovery.recover(
        experiment,
        participants,
        models=split(models),
        fits=fits,
        study=study,
        starts=starts,
        test_phase=test_phase,
        seed=seed,
        workers=_workers(jobs, scheduler, out),
    )
    write_table(out / "recovery_fits.csv", recovered)
    diagonal = recovery.model_recovery(recovered).query("generating == best")
    print_table(
        "Generating model recovered (simulated)", diagonal[["generating", "people", "confusion"]]
    )
    chapter = recovery_chapter(recovered.experiment.iloc[0], recovered, _population(fits))
    print("Report:", write_report("Recovery", [chapter], out))


def power(
    experiment: ExperimentArgument,
    sizes: Annotated[
        str, typer.Option(metavar="N,N", help="People recruited, over all groups.")
    ] = "15,30,60",
    studies: Annotated[int, typer.Option(help="Simulated studies.")] = 100,
    out: OutOption = Path("cuelab-power"),
    effect: Annotated[
        float, typer.Option(help="Scale the assumed effect, from 0 (none) to 1.")
    ] = 1,
    model: Annotated[
        str | None,
        typer.Option(help="RLWM: the generating model.", show_default="rl_learning_rate"),
    ] = None,
    fits: FitsOption = None,
    no_fit: Annotated[
        bool, typer.Option("--no-fit", help="RLWM: skip the slow model comparison.")
    ] = False,
    starts: StartsOption = 20,
    full_share: FullShareOption = "",
    study: ProtocolOption = None,
    seed: SeedOption = 0,
    jobs: JobsOption = -1,
    scheduler: SchedulerOption = None,
) -> None:
    """Estimate how often studies of several sizes find each effect."""
    from analysis import rlwm, summation
    from analysis.report.power import power_chapter
    from analysis.report.write import write_report
    from analysis.rlwm.population import DEFAULT_MODEL
    from analysis.summation.simulation import full_shares
    from conditions.materials import load_materials
    from conditions.study import Study

    if not all(size.isdecimal() for size in split(sizes)):
        raise InputError(f"--sizes takes whole numbers such as 20,40, not '{sizes}'.")
    counts, workers = list(map(int, split(sizes))), _workers(jobs, scheduler, out)
    setup = load_materials(Study.or_shipped(study), experiment).setup
    if setup.paradigm == "rlwm":
        refuse_options(setup.experiment, full_share=full_share)
        table = rlwm.power(
            experiment,
            counts,
            studies,
            effect=effect,
            model=model,
            fits=fits,
            fit_models=not no_fit,
            starts=starts,
            study=study,
            seed=seed,
            workers=workers,
        )
        assumed = (
            f"People follow {model or DEFAULT_MODEL}, with {_population(fits)}. The differences between "
            f"conditions are multiplied by {effect:g}. The effects are on accuracy in learning. That of set "
            "size is not scaled, since longer delays alone produce it."
        )
    else:
        refuse_options(setup.experiment, model=model, fits=fits)
        given = shares(full_share)
        table = summation.power(
            experiment,
            counts,
            studies,
            effect=effect,
            full_share=given,
            study=study,
            seed=seed,
            workers=workers,
        )
        listed = ", ".join(
            f"{group} {effect * share:g}" for group, share in full_shares(setup, given).items()
        )
        assumed = (
            "People subsample, and so rate AB like one summand, or sample fully, and so sum. The share who "
            f"sample fully is: {listed}. Differences between trained outcomes are as the design has them."
        )
    print(assumed)
    print_table("Power (simulated)", table.drop(columns="source"))
    print("Report:", write_report("Power", [power_chapter(setup.experiment, table, assumed)], out))


def bids(out: OutOption = Path("cuelab-bids"), study: StudyOption = None) -> None:
    """Export a study as BIDS, without pilots, PC names or dates."""
    from analysis.report.bids import export_bids

    participants = export_bids(study, out)
    print_table(
        "Exported", participants.value_counts(["experiment", "source", "state"]).reset_index()
    )
    print("BIDS data set:", out)


def shares(text: str) -> dict[str, float]:
    """Read ``--full-share``."""
    try:
        return {
            group.strip().lower(): float(share)
            for group, share in (p.split("=") for p in split(text))
        }
    except ValueError as error:
        raise InputError(f"--full-share looks like intra=0.1,extra2=0.5, not '{text}'.") from error


def refuse_options(experiment: str, **options: object) -> None:
    for name in (name for name, value in options.items() if value):
        raise InputError(f"--{name.replace('_', '-')} does not apply to {experiment}.")


def _load(
    path: Path,
    experiment: str | None,
    mapping: Path | None,
    exclusions: Path | None,
    pilots: bool,
    pool: bool,
) -> list["Dataset"]:
    from analysis.loading.datasets import load_datasets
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


def _workers(jobs: int, scheduler: str | None, out: Path) -> "Workers":
    from analysis.inference.parallel import Workers

    return Workers(jobs, scheduler, out / "finished-work.sqlite")


def _population(fits: Path | None) -> str:
    if fits:
        return f"parameters taken, a person at a time, from {fits.name}"
    return "parameters drawn independently from the distributions that Yoo et al. (2023) fitted"
