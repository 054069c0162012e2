"""Summaries beside GoKrimp, and the speed and error rates of the comparisons. SPMF needs Java.

``python -m benchmarks.stats`` prints the timings alone.
"""

import subprocess
import sys
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from joblib import Parallel, delayed

import workbench as wb
from benchmarks.harness import Table, install_peer, run_python, time_call
from benchmarks.sequential import PEER_REQUIREMENTS
from tests.sequential.planted import plant_patterns
from workbench.datasets.store import fetch
from workbench.simulate import simulate_independent

PLANTING_FIELDS = ("item_count", "sequence_count", "length", "pattern_count", "usage")
PLANTINGS = [
    ((1000, 1, 7500, 50, 10), 0.1),
    ((100, 500, 20, 20, 50), 0.3),
    ((50, 500, 20, 10, 100), 0.6),
    ((20, 300, 30, 10, 60), 0.3),
    ((10, 300, 30, 4, 60), 0.2),
    ((100, 500, 20, 0, 0), 0),
    ((5, 500, 20, 0, 0), 0),
]
INDEPENDENT_KINDS = ("steady", "bursts", "on and off", "office hours", "short cases", "outages")


def time_summaries() -> Table:
    path = fetch("jmlr")["sequences/jmlr.txt"]
    python = install_peer("sequential", *PEER_REQUIREMENTS)
    jar = next(python.parents[1].rglob("spmf.jar"))
    with tempfile.TemporaryDirectory() as directory:
        output = Path(directory) / "out.txt"
        command = ["java", "-jar", jar, "run", "GoKrimp", path, output, ""]
        peer_seconds, _ = time_call(
            partial(subprocess.run, command, check=True, capture_output=True)
        )
        peer_count = len(output.read_text().splitlines())
    seconds, found = time_call(lambda: wb.summarize_sequences(wb.read_sequences(path)))
    code = f"import workbench as wb; wb.summarize_sequences(wb.read_sequences({str(path)!r}))"
    process_seconds, _ = time_call(lambda: run_python(Path(sys.executable), code))
    rows = [
        {"Program": name, "Patterns": count, "Seconds": own, "Speed-up": peer_seconds / own}
        for name, count, own in [
            ("GoKrimp", peer_count, peer_seconds),
            ("summarize_sequences", len(found), seconds),
            ("The same, with Python's start", len(found), process_seconds),
        ]
    ]
    return Table(
        "Summaries beside GoKrimp", "The JMLR abstracts, from the file to the table.", rows
    )


def time_summary_scaling() -> Table:
    sepsis = wb.read_events(fetch("sepsis")["logs/sepsis.csv"]).sequences(by="case")
    abstracts = wb.read_sequences(fetch("jmlr")["sequences/jmlr.txt"])
    options = {"item_count": 100, "length": 20, "pattern_count": 20, "gap_probability": 0.3}
    databases = {
        "JMLR, a tenth and all": [abstracts[::10], abstracts],
        "Sepsis, a tenth and all": [sepsis[::10], sepsis],
        "Simulated": [
            plant_patterns(sequence_count=count, usage=count // 10, **options)[0]
            for count in (3000, 30_000)
        ],
    }
    rows = []
    for name, pair in databases.items():
        small, large = (time_call(partial(wb.summarize_sequences, db))[0] for db in pair)
        rows.append(
            {"Data": name, "Items": len(pair[1].codes), "Seconds": large, "Ratio": large / small}
        )
    return Table(
        "Summaries of ten times the data", "The ratio is to a tenth of the sequences.", rows
    )


def time_group_comparison() -> Table:
    rng = np.random.default_rng(0)
    db = wb.Sequences.from_lists(rng.integers(22, size=(10_000, 20)).tolist())
    found = wb.sequential_patterns(db, top_k=10_000, max_length=3)
    groups = pd.Series(rng.integers(2, size=len(db)))
    seconds, _ = time_call(lambda: wb.compare_groups(found, groups, n_permutations=1000))
    rows = [{"Patterns": len(found), "Cases": len(db), "Permutations": 1000, "Seconds": seconds}]
    return Table("Comparing groups", "Simulated sequences of 20 items; matching included.", rows)


def measure_recovery() -> Table:
    rows = []
    for values, gap_probability in PLANTINGS:
        options = dict(zip(PLANTING_FIELDS, values, strict=True), gap_probability=gap_probability)
        counts = np.zeros(3, int)
        for seed in range(100, 105):
            db, planted = plant_patterns(seed=seed, **options)
            patterns = set(wb.summarize_sequences(db).to_frame()["pattern"])
            counts += len(planted), len(planted & patterns), len(patterns - planted)
        rows.append(
            options | dict(zip(("Planted", "Exact", "Other rows"), counts.tolist(), strict=True))
        )
    return Table("Planted patterns", "Simulated: 3 to 7 items each, summed over five seeds.", rows)


def read_football() -> wb.EventLog:
    frame = pd.concat(map(pd.read_csv, fetch("worldcup").values()))
    columns = {"time": "start", "case": "observation", "case_start": "obs_start"}
    return wb.EventLog.from_frame(frame, case_end="obs_end", unit="ms", **columns)


def measure_group_level(run_count: int = 200) -> Table:
    logs = {
        "Sepsis": wb.read_events(fetch("sepsis")["logs/sepsis.csv"]),
        "Football": read_football(),
    }
    rows = []
    for name, log in logs.items():
        db, rng = log.sequences(by="case"), np.random.default_rng(0)
        found, finding_count = wb.sequential_patterns(db, 0.05, max_length=3), 0
        for seed in range(run_count):
            groups = pd.Series(rng.random(len(db)) < 0.5, db.ids)
            table = wb.compare_groups(found, groups, random_state=seed).to_frame()
            finding_count += bool(table["p_value"].min() <= 0.05)
        rows.append(
            {
                "Data": name,
                "Patterns": len(found),
                "Runs": run_count,
                "With a finding": finding_count,
            }
        )
    method = "Real logs, with each case in one of two groups at random. A finding is p ≤ 0.05."
    return Table("False differences between groups", method, rows)


def mine_pairs(log: wb.EventLog) -> Any:
    return wb.StrPMiner(2).update(log).patterns(min_count=5, cross_device=True)


def count_false_findings(kind: str, run_count: int) -> dict[str, Any]:
    row: dict[str, Any] = {"Log": kind, "Runs": run_count, "auto": 0, "shuffle": 0}
    for seed in range(run_count):
        log = simulate_independent(kind, sensors=4, days=8, per_day=40, random_state=seed)
        for method in ("shuffle", "auto"):
            result = wb.compare_with_surrogates(
                log, mine_pairs, method=method, n_surrogates=19, random_state=seed
            )
            row[method] += bool(result.to_frame()["p_value"].min() <= 0.05)
    return row | {"Choice of auto": result.method}


def measure_surrogate_level(run_count: int = 10) -> Table:
    rows = Parallel(-1)(delayed(count_false_findings)(k, run_count) for k in INDEPENDENT_KINDS)
    method = "Simulated independent sensors, mined for adjacent pairs: the runs with any p ≤ 0.05."
    return Table("False findings against surrogates", method, rows)


def run_timings() -> Iterator[Table]:
    yield time_summaries()
    yield time_summary_scaling()
    yield time_group_comparison()


def run_benchmark() -> Iterator[Table]:
    yield from run_timings()
    yield measure_recovery()
    yield measure_group_level()
    yield measure_surrogate_level()


if __name__ == "__main__":
    for table in run_timings():
        print(table.title, pd.DataFrame(table.rows).round(2), sep="\n", flush=True)
