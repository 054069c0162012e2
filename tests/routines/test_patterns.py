import numpy as np
import pandas as pd
import pytest

import workbench as wb
from tests.routines.homes import (
    TEA,
    WALK,
    build_log,
    generate_events,
    generate_two_routines,
    get_counts,
    mine_events,
)
from workbench.experiments.casas_routines._scores import score_planted_routines
from workbench.simulate.apartment import DAILY_LIFE, simulate_apartment

WEEK = range(7)


def test_each_routine_is_one_maximal_pattern_with_its_times():
    found = mine_events(generate_two_routines(WEEK)).patterns()
    table = found.to_frame().set_index("pattern")
    assert table["count"].to_dict() == {TEA: 7, WALK: 7}
    assert table["hour"].to_dict() == {TEA: 8.25, WALK: 15.25}
    assert table["minutes"].tolist() == pytest.approx([40 / 60] * 2)
    assert table["compression"].tolist() == pytest.approx([42 / (42 - 7 * 2 + 3)] * 2)
    assert found.start_times(TEA).query("count > 0").to_numpy().tolist() == [[8, 7]]
    ((at_least, under, count),) = found.durations(TEA).to_numpy()
    assert at_least <= 40 < under and count == 7


def test_change_of_order_is_a_variation_that_leads_back_to_its_days():
    swapped = ("cup", "tap", "kettle")
    rows = generate_events(TEA, range(5), 8) + generate_events(swapped, [5, 6], 8)
    found, log = mine_events(rows).patterns(), build_log(rows)
    assert found.variations(0)[["variation", "count"]].values.tolist() == [[TEA, 5], [swapped, 2]]
    assert len(found.occurrences(TEA, log)) == 7
    assert found.occurrences(swapped, log)["start"].dt.day.tolist() == [6, 7]


def test_interruption_lowers_continuity_and_keeps_the_instance():
    rows = generate_events(TEA, range(6), 8) + generate_events(
        ("cup", "phone", "kettle", "tap"), [6], 8
    )
    (row,) = mine_events(rows).patterns().to_frame().itertuples()
    continuity = (6 + (1 + 1 / 2 + 1) / 3) / 7
    assert (row.pattern, row.count) == (TEA, 7)
    assert row.compression == pytest.approx(22 * continuity / (22 - 7 * 2 + 3))


@pytest.mark.parametrize(
    "odd",
    [
        generate_events(TEA, [6], 8, pause=3600),
        generate_events(("cup", *"abcd", "kettle", "tap"), [6], 8, pause=1),
    ],
    ids=["silence", "interruption"],
)
def test_instance_ends_at_a_long(odd):
    assert get_counts(mine_events(generate_events(TEA, range(6), 8) + odd)) == {TEA: 6}


def test_slow_routine_needs_a_longer_gap_and_the_result_shows_a_message():
    rows = generate_events(TEA, WEEK, 8, pause=1500)
    assert "raise max_gap" in repr(mine_events(rows).patterns())
    assert get_counts(mine_events(rows, max_gap="1h")) == {TEA: 7}


def test_deactivations_and_repeated_firings_are_no_steps():
    rows = generate_events(
        ("cup", "cup", "kettle", "kettle", "kettle", "kettle", "tap", "tap"), WEEK, 8, 5
    )
    miner = wb.StreamDVSM().update(build_log(rows, value=["ON", "OFF"] * 28))
    assert get_counts(miner) == {("cup ON", "kettle ON", "tap ON"): 7}


def test_stays_at_night_and_long_ones_are_listed_apart():
    rows = [
        row for hour in (3, 9, 12, 15, 18) for row in generate_events(["bath"] * 4, WEEK, hour, 30)
    ]
    rows += generate_events(["bath"] * 30, range(4), 21, 30)
    miner = mine_events(rows)
    found = miner.patterns()
    table = found.to_frame()
    daytimes = ("at midday", "in the afternoon", "in the evening", "in the morning")
    expected = {"": 39, "long": 4, "at night": 7} | {f"short, {each}": 7 for each in daytimes}
    assert list(zip(table["only"], table["count"], strict=True)) == list(expected.items())
    counts = [len(found.occurrences(name, build_log(rows))) for name in table["pattern"]]
    assert counts == list(expected.values())
    assert miner.history()["only"].tolist() == table["only"].tolist()
    assert found.plot(2, kind="day").get_title() == "bath → bath (at night)"


