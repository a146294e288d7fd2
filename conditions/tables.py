"""The one reader for tables, as Excel, R and people save them: data, designs, rosters, lists."""

import csv
import io
import math
import re
import sys
import unicodedata
import zipfile
from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import chain, islice
from pathlib import Path

import pandas as pd
from bs4 import UnicodeDammit

from conditions.columns import Column
from conditions.errors import InputError

MAX_BYTES = 300_000_000
MAX_ROWS = 2_000_000
HEADER_WITHIN_ROWS = 50
SEPARATORS = ",;\t|"

_MISSING = {"", "na", "n/a", "#n/a", "<na>", "nan", "null", "none", "."}
_FLAGS = {
    **dict.fromkeys(("true", "t", "yes", "wahr", "vrai", "verdadero"), 1.0),
    **dict.fromkeys(("false", "f", "no", "falsch", "faux", "falso"), 0.0),
}
_NUMBER = re.compile(r"[-+]?(\d+[.,]?\d*|[.,]\d+)(e[-+]?\d+)?")
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def as_text(cell: str) -> str:
    """Keep a spreadsheet from running the cell as a formula. The reader undoes this."""
    return f"'{cell}" if cell.startswith(_FORMULA_STARTS) else cell


def write_table(path: Path, table: pd.DataFrame, **options: str) -> None:
    """Write a table as UTF-8 CSV at full precision, with no cell that would run as a formula."""
    safe = table.copy()
    for name in table.select_dtypes(exclude=["number", "bool"]):
        safe[name] = [as_text(cell) if isinstance(cell, str) else cell for cell in table[name]]
    safe.to_csv(path, index=False, encoding="utf-8", lineterminator="\n", **options)


@lru_cache(maxsize=4096)
def column_name(heading: str) -> str:
    """Return ``set_size`` for ``Set Size``, ``set.size`` and the like."""
    return re.sub(r"[\s._-]+", "_", heading.strip().casefold())


def row_error(path: Path, row: object, cause: str) -> InputError:
    return InputError(f"{path}, row {row}: {cause}.")


def table_file(folder: Path, name: str) -> Path | None:
    """Find the table ``name`` as a CSV file or as the workbook that Excel made of it."""
    found = [path for suffix in (".csv", ".xlsx") if (path := folder / (name + suffix)).is_file()]
    if len(found) > 1:
        raise InputError(f"{folder} holds both {name}.csv and {name}.xlsx. Keep only one.")
    return found[0] if found else None


def read_table(path: Path, columns: Sequence[Column]) -> pd.DataFrame:
    """Read the declared columns that a file has, indexed by row as a spreadsheet numbers them."""
    return parse_cells(path, read_cells(path, [column.name for column in columns]), columns)


def read_cells(path: Path, names: Collection[str], raw: bytes | None = None) -> pd.DataFrame:
    """Read the named columns that a file has, as text with no stray spaces.

    ``raw`` stands in for the file's contents where the caller has them already.
    """
    if not path.is_file():
        raise InputError(f"Cannot find {path}.")
    if path.suffix.lower() in (".xls", ".ods", ".numbers", ".sav", ".mat"):
        raise InputError(
            f"{path} is in a format that cuelab does not read. Save it as CSV or .xlsx."
        )
    _check_size(path, path.stat().st_size)
    raw = raw or path.read_bytes()
    try:
        if path.suffix.lower() in (".xlsx", ".xlsm"):
            return _cells(path, _sheet_rows(path, raw, names), names, "")
        if raw.count(b"\n") > MAX_ROWS:
            raise _too_many_rows(path)
        text = UnicodeDammit(raw, user_encodings=["utf-8", "windows-1252"]).unicode_markup or ""
        separator = _separator(text, names)
        return _cells(path, _text_rows(path, text, separator), names, separator)
    except (csv.Error, zipfile.BadZipFile, KeyError, SyntaxError) as error:
        raise InputError(f"{path} is not a readable CSV or .xlsx table ({error}).") from error


def parse_cells(path: Path, cells: pd.DataFrame, columns: Sequence[Column]) -> pd.DataFrame:
    """Turn text into each column's type: numbers become floats, and an empty cell NaN."""
    if missing := [c.name for c in columns if c.required and c.name not in cells]:
        cause = f"the header has no column named {' or '.join(missing)}"
        raise row_error(path, cells.attrs["header_row"], cause)
    parsed = {}
    for column in (column for column in columns if column.name in cells):
        codes, texts = pd.factorize(cells[column.name].to_numpy())
        values = []
        for code, text in enumerate(texts):
            try:
                values.append(_parse(column, text))
            except ValueError as error:
                row = cells.index[codes == code][0]
                raise row_error(path, row, f"{column.name} is '{text[:60]}', {error}") from error
        parsed[column.name] = pd.array(values, "str" if column.type == "text" else float)[codes]
    return pd.DataFrame(parsed, cells.index)


def refuse(path: Path, table: pd.DataFrame, faulty: pd.Series, cause: str) -> None:
    """Raise for the first faulty row, if any. ``cause`` may name its cells in braces."""
    if faulty.any():
        row = table[faulty].iloc[0]
        cells = {name: f"{v:g}" if isinstance(v, float) else v for name, v in row.items()}
        more = f" ({faulty.sum()} rows in all)" if faulty.sum() > 1 else ""
        raise row_error(path, row.name, cause.format_map(cells) + more)


def refuse_empty(path: Path, table: pd.DataFrame, names: Iterable[str]) -> None:
    for name in names:
        refuse(path, table, table[name].isna(), f"{name} is empty")


