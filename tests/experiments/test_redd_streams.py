import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.reference.pbuilder import PBuilder
from workbench.datasets.source import choose_source
from workbench.experiments.redd_streams import _scores as study
from workbench.experiments.redd_streams._claims import build_claims
from workbench.experiments.redd_streams._houses import build_switch_stream, load_houses
from workbench.experiments.redd_streams._true_counts import Frequent, TrueCounts
from workbench.simulate.power import simulate_house
from workbench.streams.correlation import device_correlation


@given(
    st.lists(st.tuples(st.sampled_from("aab"), st.sampled_from("1112")), min_size=1, max_size=30),
    st.sampled_from([0.013, 0.11, 0.31]),
    st.sampled_from([1, 0.8]),
)
def test_truth_equals_a_reference_count(stream, min_support, decay):
    truth, reference = TrueCounts(), PBuilder(decay=decay)
    for item, case in stream:
        truth.add_item(item, case), reference.add_item(item, case=case)
    expected = {p: row[0] for p, row in reference.build_table().items() if row[1] >= min_support}
    if decay == 1 or len({case for _, case in stream}) == 1:
        listed = {pattern: count for pattern, count in expected.items() if len(pattern) <= 4}
        assert truth.find_frequent(min_support, 4, decay).counts == pytest.approx(listed)
    assert truth.find_frequent(min_support, 4, decay)[1:] == (
        len(expected),
        max(map(len, expected), default=0),
    )


def test_scores_by_hand():
    truth = Frequent({("a",): 9, ("b",): 7, ("c",): 5}, total=4, longest=300)
    table = pd.DataFrame({"pattern": [("b",), ("a",), ("x",)], "count": [7, 6, 2]})
    assert study.score_table(table, truth) == {
        "accuracy": 1 / 4,
        "recall": 2 / 4,
        "precision": 2 / 3,
        "top 100 found": 2 / 3,
        "mean deviation": 1,
        "largest deviation": 1,
        "frequent": 4,
        "longest": 300,
    }


def test_only_the_linked_appliances_correlate():
    house = simulate_house(6)
    correlation = device_correlation(house.log.switches(30)).stack()
    pairs = {frozenset(pair) for pair in correlation[correlation > 0.6].index if len(set(pair)) > 1}
    assert pairs == set(map(frozenset, house.links))


def test_users_table_is_one_house_without_its_mains(tmp_path):
    (tmp_path / "home.csv").write_text("time,Mains,oven\n0,5,5\n1,95,90\n")
    (house,) = load_houses(choose_source(tmp_path / "home.csv")).values()
    assert build_switch_stream(house, 30).symbols.names == ("oven ON",)


@pytest.mark.slow
def test_redd_has_the_known_switches_and_strpminer_is_exact(real_file):
    real_file("redd")
    houses = load_houses(choose_source("redd"))
    logs = [build_switch_stream(house, 30) for house in houses.values()]
    assert [len(log) for log in logs] == [1753, 886, 35_344, 4513]
    assert len(build_switch_stream(houses["house 4"], 30, hysteresis=10)) == 117
    accuracy = study.score_checkpoints(logs[0], 200, 0.01, 200).groupby("miner")["accuracy"].mean()
    assert accuracy["StrPMiner"] == 1 > accuracy["SS-BE"]


def test_claims_take_the_weakest_house_under_each_measure():
    logs = {"a": simulate_house(8).log.switches(30)}
    runs = {("a", batch): (logs["a"], batch) for batch in (200, 300)}
    scores = study.compare_miners(runs, ["house", "batch"], 0.01, 200)
    is_batched = scores["miner"] == "SS-BE"
    scores = pd.concat(
        scores.assign(house=house, accuracy=1 - lead * is_batched, recall=1.0)
        for house, lead in {"a": 0.3, "b": 0.06}.items()
    )
    correlations = {"a": device_correlation(logs["a"])}
    windows, cross_device = (
        pd.concat({"a": table}, names=["house"])
        for table in (
            study.compare_windows(logs["a"], ("x",), 100, 0.05, 200)[1],
            study.find_cross_device(logs["a"], correlations["a"], 0.01, 200),
        )
    )
    exact, recall, _, batches, *_ = build_claims(
        scores, windows, cross_device, correlations, 200, True
    )
    assert (exact["verdict"], exact["baseline"]) == ("direction only", "a: 0.70; b: 0.94")
    assert recall["verdict"] == batches["verdict"] == "not reproduced"
    assert "did not help" in batches["note"]
