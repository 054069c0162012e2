"""ELAN's tab-delimited text.

By default it has no header, and a row is a tier, perhaps a participant, the begin, end and perhaps
duration in each chosen time format, and the annotation. With a column for each tier it has a
header, such as ``Begin Time - hh:mm:ss.ms``.
"""

import re
from dataclasses import replace
from itertools import takewhile
from typing import Any

import numpy as np
import pandas as pd

from workbench.io._assignment import apply_fixed_roles
from workbench.io._extraction import EventFile, extract_events, resolve_decimal
from workbench.io._rows import BLANKS
from workbench.io._source import Source
from workbench.io._table import RawTable
from workbench.io._text import NoTable, enumerate_lines
from workbench.parsing._times import TimeFormat, parse_columns
from workbench.utils._arrays import find_run_bounds, mark_run_starts

# The unit of each time format, by its normalised name. Frame counts are not read.
UNITS = {"hhmmssms": None, "ssmsec": "s", "msec": "ms"}
TIME_COLUMN = re.compile(r"(?i)(begin time|end time|duration)(?: - (.*))?")
CELL_FORMATS = {"hh:mm:ss.ms": r"\d\d:\d\d:\d\d\.\d+", "ss.msec": r"\d+\.\d+", "msec": r"\d+"}
MIN_MILLISECONDS = 100  # an annotation ends later than this; smaller integers are other units
FILE_KEYS = ("file", "filename", "filepath", "mediafile", "mediafilepath")


def detect_file(source: Source) -> bool:
    """Accept ELAN's names for the times, or rows in its default layout."""
    if source.container == "xml":
        return False
    return bool(_infer_header(source) or _find_times(source.table))


def read_file(source: Source) -> EventFile:
    """Read each annotation as an event with an end, named by its tier and text."""
    header, options = _infer_header(source), source.options
    raw = _read_headerless(source, header) if header else source.read_table()
    if not (times := _find_times(raw)):
        raise NoTable(f'{raw.path.name} lacks a column such as "Begin Time - ss.msec".')
    fixed, unit = times
    # A position in the media has no zone.
    time_format = replace(options.time_format, unit=options.time_format.unit or unit, tz=None)
    time_format = resolve_decimal(raw, time_format, is_localized=True)
    fixed["case"] = [raw.names[key] for key in FILE_KEYS if key in raw.names][:1]
    texts = [n for n in raw.keys if not TIME_COLUMN.fullmatch(n) and raw.keys[n] not in FILE_KEYS]
    if "tier" not in raw.names:
        raw = _stack_tiers(raw, texts, fixed, time_format)
    tier = raw.names["tier"]
    annotation = raw.names.get("annotation", texts[-1])
    text = raw.get_text(annotation)
    if "event" not in options.roles and annotation != tier:
        raw = raw.assign_columns({annotation: text.mask(text == raw.get_text(tier), "")})
    fixed["event"] = list(dict.fromkeys([tier, annotation]))
    return extract_events(raw, apply_fixed_roles(raw, fixed, options.roles), time_format)


def _find_times(raw: RawTable) -> tuple[dict[str, list[Any]], str | None] | None:
    """Return the begin and end columns in the first readable format, and their unit."""
    columns = {
        (match[1].lower(), re.sub(r"\W", "", match[2].lower())): name
        for name in raw.keys
        if (match := TIME_COLUMN.fullmatch(str(name))) and match[2]
    }
    for key, unit in UNITS.items():
        if ("begin time", key) in columns:
            end = [columns["end time", key]] if ("end time", key) in columns else []
            return {"time": [columns["begin time", key]], "end": end}, unit
    return None


def _split_lines(text: str) -> dict[int, list[str]]:
    lines = enumerate_lines(text).items()
    return {n: line.split("\t") for n, line in lines if not line.startswith(("#", '"#'))}


def _infer_header(source: Source) -> list[str] | None:
    """Name the columns of the default layout, or return ``None`` if the first rows lack it."""
    rows = list(_split_lines(source.head).values())[:5] if "\t" in source.head else []
    headers = [_infer_column_names(row, source.options.format == "elan") for row in rows]
    return headers[0] if headers and headers.count(headers[0]) == len(headers) else None


