"""A T-pattern, and how its occurrences are matched.

A link joins the end of one pattern to the start of another, so each is a chain: event types in time
order, with a critical interval between each two. The order of its links' creation is its tree.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from workbench.tpatterns._timeline import EventTrain, Timeline
from workbench.utils._arrays import compute_offsets, mark_run_starts
from workbench.utils._typing import Array, Ints

Interval = tuple[int, int]  # steps, both ends included


@dataclass(frozen=True)
class SearchSettings:
    """What the caller asked for, checked."""

    method: str
    alpha: float
    min_count: int
    bonferroni: bool
    self_links: bool
    min_lift: float
    n_jobs: int | None
    max_anchors: int  # of one event type, in one test
    min_lag: int  # steps
    max_length: int | None
    max_patterns: int
    fdr: bool
    all_states: bool


class LinkSummary(NamedTuple):
    """What describes a link besides its interval."""

    median_lag: float = np.nan  # steps
    confidence: float = np.nan
    lift: float = np.nan


NO_SUMMARY = LinkSummary()


@dataclass(eq=False)
class Chain:
    """One pattern, or a single event type."""

    symbols: tuple[int, ...]
    count: int
    intervals: tuple[Interval, ...] = ()
    link_order: tuple[int, ...] = ()  # the indices of the links, in the order they were made
    log_p: float = 0.0
    strength: float = 0.0
    next_only: bool = False  # whether only the very next B can follow an A, as in GMMTPat
    cached_events: Array | None = field(default=None, repr=False)
    summary: LinkSummary = NO_SUMMARY  # of the top link
    # of the subtree that each link before the top one completes, in the order of link_order
    subtree_counts: tuple[int, ...] = ()
    subtree_log_ps: tuple[float, ...] = ()
    cached_gaps: tuple[Ints, Ints] | None = field(default=None, repr=False)

    @property
    def link_counts(self) -> tuple[int, ...]:
        """The count of the subtree that each link completes."""
        return (*self.subtree_counts, self.count) if self.intervals else ()

    @property
    def link_log_ps(self) -> tuple[float, ...]:
        """The log p-value of each link."""
        return (*self.subtree_log_ps, self.log_p) if self.intervals else ()

    def get_events(self, timeline: Timeline) -> Array:
        """Shape (occurrences, length). Pairs are many and quick to match, so they keep none."""
        if self.cached_events is not None:
            return self.cached_events
        return match_chain(timeline, self.symbols, self.intervals, self.next_only)

    def get_sorted_gaps(self, timeline: Timeline) -> tuple[Ints, Ints]:
        """The steps from the previous start in the case to each start, and their running total."""
        if self.cached_gaps is None:
            starts = np.sort(timeline.times[self.get_events(timeline)[:, 0]])
            elapsed = starts - timeline.case_starts[timeline.find_cases(starts)]
            gaps = np.sort(np.minimum(np.diff(starts, prepend=-1), elapsed + 1))
            self.cached_gaps = gaps, compute_offsets(gaps)
        return self.cached_gaps


class Link(NamedTuple):
    """A significant interval from the end of one chain to the start of another."""

    left: Chain
    right: Chain
    interval: Interval
    log_p: float
    strength: float


def subsample_evenly(values: Array, max_size: int) -> Array:
    """No more than so many of the values, evenly spread."""
    return (
        values[np.arange(max_size) * len(values) // max_size] if len(values) > max_size else values
    )


def build_singletons(timeline: Timeline, min_count: int) -> list[Chain]:
    """A chain for each event type that is frequent enough."""
    return [
        Chain((each,), len(timeline.get_events(each))) for each in timeline.find_frequent(min_count)
    ]


class Matches(NamedTuple):
    """Anchors and targets, matched one to one."""

    anchors: Ints  # indices
    targets: Ints
    hit_lags: Ints  # from each anchor with a target in its interval to the first, free or not


def match_anchors(
    anchors: Ints, train: EventTrain, interval: Interval, next_only: bool = False
) -> Matches:
    """Give each anchor in turn the first free target in its interval.

    >>> train = EventTrain(np.array([3, 4]))
    >>> [indices.tolist() for indices in match_anchors(np.array([0, 1, 2]), train, (2, 4))[:2]]
    [[0, 1], [0, 1]]
    """
    (low, high), targets = interval, train.times
    first = train.search_sorted(anchors + (1 if next_only else low))
    lags = targets.take(first, mode="clip") - anchors
    hit = np.flatnonzero((lags >= low) & (lags <= high) & (first < len(targets)))
    first = first[hit]
    is_new = mark_run_starts(first)
    if next_only or is_new.all():
        return Matches(hit[is_new], first[is_new], lags[hit])
    stop = train.search_sorted(anchors[hit] + high + 1)
    # The first free target after anchor i is min(max(that after i - 1, first) + 1, stop). Less i,
    # that is a clip; clips compose into clips, so doubling runs the recurrence in log(n) passes.
    indices = np.arange(len(hit))
    floor, ceiling = first + 1 - indices, stop - indices
    # An anchor whose targets no earlier anchor can take takes its first target.
    free = np.append(True, stop[:-1] <= first[1:])
    ceiling[free], span = floor[free], 1
    while len(open_ := np.flatnonzero(floor != ceiling)):
        lower, upper = floor[open_], ceiling[open_]
        floor[open_], ceiling[open_] = (
            np.minimum(np.maximum(floor[open_ - span], lower), upper),
            np.minimum(np.maximum(ceiling[open_ - span], lower), upper),
        )
        span *= 2
    taken = floor + indices - 1
    is_new = mark_run_starts(taken)
    return Matches(hit[is_new], taken[is_new], lags[hit])


def join_occurrences(
    timeline: Timeline, left: Array, right: Array, interval: Interval, next_only: bool
) -> tuple[Array, int]:
    """The occurrences of one chain followed by another, as rows of events, and the hit count."""
    if not len(right):
        return np.empty((0, left.shape[1] + right.shape[1]), np.int32), 0
    a, b, hit_lags = match_anchors(
        timeline.times[left[:, -1]], EventTrain(timeline.times[right[:, 0]]), interval, next_only
    )
    return np.concatenate([left[a], right[b]], axis=1, dtype=np.int32), len(hit_lags)


def match_chain(
    timeline: Timeline,
    symbols: Sequence[int],
    intervals: Sequence[Interval],
    next_only: bool = False,
) -> Array:
    """A chain's occurrences, matched from its first event on."""
    events: Array = timeline.get_events(symbols[0])[:, None]
    for symbol, interval in zip(symbols[1:], intervals, strict=True):
        events, _ = join_occurrences(
            timeline, events, timeline.get_events(symbol)[:, None], interval, next_only
        )
    return events


