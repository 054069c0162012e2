"""The published Table 2, and counts of true and spurious T-patterns among triplets of sensors."""

from collections.abc import Iterable, Sequence
from itertools import permutations, product
from typing import Any

import numpy as np
import pandas as pd
from joblib import Parallel, delayed

from workbench.events._log import EventLog
from workbench.experiments._merl import add_reverse_edges
from workbench.simulate.building import simulate_triplets
from workbench.tpatterns._greedy import MAX_CELLS
from workbench.tpatterns._mine import t_patterns
from workbench.tpatterns._published import estimate_test_count

Triplets = Sequence[Sequence[str]]
PAPER_METHODS = {"SITPat": "shrinking", "TTPat": "tree", "GMMTPat": "gmm"}
COLUMNS: dict[str, dict[str, Any]] = {
    name + " + Bonferroni" * corrected: {"method": method, "bonferroni": corrected}
    for corrected in (False, True)
    for name, method in PAPER_METHODS.items()
}
TABLE_2 = pd.DataFrame(
    {
        "spurious": [111.6, 86.6, 1.4, 0, 2.0, 0],
        "correct": [85.8, 94.2, 47.6, 61.2, 74.8, 37.6],
        "missed": [29.2, 20.8, 67.4, 53.8, 40.2, 77.4],
        "gray": [30.2, 31.8, 6.6, 17.2, 20.4, 3.4],
        "recall": np.divide([85.8, 94.2, 47.6, 61.2, 74.8, 37.6], 115),
        "tests run": [462_910, 17_180, 690, 363_740, 12_790, 635],
        "tests expected": [405_000, 14_812, 900] * 2,
    },
    index=pd.Index(list(COLUMNS), name="method"),
)


def score_triplets(patterns: Iterable[tuple[str, ...]], triplets: Triplets) -> dict[str, float]:
    """Count distinct patterns. A triplet's six pairs and two walks are true, its others gray.

    >>> score_triplets([("a", "b"), ("a", "c", "b"), ("a", "x")], ["abc", "xyz"])
    {'spurious': 1, 'correct': 1, 'missed': 15, 'gray': 1, 'recall': 0.0625}
    """
    found = set(patterns)
    true = {p for t in triplets for p in (*permutations(t, 2), tuple(t), tuple(t)[::-1])}
    spurious = {p for p in found if not any(set(p) <= set(triplet) for triplet in triplets)}
    return {
        "spurious": len(spurious),
        "correct": len(found & true),
        "missed": len(true - found),
        "gray": len(found - true - spurious),
        "recall": len(found & true) / len(true),
    }


def compute_table_2(
    log: EventLog,
    triplets: Triplets,
    horizon: float,
    n_folds: int,
    n_jobs: int = 1,
    *,
    max_length: int = 3,
) -> pd.DataFrame:
    """Score each method's patterns against the triplets.

    Parameters
    ----------
    log : EventLog
        The event log.
    triplets : Triplets
        Groups of three adjacent sensors.
    horizon : float
        The maximum lag, in seconds.
    n_folds : int
        The number of consecutive parts of the log.
    n_jobs : int, default 1
        The number of joblib workers; -1 uses every core.
    max_length : int, default 3
        The maximum number of events in a pattern.

    Returns
    -------
    DataFrame
        One row for each method and fold.
    """
    log = log.filter(events=[sensor for triplet in triplets for sensor in triplet])
    sensor = log.symbols.map_sensors()

    def score_fold(options: dict[str, Any], fold: EventLog) -> dict[str, float]:
        found = t_patterns(
            fold, horizon, max_length=max_length, completeness=False, n_jobs=1, **options
        )
        patterns = (tuple(sensor[name] for name in p) for p in found.to_frame()["pattern"])
        per_pair = estimate_test_count(options["method"], MAX_CELLS) if options else np.nan
        tests = {"tests run": found.n_tests, "tests expected": per_pair * 4 * len(sensor) ** 2}
        return score_triplets(patterns, triplets) | tests

    columns: dict[str, dict[str, Any]] = COLUMNS | {"Calibrated": {}}
    folds = [log[rows] for rows in np.array_split(np.arange(len(log)), n_folds)]
    rows = Parallel(n_jobs)(
        delayed(score_fold)(each, fold) for each in columns.values() for fold in folds
    )
    index = pd.MultiIndex.from_product([columns, range(n_folds)], names=["method", "fold"])
    return pd.DataFrame(rows, index)


def sweep_simulator(
    rhythms: Iterable[float], n_triplets: int, horizon: float, seeds: Iterable[int], n_jobs: int = 1
) -> pd.DataFrame:
    """Count the spurious pairs in one simulated day, by daily rhythm and re-firing.

    Parameters
    ----------
    rhythms : iterable
        The values of the simulator's ``daily_rhythm``.
    n_triplets : int
        The number of triplets, up to 5.
    horizon : float
        The maximum lag, in seconds.
    seeds : iterable
        The random seeds.
    n_jobs : int, default 1
        The number of joblib workers; -1 uses every core.

    Returns
    -------
    DataFrame
        The mean over seeds: a row for each setting, and a column for each method.
    """

    def count_spurious(refires: bool, rhythm: float, seed: int) -> Any:
        building = simulate_triplets(1, random_state=seed, daily_rhythm=rhythm, refires=refires)
        triplets = building.corridors[-n_triplets:]
        table = compute_table_2(building.log, triplets, horizon, 1, max_length=2)
        return table["spurious"].droplevel("fold")

    runs = list(product((False, True), rhythms, seeds))
    index = pd.MultiIndex.from_tuples(runs, names=["re-firing", "daily rhythm", "seed"])
    counts = pd.DataFrame(Parallel(n_jobs)(delayed(count_spurious)(*run) for run in runs), index)
    return counts.groupby(["re-firing", "daily rhythm"]).mean()


def find_remote_triplets(
    edges: pd.DataFrame, pairs: pd.DataFrame, count: int = 5
) -> list[tuple[str, ...]]:
    """Find paths of three sensors, each with no link to the others.

    Parameters
    ----------
    edges : DataFrame
        The result of ``TPatterns.graph``.
    pairs : DataFrame
        The result of ``TPatterns.pairs``.
    count : int, default 5
        The maximum number of triplets.

    Returns
    -------
    list of tuple
        The triplets.
    """
    taken: set[str] = set()
    triplets: list[tuple[str, ...]] = []
    for middle, ends in add_reverse_edges(edges).groupby("source", sort=False)["target"]:
        if len(ends) >= 2 and taken.isdisjoint(triplet := (ends.iloc[0], middle, ends.iloc[1])):
            triplets.append(triplet)
            touching = pairs[pairs["source"].isin(triplet) | pairs["target"].isin(triplet)]
            taken |= {*touching["source"], *touching["target"]}
    if len(triplets) < 2:
        raise ValueError('No two remote triplets were found. Name them: triplets="a b c, d e f".')
    return triplets[:count]
