"""Find given patterns in a database."""

from collections.abc import Collection, Iterable, Iterator
from functools import cache, reduce
from typing import Any

import numpy as np

from workbench.sequences import Sequences
from workbench.sequential._database import GapLimits, VerticalDatabase
from workbench.utils._arrays import mark_run_starts
from workbench.utils._typing import Ints

PartialMatch = tuple[Ints, Ints]  # the rows of the first and the last matched itemset


class Matcher:
    """The id-list of every item, for finding the match that ends first in each sequence."""

    def __init__(self, db: Sequences, gaps: GapLimits | None = None) -> None:
        self._db = VerticalDatabase(db, gaps or GapLimits())
        self._codes = {name: code for code, name in enumerate(db.names)}

    def _encode_itemset(self, itemset: Any) -> tuple[int, ...]:
        """Return the code of each item, or -1 for an item that the database lacks."""
        items = itemset if isinstance(itemset, tuple | list | set | frozenset) else (itemset,)
        if not items:
            raise ValueError("An itemset of a pattern needs at least one item.")
        return tuple(self._codes.get(item, -1) for item in items)

    def _find_itemset(self, codes: tuple[int, ...]) -> Ints:
        """The first row of each itemset that holds all these items."""
        rows, *others = (self._db.itemset_start[self._db.get_item_rows(code)] for code in codes)
        for other in others:
            rows = np.intersect1d(rows, other, assume_unique=True)
        return np.asarray(rows)

    def _extend_match(self, match: PartialMatch | None, rows: Ints) -> PartialMatch:
        """Append the itemset at ``rows`` to a partial match, or start one."""
        db = self._db
        if match is None:
            head = rows if db.gaps.limited else rows[mark_run_starts(db.sequence[rows])]
            return head, head
        first, last = match
        if db.gaps.limited:  # the latest end that an itemset may follow is its best chance
            source = np.searchsorted(db.gap_start[last], rows, "right") - 1
            rows, source = rows[source >= 0], source[source >= 0]
            is_valid = rows < np.minimum(db.gap_stop[last], db.span_stop[first])[source]
            return first[source[is_valid]], rows[is_valid]
        after = np.append(rows, len(db))[np.searchsorted(rows, last, "right")]
        is_valid = after < db.gap_stop[last]
        return first[is_valid], after[is_valid]

    def match_pattern(self, pattern: Iterable[Any]) -> tuple[Ints, Ints, Ints]:
        """The sequences that hold the pattern, and a row of each match's first and last itemset.

        Of the matches that end first, this is the one that starts first or, under limits on gaps,
        last.
        """
        head, *tail = map(self._find_itemset, map(self._encode_itemset, pattern))
        first, last = reduce(self._extend_match, tail, self._extend_match(None, head))
        earliest = mark_run_starts(self._db.sequence[last])
        return self._db.sequence[last[earliest]], first[earliest], last[earliest]

    def iter_sequences(self, patterns: Iterable[Iterable[Any]]) -> Iterator[tuple[int, Ints]]:
        """Yield each pattern's index and its sequences. A shared prefix is matched only once."""
        encoded = [tuple(map(self._encode_itemset, pattern)) for pattern in patterns]
        find_itemset = cache(self._find_itemset)
        previous: tuple[tuple[int, ...], ...] = ()
        matches: list[PartialMatch] = []  # of each prefix of ``previous``
        for index in sorted(range(len(encoded)), key=encoded.__getitem__):
            pattern = encoded[index]
            while pattern[: len(matches)] != previous[: len(matches)]:
                matches.pop()
            for itemset in pattern[len(matches) :]:
                match = matches[-1] if matches else None
                matches.append(self._extend_match(match, find_itemset(itemset)))
            previous, sequences = pattern, self._db.sequence[matches[-1][1]]
            yield index, sequences[mark_run_starts(sequences)]

    def count_sequences(self, patterns: Collection[Iterable[Any]]) -> Ints:
        """Count the sequences that hold each pattern."""
        counts = np.zeros(len(patterns), np.int64)
        for index, sequences in self.iter_sequences(patterns):
            counts[index] = len(sequences)
        return counts
