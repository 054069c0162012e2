"""Split a log into sequences: by case, day, gap or window, or at given spans."""

from __future__ import annotations

import zlib
from typing import Any

import numpy as np

from workbench.events._table import EventTable
from workbench.parsing._columns import get_column
from workbench.parsing._times import convert_to_ticks
from workbench.sequences import Sequences
from workbench.utils._arrays import (
    compute_segment_ids,
    concatenate_ranges,
    find_run_bounds,
    mark_run_starts,
)
from workbench.utils._clock import NO_TIME, Duration, parse_duration
from workbench.utils._typing import Array, Ints
from workbench.utils._validation import check_choice, reject_rows


def split_log(
    log: EventTable, by: str | None, gap: Duration | None, window: Duration | None
) -> Sequences:
    """See ``EventLog.sequences``."""
    if by is not None:
        check_choice("by", by, ("case", "day"))
    whole_cases = by != "day" and gap is None and window is None
    if log.cases is None and (whole_cases or by == "case"):
        raise ValueError('The log has no cases. Cut it with by="day", gap= or window=.')
    rows, codes = log.sort_symbols_by_case()
    cases, times = log.case_codes[rows], log.times[rows]
    if whole_cases:
        present = np.unique(log.case_codes)
        first, stop = np.searchsorted(cases, present), np.searchsorted(cases, present, "right")
        ids = log.get_case_names(present)
        return _build_sequences(log, rows, codes, first, stop, log.case_bounds[present], ids)
    starts = mark_run_starts(cases)
    if by == "day":
        starts |= mark_run_starts(log.clock.to_days(times))
    if window is not None:
        starts |= mark_run_starts(log.clock.to_local(times) // parse_duration("window", window))
    if gap is not None:
        starts[1:] |= np.diff(times) > parse_duration("gap", gap, zero=True)
    first, last = find_run_bounds(starts)
    ids = np.arange(len(first)) if log.cases is None else log.get_case_names(cases[first])
    return _build_sequences(
        log, rows, codes, first, last + 1, np.c_[times[first], times[last]], ids
    )


def split_at_spans(log: EventTable, spans: Any) -> Sequences:
    """See ``EventLog.sequences``."""
    starts, ends = (
        convert_to_ticks(log.clock, get_column(spans, name)) for name in ("start", "end")
    )
    reject_rows((starts == NO_TIME) | (ends == NO_TIME), "the span has no start or no end")
    reject_rows(ends < starts, "the span ends before it starts")
    rows, codes = log.sort_symbols_by_case()
    cases, times = log.case_codes[rows], log.times[rows]
    ids, span_cases = np.arange(len(spans)), np.full(len(spans), cases[0] if len(cases) else 0)
    if log.cases is not None and "case" in spans:
        ids = np.asarray(spans["case"].astype("str"), object)
        span_cases = log.cases.categories.get_indexer(ids)
        reject_rows(span_cases < 0, "the log has no such case")
    elif len(np.unique(cases)) > 1:
        raise ValueError('The log has several cases, so spans needs a "case" column.')
    # Ranks stand in for ticks, so that case and time fit in one sorted key.
    instants = np.unique(times)
    width = len(instants) + 1
    keys = cases * width + np.searchsorted(instants, times)
    first = np.searchsorted(keys, span_cases * width + np.searchsorted(instants, starts))
    stop = np.searchsorted(keys, span_cases * width + np.searchsorted(instants, ends, "right"))
    return _build_sequences(log, rows, codes, first, stop, np.c_[starts, ends], ids)


def _build_sequences(
    log: EventTable, rows: Ints, codes: Ints, first: Ints, stop: Ints, bounds: Ints, ids: Array
) -> Sequences:
    symbols = log.symbols
    selected = concatenate_ranges(first, stop - first)
    rows = rows[selected]
    return Sequences.from_rows(
        compute_segment_ids(stop - first),
        log.times[rows],
        codes[selected],
        symbols.names,
        ids,
        times=log.times[rows],
        item_ends=None if log.ends is None else log.ends[rows],
        bounds=bounds,
        clock=log.clock,
        parts=tuple(zip(symbols.sensors, symbols.states, strict=True)),
        notes=symbols.notes,
        case_attributes=log.case_attributes,
    )


def compute_time_checksum(log: EventTable) -> int:
    """Compute a checksum of the event times, which identifies the log that spans belong to."""
    return zlib.crc32(log.times.tobytes())