def _infer_column_names(row: list[str], is_elan: bool) -> list[str] | None:
    formats = [
        next((name for name, pattern in CELL_FORMATS.items() if re.fullmatch(pattern, cell)), None)
        for cell in row
    ]
    first = 1 if row[1:] and formats[1] else 2
    period = list(dict.fromkeys(takewhile(bool, formats[first:])))[:3]
    while period and formats[first : first + 2 * len(period)] != period * 2:
        period.pop()  # a numeric annotation looks like one more format
    if not period or formats[0]:
        return None
    seconds = [_parse_seconds(cell) for cell in takewhile(_is_time, row[first :: len(period)][:3])]
    has_duration = len(seconds) == 3 and abs(seconds[1] - seconds[0] - seconds[2]) < 0.0015
    is_small = period == ["msec"] and seconds[1] < MIN_MILLISECONDS
    is_distinct = has_duration or (first == 2 and row[1] == "") or len(period) > 1
    if not is_elan and (is_small or not is_distinct):
        return None  # nothing distinguishes it from a generic table of intervals
    sides = ["Begin Time", "End Time", "Duration"][: 2 + has_duration]
    header = ["Tier", "Participant"][:first] + [f"{a} - {b}" for a in sides for b in period]
    if len(row) == len(header) and not (is_elan or len(period) > 1):
        return None
    rest = row[len(header) + 1 :]
    has_file = bool(rest) and rest[0].strip(BLANKS).endswith(".eaf")
    return [*header, "Annotation", *["File"] * has_file]


def _is_time(cell: str) -> bool:
    return any(re.fullmatch(pattern, cell) for pattern in CELL_FORMATS.values())


def _parse_seconds(cell: str) -> float:
    return float(sum(float(part) * 60**n for n, part in enumerate(reversed(cell.split(":")))))


def _read_headerless(source: Source, header: list[str]) -> RawTable:
    rows = _split_lines(source.utf8.decode())
    padded = ([*row, *[""] * len(header)][: len(header)] for row in rows.values())
    cells = [[cell.strip(BLANKS) for cell in row] for row in padded]
    return RawTable([source.path], header, cells, list(rows), sep="\t")


def _stack_tiers(
    raw: RawTable, tiers: list[str], roles: dict[str, list[Any]], time_format: TimeFormat
) -> RawTable:
    """Make a row of each filled cell of the tiers' columns, with ``Tier`` and ``Annotation``."""
    if not tiers:
        raise NoTable(f"{raw.path.name} has no column of annotations.")
    tiers = sorted(tiers)
    cells = np.column_stack([raw.get_text(name).to_numpy(object) for name in tiers])
    is_continued = _mask_continued(raw, cells, roles, time_format)
    columns, rows = np.nonzero(cells.T != "")  # tier by tier
    first, last = find_run_bounds(~is_continued[rows, columns])
    order = np.argsort(rows[first], kind="stable")
    first, last = first[order], last[order]
    kept = [name for name in raw.keys if name not in tiers]
    stacked = replace(raw, header=kept, cells=raw.frame[kept]).take_rows(rows[first])
    ends = {name: raw.frame[name].array[rows[last]] for name in roles["end"]}
    names = pd.array(tiers, "str")[columns[first]]
    annotations = pd.array(cells[rows[first], columns[first]], "str")
    return stacked.assign_columns(ends | {"Tier": names, "Annotation": annotations})


def _mask_continued(
    raw: RawTable, cells: Any, roles: dict[str, list[Any]], time_format: TimeFormat
) -> Any:
    """Mark the cells that continue the annotation above them.

    ELAN's sliced output, in which no rows overlap, cuts an annotation wherever another begins or
    ends. Equal neighbours with no such cause are two annotations.
    """
    is_continued = np.zeros(cells.shape, bool)
    if not roles["end"]:
        return is_continued
    with raw.report_lines():
        times = {role: raw.get_text(roles[role][0]) for role in ("time", "end")}
        ticks, _ = parse_columns(times, time_format)
    files = raw.get_text(roles["case"][0]).to_numpy() if roles["case"] else np.zeros(len(raw))
    gaps = np.where(mark_run_starts(files)[1:], 1, ticks["time"][1:] - ticks["end"][:-1])
    if (gaps >= 0).all():
        is_equal = cells[1:] == cells[:-1]
        is_cut = (gaps == 0) & ~is_equal.all(axis=1)
        is_continued[1:] = is_equal & is_cut[:, None]
    return is_continued
