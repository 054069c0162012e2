"""Remove the patterns of a cover that do not pay for themselves.

A pattern is taken out, and the patterns that it contains or that contain it may cover its rows
instead. The growth of the description is the number of bits that it saves.
"""

from typing import Any

import numpy as np

from workbench.sequential._cover import MIN_BITS_SAVED, USAGE, Cover, Pattern, select_disjoint
from workbench.utils._arrays import concatenate_ranges, find_run_bounds, mark_run_starts
from workbench.utils._typing import Ints


def _find_free_rows(cover: Cover, instances: Ints) -> Ints:
    """Find the rows covered by single items, in or near these instances."""
    stops = np.maximum.accumulate(cover.db.gap_stop[instances[:, -1]])
    starts = np.maximum(cover.window_start[instances[:, 0]], np.append(0, stops[:-1]))
    rows = concatenate_ranges(starts, stops - starts)
    return np.asarray(rows[cover.entry[rows] < cover.db.n_items])


def _match_rows(cover: Cover, pattern: Pattern, rows: Ints) -> Ints:
    """Find disjoint minimal windows of a pattern among sorted free rows, shortest first."""
    db, items = cover.db, cover.db.items[rows]
    itemsets: list[Ints] = []  # the matches of each, with shape (matches, items)
    for item, joins in (divmod(symbol, 2) for symbol in pattern):
        matches = rows[items == item, None]
        if joins:
            previous = itemsets.pop()
            old, new = (db.itemset_start[each[:, 0]] for each in (previous, matches))
            _, kept, added = np.intersect1d(old, new, assume_unique=True, return_indices=True)
            matches = np.hstack([previous[kept], matches[added]])
        itemsets.append(matches)
    instances = itemsets[0]
    for matches in itemsets[1:]:
        ends = instances[:, -1]
        indices = matches[:, 0].searchsorted(db.itemset_stop[ends])
        kept = np.flatnonzero(np.append(matches[:, 0], len(db))[indices] < db.gap_stop[ends])
        kept = kept[find_run_bounds(mark_run_starts(indices[kept]))[1]]  # the latest start
        if not len(kept):
            return np.zeros((0, len(pattern)), np.int64)
        instances = np.hstack([instances[kept], matches[indices[kept]]])
    spans = cover.positions[instances[:, -1]] - cover.positions[instances[:, 0]]
    return select_disjoint(instances[np.argsort(spans, kind="stable")])


def _remove_pattern(cover: Cover, entry: int, substitutes: list[int]) -> float:
    """Return the bits that a pattern saves, and remove it if they are too few."""
    if not substitutes and (bits_saved := cover.compute_release_bits(entry)) > MIN_BITS_SAVED:
        return bits_saved
    entries = [entry, *substitutes]
    entries += {symbol // 2 for each in entries for symbol in cover.patterns[each]}
    bits, instances = cover.compute_bits(entries), cover.get_instances(entry)
    cover.release_instances(instances)
    rows, replacements = _find_free_rows(cover, instances), []
    free_items = set(cover.db.items[rows].tolist())
    for pattern in (cover.patterns[each] for each in substitutes):
        if any(symbol // 2 not in free_items for symbol in pattern):
            continue
        proposal = cover.propose_instances(pattern, _match_rows(cover, pattern, rows))
        if proposal.bits_saved > 0:
            cover.assign_instances(pattern, proposal.instances)
            replacements.append(proposal.instances)
            rows = rows[cover.entry[rows] < cover.db.n_items]
    bits_saved = cover.compute_bits(entries) - bits
    if bits_saved > MIN_BITS_SAVED:
        for replacement in replacements:
            cover.release_instances(replacement)
        cover.assign_instances(cover.patterns[entry], instances)
    return bits_saved


def prune_patterns(cover: Cover, progress: Any) -> dict[int, float]:
    """Remove patterns until each saves bits, and return the bits that each entry saves."""
    while True:
        entries = sorted(cover.list_used_patterns(), key=lambda entry: cover.entries[USAGE, entry])
        items = {e: {symbol // 2 for symbol in cover.patterns[e]} for e in entries}
        entries_by_item: dict[int, set[int]] = {}
        for entry, own_items in items.items():
            for item in own_items:
                entries_by_item.setdefault(item, set()).add(entry)
        savings = {}
        for entry in entries:
            own_items = items[entry]
            substitutes = [
                other
                for other in set().union(*(entries_by_item[item] for item in own_items)) - {entry}
                if (items[other] <= own_items or own_items <= items[other])
                and cover.entries[USAGE, other]
            ]
            substitutes.sort(key=lambda e: (-len(cover.patterns[e]), -cover.entries[USAGE, e], e))
            savings[entry] = _remove_pattern(cover, entry, substitutes)
            progress.update()
        if all(bits > MIN_BITS_SAVED for bits in savings.values()):
            return savings
