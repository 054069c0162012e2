"""Split text into cells: at commas, semicolons, tabs or bars, or at runs of tabs or spaces."""

import csv
import io
import re
from dataclasses import replace
from pathlib import Path
from typing import Any

from workbench.io._arrow import split_with_arrow
from workbench.io._layout import cut_grid, cut_rows, find_layout
from workbench.io._rows import BLANKS, SAMPLE_ROWS, Rows, count_known_names
from workbench.io._table import RawTable
from workbench.io._text import get_first_lines, normalize_newlines

MIN_ARROW_ROWS = 2000  # below this, Arrow's cost for each column exceeds its gain
PLAIN_ROWS = 20  # enough to confirm the separator of a table that has a usual header on line 1
# Runs of white space, each of which stands for one tab.
TAB_RUNS = r"(?<=\S) *\t[ \t]*"
SPACE_RUNS = r"(?<=\S)(?:  +|\t)[ \t]*"
SPACES = r"(?<=\S)[ \t]+(?![ \t]|[AaPp][Mm]\b)"
SPACES_OUTSIDE_TIMES = SPACES + r"(?!\d\d?:\d\d)"
LOOSE = (SPACE_RUNS, SPACES, SPACES_OUTSIDE_TIMES)
SEPARATORS = (TAB_RUNS, "\t", ";", "|", ",", *LOOSE)


def read_delimited(path: Path, utf8: bytes, sep: str | None = None) -> RawTable:
    """The table in a text."""
    if sep is not None and not (len(sep) == 1 and sep.isascii()):
        raise ValueError(f"sep must be one ASCII character, got {sep!r}.")
    head = get_first_lines(utf8, SAMPLE_ROWS)
    mark = sep or _find_plain_separator(head) or _infer_separator(head)
    if len(mark) > 1:
        head, utf8 = (
            _convert_to_tabs(head, mark)[0],
            _convert_to_tabs(normalize_newlines(utf8.decode()), mark)[0].encode(),
        )
        mark = "\t"
    is_long = len(utf8) > 2**23 or max(map(utf8.count, (b"\n", b"\r"))) > MIN_ARROW_ROWS
    grid = split_with_arrow(path, utf8, mark, head) if is_long else None
    if grid is not None:
        return replace(cut_grid(path, grid), sep=mark)
    rows = _strip_cells(_split_rows(normalize_newlines(utf8.decode()), mark, path))
    return replace(cut_rows(path, rows), sep=mark)


def _strip_cells(rows: Rows) -> Rows:
    """Strip each cell, and drop the empty rows."""
    stripped = ((line, [cell.strip(BLANKS) for cell in row]) for line, row in rows.items())
    return {line: row for line, row in stripped if any(row)}


def _find_plain_separator(head: str) -> str | None:
    """Return the only separator on line 1 if that is a usual header, and the next rows fit it."""
    lines = head.rstrip("\n").split("\n", PLAIN_ROWS)[:PLAIN_ROWS]
    marks = [mark for mark in ",;|\t" if mark in lines[0]]
    if len(marks) != 1 or "\t\t" in head or count_known_names(lines[0].split(marks[0])) < 2:
        return None
    return marks[0] if len({line.count(marks[0]) for line in lines}) == 1 else None


def _infer_separator(head: str) -> str:
    """The one under which the first lines look most like a table."""
    marks = [m for m in SEPARATORS if m in LOOSE or ("\t\t" if m == TAB_RUNS else m) in head]
    best: tuple[Any, str] = ((), ",")
    for mark in marks:
        if mark in LOOSE and best[0][:2] == (True, True):
            break
        try:
            rows = _split_rows(*_convert_to_tabs(head, mark))
        except csv.Error:
            continue
        if layout := find_layout(_strip_cells(rows)):
            familiar = layout.familiar and (layout.fitting > 0 or mark not in LOOSE)
            typed, headed = layout.anchor is not None, layout.header is not None
            rank = (familiar, typed, mark not in LOOSE, headed, layout.fitting)
            best = max(best, (rank, mark), key=lambda choice: choice[0])
    return best[1]


def _convert_to_tabs(text: str, sep: str) -> tuple[str, str]:
    """Text in which one character separates the cells, and that character."""
    if len(sep) == 1:
        return text, sep
    return re.sub(sep, "\t", "\n".join(line.rstrip(" \t") for line in text.split("\n"))), "\t"


def _split_rows(text: str, sep: str, path: Path | None = None) -> Rows:
    """Every row. Given a path, this rejects a stray quote that would swallow the next lines."""
    lines = io.StringIO(text).readlines()
    reader = csv.reader(lines, delimiter=sep, skipinitialspace=True)
    rows, done = {}, 0
    try:
        for row in reader:
            if path and reader.line_num > done + 1:
                spanned = lines[done : reader.line_num]
                next(csv.reader(spanned, reader.dialect, strict=True))
            rows[done + 1], done = row, reader.line_num
    except csv.Error:
        if path is None:
            raise
        raise ValueError(
            f"{path.name} line {done + 1}: a quote is never closed, "
            f"or a cell is over the limit of {csv.field_size_limit():,} characters"
        ) from None
    return rows
