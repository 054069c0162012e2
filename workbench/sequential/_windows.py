"""Id-lists as itemset numbers: for few items, under limits on gaps but not on the span.

An id-list holds every itemset at which its pattern ends. Each itemset has a *window*, the range of
itemsets that may come next, and a bit for each item in that window, so 64 extensions are counted
at once. An extension's id-list is the item's occurrences within the windows, which a table of
ranks gives without reading them.
"""

from typing import NamedTuple

import numpy as np

from workbench.sequential._database import VerticalDatabase, sort_stably
from workbench.sequential._members import Batch, Members
from workbench.sequential._tables import CHUNK, count_bits, pack_bits
from workbench.sequential._tabulate import MAX_TABLE_BYTES
from workbench.utils._arrays import compute_offsets, concatenate_ranges, mark_run_starts
from workbench.utils._typing import Array, Ints

MIN_ROWS_PER_WORD = 1.5  # in a mean window; with fewer, reading the rows is faster


class WindowTable(NamedTuple):
    """Columns are the database's items in ascending order."""

    items: Ints  # (columns,)
    sequence: Array  # (itemsets,)
    starts: Ints  # (itemsets,) the first itemset of the window
    stops: Ints  # (itemsets,) the first itemset after it
    occurrences: Ints  # (rows,) the itemsets that hold each column's item, column by column
    ranks: Array  # (columns, itemsets + 1) the index of the first occurrence from an itemset on
    is_present: Array  # (columns, itemsets + 1)
    bits: list[Array]  # (words, itemsets) the items of the window, and any of the itemset itself


