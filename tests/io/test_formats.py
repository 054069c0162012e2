"""Containers, other programs' exports, directories and limits."""

import bz2
import datetime as dt
import gzip
import lzma
import zipfile

import openpyxl
import pandas as pd
import pyarrow as pa
import pytest

import workbench as wb
from workbench.io import _limits

TEXT = b"time,event,value\n2024-03-04 00:00:00,007,1.5\n2024-03-04 10:00:01,NA,2\n"
ROWS = ["2024-03-04 00:00:00|007|1.5", "2024-03-04 10:00:01|NA|2.0"]
FRAME = pd.DataFrame(
    {
        "time": [dt.datetime(2024, 3, 4), dt.datetime(2024, 3, 4, 10, 0, 1)],
        "event": ["007", "NA"],
        "value": [1.5, 2],
    }
)
ENTITY = '<!DOCTYPE log [<!ENTITY a "aa"><!ENTITY b "&a;&a;">]>'


def build_workbook(path, **sheets):
    book = openpyxl.Workbook()
    for name, table in sheets.items():
        sheet = book.create_sheet(name)
        for row in table:
            sheet.append(row)
    book.save(path)
    return path.read_bytes()


def build_xes(*traces):
    event = (
        '<event><string key="concept:name" value="{}"><string key="concept:name" value="x"/>'
        '</string><string key="lifecycle:transition" value="{}"/>'
        '<date key="time:timestamp" value="2024-01-01T10:0{}:00.000+01:00"/></event>\n'
    )
    events = ("".join(event.format(*each.split()) for each in trace) for trace in traces)
    body = "".join(f'<trace>{e}<string key="concept:name" value="NA"/></trace>' for e in events)
    return f'<log xmlns="http://www.xes-standard.org/">\n{body}</log>'


@pytest.mark.parametrize(
    "pack", [gzip.compress, bz2.compress, lzma.compress, lambda b: pa.compress(b, "zstd", True)]
)
def test_compressed_files(rows, pack):
    assert rows(pack(TEXT)) == ROWS
    with pytest.raises(ValueError, match="can't be unpacked"):
        rows(pack(TEXT)[:-12])


def test_zip_parquet_and_json(rows, tmp_path):
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
        archive.writestr("logs/a.csv", TEXT)
        archive.writestr("__MACOSX/logs/._a.csv", "")
    assert rows((tmp_path / "a.zip").read_bytes()) == ROWS
    assert rows(FRAME.to_parquet()) == rows(FRAME.set_index("time").to_parquet()) == ROWS
    for lines in (True, False):
        assert rows(FRAME.to_json(orient="records", lines=lines, date_format="iso")) == ROWS
    with pytest.raises(ValueError, match="line 3: not a whole JSON record"):
        rows('{"time": 1, "event": "a"}\n\n{"time": 2, "ev')


def test_parquet_keeps_its_zone(saved):
    zoned = FRAME.assign(time=FRAME["time"].dt.tz_localize("Europe/Berlin"))
    pd.testing.assert_frame_equal(wb.read_events(saved(zoned.to_parquet())).to_frame(), zoned)


def test_excel_cells_and_sheets(rows, tmp_path):
    path, table = tmp_path / "a.xlsx", [["My home"], [], list(FRAME), *FRAME.to_numpy().tolist()]
    assert rows(build_workbook(path, notes=[["by", "Ann"]], log=table)) == ROWS
    apart = [["Date", "Time", "Event", "Value"]]
    apart += [[time.date(), time.time(), *rest] for time, *rest in table[3:]]
    both = build_workbook(path, one=table[:4], two=apart)
    assert rows(both, sheet="two") == ROWS
    with pytest.raises(ValueError, match="sheet="):
        rows(both)
    elapsed = [["time", "event"], [dt.timedelta(hours=25, seconds=1.5), 7]]
    assert rows(build_workbook(path, log=elapsed)) == ["90001.5|7"]
    with pytest.raises(ValueError, match="line 6: the event is missing"):
        rows(build_workbook(path, log=[*table, [dt.datetime(2024, 3, 5)]]))


