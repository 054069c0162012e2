"""Grow patterns by greedily merging the two entries of a cover that save the most bits.

A *link* is a row of one instance, and the first row of another that fits right after it: either
after the whole instance, or inside one of its gaps. Links of one kind make one candidate. Their
counts give an estimate, which is replaced by the exact saving when it reaches the top of the heap.
After a merge only the new pattern's neighbours are counted, so a merge costs what it covers.
"""

import heapq
from typing import Any

import numpy as np

from workbench.sequential._cover import (
    GAPS,
    ITEM_BITS,
    LENGTH,
    MIN_BITS_SAVED,
    STEPS,
    USAGE,
    Cover,
    Proposal,
    select_disjoint,
)
from workbench.sequential._database import sort_stably
from workbench.utils._arrays import (
    compute_offsets,
    concatenate_ranges,
    find_run_bounds,
    iter_blocks,
    mark_run_starts,
)
from workbench.utils._typing import Array, Floats, Ints

MIN_USAGE = 3  # fewer instances than this cannot pay for a new pattern
# Over few items, no pair of a long pattern may pay although the pattern does. So a tentative merge
# may lose bits, if it has this many instances and that is this many deviations above chance.
MIN_TENTATIVE_USAGE = 15
MIN_TENTATIVE_Z_SCORE = 3.5
ESTIMATE_TOLERANCE = 0.1  # a saving within this share of the best estimate is taken as the best
MAX_BLOCK_LINKS = 2**20

# The left entry, the rank of the linked row in it, the right entry, and whether the right instance
# joins the itemset before it (1) and the itemset after it (2).
Candidate = tuple[int, int, int, int]


