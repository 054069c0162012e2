from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import workbench as wb
from tests.routines.homes import (
    TEA,
    WALK,
    assert_same,
    build_log,
    generate_events,
    generate_two_routines,
    get_counts,
    mine_events,
)

SAVED = Path(__file__).parent / "saved" / "routines-v1.zip"
# Its history, as the code of version 1 gave it
V1_COUNTS = {
    ("007 ON", "door ON", "gate ON"): [18, 7, 7, 7, 1],
    ("Küche ON", "Küche ON"): [18, 7, 7, 7, 1],
    ("cup ON", "kettle ON", "tap ON"): [18, 7, 7, 7, 1],
}


def build_example():
    """Seven weeks across a change of the clocks, with a move, a stay, cases and a gap."""
    days = [*range(12), *range(15, 49)]
    rows = (
        generate_events(TEA, days[:25], 8)
        + generate_events(TEA, days[25:], 11)
        + generate_events(["Küche"] * 4, days, 18, 30)
    )
    rows += generate_events(("007", "door", "gate"), days, 15)
    cases = ["garden" if sensor in ("007", "door", "gate") else "house" for _, sensor in rows]
    return build_log(rows, "2024-03-04", "Europe/Berlin", value="ON", case=cases)


@pytest.fixture(scope="module")
def whole():
    return wb.StreamDVSM().update(build_example())


@settings(max_examples=6)
@given(st.lists(st.integers(0, len(build_example())), min_size=1, max_size=4))
def test_neither_cuts_nor_questions_nor_saving_change_the_result(whole, tmp_path_factory, cuts):
    log, miner, path = build_example(), wb.StreamDVSM(), tmp_path_factory.mktemp("saved") / "miner"
    for part, rows in enumerate(np.split(np.arange(len(log)), sorted(cuts))):
        miner.update(log[rows])
        if cuts[0] % 3 == part % 3:
            miner.save(path)
            miner = wb.StreamDVSM.load(path)
        else:
            miner.changes()
    assert_same(miner, whole)


def test_events_may_come_one_by_one_and_each_in_a_log_of_its_own():
    rows, miner = sorted(generate_two_routines(range(4, 11))), wb.StreamDVSM()
    for row in rows:
        miner.update(build_log([row]))
    assert_same(miner, mine_events(rows))


def test_file_of_version_1_still_opens(whole):
    """It holds the example's first 400 events, and is never written again."""
    loaded = wb.StreamDVSM.load(SAVED)
    assert "moved" in set(loaded.changes()["kind"])
    loaded.update(build_example()[400:])
    pd.testing.assert_frame_equal(loaded.patterns().to_frame(), whole.patterns().to_frame())
    pd.testing.assert_frame_equal(loaded.history(), whole.history())
    pd.testing.assert_frame_equal(loaded.changes(), whole.changes())


def test_migrated_history_is_that_of_version_1_and_survives_another_save(tmp_path):
    wb.StreamDVSM.load(SAVED).save(tmp_path / "miner")
    history = wb.StreamDVSM.load(tmp_path / "miner").history()
    assert history.groupby("pattern")["count"].agg(list).to_dict() == V1_COUNTS


def test_settings_are_saved(tmp_path):
    wb.StreamDVSM({"cup": "kitchen"}, max_gap="1h", keep=None).save(tmp_path / "miner")
    miner = wb.StreamDVSM.load(tmp_path / "miner").update(
        build_log(generate_events(TEA, range(7), 8, 1500))
    )
    assert get_counts(miner) == {TEA: 7}
    assert miner.supports()["region"][0] == "kitchen"


def test_four_weeks_then_months():
    history = mine_events(generate_events(TEA, range(91), 8)).history()
    assert history["period"].tolist() == ["M2", "M1", "W4", "W3", "W2", "W1"]
    assert history["start"].dt.strftime("%d %b").tolist()[:3] == ["01 Jan", "05 Feb", "04 Mar"]
    assert history["count"].tolist() == [35, 28, 7, 7, 7, 7]


