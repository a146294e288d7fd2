"""Plans as a pure function of the study's seed and the participant's slot.

Offline PCs therefore agree without talking to each other.
"""

from collections.abc import Iterator
from random import Random
from typing import Any

from conditions import orders
from conditions.design_table import DesignRow
from conditions.errors import InputError, unknown
from conditions.materials import Materials
from conditions.plan import Block, NBackBlock, Plan, RatingTrial, Setup, Source, Stimulus
from conditions.protocol import Condition, Learning, RlwmExp2, RlwmProtocol, SummationProtocol
from stimuli.compounds import ROTATIONS
from stimuli.pictures import Category


def make_plan(
    materials: Materials,
    participant: str,
    slot: int,
    *,
    source: Source = "real",
    group: str | None = None,
    replaces: str | None = None,
) -> Plan:
    """Draw every trial of one session.

    Parameters
    ----------
    materials
        The experiment, as `conditions.materials.load_materials` returns it.
    participant
        The ID to record. It has no effect on the trials.
    slot
        The participant's number in the counterbalancing, from 1.
    source
        Whether the session is real, a pilot or simulated.
    group
        A summation group to use instead of the slot's own.
    replaces
        The ID of the dropout whose slot this is.
    """
    setup, protocol = materials.setup, materials.setup.protocol
    rng = _rng(setup, "slot", slot)
    if isinstance(protocol, SummationProtocol):
        trials = _summation(setup, protocol, slot, group, rng)
    elif group is not None:
        raise InputError(f"{setup.experiment} has no groups, so --group does not apply.")
    else:
        trials = _rlwm(materials, protocol, slot, rng)
    return Plan(
        participant=participant, source=source, slot=slot, replaces=replaces, setup=setup, **trials
    )


def group_of(setup: Setup, slot: int) -> str | None:
    """Return the slot's group. Each run of as many slots as there are groups holds all of them."""
    if not isinstance(setup.protocol, SummationProtocol):
        return None
    groups = sorted(setup.protocol.groups)
    run, place = divmod(slot - 1, len(groups))
    return orders.shuffled(groups, _rng(setup, "groups", run))[place]


def _rng(setup: Setup, *purpose: object) -> Random:
    return Random(repr((setup.seed, setup.experiment, *purpose)))


def _rlwm(materials: Materials, protocol: RlwmProtocol, slot: int, rng: Random) -> dict[str, Any]:
    setup, learning = materials.setup, protocol.learning
    # Categories move one place along the roles per slot, so each plays every role equally often.
    names = orders.shuffled(sorted(materials.categories), _rng(setup, "categories"))
    blocks = []
    roles = _roles(setup, learning, slot, rng)
    for number, (role, analysed, set_size, condition, even) in enumerate(roles, 1):
        name = names[(role + slot) % len(names)]
        shown = _choose_stimuli(materials.categories[name], condition, set_size, rng)
        actions = orders.key_mapping(set_size, even, rng)
        stimuli = tuple(
            Stimulus(noun=noun, picture=picture, correct_action=action)
            for (noun, picture), action in zip(shown, actions, strict=True)
        )
        order = tuple(orders.learning_order(set_size, learning.presentations, rng))
        blocks.append(
            Block(
                number=number,
                analysed=analysed,
                condition=condition,
                category=name,
                stimuli=stimuli,
                order=order,
            )
        )
    if not isinstance(protocol, RlwmExp2):
        return {"blocks": blocks}
    learned = [(b.number, s + 1) for b in blocks if b.analysed for s in range(b.set_size)]
    return {
        "blocks": blocks,
        "nback": [
            NBackBlock(number=number, n=n, letters=orders.nback_letters(n, protocol.nback, rng))
            for number, n in enumerate(protocol.nback.levels, 1)
        ],
        "retention": orders.passes_without_repeat(learned, protocol.test.passes, rng),
    }


def _roles(
    setup: Setup, learning: Learning, slot: int, rng: Random
) -> Iterator[tuple[int, bool, int, Condition, bool]]:
    """Yield each block's role number, whether analysed, set size, condition and evenness."""
    cells = learning.cells
    n_analysed = len(cells) * learning.blocks_per_cell
    fillers = [
        (role, False, learning.filler_set_size, learning.filler_condition, rng.random() < 0.5)
        for role in range(n_analysed, learning.n_blocks)
    ]
    even_on = [rng.randrange(2) for _ in cells]
    yield from fillers[: learning.practice_blocks]
    for repeat in range(learning.blocks_per_cell):
        labels = orders.shuffled(range(len(cells)), _rng(setup, "cells", repeat))
        for label in orders.balanced_square_row(len(cells), slot - 1):
            cell = labels[label]
            yield repeat * len(cells) + cell, True, *cells[cell], repeat % 2 == even_on[cell]
    yield from fillers[learning.practice_blocks :]


def _choose_stimuli(
    category: Category, condition: Condition, set_size: int, rng: Random
) -> list[tuple[str, str | None]]:
    if condition == "variants":
        noun = rng.choice([n for n, files in category.variants.items() if len(files) >= set_size])
        return [(noun, file) for file in rng.sample(category.variants[noun], set_size)]
    nouns = rng.sample(list(category.standard), set_size)
    return [(noun, None if condition == "text" else category.standard[noun]) for noun in nouns]


def _summation(
    setup: Setup, protocol: SummationProtocol, slot: int, override: str | None, rng: Random
) -> dict[str, Any]:
    group = group_of(setup, slot) if override is None else override.strip().lower()
    if group not in protocol.groups:
        raise unknown("group", str(override), protocol.groups)
    rows = [row for row in setup.design if row.group == group]
    return {
        "group": group,
        "group_overridden": override is not None,
        "training": _rounds([row for row in rows if row.phase == "training"], rng),
        "ratings_test": _rounds([row for row in rows if row.phase == "test"], rng),
    }


def _rounds(rows: list[DesignRow], rng: Random) -> list[RatingTrial]:
    """Shuffle in rounds of one of each compound. A rarer one is spread evenly over the rounds."""
    rounds: list[list[RatingTrial]] = [[] for _ in range(max(row.repeats for row in rows))]
    for row in rows:
        cycle = orders.shuffled(ROTATIONS, rng)
        rotations = orders.shuffled([cycle[i % len(cycle)] for i in range(row.repeats)], rng)
        for repeat, rotation in enumerate(rotations):
            trial = RatingTrial(compound=row.compound, rotation=rotation, outcome=row.outcome)
            rounds[repeat * len(rounds) // row.repeats].append(trial)
    return [trial for trials in rounds for trial in orders.shuffled(trials, rng)]
