"""The Markov table to which ``TPatternPredictor`` backs off.

It counts each event type after the previous type, and after that type and the time since it. The
counts of each context are smoothed towards the shorter context's probabilities.
"""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from workbench.events._log import EventLog
from workbench.utils._clock import SECOND
from workbench.utils._typing import Array, Floats, Ints

GAP_CLASS_COUNT = 16  # no gap, under a second, and then powers of four seconds
TYPE_PRIOR_COUNT = 0.5
GAP_PRIOR_COUNT = 10.0
WINDOW_QUANTILES = (0.1, 0.9)


class MarkovTable:
    """Transition counts of one log. Context ``type_count`` is the start of a case or a new type."""

    def __init__(self, log: EventLog, type_count: int) -> None:
        self.type_count, codes = type_count, log.symbols.codes
        self.previous, self.gaps = self._find_contexts(log, codes)
        self.codes = codes
        self.frequencies = np.bincount(codes, minlength=type_count) / len(codes)
        shape = (type_count + 1) * GAP_CLASS_COUNT, type_count
        self.tables = [
            csr_array((np.ones(len(codes)), (keys, codes)), shape=shape)
            for keys in self._encode_contexts(self.previous, self.gaps)
        ]

    def _find_contexts(self, log: EventLog, codes: Ints) -> tuple[Ints, Ints]:
        """For each event, the previous type in its case, and the ticks since that event."""
        rows = log.symbols.rows
        previous = (
            pd.Series(np.arange(len(rows))).groupby(log.case_codes[rows]).shift(fill_value=-1)
        )
        indices, times = previous.to_numpy(np.int64), log.times[rows]
        is_known = (indices >= 0) & (codes[indices] >= 0)
        return np.where(is_known, codes[indices], self.type_count), (
            times - times[indices]
        ) * is_known

    def _encode_contexts(self, previous: Ints, gaps: Ints) -> tuple[Ints, Ints]:
        classes = np.append(1, SECOND * 4 ** np.arange(GAP_CLASS_COUNT - 2)).searchsorted(
            gaps, "right"
        )
        return previous, previous * GAP_CLASS_COUNT + classes

    def iter_probabilities(
        self, log: EventLog, codes: Ints, blocks: list[slice], leave_out: bool = False
    ) -> Iterator[Floats]:
        """Yield each block of events, shape (events, types).

        ``leave_out`` removes each training event from its own counts.
        """
        contexts = self._encode_contexts(*self._find_contexts(log, codes))
        priors = TYPE_PRIOR_COUNT, GAP_PRIOR_COUNT
        for block in blocks:
            probabilities: Floats = self.frequencies
            for table, keys, prior in zip(self.tables, contexts, priors, strict=True):
                counts = table[keys[block]].toarray()
                if leave_out:
                    counts[np.arange(len(counts)), codes[block]] -= 1
                totals = counts.sum(1, keepdims=True)
                counts += prior * probabilities
                probabilities = np.divide(counts, totals + prior, out=counts)
            yield probabilities

    def list_successors(self, symbol: int) -> tuple[Array, Floats, Floats, Floats]:
        """The types that followed ``symbol``, their shares, and the usual range of their gaps."""
        follows = self.previous == symbol
        groups = pd.Series(self.gaps[follows], dtype=float).groupby(self.codes[follows])
        counts = groups.size()
        starts, ends = (groups.quantile(each).to_numpy() for each in WINDOW_QUANTILES)
        return (
            counts.index.to_numpy(np.int64),
            counts.to_numpy() / max(1, follows.sum()),
            starts,
            ends,
        )
