"""Separators, titles, footers, and which column is which."""

import csv
import io
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

import workbench as wb
from workbench.io._arrow import split_with_arrow
from workbench.io._rows import BLANKS
from workbench.io._source import ReadOptions, Source

CLEAN = "time,sensor,state\n2024-03-13 10:00:01,Küche,ON\n2024-03-14 13:00:02,hall,OFF\n"
ROWS = ["2024-03-13 10:00:01|Küche|ON", "2024-03-14 13:00:02|hall|OFF"]
BODY = CLEAN.split("\n", 1)[1]
LONG = "time,sensor,state\n" + "".join(f"{n},s{n % 3},ON\n" for n in range(400))


@pytest.mark.parametrize(
    "content",
    [
        *(CLEAN.replace(",", mark) for mark in (",", ";", "\t", "|", ", ", "\t\t", "   ", " ")),
        *(CLEAN.encode(encoding) for encoding in ("cp1252", "utf-16", "utf-8-sig")),
        *(CLEAN.replace("\n", end) for end in ("\r\n", "\r", "\n\n", ",\n", "\n,,\n")),
        *(
            title + CLEAN
            for title in ("My home\n\n", "sep=,\n", "Home,,\nDate,2024-01-01,\n", "By,Ann,Lee\n")
        ),
        *(
            CLEAN + end
            for end in ("Rows: 2", "Total,,2\n", "(2 rows)\n", "\nMade by,Ann,\n", "---")
        ),
        "TIME,Sensor ,STATE\n" + BODY,
        "Zeit,Gerät,Zustand\n" + BODY,
        "time,sensor,event\n" + BODY,
        BODY,
        "My home\n" + BODY,
        BODY.replace(" ", ","),
        BODY.replace(",", " "),
        "date,time,sensor,state\n" + BODY.replace(" ", ","),
        "Datum,Uhrzeit,Gerät,Zustand\n" + BODY.replace(" ", ","),
        "date time sensor state\n" + BODY.replace(",", " "),
        CLEAN.replace("ü", "u\u0308"),
        "id,seen,what,state\n1,2024-03-13 10:00:01,Küche,ON\n2,2024-03-14 13:00:02,hall,OFF",
        "time\t\t\tsensor\tstate\n----\t\t\t------\t---\n"
        "2024-03-13 10:00:01\tKüche\t\tON\n2024-03-14 13:00:02\thall\t\t\tOFF\n",
    ],
)
def test_same_log_however_it_is_saved(rows, content):
    assert rows(content) == ROWS


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("time,event\n1,NA\n2,None\n3,007\n4,7", ["1.0|NA", "2.0|None", "3.0|007", "4.0|7"]),
        ("time,event\n1,=1+1\n2,<b>x</b>\n3,$a_$", ["1.0|=1+1", "2.0|<b>x</b>", "3.0|$a_$"]),
        ("time,event\n1,Total\n2,time", ["1.0|Total", "2.0|time"]),
        ('time,event\n1,"a\nb, c"\n2,d', ["1.0|a\nb, c", "2.0|d"]),
        ("time,event\n1,a;b\n2,c;d", ["1.0|a;b", "2.0|c;d"]),
        ("time;event;value\n1,250;a;20,5\n2;a;1.020,5", ["1.25|a|20.5", "2.0|a|1020.5"]),
        ("time;event\n1,250;a\n2,500;b", ["1.25|a", "2.5|b"]),
        ("1,5;a\n2,5;b", ["1.5|a", "2.5|b"]),
        ("time_ms,event\n1500,a", ["1.5|a"]),
        ("time\tnote\tevent\n1\t\ta\n2\tx\tb", ["1.0|a", "2.0|b"]),
        ("start,end,event\n1,2,a\n3,,b\n4,NA,b", ["1.0|a|2.0", "3.0|b|-", "4.0|b|-"]),
        ("time,event,label\n1,a\n2,b\n3,a,Cook", ["1.0|a|-", "2.0|b|-", "3.0|a|Cook"]),
        ("time,device,state,activity\n1,a,ON,Cook", ["1.0|a|ON|Cook"]),
        ("time,sensor,activity\n1,a,Cook", ["1.0|a|Cook"]),
        ("time,event,value\n1,a,ON\n2,a,on\n3,b,ON", ["1.0|a|ON", "2.0|a|ON", "3.0|b|ON"]),
        ("time,event,value\n1,a,1.0\n2,a,0", ["1.0|a|1", "2.0|a|0"]),
        ("time;fridge;oven\n1;2,5;0\n", ["1.0|fridge|2.5", "1.0|oven|0.0"]),
        ("1.5,4,door\n3,9,hall", ["1.5|door|4.0", "3.0|hall|9.0"]),
        (",sensor\n2024-01-01,a", ["2024-01-01 00:00:00|a"]),
        ("time,event,valid\n1,a,true", ["1.0|a"]),
        ("time,event,value\n1,a,n/a\n2,a,\uff13", ["1.0|a|-", "2.0|a|3.0"]),
        ("case,event,time\nx,a,1\nx,b,2\nTotal,,3", ["1.0|a|x", "2.0|b|x"]),
        ("13.01.2024,10:00:00,a,ON", ["2024-01-13 10:00:00|a|ON"]),
        (
            "1700000000,24\n1700000009,5",
            ["2023-11-14 22:13:20+00:00|24", "2023-11-14 22:13:29+00:00|5"],
        ),
        ("time,name,activity,status\n1,Ann,run,done", ["1.0|run|done"]),
        ("door,1.5\nhall,3", ["1.5|door", "3.0|hall"]),
        (
            "2024-01-01 10:00\t2024-01-01 10:05\tFront door\n",
            ["2024-01-01 10:00:00|Front door|2024-01-01 10:05:00"],
        ),
        ("2024-01-01 10:00:00\tFront door\tON\n", ["2024-01-01 10:00:00|Front door|ON"]),
        (
            "date,start,end,activity\n2024-01-01,23:00,07:00,Sleep\n",
            ["2024-01-01 23:00:00|Sleep|2024-01-02 07:00:00"],
        ),
    ],
)
def test_cells(rows, content, expected):
    assert rows(content) == expected


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is empty"),
        ("time,event\n", "no events"),
        ("time,event\n13/02/2024,a\n\n31/02/2024,b\n", 'line 4: "31/02/2024" is not a date'),
        ("time,event\noops,a\n1,b\n2,b\n", 'line 2: "oops" is not a number'),
        ("time,event\n1,a\n2,b\noops,c\n", 'line 4: "oops" is not a number'),
        ("time,event\n1,a\n2,b\n\noops,c\n", 'line 5: "oops" is not a number'),
        ("time,event\n1,a\n2,b\n,b\n", "line 4: the time is missing"),
        ("time,event\n1,a\n2,b\n,c\n", "line 4: the time is missing"),
        ("time,event\n1,a\n2,b\n3,\n", "line 4: the event is missing"),
        ("time,event\n1,a\n2,b\nb\n", "line 4: expected 2 cells, found 1"),
        ("time,event\n1,a\nRows: 1\n2,b\n", "line 3: expected 2 cells"),
        ("time,event\n1,a\n2,b,c\n3,a", "line 3: expected 2 cells, found 3"),
        (CLEAN + "2024-03-1", "line 4: expected 3 cells, found 1"),
        (CLEAN + "2024-03-15 10:00:00,ha", "line 4: expected 3 cells, found 2"),
        (CLEAN + "soon,door", "line 4: expected 3 cells, found 2"),
        ("2024-03-1\n" + BODY, "line 1: expected 3 cells"),
        ("2024-03-13 1x:00,door,ON\n" + BODY, "line 1: .* is not a date"),
        ("oops,door,ON\n" + BODY, 'line 1: "oops" is not a date'),
        ('time,event\n1,"a\n2,b\n3,c\n', "line 2: a quote is never closed"),
        ('time,event\n1,"a\nb"\nx,c\n3,c\n', "line 4"),
        (LONG + 'x,"a\nb",ON\n400,a,ON\n', "line 402"),
        (LONG.replace("\n350,", '\n350,"'), "line 352: a quote is never closed"),
        ("Title\n" + LONG.replace("\n350,s2,ON", "\n\n350,s2"), "line 354: expected 3 cells"),
        ("start,time,event\n1,2,a", "Give time=, one of: 'start', 'time'"),
        ("date,time,event\n2024-01-01,5,a", 'Give case="date"'),
        ("day,time,event\nMon,10:00:00,a\nTue,09:00:00,b", 'Give case="day"'),
        ("time,pin,level\n1,4,1\n1,5,0", "Give event="),
        ("event,time\na,1\nb,2\ncount,x", 'line 4: "x" is not a number'),
        ("event,time\na,1\nb,2\nc,", "line 4: the time is missing"),
        ("1,a\ntime,event\n2,a", "line 1: .*above its header"),
        ("recorded,frame,event\n2024-01-01,5,a\n2024-01-01,6,a", "Give time="),
        ("time,behavior,status\n1,a,START\n2,a,STPO", "line 3: expected START"),
        ("time,who,what\n1,a,b", "Give event="),
        ("time,sensor,event\n1,a,motion", "Give event="),
        ("time,event,state,value\n1,a,ON,3", "Give value="),
        ("time,event,event\n1,a,b", "Give event="),
        ("0,5,a\n1,7,b\n2,9,a", "Give time="),
        ("2024-01-01 10:00,kitchen,fridge\n", "Give event="),
        ('time,event\n"1,250",a\n980,b', "line 2: .*decimal="),
        ("date,time,event\n2024-01-01,10:00,a\n2024-01-01,,b", "line 3: the time is missing"),
    ],
)
def test_nothing_is_misread_silently(saved, content, message):
    with pytest.raises(ValueError, match=rf"home\.csv.*{message}"):
        wb.read_events(saved(content))


