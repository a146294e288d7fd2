"""Named designs from Pérez et al. (2022), and whether the paper's claims about them hold."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

import pandas as pd

from analysis.associative.models.names import get_model, with_shades
from analysis.associative.prediction import DEFAULT_MODELS, predict
from analysis.associative.simulation import rating_materials
from conditions.errors import unknown
from conditions.study.folder import Study
from conditions.tables.frames import grouped

READINGS = ("subsampling:eta=30", "subsampling:eta=1/30")
"""Equation 2 as printed, and with eta read as the temperature that the paper calls it."""


@dataclass(frozen=True)
class Panel:
    """A design, and the models to run on it."""

    name: str
    design: str
    models: Sequence[str]
    settings: str = ""
    """Part of the design, and so added to every model."""
    shades: Mapping[str, str] = field(default_factory=dict)

    def predict(self, runs: int, seed: int, models: Sequence[str] = ()) -> pd.DataFrame:
        chosen = {
            name: with_shades(get_model(name + self.settings), self.shades)
            for name in models or self.models
        }
        table = predict(self.design, chosen, runs=runs, seed=seed)
        table.insert(0, "design", self.name)
        return table


@dataclass(frozen=True)
class Claim:
    figure: str
    claim: str
    holds: Callable[..., bool]
    """Takes the mean test responses, in the order of the figure's probes."""


_SUMMATION = "A+({})/B+({}) | A?/B?/AB?"
FIGURES = {
    "fig7a": [Panel("Figure 7A", _SUMMATION.format(1, 1), READINGS)],
    "fig7b": [Panel("Figure 7B", _SUMMATION.format(1, 0.95), READINGS, ":salience_B=0.5")],
    "fig7c": [Panel("Figure 7C", _SUMMATION.format(0.95, 1), READINGS, ":salience_B=0.5")],
    "fig8": [
        Panel("Figure 8, single cues", "A+/B+/C+ | ABC?", READINGS),
        Panel("Figure 8, compounds", "AB+/AC+/BC+ | ABC?", READINGS),
    ],
    "fig9": [Panel("Figure 9", "A+/AB- | B+ | A?/B?/AB?", READINGS)],
}
CLAIMS = (
    Claim("fig7a", "No summation: AB is no higher than A or B", lambda a, b, ab: ab <= max(a, b)),
    Claim(
        "fig7b",
        "A is above B, and AB is nearer B",
        lambda a, b, ab: a > b and abs(ab - b) < abs(ab - a),
    ),
    Claim(
        "fig7c",
        "B is above A, and AB is nearer B",
        lambda a, b, ab: b > a and abs(ab - b) < abs(ab - a),
    ),
    Claim(
        "fig8", "ABC is higher after compound training", lambda single, compound: compound > single
    ),
    Claim("fig9", "AB is lower than both A and B", lambda a, b, ab: ab < min(a, b)),
)
EXPERIMENTS = ("summation-exp1", "summation-exp2a", "summation-exp2b")
PRESETS = (*FIGURES, "figures", *EXPERIMENTS, "rem-sweep", "grouping")


def panels_for(design: str, study: Study) -> list[Panel]:
    """Return a preset's panels, or one for a typed design. Experiments use the study's tables."""
    name = design.strip().lower()
    if name in study.own_protocols:
        return _groups(study, name, 1, [*DEFAULT_MODELS, "grouping"])
    if name not in PRESETS:
        if re.fullmatch(r"[a-z][a-z0-9_-]{3,}[a-z0-9]|fig.*", name):
            raise unknown("preset", design, PRESETS)
        return [Panel("Design", design, DEFAULT_MODELS)]
    if name in EXPERIMENTS:
        return _groups(study, name, 1, [*DEFAULT_MODELS, "grouping"])
    if name == "grouping":
        return _groups(study, EXPERIMENTS[0], 20, ["grouping"])
    if name == "rem-sweep":
        sweep = [f"replaced_elements:replacement={tenths / 10:g}" for tenths in range(9)]
        return _groups(study, EXPERIMENTS[0], 20, sweep)[:1]
    return [panel for figure in FIGURES if name in (figure, "figures") for panel in FIGURES[figure]]


def check_claims(
    figures: Sequence[str] = tuple(FIGURES), *, runs: int = 80, seed: int = 0
) -> pd.DataFrame:
    """Say whether each of the paper's claims holds, under each reading of eta."""
    rows = []
    for claim in (claim for claim in CLAIMS if claim.figure in figures):
        table = pd.concat([panel.predict(runs, seed) for panel in FIGURES[claim.figure]])
        for reading, own in grouped(table[table.stage == "test"], "model", sort=False):
            responses = ", ".join(
                f"{c} {mean:.3f}" for c, mean in zip(own.compound, own["mean"], strict=True)
            )
            eta = reading.rpartition("=")[2]
            rows.append(
                (claim.figure, claim.claim, eta, responses, claim.holds(*own["mean"].round(9)))
            )
    return pd.DataFrame(rows, columns=["figure", "claim", "eta", "responses", "holds"])


def _groups(study: Study, experiment: str, longer: int, models: Sequence[str]) -> list[Panel]:
    """Write each group's table in our notation, with training ``longer`` times as long."""
    setup = rating_materials(study, experiment).setup
    panels = []
    for name, group in setup.protocol.groups.items():
        rows = setup.rows(name)
        training = [
            f"{r.repeats * longer}{r.compound}({r.outcome})" for r in rows if r.phase == "training"
        ]
        probes = [f"{row.compound}?" for row in rows if row.phase == "test"]
        design = f"{'/'.join(training)} | {'/'.join(probes)}"
        panels.append(Panel(f"Group {name}", design, models, shades=group.shades))
    return panels
