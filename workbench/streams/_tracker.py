"""Keep a window's answer up to date without counting the whole window again.

A full count at half the threshold gives a tree of tracked patterns. New items walk through it as
an Aho-Corasick automaton, which keeps those counts exact. Any other pattern holds a shortest
untracked part, which was under half the threshold at the full count, and whose later occurrences
are the walk's misses. So ``bound`` is the most that any untracked pattern can have, and an answer
above it is complete. When it is not, the miner counts again.
"""

from collections import defaultdict, deque
from collections.abc import Iterator
from itertools import islice, pairwise
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from workbench.streams._counting import CASE_SEPARATOR, Runs, count_frequent_runs
from workbench.streams._damped import DampedText, build_runs, compute_weights
from workbench.streams._query import PatternQuery
from workbench.streams._stream import Stream
from workbench.utils._arrays import compute_offsets
from workbench.utils._typing import Array, Ints

MAX_TRACKED = 100_000
MIN_COMPRESSED_ITEMS = 50
Misses = dict[int, dict[int, float]]  # by state and next item, the occurrences since the count


def _iter_case_runs(cases: Array) -> Iterator[tuple[int, int, int]]:
    """Yield the case, start and stop of each stretch of one case."""
    edges = [0, *((cases[1:] != cases[:-1]).nonzero()[0] + 1).tolist(), len(cases)]
    return ((int(cases[a]), a, b) for a, b in pairwise(edges) if a < b)


class Automaton:
    """A tree that holds every part of its patterns. State 0 is empty, and state r + 1 is row r."""

    def __init__(self, stream: Stream, runs: Runs, max_length: int) -> None:
        self._next: list[dict[int, int]] = [{}]
        self._shorter = [0]  # the state without its first item
        suffixes: list[list[int]] = [[]]  # the rows of all the patterns that a state ends with
        last_codes = stream.encode_pattern(pattern[-1] for pattern in runs.patterns)
        for row, (parent, code) in enumerate(
            zip((runs.parents + 1).tolist(), last_codes, strict=True)
        ):
            shorter = self._next[self._shorter[parent]][code] if parent else 0
            self._next[parent][code] = row + 1
            self._next.append({})
            self._shorter.append(shorter)
            suffixes.append([*suffixes[shorter], row])
        self.last_rows = np.array([own[0] for own in suffixes[1:]], np.int64)  # of each last item
        rows = np.array([row for own in suffixes for row in own], np.int64)
        self._ends_with = csr_array(
            (np.ones(len(rows), np.int64), rows, compute_offsets(np.append(0, runs.lengths))),
            shape=(len(suffixes), len(runs.counts)),
        ).T
        self._full = set((np.flatnonzero(runs.lengths == max_length) + 1).tolist())
        self.items, self.depth = list(self._next[0]), int(runs.lengths.max(initial=0))

    def mask_untracked(self, codes: Array) -> list[int]:
        """Replace each item that is in no pattern by ``CASE_SEPARATOR``."""
        return list((codes * np.isin(codes, self.items)).tolist())

    def count_visits(self, visited: list[int], weights: Array | None = None) -> Array:
        """Convert the states after some items to the count of each pattern."""
        visits = np.bincount(np.fromiter(visited, np.intp, len(visited)), weights, len(self._next))
        return np.asarray(self._ends_with @ visits)

    def walk_items(
        self, state: int, codes: Any, visited: list[int], misses: Misses | None = None
    ) -> tuple[int, float]:
        """Return the state after these items, and the highest of the ``misses`` that rose."""
        following, shorter, full, max_misses = self._next, self._shorter, self._full, 0.0
        for code in codes:
            if code == CASE_SEPARATOR:
                state = 0
                continue
            if code not in following[state]:
                while code not in following[shorter[state]]:
                    state = shorter[state]
                if misses is not None and state not in full:  # else it is too long to count
                    own = misses[state]
                    own[code] = count = own.get(code, 0) + 1
                    if count > max_misses:
                        max_misses = count
                state = shorter[state]
            state = following[state][code]
            visited.append(state)
        return state, max_misses


