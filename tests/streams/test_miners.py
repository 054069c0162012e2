"""What both stream miners promise, and what StrPMiner adds."""

import copy
import datetime as dt
import tracemalloc

import numpy as np
import pandas as pd
import pytest

import workbench as wb
from workbench.streams.correlation import device_correlation
from workbench.utils._validation import TooManyPatterns

both = pytest.mark.parametrize("make", [wb.StrPMiner, lambda: wb.SSBE(4)], ids=["exact", "ssbe"])


def build_log(events, times=None, **columns):
    times = range(len(events)) if times is None else times
    return wb.EventLog.from_frame(pd.DataFrame({"time": times, "event": list(events)} | columns))


def get_counts(miner, **question):
    table = miner.patterns(**question or {"min_count": 1}).to_frame()
    return dict(zip(table["pattern"], table["count"], strict=True))


@both
def test_empty_answer_keeps_its_columns(make):
    for question in ({}, {"top_k": 3}, {"min_count": 2}):
        found = make().update([]).patterns(**question)
        assert list(found.to_frame()) == ["pattern", "count", "support", "confidence", "lift"]
        assert len(found) == 0
    assert "No patterns" in found.plot().texts[0].get_text()


@pytest.mark.parametrize("make", [wb.StrPMiner, wb.SSBE])
@pytest.mark.parametrize("form", [tuple, iter, np.array, pd.Series, pd.Categorical, build_log])
@pytest.mark.parametrize("repeats", [60, 600])
def test_items_come_in_any_form(make, form, repeats):
    items = ["007", "7", "NA", "7"] * repeats
    bit_by_bit = make().update(items[0]).update(items[1]).update(items[2:1500]).update(items[1500:])
    assert get_counts(make().update(form(items)), top_k=9) == get_counts(bit_by_bit, top_k=9)


def test_numbers_and_text_stay_apart():
    assert [*get_counts(wb.StrPMiner(1).update(["7", np.int64(7), 2.5]))] == [(2.5,), (7,), ("7",)]


@both
@pytest.mark.parametrize(
    ("bad", "message"),
    [
        ((["new", None],), "not missing"),
        ((np.r_[np.ones(3000), np.nan],), "not missing"),
        (([["a"], "b"],), "text or a number"),
        (([["a"]] * 3000,), "text or a number"),
        (({"a", "b"},), "flat list"),
        ((np.ones((2, 2)),), "flat list"),
        ((build_log("xy", [2, 99]),), "go backwards"),
        ((["x", "y"], [99, 98]), "go backwards"),
        ((["x", "y"], [99]), "one time for each"),
        ((build_log("x", ["2024-01-01"]),), "of one kind"),
        (([build_log("x", [99]), "y"],), "not both"),
    ],
)
def test_rejected_update_changes_nothing(make, bad, message):
    miner = make().update(build_log("ababab"))
    before = copy.deepcopy(miner)
    with pytest.raises((ValueError, TypeError), match=message):
        miner.update(*bad)
    np.testing.assert_equal(miner._get_state(), before._get_state())
    assert get_counts(miner.update(build_log("ab", [5, 6]))) == get_counts(
        before.update(["a", "b"])
    )


@both
def test_cases_go_on_where_they_stopped_and_have_their_own_times(make):
    miner = (
        make().update(build_log("a", [5], case="one")).update(build_log("xy", [0, 1], case="two"))
    )
    assert {p for p in get_counts(miner.update(build_log("b", [6], case="one"))) if p[1:]} == {
        ("a", "b"),
        ("x", "y"),
    }
    with pytest.raises(ValueError, match='backwards in case "one"'):
        miner.update(build_log("c", [3], case="one"))


@both
def test_logs_are_merged_by_time_and_filtered_by_device(make):
    oven, fan = (build_log([name] * 2, [0, 9], value=["ON", "OFF"]) for name in ("oven", "fan"))
    assert ("oven ON", "fan ON", "oven OFF", "fan OFF") in get_counts(make().update([oven, fan]))
    assert ("fan ON", "oven ON") in get_counts(make().update([fan, oven]))
    miner = make().update([oven, build_log(["fan"] * 2, [20, 21], value=["ON", "OFF"])])
    assert [*get_counts(miner, top_k=1, cross_device=True)] == [("oven OFF", "fan ON")]


@both
def test_result_leads_back_to_the_log(make):
    log = build_log("aaxaab", [0, 2, 3, 4, 6, 7], case=list("112122"))
    found = make().update(log).patterns(min_count=1)
    assert found.occurrences(("a", "a"), log).to_numpy().tolist() == [["1", 0, 2], ["1", 2, 4]]
    assert found.occurrences(("a", "b"), list("abab"))["end"].tolist() == [1, 3]
    assert found.occurrences(("b", "z"), log).empty
    assert "4 occurrences" in found.plot(0, log).get_title()
    with pytest.raises(ValueError, match="Give the log"):
        found.occurrences(0)


@both
def test_numeric_sensors_are_left_out_with_a_note(make):
    found = make().update(build_log("td", value=["21.5", "OPEN"])).patterns()
    assert "Numeric sensors left out: 1" in repr(found)


