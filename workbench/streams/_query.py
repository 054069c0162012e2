"""``PatternQuery``: the thresholds of a stream miner's ``patterns``, and row selection."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.internals import create_dataframe_from_blocks

from workbench.streams._counting import Ranking, Runs, check_size
from workbench.utils._typing import Array, Ints
from workbench.utils._validation import check_count, check_share, resolve_min_count

PAPER_SUPPORT = 0.01
COLUMNS = pd.Index(["pattern", "count", "support", "confidence", "lift"])
CountFunction = Callable[[float, Ranking | None, int], Runs]  # of min_count and max_patterns


@dataclass
class PatternQuery:
    """The arguments of ``patterns``. ``devices`` is given to keep only patterns that span two."""

    min_support: float | None
    min_count: int | None
    top_k: int | None
    min_length: int
    devices: dict[Any, Any] | None
    max_patterns: int

    def __post_init__(self) -> None:
        if self.min_support is not None and self.min_count is not None:
            raise ValueError("Give either min_support (a share) or min_count (a count), not both.")
        if self.min_support is self.min_count is self.top_k is None:
            self.min_support = PAPER_SUPPORT
        if self.min_support is not None:
            check_share("min_support", self.min_support)
        for name in ("min_count", "top_k"):
            if getattr(self, name) is not None:
                check_count(name, getattr(self, name))
        check_count("min_length", self.min_length)
        check_count("max_patterns", self.max_patterns)

    def get_min_count(self, total: int) -> int:
        """The smallest count that is asked for."""
        return self.min_count or (
            resolve_min_count(total, self.min_support, None) if self.min_support else 1
        )

    def select_rows(self, runs: Runs, min_count: float) -> Ints:
        """The requested rows: commonest first, then shortest, then in the tree's own order."""
        rows = np.flatnonzero((runs.counts >= min_count) & (runs.lengths >= self.min_length))
        if (devices := self.devices) is not None:
            spans = [len({devices.get(i, i) for i in p}) > 1 for p in runs.patterns[rows]]
            rows = rows[np.array(spans, bool)]
        counts = runs.counts[rows]
        if counts.dtype.kind == "f":  # weights that differ only by rounding are tied
            counts = np.log(counts).round(10)
        rows = rows[np.lexsort((runs.lengths[rows], -counts))[: self.top_k]]
        check_size(len(rows), self.max_patterns, bool(self.top_k))
        return rows

    def search_runs(
        self, count: CountFunction, min_count: float, total: float
    ) -> tuple[Runs, Ints]:
        """The answer from ``count``. For a top few, the threshold starts high and comes down."""
        if self.top_k is None:
            runs = count(min_count, None, self.max_patterns)
            return runs, self.select_rows(runs, min_count)
        ranking, threshold = Ranking(self.top_k, self.min_length, self.devices), total / self.top_k
        while True:
            threshold = max(min_count, threshold // 4 or threshold / 1000)
            runs = count(threshold, ranking, self.max_patterns)
            rows = self.select_rows(runs, threshold)
            if len(rows) == self.top_k or threshold == min_count:
                return runs, rows


def _count_last_steps(runs: Runs, patterns: Array) -> Array:
    """Count each pattern's last step, which is a root of any exact tree. NaN if SS-BE pruned it."""
    roots = runs.parents < 0
    counts = dict(zip(runs.patterns[roots].tolist(), runs.counts[roots].tolist(), strict=True))
    return np.array([counts.get(pattern[-1:], np.nan) for pattern in patterns.tolist()], float)


def tabulate_runs(
    runs: Runs,
    rows: Ints,
    total: float,
    before: Array | None = None,
) -> Any:
    """The result's table. ``before`` holds the prefixes' counts, if the tree does not."""
    patterns, counts = runs.patterns[rows], runs.counts[rows]
    if before is None:
        before = np.concatenate((runs.counts, [total]))[runs.parents[rows]]
    last_rows = runs.last_rows
    last = _count_last_steps(runs, patterns) if last_rows is None else runs.counts[last_rows[rows]]
    with np.errstate(divide="ignore", over="ignore"):  # a prefix may have faded to nothing
        confidence = counts / before
        shares = [counts / total, confidence, confidence * total / last]
    # For a short answer, the DataFrame constructor would take longer than the counting.
    blocks = [
        (patterns[None], np.array([0])),
        (counts[None], np.array([1])),
        (np.array(shares), np.array([2, 3, 4])),
    ]
    return create_dataframe_from_blocks(blocks, pd.RangeIndex(len(rows)), COLUMNS.copy())
