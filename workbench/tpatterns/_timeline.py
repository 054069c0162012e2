"""A log as the searches see it: one line of whole clock steps, with its cases laid far apart."""

import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property
from typing import Any, TypeVar

import numpy as np
from joblib import Parallel, delayed

from workbench.events._log import EventLog, check_log
from workbench.utils._arrays import compute_offsets, mark_run_starts
from workbench.utils._clock import DAY, HOUR, MINUTE, SECOND
from workbench.utils._forking import map_forked
from workbench.utils._progress import track_progress
from workbench.utils._typing import Array, Ints
from workbench.utils._validation import make_name_error

MIN_INDEXED_SIZE = 4000  # times; a binary search of fewer is quick enough
R = TypeVar("R")
PAPER_HORIZON = 5 * MINUTE
HORIZON_IN_GAPS = 8
HORIZON_IN_EVENTS = 100
MIN_HORIZON_COUNT = 40  # horizons in the log's duration
ROUND_HORIZONS = (PAPER_HORIZON, 15 * MINUTE, HOUR, 4 * HOUR, DAY, 7 * DAY, 30 * DAY, 365 * DAY)
MARGIN_IN_HORIZONS = 12
BATCH_COUNT = 50


class EventTrain:
    """Sorted times, indexed by buckets of equal duration for repeated searches.

    A binary search mispredicts half its branches. Most buckets hold one time or none, so a look-up
    and two steps forward settle nearly every query without a branch.
    """

    def __init__(self, times: Ints) -> None:
        self.times = times

    @cached_property
    def _index(self) -> tuple[int, Array, Ints]:
        since = self.times - self.times[0]
        shift = (int(since[-1]) // (8 * len(since))).bit_length()
        firsts = compute_offsets(np.bincount(since >> shift)).astype(np.min_scalar_type(len(since)))
        return shift, firsts, np.append(self.times, np.iinfo(np.int64).max)

    def search_sorted(self, queries: Array) -> Ints:
        """The index of the first time at or after each query."""
        if len(self.times) < MIN_INDEXED_SIZE:
            return np.searchsorted(self.times, queries)
        shift, firsts, times = self._index
        flat = queries.ravel()
        indices: Ints = firsts.take((flat - times[0]) >> shift, mode="clip").astype(np.int64)
        for _ in range(2):
            indices += times.take(indices) < flat
        short = np.flatnonzero(times.take(indices) < flat)
        indices[short] = np.searchsorted(times, flat[short])
        return indices.reshape(queries.shape)


class Timeline:
    """The events of a log. ``horizon`` and ``step`` come in ticks; all else here is in steps.

    A step is the clock's resolution. Events of one type at one instant count as one.
    """

    def __init__(
        self,
        log: EventLog,
        horizon: int | None = None,
        exclude: Iterable[str] = (),
        step: int | None = None,
        *,
        choose_horizon: Callable[["Timeline"], int] | None = None,
    ) -> None:
        symbols = log.symbols
        self.log, self.names = log, symbols.names
        self.sensors = np.unique(np.array(symbols.sensors, object), return_inverse=True)[1]
        rows, codes = log.sort_symbols_by_case(~_mask_excluded(log, exclude)[symbols.codes])
        cases, ticks = log.case_codes[rows], log.times[rows]
        is_start = mark_run_starts(cases)
        gaps = np.where(is_start, 0, np.diff(ticks, prepend=0))
        self.step = step or int(np.gcd.reduce(gaps)) or SECOND
        durations = np.diff(log.case_bounds[cases[is_start]])[:, 0] // self.step + 1
        self.duration, self.longest = int(durations.sum()), int(durations.max(initial=1))
        self.case_durations = durations
        self.type_counts = np.trim_zeros(np.sort(np.bincount(codes)))  # of the types that occur
        self.median_gap = int(np.median(gaps[gaps > 0])) if gaps.any() and not horizon else 0
        if not horizon:
            choose = choose_horizon if choose_horizon and len(codes) else choose_paper_horizon
            horizon = min(choose(self), self.longest * self.step)
        self.horizon_ticks = horizon
        self.horizon = min(self.horizon_ticks // self.step, 2 * self.longest)

        # No window, and no control around it or weeks away, extends into another case.
        max_lag = self.horizon_ticks if step else self.horizon * self.step
        case_margin = (MARGIN_IN_HORIZONS * max_lag + 15 * DAY) // self.step + 20
        if self.duration + case_margin * len(durations) >= 2**61:
            raise ValueError("The cases are too long for so fine a clock. Round the times.")
        self.case_starts = compute_offsets(durations + case_margin)[:-1]
        case_of = np.cumsum(is_start) - 1
        times = (ticks - log.case_bounds[cases, 0]) // self.step + self.case_starts[case_of]

        order = _sort_by_code(codes)
        single = np.empty(len(order), bool)
        single[order] = mark_run_starts(codes[order], times[order])
        self.times: Ints = times[single]
        self.codes: Ints = codes[single]
        self.rows: Ints = rows[single]
        self.offsets = compute_offsets(np.bincount(self.codes, minlength=len(self.names)))
        # the events, type after type
        self.grouped = order if single.all() else _sort_by_code(self.codes)
        self.trains = [
            EventTrain(self.times[self.get_events(each)]) for each in range(len(self.names))
        ]

    def compute_typical_gap(self) -> int:
        """The mean ticks between the events of the type with the median count."""
        return int(self.duration * self.step / np.median(self.type_counts))

    def build_compatible(self, log: EventLog) -> "Timeline":
        """Build the timeline of another log, with a step that divides this timeline's step."""
        check_log(log)
        elapsed = log.times - log.case_bounds[log.case_codes, 0]
        return Timeline(
            log, self.horizon_ticks, step=int(np.gcd.reduce(elapsed, initial=self.step))
        )

    def get_events(self, symbol: int) -> Ints:
        """The events of one type, in order."""
        return self.grouped[self.offsets[symbol] : self.offsets[symbol + 1]]

    def get_times(self, symbol: int) -> Ints:
        """The times of one type, in order."""
        return self.trains[symbol].times

    def find_frequent(self, min_count: int) -> list[int]:
        """The types that occur often enough to be part of a pattern."""
        return [int(each) for each in np.flatnonzero(np.diff(self.offsets) >= min_count)]

    def find_cases(self, times: Array) -> Ints:
        """The index in ``case_starts`` of each time's case."""
        return np.searchsorted(self.case_starts, times, "right") - 1

    def concatenate_cases(self, times: Array) -> Ints:
        """The times as they would be if each case began where the one before it ends."""
        cases = self.find_cases(times)
        joined: Ints = times - self.case_starts[cases] + compute_offsets(self.case_durations)[cases]
        return joined

    def to_seconds(self, steps: Any) -> Any:
        """Steps as seconds."""
        return steps * self.step / SECOND

    def to_steps(self, ticks: int) -> int:
        """Ticks as whole steps."""
        return ticks // self.step

    @cached_property
    def _keys(self) -> Ints:
        return self.codes[self.grouped] * (len(self.times) + 1) + self.grouped

    @cached_property
    def instants(self) -> Ints:
        """For each event, the first one at the same instant."""
        return np.maximum.accumulate(np.arange(len(self.times)) * mark_run_starts(self.times))

    def find_next_events(self, symbols: Array, times: Array) -> Ints:
        """The first event of each type at or after each time, or -1. The two broadcast."""
        keys = symbols * (len(self.times) + 1) + np.searchsorted(self.times, times)
        indices = np.searchsorted(self._keys, keys)
        return np.where(
            indices < self.offsets[symbols + 1], self.grouped.take(indices, mode="clip"), -1
        )

    def check_type_count(self, min_count: int, limit: int) -> None:
        """Reject more frequent types than ``limit``, since every pair of them is tested."""
        if (count := int(np.count_nonzero(self.type_counts >= min_count))) > limit:
            raise ValueError(
                f"The log has {count:,} event types that occur {min_count} times or more; the "
                f"limit is {limit:,}. Raise min_count, or pool types with log.rename_events."
            )

    def map_jobs(
        self, job: Callable[[Any], R], items: Sequence[Any], n_jobs: int | None
    ) -> Iterator[R]:
        """The result of each job, in order, through joblib if ``n_jobs`` is given."""
        # The jobs call BLAS, which on macOS cannot be used after a fork.
        if n_jobs is None and sys.platform == "linux":
            yield from track_progress(map_forked(job, items), "T-patterns", total=len(items))
            return
        workers = n_jobs or 1
        size = 1 if workers == 1 else len(items) // BATCH_COUNT + 1
        batches = [items[start : start + size] for start in range(0, len(items), size)]
        run = Parallel(workers, prefer="threads", return_as="generator")
        results = run(delayed(_run_batch)(job, batch) for batch in batches)
        for batch in track_progress(results, "T-patterns", total=len(batches)):
            yield from batch


def _run_batch(job: Callable[[Any], R], items: Sequence[Any]) -> list[R]:
    return [job(item) for item in items]


def _sort_by_code(codes: Ints) -> Ints:
    small = codes.astype(np.min_scalar_type(codes.max(initial=0)))  # which gets a radix sort
    return np.argsort(small, kind="stable")


def choose_paper_horizon(timeline: Timeline) -> int:
    """The paper's five minutes, unless the log's events or its clock are slower than that."""
    return max(PAPER_HORIZON, timeline.median_gap, 5 * timeline.step)


def choose_long_horizon(timeline: Timeline) -> int:
    """Several gaps of a typical type, rounded up, if the log is long enough to show them."""
    # With many types, a shorter horizon bounds the number of lags that each event has.
    gap_count = min(HORIZON_IN_GAPS, HORIZON_IN_EVENTS / len(timeline.type_counts))
    ticks = timeline.compute_typical_gap() * gap_count
    ticks = min(ticks, timeline.duration * timeline.step / MIN_HORIZON_COUNT)
    rounded = next((each for each in ROUND_HORIZONS if each >= ticks), int(ticks))
    max_steps = 2**59 // (MARGIN_IN_HORIZONS * len(timeline.case_durations))
    return max(choose_paper_horizon(timeline), min(rounded, max_steps * timeline.step))


def _mask_excluded(log: EventLog, exclude: Iterable[str]) -> Array:
    """For each event type, whether the caller named it or its sensor."""
    names = [exclude] if isinstance(exclude, str) else list(map(str, exclude))
    known = {*log.symbols.names, *log.events.categories}
    if missing := [name for name in names if name not in known]:
        raise make_name_error("event type to exclude", missing[0], sorted(known))
    pairs = log.symbols.map_sensors().items()
    return np.array([name in names or sensor in names for name, sensor in pairs], bool)
