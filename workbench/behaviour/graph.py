"""Behavioural graphs: concepts as nodes, and what may follow what as edges (sections 4 to 6).

>>> graph = BehaviouralGraph(["sit stand walk".split(), ("stand", "sit")], through=["sit", "walk"])
>>> graph.matches(["sit", "stand", "stand", "sit"]), graph.matches(["walk", "sit"])
(True, False)
>>> graph.find(["sit", "stand", "sit", "sit", "stand", "walk"])
[(2, 5)]
"""

from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import Any, Self

import pandas as pd

from workbench.behaviour.concepts import ELSEWHERE
from workbench.behaviour.windows import Windows
from workbench.utils._validation import check_choice, check_count


class BehaviouralGraph:
    """A directed graph of concepts, whose edges are the permitted transitions.

    Parameters
    ----------
    edges : iterable
        Pairs of nodes, or longer chains. A node may always last several windows.
    through : iterable, default ()
        The nodes that a path must reach, in order, to complete the behaviour. A list or set among
        them means any one of its nodes.
    name : str, default "the behaviour occurs"
        The behaviour's name in rules.
    """

    def __init__(
        self,
        edges: Iterable[Sequence[Any]],
        through: Iterable[Any] = (),
        name: str = "the behaviour occurs",
    ) -> None:
        chains = list(edges)
        if any(isinstance(chain, str) or not isinstance(chain, Iterable) for chain in chains):
            raise ValueError('Give edges as pairs or chains of nodes, such as [("sit", "stand")].')
        self.name = name
        self.nodes = list(dict.fromkeys(node for chain in chains for node in chain))
        self.edges = Counter((a, b) for chain in chains for a, b in pairwise(chain) if a != b)
        self.through = [set(n) if isinstance(n, list | set | tuple) else {n} for n in through]
        for node in set().union(*self.through):
            check_choice("node", node, self.nodes)

    @classmethod
    def from_paths(cls, paths: Iterable[Sequence[Any]], min_count: int = 1, **options: Any) -> Self:
        """Create the graph of the observed transitions.

        Parameters
        ----------
        paths : iterable
            Observed sequences of nodes.
        min_count : int, default 1
            The minimum number of occurrences of an edge.
        **options
            ``through`` and ``name``.

        Returns
        -------
        BehaviouralGraph
            The graph.
        """
        check_count("min_count", min_count)
        steps = Counter(step for path in paths for step in pairwise(path))
        seen = {
            step: count
            for step, count in steps.items()
            if count >= min_count and not any(pd.isna(n) or n == ELSEWHERE for n in step)
        }
        return cls(Counter(seen).elements(), **options)

    def __repr__(self) -> str:
        return f"BehaviouralGraph({', '.join(f'{a} → {b}' for a, b in self.edges)})"

    def to_frame(self) -> pd.DataFrame:
        """List the edges.

        Returns
        -------
        DataFrame
            Columns ``source``, ``target``, and the ``count`` of times each was given or observed.
        """
        rows = [(*edge, count) for edge, count in self.edges.items()]
        return pd.DataFrame(rows, columns=["source", "target", "count"])

    def matches(self, path: Iterable[Any]) -> bool:
        """Test a whole path against the graph.

        Parameters
        ----------
        path : iterable
            A sequence of nodes.

        Returns
        -------
        bool
            Whether every transition is an edge.
        """
        path = list(path)
        inside = bool(path) and set(path) <= set(self.nodes)
        return inside and all(self._has_transition(a, b) for a, b in pairwise(path))

    def find(self, path: Iterable[Any], tolerance: int = 0) -> list[tuple[int, int]]:
        """Find the non-overlapping completions of the behaviour in a path.

        Parameters
        ----------
        path : iterable
            A sequence of nodes.
        tolerance : int, default 0
            The maximum number of consecutive misclassified windows that a path may contain.

        Returns
        -------
        list of tuple
            The indices of each completion's first and last stage.
        """
        if not self.through:
            raise ValueError("Say which nodes complete the behaviour, with through=.")
        check_count("tolerance", tolerance, 0)
        nodes = set(self.nodes)
        path = [node if node in nodes else None for node in path]
        if any(stage.isdisjoint(path) for stage in self.through):
            return []
        path = self._smooth_path(path, tolerance)
        found = []
        # (node, stages passed) -> where the attempt began, and where it last matched
        attempts: dict[tuple[Any, int], tuple[int, int]] = {}
        for index, node in enumerate(path):
            if node is None:
                continue
            attempts = {k: v for k, v in attempts.items() if index - v[1] <= tolerance + 1}
            moves = [
                (began, n)
                for (at, n), (began, _) in attempts.items()
                if self._has_transition(at, node)
            ]
            if node in self.through[0] and not (index and path[index - 1] == node):
                moves.append((index, 0))
            for began, passed in sorted(moves):  # the latest beginning wins
                attempts[node, passed + (node in self.through[passed])] = began, index
            if (node, len(self.through)) in attempts:
                found.append(attempts[node, len(self.through)])
                attempts = {}
        return found

    def occurrences(self, windows: Windows, nodes: Any, tolerance: int = 0) -> pd.DataFrame:
        """Find each time that an object completes the behaviour.

        Parameters
        ----------
        windows : Windows
            The time windows.
        nodes : array-like
            The node of each window.
        tolerance : int, default 0
            The maximum number of consecutive misclassified windows that a path may contain.

        Returns
        -------
        DataFrame
            The object, ``start`` and ``end``.
        """
        if len(nodes) != len(windows):
            raise ValueError(f"There are {len(windows)} windows but {len(nodes)} nodes.")
        spans = [
            (first + began, first + ended)
            for first, path in zip(windows.find_tracks()[0], paths_of(windows, nodes), strict=True)
            for began, ended in self.find(path, tolerance)
        ]
        frame = windows.to_frame()
        starts, ends = (frame.iloc[[span[side] for span in spans]] for side in (0, 1))
        return starts.assign(end=ends["end"].array).reset_index(drop=True)

    def _smooth_path(self, path: list[Any], tolerance: int) -> list[Any]:
        """Blank each short trip from a lasting node and back, if the graph has no such way."""
        path = list(path)
        for index, node in enumerate(path):
            ahead = path[index + 1 : index + tolerance + 2]
            settled = node is not None and index and path[index - 1] in (node, None)
            if settled and node in ahead and ahead[0] != node:
                back = index + 1 + ahead.index(node)
                if not self.matches(path[index : back + 1]):
                    path[index + 1 : back] = [None] * (back - index - 1)
        return path

    def _has_transition(self, node: Any, following: Any) -> bool:
        return bool(node == following) or (node, following) in self.edges


def paths_of(windows: Windows, nodes: Any) -> list[list[Any]]:
    """Split the nodes into runs of one object's consecutive windows.

    Parameters
    ----------
    windows : Windows
        The time windows.
    nodes : array-like
        The node of each window.

    Returns
    -------
    list of list
        The paths.
    """
    nodes = pd.Series(nodes).tolist()
    return [nodes[first : last + 1] for first, last in zip(*windows.find_tracks(), strict=True)]
