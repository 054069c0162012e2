import json
import subprocess
import sys
from functools import partial
from pathlib import Path

import nbformat
import pytest

import workbench as wb
from workbench.cli._main import main
from workbench.datasets.source import choose_source
from workbench.runs._directory import RunResult, iter_records, write_outputs
from workbench.runs._notebooks import list_experiments, open_notebook
from workbench.runs._reproduce import run_notebooks


def run_command(*arguments):
    line = [sys.executable, "-m", *map(str, arguments)]
    return subprocess.run(line, capture_output=True, text=True, check=False)


@pytest.mark.slow
def test_run_then_a_failure_that_stops_no_other(write_notebook, tmp_path):
    toy, out = write_notebook("toy"), tmp_path / "out"
    run_notebooks([toy], {"x": "3", "state": "ON", "fail": "false"}, out)
    summary = json.loads((out / "toy/metrics.json").read_text())
    assert summary["metrics"] == {"double": 6}
    assert summary["parameters"] == {"x": 3, "state": "ON", "fail": False, "size": "paper"}
    assert summary["data"]["real"] is False
    assert "'=1+1,unstated data" in (out / "toy/names.csv").read_text()
    assert "&lt;b&gt;x&lt;/b&gt;" in (out / "index.html").read_text()

    (out / "toy/mine.txt").write_text("the user's own")
    other = write_notebook("other", "x = 5\nstate = 'a'\nimport builtins; builtins.fail = False")
    done = run_command("workbench", "reproduce", toy, other, "-p", "fail", "true", "--out", out)
    assert done.returncode == 1
    assert sorted(path.name for path in (out / "toy").iterdir()) == [
        "mine.txt",
        "toy.html",
        "toy.ipynb",
    ]
    assert (out / "other/metrics.json").is_file()
    assert "it broke" in (out / "index.html").read_text()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["mit_recogniton"], 'Did you mean "mit_recognition"'),
        (["-p", "randomstate", "1"], 'Did you mean "random_state"'),
        (["-p", "size", "smal"], 'Did you mean "small"'),
        (["mit_recognition", "-p", "data", "mitt"], 'Did you mean "mit"'),
        (["-p", "random_state", "1.5"], "must be int"),
    ],
)
def test_invalid_arguments_are_rejected_before_anything_runs(
    tmp_path, monkeypatch, arguments, message
):
    monkeypatch.setattr(
        sys, "argv", ["workbench", "reproduce", *arguments, "--out", str(tmp_path / "out")]
    )
    with pytest.raises(SystemExit, match=message) as raised:
        main()
    assert "\n" not in raised.value.code
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize("name", list_experiments())
def test_committed_notebooks_hold_a_small_simulated_run(name):
    """nbval passes a notebook whose outputs were stripped."""
    notebook = open_notebook(name)
    defaults = [notebook.parameters[key].default for key in ("size", "data", "random_state")]
    assert defaults == ["small", "simulated", 0]
    content = nbformat.read(notebook.path, as_version=4)
    assert all(cell.execution_count for cell in content.cells if cell.cell_type == "code")
    assert {record["kind"] for record, _ in iter_records(content)} >= {"table", "figure", "metrics"}


@pytest.mark.parametrize("typed", ["./mit", "mit/", Path("mit")])
def test_directory_is_not_taken_for_the_data_set_of_its_name(typed, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "mit").mkdir()
    data = open_notebook("mit_recognition").resolve_parameters({"data": typed})["data"]
    assert choose_source(data).path == (tmp_path / "mit").resolve()


@pytest.mark.parametrize("name", ["index.html", "toy/names.csv", "sweep.csv"])
def test_runs_cannot_overwrite_an_input(write_notebook, tmp_path, name):
    notebook, path = write_notebook("toy"), tmp_path / "out" / name
    path.parent.mkdir(parents=True)
    path.write_text("input")
    run = (
        partial(wb.sweep, notebook, {"x": [1]})
        if name == "sweep.csv"
        else partial(run_notebooks, [notebook])
    )
    with pytest.raises(ValueError, match="would overwrite"):
        run({"state": str(path)}, out=tmp_path / "out")
    assert path.read_text() == "input"


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("index.html", '<!doctype html>\n<html lang="en"><title>Home</title>'),
        ("sweep.csv", "x,status\n1,ok\n"),
        ("claims.md", "# Claims"),
        ("toy/metrics.json", '{"data": {}, "metrics": {}, "parameters": {}}'),
        ("toy/toy.ipynb", nbformat.writes(nbformat.v4.new_notebook(metadata={"papermill": {}}))),
        ("toy/toy.html", "<p>"),
        ("toy/names.csv", "name\n"),
        ("toy", ""),
    ],
    ids=lambda value: value[:16],
)
def test_file_that_no_run_wrote_is_refused_before_anything_runs(
    write_notebook, tmp_path, name, content
):
    notebooks, out = [write_notebook("first"), write_notebook("toy")], tmp_path / "out"
    (out / name).parent.mkdir(parents=True)
    (out / name).write_text(content)
    before = set(out.rglob("*"))
    with pytest.raises(FileExistsError, match=f"{name}, which no run wrote"):
        if name == "sweep.csv":
            wb.sweep(notebooks[0], {"x": [1]}, out=out)
        else:
            run_notebooks(notebooks, out=out)
    assert (out / name).read_text() == content
    assert set(out.rglob("*")) == before


def test_file_with_a_computed_name_is_not_overwritten(tmp_path):
    record = {"workbench": {"kind": "table", "name": "scores.csv", "csv": "new"}}
    cell = nbformat.v4.new_code_cell(
        outputs=[nbformat.v4.new_output("display_data", metadata=record)]
    )
    (tmp_path / "scores.csv").write_text("mine")
    notebook = nbformat.v4.new_notebook(cells=[cell])
    result = write_outputs(tmp_path / "toy.ipynb", notebook, {}, RunResult("ok", 1))
    assert result.status == "failed"
    assert (tmp_path / "scores.csv").read_text() == "mine"
