"""A cover of a database by patterns with gaps, and its description length.

The code follows SQS (Tatti and Vreeken 2012). Every row belongs to one *instance* of one *entry*
of the code table: an item alone, or a pattern. An instance costs the negative log of its entry's
share of all instances. A pattern also pays for the itemsets that it skips, under its own geometric
distribution, and once for its entry in the table. Unlike in SQS, instances may interleave, and a
pattern may hold itemsets: each further item then pays for its index within its itemset.

A pattern is a tuple of symbols, as in ``_database``. Its instances are an array of rows, with shape
(instances, symbols).
"""

from collections import Counter
from typing import Any, NamedTuple

import numpy as np

from workbench.sequences import Sequences
from workbench.sequential._database import GapLimits, VerticalDatabase
from workbench.utils._arrays import find_run_bounds, mark_run_starts
from workbench.utils._typing import Array, Floats, Ints

# By the no-hypercompression inequality, chance saves k bits with probability at most 2^-k.
MIN_BITS_SAVED = 10

Pattern = tuple[int, ...]
# The fields of an entry: its instances, the itemsets that they skip, its itemsets after the first,
# its items, and their cost under the code of single items.
USAGE, GAPS, STEPS, LENGTH, ITEM_BITS = range(5)


class Proposal(NamedTuple):
    """The instances of a pattern that shorten the description most, and by how many bits."""

    bits_saved: float
    pattern: Pattern
    instances: Ints


def _compute_integer_bits(numbers: Any) -> Any:
    """Compute the length of Elias's delta code for numbers >= 1, without rounding."""
    bits = np.log2(numbers)
    return bits + 2 * np.log2(bits + 1) + 1


def _compute_n_log_n(numbers: Any) -> Any:
    return numbers * np.log2(np.maximum(numbers, 1e-300))


def _compute_entry_bits(entries: Floats, has_itemsets: bool) -> Floats:
    """Compute each entry's term of the description length. The first axis holds the fields."""
    usage, gaps, steps, lengths, item_bits = entries
    fills = usage * steps
    terms = _compute_n_log_n(np.array([fills + gaps, fills, gaps, usage]))
    integer_bits = _compute_integer_bits(np.maximum([lengths, usage, gaps + 1], 1)).sum(axis=0)
    table_bits = integer_bits + item_bits + (lengths - 1) * has_itemsets
    table_bits *= (usage > 0) & (lengths > 1)
    return np.asarray(terms[0] - terms[1:].sum(axis=0) + table_bits)


