"""The true counts of a stream's runs, of any length, by a method that the miners do not use.

This is a suffix automaton (Blumer et al. 1985). A state stands for the runs that end at the same
places, and a state's places are its own and those of the states that link to it.
"""

from typing import Any, NamedTuple

import numpy as np


class Frequent(NamedTuple):
    """The counts of the frequent runs up to some length, and how many there are of any length."""

    counts: dict[tuple[Any, ...], float]
    total: int
    longest: int


class TrueCounts:
    """Every run of the items added so far. No run crosses from one case into another."""

    def __init__(self) -> None:
        self._next: list[dict[Any, int]] = [{}]
        self._link, self._length = [-1], [0]
        self._last: dict[Any, int] = {}  # the state of each case's whole text
        self._ends: list[int] = []  # the state reached at each item

    def add_item(self, item: Any, case: Any = None) -> None:
        """Append an item to its case."""
        state = self._last.get(case, 0)
        if item in self._next[state]:
            new = self._split_state(state, item)
        else:
            new = self._add_state({}, 0, self._length[state] + 1)
            while state >= 0 and item not in self._next[state]:
                self._next[state][item] = new
                state = self._link[state]
            if state >= 0:
                self._link[new] = self._split_state(state, item)
        self._last[case] = new
        self._ends.append(new)

    def _add_state(self, following: dict[Any, int], link: int, length: int) -> int:
        self._next.append(following)
        self._link.append(link)
        self._length.append(length)
        return len(self._next) - 1

    def _split_state(self, state: int, item: Any) -> int:
        """The state whose longest run is this state's longest and then the item."""
        old = self._next[state][item]
        if self._length[old] == self._length[state] + 1:
            return old
        new = self._add_state(dict(self._next[old]), self._link[old], self._length[state] + 1)
        self._link[old] = new
        while state >= 0 and self._next[state].get(item) == old:
            self._next[state][item] = new
            state = self._link[state]
        return new

    def find_frequent(self, min_support: float, max_length: int, decay: float = 1) -> Frequent:
        """The runs with this support. Only those of up to ``max_length`` items are listed.

        With ``decay``, the list is complete if the cases came one after another.
        """
        weights = decay ** np.arange(len(self._ends), dtype=float)[::-1]
        min_count = min_support * weights.sum() * (1 - 1e-12)
        counts = np.bincount(self._ends, weights, len(self._next)).tolist()
        lengths, link = np.array(self._length), self._link
        for state in np.argsort(-lengths)[:-1].tolist():
            counts[link[state]] += counts[state]
        common = np.flatnonzero(np.array(counts[1:]) >= min_count) + 1
        total = int((lengths[common] - lengths[np.array(link)[common]]).sum())
        listed: dict[tuple[Any, ...], float] = {}
        level: dict[tuple[Any, ...], int] = {(): 0}
        for length in range(1, max_length + 1):
            # Under damping a run weighs more with each further item, so its prefix may be lighter.
            level = {
                (*run, item): after
                for run, state in level.items()
                for item, after in self._next[state].items()
                if counts[after] >= min_count * decay ** (max_length - length)
            }
            if not level:
                break
            listed |= {
                run: counts[state] for run, state in level.items() if counts[state] >= min_count
            }
        return Frequent(listed, total, int(lengths[common].max(initial=0)))
