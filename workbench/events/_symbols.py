"""The symbols that patterns are made of: a sensor with its discrete state, as in ``M015 ON``."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from workbench.utils._arrays import mark_run_starts
from workbench.utils._typing import Array, Bools, Floats, Ints

DROPOUT_STATES = ("unavailable", "unknown")
INACTIVE_STATES = ("off", "close", "closed", "absent", "false", "0", "down", "stop", "end")


@dataclass(frozen=True, eq=False)
class Symbols:
    """A log's discrete events, in time order. Numeric readings and dropouts are left out."""

    rows: Ints  # (events,) each one's row in the log
    codes: Ints  # (events,) each one's index in ``names``
    names: tuple[str, ...]  # sorted
    sensors: tuple[str, ...]  # the sensor of each name
    states: tuple[str, ...]  # the state of each name, or ""
    notes: tuple[str, ...]  # what was left out, for a result to show
    has_transitions: bool = False  # the states are life-cycle transitions, not on and off

    def mask_active(self) -> Bools:
        """Which of the events are not deactivations."""
        active = [self.has_transitions or not is_inactive(state) for state in self.states]
        return np.array(active, bool)[self.codes]

    def map_sensors(self) -> dict[str, str]:
        """The sensor of each name."""
        return dict(zip(self.names, self.sensors, strict=True))


def is_inactive(state: str) -> bool:
    """Whether a state is a deactivation."""
    return state.casefold() in INACTIVE_STATES


def map_categories(column: Any, per_category: Array, missing: Any) -> Array:
    """Spread one value for each category of a categorical over its rows."""
    spread: Array = np.append(per_category, missing)[column.codes]  # a missing row has code -1
    return spread


def parse_readings(values: Any) -> Floats:
    """Each row's value as a number, or NaN."""
    return map_categories(
        values, pd.to_numeric(values.categories, errors="coerce").astype(float), np.nan
    )


def mask_dropouts(values: Any) -> Bools:
    """The rows that say only that the sensor could not be read."""
    if values.categories.dtype.kind == "f":
        return np.zeros(len(values), bool)
    return map_categories(values, values.categories.str.casefold().isin(DROPOUT_STATES), False)


def find_numeric_sensors(events: Any, values: Any) -> frozenset[str]:
    """The sensors whose values are mostly numbers, and not only 0 and 1."""
    if values is None:
        return frozenset()
    numbers = np.asarray(pd.to_numeric(values.categories, errors="coerce"), float)
    is_number = ~np.isnan(numbers)
    is_graded = is_number & (numbers != 0) & (numbers != 1)
    if not is_graded.any():
        return frozenset()
    numeric, text, graded = (
        np.bincount(events.codes[rows], minlength=len(events.categories))
        for rows in (
            map_categories(values, is_number, False),
            map_categories(values, ~is_number, False) & ~mask_dropouts(values),
            map_categories(values, is_graded, False),
        )
    )
    return frozenset(events.categories[(numeric > text) & (graded > 0)])


def find_symbols(
    events: Any, values: Any, numeric: frozenset[str], non_events: Bools | None
) -> Symbols:
    """Name each discrete event of a log, given its categorical columns."""
    sensors = events.codes.astype(np.int64)
    keep = ~map_categories(events, events.categories.isin(numeric), False)
    left_out = len(np.unique(sensors[~keep]))
    states, state_names = np.full(len(sensors), -1), pd.Index([])
    if values is not None:
        states, state_names = values.codes.astype(np.int64), values.categories
    if non_events is not None:
        keep &= ~non_events
    rows = np.flatnonzero(keep)
    width = len(state_names) + 1
    codes, pairs = pd.factorize(sensors[rows] * width + states[rows] + 1)
    sensor_of = events.categories[pairs // width].tolist()
    state_of = [_format_state(state_names[code - 1]) if code else "" for code in pairs % width]
    labels = [f"{a} {b}" if b else a for a, b in zip(sensor_of, state_of, strict=True)]
    names, first, rank = np.unique(np.array(labels, object), return_index=True, return_inverse=True)
    note = f"Numeric sensors left out: {left_out}. log.switches(threshold=...) makes them events."
    return Symbols(
        rows,
        rank[codes],
        tuple(names),
        tuple(sensor_of[i] for i in first),
        tuple(state_of[i] for i in first),
        (note,) if left_out else (),
    )


def _format_state(state: str | float) -> str:
    return state if isinstance(state, str) else f"{state:g}"


def mask_non_events(events: Any, values: Any, cases: Ints, *, all_repeats: bool = False) -> Bools:
    """Mark dropouts, and repeated states: after a dropout, or anywhere if ``all_repeats``."""
    dropout = mask_dropouts(values)
    if not (all_repeats or dropout.any()):
        return dropout
    channels, states = cases * len(events.categories) + events.codes, values.codes
    order = np.argsort(channels, kind="stable")
    read = np.flatnonzero(~dropout[order])
    rows = order[read]
    repeats = ~mark_run_starts(channels[rows], states[rows]) & (states[rows] >= 0)
    repeats &= all_repeats | (np.diff(read, prepend=-1) > 1)
    skipped = dropout.copy()
    skipped[rows[repeats]] = True
    return skipped
