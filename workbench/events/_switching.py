"""Turn readings, such as an appliance's watts, into ``ON`` and ``OFF`` events.

Each sensor is read case by case, in stretches between gaps in its recording. A stretch's first
reading only sets the state, since nothing says when that state began.
"""

from __future__ import annotations

import math
import warnings
from collections.abc import Mapping
from dataclasses import replace
from numbers import Real
from typing import TypeVar

import numpy as np
import pandas as pd

from workbench.events._symbols import parse_readings
from workbench.events._table import EventTable
from workbench.utils._arrays import find_run_bounds, mark_run_starts
from workbench.utils._clock import Duration, parse_duration
from workbench.utils._typing import Array, Bools, Floats, Ints
from workbench.utils._validation import make_name_error

Log = TypeVar("Log", bound=EventTable)
Level = float | Mapping[str, float]
GAP_IN_STEPS = 20


def find_switches(
    log: Log, threshold: Level, hysteresis: Level, min_duration: Duration, max_gap: Duration | None
) -> Log:
    """``EventLog.switches``, which describes the arguments."""
    min_ticks = parse_duration("min_duration", min_duration, zero=True)
    automatic = isinstance(max_gap, str) and max_gap == "auto"
    max_gap_ticks = math.inf if automatic or max_gap is None else parse_duration("max_gap", max_gap)
    numbers = np.full(len(log), np.nan) if log.values is None else parse_readings(log.values)
    bands = _resolve_bands(log, numbers, threshold, hysteresis)
    if not bands:
        return log
    names = log.events.categories
    others = ~log.events.isin(list(bands))
    rows = np.flatnonzero(~others & np.isfinite(numbers))
    channels = log.case_codes[rows] * len(names) + log.events.codes[rows]
    order = np.argsort(channels, kind="stable")
    switched_to, in_gaps = np.full(len(log), -1, np.int8), 0  # (events,) 1 on, 0 off, -1 neither
    for first, last in zip(*find_run_bounds(mark_run_starts(channels[order])), strict=True):
        channel_rows = rows[order[first : last + 1]]
        times, values = log.times[channel_rows], numbers[channel_rows]
        limit = _infer_max_gap(times, values) if automatic else max_gap_ticks
        is_start = np.append(True, np.diff(times) > limit)
        on = _compute_states(values, is_start, *bands[names[log.events.codes[channel_rows[0]]]])
        in_gaps += int((is_start & mark_run_starts(on)).sum()) - 1
        changes = _find_stable_changes(times, on, is_start, min_ticks)
        switched_to[channel_rows[changes]] = on[changes]
    if automatic and in_gaps:
        warnings.warn(
            f"Changes of state during gaps in the recording make no events: {in_gaps:,} here. "
            "Give max_gap= a duration to say what a gap is, or None to keep every change.",
            stacklevel=3,
        )
    return _with_states(log, others, switched_to, log.numeric - set(bands))


def _resolve_bands(
    log: EventTable, numbers: Floats, threshold: Level, hysteresis: Level
) -> dict[str, tuple[float, float]]:
    """The sensors to convert, each with its threshold and half its hysteresis."""
    names, codes = log.events.categories, log.events.codes
    read = set(names[np.bincount(codes[~np.isnan(numbers)], minlength=len(names)) > 0])
    for level in (threshold, hysteresis):
        if isinstance(level, Mapping) and (missing := [s for s in level if s not in read]):
            raise make_name_error("numeric sensor", missing[0], sorted(read))
    if not isinstance(threshold, Mapping):
        # An appliance that was never used reads 0 throughout, which looks like a binary sensor.
        unused = read - set(names[np.bincount(codes[numbers != 0], minlength=len(names)) > 0])
        threshold = dict.fromkeys(log.numeric | unused, _check_number("threshold", threshold))
    bands = {}
    for sensor, middle in threshold.items():
        width = hysteresis.get(sensor, 0) if isinstance(hysteresis, Mapping) else hysteresis
        if _check_number("hysteresis", width) < 0:
            raise ValueError(f"hysteresis is a width, so it can't be {width!r}.")
        bands[sensor] = (_check_number("threshold", middle), width / 2)
    return bands


def _check_number(name: str, value: object) -> float:
    if isinstance(value, bool) or not isinstance(value, Real) or not math.isfinite(value):
        raise ValueError(f"{name} must be a number, in the unit of the readings, got {value!r}.")
    return float(value)


def _infer_max_gap(times: Ints, values: Floats) -> float:
    """The longest gap that is no gap. A meter that reports only changes has no limit."""
    steps = np.diff(times)
    if not (np.diff(values) == 0).any() or not steps.any():
        return math.inf
    step = float(np.median(steps[steps > 0]))
    return GAP_IN_STEPS * step if np.mean(steps <= 3 * step) >= 0.9 else math.inf


def _compute_states(values: Floats, is_start: Bools, middle: float, margin: float) -> Bools:
    """Whether each reading is on. Inside the band, the last reading outside it decides."""
    decides = is_start | (margin == 0) | (np.abs(values - middle) > margin)
    on: Bools = values[decides][np.cumsum(decides) - 1] > middle
    return on


def _find_stable_changes(times: Ints, on: Bools, is_start: Bools, min_ticks: int) -> Ints:
    """The readings that start a new state which is seen to last ``min_ticks`` ticks."""
    first, last = find_run_bounds(is_start | mark_run_starts(on))
    until = np.where(np.append(is_start[1:], True)[last], last, last + 1)
    stable = first[is_start[first] | (times[until] - times[first] >= min_ticks)]
    changes: Ints = stable[mark_run_starts(on[stable]) & ~is_start[stable]]
    return changes


def _with_states(log: Log, others: Bools, switched_to: Array, numeric: frozenset[str]) -> Log:
    keep = others | (switched_to >= 0)
    kept = log.take_rows(keep)
    values = kept.values.remove_unused_categories()
    # A column of numbers becomes text, in which a binary sensor's 1.0 is still "1".
    texts = [str(v).removesuffix(".0") if isinstance(v, float) else v for v in values.categories]
    states = np.array([*texts, None], object)[values.codes]
    states[~others[keep]] = np.array(["OFF", "ON"], object)[switched_to[switched_to >= 0]]
    column = pd.Categorical(pd.array(states, "str"))
    return replace(kept, values=column, numeric=numeric, given_bounds=log.case_bounds)
