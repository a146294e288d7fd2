"""Data sets from one table of trials, ours or another lab's."""

from collections.abc import Iterator
from pathlib import Path

import pandas as pd

from analysis.loading.dataset import Dataset
from analysis.loading.mapping import Mapping
from analysis.loading.selection import EVERYTHING, in_order, select_rlwm, select_summation
from analysis.loading.validation import checked_rlwm, checked_summation
from conditions.columns import RLWM, SUMMATION
from conditions.errors import InputError
from conditions.exclusions import LOW_ACCURACY, ExclusionList
from conditions.tables import parse_cells


def from_table(
    path: Path, mapping: Mapping, listed: ExclusionList, pilots: bool
) -> Iterator[Dataset]:
    cells = mapping.read(path)
    is_rlwm = sum(c.name in cells for c in RLWM if c.required) > sum(
        c.name in cells for c in SUMMATION if c.required
    ) or not {"compound", "rating", "group"} & set(cells)
    table = parse_cells(path, cells, RLWM if is_rlwm else SUMMATION)
    if table.empty:
        raise InputError(f"{path} has a header but no trials.")
    unnamed = pd.Series(None, table.index, "str")
    table["experiment"] = table.get("experiment", unnamed).fillna(path.stem).str.lower()
    table["source"] = table["source"].fillna("real") if "source" in table else ""
    if mapping.rt_unit == "ms" and "rt" in table:
        table["rt"] /= 1000
    table = (
        checked_rlwm(path, table) if is_rlwm else checked_summation(path, table, mapping.scale_max)
    )
    strangers = listed.strangers(zip(table.participant, table.experiment, strict=True))

    for (experiment, source), rows in table.groupby(["experiment", "source"]):
        skip = "pilot" if source == "pilot" and not pilots else None
        reasons = {
            who: skip or listed.reason(who, experiment) for who in sorted(set(rows.participant))
        }
        left_out = [(who, EVERYTHING, reason) for who, reason in reasons.items() if reason]
        kept = rows[rows.participant.map(reasons).isna()]
        if is_rlwm:
            kept, more = select_rlwm(kept, LOW_ACCURACY if experiment == "rlwm-exp1" else None)
        else:
            kept, more = select_summation(kept, mapping.groups)
        yield Dataset(
            experiment,
            source,
            "rlwm" if is_rlwm else "summation",
            in_order(kept),
            left_out + more,
            groups=() if is_rlwm else tuple(sorted(set(rows.group))),
            warnings=strangers + (_gaps(kept) if is_rlwm else []),
        )


def _gaps(trials: pd.DataFrame) -> list[str]:
    blocks = trials[trials.phase == "learning"].groupby(["participant", "block"]).trial
    if n_blocks := (blocks.max() - blocks.min() >= blocks.size()).sum():
        return [
            f"Trial numbers skip in {n_blocks} block(s). If missed trials were removed, put them "
            "back with an empty action: curves and models count a miss as a presentation."
        ]
    return []
