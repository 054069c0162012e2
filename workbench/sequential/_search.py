"""CM-SPADE's search (Algorithm 1), depth first, on many equivalence classes at a time.

A class is a pattern with the id-lists of its frequent extensions, its *members*. A job joins a
batch of members with their classes, which gives the next classes and the next jobs. Jobs wait on
a list, not on Python's stack, and any worker can take any of them.
"""

import time
from typing import NamedTuple

import numpy as np

from workbench.sequential._backscan import compute_fingerprints, compute_item_bits, mask_prunable
from workbench.sequential._cooccurrence import CoOccurrence
from workbench.sequential._database import VerticalDatabase
from workbench.sequential._id_lists import ListMembers
from workbench.sequential._members import Batch, Members
from workbench.sequential._options import NO_LIMIT, SearchOptions
from workbench.sequential._tree import PatternBlock
from workbench.sequential._windows import tabulate_windows
from workbench.utils._typing import Bools, Ints
from workbench.utils._validation import MAX_PATTERNS, TooManyPatterns

# id-list entries that may wait along one branch, for a small database
MAX_PENDING_ENTRIES = 10_000_000


class TopKRanking:
    """The best ``k`` patterns so far: by count, then length, then symbols.

    No pattern ranks above its parent, so the k-th prunes the search, however many counts tie.
    ``paths`` holds the patterns' symbols, with shape (patterns, length).
    """

    def __init__(self, k: int) -> None:
        self._k, self._unsorted = k, 0
        self._best: list[tuple[int, int, list[int]]] = []
        self.min_count, self._length, self._path = 0, 0, np.zeros(0, np.int64)  # of the k-th

    def add_patterns(self, counts: Ints, paths: Ints) -> None:
        """Take in patterns that meet every option."""
        rows = zip((-counts).tolist(), paths.tolist(), strict=True)
        self._best += [(count, len(path), path) for count, path in rows]
        self._unsorted += len(counts)
        if len(self._best) >= self._k and 8 * self._unsorted >= self._k:
            self._best, self._unsorted = sorted(self._best)[: self._k], 0
            count, self._length, path = self._best[-1]
            self.min_count, self._path = -count, np.array(path)

    def mask_candidates(self, counts: Ints, paths: Ints, lengths: Ints) -> Bools:
        """Which could rank once they have grown to at least these lengths."""
        tied = counts == self.min_count
        is_candidate: Bools = (counts > self.min_count) | tied & (lengths < self._length)
        if len(close := np.flatnonzero(tied & (lengths == self._length))):
            ahead = paths[close] - self._path[: paths.shape[1]]
            is_candidate[close] = ahead[np.arange(len(close)), (ahead != 0).argmax(axis=1)] <= 0
        return is_candidate


class PatternStates(NamedTuple):
    """What is known of some patterns, apart from their id-lists."""

    ids: Ints
    families: Ints  # equal for those with the same parent
    symbols: Ints  # the last one
    itemsets: Ints  # the last one's ``compute_item_bits``, if BackScan is used
    missing: Bools  # (patterns, included items) those not yet in the pattern
    paths: Ints  # (patterns, length) the symbols, if a ranking needs them

    def take_patterns(self, indices: Ints) -> "PatternStates":
        """Some of the patterns."""
        return PatternStates._make(column.take(indices, axis=0) for column in self)


class Job(NamedTuple):
    """A batch of patterns to extend."""

    batch: Batch
    states: PatternStates
    length: int
    pending_entries: int  # id-list entries that other jobs keep waiting on the way here

    def take_patterns(self, indices: Ints) -> "Job":
        """The job of extending some of the patterns."""
        batch = self.batch._replace(chosen=self.batch.chosen[indices])
        return self._replace(batch=batch, states=self.states.take_patterns(indices))


def make_limit_error(options: SearchOptions, cause: str) -> TooManyPatterns:
    """The error for a search that is too large."""
    hint = ", lower top_k" if options.top_k else ", ask for top_k"
    if options.condensed:
        hint = ", use top_k without closed or maximal"
    return TooManyPatterns(
        f"{cause} (max_patterns={options.max_patterns:,}). Raise min_support or min_count{hint}, "
        "set max_length or max_gap, or raise max_patterns."
    )


