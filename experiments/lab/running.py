"""A session with a person, in a real window."""

from experiments import launch
from experiments.admission import Request
from experiments.devices.psychopy_device import PsychoPyDevice
from experiments.lab.verdict import verdict


def run_in_window(request: Request, *, windowed: bool = False, check: bool = True) -> list[str]:
    """Run a session, and return the verdict on it."""
    stored = launch.run(request, lambda: PsychoPyDevice(windowed=windowed), check=check)
    return verdict(request.study, stored)
