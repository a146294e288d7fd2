from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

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
