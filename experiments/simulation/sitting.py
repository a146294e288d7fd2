"""Seating a learner at a session."""

from collections.abc import Mapping
from typing import cast

import joblib
import pandas as pd

from conditions.console import checked_jobs, progress
from conditions.errors import InputError
from conditions.plan import Setup
from conditions.protocol import SummationProtocol
from conditions.sessions import Recording, recordings_in
from conditions.simulated import MAX_PEOPLE
from conditions.study import Study
from conditions.tables import write_table
from experiments.devices.virtual import Participant, VirtualDevice
from experiments.runtime.checks import check_folder
from experiments.runtime.launch import Request, run
from experiments.simulation.participants import (
    KeyLearner,
    OutcomeLearner,
    RlwmParticipant,
    SummationParticipant,
)

Learner = KeyLearner | OutcomeLearner


def embody(learner: Learner, setup: Setup, seed: int) -> Participant:
    protocol, texts = setup.protocol, setup.texts
    if isinstance(protocol, SummationProtocol):
        return SummationParticipant(cast(OutcomeLearner, learner), protocol, texts, seed)
    return RlwmParticipant(cast(KeyLearner, learner), protocol, texts, seed)


def sit_all(
    study: Study,
    setup: Setup,
    learners: Mapping[str, Learner],
    truth: pd.DataFrame,
    seed: int,
    jobs: int,
) -> pd.DataFrame:
    """Seat learners by ID, and save ``truth``, which has a row for each, beside their sessions."""
    folder = study.sessions_folder(setup.experiment)
    if any(recording.plan.source == "simulated" for recording in recordings_in(folder)):
        raise InputError(
            f"{folder} already holds simulated sessions. Remove them, or use another folder."
        )
    pool = joblib.Parallel(checked_jobs(jobs), return_as="generator_unordered")
    check_folder(folder)
    labels = pd.DataFrame({"participant": list(learners), "source": "simulated", "seed": seed})
    truth = labels.join(truth)
    write_table(folder / "true_parameters.csv", truth)
    sittings = (
        joblib.delayed(sit)(study, setup, participant, learner, seed * MAX_PEOPLE + index)
        for index, (participant, learner) in enumerate(learners.items())
    )
    list(progress(pool(sittings), len(learners), f"Simulating {setup.experiment}"))
    return truth


def sit(study: Study, setup: Setup, participant: str, learner: Learner, seed: int) -> Recording:
    """Run the experiment's own script for a learner. The number in its ID is its slot."""
    request = Request(study, setup.experiment, participant, source="simulated")
    return run(request, lambda: VirtualDevice(embody(learner, setup, seed)), check=False)