class MergeSearch:
    """A heap of candidate merges, which may include tentative ones."""

    def __init__(self, cover: Cover, is_tentative: bool) -> None:
        self._cover, self._is_tentative = cover, is_tentative
        self._heap: list[tuple[float, Candidate]] = []
        self._positions = np.append(cover.positions, -1)  # for the row after an instance's last
        db, usage = cover.db, np.maximum(np.bincount(cover.db.items, minlength=cover.db.n_items), 1)
        self._mean_itemset_size = cover.itemset_sizes.sum() / max(1, len(db))
        index_bits = np.log2(np.maximum(cover.itemset_sizes - 1, 1))
        self._index_bits = np.bincount(db.items, index_bits, db.n_items) / usage  # mean, by item

    def _is_promising(self, candidates: Any, counts: Any) -> Any:
        """Whether a tentative merge is allowed for these counts of adjacent instances."""
        usage = self._cover.entries[USAGE]
        expected = usage[candidates[0]] * usage[candidates[2]] / self._cover.instance_count
        expected *= self._mean_itemset_size
        min_counts = expected + MIN_TENTATIVE_Z_SCORE * np.sqrt(expected)
        return self._is_tentative & (counts >= np.maximum(min_counts, MIN_TENTATIVE_USAGE))

    def _count_following(self, rows: Ints) -> Ints:
        return np.asarray(
            np.minimum(self._cover.db.gap_stop[rows], self._cover.next_row[rows]) - rows - 1
        )

    def _find_links(
        self, rows: Ints, *, forward: bool, entry: int | None = None
    ) -> tuple[Ints, Ints]:
        """Find the links from ``rows``, or to them, optionally only those with one other entry."""
        cover = self._cover
        starts = rows + 1 if forward else cover.window_start[rows]
        counts = self._count_following(rows) if forward else rows - starts
        own, other = np.repeat(rows, counts), concatenate_ranges(starts, counts)
        if entry is not None:
            is_entry = cover.entry[other] == entry
            own, other = own[is_entry], other[is_entry]
        left, right = (own, other) if forward else (other, own)
        fits = (cover.rank[right] == 0) & (cover.last_row[right] < cover.next_row[left])
        return left[fits], right[fits]

    def _measure_links(self, left: Ints, right: Ints) -> tuple[Ints, Ints]:
        """Return the joins of each link, and the itemsets that it skips after a whole instance."""
        cover, positions = self._cover, self._positions
        distances, following = positions[right] - positions[left], cover.next_row[left]
        skips = np.maximum(distances - 1, 0) * (following == len(cover.db))
        if not cover.db.has_itemsets:
            return np.zeros_like(left), skips
        joins_next = positions[cover.last_row[right]] == positions[following]
        return (distances == 0) + 2 * joins_next, skips

    def _push_candidates(self, left: Ints, right: Ints) -> None:
        """Estimate the saving of each kind of link at its best limit on gaps."""
        cover = self._cover
        if len(left) < MIN_USAGE:
            return
        (joins, skips), ranks = self._measure_links(left, right), cover.rank[left]
        shape = (len(cover.patterns), ranks.max() + 1, len(cover.patterns), 4, skips.max() + 1)
        fields = (cover.entry[left], ranks, cover.entry[right], joins, skips)
        keys = np.sort(np.ravel_multi_index(fields, shape))
        first, last = find_run_bounds(mark_run_starts(keys // shape[-1]))
        sizes = last - first + 1
        keys = keys[concatenate_ranges(first[sizes >= MIN_USAGE], sizes[sizes >= MIN_USAGE])]
        if not len(keys):
            return
        kinds, skips = np.divmod(keys, shape[-1])
        cuts = find_run_bounds(mark_run_starts(keys))[1]
        starts, skip_sums = kinds.searchsorted(kinds[cuts]), compute_offsets(skips)
        cuts, starts = (each[cuts + 1 - starts >= MIN_USAGE] for each in (cuts, starts))
        candidates = np.array(np.unravel_index(kinds[cuts], shape[:-1]))
        counts, skips = cuts + 1 - starts, skip_sums[cuts + 1] - skip_sums[starts]
        savings = self._estimate_savings(candidates, counts, skips)
        is_promising = (skips == 0) & self._is_promising(candidates, counts)
        savings[(savings <= MIN_BITS_SAVED) & ~is_promising] = -np.inf
        groups = np.flatnonzero(mark_run_starts(starts))
        savings = np.maximum.reduceat(savings, groups)
        is_kept = np.isfinite(savings)
        for saving, candidate in zip(
            savings[is_kept].tolist(), candidates[:, groups[is_kept]].T.tolist(), strict=True
        ):
            heapq.heappush(self._heap, (-saving, tuple(candidate)))

    def _estimate_savings(self, candidates: Array, counts: Ints, skips: Ints) -> Floats:
        """Estimate as if no two links shared an instance, and each instance had the mean gaps."""
        cover, (left, _, right, joins) = self._cover, candidates
        parts, is_repeat = cover.entries[:, np.array([left, right])], left == right
        counts = np.minimum(counts, parts[USAGE].min(axis=0) // (1 + is_repeat))
        old = np.concatenate([parts, np.zeros_like(parts[:, :1])], axis=1)
        new = old.copy()
        removed = np.array([counts * (1 + is_repeat), counts * ~is_repeat])
        new[USAGE, :2] -= removed
        new[GAPS, :2] *= new[USAGE, :2] / parts[USAGE]
        new[USAGE, 2], new[GAPS, 2] = counts, (old[GAPS] - new[GAPS]).sum(axis=0) + skips
        new[STEPS, 2] = parts[STEPS].sum(axis=0) + (joins == 0)
        new[[LENGTH, ITEM_BITS], 2] = parts[[LENGTH, ITEM_BITS]].sum(axis=1)
        index_bits = self._index_bits[np.minimum(right, cover.db.n_items - 1)] * (
            parts[LENGTH, 1] == 1
        )
        return np.asarray(cover.compute_savings(old, new) - counts * index_bits)

    def _evaluate_candidate(self, candidate: Candidate) -> Proposal:
        """Match the two entries' instances one to one, nearest first, and compute the saving."""
        cover, (left_entry, rank, right_entry, joins) = self._cover, candidate
        if cover.entries[USAGE, left_entry] <= cover.entries[USAGE, right_entry]:
            rows = cover.get_instances(left_entry)[:, rank]
            left, right = self._find_links(rows, forward=True, entry=right_entry)
        else:
            rows = cover.get_first_rows(right_entry)
            left, right = self._find_links(rows, forward=False, entry=left_entry)
        matches = (cover.rank[left] == rank) & (self._measure_links(left, right)[0] == joins)
        left, right = left[matches], right[matches]
        order = np.argsort(cover.positions[right] - cover.positions[left], kind="stable")
        pairs = select_disjoint(np.column_stack([cover.first_row[left], right])[order])
        outer = cover.expand_instances(pairs[:, 0], left_entry)
        inner = cover.expand_instances(pairs[:, 1], right_entry)
        instances = np.hstack([outer[:, : rank + 1], inner, outer[:, rank + 1 :]])
        symbols, (inserted, *rest) = cover.patterns[left_entry], cover.patterns[right_entry]
        following = [symbol // 2 * 2 + joins // 2 for symbol in symbols[rank + 1 : rank + 2]]
        pattern = (
            *symbols[: rank + 1],
            inserted + joins % 2,
            *rest,
            *following,
            *symbols[rank + 2 :],
        )
        return cover.propose_instances(pattern, instances)

    def _push_all_candidates(self) -> None:
        cover = self._cover
        rows = np.flatnonzero(cover.entries[USAGE, cover.entry] >= MIN_USAGE)
        entries, order = sort_stably(cover.entry[rows])
        rows, (first, last) = rows[order], find_run_bounds(mark_run_starts(entries))
        link_offsets = compute_offsets(self._count_following(rows))
        for block in iter_blocks(link_offsets[last + 1] - link_offsets[first], MAX_BLOCK_LINKS):
            block_rows = rows[first[block.start] : last[block.stop - 1] + 1]
            self._push_candidates(*self._find_links(block_rows, forward=True))

    def merge_entries(self, progress: Any) -> None:
        """Merge until no candidate is left."""
        cover, heap = self._cover, self._heap
        self._push_all_candidates()
        while heap:
            candidate = heapq.heappop(heap)[1]
            if min(cover.entries[USAGE, candidate[0]], cover.entries[USAGE, candidate[2]]) == 0:
                continue
            proposal = self._evaluate_candidate(candidate)
            usage = len(proposal.instances)
            if proposal.bits_saved <= MIN_BITS_SAVED and not self._is_promising(candidate, usage):
                continue
            if heap and proposal.bits_saved + ESTIMATE_TOLERANCE * abs(heap[0][0]) < -heap[0][0]:
                heapq.heappush(heap, (-proposal.bits_saved, candidate))
                continue
            instances = cover.get_instances(cover.assign_instances(*proposal[1:]))
            left, right = self._find_links(instances[:, 0], forward=False)
            is_other = cover.entry[left] != cover.entry[instances[0, 0]]
            links = (
                (left[is_other], right[is_other]),
                self._find_links(instances.ravel(), forward=True),
            )
            self._push_candidates(*map(np.concatenate, zip(*links, strict=True)))
            progress.update()
