import numpy as np
import pandas as pd
import pytest

import workbench as wb
from tests.routines.homes import (
    MONDAY,
    TEA,
    WALK,
    assert_same,
    build_log,
    generate_events,
    generate_two_routines,
    get_counts,
    mine_events,
)

DAYS = range(21)


def build_bed_log(encoding):
    """A bed that is occupied from 23:00 to 07:00, as end times or as ON and OFF."""
    rows = generate_two_routines(range(22))
    nights = generate_events(["bed"], DAYS, 23)
    if encoding == "end":
        ends = [time for time, _ in rows] + [time + 8 * 3600 for time, _ in nights]
        return build_log(rows + nights, end=MONDAY + pd.to_timedelta(ends, "s"))
    mornings = [(time + 8 * 3600, sensor) for time, sensor in nights]
    states = ["ON"] * len(rows + nights) + ["OFF"] * len(mornings)
    return build_log(rows + nights + mornings, value=states)


def generate_motion_home():
    """Rows of one motion sensor a room, and a front door."""
    rows = []
    for hour in (23, 26, 28.5, 31):  # few movements in bed
        rows += generate_events(["bedroom"] * 2, DAYS, hour)
    rows += generate_events(["bedroom", "hall"], DAYS, 31.02, 5)
    for hour, firings in [(7.1, 30), (8.5, 4), (18, 30), (19.5, 4)]:
        rows += generate_events(["kitchen"] * firings + ["hall", "sofa"], range(1, 22), hour)
    for hour in (10, 13):
        steps = ["hall", "door", "hall"] if hour == 10 else ["door", "hall", "sofa"]
        rows += generate_events(steps, range(1, 22), hour, 5)
    return rows


def build_motion_log():
    rows = generate_motion_home()
    return build_log(rows, value=["OPEN" if sensor == "door" else "ON" for _, sensor in rows])


@pytest.mark.parametrize("encoding", ["end", "off"])
def test_on_time_is_a_routine_that_crosses_sunday_midnight(encoding):
    log = build_bed_log(encoding)
    found = wb.StreamDVSM().update(log).patterns()
    first = found.to_frame().iloc[0]
    assert first[["kind", "count", "minutes", "when"]].tolist() == ["on", 21, 480, "23:15 ±0:10"]
    nights = found.occurrences(0, log)
    assert (nights["end"] - nights["start"]).tolist() == [pd.Timedelta(hours=8)] * 21
    assert found.history(0)["count"].tolist() == [7, 7, 7, 0]


def test_route_crosses_sunday_midnight():
    rows = [
        (86_400 * day - 30 + 20 * i, step) for day in range(1, 22) for i, step in enumerate(TEA)
    ]
    found = mine_events(rows).patterns()
    assert found.variations(0)[["variation", "count"]].to_numpy().tolist() == [[TEA, 21]]


def test_list_of_a_home_with_motion_sensors_reads_like_a_day():
    log = build_motion_log()
    found = wb.StreamDVSM().update(log).patterns()
    table = found.readable().set_index("pattern")
    expected_minutes = {
        "bedroom ON → bedroom ON": 481,
        "door OPEN → door OPEN": 180,
        "kitchen ON → kitchen ON (long, in the morning)": 10,
        "kitchen ON → kitchen ON (long, in the evening)": 10,
        "kitchen ON → kitchen ON (short, in the evening)": 1,
        "door OPEN (before a pause)": 0,
        "door OPEN (after a pause)": 0,
    }
    rows = table.loc[list(expected_minutes)]
    assert rows["minutes"].round().to_dict() == expected_minutes
    assert (
        rows["count"].tolist() == [21] * 5 + [42] * 2
    )  # idle periods adjoin both uses of the door
    assert table.index[0] == "bedroom ON → bedroom ON"
    counts = [len(found.occurrences(name, log)) for name in found.to_frame()["pattern"]]
    assert counts == table["count"].tolist()


def test_stays_depend_neither_on_cuts_nor_on_saving(tmp_path):
    log, miner = build_motion_log(), wb.StreamDVSM()
    for rows in np.array_split(np.arange(len(log)), 4):
        miner.update(log[rows]).save(tmp_path / "miner")
        miner = wb.StreamDVSM.load(tmp_path / "miner")
    assert_same(miner, wb.StreamDVSM().update(log))


@pytest.mark.parametrize(("repeats", "pause"), [(10, 10), (1, 90)])
def test_sensors_that_fire_in_any_order_are_one_group(repeats, pause):
    random, sensors = np.random.default_rng(0), ["counter", "fridge", "sink", "stove"]
    rows = [r for hour in (7, 10, 15, 21) for r in generate_events(WALK, DAYS, hour)]
    for day in DAYS:
        rows += generate_events(random.permutation(sensors * repeats).tolist(), [day], 18, pause)
    found = mine_events(rows).patterns()
    assert found.readable()[["pattern", "count", "kind"]].to_numpy().tolist() == [
        ["counter + fridge + sink + stove", 21, "group"],
        ["coat → door → gate", 84, "route"],
    ]
    assert "rings mark the sensors" in found.plot(0).get_title()


def test_start_times_are_peaks_or_all_day():
    rows = [r for hour in range(7, 23) for r in generate_events(WALK, DAYS, hour + 0.5)]
    rows += [r for hour in (8, 13, 19) for r in generate_events(TEA, DAYS, hour)]
    table = mine_events(rows).patterns().to_frame()
    assert table["when"].tolist() == ["all day", "08:15 ±0:10, 13:15 ±0:10, 19:15 ±0:10"]
    assert table["hour"].isna().all()


def test_list_shows_the_commonest_label_and_its_share():
    labels = pd.Series(["Tea"] * 12 + ["Coffee"] * 3 + [None] * 27).repeat(3).tolist()
    log = build_log(generate_two_routines(DAYS), label=labels)
    table = wb.StreamDVSM().update(log).patterns().to_frame().set_index("pattern")
    assert table[["label", "label_share"]].loc[[TEA]].to_numpy().tolist() == [["Tea", 12 / 21]]
    assert table["label"].loc[[WALK]].isna().all()


def test_history_starts_with_the_recording_and_counts_a_part_day_as_a_fraction():
    rows = [r for hour in (6, 10, 14, 18) for r in generate_events(TEA, range(2, 14), hour)]
    found = mine_events([row for row in rows if row[0] > 86_400 * 2.5]).patterns()
    history = found.history(0)
    assert history["start"].dt.day.tolist() == [3, 8]
    assert history["days"].tolist() == [4.5, 7]
    assert [bar.get_height() for bar in found.plot(0, kind="history").patches] == [4, 4]


def test_papers_method_has_no_stays_and_one_error_for_both_supports():
    rows = generate_events(TEA, range(7), 6) + generate_events(["bath"] * 4, range(7), 7, 30)
    rows += [r for hour in np.linspace(8, 22, 25) for r in generate_events(WALK, range(7), hour)]
    assert ("bath", "bath") in get_counts(mine_events(rows))
    for support in ("regional", "global"):
        options = {"method": "paper", "support": support}
        assert get_counts(mine_events(rows, support_error=0.14, **options)) == {WALK: 175, TEA: 7}
        assert get_counts(mine_events(rows, support_error=0, **options)) == {WALK: 175}
