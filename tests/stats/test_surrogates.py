import joblib
import numpy as np
import pandas as pd
import pytest

import workbench as wb
from workbench.simulate import Planted, simulate_independent
from workbench.stats import make_surrogate

METHODS = ["shuffle", "rotate", "jitter", "days", "permute"]


def mine_runs(log):
    return wb.StrPMiner(2).update(log).patterns(min_count=5)


def simulate_log(kind="steady", planted=(), **options):
    return simulate_independent(kind, planted, sensors=4, days=8, per_day=40, **options)


@pytest.fixture(scope="module")
def log():
    """Two cases of on and off events by the minute, across a change to daylight saving time."""
    rng = np.random.default_rng(0)
    minutes = pd.to_timedelta(rng.choice(20 * 1440, 600, replace=False), "min")
    times = (pd.Timestamp("2024-03-20 09:30", tz="Europe/Berlin") + minutes).sort_values()
    frame = pd.DataFrame({"time": times, "end": times + pd.Timedelta("7s")})
    frame["event"], frame["case"] = rng.choice(list("abc"), 600), rng.choice(["x", "y"], 600)
    frame["value"] = (frame.groupby(["case", "event"]).cumcount() % 2).map({0: "ON", 1: "OFF"})
    return wb.EventLog.from_frame(frame[frame["time"].dt.hour != 2])


@pytest.mark.parametrize("method", METHODS)
def test_surrogate_keeps_events_in_their_cases_and_on_the_grid(log, method):
    surrogate = make_surrogate(log, method)
    real, moved = log.to_frame(), surrogate.to_frame()
    keys = ["case", "event", "value"]
    assert moved.groupby(keys).size().equals(real.groupby(keys).size())
    assert moved["time"].is_monotonic_increasing
    assert (moved["time"].dt.second == 0).all()
    assert (moved["end"] - moved["time"] == pd.Timedelta("7s")).all()
    starts, ends = log.case_bounds[surrogate.case_codes].T
    assert ((starts <= surrogate.times) & (surrogate.times <= ends)).all()
    assert len(moved.merge(real)) < len(real) / 2
    assert not make_surrogate(log, method, random_state=1).to_frame().equals(moved)


@pytest.mark.parametrize(
    ("method", "get_invariant"),
    [
        ("permute", lambda frame: frame[["case", "time"]]),
        ("days", lambda frame: frame[["case", "event"]].assign(at=frame["time"].dt.time)),
        ("days", lambda frame: frame[["event"]].assign(weekend=frame["time"].dt.day_of_week > 4)),
        ("shuffle", lambda f: f.assign(time=0, end=f.groupby(["case", "event"]).cumcount())),
    ],
)
def test_surrogate_preserves_what_it_states(log, method, get_invariant):
    real, moved = (get_invariant(each.to_frame()) for each in (log, make_surrogate(log, method)))
    assert moved.value_counts().sort_index().equals(real.value_counts().sort_index())


def test_rotation_preserves_intervals_and_jitter_preserves_windows():
    log = simulate_log("bursts")
    real, rotated = (
        each.times[each.events == log.events[0]] for each in (log, make_surrogate(log, "rotate"))
    )
    assert np.isin(np.diff(real), np.diff(rotated), invert=True).sum() <= 1
    jittered = make_surrogate(log, "jitter", jitter_window="1h")
    hours = [(each.times - log.case_bounds[0, 0]) // 3_600_000_000 for each in (log, jittered)]
    assert np.array_equal(*hours)


@pytest.mark.parametrize("method", METHODS)
def test_fixed_order_of_simultaneous_events_is_reproduced(method):
    frame = simulate_log().to_frame()
    frame["time"] = frame["time"] // 3600 * 3600
    log = wb.EventLog.from_frame(frame.sort_values("event", ascending=False))
    surrogate = make_surrogate(log, method).to_frame()
    assert surrogate.groupby("time")["event"].is_monotonic_decreasing.all()


def test_default_method_suits_the_log():
    log = simulate_log()
    frame = log.to_frame()
    logs = {"days": log, "rotate": log[:200]}
    logs["permute"] = wb.EventLog.from_frame(frame.assign(case=frame.index // 10))
    for expected, each in logs.items():
        result = wb.compare_with_surrogates(each, mine_runs, n_surrogates=2)
        assert result.method == expected
        assert "This preserves" in repr(result)


@pytest.mark.parametrize(
    "mine",
    [
        mine_runs,
        lambda log: wb.t_patterns(log, 10, method="exhaustive", max_length=2),
        lambda log: wb.sequential_patterns(log.sequences(gap=60), min_count=5, max_length=2),
    ],
)
def test_planted_link_is_first_for_every_miner(mine):
    a, b = simulate_log().events.categories[:2]
    log = simulate_log(planted=[Planted(a, b, 2, 0.2, 0.5)])
    result = wb.compare_with_surrogates(log, mine, n_surrogates=19)
    first = result.readable().iloc[0]
    assert (first["pattern"], first["p_value"]) == (f"{a} → {b}", 0.05)
    assert first["count"] == len(result.occurrences(0)) > first["surrogate_max"]
    by_length = result.count_by_length()
    assert by_length["real"].sum() == len(result) == len(mine(log))
    assert [bar.get_height() for bar in result.plot().containers[0]] == by_length["real"].tolist()


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["office hours"])
def test_level_holds_on_independent_logs(kind):
    results = (
        wb.compare_with_surrogates(
            simulate_log(kind, random_state=seed), mine_runs, n_surrogates=19
        )
        for seed in range(15)
    )
    assert sum(result.to_frame()["p_value"].min() <= 0.05 for result in results) <= 3


def test_result_does_not_depend_on_n_jobs():
    log = simulate_log()
    expected = wb.compare_with_surrogates(log, mine_runs, n_surrogates=5).to_frame()
    with joblib.parallel_config("threading"):
        result = wb.compare_with_surrogates(log, mine_runs, n_surrogates=5, n_jobs=2)
    assert result.to_frame().equals(expected)


@pytest.mark.slow
@pytest.mark.parametrize("backend", ["loky", "dask"])
def test_process_backends_give_the_same_table(backend):
    def compare():
        return wb.compare_with_surrogates(
            simulate_log(),
            lambda log: wb.t_patterns(log, 60, method="tree", alpha=0.2, max_length=2),
            n_surrogates=4,
            n_jobs=n_jobs,
        ).to_frame()

    n_jobs = 1
    expected, n_jobs = compare(), 2
    assert len(expected)
    if backend == "loky":
        assert compare().equals(expected)
        return
    distributed = pytest.importorskip("distributed")
    options = {"n_workers": 1, "host": "127.0.0.1", "dashboard_address": None}
    with distributed.Client(**options), joblib.parallel_config("dask"):
        assert compare().equals(expected)


def test_empty_log_gives_an_empty_result(log):
    result = wb.compare_with_surrogates(log[:0], mine_runs, n_surrogates=3)
    assert (len(result), result.p_value) == (0, 1)
    assert "No patterns" in result.plot().texts[0].get_text()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"mine": len}, "mine must be a function"),
        ({"method": "rotation"}, 'Did you mean "rotate"'),
        ({"jitter_window": 600}, "applies only to"),
        ({"method": "jitter", "jitter_window": 1}, "at least two clock steps of 60 s"),
        ({"method": "days"}, "more than a day"),
        ({"n_surrogates": 0}, "n_surrogates must be"),
    ],
)
def test_invalid_arguments_are_rejected(log, options, message):
    with pytest.raises((ValueError, TypeError), match=message):
        wb.compare_with_surrogates(log[:20], **{"mine": mine_runs} | options)
