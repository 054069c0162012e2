import pandas as pd
import pytest

import workbench as wb
from workbench.io._export import format_csv

MIT = (
    "Snack,4/30/2003,23:58:0,0:3:10\r\n7,8\r\nDoor,Tap\r\n23:59:1,0:1:2\r\n0:0:5,0:1:9\r\n"
    "Dishes,4/31/2003,0:1:0,0:2:0\r\n8\r\nTap\r\n0:1:2\r\n0:1:9\r\n"
)


@pytest.mark.parametrize("separator", ",;\t")
def test_table_under_a_title(saved, separator):
    text = "My home\n\nTime,Sensor\n2024-01-02 10:00,007\n\n2024-01-02 09:00,NA\nRows: 2\n"
    frame = wb.read_events(saved(text.replace(",", separator))).to_frame()
    assert frame["event"].tolist() == ["NA", "007"]
    assert frame["time"][0] == pd.Timestamp("2024-01-02 09:00")


@pytest.mark.parametrize("text", [MIT, "Home 1\n" + MIT.replace(",", ";") + "End"])
def test_mit_records_cross_midnight_and_overlap(saved, text):
    frame = wb.read_events(saved(text)).to_frame()
    assert frame["time"].astype(str).tolist() == ["2003-04-30 23:59:01", "2003-05-01 00:01:02"]
    assert (frame["end"] - frame["time"]).dt.total_seconds().tolist() == [64, 7]
    spans = wb.read_activities(saved(MIT))
    assert spans["end"].astype(str).tolist() == ["2003-05-01 00:03:10", "2003-05-01 00:02:00"]


def test_casas_marks_label_the_rows_between(saved):
    rows = ["M1 ON Cook begin", "M2 ON", "M2 OFF Cook end", "M1 OFF"]
    path = saved("".join(f"2010-01-01\t10:00:0{i}.5 {row}\n" for i, row in enumerate(rows)))
    assert wb.read_events(path).to_frame()["label"].fillna("").tolist() == ["Cook"] * 3 + [""]
    (span,) = wb.read_activities(path).itertuples()
    assert (span.start.second, span.end.second, span.label) == (0, 2, "Cook")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("@CONVERTED\n2 1 -1 3 -1 -2\n4 -1 -2\n", [[("1", "2"), ("3",)], [("4",)]]),
        ("2 1 -1\n007 -1\n", [[("2",), ("1",)], [("007",)]]),
        ("a b\r\n\r\nb\r\n", [[("a",), ("b",)], [("b",)]]),
    ],
)
def test_sequence_files(saved, text, expected):
    assert wb.read_sequences(saved(text)).to_lists() == expected


def test_exported_text_is_no_formula():
    assert format_csv(pd.DataFrame({"=a": ["=1+1", "b"], "n": [-1, 2]})) == "'=a,n\n'=1+1,-1\nb,2\n"
