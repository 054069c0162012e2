"""The input files of the manual's examples."""

import shutil

import pytest


@pytest.fixture(autouse=True)
def _study_log(request, real_file):
    """``study.md`` reads ``sepsis.csv`` in the working directory, and writes its results there."""
    if request.node.path.name == "study.md":
        directory = request.getfixturevalue("tmp_path")
        shutil.copy(real_file("logs/sepsis.csv"), directory)
        request.getfixturevalue("monkeypatch").chdir(directory)
