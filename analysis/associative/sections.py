"""The report's sections on ratings, for any design."""

from collections.abc import Collection

import pandas as pd

from analysis.associative import behaviour, figures
from analysis.report.document import Content, Figure, Paragraph, Section, Table
from conditions.tables.frames import grouped, records


def ratings_section(means: pd.DataFrame, groups: Collection[str], caption: str) -> Section:
    present = set(means.index.get_level_values("group"))
    contents: list[Content] = [
        Paragraph(f"Group {group} has no participants to analyse.", warning=True)
        for group in groups
        if group not in present
    ]
    for group, own in grouped(means, "group"):
        for person in records(own.dropna(axis=1, how="all").reset_index()):
            if lacking := [compound for compound, mean in person.items() if pd.isna(mean)]:
                text = (
                    f"{person['participant']} ({group}) has no test rating of "
                    f"{', '.join(lacking)}. Their means use the compounds that they did rate, and "
                    "a test that needs more leaves them out."
                )
                contents.append(Paragraph(text, warning=True))
    contents += [
        Figure("ratings", caption, figures.ratings(means)),
        Table(
            "rating_means", "Ratings by group and compound", behaviour.describe(means), folded=True
        ),
        Table("participant_ratings", "Each participant's means", means.reset_index(), folded=True),
    ]
    return Section("Test ratings", contents)


def training_sections(trials: pd.DataFrame) -> list[Section]:
    training = trials[trials.phase == "training"]
    if training.empty:
        return []
    if "trial" not in training or training.trial.isna().any():
        return [
            Section("Training", [Paragraph("Training curves need a trial number in every row.")])
        ]
    curves = behaviour.training_curves(trials)
    figure = Figure("training", "Ratings in training, mean ± SEM.", figures.training(curves))
    return [
        Section("Training", [figure, Table("training_curves", "The curves", curves, folded=True)])
    ]
