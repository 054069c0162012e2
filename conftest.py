"""Settings for every test, doctest and notebook: offline, quiet and seeded."""

import os
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

os.environ |= {"WORKBENCH_OFFLINE": "1", "WORKBENCH_PROGRESS": "0", "OMP_NUM_THREADS": "1"}
if os.environ.get("WORKBENCH_DATA"):
    os.environ["WORKBENCH_DATA"] = str(Path(os.environ["WORKBENCH_DATA"]).expanduser().resolve())

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=60,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def real_file():
    """The path of a file in the data folder. The test is skipped where it is not there."""

    def find(relative):
        directory = os.environ.get("WORKBENCH_DATA")
        if not directory or not (Path(directory) / relative).exists():
            pytest.skip(f"{relative} is not in WORKBENCH_DATA")
        return Path(directory) / relative

    return find


@pytest.fixture(autouse=True)
def _close_figures():
    import matplotlib.pyplot as plt

    plt.switch_backend("agg")
    yield
    plt.close("all")


@pytest.fixture(autouse=True)
def _readme_log(request):
    """The README's example reads the user's ``home.csv``."""
    if request.node.path.name == "README.md":
        from workbench.simulate.apartment import simulate_apartment

        request.getfixturevalue("monkeypatch").chdir(request.getfixturevalue("tmp_path"))
        simulate_apartment(2).log.to_frame()[["time", "event"]].to_csv("home.csv", index=False)
