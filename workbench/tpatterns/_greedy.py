"""The paper's two quicker searches, SITPat and TTPat (section 4.2).

Both work on a grid of at most 300 cells over the horizon, the paper's h. All pairs move together.
"""

import numpy as np

from workbench.tpatterns._exhaustive import Intervals
from workbench.tpatterns._lags import Lags
from workbench.utils._typing import Array, Floats, Ints

MAX_CELLS = 300


def compute_cell_grid(horizon: int) -> tuple[int, int]:
    """The steps in a cell, and the number of cells."""
    size = max(1, -(-horizon // MAX_CELLS))
    return size, max(1, -(-horizon // size)) if size > 1 else horizon + 1


class _Grid:
    """Hits and p-values of intervals that run from one cell edge up to another."""

    def __init__(self, lags: Lags, horizon: int) -> None:
        self.lags, (size, self.n_cells) = lags, compute_cell_grid(horizon)
        self.edges = np.append(size * np.arange(self.n_cells), horizon + 1)
        self.cell = np.minimum(lags.lag // size, self.n_cells - 1)
        self.pairs = np.arange(len(lags.trials))
        self.n_tests = 0

    def count_hits(self, low: Ints, high: Ints) -> Ints:
        lags, start, stop = self.lags, self.edges[low], self.edges[high]
        first = (lags.before < start[lags.pair]) & (lags.lag >= start[lags.pair])
        inside = first & (lags.lag < stop[lags.pair])
        return np.bincount(lags.pair[inside], minlength=len(low))

    def compute_log_p(
        self, low: Array, high: Array, hits: Array, pair: Array | None = None
    ) -> Floats:
        width = self.edges[high] - self.edges[low]
        return self.lags.compute_log_p(self.pairs if pair is None else pair, hits, width)

    def test_intervals(self, low: Ints, high: Ints) -> Floats:
        return self.compute_log_p(low, high, self.count_hits(low, high))

    def compute_profile(self, low: Ints, high: Ints, from_left: bool) -> Floats:
        """Shape (pairs, cells + 1): log p after cutting 0, 1, 2... cells off one side.

        Until a cut loses a hit, p only falls. Inside such a stretch it is left as NaN.
        """
        lags, start, stop = (
            self.lags,
            self.edges[low][self.lags.pair],
            self.edges[high][self.lags.pair],
        )
        last_to_go = lags.after >= stop if from_left else lags.before < start
        kept = last_to_go & (lags.lag >= start) & (lags.lag < stop)
        pair, cell, width = lags.pair[kept], self.cell[kept], self.n_cells + 1
        depth = cell - low[pair] if from_left else high[pair] - 1 - cell
        lost = np.bincount(pair * width + depth, minlength=len(low) * width).reshape(-1, width)
        hits = lost[:, ::-1].cumsum(1)[:, ::-1]
        cuts_left = (high - low)[:, None] - np.arange(width)
        is_needed = (lost > 0) | (np.roll(lost, 1, axis=1) > 0) | (cuts_left == 1)
        pair, cut = np.nonzero(is_needed & (cuts_left > 0))
        log_p = np.where(cuts_left > 0, np.nan, np.inf)
        ends = (low[pair] + cut, high[pair]) if from_left else (low[pair], high[pair] - cut)
        log_p[pair, cut] = self.compute_log_p(ends[0], ends[1], hits[pair, cut], pair)
        return log_p

    def accept_intervals(self, low: Ints, high: Ints, alpha: float, min_count: int) -> Intervals:
        hits = self.count_hits(low, high)
        keep = (self.compute_log_p(low, high, hits) <= np.log(alpha)) & (hits >= min_count)
        first, last = self.edges[low[keep]], self.edges[high[keep]] - 1
        return Intervals(self.pairs[keep], first, last, hits[keep], self.n_tests)


def _is_lower(a: Floats, b: Floats) -> Array:
    """Whether a log p-value is lower by more than rounding."""
    return np.asarray(a < b - 1e-9)


def search_shrinking(lags: Lags, horizon: int, alpha: float, min_count: int) -> Intervals:
    """Shrink from the right, then from the left, until p would rise. Then go on down to one cell
    from each side: if the best intervals of the two sides lie apart, they are two patterns."""
    grid = _Grid(lags, horizon)
    low, high = np.zeros_like(grid.pairs), np.full_like(grid.pairs, grid.n_cells)
    for from_left in (False, True):
        log_p = grid.compute_profile(low, high, from_left)
        cut = _is_lower(log_p[:, :-1], log_p[:, 1:]).argmax(1)
        grid.n_tests += int(cut.sum()) + len(cut)
        low, high = (low + cut, high) if from_left else (low, high - cut)
    late, early = (np.fmin(grid.compute_profile(low, high, side), np.inf) for side in (True, False))
    grid.n_tests += 2 * int((high - low - 1).sum())
    late_cut, early_cut = ((~_is_lower(p.min(1)[:, None], p)).argmax(1) for p in (late, early))
    is_disjoint, late_wins = (
        high - early_cut <= low + late_cut,
        _is_lower(late.min(1), early.min(1)),
    )
    first = grid.accept_intervals(low, high - early_cut, alpha, min_count)
    second = grid.accept_intervals(low + late_cut, high, alpha, min_count)
    keep = np.append((is_disjoint | ~late_wins)[first.pair], (is_disjoint | late_wins)[second.pair])
    pair, low, high, hits = np.hstack([first[:4], second[:4]])[:, keep]
    return Intervals(pair, low, high, hits, grid.n_tests)


def search_tree(lags: Lags, horizon: int, alpha: float, min_count: int) -> Intervals:
    """Halve the interval, follow the half with the lower p, and keep the best on the way down."""
    grid = _Grid(lags, horizon)
    node = np.stack([np.zeros_like(grid.pairs), np.full_like(grid.pairs, grid.n_cells)])
    best, best_log_p = node, grid.test_intervals(*node)
    grid.n_tests = len(grid.pairs)
    while (splits := node[1] - node[0] > 1).any():
        middle = (node.sum(0) + 1) // 2
        halves = np.stack([node[0], middle]), np.stack([middle, node[1]])
        early, late = (grid.test_intervals(*half) for half in halves)
        goes_late = _is_lower(late, early)
        node, log_p = np.where(goes_late, halves[1], halves[0]), np.where(goes_late, late, early)
        better = _is_lower(log_p, best_log_p)
        best, best_log_p = np.where(better, node, best), np.where(better, log_p, best_log_p)
        grid.n_tests += 2 * int(splits.sum())
    return grid.accept_intervals(best[0], best[1], alpha, min_count)
