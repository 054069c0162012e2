from datetime import datetime

import pandas as pd
import pytest

import workbench as wb

AMBIGUOUS = "time,event\n03/04/2024 10:00,a\n03/04/2024 10:01,b\n"


@pytest.fixture
def explorer(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "first.csv").write_text(AMBIGUOUS)
    explorer = wb.explore("first.csv")
    assert "Set “Date order: day first" in explorer.message.value
    assert "03/04/2024 10:01" in explorer.loader.panel.preview.value
    explorer.loader.panel.controls["dayfirst"][0].value = True
    assert explorer.controls.start.value == datetime(2024, 4, 3, 10)
    return explorer


def upload_file(explorer, text):
    metadata = {"name": "a.csv", "type": "", "size": 0, "last_modified": datetime.now()}
    explorer.loader.upload.value = [metadata | {"content": memoryview(text.encode())}]


def test_reading_options_belong_to_their_file(explorer):
    upload_file(explorer, AMBIGUOUS)
    assert explorer.found is None
    assert "Date order" in explorer.message.value
    explorer.loader.path.value = "first.csv"
    assert "dayfirst=True" in explorer.code


def test_failed_load_leaves_nothing_to_export(explorer, tmp_path):
    explorer.loader.panel.controls["tz"][0].value = "Europe/Berlni"
    assert "Europe/Berlni" in explorer.message.value
    explorer.export.table.click()
    assert not (tmp_path / "patterns.csv").exists()


def test_columns_are_chosen_by_number_and_joined(explorer):
    upload_file(explorer, "1,x,p\n2,y,q\n3,x,q\n")
    for role, index, column in (("time", 0, 0), ("event", 0, 1), ("event", 1, 2)):
        explorer.loader.panel.controls[role][index].value = column
    assert explorer.controls.sensors.options == ("x p", "x q", "y q")


def test_sheet_is_chosen_from_a_list(explorer):
    with pd.ExcelWriter("book.xlsx") as book:
        for name in "xy":
            pd.DataFrame({"time": [1, 2], "event": name}).to_excel(
                book, sheet_name=name, index=False
            )
    explorer.loader.path.value = "book.xlsx"
    explorer.loader.panel.controls["sheet"][0].value = "y"
    assert explorer.controls.sensors.options == ("y",)


def test_displayed_python_reads_each_upload(explorer):
    programs = []
    for name in "xy":
        upload_file(explorer, f"time,event\n1,{name}\n")
        programs.append(explorer.code)
    for name, program in zip("xy", programs, strict=True):
        exec(program, variables := {})
        assert variables["log"].to_frame()["event"].tolist() == [name]


def test_reload_reads_a_corrected_file(explorer, tmp_path):
    (tmp_path / "first.csv").write_text(AMBIGUOUS.replace(",b", ",c"))
    explorer.loader.reload.click()
    assert explorer.controls.sensors.options == ("a", "c")


def test_empty_selection_is_reported(explorer):
    explorer.controls.sensors.value = ()
    assert explorer.found is None
    assert "No event is within" in explorer.message.value
