import pandas as pd
import pytest

import workbench as wb
from tests.routines.homes import TEA, WALK, build_log, generate_events, generate_two_routines
from workbench.datasets.source import choose_source
from workbench.experiments.casas_routines import (
    compare_methods,
    evaluate_claims,
    find_sensor_bouts,
    list_instances,
    list_label_spans,
    score_activities,
)
from workbench.experiments.casas_routines._homes import Apartment, load_apartments
from workbench.experiments.casas_routines._scores import (
    list_activities,
    list_found_activities,
    score_patterns,
    summarize_scores,
)
from workbench.experiments.casas_routines._weekly import mine_weekly


def compute_scores(log, **options):
    return score_patterns(wb.StreamDVSM(**options).update(log).patterns(), log)


@pytest.mark.parametrize(
    ("swapped", "found", "consistency"),
    [
        (["Enter_Home", None], ["Enter/Leave_Home"], 1),
        (["Cook", "Cook"], [], 0.5),
        (["Cook", "Leave_Home"], ["Enter/Leave_Home"], 0.75),
        (["Other_Activity", None], [], float("nan")),
    ],
)
def test_scores_by_hand(swapped, found, consistency):
    rows = generate_events(WALK, range(5), 8) + generate_events(("door", "coat", "gate"), [5, 6], 8)
    labels = pd.Series(["Leave_Home"] * 3 + [None] * 2 + swapped).repeat(3).tolist()
    scores = compute_scores(build_log(rows, label=labels))
    assert list_found_activities(scores) == found
    assert scores["consistency"].tolist() == pytest.approx([consistency], nan_ok=True)


def test_home_with_a_gap_and_no_labels_can_be_followed():
    followed = mine_weekly(
        Apartment(build_log(generate_events(TEA, [*range(14), *range(21, 42)], 8)))
    )
    assert followed.tabulate_weeks()["events"].to_dict() == {
        1: 21,
        2: 21,
        3: 0,
        4: 21,
        5: 21,
        6: 21,
    }
    assert followed.tabulate_weeks()["activities found"].fillna(-1).tolist() == [0, 0, -1, 0, 0, 0]
    assert followed.sum_by_period("events").to_dict() == {
        "M1": 42,
        "W4": 0,
        "W3": 21,
        "W2": 21,
        "W1": 21,
    }
    assert followed.select_examples() == [0]
    assert followed.track_pattern(0)["count"].fillna(-1).tolist() == [7, 14, -1, 21, 28, 35]


def test_regions_find_more_of_apartment_1s_activities(real_file):
    home = load_apartments(choose_source(real_file("casas/bosch")))["apartment 1"]
    ours = summarize_scores(compute_scores(home.log, regions=home.regions))
    plain = summarize_scores(compute_scores(home.log, support="global"))
    assert len(list_activities(home.log)) == 10
    assert ours["activities found"] >= max(7, plain["activities found"])
    assert ours["consistency"] > 0.8


def test_hh103_has_a_short_list_that_makes_sense(real_file):
    log = wb.read_events(real_file("casas/hh103.txt"))
    miner = wb.StreamDVSM().update(log)
    scores = score_patterns(miner.patterns(), log).set_index("pattern")
    assert len(scores) <= 30
    assert scores["label"].tolist()[:2] == ["Sleep", "Enter/Leave_Home"]
    assert scores.loc["Bathroom ON → Bathroom ON (at night)", "label"] == "Bed_Toilet_Transition"
    assert scores.loc["Kitchen ON → Kitchen ON (long)", "label"] == "Cook"
    assert "route" not in set(scores["kind"])
    assert set(miner.changes()["kind"]) == {"part week"}


def test_real_days_of_absence_stop_no_routine(real_file):
    changes = wb.StreamDVSM().update(wb.read_events(real_file("casas/tm000.txt"))).changes()
    assert changes["kind"].str.startswith("away").any()
    assert "stopped" not in set(changes["kind"])


def test_activity_f1_by_hand():
    spans = pd.DataFrame({"start": range(0, 800, 100), "end": range(10, 810, 100), "label": "Cook"})
    spans = pd.concat([spans, spans[:6].assign(label="Rare"), spans.assign(label="Other_Activity")])
    # Two lie in one span, one is half covered, and one is covered for less than half.
    instances = pd.DataFrame({"start": [1, 5, 105, 205], "end": [2, 5, 115, 216]})
    scores = score_activities([instances[:0], instances], spans)
    assert scores.to_dict() == {"Cook": pytest.approx(2 / (4 / 3 + 8 / 2))}
    assert score_activities([instances[:0]] * 30 + [instances], spans).tolist() == [0]


def test_sensor_bouts_join_activations_that_last_until_the_next():
    rows = [(0, "a"), (30, "b"), (100, "a"), (110, "b"), (5000, "a"), (5020, "c")]
    bouts = [each.to_numpy().tolist() for each in find_sensor_bouts(build_log(rows, start=None))]
    assert bouts == [[[30, 710]], [[0, 110], [5000, 5020]], [[5020, 5020]]]


@pytest.mark.parametrize(
    ("global_count", "verdict"), [(1, "direction only"), (2, "not reproduced")]
)
def test_verdict_follows_the_papers_method_and_not_ours(global_count, verdict):
    labels = ["Tea"] * 42 + ["Walk"] * 42
    home = Apartment(build_log(generate_two_routines(range(14)), label=labels))
    scores, weekly = compare_methods(home), mine_weekly(home, method="paper")
    assert scores.loc[("paper", "global"), ["activities found", "activity F1"]].tolist() == [2, 1]
    scores.loc[("paper", "global"), "activities found"] = global_count
    scores.loc[("ours", "global"), "activities found"] = 0
    claims = evaluate_claims([scores], weekly, weekly)
    assert [claim["verdict"] for claim in claims] == [verdict] + ["can't be tested"] * 5


@pytest.mark.parametrize(("name", "min_f1"), [("hh103.txt", 0.48), ("bosch/b2.txt", 0.53)])
def test_routines_of_real_homes_beat_the_sensor_bouts(real_file, name, min_f1):
    log = wb.read_events(real_file(f"casas/{name}"))
    spans, found = list_label_spans(log), wb.StreamDVSM().update(log).patterns()
    ours = score_activities(list_instances(found, log), spans).mean()
    assert ours > min_f1 > score_activities(find_sensor_bouts(log), spans).mean()
