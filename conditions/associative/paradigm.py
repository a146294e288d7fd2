"""The declaration of the associative paradigm."""

from collections.abc import Sequence
from pathlib import Path
from random import Random
from typing import Any

import pandas as pd

from conditions.associative import methods, rows
from conditions.associative.columns import RATINGS
from conditions.associative.design import design_file, read_design
from conditions.associative.plan import AssociativePlan, AssociativeSetup, in_rounds
from conditions.associative.protocol import AssociativeProtocol
from conditions.associative.rules import AssociativeRules, perfect_ratings, rating_fault
from conditions.errors import InputError
from conditions.files import Files
from conditions.paradigm import Materials, Paradigm, Phase, Row, Sheet
from conditions.rules import HALF
from stimuli.compounds import ROTATIONS
from stimuli.items import Compound


class Associative(Paradigm[AssociativeSetup, AssociativePlan]):
    name = "associative"
    phases = (
        Phase("training", "Training", RATINGS, answer="rating"),
        Phase("test", "Test", RATINGS, answer="rating"),
    )
    plan_type = AssociativePlan
    mapping_type = rows.AssociativeMapping
    script = "summation_exp1.py"
    standard_procedures = ("a55af1",)

    def draw(
        self, materials: Materials[AssociativeSetup], slot: int, group: str | None, rng: Random
    ) -> dict[str, Any]:
        design = materials.setup.rows
        return {phase.name: in_rounds(design(str(group), phase.name), rng) for phase in self.phases}

    def planned_rows(self, plan: AssociativePlan) -> dict[str, list[Row]]:
        return {
            phase: [
                {"group": plan.group, "trial": number, "compound": trial.compound}
                for number, trial in enumerate(trials, 1)
            ]
            for phase, trials in (("training", plan.training), ("test", plan.test))
        }

    def completed(
        self, setup: AssociativeSetup, files: Files, path: Path
    ) -> Materials[AssociativeSetup]:
        design = read_design(design_file(files.find(setup.protocol.design)), setup.protocol)
        return Materials(setup.model_copy(update={"design": design}), files)

    def vet(self, materials: Materials[AssociativeSetup]) -> None:
        setup = materials.setup
        for name, group in setup.protocol.groups.items():
            if fault := rating_fault(perfect_ratings(setup.rows(name)), group):
                raise InputError(
                    f"In group {name} of {setup.experiment} a perfect learner would be excluded: "
                    f"their {fault}. Change or remove those limits in the protocol."
                )

    def groups(self, setup: AssociativeSetup) -> tuple[str, ...]:
        return tuple(setup.protocol.groups)

    def group_design(self, setup: AssociativeSetup, group: str) -> object:
        return frozenset((row.compound, row.outcome) for row in setup.rows(group))

    def checked(self, path: Path, trials: pd.DataFrame, setup: AssociativeSetup) -> pd.DataFrame:
        return rows.checked(path, trials, setup.protocol.scale_max)

    def in_order(self, trials: pd.DataFrame) -> pd.DataFrame:
        return rows.in_order(trials)

    def rules(
        self, setup: AssociativeSetup, present: AssociativeProtocol, unchanged: bool
    ) -> AssociativeRules:
        """Limits that were changed to suit other outcomes do not judge the earlier sessions."""
        groups = dict(setup.protocol.groups)
        for name in groups.keys() & present.groups.keys():
            unsuited = rating_fault(perfect_ratings(setup.rows(name)), present.groups[name])
            if unchanged or not unsuited:
                groups[name] = present.groups[name]
        return AssociativeRules(groups, HALF)

    def methods(self, setup: AssociativeSetup, plans: Sequence[AssociativePlan]) -> list[str]:
        return list(methods.describe(setup, plans))

    def shown(self, plan: AssociativePlan, files: Files, row: Row) -> Compound:
        return plan.setup.compound(plan.group, row["compound"], int(row["rotation"]), 1)

    def contact_sheet(self, materials: Materials[AssociativeSetup]) -> Sheet:
        setup, sheet = materials.setup, Sheet()
        for group in setup.protocol.groups:
            compounds = dict.fromkeys(row.compound for row in setup.rows(group))
            for rotation in ROTATIONS:
                sheet[f"{group}\n{rotation}°"] = [
                    (cues, setup.compound(group, cues, rotation, 1)) for cues in compounds
                ]
        return sheet


ASSOCIATIVE = Associative()
