"""Noldus Observer XT's event logs, exported as a workbook or as text."""

from dataclasses import replace

from workbench.io._assignment import apply_fixed_roles
from workbench.io._extraction import EventFile, add_durations
from workbench.io._formats._coded import read_coded_events
from workbench.io._pairing import POINTS, normalize_phases
from workbench.io._source import Source
from workbench.io._text import NoTable
from workbench.utils._validation import reject_rows

# An export has a selection of these. The most precise is first.
TIME_KEYS = ("timerelativesf", "timerelativehmsf", "datetimeabsolutedmyhmsf", "timerelativehms")
PHASES = ("statestart", "statestop", *POINTS)


def detect_file(source: Source) -> bool:
    """Accept a table that has Observer's names for the behaviour and a time."""
    return source.has_columns("behavior") and any(map(source.has_columns, TIME_KEYS))


def read_file(source: Source) -> EventFile:
    """Read each state as one event with an end, and each observation as a case."""
    raw, options = source.read_table(), source.options
    if not detect_file(source):
        raise NoTable(
            f'{raw.path.name} lacks Observer\'s columns "Behavior" and "Time_Relative_sf".'
        )
    if "eventtype" not in raw.names:
        raw = raw.assign_columns({"Event_Type": "State"})
    names = raw.names
    if source.has_columns("timerelativehms", "timerelativef"):  # whole seconds, and milliseconds
        seconds = raw.get_text(names["timerelativehms"]).str.removesuffix(".000000")
        fractions = raw.get_text(names["timerelativef"]).str.zfill(3)
        raw = raw.assign_columns(
            {seconds.name: (seconds + "." + fractions).mask(seconds == "", "")}
        )
    # A comment, or a suspension of the observation, is a row with no behaviour.
    raw = raw.omit_rows((raw.get_text(names["behavior"]) == "").to_numpy())
    time = next(key for key in TIME_KEYS if key in names)
    keys = {"time": time, "event": "behavior", "case": "observation", "phase": "eventtype"}
    roles = apply_fixed_roles(
        raw, {k: [names[v]] for k, v in keys.items() if v in names}, options.roles
    )
    if "dmy" in raw.keys[roles["time"][0]] and options.time_format.dayfirst is None:
        options = replace(options, time_format=replace(options.time_format, dayfirst=True))
    phases = normalize_phases(raw.frame[names["eventtype"]])
    with raw.report_lines():
        reject_rows(~phases.isin(PHASES).to_numpy(), "expected State start, State stop or Point")
    subjects = [names["subject"]] if "subject" in names else []
    modifiers = [name for key, name in names.items() if key.startswith("modifier")]
    file = read_coded_events(raw, roles, options, phases, subjects, modifiers)
    if (phases == "statestop").any() or "durationsf" not in names or "end" in options.roles:
        return file
    file = add_durations(file, names["durationsf"])
    return replace(
        file,
        table=file.table.assign(
            end=file.table["end"].mask(phases.isin(POINTS) & (phases != "state"))
        ),
    )