def test_arguments_resolve_what_is_ambiguous(rows):
    assert rows("T,Who,What\n1,a,b", event="what") == ["1.0|b"]
    assert rows("T,Who,What\n1,a,b", event=["Who", "What"]) == ["1.0|a b"]
    assert rows("0,5,a\n1,7,b", time=1, event=2) == ["5.0|a", "7.0|b"]
    assert rows('time,event\n"1,250",a', decimal=".") == ["1250.0|a"]
    assert rows("time~event~state\n1~a~ON", sep="~", value=False) == ["1.0|a"]
    with pytest.raises(ValueError, match='Did you mean "sensor"'):
        rows(CLEAN, event="sensr")


@pytest.mark.parametrize(("name", "encoding"), [("€", "cp1252"), ("é", "cp1252"), ("门", "utf-8")])
def test_text_that_is_mostly_symbols(rows, name, encoding):
    assert set(rows(("time;event\n" + f"2;{name}\n" * 999).encode(encoding))) == {f"2.0|{name}"}


def test_frame_is_text_indexed_by_line(saved):
    table = Source(saved("Title\n" + LONG + "\nLength: 400\n"), ReadOptions()).read_table()
    assert (table.lines[0], table.lines[-1]) == (3, 402)
    assert table.frame.iloc[-1].to_dict() == {"time": "399", "sensor": "s0", "state": "ON"}
    assert [line for _, line in table.skipped] == [1, 404]


@given(st.lists(st.lists(st.text('a1 ,"é', max_size=2), max_size=4), min_size=1, max_size=25))
def test_arrow_splits_as_the_csv_module_does(table):
    text = io.StringIO()
    csv.writer(text).writerows(table)
    grid = split_with_arrow(Path("a"), text.getvalue().encode(), ",", text.getvalue())
    assert grid is not None or '"' in text.getvalue() or not any(table)
    if grid is not None:
        expected = {n: [cell.strip(BLANKS) for cell in row] for n, row in enumerate(table, 1)}
        filled = [
            {n: row for n, row in it.items() if any(row)} for it in (grid.to_rows(), expected)
        ]
        assert filled[0] == filled[1]


def test_arrow_splits_quoted_cells_and_declines_multiline_cells():
    text = 'time,event\n1,"a,b"\n2,c\n'
    grid = split_with_arrow(Path("a"), text.encode(), ",", text)
    assert grid.to_rows() == {1: ["time", "event"], 2: ["1", "a,b"], 3: ["2", "c"]}
    text = text.replace("a,b", "a\nb")
    assert split_with_arrow(Path("a"), text.encode(), ",", text) is None
