from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import binom, kstest

import workbench as wb
from tests.reference import tpatterns as reference
from workbench.tpatterns import _mixture
from workbench.tpatterns._chains import match_anchors
from workbench.tpatterns._graph import build_sensor_edges
from workbench.tpatterns._lags import compute_log_tail
from workbench.tpatterns._peaks import ThinnedTrains
from workbench.tpatterns._screening import screen_pairs
from workbench.tpatterns._timeline import MIN_INDEXED_SIZE, EventTrain, Timeline
from workbench.tpatterns._windows import build_windows, compute_isolation
from workbench.utils._clock import SECOND

times = st.lists(st.integers(0, 60), min_size=1, max_size=25).map(sorted).map(np.array)
seeds = st.integers(0, 10**6)


def generate_log(seed):
    rng = np.random.default_rng(seed)
    a = rng.integers(0, 300, rng.integers(4, 14))
    b = np.append(a[:9] + rng.choice([0, 2, 3, 7], len(a[:9])), rng.integers(0, 300, 4))
    fired = {"A": [*a, 0, 1], "B": b, "C": b[:6] + rng.integers(0, 3, 6)}
    fired = {name: sorted(set(map(int, each))) for name, each in fired.items()}
    rows = [(time, name) for name, each in fired.items() for time in each]
    return fired, wb.EventLog.from_frame(pd.DataFrame(rows, columns=["time", "event"]))


@given(times, times, st.integers(0, 5), st.integers(0, 30))
def test_matching(anchors, targets, low, width):
    found = match_anchors(anchors, EventTrain(targets), (low, low + width))
    assert list(zip(*found[:2], strict=True)) == reference.match_anchors(
        anchors, targets, low, low + width
    )


@given(times, seeds)
def test_isolation(events, seed):
    priorities = np.random.default_rng(seed).random(len(events))
    isolation = compute_isolation(events, priorities).clip(max=99)
    assert isolation.tolist() == reference.compute_isolation(events, priorities, 99)


@pytest.mark.parametrize("seed", range(3))
def test_screening_counts(seed):
    timeline = Timeline(generate_log(seed)[1], 20 * SECOND)
    settings = SimpleNamespace(min_count=1, n_jobs=1)
    trains, windows = ThinnedTrains(timeline, 99), build_windows(4 * SECOND, 0, 20 * SECOND, True)
    windows = windows.select(~windows.is_wide())
    min_scores = np.zeros(len(windows.start))
    found = screen_pairs(trains, windows, min_scores, settings, lambda s: np.arange(3) != s)
    assert len(found.hits)
    for anchor, other, index, hits, trials, _ in zip(*found, strict=True):
        window = windows.select(index)
        anchors = trains.get_anchors(anchor, window.get_anchor_spacing()) * SECOND
        targets = trains.get_targets(other, window.scale).times * SECOND
        expected = reference.count_window(anchors, targets, *window[:3], window.backward)
        assert hits == expected[0]
        # Beyond the window's end, a trial near the case's bounds weighs more than one.
        assert trials == expected[1] if window.radius == window.stop else trials >= expected[1]


def test_buckets_equal_a_binary_search():
    rng = np.random.default_rng(0)
    events = np.cumsum(rng.pareto(1, 2 * MIN_INDEXED_SIZE) * 9).astype(np.int64)
    queries = np.stack(
        [events - 1, events, events + 1, rng.integers(-99, 2 * events[-1], len(events))]
    )
    assert (EventTrain(events).search_sorted(queries) == np.searchsorted(events, queries)).all()


def test_tail_holds_below_the_smallest_float():
    terms = binom.logpmf(np.arange(700, 1001), 1000, 0.1)
    assert compute_log_tail(700, 1000, 0.1)[0] == pytest.approx(
        np.logaddexp.reduce(terms), abs=1e-3
    )


@pytest.mark.parametrize("method", ["exhaustive", "shrinking", "tree"])
@settings(max_examples=15)
@given(seeds)
def test_interval_searches(method, seed):
    fired, log = generate_log(seed)
    duration = max(map(max, fired.values())) + 1
    expected = set()
    for a, b in ((a, b) for a in fired for b in fired if a != b):
        pair = reference.Pair(fired[a], fired[b], duration, 10, 0.05, 3)
        for low, high in getattr(pair, f"search_{method}")():
            if (count := len(reference.match_anchors(fired[a], fired[b], low, high))) >= 3:
                expected.add(((a, b), count, low, high, round(pair.compute_log_p(low, high), 5)))
    found = wb.t_patterns(log, 10, method=method, alpha=0.05, max_length=2).pairs()
    found["p_value"] = np.log(found["p_value"]).round(5)
    columns = ["pattern", "count", "d1", "d2", "p_value"]
    assert set(found[columns].itertuples(index=False, name=None)) == expected


@settings(max_examples=15)
@given(seeds)
def test_completeness(seed):
    log = generate_log(seed)[1]
    every, kept = (
        wb.t_patterns(log, 10, method="exhaustive", alpha=0.05, completeness=prune)
        for prune in (False, True)
    )
    table = every.to_frame()
    rows = {tree: every.occurrences(i)["rows"].tolist() for i, tree in enumerate(table["tree"])}
    ties = set(table["tree"][(table["pattern"].map(len) == 2) & (table["d2"] == 0)])
    assert set(kept.to_frame()["tree"]) - ties == set(reference.drop_incomplete(rows)) - ties
    assert list(map(len, rows.values())) == table["count"].tolist()


def test_independence_test_and_the_fit():
    rng = np.random.default_rng(1)
    a = rng.uniform(0, 90_000, 500).round(3)
    b = np.append(rng.normal(a[:120] + 20, 2), rng.uniform(0, 90_000, 400)).round(3)
    frame = pd.DataFrame({"time": [*a, *b], "event": ["A"] * len(a) + ["B"] * len(b)})
    found = wb.t_patterns(wb.EventLog.from_frame(frame), 300, method="gmm")
    pair, row = found.compute_lags(("A", "B")), found.to_frame().iloc[0]
    ratios = reference.compute_ratios(a, sorted(b))
    assert pair.ratios == pytest.approx(ratios)
    assert np.log(row["p_value"]) == pytest.approx(np.log(kstest(ratios, "uniform").pvalue), 0.03)
    weight, mean, deviation = reference.fit_mixture(pair.lags)
    assert pair.fit[0] == pytest.approx([weight, mean, deviation], rel=0.05)
    assert (row["d1"], row["d2"]) == pytest.approx(
        [mean - 2 * deviation, mean + 2 * deviation], 0.02
    )
    assert row["count"] == len(found.occurrences(0))


@pytest.mark.parametrize("n", [20, 100, 3000])
def test_small_samples_get_the_exact_p_value_nearly(n):
    ratios = np.sort(np.random.default_rng(n).random(n) ** (1 + 3 / n**0.5))
    exact = kstest(ratios, "uniform", method="exact").pvalue
    assert _mixture.compute_uniformity_log_p(ratios) == pytest.approx(np.log(exact), rel=0.03)


@given(
    st.dictionaries(
        st.frozensets(st.sampled_from("abcde"), min_size=2, max_size=2),
        st.integers(1, 5),
        min_size=1,
    )
)
def test_pruning(strengths):
    rows = [(*sorted(edge), strength) for edge, strength in strengths.items()]
    edges = build_sensor_edges(pd.DataFrame(rows, columns=["source", "target", "strength"]))
    assert set(map(frozenset, edges[["source", "target"]].to_numpy())) == reference.prune_edges(
        strengths
    )
