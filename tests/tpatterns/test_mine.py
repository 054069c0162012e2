import pickle

import numpy as np
import pandas as pd
import pytest

import workbench as wb
from workbench.experiments.merl_voronoi import score_edges
from workbench.simulate.building import simulate_triplets
from workbench.simulate.independent import KINDS, Planted, simulate_independent
from workbench.tpatterns._mine import METHODS
from workbench.utils._validation import TooManyPatterns

CHAIN = [Planted("S0", "S1", 5, 0.5, 0.6), Planted("S1", "S2", 20, 2, 0.7)]


def build_log(**fired):
    rows = [(time, name) for name, times in fired.items() for time in times]
    return wb.EventLog.from_frame(pd.DataFrame(rows, columns=["time", "event"]))


def get_patterns(found):
    return set(found.to_frame()["pattern"])


def sample_times(n, span=10**6, seed=0):
    return np.random.default_rng(seed).uniform(0, span, n).round(3)


@pytest.mark.parametrize("kind", KINDS)
def test_independent_sensors_are_not_linked(kind):
    assert not len(wb.t_patterns(simulate_independent(kind, sensors=5, days=4), 300, alpha=0.05))


def test_papers_test_links_bursty_sensors():
    assert len(wb.t_patterns(simulate_independent("bursts"), method="gmm", max_length=2)) > 28


@pytest.mark.parametrize("method", METHODS)
def test_every_method_finds_a_planted_chain(method):
    log = simulate_independent("steady", CHAIN, sensors=4, days=3)
    found = wb.t_patterns(log, 60, method=method, bonferroni=True, max_length=3)
    assert ("S0", "S1", "S2") in get_patterns(found)
    assert not any("S3" in pattern for pattern in get_patterns(found))
    pair = found.pairs().query("source == 'S0' and target == 'S1'").iloc[0]
    assert pair["d1"] <= 5 <= pair["d2"]
    assert found.to_frame()["count"].tolist() == [
        len(found.occurrences(i)) for i in range(len(found))
    ]
    assert pickle.loads(pickle.dumps(found)).to_frame().equals(found.to_frame())


def test_short_lags_in_a_busy_corridor_and_long_ones_in_a_quiet_home():
    busy = simulate_independent(
        planted=[Planted("S0", "S1", 1.5, 0.2, 0.5)], days=0.1, per_day=20_000
    )
    quiet = simulate_independent(planted=[Planted("S0", "S1", 900, 100, 0.8)], days=20, per_day=3)
    assert (
        get_patterns(wb.t_patterns(busy))
        == get_patterns(wb.t_patterns(quiet, "30min"))
        == {("S0", "S1")}
    )