def _parse(column: Column, text: str) -> str | float | None:
    lowered = text.casefold()
    if column.type == "text":
        # NA can be somebody's initials, so it is kept where a value is required.
        if not text or (lowered in _MISSING and not column.required):
            return None
        if column.levels and lowered not in column.levels:
            raise ValueError(f"which is not one of {', '.join(column.levels)}")
        if text.startswith("'") and text[1:].startswith(_FORMULA_STARTS):
            text = text[1:]
        if column.name == "participant":  # Some programs save the ID 7 as 7.0.
            text = re.sub(r"^(\d+)[.,]0$", r"\1", text)
        return lowered if column.levels else unicodedata.normalize("NFC", text)
    if lowered in _MISSING:
        return math.nan
    if column.type == "flag" and lowered in _FLAGS:
        return _FLAGS[lowered]
    if not _NUMBER.fullmatch(lowered) or abs(number := float(lowered.replace(",", "."))) > 1e15:
        raise ValueError("which is not a number")
    if column.type == "flag" and number not in (0, 1):
        raise ValueError("which is not 0, 1, TRUE or FALSE")
    if column.type == "integer" and not number.is_integer():
        raise ValueError("which is not a whole number")
    return number


def _check_size(path: Path, n_bytes: int) -> None:
    if n_bytes > MAX_BYTES:
        raise InputError(f"{path} is over the limit of {MAX_BYTES // 10**6} MB for one table.")


def _too_many_rows(path: Path) -> InputError:
    return InputError(f"{path} is over the limit of {MAX_ROWS:,} rows for one table.")


def _matches(headings: Iterable[str], names: Collection[str]) -> int:
    return len({column_name(heading) for heading in headings}.intersection(names))


def _separator(text: str, names: Collection[str]) -> str:
    """Sniff it from the header alone: titles, quotes and decimal commas would mislead."""
    top = re.sub("[\"']", "", text[:100_000]).splitlines()[:HEADER_WITHIN_ROWS]
    lines = [line for line in top if set(line) & set(SEPARATORS)] or [","]
    header = max(lines, key=lambda line: _matches(re.split(f"[{SEPARATORS}]", line), names))
    return csv.Sniffer().sniff(header, SEPARATORS).delimiter


def _text_rows(path: Path, text: str, separator: str) -> Iterator[Sequence[str]]:
    # StringIO would hold four bytes for each character.
    lines = io.TextIOWrapper(io.BytesIO(text.encode()), "utf-8", newline="")
    rows = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    odd_quote = text.count('"') % 2
    for number, row in enumerate(rows, 1):
        if odd_quote and rows.line_num > number:
            raise row_error(path, number, "a quotation mark is never closed, and hides later rows")
        yield row


def _sheet_rows(path: Path, raw: bytes, names: Collection[str]) -> Iterator[Sequence[str]]:
    import openpyxl

    with zipfile.ZipFile(path) as archive:
        _check_size(path, sum(entry.file_size for entry in archive.infolist()))
    book = openpyxl.load_workbook(io.BytesIO(raw), read_only=True, data_only=True)
    scores = {}
    for sheet in book.worksheets:
        sheet.reset_dimensions()  # Some programs store a wrong size, which would hide rows.
        top = sheet.iter_rows(max_row=HEADER_WITHIN_ROWS, values_only=True)
        scores[sheet.title] = max((_matches(map(str, row), names) for row in top), default=0)
    best = [title for title, score in scores.items() if score == max(scores.values())]
    if len(best) > 1 and scores[best[0]]:
        raise InputError(f"{path} has such a table on sheets {', '.join(best)}. Keep only one.")
    for row in book[best[0]].iter_rows(values_only=True):
        yield ["" if cell is None else str(cell) for cell in row]


def _cells(
    path: Path, rows: Iterator[Sequence[str]], names: Collection[str], separator: str
) -> pd.DataFrame:
    top = list(islice(rows, HEADER_WITHIN_ROWS))
    start = max(range(len(top)), key=lambda index: _matches(top[index], names), default=None)
    if start is None or not _matches(top[start], names):
        raise InputError(f"{path} has no header row with columns such as {', '.join(names)}.")
    headings, body = top[start], top[start + 1 :]
    # Between commas, a cell too many is more likely a decimal comma.
    if separator != "," and _has_row_names(headings, body):
        headings = ["", *headings]
    header = [column_name(heading) for heading in headings]
    if twice := [name for name in names if header.count(name) > 1]:
        raise row_error(path, start + 1, f"two columns are named {twice[0]}")

    places = {name: header.index(name) for name in names if name in header}
    numbers, kept = [], []
    for number, row in enumerate(chain(body, rows), start + 2):
        if number > MAX_ROWS:
            raise _too_many_rows(path)
        if any(cell.strip() for cell in row[len(header) :]):
            cause = "more cells than the header has; a decimal comma between commas does this"
            raise row_error(path, number, cause)
        padded = [*row, *[""] * (len(header) - len(row))]
        cells = [
            sys.intern(padded[place].replace("\xa0", " ").strip()) for place in places.values()
        ]
        if any(cells) and row != headings:  # Joined files repeat the header.
            numbers.append(number)
            kept.append(cells)
    table = pd.DataFrame(kept, numbers, list(places), dtype=object)
    table.attrs["header_row"] = start + 1
    return table


def _has_row_names(headings: Sequence[str], body: Sequence[Sequence[str]]) -> bool:
    """Recognise R's write.table, which numbers the rows and gives that column no heading."""
    rows = [row for row in body if any(row)]
    numbered = {row[0] for row in rows if row[0].isdigit() and len(row) == len(headings) + 1}
    return len(numbered) == len(rows) and any(row[-1] for row in rows)
