"""The trie of a text's counted runs, expanded only along the contexts that a prediction visits.

A run is a prefix of ``text[start:stop]`` for one of the counted ranges. Storing every run would
take the square of the longest phrase for each event; the ranges take two integers.
"""

from collections import defaultdict
from collections.abc import Iterator


class TrieNode:
    """The counted ranges that begin with one run of ``depth`` symbols."""

    __slots__ = ("_children", "_ranges", "_text", "count", "depth", "successor_count")

    def __init__(self, text: list[int], ranges: list[tuple[int, int]], depth: int = 0) -> None:
        self._text, self._ranges, self.depth = text, ranges, depth
        self.count, self.successor_count = len(ranges), 0
        self._children: dict[int, TrieNode] | None = None

    def get_children(self) -> dict[int, "TrieNode"]:
        """Return the node of each next symbol, and set ``successor_count`` to their total."""
        if self._children is not None:
            return self._children
        groups, text, depth = defaultdict(list), self._text, self.depth
        for bounds in self._ranges:
            if bounds[0] + depth < bounds[1]:
                groups[text[bounds[0] + depth]].append(bounds)
        children = {symbol: TrieNode(text, group, depth + 1) for symbol, group in groups.items()}
        self.successor_count = sum(map(len, groups.values()))
        if self.count > 1:  # a unique run is cheap to expand again, and most runs are unique
            self._children, self._ranges = children, []
        return children

    def iter_runs(self) -> Iterator[tuple[tuple[int, ...], int]]:
        """Yield each run below this node, with its count."""
        stack: list[tuple[tuple[int, ...], TrieNode]] = [((), self)]
        while stack:
            run, node = stack.pop()
            for symbol, child in node.get_children().items():
                yield (*run, symbol), child.count
                stack.append(((*run, symbol), child))
