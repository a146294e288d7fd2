"""What all commands share: their common options, and how they print and fail."""

import io
import os
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, TypeVar

import typer
from rich.console import Console
from rich.progress import track
from rich.table import Table
from rich.text import Text

from conditions.errors import InputError, explain

if TYPE_CHECKING:
    import pandas as pd

T = TypeVar("T")

ExperimentArgument = Annotated[
    str,
    typer.Argument(
        metavar="EXPERIMENT",
        help="rlwm-exp1, rlwm-exp2, summation-exp1, summation-exp2a or summation-exp2b.",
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


def checked_jobs(jobs: int) -> int:
    """Return a number of processes, no more than the computer has cores."""
    if jobs < 1 and jobs != -1:
        raise InputError("The number of jobs must be 1 or more, or -1 for one per core.")
    return min(jobs, os.cpu_count() or 1)


def progress(results: Iterable[T], total: int, label: str) -> Iterable[T]:
    """Show a progress bar while results arrive."""
    return track(results, label, total, console=Console(stderr=True), disable=not total)


def print_table(title: str, frame: "pd.DataFrame") -> None:
    """Print a table, without its empty columns. Cells are never read as markup."""
    if frame.empty:
        return
    cells = frame.map(lambda value: f"{value:z.3f}" if isinstance(value, float) else str(value))
    cells = cells.loc[:, (cells != "").any()]
    table = Table(title=Text(title), title_justify="left")
    for name in cells:
        table.add_column(Text(name), overflow="fold")
    for row in cells.itertuples(index=False):
        table.add_row(*map(Text, row))
    Console().print(table)