def test_casas_csv(rows, saved):
    text = "".join(
        f"2011-06-15,01:03:0{n}.5,Bed room,{rest}\n"
        for n, rest in enumerate(['ON,Sleep="begin"', "OFF", 'ON,Sleep="end"', "OFF", "ON"])
    )
    assert [row.split("|", 1)[1] for row in rows(text)] == [
        f"Bed room|{rest}" for rest in ("ON|Sleep", "OFF|Sleep", "ON|Sleep", "OFF|-", "ON|-")
    ]
    assert wb.read_activities(saved(text))["end"].dt.second.tolist() == [2]


def test_casas_csv_with_few_labels(saved):
    lines = ["2011-06-15,01:03:00,Hall,ON"] * 999
    lines[501] += ',Sleep="begin"'
    lines[503] += ',Sleep="end"'
    assert wb.read_events(saved("\n".join(lines))).to_frame()["label"].count() == 3


def test_casas_text_with_a_title_and_damage(rows):
    text = "Home 3\n" + "2011-06-15 01:03:00 Hall M1 ON Go out\n" * 3
    assert rows(text + "Length: 3") == ["2011-06-15 01:03:00|M1|ON|Go out"] * 3
    for damaged in ("2011-06-15 01:0", "2011-06-15 01:03:00 Hall M1", "x Hall M1 ON"):
        with pytest.raises(ValueError, match="line 5"):
            rows(text + damaged)


def test_home_assistant_dropout_is_no_change(saved):
    states = ["on", "unavailable", "on", "unknown", "off"]
    text = "".join(
        f"light.a,{state},2024-01-01T10:00:0{n}.000Z\n" for n, state in enumerate(states)
    )
    log = wb.read_events(saved("entity_id,state,last_changed\n" + text))
    assert len(log) == 5
    assert log.sequences(by="day").to_lists() == [[("light.a on",), ("light.a off",)]]


def test_boris_states_pair_by_subject(rows):
    events = ["1,Ann,run,START", "2,Bo,run,START", "3,Ann,run,STOP", "4,,bark,POINT", "5,,sit,STOP"]
    for phase in ("Status", "Behavior type"):
        text = f"Observation id,a,,\n,,,\nTime,Subject,Behavior,{phase}\n" + "\n".join(events)
        assert rows(text) == [
            "1.0|Ann run|-|3.0",
            "2.0|Bo run|-|-",
            "4.0|bark|-|-",
            "5.0|sit|stop|-",
        ]
    assert rows(text, event="Behavior")[0] == "1.0|run|-|3.0"


def test_boris_aggregated(rows):
    text = (
        "Observation id\tSubject\tBehavior\tModifiers\tBehavior type\tStart (s)\tStop (s)\n"
        "a\tNo focal subject\trun\tfast\tSTATE\t1,800\t2,125\nb\tAnn\tbark\t\tPOINT\t3,000\t3,000\n"
    )
    assert rows(text) == ["1.8|run|2.125|a|fast", "3.0|Ann bark|-|b|-"]


def test_theme_markers_bound_the_samples(saved):
    log = wb.read_events(saved("Time\tEvent\n0\t:\n2\ty,b,sit\n9\t&\n0\t:\n1\tx,e,sit\n5\t&\n"))
    assert log.to_frame().to_numpy().tolist() == [[1, "x,e,sit", "2"], [2, "y,b,sit", "1"]]
    assert (log.case_bounds / 1e6).tolist() == [[0, 9], [0, 5]]


def test_xes_pairs_starts_within_a_trace(rows):
    text = build_xes(["a start 1", "a start 2", "a COMPLETE 3", "b schedule 4"], ["a complete 5"])
    assert [row.replace("2024-01-01 10:0", "").replace(":00+01:00", "") for row in rows(text)] == [
        "1|a|-|3|NA",
        "2|a|-|-|NA",
        "4|b|schedule|-|NA",
        "5|a|-|-|NA (2)",
    ]
    assert rows(gzip.compress(text.encode("utf-16"))) == rows(text)
    with pytest.raises(ValueError, match=r"line 3: .* is not a date"):
        rows(build_xes(["a start 1", "a complete x"]))