def summarize_link(timeline: Timeline, link: Link, lags: Ints, hit_count: int) -> LinkSummary:
    """Summarize a link's matched ``lags``. Its lift is against hits at random times."""
    if not len(lags):
        return NO_SUMMARY
    low, high = link.interval
    confidence, middle = len(lags) / link.left.count, len(lags) // 2
    gaps, totals = link.right.get_sorted_gaps(timeline)
    short_count = int(gaps.searchsorted(high - low + 1))
    covered = int(totals[short_count]) + (high - low + 1) * (len(gaps) - short_count)
    lift = hit_count / link.left.count * timeline.duration / covered
    ordered = np.partition(lags, middle)
    lower = ordered[middle] if len(lags) % 2 else ordered[:middle].max()
    return LinkSummary((lower + ordered[middle]) / 2, confidence, lift)


def create_chain(
    link: Link,
    count: int,
    summary: LinkSummary,
    cached_events: Array | None = None,
    next_only: bool = False,
) -> Chain:
    """The chain that a link makes."""
    left, right = link.left, link.right
    index = len(left.intervals)
    return Chain(
        left.symbols + right.symbols,
        count,
        (*left.intervals, link.interval, *right.intervals),
        (*left.link_order, *(index + 1 + each for each in right.link_order), index),
        link.log_p,
        link.strength,
        next_only,
        cached_events,
        summary,
        left.link_counts + right.link_counts,
        left.link_log_ps + right.link_log_ps,
    )


def build_chain(timeline: Timeline, link: Link, next_only: bool = False) -> Chain:
    """Match a link's occurrences. In a longer pattern, no two of them share an event."""
    left, right = link.left, link.right
    events, hit_count = join_occurrences(
        timeline, left.get_events(timeline), right.get_events(timeline), link.interval, next_only
    )
    is_pair, split = events.shape[1] == 2, len(left.symbols)
    if not is_pair and set(left.symbols) & set(right.symbols):
        used: set[int] = set()
        disjoint = []
        for index, row in enumerate(events.tolist()):
            if used.isdisjoint(row):
                used.update(row)
                disjoint.append(index)
        events = events[disjoint]
    lags = timeline.times[events[:, split]] - timeline.times[events[:, split - 1]]
    summary = summarize_link(timeline, link, lags, hit_count)
    return create_chain(link, len(events), summary, None if is_pair else events, next_only)


def rebuild_chain(timeline: Timeline, symbols: list[int], template: Chain, scale: int) -> Chain:
    """Match ``symbols`` with the tree of ``template``, whose intervals are scaled by ``scale``."""
    subtrees = {i: Chain((code,), len(timeline.get_events(code))) for i, code in enumerate(symbols)}
    for index in template.link_order:
        left = max(start for start in subtrees if start <= index)
        low, high = template.intervals[index]
        link = Link(subtrees[left], subtrees.pop(index + 1), (low * scale, high * scale), 0, 0)
        subtrees[left] = build_chain(timeline, link, template.next_only)
    return subtrees[0]
