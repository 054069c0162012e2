import pytest

from workbench.simulate.apartment import simulate_apartment

NAMES = {"sofa": "=1+1", "rug": "<b>x</b>", "window": "$a_$"}


@pytest.fixture
def file(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    frame = simulate_apartment(weeks=1).log.to_frame().replace({"event": NAMES})
    frame.to_csv("it's.csv", index=False)
    return tmp_path / "it's.csv"
