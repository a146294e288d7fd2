"""Power of the summation experiments."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import pandas as pd

from analysis.inference.parallel import Workers
from analysis.inference.power import Finding, checked_sizes, estimate_power
from analysis.inference.tests import ALPHA
from analysis.loading.selection import select_summation
from analysis.summation import behaviour
from analysis.summation.simulation import full_shares, make_learners, summation_protocol
from conditions.counterbalancing import make_plan
from conditions.materials import load_materials
from conditions.plan import Setup
from conditions.simulated import simulated_ids
from conditions.study import Study

Script = tuple[str, str, list[tuple[str, int | None]]]
"""A participant, their group, and each trial's compound and outcome (None at test)."""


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
    materials, sizes = (
        load_materials(Study.or_shipped(study), experiment),
        checked_sizes(sizes, effect),
    )
    shares = {
        group: effect * share for group, share in full_shares(materials.setup, full_share).items()
    }
    scripts = []
    for slot, participant in enumerate(simulated_ids(sizes[-1]), 1):
        plan = make_plan(materials, participant, slot)
        trials = [(trial.compound, trial.outcome) for trial in plan.training + plan.ratings_test]
        scripts.append((participant, plan.group, trials))
    return estimate_power(
        _summation_study, (materials.setup, scripts, shares), sizes, studies, seed, workers
    )


def _summation_study(
    setup: Setup,
    scripts: list[Script],
    shares: dict[str, float],
    sizes: list[int],
    seed: tuple[int, ...],
) -> list[Finding]:
    learners, _ = make_learners(setup, len(scripts), seed, None, shares)
    rows = []
    for learner, (participant, group, trials) in zip(learners, scripts, strict=True):
        for compound, outcome in trials:
            rating = learner.rate(compound)
            if outcome is None:
                rows.append((participant, group, "test", compound, rating))
            else:
                learner.learn(outcome)
    ratings = pd.DataFrame(rows, columns=["participant", "group", "phase", "compound", "rating"])
    groups = summation_protocol(setup).groups
    passed = select_summation(ratings, groups)[0].participant
    everyone = behaviour.person_means(ratings)

    findings = []
    for size in sizes:
        ids = everyone.index.get_level_values("participant")
        means = everyone[ids.isin(passed) & ids.isin([script[0] for script in scripts[:size]])]
        p: dict[str, float] = {}
        if len(means):
            p |= behaviour.anova(means, intervals=False).set_index("effect").p.to_dict()
            for test in behaviour.paired_tests(means, intervals=False).itertuples():
                p[f"{test.contrast} in {test.group}"] = test.p
            for test in behaviour.friedman(means).itertuples():
                p[f"Friedman in {test.group}"] = test.p
        effects = ["group", "compound", "group x compound"] if len(groups) > 1 else ["compound"]
        summands = behaviour.compared(everyone).columns[:2]
        effects += [f"AB - {summand} in {group}" for group in groups for summand in summands]
        effects += [f"Friedman in {group}" for group in groups]
        findings += [
            (size, len(means), effect, bool(p.get(effect, 1) < ALPHA)) for effect in effects
        ]
    return findings
