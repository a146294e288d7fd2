"""Translating another lab's column names and codes."""

from pathlib import Path
from typing import Literal, Self

import pandas as pd
from pydantic import Field, model_validator

from conditions.columns import RLWM, SUMMATION
from conditions.protocol import Group, Name
from conditions.settings import Settings
from conditions.tables import column_name, read_cells, row_error

NAMES = list(dict.fromkeys(column.name for column in RLWM + SUMMATION))


class Mapping(Settings):
    """The contents of a ``--mapping`` file. The keys of each part are cuelab's column names."""

    columns: dict[str, str] = Field(default_factory=dict)
    constants: dict[str, str] = Field(default_factory=dict)
    values: dict[str, dict[str, str]] = Field(default_factory=dict)
    misses: tuple[str, ...] = ()
    """Codes for no response, in the action or rating column."""
    renumber_stimuli: bool = False
    """Whether stimuli are names, or numbers that do not start from 1 in each block."""
    rt_unit: Literal["s", "ms"] = "s"
    scale_max: float = 35
    groups: dict[Name, Group] = Field(default_factory=dict)
    """Exclusion limits, where they are not the paper's."""

    @model_validator(mode="after")
    def _names_our_columns(self) -> Self:
        for name in (*self.columns, *self.constants, *self.values):
            if name not in NAMES:
                raise ValueError(f"cuelab has no column '{name}'; write ours first, then theirs")
        return self

    def read(self, path: Path) -> pd.DataFrame:
        """Read a table's cells as if it had been written with our names and codes."""
        theirs = {name: column_name(self.columns.get(name, name)) for name in NAMES}
        # A column that the mapping gives another meaning is not also read under its own name.
        taken = {theirs[name] for name in self.columns}
        theirs = {n: t for n, t in theirs.items() if n in self.columns or t not in taken}
        found = read_cells(path, dict.fromkeys(theirs.values()))
        for name, heading in self.columns.items():
            if theirs[name] not in found:
                raise row_error(path, found.attrs["header_row"], f"the header has no {heading}")
        cells = pd.DataFrame({ours: found[name] for ours, name in theirs.items() if name in found})
        cells.attrs = found.attrs
        for response in {"action", "rating"} & set(cells) if self.misses else ():
            missed = cells[response].map(_code).isin(map(_code, self.misses))
            cells.loc[missed, cells.columns.intersection([response, "correct", "rt"])] = ""
        for name in set(self.values) & set(cells):
            codes = {_code(code): value for code, value in self.values[name].items()}
            cells[name] = [codes.get(_code(cell), cell) for cell in cells[name]]
        cells = cells.assign(**self.constants)
        if self.renumber_stimuli and {"participant", "block", "stimulus"} <= set(cells):
            block = [
                cells[name].map(_code)
                for name in ("experiment", "participant", "block")
                if name in cells
            ]
            named = cells.stimulus.mask(cells.stimulus == "")
            ranks = (
                pd.Series(pd.factorize(named, sort=True)[0], cells.index)
                .groupby(block)
                .rank("dense")
            )
            cells["stimulus"] = ranks.astype(str).where(named.notna(), "")
        return cells


def _code(text: str) -> str:
    return text.casefold().removesuffix(".0").removesuffix(",0")
