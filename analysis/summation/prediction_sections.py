"""The report of ``cuelab predict``."""

from collections.abc import Sequence

import pandas as pd

from analysis.associative import figures
from analysis.report.document import Chapter, Content, Figure, Paragraph, Section, Table
from analysis.summation.presets import Panel


def prediction_chapter(
    title: str, panels: Sequence[tuple[Panel, pd.DataFrame]], claims: pd.DataFrame, runs: int
) -> Chapter:
    """Present each panel's predictions, after any claims that were checked."""
    sections = []
    if len(claims):
        text = (
            "The paper sets eta to 30 in an equation where it multiplies the values, but calls "
            "it a temperature, which would divide them (eta = 1/30). Both readings are shown. No "
            "setting was tuned to make a claim hold."
        )
        sections.append(
            Section("The paper's claims", [Paragraph(text), Table("claims", "Claims", claims)])
        )
    for number, (panel, table) in enumerate(panels, 1):
        tests = table[table.stage == "test"].drop(columns=["stage", "presentation"])
        curves = table[table.stage == "training"].drop(columns="stage")
        settings = f", with {panel.settings[1:]}" if panel.settings else ""
        contents: list[Content] = [
            Paragraph(
                f"Design: {panel.design}{settings}. Expected responses over {runs} shuffled runs."
            ),
            Figure(
                f"test_{number}", "Test responses, mean ± SEM over runs.", figures.test_bars(table)
            ),
            Table("test", "Test responses", tests, len(tests) > 12, ("design",)),
            Figure(
                f"acquisition_{number}",
                "Acquisition. Dotted lines divide phases.",
                figures.acquisition(table),
            ),
            Table("acquisition", "The curves", curves, True, ("design",)),
        ]
        sections.append(Section(panel.name, contents))
    return Chapter(title, sections, source="simulated")
