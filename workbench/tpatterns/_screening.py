"""Count the hits and trials of every pair in every window, and keep those that may be significant.

One histogram of lags for each scale and anchor type gives all its windows. The correction covers
every window, so the screening can cost power but never adds a false link.
"""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np
from scipy.special import xlogy

from workbench.tpatterns._chains import SearchSettings
from workbench.tpatterns._peaks import (
    ThinnedTrains,
    compute_exposure_weights,
    count_hits,
    count_wide_trials,
)
from workbench.tpatterns._timeline import EventTrain, Timeline
from workbench.tpatterns._windows import (
    BINS_PER_SCALE,
    RADIUS_BINS,
    SCALE_RATIO,
    WIDE_ANCHOR_SPACING,
    WIDE_RADIUS,
    Windows,
    compute_width_share,
)
from workbench.utils._arrays import concatenate_ranges, iter_blocks
from workbench.utils._clock import SECOND
from workbench.utils._typing import Array, Bools, Floats, Ints

BLOCK_SIZE = 2**15  # lags at a time, which stay in the cache
BIN_COUNT = 2 * RADIUS_BINS
# With this many lags around a window, a pair needs no wide radius, and avoids its assumption.
DENSE_LAG_COUNT = 60
# A clock this coarse leaves few distinct lags near a window, so the wide radius serves more pairs.
COARSE_STEP, COARSE_DENSE_LAG_COUNT = 10 * SECOND, 500


class Candidates(NamedTuple):
    """Windows of pairs. Each field is (candidates,)."""

    anchor: Ints  # event types
    other: Ints
    window: Ints  # an index in the search's windows
    hits: Ints
    trials: Floats
    n_anchors: Ints


class _Histogram(NamedTuple):
    """The lags from one type's anchors to some event types."""

    types: Ints
    cumulative: Array  # (BIN_COUNT + 1, types) the lags up to each bin edge
    ties: Ints  # (types,) the lags of 0


