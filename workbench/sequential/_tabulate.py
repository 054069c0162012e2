"""Build the next-occurrence table of some classes from their id-lists.

States are numbered: no match, each class's own pattern in each of its sequences, then every
occurrence of every frequent itemset, in order of size, itemset and row. The states of one
id-list are then close together in memory.
"""

from typing import NamedTuple

import numpy as np

from workbench.sequential._database import VerticalDatabase, find_run_stops, sort_stably
from workbench.sequential._tables import CHUNK, IdLists, TableMembers, TransitionTable, pack_bits
from workbench.utils._arrays import (
    compute_offsets,
    compute_segment_ids,
    concatenate_ranges,
    mark_run_starts,
)
from workbench.utils._typing import Array, Ints

MAX_TABLE_BYTES = 250_000_000  # in one table
MAX_STATES_PER_ROW = 24


class ClassData(NamedTuple):
    """Classes to tabulate: their data in order of class, then row, and their members' id-lists."""

    rows: Ints  # (data,)
    origins: Ints  # (data,) where the class's own pattern first ends
    groups: Ints  # (data,) the class
    entries: Ints  # (data,) indices in the data, member by member
    sizes: Ints  # (members,) entries
    classes: Ints  # (members,) ascending
    items: Ints  # (members,)


class Transitions(NamedTuple):
    """In a column, states ``low`` up to ``high`` lead to a target. The earliest range wins."""

    columns: Ints
    low: Ints
    high: Ints
    targets: Array

    def fill_table(self, width: int, height: int) -> Array:
        """The table, shape (width, height), written as runs of equal values."""
        columns, order = sort_stably(self.columns)
        edges = np.zeros(2 * len(order) + 2, np.int64)
        edges[2:-1:2] = columns * height + self.high.take(order)
        edges[1:-1:2] = np.maximum(columns * height + self.low.take(order), edges[:-2:2])
        edges[-1] = width * height
        values = np.zeros(len(edges) - 1, self.targets.dtype)
        values[1::2] = self.targets.take(order)
        return np.repeat(values, np.diff(edges)).reshape(width, height)


