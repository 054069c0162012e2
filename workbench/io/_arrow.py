"""Split long delimited text with Arrow."""

import csv
from pathlib import Path
from statistics import mode
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import compute as pc
from pyarrow import csv as arrow_csv

from workbench.io._limits import check_shape
from workbench.io._rows import BLANKS, Grid, Rows
from workbench.parsing._columns import build_categorical

TEXT = pa.large_string()
CODED = pa.dictionary(pa.int32(), TEXT)


def split_with_arrow(path: Path, utf8: bytes, sep: str, head: str) -> Grid | None:
    """The grid of a text that opens with ``head``; ``None`` if its quoting needs more care."""
    quoted = b'"' in utf8
    if quoted and f'{sep} "'.encode() in utf8:
        return None
    try:
        schema = _infer_schema([row for row in csv.reader(head.split("\n"), delimiter=sep) if row])
        table, irregular = _parse_csv(utf8, sep, schema)
    except (pa.ArrowInvalid, csv.Error):
        return None
    lines = len(table) + len(irregular)
    if quoted and lines != utf8.count(b"\n") + (not utf8.endswith(b"\n")):
        return None  # a row spans several lines
    widths = np.full(lines, len(schema), np.int32)
    widths[np.array(list(irregular), int) - 1] = [len(row) for row in irregular.values()]
    check_shape(path, lines, int(widths.max()))
    if irregular:
        table = _with_rows(table, irregular)
    cells = {index: _trim_column(column) for index, column in enumerate(table.columns)}
    return Grid(pd.DataFrame(cells, pd.RangeIndex(1, lines + 1), copy=False), widths)


def _infer_schema(rows: list[list[str]]) -> Any:
    """The usual columns of the rows below any title. One that repeats itself is held as codes."""
    rows = rows[len(rows) // 2 :] or [[""]]
    width = mode(map(len, rows))
    usual = [row for row in rows if len(row) == width]
    return pa.schema(
        (str(index), CODED if len(set(cells)) < 0.5 * len(cells) else TEXT)
        for index, cells in enumerate(zip(*usual, strict=True))
    )


def _parse_csv(utf8: bytes, sep: str, schema: Any) -> tuple[Any, Rows]:
    """The rows that fit the schema, and the others."""
    irregular: Rows = {}

    def set_aside(row: Any) -> str:
        irregular[row.number] = next(csv.reader([row.text], delimiter=sep))
        return "skip"

    def read_table(handler: Any) -> Any:
        return arrow_csv.read_csv(
            pa.BufferReader(utf8),
            # With threads, Arrow can't number the rows that it sets aside.
            arrow_csv.ReadOptions(column_names=schema.names, use_threads=handler is None),
            arrow_csv.ParseOptions(
                delimiter=sep, ignore_empty_lines=False, invalid_row_handler=handler
            ),
            arrow_csv.ConvertOptions(column_types=schema, check_utf8=False),
        )

    try:
        return read_table(None), irregular
    except pa.ArrowInvalid:
        return read_table(set_aside), irregular


def _with_rows(table: Any, irregular: Rows) -> Any:
    """The table with these rows put back on their lines."""
    blank = pa.DictionaryArray.from_arrays(np.zeros(len(table), np.int32), pa.array([""], TEXT))
    for index in range(table.num_columns, max(map(len, irregular.values()))):
        table = table.append_column(str(index), blank)
    padded = {
        name: pa.array([row[index] if index < len(row) else "" for row in irregular.values()], TEXT)
        for index, name in enumerate(table.column_names)
    }
    rest = pa.table(padded).cast(table.schema)
    indices = np.array(list(irregular)) - 1
    above = int((indices == np.arange(len(irregular))).sum())
    if above == len(irregular) or indices[above] == len(table) + above:  # only a title and a footer
        return pa.concat_tables([rest[:above], table, rest[above:]])
    order = np.insert(
        np.arange(len(table)),
        indices - np.arange(len(irregular)),
        len(table) + np.arange(len(irregular)),
    )
    return pa.concat_tables([table, rest]).take(order)


def _trim_column(column: Any) -> Any:
    if column.type == TEXT:
        return pd.array(pa.chunked_array(map(_trim_text, column.chunks), TEXT), "str")
    coded = column.combine_chunks()
    return build_categorical(
        coded.indices.to_numpy(), pd.Index(pd.array(_trim_text(coded.dictionary), "str"))
    )


def _trim_text(cells: Any) -> Any:
    """Cells without blanks around them. A look at their outer bytes spares most of them a copy."""
    _, offsets, text = cells.buffers()
    if not text:
        return cells
    bounds = np.frombuffer(offsets, np.int64)[cells.offset :][: len(cells) + 1]
    signed = np.frombuffer(text, np.int8)  # so bytes beyond ASCII are below the space too
    outer = min(
        signed.take(indices, mode="clip").min(initial=127) for indices in (bounds, bounds - 1)
    )
    return cells if outer > ord(" ") else pc.utf8_trim(cells, BLANKS)