def test_supports_are_by_region_and_category():
    rows = generate_events(["sofa", "rug"] * 20 + ["sofa", "lamp"], [0], 9) + generate_events(
        ["bed", "box"], [0], 22
    )
    regions = dict.fromkeys(["sofa", "rug", "lamp"], "lounge") | {"bed": "den", "box": "den"}
    table = mine_events(rows, regions=regions, key_sensors=["box"]).supports().set_index("sensor")
    assert table.loc["rug", ["support", "min_support"]].tolist() == pytest.approx([20 / 42, 1 / 3])
    assert table.loc["box", ["category", "min_support"]].tolist() == ["key", 1]
    assert table.query("status != 'frequent'")["status"].to_dict() == {"lamp": "infrequent"}
    lenient = mine_events(rows, regions=regions, support_error=0.32).supports().set_index("sensor")
    assert lenient.loc["lamp", "status"] == "sub-frequent"


def test_quiet_sensor_among_busy_ones_still_joins_its_routine():
    bath = ("door", "towels", "shower", "basin")
    rows = [
        r for h in (3, 9, 12, 15, 18) for r in generate_events(("door", "toilet", "basin"), WEEK, h)
    ]
    miner = mine_events(rows + generate_events(bath, WEEK, 21), key_sensors=["towels"])
    assert miner.supports().set_index("sensor").loc["shower", "status"] == "infrequent"
    assert get_counts(miner)[bath] == 7


def test_one_global_support_loses_the_rare_routine():
    rows = generate_events(TEA, WEEK, 6) + [
        r for h in np.linspace(8, 22, 25) for r in generate_events(WALK, WEEK, h)
    ]
    assert get_counts(mine_events(rows)) == {WALK: 175, TEA: 7}
    assert get_counts(mine_events(rows, support="global")) == {WALK: 175}


@pytest.mark.parametrize("seed", range(2))
def test_every_planted_routine_is_found_in_a_short_list(seed):
    home = simulate_apartment(3, random_state=seed)
    found = wb.StreamDVSM().update(home.log).patterns()
    assert score_planted_routines(found, home)["recall"].min() > 0.6
    assert len(found) <= len(DAILY_LIFE) + 2
    again = [len(found.occurrences(row, home.log)) for row in range(len(found))]
    assert again == found.to_frame()["count"].tolist()


def test_labels_play_no_part():
    frame = simulate_apartment(1).log.to_frame()
    logs = [wb.EventLog.from_frame(frame, label=label) for label in ("label", False)]
    labelled, unlabelled = (wb.StreamDVSM().update(log).patterns() for log in logs)
    pd.testing.assert_frame_equal(
        labelled.readable().drop(columns=["label", "label_share"]), unlabelled.readable()
    )


def test_random_events_make_no_routine():
    random = np.random.default_rng(0)
    rows = zip(
        random.uniform(0, 14 * 86_400, 4000), random.choice([*"abcdefghijkl"], 4000), strict=True
    )
    assert get_counts(mine_events(list(rows))) == {}


def test_plot_methods_render():
    miner = mine_events(generate_two_routines(range(42)))
    found = miner.patterns()
    positions = {sensor: (i, i % 2) for i, sensor in enumerate(TEA)}
    arrows = found.plot(TEA, positions=positions, background=np.ones((3, 3))).texts
    assert [arrow.xy for arrow in arrows] == [positions["kettle"], positions["tap"]]
    assert "cup → kettle → tap (42)" in found.plot(TEA).get_legend().get_texts()[0].get_text()
    assert [bar.get_height() for bar in found.plot(TEA, kind="history").patches] == [1] * 5
    assert found.plot(TEA, kind="day").patches[16].get_height() == 42
    with pytest.raises(ValueError, match="lacks these sensors: coat, door, gate"):
        found.plot(WALK, positions=positions)
