import pytest

from analysis import load_trials


@pytest.fixture(scope="session")
def trials(reference):
    """Three simulated people in Experiment 2, with misses."""
    return load_trials(reference / "rlwm/trials.csv")


@pytest.fixture(scope="session")
def collins(human_data):
    return load_trials(human_data / "collins_frank_2012.csv")
