"""The results of ``StrPMiner`` and ``SSBE``."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd

from workbench.events._log import EventLog, check_log
from workbench.patterns import Patterns, format_pattern
from workbench.sequences import Sequences
from workbench.sequential._database import GapLimits
from workbench.sequential.result import SequentialPatterns, convert_to_sequences
from workbench.streams._stream import Stream
from workbench.streams._ties import compute_tie_shares
from workbench.streams._validation import read_chunk
from workbench.utils._typing import Floats, Ints

MIN_TIE_SHARE = 0.5


def _build_stream(log: Any) -> Stream:
    if log is None:
        raise ValueError("A stream miner's result keeps no events. Give the log as well.")
    stream = Stream()
    stream.append_chunk(read_chunk(log))
    return stream


class StreamPatterns(Patterns):
    """Contiguous patterns, with ``pattern``, ``count``, ``support``, ``confidence`` and ``lift``.

    ``lift`` is the confidence over the last item's support: below 1, that item follows the others
    less often than by chance.

    Parameters
    ----------
    table : DataFrame
        One row for each pattern, best first.
    notes : iterable of str, default ()
        Remarks that the display shows above the table.
    """

    title = "contiguous patterns"
    _tie_shares: list[Floats] | None = None  # by pattern and link

    def bind_log(self, log: EventLog) -> "StreamPatterns":
        """Attach the log that was mined, and mark the events that are simultaneous in it.

        A stream orders simultaneous events as the log's rows do, which says nothing of cause. The
        text of a pattern brackets two events that are simultaneous in half of its occurrences.

        Parameters
        ----------
        log : EventLog
            The log that the miner was updated with.

        Returns
        -------
        StreamPatterns
            The same patterns, whose methods search ``log`` by default. If any has simultaneous
            events, the column ``simultaneous`` is the greatest share of its occurrences in which
            two consecutive events have one timestamp.
        """
        check_log(log)
        shares = compute_tie_shares(_build_stream(log), self._table["pattern"].tolist())
        maxima = np.array([each.max(initial=0) for each in shares])
        table = self._table.assign(simultaneous=maxima) if maxima.any() else self._table
        bound = StreamPatterns(table, self.notes)
        bound.mined_data, bound._tie_shares = log, shares
        return bound

    def _format_patterns(self, rows: Iterable[int]) -> list[str]:
        if self._tie_shares is None:
            return super()._format_patterns(rows)
        patterns, texts = self._table["pattern"].to_numpy(), []
        for row in rows:
            cuts = [0, *np.flatnonzero(self._tie_shares[row] < MIN_TIE_SHARE) + 1, None]
            texts.append(format_pattern(patterns[row][a:b] for a, b in pairwise(cuts)))
        return texts

    def _iter_case_indices(
        self, patterns: Sequence[Any], data: Any, cases: pd.Index
    ) -> Iterator[tuple[int, Ints]]:
        stream = _build_stream(self.mined_data if data is None else data)
        text = stream.group_by_case()
        case_indices = np.asarray(
            cases.get_indexer(pd.Index(stream.case_names.names, dtype=object))
        )
        case_indices = case_indices[text.reorder_column(stream.cases)]
        for index, pattern in enumerate(patterns):
            codes = stream.encode_pattern(self._resolve_pattern(pattern))
            yield index, case_indices[text.find_pattern(codes)]

    def occurrences(self, pattern: Any, log: Any = None) -> pd.DataFrame:
        """Find every occurrence in ``log``, which is anything that ``update`` accepts.

        Overlapping ones all count. Without times, start and end are positions.

        Parameters
        ----------
        pattern : tuple or int
            A value of the ``pattern`` column, or a row number.
        log : EventLog or Sequences, default None
            The data to search. By default the mined data; a stream miner keeps none, so its results
            require it.

        Returns
        -------
        DataFrame
            Columns ``case``, ``start`` and ``end``.
        """
        stream = _build_stream(self.mined_data if log is None else log)
        text, codes = stream.group_by_case(), stream.encode_pattern(self._resolve_pattern(pattern))
        rows, ends = text.reorder_column(np.arange(len(stream))), text.find_pattern(codes)
        ends = ends[np.argsort(rows[ends - len(codes) + 1])]
        first, last = rows[ends - len(codes) + 1], rows[ends]
        start, end = (
            row if stream.clock is None else stream.clock.to_index(stream.times[row])
            for row in (first, last)
        )
        cases = np.array(stream.case_names.names, object)[stream.cases[first]]
        return pd.DataFrame({"case": cases, "start": start, "end": end})


class GappedPatterns(Patterns):
    """The patterns of SS-BE in a stream of sequences. A step of several items is a tuple.

    Parameters
    ----------
    table : DataFrame
        One row for each pattern, best first.
    notes : iterable of str, default ()
        Remarks that the display shows above the table.
    """

    title = "sequential patterns"
    count_unit = "sequences"

    def _convert_data(self, data: Any) -> Sequences:
        if data is None:
            raise ValueError("A stream miner's result keeps no events. Give the sequences as well.")
        return convert_to_sequences(data, Sequences.from_lists([]))

    def _build_result(self, data: Any) -> SequentialPatterns:
        return SequentialPatterns(self._table, self._convert_data(data), GapLimits())

    def _iter_case_indices(
        self, patterns: Sequence[Any], data: Any, cases: pd.Index
    ) -> Iterator[tuple[int, Ints]]:
        return self._build_result(data)._iter_case_indices(patterns, None, cases)

    def occurrences(self, pattern: Any, log: Any = None) -> pd.DataFrame:
        """Find the earliest match in each sequence of ``log``.

        Parameters
        ----------
        pattern : tuple or int
            A value of the ``pattern`` column, or a row number.
        log : EventLog or Sequences, default None
            The data to search. By default the mined data; a stream miner keeps none, so its results
            require it.

        Returns
        -------
        DataFrame
            Columns ``case``, ``start``, ``end`` and ``sequence``.
        """
        return self._build_result(log).occurrences(pattern)
