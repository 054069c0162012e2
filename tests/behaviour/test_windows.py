import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.reference import behaviour as reference
from workbench.behaviour import temporal
from workbench.behaviour.actions import above, equals, falls, rises, steady
from workbench.behaviour.groups import group_windows, shared_windows
from workbench.behaviour.windows import Windows

READINGS = st.dictionaries(
    st.tuples(st.sampled_from("ab"), st.integers(0, 14)),
    st.tuples(st.integers(0, 9).map(float), st.sampled_from("xy")),
    min_size=14,
)


def build_window(**sensors):
    frame = pd.DataFrame(sensors).rename_axis("time").reset_index()
    return Windows.cut(frame, len(frame) - 1)


@given(READINGS, st.integers(3, 4), st.integers(1, 4))
def test_windows_equal_the_reference_loop(readings, length, step):
    rows = [(*key, *values) for key, values in readings.items()]
    frame = pd.DataFrame(rows, columns=["who", "time", "number", "state"])
    windows = Windows.cut(frame, length, step, by="who", every=1)
    expected = reference.cut_windows(rows, length, step)
    keys = list(windows.to_frame()[["who", "start"]].itertuples(index=False, name=None))
    assert sorted(keys) == sorted(expected)
    for row, key in enumerate(keys):
        assert windows["number"][row] == pytest.approx(expected[key][0])
        assert windows["state"][row].tolist() == expected[key][1]


def test_datetimes_gaps_and_sequences():
    times = pd.date_range("2024-05-01", periods=20, freq="min", tz="Europe/Berlin")
    windows = Windows.cut(pd.DataFrame({"time": times.delete(range(7, 12)), "v": 1}), "2min")
    assert windows.to_frame()["start"].tolist() == times[[0, 2, 4, 12, 14, 16]].tolist()
    assert windows.sequences(2).tolist() == [[0, 1], [1, 2], [3, 4], [4, 5]]
    assert windows.sequences(4).shape == (0, 4)


@pytest.mark.parametrize(
    ("times", "message"),
    [
        ([0, 1, 1], "row 2: .* same time"),
        ([0, None, 2], "row 1: time"),
        ([0, 60, 120], "60 s apart"),
    ],
)
def test_bad_times_are_named(times, message):
    with pytest.raises(ValueError, match=message):
        Windows.cut(pd.DataFrame({"time": times, "v": 0}), 2)


def test_sensory_patterns():
    patterns = [*temporal.sensory("v"), *temporal.sensory("v", "slope", "curvature")]
    row = temporal.pattern_table(build_window(v=[0.0, 1, 4]), patterns).iloc[0]
    assert row.tolist() == pytest.approx([0, 4, 5 / 3, np.std([0, 1, 4]), 0, 4, 4, 2, 2])


@given(st.lists(st.sampled_from("abc"), min_size=2, max_size=6).map("".join))
def test_local_and_sequential_patterns_equal_reference_tests_on_text(text):
    a, b = equals("s", "a"), equals("s", "b")
    expected = {
        temporal.occurs(a | b): bool(text.strip("c")),
        temporal.never(a): "a" not in text,
        temporal.mostly(a): 2 * text.count("a") > len(text),
        temporal.at_start(~a & ~b): text[0] == "c",
        temporal.at_end(a): text[-1] == "a",
        temporal.throughout(a): set(text) == {"a"},
        temporal.before(a, b): 0 <= text.find("a") < text.find("b"),
        temporal.after(b, a): 0 <= text.find("a") < text.rfind("b"),
    }
    table = temporal.pattern_table(build_window(s=list(text)), expected)
    assert table.iloc[0].tolist() == list(expected.values())


def test_changes_of_a_sensor():
    window = build_window(v=np.array([0, 3, 4, 4, 1], np.uint8))
    found = [a.holds(window)[0].tolist() for a in (rises("v", 1), falls("v"), steady("v", 1))]
    assert found == [[1, 1, 0, 0, 0], [0, 0, 0, 0, 1], [0, 0, 1, 1, 0]]
    with pytest.raises(TypeError, match=r"occurs\(action\)"):
        temporal.pattern_table(window, [above("v", 1)])


def test_group_reads_its_members_paths_while_all_are_seen():
    frame = pd.DataFrame({"who": list("aaaabbbb"), "time": [0, 1, 2, 3, 1, 2, 3, 4], "x": range(8)})
    windows = Windows.cut(frame, 1, by="who")
    members = shared_windows(windows, {"cat": ["a", "a"], "mouse": ["b", "nobody"]})
    group = group_windows(windows, list("pqrstu"), members, {"gap": lambda a, b: b["x"] - a["x"]})
    assert group.to_frame().to_numpy().tolist() == [["a", "b", 1, 2], ["a", "b", 2, 3]]
    assert group["cat"].tolist() == [["p", "q"], ["q", "r"]]
    assert group["mouse"].tolist() == [["s", "s"], ["s", "t"]]
    assert (group["gap"] == 3).all()
