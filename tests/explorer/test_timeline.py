import numpy as np
import pandas as pd
import pytest

import workbench as wb


def open_timeline(frame, **options):
    explorer = wb.explore(wb.EventLog.from_frame(frame, **options))
    explorer.controls.method.value = "stream"
    explorer.results.tabs.value = "Timeline"
    return explorer, explorer.results.timeline


@pytest.mark.parametrize("tz", [None, "Asia/Tokyo"])
def test_zoom_goes_from_counts_to_single_events_in_local_time(tz):
    times = pd.date_range("2024-01-01", periods=4000, freq="10min")
    _, timeline = open_timeline(pd.DataFrame({"time": times, "event": list("ab") * 2000}), tz=tz)
    heat_map, markers, _ = timeline.figure.data
    assert heat_map.visible
    assert np.sum(heat_map.customdata, axis=1).tolist() == [2000, 2000]
    timeline.figure.layout.xaxis.range = ["2024-01-02 08:05", "2024-01-02 08:25:00.5"]
    assert not heat_map.visible
    assert pd.to_datetime(markers.x).strftime("%d %H:%M").tolist() == ["02 08:10", "02 08:20"]
    timeline.whole.click()
    assert "4,000 events" in timeline.caption.value


def test_stepping_shows_each_occurrence_in_its_own_case():
    rows = [("x", 5, "a"), ("x", 6, "b"), ("y", 4, "a"), ("y", 7, "b"), ("y", 8, "c")]
    _, timeline = open_timeline(pd.DataFrame(rows, columns=["case", "time", "event"]))
    _, markers, bars = timeline.figure.data
    for case, times in (("y", (4, 7, 8)), ("x", (5, 6)), ("x", (5, 6))):
        timeline.next.click()
        assert (timeline.case, markers.x, bars.x[:2]) == (case, times, times[:2])
    timeline.previous.click()
    assert timeline.case == "y"
