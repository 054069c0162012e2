import pandas as pd
import pytest

import workbench as wb
from workbench.events.changes import large_changes


def build_log(**columns):
    return wb.EventLog.from_frame(pd.DataFrame(columns))


def test_sorting_is_stable_and_names_stay_text():
    log = build_log(time=[2, 1, 1, 1], event=["NA", "7", "007", "None"])
    assert log.to_frame()["event"].tolist() == ["7", "007", "None", "NA"]


def test_frame_survives_the_round_trip():
    times = pd.to_datetime(["2024-05-01 10:00", "2024-05-01 11:00"]).tz_localize("Europe/Berlin")
    frame = pd.DataFrame(
        {"time": times, "event": ["a", "b"], "value": ["ON", None], "end": [times[1], None]}
    ).assign(case=["x", "y"], label=[None, "Sleep"])
    pd.testing.assert_frame_equal(wb.EventLog.from_frame(frame).to_frame(), frame)


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        ({"time": [1, None], "event": ["a", "b"]}, "row 1: the time is missing"),
        ({"time": [1, 2], "event": ["a", ""]}, "row 1: the event is missing"),
        ({"time": [5], "event": ["a"], "end": [4]}, "row 0: the end is before"),
        ({"time": [5], "evnt": ["a"]}, 'Did you mean "evnt"'),
        ({"time": [5], "event": ["a"], "case_end": [4]}, "outside the bounds"),
    ],
)
def test_bad_rows_are_named(columns, message):
    with pytest.raises(ValueError, match=message):
        build_log(**columns)


def test_symbols_name_states_and_skip_readings_and_dropouts():
    log = build_log(
        time=range(5), event=list("mmtmm"), value=["on", "unavailable", "21.5", "on", "off"]
    )
    assert log.sequences(gap=10)[0] == [("m on",), ("m off",)]
    assert "left out: 1" in repr(wb.sequential_patterns(log.sequences(gap=10), 1))


def test_cuts_never_cross_cases():
    log = build_log(time=[0, 0, 1, 9, 2], event=list("badce"), case=list("xxxxy"))
    assert log.sequences(by="case").to_lists() == [[("a", "b"), ("d",), ("c",)], [("e",)]]
    for db in (log.sequences(gap=5), log.sequences(window="5s")):
        assert db.to_lists() == [[("a", "b"), ("d",)], [("c",)], [("e",)]]
        assert db.ids.tolist() == ["x", "x", "y"]
    spans = pd.DataFrame({"start": [0], "end": [9]})
    with pytest.raises(ValueError, match='"case" column'):
        log.sequences(spans=spans)
    assert log.sequences(spans=spans.assign(case="y")).to_lists() == [[("e",)]]


def test_days_are_local():
    frame = pd.DataFrame({"time": ["2024-05-01T21:00:00Z", "2024-05-01T23:30:00Z"], "event": "a"})
    assert len(wb.EventLog.from_frame(frame).sequences(by="day")) == 1
    assert len(wb.EventLog.from_frame(frame, tz="Europe/Berlin").sequences(by="day")) == 2


def test_spans_keep_order_ends_overlaps_and_empties():
    log = build_log(time=[1, 2, 3], event=list("abc"))
    db = log.sequences(spans=pd.DataFrame({"start": [2, 7, 1], "end": [3, 8, 2]}))
    assert db.to_lists() == [[("b",), ("c",)], [], [("a",), ("b",)]]
    part = db[[2, 1]]
    assert (part.starts.tolist(), part.ends.tolist()) == ([1, 7], [2, 8])
    assert part.to_frame()["time"].tolist() == [1, 2]


def test_filter():
    log = build_log(time=[1, 2, 3, 4], event=list("abab"), case=list("xxyy"))
    assert log.filter(start=2, end=4).to_frame()["time"].tolist() == [2, 3]
    assert log.filter(events="a", cases=["y"]).to_frame()["time"].tolist() == [3]
    assert len(log.filter(start=9).sequences(by="case")) == 0
    with pytest.raises(ValueError, match='Unknown event "c"'):
        log.filter(events=["c"])


def test_numeric_sensors_fire_on_a_large_change_or_drift():
    values = [20, 20.4, 20.8, 21.2, 21, 19, "ON"]
    log = large_changes(build_log(time=range(7), event=list("ttttttm"), value=values), 1)
    assert log.to_frame().to_numpy().tolist() == [[3, "t", "UP"], [5, "t", "DOWN"], [6, "m", "ON"]]


def test_categorical_and_integer_columns_give_the_same_log():
    plain = build_log(time=[2, 1, 3], event=["10", "9", "10"], label=["7", None, "7"])
    unused = pd.Categorical([10, 9, 10], categories=[11, 10, 9])
    for events in ([10, 9, 10], unused):
        log = build_log(time=pd.Categorical([2, 1, 3]), event=events, label=[7, None, 7])
        pd.testing.assert_frame_equal(log.to_frame(), plain.to_frame())
        assert log.events.categories.tolist() == ["10", "9"]


def test_log_does_not_change_with_its_frame():
    times = pd.to_datetime(["2024-01-01", "2024-01-02"])
    frame = pd.DataFrame({"time": times, "event": pd.Categorical(["a", "b"])})
    log = wb.EventLog.from_frame(frame)
    before = log.to_frame().copy()
    frame.loc[0] = frame.loc[1]
    pd.testing.assert_frame_equal(log.to_frame(), before)
