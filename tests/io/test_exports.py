"""The exports of BORIS, Observer, ELAN, BIDS, Home Assistant, SPMF and NGSIM, and spike times."""

import numpy as np
import pytest

import workbench as wb
from workbench.io import read_event_names, read_trajectories

OBSERVER = "Time_Relative_sf;Duration_sf;Observation;Subject;Behavior;Modifier_1;Event_Type\n"
HOME_ASSISTANT = "entity_id,state,last_changed"


@pytest.mark.parametrize(
    ("name", "variable"),
    [
        ("case.csv", "Case"),
        ("event.csv", "Event"),
        ("start_time.csv", "Start time"),
        ("end.tsv", "End"),
    ],
)
def test_boris_variable_is_a_case_attribute(case_file, name, variable):
    log = wb.read_events(case_file(f"boris_variable_{name}"))
    frame = log.filter(cases="o1").to_frame().fillna({"end": 0})
    expected = [[1, "Ann run", 3], [2, "Ann bite", 0], [4, "rest", 0]]
    assert frame[["time", "event", "end"]].to_numpy().tolist() == expected
    assert variable in log.case_attributes


def test_boris_variables_above_the_header_are_case_attributes(saved, tmp_path):
    for name, age in (("x", 4), ("y", 7)):
        table = "Time,Media file path,Subject,Behavior,Status\n1,a.mp4,Ann,run,POINT\n"
        saved(f"Observation id,{name}\nvariable,value\nage,{age}\n\n{table}", f"{name}.csv")
    assert wb.read_events(tmp_path).case_attributes["age"].to_dict() == {"x": 4, "y": 7}


def test_boris_activities_are_behaviours(case_file):
    spans = wb.read_activities(case_file("boris_variable_end.tsv"))
    assert spans["label"].tolist() == ["Ann run", "Ann bite", "rest"]


def test_observer_states_points_and_comments(rows, saved):
    body = ["1,5;2;o;Ann;run;fast;State start", "2;0;o;;;;Point", "3;0;o;Bo;bark;;State point"]
    starts = OBSERVER + "\n".join(body)
    text = '"Number of header lines:";"3"\n\n' + starts + "\n3,5;0;o;Ann;run;;State stop"
    assert rows(text) == rows(starts) == ["1.5|Ann run|3.5|o|fast", "3.0|Bo bark|-|o|-"]
    assert wb.read_events(saved(starts)).summary()["Omitted"].endswith(": line 3")


@pytest.mark.parametrize(
    "content",
    [
        "gaze\t\t00:00:01.500\t1.5\t00:00:02.000\t2.0\t00:00:00.500\t0.5\tleft\n"
        "blink\t\t00:00:03.000\t3.0\t00:00:04.000\t4.0\t00:00:01.000\t1.0\t\n",
        '"#file:///a.mp4 -- offset: 0"\n\ngaze\tAnn\t1500\t2000\t500\tleft\n'
        "blink\tAnn\t3000\t4000\t1000\tblink\n",
        "gaze\t\t1.5\t2.0\tleft\nblink\t\t3.0\t4.0\t\n",
        "Begin Time - msec\tEnd Time - msec\tDuration - msec\tgaze\tblink\n"
        "1500\t2000\t500\tleft\t\n3000\t4000\t1000\t\tblink\n",
        "Begin Time - hh:mm:ss.ms,End Time - hh:mm:ss.ms,gaze,blink\n"
        "00:00:01.500,00:00:02.000,left,\n00:00:03.000,00:00:04.000,,blink\n",
        "Tier\tBegin Time - ss.msec\tEnd Time - ss.msec\tAnnotation\n"
        "gaze\t1.5\t2\tleft\nblink\t3\t4\t\n",
    ],
)
@pytest.mark.parametrize("options", [{}, {"tz": "UTC"}])
def test_elan_layouts(rows, content, options):
    assert rows(content, **options) == ["1.5|gaze left|2.0", "3.0|blink|4.0"]


def test_elan_slices_are_joined_but_neighbours_are_not(rows):
    text = "Begin Time - ss.msec\tEnd Time - ss.msec\ta\tb\n"
    text += "1\t2\tx\t\n2\t3\tx\ty\n3\t4\tx\t\n4\t5\tx\t\n"
    assert rows(text) == ["1.0|a x|4.0", "2.0|b y|3.0", "4.0|a x|5.0"]


