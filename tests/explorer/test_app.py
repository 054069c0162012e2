import asyncio
import threading
import time

import pandas as pd
import pytest

import workbench as wb
from workbench.explorer._controls import SURROGATES
from workbench.explorer._methods import METHODS
from workbench.explorer._table import search_table
from workbench.explorer._worker import Worker
from workbench.simulate.apartment import simulate_apartment
from workbench.utils._progress import track_progress


@pytest.mark.parametrize("method", METHODS)
def test_python_tab_gives_the_same_table(file, method):
    explorer = wb.explore(file)
    controls = explorer.controls
    controls.method.value = method
    explorer.results.tabs.value = "Python"
    controls.start.value = wb.read_events(file).to_frame()["time"][50].to_pydatetime()
    controls.sensors.value = controls.sensors.options[:-1]
    assert "log.filter(start=" in explorer.code
    variables = {}
    exec(explorer.code, variables)
    assert len(explorer.found) > 1
    pd.testing.assert_frame_equal(variables["found"].to_frame(), explorer.found.to_frame())


@pytest.mark.slow
@pytest.mark.parametrize("method", METHODS)
def test_every_tab_draws(file, method):
    explorer = wb.explore(file)
    explorer.controls.method.value = method
    for title in explorer.results.views:
        explorer.results.image.value = b""
        explorer.results.tabs.value = "Python"
        explorer.results.tabs.value = title
        assert "workbench-error" not in explorer.results.text.value
        is_image = bytes(explorer.results.image.value).startswith(b"\x89PNG")
        assert is_image == (title not in ("Timeline", "Changes", "Unusual days"))


def test_errors_show_as_text_and_leave_no_old_result(file):
    explorer = wb.explore(file)
    explorer.controls.settings["t-patterns"]["horizon"].value = "<i>soon"
    assert "“Max. lag: &lt;i&gt;soon” is not a duration" in explorer.message.value
    assert explorer.found is None
    assert explorer.results.table.listed.empty


def test_search_selects_a_row_of_the_whole_result(file):
    explorer = wb.explore(file)
    table = explorer.results.table
    table.search.value = "<B>X"
    expected = explorer.found.readable().query("pattern.str.contains('<b>x')")
    assert 0 < len(expected) < len(explorer.found)
    assert table.listed.index.tolist() == expected.index.tolist()
    table.grid.selected_rows = [len(expected) - 1]
    assert table.row == expected.index[-1]
    assert table.grid.df.iloc[:, 0].str.contains("&lt;b&gt;x").all()


def test_search_matches_whole_numbers():
    table = pd.DataFrame({"pattern": ["7 → 3", "17 → 3", "M007 → 71"]})
    assert search_table(table, "7").index.tolist() == [0]
    assert search_table(table, "m0 71").index.tolist() == [2]


def test_planted_stop_is_on_the_screen():
    log = simulate_apartment(weeks=10).log
    frame = log.to_frame()
    busiest = log.sensors()["sensor"][0]
    label = frame["label"][frame["event"] == busiest].mode()[0]
    is_stopped = (frame["label"] == label) & (frame["time"] > frame["time"].quantile(0.65))
    for kept, expected in ((log, "No change found"), (log[~is_stopped.to_numpy()], "stopped")):
        explorer = wb.explore(kept)
        explorer.controls.method.value = "routines"
        explorer.results.tabs.value = "Changes"
        assert expected in explorer.results.text.value


def test_groups_are_compared_by_a_numeric_attribute():
    rows = [
        (age, time, event, age)
        for age in range(40)
        for time, event in enumerate("abc" if age < 20 else "cda")
    ]
    frame = pd.DataFrame(rows, columns=["case", "time", "event", "age"])
    explorer = wb.explore(log := wb.EventLog.from_frame(frame))
    explorer.controls.method.value, explorer.controls.compare.value = "sequences", "age"
    first = explorer.found.to_frame().iloc[0]
    assert {first["support_under 20"], first["support_20 or more"]} == {0, 1}
    assert explorer.results.tabs.value == "Differences"
    exec(explorer.code, variables := {"log": log})
    pd.testing.assert_frame_equal(variables["found"].to_frame(), explorer.found.to_frame())


def test_surrogate_check_counts_the_events_that_were_mined(file):
    explorer = wb.explore(file)
    explorer.controls.method.value = "stream"
    expected = explorer.found.readable().set_index("pattern")["count"]
    explorer.controls.settings["stream"]["top_k"].value = 20
    explorer.controls.surrogate_settings["n_surrogates"].value = 19
    explorer.controls.compare.value = SURROGATES
    counts = explorer.found.readable().set_index("pattern")["count"]
    assert len(counts) == 20
    assert counts.tolist() == expected[counts.index].tolist()
    assert explorer.results.tabs.value == "Against chance"


def test_long_job_does_not_block_the_kernel_and_can_be_cancelled():
    errors, results, ended = [], [], threading.Event()

    def run_forever():
        try:
            for _ in track_progress(range(10**9), "Counting"):
                time.sleep(0.01)
        finally:
            ended.set()

    async def kernel():
        worker = Worker(errors.append)
        worker.start_job("Mining", run_forever, results.append)
        assert worker.view.layout.display is None
        worker.cancel_job()
        assert await asyncio.to_thread(ended.wait, 30)
        worker.start_job("Mining", lambda: time.sleep(0.9) or 7, results.append)
        worker.wait_for_job()

    asyncio.run(kernel())
    assert results == [7]
    assert "Stopped" in str(errors[0])
