"""Reading a large CSV and awkward shapes beside pandas, and making a log of a large frame."""

import json
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import workbench as wb
from benchmarks.harness import Table, measure_peak_megabytes, time_call


def simulate_table(rows: int) -> Any:
    """Fifty sensors that switch every few seconds."""
    rng = np.random.default_rng(0)
    milliseconds = 1_700_000_000_000 + np.cumsum(rng.integers(1, 9000, rows))
    sensors = pd.Categorical.from_codes(rng.integers(0, 50, rows), [f"M{n:03}" for n in range(50)])
    states = pd.Categorical.from_codes(rng.integers(0, 2, rows), ["OFF", "ON"])
    return pd.DataFrame({"time": milliseconds.view("M8[ms]"), "event": sensors, "value": states})


def time_csv_reading(directory: Path, rows: int) -> Iterator[dict[str, Any]]:
    iso = simulate_table(rows).astype({"time": "str"})
    text = iso["time"].iloc[: rows // 5].str
    day_first = text[8:10] + "/" + text[5:7] + "/" + text[:4] + text[10:19]
    files = {
        "ISO": (iso, {}),
        "ISO in UTC": (iso.assign(time=iso["time"].str.replace(" ", "T") + "Z"), {}),
        "day first": (iso.iloc[: rows // 5].assign(time=day_first), {"dayfirst": True}),
    }
    path = directory / "log.csv"
    for time_format, (frame, options) in files.items():
        frame.to_csv(path, index=False)
        theirs, table = time_call(partial(pd.read_csv, path, parse_dates=["time"], **options))
        ours, log = time_call(partial(wb.read_events, path))
        if not np.array_equal(log.times, pd.DatetimeIndex(table["time"]).as_unit("us").asi8):
            raise AssertionError(f"The times differ from pandas' ({time_format}).")
        peak = measure_peak_megabytes(f"import workbench as wb; wb.read_events({str(path)!r})")
        yield {
            "dates": time_format,
            "events": len(log),
            "seconds": ours,
            "pandas, seconds": theirs,
            "ratio": ours / theirs,
            "peak MB": peak,
        }


def time_awkward_shapes(directory: Path) -> Iterator[dict[str, Any]]:
    table = simulate_table(20_000).astype({"time": "str"})
    records = ({"time": n, "event": f"s{n % 20}", f"key{n % 1000}": n} for n in range(150_000))
    (directory / "sparse.jsonl").write_text("".join(json.dumps(each) + "\n" for each in records))
    wide = pd.DataFrame(np.random.default_rng(0).integers(0, 500, (100, 1000))).add_prefix("meter")
    wide.set_index(table["time"][:100]).to_csv(directory / "wide.csv")
    table.to_excel(directory / "log.xlsx", index=False)
    (directory / "small").mkdir()
    for start in range(0, len(table), 20):
        table[start : start + 20].to_csv(directory / f"small/{start}.csv", index=False)

    def decode_lines(path: Path) -> list[Any]:
        return [json.loads(line) for line in path.read_text().splitlines()]

    def concatenate_files(path: Path) -> Any:
        return pd.concat(pd.read_csv(file, parse_dates=["time"]) for file in path.iterdir())

    for shape, name, baseline, read_baseline in (
        ("JSON Lines with 1,000 rare keys", "sparse.jsonl", "`json.loads`", decode_lines),
        (
            "100 rows of 1,000 meters",
            "wide.csv",
            "`read_csv`, `stack`",
            lambda path: pd.read_csv(path, index_col=0).stack(),
        ),
        ("1,000 files of 20 rows", "small", "`read_csv`, `concat`", concatenate_files),
        ("A workbook", "log.xlsx", "openpyxl", partial(pd.read_excel, engine="openpyxl")),
    ):
        ours, log = time_call(partial(wb.read_events, directory / name))
        theirs, rows = time_call(partial(read_baseline, directory / name))
        if len(log) != len(rows):
            raise AssertionError(f"The row counts differ ({shape}).")
        yield {
            "input": shape,
            "events": len(log),
            "seconds": ours,
            "baseline": baseline,
            "baseline, seconds": theirs,
            "ratio": ours / theirs,
        }


def run_benchmark(rows: int = 5_000_000) -> Iterator[Table]:
    with tempfile.TemporaryDirectory() as directory:
        method = (
            "Simulated. `read_events(path)` beside `pandas.read_csv(path, parse_dates=...)`; the "
            "target is a ratio of at most 1.5. Memory is that of a new Python, imports included."
        )
        yield Table("Reading a large CSV", method, list(time_csv_reading(Path(directory), rows)))
        method = "Simulated. `read_events(path)` beside a baseline that only loads the cells."
        yield Table("Reading other shapes", method, list(time_awkward_shapes(Path(directory))))
    frame = simulate_table(rows)
    numbers = frame.assign(time=np.arange(rows), event=frame["event"].cat.codes.astype(int))
    frames = {"datetimes and categoricals": frame, "integers": numbers.drop(columns="value")}
    results = [
        {
            "columns": name,
            "events": rows,
            "seconds": time_call(partial(wb.EventLog.from_frame, it))[0],
        }
        for name, it in frames.items()
    ]
    yield Table("A log from a frame", "Simulated. `EventLog.from_frame(frame)`.", results)
