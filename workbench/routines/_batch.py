"""Weekly batches (section IV-A), in which a sensor's repeated firing is one step."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from workbench.events._log import EventLog, check_log
from workbench.events._symbols import Symbols, find_numeric_sensors
from workbench.parsing._columns import to_categorical
from workbench.utils._arrays import compute_offsets, find_run_bounds, mark_run_starts
from workbench.utils._clock import DAY, NO_TIME, Clock
from workbench.utils._typing import Array, Ints

TEXT_COLUMNS = ("event", "value", "case", "label")
Rows = dict[str, Array]  # "time" and "end" as ticks, and TEXT_COLUMNS as objects, "" if missing


@dataclass(frozen=True, eq=False)
class Batch:
    """One week's activations, in order of case and then time."""

    week: int
    names: list[str]  # of the events, sorted
    sensors: list[str]  # of each name
    states: list[str]  # of each name
    case_names: list[str]
    notes: list[str]
    daily: Ints  # (7,) the log's rows on each day
    codes: Ints  # (steps,) each one's index in ``names``
    cases: Ints  # (steps,)
    starts: Ints  # (steps,) the first firing
    ends: Ints  # (steps,) the last firing
    sizes: Ints  # (steps,) the number of firings
    off_times: Ints  # (steps,) the last deactivation, or ``ends`` if there is none
    label_names: list[str]  # sorted, with "" for no label
    labels: Ints  # (firings,) indices in ``label_names``; reported, and never mined
    # by sensor and case: the deactivations that precede every activation of this week
    early_off_times: dict[tuple[str, str], int] = field(default_factory=dict)


def get_first_day(week: Any, clock: Clock) -> Any:
    """The number of a week's first day. With dates that is a Monday; day 0 was a Thursday."""
    return 7 * week - 3 * clock.dated


def get_week(day: Any, clock: Clock) -> Any:
    """The number of a day's week."""
    return (day + 3 * clock.dated) // 7


def convert_days(days: Any, clock: Clock) -> Any:
    """The start of each day as users see it: a local midnight, or seconds."""
    midnights = Clock(clock.dated).to_index(np.asarray(days, np.int64) * DAY)
    if clock.tz is None:
        return midnights
    first = np.ones(len(midnights), bool)
    return midnights.tz_localize(clock.tz, ambiguous=first, nonexistent="shift_forward")


def split_weeks(log: EventLog) -> Iterator[tuple[int, Rows]]:
    """Each week's rows as ticks and text, which can be joined to another log's."""
    check_log(log)
    columns = dict(zip(TEXT_COLUMNS, (log.events, log.values, log.cases, log.labels), strict=True))
    texts = {name: _get_category_labels(column) for name, column in columns.items()}
    codes = {k: np.full(len(log), -1) if c is None else c.codes for k, c in columns.items()}
    ends = np.full(len(log), NO_TIME) if log.ends is None else log.ends
    weeks = np.maximum.accumulate(get_week(log.clock.to_days(log.times), log.clock))
    for first, last in zip(*find_run_bounds(mark_run_starts(weeks)), strict=True):
        rows = slice(first, last + 1)
        ticks = {"time": log.times[rows].copy(), "end": ends[rows].copy()}
        yield int(weeks[first]), ticks | {name: texts[name][codes[name][rows]] for name in texts}


def _get_category_labels(column: Any) -> Array:
    """A column's categories as text, then "" for the missing rows, whose code is -1."""
    names = [] if column is None else column.categories.tolist()
    return np.array([name if isinstance(name, str) else f"{name:g}" for name in [*names, ""]], "O")


def join_rows(pieces: Sequence[Rows]) -> Rows:
    """Concatenate consecutive pieces of one week."""
    return {name: np.concatenate([piece[name] for piece in pieces]) for name in pieces[0]}


def _encode_texts(texts: Array) -> tuple[Ints, list[str]]:
    if len(texts) and not any(texts):  # a missing column
        return np.zeros(len(texts), np.int64), [""]
    codes, names = pd.factorize(texts, sort=True)
    return codes.astype(np.int64), names.tolist()