def test_damaged_containers(rows, tmp_path):
    book = build_workbook(tmp_path / "a.xlsx", log=[["time", "event"], [1, "a"]])
    sheet = book.index(b"sheet2.xml") + 20
    for content in (
        book[:sheet] + b"x" * 9 + book[sheet + 9 :],
        book[:-99],
        FRAME.to_parquet()[:-9],
    ):
        with pytest.raises(ValueError, match=r"home\.csv can't be"):
            rows(content)
    with pytest.raises(ValueError, match="encoding"):
        rows('<?xml version="1.0" encoding="x"?><log/>')


def test_entities_are_rejected(rows, tmp_path):
    with pytest.raises(ValueError, match="entities"):
        rows(ENTITY + build_xes(["&b; start 1"]))
    build_workbook(tmp_path / "a.xlsx", log=[["time", "event"], [1, "a"]])
    with zipfile.ZipFile(tmp_path / "a.xlsx") as old, zipfile.ZipFile(tmp_path / "b", "w") as new:
        for name in old.namelist():
            new.writestr(name, ENTITY.encode() * ("sheet2" in name) + old.read(name))
    with pytest.raises(ValueError, match="entities"):
        wb.read_events(tmp_path / "b")


@pytest.mark.parametrize(
    ("limit", "content"),
    [
        ("MAX_BYTES", TEXT * 99),
        ("ANY_EXPANSION_BYTES", gzip.compress(TEXT * 9999)),
        ("MAX_ROWS", TEXT * 99),
        ("MAX_CELLS", pd.concat([FRAME] * 99).to_parquet()),
    ],
    ids=range(4),
)
def test_limits(rows, monkeypatch, limit, content):
    monkeypatch.setattr(_limits, limit, 200)
    with pytest.raises(ValueError, match=r"too large.*limit"):
        rows(content)


def test_files_are_cases_and_resolve_each_other(saved, tmp_path):
    one = saved("time,event\n03/04/2024,a\n", "one.csv")
    two = saved(gzip.compress(b"case;time;event\nx;13/04/2024;b\n"), "two.csv.gz")
    notes = saved("sensor,x,y\na,1,2\n", "places.csv")
    with pytest.warns(UserWarning, match="places.csv"):
        frame = wb.read_events(tmp_path).to_frame()
    assert frame.astype(str).to_numpy().tolist() == [
        ["2024-04-03", "a", "one"],
        ["2024-04-13", "b", "two/x"],
    ]
    pd.testing.assert_frame_equal(wb.read_events([one, two]).to_frame(), frame)
    assert wb.read_events([one, two], case=False).cases is None
    with pytest.raises(ValueError, match=r"places\.csv"):
        wb.read_events([one, notes])
    saved("time,event\n01/04/2024,a\n32/04/2024,a\n", "zed.csv")
    with pytest.raises(ValueError, match=r"zed\.csv line 3"):
        wb.read_events(tmp_path)


def test_house_of_meters(saved, tmp_path):
    saved("1 oven\n", "labels.dat")
    saved("1700000000 5\n1700000003 90\n", "channel_1.dat")
    assert wb.read_events(tmp_path).switches(30).to_frame()["value"].tolist() == ["ON"]


@pytest.mark.filterwarnings("ignore:Left out")
@pytest.mark.parametrize(
    ("name", "events"),
    [
        ("behaviour/boris_aggregated.tsv", 18),
        ("behaviour/boris_tabular.csv", 4),
        ("behaviour/theme_children.txt", 583),
        ("behaviour/worldcup_goals.csv", 1001),
        ("behaviour/worldcup_nongoals.csv", 6555),
        ("casas/adl_normal.txt", 6425),
        ("casas/bosch", 70_000 + 74_385 + 50_984),
        ("casas/hh103.txt", 61_578),
        ("casas/kyoto", 79_416),
        ("casas/tm000.txt", 21_968),
        ("logs/home_assistant.csv", 14_516),
        ("logs/kasteren_activities.txt", 245),
        ("logs/kasteren_sensors.txt", 1319),
        ("logs/sepsis.csv", 15_214),
    ],
)
def test_real_files(real_file, name, events):
    assert len(wb.read_events(real_file(name))) == events
