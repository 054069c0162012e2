"""Id-lists as lists of rows: for any data, and any limits on gaps (Algorithm 1, lines 8 to 22).

A class's *data* is the id-lists of its members, merged in row order. Joining a member with all
the others then means reading ranges of that data: the rest of the sequence after its first end,
and the rest of the itemset at each end. Limits on gaps make ranges of the database itself,
because ``A B C`` can then be frequent although ``A C`` is not.
"""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from workbench.sequential._database import VerticalDatabase, find_run_stops, sort_stably
from workbench.sequential._members import Batch, EndRows, Members
from workbench.sequential._tabulate import ClassData, tabulate_classes
from workbench.utils._arrays import compute_offsets, concatenate_ranges, mark_run_starts
from workbench.utils._typing import Bools, Ints

TABLE_CELLS_PER_JOIN = 16  # a table may have this many cells for each element that it saves
MIN_TABLE_WORK = 20_000  # elements; below this, building a table costs more than it saves


class Ranges(NamedTuple):
    """Ranges of the data to read, for each member in turn."""

    offsets: Ints  # (members + 1,)
    starts: Ints
    lengths: Ints
    entries: Ints  # the id-list entry that gives each range its origin


class ListMembers(Members):
    """Counts candidate rows, given sorted by group, then row, and keeps the frequent ones.

    A group is a pattern's index in its batch, plus ``n_patterns`` for rows that join its last
    itemset. A key is ``group * db.n_items + item``. Each candidate carries an *origin*: under
    limits on gaps the latest row at which its match can start, else its parent's first end.
    """

    def __init__(
        self,
        db: VerticalDatabase,
        n_patterns: int,
        keys: Ints,
        rows: Ints,
        origins: Ints,
        min_count: int,
    ) -> None:
        self._db, self._n_patterns = db, n_patterns
        by_key, order = sort_stably(keys)
        is_start = mark_run_starts(by_key)
        earliest = is_start | mark_run_starts(db.sequence.take(rows.take(order)))
        first = np.flatnonzero(is_start)
        counts = np.add.reduceat(earliest, first, dtype=np.int64)
        sizes = np.diff(first, append=len(keys))
        frequent = counts >= min_count
        if not frequent.all():
            retained = np.flatnonzero(np.repeat(frequent, sizes))
            order, earliest = order.take(retained), earliest.take(retained)
            index = np.zeros(len(keys), np.int64)
            index[order] = 1
            kept = np.flatnonzero(index != 0)
            index[kept] = np.arange(len(kept))
            keys, rows, origins = keys.take(kept), rows.take(kept), origins.take(kept)
            order = index.take(order)
        self._groups, self._rows, self._origins = keys // max(1, db.n_items), rows, origins
        # The id-lists, member by member, as indices in the data.
        self._entries, self._earliest, self._offsets = (
            order,
            earliest,
            compute_offsets(sizes[frequent]),
        )
        groups, items = np.divmod(by_key[first[frequent]], db.n_items)
        joins, self.parents = np.divmod(groups, n_patterns)
        self.symbols, self.counts, self.size = 2 * items + joins, counts[frequent], len(rows)

    @classmethod
    def from_items(cls, db: VerticalDatabase, min_count: int) -> "ListMembers":
        """The class of the empty pattern: the frequent items."""
        rows = np.arange(len(db))
        before = np.searchsorted(db.sequence, np.arange(db.sequence.max(initial=0) + 1)) - 1
        return cls(
            db, 1, db.items, rows, rows if db.gaps.limited else before[db.sequence], min_count
        )

    @cached_property
    def _sequence_stop(self) -> Ints:
        return find_run_stops(mark_run_starts(self._groups, self._db.sequence.take(self._rows)))

    @cached_property
    def _itemset_stop(self) -> Ints:
        if not self._db.has_itemsets:
            return np.arange(1, self.size + 1)
        return find_run_stops(mark_run_starts(self._groups, self._db.itemset_stop.take(self._rows)))

    @cached_property
    def _follow(self) -> Ranges:
        db = self._db
        if db.gaps.limited:
            rows = self._rows.take(self._entries)
            starts, stops = db.gap_start.take(rows), db.gap_stop.take(rows)
            if db.gaps.max_span is not None:
                stops = np.minimum(stops, db.span_stop.take(self._origins.take(self._entries)))
            # Where ranges overlap the later end wins, since its match starts no earlier.
            np.minimum(stops[:-1], starts[1:], out=stops[:-1], where=~self._earliest[1:])
            return Ranges(self._offsets, starts, np.maximum(stops - starts, 0), self._entries)
        entries = self._entries.take(np.flatnonzero(self._earliest))
        starts, stops = self._itemset_stop.take(entries), self._sequence_stop.take(entries)
        offsets = compute_offsets(self.counts)
        joined = slice(offsets[np.searchsorted(self.symbols % 2, 1)], None)
        if len(rows := self._rows[entries[joined]]):
            # What follows a member that joins is in its parent's other group.
            keys = self._groups * (len(db) + 1) + self._rows
            base = (self._groups[entries[joined]] - self._n_patterns) * (len(db) + 1)
            starts[joined] = np.searchsorted(keys, base + db.itemset_stop[rows])
            stops[joined] = np.searchsorted(keys, base + db.gap_stop[rows])
        return Ranges(offsets, starts, stops - starts, entries)

    @cached_property
    def _reads(self) -> list[Ranges]:
        """The ranges that follow, then any that join."""
        if not self._db.has_itemsets:
            return [self._follow]
        limited = self._db.gaps.limited
        at = self._rows.take(self._entries) if limited else self._entries
        stops = (self._db.itemset_stop if limited else self._itemset_stop).take(at)
        entries = self._entries
        if not limited:
            entries = entries.take(np.maximum.accumulate(np.arange(self.size) * self._earliest))
        return [self._follow, Ranges(self._offsets, at + 1, stops - at - 1, entries)]

    @cached_property
    def _items(self) -> Ints:
        return self._db.items if self._db.gaps.limited else self._db.items.take(self._rows)

    def estimate_costs(self, chosen: Ints) -> Ints:
        """The lengths of each member's ranges, and a little for each range."""
        each = [np.add.reduceat(read.lengths + 1, read.offsets[:-1]) for read in self._reads]
        return np.asarray(np.sum(each, axis=0)[chosen])

    def extend_members(self, chosen: Ints, min_count: int) -> Members:
        """Read the members' ranges, and count the items in them."""
        db, limited = self._db, self._db.gaps.limited
        parts = []
        for joins, read in enumerate(self._reads):
            sizes = read.offsets[chosen + 1] - read.offsets[chosen]
            ranges = concatenate_ranges(read.offsets[chosen], sizes)
            groups = np.repeat(np.arange(len(chosen)) + joins * len(chosen), sizes)
            origins = (self._origins if limited else self._rows).take(read.entries.take(ranges))
            parts.append((groups, read.starts.take(ranges), read.lengths.take(ranges), origins))
        groups, starts, lengths, origins = map(np.concatenate, zip(*parts, strict=True))
        source = np.repeat(np.arange(len(lengths)), lengths)
        indices = (starts - compute_offsets(lengths)[:-1]).take(source)
        indices += np.arange(len(indices))
        keys = (groups * db.n_items).take(source)
        keys += self._items.take(indices)
        # Rows are at least as many as sequences, also where keys share a bin. Most fail here.
        bins = keys
        if len(chosen) * len(parts) * db.n_items > 4 * len(keys):
            bins = keys % ((2 * len(keys)) | 1)
        likely = np.flatnonzero((np.bincount(bins) >= min_count).take(bins))
        indices = indices.take(likely)
        rows = indices if limited else self._rows.take(indices)
        origins = origins.take(source.take(likely))
        return ListMembers(db, len(chosen), keys.take(likely), rows, origins, min_count)

    def get_end_rows(self, chosen: Ints) -> EndRows:
        """The members' entries."""
        sizes = self._offsets[chosen + 1] - self._offsets[chosen]
        entries = self._entries.take(concatenate_ranges(self._offsets[chosen], sizes))
        return EndRows(
            compute_offsets(sizes), self._rows.take(entries), self._origins.take(entries)
        )

    def schedule_batches(self, chosen: Ints, min_count: int, steps_left: int) -> list[Batch]:
        """Hand the dense classes over to a table, and batch the other members."""
        tabled = (
            None if self._db.gaps.limited else self._tabulate_dense(chosen, min_count, steps_left)
        )
        members, taken, numbers = tabled or (self, np.zeros(len(chosen), bool), chosen)
        planned = []
        for source, mask, picks in ((self, ~taken, chosen), (members, taken, numbers)):
            if len(indices := np.flatnonzero(mask)):
                batches = source.split_batches(picks[indices])[::-1]
                planned += [batch._replace(indices=indices[batch.indices]) for batch in batches]
        return planned

    def _mask_deep(self, min_count: int) -> Bools:
        """The members that would still be frequent after two more steps like their last.

        A table of itemsets is expensive, and only a search of several more levels amortises it.
        """
        groups = self._groups[mark_run_starts(self._sequence_stop)]
        sequences = np.bincount(groups, minlength=self._n_patterns)[self.parents]
        kept = self.counts / np.maximum(sequences, self.counts)
        return np.asarray(self.counts * kept**2 >= min_count)

    def _tabulate_dense(
        self, chosen: Ints, min_count: int, steps_left: int
    ) -> tuple[Members, Bools, Ints] | None:
        """A table's members, which of the chosen are among them, and their numbers there."""
        n = self._n_patterns
        follows = self.symbols % 2 == 0
        widths = np.bincount(self.parents[follows], minlength=n)
        heights = np.diff(np.searchsorted(self._groups, np.arange(n + 1)))
        gains = follows & self._mask_deep(min_count) if self._db.has_itemsets else follows
        work = np.bincount(self.parents[chosen], self.estimate_costs(chosen) * gains[chosen], n)
        dense = (work > 0) & (heights * widths <= TABLE_CELLS_PER_JOIN * work)
        if not dense.any() or work[dense].sum() < MIN_TABLE_WORK:
            return None
        listed = follows & dense[self.parents]
        members = np.flatnonzero(listed)
        kept = np.flatnonzero(np.append(dense, np.zeros(n, bool)).take(self._groups))
        index = np.zeros(self.size, np.int64)
        index[kept] = np.arange(len(kept))
        sizes = np.diff(self._offsets)[members]
        entries = concatenate_ranges(self._offsets[members], sizes)
        data = ClassData(
            self._rows.take(kept),
            self._origins.take(kept),
            self._groups.take(kept),
            index.take(self._entries.take(entries)),
            sizes,
            self.parents[members],
            self.symbols[members] // 2,
        )
        table = tabulate_classes(self._db, data, self.counts[members], min_count, steps_left)
        return None if table is None else (table, listed[chosen], np.cumsum(listed)[chosen] - 1)
