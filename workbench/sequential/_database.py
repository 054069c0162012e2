"""The database as flat rows, with the range of rows that may come next after each one.

A *symbol* is one step of a pattern: twice the item, plus 1 if it joins the last itemset.
"""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from workbench.sequences import Sequences
from workbench.utils._arrays import compute_segment_ids, find_run_bounds, mark_run_starts
from workbench.utils._typing import Bools, Ints


class GapLimits(NamedTuple):
    """Inclusive limits on a match, in ticks if ``timed`` and else in positions."""

    min_gap: int | None = None
    max_gap: int | None = None
    max_span: int | None = None
    timed: bool = False

    @property
    def limited(self) -> bool:
        """Whether any limit is set."""
        return bool(self.min_gap) or self.max_gap is not None or self.max_span is not None


def find_run_stops(starts: Bools) -> Ints:
    """For each element, the index just past its run.

    >>> find_run_stops(np.array([True, False, True])).tolist()
    [2, 2, 3]
    """
    first, last = find_run_bounds(starts)
    return np.repeat(last + 1, last + 1 - first)


def sort_stably(keys: Ints) -> tuple[Ints, Ints]:
    """Keys of zero or more, sorted, and their order. A plain sort is far faster than argsort."""
    shift = len(keys).bit_length()
    if int(keys.max(initial=0)).bit_length() + shift > 63:
        order = np.argsort(keys, kind="stable")
        return keys[order], order
    packed = keys << shift
    packed |= np.arange(len(keys))
    packed.sort()
    return packed >> shift, packed & ((1 << shift) - 1)


class VerticalDatabase:
    """The rows ``kept`` of a database. Every array has one value a row, and bounds are rows."""

    def __init__(self, db: Sequences, gaps: GapLimits, kept: Ints | slice = slice(None)) -> None:
        self.gaps, self.n_items = gaps, len(db.names)
        self.items = db.codes[kept].astype(np.int64, copy=False)
        self.sequence = compute_segment_ids(db.lengths)[kept]
        positions = db.positions[kept]
        self._times = db.times[kept] if gaps.timed and db.times is not None else positions
        self._is_itemset_start = mark_run_starts(self.sequence, positions)
        self.has_itemsets = not self._is_itemset_start.all()

    def __len__(self) -> int:
        return len(self.items)

    @cached_property
    def itemset_start(self) -> Ints:
        """The first row of the row's itemset."""
        return np.maximum.accumulate(np.arange(len(self)) * self._is_itemset_start)

    @cached_property
    def itemset_stop(self) -> Ints:
        """The first row after the row's itemset."""
        return find_run_stops(self._is_itemset_start)

    @cached_property
    def gap_start(self) -> Ints:
        """The first row that may follow."""
        return (
            self._find_first_beyond(self.gaps.min_gap - 1)
            if self.gaps.min_gap
            else self.itemset_stop
        )

    @cached_property
    def gap_stop(self) -> Ints:
        """The first row that is too late to follow."""
        return self._find_first_beyond(self.gaps.max_gap)

    @cached_property
    def span_stop(self) -> Ints:
        """The first row that is too late for a match that starts here."""
        return self._find_first_beyond(self.gaps.max_span)

    def _find_first_beyond(self, distance: int | None) -> Ints:
        if distance is None:
            return find_run_stops(mark_run_starts(self.sequence))
        # Ranks stand in for times, so that sequence and time fit in one sorted key.
        instants, rank = np.unique(self._times, return_inverse=True)
        base = self.sequence * (len(instants) + 1)
        late = np.searchsorted(instants, instants + distance, "right")
        return np.searchsorted(base + rank, base + late[rank])

    @cached_property
    def _vertical(self) -> Ints:
        """Every item's id-list, as sorted keys of item and row, and a last key above them all."""
        keys = np.sort(self.items * len(self) + np.arange(len(self)))
        return np.append(keys, np.iinfo(np.int64).max)

    def get_item_rows(self, item: int) -> Ints:
        """The rows that hold an item."""
        low, high = np.searchsorted(self._vertical, [item * len(self), (item + 1) * len(self)])
        return self._vertical[low:high] - item * len(self)

    def contains_items(self, items: Ints, low: Ints, high: Ints) -> Bools:
        """Whether each item is among its rows from ``low`` up to ``high``."""
        base = items * len(self)
        return self._vertical[np.searchsorted(self._vertical, base + low)] < base + high
