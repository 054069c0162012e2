from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import workbench as wb
from tests.routines.homes import (
    MONDAY,
    TEA,
    WALK,
    build_log,
    generate_events,
    generate_two_routines,
    get_counts,
    mine_events,
)
from workbench.experiments.casas_routines._scores import score_planted_changes
from workbench.routines._alerts import compute_permutation_p_value
from workbench.simulate.apartment import simulate_apartment
from workbench.simulate.home import Change

BEFORE, AFTER = range(28), range(28, 42)
USUAL = generate_events(TEA, BEFORE, 8)
CHANGES = {
    "stopped": (USUAL, 1, 0),
    "appeared": (generate_events(TEA, AFTER, 8), 0, 1),
    "moved": (USUAL + generate_events(TEA, AFTER, 10), 8.1, 10.1),
    "longer": (USUAL + generate_events(TEA, AFTER, 8, pause=40), 2 / 3, 4 / 3),
    "shorter": (USUAL + generate_events(TEA, AFTER, 8, pause=10), 2 / 3, 1 / 3),
    "rarer": (generate_events(TEA, range(42), 8) + generate_events(TEA, BEFORE, 19), 2, 1),
    "more often": (generate_events(TEA, range(42), 8) + generate_events(TEA, AFTER, 19), 1, 2),
}


def get_kinds(miner):
    """Each row's week, counted from the first, its kind and its size."""
    table = miner.changes()
    weeks = (table["week"] - MONDAY).dt.days // 7
    return list(zip(weeks, table["kind"], table["change"], strict=True))


@pytest.mark.parametrize("kind", CHANGES)
def test_change_is_flagged_once_with_its_day_and_size(kind):
    rows, before, after = CHANGES[kind]
    (alert,) = mine_events(rows + generate_events(WALK, range(42), 15)).changes().itertuples()
    assert (alert.pattern, alert.kind) == (TEA, kind)
    assert alert.week == alert.since == MONDAY + pd.Timedelta(days=28)
    sizes = [alert.before, alert.after, alert.change]
    assert sizes == pytest.approx([before, after, after - before], abs=0.05)


def test_days_that_were_flagged_as_long_are_no_baseline_for_the_next():
    rows = (
        USUAL
        + generate_events(TEA, range(28, 35), 8, pause=40)
        + generate_events(TEA, range(35, 56), 8)
    )
    assert [kind for _, kind, _ in get_kinds(mine_events(rows))] == ["longer"]


def test_move_across_midnight_is_two_hours():
    miner = mine_events(
        generate_events(TEA, BEFORE, 23)
        + generate_events(TEA, AFTER, 1)
        + generate_events(WALK, range(42), 15)
    )
    assert get_kinds(miner) == [(4, "moved", pytest.approx(2, abs=0.05))]


def test_stopped_routine_keeps_its_history_and_may_come_back():
    miner = mine_events(
        USUAL + generate_events(TEA, range(70, 84), 8) + generate_events(WALK, range(84), 15)
    )
    assert get_kinds(miner) == [(4, "stopped", -1), (10, "appeared", 1)]
    assert get_counts(miner)[TEA] == 42


@pytest.mark.parametrize(
    ("days", "expected"),
    [
        ([*range(21), *range(28, 42)], [(3, "away or gap", -7)]),
        ([*range(26), *range(30, 42)], [(3, "away or gap", -2), (4, "away or gap", -2)]),
        (range(3, 37), [(0, "part week", -3), (5, "part week", -5)]),
        ([*range(21), *range(105, 119)], [(week, "away or gap", -7) for week in range(3, 15)]),
    ],
)
def test_missing_days_are_reported_as_that(days, expected):
    miner = mine_events(generate_two_routines(days))
    assert get_kinds(miner) == expected
    assert get_counts(miner) == {TEA: len(days), WALK: len(days)}
    assert miner.history()["days"].tolist() == miner.history()["count"].tolist()


def test_sensors_that_fire_in_an_empty_home_do_not_hide_an_absence():
    miner = wb.StreamDVSM().update(simulate_apartment(5, away=range(21, 35), random_state=1).log)
    assert get_kinds(miner) == [(3, "away", -7), (4, "away", -7)]
    assert len(miner.patterns()) == 8


@pytest.mark.parametrize("state", ["21.5", "ON"])
def test_device_that_reports_all_the_time_does_not_hide_an_absence(state):
    rows = generate_two_routines([*range(28), *range(42, 49)])
    beats = [(time, "device") for time in range(900, 49 * 86_400, 1800)]
    log = build_log(rows + beats, value=["ON"] * len(rows) + [state] * len(beats))
    assert get_kinds(wb.StreamDVSM().update(log)) == [(4, "away", -7), (5, "away", -7)]


