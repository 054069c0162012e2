"""The paper's four searches, each joining any two accepted patterns (sections 3 to 5)."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from workbench.tpatterns import _mixture
from workbench.tpatterns._chains import (
    Chain,
    Link,
    SearchSettings,
    build_chain,
    build_singletons,
    create_chain,
    summarize_link,
)
from workbench.tpatterns._exhaustive import search_exhaustive
from workbench.tpatterns._greedy import compute_cell_grid, search_shrinking, search_tree
from workbench.tpatterns._lags import INFINITE_LAG, iter_lag_blocks
from workbench.tpatterns._timeline import Timeline
from workbench.utils._arrays import iter_blocks, mark_run_starts
from workbench.utils._progress import track_progress
from workbench.utils._typing import Array, Ints
from workbench.utils._validation import MAX_PATTERNS, TooManyPatterns

SEARCHES = {"exhaustive": search_exhaustive, "shrinking": search_shrinking, "tree": search_tree}
OCCURRENCES_PER_BATCH = 20_000  # of the longer patterns that are tested together
WORK_PER_PATTERN = 2  # lags that one length may test, for each pattern of max_patterns
MIN_WATCHED_COUNT = 32  # chains; the work is estimated again each time that they double
WORK_SAMPLE_SIZE = 200  # chains
MIXTURE_ANCHORS_PER_LAG = 100  # which take about the same time


def estimate_test_count(method: str, cells: int) -> float:
    """The paper's estimate of the tests for one pair, over a horizon of so many cells."""
    per_pair = {"exhaustive": cells * (cells + 1) / 2, "shrinking": 1.5 * cells, "gmm": 1}
    return max(1.0, per_pair.get(method, 2 * float(np.log2(cells))))


