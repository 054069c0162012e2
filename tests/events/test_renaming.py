import pandas as pd
import pytest

import workbench as wb


def build_log(events, values=None):
    frame = pd.DataFrame({"time": range(len(events)), "event": list(events)})
    return wb.EventLog.from_frame(frame if values is None else frame.assign(value=values))


@pytest.mark.parametrize(
    "mapping", [{"a": "z", "b": "z"}, pd.Series("z", ["a", "b"]), lambda name: max(name, "c")]
)
def test_types_are_pooled(mapping):
    log = build_log("abc").rename_events(mapping)
    assert log.events[0] == log.events[1] != "a"
    assert log.events[2] == "c"


def test_names_are_swapped_and_sorted():
    log = build_log("aab").rename_events({"a": "b", "b": "a"})
    assert (list(log.events), log.symbols.names) == (list("bba"), ("a", "b"))


def test_unknown_keys_and_empty_names_are_reported():
    with pytest.raises(ValueError, match='Unknown event "x"'):
        build_log("ab").rename_events({"x": "y"})
    with pytest.warns(UserWarning, match="not events: x"):
        assert list(build_log("ab").rename_events({"x": "y", "a": "c"}).events) == ["c", "b"]
    with pytest.raises(ValueError, match='give "a" a name'):
        build_log("ab").rename_events({"a": None})


def test_numeric_sensors_are_renamed_but_not_pooled():
    log = build_log("ab", [5, 7])
    assert log.rename_events({"a": "oven"}).numeric == {"oven", "b"}
    with pytest.raises(ValueError, match="switches"):
        log.rename_events({"a": "b"})


def test_dropout_of_one_sensor_hides_no_event_of_another():
    log = build_log("aaba", ["on", "unavailable", "on", "on"]).rename_events({"b": "a"})
    assert log.symbols.rows.tolist() == [0, 2]
    assert log[1:].symbols.rows.tolist() == [1]
