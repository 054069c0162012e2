"""The rate of one event type as a sum of terms, and the removal of the sources that it can spare.

The rate is a baseline, plus a term for the log's slowly changing activity, plus one term for each
source type and lag window: a Hawkes process with step kernels. Its weights are fitted by EM. An L1
penalty zeroes each window that raises the rate by less than ``MIN_LIFT``, so that a slight misfit
in a long log is no link.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy.sparse import csc_array, csr_array, hstack, vstack

from workbench.tpatterns._clocks import infer_clock
from workbench.tpatterns._timeline import Timeline
from workbench.utils._arrays import compute_segment_ids, concatenate_ranges, iter_blocks
from workbench.utils._typing import Bools, Floats, Ints

WINDOW_RATIO = 4
MAX_WINDOW_COUNT = 10
ACTIVITY_RADIUS = 4  # in horizons
MIN_LIFT = 1.55
GAIN_PER_EVENT = 0.15  # nats that a source must also gain for each event that it explains
INITIAL_ITERATIONS = 60
REFIT_ITERATIONS = 20
MAX_SOURCES = 64  # of one target
BLOCK_SIZE = 2**20  # lags at a time
NO_SOURCE = -1  # the source of a term that is never removed


class RateModel(NamedTuple):
    """A fitted rate. A term is a column of ``design``."""

    design: csc_array  # (events, terms) each term's value at each event of the target
    costs: Floats  # (terms,) each term's integral over the log, with its penalty
    sources: Ints  # (terms,)
    windows: Ints  # (terms,)
    weights: Floats  # (terms,)

    def compute_rates(self) -> Floats:
        """The rate at each event."""
        return np.asarray(self.design @ self.weights)

    def compute_objective(self) -> float:
        """The penalised log-likelihood."""
        return float(np.log(self.compute_rates()).sum() - self.costs @ self.weights)

    def fit_weights(self, iterations: int) -> "RateModel":
        """Continue EM from the present weights."""
        weights, transposed = self.weights, self.design.T
        for _ in range(iterations):
            weights = weights * (transposed @ (1 / (self.design @ weights))) / self.costs
        return self._replace(weights=weights)

    def refit_terms(self, kept: Bools) -> "RateModel":
        """Fit only the ``kept`` terms. Each starts above zero, from where EM could not move it."""
        costs = self.costs[kept]
        weights = self.weights[kept] + 0.1 / costs
        model = RateModel(
            self.design[:, kept], costs, self.sources[kept], self.windows[kept], weights
        )
        return model.fit_weights(REFIT_ITERATIONS)

    def bound_gains(self) -> tuple[Ints, Floats]:
        """The sources, and about the most that the objective loses without each: with no refit."""
        terms = np.flatnonzero(self.sources != NO_SOURCE)
        sources, groups = np.unique(self.sources[terms], return_inverse=True)
        shape = len(self.weights), len(sources)
        membership = csc_array((self.weights[terms], (terms, groups)), shape=shape)
        parts = (self.design @ membership).tocoo()
        remainders = np.maximum(1 - parts.data / self.compute_rates()[parts.row], 1e-12)
        losses = -np.bincount(parts.col, np.log(remainders), len(sources))
        return sources, losses - membership.T @ self.costs


class ModelBuilder:
    """Builds the rate model of each event type in one timeline."""

    def __init__(self, timeline: Timeline, min_count: int) -> None:
        self.timeline, self.symbols = timeline, timeline.find_frequent(min_count)
        horizon = max(timeline.horizon, 1)
        ends = horizon / float(WINDOW_RATIO) ** np.arange(MAX_WINDOW_COUNT)
        self.edges = np.unique(np.append(0, np.ceil(ends[ends > 0.5]).astype(np.int64)))
        self.radii = np.array([ACTIVITY_RADIUS * horizon])
        cases, type_count = timeline.find_cases(timeline.times), len(timeline.names)
        elapsed = timeline.times - timeline.case_starts[cases]
        remaining = timeline.case_durations[cases] - 1 - elapsed

        def sum_steps(available: Ints, limits: Ints) -> Floats:
            """Shape (types, limits): the steps up to each limit that lie within the case."""
            sums = [np.bincount(timeline.codes, available.clip(max=x), type_count) for x in limits]
            return np.column_stack(sums)

        self.exposures = np.diff(sum_steps(remaining, self.edges))
        self.activity = sum_steps(remaining, self.radii) + sum_steps(elapsed + 1, self.radii)
        self.grids = np.ones(type_count, np.int64)
        for symbol in self.symbols:
            self.grids[symbol] = timeline.to_steps(infer_clock(timeline, symbol).grid)

    def _count_lags(self, times: Ints) -> csr_array:
        """Shape (times, types * windows): the earlier events in each window."""
        timeline, window_count = self.timeline, len(self.edges) - 1
        first = timeline.times.searchsorted(times - self.edges[-1])
        sizes = timeline.times.searchsorted(times) - first
        blocks = []
        for part in iter_blocks(sizes, BLOCK_SIZE):
            rows = compute_segment_ids(sizes[part])
            events = concatenate_ranges(first[part], sizes[part])
            windows = self.edges.searchsorted(times[part][rows] - timeline.times[events]) - 1
            columns = timeline.codes[events] * window_count + windows
            shape = part.stop - part.start, len(timeline.names) * window_count
            blocks.append(csr_array((np.ones(len(rows)), (rows, columns)), shape=shape))
        return csr_array(vstack(blocks))

    def build_model(self, target: int) -> RateModel:
        """Fit the rate of ``target`` with every source."""
        timeline, widths = self.timeline, np.diff(self.edges)
        times, is_own = timeline.get_times(target), timeline.sensors == timeline.sensors[target]
        bounds = times[:, None] + np.multiply.outer([-1, 1], self.radii)[:, None] + 1
        activity = np.diff(timeline.times.searchsorted(bounds), axis=0)[0]
        for symbol in np.flatnonzero(is_own).tolist():
            activity -= np.diff(timeline.get_times(symbol).searchsorted(bounds), axis=0)[0]
        background = csc_array(np.column_stack([np.ones(len(times)), activity]))
        design = csc_array(hstack([background, self._count_lags(times)]))

        # On a shared coarse clock, a window holds whole periods of it.
        grids = np.minimum(self.grids, self.grids[target])[:, None]
        exposures = self.exposures * (-(-widths // grids) * grids / widths)
        exposures[~is_own] *= MIN_LIFT
        costs = np.concatenate(
            [[timeline.duration], self.activity[~is_own].sum(0), exposures.ravel()]
        )
        padding = np.full(background.shape[1], NO_SOURCE)
        types = np.where(is_own, NO_SOURCE, np.arange(len(is_own)))
        sources = np.append(padding, np.repeat(types, len(widths)))
        windows = np.append(padding, np.tile(np.arange(len(widths)), len(is_own)))
        used = (np.diff(design.indptr) > 0) & np.isin(sources, [NO_SOURCE, *self.symbols])
        weights = len(times) / np.count_nonzero(used) / costs[used]
        model = RateModel(design[:, used], costs[used], sources[used], windows[used], weights)
        return model.fit_weights(INITIAL_ITERATIONS)

    def iter_attributed_lags(
        self, model: RateModel, target: int
    ) -> Iterator[tuple[int, Ints, Floats]]:
        """Each source, its lags to the target, and the share of an event that each explains."""
        times, rates = self.timeline.get_times(target), model.compute_rates()
        for source in np.unique(model.sources[model.sources != NO_SOURCE]).tolist():
            kernel, terms = np.zeros(len(self.edges) - 1), model.sources == source
            kernel[model.windows[terms]] = model.weights[terms]
            causes = self.timeline.get_times(source)
            first = causes.searchsorted(times - self.edges[-1])
            sizes = causes.searchsorted(times) - first
            rows = compute_segment_ids(sizes)
            lags = times[rows] - causes[concatenate_ranges(first, sizes)]
            yield source, lags, kernel[self.edges.searchsorted(lags) - 1] / rates[rows]


def remove_weak_sources(model: RateModel, min_gain: float) -> tuple[RateModel, dict[int, float]]:
    """Remove sources, weakest first, until the objective needs each by ``min_gain``.

    Returns the model that remains, and the gain of each of its sources.
    """
    gains: dict[int, float] = {}
    while True:
        sources, bounds = model.bound_gains()
        is_untested = ~np.isin(sources, list(gains))
        if not is_untested.any():
            return model, gains
        sources, bounds = sources[is_untested], bounds[is_untested]
        negligible = sources[bounds < min_gain / 5]
        if len(sources) > MAX_SOURCES:  # one refit for each would take cubic time in the types
            count = max(len(negligible), min(len(sources) // 3, len(sources) - MAX_SOURCES))
            negligible = sources[np.argsort(bounds, kind="stable")[:count]]
        removed = negligible if len(negligible) else sources[[bounds.argmin()]]
        reduced = model.refit_terms(~np.isin(model.sources, removed))
        gain = model.compute_objective() - reduced.compute_objective()
        is_removed = np.isin(model.sources, removed)
        explained_count = model.costs[is_removed] @ model.weights[is_removed] / MIN_LIFT
        if len(negligible) or gain < min_gain + GAIN_PER_EVENT * explained_count:
            model = reduced
        else:
            gains[int(removed[0])] = gain