def _count_lags(timeline: Timeline, lefts: list[Chain], rights: list[Chain]) -> float:
    """Estimate the number of lags within the horizon, from a sample of each side's chains."""
    sample_times, scale = [], 1.0
    for chains, column in ((lefts, -1), (rights, 0)):
        sample = chains[:: len(chains) // WORK_SAMPLE_SIZE + 1]
        events = np.concatenate([chain.get_events(timeline)[:, column] for chain in sample])
        sample_times.append(np.sort(timeline.times[events]))
        scale *= sum(chain.count for chain in chains) / len(events)
    ends, starts = sample_times
    sizes = starts.searchsorted(ends + timeline.horizon, "right") - starts.searchsorted(ends)
    return float(sizes.sum() * scale)


class PublishedSearch(ABC):
    """What the four share: the pairs to test, and the paper's Bonferroni correction."""

    def __init__(self, timeline: Timeline, settings: SearchSettings) -> None:
        self.line, self.settings, self.n_tests = timeline, settings, 0
        self.singles = build_singletons(timeline, settings.min_count)
        self.levels = {1: self.singles}  # the accepted patterns of each length
        self.n_pairs, self.factor = 0, 1.0

    @abstractmethod
    def _link_chains(self, lefts: list[Chain], rights: list[Chain]) -> Iterator[Chain]:
        """The accepted patterns that join one of the lefts to one of the rights."""

    def _update_correction(self, n_pairs: int) -> None:
        """Correct for the paper's 4n² pairs, or for the real number once that is larger."""
        self.n_pairs += n_pairs
        if self.settings.bonferroni:
            per_pair = estimate_test_count(
                self.settings.method, compute_cell_grid(self.line.horizon)[1]
            )
            self.factor = per_pair * max(4 * len(self.singles) ** 2, self.n_pairs)

    def find_pairs(self) -> Iterator[Chain]:
        """Every accepted pair of event types."""
        self._update_correction(len(self.singles) ** 2)
        if self.singles:
            yield from self._check_growth(self._link_chains(self.singles, self.singles))

    def extend_chains(self, chains: list[Chain]) -> Iterator[Chain]:
        """The accepted patterns of one more event than these, each joined from two shorter ones."""
        length = len(chains[0].symbols) + 1
        self.levels[length - 1] = chains
        sides = [(self.levels[k], self.levels[length - k]) for k in range(length - 1, 0, -1)]
        self._update_correction(sum(len(lefts) * len(rights) for lefts, rights in sides))
        self._check_work(sides, length)
        yield from self._check_growth(self._link_sides(sides, length))

    def _check_growth(self, chains: Iterator[Chain]) -> Iterator[Chain]:
        """Pass the chains on, but refuse as soon as their own extensions would be too many."""
        accepted = []
        for chain in chains:
            yield chain
            if chain.count >= self.settings.min_count:
                accepted.append(chain)
                if len(accepted) >= MIN_WATCHED_COUNT and len(accepted).bit_count() == 1:
                    sides = [(accepted, self.singles), (self.singles, accepted)]
                    self._check_work(sides, len(chain.symbols) + 1)

    def _link_sides(
        self, sides: list[tuple[list[Chain], list[Chain]]], length: int
    ) -> Iterator[Chain]:
        for lefts, rights in track_progress(sides, f"T-patterns of {length} events"):
            for left_batch in self._iter_batches(lefts):
                for right_batch in self._iter_batches(rights):
                    yield from self._link_chains(left_batch, right_batch)

    def _iter_batches(self, chains: list[Chain]) -> Iterator[list[Chain]]:
        if chains is self.singles:
            yield chains
            return
        for part in iter_blocks(np.array([each.count for each in chains]), OCCURRENCES_PER_BATCH):
            yield [replace(each, cached_events=each.get_events(self.line)) for each in chains[part]]

    def _check_work(self, sides: list[tuple[list[Chain], list[Chain]]], length: int) -> None:
        """Refuse a length with too many lags to test, unless it is the caller's ``max_length``."""
        if length >= (self.settings.max_length or np.inf):
            return
        work = sum(self._estimate_work(lefts, rights) for lefts, rights in sides)
        if work > WORK_PER_PATTERN * max(self.settings.max_patterns, MAX_PATTERNS):
            raise TooManyPatterns(
                f'method="{self.settings.method}" has accepted at least {len(sides[0][0]):,} '
                f"patterns of {length - 1} events, and cannot test their extensions within "
                f"max_patterns={self.settings.max_patterns:,}. Pass max_length={length - 1}, lower "
                'horizon or alpha, raise min_count or max_patterns, or use method="calibrated".'
            )

    @abstractmethod
    def _estimate_work(self, lefts: list[Chain], rights: list[Chain]) -> float:
        """The cost of testing all pairs, in lags of the binomial test."""


class BinomialSearch(PublishedSearch):
    """The binomial test, with one of three searches for the interval."""

    def _link_chains(self, lefts: list[Chain], rights: list[Chain]) -> Iterator[Chain]:
        timeline, settings = self.line, self.settings
        # At lag 0, a type that both sides can hold at that instant could be one and the same event.
        shared_types = self._mark_edge_types(lefts, -1) @ self._mark_edge_types(rights, 1).T
        min_lags = (shared_types > 0).astype(np.int64)
        if lefts is rights and not settings.self_links:
            min_lags *= INFINITE_LAG
        min_lags = np.maximum(min_lags, settings.min_lag)
        search, alpha = SEARCHES[settings.method], settings.alpha / self.factor
        for lags in iter_lag_blocks(timeline, lefts, rights, min_lags, settings.min_count):
            pair, low, high, hits, n_tests = search(
                lags, timeline.horizon, alpha, settings.min_count
            )
            self.n_tests += n_tests
            left, right = lags.left[pair], lags.right[pair]
            log_p = lags.compute_log_p(pair, hits, high - low + 1) + np.log(self.factor)
            expected = -lags.trials[pair] * np.expm1(lags.log_miss[pair] * (high - low + 1))
            strength = (hits - expected) / timeline.to_seconds(high - low + 1)
            low = np.maximum(low, min_lags[left, right])
            columns = (each.tolist() for each in (left, right, low, high, log_p, strength))
            for a, b, d1, d2, *scores in zip(*columns, strict=True):
                yield build_chain(timeline, Link(lefts[a], rights[b], (d1, d2), *scores))

    def _estimate_work(self, lefts: list[Chain], rights: list[Chain]) -> float:
        return _count_lags(self.line, lefts, rights)

    def _mark_edge_types(self, chains: list[Chain], inwards: int) -> Array:
        """Shape (chains, types): what can share each one's first instant (1) or its last (-1)."""
        members = np.zeros((len(chains), len(self.line.names)), np.float32)
        for member, chain in zip(members, chains, strict=True):
            apart = [low > 0 for low, _ in chain.intervals[::inwards]] + [True]
            member[list(chain.symbols[::inwards][: apart.index(True) + 1])] = 1
        return members


class MixtureSearch(PublishedSearch):
    """GMMTPat: one test for each pair, and the interval from a fit to the lags of the next B."""

    def _link_chains(self, lefts: list[Chain], rights: list[Chain]) -> Iterator[Chain]:
        ends = (np.ascontiguousarray(chain.get_events(self.line)[:, -1]) for chain in lefts)
        anchors = [(c, each, self.line.times[each]) for c, each in zip(lefts, ends, strict=True)]

        def test_predecessors(right: Chain) -> tuple[int, list[Chain]]:
            own = set() if self.settings.self_links else set(right.symbols)
            others = [each for each in anchors if own.isdisjoint(each[0].symbols)]
            return len(others), list(self._link_predecessors(right, others))

        for n_tests, chains in self.line.map_jobs(test_predecessors, rights, self.settings.n_jobs):
            self.n_tests += n_tests
            yield from chains

    def _estimate_work(self, lefts: list[Chain], rights: list[Chain]) -> float:
        anchor_count = sum(chain.count for chain in lefts)
        return len(rights) * (anchor_count + len(self.line.times)) / MIXTURE_ANCHORS_PER_LAG

    def _link_predecessors(
        self, right: Chain, anchors: list[tuple[Chain, Array, Ints]]
    ) -> Iterator[Chain]:
        timeline, settings = self.line, self.settings
        starts = right.get_events(timeline)[:, 0]
        targets = timeline.times[starts]
        lengths = _mixture.compute_preceding_intervals(targets, timeline.find_cases(targets))
        # Every event's next B at once, which spares a binary search for each A.
        between = np.diff(timeline.instants[starts], prepend=0, append=len(timeline.times))
        indices = np.arange(len(between), dtype=np.min_scalar_type(len(between)))
        next_of, targets = np.repeat(indices, between), np.append(targets, 2 * INFINITE_LAG)
        dependent, summaries = [], []
        for left, events, times in anchors:
            following = next_of.take(events).astype(np.intp)
            lags = targets.take(following) - times
            ratios = _mixture.compute_ratios(lags, lengths.take(following))
            log_p = _mixture.compute_uniformity_log_p(ratios) + np.log(self.factor)
            if log_p <= np.log(settings.alpha):
                near = np.flatnonzero((lags <= timeline.horizon) & (lags >= settings.min_lag))
                if len(near) >= settings.min_count:
                    lags = lags.take(near)
                    dependent.append((left, log_p, lags, following.take(near)))
                    summaries.append(_mixture.summarize_lags(lags))
        if not dependent:
            return
        weight, mean, deviation = _mixture.fit_mixture(np.array(summaries))
        min_lag = max(1, settings.min_lag)
        lows = np.maximum(np.ceil(mean[0] - 2 * deviation[0]), min_lag).astype(int).tolist()
        highs = np.minimum(mean[0] + 2 * deviation[0], timeline.horizon).astype(int).tolist()
        strengths = np.divide(*weight / deviation).tolist()
        for (left, log_p, lags, following), low, high, strength in zip(
            dependent, lows, highs, strengths, strict=True
        ):
            link = Link(left, right, (low, high), log_p, strength)
            if len(left.symbols + right.symbols) > 2:
                yield build_chain(timeline, link, next_only=True)
            else:
                inside = np.flatnonzero((lags >= low) & (lags <= high))
                matched = lags[inside[mark_run_starts(following[inside])]]
                summary = summarize_link(timeline, link, matched, len(inside))
                yield create_chain(link, len(matched), summary, next_only=True)
