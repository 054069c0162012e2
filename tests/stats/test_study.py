import doctest
from pathlib import Path

import numpy as np
import pandas as pd


def test_study_page_runs_on_a_simulated_file(tmp_path, monkeypatch):
    """The page's doctest needs the real file. This runs its code where that is missing."""
    page = (Path(__file__).parents[2] / "docs" / "study.md").read_text("utf-8")
    rng = np.random.default_rng(0)
    rows = [
        (f"c{case}", event, time, case < 30)
        for case in range(100)
        for time, event in enumerate([*rng.choice(list("abc"), 4), *("xy" if case < 30 else "yx")])
    ]
    monkeypatch.chdir(tmp_path)
    frame = pd.DataFrame(rows, columns=["case", "event", "time", "Hypotensie"])
    frame.to_csv("sepsis.csv", index=False)
    exec("".join(example.source for example in doctest.DocTestParser().get_examples(page)), {})
    first = pd.read_csv("differences.csv").iloc[0]
    assert first["pattern"] in ("x → y", "y → x")
    assert (abs(first["difference"]), first["p_value"]) == (1, 0.001)
    assert Path("differences.pdf").read_bytes().startswith(b"%PDF")