def _find_week_symbols(rows: Rows, clock: Clock) -> Symbols:
    if not rows["value"].any():  # the events are the symbols, which avoids two Categoricals a week
        codes, names = _encode_texts(rows["event"])
        return Symbols(np.arange(len(codes)), codes, (*names,), (*names,), ("",) * len(names), ())
    events, values = (to_categorical(pd.Series(rows[name])) for name in ("event", "value"))
    numeric, cases = find_numeric_sensors(events, values), pd.Categorical(rows["case"])
    return EventLog(rows["time"], events, clock, values, cases=cases, numeric=numeric).symbols


def make_batch(week: int, rows: Rows, clock: Clock, debounce_interval: int) -> Batch:
    """Symbols are resolved for the whole week, so it doesn't matter how its rows arrived."""
    cases, case_names = _encode_texts(rows["case"])
    symbols = _find_week_symbols(rows, clock)
    is_active = symbols.mask_active()
    times, cases = rows["time"][symbols.rows], cases[symbols.rows]
    off_times, early = _find_off_times(symbols, is_active, times, cases)
    off_times = np.where((given := rows["end"][symbols.rows]) == NO_TIME, off_times, given)
    kept = np.flatnonzero(is_active)
    kept = kept[np.argsort(cases[kept], kind="stable")]
    is_start = mark_run_starts(symbols.codes[kept], cases[kept])
    is_start[1:] |= np.diff(times[kept]) > debounce_interval
    first, last = find_run_bounds(is_start)
    labels, label_names = _encode_texts(rows["label"][symbols.rows[kept]])
    days = clock.to_days(rows["time"]) - get_first_day(week, clock)
    return Batch(
        week,
        list(symbols.names),
        list(symbols.sensors),
        list(symbols.states),
        case_names,
        list(symbols.notes),
        np.bincount(days.clip(0), minlength=7),
        symbols.codes[kept[first]],
        cases[kept[first]],
        times[kept[first]],
        times[kept[last]],
        last + 1 - first,
        np.maximum.reduceat(off_times[kept], first),
        label_names,
        labels,
        {(symbols.sensors[symbols.codes[i]], case_names[cases[i]]): int(times[i]) for i in early},
    )


def _find_off_times(
    symbols: Symbols, is_active: Array, times: Ints, cases: Ints
) -> tuple[Ints, list[int]]:
    """Each event's next deactivation or its own time, and the deactivations that come first."""
    if is_active.all():
        return times, []
    sensors = _encode_texts(np.array(symbols.sensors, object))[0][symbols.codes]
    order = np.lexsort((sensors, cases))
    is_first, is_off = mark_run_starts(sensors[order], cases[order]), ~is_active[order]
    closing, off_times = np.flatnonzero(is_off & ~is_first), times.copy()
    off_times[order[closing - 1]] = times[order[closing]]
    return off_times, order[is_off & is_first].tolist()


def append_batch(batches: Sequence[Batch], batch: Batch) -> list[Batch]:
    """Append the next batch, whose first deactivations end the previous week's last steps."""
    if not (batches and batch.early_off_times and batches[-1].week == batch.week - 1):
        return [*batches, batch]
    previous = batches[-1]
    channels = zip(previous.codes.tolist(), previous.cases.tolist(), strict=True)
    last_steps = {
        (previous.sensors[code], previous.case_names[case]): step
        for step, (code, case) in enumerate(channels)
    }
    off_times = previous.off_times.copy()
    for channel, time in batch.early_off_times.items():
        step = last_steps.get(channel)
        if step is not None and off_times[step] == previous.ends[step]:
            off_times[step] = time
    return [*batches[:-1], replace(previous, off_times=off_times), batch]


def sum_ranges(values: Any, first: Ints, last: Ints) -> Ints:
    """The sum of whole numbers from each ``first`` to its ``last``, both included."""
    running = compute_offsets(values)
    return running[last + 1] - running[first]
