"""The ``cuelab`` command. It is the only place where experiments and analysis meet."""

import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from analysis.commands import options, planning, results
from conditions.console import ExperimentArgument, StudyOption, run_app
from experiments import commands as experimenter

if TYPE_CHECKING:
    import pandas as pd

DEMO_SIZES = {"rlwm-exp2": 24, "summation-exp1": 60, "summation-exp2a": 30}


def simulate(
    experiment: str,
    participants: int,
    study: Path | str | None,
    *,
    seed: int = 0,
    model: str | None = None,
    fits: Path | str | None = None,
    full_share: Mapping[str, float] | None = None,
    jobs: int = -1,
) -> "pd.DataFrame":
    """Have a model's people sit an experiment's real script, and return their true parameters.

    Their sessions go into the study folder, marked as simulated. RLWM people follow ``model``
    (``rl_learning_rate``) with published parameters, or those in the file ``fits``. Summation
    people arbitrate by default, with ``full_share`` of each group sampling fully.
    """
    from analysis.rlwm import simulation as rlwm
    from analysis.summation import simulation as summation
    from conditions.materials import load_materials
    from conditions.simulated import simulated_ids
    from conditions.study import Study
    from experiments.simulation.sitting import sit_all

    folder, ids = Study.at(study), simulated_ids(participants)
    materials = load_materials(folder, experiment)
    learners: list[Any]
    if materials.setup.paradigm == "rlwm":
        options.refuse_options(experiment, full_share=full_share)
        learners, truth = rlwm.make_learners(materials, participants, seed, model, fits)
    else:
        options.refuse_options(experiment, fits=fits)
        learners, truth = summation.make_learners(
            materials.setup, participants, seed, model, full_share
        )
    return sit_all(
        folder, materials.setup, dict(zip(ids, learners, strict=True)), truth, seed, jobs
    )


def _simulate(
    experiment: ExperimentArgument,
    participants: Annotated[int, typer.Option(help="How many.")] = 30,
    study: StudyOption = None,
    model: options.ModelOption = None,
    fits: options.FitsOption = None,
    full_share: options.FullShareOption = "",
    seed: options.SeedOption = 0,
    jobs: options.JobsOption = -1,
) -> None:
    """Have simulated participants sit an experiment, to rehearse a study."""
    shares = options.shares(full_share)
    simulate(
        experiment,
        participants,
        study,
        seed=seed,
        model=model,
        fits=fits,
        full_share=shares,
        jobs=jobs,
    )
    print(f"Simulated {participants} session(s). Their true_parameters.csv is beside them.")


def demo(
    out: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="A new folder.", show_default="a temporary one"),
    ] = None,
    jobs: options.JobsOption = -1,
) -> None:
    """Simulate both studies, analyse them and fit the models. Needs no display."""
    folder = out or Path(tempfile.mkdtemp(prefix="cuelab-demo-"))
    for experiment, participants in DEMO_SIZES.items():
        simulate(experiment, participants, folder / "study", jobs=jobs)
    results.fit(folder / "study", folder, jobs=jobs)


def launcher(context: typer.Context) -> None:
    """Run, analyse and model RLWM and summation experiments. No command opens the launcher."""
    if context.invoked_subcommand is None:
        from experiments.lab.launcher import launch

        launch()


app = typer.Typer(
    callback=launcher,
    invoke_without_command=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
for _panel, _commands in {
    "Running a study": (
        experimenter.init,
        experimenter.check,
        experimenter.run,
        experimenter.status,
        experimenter.gather,
    ),
    "Results": (results.analyze, results.fit, experimenter.methods, experimenter.stimuli),
    "Simulation and planning": (
        demo,
        _simulate,
        planning.predict,
        planning.recover,
        planning.power,
    ),
}.items():
    for _command in _commands:
        app.command(_command.__name__.lstrip("_"), rich_help_panel=_panel)(_command)
_export = typer.Typer(help="Export a study for sharing.", no_args_is_help=True)
_export.command()(results.bids)
app.add_typer(_export, name="export", rich_help_panel="Results")


def main() -> None:
    run_app(app)


if __name__ == "__main__":
    main()
