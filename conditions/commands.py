"""What all commands share: their common options, and how they fail."""

import io
import sys
from pathlib import Path
from typing import Annotated

import typer

from conditions.errors import InputError, explain

ExperimentArgument = Annotated[
    str,
    typer.Argument(
        metavar="EXPERIMENT",
        help="One of the study's own, or rlwm-exp1, rlwm-exp2, summation-exp1, summation-exp2a "
        "or summation-exp2b.",
    ),
]
StudyOption = Annotated[
    Path | None,
    typer.Option(metavar="DIR", help="The study folder.", show_default="cuelab in your home"),
]
OutOption = Annotated[Path, typer.Option(metavar="DIR", help="Where the results go.")]


def run_app(app: typer.Typer, arguments: list[str] | None = None) -> None:
    """Run a command, ending with a message and no traceback where the user can act on it."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # Windows pipes lack most of Unicode.
    try:
        app(arguments)
    except (InputError, OSError) as error:
        sys.exit(f"Error: {explain(error)}")


def split(names: str) -> list[str]:
    """Split an option of the form ``A,B``."""
    return [name.strip() for name in names.split(",") if name.strip()]
