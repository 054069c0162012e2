"""Find the instances of routes, with interruptions and changes of order (IV-B).

Only the steps of a route's own sensors are read. Every short run of them is compared with the
route by edit distance, all runs of all routes at once, and the most similar runs that don't overlap
are its instances.
"""

from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np

from workbench.routines._batch import sum_ranges
from workbench.routines._template import Instances, RoutineTemplate, Variation
from workbench.routines._timeline import Timeline
from workbench.utils._arrays import (
    compute_offsets,
    compute_segment_ids,
    find_run_bounds,
    mark_run_starts,
)
from workbench.utils._typing import Array, Bools, Floats, Ints

MAX_LENGTH = 16  # events in a route: one bit each in a uint16


def match_routes(
    timeline: Timeline, routes: Sequence[RoutineTemplate], steps: Sequence[Ints]
) -> list[Instances]:
    """The instances of each route, given the ``steps`` of its sensors."""
    settings, own = timeline.settings, np.concatenate(steps)
    route_ids = compute_segment_ids(np.array(list(map(len, steps))))
    codes, starts, ends = timeline.codes[own], timeline.starts[own], timeline.ends[own]
    positions, is_core = _look_up_positions(timeline, routes, route_ids, codes)
    lags, skipped = np.zeros((2, len(own)), np.int64)
    lags[1:], skipped[1:] = starts[1:] - ends[:-1], own[1:] - own[:-1] - 1
    breaks = mark_run_starts(route_ids, timeline.cases[own])
    breaks |= lags > np.array([route.gap for route in routes])[route_ids]
    breaks |= skipped > settings.max_interruption
    # A step that was interrupted and goes on is still one step.
    is_paused = lags > settings.debounce_interval
    opens, closes = find_run_bounds(breaks | is_paused | mark_run_starts(codes))
    at, lengths, similarity = _find_best_runs(
        routes,
        route_ids[opens],
        positions[opens],
        is_core[opens],
        breaks[opens],
        settings.similarity,
    )
    # Where a sensor outside the core opens or closes an instance, its nearest firing does.
    first = np.where(is_core[opens], opens, closes)[at]
    last = np.where(is_core[opens], closes, opens)[at + lengths - 1]
    starts, ends = np.where(is_core, starts, ends), np.where(is_core, ends, starts)
    # The runs of a looping route compete for their whole bout.
    loops = np.array([route.loops for route in routes])[route_ids[first]]
    bouts, (bout_first, bout_last) = np.cumsum(breaks)[first] - 1, find_run_bounds(breaks)
    kept = _drop_overlapping(
        np.where(loops, bout_first[bouts], opens[at]),
        np.where(loops, bout_first[bouts], opens[at + lengths - 1]),
        (ends[last] - starts[first], -similarity),
    )
    first = np.where(loops, bout_first[bouts], first)[kept]
    last = np.where(loops, bout_last[bouts], last)[kept]
    sizes, firings = timeline.sizes[own], compute_offsets(timeline.sizes)
    unused = ~is_core * (sizes - 1)
    events = sum_ranges(sizes, first, last) - unused[first] - unused[last]
    foreign = ~breaks * (firings[own] - firings[own - ~breaks * skipped])
    lost = np.cumsum(foreign / (foreign + 1))  # an event's continuity is 1/(foreign + 1)
    found = Instances(
        own[first],
        own[last],
        starts[first],
        ends[last],
        events,
        (1 - (lost[last] - lost[first]) / events).round(9),
        similarity[kept],
        np.column_stack([at, at + lengths])[kept],
        partial(_decode_run, np.array(timeline.names, object)[codes[opens]]),
    )
    bounds = np.searchsorted(route_ids[first], np.arange(len(routes) + 1)).tolist()
    return [found.take(slice(*bounds[i : i + 2])) for i in range(len(routes))]


def _decode_run(names: Array, bounds: list[int]) -> Variation:
    return tuple(names[bounds[0] : bounds[1]].tolist())


def _look_up_positions(
    timeline: Timeline, routes: Sequence[RoutineTemplate], route_ids: Ints, codes: Ints
) -> tuple[Array, Bools]:
    """For each step: its name's positions in its route as bits, and whether it is in the core."""
    entries = sorted(
        (
            route_id * len(timeline.names) + timeline.code_of[name],
            sum(1 << i for i, event in enumerate(route.events) if event == name),
            name in route.core,
        )
        for route_id, route in enumerate(routes)
        for name in set(route.events) & timeline.code_of.keys()
    )
    keys, positions, is_core = np.array(entries, np.int64).reshape(-1, 3).T
    indices = np.searchsorted(keys, route_ids * len(timeline.names) + codes)
    return positions.astype(np.uint16)[indices], is_core.astype(bool)[indices]


