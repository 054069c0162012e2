"""Read the MIT homes' ``activities_data.csv`` (Munguia Tapia, Intille and Larson 2004).

A record has five lines: the activity with its date, start and end; then its sensors' ids, objects,
activation times and deactivation times. Only the record has a date, so a time that is earlier than
the one it must follow belongs to the next day.
"""

import csv
import re
from dataclasses import replace
from typing import Any

import pandas as pd

from workbench.io._assignment import apply_fixed_roles
from workbench.io._extraction import EventFile, extract_events
from workbench.io._source import Source
from workbench.io._table import RawTable
from workbench.io._text import NoTable, enumerate_lines, read_text

_CLOCK = r"\d\d?:\d\d?:\d\d?"
_NEXT = r'[" ]*(?P=sep)[" ]*'
_RECORD = re.compile(
    rf'[^\n]+?(?P<sep>[,;\t])[" ]*\d\d?/\d\d?/\d{{4}}({_NEXT}{_CLOCK}){{2}}[",;\s]*'
)
ONE_DAY = pd.Timedelta(days=1)


def detect_file(source: Source) -> bool:
    """Accept text whose first record is followed by four lines that are not records."""
    head = list(enumerate_lines(source.head).values())[:50] if "/" in source.head else []
    is_record = "".join("-r"[bool(_RECORD.fullmatch(row))] for row in head)
    return bool(re.match("-*r----(r|-?$)", is_record))


def read_file(source: Source) -> EventFile:
    """Read the activations, with each record as an activity."""
    raw, activities = _read_records(source)
    fixed = {role: [role] for role in ("time", "event", "end", "label")}
    roles = apply_fixed_roles(raw, fixed, source.options.roles)
    return replace(extract_events(raw, roles, source.options.time_format), activities=activities)


def read_sensor_names(source: Source) -> dict[str, str]:
    """Name each sensor id by its object, after its room if ``sensors.csv`` is beside the file."""
    objects = _read_records(source)[0].frame.groupby("event")["object"].first()
    rooms = {}
    if (table := source.path.with_name("sensors.csv")).is_file():
        rooms = {row[0]: row[1] for row in csv.reader(read_text(table).splitlines()) if row[2:]}
    return {id_: f"{rooms.get(id_, '')} {name}".strip() for id_, name in objects.items()}


def _read_records(source: Source) -> tuple[RawTable, Any]:
    """Return the activations and the activities.

    Overlapping records repeat activations; each is kept once, with its first record's label.
    """
    path, lines = source.path, enumerate_lines(source.utf8.decode())
    if not any(map(_RECORD.fullmatch, lines.values())):
        raise NoTable(f"{path.name} has no MIT record: an activity, a date, a start and an end.")
    top, sep = next((n, it["sep"]) for n, line in lines.items() if (it := _RECORD.fullmatch(line)))
    numbers = [n for n in lines if n >= top]
    if len(numbers) % 5 == 1 and sep not in lines[numbers[-1]]:
        numbers.pop()  # a footer
    unpadded = (lines[n].replace(f'{sep}""', sep).rstrip(f"{sep} ") for n in numbers)
    rows = [[cell.strip() for cell in row] for row in csv.reader(unpadded, delimiter=sep)]
    activations, activities = [], []
    for first, line in list(enumerate(numbers))[::5]:
        try:
            (label, date, opens, closes), sensors, objects, ons, offs = rows[first : first + 5]
            day = _parse_day(date)
            start = _find_next_time(day, opens)
            end = _find_next_time(start, closes)
            activities.append((start, end, label))
            names = dict(zip(sensors, objects, strict=False))
            for sensor, on, off in zip(sensors, ons, offs, strict=True):
                time = _find_next_time(start - ONE_DAY / 2 + (end - start) / 2, on)
                activations.append(
                    (
                        line,
                        time,
                        sensor,
                        _find_next_time(time, off),
                        label,
                        names.get(sensor, sensor),
                    )
                )
        except ValueError as error:
            raise ValueError(
                f"{path.name} line {line}: not a five-line MIT record ({error})"
            ) from None
    events = pd.DataFrame(activations, columns=["line", "time", "event", "end", "label", "object"])
    events = events.drop_duplicates(["time", "event", "end"]).set_index("line")
    skipped = [(path, line) for line in sorted(lines.keys() - numbers)]
    raw = RawTable([path], list(events), events, events.index, skipped=skipped)
    return raw, pd.DataFrame(activities, columns=["start", "end", "label"])


def _parse_day(date: str) -> Any:
    # Subject 2 has 1 May annotated a second time, under this date.
    return pd.to_datetime("5/1/2003" if date == "4/31/2003" else date, format="%m/%d/%Y")


def _find_next_time(moment: Any, clock_time: str) -> Any:
    """The first time from ``moment`` on at which the clock reads ``clock_time``."""
    if not re.fullmatch(_CLOCK, clock_time):
        raise ValueError(f'"{clock_time}" is not a time')
    time = moment.normalize() + pd.Timedelta(clock_time)
    return time if time >= moment else time + ONE_DAY
