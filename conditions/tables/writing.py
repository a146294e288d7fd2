"""Writing tables that a spreadsheet will not run."""

from pathlib import Path
from typing import Any

import pandas as pd

from conditions.disk import write_whole

FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def as_text(cell: str) -> str:
    """Keep a spreadsheet from running the cell as a formula. The reader undoes this."""
    return f"'{cell}" if cell.startswith(FORMULA_STARTS) else cell


def table_bytes(table: pd.DataFrame, **options: Any) -> bytes:
    """Return a table as UTF-8 CSV at full precision, with no cell that would run as a formula."""
    safe = table.copy()
    for name in table.select_dtypes(exclude=["number", "bool"]).columns:
        safe[name] = [as_text(cell) if isinstance(cell, str) else cell for cell in table[name]]
    return safe.to_csv(index=False, lineterminator="\n", **options).encode()


def write_table(path: Path, table: pd.DataFrame, **options: Any) -> None:
    write_whole(path, table_bytes(table, **options))