class Tracker:
    """Exact counts of the patterns that had at least ``floor`` occurrences when it was made."""

    def __init__(self, stream: Stream, floor: int, max_length: int) -> None:
        text = stream.group_by_case()
        runs = count_frequent_runs(
            text.codes, stream.items.names, floor, max_length, max_patterns=MAX_TRACKED
        )
        self._start_tracking(stream, runs, floor - 1, max_length)
        self._rare = np.bincount(text.codes)  # each untracked item's count
        self._rare[self._automaton.items] = np.iinfo(np.int64).min
        # The last items of each case, enough to find the state in which it stands.
        cases, depth = text.reorder_column(stream.cases), self._automaton.depth
        ends = [*np.flatnonzero(text.codes == CASE_SEPARATOR).tolist(), len(text.codes)]
        self._tails = {int(cases[end - 1]): text.codes[max(0, end - depth) : end] for end in ends}

    def _start_tracking(self, stream: Stream, runs: Runs, bound: int, max_length: int) -> None:
        self._automaton = Automaton(stream, runs, max_length)
        self.runs = runs._replace(last_rows=self._automaton.last_rows)
        self.bound = self._initial_bound = float(bound)
        self._seen = stream.seen
        self._misses: Misses = defaultdict(dict)
        self._states: dict[int, int] = {}

    def expire_items(self, stream: Stream, count: int) -> bool:
        """Note that the oldest items are about to be dropped. Return whether all are counted."""
        return len(stream) - count >= stream.seen - self._seen

    def run_query(
        self, stream: Stream, query: PatternQuery, min_count: float
    ) -> tuple[Runs, Ints] | None:
        """The tree and the requested rows, if no untracked pattern can belong among them."""
        new = slice(len(stream) - (stream.seen - self._seen), None)
        self._count_items(self._mask_rare(stream.codes[new], len(stream.items)), stream.cases[new])
        self._seen = stream.seen
        threshold = self._get_safe_threshold()
        rows = query.select_rows(self.runs, max(min_count, threshold))
        return (self.runs, rows) if min_count >= threshold or len(rows) == query.top_k else None

    def _get_safe_threshold(self) -> float:
        return self.bound + 1

    def _count_items(self, codes: Array, cases: Array) -> None:
        self.runs.counts[:] += self._automaton.count_visits(self._walk_cases(codes, cases))

    def _walk_cases(self, codes: Array, cases: Array) -> list[int]:
        """Advance each case's state and the bound, and return the state after each tracked item."""
        automaton, visited = self._automaton, list[int]()
        for case, start, stop in _iter_case_runs(cases):
            if case not in self._states:
                tail = automaton.mask_untracked(self._tails.pop(case, codes[:0]))
                self._states[case], _ = automaton.walk_items(0, tail, [])
            own = codes[start:stop]
            if len(own) > MIN_COMPRESSED_ITEMS:  # one separator does as much as several
                own = own[np.append(True, np.logical_or(own[1:], own[:-1]))]
            self._states[case], miss_count = automaton.walk_items(
                self._states[case], own.tolist(), visited, self._misses
            )
            self.bound = max(self.bound, self._initial_bound + miss_count)
        return visited

    def _mask_rare(self, codes: Array, name_count: int) -> Array:
        """Count the new untracked items, and replace each by ``CASE_SEPARATOR``."""
        codes = codes.astype(np.intp)
        if len(self._rare) < name_count:
            self._rare = np.pad(self._rare, (0, name_count))
        np.add.at(self._rare, codes, 1)
        counts = self._rare[codes]
        self.bound = max(self.bound, int(counts.max(initial=0)))
        codes[counts > 0] = CASE_SEPARATOR
        return codes


class SlidingTracker(Tracker):
    """It also subtracts the occurrences that start at an expired item. The bound stays valid."""

    def __init__(self, stream: Stream, floor: int, max_length: int) -> None:
        super().__init__(stream, floor, max_length)
        order = np.argsort(stream.cases, kind="stable")
        codes = self._automaton.mask_untracked(stream.codes[order])
        self._items_by_case: dict[int, deque[int]] = defaultdict(deque)
        for case, start, stop in _iter_case_runs(stream.cases[order]):
            self._items_by_case[case].extend(codes[start:stop])
        self._expired_cases = [stream.cases[:0]]

    def expire_items(self, stream: Stream, count: int) -> bool:
        """Note the items' cases, for the next query."""
        self._expired_cases.append(stream.cases[:count].copy())
        return super().expire_items(stream, count)

    def _count_items(self, codes: Array, cases: Array) -> None:
        super()._count_items(codes, cases)
        for case, start, stop in _iter_case_runs(cases):
            self._items_by_case[case].extend(codes[start:stop].tolist())
        automaton, expired = self._automaton, np.concatenate(self._expired_cases)
        self._expired_cases = [expired[:0]]
        before, after = list[int](), list[int]()
        for case, count in zip(*np.unique(expired, return_counts=True), strict=True):
            items = self._items_by_case[case]
            dropped = [items.popleft() for _ in range(count)]
            overlap = list(islice(items, automaton.depth))
            automaton.walk_items(0, dropped + overlap, before)
            state, _ = automaton.walk_items(0, overlap, after)
            if len(overlap) == len(items):  # the state may have included dropped items
                self._states[case] = state
        self.runs.counts[:] -= automaton.count_visits(before) - automaton.count_visits(after)


class DampedTracker(Tracker):
    """The counts are weights. It needs a stream with no cases.

    A pattern ends at most ``max_length`` items after its untracked part, and so outweighs it by at
    most that power of the decay.
    """

    def __init__(self, stream: Stream, floor: int, max_length: int, decay: float) -> None:
        self._decay, self._margin = decay, decay**-max_length
        text = DampedText(stream, decay, max_length, floor * decay**max_length)
        patterns = text.count_runs(floor, None, MAX_TRACKED).patterns
        weights: dict[tuple[Any, ...], float] = {}
        for pattern in patterns:
            while pattern and pattern not in weights:
                weights[pattern], pattern = 0.0, pattern[:-1]
        self._start_tracking(stream, build_runs(weights), floor, max_length)
        self._tails, recent = {}, slice(len(stream) - text.item_count, None)
        codes = np.array(self._automaton.mask_untracked(stream.codes[recent]))
        self._count_items(codes, stream.cases[recent])
        self._misses.clear()
        self.bound = self._initial_bound
        self._rare = np.full(len(stream.items), floor)
        self._rare[self._automaton.items] = np.iinfo(np.int64).min

    def _get_safe_threshold(self) -> float:
        return (self.bound + 1) * self._margin

    def _count_items(self, codes: Array, cases: Array) -> None:
        weights = compute_weights(self._decay, len(codes))[codes != CASE_SEPARATOR]
        self.runs.counts[:] *= self._decay ** len(codes)
        self.runs.counts[:] += self._automaton.count_visits(self._walk_cases(codes, cases), weights)
