"""Build one log from the files that were read, and record how they were read."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from workbench.events._attributes import find_case_attributes
from workbench.events._frames import parse_frame, sort_rows
from workbench.events._log import EventLog
from workbench.events._summary import format_names
from workbench.events._symbols import mask_non_events
from workbench.io._extraction import LOG_ROLES, EventFile
from workbench.io._table import Location
from workbench.io._text import get_stem, report_line_numbers
from workbench.parsing._columns import build_categorical
from workbench.parsing._times import TimeFormat
from workbench.utils._arrays import compute_offsets
from workbench.utils._validation import RowError

MAX_LISTED_LINES = 10


def assign_file_cases(files: list[EventFile]) -> list[EventFile]:
    """Name each file's case after it. Its own cases become ``file/case``."""
    paths = [path for file in files for path in file.raw.paths]
    namings = (get_stem, lambda path: path.name, lambda path: path.resolve().as_posix())
    for get_name in namings:
        if len(set(map(get_name, paths))) == len(paths):
            break
    else:
        raise ValueError("The list names one file twice.")
    named = []
    for file in files:
        table, names = (
            file.table,
            pd.Index([get_name(path) for path in file.raw.paths], dtype="str"),
        )
        cases = pd.Series(build_categorical(file.raw.get_file_indices()[table.index], names))
        if "case" in table:
            own = table["case"].astype("str").reset_index(drop=True)
            cases = cases.astype("str") + "/" + own.mask(own == "")
        named.append(replace(file, table=table.assign(case=cases.array)) if file.is_case else file)
    return named


def build_log(files: list[EventFile]) -> EventLog:
    """Build the log. The times are parsed together, so one date can resolve those of all files."""
    tables = [file.table for file in files]
    if len({table["value"].dtype.kind for table in tables if "value" in table}) > 1:
        tables = [t.astype({"value": "str"}) if "value" in t else t for t in tables]
    frame, time_format = pd.concat(tables, ignore_index=True), _merge_time_formats(files)
    offsets = compute_offsets(np.array([len(table) for table in tables]))

    def get_location(row: int) -> Location:
        index = int(np.searchsorted(offsets, row, "right")) - 1
        return files[index].raw.get_location(tables[index].index[row - offsets[index]])

    with report_line_numbers(get_location):
        try:
            log = parse_frame(EventLog, frame, {r: r for r in LOG_ROLES if r in frame}, time_format)
        except RowError:
            raise
        except ValueError as error:
            raise ValueError(f"{_format_paths(files)}: {error}") from None
    log = replace(
        log,
        numeric=log.numeric.union(*(file.meters for file in files)),
        origin=_describe_origin(files, log),
        attributes=None if log.cases is None else _find_attributes(files, log, time_format),
        non_events=frame["non_event"].eq(True).to_numpy() if "non_event" in frame else None,
    )
    log = sort_rows(log)
    if log.values is None:
        return log
    if all(file.has_transitions or "value" not in file.table for file in files):
        non_events = np.zeros(len(log), bool)  # "unknown" is a transition, not a dropout
        return replace(log, has_transitions=True, numeric=frozenset(), non_events=non_events)
    if log.non_events is None:
        return log
    dropouts = mask_non_events(log.events, log.values, log.case_codes)
    return replace(log, non_events=log.non_events | dropouts)


def _merge_time_formats(files: list[EventFile]) -> TimeFormat:
    fields = {}
    for name in vars(files[0].time_format):
        stated = {getattr(file.time_format, name) for file in files}
        if len(stated - {None} if name == "decimal" else stated) > 1:
            raise ValueError(f"The files differ in how they write times. Give {name}=.")
        fields[name] = next(iter(stated - {None}), None)
    return TimeFormat(**fields)


def _find_attributes(files: list[EventFile], log: EventLog, time_format: TimeFormat) -> Any:
    """Find the attributes among the unused columns. The log is still in file order."""
    frames = [
        file.raw.frame[file.list_unused()]
        .iloc[file.table.index]
        .rename(columns=file.attribute_names)
        for file in files
    ]
    unused = pd.concat(frames, ignore_index=True)
    return find_case_attributes(unused.items(), log.cases, time_format.decimal)


def _format_paths(files: list[EventFile]) -> str:
    return format_names(path.name for file in files for path in file.raw.paths)


def _describe_origin(files: list[EventFile], log: EventLog) -> tuple[tuple[str, str], ...]:
    tables = [file.raw for file in files]
    has_several = sum(len(table.paths) for table in tables) > 1

    def format_lines(locations: list[tuple[Path, int]], max_count: int = 5) -> str:
        lines = (f"{path.name} " * has_several + f"line {line}" for path, line in locations)
        return format_names(lines, max_count)

    columns = (
        f"{role} = " + " + ".join(f'"{n}"' if isinstance(n, str) else f"column {n}" for n in names)
        for file in files
        for role, names in file.roles.items()
        if role not in ("readings", "reserved")
    )
    unused = (name for file in files for name in [*file.list_unused(), *file.raw.unread])
    omitted = [location for table in tables for location in table.omitted]
    is_assumed = not log.clock.dated and any(file.has_unstated_unit() for file in files)
    origin = {
        "File": _format_paths(files),
        "Format": format_names(dict.fromkeys(f.format for f in files if f.format != "table")),
        "Sheet": format_names(dict.fromkeys(table.sheet for table in tables if table.sheet)),
        "Columns": ", ".join(dict.fromkeys(columns)),
        "Unit": "seconds were assumed; unit= gives another" * is_assumed,
        "Unused": format_names(dict.fromkeys(unused)),
        "Skipped": format_lines([location for table in tables for location in table.skipped]),
        "Omitted": f"{len(omitted):,} rows that name no behaviour or time: " * bool(omitted)
        + format_lines(omitted, MAX_LISTED_LINES),
    }
    return tuple(fact for fact in origin.items() if fact[1])