class Cover:
    """The instances that cover each row, and the code table. Entry ``i`` is item ``i`` alone."""

    def __init__(self, db: Sequences, gaps: GapLimits) -> None:
        self.db = VerticalDatabase(db, gaps)
        row_count, item_count = len(self.db), len(db.names)
        rows = np.arange(row_count)
        self.positions = np.cumsum(self.db.itemset_start == rows)
        self.itemset_sizes = self.db.itemset_stop - self.db.itemset_start
        self.window_start = np.searchsorted(self.db.gap_stop, rows, "right")
        # For each row: its entry, its index in the pattern, and other rows of its instance.
        self.entry, self.rank = self.db.items.copy(), np.zeros(row_count, np.int64)
        self.first_row, self.last_row = rows.copy(), rows.copy()
        self.next_row = np.full(row_count, row_count)
        # At an instance's first row: its skipped itemsets, and the bits of its indices.
        self.gaps, self._index_bits = np.zeros((2, row_count))
        self.patterns: list[Pattern] = [(2 * item,) for item in range(item_count)]
        self._entry_by_pattern: dict[Pattern, int] = {}
        self._first_rows: dict[int, Ints] = {}  # a superset of each entry's
        self.entries = np.zeros((5, item_count))
        self.entries[USAGE] = np.bincount(self.db.items, minlength=item_count)
        self.entries[LENGTH] = 1
        self.entries[ITEM_BITS] = np.log2(max(row_count, 1) / np.maximum(self.entries[USAGE], 1))
        self.instance_count = row_count
        self._total_index_bits = 0.0

    def list_used_patterns(self) -> list[int]:
        """List the entries that are patterns and have instances."""
        return [e for e in self._entry_by_pattern.values() if self.entries[USAGE, e] > 0]

    def get_first_rows(self, entry: int) -> Ints:
        """Return the first row of each instance of an entry."""
        is_item = entry < self.db.n_items
        rows = self.db.get_item_rows(entry) if is_item else self._first_rows[entry]
        return np.asarray(rows[(self.entry[rows] == entry) & (self.rank[rows] == 0)])

    def expand_instances(self, first_rows: Ints, entry: int) -> Ints:
        """Return all rows of the instances of ``entry`` that start at ``first_rows``."""
        columns = [first_rows]
        for _ in self.patterns[entry][1:]:
            columns.append(self.next_row[columns[-1]])
        return np.array(columns).T

    def get_instances(self, entry: int) -> Ints:
        """Return every instance of an entry."""
        return self.expand_instances(self.get_first_rows(entry), entry)

    def _get_entry_fields(self, pattern: Pattern) -> Floats:
        if pattern in self._entry_by_pattern:
            return self.entries[:, self._entry_by_pattern[pattern]]
        items, joins = np.divmod(pattern, 2)
        item_bits = self.entries[ITEM_BITS, items].sum()
        return np.array([0, 0, len(pattern) - 1 - joins.sum(), len(pattern), item_bits])

    def _measure_instances(self, pattern: Pattern, instances: Ints) -> tuple[Ints, Array]:
        """Return each instance's skipped itemsets, and the bits of its indices within itemsets."""
        is_start, ranks = np.array(pattern) % 2 == 0, np.arange(len(pattern))
        spans = self.positions[instances[:, -1]] - self.positions[instances[:, 0]]
        gaps = spans - (is_start.sum() - 1)
        if not self.db.has_itemsets:
            return gaps, np.zeros(len(instances))
        taken = ranks - np.maximum.accumulate(ranks * is_start)  # earlier items of the itemset
        return gaps, np.log2(self.itemset_sizes[instances[:, 1:]] - taken[1:]).sum(axis=1)

    def compute_savings(self, old: Floats, new: Floats) -> Floats:
        """Compute the bits saved if some entries change. Shapes are (fields, entries, variants)."""
        totals = self.instance_count + (new[USAGE] - old[USAGE]).sum(axis=0)
        bits = _compute_entry_bits(np.concatenate([old, new], axis=2), self.db.has_itemsets)
        old_bits, new_bits = (
            bits[:, : old.shape[2]].sum(axis=0),
            bits[:, old.shape[2] :].sum(axis=0),
        )
        total_bits = _compute_n_log_n(self.instance_count) - _compute_n_log_n(totals)
        return np.asarray(old_bits - new_bits + total_bits)

    def _find_parts(self, instances: Ints) -> tuple[Ints, Ints, Array]:
        """Return the inner instances' first rows, their entries, and a column-entry indicator."""
        part_rows = instances[:, self.rank[instances[0]] == 0]
        part_entries = self.entry[part_rows[0]]
        entries = np.array(sorted(set(part_entries.tolist())))
        return part_rows, entries, (part_entries[:, None] == entries).astype(float)

    def propose_instances(self, pattern: Pattern, instances: Ints) -> Proposal:
        """Choose the limit on gaps at which these disjoint instances save the most bits.

        Every instance must consist of whole instances of the same entries, in the same columns.
        """
        if not len(instances):
            return Proposal(-np.inf, pattern, instances)
        gaps, index_bits = self._measure_instances(pattern, instances)
        part_rows, entries, membership = self._find_parts(instances)
        part_gaps = self.gaps[part_rows] @ membership
        added_gaps = gaps - part_gaps.sum(axis=1)
        order = np.argsort(added_gaps, kind="stable")
        cuts = find_run_bounds(mark_run_starts(added_gaps[order]))[1]
        old = np.column_stack([self.entries[:, entries], self._get_entry_fields(pattern)])[
            ..., None
        ]
        new = np.repeat(old, len(cuts), axis=2)
        new[USAGE] += np.append(-membership.sum(axis=0), 1)[:, None] * (cuts + 1)
        new[GAPS] += np.column_stack([-part_gaps, gaps])[order].cumsum(axis=0)[cuts].T
        index_bits -= self._index_bits[part_rows].sum(axis=1)
        savings = self.compute_savings(old, new) - index_bits[order].cumsum()[cuts]
        best = savings.argmax()
        return Proposal(float(savings[best]), pattern, instances[order[: cuts[best] + 1]])

    def _count_instances(self, first_rows: Ints, sign: int) -> None:
        """Add or subtract instances in the table. Each column of ``first_rows`` has one entry."""
        entries = self.entry[first_rows[0]]
        np.add.at(self.entries[USAGE], entries, sign * len(first_rows))
        np.add.at(self.entries[GAPS], entries, sign * self.gaps[first_rows].sum(axis=0))
        self._total_index_bits += sign * self._index_bits[first_rows].sum()
        self.instance_count += sign * first_rows.size

    def compute_bits(self, entries: Any = slice(None)) -> float:
        """Compute the description length, less the terms of any entries that are not listed."""
        entry_bits = _compute_entry_bits(self.entries[:, entries], self.db.has_itemsets).sum()
        return float(entry_bits + _compute_n_log_n(self.instance_count) + self._total_index_bits)

    def assign_instances(self, pattern: Pattern, instances: Ints) -> int:
        """Replace the instances inside ``instances`` by these, and return the pattern's entry."""
        if pattern not in self._entry_by_pattern:
            self.entries = np.column_stack([self.entries, self._get_entry_fields(pattern)])
            self._entry_by_pattern[pattern] = len(self.patterns)
            self._first_rows[len(self.patterns)] = instances[:0, 0]
            self.patterns.append(pattern)
        entry, first_rows = self._entry_by_pattern[pattern], instances[:, 0]
        self._first_rows[entry] = np.sort(np.append(self.get_first_rows(entry), first_rows))
        self._count_instances(self._find_parts(instances)[0], -1)
        self.entry[instances], self.rank[instances] = entry, np.arange(len(pattern))
        self.first_row[instances], self.last_row[instances] = instances[:, :1], instances[:, -1:]
        self.next_row[instances[:, :-1]] = instances[:, 1:]
        measures = self._measure_instances(pattern, instances)
        self.gaps[first_rows], self._index_bits[first_rows] = measures
        self._count_instances(instances[:, :1], 1)
        return entry

    def compute_release_bits(self, entry: int) -> float:
        """Compute how much the description would grow if single items replaced a pattern."""
        item_counts = Counter(symbol // 2 for symbol in self.patterns[entry])
        old = self.entries[:, [entry, *item_counts], None]
        new = old.copy()
        new[USAGE, 1:, 0] += old[USAGE, 0] * list(item_counts.values())
        new[[USAGE, GAPS], 0] = 0
        index_bits = self._index_bits[self.get_first_rows(entry)].sum()
        return float(-self.compute_savings(old, new)[0] - index_bits)

    def release_instances(self, instances: Ints) -> None:
        """Cover the rows of these instances of one pattern by single items."""
        self._count_instances(instances[:, :1], -1)
        self.entry[instances], self.rank[instances] = self.db.items[instances], 0
        self.first_row[instances] = self.last_row[instances] = instances
        self.next_row[instances] = len(self.db)
        self.gaps[instances] = self._index_bits[instances] = 0
        self._count_instances(instances, 1)


def select_disjoint(instances: Ints) -> Ints:
    """Keep each instance, in order, that shares no row with an instance already kept.

    >>> select_disjoint(np.array([[0, 1], [1, 2], [2, 3], [7, 8]])).tolist()
    [[0, 1], [2, 3], [7, 8]]
    """
    rows = np.sort(instances, axis=None)
    shared = rows[~mark_run_starts(rows)]
    if not len(shared):
        return instances
    is_kept, used_rows = np.isin(instances, shared).sum(axis=1) == 0, set[int]()
    for index, own in zip(np.flatnonzero(~is_kept), instances[~is_kept].tolist(), strict=True):
        if used_rows.isdisjoint(own):
            used_rows.update(own)
            is_kept[index] = True
    return np.asarray(instances[is_kept])
