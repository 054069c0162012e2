"""Pair the rows that start and stop a state into one event with an end, for every format."""

from collections import defaultdict, deque
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from workbench.io._columns import normalize_names
from workbench.io._extraction import EventFile
from workbench.io._names import normalize_name
from workbench.io._table import RawTable
from workbench.parsing._columns import factorize_column
from workbench.parsing._times import parse_columns
from workbench.utils._clock import NO_TIME
from workbench.utils._typing import Ints
from workbench.utils._validation import reject_rows

STARTS = ("start", "started", "begin", "onset", "statestart")
STOPS = ("stop", "stopped", "end", "ended", "finish", "finished", "offset", "statestop")
COMPLETIONS = ("complete", "completed", "")  # in a life cycle, the default transition
POINTS = ("point", "statepoint", "state")
# The other transitions of the standard life cycle (IEEE 1849) and of bupaR.
ABORTS = ("ateabort", "piabort", "abortactivity", "abortcase")
TRANSITIONS = ("schedule", "assign", "reassign", "suspend", "resume", "withdraw", "unknown")
PHASES = {*STARTS, *STOPS, *COMPLETIONS, *POINTS, *ABORTS, *TRANSITIONS, "autoskip", "manualskip"}
INSTANCE_KEYS = (
    "conceptinstance",
    "activityinstance",
    "activityinstanceid",
    "instance",
    "instanceid",
)


def normalize_phases(column: Any) -> Any:
    """Convert words such as ``State start`` to their normalised names."""
    codes, words = factorize_column(column)
    return pd.Series(pd.array([*map(normalize_name, words), ""], "str").take(codes), column.index)


def is_phase_column(table: RawTable, name: Any) -> bool:
    """Return whether a column has only phases, with both a start and a stop among them."""
    if not PHASES.issuperset(map(normalize_name, table.get_sample(name))):
        return False
    words = set(normalize_phases(table.frame[name]).unique())
    has_stop = not words.isdisjoint({*STOPS, *COMPLETIONS} - {""})
    return words <= PHASES and has_stop and not words.isdisjoint(STARTS)


def pair_phases(file: EventFile, phases: Any, keys: list[Any], *, is_life_cycle: bool) -> EventFile:
    """Give each start the time of its stop as its end, and drop the stop's row.

    A start and its stop agree in event, case and the columns ``keys``. Of several open starts, a
    stop closes the earliest in a life cycle, where instances overlap, and otherwise the latest.
    Any other phase, and a stop with no start, remains as a row that has the phase as its value.
    An abort does too, and closes a start.
    """
    table = file.table
    is_start, is_abort = phases.isin(STARTS).to_numpy(), phases.isin(ABORTS).to_numpy()
    is_completion = phases.isin(COMPLETIONS).to_numpy() & (
        is_life_cycle | (phases != "").to_numpy()
    )
    is_stop = phases.isin(STOPS).to_numpy() | is_completion
    keep = np.ones(len(table), bool)
    if "end" not in table and (is_start.any() or not is_life_cycle):
        with file.raw.report_lines():
            stop_rows = _match_rows(file, keys, is_start, is_stop | is_abort, is_life_cycle)
        table = table.assign(end=table["time"].array.take(stop_rows, allow_fill=True))
        keep[stop_rows[stop_rows >= 0]] = False
        keep |= is_abort
    is_shown = ~(is_start | is_completion | phases.isin([*POINTS, ""]).to_numpy()) & keep
    if "value" in table or not is_shown.any():
        return replace(file, table=table[keep])
    table = table.assign(value=phases.where(is_shown, ""))
    return replace(file, table=table[keep], has_transitions=is_life_cycle)


def _match_rows(
    file: EventFile, keys: list[Any], is_start: Any, is_stop: Any, takes_earliest: bool
) -> Ints:
    """Return the row of each row's stop, or -1."""
    table, file_indices = file.table, file.raw.get_file_indices()
    case_keys = [file_indices, *([table["case"]] if "case" in table else [])]
    cases = table.groupby(case_keys, dropna=False).ngroup().to_numpy()
    other_keys = [table["event"], *(normalize_names(file.raw.frame[name]) for name in keys)]
    channels = table.groupby([cases, *other_keys], dropna=False).ngroup().tolist()
    ticks = parse_columns({"time": table["time"]}, file.time_format, cases)[0]["time"]
    reject_rows(ticks == NO_TIME, "the time is missing")
    order, times = np.argsort(ticks, kind="stable"), ticks.tolist()
    open_starts: defaultdict[int, deque[int]] = defaultdict(deque)
    stop_rows = np.full(len(table), -1)
    for row in order[(is_start | is_stop)[order]].tolist():
        starts = open_starts[channels[row]]
        if is_start[row]:
            starts.append(row)
        elif starts:
            # A state that restarts as it stops may have its two rows in either order.
            is_restart = len(starts) > 1 and times[starts[-1]] == times[row]
            index = 0 if takes_earliest else -2 if is_restart else -1
            stop_rows[starts[index]] = row
            del starts[index]
    return stop_rows


def list_instance_columns(raw: RawTable, events: list[Any]) -> list[Any]:
    """List the columns that identify one execution of an activity, such as ``handling_id``."""
    keys = [*INSTANCE_KEYS, *(raw.keys[name] + "id" for name in events)]
    names = [raw.names[key] for key in keys if key in raw.names]
    return [
        name for name in names if raw.keys[name] in INSTANCE_KEYS or not raw.frame[name].is_unique
    ]
