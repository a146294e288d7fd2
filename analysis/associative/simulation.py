"""Simulated allergists."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import pandas as pd

from analysis.associative.models.base import Model
from analysis.associative.models.names import get_model, with_shades
from analysis.associative.models.subsampling import Arbitration
from conditions.associative.paradigm import ASSOCIATIVE
from conditions.associative.plan import AssociativeSetup
from conditions.errors import InputError, unknown
from conditions.paradigm import Materials
from conditions.study.folder import Study
from conditions.study.materials import load_materials

POINTS_PER_UNIT = 10
"""The outcome that the models see as 1."""
SLIP_RATE = 0.1
"""The chance that a rating lands one point off."""
USUAL_FULL_SHARE = 0.1
FULL_SHARES = {"extra2": 0.5}
"""The share who sample fully. These resemble the paper; they are an input, not a finding."""


class Learner:
    """One run of a model, answering in whole points."""

    def __init__(self, model: Model, setup: AssociativeSetup, rng: np.random.Generator) -> None:
        self._compounds = sorted({row.compound for row in setup.design})
        self._learners = model.start(self._compounds, 1, rng)
        self._rng, self._top = rng, setup.protocol.scale_max

    def rate(self, compound: str) -> int:
        response = self._learners.respond(np.array([self._compounds.index(compound)]))[0]
        slip = self._rng.choice([-1, 1]) if self._rng.random() < SLIP_RATE else 0
        return int(min(max(round(POINTS_PER_UNIT * response) + slip, 0), self._top))

    def learn(self, outcome: float) -> None:
        self._learners.learn(np.array([outcome / POINTS_PER_UNIT]))


def rating_materials(study: Study, experiment: str) -> Materials[AssociativeSetup]:
    materials = load_materials(study, experiment)
    if not isinstance(materials.setup, AssociativeSetup):
        raise InputError(f"{materials.setup.experiment} is not a summation experiment.")
    return materials


def full_shares(setup: AssociativeSetup, given: Mapping[str, float] | None) -> dict[str, float]:
    """Return each group's share of full samplers."""
    shares = {group: FULL_SHARES.get(group, USUAL_FULL_SHARE) for group in setup.protocol.groups}
    for group, share in (given or {}).items():
        if group not in shares:
            raise unknown("group", group, shares)
        if not 0 <= share <= 1:
            raise InputError(f"The share of group {group} must be from 0 to 1.")
    return shares | dict(given or {})


def make_learners(
    setup: AssociativeSetup,
    n: int,
    seed: int | tuple[int, ...],
    model: str | None,
    shares: Mapping[str, float] | None,
) -> tuple[list[Learner], pd.DataFrame]:
    """Return learners for the first ``n`` slots, and what each of them truly is."""
    name = model or "arbitration"
    chosen, groups = get_model(name), setup.protocol.groups
    if shares and not isinstance(chosen, Arbitration):
        raise InputError("The share who sample fully applies only to the arbitration model.")
    if isinstance(chosen, Arbitration) and "full_share" in name.lower():
        shares = dict.fromkeys(groups, chosen.full_share) | dict(shares or {})
    shares = full_shares(setup, shares)
    learners, truth = [], []
    for slot, rng in enumerate(np.random.default_rng(seed).spawn(n), 1):
        group, own = str(ASSOCIATIVE.group_of(setup, slot)), chosen
        row: dict[str, object] = {"group": group, "model": name}
        if isinstance(chosen, Arbitration):
            fully = bool(replace(chosen, full_share=shares[group]).samples_fully(1, rng)[0])
            own = chosen.strategy(fully)
            row |= {"full_share": shares[group], "samples_fully": fully}
        learners.append(Learner(with_shades(own, groups[group].shades), setup, rng))
        truth.append(row | {k: v for k, v in vars(own).items() if isinstance(v, int | float)})
    return learners, pd.DataFrame(truth)
