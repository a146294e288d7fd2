"""The experimenter's commands. Each imports its work when it runs, which keeps ``--help`` quick."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from conditions.console import (
    ExperimentArgument,
    OutOption,
    StudyOption,
    print_table,
    run_app,
    split,
)

WindowedOption = Annotated[bool, typer.Option("--windowed", help="Do not fill the screen.")]


def run(
    experiment: ExperimentArgument,
    participant: Annotated[str, typer.Option(metavar="ID", help="The participant's ID.")],
    study: StudyOption = None,
    group: Annotated[str | None, typer.Option(help="Override the summation group.")] = None,
    resume: Annotated[
        bool, typer.Option("--resume", help="Go on with an unfinished session.")
    ] = False,
    replaces: Annotated[
        str | None, typer.Option(metavar="ID", help="Take over this dropout's slot.")
    ] = None,
    pilot: Annotated[bool, typer.Option("--pilot", help="Mark it, and store it apart.")] = False,
    windowed: WindowedOption = False,
    no_check: Annotated[bool, typer.Option("--no-check", help="Skip the equipment check.")] = False,
) -> None:
    """Run one session. Ctrl+P pauses it."""
    from conditions.study import Study
    from experiments.devices.psychopy_device import PsychoPyDevice
    from experiments.lab.verdict import verdict
    from experiments.runtime import launch

    request = launch.Request(
        Study.at(study),
        experiment,
        participant,
        "pilot" if pilot else "real",
        resume,
        group,
        replaces,
    )
    print(request.study.description, flush=True)
    recording = launch.run(request, lambda: PsychoPyDevice(windowed=windowed), check=not no_check)
    print("\n".join(verdict(recording)))


def init(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="The new study folder.")],
    experiments: Annotated[
        str, typer.Option(metavar="A,B", help="What the study runs.", show_default="all")
    ] = "",
    participants: Annotated[int, typer.Option(min=1, max=10_000, help="IDs on the roster.")] = 30,
    pcs: Annotated[int, typer.Option(min=1, help="PCs to spread them over.")] = 1,
    seed: Annotated[int | None, typer.Option(min=0, show_default="random")] = None,
) -> None:
    """Make a study folder with a seed, a roster and materials to edit."""
    from conditions.study import Study
    from experiments.lab.new_study import init_study

    study = Study.at(folder)
    init_study(study, split(experiments), participants, pcs, seed)
    print(f"Made {study.root}.\nEdit what you like, run 'cuelab check', then copy it to each PC.")


def check(
    study: StudyOption = None,
    windowed: WindowedOption = False,
    files_only: Annotated[bool, typer.Option("--files-only", help="Open no window.")] = False,
) -> None:
    """Check a study's files, and this PC's screen, keys and mouse."""
    from conditions.study import Study
    from experiments.devices.psychopy_device import PsychoPyDevice
    from experiments.lab.check import check_files, check_pc

    def show(findings: dict[str, object]) -> None:
        for name, found in findings.items():
            listed = found if isinstance(found, list) else [found]
            print(f"{name}: {', '.join(map(str, listed)) or 'none'}")

    folder = Study.existing(study)
    print(folder.description)
    show(check_files(folder))
    if not files_only:
        show(check_pc(folder, lambda: PsychoPyDevice(windowed=windowed)))


def status(study: StudyOption = None) -> None:
    """Show who is done, the balance of groups, who is next, and anything amiss."""
    from conditions.study import Study
    from experiments.lab.status import study_status

    found = study_status(Study.existing(study))
    for (experiment, source), rows in found.sessions.groupby(["experiment", "source"]):
        shown = rows.drop(columns=["experiment", "source", "protocol"])
        print_table(f"{experiment} ({source})", shown)
    print_table("Balance", found.balance)
    print_table("Next", found.upcoming)
    _print_problems(found.problems)


def gather(
    sources: Annotated[
        list[Path], typer.Argument(metavar="DIR...", help="The PCs' study folders.")
    ],
    study: StudyOption = None,
) -> None:
    """Copy the PCs' sessions into one study. Safe to repeat; overwrites nothing."""
    from conditions.study import Study
    from experiments.lab.gather import gather
    from experiments.lab.status import study_status

    results = gather(Study.at(study), sources)
    print_table("Sessions", results.drop(columns="from"))
    _print_problems(study_status(Study.at(study)).problems)
    if results.result.str.startswith("NOT COPIED").any():
        raise typer.Exit(1)


def stimuli(out: OutOption = Path("cuelab-stimuli"), study: StudyOption = None) -> None:
    """Write contact sheets of the pictures and compounds, for a methods section."""
    from conditions.study import Study
    from experiments.lab.sheets import write_contact_sheets

    print(*write_contact_sheets(Study.existing(study), out), sep="\n")


def methods(experiment: ExperimentArgument, study: StudyOption = None) -> None:
    """Print a methods paragraph for the protocol that the sessions used."""
    from conditions.methods import study_methods
    from conditions.study import Study

    print(*study_methods(Study.existing(study), experiment), sep="\n\n")


def run_script(experiment: str) -> None:
    """Run an experiment's script on its own, with the options of ``cuelab run``."""
    app = typer.Typer(add_completion=False, pretty_exceptions_enable=False)
    app.command()(run)
    run_app(app, [experiment, *sys.argv[1:]])


def _print_problems(problems: list[str]) -> None:
    print(
        *(f"Problem: {problem}" for problem in problems) if problems else ["No problems found."],
        sep="\n",
    )
