"""The pages, built from recorded outputs without a kernel."""

import shutil

import nbformat
import numpy as np
import pandas as pd
import pytest
from bs4 import BeautifulSoup

import workbench as wb
from tests.runs.test_record import CLAIM
from workbench.datasets import SIMULATED, Source
from workbench.plots import create_panels, plot_bars, plot_lines
from workbench.plots._charts import plot_sweep_heat_map
from workbench.runs._directory import RunResult, has_signature, write_json, write_outputs
from workbench.runs._points import Point
from workbench.runs._report import SweepTable, write_report

MARKUP = "<img src=x onerror=alert(1)> $a_$ {{ 1 }}"


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    """A results directory with one successful run and one failed run."""
    out, outputs = tmp_path_factory.mktemp("results"), []

    def record_output(bundle, raw, metadata):
        outputs.append(nbformat.v4.new_output("display_data", bundle, metadata=metadata))

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("workbench.runs._record.display", record_output)
        run = wb.Run(SIMULATED)
        run.table("short", pd.DataFrame({MARKUP: [MARKUP]}).rename_axis(columns="kind"), MARKUP)
        run.table("long", pd.DataFrame({"n": range(40)}), "Long", source=Source("own.csv", True))
        wide = pd.DataFrame({f"real_accuracy_{i}": [0.5] for i in range(30)}, index=["x" * 300])
        run.table("wide", wide.rename_axis("method"), "Wide")
        left, right = create_panels(1, 2)
        plot_lines(pd.DataFrame({"a": [1, 2]}), "recall", ax=left)
        plot_lines(pd.DataFrame(), "recall", title="house 2", ax=right)
        run.figure("lines", left, "Recall")
        run.claims([CLAIM | {"note": MARKUP, "baseline": MARKUP}])
        run.metrics(raw_metric_name=1)
    for name, error in (("good", ""), ("bad", "Kernel died")):
        cells = [
            nbformat.v4.new_markdown_cell(f"# The {name} study\n\nIs it *true*?"),
            nbformat.v4.new_code_cell("compute_scores()", outputs=outputs),
            nbformat.v4.new_markdown_cell("The discussion."),
        ]
        notebook = nbformat.v4.new_notebook(cells=cells)
        notebook.metadata.papermill = {"parameters": {"size": "small"}}
        (out / name).mkdir()
        result = RunResult("failed" if error else "ok", 1, error)
        write_outputs(out / name / f"{name}.ipynb", notebook, {}, result)
    write_report(out)
    return out


def parse_page(path):
    return BeautifulSoup(path.read_text("utf-8"), "html.parser")


def test_report_opens_with_the_claims_that_the_markdown_has(results):
    page = parse_page(results / "index.html")
    cells = [cell.get_text().strip() for cell in page.table.find_all("td")]
    assert cells[:6] == ["A beats <b>B</b>", "accuracy | share", "0.99", "0.640", "8", MARKUP]
    assert cells[6:] == ["direction onlysimulated data"]  # the failed run adds no row
    assert "| 0.99 | 0.640 | 8 |" in (results / "claims.md").read_text("utf-8")
    opening = page.get_text().partition("Is it true?")[0]
    assert "Kernel died" in opening
    assert "small run" in opening
    assert "raw_metric_name" not in opening
    assert "real data: own.csv" in [badge.get_text() for badge in page.select(".real")]
    assert all(map(has_signature, [*results.rglob("*.html"), results / "claims.md"]))


def test_notebook_page_has_the_prose_and_folds_the_code(results):
    link = parse_page(results / "index.html").select('a[href$="good.html"]')[0]
    page = parse_page(results / link["href"])
    assert "The discussion." in page.get_text()
    assert "compute_scores()" in page.select_one("details.code:not([open])").get_text()


@pytest.mark.parametrize("name", ["index.html", "good/good.html"])
def test_page_is_offline_and_keeps_text_as_text(results, name):
    page = parse_page(results / name)
    assert not page.select("script, link")
    assert [tag["src"][:10] for tag in page.select("[src]")] == ["data:image"]
    tables = {d.summary.get_text().split()[0]: d for d in page.select("details:has(> .scroll)")}
    assert [cell.get_text() for cell in tables["<img"].select("th, td")] == [MARKUP, MARKUP]
    assert tables["<img"].has_attr("open")
    assert not tables["Long"].has_attr("open")
    assert len(tables["Wide"].select("td.number")) == 30
    assert page.figcaption.get_text() == "Recall (simulated data) No values of recall for house 2."


@pytest.mark.slow
def test_no_column_is_beyond_the_edge_at_1280_pixels(results):
    playwright = pytest.importorskip("playwright.sync_api")
    with playwright.sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 1280, "height": 800})
        for path in results.rglob("*.html"):
            page.goto(path.as_uri())
            page.evaluate("document.querySelectorAll('details').forEach(d => d.open = true)")
            edges = page.locator("td, th, img").evaluate_all(
                "all => all.map(element => element.getBoundingClientRect().right)"
            )
            assert 0 < max(edges) <= 1280


def test_figure_without_data_is_replaced_by_its_message(capsys):
    wb.Run().figure("lines", plot_lines(pd.DataFrame(), "recall"), "Recall")
    assert capsys.readouterr().out == "Recall (unstated data) No values of recall.\n"


def test_error_bars_do_not_extend_an_accuracy_axis():
    table = pd.DataFrame({"a": [0.2]})
    assert plot_bars(table, "accuracy", errors=table + 1).get_ylim() == (0, 1)
    assert plot_bars(table, "lead in accuracy", errors=table + 1).get_ylim()[0] < -1


def test_heat_map_averages_seeds_and_shows_zero_negative_and_missing_cells():
    table = pd.DataFrame(
        [(10, "u", 1), (10, "u", 2), (10, "v", 0), (2, "u", -3), (2, "v", np.nan)],
        columns=["a", "b", "lead"],
    )
    ax = plot_sweep_heat_map(table, "lead", "a", "b")
    np.testing.assert_equal(ax.images[0].get_array().filled(np.nan), [[-3, np.nan], [1.5, 0]])
    assert [label.get_text() for label in ax.get_yticklabels()] == ["2", "10"]
    assert [text.get_text() for text in ax.texts] == ["-3", "1.5", "0"]
    assert ax.images[0].get_clim() == (-3, 3)


@pytest.mark.parametrize(("values", "expected_count"), [([None, MARKUP], 1), ([None], 0)])
def test_sweep_over_two_parameters_gets_a_heat_map(tmp_path, values, expected_count):
    table = SweepTable("toy", ["a", "b"], tmp_path)
    for index, (a, b) in enumerate((a, b) for a in ([1], [1, 2]) for b in values):
        point = Point({"a": a, "b": b}, tmp_path / str(index), {}, {}, {})
        point.directory.mkdir()
        summary = {"data": {"name": "simulated", "real": False}, "metrics": {"y": index, "z": None}}
        write_json(point.directory / "metrics.json", summary)
        table.record_point(point, RunResult("ok", 1))
    captions = [tag.get_text() for tag in parse_page(table.write_report()).select("figcaption")]
    assert captions == ["Heat map of y"] * expected_count + ["y against each parameter"]
