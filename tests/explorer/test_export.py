import html

import pandas as pd
import pytest
from bs4 import BeautifulSoup

import workbench as wb


def test_table_keeps_names_as_text_and_overwrites_nothing(file):
    explorer = wb.explore(file)
    explorer.export.table.click()
    explorer.export.table.click()
    patterns = pd.read_csv("patterns-2.csv")["pattern"]
    assert len(patterns) == len(explorer.found)
    assert patterns.str.startswith("'=1+1").any()
    assert not patterns.str.startswith("=").any()


@pytest.mark.parametrize(
    ("format", "tab", "signature"),
    [("svg", "Graph", b"<?xml"), ("pdf", "Timeline", b"%PDF"), ("png", "Pattern", b"\x89PNG")],
)
def test_figure_is_saved(file, format, tab, signature):
    explorer = wb.explore(file)
    explorer.results.tabs.value, explorer.export.figure_format.value = tab, format
    explorer.export.figure.click()
    assert file.with_name(f"patterns.{format}").read_bytes().startswith(signature)


def test_report_is_self_contained(file):
    explorer = wb.explore(file)
    explorer.controls.method.value = "routines"
    explorer.export.report.click()
    markup = file.with_name("patterns.html").read_text("utf-8")
    page = BeautifulSoup(markup, "html.parser")
    assert page.pre.get_text() == explorer.code
    assert [image["src"][:14] for image in page.find_all("img")] == ["data:image/png"] * 6
    assert not page.find_all(["script", "link"])
    assert "<b>x</b>" not in markup
    assert html.escape("<b>x</b>") in markup
    assert "No change found" in page.get_text()
    assert page.find("th", string="max_gap").find_next("td").get_text() == "20min"


@pytest.mark.slow
def test_report_of_a_simulation_says_so(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    wb.explore().export.report.click()
    assert '<span class="simulated">simulated data' in (tmp_path / "patterns.html").read_text(
        "utf-8"
    )