def test_old_months_go_whole_so_the_state_stops_growing(tmp_path):
    miner, sizes = wb.StreamDVSM(keep="70d"), []
    for week in range(30):
        history = miner.update(
            build_log(generate_events(TEA, range(7 * week, 7 * week + 7), 8))
        ).history()
        assert history["count"].tolist() == history["days"].tolist()
        assert min(70, 7 * week + 7) <= history["days"].sum() <= 70 + 28
        miner.save(tmp_path / "miner")
        sizes.append((tmp_path / "miner").stat().st_size)
    assert max(sizes[15:]) < 1.05 * max(sizes[:15])


def test_gap_longer_than_the_history_resets_the_state():
    miner = mine_events(generate_two_routines(range(14)) + generate_events(TEA, range(700, 714), 8))
    assert get_counts(miner) == {TEA: 14}
    assert not miner.changes()["pattern"].map(bool).any()


def test_variation_that_does_not_come_back_is_tail_pruned():
    rows = generate_events(("cup", "tap", "kettle"), [0, 1], 8) + generate_events(
        TEA, range(2, 7), 8
    )
    miner = mine_events(rows)
    assert len(miner.patterns().variations(TEA)) == 2
    miner.update(build_log(generate_events(TEA, range(7, 42), 8)))
    assert len(miner.patterns().variations(TEA)) == miner.weeks()["tail_pruned"].sum() == 1
    assert get_counts(miner) == {TEA: 42}


def test_log_with_no_dates_counts_weeks_from_zero():
    miner = wb.StreamDVSM().update(build_log(generate_two_routines(range(14)), start=None))
    assert get_counts(miner) == {TEA: 14, WALK: 14}
    assert miner.weeks()["week"].tolist() == [0, 7 * 86_400]
    assert "no dates" in repr(miner.patterns())


@settings(max_examples=25)
@given(
    st.lists(
        st.tuples(st.integers(0, 90), st.sampled_from(["abc", "aaaa", "ba", "c"])), max_size=9
    ),
    st.sampled_from([0, 30]),
    st.sampled_from(["ON", "OFF", 21.5]),
)
def test_any_sparse_log_gives_tables_that_agree(acts, pause, value):
    rows = [row for day, steps in acts for row in generate_events(steps, [day], 3, pause)]
    miner = wb.StreamDVSM(min_count=1, keep="28d")
    if rows:
        miner.update(build_log(rows, value=value))
    history = miner.history()
    assert history["count"].sum() == sum(get_counts(miner).values())
    assert miner.changes()["kind"].isin(["part week", "away or gap", "away"]).all()
    assert miner.weeks()["events"].sum() <= len(rows)


@pytest.mark.parametrize(
    ("log", "message"),
    [
        (build_log(generate_events(TEA, [3, 20], 8)), "before the last event"),
        (build_log(generate_events(TEA, [20], 8), tz="UTC"), "no zone.*zone UTC"),
        (build_log(generate_events(TEA, [20], 8), start=None), "no dates"),
        (pd.DataFrame(), "EventLog"),
    ],
)
def test_rejected_update_loses_nothing(log, message):
    miner = mine_events(generate_two_routines(range(9)))
    with pytest.raises((ValueError, TypeError), match=message):
        miner.update(log)
    assert_same(miner, mine_events(generate_two_routines(range(9))))


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("regions", ["kitchen"]),
        ("regions", {"kitchen": ["M1", "M2"]}),
        ("key_sensors", 5),
        ("support", "local"),
        ("max_gap", "soon"),
        ("max_gap", 0),
        ("max_interruption", -1),
        ("similarity", 0.2),
        ("min_count", 0.5),
        ("false_alerts", float("nan")),
        ("keep", 52),
    ],
)
def test_bad_setting_is_named(name, value):
    with pytest.raises((ValueError, TypeError), match=name):
        wb.StreamDVSM(**{name: value})


def test_invalid_queries_raise_clear_errors():
    found = mine_events(generate_two_routines(range(7)), regions={"M1": "hall"}).patterns()
    assert "regions names none of the sensors" in repr(found)
    with pytest.raises(ValueError, match="keeps no past"):
        found.occurrences(TEA)
    with pytest.raises(ValueError, match="cup → kettle → tap"):
        found.variations(("cup", "kettle"))
    with pytest.raises(ValueError, match="update"):
        wb.StreamDVSM().supports()
