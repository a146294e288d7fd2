"""Commands that simulate, to plan a study."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from analysis.commands.options import (
    FitsOption,
    FullShareOption,
    JobsOption,
    ModelsOption,
    ProtocolOption,
    SchedulerOption,
    SeedOption,
    StartsOption,
    TestPhaseOption,
    refuse_options,
    shares,
    workers_for,
)
from conditions.console import ExperimentArgument, OutOption, print_table, split
from conditions.errors import InputError

if TYPE_CHECKING:
    pass


def predict(
    design: Annotated[
        str,
        typer.Argument(
            help="A design such as '30A+/30AB- | A?/B?', or a preset: figures, fig7a, fig7b, "
            "fig7c, fig8, fig9, summation-exp1 (or 2a, 2b), rem-sweep or grouping."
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
    from analysis.rlwm.recovery_sections import recovery_chapter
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
        workers=workers_for(jobs, scheduler, out),
    )
    write_table(out / "recovery_fits.csv", recovered)
    diagonal = recovery.model_recovery(recovered).query("generating == best")
    print_table(
        "Generating model recovered (simulated)",
        diagonal.rename(columns={"people": "recovered", "confusion": "share"})[
            ["generating", "recovered", "share"]
        ],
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
    counts, workers = list(map(int, split(sizes))), workers_for(jobs, scheduler, out)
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
            f"People follow {model or DEFAULT_MODEL}, with {_population(fits)}. The differences "
            f"between conditions are multiplied by {effect:g}. The effects are on accuracy in "
            "learning. That of set size is not scaled, since longer delays alone produce it."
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
            "People subsample, and so rate AB like one summand, or sample fully, and so sum. The "
            f"share who sample fully is: {listed}. Differences between trained outcomes are as "
            "the design has them."
        )
    print(assumed, "A test that cannot be run counts as not found.")
    print_table("Power (simulated)", table.drop(columns="source"))
    print("Report:", write_report("Power", [power_chapter(setup.experiment, table, assumed)], out))


def _population(fits: Path | None) -> str:
    if fits:
        return f"parameters taken, a person at a time, from {fits.name}"
    return "parameters drawn independently from the distributions that Yoo et al. (2023) fitted"
