"""Methods paragraphs, written from what the sessions really ran."""

from collections import defaultdict
from collections.abc import Sequence

from conditions.plan import Plan, Setup
from conditions.registry import paradigm_of
from conditions.rules import Rules
from conditions.study.folder import Study
from conditions.study.inventory import take_inventory
from conditions.study.materials import load_materials


def methods(setup: Setup, plans: Sequence[Plan], rules: Rules) -> str:
    """Describe an experiment's procedure, how these plans were run, and the exclusion rules."""
    paradigm = paradigm_of(setup)
    sentences = paradigm.methods(setup, plans)
    if setup.procedure and paradigm.standard_procedures:
        sentences.append(
            "[These sessions ran an edited script, which is kept with each. This paragraph "
            "follows the protocol, so check it against that script.]"
        )
    return " ".join([*sentences, *rules.describe()])


def study_methods(study: Study, experiment: str) -> list[str]:
    """Describe each protocol that real sessions used, or the study's own if there are none."""
    experiment, inventory = study.experiment_name(experiment), take_inventory(study)
    versions = defaultdict(list)
    for session in inventory.sessions:
        if session.experiment == experiment and session.source == "real":
            versions[session.plan.setup.version].append(session.plan)
    if not versions:
        setup = load_materials(study, experiment).setup
        text = methods(setup, [], inventory.rules(setup))
        return ["No real sessions yet. This is the study's present protocol.", text]
    paragraphs = []
    for version, plans in versions.items():
        text = methods(plans[0].setup, plans, inventory.rules(plans[0].setup))
        paragraphs.append(f"Protocol {version}, {len(plans)} session(s):\n{text}")
    return paragraphs
