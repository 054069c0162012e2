"""Each method through Python, the command line and the widgets, on small and large logs."""

import signal
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import workbench as wb
from benchmarks.harness import Table, run_python, time_call
from workbench.datasets.store import fetch
from workbench.explorer._analysis import LoadedLog, run_analysis
from workbench.explorer._methods import METHODS
from workbench.simulate.apartment import simulate_apartment

TIMEOUT_SECONDS = 45


def run_command(*arguments: object) -> None:
    line = [sys.executable, "-m", "workbench", *map(str, arguments)]
    subprocess.run(line, check=True, stdout=subprocess.DEVNULL)


def toggle_value(control: Any) -> None:
    control.value = not control.value if isinstance(control.value, bool) else control.value + 1


def mine_log(log: wb.EventLog, method: str) -> Any:
    analysis = run_analysis(LoadedLog(log, []), [], method, {})
    if analysis.error:
        raise analysis.error
    return analysis.found


def time_interfaces(name: str, path: Path) -> Iterator[dict[str, object]]:
    log = wb.read_events(path)
    explorer = wb.explore(log)
    for key in METHODS:
        explorer.controls.method.value = key
        widgets = explorer.controls.settings[key]
        control = widgets.get("min_count") or widgets["drop_heartbeats"]
        yield {
            "log": name,
            "events": len(log),
            "method": key,
            "Python (s)": time_call(partial(mine_log, log, key), 2)[0],
            "a control (s)": time_call(partial(toggle_value, control), 2)[0],
            "`mine` (s)": time_call(partial(run_command, "mine", path, "--method", key), 1)[0],
        }


def simulate_types(type_count: int, event_count: int = 100_000) -> wb.EventLog:
    """Zipf types that each occur, with log-normal gaps, so that all types share their bursts."""
    rng, weights = np.random.default_rng(2), 1 / (np.arange(type_count) + 5)
    events = rng.choice(type_count, event_count, p=weights / weights.sum())
    events[rng.choice(event_count, type_count, replace=False)] = np.arange(type_count)
    seconds = rng.lognormal(1.5, 2.2, event_count).clip(0, 20_000).cumsum()
    times = pd.Timestamp("2024-01-01") + pd.to_timedelta(seconds, unit="s")
    return wb.EventLog.from_frame(pd.DataFrame({"time": times, "event": events.astype(str)}))


def time_with_limit(call: Any) -> float | str:
    def raise_timeout(*_: Any) -> None:
        raise TimeoutError

    signal.signal(signal.SIGALRM, raise_timeout)
    signal.alarm(TIMEOUT_SECONDS)
    try:
        return time_call(call, 1)[0]
    except TimeoutError:
        return f"over {TIMEOUT_SECONDS}"
    except ValueError:
        return "refused"
    finally:
        signal.alarm(0)


def time_type_counts() -> Table:
    features = {key: partial(mine_log, method=key) for key in METHODS}
    features["SSBE"] = lambda log: wb.SSBE().update(log).patterns()
    features["find_unusual_days"] = wb.find_unusual_days
    features["device_correlation"] = wb.streams.device_correlation
    features["ActiveLeZi, fit and score"] = lambda x: wb.prediction.ActiveLeZi().fit(x).score(x)
    logs = {f"{count:,} types (s)": simulate_types(count) for count in (10, 500, 50_000)}
    rows = [
        {"feature": name} | {k: time_with_limit(partial(call, log)) for k, log in logs.items()}
        for name, call in features.items()
    ]
    method = (
        "Simulated: 100,000 events in eight weeks, whose types share their bursts. From Python."
    )
    return Table("Few and many event types", method, rows)


def run_benchmark() -> Iterator[Table]:
    starts = {
        "`import pandas`": "import pandas",
        "`import workbench`": "import workbench",
        "`import workbench`, then `read_events`": "import workbench; workbench.read_events",
    }
    python = Path(sys.executable)
    rows = [
        {"start": k, "seconds": time_call(partial(run_python, python, v))[0]}
        for k, v in starts.items()
    ]
    rows.append(
        {"start": "`workbench --help`", "seconds": time_call(partial(run_command, "--help"))[0]}
    )
    yield Table("Starting", "A new Python each time.", rows)

    with tempfile.TemporaryDirectory() as directory:
        logs = {"hh103 (real)": fetch("hh103")["casas/hh103.txt"]}
        logs["sepsis (real)"] = fetch("sepsis")["logs/sepsis.csv"]
        logs["100 weeks (simulated)"] = path = Path(directory) / "apartment.csv"
        simulate_apartment(100, random_state=7).log.to_frame().to_csv(path, index=False)
        rows = [row for each in logs.items() for row in time_interfaces(*each)]
    method = (
        "The explorer's first settings. A control is timed until its table and plot are made, "
        "without the browser. `workbench mine` includes starting Python and reading the file."
    )
    yield Table("Python, widgets and the command line", method, rows)
    yield time_type_counts()
