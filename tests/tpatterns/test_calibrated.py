"""The default search: its invariances, its options, and its results on real logs."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import workbench as wb
from tests.tpatterns.test_mine import CHAIN, build_log, get_patterns, sample_times
from workbench.simulate.independent import simulate_independent
from workbench.utils import TooManyPatterns


@settings(max_examples=12)
@given(st.integers(1, 10**8), st.sampled_from(["mixed clocks", "polled", "polled with restarts"]))
def test_shift_changes_nothing(milliseconds, kind):
    frame = simulate_independent(kind, CHAIN, sensors=4, days=2).to_frame()
    shift = milliseconds / 1000
    tables = [
        wb.t_patterns(wb.EventLog.from_frame(frame.assign(time=frame["time"] + each))).to_frame()
        for each in (0, shift)
    ]
    assert len(tables[0])
    pd.testing.assert_frame_equal(*tables)


@settings(max_examples=12)
@given(st.integers(30, 900), st.integers(1, 1000))
def test_unrelated_sensor_costs_only_its_share_of_the_correction(event_count, seed):
    a = sample_times(20).round()
    fired = {"A": a, "B": a + 3 + np.arange(20) % 4}
    alone = wb.t_patterns(build_log(**fired), 300).to_frame()
    beside = wb.t_patterns(
        build_log(**fired, C=sample_times(event_count, seed=seed)), 300
    ).to_frame()
    columns = ["pattern", "count", "d1", "d2"]
    assert alone[columns].equals(beside[columns])
    assert 0.1 < beside["p_value"][0] / alone["p_value"][0] < 10  # three times the pairs


@pytest.mark.parametrize("lag", [0.004, 40, 7200, 3 * 86_400])
def test_default_horizon_covers_the_lag(lag):
    a = sample_times(60, 300 * max(lag, 30))
    found = wb.t_patterns(build_log(A=a, B=(a + lag * np.linspace(0.9, 1.1, 60)).round(4)))
    assert get_patterns(found) == {("A", "B")}
    assert found.to_frame()["median_lag"][0] == pytest.approx(lag, 0.05)


@pytest.mark.parametrize("method", ["calibrated", "exhaustive", "gmm"])
def test_min_lag(method):
    a = sample_times(200)
    log = build_log(A=a, B=a + np.tile([5, 100], 100))
    pairs = wb.t_patterns(log, 300, method=method, min_lag=20, max_length=2).pairs()
    assert pairs.query("source == 'A'")["median_lag"].tolist() == pytest.approx([100])


def test_simultaneous_events_are_one_set():
    a = sample_times(900)
    found = wb.t_patterns(build_log(C=a, B=a, A=a - 4))
    assert found.readable()["pattern"].tolist() == ["A → (B, C)"]
    assert found.pairs()["p_value"].min() == 1e-300


def test_deactivation_is_listed_only_if_it_adds_information():
    a, open_seconds = sample_times(80), np.random.default_rng(1).uniform(5, 60, 80)
    fired = {
        ("hall", "ON"): a,
        ("hall", "OFF"): a + 1.5,
        ("door", "OPEN"): a + 4,
        ("door", "CLOSE"): a + 4 + open_seconds,
        ("porch", "ON"): a + 6 + open_seconds,
        ("porch", "OFF"): a + 7.5 + open_seconds,
    }
    rows = [(time, *name) for name, times in fired.items() for time in times.round(3)]
    log = wb.EventLog.from_frame(pd.DataFrame(rows, columns=["time", "event", "value"]))
    distinct, every = (
        set(wb.t_patterns(log, all_states=each, max_length=2).pairs()["pattern"])
        for each in (False, True)
    )
    assert {("hall ON", "door OPEN"), ("door CLOSE", "porch ON")} <= distinct
    assert not any("OFF" in name for pattern in distinct for name in pattern)
    assert ("hall OFF", "door OPEN") in every


def test_two_pairs_join_in_the_papers_search():
    # Each type is too common alone to predict the other pair, so only the two pairs can join.
    a, noise = (
        sample_times(16, 10**5, seed=3).round(),
        sample_times((4, 1500), 10**5, seed=1).round(),
    )
    extra = sample_times((2, 60), 10**5, seed=2).round()
    first, second = np.append(a, extra[0]), np.append(a + 2 + np.arange(16), extra[1])
    fired = zip("ABCD", (first, first + 1, second, second + 2), noise, strict=True)
    log = build_log(**{name: np.append(times, other) for name, times, other in fired})
    trees = wb.t_patterns(log, 17, method="shrinking", alpha=1e-6, max_length=4).to_frame()["tree"]
    assert trees.str.fullmatch(r"\(\(A \[[^]]*\] B\) \[[^]]*\] \(C \[[^]]*\] D\)\)").any()


def test_excluding_every_repeated_type_is_an_error():
    with pytest.raises(ValueError, match="Omit exclude_frequent"):
        wb.t_patterns(build_log(A=range(9), B=range(9)), method="exhaustive", exclude_frequent=1.5)


@pytest.mark.filterwarnings("ignore:Left out")
@pytest.mark.parametrize(
    ("path", "min_count"),
    [("mit/subject1", 55), ("mit/subject2", 8), ("logs/kasteren_sensors.txt", 18)],
)
def test_power_in_real_homes(real_file, path, min_count):
    log = wb.read_events(real_file(path))
    strict, lenient = (
        set(wb.t_patterns(log, max_length=2, fdr=fdr).pairs().query("d2 > 0")["pattern"])
        for fdr in (False, True)
    )
    assert len(strict) >= min_count
    assert strict < lenient


def test_begin_is_linked_to_its_end(real_file):
    pairs = wb.t_patterns(wb.read_events(real_file("behaviour/theme_children.txt"))).pairs()
    assert sum(a.replace(",b,", ",e,") == b for a, b in pairs["pattern"]) >= 8


def test_sepsis_pathway(real_file):
    pairs = wb.t_patterns(wb.read_events(real_file("logs/sepsis.csv")), max_length=2).pairs()
    counts = pairs.groupby("pattern")["count"].max().to_dict()
    assert counts["ER Registration", "Admission NC"] > 600
    assert counts["Admission NC", "Release A"] > 600
    assert counts["ER Sepsis Triage", "IV Antibiotics"] > 700
    assert counts["CRP", "Leucocytes"] > 2500


@pytest.mark.slow
def test_exhaustive_search_of_a_home_is_refused(real_file):
    with pytest.raises(TooManyPatterns, match="max_length=2"):
        wb.t_patterns(wb.read_events(real_file("casas/tm000.txt")), method="exhaustive")
