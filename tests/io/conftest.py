from pathlib import Path

import pytest

import workbench as wb


@pytest.fixture
def saved(tmp_path):
    def save_file(content, name="home.csv"):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return tmp_path / name

    return save_file


@pytest.fixture
def rows(saved):
    """The log in a text, as one string for each row."""

    def read_rows(content, **options):
        frame = wb.read_events(saved(content), **options).to_frame().astype(object).fillna("-")
        return ["|".join(map(str, row)) for row in frame.to_numpy()]

    return read_rows


@pytest.fixture
def case_file():
    """A small file in another tool's format, made for these tests."""
    return (Path(__file__).parent / "cases").joinpath
