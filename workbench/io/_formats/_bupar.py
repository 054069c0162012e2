"""The long layout of bupaR, and of Disco's and ProM's CSV: a row for each life-cycle transition.

bupaR lets its users name the columns, so only the life cycle and the instance are fixed.
"""

from typing import Any

from workbench.io._extraction import EventFile, extract_events
from workbench.io._names import PARTICIPANT, TIERS, normalize_name
from workbench.io._pairing import (
    is_phase_column,
    list_instance_columns,
    normalize_phases,
    pair_phases,
)
from workbench.io._roles import infer_roles
from workbench.io._source import Roles, Source
from workbench.io._table import RawTable
from workbench.io._text import NoTable

LIFE_CYCLE_KEYS = ("lifecycletransition", "lifecycle", "lifecycleid", "registrationtype")


def detect_file(source: Source) -> bool:
    """Accept a table that has a life-cycle column."""
    return _find_life_cycle(source.table) is not None


def read_file(source: Source) -> EventFile:
    """Pair each start with the completion of its activity instance."""
    raw, options = source.read_table(), source.options
    if (life_cycle := _find_life_cycle(raw)) is None:
        raise NoTable(f'{raw.path.name} has no life-cycle column, such as "lifecycle_id".')
    names, named = raw.names, set(map(normalize_name, options.list_columns()))
    free = [key for key in names if key not in named]
    participants = [key for key in free if PARTICIPANT.fullmatch(key)]
    # The instances of the activity "handling" are numbered in "handling_id".
    numbered = [key for key in free if f"{key}id" in names and key not in [*participants, "case"]]
    activities = [key for key in ("activity", "activityid") if key in free] or numbered
    fixed: Roles = {"phase": [life_cycle], "value": []}
    if activities:
        fixed["event"] = [names[activities[0]]]
    if len(participants) == 1 and not any(k in names for tier in TIERS["case"] for k in tier):
        fixed["case"] = [names[participants[0]]]
    roles = infer_roles(raw, fixed | options.roles)
    if "event" not in roles:
        raise NoTable(f"{raw.path.name}: can't tell the event column. Give event=.")
    file = extract_events(raw, roles, options.time_format)
    keys = list_instance_columns(raw, roles["event"])
    return pair_phases(file, normalize_phases(raw.frame[life_cycle]), keys, is_life_cycle=True)


def _find_life_cycle(raw: RawTable) -> Any:
    for key in filter(raw.names.__contains__, LIFE_CYCLE_KEYS):
        words = set(map(normalize_name, raw.get_sample(raw.names[key])))
        if key == "lifecycletransition" or words & {"start", "complete"}:
            return raw.names[key]
    has_instances = any(key.startswith("activityinstance") for key in raw.names)
    return next((n for n in raw.keys if is_phase_column(raw, n)), None) if has_instances else None
