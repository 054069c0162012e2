"""THEME's data files: a time and an event a row, with ``:`` and ``&`` around each sample."""

from dataclasses import replace
from typing import Any

from workbench.io._columns import join_columns
from workbench.io._extraction import EventFile, extract_events
from workbench.io._roles import infer_roles
from workbench.io._source import Source
from workbench.io._table import RawTable

OPEN, CLOSE = ":", "&"


def detect_file(source: Source) -> bool:
    """Accept a table whose first row opens a sample, or whose last row closes one."""
    table = source.table
    if not len(table):
        return False
    index = list(table.keys).index(_get_event_column(table))
    return bool(table.get_row(0)[index] == OPEN or table.get_row(-1)[index] == CLOSE)


def read_file(source: Source) -> EventFile:
    """Turn the markers into the bounds of each sample, and several samples into cases."""
    raw = source.read_table()
    roles = infer_roles(raw, {"event": [_get_event_column(raw)]} | source.options.roles)
    file = extract_events(raw, roles, source.options.time_format)
    table = file.table
    opens, closes = table["event"] == OPEN, table["event"] == CLOSE
    sample = (opens | closes.shift(fill_value=True)).cumsum()
    bounds = {
        role: table["time"].where(is_marker).groupby(sample).transform("first")
        for role, is_marker in (("case_start", opens), ("case_end", closes))
    }
    if sample.iloc[-1] > 1:
        numbers = sample.astype("str").str.zfill(len(str(sample.iloc[-1])))
        if "case" not in table:
            bounds["case"] = numbers
        elif table["case"].nunique() < sample.iloc[-1]:
            bounds["case"] = join_columns([table["case"], numbers])
    return replace(file, table=table.assign(**bounds)[~opens & ~closes])


def _get_event_column(raw: RawTable) -> Any:
    return raw.names.get("event", raw.names.get("events", list(raw.keys)[-1]))