def _find_best_runs(
    routes: Sequence[RoutineTemplate],
    route_ids: Ints,
    positions: Array,
    is_core: Bools,
    breaks: Bools,
    min_similarity: float,
) -> tuple[Ints, Ints, Floats]:
    """Where a variation starts: the index, and the best one's length and similarity."""
    sizes = np.array([(len(r.events), len(set(r.events)), len(r.core)) for r in routes])
    min_lengths = np.maximum(np.minimum(3, sizes[:, 0]), min_similarity * sizes[:, 0] - 1e-9)
    available = find_run_bounds(breaks)[1][np.cumsum(breaks) - 1] + 1 - np.arange(len(breaks))
    at = np.flatnonzero(available >= min_lengths[route_ids])
    route_lengths, name_counts, core_counts = sizes.astype(np.int8)[route_ids[at]].T.copy()
    max_lengths = np.minimum(available[at], (route_lengths / min_similarity + 1e-9).astype(int))
    min_name_counts, min_lengths = np.minimum(3, name_counts), np.minimum(3, route_lengths)
    letters = positions & -positions  # the lowest bit identifies the name
    runs = at + np.arange(max_lengths.max(initial=0))[:, None]  # (width, starts)
    seen = np.bitwise_or.accumulate(letters.take(runs, mode="clip"))
    seen_core = np.bitwise_or.accumulate((letters * is_core).take(runs, mode="clip"))
    distances = iter_prefix_distances(positions.take(runs, mode="clip"), route_lengths)
    best, top = np.zeros(len(at), np.int64), np.zeros(len(at))
    for length, distance in enumerate(distances, 1):
        similarity = 1 - distance / np.maximum(length, route_lengths)
        is_better = (similarity > top) & (length <= max_lengths) & (length >= min_lengths)
        is_better &= np.bitwise_count(seen[length - 1]) >= min_name_counts
        is_better &= 2 * np.bitwise_count(seen_core[length - 1]) > core_counts
        best, top = np.where(is_better, length, best), np.where(is_better, similarity, top)
    is_similar = top >= min_similarity - 1e-9
    return at[is_similar], best[is_similar], top[is_similar]


def iter_prefix_distances(matches: Array, lengths: Array) -> Iterator[Array]:
    """The edit distance from each prefix of each column to its target. A swap is one edit.

    This is Myers's bit-parallel algorithm with Hyyrö's transpositions. Bit i of ``matches``, of
    shape (width, columns), says that the element equals the i-th of the column's target, and
    ``lengths`` are the targets' lengths.

    >>> matches = np.array([[0b010], [0b001], [0b100]], np.uint16)  # "bac" against "abc"
    >>> [int(each[0]) for each in iter_prefix_distances(matches, np.array([3]))]
    [2, 2, 1]
    """
    distance, top_bit = lengths, np.uint16(1) << (lengths - 1).astype(np.uint16)
    previous = diagonal = down_minus = np.zeros(len(lengths), np.uint16)
    down_plus = ~down_minus
    for match in matches:
        swapped = ((~diagonal & match) << 1) & previous
        diagonal = (((match & down_plus) + down_plus) ^ down_plus) | match | down_minus | swapped
        right_plus, right_minus = down_minus | ~(diagonal | down_plus), diagonal & down_plus
        distance = distance + (right_plus & top_bit > 0) - (right_minus & top_bit > 0)
        right_plus = right_plus << 1 | 1
        down_plus, down_minus = right_minus << 1 | ~(diagonal | right_plus), right_plus & diagonal
        previous = match
        yield distance


def _drop_overlapping(first: Ints, last: Ints, sort_keys: tuple[Array, ...]) -> Ints:
    """The indices of ranges taken in order of ``sort_keys``, unless they overlap one taken."""
    alone = first > np.r_[-1, np.maximum.accumulate(last)[:-1]]
    alone[:-1] &= last[:-1] < first[1:]
    candidates = np.flatnonzero(~alone)
    candidates = candidates[np.lexsort([key[candidates] for key in sort_keys])]
    taken = bytearray(int(last.max(initial=0)) + 1)
    for i, a, b in zip(
        candidates.tolist(),
        first[candidates].tolist(),
        (last[candidates] + 1).tolist(),
        strict=True,
    ):
        if taken.find(1, a, b) < 0:
            taken[a:b] = b"\1" * (b - a)
            alone[i] = True
    return np.flatnonzero(alone)
