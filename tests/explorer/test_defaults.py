"""The first view of a log as it really comes: with readings, a heartbeat or duplicate rows."""

import numpy as np
import pandas as pd
import pytest

import workbench as wb
from workbench.explorer._analysis import LoadedLog, run_analysis
from workbench.simulate.apartment import simulate_apartment
from workbench.simulate.power import simulate_house


def mine_frame(frame, method):
    source = LoadedLog(wb.EventLog.from_frame(frame), [])
    return run_analysis(source, [], method, {}).found.readable()


@pytest.fixture(scope="module")
def frame():
    return simulate_apartment(weeks=1).log.to_frame()


@pytest.mark.parametrize("method", ["sequences", "summary", "stream", "routines"])
@pytest.mark.parametrize("is_regular", [True, False])
def test_heartbeat_sensor_changes_nothing(frame, method, is_regular):
    start, end = frame["time"].iloc[[0, -1]]
    shares = np.linspace(0, 1, 9000) if is_regular else np.random.default_rng(0).random(9000)
    times = (start + (end - start) * pd.Series(shares)).dt.floor("s").clip(start)
    heartbeat = pd.DataFrame({"time": times, "event": "last_seen", "value": times.astype(str)})
    expected = mine_frame(frame, method)
    pd.testing.assert_frame_equal(mine_frame(pd.concat([frame, heartbeat]), method), expected)


@pytest.mark.parametrize("method", ["t-patterns", "direct-links", "stream", "summary", "routines"])
def test_duplicate_rows_change_nothing(frame, method):
    duplicated = pd.concat([frame, frame.sample(frac=0.3, random_state=0)])
    pd.testing.assert_frame_equal(mine_frame(duplicated, method), mine_frame(frame, method))


def test_home_and_appliances_have_no_heartbeat(frame):
    assert wb.events.find_heartbeats(wb.EventLog.from_frame(frame)) == []
    assert wb.events.find_heartbeats(simulate_house(days=7).log.switches(threshold=30)) == []


def test_defaults_follow_the_switches_of_power_readings():
    is_on = np.arange(3000) % 200 < 7
    times = pd.date_range("2024-01-01", periods=len(is_on), freq="1min")
    frames = [pd.DataFrame({"time": times, "event": name, "value": 90 * is_on}) for name in "ab"]
    explorer = wb.explore(wb.EventLog.from_frame(pd.concat(frames)))
    assert "Set “On above”" in explorer.message.value
    controls = explorer.controls
    controls.threshold.value, controls.method.value = "30", "stream"
    assert controls.settings["stream"]["onsets"].value
    assert controls.settings["stream"]["cross_device"].value
    assert explorer.found.readable()["pattern"][0] == "(a ON, b ON)"
    assert len(explorer.results.analysis.events) == 58
    controls.method.value = "sequences"
    assert controls.settings["sequences"]["gap"].value == "1d"
