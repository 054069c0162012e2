"""Prune the search for closed and maximal patterns (the idea of BIDE's BackScan).

A pattern is *prunable* if one more item fits just before its last, in every sequence, and leaves
its id-list the same. Whatever grows from it then lies inside a pattern with the same count.
"""

from collections.abc import Callable

import numpy as np

from workbench.sequential._database import VerticalDatabase
from workbench.sequential._members import BLOCK_SIZE, EndRows
from workbench.utils._arrays import (
    compute_offsets,
    compute_segment_ids,
    concatenate_ranges,
    iter_blocks,
)
from workbench.utils._typing import Bools, Ints

MAX_TRIED_ITEMS = 12  # items tried for each pattern; one that is missed costs only time

Bounds = Callable[[Ints], tuple[Ints, Ints]]


def compute_item_bits(items: Ints) -> Ints:
    """A bit for each item. Items that share one only prune less."""
    return np.left_shift(1, items % 63)


def mask_prunable(
    db: VerticalDatabase, ends: EndRows, joins: Bools, parent_itemsets: Ints
) -> Bools:
    """Which patterns are prunable, given whether each one's last item joins its parent's last
    itemset, and that itemset's ``compute_item_bits``."""

    def find_parent_stop(at: Ints) -> Ints:
        previous = ends.previous.take(at)
        return np.where(previous < 0, 0, db.itemset_stop.take(previous))

    def get_gap_bounds(at: Ints) -> tuple[Ints, Ints]:
        return find_parent_stop(at), db.itemset_start.take(ends.rows.take(at))

    def get_parent_bounds(at: Ints) -> tuple[Ints, Ints]:
        return db.itemset_start.take(ends.previous.take(at)), find_parent_stop(at)

    def get_last_bounds(at: Ints) -> tuple[Ints, Ints]:
        rows = ends.rows.take(at)
        return db.itemset_start.take(rows), rows

    found = np.zeros(len(joins), bool)
    tests = [(get_gap_bounds, ~joins, np.zeros_like(parent_itemsets))]
    if db.has_itemsets:
        # If a join always moves the first end, the parent's last itemset fits before it.
        moved = db.itemset_start.take(ends.rows) > ends.previous
        found = joins & np.logical_and.reduceat(moved, ends.offsets[:-1])
        tests += [
            (get_parent_bounds, ~joins, parent_itemsets),
            (get_last_bounds, ~found, parent_itemsets * joins),
        ]
    for bounds, tried, taken in tests:
        found[
            _find_shared_items(db, ends.offsets, np.flatnonzero(tried & ~found), bounds, taken)
        ] = True
    return found


def _find_shared_items(
    db: VerticalDatabase, offsets: Ints, patterns: Ints, bounds: Bounds, taken: Ints
) -> Ints:
    """The patterns that have one item, not yet ``taken``, within the bounds of every end."""
    low, high = bounds(offsets[patterns])
    lengths = np.clip(high - low, 0, MAX_TRIED_ITEMS)
    patterns, items = (
        np.repeat(patterns, lengths),
        db.items[concatenate_ranges(high - lengths, lengths)],
    )
    fits = compute_item_bits(items) & taken[patterns] == 0
    sharing, done = [patterns[:0]], 1
    while len(patterns := patterns[fits]):  # most fail at once, so look at ever more ends
        items = items[fits]
        left = offsets[patterns + 1] - offsets[patterns] - done
        sharing.append(patterns[left <= 0])
        lengths, fits = np.clip(left, 0, 2 * done), left > 0
        for part in iter_blocks(lengths, BLOCK_SIZE):
            pair = compute_segment_ids(lengths[part]) + part.start
            at = concatenate_ranges(offsets[patterns[part]] + done, lengths[part])
            fits[pair[~db.contains_items(items[pair], *bounds(at))]] = False
        done *= 3
    return np.concatenate(sharing)


def compute_fingerprints(db: VerticalDatabase, ends: EndRows) -> Ints:
    """A number for each pattern that is equal wherever the sets of sequences are."""
    sequence = db.sequence.take(ends.rows)
    is_first = np.diff(sequence, prepend=-1) != 0
    is_first[ends.offsets[:-1]] = True
    return np.diff(compute_offsets((sequence + 1) ** 3 * is_first)[ends.offsets])
