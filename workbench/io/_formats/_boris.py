"""BORIS's tabular and aggregated exports.

The user's independent variables may have any name. They are columns before ``Subject``, or, in
older tabular exports, rows above the header.
"""

import re
from itertools import dropwhile
from typing import Any

from workbench.io._assignment import apply_fixed_roles
from workbench.io._extraction import EventFile
from workbench.io._formats._coded import read_coded_events
from workbench.io._names import normalize_name
from workbench.io._pairing import normalize_phases
from workbench.io._roles import infer_roles
from workbench.io._rows import get_cell
from workbench.io._source import Roles, Source
from workbench.io._table import RawTable
from workbench.io._text import NoTable
from workbench.utils._validation import reject_rows

PHASES = ("start", "stop", "point", "state")


def detect_file(source: Source) -> bool:
    """Accept a table of behaviours with a column that is mostly START, STOP, POINT or STATE."""
    if (phase := _find_phase(source.table)) is None:
        return False
    words = [normalize_name(cell) in PHASES for cell in source.table.get_sample(phase)]
    return 2 * sum(words) >= len(words) > 0


def read_file(source: Source) -> EventFile:
    """Read each state as one event with an end, and each observation as a case."""
    raw, given = source.read_table(), source.options.roles
    raw = raw.assign_file_columns(list(map(_parse_variables, raw.titles)))
    if (phase := _find_phase(raw)) is None:
        raise NoTable(f'{raw.path.name} lacks BORIS\'s columns "Behavior" and "Behavior type".')
    names = source.table.names  # the last column of each name, so not a variable
    subjects = [names["subject"]] if "subject" in names else []
    modifiers = [name for key, name in names.items() if re.fullmatch(r"modifiers?\d*", key)]
    phases = normalize_phases(raw.frame[phase])
    with raw.report_lines():
        reject_rows(~phases.isin([*PHASES, ""]).to_numpy(), "expected START, STOP, POINT or STATE")
    fixed: Roles = {"event": [names["behavior"]], "phase": [phase]}
    is_tabular = phases.isin(["start", "stop"]).any() and "time" in names
    if {"start", "stop"} <= names.keys() and not is_tabular:
        fixed |= {"time": [names["start"]], "end": [names["stop"]]}
    elif "time" in names:
        fixed["time"] = [names["time"]]
    if "time" in fixed and {"observationid", "mediafilepath"} & raw.names.keys():
        fixed["case"] = [name for name, key in raw.keys.items() if key == "observationid"][:1]
        roles = apply_fixed_roles(raw, fixed, given)
    else:  # a table that someone has reduced or extended
        roles = infer_roles(raw, fixed | {"value": [], "reserved": subjects + modifiers} | given)
    return read_coded_events(raw, roles, source.options, phases, subjects, modifiers)


def _find_phase(raw: RawTable) -> Any:
    names = raw.names if "behavior" in raw.names else {}
    return names.get("behaviortype", names.get("status"))


def _parse_variables(title: list[list[str]]) -> dict[str, str]:
    """Return the independent variables above the header."""
    pairs = ((row[0], get_cell(row, 1)) for row in title)
    return dict(list(dropwhile(("variable", "value").__ne__, pairs))[1:])
