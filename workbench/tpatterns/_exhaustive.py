"""Magnusson's search: of all significant intervals, the one with the most hits (section 3).

Only observed lags can be an interval's ends. Trying every two would be quadratic, so the starts are
searched by branch and bound. For a range of starts and any end, no interval has more hits than that
from the first start, nor is narrower than that from the last. If even both together are not
significant, or have fewer hits than the best so far, the whole range goes.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import betaincinv

from workbench.tpatterns._lags import Lags
from workbench.utils._arrays import (
    compute_offsets,
    compute_segment_ids,
    concatenate_ranges,
    find_run_bounds,
    iter_blocks,
    mark_run_starts,
)
from workbench.utils._typing import Floats, Ints

BRANCHING_FACTOR = 4
BLOCK_SIZE = 2**20


class Intervals(NamedTuple):
    """Significant intervals of a block of pairs, and the number of tests that found them."""

    pair: Ints
    low: Ints
    high: Ints
    hits: Ints
    n_tests: int


def search_exhaustive(lags: Lags, horizon: int, alpha: float, min_count: int) -> Intervals:
    """Among equals in hits, the narrowest interval wins, and then the earliest."""
    widest, widest_from = _compute_max_widths(lags, alpha, min_count)
    distinct, ties_end = find_run_bounds(mark_run_starts(lags.pair, lags.lag))
    closes = np.zeros(len(lags.lag), bool)
    closes[ties_end] = True
    # A node is a range of starts, as indices in ``distinct``, and the last lag that can end it.
    low, high = find_run_bounds(mark_run_starts(lags.pair[distinct]))
    nodes = np.stack([low, high, ties_end[high]])
    n_tests = int(((high - low + 1) * (high - low + 2) // 2).sum())
    best = np.zeros(len(low), np.int64)
    found = []
    while nodes.size:
        remaining = []
        for part in iter_blocks(nodes[2] - distinct[nodes[0]] + 1, BLOCK_SIZE):
            low, high, last = nodes[:, part]
            pair, sizes = lags.pair[last], last - distinct[low] + 1
            start, latest = lags.lag[distinct[low]], lags.lag[distinct[high]]
            column, node, heads = (
                concatenate_ranges(distinct[low], sizes),
                compute_segment_ids(sizes),
                compute_offsets(sizes),
            )
            total = compute_offsets(lags.before[column] < start[node])
            hits = total[1:] - total[heads[:-1]][node]
            # The earliest start that would leave these hits significant.
            needed = lags.lag[column] + 1 - widest[widest_from[pair][node] + hits]
            feasible = np.flatnonzero((needed <= latest[node]) & closes[column])
            node, column, hits = node[feasible], column[feasible], hits[feasible]

            significant = np.flatnonzero(needed[feasible] <= start[node])
            np.maximum.at(best, pair[node[significant]], hits[significant])
            significant = significant[hits[significant] == best[pair[node[significant]]]]
            found.append(
                [
                    pair[node[significant]],
                    start[node[significant]],
                    lags.lag[column[significant]],
                    hits[significant],
                ]
            )
            final = find_run_bounds(mark_run_starts(node))[1]
            final = final[(hits[final] >= best[pair[node[final]]]) & (high > low)[node[final]]]
            remaining.append(np.stack([low[node[final]] + 1, high[node[final]], column[final]]))
        nodes = _split_nodes(np.concatenate(remaining, axis=1))
        nodes = nodes[:, distinct[nodes[0]] <= nodes[2]]
    pair, low, high, hits = np.concatenate(found, axis=1)
    order = np.lexsort((low, high - low, -hits, pair))
    order = order[mark_run_starts(pair[order])]
    return Intervals(pair[order], low[order], high[order], hits[order], n_tests)


def _split_nodes(nodes: Ints) -> Ints:
    low, high, last = nodes
    cuts = low + (high - low + 1) * np.arange(BRANCHING_FACTOR + 1)[:, None] // BRANCHING_FACTOR
    children = np.stack([cuts[:-1], cuts[1:] - 1, np.broadcast_to(last, cuts[1:].shape)])
    kept: Ints = children[:, children[0] <= children[1]]
    return kept


def _compute_max_widths(lags: Lags, alpha: float, min_count: int) -> tuple[Floats, Ints]:
    """For each pair and each number of hits, the widest interval in which they are significant."""
    sizes = np.bincount(lags.pair[lags.before < 0]) + 1
    pair, hits = compute_segment_ids(sizes), concatenate_ranges(np.zeros_like(sizes), sizes)
    cases, case_of = np.unique(lags.trials[pair] << 32 | np.maximum(hits, 1), return_inverse=True)
    n, k = cases >> 32, cases & (2**32 - 1)
    widths = np.log1p(-betaincinv(k, n - k + 1, alpha))[case_of] / lags.log_miss[pair]
    return np.where((hits >= min_count) & (widths >= 1), widths, -np.inf), compute_offsets(sizes)
