"""What the search finds, as a tree in which each pattern adds one symbol to its parent."""

import gc
from functools import cached_property
from itertools import groupby
from typing import Any, NamedTuple

import numpy as np

from workbench.sequential._database import sort_stably
from workbench.utils._arrays import compute_offsets, find_run_bounds, mark_run_starts
from workbench.utils._typing import Array, Bools, Ints


class PatternBlock(NamedTuple):
    """Patterns of one length, with ids from ``first_id`` on."""

    length: int
    first_id: int
    parents: Ints  # ids; -1 for none
    symbols: Ints
    counts: Ints
    accepted: Bools  # whether it meets the options, or is only on the way to one that does
    marks: Ints | None  # equal for patterns that are in the same sequences


class PatternTree:
    """The patterns in order of length, then symbols, whatever order they were found in."""

    def __init__(self, found: list[PatternBlock], names: tuple[Any, ...]) -> None:
        self._names, n_items = names, len(names)
        found = sorted(found, key=lambda each: (each.length, each.first_id))
        parents, symbols, counts, accepted = (
            np.concatenate([each[column] for each in found]) for column in range(2, 6)
        )
        order, self.lengths = np.empty_like(parents), np.empty_like(parents)
        index = np.full(len(parents) + 1, -1)  # where each pattern ends up
        above, low = (np.array([-1]), np.array([-1])), 0
        for length, level in groupby(found, lambda each: each.length):
            firsts, sizes = np.array([(each.first_id, len(each.counts)) for each in level]).T
            offsets = low + compute_offsets(sizes)
            span = slice(low, offsets[-1])
            piece = np.searchsorted(above[0], parents[span], "right") - 1
            parents[span] = index[parents[span] + (above[1] - above[0])[piece]]
            order[span] = low + sort_stably((parents[span] + 1) * 2 * n_items + symbols[span])[1]
            index[order[span]], self.lengths[span] = np.arange(low, span.stop), length
            above, low = (firsts, offsets[:-1]), span.stop
        self.parents, self.symbols, self.counts, self.accepted = (
            column.take(order) for column in (parents, symbols, counts, accepted)
        )
        marks = [each.marks for each in found if each.marks is not None]
        self.marks = np.concatenate(marks).take(order) if marks else np.zeros_like(order)

    def get_paths(self, nodes: Ints) -> tuple[Ints, Ints]:
        """These patterns' symbols, laid end to end, and where each pattern starts."""
        offsets = compute_offsets(self.lengths[nodes])
        flat, at = np.empty(offsets[-1], np.int64), offsets[1:]
        while len(nodes):
            at = at - 1
            flat[at], nodes = self.symbols[nodes], self.parents[nodes]
            at, nodes = at[nodes >= 0], nodes[nodes >= 0]
        return flat, offsets

    def decode_patterns(self, nodes: Ints) -> Array:
        """These patterns as tuples of itemsets, each a tuple of names."""
        itemsets, last, earlier, sizes = self._itemset_table
        patterns = np.empty(len(nodes), object)
        size, order = sort_stably(sizes[nodes])
        collecting = gc.isenabled()
        gc.disable()  # it would scan the new tuples again and again, and they hold no cycles
        try:
            # Walk all patterns back an itemset at a time; the shortest run out first.
            walking = nodes[order]
            columns: list[tuple[int, Array]] = []
            for first, final in zip(*find_run_bounds(mark_run_starts(size)), strict=True):
                while len(columns) < size[first]:
                    columns.append((first, last.take(walking)))
                    walking = earlier.take(walking)
                n = final + 1 - first
                steps = np.array([each[first - start :][:n] for start, each in columns[::-1]])
                rows = zip(*itemsets.take(steps).tolist(), strict=True)
                patterns[order[first : final + 1]] = np.fromiter(rows, object, n)
                walking = walking[n:]
        finally:
            if collecting:
                gc.enable()
        return patterns

    def split_patterns(self, nodes: Ints | slice) -> tuple[Ints, Ints, Array]:
        """Return the node before each last itemset (or -1), its index, and the distinct itemsets.

        The itemset at the index of an item's code is that item alone.
        """
        itemsets, last, earlier, _ = self._itemset_table
        return earlier[nodes], last[nodes], itemsets

    @cached_property
    def _itemset_table(self) -> tuple[Array, Array, Ints, Ints]:
        """The distinct itemsets. Then, for each pattern: which is its last, the pattern without
        that one, and how many it has."""
        names = self._names
        itemsets = [(name,) for name in names]
        joins, last = self.symbols % 2 == 1, (self.symbols // 2).astype(np.int32)
        earlier, sizes, pending = self.parents.copy(), self.lengths.copy(), np.flatnonzero(joins)
        if len(pending):
            for first, final in zip(*find_run_bounds(mark_run_starts(self.lengths)), strict=True):
                span = slice(first, final + 1)
                sizes[span] = (sizes[self.parents[span]] + ~joins[span]) if first else 1
        while len(pending):
            waits = joins[self.parents[pending]]
            ready, pending = pending[~waits], pending[waits]
            stems = self.parents[ready]
            pairs = last[stems].astype(np.int64) * len(names) + last[ready]
            pairs, which = np.unique(pairs, return_inverse=True)
            last[ready], earlier[ready], joins[ready] = len(itemsets) + which, earlier[stems], False
            added = zip(*(each.tolist() for each in np.divmod(pairs, len(names))), strict=True)
            itemsets += [(*itemsets[stem], names[item]) for stem, item in added]
        return np.fromiter(itemsets, object, len(itemsets)), last, earlier, sizes
