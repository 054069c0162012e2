"""A point is reused only if everything that it read is unchanged."""

import json
import os
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest

import workbench as wb
from tests.runs.test_sweep import BODY, PARAMETERS
from workbench.runs._inputs import (
    find_changed_input,
    make_tracing_environment,
    read_access_log,
    read_state,
)


@pytest.fixture(autouse=True)
def working_directory(tmp_path, monkeypatch):
    directory = tmp_path / "work"
    (directory / "logs").mkdir(parents=True)
    monkeypatch.chdir(directory)
    for name in ("logs/1.csv", "logs/2.csv", "helper.py"):
        Path(name).write_text("K = 1\n")
    return directory.resolve()


def trace_code(code):
    log_path = Path.cwd().parent / "runtime/accesses.jsonl"
    log_path.parent.mkdir()
    environment = os.environ | make_tracing_environment(log_path)
    subprocess.run([sys.executable, "-c", code], env=environment, check=True)
    return read_access_log(log_path, Path.cwd())


def find_change(accesses):
    return find_changed_input(accesses.inputs, str(Path.cwd()), read_state)


def rewrite_file(name):
    """Change the content, but neither the size nor the modification time."""
    path = Path(name)
    status = path.stat() if path.exists() else None
    path.write_text("K = 2\n")
    if status:
        os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))


@pytest.mark.parametrize(
    ("code", "changed"),
    [
        ("open(f'logs/{1}.csv').read()", "logs/1.csv"),
        ("import os; os.chdir('logs'); open('1.csv').read()", "logs/1.csv"),
        ("import helper", "helper.py"),
        ("import pyarrow; pyarrow.memory_map('logs/1.csv')", "logs/1.csv"),
        (
            "import os; os.mkdir('t'); os.symlink('../logs', 't/l'); open('t/l/1.csv').read()",
            "logs/1.csv",
        ),
        ("try: import extra\nexcept ImportError: pass", "extra.py"),
        ("try: open('new.csv')\nexcept OSError: pass", "new.csv"),
        ("import pathlib; pathlib.Path('new.csv').exists()", "new.csv"),
        ("import glob; glob.glob('logs/*.csv')", "logs/3.csv"),
        ("import pyarrow.csv; pyarrow.csv.read_csv('logs/1.csv')", "logs/1.csv"),
        ("import pyarrow.dataset as d; d.dataset('logs', format='csv').to_table()", "logs/2.csv"),
        (
            "import joblib, pathlib\n"
            "joblib.Parallel(2)([joblib.delayed(pathlib.Path('logs/1.csv').read_text)()])",
            "logs/1.csv",
        ),
    ],
)
def test_change_of_an_input_is_detected(code, changed):
    accesses = trace_code(code)
    assert not accesses.untracked
    Path("unrelated.txt").touch()
    assert find_change(accesses) is None
    rewrite_file(changed)
    assert find_change(accesses) in (changed, "logs")


def test_database_link_and_variable_are_inputs(monkeypatch):
    Path("latest").symlink_to("logs/1.csv")
    sqlite3.connect("log.db").close()
    accesses = trace_code(
        "import os, sqlite3; os.environ.get('LOG_NAME'); sqlite3.connect('log.db')\n"
        "open(os.path.realpath('latest'))"
    )
    assert find_change(accesses) is None
    monkeypatch.setenv("LOG_NAME", "other")
    assert find_change(accesses) == "LOG_NAME"
    Path("latest").unlink()
    Path("latest").symlink_to("logs/2.csv")
    assert find_change(accesses) == "latest"
    with closing(sqlite3.connect("log.db")) as connection:
        connection.execute("create table events (name)")
    assert find_change(accesses) == "log.db"


def test_touched_file_is_unchanged():
    accesses = trace_code("import os; os.stat('logs/1.csv'); open('logs/1.csv').read()")
    os.utime("logs/1.csv", (0, 0))
    assert find_change(accesses) is None


def test_upgraded_package_is_detected(monkeypatch):
    accesses = trace_code("import click")
    assert find_change(accesses) is None
    monkeypatch.setattr("workbench.runs._inputs.version", lambda _: "0")
    assert find_change(accesses) is not None


def test_outputs_and_temporary_files_are_not_inputs():
    accesses = trace_code(
        "import os, pathlib, tempfile\n"
        "os.path.exists('out.txt'); open('out.txt', 'w').close(); open('out.txt').read()\n"
        "open('logs/1.csv', 'a').write('x')\n"
        "with tempfile.TemporaryDirectory() as name:\n"
        "    path = pathlib.Path(name, 'a'); path.touch(); path.read_text(); os.listdir(name)"
    )
    rewrite_file("out.txt")
    rewrite_file("logs/1.csv")
    assert find_change(accesses) is None


def test_file_modified_after_it_was_read_is_a_change():
    accesses = trace_code("open('logs/1.csv').read(); open('logs/1.csv', 'w').write('other')")
    assert find_change(accesses) == "logs/1.csv"


def test_input_of_another_working_directory_is_a_change(monkeypatch, working_directory):
    accesses = trace_code("import helper")
    monkeypatch.chdir("logs")
    assert find_changed_input(accesses.inputs, str(working_directory), read_state) == "helper.py"


def test_sweep_reruns_only_the_points_whose_inputs_changed(write_notebook, capsys):
    reads = "import helper\nx += helper.K + int(open(f'logs/{x}.csv').read()[4])\n"
    notebook = write_notebook("toy", PARAMETERS, reads + BODY)

    def run_sweep():
        values = wb.sweep(notebook, {"x": [1, 2]}, jobs=2)["y"].tolist()
        return values, capsys.readouterr().out.splitlines()[0]

    assert run_sweep() == ([30, 40], "2 points, 0 already done")
    assert run_sweep() == ([30, 40], "2 points, 2 already done")
    rewrite_file("logs/2.csv")
    assert run_sweep() == ([30, 50], "2 points, 1 already done")
    rewrite_file("helper.py")
    assert run_sweep() == ([40, 60], "2 points, 0 already done")


def test_point_with_unknown_inputs_runs_again(write_notebook, capsys):
    notebook = write_notebook("toy", PARAMETERS, "!cat logs/1.csv\n" + BODY)
    wb.sweep(notebook, {"x": [1]})
    wb.sweep(notebook, {"x": [1]}, reuse_untracked=True)
    assert "1 already done" in capsys.readouterr().out
    wb.sweep(notebook, {"x": [1]})
    assert "1 to run again: the notebook runs a shell command" in capsys.readouterr().out


def test_sweep_of_format_1_opens(write_notebook):
    notebook = write_notebook("toy", PARAMETERS, BODY)
    out = Path("out")
    point = out / wb.sweep(notebook, {"x": [1]}, out=out)["folder"][0]
    record = {"format": 1, "status": "ok", "seconds": 1.0, "error": "", "inputs": {}}
    (point / "point.json").write_text(json.dumps(record | {"parameters": {"x": 1}}, indent=2))
    executed = json.loads((point / "toy.ipynb").read_text())
    del executed["metadata"]["workbench"]
    executed["metadata"]["papermill"]["input_path"] = json.loads(notebook.read_text())
    (point / "toy.ipynb").write_text(json.dumps(executed))
    assert wb.sweep(notebook, {"x": [1]}, out=out)["y"].tolist() == [10]
    assert json.loads((point / "point.json").read_text())["format"] == 2