def test_timers_and_polls_are_not_linked():
    assert not len(wb.t_patterns(build_log(A=np.arange(0, 10**5, 61), B=np.arange(0.4, 10**5, 97))))
    delay = np.random.default_rng(0).uniform(0, 0.05, (2, 3000))
    a, b = (sample_times(3000, 86_400, seed) // 7.3 * 7.3 + delay[seed] for seed in (0, 1))
    assert not len(wb.t_patterns(build_log(A=a, B=b)))


@pytest.mark.parametrize(("period", "lag"), [(100, 5), (600, 0.5), (3600, 60), (86_400, 30)])
def test_pair_on_a_regular_schedule_is_found(period, lag):
    a = period * np.arange(30)
    found = wb.t_patterns(build_log(A=a, B=a + lag), min(300, period / 3)).to_frame()
    assert found[["pattern", "count", "d1", "d2"]].values.tolist() == [[("A", "B"), 30, lag, lag]]


def test_rare_effect_of_a_busy_sensor():
    a = sample_times(20_000, 10**5)
    assert get_patterns(wb.t_patterns(build_log(A=a, B=a[:40] + 3))) == {("A", "B")}


def test_two_delays_are_two_rows():
    a = sample_times(200)
    found = wb.t_patterns(build_log(A=a, B=a + np.tile([5, 100], 100)), 300).to_frame()
    assert sorted(found["d1"]) == pytest.approx([5, 100])


def test_long_chain_is_one_complete_pattern():
    a = sample_times(30)
    found = wb.t_patterns(build_log(**{name: a + 7 * i for i, name in enumerate("ABCDEFGH")}))
    assert found.to_frame()[["pattern", "count"]].values.tolist() == [[tuple("ABCDEFGH"), 30]]
    assert (len(found.graph()), len(found.graph(prune=False))) == (7, 28)
    assert len(found.occurrences(("A", "B"))) == 30


def test_events_at_one_instant_are_one_pattern():
    a = sample_times(30)
    assert get_patterns(wb.t_patterns(build_log(B=a, A=[*a, *a], C=sample_times(50, seed=1)))) == {
        ("A", "B")
    }


def test_type_may_return_at_the_instant_of_another_but_no_event_is_used_twice():
    a = sample_times(30)
    found = wb.t_patterns(build_log(A=[*a, *(a + 9)], B=a + 4, C=a + 9), 6, method="exhaustive")
    assert [sorted(pattern) for pattern in get_patterns(found)] == [list("AABC")]
    assert {len(set(rows)) for rows in found.occurrences(0)["rows"]} == {4}


@pytest.mark.parametrize("method", ["calibrated", "exhaustive", "shrinking", "tree"])
def test_many_short_cases(method):
    rng = np.random.default_rng(0)
    rows = [
        (case * 50 + time, name, case)
        for case, start in enumerate(rng.uniform(5, 30, 40))
        for time, name in ((0, "first"), (start, "A"), (start + 4, "B"), (49, "last"))
    ]
    log = wb.EventLog.from_frame(pd.DataFrame(rows, columns=["time", "event", "case"]))
    found = wb.t_patterns(log, 10, method=method, max_length=2)
    assert ("A", "B") in get_patterns(found)
    assert ("last", "first") not in get_patterns(found)
    assert found.occurrences(("A", "B"))["case"].nunique() == 40


def test_self_links_and_exclusion():
    a = sample_times(60)
    log = build_log(A=[*a, *(a + 4)], B=a + 9, C=a[:20] + 12)
    assert ("A", "A") not in set(wb.t_patterns(log).pairs()["pattern"])
    assert ("A", "A") in set(wb.t_patterns(log, self_links=True).pairs()["pattern"])
    assert get_patterns(wb.t_patterns(log, exclude="A")) == {("B", "C")}
    assert get_patterns(wb.t_patterns(log, exclude_frequent=100)) == {("B", "C")}


def test_graph_is_the_corridors_on_any_number_of_threads():
    building = simulate_triplets(days=1)
    one, two = (wb.t_patterns(building.log, alpha=0.001, n_jobs=n) for n in (1, 2))
    assert score_edges(one.graph(), building.edges)["f1"] == 1
    assert one.to_frame().equals(two.to_frame())


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize(
    "fired", [{}, {"A": [1]}, {"A": range(50)}, {"A": [5] * 9, "B": [5] * 9, "C": [5]}]
)
def test_logs_with_nothing_to_find(method, fired):
    found = wb.t_patterns(build_log(**fired), method=method)
    assert not len(found)
    assert {"pattern", "count", "d1", "d2", "p_value", "tree"} <= set(found.to_frame())
    assert found.graph().empty
    assert "No patterns" in found.plot().texts[0].get_text()


@pytest.mark.parametrize(
    "options",
    [{"method": "gm"}, {"alpha": 5}, {"horizon": -1}, {"max_length": 1}, {"exclude": ["Z"]}],
)
def test_bad_arguments_are_named(options):
    with pytest.raises(ValueError, match=next(iter(options))):
        wb.t_patterns(build_log(A=[1]), **options)


def test_too_many_patterns():
    with pytest.raises(TooManyPatterns, match="max_length"):
        wb.t_patterns(simulate_independent("steady", CHAIN), max_patterns=2)


def test_plot_methods_render():
    a = sample_times(30)
    found = wb.t_patterns(
        build_log(**{"$a_$": a, "B": a + 3, "C": a + 9, "D": sample_times(9, seed=1)})
    )
    drawn = [found.plot(0), found.plot_graph(), found.plot_lags(("B", "D"), log_scale=True)]
    for ax in [*drawn, found.plot_lags(0), found.plot_uniformity(("$a_$", "B"))]:
        ax.figure.canvas.draw()
    assert [label.get_text() for label in drawn[0].get_yticklabels()][1:] == ["B", "C"]
    with pytest.raises(ValueError, match="Unknown pattern"):
        found.plot_lags(("D", "B", "C"))


def test_real_home(real_file):
    found = wb.t_patterns(wb.read_events(real_file("casas/hh103.txt")))
    edges = set(map(frozenset, found.graph()[["source", "target"]].to_numpy()))
    assert {frozenset(["Entry", "FrontDoor"]), frozenset(["Bedroom", "Bathroom"])} <= edges
    assert len(found) < 500


def test_only_a_log_above_max_anchors_is_sampled():
    busy = sample_times(4000)
    log = build_log(
        A=busy, B=busy[::2] + 3, **{f"rare{n}": sample_times(5, seed=n + 1) for n in range(8)}
    )
    whole = wb.t_patterns(log, 60, max_anchors=None)
    fitting, sampled = (wb.t_patterns(log, 60, max_anchors=n) for n in (len(log), 3040))
    assert fitting.to_frame().equals(whole.to_frame())
    assert "max_anchors" not in repr(fitting)
    assert "at most 1,500 events of a type" in repr(sampled)
    assert sampled.to_frame()["count"].tolist() == whole.to_frame()["count"].tolist() == [2000]
