"""A data set's chapter: who is in it, the paradigm's results, the methods and the PCs' timing."""

from collections import defaultdict
from collections.abc import Sequence

import pandas as pd

from analysis.loading.dataset import Dataset
from analysis.loading.selection import EVERYTHING
from analysis.report.document import Chapter, Content, Paragraph, Section, Table
from analysis.rlwm.sections import rlwm_sections
from analysis.summation.sections import summation_sections
from conditions.methods import methods
from conditions.sessions import Recording


def dataset_chapter(dataset: Dataset, models: Sequence[Section] = ()) -> Chapter:
    """Analyse a data set's behaviour. Any ``models`` sections follow that."""
    sections = [_sample(dataset)]
    if len(dataset.trials) and dataset.paradigm == "summation":
        sections += summation_sections(dataset)
    elif len(dataset.trials):
        pointer = Paragraph("To fit and compare the models, run cuelab fit on the same data.")
        sections += [*rlwm_sections(dataset), *(models or [Section("Models", [pointer])])]
    if dataset.recordings:
        texts = dict.fromkeys(
            methods(recording.plan.setup) for recording in dataset.recordings.values()
        )
        sections += [Section("Methods", [Paragraph(text) for text in texts]), *_timing(dataset)]
    return Chapter(dataset.title, sections, dataset.experiment, dataset.source)


def summary(dataset: Dataset) -> str:
    kept = dataset.trials.participant.nunique() if len(dataset.trials) else 0
    gone = sum(part == EVERYTHING for _, part, _ in dataset.left_out)
    blocks = len(dataset.left_out) - gone
    return f"Participants analysed: {kept} ({len(dataset.trials):,} trials). Left out: {gone}" + (
        f", and {blocks} single block(s)." if blocks else "."
    )


def _sample(dataset: Dataset) -> Section:
    contents: list[Content] = [Paragraph(summary(dataset))]
    contents += [Paragraph(warning, warning=True) for warning in dataset.warnings]
    left_out = pd.DataFrame(dataset.left_out, columns=["participant", "part", "reason"])
    contents.append(
        Table("left_out", "What was left out, and why", left_out, folded=len(left_out) > 15)
    )
    return Section("Sample", contents)


def _timing(dataset: Dataset) -> list[Section]:
    by_pc = defaultdict(list)
    for recording in dataset.recordings.values():
        starts = [event for event in recording.events if event["event"] == "start"]
        pcs = " and ".join(dict.fromkeys(start["pc"] for start in starts))
        by_pc[pcs or "an unknown PC"].append(recording)
    return [_timing_page(pc, recordings) for pc, recordings in sorted(by_pc.items())]


def _timing_page(pc: str, recordings: list[Recording]) -> Section:
    rows, warnings = [], dict[str, str]()
    for recording in recordings:
        start = recording.last("start")
        checks, device = start.get("checks") or {}, start.get("device", {})
        trials = pd.concat(recording.table(phase) for phase in recording.plan.n_trials)
        warnings |= dict.fromkeys(checks.get("warnings", []), recording.participant)
        rows.append(
            {
                "pc": pc,
                "participant": recording.participant,
                "keyboard": device.get("keyboard"),
                "screen": " × ".join(map(str, device.get("size_px", []))),
                "refresh_hz": start.get("refresh_hz"),
                "checked": bool(checks),
                "jitter_ms": checks.get("jitter_ms"),
                "trials": len(trials),
                "trials_with_drops": (trials.dropped_frames > 0).sum(),
                "dropped_frames": trials.dropped_frames.sum(),
                "breaks": trials.after_break.sum(),
            }
        )
    table = pd.DataFrame(rows)
    overview = (
        f"{len(table)} session(s) ran here, at a median of {table.refresh_hz.median():.1f} Hz. A "
        f"frame was dropped during {table.trials_with_drops.sum()} of {table.trials.sum():,} "
        "stimuli. Key presses are stamped by the keyboard's own queue, so a dropped frame does "
        "not shift them."
    )
    contents: list[Content] = [Paragraph(overview)]
    contents += [
        Paragraph(f"Check before {who}: {text}", warning=True) for text, who in warnings.items()
    ]
    contents.append(Table("timing", "Timing of each session", table, len(table) > 10, ("pc",)))
    return Section(f"Timing on {pc}", contents)
