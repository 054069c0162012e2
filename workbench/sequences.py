"""``Sequences``: a database of sequences of itemsets, held as flat arrays with one row an item."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
import pandas as pd

from workbench.utils._arrays import (
    compute_offsets,
    compute_segment_ids,
    concatenate_ranges,
    mark_run_starts,
)
from workbench.utils._clock import Clock
from workbench.utils._typing import Array, Ints


def encode_items(items: Any) -> tuple[Ints, tuple[Any, ...]]:
    """Codes for a flat list of items, and the sorted names: numbers first, then text."""
    codes, uniques = pd.factorize(pd.Series(items, dtype=object))
    if (codes < 0).any():
        raise ValueError("An item is missing (None or NaN).")
    names = [name.item() if isinstance(name, np.generic) else name for name in uniques]
    if invalid := [name for name in names if not isinstance(name, str | int | float)]:
        raise ValueError(f"An item must be text or a number, not {invalid[0]!r}.")
    order = [i for i, name in enumerate(names) if not isinstance(name, str)]
    texts = [i for i, name in enumerate(names) if isinstance(name, str)]
    order = sorted(order, key=names.__getitem__) + sorted(texts, key=names.__getitem__)
    return np.argsort(order)[codes], tuple(names[i] for i in order)


@dataclass(frozen=True, eq=False, repr=False)
class Sequences:
    """Sequences of itemsets, from ``log.sequences``, ``read_sequences`` or ``from_lists``.

    Parameters
    ----------
    offsets : ndarray of shape (sequences + 1,)
        The first row of each sequence.
    positions : ndarray of shape (rows,)
        The index of each row's itemset in its sequence.
    codes : ndarray of shape (rows,)
        The index of each item in ``names``.
    names : tuple
        The distinct items, sorted.
    ids : ndarray of shape (sequences,)
        The case or number of each sequence.
    times : ndarray of shape (rows,), default None
        The time of each item, in microseconds.
    item_ends : ndarray of shape (rows,), default None
        The end of each item, in microseconds.
    bounds : ndarray of shape (sequences, 2), default None
        The start and end of each sequence, in microseconds.
    clock : Clock, optional
        The origin and time zone of ``times``.
    parts : tuple, default None
        The sensor and the state of each name.
    notes : tuple, default ()
        Remarks that the display shows above the table.
    split_options : dict, optional
        The arguments of ``EventLog.sequences`` that produced the sequences.
    case_attributes : DataFrame, default None
        The ``case_attributes`` of the log that was split.

    Examples
    --------
    >>> db = Sequences.from_lists([["a", "b"], [("c", "a"), "b"]])
    >>> len(db), db[1]
    (2, [('a', 'c'), ('b',)])
    """

    offsets: Ints  # (sequences + 1,) where each sequence's rows start
    positions: Ints  # (rows,) the itemset's index in its sequence, from 0
    codes: Ints  # (rows,) the item's index in ``names``; ascending within an itemset
    names: tuple[Any, ...]
    ids: Array  # (sequences,) each one's case, or its number
    times: Ints | None = None  # (rows,) ticks
    item_ends: Ints | None = None  # (rows,) ticks, for events that last
    bounds: Ints | None = None  # (sequences, 2) start and end, in ticks
    clock: Clock = field(default_factory=Clock)
    parts: tuple[tuple[str, str], ...] | None = None  # the sensor and the state of each name
    notes: tuple[str, ...] = ()
    split_options: dict[str, Any] = field(default_factory=dict)  # of ``EventLog.sequences``
    case_attributes: pd.DataFrame | None = None

    @classmethod
    def from_rows(
        cls,
        sequence: Ints,
        instant: Ints,
        codes: Ints,
        names: tuple[Any, ...],
        ids: Array,
        **fields: Any,
    ) -> Self:
        """Create sequences from flat arrays with one row for each item.

        Parameters
        ----------
        sequence : ndarray of shape (rows,)
            The index of each row's sequence, ascending.
        instant : ndarray of shape (rows,)
            Ascending within a sequence. Rows with equal values form an itemset.
        codes : ndarray of shape (rows,)
            The index of each item in ``names``.
        names : tuple
            The distinct items, sorted.
        ids : ndarray of shape (sequences,)
            The case or number of each sequence.
        **fields
            The remaining fields, such as ``times``.

        Returns
        -------
        Sequences
            The database.
        """
        is_start = mark_run_starts(sequence, instant)
        itemset = np.cumsum(is_start) - 1
        if not is_start.all():
            _, rows = np.unique(itemset * len(names) + codes, return_index=True)
            sequence, itemset, codes = sequence[rows], itemset[rows], codes[rows]
            for name in ("times", "item_ends"):
                if fields.get(name) is not None:
                    fields[name] = fields[name][rows]
        offsets = compute_offsets(np.bincount(sequence, minlength=len(ids)))
        return cls(offsets, itemset - itemset[offsets[sequence]], codes, names, ids, **fields)

    @classmethod
    def from_lists(cls, sequences: Iterable[Iterable[Any]]) -> Self:
        """Create sequences from lists of items.

        Parameters
        ----------
        sequences : iterable
            The items of each sequence. A tuple, list or set inside a sequence is an itemset.

        Returns
        -------
        Sequences
            The database.
        """
        if isinstance(sequences, str | pd.DataFrame):
            raise TypeError("Give a list of sequences. For a table, use EventLog.from_frame.")
        nested = [
            [each if isinstance(each, tuple | list | set | frozenset) else (each,) for each in row]
            for row in sequences
        ]
        itemsets = [itemset for row in nested for itemset in row]
        codes, names = encode_items([item for itemset in itemsets for item in itemset])
        instant = compute_segment_ids(np.array([len(itemset) for itemset in itemsets], int))
        sequence = compute_segment_ids(np.array([len(row) for row in nested], int))[instant]
        return cls.from_rows(sequence, instant, codes, names, np.arange(len(nested)))

    def __len__(self) -> int:
        return len(self.ids)

    def __repr__(self) -> str:
        return f"Sequences: {len(self):,} sequences, {len(self.codes):,} items"

    @property
    def shape(self) -> tuple[int]:
        """Lets scikit-learn split the database as it does an array."""
        return (len(self),)

    @property
    def lengths(self) -> Ints:
        """The number of items in each sequence."""
        return np.diff(self.offsets)

    @property
    def starts(self) -> Any:
        """When each sequence starts, or ``None`` without times."""
        return None if self.bounds is None else self.clock.to_index(self.bounds[:, 0])

    @property
    def ends(self) -> Any:
        """When each sequence ends, or ``None`` without times."""
        return None if self.bounds is None else self.clock.to_index(self.bounds[:, 1])

    def __getitem__(self, key: Any) -> Any:
        """A number gives that sequence's itemsets; a slice, mask or list gives ``Sequences``."""
        if isinstance(key, int | np.integer):
            return self[[key]].to_lists()[0]
        selected = np.arange(len(self))[key]
        lengths = self.lengths[selected]
        rows = concatenate_ranges(self.offsets[selected], lengths)
        indexers = {"ids": selected, "bounds": selected}
        indexers |= dict.fromkeys(("positions", "codes", "times", "item_ends"), rows)
        kept = {k: getattr(self, k)[v] for k, v in indexers.items() if getattr(self, k) is not None}
        return replace(self, offsets=compute_offsets(lengths), **kept)

    def __iter__(self) -> Iterator[list[tuple[Any, ...]]]:
        return iter(self.to_lists())

    def to_lists(self) -> list[list[tuple[Any, ...]]]:
        """Convert the sequences to lists.

        Returns
        -------
        list of list of tuple
            The itemsets of each sequence.
        """
        lists: list[list[tuple[Any, ...]]] = [[] for _ in range(len(self))]
        rows = zip(
            compute_segment_ids(self.lengths),
            self.positions.tolist(),
            self.codes.tolist(),
            strict=True,
        )
        for sequence, position, code in rows:
            if position == len(lists[sequence]):
                lists[sequence].append(())
            lists[sequence][-1] += (self.names[code],)
        return lists

    def to_frame(self) -> pd.DataFrame:
        """Convert the sequences to a table with one row for each item.

        Returns
        -------
        DataFrame
            Columns ``sequence``, ``case``, ``position``, ``item``, and ``time`` if known.
        """
        sequence = compute_segment_ids(self.lengths)
        columns = {"sequence": sequence, "case": self.ids[sequence], "position": self.positions}
        frame = pd.DataFrame(columns | {"item": np.array(self.names, object)[self.codes]})
        return frame if self.times is None else frame.assign(time=self.clock.to_index(self.times))
