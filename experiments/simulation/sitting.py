"""Seating a learner at a session."""

from typing import cast

from conditions.plan import Setup
from conditions.protocol import SummationProtocol
from conditions.sessions import Recording
from conditions.study import Study
from experiments.devices.virtual import Participant, VirtualDevice
from experiments.runtime.launch import Request, run
from experiments.simulation.participants import (
    KeyLearner,
    OutcomeLearner,
    RlwmParticipant,
    SummationParticipant,
)


def embody(learner: KeyLearner | OutcomeLearner, setup: Setup, seed: int) -> Participant:
    protocol, texts = setup.protocol, setup.texts
    if isinstance(protocol, SummationProtocol):
        return SummationParticipant(cast(OutcomeLearner, learner), protocol, texts, seed)
    return RlwmParticipant(cast(KeyLearner, learner), protocol, texts, seed)


def sit(
    study: Study, setup: Setup, participant: str, learner: KeyLearner | OutcomeLearner, seed: int
) -> Recording:
    """Run the experiment's own script for a learner. The number in its ID is its slot."""
    request = Request(study, setup.experiment, participant, source="simulated")
    return run(request, lambda: VirtualDevice(embody(learner, setup, seed)), check=False)
