"""Score StrPMiner and SS-BE against the truth, as in Hassani et al. (2015), section 5."""

import time
import tracemalloc
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from scipy.stats import rankdata

from workbench.events._log import EventLog
from workbench.experiments.redd_streams._true_counts import Frequent, TrueCounts
from workbench.patterns import format_pattern
from workbench.streams._ssbe import SSBE
from workbench.streams._strpminer import StrPMiner

TOP = 100
MINERS = ["StrPMiner", "SS-BE"]


def score_table(table: Any, truth: Frequent) -> dict[str, float]:
    """How a miner's table compares with the truth.

    Accuracy is the share of frequent patterns that have their exact count. Equal counts share a
    rank, and any pattern that ties with the last of the true top 100 belongs to it.
    """
    counts = table["count"].to_numpy(float)
    true = np.array([truth.counts.get(pattern, 0) for pattern in table["pattern"]], float)
    best = -np.sort(-np.fromiter(truth.counts.values(), float))[:TOP]
    top = slice(len(best))
    found = true[top] >= best.min(initial=np.inf)
    true_ranks = np.searchsorted(-best, -true[top]) + 1
    deviation = np.abs(rankdata(-counts[top], "min") - true_ranks)[found]
    return {
        "accuracy": _compute_share(np.isclose(counts, true, rtol=1e-9, atol=0).sum(), truth.total),
        "recall": _compute_share(np.count_nonzero(true), truth.total),
        "precision": _compute_share(np.count_nonzero(true), len(true)),
        "top 100 found": _compute_share(found.sum(), len(best)),
        "mean deviation": deviation.mean() if found.any() else np.nan,
        "largest deviation": deviation.max() if found.any() else np.nan,
        "frequent": truth.total,
        "longest": truth.longest,
    }


def _compute_share(part: Any, whole: int) -> float:
    return float(part / whole) if whole else np.nan


def create_miners(batch_size: int, min_support: float, max_length: int) -> dict[str, Any]:
    """The two miners. SS-BE's epsilon and alpha keep the paper's ratios to the support."""
    batched = SSBE(batch_size, epsilon=0.99 * min_support, alpha=0.95 * min_support)
    return dict(zip(MINERS, [StrPMiner(max_length), batched], strict=True))


def _update_truth(truth: TrueCounts, log: EventLog) -> TrueCounts:
    symbols = log.symbols
    for code, case in zip(symbols.codes, log.case_codes[symbols.rows].tolist(), strict=True):
        truth.add_item(symbols.names[code], case)
    return truth


def _split_batches(log: EventLog, size: int) -> list[EventLog]:
    return [log[stop - size : stop] for stop in range(size, len(log) + 1, size)]


def score_checkpoints(log: EventLog, batch_size: int, min_support: float, max_length: int) -> Any:
    """Both miners' scores after each full batch."""
    truth, competitors, rows = TrueCounts(), create_miners(batch_size, min_support, max_length), []
    for number, batch in enumerate(_split_batches(log, batch_size), 1):
        true = _update_truth(truth, batch).find_frequent(
            min_support, max(max_length, batch_size, TOP)
        )
        for name, miner in competitors.items():
            table = miner.update(batch).patterns(min_support).to_frame()
            rows.append({"miner": name, "items": number * batch_size} | score_table(table, true))
    return pd.DataFrame(rows)


def compare_miners(
    runs: Mapping[tuple[Any, ...], tuple[EventLog, int]],
    names: Iterable[str],
    min_support: float,
    max_length: int,
    n_jobs: int = 1,
) -> pd.DataFrame:
    """Score both miners after each full batch. Logs shorter than a batch are skipped.

    Parameters
    ----------
    runs : mapping
        The log and the batch size of each run, by key.
    names : iterable
        The names of the keys' levels.
    min_support : float
        The minimum support, as a share.
    max_length : int
        The maximum number of items in a pattern.
    n_jobs : int, default 1
        The number of joblib workers; -1 uses every core.

    Returns
    -------
    DataFrame
        One row for each run, miner and batch.
    """
    runs = {key: (log, batch) for key, (log, batch) in runs.items() if len(log) >= batch}
    if not runs:
        raise ValueError("No house has enough switches to fill a batch. Try another threshold.")
    jobs = (
        delayed(score_checkpoints)(*time_miner, min_support, max_length)
        for time_miner in runs.values()
    )
    tables: dict[Any, pd.DataFrame] = dict(zip(runs, Parallel(n_jobs)(jobs), strict=True))
    table: pd.DataFrame = pd.concat(tables, names=[*names, "row"])
    return table.droplevel("row").reset_index()