class Search:
    """The search of one database at one least count."""

    def __init__(self, db: VerticalDatabase, min_count: int, options: SearchOptions) -> None:
        self.db, self.min_count, self.options = db, min_count, options
        self.ranking = (
            TopKRanking(options.top_k) if options.top_k and not options.condensed else None
        )
        limited = db.gaps.limited or options.max_length != NO_LIMIT
        self._uses_backscan = options.condensed and not limited
        self.limit_factor = max(1, options.max_patterns / MAX_PATTERNS)
        self._pairs = CoOccurrence(db)

    def start_search(self) -> tuple[PatternBlock, list[Job]]:
        """The frequent items, and the jobs that extend them."""
        missing = np.ones((1, len(self.options.include)), bool)
        none = np.array([-1])
        empty = PatternStates(none, none, none, none, missing, np.zeros((1, 0), np.int64))
        items = tabulate_windows(self.db) or ListMembers.from_items(self.db, self.min_count)
        return self._visit_members(items, empty, 1, 0, 0)

    def run_jobs(
        self, jobs: list[Job], first_id: int, seconds: float
    ) -> tuple[list[PatternBlock], list[Job]]:
        """Do jobs, the last first, for about so long. Returns the finds and the jobs left."""
        found, jobs, deadline = [], list(jobs), time.monotonic() + seconds
        while jobs:
            (members, chosen, _), states, length, pending_entries = jobs.pop()
            if self.ranking:
                self.min_count = max(self.min_count, self.ranking.min_count)
                is_candidate = self._mask_candidates(states, members.counts[chosen], length)
                chosen, states = (
                    chosen[is_candidate],
                    states.take_patterns(np.flatnonzero(is_candidate)),
                )
            if len(chosen) and len(
                (members := members.extend_members(chosen, self.min_count)).counts
            ):
                new, more = self._visit_members(
                    members, states, length + 1, first_id, pending_entries
                )
                first_id += len(new.counts)
                found.append(new)
                jobs += more
            if time.monotonic() > deadline:
                break
        return found, jobs

    def _compute_min_lengths(self, states: PatternStates, length: int, min_count: int) -> Ints:
        """The length at which each pattern could first meet the options."""
        lengths: Ints = length + states.missing.sum(axis=1)
        return np.maximum(lengths, max(min_count, self.options.min_length))

    def _visit_members(
        self,
        members: Members,
        parents: PatternStates,
        length: int,
        first_id: int,
        pending_entries: int,
    ) -> tuple[PatternBlock, list[Job]]:
        """Record the members that may lead to a result, and plan to extend them."""
        options, ranking, above = self.options, self.ranking, members.parents
        missing, paths = parents.missing.take(above, 0), parents.paths.take(above, 0)
        ids, itemsets = parents.ids.take(above), parents.itemsets.take(above)
        states = PatternStates(ids, above, members.symbols, itemsets, missing, paths)
        if ranking:
            states = states._replace(paths=np.column_stack([paths, members.symbols]))
        useful = self._track_included(states) if len(options.include) else np.ones(len(above), bool)
        shortest = self._compute_min_lengths(states, length, length)
        useful &= shortest <= options.max_length
        if ranking:
            useful &= ranking.mask_candidates(members.counts, states.paths, shortest)
        chosen, marks = np.flatnonzero(useful), None
        if self._uses_backscan and len(chosen):
            chosen, marks = self._apply_backscan(members, chosen, itemsets)
            itemsets = itemsets * (members.symbols & 1) | compute_item_bits(members.symbols >> 1)
            states = states._replace(itemsets=itemsets)
        counts = members.counts
        if len(chosen) < len(above):
            states, shortest, counts = (
                states.take_patterns(chosen),
                shortest[chosen],
                counts[chosen],
            )
        found = PatternBlock(
            length, first_id, states.ids, states.symbols, counts, shortest == length, marks
        )
        if ranking:
            ranking.add_patterns(counts[found.accepted], states.paths[found.accepted])
            self.min_count = max(self.min_count, ranking.min_count)
        if length == options.max_length:
            return found, []
        grows = self._pairs.mask_extendable(members, length, parents.families, parents.symbols)
        indices = np.flatnonzero(grows.take(chosen))
        if ranking:  # the best first, to raise the minimum count soon
            indices = indices[self._mask_candidates(states, counts, length)[indices]]
            indices = indices[np.argsort(-counts[indices], kind="stable")]
        states = states._replace(ids=np.arange(first_id, first_id + len(chosen)))
        return found, self._create_jobs(
            members, chosen[indices], states.take_patterns(indices), length, pending_entries
        )

    def _mask_candidates(self, states: PatternStates, counts: Ints, length: int) -> Bools:
        """Which patterns may have an extension in the ranking."""
        assert self.ranking
        shortest = self._compute_min_lengths(states, length, length + 1)
        return self.ranking.mask_candidates(counts, states.paths, shortest)

    def _track_included(self, states: PatternStates) -> Bools:
        """Clear the included items just added, and mask the patterns that can get the rest."""
        added = (states.symbols >> 1)[:, None] == self.options.include
        states.missing[added] = False
        if self.db.gaps.max_gap is not None:
            return np.ones(len(added), bool)
        in_class = np.zeros((states.families.max(initial=0) + 1, added.shape[1]), bool)
        np.logical_or.at(in_class, states.families, added)
        return np.asarray((in_class[states.families] | ~states.missing).all(axis=1))

    def _create_jobs(
        self,
        members: Members,
        chosen: Ints,
        states: PatternStates,
        length: int,
        pending_entries: int,
    ) -> list[Job]:
        if not len(chosen):
            return []
        batches = members.schedule_batches(chosen, self.min_count, self.options.max_length - length)
        pending_entries += members.size * (len(batches) > 1)
        if pending_entries > self.limit_factor * max(MAX_PENDING_ENTRIES, 30 * len(self.db)):
            raise make_limit_error(
                self.options, f"The search is {length:,} items deep and still branches"
            )
        return [
            Job(batch, states.take_patterns(batch.indices), length, pending_entries)
            for batch in batches
        ]

    def _apply_backscan(self, members: Members, chosen: Ints, itemsets: Ints) -> tuple[Ints, Ints]:
        """The members that can lead to a closed pattern, and their fingerprints."""
        kept, marks = np.ones(len(chosen), bool), np.zeros(len(chosen), np.int64)
        for _, part, indices in members.split_batches(chosen):
            ends, joins = members.get_end_rows(part), members.symbols[part] % 2 == 1
            kept[indices] = ~mask_prunable(self.db, ends, joins, itemsets[part])
            if not self.options.maximal:
                marks[indices] = compute_fingerprints(self.db, ends)
        return chosen[kept], marks[kept]
