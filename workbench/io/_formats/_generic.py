"""A table of no recognised format, whose roles are inferred."""

from dataclasses import replace

from workbench.io._extraction import EventFile, extract_events
from workbench.io._formats._readings import melt_readings
from workbench.io._marks import expand_marks
from workbench.io._names import PARTICIPANT
from workbench.io._pairing import list_instance_columns, normalize_phases, pair_phases
from workbench.io._roles import infer_roles
from workbench.io._source import Source


def detect_file(source: Source) -> bool:
    """Accept any table."""
    return True


def read_file(source: Source) -> EventFile:
    """Read a row for each event, or a column of readings for each sensor."""
    raw, options = source.read_table(), source.options
    roles = infer_roles(raw, options.roles)
    if "readings" in roles:
        return melt_readings(raw, roles, options)
    file = extract_events(raw, roles, options.time_format)
    table = file.table
    has_inferred_value = "value" in table and "value" not in options.roles
    if has_inferred_value and "end" in table and (table["value"] == "1").all():
        del roles["value"]  # it says only that the interval took place
        file = replace(file, table=table.drop(columns="value"))
    if "phase" in roles:
        phases = normalize_phases(raw.frame[roles["phase"][0]])
        actors = [name for name, key in raw.keys.items() if PARTICIPANT.fullmatch(key)]
        keys = actors + list_instance_columns(raw, roles["event"])
        is_life_cycle = phases.str.startswith("complete").any()
        file = pair_phases(file, phases, keys, is_life_cycle=is_life_cycle)
    return expand_marks(file)