def test_elan_export_of_several_files_has_a_case_for_each(rows):
    text = (
        "t\t\t1.0\t2.0\t1.0\t7\tone.eaf\t/a/one.eaf\nt\t\t1.0\t3.0\t2.0\t8\ttwo.eaf\t/a/two.eaf\n"
    )
    assert rows(text) == ["1.0|t 7|2.0|one.eaf", "1.0|t 8|3.0|two.eaf"]


def test_bids_ends_missing_cells_and_trigger_codes(rows, saved):
    text = "onset\tduration\ttrial_type\tgo\tvalue\n"
    text += "-1\t0.5\tgo\t1\t13\n2\tn/a\tstop\tn/a\t0\n3\t1\tn/a\t1\t4\n"
    assert rows(text) == ["-1.0|go|-0.5", "2.0|stop|-"]
    assert rows(text, event="value", end=False) == ["-1.0|13", "2.0|0", "3.0|4"]
    assert wb.read_events(saved(text)).summary()["Omitted"].endswith(": line 4")
    assert rows("onset\tduration\n1\t2\n") == ["1.0|event|3.0"]


def test_bids_data_set_has_a_case_for_each_run(saved, tmp_path):
    for subject in ("01", "02"):
        (tmp_path / f"sub-{subject}/func").mkdir(parents=True)
        stem = f"sub-{subject}/func/sub-{subject}_task-go"
        saved("onset\tduration\ttrial_type\n1\t2\tgo\n", f"{stem}_events.tsv")
        saved('{\n"RepetitionTime": 2}', f"{stem}_bold.json")
    saved("participant_id\tgroup\nsub-01\tcontrol\nsub-02\tn/a\n", "participants.tsv")
    attributes = wb.read_events(tmp_path).case_attributes.fillna("")
    assert attributes.to_dict("list") == {
        "sub": ["01", "02"],
        "task": ["go"] * 2,
        "group": ["control", ""],
    }
    assert len(wb.read_events(tmp_path / "sub-01/func")) == 1


def test_home_assistant_trigger_is_one_event_type(saved):
    states = [
        "2024-02-01T09:00:00.000+00:00",
        *["2024-03-01T10:01:00.000+00:00", "unavailable"] * 2,
    ]
    states.append("2024-03-01T10:05:00.000+00:00")
    body = "".join(
        f"event.bell,{state},2024-03-01T10:0{n}:00.000Z\n" for n, state in enumerate(states)
    )
    log = wb.read_events(saved(f"{HOME_ASSISTANT}\n{body}"))
    assert (len(log), log.symbols.names, log.symbols.rows.tolist()) == (6, ("event.bell",), [1, 5])


def test_home_assistant_attribute_change_is_no_change_of_state(saved):
    body = [
        f"climate.a,{state},2024-03-01T10:0{n}:00Z,2{n}"
        for n, state in enumerate(["heat"] * 8 + ["off"])
    ]
    body.append("light.a,on,2024-03-01T10:00:30Z")
    log = wb.read_events(saved("\n".join([f"{HOME_ASSISTANT},temperature", *body])))
    assert len(log) == 10
    assert log.sequences(by="day").to_lists() == [
        [("climate.a heat",), ("light.a on",), ("climate.a off",)]
    ]


def test_home_assistant_minimal_response(case_file):
    log = wb.read_events(case_file("home_assistant_minimal.json"))
    assert log.symbols.names == ("light.a off", "light.a on")


def test_spmf_headers_and_stamps(case_file, saved):
    assert wb.read_sequences(case_file("spmf_item_names.txt")).names == ("apple", "orange")
    assert len(wb.read_sequences(case_file("spmf_headers_no_separators.txt"))) == 2
    stamped = wb.read_sequences(case_file("spmf_unix_milliseconds.txt"))
    assert stamped.to_lists()[0] == [("3", "4"), ("1",)]
    assert str(stamped.clock.to_index(stamped.times)[2]) == "2023-11-14 22:13:21+00:00"
    assert wb.read_sequences(saved("#tag a\n@user b\nc d\n")).names[:2] == ("#tag", "@user")