def tabulate_windows(db: VerticalDatabase) -> "WindowMembers | None":
    """Return the database's items as members, or ``None`` if lists of rows suit it better."""
    if not len(db) or not db.gaps.limited or db.gaps.max_span is not None:
        return None
    items, columns = np.unique(db.items, return_inverse=True)
    is_start = db.itemset_start == np.arange(len(db))
    heads, itemset_by_row = np.flatnonzero(is_start), np.cumsum(np.append(is_start, True)) - 1
    window_rows = np.mean((db.gap_stop - db.gap_start).clip(0) + db.itemset_stop - db.itemset_start)
    is_sparse = window_rows < MIN_ROWS_PER_WORD * (len(items) // 64 + 1)
    if is_sparse or 6 * len(items) * len(heads) > MAX_TABLE_BYTES:
        return None
    starts = itemset_by_row[db.gap_start[heads]]
    stops = np.maximum(itemset_by_row[db.gap_stop[heads]], starts)
    is_present = np.zeros((len(items), len(heads) + 1), bool)
    is_present[columns, itemset_by_row[:-1]] = True
    ranks = np.cumsum(is_present, dtype=np.int32).reshape(is_present.shape)
    ranks -= is_present
    in_window = np.array([row.take(stops) > row.take(starts) for row in ranks])
    bits = [pack_bits(in_window), *[pack_bits(is_present[:, :-1])] * db.has_itemsets]
    occurrences = itemset_by_row.take(sort_stably(columns)[1])
    sequence = db.sequence[heads].astype(np.int32)
    table = WindowTable(items, sequence, starts, stops, occurrences, ranks, is_present, bits)
    is_first = mark_run_starts(np.sort(columns), sequence.take(occurrences))
    counts = np.add.reduceat(is_first, ranks[:, 0], dtype=np.int64)
    zeros, bounds = np.zeros(len(items), np.int64), np.array([0, 1])
    # The empty pattern has one window, of the whole database.
    root = ParentLists(zeros[:1], bounds, zeros[:1], np.array([len(heads)]), bounds)
    return WindowMembers(table, root, zeros, zeros, np.arange(len(items)), counts)


class ParentLists(NamedTuple):
    """The id-lists of a batch of patterns, and the disjoint ranges that their windows cover."""

    ends: Ints
    end_offsets: Ints  # (patterns + 1,)
    starts: Ints
    stops: Ints
    range_offsets: Ints  # (patterns + 1,)


class WindowMembers(Members):
    """Members whose id-lists are made from their parents' when they are needed."""

    def __init__(
        self,
        table: WindowTable,
        lists: ParentLists,
        parents: Ints,
        joins: Ints,
        columns: Ints,
        counts: Ints,
    ) -> None:
        self._table, self._lists, self._joins, self._columns = table, lists, joins, columns
        self.parents, self.symbols, self.counts = parents, 2 * table.items[columns] + joins, counts
        self.size = len(lists.ends) // 4

    def estimate_costs(self, chosen: Ints) -> Ints:
        """Half of the parent's id-list, which is typical, or an entry for each sequence."""
        sizes = np.diff(self._lists.end_offsets)[self.parents[chosen]]
        return np.asarray(np.maximum(sizes // 2, self.counts[chosen]))

    def split_batches(self, chosen: Ints) -> list[Batch]:
        """Batches in which all members follow, or all join."""
        batches = []
        for joins in (0, 1):
            indices = np.flatnonzero(self._joins[chosen] == joins)
            parts = super().split_batches(chosen[indices])
            batches += [part._replace(indices=indices[part.indices]) for part in parts]
        return batches

    def _find_ends(self, chosen: Ints) -> tuple[Ints, Ints]:
        """Return the members' id-lists, and their offsets."""
        table, lists, is_join = self._table, self._lists, self._joins[chosen[0]]
        bounds, parents = (
            lists.end_offsets if is_join else lists.range_offsets,
            self.parents[chosen],
        )
        sizes = bounds[parents + 1] - bounds[parents]
        indices, offsets = concatenate_ranges(bounds[parents], sizes), compute_offsets(sizes)
        bases = np.repeat(self._columns[chosen] * table.ranks.shape[1], sizes)
        if is_join:
            ends = lists.ends.take(indices)
            hits = np.flatnonzero(table.is_present.take(ends + bases))
            return ends.take(hits), hits.searchsorted(offsets)
        low = table.ranks.take(lists.starts.take(indices) + bases)
        lengths = table.ranks.take(lists.stops.take(indices) + bases) - low
        hits = np.flatnonzero(lengths != 0)
        ends = table.occurrences.take(concatenate_ranges(low.take(hits), lengths.take(hits)))
        return ends, compute_offsets(np.add.reduceat(lengths, offsets[:-1]))

    def extend_members(self, chosen: Ints, min_count: int) -> Members:
        """Make the members' id-lists, and count the table's bits once in each sequence."""
        table, counts = self._table, self.counts[chosen]
        ends, offsets = self._find_ends(chosen)
        is_first = mark_run_starts(table.sequence.take(ends))
        is_first[offsets[:-1]] = True
        firsts, chunks = np.flatnonzero(is_first), compute_offsets(-(-counts // CHUNK))
        cells = concatenate_ranges(chunks[:-1] * CHUNK, counts)
        padded, found = np.zeros((chunks[-1], CHUNK), np.uint64), []
        for joins, words in enumerate(table.bits):
            first_word = self._columns[chosen].min() // 64 * joins  # only a later item can join
            for word, bits in enumerate(words[first_word:], first_word):
                padded.ravel()[cells] = np.bitwise_or.reduceat(bits.take(ends), firsts)
                across = np.ascontiguousarray(padded.T)
                run, bit, count = count_bits(across, chunks[:-1], int(counts.max()), min_count)
                found.append((run, np.full(len(run), joins), bit + 64 * word, count))
        parents, joined, columns, counts = map(np.concatenate, zip(*found, strict=True))
        kept = np.flatnonzero((joined == 0) | (columns > self._columns[chosen][parents]))
        members = (column.take(kept) for column in (parents, joined, columns, counts))
        return WindowMembers(table, self._merge_windows(ends, offsets), *members)

    def _merge_windows(self, ends: Ints, offsets: Ints) -> ParentLists:
        starts, stops = self._table.starts.take(ends), self._table.stops.take(ends)
        is_edge = np.ones(len(ends) + 1, bool)
        np.greater(starts[1:], stops[:-1], out=is_edge[1:-1])
        is_edge[offsets] = True
        edges = np.flatnonzero(is_edge)
        ranges = starts.take(edges[:-1]), stops.take(edges[1:] - 1), edges.searchsorted(offsets)
        return ParentLists(ends, offsets, *ranges)
