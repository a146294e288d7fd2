"""Writing a report: one self-contained page, tidy tables and figures."""

import base64
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import jinja2
import pandas as pd

from analysis.report.apa import bounded
from analysis.report.document import Chapter, Content, Figure, Table
from analysis.report.plots import styled
from conditions import VERSION
from conditions.tables import write_table

MAX_PAGE_ROWS = 400
WRITTEN = ".written"
"""Lists a report's files, so that the next one in that folder leaves none of them behind."""

_HEADINGS = {
    "rt": "RT (s)",
    "rt_sem": "RT SEM",
    "accuracy_sem": "accuracy SEM",
    "sem": "SEM",
    "low": "CI low",
    "high": "CI high",
    "d_z": "dz",
    "d_z_low": "dz low",
    "d_z_high": "dz high",
    "d_prime": "d′",
    "d_prime_sem": "d′ SEM",
    "p_bonferroni": "p (Bonferroni)",
    "df1_gg": "df1 (GG)",
    "df2_gg": "df2 (GG)",
    "partial_eta2": "η²p",
    "bf01": "BF01",
    "n_params": "k",
    "bic": "BIC",
    "rmse": "RMSE",
    "d_loglik_sum": "ΣΔLL",
    "d_aicc_mean": "mean ΔAICc",
    "d_aicc_median": "median",
    "d_aicc_low": "CI low",
    "d_aicc_high": "CI high",
}


def write_report(title: str, chapters: Sequence[Chapter], out: Path) -> Path:
    """Write ``report.html``, ``tables/`` and ``figures/``, and return the page's path."""
    for folder in ("tables", "figures"):
        (out / folder).mkdir(parents=True, exist_ok=True)
    if (out / WRITTEN).is_file():
        earlier = (out / WRITTEN).read_text(encoding="utf-8").splitlines()
        for path in [*out.glob("tables/*"), *out.glob("figures/*")]:
            if path.name in earlier:
                path.unlink()

    tables, images, written = defaultdict(list), {}, []
    for number, chapter in enumerate(chapters, 1):
        labels = {k: v for k in ("experiment", "source") if (v := getattr(chapter, k))}
        prefix = f"{number}_{re.sub(r'[^a-z0-9]+', '-', chapter.title.lower())[:50].strip('-')}_"
        for content in _contents(chapter):
            if isinstance(content, Table):
                frame = content.frame.assign(**labels)
                tables[content.name].append(frame[list(dict.fromkeys([*labels, *frame]))])
            elif isinstance(content, Figure):
                path = out / "figures" / (prefix * (len(chapters) > 1) + content.name)
                images[id(content)] = _save(content, path, chapter.source)
                written += [f"{path.name}.png", f"{path.name}.pdf"]
    for name, frames in tables.items():
        write_table(out / "tables" / f"{name}.csv", pd.concat(frames, ignore_index=True))
        written.append(f"{name}.csv")
    (out / WRITTEN).write_text("\n".join(written), encoding="utf-8")

    templates = jinja2.Environment(
        loader=jinja2.PackageLoader("analysis.report", "."), autoescape=True
    )
    page = templates.get_template("report.html").render(
        title=title,
        chapters=chapters,
        version=VERSION,
        image=lambda figure: images[id(figure)],
        rounded=_rounded,
        max_rows=MAX_PAGE_ROWS,
    )
    (out / "report.html").write_text(page, encoding="utf-8")
    return out / "report.html"


def _contents(chapter: Chapter) -> Iterator[Content]:
    for section in chapter.sections:
        yield from section.contents


@styled
def _save(content: Figure, path: Path, source: str) -> str:
    """Save a figure for the screen and for print, and return it as text for the page."""
    if source in ("simulated", "pilot"):
        # The mark is part of the picture, so it goes wherever the picture is pasted.
        content.figure.suptitle(
            f"{source.upper()} DATA", x=0.01, ha="left", color="#b3261e", size=8
        )
    content.figure.savefig(f"{path}.pdf", metadata={"CreationDate": None})
    content.figure.savefig(f"{path}.png", dpi=160)
    return base64.b64encode(Path(f"{path}.png").read_bytes()).decode()


def _rounded(table: Table) -> dict[str, tuple[bool, list[str]]]:
    """Return, for each column on the page, whether it is numeric and its cells as text."""
    frame = table.frame.drop(columns=list(table.file_only), errors="ignore").head(MAX_PAGE_ROWS)
    columns = {}
    for name, values in frame.items():
        numbers = pd.to_numeric(values, errors="coerce") if values.dtype != "str" else values
        numeric = pd.api.types.is_numeric_dtype(numbers) and numbers.count() == values.count()
        digits = _digits(numbers) if numeric else 0
        cells = [_cell(name, value, digits) for value in values]
        if any(cells):
            columns[_HEADINGS.get(name, name.replace("_", " "))] = (numeric, cells)
    return columns


def _digits(values: pd.Series) -> int:
    sizes = values.dropna().astype(float).abs()
    if (sizes % 1 == 0).all():
        return 0
    if sizes.max() >= 5:
        return 1 if sizes.max() >= 1000 else 2
    return 4 if 0 < sizes.median() < 0.01 and sizes.max() < 0.5 else 3


def _cell(name: str, value: Any, digits: int) -> str:
    if pd.isna(value):
        return ""
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, str):
        return value
    if name == "p" or name.startswith("p_"):
        return "< .001" if value < 0.001 else bounded(value, 3)
    return f"{value:z.{digits}f}"
