import signal
import subprocess
import sys
import time

import pandas as pd
import pytest

import workbench as wb
from workbench.runs import _points
from workbench.runs._notebooks import open_notebook, parse_grid, read_plan

PARAMETERS = 'x = 1\nrandom_state = 0\ndata = "simulated"\nnotes = ""\nwait = ""'
# Reports as Run does, without importing the library, so that a point takes only a second.
BODY = """import os, pathlib, time
from IPython.display import display
if notes:
    with open(notes, "a") as file:
        file.write(f"{x}\\n")
while x == 3 and wait and not os.path.exists(wait + "/go"):
    time.sleep(0.05)
assert x != 0, "x is zero"
offset = 0 if data == "simulated" else int(pathlib.Path(data).read_text())
record = {"kind": "metrics", "data": {"name": "simulated", "real": False}}
record["metrics"] = {"y": 10 * x + random_state + offset}
display({"text/plain": ""}, raw=True, metadata={"workbench": record})
"""


@pytest.fixture
def toy(write_notebook):
    return write_notebook("toy", PARAMETERS, BODY)


def wait_until(condition):
    deadline = time.monotonic() + 90
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def test_failed_point_is_recorded_and_only_it_runs_again(toy, tmp_path):
    notes, out = tmp_path / "notes.txt", tmp_path / "out"
    notes.touch()
    for _ in range(2):
        table = wb.sweep(toy, {"x": [0, "2"]}, {"notes": notes}, out=out, jobs=2)
    assert sorted(notes.read_text().split()) == ["0", "0", "2"]
    assert table["status"].tolist() == ["failed", "ok"]
    assert table["error"][0] == "AssertionError: x is zero"
    saved = pd.read_csv(out / "sweep.csv")
    assert saved.loc[1, ["x", "y", "source"]].tolist() == [2, 20, "simulated data"]
    assert "data:image/png" in (out / "index.html").read_text()


def test_change_of_notebook_parameters_data_or_package_makes_another_point(
    toy, write_notebook, tmp_path, monkeypatch
):
    def get_directory(path=toy, **given):
        notebook = open_notebook(path)
        values = notebook.resolve_parameters({"data": tmp_path / "log.txt"} | given)
        return _points.make_points(notebook, [values], ["x"], tmp_path)[0].directory

    (tmp_path / "log.txt").write_text("1")
    seen = [get_directory()]
    assert get_directory() == seen[0]
    seen += [
        get_directory(random_state=1),
        get_directory(write_notebook("edited", PARAMETERS, BODY + "1")),
    ]
    (tmp_path / "log.txt").write_text("22")
    seen.append(get_directory())
    monkeypatch.setattr(_points, "version", lambda _: "99")
    assert len({*seen, get_directory()}) == 5


def test_file_named_in_the_code_counts_as_data(write_notebook, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    notebook = write_notebook("toy", PARAMETERS, 'data = "log.txt"\n' + BODY)
    for offset in (1, 22):
        (tmp_path / "log.txt").write_text(str(offset))
        assert wb.sweep(notebook, {"x": [1]})["y"].tolist() == [10 + offset]


@pytest.mark.parametrize(
    ("grid", "message"),
    [
        ({"randomstate": [1]}, 'Did you mean "random_state"'),
        ({"x": [1, "two"]}, "x must be int"),
        ({"x": 1}, "a list of values"),
        ({"x": []}, "0 points"),
        ({"x": range(400), "random_state": range(400)}, "160,000 points"),
    ],
)
def test_invalid_arguments_are_rejected_before_anything_runs(toy, tmp_path, grid, message):
    with pytest.raises(ValueError, match=message):
        wb.sweep(toy, grid, out=tmp_path / "out")
    assert not (tmp_path / "out").exists()


def test_grids_from_text_and_toml(tmp_path):
    assert parse_grid(['a=1, 2,"3,4"']) == {"a": ["1", "2", "3,4"]}
    path = tmp_path / "plan.toml"
    path.write_text('notebook = "n"\njobs = 2\n[grid]\na = [1, 2]')
    assert read_plan(str(path)) == {
        "notebook": "n",
        "jobs": 2,
        "grid": {"a": [1, 2]},
        "parameters": {},
    }
    path.write_text('notebook = "n"\n[grids]\na = [1]')
    with pytest.raises(ValueError, match='Did you mean "grid"'):
        read_plan(str(path))


@pytest.mark.slow
def test_point_past_its_time_limit(toy, tmp_path):
    table = wb.sweep(toy, {"x": [3, 1]}, {"wait": tmp_path}, out=tmp_path / "out", timeout=8)
    assert table["status"].tolist() == ["timeout", "ok"]


@pytest.mark.slow
@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGKILL])
def test_interrupted_sweep_resumes(toy, tmp_path, how):
    notes = tmp_path / "notes.txt"
    notes.touch()
    line = [sys.executable, "-m", "workbench", "sweep", toy, "-g", "x=1,3,4", "--out", tmp_path]
    line += ["-p", "notes", notes, "-p", "wait", tmp_path]
    with subprocess.Popen(line, preexec_fn=lambda: signal.signal(2, signal.SIG_DFL)) as process:
        wait_until(lambda: "3" in notes.read_text())
        process.send_signal(how)
    assert pd.read_csv(tmp_path / "sweep.csv")["status"].tolist() == ["ok", "not run", "not run"]
    (tmp_path / "go").touch()
    subprocess.run(line, check=True)
    assert notes.read_text().split() == ["1", "3", "3", "4"]
    assert pd.read_csv(tmp_path / "sweep.csv")["y"].tolist() == [10, 30, 40]
