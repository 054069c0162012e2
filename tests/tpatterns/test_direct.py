import pytest

import workbench as wb
from tests.tpatterns.test_mine import CHAIN, build_log, get_patterns
from workbench.datasets.source import Source
from workbench.experiments import alarm_graph
from workbench.simulate.independent import Planted, simulate_independent


def test_chain_and_common_cause_give_only_their_direct_links():
    planted = [*CHAIN, Planted("S0", "S3", 12, 1, 0.5)]
    log = simulate_independent("steady", planted, sensors=5, days=3)
    assert {("S0", "S2"), ("S1", "S3")} <= set(wb.t_patterns(log).pairs()["pattern"])
    links = wb.find_direct_links(log)
    assert get_patterns(links) == {link[:2] for link in planted}
    table = links.to_frame()
    assert table["gain"].is_monotonic_decreasing
    assert table["count"].tolist() == [len(links.occurrences(row, log)) for row in range(3)]
    first = links.pairs().query("target == 'S1'").iloc[0]
    assert first["d1"] < 5 < first["d2"]
    assert first["confidence"] == pytest.approx(0.6, abs=0.1)
    for ax in (links.plot_graph(), links.plot(0), links.plot_lags(0)):
        ax.figure.canvas.draw()


def test_names_change_nothing():
    frame = simulate_independent("re-firing", CHAIN, sensors=4, days=2).to_frame()
    renamed = frame.assign(event=frame["event"].map(lambda name: f"T{9 - int(name[1])}"))
    one, other = (wb.find_direct_links(wb.EventLog.from_frame(f)) for f in (frame, renamed))
    assert one.to_frame()["gain"].tolist() == pytest.approx(other.to_frame()["gain"].tolist())


@pytest.mark.parametrize("kind", ["steady", "bursts", "polled", "office hours"])
def test_independent_sensors_have_no_direct_link(kind):
    assert not len(wb.find_direct_links(simulate_independent(kind, sensors=5, days=3)))


@pytest.mark.parametrize("fired", [{}, {"A": range(50)}, {"A": [5] * 9, "B": [5] * 9}])
def test_empty_result_keeps_its_columns(fired):
    links = wb.find_direct_links(build_log(**fired))
    assert not len(links)
    assert {"pattern", "count", "d1", "d2", "gain", "explained_share"} <= set(links.to_frame())


def test_score_links():
    scores = alarm_graph.score_links([("a", "b"), ("b", "a")], [("a", "b")])
    assert scores == {"links": 2, "precision": 0.5, "recall": 1, "f1": pytest.approx(2 / 3)}


def test_real_alarms(real_file):
    path = real_file("alarms/18V_55N_Wireless.tar.gz")
    network = alarm_graph.load_network(Source("alarms", True, {path.name: path}))
    links = get_patterns(wb.find_direct_links(network.device_log))
    assert alarm_graph.score_links(links, network.edges)["f1"] >= 0.58
