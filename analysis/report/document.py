"""What a report is made of. Analyses build these; rendering them is `analysis.report.write`."""

from dataclasses import dataclass

import matplotlib.figure
import pandas as pd


@dataclass(frozen=True)
class Paragraph:
    """Plain text, never markup. A warning is set apart on the page."""

    text: str
    warning: bool = False


@dataclass(frozen=True)
class Table:
    """A tidy table: rounded on the page, and saved at full precision as ``tables/NAME.csv``."""

    name: str
    caption: str
    frame: pd.DataFrame
    folded: bool = False
    """Whether the page hides it until asked, as suits one row per participant."""
    file_only: tuple[str, ...] = ()
    """Columns that would crowd the page."""


@dataclass(frozen=True)
class Figure:
    """A figure: embedded in the page, and saved under ``figures/``."""

    name: str
    caption: str
    figure: matplotlib.figure.Figure


Content = Paragraph | Table | Figure


@dataclass(frozen=True)
class Section:
    title: str
    contents: list[Content]


@dataclass(frozen=True)
class Chapter:
    """Everything about one data set.

    Tables of one name from several chapters share a CSV file, where ``experiment`` and
    ``source`` columns tell them apart.
    """

    title: str
    sections: list[Section]
    experiment: str = ""
    source: str = ""
    """``real``, ``pilot`` or ``simulated``; empty where the chapter holds no one's data."""
