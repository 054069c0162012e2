"""The package works when installed outside the checkout, and writes nothing into itself."""

import json
import os
import shutil
import site
import subprocess
import sys
from pathlib import Path

import pytest

from tests.explorer.test_browser import launch_jupyter_lab

pytestmark = pytest.mark.slow
ROOT = Path(__file__).parents[1]


def run_command(*line, cwd=None):
    return subprocess.run(line, cwd=cwd, check=True, stdout=subprocess.PIPE, text=True).stdout


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    """A git repository of the working tree as it is now."""
    copy = tmp_path_factory.mktemp("repository")
    for directory in ("workbench", "notebooks", "data_manifests"):
        shutil.copytree(
            ROOT / directory, copy / directory, ignore=shutil.ignore_patterns("__pycache__")
        )
    for file in ("pyproject.toml", "README.md"):
        shutil.copy(ROOT / file, copy)
    run_command("git", "init", "--quiet", cwd=copy)
    run_command("git", "add", ".", cwd=copy)
    run_command(
        "git", "-c", "user.name=test", "-c", "user.email=test", "commit", "-qm", "Test", cwd=copy
    )
    return copy


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_installed_outside_the_checkout(repository, source, tmp_path, monkeypatch):
    pytest.importorskip("hatchling")
    monkeypatch.delenv("PYTHONPATH", raising=False)
    pip, offline = [sys.executable, "-m", "pip", "--quiet"], ["--no-deps", "--no-build-isolation"]
    target = f"git+{repository.as_uri()}"
    if source == "wheel":
        run_command(*pip, "wheel", *offline, "--wheel-dir", tmp_path, repository)
        (target,) = tmp_path.glob("*.whl")
    run_command(sys.executable, "-m", "venv", "--without-pip", tmp_path / "env")
    python = tmp_path / "env/bin/python"
    (packages,) = tmp_path.glob("env/lib/*/site-packages")
    # The dependencies are borrowed. Their directory's link to the checkout is not followed from
    # here.
    (packages / "borrowed.pth").write_text(site.getsitepackages()[0])
    run_command(python, *pip[1:], "install", *offline, "--ignore-installed", target, cwd=tmp_path)
    monkeypatch.setenv("JUPYTER_PATH", str(Path(sys.prefix) / "share/jupyter"))
    monkeypatch.setenv("JUPYTERLAB_DIR", str(Path(sys.prefix) / "share/jupyter/lab"))
    monkeypatch.setenv("PYTHONDONTWRITEBYTECODE", "1")
    monkeypatch.setenv("WORKBENCH_DATA", os.devnull)
    before = {path: path.stat().st_mtime for path in packages.rglob("*")}

    work, command = tmp_path / "work", python.with_name("workbench")
    work.mkdir()
    assert str(packages) in run_command(
        python, "-c", "import workbench; print(workbench)", cwd=work
    )
    assert "mit" in run_command(command, "data", "list", cwd=work)
    run_command(command, "reproduce", "redd_streams", "-p", "size", "small", cwd=work)
    summary = json.loads((work / "results/redd_streams/metrics.json").read_text())
    assert summary["data"]["real"] is False
    assert (work / "results/redd_streams/redd_streams.html").is_file()
    run_command(command, "notebooks", cwd=work)
    assert len(list(work.glob("notebooks/*"))) == len(list(ROOT.glob("notebooks/*.ipynb")))
    with launch_jupyter_lab(work, python=python):
        assert (work / "workbench-explore.ipynb").is_file()
    assert {path: path.stat().st_mtime for path in packages.rglob("*")} == before
