import numpy as np
import pandas as pd
import pytest

import workbench as wb


@pytest.mark.parametrize("seed", range(5))
def test_simultaneous_share_equals_the_reference(seed):
    rng = np.random.default_rng(seed)
    columns = {"time": rng.integers(0, 60, 200), "event": rng.choice(list("abc"), 200)}
    log = wb.EventLog.from_frame(pd.DataFrame(columns | {"case": rng.integers(0, 3, 200)}))
    table = wb.StrPMiner(4).update(log).patterns(min_count=2).bind_log(log).to_frame()
    ties = {}
    for _, case in log.to_frame().groupby("case"):
        events, times = case["event"].tolist(), case["time"].to_numpy()
        for start in range(len(case)):
            for stop in range(start + 1, min(start + 4, len(case)) + 1):
                is_tie = np.diff(times[start:stop]) == 0
                ties.setdefault(tuple(events[start:stop]), []).append(is_tie)
    expected = [np.mean(ties[pattern], axis=0).max(initial=0) for pattern in table["pattern"]]
    assert table["simultaneous"].tolist() == pytest.approx(expected)
