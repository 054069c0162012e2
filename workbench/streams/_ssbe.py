"""``SSBE``: the batch miner of Mendes, Ding and Han (2008) that StrPMiner is compared with.

Each full batch is mined on its own, and its frequent patterns are added to a tree, which is pruned
every few batches. So a count is a lower bound: it lacks the batches in which the pattern was rare
and, for contiguous patterns, the occurrences that straddle two batches.
"""

import copy
import math
from typing import Any, Self

import numpy as np

from workbench.events._log import EventLog
from workbench.sequences import Sequences
from workbench.sequential._mine import sequential_patterns
from workbench.streams._counting import Runs, count_frequent_runs, to_object_array
from workbench.streams._query import PatternQuery, tabulate_runs
from workbench.streams._result import GappedPatterns, StreamPatterns
from workbench.streams._stream import Stream
from workbench.streams._validation import read_chunk
from workbench.utils._progress import track_progress
from workbench.utils._serialization import Saveable, State
from workbench.utils._validation import (
    MAX_PATTERNS,
    check_choice,
    check_count,
    check_share,
    resolve_min_count,
)

SETTINGS = ("batch_size", "epsilon", "alpha", "pruning_period", "max_length", "batch_miner")


PARENT, LENGTH, COUNT, INSERTED, BATCHES = range(5)


