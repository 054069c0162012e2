"""Measure how often consecutive items of a contiguous pattern have the same timestamp.

All patterns are matched together, as a trie that advances from every index of the stream.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np

from workbench.streams._stream import Stream
from workbench.utils._typing import Floats


def compute_tie_shares(stream: Stream, patterns: Sequence[tuple[Any, ...]]) -> list[Floats]:
    """Return for each pattern, by link, the share of its occurrences with a lag of 0."""
    text, item_count = stream.group_by_case(), len(stream.items.names)
    encoded = [stream.encode_pattern(pattern) for pattern in patterns]
    is_tie = np.diff(text.reorder_column(stream.times)) == 0
    shares = [np.zeros(len(pattern) - 1) for pattern in patterns]
    starts = np.arange(len(text.codes) if is_tie.any() else 0)
    start_nodes, pattern_nodes = np.zeros(len(starts), int), np.zeros(len(patterns), int)
    for depth in range(max(map(len, patterns), default=0)):
        rows = [row for row, codes in enumerate(encoded) if len(codes) > depth]
        edges = pattern_nodes[rows] * (item_count + 1) + [encoded[row][depth] for row in rows]
        edges, pattern_nodes[rows] = np.unique(edges, return_inverse=True)
        is_inside = starts + depth < len(text.codes)
        starts = starts[is_inside]
        keys = start_nodes[is_inside] * (item_count + 1) + text.codes[starts + depth]
        start_nodes = edges[:-1].searchsorted(keys)
        is_match = edges[start_nodes] == keys
        starts, start_nodes = starts[is_match], start_nodes[is_match]
        tie_counts = np.zeros((len(edges), depth))
        for link in range(depth):
            tie_counts[:, link] = np.bincount(start_nodes, is_tie[starts + link], len(edges))
        node_shares = tie_counts / np.bincount(start_nodes, minlength=len(edges)).clip(1)[:, None]
        for row in rows:
            if len(encoded[row]) == depth + 1:
                shares[row] = node_shares[pattern_nodes[row]]
    return shares
