import numpy as np
import pandas as pd
import pytest

from workbench.behaviour.graph import BehaviouralGraph
from workbench.behaviour.traffic._pair import find_near_pairs
from workbench.behaviour.traffic._vehicle import compute_true_paths, cut_vehicle_windows
from workbench.behaviour.traffic.recognizer import OvertakeRecognizer
from workbench.experiments.traffic_overtaking import _trials as study
from workbench.experiments.traffic_overtaking._encounters import build_encounters
from workbench.experiments.traffic_overtaking._figures import plot_overtake, plot_vehicle_graph
from workbench.io.trajectories import read_trajectories
from workbench.simulate.road import Road, find_true_overtakes, simulate_road


@pytest.fixture(scope="module")
def road():
    return simulate_road(500, vehicles=40, length=5000)


@pytest.fixture(scope="module")
def recognizer(road):
    return OvertakeRecognizer(max_windows=6000).fit(road.readings, road.truth)


def build_scene(speed=25, out=10, back=30, every=1.0):
    """A starts 100 m behind B, which drives at 20 m/s, and is on the left from out to back."""
    time = np.arange(0, 60 + every, every)
    lane = ((time >= out) & (time < back)).astype(int)
    a = pd.DataFrame({"vehicle": "$a_$", "time": time, "position": speed * time, "lane": lane})
    return pd.concat([a, a.assign(vehicle="007", position=100 + 20 * time, lane=0)])


@pytest.mark.parametrize(
    "table",
    [
        build_scene(),
        build_scene(every=0.04),
        build_scene().sample(frac=1, random_state=0),
        build_scene().eval("lane = lane + 2"),
        build_scene().eval("lane = lane + lane * (time > 16) * (time < 24)"),
        build_scene().assign(
            time=lambda t: pd.to_datetime(t["time"], unit="s", origin="2024-05-01")
        ),
    ],
)
def test_plain_overtake_is_found_once(recognizer, table):
    assert recognizer.find(table)[["A", "B"]].to_numpy().tolist() == [["$a_$", "007"]]


@pytest.mark.parametrize(
    ("table", "kind"),
    [
        (build_scene(speed=20), "lane change without a pass"),
        (build_scene(out=0, back=99), "pass without a lane change"),
        (build_scene(back=99), "other"),
    ],
)
def test_near_misses_are_not_overtakes(recognizer, table, kind):
    assert recognizer.find(table).empty
    truth = build_encounters(recognizer, Road(table, table, find_true_overtakes(table))).truth
    assert truth.query("A == '$a_$'")[["overtake", "kind"]].to_numpy().tolist() == [[False, kind]]


@pytest.mark.parametrize("rows", [0, 1, 30])
def test_too_little_traffic_finds_nothing(recognizer, rows):
    found = recognizer.find(build_scene()[:rows])
    assert found.empty and list(found) == ["A", "B", "start", "end"]


def test_near_pairs_equal_a_join(road):
    windows = cut_vehicle_windows(road.readings)
    positions = windows.to_frame().assign(x=windows["position"].mean(axis=1))
    met = positions.merge(positions, on="start").query(
        "vehicle_x != vehicle_y and abs(x_x - x_y) <= 100"
    )
    expected = set(zip(met["vehicle_x"], met["vehicle_y"], strict=True))
    assert set(find_near_pairs(windows).itertuples(index=False, name=None)) == expected


def test_simulator_makes_every_kind_and_no_crash(road, recognizer):
    assert build_encounters(recognizer, road).truth["kind"].value_counts().min() > 0
    assert road.truth.sort_values("position").groupby(["time", "lane"])["position"].diff().min() > 4
    clean = simulate_road(20, vehicles=4, length=500, noise=0)
    assert clean.readings.equals(clean.truth[list(clean.readings)])


def test_scores_count_an_abstention_against_coverage_only():
    answers = pd.array([True, False, None, None, False], "boolean")
    verdicts = pd.DataFrame({"overtake": [True] * 4 + [False], "answer": answers})
    verdicts = verdicts.assign(method="BP", read=1.0)
    assert study.compute_table_1(verdicts).loc["Yes", "BP"].tolist() == [4, 0.5, 0.5, 0.25, 1]
    assert study.compute_sequence_f1(verdicts).loc["BP", "f1"] == 0.4
    true = find_true_overtakes(build_scene())
    assert true.to_numpy().tolist() == [["$a_$", "007", 10, 30]]
    assert study.compute_event_f1(pd.concat([true, true]), true)["precision"].item() == 0.5


def test_plot_methods_render(recognizer):
    graph = BehaviouralGraph.from_paths(compute_true_paths(build_scene()))
    assert len(plot_vehicle_graph(graph).texts) == len(graph.nodes) + len(graph.edges) == 8
    plot_overtake(
        recognizer, build_scene(), recognizer.find(build_scene()).iloc[0]
    ).figure.canvas.draw()


def test_real_overtakes_agree_with_the_recorded_lanes(recognizer, real_file):
    real = read_trajectories(real_file("traffic/highsim_i75.csv"), frame_rate=30)
    assert (
        study.compute_event_f1(recognizer.find(real), find_true_overtakes(real))["f1"].item() > 0.7
    )


@pytest.mark.slow
def test_papers_experiment():
    verdicts = study.run_trial(7).verdicts
    table = study.compute_table_1(verdicts)
    real = table["real_accuracy"]
    assert real["Yes", "BP"] > max(0.95, real["Yes", "RS-D"]) and real["No", "BP"] > 0.95
    assert table["windows_read"]["No", "BP-E"] < 0.47


def test_lane_seen_once_is_a_misreading():
    table = pd.DataFrame({"vehicle": 1, "time": np.arange(9) / 2, "position": np.arange(9.0)})
    lanes = cut_vehicle_windows(table.assign(lane=[0, 1, 0, 0, 0, 1, 1, 0, 0]))["lane"]
    assert lanes.tolist() == [[0, 0, 0, 0, 0, 1, 1, 0, 0]]
