import json
import subprocess
import sys

import pandas as pd
import pytest

import workbench as wb
from workbench.cli._main import main
from workbench.explorer._methods import METHODS
from workbench.simulate.apartment import simulate_apartment


@pytest.fixture
def mine(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    simulate_apartment(weeks=1).log.to_frame().to_csv("home.csv", index=False)
    (tmp_path / "dates.csv").write_text("time,event\n03/04/2024,a\n")

    def run_command(line):
        monkeypatch.setattr(sys, "argv", ["workbench", "mine", *line.split()])
        main()

    return run_command


@pytest.mark.parametrize("method", METHODS)
def test_it_gives_the_explorers_table(mine, tmp_path, method):
    mine(f"home.csv --method {method} --out a.json")
    mine(f"home.csv --method {method} --out a.csv")
    explorer = wb.explore("home.csv")
    explorer.controls.method.value = method
    assert pd.read_csv("a.csv")["pattern"].tolist() == explorer.found.readable()["pattern"].tolist()
    rows = json.loads((tmp_path / "a.json").read_text())
    assert [row["count"] for row in rows] == explorer.found.to_frame()["count"].tolist()
    assert isinstance(rows[0]["pattern"], list)


@pytest.mark.parametrize(
    "options",
    [
        "--method sequences --groups arm --adjust-length --n-permutations 99",
        "--method summary --groups arm",
        "--method stream --surrogates auto --n-surrogates 19 --onsets",
    ],
)
def test_comparisons_print_python_that_gives_their_table(mine, capsys, options):
    rows = [
        (case, time, event, case % 2)
        for case in range(40)
        for time, event in enumerate("abc" if case % 2 else "cda")
    ]
    pd.DataFrame(rows, columns=["case", "time", "event", "arm"]).to_csv("arms.csv", index=False)
    mine(f"arms.csv {options} --out a.csv")
    lines = capsys.readouterr().out.splitlines()
    variables = {"wb": wb, "log": wb.read_events("arms.csv")}
    exec("\n".join(line[4:] for line in lines if line[:4] in (">>> ", "... ")), variables)
    table = pd.read_csv("a.csv")
    pd.testing.assert_frame_equal(table, variables["found"].readable(), check_dtype=False)
    assert table["p_value"][0] <= 0.05


def test_routines_print_their_changes(mine, capsys):
    mine("home.csv --method routines")
    assert ">>> routines.changes()" in capsys.readouterr().out


def test_summary_of_the_log_is_printed_before_the_search(mine, capsys):
    with pytest.raises(SystemExit, match="not a duration"):
        mine("home.csv --horizon soon")
    assert repr(wb.read_events("home.csv")) in capsys.readouterr().out


def test_threshold_lifts_the_default_limit_on_rows(mine, capsys):
    mine("home.csv --method stream --min-count 2")
    assert "top_k" not in capsys.readouterr().out
    mine("dates.csv --dayfirst")
    assert "2024-04-03" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("nothing.csv", "nothing.csv"),
        ("dates.csv", "--dayfirst"),
        ("home.csv --method sequenses", 'Did you mean "sequences"'),
        ("home.csv --method stream --horizon 5", "--horizon does not apply"),
        ("home.csv --groups arm", "has no cases"),
        ("home.csv --strata arm", "--strata requires --groups"),
        ("home.csv --groups arm --surrogates auto", "not both"),
        ("home.csv --surrogates rotation", 'Did you mean "rotate"'),
        ("home.csv --alpha high", "not a valid float"),
        ("home.csv --out a.xlsx", ".csv"),
        ("home.csv --out home.csv", "would overwrite"),
        ("home.csv --out no/a.csv", "directory does not exist"),
    ],
)
def test_invalid_input_prints_one_error_line(mine, line, message):
    with pytest.raises(SystemExit) as caught:
        mine(line)
    assert message in caught.value.code
    assert "\n" not in caught.value.code


def test_help_imports_nothing_heavy():
    code = "import sys, workbench.cli._main; print({'numpy', 'pandas'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"


@pytest.mark.parametrize("output", ["logs/b.csv", "link.csv"])
def test_out_cannot_overwrite_a_file_of_the_input_directory(mine, tmp_path, output):
    (tmp_path / "logs").mkdir()
    (tmp_path / "logs/b.csv").write_text("time,event\n1,a\n")
    (tmp_path / "link.csv").symlink_to("logs/b.csv")
    with pytest.raises(SystemExit, match="would overwrite"):
        mine(f"logs --out {output}")
    assert (tmp_path / "logs/b.csv").read_text() == "time,event\n1,a\n"


@pytest.mark.parametrize(
    ("options", "arguments"),
    [("", {}), ("--search gmm --max-length 2", {"method": "gmm", "max_length": 2})],
)
def test_t_pattern_defaults_are_the_librarys(mine, capsys, options, arguments):
    mine(f"home.csv {options}")
    assert repr(wb.t_patterns(wb.read_events("home.csv"), **arguments)) in capsys.readouterr().out
