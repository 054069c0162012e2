"""Workbooks, Parquet data sets, sparse JSON, and directories of small files."""

import json
import zipfile

import openpyxl
import pandas as pd
import pytest

import workbench as wb
from workbench.io import _delimited, _records

FRAME = pd.DataFrame(
    {"time": [1, 2, 3, 4], "event": list("abab"), "case": ["007", "007", "a/b", "007"]}
)


def test_hidden_sheet_is_read_only_by_name(case_file):
    path = case_file("excel_hidden_sheet.xlsx")
    assert (list(wb.read_events(path).events), wb.read_events(path).summary()["Sheet"]) == (
        ["a", "b"],
        "Sheet",
    )
    assert list(wb.read_events(path, sheet="old").events) == ["old"]


def test_serial_dates_of_a_1904_workbook(case_file):
    log = wb.read_events(case_file("excel_1904_serials.xlsx"), unit="excel")
    assert str(log.to_frame()["time"][0]) == "2024-03-13 12:00:00"


def test_merged_cell_applies_to_each_row(case_file):
    log = wb.read_events(case_file("excel_merged_case.xlsx"))
    assert log.to_frame()["case"].value_counts().to_dict() == {"s1": 2, "s2": 2}


def test_sheet_with_a_distant_cell_is_rejected_before_it_is_loaded(tmp_path):
    book = openpyxl.Workbook()
    book.active["A1"], book.active["BZ1000000"] = "time", 1
    book.save(tmp_path / "a.xlsx")
    with pytest.raises(ValueError, match="1,000,000 rows and 78 columns"):
        wb.read_events(tmp_path / "a.xlsx")


def write_ods(path, rows, row_repeats=1, column_repeats=1):
    cell = (
        f'<table:table-cell table:number-columns-repeated="{column_repeats}" '
        'office:value-type="string"><text:p>{}</text:p></table:table-cell>'
    )
    row = f'<table:table-row table:number-rows-repeated="{row_repeats}">{{}}</table:table-row>'
    body = "".join(row.format("".join(map(cell.format, texts))) for texts in rows)
    sheet = f'<table:table table:name="log">{body}</table:table>'
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest/>")
        archive.writestr("content.xml", f'<a xmlns:table="t" xmlns:office="o">{sheet}</a>')
    return path


def test_open_document_spreadsheet(tmp_path):
    rows = [["time", "event"], ["1", "007"]]
    assert wb.read_events(write_ods(tmp_path / "a.ods", rows)).to_frame().to_numpy().tolist() == [
        [1, "007"]
    ]
    with pytest.raises(ValueError, match="too large"):
        wb.read_events(write_ods(tmp_path / "a.ods", rows, 30_000, 500))


def test_nested_parquet_columns_are_flattened(rows):
    frame = pd.DataFrame({"time": [1], "device": [{"name": "a", "room": "k"}], "tags": [[1, 2]]})
    assert rows(frame.to_parquet(), event=["device.room", "device.name"]) == ["1.0|k a"]


def test_parquet_parts_and_partitions_are_one_table(tmp_path):
    FRAME.to_parquet(tmp_path / "hive", partition_cols=["case"])
    (parts := tmp_path / "parts").mkdir()
    for number, rows in enumerate((FRAME[:1], FRAME[1:])):
        rows.to_parquet(parts / f"part-0000{number}.snappy.parquet")
        rows.to_parquet(tmp_path / f"person{number}.parquet")
    expected = wb.EventLog.from_frame(FRAME).to_frame()
    for path in (tmp_path / "hive", parts, parts.iterdir(), tmp_path.glob("hive/*/*")):
        pd.testing.assert_frame_equal(wb.read_events(path).to_frame(), expected)
    assert wb.read_events(tmp_path).cases[0] == "person0/007"


def test_rare_json_fields_get_no_column_unless_named(saved, monkeypatch):
    monkeypatch.setattr(_records, "MIN_CELL_BUDGET", 0)
    path = saved(
        "\n".join(json.dumps({"time": n, "event": "a", f"key{n}": "x"}) for n in range(99))
    )
    assert wb.read_events(path).summary()["Unused"].endswith("and 94 more")
    assert wb.read_events(path, label="key98").to_frame()["label"].count() == 1


def test_concatenated_files_keep_their_lines_and_attributes(saved, tmp_path):
    (
        saved("time,event,group\n1,a,x\n", "one.csv"),
        saved("Title\ntime,event,group\n1,b,y\n", "two.csv"),
    )
    log = wb.read_events(tmp_path)
    assert log.case_attributes["group"].to_dict() == {"one": "x", "two": "y"}
    assert log.summary()["Skipped"] == "two.csv line 1"
    saved("time,event,group\n1,a,x\n2,,x\n", "three.csv")
    with pytest.raises(ValueError, match=r"three\.csv line 3: the event is missing"):
        wb.read_events(tmp_path)


@pytest.mark.parametrize(
    "header", ["", "time,sensor,state,,note\n", "Title\n\ntime,sensor,state,,note\n---\n"]
)
@pytest.mark.parametrize(
    "tail", ["", "\nRows: 30", "Total,,,,\n", "31,a\n", "31,a,ON,,,7\n", "x,a,ON,,\n"]
)
def test_arrow_path_equals_the_row_path(saved, monkeypatch, header, tail):
    path = saved(header + "".join(f"{n}, s{n % 3},ON,,\n" for n in range(30)) + tail)

    def read_or_fail():
        try:
            log = wb.read_events(path)
        except ValueError as error:
            return str(error)
        return log.to_frame().to_dict(), log.summary()

    expected = read_or_fail()
    monkeypatch.setattr(_delimited, "MIN_ARROW_ROWS", 0)
    assert read_or_fail() == expected
