"""T-patterns: false links and power, a building beside a per-pair loop, and beside tpattern."""

import json
import tempfile
import time
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from itertools import permutations
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from scipy.stats import kstest
from sklearn.mixture import GaussianMixture

import workbench as wb
from benchmarks.harness import Table, install_peer, measure_peak_megabytes, run_python, time_call
from workbench.datasets.source import choose_source
from workbench.datasets.store import fetch
from workbench.experiments.alarm_graph import DATA_SETS, load_network
from workbench.simulate.building import simulate_building
from workbench.simulate.independent import KINDS, Planted, simulate_independent
from workbench.utils import TooManyPatterns

SEEDS = range(5000, 5010)
LINKS = [Planted("S0", "S1", 3, 0.5, 0.3), Planted("S2", "S3", 60, 10, 0.3)]
THEME = {"worldcup_goals": "15, 3", "worldcup_nongoals": "64, 23"}
PEER = """
import json, time, tpattern
start = time.perf_counter()
observations = tpattern.read_table({path!r}, time_unit="ms")
found = tpattern.Engine(observations, tpattern.Config(freq_exclude={frequent})).detect()
seconds = time.perf_counter() - start
leaves = lambda p: [p.event] if p.is_terminal else leaves(p.left) + leaves(p.right)
print(json.dumps([seconds, [leaves(p) for p in found if not p.is_terminal]]))
"""


def score_seed(kind: str, seed: int) -> dict[str, Any]:
    log = simulate_independent(kind, random_state=seed)
    planted = wb.t_patterns(simulate_independent(kind, LINKS, random_state=seed), 300, alpha=0.05)
    linked = set(map(frozenset, planted.pairs()[["source", "target"]].to_numpy()))
    short, long = (frozenset(link[:2]) for link in LINKS)
    paper = wb.t_patterns(log, 300, method="gmm", alpha=0.05, bonferroni=True, max_length=2)
    return {
        "kind": kind,
        "any false link": len(wb.t_patterns(log, 300, alpha=0.05)) > 0,
        "the same, gmm with Bonferroni": len(paper) > 0,
        "finds 3 s": short in linked,
        "finds 60 s": long in linked,
        "false link beside those": bool(linked - {short, long}),
    }


def measure_calibration() -> Table:
    runs = pd.DataFrame(Parallel(-1)(delayed(score_seed)(k, s) for k in KINDS for s in SEEDS))
    both = pd.concat([runs, runs.assign(kind=f"all {len(runs)} logs")])
    method = (
        f"Simulated: {len(SEEDS)} logs of each kind, of eight independent sensors over a week, at "
        "`alpha=0.05` and a horizon of 300 s. Figures are shares of logs. For the last three "
        "columns two links are planted, in which 30% of one sensor's events bring another's after "
        "3 ± 0.5 s and 60 ± 10 s. A short case lasts 40 s, so it can't hold the longer lag, and "
        "its sensors each fire every second or two."
    )
    rows = both.groupby("kind", sort=False).mean().reset_index().to_dict("records")
    return Table("False links and power", method, rows)


def time_loop(log: wb.EventLog, sample: int = 150) -> float:
    """The paper's test and fit, pair by pair: timed on a sample of pairs, and scaled to all."""
    trains = [each.to_numpy() for _, each in pd.Series(log.times / 1e6).groupby(log.events.codes)]
    pairs = list(permutations(trains, 2))
    start = time.perf_counter()
    for index in np.random.default_rng(0).permutation(len(pairs))[:sample]:
        a, b = pairs[index]
        following = np.searchsorted(b, a, "right")
        inside = (following > 0) & (following < len(b))
        lags = b[following[inside]] - a[inside]
        if kstest(lags / np.diff(b)[following[inside] - 1], "uniform").pvalue < 0.005:
            GaussianMixture(2, random_state=0).fit(lags[lags <= 300][:5000, None])
    return (time.perf_counter() - start) * len(pairs) / sample


