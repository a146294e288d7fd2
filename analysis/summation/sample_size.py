"""Power of the summation experiments."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from analysis.associative.simulation import full_shares, make_learners, rating_materials
from analysis.modelling.parallel import Workers
from analysis.modelling.power import Finding, checked_sizes, estimate_power
from analysis.stats.t_tests import ALPHA
from analysis.summation import behaviour
from conditions.associative.paradigm import ASSOCIATIVE
from conditions.associative.plan import AssociativeSetup
from conditions.study.folder import Study
from conditions.study.ids import simulated_ids
from conditions.tables.frames import named_rows


class _Person(NamedTuple):
    participant: str
    group: str
    trials: list[tuple[str, int | None]]
    """Each trial's compound, and its outcome or, at test, None."""


def power(
    experiment: str,
    sizes: Sequence[int],
    studies: int = 100,
    *,
    effect: float = 1,
    full_share: Mapping[str, float] | None = None,
    study: Path | str | None = None,
    seed: int = 0,
    workers: Workers | None = None,
) -> pd.DataFrame:
    """Estimate how often a study of each size finds each effect, with people who arbitrate.

    Parameters
    ----------
    sizes
        People recruited, over all groups. The exclusion rule then applies.
    studies
        Simulated studies, each with new people. A smaller size takes a study's first people.
    full_share
        By group, the share who sample fully and so show summation.
    effect
        Multiplies those shares. At 0 nobody shows summation.
    """
    materials = rating_materials(Study.or_shipped(study), experiment)
    sizes = checked_sizes(sizes, effect)
    shares = {
        group: effect * share for group, share in full_shares(materials.setup, full_share).items()
    }
    ids = simulated_ids(sizes[-1])
    plans = [ASSOCIATIVE.make_plan(materials, who, slot) for slot, who in enumerate(ids, 1)]
    people = [
        _Person(
            plan.participant,
            plan.group,
            [(t.compound, t.outcome) for t in plan.training + plan.test],
        )
        for plan in plans
    ]
    design = (materials.setup, people, shares)
    return estimate_power(_summation_study, design, sizes, studies, seed, workers)


def _summation_study(
    setup: AssociativeSetup,
    people: list[_Person],
    shares: dict[str, float],
    sizes: list[int],
    seed: tuple[int, ...],
) -> list[Finding]:
    learners, _ = make_learners(setup, len(people), seed, None, shares)
    rows = []
    for learner, person in zip(learners, people, strict=True):
        for compound, outcome in person.trials:
            rating = learner.rate(compound)
            if outcome is None:
                who = {"participant": person.participant, "group": person.group}
                rows.append({**who, "phase": "test", "compound": compound, "rating": rating})
            else:
                learner.learn(outcome)
    ratings, groups = pd.DataFrame(rows), setup.protocol.groups
    rules = ASSOCIATIVE.rules(setup, setup.protocol, unchanged=True)
    passed = rules.apply(ratings).trials.participant
    everyone = behaviour.person_means(ratings)

    findings = []
    for size in sizes:
        ids = everyone.index.get_level_values("participant")
        recruited = [person.participant for person in people[:size]]
        means = everyone[ids.isin(passed) & ids.isin(recruited)]
        p: dict[str, float] = {}
        if len(means):
            for test in named_rows(behaviour.anova(means, intervals=False)):
                p[test.effect] = test.p
            for test in named_rows(behaviour.paired_tests(means, intervals=False)):
                p[f"{test.contrast} in {test.group}"] = test.p
            for test in named_rows(behaviour.friedman(means)):
                p[f"Friedman in {test.group}"] = test.p
        effects = ["group", "compound", "group x compound"] if len(groups) > 1 else ["compound"]
        *summands, both = behaviour.compared(everyone).columns
        effects += [f"{both} - {summand} in {group}" for group in groups for summand in summands]
        effects += [f"Friedman in {group}" for group in groups]
        findings += [
            Finding(size, len(means), effect, bool(p.get(effect, 1) < ALPHA)) for effect in effects
        ]
    return findings
