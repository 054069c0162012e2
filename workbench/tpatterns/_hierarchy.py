"""Grow patterns length by length, and keep the complete ones (section 3; Magnusson 2000)."""

from collections.abc import Iterable, Iterator
from typing import Protocol

import numpy as np
from scipy.sparse import csr_array

from workbench.tpatterns._chains import Chain
from workbench.tpatterns._timeline import Timeline
from workbench.utils._arrays import compute_offsets
from workbench.utils._typing import Array
from workbench.utils._validation import MAX_PATTERNS, TooManyPatterns

EVENTS_PER_PATTERN = 20  # on average, in the occurrences that ``max_patterns`` allows


class Search(Protocol):
    """One of the five methods."""

    n_tests: int

    def find_pairs(self) -> Iterator[Chain]: ...

    def extend_chains(self, chains: list[Chain]) -> Iterator[Chain]: ...


def grow_chains(
    search: Search, min_count: int, max_length: int | None, max_patterns: int
) -> list[Chain]:
    """Every accepted pattern, shortest first."""
    found: list[Chain] = []
    event_budget = EVENTS_PER_PATTERN * max(max_patterns, MAX_PATTERNS)
    accepted, length = search.find_pairs(), 2
    while True:
        level = []
        for chain in _drop_duplicate_chains(each for each in accepted if each.count >= min_count):
            level.append(chain)
            event_budget -= 0 if chain.cached_events is None else chain.cached_events.size
            if len(found) + len(level) > max_patterns or event_budget < 0:
                raise TooManyPatterns(
                    f"The search outgrows max_patterns={max_patterns:,} at length {length}. Lower "
                    "max_length, horizon or alpha, raise min_count, or raise max_patterns."
                )
        found += level
        if not level or length == max_length:
            return found
        accepted, length = search.extend_chains(level), length + 1


def _drop_duplicate_chains(chains: Iterable[Chain]) -> Iterator[Chain]:
    """Skip a longer chain that is made of the very same events as an earlier one."""
    seen = set()
    for chain in chains:
        if chain.cached_events is not None:
            events = np.sort(chain.cached_events).tobytes()
            if events in seen:
                continue
            seen.add(events)
        yield chain


def drop_incomplete(timeline: Timeline, chains: list[Chain]) -> list[Chain]:
    """Drop each chain whose occurrences all lie inside those of a longer one."""
    chains = _drop_mirrored_pairs(chains)
    longer = [chain for chain in chains if chain.cached_events is not None]
    if not longer:
        return chains
    members = [chain.get_events(timeline).ravel() for chain in longer]
    offsets = compute_offsets(np.array([len(each) for each in members]))
    holds = csr_array(
        (np.ones(offsets[-1], bool), np.concatenate(members), offsets),
        shape=(len(longer), len(timeline.times)),
    ).tocsc()  # for each event, the longer chains that hold it
    lengths = np.array([len(chain.symbols) for chain in longer])

    def is_absorbed(chain: Chain) -> bool:
        events = chain.get_events(timeline)
        probes = events.ravel()[np.linspace(0, events.size - 1, 8).astype(int)]
        holders = [holds.indices[holds.indptr[e] : holds.indptr[e + 1]] for e in probes]
        candidates, votes = np.unique(np.concatenate(holders), return_counts=True)
        candidates = candidates[(votes == len(probes)) & (lengths[candidates] > events.shape[1])]
        return any(
            _is_contained(events, longer[other].get_events(timeline)) for other in candidates
        )

    return [chain for chain in chains if not is_absorbed(chain)]


def _is_contained(events: Array, others: Array) -> bool:
    """Whether each row of events is part of one row of the others, which share no event."""
    order = np.argsort(others, axis=None)
    indices = order.take(np.searchsorted(others.ravel(), events, sorter=order), mode="clip")
    rows = indices // others.shape[1]
    return bool((others.ravel()[indices] == events).all() and (rows == rows[:, :1]).all())


def _drop_mirrored_pairs(chains: list[Chain]) -> list[Chain]:
    """Events at one instant make both A-B and B-A. Drop the one that is only those ties."""
    from_zero = {c.symbols: c for c in chains if len(c.intervals) == 1 and c.intervals[0][0] == 0}

    def is_mirrored(chain: Chain) -> bool:
        other = from_zero.get(chain.symbols[::-1])
        if other is None or chain.intervals != ((0, 0),):
            return False
        return other.intervals != chain.intervals or other.symbols < chain.symbols

    return [chain for chain in chains if not is_mirrored(chain)]
