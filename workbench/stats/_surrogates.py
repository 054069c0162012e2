"""Surrogate logs: the same events at random times, each kind under its own null hypothesis.

Every kind keeps each event in its case and on the clock's grid, with its state and duration.
"""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from graphlib import CycleError, TopologicalSorter
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.random import Generator

from workbench.events._log import EventLog, check_log
from workbench.utils._arrays import mark_run_starts
from workbench.utils._clock import DAY, NO_TIME, SECOND, Duration, parse_duration
from workbench.utils._typing import Ints
from workbench.utils._validation import check_choice

MIN_SERIES_LENGTH = 10  # mean events of a sensor in a case, below which "auto" permutes
MIN_DAY_COUNT = 7  # days with events in the median case, from which "auto" shifts days
JITTER_WINDOW_INTERVALS = 10  # median intervals between events, in the default window


def _combine_keys(*keys: Ints) -> Ints:
    """Number the distinct combinations of keys from 0."""
    codes = np.zeros(len(keys[0]), np.int64)
    for key in keys:
        key_codes, values = pd.factorize(key)
        codes = pd.factorize(codes * len(values) + key_codes)[0]
    return codes


def _permute_within(blocks: Ints, rng: Generator) -> Ints:
    """Draw a permutation that maps each index to one with the same block."""
    permutation = np.empty(len(blocks), np.int64)
    permutation[np.argsort(blocks, kind="stable")] = np.lexsort((rng.random(len(blocks)), blocks))
    return permutation


def _rank_tied_sensors(log: EventLog) -> Ints:
    """Rank each event's sensor, if the log lists simultaneous events in one fixed order.

    Otherwise every rank is 0. A stream miner sees this order, so a surrogate must reproduce it.
    """
    order = np.argsort(log.case_codes, kind="stable")
    sensors = log.events.codes[order]
    is_tied = ~mark_run_starts(log.case_codes[order], log.times[order]) & mark_run_starts(sensors)
    pairs = np.unique(np.c_[np.roll(sensors, 1), sensors][is_tied], axis=0)
    sorter, ranks = TopologicalSorter[int](), np.zeros(len(log.events.categories), np.int64)
    for earlier, later in pairs.tolist():
        sorter.add(later, earlier)
    with suppress(CycleError):
        ordered = list(sorter.static_order())
        ranks[ordered] = np.arange(len(ordered))
    return np.asarray(ranks[log.events.codes])


