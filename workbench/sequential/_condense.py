"""Keep the closed or the maximal patterns: those that lie inside no other of their group.

The patterns go into a trie. Each one, longest first, is then read as a sequence and walked down
the trie in every way that skips some of its items. Whatever such a walk reaches lies inside it.
"""

import numpy as np
import pandas as pd

from workbench.sequential._database import find_run_stops, sort_stably
from workbench.sequential._members import BLOCK_SIZE
from workbench.sequential._tree import PatternTree
from workbench.utils._arrays import (
    compute_segment_ids,
    concatenate_ranges,
    iter_blocks,
    mark_run_starts,
)
from workbench.utils._typing import Bools, Ints


def condense_patterns(tree: PatternTree, maximal: bool) -> Ints:
    """The accepted patterns that lie inside no accepted one or, for closed, none of equal count."""
    retained = tree.accepted.copy()
    absorbs = retained & (tree.parents >= 0)
    if not maximal:
        absorbs &= tree.counts == tree.counts[tree.parents]
    retained[tree.parents[absorbs]] = False
    nodes = np.flatnonzero(retained)
    groups = np.zeros_like(nodes)
    if not maximal:
        marks = pd.factorize(tree.marks[nodes])[0]
        groups = pd.factorize(tree.counts[nodes] * len(nodes) + marks)[0]
    lengths = tree.lengths[nodes]
    by_group = pd.Series(lengths).groupby(groups)
    mixed = np.flatnonzero(by_group.transform("min") < by_group.transform("max"))
    if len(mixed):
        is_contained = Trie(*tree.get_paths(nodes[mixed]), groups[mixed]).mask_contained()
        retained[nodes[mixed[is_contained]]] = False
    return np.flatnonzero(retained)


class Trie:
    """Patterns in order of length, as symbols laid end to end, under a root for each group."""

    def __init__(self, symbols: Ints, offsets: Ints, groups: Ints) -> None:
        self._symbols, self._offsets, self._groups = symbols, offsets, groups
        self._lengths = lengths = np.diff(offsets)
        self._stride = int(symbols.max()) + 2
        self._itemset_stop = find_run_stops(symbols % 2 == 0)
        # For each depth: the nodes' keys, the pattern that ends at each (or -1), and the length
        # of the shortest pattern that passes through it.
        self._levels = []
        nodes = groups.copy()
        for depth in range(lengths[-1]):
            first, longer = np.searchsorted(lengths, [depth, depth + 1], "right")
            keys = nodes[first:] * self._stride + symbols[offsets[first:-1] + depth]
            keys, shortest, nodes[first:] = np.unique(keys, return_index=True, return_inverse=True)
            ending = np.where(shortest + first < longer, shortest + first, -1)
            self._levels.append((pd.Index(keys), ending, lengths[shortest + first]))

    def mask_contained(self) -> Bools:
        """Which patterns lie inside a longer one."""
        is_contained = np.zeros(len(self._lengths), bool)
        stop, size = len(is_contained), 1
        while stop:
            start = max(0, stop - size)
            queries = start + np.flatnonzero(~is_contained[start:stop])
            self._walk_trie(queries, is_contained)
            stop, size = start, min(4 * size, 4096)
        return is_contained

    def _walk_trie(self, queries: Ints, is_contained: Bools) -> None:
        stack = [(0, queries, self._groups[queries], self._offsets[queries] - 1)]
        while stack:
            depth, queries, nodes, at = stack.pop()
            # Any later item of the itemset may join. Others follow, from the earliest match only.
            stops = self._offsets[queries + 1]
            middle = self._itemset_stop[at] if depth else at + 1
            lengths = np.where(mark_run_starts(queries, nodes), stops, middle) - at - 1
            source, indices = compute_segment_ids(lengths), concatenate_ranges(at + 1, lengths)
            symbols = (self._symbols[indices] & ~1) + (indices < middle[source])
            keys, ending, shortest = self._levels[depth]
            nodes = keys.get_indexer(nodes[source] * self._stride + symbols)
            hit = np.flatnonzero(nodes >= 0)
            source, indices, nodes = source[hit], indices[hit], nodes[hit]
            queries, needed = queries[source], shortest[nodes]
            fits = (needed < self._lengths[queries]) & (needed - depth <= stops[source] - indices)
            queries, nodes, indices = queries[fits], nodes[fits], indices[fits]
            reached = ending[nodes]
            is_contained[reached[reached >= 0]] = True
            if len(queries) and depth + 1 < len(self._levels):
                order = sort_stably(nodes * len(self._symbols) + indices)[1]
                queries, nodes, indices = queries[order], nodes[order], indices[order]
                sizes = self._offsets[queries + 1] - indices
                parts = iter_blocks(sizes, 4 * BLOCK_SIZE)
                stack += [(depth + 1, queries[part], nodes[part], indices[part]) for part in parts]
