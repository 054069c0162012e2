"""A run is ``ok`` only if every cell ran, and none of its processes outlives it."""

import os
import signal
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from types import SimpleNamespace

import psutil
import pytest

import workbench as wb
from tests.runs.test_sweep import BODY, PARAMETERS, wait_until

# The kernel and two joblib workers ignore SIGTERM, create PID.pid files and then block.
BLOCKING_BODY = """import joblib, os, signal, time
def block(seconds):
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    open(f"{wait}/{os.getpid()}.pid", "w").close()
    time.sleep(seconds)
block(0)
joblib.Parallel(2)(joblib.delayed(block)(100) for _ in range(2))
"""


def list_pids(directory):
    return [int(path.stem) for path in directory.glob("*.pid")]


def is_running(pid):
    with suppress(psutil.NoSuchProcess):
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    return False


@pytest.mark.parametrize("statement", ["sys.exit(0)", "os._exit(0)"])
def test_early_exit_is_a_failure(write_notebook, tmp_path, statement):
    notebook = write_notebook("toy", PARAMETERS, f"{BODY}import sys\n{statement}")
    table = wb.sweep(notebook, {"x": [1]}, out=tmp_path / "out")
    assert table["status"].tolist() == ["failed"]
    assert not list(tmp_path.rglob("metrics.json"))


def test_timeout_ends_processes_that_ignore_sigterm(write_notebook, tmp_path, monkeypatch):
    def read_clock():
        return time.perf_counter() + 1000 * (len(list_pids(tmp_path)) == 3)

    monkeypatch.setattr("workbench.runs._kernel.time", SimpleNamespace(perf_counter=read_clock))
    notebook = write_notebook("toy", PARAMETERS, BLOCKING_BODY + BODY)
    table = wb.sweep(notebook, {"x": [1]}, {"wait": tmp_path}, out=tmp_path / "out", timeout=500)
    assert table["status"].tolist() == ["timeout"]
    assert table["seconds"][0] < 1090  # the workers did not sleep to the end
    assert [is_running(pid) for pid in list_pids(tmp_path)] == [False] * 3


@pytest.mark.slow
@pytest.mark.parametrize("target", ["runner", "kernel"])
def test_kill_ends_the_kernel_and_its_workers(write_notebook, tmp_path, target):
    notebook = write_notebook("toy", PARAMETERS, BLOCKING_BODY)
    command = [sys.executable, "-m", "workbench", "sweep", notebook, "-g", "x=1"]
    with subprocess.Popen([*command, "-p", "wait", tmp_path, "--out", tmp_path / "out"]) as runner:
        wait_until(lambda: len(list_pids(tmp_path)) == 3)
        (kernel_pid,) = (p for p in list_pids(tmp_path) if psutil.Process(p).ppid() == runner.pid)
        os.kill(runner.pid if target == "runner" else kernel_pid, signal.SIGKILL)
    wait_until(lambda: not any(map(is_running, list_pids(tmp_path))))


def test_long_temporary_directory_and_braces_in_paths(write_notebook, tmp_path, monkeypatch):
    directory = tmp_path / ("{t}" + "t" * 94)
    directory.mkdir()
    monkeypatch.setenv("TMPDIR", str(directory))
    monkeypatch.setattr(tempfile, "tempdir", None)
    notebook = write_notebook("toy", PARAMETERS, BODY)
    assert wb.sweep(notebook, {"x": [1]}, out=tmp_path / "{out}")["y"].tolist() == [10]