class BatchTree:
    """The tree T0, in order of insertion: each pattern's count, first batch and batch count."""

    def __init__(self, patterns: Any = (), nodes: Any = None) -> None:
        self.patterns = to_object_array(patterns)
        self.nodes = np.zeros((5, 0), np.int64) if nodes is None else nodes  # (fields, nodes)
        self._row_of = dict(zip(patterns, range(len(patterns)), strict=True))

    @property
    def runs(self) -> Runs:
        """The patterns and their counts."""
        return Runs(self.patterns, self.nodes[PARENT], self.nodes[LENGTH], self.nodes[COUNT])

    def add_runs(self, found: Runs, batch: int) -> None:
        """Add the frequent patterns of a batch. Batches are numbered from 1."""
        row_of = self._row_of
        rows = np.array([row_of.setdefault(p, len(row_of)) for p in found.patterns], np.int64)
        new = rows >= len(self.patterns)
        nodes = np.zeros((5, new.sum()), np.int64)
        nodes[PARENT] = np.append(rows, -1)[found.parents[new]]
        nodes[LENGTH], nodes[INSERTED] = found.lengths[new], batch
        self.patterns = np.append(self.patterns, found.patterns[new])
        self.nodes = np.hstack([self.nodes, nodes])
        self.nodes[COUNT, rows] += found.counts
        self.nodes[BATCHES, rows] += 1

    def prune_nodes(self, batch: int, period: int, unseen: int, allowance: float) -> "BatchTree":
        """The tree without the subtrees whose root can't have had over ``allowance`` a batch.

        ``unseen`` is the most that a pattern can have in a batch without being frequent there.
        """
        parents, _, counts, inserted, batches = self.nodes
        age = batch - period * ((inserted - 1) // period)
        keep = np.append(counts + (age - batches) * unseen > allowance * age * (1 + 1e-12), True)
        while (orphans := keep[:-1] & ~keep[parents]).any():
            keep[:-1] &= ~orphans
        nodes = self.nodes[:, keep[:-1]]
        nodes[PARENT] = np.append(keep[:-1].cumsum() - 1, -1)[nodes[PARENT]]
        return BatchTree(self.patterns[keep[:-1]], nodes)


class SSBE(Saveable):
    """Approximate a stream's patterns from batches, with the defaults of Hassani et al.

    Parameters
    ----------
    batch_size : int, default 200
        The number of items, or of sequences, in a batch.
    epsilon : float, default 0.0099
        The permitted error in support.
    alpha : float, default 0.0095
        The support at which a batch is mined; at most ``epsilon``.
    pruning_period : int, default 10
        The number of batches between prunings.
    max_length : int, default None
        The maximum number of items in a pattern.
    batch_miner : str, default "contiguous"
        ``"contiguous"`` for items, or ``"sequential"`` for sequences, whose patterns may skip
        items.

    Examples
    --------
    >>> miner = SSBE(4, epsilon=0.5, alpha=0.4, pruning_period=2, batch_miner="sequential")
    >>> miner.update(["abc", "ac", "ab", "bc", "abcd", "cab", "dab", "aeb"]).patterns(0.75)
    4 sequential patterns
      pattern  count  support  confidence   lift
    0       a      7    0.875       0.875      1
    1       b      7    0.875       0.875      1
    2   a → b      6     0.75      0.8571 0.9796
    3       c      5    0.625       0.625      1
    """

    state_kind = "SSBE"

    def __init__(
        self,
        batch_size: int = 200,
        *,
        epsilon: float = 0.0099,
        alpha: float = 0.0095,
        pruning_period: int = 10,
        max_length: int | None = None,
        batch_miner: str = "contiguous",
    ) -> None:
        self.batch_size = check_count("batch_size", batch_size)
        self.epsilon, self.alpha = check_share("epsilon", epsilon), check_share("alpha", alpha)
        if alpha > epsilon:
            raise ValueError(f"alpha ({alpha}) must be at most epsilon ({epsilon}). Lower alpha.")
        self.pruning_period = check_count("pruning_period", pruning_period)
        self.max_length = None if max_length is None else check_count("max_length", max_length)
        check_choice("batch_miner", batch_miner, ("contiguous", "sequential"))
        self.batch_miner = batch_miner
        self._min_count = resolve_min_count(batch_size, alpha, None)
        self._tree, self._batches = BatchTree(), 0
        self._stream = Stream()  # the items that wait for their batch to fill
        self._sequences: list[Any] = []  # or the sequences

    def __repr__(self) -> str:
        return f"{super().__repr__()}: {self._batches:,} batches"

    def update(self, items: Any, times: Any = None) -> Self:
        """Append items or, with ``batch_miner="sequential"``, sequences.

        Parameters
        ----------
        items : item, array-like, EventLog or list of EventLog
            The next items. Logs are merged by time; at one instant the earlier log is first.
        times : array-like, default None
            The time of each item, if ``items`` is not a log.

        Returns
        -------
        Self
            The miner.
        """
        if self.batch_miner == "sequential":
            if isinstance(items, EventLog | str) or times is not None:
                raise TypeError(
                    "The sequential miner takes a list of sequences, or log.sequences(...), "
                    "and no times=."
                )
            self._add_sequences(items)
            return self
        stream, size = self._stream, self.batch_size
        stream.append_chunk(read_chunk(items, times, stream.clock))
        batches = range(len(stream) // size)
        for _ in (
            track_progress(batches, "Mining", unit=" batches") if len(batches) > 99 else batches
        ):
            text = stream.group_by_case(slice(size)).codes
            self._add_batch(
                count_frequent_runs(
                    text, stream.items.names, self._min_count, self.max_length or size
                )
            )
            stream.drop_oldest(size, keep_devices=True)  # the tree still holds those items
        return self

    def _add_sequences(self, sequences: Any) -> None:
        db = sequences if isinstance(sequences, Sequences) else Sequences.from_lists(sequences)
        pending, size = self._sequences + db.to_lists(), self.batch_size
        trial = copy.copy(self)  # a batch may have too many patterns, and then nothing is kept
        trial._tree = BatchTree(self._tree.patterns, self._tree.nodes)
        for stop in track_progress(range(size, len(pending) + 1, size), "Mining", unit=" batches"):
            trial._add_batch(
                _mine_gapped_runs(pending[stop - size : stop], self._min_count, self.max_length)
            )
        self._tree, self._batches = trial._tree, trial._batches
        self._sequences = pending[len(pending) // size * size :]
        self._stream.notes |= dict.fromkeys(db.notes)

    def _add_batch(self, found: Runs) -> None:
        self._batches += 1
        self._tree.add_runs(found, self._batches)
        if self._batches % self.pruning_period == 0:
            self._tree = self._tree.prune_nodes(
                self._batches,
                self.pruning_period,
                self._min_count - 1,
                self.epsilon * self.batch_size,
            )

    def patterns(
        self,
        min_support: float | None = None,
        *,
        min_count: int | None = None,
        top_k: int | None = None,
        min_length: int = 1,
        cross_device: bool = False,
        max_patterns: int = MAX_PATTERNS,
    ) -> StreamPatterns | GappedPatterns:
        """Return the patterns whose support is at least the threshold less ``epsilon``.

        Parameters
        ----------
        min_support : float, default None
            The minimum count as a share of the window's items; 0.01 if no threshold or ``top_k`` is
            given.
        min_count : int, default None
            The minimum number of occurrences, as an alternative to ``min_support``.
        top_k : int, default None
            Keep only the first rows. No threshold is then required.
        min_length : int, default 1
            The minimum number of items in a pattern.
        cross_device : bool, default False
            Keep only patterns with two or more sensors.
        max_patterns : int, default 5_000_000
            The search raises ``TooManyPatterns`` if it would exceed this many patterns.

        Returns
        -------
        StreamPatterns or GappedPatterns
            The patterns of the full batches.
        """
        devices = self._stream.devices if cross_device else None
        query = PatternQuery(min_support, min_count, top_k, min_length, devices, max_patterns)
        total, notes = self._batches * self.batch_size, list(self._stream.notes)
        requested = min_count or (query.min_support or 0) * total
        threshold = math.ceil(requested - self.epsilon * total - 1e-12 * requested)
        if requested and threshold <= 0:
            notes.append("The threshold is not above epsilon, so frequent patterns may be missing.")
        if pending := len(self._stream) + len(self._sequences):
            notes.append(f"Not counted until their batch is full: the last {pending:,}.")
        runs = self._tree.runs
        kind = StreamPatterns if self.batch_miner == "contiguous" else GappedPatterns
        return kind(tabulate_runs(runs, query.select_rows(runs, threshold), total), notes)

    def _get_state(self) -> State:
        return {
            "settings": {name: getattr(self, name) for name in SETTINGS},
            "batches": self._batches,
            "patterns": self._tree.patterns.tolist(),
            "nodes": self._tree.nodes,
            "stream": self._stream.get_state(),
            "sequences": self._sequences,
        }

    @classmethod
    def _from_state(cls, state: State) -> Self:
        miner = cls(**state["settings"])
        patterns = [
            tuple(tuple(step) if isinstance(step, list) else step for step in pattern)
            for pattern in state["patterns"]
        ]
        miner._tree, miner._batches = BatchTree(patterns, state["nodes"]), state["batches"]
        miner._stream, miner._sequences = Stream.from_state(state["stream"]), state["sequences"]
        return miner


def _mine_gapped_runs(batch: list[Any], threshold: int, max_length: int | None) -> Runs:
    """A batch's sequential patterns as a prefix tree, with an itemset of one as its bare item."""
    found = sequential_patterns(
        Sequences.from_lists(batch), min_count=threshold, max_length=max_length
    )
    table = found.to_frame()
    lengths = np.array([sum(map(len, pattern)) for pattern in table["pattern"]], np.int64)
    order = np.argsort(lengths, kind="stable")
    row_of = {pattern: row for row, pattern in enumerate(table["pattern"].to_numpy()[order])}
    stems = [(*p[:-1], p[-1][:-1]) if len(p[-1]) > 1 else p[:-1] for p in row_of]
    return Runs(
        to_object_array([tuple(step if len(step) > 1 else step[0] for step in p) for p in row_of]),
        np.array([row_of.get(stem, -1) for stem in stems], np.int64),
        lengths[order],
        table["count"].to_numpy()[order],
    )
