"""Infer which column of a generic table is the time, which the event, and so on.

Names decide where they can, and content where only one column could be meant. Any other table is
ambiguous, and the error names the argument that resolves it. Beside the roles of ``read_events``
there are three more: ``phase`` marks start and stop rows, ``readings`` are the sensors of a wide
table, and ``reserved`` columns are those that a format reads itself.
"""

import re
from typing import Any

from workbench.io._assignment import Assignment
from workbench.io._headerless import assign_by_position
from workbench.io._names import ALARM, ANNOTATION, IDENTIFIER, PARTICIPANT
from workbench.io._pairing import is_phase_column
from workbench.io._participants import find_participant
from workbench.io._source import Roles
from workbench.io._table import RawTable
from workbench.io._text import NoTable

ROW_NUMBER_KEYS = ("", "index", "unnamed0")  # what pandas calls an index with no name
MAX_REPEATED_TIME_SHARE = 0.25  # a table of readings has one row for each time
MIN_ANNOTATION_RUN = 20  # rows


def infer_roles(table: RawTable, given: Roles) -> Roles:
    """Complete the ``given`` roles. The result has either ``event`` or ``readings``."""
    columns = Assignment(table, given)
    if not table.has_header:
        _find_phase(columns)
        assign_by_position(columns)
        return columns.get_roles("time")
    _find_times_and_case(columns)
    _find_phase(columns)
    if "event" not in columns.roles:
        _find_event(columns)
    if not columns.roles.get("event"):
        _find_readings(columns)
        return columns.get_roles("time", "readings")
    find_participant(columns)
    columns.assign_role("value", *columns.find_tiers("value"))
    # States under any other name, unless they answer a question such as "valid".
    states = [
        name
        for name in columns.list_unassigned("state")
        if not {"true", "false"} & set(map(str.lower, table.get_sample(name)))
    ]
    columns.assign_role("value", states if len(states) == 1 else [])
    columns.assign_role("label", *columns.find_tiers("label"))
    return columns.get_roles("time", "event")


def infer_reading_roles(table: RawTable, given: Roles, *, needs_time: bool) -> Roles:
    """Complete the roles of a table that is known to have a column for each sensor."""
    if not table.has_header:
        raise NoTable(f"{table.path.name} needs a header row that names its sensors.")
    columns = Assignment(table, given)
    named_times = [n for n, key in table.keys.items() if re.search("(date|time)(?!r)", key)]
    index = [name for name in list(table.keys)[:1] if table.keys[name] in ROW_NUMBER_KEYS]
    if needs_time:
        _find_times_and_case(columns, named_times[:1], index)
    else:
        times = [n for tier in columns.find_tiers("time") for n in tier] + named_times[:1]
        columns.roles["reserved"] = columns.roles.pop("time", times)
        columns.assign_role("case", *columns.find_tiers("case"))
    find_participant(columns, has_readings=True)
    if not (readings := columns.roles.pop("value", []) or _list_readings(columns)):
        raise NoTable(f"{table.path.name} has no columns of readings beside its times.")
    columns.roles["readings"] = readings
    return columns.get_roles(*["time"] * needs_time)


def infer_trajectory_roles(table: RawTable, given: Roles) -> Roles:
    """Complete the roles ``vehicle``, ``time``, ``position`` and ``lane``."""
    columns = Assignment(table, given)
    for role in ("vehicle", "position", "lane"):
        columns.assign_role(role, *columns.find_tiers(role))
    *times, dates = columns.find_tiers("time")
    columns.assign_time(*times, *columns.find_tiers("frame"), dates)
    columns.add_date("time")
    return columns.get_roles("vehicle", "time", "position", "lane")


def _find_times_and_case(columns: Assignment, *fallback_times: list[Any]) -> None:
    is_inferred = "time" not in columns.roles
    columns.assign_time(*columns.find_tiers("time"), fallback=fallback_times)
    if "time" not in columns.roles:
        rest = columns.list_unassigned()
        advice = " For rows of readings, give step=." * (rest == columns.list_unassigned("number"))
        raise NoTable(f"{columns.make_ambiguity_error('time', rest)}{advice}")
    ends = [
        [n for n in tier if columns.get_kind(n) not in ("text", "state")]
        for tier in columns.find_tiers("end")
    ]
    completions = [n for n in columns.find_named("complete") if columns.get_kind(n) == "moment"]
    columns.assign_role("end", *ends, completions)
    for role in ("time", "end"):
        columns.add_date(role)
    for role in ("case", "case_start", "case_end"):
        columns.assign_role(role, *columns.find_tiers(role))
    if not is_inferred or columns.roles.get("case") is not None:
        return
    # Times that count from the start of each day would superimpose the days.
    name, *clock = columns.roles["time"]
    days = [day for day in columns.find_named("date", "day") if columns.has_variation(day)]
    is_unix = any(re.match(r"\d{10}", cell) for cell in columns.table.get_sample(name))
    if days and not clock and not is_unix and columns.get_kind(name) in ("number", "clock"):
        raise ValueError(
            f'{columns.table.path.name}: "{name}" may start again with each "{days[0]}". '
            f'Give case="{days[0]}" if it does, or time="{name}" if not.'
        )


