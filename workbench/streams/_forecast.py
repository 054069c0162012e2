"""The likeliest next items: what has followed the last few before.

A miner that is asked repeatedly sorts its window by each item's predecessors. A question then reads
only the matches of its context, and the items that came after the sort.
"""

from typing import Any

import numpy as np
import pandas as pd

from workbench.streams._counting import get_sort_key, to_object_array
from workbench.streams._stream import Stream
from workbench.utils._arrays import find_run_bounds, mark_run_starts
from workbench.utils._typing import Array, Ints

INDEXED_DEPTH = 3  # predecessors in a key
KEY_BITS = 20  # for each; codes that share these bits only give more candidates
MIN_INDEXED_WINDOW = 20_000  # items, which are read sooner than an index is used
MAX_UNINDEXED_SHARE = 1 / 16


def _link_cases(cases: Array, first: int, last_by_case: Ints) -> Ints:
    """Return the previous item's number in each item's case, and update ``last_by_case``."""
    order = np.argsort(cases, kind="stable")
    heads, tails = (order[each] for each in find_run_bounds(mark_run_starts(cases[order])))
    previous = np.empty(len(cases), np.int64)
    previous[order[1:]] = order[:-1] + first
    previous[heads] = last_by_case[cases[heads]]
    last_by_case[cases[tails]] = tails + first
    return previous


class Forecaster:
    """Items are numbered from the start of the stream. Those before ``_stop`` are indexed."""

    def __init__(self, stream: Stream) -> None:
        self._stream, self._seen = stream, 0  # the number of items at the last question
        self._clear_index()

    def _clear_index(self) -> None:
        stream = self._stream
        self._vocabularies = stream.items, stream.case_names  # replaced when codes change
        self._start = self._stop = stream.seen - len(stream)
        self._keys = self._numbers = self._previous = self._last_by_case = np.zeros(0, np.int64)

    def _refresh_index(self) -> None:
        """Link the unindexed items, and index everything if that is likely to pay."""
        stream, max_new = self._stream, MAX_UNINDEXED_SHARE * len(self._stream)
        items, case_names = self._vocabularies
        is_renumbered = items is not stream.items or case_names is not stream.case_names
        if is_stale := is_renumbered or stream.seen - self._stop > max_new:
            self._clear_index()
        self._first = stream.seen - len(stream)
        last_by_case = np.full(len(stream.case_names.names), -1)
        last_by_case[: len(self._last_by_case)] = self._last_by_case
        self._recent = _link_cases(
            stream.cases[self._stop - self._first :], self._stop, last_by_case
        )
        if is_stale and len(stream) >= MIN_INDEXED_WINDOW and stream.seen - self._seen <= max_new:
            keys, numbers = np.zeros(len(stream), np.int64), np.arange(self._first, stream.seen)
            for _ in range(INDEXED_DEPTH):
                numbers = self._find_previous(numbers)
                keys = keys << KEY_BITS | self._get_codes(numbers) & (1 << KEY_BITS) - 1
            order = np.argsort(keys)
            self._keys, self._numbers = keys[order], order + self._first
            self._previous, self._recent = self._recent, self._recent[:0]
            self._stop, self._last_by_case = stream.seen, last_by_case
        self._seen = stream.seen

    def _find_previous(self, numbers: Ints) -> Ints:
        """Return the item before each in its case, or -1."""
        previous = np.full(len(numbers), -1)
        is_recent = numbers >= self._stop
        is_indexed = ~is_recent & (numbers >= self._first)
        previous[is_recent] = self._recent[numbers[is_recent] - self._stop]
        previous[is_indexed] = self._previous[numbers[is_indexed] - self._start]
        return previous

    def _get_codes(self, numbers: Ints) -> Ints:
        """Return the items' codes, and 0, which is no item, outside the window."""
        codes = self._stream.codes.take(numbers - self._first, mode="clip").astype(np.int64)
        return codes * (numbers >= self._first)

    def _list_candidates(self, codes: list[int]) -> Ints:
        """List the items that may follow ``codes``, which start with the latest, in order."""
        key = 0
        for code in codes:
            key = key << KEY_BITS | code & (1 << KEY_BITS) - 1
        shift = KEY_BITS * (INDEXED_DEPTH - len(codes))
        low, high = self._keys.searchsorted([key << shift, key + 1 << shift])
        return np.append(np.sort(self._numbers[low:high]), np.arange(self._stop, self._seen))

    def _match_context(self, codes: list[int], first_number: int) -> tuple[Ints, int]:
        """Find the items after the longest start of ``codes`` that has any, and its length."""
        for depth in range(min(len(codes), INDEXED_DEPTH), 0, -1):
            matches = self._list_candidates(codes[:depth])
            matches = earlier = matches[matches >= first_number]
            length = 0
            for code in codes:
                earlier = self._find_previous(earlier)
                if not (is_match := self._get_codes(earlier) == code).any():
                    break
                matches, earlier, length = matches[is_match], earlier[is_match], length + 1
            if length >= depth or (length and not len(self._keys)):
                return matches, length
        return np.arange(first_number, self._seen), 0

    def predict_items(
        self, context: list[Any] | None, max_length: int, decay: float | None
    ) -> pd.DataFrame:
        """Tabulate the successors of at most ``max_length`` last items of ``context``.

        The context defaults to the latest case.
        """
        self._refresh_index()
        stream, names = self._stream, self._stream.items.names
        if context is None:
            context, number = [], np.array([stream.seen - 1])
            while number[0] >= self._first and len(context) < max_length:
                context.insert(0, names[self._get_codes(number)[0]])
                number = self._find_previous(number)
        context = context[max(0, len(context) - max_length) :]
        # An older item's weight is too small for a float.
        max_age = int(np.log(np.finfo(float).tiny) / np.log(decay)) if decay else len(stream)
        first = max(self._first, stream.seen - 1 - max_age)
        matches, length = self._match_context(stream.encode_pattern(context[::-1]), first)
        weights = decay ** (stream.seen - 1.0 - matches) if decay else None
        counts = np.bincount(self._get_codes(matches), weights)
        order = sorted(np.flatnonzero(counts), key=lambda c: (-counts[c], get_sort_key(names[c])))
        return pd.DataFrame(
            {
                "item": to_object_array([names[code] for code in order]),
                "count": counts[order],
                "probability": counts[order] / counts.sum(),
                "context": to_object_array([tuple(context[len(context) - length :])] * len(order)),
            }
        )