@pytest.mark.parametrize(
    "call",
    [
        lambda: wb.StrPMiner(0),
        lambda: wb.StrPMiner(window=2.5),
        lambda: wb.StrPMiner(window="soon"),
        lambda: wb.StrPMiner(decay=1.1),
        lambda: wb.StrPMiner(window=5, decay=0.5),
        lambda: wb.StrPMiner(window="1h").update(["a"]),
        lambda: wb.StrPMiner().patterns(5),
        lambda: wb.StrPMiner().patterns(0.1, min_count=2),
        lambda: wb.StrPMiner().patterns(top_k=0),
        lambda: wb.StrPMiner().update(["a"]).set_landmark(time=3),
        lambda: wb.StrPMiner().update(["a", "b"]).set_landmark().set_landmark(1),
        lambda: wb.SSBE(alpha=0.5),
        lambda: wb.SSBE(batch_miner="gaps"),
    ],
)
def test_bad_arguments_are_rejected(call):
    with pytest.raises(ValueError):
        call()


def test_share_is_not_moved_by_rounding():
    assert get_counts(wb.StrPMiner(1).update(["a"] * 7 + ["b"] * 93), min_support=0.07)["a",] == 7


def test_too_many_patterns_is_an_error_but_the_top_few_are_not():
    miner = wb.StrPMiner().update(np.arange(5000))
    with pytest.raises(TooManyPatterns, match="max_patterns"):
        miner.patterns(min_count=1, max_patterns=1000)
    assert [*get_counts(miner, top_k=2, max_patterns=1000)] == [(0,), (1,)]


@pytest.mark.parametrize("window", ["1h", dt.timedelta(hours=1), np.timedelta64(60, "m")])
def test_window_in_time_leaves_out_its_far_edge(window):
    times = ["2024-01-01 08:00", "2024-01-01 08:01", "2024-01-01 09:00"]
    assert [*get_counts(wb.StrPMiner(1, window=window).update(list("abc"), times))] == [
        ("b",),
        ("c",),
    ]


def test_landmark_in_time_may_be_past_or_future():
    miner = wb.StrPMiner(1).update(build_log("abc")).set_landmark(time=1)
    assert [*get_counts(miner)] == [("b",), ("c",)]
    assert [*get_counts(miner.set_landmark(time=5).update(build_log("de", [4, 5])))] == [("e",)]


def test_next_item_comes_from_the_longest_context_seen():
    miner = wb.StrPMiner().update(list("abcabcabdxbeab"))
    assert miner.predict(["a", "b"]).to_numpy().tolist() == [
        ["c", 2, 2 / 3, ("a", "b")],
        ["d", 1, 1 / 3, ("a", "b")],
    ]
    assert miner.predict().equals(miner.predict(["a", "b"]))
    assert miner.predict(["new", "b"])["count"].tolist() == [2, 1, 1]
    assert miner.predict("new", top_k=1).to_numpy().tolist() == [["b", 5, 5 / 14, ()]]
    assert wb.StrPMiner(decay=0.5).update(list("acacad")).predict("a")["item"][0] == "d"
    assert wb.StrPMiner().predict().empty


@pytest.mark.parametrize("window", [{"window": 100}, {"window": "100s"}, {"decay": 0.5}])
def test_memory_does_not_grow_even_if_every_item_is_new(window):
    miner, held = wb.StrPMiner(**window), []
    tracemalloc.start()
    for start in range(0, 60_000, 5000):
        items = np.arange(start, start + 5000)
        miner.update(items, times=items)
        held.append(tracemalloc.get_traced_memory()[0])
    tracemalloc.stop()
    assert held[-1] < held[2] + 100_000
    assert (59_998, 59_999) in get_counts(miner)


def test_flicker_has_two_patterns_of_each_length():
    table = wb.StrPMiner().update(["on", "off"] * 50_000).patterns(0.01).to_frame()
    by_length = table.groupby(table["pattern"].map(len))["count"]
    assert by_length.size().tolist() == [2] * 200
    assert by_length.sum().tolist() == list(range(100_000, 99_800, -1))


def test_fifa_has_the_runs_that_a_suffix_array_finds(real_file):
    items = real_file("sequences/fifa.txt").read_text().split()
    assert len(wb.StrPMiner(10).update(items).patterns(min_count=100)) == 2530


def test_correlation_needs_the_same_way_and_the_same_case():
    log = build_log(
        "ababab",
        [0, 5, 50, 51, 90, 91],
        value=["ON", "ON", "OFF", "ON", "ON", "ON"],
        case=list("111112"),
    )
    assert device_correlation(log, 5).loc["a", "b"] == pytest.approx(2 / 6)
    assert device_correlation(log, 4).loc["a", "b"] == 0
    assert device_correlation(log[:0]).empty


def test_expected_correlation_is_the_share_of_time_covered():
    times = np.array([0, 3, 4, 20, 39, 11, 30])
    shares = []
    for shift in range(40):
        rotated = np.r_[times[:5], (times[5:] + shift) % 40]
        near = abs(rotated[:5, None] - rotated[5:]) <= 2
        shares.append((near.any(axis=0).sum() + near.any(axis=1).sum()) / 7)
    log = build_log("aaaaabb", times)
    # a covers 7 + 5 + 3 of the 40 steps, and b covers 10. Rotation differs only at the bounds.
    expected = device_correlation(log, 2, measure="expected")
    assert expected.loc["a", "b"] == pytest.approx((2 * 15 / 40 + 5 * 10 / 40) / 7)
    assert expected.loc["a", "b"] == pytest.approx(np.mean(shares), abs=0.04)
    lift = device_correlation(log, 9, measure="lift")
    assert lift.equals(device_correlation(log, 9) / device_correlation(log, 9, measure="expected"))
    assert device_correlation(log[:0], measure="lift").empty
