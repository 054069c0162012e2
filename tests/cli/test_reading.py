"""Each remedy that a reader's error suggests is followed, in Python and on the command line."""

import io
import re
import shlex
import sys

import pytest

import workbench as wb
from workbench.cli import _logs
from workbench.cli._main import main
from workbench.cli._reading import read_log

TARIFFS = "time,fan,oven,tariff\n" + "".join(f"{n},1,{n % 7},t{n // 20}\n" for n in range(40))
# Each file, and the value for a remedy that names only the argument.
AMBIGUOUS = [
    ("time,event\n03/04/2024,a\n", None),
    ("time,event\n10:05,a\n", None),
    ("time,event\n23:59:50,a\n00:00:10,a\n", None),
    ("time,event\n45364.41667,a\n", None),
    ('time,event\n"1,250",a\n', None),
    ("time,event\n5,a\n1700000000,a\n", {"unit": "s"}),
    ("time,event\n24-03-13 10:00:00,a\n24-03-14 10:00:00,a\n", None),
    ("time,event\n2024-01-01T10:00:00Z,a\n2024-01-01T11:00:00,a\n", {"tz": "UTC"}),
    ("time,event\n2024-01-01 10:00 CST,a\n", {"tz": "America/Chicago"}),
    ("Date,Time,event\n081109,203615,a\n", None),
    ("date,time,event\n2024-01-01,5,a\n2024-01-02,3,a\n", None),
    ("born,seen,time,event\n2020-01-01,2024-01-02,10:00:00,a\n", None),
    ("start,end,event\n2,1,a\n", None),
    ("case,time,event,obs_end\nx,5,a,3\n", None),
    ("time,who,what\n1,a,b\n", None),
    ("time,event,event\n1,a,b\n", None),
    ("0,5,a\n1,7,b\n2,9,a\n", {"time": 1, "event": 2}),
    ("alarm_id,device_id,start\n1,5,0\n2,5,1\n1,6,2\n", None),
    ("time,subject,behavior\n1,Ann,run\n2,Bo,sit\n3,Ann,sit\n", None),
    ("session,subject,time,event\n1,x,1,a\n1,x,2,a\n1,y,1,a\n2,x,1,a\n", None),
    ("time,event,participant\n1,a,x\n2,a,\n3,a,y\n", None),
    ("time,event,trial\n1,a,1\n2,b,1\n1,a,2\n", None),
    ("fan,oven\n1,2\n3,4\n", {"step": 3}),
    (TARIFFS, None),
    ('<log><trace><event><string key="concept:name" value="a"/></event></trace></log>', None),
]
KEYWORD = re.compile(r'\b\w+=(?:"[^"]*"|\[[^\]]*\]|\w+)')
FLAGS = re.compile(r'(?:--[\w-]+=(?:"[^"]*"|\w+) ?)+')


def list_remedies(message, pattern):
    """Return the complete arguments in a message, and one for each choice that it lists."""
    if choices := re.search(r"Give (\S+=), one of: (.*)\.", message):
        return [choices[1] + choice for choice in choices[2].split(", ")]
    return pattern.findall(message)


@pytest.fixture
def run_mine(tmp_path, monkeypatch):
    """Run the command up to reading, and return the log."""
    monkeypatch.chdir(tmp_path)
    logs = []
    monkeypatch.setattr(
        _logs, "_run_method", lambda file, *rest: logs.append(read_log(file, rest[-1]))
    )

    def run_command(content, flags=""):
        (tmp_path / "a.csv").write_text(content)
        monkeypatch.setattr(sys, "argv", ["workbench", "mine", "a.csv", *shlex.split(flags)])
        main()
        return logs.pop()

    return run_command


@pytest.mark.parametrize(("content", "values"), AMBIGUOUS, ids=range(len(AMBIGUOUS)))
def test_every_remedy_works(run_mine, content, values):
    with pytest.raises(SystemExit) as exit_info:
        run_mine(content)
    with pytest.raises(ValueError, match="=") as error_info:
        wb.read_events("a.csv")
    if values:
        assert f"--{next(iter(values))}=" in exit_info.value.code
        remedies = [(values, " ".join(f"--{name}={value}" for name, value in values.items()))]
    else:
        keywords = [eval(f"dict({text})") for text in list_remedies(str(error_info.value), KEYWORD)]
        remedies = list(zip(keywords, list_remedies(exit_info.value.code, FLAGS), strict=True))
    assert remedies
    for options, flags in remedies:
        expected = wb.read_events("a.csv", **options).to_frame()
        assert len(expected) > 0
        assert run_mine(content, flags).to_frame().equals(expected)


def test_columns_are_joined_and_roles_left_empty(run_mine):
    flags = r"--event zone --event number --value false --sep '\t'"
    log = run_mine("time\tzone\tnumber\tstate\n1\tS\t7\tON\n", flags)
    assert log.to_frame().to_numpy().tolist() == [[1, "S 7"]]


def test_output_survives_a_cp1252_pipe(tmp_path, monkeypatch):
    rows = "".join(f"{case},1,é\n{case},2,门\n" for case in range(5))
    (tmp_path / "a.csv").write_text("case,time,event\n" + rows, "utf-8")
    pipe = io.TextIOWrapper(io.BytesIO(), "cp1252", write_through=True)
    monkeypatch.setattr(sys, "stdout", pipe)
    monkeypatch.setattr(
        sys, "argv", ["workbench", "mine", str(tmp_path / "a.csv"), "--method=sequences"]
    )
    main()
    assert r"é -> \u95e8" in pipe.buffer.getvalue().decode("cp1252")