def tabulate_classes(
    db: VerticalDatabase, data: ClassData, counts: Ints, min_count: int, steps_left: int
) -> TableMembers | None:
    """The classes' members on a new table, or ``None`` if it would be too large."""
    is_start = mark_run_starts(data.classes)
    classes, firsts = np.cumsum(is_start) - 1, np.flatnonzero(is_start)
    columns = np.empty_like(classes)
    columns[np.lexsort((-counts, classes))] = np.arange(len(classes)) - firsts[classes]
    symbols = np.zeros((len(firsts), columns.max() + 1), np.int64)
    symbols[classes, columns] = 2 * data.items
    points = LookaheadPoints(db, data, np.repeat(columns, data.sizes), symbols.shape[1])
    if db.has_itemsets:
        symbols = np.repeat(symbols, 2, axis=1) + np.arange(2 * symbols.shape[1]) % 2
        built, columns = points.build_itemset_states(min_count, steps_left), 2 * columns
    else:
        built = points.build_item_states()
    if built is None:
        return None
    steps, rows, repeats, starts = built
    sizes = np.bincount(np.cumsum(mark_run_starts(data.groups.take(points.heads))) - 1)
    offsets = compute_offsets(-(-sizes // CHUNK))
    states = np.zeros((offsets[-1] + 1, CHUNK), np.int32)
    states.ravel()[concatenate_ranges(offsets[:-1] * CHUNK, sizes)] = starts
    lists = IdLists(states, offsets, np.arange(len(firsts)))
    table = TransitionTable(steps, pack_bits(steps), symbols, rows, repeats)
    return TableMembers(table, lists, classes, columns, counts)


class States(NamedTuple):
    """The parts of a ``TransitionTable`` that depend on what a state is."""

    steps: Array
    rows: Ints
    repeats: Ints | None
    starts: Ints  # (segments,) the state of the class's own pattern


class LookaheadPoints:
    """Points from which to look ahead. A *segment* is one sequence of one class. After point 0,
    which sees nothing, each segment has a point at its start and one after each of its rows."""

    def __init__(self, db: VerticalDatabase, data: ClassData, columns: Ints, width: int) -> None:
        self._db, self._data, self._columns, self._width = db, data, columns, width
        is_start = mark_run_starts(data.groups, db.sequence.take(data.rows))
        self._segment, self.heads = np.cumsum(is_start) - 1, np.flatnonzero(is_start)
        self._starts = self.heads + np.arange(len(self.heads)) + 1
        self._height = len(data.rows) + len(self.heads) + 1
        inside = self._segment.take(data.entries)
        self._low, self._high = self._starts.take(inside), data.entries + inside + 2

    def _find_next_targets(self, targets: Array) -> Array:
        """For each column and point, the target of the next entry."""
        return Transitions(self._columns, self._low, self._high, targets).fill_table(
            self._width, self._height
        )

    def build_item_states(self) -> States | None:
        """Without itemsets a state is a point, and a step seldom needs more than a byte."""
        data, lengths = self._data, np.diff(self._starts, append=self._height)
        dtype = np.min_scalar_type(lengths.max())
        if self._width * self._height * dtype.itemsize > MAX_TABLE_BYTES:
            return None
        steps = self._find_next_targets((self._high - self._low).astype(dtype))
        index = np.append(0, concatenate_ranges(np.zeros_like(lengths), lengths)).astype(dtype)
        np.maximum(steps, index, out=steps)
        steps -= index
        rows = np.zeros(self._height, np.int64)
        rows[self._high], rows[self._starts] = (
            data.rows.take(data.entries),
            data.origins[self.heads],
        )
        return States(steps, rows, None, self._starts)

    def build_itemset_states(self, min_count: int, steps_left: int) -> States | None:
        """State 0, each segment's start, then each occurrence of each frequent itemset."""
        data, segment, first = self._data, self._segment, len(self.heads) + 1
        max_states = min(MAX_TABLE_BYTES // (12 * self._width), MAX_STATES_PER_ROW * len(data.rows))
        stops = find_run_stops(mark_run_starts(segment, self._db.itemset_stop.take(data.rows)))
        column = np.empty_like(self._columns)
        column[data.entries] = self._columns
        itemsets = ItemsetStates(column, segment, stops, first)
        if not itemsets.grow_itemsets(
            data.entries, compute_segment_ids(data.sizes), min_count, steps_left, max_states
        ):
            return None
        indices = np.concatenate(itemsets.indices)
        points = np.r_[0, self._starts, (stops + segment + 1).take(indices)]
        follows = self._find_next_targets(np.arange(first, first + len(data.rows), dtype=np.int32))
        transitions = Transitions(*map(np.concatenate, zip(*itemsets.transitions, strict=True)))
        steps = transitions._replace(columns=2 * transitions.columns + 1).fill_table(
            2 * self._width, len(points)
        )
        own = np.arange(len(points), dtype=np.int32)
        for number, targets in enumerate(steps):
            if number % 2 == 0:
                follows[number // 2].take(points, out=targets, mode="wrap")
            targets -= own * (targets != 0)
        rows = np.r_[0, data.origins.take(self.heads), data.rows.take(indices)]
        return States(steps, rows, np.concatenate(itemsets.repeats), np.arange(1, first))


class ItemsetStates:
    """Grows the frequent itemsets of some class data an item at a time, with their states."""

    def __init__(self, column: Ints, segment: Ints, stops: Ints, first_state: int) -> None:
        self._column, self._segment, self._stops = column, segment, stops  # (data,)
        self._n_states = first_state
        self.indices: list[Ints] = []  # where in the data each state ends
        self.repeats = [np.ones(first_state, np.int64)]
        self.transitions: list[Transitions] = []

    def grow_itemsets(
        self, indices: Ints, itemset: Ints, min_count: int, steps_left: int, max_states: int
    ) -> bool:
        """From the single items' entries. False if the states would be more than ``max_states``."""
        width = int(self._column.max()) + 1
        while len(indices):
            first, own = self._n_states, np.arange(len(indices))
            is_start = mark_run_starts(itemset, self._segment.take(indices))
            self.indices.append(indices)
            self.repeats.append(find_run_stops(is_start) - own)
            self._n_states += len(indices)
            lengths = (self._stops.take(indices) - indices - 1) * (len(self.indices) <= steps_left)
            if self._n_states + lengths.sum() // 2 > max_states:
                return False
            source, indices = compute_segment_ids(lengths), concatenate_ranges(indices + 1, lengths)
            keys, order = sort_stably(itemset.take(source) * width + self._column.take(indices))
            source, indices = source.take(order), indices.take(order)
            itemset = np.cumsum(mark_run_starts(keys)) - 1
            counts = np.bincount(itemset, mark_run_starts(keys, self._segment.take(indices)))
            kept = np.flatnonzero((counts >= min_count).take(itemset))
            source, indices, itemset = source.take(kept), indices.take(kept), itemset.take(kept)
            low = np.maximum.accumulate(own * is_start).take(source) + first
            targets = np.arange(len(indices), dtype=np.int32) + self._n_states
            self.transitions.append(
                Transitions(self._column.take(indices), low, source + first + 1, targets)
            )
        return True
