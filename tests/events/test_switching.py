import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import workbench as wb
from tests.reference.switching import find_switches
from workbench.simulate.power import simulate_house


def build_log(values, times=None, event="oven", **columns):
    times = range(len(values)) if times is None else times
    frame = pd.DataFrame({"time": times, "event": event, "value": values} | columns)
    return wb.EventLog.from_frame(frame)


def list_rows(log):
    return log.to_frame()[["time", "value"]].to_numpy().tolist()


@given(
    st.lists(
        st.tuples(
            st.sampled_from([1, 1, 2, 9]),
            st.sampled_from([2, 25, 30, 31, 35, 90]),
            st.sampled_from("ab"),
        ),
        min_size=1,
        max_size=40,
    ),
    st.sampled_from([0, 10]),
    st.sampled_from([0, 2, 5]),
    st.sampled_from([5, 1000]),
)
@settings(max_examples=40)
def test_switches_equal_the_reference(readings, hysteresis, min_duration, max_gap):
    steps, watts, sensors = map(np.array, zip(*readings, strict=True))
    times, options = steps.cumsum(), {"min_duration": min_duration, "max_gap": max_gap}
    found = build_log(watts, times, sensors).switches(30, hysteresis=hysteresis, **options)
    for sensor in set(sensors):
        own = sensors == sensor
        expected = find_switches(times[own], watts[own], 30, hysteresis, **options)
        assert list_rows(found.filter(events=str(sensor))) == expected


def test_gap_or_a_dropout_makes_no_event():
    times = [*range(20), *range(5000, 5020)]
    assert list_rows(build_log([90] * 40, times).switches(30)) == []
    assert list_rows(build_log(["90", "unavailable", None, "90", "5"]).switches(30)) == [[4, "OFF"]]
    changed = build_log([90] * 20 + [5] * 20, times)
    with pytest.warns(UserWarning, match="gaps in the recording"):
        assert list_rows(changed.switches(30)) == []
    assert list_rows(changed.switches(30, max_gap=None)) == [[5000, "OFF"]]


def test_meter_that_reports_only_changes_has_no_gaps():
    log = build_log([0, *range(90, 120)], [0, *range(5000, 5030)])
    assert list_rows(log.switches(30)) == [[5000, "ON"]]


def test_each_case_resets_the_state_and_keeps_its_bounds():
    found = build_log([5, 90, 90, 5, 5], case=list("aaabb")).switches(30)
    assert list_rows(found) == [[1, "ON"]]
    assert found.sequences(by="case").ends.tolist() == [2]


def test_other_sensors_are_kept_and_an_unused_appliance_is_not():
    log = build_log([5, 0, 0, 21.5, 90, 1, 0, 22], event=["oven", "door", "stove", "room"] * 2)
    assert log.switches(30).symbols.names == ("door 0", "door 1", "oven ON")
    some = log.switches({"oven": 30})
    assert some.numeric == {"room"}
    assert some.switches({"room": 21.7}).filter(events="room").symbols.names == ("room ON",)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"threshold": "30"}, "must be a number"),
        ({"threshold": {"ovn": 30}}, 'Did you mean "oven"'),
        ({"threshold": 30, "hysteresis": -1}, "is a width"),
        ({"threshold": 30, "max_gap": "long"}, "not a duration"),
    ],
)
def test_bad_arguments_are_rejected(options, message):
    with pytest.raises(ValueError, match=message):
        build_log([5, 90]).switches(**options)


def test_simulated_switches_are_recovered():
    house = simulate_house(2)
    assert len(house.switches) > 100
    assert (
        house.log.switches(30).to_frame().to_numpy().tolist() == house.switches.to_numpy().tolist()
    )
