"""Select and tidy the columns of a raw table that have roles."""

import re
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from workbench.io import _columns
from workbench.io._source import Roles
from workbench.io._table import RawTable
from workbench.io._units import resolve_time_format
from workbench.parsing._columns import decode_categorical
from workbench.parsing._times import UNITS, TimeFormat, parse_columns
from workbench.utils._clock import DAY, HOUR, NO_TIME, SECOND
from workbench.utils._validation import reject_rows

LOG_ROLES = ("time", "event", "value", "end", "case", "label", "case_start", "case_end")


@dataclass(frozen=True, eq=False)
class EventFile:
    """The events of a raw table, with their times still as written."""

    raw: RawTable
    table: Any  # a column for each role, and perhaps "non_event"; indexed by row of ``raw``
    time_format: TimeFormat  # the caller's, completed from the file
    roles: Roles
    activities: Any = None  # start, end and label, where the file marks them
    format: str = "table"
    meters: frozenset[str] = frozenset()  # sensors that give readings, even if only 0 and 1
    has_transitions: bool = False  # whether the values are life-cycle transitions
    has_unit: bool = False  # whether the format specifies that numbers are seconds
    is_case: bool = True  # whether each file is a case when several are read
    attribute_names: dict[Any, str] = field(default_factory=dict)  # by column, where they differ

    def list_unused(self) -> list[Any]:
        """List the named columns that have no role."""
        used = {name for names in self.roles.values() for name in names}
        return [name for name, key in self.raw.keys.items() if name not in used and key]

    def has_unstated_unit(self) -> bool:
        """Return whether the times are plain numbers for which nothing states a unit."""
        if self.has_unit or self.time_format.unit:
            return False
        return self.raw.get_kind(self.roles["time"][0]) == "number"


def extract_events(
    raw: RawTable, roles: Roles, time_format: TimeFormat, *, is_localized: bool = False
) -> EventFile:
    """Build a column for each role. In an ``is_localized`` format, ``1,250`` is never 1250."""
    time_format = resolve_decimal(raw, time_format, is_localized)
    with raw.report_lines():
        columns = {k: extract_column(raw, k, v) for k, v in roles.items() if k in LOG_ROLES}
        table = pd.DataFrame(columns, copy=False)
        time_format = resolve_time_format(raw, roles["time"], table, time_format)
        if len(roles["time"]) == 2 and roles["time"][0] in roles.get("end", []):
            table = _correct_overnight_ends(table, time_format)
            time_format = replace(time_format, date_format=None)
        if "value" in table:
            table["value"] = _columns.normalize_values(table["value"], time_format.decimal)
    return EventFile(raw, table, time_format, roles)


def extract_column(raw: RawTable, role: str, names: list[Any]) -> Any:
    """Join the columns that have a role."""
    parts = [raw.frame[name] for name in names]
    if role in ("event", "case", "label"):
        return _columns.normalize_names(_columns.join_columns(parts))
    if role != "value" and len(parts) == 2:
        return _columns.join_date_and_clock(*parts)
    cells = _columns.join_columns(parts)
    return cells if role == "value" else decode_categorical(cells)


def resolve_decimal(
    raw: RawTable, time_format: TimeFormat, is_localized: bool = False
) -> TimeFormat:
    """Take a comma in a number as the decimal mark between semicolons, or if ``is_localized``."""
    if time_format.decimal is not None or not (is_localized or raw.sep == ";"):
        return time_format
    cells = (cell for name in raw.keys for cell in raw.get_sample(name))
    has_comma = any(re.fullmatch(r"-?\d+,\d+", cell) for cell in cells)
    return replace(time_format, decimal=",") if has_comma else time_format


def _correct_overnight_ends(table: Any, time_format: TimeFormat) -> Any:
    """Where start and end share one date, an end hours before its start is on the next day."""
    ticks, clock = parse_columns(
        {k: table[k] for k in ("time", "end")}, replace(time_format, tz=None)
    )
    starts, ends = ticks["time"], ticks["end"]
    ends = ends + DAY * ((ends != NO_TIME) & (ends < starts - 4 * HOUR))
    return table.assign(time=clock.to_index(starts), end=clock.to_index(ends))


def add_durations(file: EventFile, name: Any) -> EventFile:
    """Compute the ends from a column of durations in seconds. No row may have been dropped."""
    raw, time_format = file.raw, file.time_format
    with raw.report_lines():
        ticks, clock = parse_columns({"time": file.table["time"]}, time_format)
        durations = _columns.parse_readings(raw.frame[name], time_format.decimal)
        reject_rows(durations < 0, "is a negative duration", raw.frame[name])
    starts, scale = ticks["time"], UNITS.get(time_format.unit or "s", SECOND)
    ends = starts + np.rint(np.nan_to_num(durations) * scale).astype(np.int64)
    ends[np.isnan(durations) | (starts == NO_TIME)] = NO_TIME
    table = file.table.assign(time=clock.to_index(starts), end=clock.to_index(ends))
    roles = file.roles | {"duration": [name]}
    return replace(file, table=table, time_format=TimeFormat(time_format.tz), roles=roles)
