"""A wide table: a row for each time, and a column of readings for each sensor."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from workbench.io._columns import parse_readings
from workbench.io._extraction import EventFile, extract_column, extract_events, resolve_decimal
from workbench.io._formats import _spikes
from workbench.io._roles import ROW_NUMBER_KEYS, infer_reading_roles
from workbench.io._source import ReadOptions, Roles, Source
from workbench.io._table import RawTable
from workbench.io._text import get_stem
from workbench.parsing._columns import build_categorical
from workbench.parsing._times import TimeFormat, parse_columns
from workbench.utils._clock import NO_TIME, SECOND, parse_duration
from workbench.utils._validation import RowError, reject_rows


def detect_file(source: Source) -> bool:
    """Accept a table that is read with ``step=``. Role inference finds other wide tables."""
    return source.options.step is not None and source.container != "xml"


def read_file(source: Source) -> EventFile:
    """Read every column that is not text as a sensor."""
    options, is_column = source.options, _spikes.detect_file(source)
    raw = _spikes.read_column(source, get_stem(source.path)) if is_column else source.read_table()
    if options.roles.get("event"):
        raise ValueError("event= does not apply to a table of readings, whose columns are sensors.")
    roles = infer_reading_roles(raw, options.roles, needs_time=options.step is None)
    return melt_readings(raw, roles, options)


def melt_readings(raw: RawTable, roles: Roles, options: ReadOptions) -> EventFile:
    """Make an event of each filled cell. Those of one row are ordered by sensor name."""
    file = (
        _time_rows(raw, roles, options)
        if options.step is not None
        else _parse_rows(raw, roles, options)
    )
    columns = sorted(roles["readings"], key=str)
    readings = _parse_columns(raw, columns, file.time_format.decimal)  # (rows, sensors)
    rows, sensors = np.nonzero(~np.isnan(readings))
    if raw.has_header:
        events = build_categorical(sensors, pd.Index(columns, dtype="str"))
    else:
        stems = pd.Index([get_stem(path) for path in raw.paths], dtype="str")
        events = build_categorical(raw.get_file_indices()[rows], stems)
    table = file.table.iloc[rows].assign(event=events, value=readings[rows, sensors])
    time_format = TimeFormat(file.time_format.tz)
    return replace(file, table=table, time_format=time_format, meters=frozenset(events.categories))


def _parse_rows(raw: RawTable, roles: Roles, options: ReadOptions) -> EventFile:
    """Parse each row's time once, before it is repeated for every sensor."""
    file = extract_events(raw, roles, options.time_format)
    table = file.table.filter(["time", "case", "label"])
    cases = pd.factorize(table["case"])[0] if "case" in table else 0
    with raw.report_lines():
        channels = cases * len(raw.paths) + raw.get_file_indices()
        ticks, clock = parse_columns({"time": table["time"]}, file.time_format, channels)
        reject_rows(ticks["time"] == NO_TIME, "the time is missing")
    table = table.assign(time=clock.to_index(ticks["time"]))
    return replace(file, table=table, has_unit=file.time_format.unit is not None)


def _time_rows(raw: RawTable, roles: Roles, options: ReadOptions) -> EventFile:
    """Give the rows of each case the times 0, ``step``, twice ``step`` and so on."""
    table = pd.DataFrame(index=range(len(raw)))
    if "case" in roles:
        table["case"] = extract_column(raw, "case", roles["case"])
    first = next(iter(raw.keys))
    if raw.keys[first] in ROW_NUMBER_KEYS and raw.get_kind(first) == "number":
        with raw.report_lines():  # such as a row of totals that has no label
            reject_rows(raw.get_text(first) == "", "the row number is missing")
    indices = table.groupby("case", dropna=False).cumcount() if "case" in table else table.index
    table["time"] = indices * parse_duration("step", options.step or 0) / SECOND
    time_format = resolve_decimal(raw, options.time_format)
    return EventFile(raw, table, time_format, roles, has_unit=True)


def _parse_columns(raw: RawTable, columns: list[Any], decimal: str | None) -> Any:
    """Parse the columns of text as one, so that they agree on the decimal mark."""
    readings = np.empty((len(raw), len(columns)))
    text = {}
    for index, name in enumerate(columns):
        if (cells := raw.frame[name]).dtype.kind in "iuf":
            readings[:, index] = cells.to_numpy(float, na_value=np.nan)
        else:
            text[index] = cells if cells.dtype == "str" else cells.astype("str")
    if text:
        with raw.report_lines():
            try:
                numbers = parse_readings(pd.concat(text.values(), ignore_index=True), decimal)
            except RowError as error:
                raise RowError(error.row % len(raw), error.cause) from None
        readings[:, list(text)] = numbers.reshape(len(text), -1).T
    return readings
