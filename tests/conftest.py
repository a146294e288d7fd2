import sys
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from conditions.commands import run_app
from run_session import app
from tests.studies import short_study
from tests.window.screen import virtual_screen

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    max_examples=25,
    database=None,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def reference():
    """Synthetic inputs with answers computed independently of cuelab."""
    return Path(__file__).parent / "reference"


@pytest.fixture(scope="session")
def human_data():
    """Other labs' data, which is not ours to ship and is read where it lies."""
    folder = Path(__file__).parents[2] / "shared" / "human-data"
    if not folder.is_dir():
        pytest.skip("other labs' data is not beside this checkout")
    return folder


@pytest.fixture
def study(tmp_path):
    return short_study(tmp_path / "study")


@pytest.fixture
def cuelab(capsys, monkeypatch, tmp_path):
    """Run a command as a user would. Returns what it printed, or with ``fails``, its error."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("COLUMNS", "200")

    def call(*arguments, fails=False):
        with pytest.raises(SystemExit) as ended:
            run_app(app, list(map(str, arguments)))
        assert bool(ended.value.code) == fails, ended.value.code
        return str(ended.value.code) if fails else capsys.readouterr().out

    return call


@pytest.fixture(scope="session")
def display():
    """The environment of a process that has a screen of its own."""
    if sys.platform != "linux":
        pytest.skip("real-window tests inject their input through X11")
    with virtual_screen() as environment:
        yield environment
