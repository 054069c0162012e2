"""Scores of a sensor graph and of its predictions, and the baseline graph."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd
from joblib import Parallel, delayed

from workbench.events._log import EventLog
from workbench.experiments._merl import add_reverse_edges
from workbench.prediction.windows import window_hits
from workbench.simulate.building import simulate_building
from workbench.tpatterns._mine import t_patterns

PUBLISHED = {"predicted": 0.75, "best sensor": 0.94}
FOLD_COUNT = 5
BASELINE = "commonest successors"


def split_log(log: EventLog) -> tuple[EventLog, EventLog]:
    """Split a log as the paper does: the first 4.5 of every 6.5 events are for training.

    Parameters
    ----------
    log : EventLog
        The event log.

    Returns
    -------
    tuple of EventLog
        The training log and the test log.
    """
    cut = len(log) * 45 // 65
    return log[:cut], log[cut:]


def find_successor_edges(log: EventLog) -> pd.DataFrame:
    """Join each sensor to the two others that most often fire next in the same case.

    Parameters
    ----------
    log : EventLog
        The event log.

    Returns
    -------
    DataFrame
        Columns ``source`` and ``target``, with one row for each undirected edge.
    """
    symbols = log.symbols
    cases, names = log.case_codes[symbols.rows], np.array(symbols.names, object)
    order = np.argsort(cases, kind="stable")
    codes = symbols.codes[order].astype(np.int64)
    is_step = (np.diff(cases[order]) == 0) & (np.diff(codes) != 0)
    steps = (codes[:-1] * len(names) + codes[1:])[is_step]
    counts = np.bincount(steps, minlength=len(names) ** 2).reshape(len(names), -1)
    best = np.argsort(-counts, axis=1, kind="stable")[:, :2]
    sources, ranks = np.nonzero(np.take_along_axis(counts, best, axis=1))
    edges = np.unique(np.sort(np.column_stack([sources, best[sources, ranks]])), axis=0)
    return pd.DataFrame(names[edges], columns=["source", "target"])


def score_held_out_cases(
    log: EventLog, method: str, horizon: float, n_jobs: int = 1
) -> dict[str, float]:
    """Predict each fifth of the cases from the pairs of the other cases.

    Parameters
    ----------
    log : EventLog
        The event log.
    method : str
        The ``method`` of ``t_patterns``.
    horizon : float
        The maximum lag, in seconds.
    n_jobs : int, default 1
        The number of joblib workers; -1 uses every core.

    Returns
    -------
    dict of float
        ``predicted`` and ``chance``, pooled over the folds.
    """

    def score_fold(fold: int) -> pd.DataFrame:
        is_test = log.case_codes % FOLD_COUNT == fold
        found = t_patterns(log[~is_test], horizon, method=method, max_length=2, n_jobs=1)
        return window_hits(found, log[is_test])

    return pool_hits(pd.concat(Parallel(n_jobs)(map(delayed(score_fold), range(FOLD_COUNT)))))


def sweep_stop_probability(
    probabilities: Iterable[float],
    days: int,
    walks_per_day: int,
    horizon: float,
    random_state: int = 0,
    n_jobs: int = 1,
) -> pd.DataFrame:
    """Score GMMTPat in the simulated building, at each probability of stopping under a sensor.

    Parameters
    ----------
    probabilities : iterable
        The values of the simulator's ``stop_probability``.
    days : int
        The duration of each simulation, in days.
    walks_per_day : int
        The mean number of walks on a working day.
    horizon : float
        The maximum lag, in seconds.
    random_state : int, default 0
        The seed of the random number generator.
    n_jobs : int, default 1
        The number of joblib workers; -1 uses every core.

    Returns
    -------
    DataFrame
        ``predicted``, ``chance`` and ``edge F1``, by probability.
    """

    def score_building(probability: float) -> dict[str, float]:
        building = simulate_building(
            days, walks_per_day, random_state, stop_probability=probability
        )
        train, test = split_log(building.log)
        found = t_patterns(train, horizon, method="gmm", max_length=2, n_jobs=1)
        f1 = score_edges(found.graph(), building.edges)["f1"]
        return pool_hits(window_hits(found, test)) | {"edge F1": f1}

    index = pd.Index(list(probabilities), name="stop probability")
    return pd.DataFrame(Parallel(n_jobs)(map(delayed(score_building), index)), index)


def score_edges(edges: pd.DataFrame, truth: pd.DataFrame) -> dict[str, float]:
    """Score undirected edges against the truth.

    Parameters
    ----------
    edges : DataFrame
        The result of ``TPatterns.graph``.
    truth : DataFrame
        The true edges.

    Returns
    -------
    dict of float
        The number of edges, precision, recall and F1.
    """
    found, true = (
        {*map(frozenset, each[["source", "target"]].to_numpy())} for each in (edges, truth)
    )
    right = len(found & true)
    return {
        "edges": len(found),
        "precision": right / max(1, len(found)),
        "recall": right / len(true),
        "f1": 2 * right / (len(found) + len(true)),
    }


def score_nearness(edges: pd.DataFrame, positions: Any, nearest: int = 6) -> dict[str, float]:
    """Score edges where only positions are known.

    Parameters
    ----------
    edges : DataFrame
        The result of ``TPatterns.graph``.
    positions : mapping or DataFrame
        ``{name: (x, y)}``, or a frame of ``x`` and ``y`` with names in its index or in ``sensor``.
    nearest : int, default 6
        The number of nearest sensors that count as near.

    Returns
    -------
    dict of float
        The share of edges that join near sensors, its baseline, and the share of sensors reached.
    """
    points = positions[["x", "y"]].to_numpy(float)
    distances = np.linalg.norm(points[:, None] - points, axis=2)
    near = distances <= np.sort(distances)[:, [min(nearest, len(points) - 1)]]
    near |= near.T
    a, b = (positions.index.get_indexer(edges[end]) for end in ("source", "target"))
    a, b = a[(a >= 0) & (b >= 0)], b[(a >= 0) & (b >= 0)]
    return {
        "edges": len(a),
        "near": float(near[a, b].mean()) if len(a) else np.nan,
        "near by chance": float(near[np.triu_indices(len(points), 1)].mean()),
        "sensors reached": len({*a, *b}) / len(points),
    }


def pool_hits(hits: pd.DataFrame) -> dict[str, float]:
    """Pool the shares over all event types.

    Parameters
    ----------
    hits : DataFrame
        The result of ``window_hits``.

    Returns
    -------
    dict of float
        ``predicted`` and ``chance``.
    """
    return {
        c: float(hits[c] @ hits["events"] / hits["events"].sum()) for c in ("predicted", "chance")
    }


def find_corridor(edges: pd.DataFrame, length: int) -> list[str]:
    """Follow the strongest edge, and then the strongest continuation at each sensor.

    Parameters
    ----------
    edges : DataFrame
        The result of ``TPatterns.graph``.
    length : int
        The maximum number of sensors.

    Returns
    -------
    list of str
        The sensors, in order.
    """
    if edges.empty:
        raise ValueError("No two sensors are linked, so there is no corridor to follow.")
    both = add_reverse_edges(edges)
    path = [both["source"].iloc[0]]
    while len(path) < length:
        onward = both[(both["source"] == path[-1]) & ~both["target"].isin(path)]
        if onward.empty:
            break
        path.append(onward["target"].iloc[0])
    return path