def test_day_that_has_just_begun_raises_no_alert():
    miner = mine_events([*generate_two_routines(range(35)), (35 * 86_400 + 60, "cup")])
    assert get_kinds(miner) == [(5, "part week", -6)]


def test_changes_planted_in_a_noisy_home_are_flagged_and_nothing_else():
    planted = [("Medicine", "stopped"), ("Bathing", "appeared"), ("Dinner", "moved")]
    home = simulate_apartment(7, changes=[Change(35, *each) for each in planted])
    miner = wb.StreamDVSM().update(home.log)
    assert (score_planted_changes(miner, home)["days"] <= 14).all()
    assert len(miner.changes()) == 3


@pytest.mark.slow
def test_stable_year_has_at_most_one_alert():
    changes = wb.StreamDVSM().update(simulate_apartment(52).log).changes()
    assert changes["pattern"].map(bool).sum() <= 1


@pytest.mark.parametrize(
    ("zone", "start"),
    [
        ("Europe/Berlin", "2024-03-04"),
        ("America/New_York", "2024-10-07"),
        ("America/Santiago", "2024-08-12"),  # a day that has no midnight
        ("+05:45", "2024-01-01"),
    ],
)
def test_weeks_and_hours_are_local_and_a_change_of_the_clocks_moves_nothing(zone, start):
    rows = generate_events(TEA, range(42), 4) + generate_events(WALK, range(42), 23.5)
    local, naive = (wb.StreamDVSM().update(build_log(rows, start, tz)) for tz in (zone, None))
    history = local.history()
    assert history.assign(start=history["start"].dt.tz_localize(None)).equals(naive.history())
    assert local.changes().empty


@given(st.lists(st.integers(0, 6), min_size=5, max_size=9), st.integers(1, 4))
def test_p_value_counts_every_choice_of_days(scores, last):
    sums, seen = np.array([sum(each) for each in combinations(scores, last)]), sum(scores[-last:])
    expected = min(1, 2 * min((sums <= seen).mean(), (sums >= seen).mean()))
    assert compute_permutation_p_value(np.array(scores), last) == pytest.approx(expected)


def remove_sensor(rows, sensor, days):
    return [row for row in rows if row[1] != sensor or row[0] // 86_400 not in days]


@pytest.mark.parametrize("sensor", TEA)
def test_dead_sensor_is_silent_and_its_routine_has_not_stopped(sensor):
    miner = mine_events(remove_sensor(generate_two_routines(range(56)), sensor, range(28, 56)))
    (alert,) = miner.changes().itertuples()
    assert (alert.pattern, alert.kind, alert.before, alert.after) == (
        (sensor,),
        "silent sensor",
        1,
        0,
    )
    assert alert.week == alert.since == MONDAY + pd.Timedelta(days=28)


def test_sensor_that_reports_again_raises_no_further_alert():
    miner = mine_events(remove_sensor(generate_two_routines(range(70)), "tap", range(28, 42)))
    assert [kind for _, kind, _ in get_kinds(miner)] == ["silent sensor"]


def test_dead_pill_box_is_told_from_medicine_that_stopped():
    frame = simulate_apartment(7, strays=0, noise=0).log.to_frame()
    is_late, kinds = frame["time"] >= MONDAY + pd.Timedelta(days=35), []
    for is_removed in (frame["event"] == "pill box", frame["label"] == "Medicine"):
        log = wb.EventLog.from_frame(frame[~(is_removed & is_late)])
        kinds.append(wb.StreamDVSM().update(log).changes()["kind"].tolist())
    assert kinds == [["silent sensor"], ["stopped"]]


def test_routine_that_appears_among_known_sensors_is_found_in_its_first_week():
    new = ("gate", "cup", "door")
    rows = generate_two_routines(range(84)) + generate_events(TEA, range(84), 12)
    rows += generate_events(WALK, range(84), 10) + generate_events(new, range(77, 84), 20)
    assert get_counts(mine_events(rows))[new] == 7


def test_stray_firings_form_no_group_that_hides_a_new_routine():
    home = simulate_apartment(10, changes=[Change(53, "Getting up", "appeared")], random_state=9055)
    miner = wb.StreamDVSM().update(home.log)
    assert set(miner.patterns().to_frame()["kind"]) == {"route"}
    assert score_planted_changes(miner, home)["days"].notna().all()
