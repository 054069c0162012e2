"""XES, bupaR's long layout, and start and stop rows in any table."""

import pandas as pd
import pytest

import workbench as wb
from workbench.events.onsets import onsets


@pytest.mark.parametrize(
    ("name", "events"),
    [
        ("sensor", ["A", "B"]),
        ("action", ["A_Create", "W_Call"]),
        ("value", ["Order", "Pay", "Ship"]),
        ("trace", ["A", "B"]),
        ("status", ["A", "A schedule", "B withdraw"]),
    ],
)
def test_xes_attributes_take_no_role(case_file, name, events):
    assert list(wb.read_events(case_file(f"xes_{name}_attribute.xes")).symbols.names) == events


def test_xes_trace_attribute_is_a_case_attribute(case_file):
    log = wb.read_events(case_file("xes_trace_attribute.xes"))
    assert log.case_attributes.to_dict() == {"outcome": {"1": "closed", "2": "open"}}


def test_xes_roles_can_be_overridden(case_file):
    log = wb.read_events(case_file("xes_sensor_attribute.xes"), event="sensor", case=False)
    assert (list(log.events), log.cases) == (["s1", "s2"], None)


@pytest.mark.parametrize(
    ("name", "intervals"),
    [
        ("global_transition", [["10:00", "10:01"]]),
        ("aborted_start", [["10:00", "10:01"], ["12:00", "12:05"]]),
    ],
)
def test_xes_intervals(case_file, name, intervals):
    frame = wb.read_events(case_file(f"xes_{name}.xes")).to_frame()[["time", "end"]].dropna()
    assert frame.map(lambda time: f"{time:%H:%M}").to_numpy().tolist() == intervals


def test_xes_without_timestamps_is_a_sequence_database(case_file):
    path = case_file("xes_no_timestamps.xes")
    with pytest.raises(ValueError, match=r"read_sequences.*step=1"):
        wb.read_events(path)
    assert wb.read_sequences(path).to_lists() == [[("a",), ("b",)]]
    assert wb.read_events(path, step=1).to_frame()["time"].tolist() == [0, 1]


def test_xes_classifier_names_events_that_have_no_name(saved):
    text = (
        "<log><classifier keys=\"'task name' lifecycle:transition\"/><trace><event>"
        '<string key="task name" value="a"/><date key="time:timestamp" value="2024-01-01"/>'
        "</event></trace></log>"
    )
    assert list(wb.read_events(saved(text)).events) == ["a"]


def test_no_transition_is_a_deactivation_or_a_dropout(saved):
    header = "case:concept:name,concept:name,time:timestamp,lifecycle:transition\n"
    log = wb.read_events(saved(header + "1,a,1,Closed\n1,b,2,unknown\n1,c,3,complete\n"))
    assert onsets(log).symbols.names == ("a closed", "b unknown", "c")


@pytest.mark.parametrize(
    "header",
    [
        "handling,patient,handling_id,registration_type,time",
        "activity,patient,activity_instance,status,time",
        "activity_id,case_id,activity_instance_id,lifecycle_id,timestamp",
    ],
)
def test_bupar_pairs_by_activity_instance(rows, header):
    body = "a,p,1,start,1\na,q,3,start,2\na,p,2,start,3\na,p,2,complete,4\na,p,1,complete,9\n"
    assert rows(f"{header}\n{body}") == ["1.0|a|9.0|p", "2.0|a|-|q", "3.0|a|4.0|p"]


@pytest.mark.parametrize(
    ("content", "options", "expected"),
    [
        ("time,behavior,phase\n1,a,Start\n2,b,point\n3,a,Stop", {}, ["1.0|a|3.0", "2.0|b|-"]),
        ("time,sensor,event\n1,a,begin\n3,a,end", {}, ["1.0|a|3.0"]),
        ("1.5,a,START\n3,a,STOP", {}, ["1.5|a|3.0"]),
        (
            "time,event,state\n1,a,start\n3,a,stop",
            {"value": "state"},
            ["1.0|a|start", "3.0|a|stop"],
        ),
        ("time,event,note\n1,start,x\n3,stop,y", {}, ["1.0|start", "3.0|stop"]),
        ("time,event,state\n1,a,start\n2,a,start\n3,a,stop", {}, ["1.0|a|-", "2.0|a|3.0"]),
        ("time,event,state\n1,a,start\n2,a,start\n3,a,complete", {}, ["1.0|a|3.0", "2.0|a|-"]),
        (
            "time,event,state\n1,a,start\n2,a,start\n2,a,stop\n4,a,stop",
            {},
            ["1.0|a|2.0", "2.0|a|4.0"],
        ),
        ("case,time,event,state\nx,1,a,start\ny,2,a,stop", {}, ["1.0|a|-|-|x", "2.0|a|stop|-|y"]),
        ("start,end,event\n1,2,a\n,3,b", {}, ["1.0|a|2.0", "3.0|b|3.0"]),
    ],
)
def test_plain_tables_are_paired(rows, content, options, expected):
    assert rows(content, **options) == expected


def test_start_is_not_paired_with_a_stop_in_another_file(saved, tmp_path):
    saved("time,event,state\n1,a,start\n2,a,stop\n3,a,start\n", "one.csv")
    saved("time,event,state\n5,a,stop\n", "two.csv")
    assert wb.read_events(tmp_path).to_frame()["end"].equals(pd.Series([2, None, None]))


@pytest.mark.parametrize(
    ("name", "event_count", "end_count"),
    [
        ("running-example.xes", 42, 0),
        ("interval_event_log.xes", 8109, 8109),
        ("bpic2013_closed.xes.gz", 6660, 0),
        ("bupar_patients.csv", 2721, 2721),
        ("observer.xlsx", 138, 138),
        ("bids_task.tsv", 158, 158),
        ("bids_eeg.tsv", 199, 0),
        ("elan.txt", 10, 10),
    ],
)
def test_real_exports_are_mined_whole(real_file, name, event_count, end_count):
    log = wb.read_events(real_file(f"formats/{name}"))
    assert len(log) == log.symbols.mask_active().sum() == event_count
    assert (0 if log.ends is None else log.to_frame()["end"].count()) == end_count
