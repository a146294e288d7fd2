"""Simulating RLWM: trial by trial for a session, or whole plans straight through the kernel."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from analysis.rlwm import kernel
from analysis.rlwm.likelihood import Choices, Layout
from analysis.rlwm.models import Model, get_model
from analysis.rlwm.population import DEFAULT_MODEL, draw_people, read_fits
from conditions.errors import InputError
from conditions.paradigm import Materials
from conditions.rlwm.paradigm import RLWM
from conditions.rlwm.plan import RlwmPlan, RlwmSetup
from conditions.rlwm.protocol import Cell
from conditions.study.folder import Study
from conditions.study.ids import simulated_ids
from conditions.study.materials import load_materials
from conditions.tables.frames import records


class Learner:
    """A model that is told only what a participant would see. Everything counts from 0."""

    def __init__(self, model: Model, values: Mapping[str, float], rng: np.random.Generator) -> None:
        self._model, self._values, self._rng = model, values, rng
        self._blocks: list[tuple[np.ndarray, np.ndarray, int]] = []
        self._trace = kernel.new_trace()

    def start_block(self, condition: str, set_size: int) -> None:
        terms = Layout.of(self._model, [Cell(condition, set_size)]).terms(self._values)[0]
        self._blocks.append((kernel.new_memory(1, set_size)[0], terms, set_size))
        self._trace = kernel.new_trace()

    def choose(self, stimulus: int) -> int:
        return self._pick(-1, stimulus, at_test=False)

    def learn(self, stimulus: int, action: int | None, reward: bool) -> None:
        memory, terms, n = self._blocks[-1]
        action = kernel.MISS if action is None else action
        kernel.learn(memory, self._trace, terms, n, stimulus, action, reward)

    def recall(self, block: int, stimulus: int) -> int:
        return self._pick(block, stimulus, at_test=True)

    def _pick(self, block: int, stimulus: int, at_test: bool) -> int:
        memory, terms, n = self._blocks[block]
        return kernel.choose(memory, self._trace, terms, n, stimulus, at_test, self._rng.random())


@dataclass(frozen=True)
class Population:
    """A model, and where its people's parameters come from."""

    model: Model
    cells: list[Cell]
    fits: pd.DataFrame | None

    @classmethod
    def of(
        cls, materials: Materials[RlwmSetup], model: str | Model | None, fits: Path | str | None
    ) -> "Population":
        protocol = materials.setup.protocol
        model = get_model(model or DEFAULT_MODEL, test_phase=protocol.test is not None)
        cells = protocol.learning.cells_shown
        return cls(model, cells, read_fits(fits, model, cells))

    def draw(self, n: int, rng: np.random.Generator) -> pd.DataFrame:
        return draw_people(self.model, self.cells, n, rng, self.fits)


def rlwm_materials(study: Path | str | None, experiment: str) -> Materials[RlwmSetup]:
    materials = load_materials(Study.or_shipped(study), experiment)
    if not isinstance(materials.setup, RlwmSetup):
        raise InputError(f"{materials.setup.experiment} is not an RLWM experiment.")
    return materials


def make_learners(
    materials: Materials[RlwmSetup], n: int, seed: int, model: str | None, fits: Path | str | None
) -> tuple[list[Learner], pd.DataFrame]:
    """Return ``n`` learners to take part in sessions, and their true parameters."""
    population, rng = Population.of(materials, model, fits), np.random.default_rng(seed)
    truth = population.draw(n, rng)
    people = zip(records(truth), rng.spawn(n), strict=True)
    learners = [Learner(population.model, values, own) for values, own in people]
    truth.insert(0, "model", population.model.name)
    truth.insert(1, "interaction", population.model.interaction)
    return learners, truth


def planned_trials(plans: Sequence[RlwmPlan]) -> pd.DataFrame:
    """Return the learning and test trials of plans, in order, with every answer correct."""
    rows = []
    for plan in plans:
        planned = RLWM.planned_rows(plan)
        for phase in ("learning", "test"):
            for row in planned[phase]:
                analysed = plan.blocks[row["block"] - 1].analysed
                rows.append(
                    {"participant": plan.participant, "phase": phase, **row, "analysed": analysed}
                )
    trials = pd.DataFrame(rows)
    labels = {"experiment": plans[0].setup.experiment, "source": "simulated"}
    return trials.assign(action=trials.correct_action, rt=np.nan, **labels)


def first_plans(materials: Materials[RlwmSetup], n: int) -> pd.DataFrame:
    """Return the `planned_trials` of a study's first ``n`` slots."""
    ids = enumerate(simulated_ids(n), 1)
    return planned_trials(
        [RLWM.make_plan(materials, who, slot, source="simulated") for slot, who in ids]
    )


def play(
    planned: pd.DataFrame,
    model: Model,
    people: pd.DataFrame,
    rng: np.random.Generator,
    effect: float = 1,
) -> pd.DataFrame:
    """Have each row of ``people`` play one participant's trials.

    ``effect`` scales how far each block's parameters lie from those of the first condition.
    """
    actions, baseline = [], planned.condition.min()
    for (_, rows), values in zip(
        planned.groupby("participant", sort=False), records(people), strict=True
    ):
        choices = Choices.of(rows)
        terms = Layout.of(model, choices.cells).terms(values)
        if effect != 1:
            alike = Layout.of(
                model, [Cell(baseline, cell.set_size) for cell in choices.cells]
            ).terms(values)
            terms = alike + effect * (terms - alike)
        draws = rng.random((1, len(rows)))
        actions.append(kernel.simulate(choices.trials, choices.set_sizes, terms, draws)[0] + 1)
    action = pd.Series(np.concatenate(actions), planned.index, float).where(planned.action.notna())
    correct = (action == planned.correct_action).astype(float).where(action.notna())
    return planned.assign(action=action, correct=correct)


def simulate_trials(
    experiment: str,
    participants: int,
    *,
    model: str | Model = DEFAULT_MODEL,
    fits: Path | str | None = None,
    study: Path | str | None = None,
    seed: int = 0,
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Simulate people on a study's real plans, straight through the kernel and with no misses.

    Returns their analysed trials, and their true parameters. ``fits`` is a ``fits.csv`` to take
    those from; ``study`` is a study folder whose protocol replaces the shipped one.
    """
    materials = rlwm_materials(study, experiment)
    return simulate_on(
        first_plans(materials, participants), Population.of(materials, model, fits), seed
    )


def simulate_on(
    planned: pd.DataFrame, population: Population, seed: int | Sequence[int]
) -> tuple[pd.DataFrame, pd.DataFrame]:
    rng, ids = np.random.default_rng(seed), planned.participant.unique()
    truth = population.draw(len(ids), rng)
    trials = play(planned, population.model, truth, rng)
    truth.insert(0, "participant", ids)
    return trials[trials.analysed].reset_index(drop=True), truth
