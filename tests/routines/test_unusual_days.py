from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import workbench as wb
from tests.reference.unusual_days import standardize_day
from workbench.routines._day_scores import standardize_by_other_days
from workbench.simulate.apartment import SENSORS, simulate_apartment
from workbench.simulate.home import FIRST_DAY, simulate_home


@pytest.fixture(scope="module")
def frame():
    return simulate_apartment(4, strays=0).log.to_frame()[["time", "event"]]


def mask_hours(frame, day, start, end):
    hours = (frame["time"] - FIRST_DAY) / pd.Timedelta(hours=1) - 24 * day
    return (hours >= start) & (hours < end)


def find_days(frame, **options):
    """Return the result, indexed by the number of the day."""
    table = wb.find_unusual_days(wb.EventLog.from_frame(frame), **options)
    return table.set_index((table["day"].dt.tz_localize(None) - FIRST_DAY).dt.days)


@pytest.mark.parametrize("day_count", [4, 9, 30])
def test_standardisation_equals_the_reference(day_count):
    random, weekdays = np.random.default_rng(0), np.arange(day_count) % 7
    effects = np.column_stack([weekdays * 0, weekdays >= 5, weekdays == 2])
    values = 9 * effects + random.normal(size=effects.shape)
    mask = random.random(values.shape) < 0.85
    expected = [
        [standardize_day(values[:, i], mask[:, i], weekdays, 0.1, day) for i in range(3)]
        for day in range(day_count)
    ]
    np.testing.assert_allclose(standardize_by_other_days(values, mask, weekdays, 0.1), expected)


def test_similar_changes_do_not_mask_each_other(frame):
    evenings = frame[sum(mask_hours(frame, day, 17, 21) for day in (3, 11, 19)) > 0]
    nights = evenings.assign(time=evenings["time"] - pd.Timedelta(hours=16))
    mornings = mask_hours(frame, 8, 0, 14) | mask_hours(frame, 23, 0, 14)
    table = find_days(pd.concat([frame[~mornings], nights]))
    assert set(table.index[:5]) == {3, 8, 11, 19, 23}
    assert table["unusual"].iloc[:5].all() and table["score"].is_monotonic_decreasing
    assert table.loc[[3, 8], "kind"].tolist() == ["more activity", "less activity"]
    assert table.loc[8, "description"].startswith("no activity until 14:")


def test_description_names_the_silent_region(frame):
    in_region = frame["event"].map(SENSORS["room"]) == "living room"
    changed = frame[~(in_region & mask_hours(frame, 9, 0, 14))]
    first = changed["time"][in_region & mask_hours(frame, 9, 0, 24)].min()
    table = find_days(changed, regions=SENSORS["room"].to_dict())
    assert table.index[0] == 9
    assert f"no living room activity until {first:%H:%M}" in table.loc[9, "description"]


def test_late_start_is_usual_only_at_weekends(frame):
    is_morning = frame["time"].dt.hour < 11
    is_weekend = frame["time"].dt.day_of_week >= 5
    table = find_days(frame[~(is_morning & is_weekend) & ~mask_hours(frame, 16, 0, 11)])
    assert table.index[0] == 16 and table.loc[16, "unusual"]
    assert table["unusual"][table.index % 7 >= 5].sum() <= 1


def test_gap_is_named_and_its_edges_are_not_flagged(frame):
    table = find_days(frame[~mask_hours(frame, 17, 15, 24 * 3 + 9)])
    assert table.index[table["kind"] == "gap"].tolist() == [18, 19]
    assert table.loc[[18, 19], "p_value"].isna().all()
    assert not table.loc[[17, 20], "unusual"].any()
    assert "gap in recording" in table.loc[17, "description"]


def test_days_with_only_stray_events_are_away():
    table = find_days(simulate_apartment(3, away=[8, 9, 15]).log.to_frame())
    assert table.index[table["kind"] == "away"].tolist() == [8, 9, 15]


def test_silence_between_two_exit_events_is_away(frame):
    times = FIRST_DAY + pd.to_timedelta([24 * 10 + 15, 24 * 12 + 9], "h")
    doors = pd.DataFrame({"time": times, "event": "front door"})
    table = find_days(pd.concat([frame[~mask_hours(frame, 10, 15, 24 * 2 + 9)], doors]))
    assert table.loc[11, "description"] == "away from 2024-01-11 15:00 to 2024-01-13 09:00"


def test_days_are_local_across_a_clock_change(frame):
    shifted = frame.assign(time=frame["time"] + pd.Timedelta(weeks=11))
    shifted = shifted[shifted["time"].dt.hour != 2]
    zoned = shifted.assign(time=shifted["time"].dt.tz_localize("Europe/Paris"))
    pd.testing.assert_frame_equal(*(find_days(f).drop(columns="day") for f in (shifted, zoned)))


@pytest.mark.parametrize("event_count", [1, 2, 900])
def test_short_log_has_no_p_values(frame, event_count):
    table = find_days(frame[:event_count])
    assert table["p_value"].isna().all() and not table["unusual"].any()
    assert set(table["kind"]) <= {"partial", "too few days"}


def test_false_alert_rate_is_alpha():
    logs = (simulate_home(28, random_state=seed).log for seed in range(20))
    flags = pd.concat(map(wb.find_unusual_days, logs))["unusual"]
    assert stats.binomtest(flags.sum(), len(flags), 0.05).pvalue > 0.01


def test_invalid_input(frame):
    log = wb.EventLog.from_frame(frame)
    with pytest.raises(ValueError, match="alpha"):
        wb.find_unusual_days(log, alpha=5)
    with pytest.raises(ValueError, match="no activations"):
        wb.find_unusual_days(log[:0])
    with pytest.raises(ValueError, match="dates"):
        wb.find_unusual_days(replace(log, clock=type(log.clock)()))
    with pytest.raises(ValueError, match="one home"):
        find_days(frame.assign(case=frame.index % 2))


@pytest.mark.parametrize(
    ("path", "kind", "dates"),
    [
        ("casas/tm000.txt", "away", ["07-13", "07-14", "07-15", "07-16"]),
        ("casas/bosch/b1_part1.txt", "gap", ["08-02"]),
    ],
)
def test_absences_of_real_homes(real_file, path, kind, dates):
    table = wb.find_unusual_days(wb.read_events(real_file(path)))
    assert table["day"][table["kind"] == kind].dt.strftime("%m-%d").tolist() == dates