def time_building() -> Table:
    log = simulate_building(84, random_state=7).log[:4_500_000]
    loop, rows = time_loop(log), []
    with tempfile.TemporaryDirectory() as directory:
        path = str(Path(directory, "building.parquet"))
        log.to_frame().to_parquet(path)
        for options in ({}, {"method": "gmm"}, {"n_jobs": 2}):
            mine_file = partial(wb.t_patterns, horizon=300, max_length=2, **options)
            seconds, found = time_call(partial(mine_file, log), 2)
            code = f"wb.t_patterns(wb.read_events({path!r}), 300, max_length=2, **{options})"
            row = {
                "call": ", ".join(f"{k}={v!r}" for k, v in options.items()) or "default",
                "pairs": len(found),
                "ours (s)": seconds,
                "loop (s)": loop,
                "times as fast": loop / seconds,
                "peak MB": measure_peak_megabytes(f"import workbench as wb\n{code}"),
                "time ratio to a tenth": seconds / time_call(partial(mine_file, log[:450_000]))[0],
            }
            rows.append(row)
    method = (
        "Simulated: 4.5 million events of 154 sensors, and a horizon of 300 s. The loop calls "
        "`searchsorted`, `kstest` and, where that rejects, `GaussianMixture` on at most 5,000 "
        "lags. It is timed on 150 random pairs. No call samples the events."
    )
    return Table("All pairs of a building", method, rows)


def time_limits() -> Table:
    rows = []
    for type_count in (50, 2000):
        log = simulate_independent(sensors=type_count, per_day=100_000 / 8 / type_count)
        seconds = time_call(partial(wb.t_patterns, log), 1)[0]
        rows.append({"call": f"t_patterns, {type_count} types", "seconds": seconds})
    rows[1]["ratio to 50 types"] = rows[1]["seconds"] / rows[0]["seconds"]
    home, start = wb.read_events(*fetch("tm000").values()), time.perf_counter()
    with suppress(TooManyPatterns):
        wb.t_patterns(home, method="exhaustive")
    rows.append(
        {"call": "exhaustive on tm000, to its error", "seconds": time.perf_counter() - start}
    )
    for name in DATA_SETS:
        log = load_network(choose_source(name)).log
        seconds = time_call(partial(wb.find_direct_links, log), 1)[0]
        rows.append({"call": f"find_direct_links, {name}", "seconds": seconds})
    method = (
        "The first two logs are simulated, with about 100,000 independent events in a week. "
        "The alarms' devices are pooled. All arguments are the defaults."
    )
    return Table("Many types, a refusal, and direct links", method, rows)


def time_football() -> Table:
    python, rows = install_peer("tpattern", "tpattern==0.1.14"), []
    files = {Path(name).stem: str(path) for name, path in fetch("worldcup").items()}

    def mine_file(path: str, frequent: float | None) -> Any:
        log = wb.read_events(path, unit="ms")
        return wb.t_patterns(log, method="exhaustive", exclude_frequent=frequent).to_frame()

    def count_by_depth(patterns: Any) -> str:
        pairs = sum(len(pattern) == 2 for pattern in patterns)
        return f"{pairs}, {len(patterns) - pairs}"

    frequent = 1.5
    for name in THEME:
        seconds, table = time_call(partial(mine_file, files[name], frequent), 5)
        code = PEER.format(path=files[name], frequent=frequent)
        theirs, patterns = json.loads(run_python(python, code))
        row = {
            "data": name,
            "exclude_frequent": str(frequent),
            "ours": count_by_depth(table["pattern"]),
            "tpattern": count_by_depth(patterns),
            "THEME 8": THEME[name],
            "ours (s)": seconds,
            "tpattern (s)": theirs,
            "times as fast": theirs / seconds,
        }
        rows.append(row)
    method = (
        'Real data: `method="exhaustive"` from the file to the table, at α = 0.005 with at least '
        "three occurrences. Counts are of pairs, then of longer patterns. THEME was not run: its "
        "counts are those in tpattern's `examples/reproduce_worldcup.py`."
    )
    return Table("Football, beside tpattern and THEME", method, rows)


def run_benchmark() -> Iterator[Table]:
    yield measure_calibration()
    yield time_building()
    yield time_limits()
    yield time_football()
