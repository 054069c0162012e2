"""The office and MERL experiments: their simulators' parameters, baselines and verdicts."""

import numpy as np
import pandas as pd
import pytest

from workbench import EventLog
from workbench.experiments import merl_intervals, merl_voronoi, office_prediction
from workbench.experiments.office_prediction._scores import score_markov_chain
from workbench.simulate import simulate_building, simulate_office, simulate_triplets


def build_log(events, **columns):
    frame = pd.DataFrame({"time": range(len(events)), "event": list(events), **columns})
    return EventLog.from_frame(frame)


def compute_repeat_share(log):
    gaps = log.to_frame().groupby("event")["time"].diff().dt.total_seconds()
    return gaps.between(2, 3).mean()


def test_mean_wait_sets_the_gaps_and_reaches_the_bayes_filter():
    office = simulate_office(2, 1, 600, mean_wait=60)
    assert np.diff(office.log.to_frame()["time"])[2::3].mean() == pytest.approx(60, rel=0.2)
    assert office.mean_wait == 60 and np.mean(office_prediction.run_bayes_filter(office)) > 0.75


def test_daily_rhythm_and_refiring_can_be_switched_off():
    default, flat = (simulate_triplets(1, daily_rhythm=share).log for share in (1, 0))
    night_shares = [(log.to_frame()["time"].dt.hour < 6).mean() for log in (default, flat)]
    assert night_shares == pytest.approx([0, 0.25], abs=0.04)
    single = simulate_triplets(1, refires=False).log
    assert compute_repeat_share(single) < compute_repeat_share(default) / 4
    assert compute_repeat_share(simulate_building(1, 100, stop_probability=0).log) < 0.01


@pytest.mark.parametrize(
    ("simulate", "name"),
    [
        (simulate_office, "mean_wait"),
        (simulate_building, "stop_probability"),
        (simulate_triplets, "daily_rhythm"),
    ],
)
def test_negative_simulator_parameter_is_rejected(simulate, name):
    with pytest.raises(ValueError, match=name):
        simulate(**{name: -1})


def test_baselines_use_the_commonest_successors():
    assert score_markov_chain(build_log("abababac"), build_log("abacx")) == 2 / 5
    edges = merl_voronoi.find_successor_edges(build_log("aabcxy", case=list("111122")))
    assert edges.to_numpy().tolist() == [["a", "b"], ["b", "c"], ["x", "y"]]


def test_office_verdict_is_on_the_papers_method_in_each_layout():
    table = office_prediction.TABLE_1.assign(Calibrated=0.9, Markov=0.1, **{"Best possible": 1})
    table.loc[(1, 2), "GMM T-patterns"] = 0.1
    scores = pd.concat(dict.fromkeys(range(3), table), names=["seed"])
    scores = scores.reorder_levels(["layout", "persons", "seed"]).sort_index()
    waits = pd.concat({10: scores, 60: scores.assign(**{"GMM T-patterns": 0.5})}, names=["wait"])
    first, second, *_ = office_prediction.build_claims(scores, waits)
    assert (first["verdict"], second["verdict"]) == ("not reproduced", "direction only")
    assert (first["paper"], second["paper"]) == (0.073, 0.287)
    assert (first["paper_method"], first["our_method"]) == pytest.approx((-0.12, 0.68))
    assert first["note"].endswith("they lead at 60 s.")


def test_published_table_2_reproduces_itself_and_a_failed_correction_does_not():
    table = merl_intervals.TABLE_2.copy()
    table.loc["Calibrated"] = 0
    claims = merl_intervals.build_claims(table, None, is_paper_data=True)
    assert {claim["verdict"] for claim in claims} == {"reproduced"}
    table.loc["TTPat + Bonferroni", "spurious"] = 60
    verdicts = [claim["verdict"] for claim in merl_intervals.build_claims(table, None, False)]
    assert verdicts == ["direction only"] * 3 + ["not reproduced", "direction only"]


def test_simulated_prediction_share_does_not_confirm_the_published_one():
    scores = pd.DataFrame(
        {"predicted": [0.75, 0.9, None], "chance": 0.03, "best sensor": 0.8},
        ["gmm", "calibrated", merl_voronoi.BASELINE],
    )
    hits = pd.DataFrame({"events": [9], "predicted": 0.75, "chance": 0.03}, ["a"])
    edges = pd.DataFrame({"source": ["a"], "target": ["b"]})
    peaks = pd.DataFrame(columns=["mean", "deviation"], dtype=float)
    simulated, real = (
        [
            claim["verdict"]
            for claim in merl_voronoi.build_claims(scores, hits, edges, peaks, None, flag)
        ]
        for flag in (False, True)
    )
    assert set(simulated) == {"can't be tested"}
    assert real[:3] == ["reproduced", "can't be tested", "not reproduced"]


def test_papers_predictors_get_no_markov_backoff():
    log = build_log("abc" * 50)
    predictors = office_prediction.create_predictors(30, 2)
    published, ours = (
        predictors[name].set_params(min_count=1000).fit(log).score(log)
        for name in ("GMM T-patterns", "Calibrated")
    )
    assert published < 0.4 < 0.9 < ours
