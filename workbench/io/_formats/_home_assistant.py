"""Home Assistant's history: the frontend's CSV download, and the JSON of its REST API.

A row records a change of an entity's state or of its attributes. Only thermostats and the like
have attribute columns, so other rows are shorter than the header.
"""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from workbench.events._symbols import map_categories, mask_non_events
from workbench.io._extraction import EventFile, extract_events
from workbench.io._roles import infer_roles
from workbench.io._source import Source
from workbench.io._text import NoTable
from workbench.parsing._columns import normalize_states, to_categorical
from workbench.parsing._times import parse_columns
from workbench.utils._clock import MINUTE

COLUMN_KEYS = {"time": "lastchanged", "event": "entityid", "value": "state"}
# The state of an entity in these domains is the time at which it was last triggered.
TRIGGER_DOMAINS = ("event.", "button.", "input_button.", "scene.", "tag.")
TIMESTAMP = r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?(Z|[+-]\d\d:\d\d)"


def detect_file(source: Source) -> bool:
    """Accept a table with ``entity_id``, ``state`` and ``last_changed``."""
    return source.has_columns(*COLUMN_KEYS.values())


def read_file(source: Source) -> EventFile:
    """Keep every row, and mark those that change no state."""
    raw = source.table if len(source.table) else source.read_table()
    if not detect_file(source):
        raise NoTable(f'{raw.path.name} lacks "entity_id", "state" or "last_changed".')
    fixed = {role: [raw.names[key]] for role, key in COLUMN_KEYS.items()}
    if source.container == "json":  # a minimal response names each entity only in its first row
        entities = raw.get_text(raw.names["entityid"])
        raw = raw.assign_columns({entities.name: entities.mask(entities == "").ffill()})
    roles = infer_roles(raw, fixed | source.options.roles)
    file = extract_events(raw, roles, source.options.time_format)
    if roles.get("value") != fixed["value"] or roles.get("event") != fixed["event"]:
        return file
    with raw.report_lines():
        return replace(file, table=_mark_non_events(file))


def _mark_non_events(file: EventFile) -> Any:
    table = file.table
    if table["value"].dtype.kind == "f":
        return table
    events, states = to_categorical(table["event"]), normalize_states(table["value"])
    cases = pd.factorize(table["case"])[0] if "case" in table else np.zeros(len(table), np.int64)
    ticks, clock = parse_columns({"time": table["time"]}, file.time_format, cases)
    order = np.argsort(ticks["time"], kind="stable")
    non_events = np.empty(len(table), bool)
    non_events[order] = mask_non_events(
        events[order], states[order], cases[order], all_repeats=True
    )
    is_time = map_categories(states, np.asarray(states.categories.str.fullmatch(TIMESTAMP)), False)
    is_trigger = map_categories(events, events.categories.str.startswith(TRIGGER_DOMAINS), False)
    if (rows := np.flatnonzero(is_time & is_trigger)).size and clock.tz:
        # The first row, and that after a restart, restate an earlier trigger.
        triggers = pd.to_datetime(
            np.asarray(states[rows]), format="ISO8601", utc=True, errors="coerce"
        )
        non_events[rows] |= triggers.as_unit("us").asi8 < ticks["time"][rows] - MINUTE
    return table.assign(value=table["value"].mask(is_time), non_event=non_events)