class SurrogateGenerator:
    """Draws surrogates of one log. Its arrays cover the events that are not numeric readings."""

    def __init__(self, log: EventLog, method: str, jitter_window: Duration | None) -> None:
        check_log(log)
        check_choice("method", method, ("auto", *KINDS))
        if jitter_window is not None and method != "jitter":
            raise ValueError(f'jitter_window applies only to method="jitter", got "{method}".')
        self.log, self._rows = log, np.flatnonzero(~log.events.isin(log.numeric))
        self._times, self._cases = log.times[self._rows], log.case_codes[self._rows]
        self._series = _combine_keys(self._cases, log.events.codes[self._rows])
        self._starts, self._ends = log.case_bounds[self._cases].T
        self._step = int(np.gcd.reduce(self._times - self._starts)) or 1
        self._step_counts = (self._ends - self._starts) // self._step + 1
        self._offsets = (self._times - self._starts) // self._step
        self._tie_ranks = _rank_tied_sensors(log)
        self.method = self._choose_method() if method == "auto" else method
        self._window_steps = self._resolve_window(jitter_window) if method == "jitter" else 0
        if method == "days" and not (self._ends - self._starts > DAY).any():
            raise ValueError('method="days" needs a case that lasts more than a day.')

    def _choose_method(self) -> str:
        if not len(self._rows):
            return "rotate"
        is_sparse = len(self._rows) < MIN_SERIES_LENGTH * (self._series.max() + 1)
        if is_sparse and np.ptp(self._cases) and self.log.symbols.mask_active().all():
            return "permute"
        days = pd.Series(self.log.clock.to_days(self._times)).groupby(self._cases).nunique()
        return "days" if days.median() >= MIN_DAY_COUNT else "rotate"

    def _resolve_window(self, window: Duration | None) -> int:
        if window is None:
            intervals = pd.Series(self._offsets).groupby(self._cases).diff()
            intervals = intervals[intervals > 0]
            return JITTER_WINDOW_INTERVALS * (int(intervals.median()) if len(intervals) else 1)
        if (steps := parse_duration("jitter_window", window) // self._step) < 2:
            raise ValueError(
                f"jitter_window must span at least two clock steps of {self._step / SECOND:g} s, "
                f"got {window!r}."
            )
        return steps

    def describe_null(self) -> str:
        """Say what the surrogates change, and what they preserve."""
        return KINDS[self.method].description.format(self._window_steps * self._step / SECOND)

    def _rotate_series(self, rng: Generator) -> Ints:
        shifts = (rng.random(len(self._rows))[self._series] * self._step_counts).astype(np.int64)
        return np.asarray(self._starts + (self._offsets + shifts) % self._step_counts * self._step)

    def _resample_times(self, rng: Generator) -> Ints:
        """Draw uniformly in each event's window or case, and keep each sensor's order of states."""
        width = self._window_steps or self._step_counts
        low = self._offsets // width * width
        drawn = rng.integers(low, np.minimum(low + width, self._step_counts))
        offsets = np.empty_like(drawn)
        offsets[np.argsort(self._series, kind="stable")] = drawn[np.lexsort((drawn, self._series))]
        return np.asarray(self._starts + offsets * self._step)

    def _shift_days(self, rng: Generator) -> Ints:
        """Permute each sensor's days among those of its case that have events."""
        clock = self.log.clock
        local_times = clock.to_local(self._times)
        days, day_times = np.divmod(local_times, DAY)
        # Cutting each day at the case's first and last time of day keeps every event in bounds.
        parts = (day_times >= clock.to_local(self._starts) % DAY).astype(np.int64)
        parts += day_times > clock.to_local(self._ends) % DAY
        is_weekend = clock.dated & ((days + 3) % 7 >= 5)  # day 0 was a Thursday
        pools = _combine_keys(self._cases, parts, is_weekend)
        events = pd.DataFrame({"pool": pools, "series": self._series, "day": days})
        slots = events[["pool", "series"]].drop_duplicates()
        slots = slots.merge(events[["pool", "day"]].drop_duplicates())
        blocks = _combine_keys(slots["pool"].to_numpy(), slots["series"].to_numpy())
        slots["target"] = slots["day"].to_numpy()[_permute_within(blocks, rng)]
        shifts = (events.merge(slots, how="left")["target"].to_numpy() - days) * DAY
        times = self._times + shifts
        times += local_times + shifts - clock.to_local(times)  # a change of UTC offset
        return np.asarray(times.clip(self._starts, self._ends))

    def draw_log(self, rng: Generator) -> EventLog:
        """Draw one surrogate."""
        log, times = self.log, self.log.times.copy()
        order = np.arange(len(log))
        if (draw_times := KINDS[self.method].draw_times) is None:
            order[self._rows] = self._rows[_permute_within(self._cases, rng)]
            order = order[np.lexsort((self._tie_ranks[order], times))]
        else:
            times[self._rows] = draw_times(self, rng)
            order = np.lexsort((self._tie_ranks, times))
            times = times[order]
        moved = log.take_rows(order)
        ends = moved.ends
        if ends is not None:
            ends = np.where(ends == NO_TIME, NO_TIME, ends + (times - moved.times))
        return replace(moved, times=times, ends=ends, given_bounds=log.case_bounds)


class SurrogateKind(NamedTuple):
    """How new times are drawn (``None`` permutes the existing ones), and what that preserves."""

    draw_times: Callable[[SurrogateGenerator, Generator], Ints] | None
    description: str


KINDS = {
    "shuffle": SurrogateKind(
        SurrogateGenerator._resample_times,
        "Each event moves to a random time in its case. This preserves each sensor's count and "
        "order of states in each case, but no bursts or rhythms.",
    ),
    "rotate": SurrogateKind(
        SurrogateGenerator._rotate_series,
        "Each sensor is rotated in time within its case. This preserves each sensor's own "
        "intervals and bursts, but no rhythm that sensors share.",
    ),
    "jitter": SurrogateKind(
        SurrogateGenerator._resample_times,
        "Each event moves within its window of {:g} s. This preserves each sensor's count in each "
        "window, and so all slower structure.",
    ),
    "days": SurrogateKind(
        SurrogateGenerator._shift_days,
        "Each sensor's days are permuted, weekends apart from weekdays. This preserves times of "
        "day, bursts and days without events, but not which days or hours were busy.",
    ),
    "permute": SurrogateKind(
        None,
        "Events are permuted within each case. This preserves each case's times and its count of "
        "each event type, but no runs of one type.",
    ),
}


def make_surrogate(
    log: EventLog,
    method: str = "auto",
    *,
    jitter_window: Duration | None = None,
    random_state: int | None = 0,
) -> EventLog:
    """Make a copy of a log with its events at random times. Numeric readings stay in place.

    Parameters
    ----------
    log : EventLog
        The event log.
    method : str, default "auto"
        The kind of surrogate, as in ``compare_with_surrogates``.
    jitter_window : duration, default None
        The window of ``"jitter"``. By default ten median intervals between events.
    random_state : int, default 0
        The seed.

    Returns
    -------
    EventLog
        The surrogate, with the same cases and bounds.
    """
    generator = SurrogateGenerator(log, method, jitter_window)
    return generator.draw_log(np.random.default_rng(random_state))
