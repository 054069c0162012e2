import pandas as pd

import workbench as wb
from workbench.events.onsets import onsets


def test_deactivations_and_quick_repeats_go():
    rows = [(0, "a", "ON"), (1, "a", "OFF"), (2, "a", "ON"), (3, "t", "21.5"), (99, "a", "ON")]
    rows += [(100, "b", "ON"), (101, "a", "ON")]
    log = wb.EventLog.from_frame(pd.DataFrame(rows, columns=["time", "event", "value"]))
    assert onsets(log).to_frame()["time"].tolist() == [0, 3, 99, 100, 101]
