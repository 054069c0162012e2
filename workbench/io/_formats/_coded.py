"""What BORIS and Observer share: a subject's behaviours, with modifiers, as states or points."""

from dataclasses import replace
from typing import Any

import pandas as pd

from workbench.io._columns import join_columns
from workbench.io._extraction import EventFile, extract_events
from workbench.io._pairing import STOPS, pair_phases
from workbench.io._source import ReadOptions, Roles
from workbench.io._table import RawTable

NO_SUBJECT = "no focal subject"


def read_coded_events(
    raw: RawTable,
    roles: Roles,
    options: ReadOptions,
    phases: Any,
    subjects: list[Any],
    modifiers: list[Any],
) -> EventFile:
    """Prefix events with the subject, label them by their modifiers, and pair starts with stops."""
    is_unnamed = raw.get_text(roles["event"][-1]) == ""
    cleared = {
        name: text.mask(text == "None", "") for name in modifiers for text in [raw.get_text(name)]
    }
    for name in subjects:
        text = raw.get_text(name)
        cleared[name] = text.mask((text.str.lower() == NO_SUBJECT) | is_unnamed, "")
    raw = raw.assign_columns(cleared)
    if "event" not in options.roles:
        cases = roles.get("case", [])
        roles = roles | {"event": [name for name in subjects if name not in cases] + roles["event"]}
    is_modified = (
        join_columns([raw.frame[n] for n in modifiers] or [pd.Series("", phases.index)]) != ""
    )
    if "label" not in roles | options.roles and is_modified.any():
        roles = roles | {"label": modifiers}
    file = extract_events(raw, roles, options.time_format, is_localized=True)
    if "end" in file.table:
        file.table["end"] = file.table["end"].mask(phases.str.endswith("point"))
    # Where only the starts have modifiers, these can't identify a stop.
    keys = subjects + (modifiers if is_modified[phases.isin(STOPS)].any() else [])
    return replace(pair_phases(file, phases, keys, is_life_cycle=False), has_unit=True)