def test_ngsim_has_feet_and_lanes_from_the_left(saved):
    body = ["7,0,2,1118846980200,6,100,2", "7,5,2,1118846980700,6,200,1"]
    header = "Vehicle_ID,Frame_ID,Total_Frames,Global_Time,Local_X,Local_Y,Lane_ID"
    original = (
        " ".join([*cells[:6], *"0" * 7, cells[6], *"0" * 4])
        for cells in (row.split(",") for row in body)
    )
    for lines in ([header, *body, body[1]], original):
        table = read_trajectories(saved("\n".join(lines)))
        assert table[["position", "lane"]].round(2).to_numpy().tolist() == [[30.48, 0], [60.96, 1]]
        assert str(table["time"][1]) == "2005-06-15 14:49:40.700000+00:00"
    path = saved("\n".join([header, *body, "7,9,1,1118847990700,6,5,1"]))
    table = read_trajectories(path, time="Frame_ID")
    assert table[["vehicle", "time"]].to_numpy().tolist() == [
        ["7/2", 0],
        ["7/2", 0.5],
        ["7/1", 0.9],
    ]


def test_spike_files_are_one_recording(saved, tmp_path):
    saved("# sorted\n0.5\n2.5\n", "unit1.txt"), saved("spike_times\n1\n", "unit2.csv")
    saved("3 4 5 6e0\n", "unit3.txt"), saved("time,event\n1,flash\n", "stimuli.csv")
    with pytest.warns(UserWarning, match="stimuli.csv"):
        log = wb.read_events(tmp_path)
    assert log.cases is None
    assert list(log.events) == ["unit1", "unit2", "unit1", *["unit3"] * 4]
    assert "seconds were assumed" in log.summary()["Unit"]
    saved("1\n2\n3x\n", "unit4.txt")
    with pytest.raises(ValueError, match=r"unit4\.txt line 3"):
        wb.read_events(tmp_path)


def test_spike_times_in_numpy_vectors(tmp_path):
    np.save(tmp_path / "a.npy", np.array([[0.5], [2]], np.float32))
    np.save(tmp_path / "b.npy", [1])
    np.save(tmp_path / "waveforms.npy", np.ones((2, 2)))
    with pytest.warns(UserWarning, match="waveforms.npy"):
        frame = wb.read_events(tmp_path).to_frame()
    assert frame.to_numpy().tolist() == [[0.5, "a"], [1, "b"], [2, "a"]]


def test_observer_joins_seconds_and_milliseconds(rows):
    text = "Time_Relative_hms,Time_Relative_f,Behavior,Event_Type\n00:00:01,50,run,Point"
    assert rows(text) == ["1.05|run|-"]


def test_elan_rows_with_no_distinct_feature_need_the_format(rows):
    text = "gaze\t1\t2\t1\tleft\n"
    assert rows(text, format="elan") == ["0.001|gaze left|0.002"]
    with pytest.raises(ValueError, match="Give time="):
        rows(text)


def test_format_can_be_named(rows):
    text = "time,subject,behavior,status\n1,Ann,run,POINT\n"
    assert rows(text) == rows(text, format="boris") == ["1.0|Ann run|-"]
    assert rows(text, format="table") == ["1.0|run|POINT"]
    with pytest.raises(ValueError, match='Did you mean "boris"'):
        rows(text, format="borris")


@pytest.mark.parametrize(
    "name",
    [
        "bids",
        "boris",
        "bupar",
        "casas",
        "elan",
        "home-assistant",
        "mit",
        "observer",
        "redd",
        "spikes",
        "xes",
    ],
)
def test_wrong_format_is_an_error(rows, name):
    with pytest.raises(ValueError, match=r"home\.csv"):
        rows("time,event\n1,a\n", format=name)


def test_event_names_come_from_a_legend_or_from_records(saved):
    legend = saved("IDs:\n [ 1] 'Door' \n [ 2] 'Door'\n3:'Tap'\n\nstart,id\n1,3\n")
    assert read_event_names(legend) == {"1": "Door 1", "2": "Door 2", "3": "Tap"}
    records = saved("Snack,4/30/2003,23:58:0,0:3:10\n7,8\nDoor,Tap\n23:59:1,0:1:2\n0:0:5,0:1:9\n")
    saved("7,Kitchen,Door\n", "sensors.csv")
    assert read_event_names(records) == {"7": "Kitchen Door", "8": "Tap"}
