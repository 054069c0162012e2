"""All the lags of many pairs of chains at once, and Magnusson's test on them (section 3).

A *hit* is an A with at least one B in the interval. If B is scattered at random, an interval of w
steps holds one with probability 1 - (1 - N_B / T)**w, and the hits are binomial.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import betainc, gammaln

from workbench.tpatterns._chains import Chain
from workbench.tpatterns._timeline import Timeline
from workbench.utils._arrays import (
    compute_offsets,
    compute_segment_ids,
    concatenate_ranges,
    iter_blocks,
    mark_run_starts,
)
from workbench.utils._typing import Array, Floats, Ints

BLOCK_SIZE = 2**18  # lags at a time
INFINITE_LAG = 2**61


def compute_log_tail(hits: Any, trials: Any, probability: Any) -> Floats:
    """Compute log P(at least ``hits`` of ``trials``), which does not underflow for strong links.

    >>> float(compute_log_tail(2000, 2000, 0.5)[0].round(1))
    -1386.3
    """
    k, n, p = np.broadcast_arrays(np.atleast_1d(hits), trials, np.clip(probability, 1e-300, 1))
    tail = np.where(k > 0, betainc(np.maximum(k, 1e-9), n - k + 1, p), 1)
    tiny = tail < 1e-250
    logs: Floats = np.log(np.where(tiny, 1, tail))
    if tiny.any():  # so far out, the terms fall like a geometric series
        k, n, p = k[tiny], n[tiny], p[tiny]
        ways = gammaln(n + 1) - gammaln(k + 1) - gammaln(n - k + 1)
        ratio = (n - k) * p / ((k + 1) * (1 - p))
        logs[tiny] = ways + k * np.log(p) + (n - k) * np.log1p(-p) - np.log1p(-ratio)
    return logs


@dataclass(frozen=True)
class Lags:
    """The lags within the horizon, sorted by pair and then by size."""

    left: Ints  # (pairs,) indices in the lists of chains
    right: Ints
    trials: Ints  # (pairs,) N_A
    log_miss: Floats  # (pairs,) log(1 - N_B / T)
    pair: Ints  # (lags,)
    lag: Ints
    before: Ints  # the same A's lag to the B before, or -NEVER
    after: Ints  # and to the B after, or NEVER

    def compute_log_p(self, pair: Array, hits: Array, width: Array) -> Floats:
        """The log p-value of so many hits in an interval of so many steps."""
        return compute_log_tail(hits, self.trials[pair], -np.expm1(self.log_miss[pair] * width))


def iter_lag_blocks(
    timeline: Timeline,
    lefts: list[Chain],
    rights: list[Chain],
    min_lags: Ints,
    min_count: int,
) -> Iterator[Lags]:
    """The pairs with at least ``min_count`` hits. ``shortest[left, right]`` is the minimum lag."""
    starts = np.concatenate([timeline.times[chain.get_events(timeline)[:, 0]] for chain in rights])
    n_left, n_right = (np.array([chain.count for chain in side]) for side in (lefts, rights))
    order = np.argsort(starts, kind="stable")
    starts, right_of = starts[order], compute_segment_ids(n_right)[order]
    ends = np.concatenate([timeline.times[chain.get_events(timeline)[:, -1]] for chain in lefts])
    first = np.searchsorted(starts, ends)
    sizes = np.searchsorted(starts, ends + timeline.horizon, "right") - first
    left_of, edges = compute_segment_ids(n_left), compute_offsets(n_left)
    log_miss = np.log1p(-np.minimum(n_right / timeline.duration, 1 - 1e-12))

    for part in iter_blocks(np.add.reduceat(sizes, edges[:-1]), BLOCK_SIZE):
        span = slice(edges[part.start], edges[part.stop])
        anchor, target = (
            span.start + compute_segment_ids(sizes[span]),
            concatenate_ranges(first[span], sizes[span]),
        )
        lag, left, right = starts[target] - ends[anchor], left_of[anchor], right_of[target]
        order = np.flatnonzero(lag >= min_lags[left, right])
        order = order[np.argsort((right * len(lefts) + left)[order], kind="stable")]
        is_start = mark_run_starts(left[order], right[order])
        is_first, pair = is_start | mark_run_starts(anchor[order]), np.cumsum(is_start) - 1
        is_frequent = (np.bincount(pair, is_first) >= min_count)[pair]
        order, is_start, is_first = order[is_frequent], is_start[is_frequent], is_first[is_frequent]
        if len(order):
            left, right, lag = left[order[is_start]], right[order[is_start]], lag[order]
            before = np.where(is_first, -INFINITE_LAG, np.roll(lag, 1))
            after = np.where(np.roll(is_first, -1), INFINITE_LAG, np.roll(lag, -1))
            pair = np.cumsum(is_start) - 1
            order = np.lexsort((lag, pair))
            per_lag = pair, lag[order], before[order], after[order]
            yield Lags(left, right, n_left[left], log_miss[right], *per_lag)
