"""Simulating RLWM: trial by trial for a session, or whole plans straight through the kernel."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from analysis.rlwm import kernel
from analysis.rlwm.likelihood import Cell, Choices, Layout
from analysis.rlwm.models import Model, get_model
from analysis.rlwm.population import DEFAULT_MODEL, draw_people, read_fits
from conditions.counterbalancing import make_plan
from conditions.errors import InputError
from conditions.materials import Materials, load_materials
from conditions.plan import Plan
from conditions.protocol import RlwmExp2, RlwmProtocol
from conditions.simulated import simulated_ids
from conditions.study import Study


class Learner:
    """A model that is told only what a participant would see. Everything counts from 0."""

    def __init__(self, model: Model, values: Mapping[str, float], rng: np.random.Generator) -> None:
        self._model, self._values, self._rng = model, values, rng
        self._blocks: list[tuple[np.ndarray, np.ndarray, int]] = []
        self._trace = kernel.new_trace()

    def start_block(self, condition: str, set_size: int) -> None:
        slots = Layout.of(self._model, [(condition, set_size)]).slots(self._values)[0]
        self._blocks.append((kernel.new_memory(1, set_size)[0], slots, set_size))
        self._trace = kernel.new_trace()

    def choose(self, stimulus: int) -> int:
        return self._pick(-1, stimulus, at_test=False)

    def learn(self, stimulus: int, action: int | None, reward: bool) -> None:
        memory, slots, n = self._blocks[-1]
        action = kernel.MISS if action is None else action
        kernel.learn(memory, self._trace, slots, n, stimulus, action, reward)

    def recall(self, block: int, stimulus: int) -> int:
        return self._pick(block, stimulus, at_test=True)

    def _pick(self, block: int, stimulus: int, at_test: bool) -> int:
        memory, slots, n = self._blocks[block]
        return kernel.choose(memory, self._trace, slots, n, stimulus, at_test, self._rng.random())


@dataclass(frozen=True)
class Population:
    """A model, and where its people's parameters come from."""

    model: Model
    cells: list[Cell]
    fits: pd.DataFrame | None

    @classmethod
    def of(
        cls, materials: Materials, model: str | Model | None, fits: Path | str | None
    ) -> "Population":
        protocol = rlwm_protocol(materials)
        learning = protocol.learning
        cells: list[Cell] = [(condition, set_size) for set_size, condition in learning.cells]
        if learning.practice_blocks or learning.closing_blocks:
            cells.append((learning.filler_condition, learning.filler_set_size))
        model = get_model(model or DEFAULT_MODEL, test_phase=isinstance(protocol, RlwmExp2))
        return cls(model, cells, read_fits(fits, model, cells))

    def draw(self, n: int, rng: np.random.Generator) -> pd.DataFrame:
        return draw_people(self.model, self.cells, n, rng, self.fits)


def rlwm_protocol(materials: Materials) -> RlwmProtocol:
    if not isinstance(protocol := materials.setup.protocol, RlwmProtocol):
        raise InputError(f"{materials.setup.experiment} is not an RLWM experiment.")
    return protocol


def make_learners(
    materials: Materials, n: int, seed: int, model: str | None, fits: Path | str | None
) -> tuple[list[Learner], pd.DataFrame]:
    """Return ``n`` learners to seat at sessions, and their true parameters."""
    population, rng = Population.of(materials, model, fits), np.random.default_rng(seed)
    truth = population.draw(n, rng)
    people = zip(truth.to_dict("records"), rng.spawn(n), strict=True)
    learners = [Learner(population.model, values, own) for values, own in people]
    truth.insert(0, "model", population.model.name)
    truth.insert(1, "interaction", population.model.interaction)
    return learners, truth


def planned_trials(plans: Sequence[Plan]) -> pd.DataFrame:
    """Return the learning and test trials of plans, in order, with every answer correct."""
    rows = []
    for plan in plans:
        shown = [
            ("learning", b.number, t, s) for b in plan.blocks for t, s in enumerate(b.order, 1)
        ]
        shown += [("test", b, t, s) for t, (b, s) in enumerate(plan.retention, 1)]
        for phase, number, trial, stimulus in shown:
            block = plan.blocks[number - 1]
            answer = block.stimuli[stimulus - 1].correct_action
            where = (plan.participant, phase, number, trial, block.condition, block.set_size)
            rows.append((*where, stimulus, answer, block.analysed))
    columns = "participant phase block trial condition set_size stimulus correct_action analysed"
    trials = pd.DataFrame(rows, columns=columns.split())
    labels = {"experiment": plans[0].setup.experiment, "source": "simulated"}
    return trials.assign(action=trials.correct_action, rt=np.nan, **labels)


def first_plans(materials: Materials, n: int) -> pd.DataFrame:
    """Return the `planned_trials` of a study's first ``n`` slots."""
    rlwm_protocol(materials)
    ids = enumerate(simulated_ids(n), 1)
    return planned_trials(
        [make_plan(materials, who, slot, source="simulated") for slot, who in ids]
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
        planned.groupby("participant", sort=False), people.to_dict("records"), strict=True
    ):
        choices = Choices.of(rows)
        slots = Layout.of(model, choices.cells).slots(values)
        if effect != 1:
            alike = Layout.of(model, [(baseline, size) for _, size in choices.cells]).slots(values)
            slots = alike + effect * (slots - alike)
        draws = rng.random((1, len(rows)))
        actions.append(kernel.simulate(choices.trials, choices.set_sizes, slots, draws)[0] + 1)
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
    materials = load_materials(Study.or_shipped(study), experiment)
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