def _find_phase(columns: Assignment) -> None:
    """Find a column of ``start`` and ``stop``, unless those words are the events themselves."""
    if "phase" in columns.roles or columns.roles.get("end") is not None:
        return
    named = [name for tier in columns.find_tiers("event") for name in tier]
    text = columns.list_unassigned("text")
    phases = [name for name in text if is_phase_column(columns.table, name)]
    for name in phases[:1]:
        others = named if name in named else named + text + columns.list_unassigned("number")
        if "event" in columns.roles or set(others) - {name}:
            columns.assign_role("phase", phases)


def _find_event(columns: Assignment) -> None:
    event, sensor, sensor_id, activity, device, thing = columns.find_tiers("event")
    has_value = any(columns.find_tiers("value")) or bool(columns.roles.get("value"))
    if source := sensor or sensor_id or device or thing:
        for states in (event, activity):
            if states and not has_value and columns.get_kind(states[0]) == "state":
                columns.assign_role("value", states)  # as in: time, sensor, event = ON
                columns.assign_role("event", source)
    if has_value and columns.find_named("activity"):  # beside a device and its state, it is a label
        activity = device or columns.find_named("location") or activity
    columns.assign_role("event", event and event + sensor + sensor_id, sensor, sensor_id, activity)
    if "event" not in columns.roles:
        choices = _list_event_choices(columns, device or thing, has_value)
        columns.assign_role("event", choices, columns.find_named("label"))


def _list_event_choices(columns: Assignment, sources: list[Any], has_value: bool) -> list[Any]:
    """List the possible event columns, given the ``sources`` that are named like a device."""
    table, keys = columns.table, columns.table.keys
    reserved = {n for role in ("value", "label") for tier in columns.find_tiers(role) for n in tier}
    free = [name for name in columns.list_unassigned("text", "number") if name not in reserved]
    numbers = [name for name in free if columns.get_kind(name) == "number"]
    ids = [
        n for n in numbers if IDENTIFIER.search(n) and (free == [n] or not columns.is_row_number(n))
    ]
    names = [name for name in free if name not in numbers] + ids
    participants = [name for name in names if PARTICIPANT.fullmatch(keys[name])]
    choices = [name for name in names if name not in participants]
    if sources:
        if has_value or not keys[sources[0]].startswith("device"):
            return sources
        # An alarm's type, or another code that varies within a device, may be the event too.
        codes = [n for n in choices if n in ids and not table.frame[n].is_unique]
        candidates = [name for name in free if ALARM.match(keys[name])]
        candidates += [name for name in codes if columns.has_variation_within(name, sources[0])]
        return list(dict.fromkeys(sources + candidates))
    reading_count = len(numbers) - len(ids)
    if has_value or columns.roles.get("end") or not reading_count:
        return choices or participants
    choices = [name for name in choices if not _is_annotation(columns, name, reading_count)]
    if reading_count > 1 and len(choices) == 1:
        has_long_runs = columns.mark_changes(choices[0]).sum() * MIN_ANNOTATION_RUN <= len(table)
        if has_long_runs and not _has_repeated_times(columns):
            raise ValueError(
                f'{table.path.name}: "{choices[0]}" may name the events, or annotate rows of '
                f'readings. Give event="{choices[0]}" or format="readings".'
            )
    return choices


def _is_annotation(columns: Assignment, name: Any, reading_count: int) -> bool:
    """Whether a column beside readings is mostly empty, a unit, a comment or a constant."""
    table, key = columns.table, columns.table.keys[name]
    is_comment = columns.get_kind(name) == "text" and bool(ANNOTATION.fullmatch(key))
    if (table.get_text(name) == "").mean() >= 0.5 or (is_comment and key != "note"):
        return True
    return reading_count > 1 and (
        is_comment or not (len(table) == 1 or columns.has_variation_within(name))
    )


def _has_repeated_times(columns: Assignment) -> bool:
    keys = columns.table.frame[columns.roles["time"] + columns.roles.get("case", [])]
    keys = keys.assign(_file=columns.table.get_file_indices())
    return bool(keys.duplicated().mean() >= MAX_REPEATED_TIME_SHARE)


def _list_readings(columns: Assignment) -> list[Any]:
    """List the columns that are not text. A malformed number in one is an error later."""
    keys, readings = columns.table.keys, []
    for name in columns.list_unassigned("number", "empty", "text"):
        is_index = name == next(iter(keys)) and keys[name] in ROW_NUMBER_KEYS
        is_counter = keys[name] in ("id", "row", "no", "nr") and columns.is_row_number(name)
        if (
            is_index
            or is_counter
            or (IDENTIFIER.search(name) and not columns.has_variation_within(name))
        ):
            continue
        sample = columns.table.get_sample(name)
        if columns.get_kind(name) != "text" or (
            2 * sum(bool(re.match(r"[-+\u2212]?\d", cell)) for cell in sample) > len(sample)
            and not ANNOTATION.fullmatch(keys[name])
        ):
            readings.append(name)
    return readings


def _find_readings(columns: Assignment) -> None:
    choices = columns.list_unassigned()
    has_numbers = columns.list_unassigned("number") or columns.roles.get("value")
    if has_numbers and not columns.roles.get("end"):
        find_participant(columns, has_readings=True)
        if not _has_repeated_times(columns):
            columns.roles["readings"] = columns.roles.pop("value", []) or _list_readings(columns)
    if not columns.roles.get("readings"):
        raise columns.make_ambiguity_error("event", choices, NoTable)