class ScaleScreen:
    """The screening of one scale. ``min_scores`` is the -log p that each of ``windows`` needs."""

    def __init__(
        self,
        trains: ThinnedTrains,
        windows: Windows,
        indices: Ints,
        min_scores: Floats,
        settings: SearchSettings,
    ) -> None:
        self.trains, self.timeline, self.settings = trains, trains.timeline, settings
        self.windows, self.indices = windows.select(indices), indices
        self.min_scores = min_scores[indices]
        self.scale = int(self.windows.scale[0])
        self.bin_width, self.radius = self.scale // BINS_PER_SCALE, SCALE_RATIO * self.scale
        timeline: Timeline = self.timeline
        kept = trains.find_targets(self.scale)
        self.targets, self.codes = EventTrain(timeline.times[kept]), timeline.codes[kept]
        # A target's type is above its time, so a subtraction and a division give its cell.
        # The product may wrap around, and the subtraction undoes that.
        self.keys = self.targets.times * timeline.step + self.codes * (2 * self.radius)
        self.target_counts = np.bincount(self.codes, minlength=len(timeline.names))
        self.shares = compute_width_share(self.windows, timeline.step)
        is_wide = self.windows.is_wide()
        self.local, self.wide = np.flatnonzero(~is_wide), np.flatnonzero(is_wide)
        with np.errstate(divide="ignore", invalid="ignore"):
            min_hits = self.min_scores / np.abs(np.log(self.shares))
        self.min_hits = np.maximum(np.nan_to_num(min_hits), settings.min_count)

    def _find_ranges(self, anchors: Ints, start: int, stop: int) -> tuple[Ints, Ints]:
        """The first target and the number of targets above ``start`` up to ``stop`` ticks."""
        first, end = (
            self.targets.search_sorted(anchors + (lag // self.timeline.step + 1))
            for lag in (start, stop)
        )
        return first, end - first

    def _iter_cells(self, anchors: Ints, first: Ints, sizes: Ints) -> Iterator[Ints]:
        """Each lag's cell, ``type * BIN_COUNT + bin``, in blocks."""
        origins = anchors * self.timeline.step - (self.radius - 1)
        for part in iter_blocks(sizes, BLOCK_SIZE):
            cells = self.keys.take(concatenate_ranges(first[part], sizes[part]))
            cells -= np.repeat(origins[part], sizes[part])
            cells //= self.bin_width
            yield cells

    def _compute_histogram(self, anchors: Ints, allowed: Bools, min_hits: float) -> _Histogram:
        """The histogram of the ``allowed`` types that can have ``min_hits`` in one window."""
        n_types = len(allowed)
        first, sizes = self._find_ranges(anchors, -self.radius, self.radius)
        blocks = self._iter_cells(anchors, first, sizes)
        if 0 < sizes.sum() < BIN_COUNT * n_types // 2:  # most cells would be empty
            cells = np.concatenate(list(blocks))
            coarse = np.bincount(cells // BINS_PER_SCALE, minlength=n_types * 2 * SCALE_RATIO)
            crowded = np.flatnonzero(coarse[1:] + coarse[:-1] >= min_hits) // (2 * SCALE_RATIO)
            types = np.unique(crowded[allowed[crowded]])
            rows = np.full(n_types, len(types))
            rows[types] = np.arange(len(types))
            cells = rows[cells // BIN_COUNT] * BIN_COUNT + cells % BIN_COUNT
            counts = np.bincount(cells, minlength=(len(types) + 1) * BIN_COUNT)
            counts = counts.reshape(-1, BIN_COUNT)[:-1]
        else:
            counts = np.zeros(n_types * BIN_COUNT, np.int64)
            for cells in blocks:
                np.add.at(counts, cells, 1)
            counts = counts.reshape(-1, BIN_COUNT)
            types = np.flatnonzero(allowed & (counts.sum(1) >= min_hits))
            counts = counts[types]
        cumulative = np.zeros((BIN_COUNT + 1, len(types)), np.float32)
        cumulative[1:] = counts.cumsum(1).T
        ties = self._count_types(anchors, -1, 0)[types] if len(types) else types
        return _Histogram(types, cumulative, ties)

    def _count_types(
        self, anchors: Ints, start: int, stop: int, weights: Floats | None = None
    ) -> Array:
        """For each type, the weighted number of lags above ``start`` up to ``stop`` ticks."""
        first, sizes = self._find_ranges(anchors, start, stop)
        counts = np.zeros(len(self.target_counts))
        for part in iter_blocks(sizes, BLOCK_SIZE):
            codes = self.codes.take(concatenate_ranges(first[part], sizes[part]))
            repeated = None if weights is None else np.repeat(weights[part], sizes[part])
            counts += np.bincount(codes, repeated, len(counts))
        return counts

    def _count_hits(self, histogram: _Histogram, windows: Windows) -> Array:
        """Shape (windows, types)."""
        start, stop = windows.start // self.bin_width, windows.stop // self.bin_width
        low = RADIUS_BINS + np.where(windows.backward, -stop, start)
        hits: Array = histogram.cumulative[low + stop - start] - histogram.cumulative[low]
        hits[windows.backward & (start == 0)] -= histogram.ties
        hits[stop == 0] = histogram.ties
        return hits

    def _select_candidates(
        self, members: Ints, hits: Array, trials: Array
    ) -> tuple[Ints, Ints, Array, Array]:
        """The windows, columns, hits and trials whose p-value can be small enough."""
        shares = self.shares[members, None].astype(np.float32)
        expected = trials * shares
        # -log p is about the deviance, which is at most half of this chi-square statistic.
        bound = (self.min_scores[members, None].astype(np.float32) - 2).clip(0) * (1 - shares)
        passed = hits > expected + np.sqrt(bound * expected)
        row, column = np.nonzero(passed & (hits >= self.min_hits[members, None]))
        return members[row], column, hits[row, column], trials[row, column]

    def screen_symbol(self, symbol: int, allowed: Bools) -> Iterator[Candidates]:
        """The candidates with anchors of type ``symbol``."""
        anchors = self.trains.get_anchors(symbol, self.radius)
        histogram = self._compute_histogram(anchors, allowed, self.min_hits.min())
        if not len(histogram.types):
            return
        cumulative, windows = histogram.cumulative, self.windows.select(self.local)
        bins = windows.radius // self.bin_width
        trials = cumulative[RADIUS_BINS + bins] - cumulative[RADIUS_BINS - bins]
        weights = compute_exposure_weights(self.timeline, anchors, self.radius) - 1
        if (truncated := weights > 0).any():
            extra = self._count_types(
                anchors[truncated], -self.radius, self.radius, weights[truncated]
            )
            trials[windows.radius > windows.stop] += extra[histogram.types]
        window, column, hits, trials = self._select_candidates(
            self.local, self._count_hits(histogram, windows), trials
        )
        yield self._build_candidates(symbol, histogram.types[column], window, hits, trials, anchors)

        inner = cumulative[RADIUS_BINS + BINS_PER_SCALE] - cumulative[RADIUS_BINS - BINS_PER_SCALE]
        is_sparse = np.zeros(len(allowed), bool)
        limit = COARSE_DENSE_LAG_COUNT if self.timeline.step >= COARSE_STEP else DENSE_LAG_COUNT
        is_sparse[histogram.types] = cumulative[-1] - inner < limit
        if len(self.wide) and is_sparse.any():
            yield from self._screen_wide_radius(symbol, is_sparse)

    def _screen_wide_radius(self, symbol: int, allowed: Bools) -> Iterator[Candidates]:
        anchors = self.trains.get_anchors(symbol, WIDE_ANCHOR_SPACING)
        histogram = self._compute_histogram(anchors, allowed, self.min_hits[self.wide].min())
        hits = self._count_hits(histogram, self.windows.select(self.wide))
        # Trials are costly to count, so first screen with half of those at the log's mean rate.
        coverage = min(0.5, WIDE_RADIUS / self.timeline.step / self.timeline.duration)
        mean = len(anchors) * coverage * self.target_counts[histogram.types]
        trials = np.maximum(mean, histogram.cumulative[-1]) + np.zeros_like(hits)
        window, column, hits, trials = self._select_candidates(self.wide, hits, trials)
        expected = trials * self.shares[window]
        passed = xlogy(hits, hits / expected) - hits + expected > self.min_scores[window] / 3
        window, others = window[passed], histogram.types[column[passed]]
        for other in np.unique(others):
            members = window[others == other]
            view = self.timeline, anchors, self.timeline.trains[other], self.windows.select(members)
            hits, trials = np.count_nonzero(count_hits(*view), axis=1), count_wide_trials(*view)
            yield self._build_candidates(
                symbol, np.full(len(members), other), members, hits, trials, anchors
            )

    def _build_candidates(
        self, symbol: int, others: Ints, window: Ints, hits: Array, trials: Array, anchors: Ints
    ) -> Candidates:
        return Candidates(
            np.full(len(others), symbol),
            others,
            self.indices[window],
            hits.astype(np.int64),
            trials.astype(float),
            np.full(len(others), len(anchors)),
        )


def screen_pairs(
    trains: ThinnedTrains,
    windows: Windows,
    min_scores: Floats,
    settings: SearchSettings,
    mask_allowed: Callable[[int], Bools],
) -> Candidates:
    """The candidates of all scales. ``mask_allowed`` gives the types that one type may link to."""
    symbols = trains.timeline.find_frequent(settings.min_count)

    def screen_scale(scale: int) -> list[Candidates]:
        indices = np.flatnonzero(windows.scale == scale)
        screen = ScaleScreen(trains, windows, indices, min_scores, settings)
        return [
            found for each in symbols for found in screen.screen_symbol(each, mask_allowed(each))
        ]

    scales = np.unique(windows.scale).tolist()
    parts = [Candidates(*[np.empty(0, np.int64)] * len(Candidates._fields))]  # type: ignore[arg-type]
    for found in trains.timeline.map_jobs(screen_scale, scales, settings.n_jobs):
        parts += found
    return Candidates(*map(np.concatenate, zip(*parts, strict=True)))