def compare_windows(
    log: EventLog, pattern: tuple[str, ...], size: int, min_support: float, max_length: int
) -> tuple[Any, Any]:
    """Compare the landmark, sliding and damped windows.

    Parameters
    ----------
    log : EventLog
        The event log.
    pattern : tuple
        The pattern to track.
    size : int
        The number of items in the sliding window, and the total weight of the damped one.
    min_support : float
        The minimum support, as a share.
    max_length : int
        The maximum number of items in a pattern.

    Returns
    -------
    tuple of DataFrame
        The pattern's support over time, and each window's final scores.
    """
    decay = 1 - 1 / size
    models = {
        "landmark": (StrPMiner(max_length), log, 1),
        "sliding": (StrPMiner(max_length, window=size), log[-size:], 1),
        "damped": (StrPMiner(max_length, decay=decay), log, decay),
    }
    step, support, scores = max(1, len(log) // 40), {}, {}
    for name, (miner, counted, weight) in models.items():
        for start in range(0, len(log), step):
            table = miner.update(log[start : start + step]).patterns(min_support).to_frame()
            found = dict(zip(table["pattern"], table["support"], strict=True))
            support[miner.n_items, name] = found.get(pattern, np.nan)
        truth = _update_truth(TrueCounts(), counted).find_frequent(min_support, max_length, weight)
        scores[name] = score_table(table, truth)
    over_time = pd.Series(support).unstack().rename_axis("items")[list(models)]
    return over_time, pd.DataFrame(scores).T.rename_axis("window")


def tabulate_over_time(
    scores: pd.DataFrame, measure: str, *, house: str, batch: int
) -> pd.DataFrame:
    """Select one run's scores.

    Parameters
    ----------
    scores : DataFrame
        The result of ``compare_miners``.
    measure : str
        A column of ``scores``.
    house : str
        The house's name.
    batch : int
        The batch size, in items.

    Returns
    -------
    DataFrame
        One row for each checkpoint, and one column for each miner.
    """
    own = scores[(scores["house"] == house) & (scores["batch"] == batch)]
    return own.pivot(index="items", columns="miner", values=measure).reindex(columns=MINERS)


def bin_rows(table: pd.DataFrame, bins: int = 4) -> pd.DataFrame:
    """Average consecutive rows.

    Parameters
    ----------
    table : DataFrame
        A numeric table with a named index.
    bins : int, default 4
        The number of bins.

    Returns
    -------
    DataFrame
        The mean of each bin, indexed by its centre.
    """
    means = table.reset_index().groupby(np.arange(len(table)) * bins // max(1, len(table))).mean()
    return means.set_index(table.index.name)


def find_cross_device(
    log: EventLog, correlation: pd.DataFrame, min_support: float, max_length: int
) -> pd.DataFrame:
    """Find the frequent patterns that span devices.

    Parameters
    ----------
    log : EventLog
        The event log.
    correlation : DataFrame
        The result of ``device_correlation``.
    min_support : float
        The minimum support, as a share.
    max_length : int
        The maximum number of items in a pattern.

    Returns
    -------
    DataFrame
        Both miners' counts after the last batch, the ``devices``, and their least correlation.
    """
    log = log[: len(log) // 200 * 200]
    exact, batched = (
        miner.update(log).patterns(min_support, cross_device=True).to_frame().set_index("pattern")
        for miner in create_miners(200, min_support, max_length).values()
    )
    sensor = log.symbols.map_sensors()
    devices = [sorted({sensor[item] for item in pattern}) for pattern in exact.index]
    table: pd.DataFrame = exact.assign(
        **{"SS-BE's count": [batched["count"].get(pattern, 0) for pattern in exact.index]},
        devices=[tuple(own) for own in devices],
        correlation=[correlation.loc[own, own].min(axis=None) for own in devices],
    )
    return table.set_axis([format_pattern(pattern) for pattern in exact.index])


def measure_costs(log: EventLog, min_support: float, max_length: int) -> pd.DataFrame:
    """Measure both miners, with a query every 200 items.

    Parameters
    ----------
    log : EventLog
        The event log.
    min_support : float
        The minimum support, as a share.
    max_length : int
        The maximum number of items in a pattern.

    Returns
    -------
    DataFrame
        Items per CPU second, and peak memory in MB.
    """
    batches = _split_batches(log, 200)

    def time_miner(name: str) -> float:
        miner, start = create_miners(200, min_support, max_length)[name], time.process_time()
        for batch in batches:
            miner.update(batch).patterns(min_support)
        return max(1e-6, time.process_time() - start)

    rows = {}
    for name in MINERS:
        tracemalloc.start()
        time_miner(name)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        speed = 200 * len(batches) / min(time_miner(name) for _ in range(2))
        rows[name] = {"items a second": round(speed), "peak MB": peak / 2**20}
    return pd.DataFrame(rows).T.rename_axis("miner")
