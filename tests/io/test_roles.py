"""The role inference that all readers share."""

import pytest

import workbench as wb
from workbench.io import read_trajectories

METERS = ["1.0|fan|5.0", "1.0|oven|7.0", "2.0|fan|6.0", "2.0|oven|0.0"]


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("participant,time,event\n1,1,a\n1,2,b\n2,1,a", ["1.0|a|1", "1.0|a|2", "2.0|b|1"]),
        ("Subject ID,time,what\nx,1,a\nx,2,b\ny,3,a", ["1.0|a|x", "2.0|b|x", "3.0|a|y"]),
        ("subject,time,event\nx,1,a\nx,2,b", ["1.0|a", "2.0|b"]),
        ("time,subject\n1,x\n2,x\n3,y", ["1.0|x", "2.0|x", "3.0|y"]),
        (
            "subject,session,time,event\nx,1,1,a\nx,1,2,a\ny,1,3,a",
            ["1.0|a|x 1", "2.0|a|x 1", "3.0|a|y 1"],
        ),
        (
            "subject,session,time,event\nx,1,1,a\ny,1,2,a\nx,1,3,a",
            ["1.0|a|1", "2.0|a|1", "3.0|a|1"],
        ),
        ("user,case,time,event\nx,1,1,a\nx,1,2,a\ny,1,3,a", ["1.0|a|1", "2.0|a|1", "3.0|a|1"]),
        (
            "time,house,oven\n1,3,7\n2,4,8",
            ["1.0|house|3.0", "1.0|oven|7.0", "2.0|house|4.0", "2.0|oven|8.0"],
        ),
        (
            "time,house,oven\n1,A,7\n2,A,8\n1,B,9",
            ["1.0|oven|7.0|A", "1.0|oven|9.0|B", "2.0|oven|8.0|A"],
        ),
        ("time,event,trial\n1,a,1\n2,a,1\n3,a,2", ["1.0|a", "2.0|a", "3.0|a"]),
        ("time,event,resident\n1,a,x\n2,a,\n3,a,x", ["1.0|a", "2.0|a", "3.0|a"]),
        ("time,note,velocity\n1,C4,80", ["1.0|C4"]),
        ("time,power,unit\n1,5,W", ["1.0|power|5.0"]),
        ("time,watts\n1,0\n2,90", ["1.0|watts|0.0", "2.0|watts|90.0"]),
        ("1700000000 0.5", ["2023-11-14 22:13:20+00:00|home|0.5"]),
        ("time,neuron\n1,4\n2,9", ["1.0|4", "2.0|9"]),
        ("time,what,x,y\n1,a,3,4\n2,b,5,6", ["1.0|a", "2.0|b"]),
        ("time,what,value\n1,a,3\n2,a,5", ["1.0|a|3.0", "2.0|a|5.0"]),
        ("time,device_id,room_id\n1,4,1\n2,4,1\n3,9,2", ["1.0|4", "2.0|4", "3.0|9"]),
        (
            "date,time,event\n20240313,93000,a\n20240313,203615,b",
            ["2024-03-13 09:30:00|a", "2024-03-13 20:36:15|b"],
        ),
        ("date,time,event\n20240313,09:30:00,a", ["2024-03-13 09:30:00|a"]),
        ("onset,rating,press\n1,3,press\n2,5,press", ["1.0|press", "2.0|press"]),
        (
            "13 Mar 2024 10:00:00,13 Mar 2024 11:00:00,a",
            ["2024-03-13 10:00:00|a|2024-03-13 11:00:00"],
        ),
    ],
)
def test_inferred_roles(rows, content, expected):
    assert rows(content) == expected


@pytest.mark.parametrize("read", [wb.read_events, wb.read_power])
@pytest.mark.parametrize(
    "content",
    [
        "time,oven,fan\n1,7,5\n2,0,6",
        "fan,oven,time\n5,7,1\n6,0,2",
        "id,time,fan,oven\n1,1,5,7\n2,2,6,0",
        "time,fan,oven,site\n1,5,7,north\n2,6,0,north",
        "time,meter_id,fan,oven\n1,4,5,7\n2,4,6,0",
        "time,fan,remark,oven\n1,5,cleaned,7\n2,6,idle,0",
        "time,fan,oven,why\n1,5,7,\n2,6,0,guests",
        "Title\ntime;fan;oven\n1;5,0;7\n2;6;0\nTotal;11;7",
    ],
)
def test_readers_agree_on_a_table_of_readings(saved, read, content):
    frame = read(saved(content)).to_frame()
    assert ["|".join(map(str, row)) for row in frame.to_numpy()] == METERS


def test_parts_with_a_step_are_cases_or_one_recording(saved, tmp_path):
    parts = [saved("~oven\n0~5\n1~6\n", "part_2.csv"), saved("~oven\n0~7\n", "part_10.csv")]
    frame = wb.read_power(parts, step=3, sep="~").to_frame()
    assert frame[["time", "case"]].to_numpy().tolist() == [
        [0, "part_2"],
        [0, "part_10"],
        [3, "part_2"],
    ]
    frame = wb.read_events(tmp_path, step=3, sep="~", case=False).to_frame()
    assert frame[["time", "value"]].to_numpy().tolist() == [[0, 5], [3, 6], [6, 7]]
    assert list(wb.read_events(saved("oven\n5\n6\n"), step=3).events) == ["oven"] * 2


def test_trajectories_skip_text_columns_and_totals(saved):
    text = "car,note,t,x,lane\na,slow,0,1,0\na,,1,30,1\n"
    for content in (
        text + "Total,,1,31,1",
        text.replace("note,", "").replace("slow,", "").replace(",,", ",") + "Total,1,31,1",
    ):
        assert read_trajectories(saved(content))["position"].tolist() == [1, 30]


@pytest.mark.parametrize(
    ("content", "options", "is_assumed"),
    [
        ("time,event\n1,a", {}, True),
        ("time,fan,oven\n1,2,3", {}, True),
        ("time,event\n1,a", {"unit": "s"}, False),
        ("time (s),event\n1,a", {}, False),
        ("time_ms,fan,oven\n1,2,3", {}, False),
        ("time,event\n00:00:01,a", {}, False),
        ("time,event\n1700000000,a", {}, False),
        ("fan,oven\n1,2", {"step": 1}, False),
    ],
)
def test_summary_says_when_seconds_were_assumed(saved, content, options, is_assumed):
    assert ("Unit" in wb.read_events(saved(content), **options).summary()) == is_assumed


def test_real_tables_that_need_arguments(real_file):
    log = wb.read_events(real_file("formats/hdfs.csv"), date_format="%y%m%d %H%M%S")
    assert str(log.to_frame()["time"][0]) == "2008-11-09 20:36:15"
    log = wb.read_events(real_file("formats/mavpad.data"), event=["zone", "number"])
    assert (len(log), len(log.sensors())) == (5889, 63)
    assert len(wb.read_events(real_file("formats/metrica.csv"), event="Type", end=False)) == 1745
