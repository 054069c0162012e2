"""Spike times: a file for each unit, which holds a column, a row or a NumPy vector of times."""

import io
import re
from dataclasses import replace

import numpy as np
import pandas as pd

from workbench.io._extraction import EventFile, extract_events
from workbench.io._names import extract_unit
from workbench.io._rows import BLANKS
from workbench.io._source import ReadOptions, Source
from workbench.io._table import RawTable, concatenate_tables
from workbench.io._text import NoTable, enumerate_lines, get_stem
from workbench.parsing._columns import build_categorical
from workbench.parsing._numbers import NUMBER_PATTERN

_TIME = rf'"?{NUMBER_PATTERN}"?'
_NAME = re.compile(r'"?[^\W\d][^,;\t|]*')
_ROW_OF_TIMES = re.compile(rf"{_TIME}(?:[\s,;]+{_TIME}){{3,}}")


def detect_file(source: Source) -> bool:
    """Accept text that has only numbers below an optional name, in one column or one row."""
    if source.container == "npy":
        return True
    lines = list(_list_lines(source.head).values())
    lines = lines[bool(lines and _NAME.fullmatch(lines[0])) :]
    if len(lines) == 1 and _ROW_OF_TIMES.match(lines[0]):
        return not re.search(r"[^\d\s,;.eE+-]", lines[0])
    pattern = re.compile(r"[+-]?\d+(,\d+)?" if source.options.time_format.decimal == "," else _TIME)
    return 2 * sum(bool(pattern.fullmatch(line)) for line in lines[:50]) > len(lines[:50])


def read_file(source: Source) -> EventFile:
    """Read one unit, named after its file."""
    return read_units([read_column(source, "time")], source.options)


def read_units(tables: list[RawTable], options: ReadOptions) -> EventFile:
    """Read the units of one recording, each named after its file."""
    if len({extract_unit(table.header[0]) for table in tables}) > 1:
        raise ValueError("The headers of the spike files state different units of time.")
    raw = concatenate_tables(tables)
    stems = [get_stem(path) for path in raw.paths]
    names = stems if len(set(stems)) == len(stems) else [path.as_posix() for path in raw.paths]
    file = extract_events(raw, {"time": list(raw.keys)}, options.time_format)
    events = build_categorical(raw.get_file_indices(), pd.Index(names, dtype="str"))
    return replace(file, table=file.table.assign(event=events), is_case=False)


def _list_lines(text: str) -> dict[int, str]:
    stripped = ((n, line.strip(BLANKS + ",;")) for n, line in enumerate_lines(text).items())
    return {number: line for number, line in stripped if line and line[0] not in "#%"}


def read_column(source: Source, default_name: str) -> RawTable:
    """Read the numbers as a table of one column."""
    if source.container == "npy":
        return _read_array(source, default_name)
    lines = _list_lines(source.utf8.decode())
    first = next(iter(lines), 0)
    header = lines.pop(first).strip('"') if _NAME.fullmatch(lines.get(first, "")) else default_name
    if not lines:
        raise NoTable(f"{source.path.name} has no numbers.")
    cells, numbers = list(lines.values()), np.fromiter(lines, np.int64)
    if len(cells) == 1 and _ROW_OF_TIMES.match(cells[0]):
        cells = re.split(r"[\s,;]+", cells[0])
        numbers = numbers.repeat(len(cells))
    return RawTable([source.path], [header], [(cell.strip('"'),) for cell in cells], numbers)


def _read_array(source: Source, name: str) -> RawTable:
    try:
        array = np.load(io.BytesIO(source.content), allow_pickle=False)
    except (ValueError, EOFError, MemoryError) as error:
        raise NoTable(f"{source.path.name} can't be read as a NumPy array: {error}") from None
    if array.dtype.kind not in "iuf" or array.squeeze().ndim > 1 or not array.size:
        raise NoTable(f"{source.path.name} holds no vector of numbers.")
    cells = [(cell,) for cell in array.ravel().astype(str).tolist()]
    return RawTable([source.path], [name], cells, range(1, len(cells) + 1))
