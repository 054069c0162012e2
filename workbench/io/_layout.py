"""Find the table among a file's rows: its header, a title above it and a footer below.

A row is data if it has a time or a number where most rows do. Whatever might be a damaged row stays
in the table, so that it is reported and not skipped.
"""

from collections import Counter
from dataclasses import dataclass, replace
from itertools import islice, takewhile
from pathlib import Path
from statistics import mode
from typing import Any

import numpy as np

from workbench.io._limits import check_shape
from workbench.io._rows import (
    FOOTER,
    SAMPLE_ROWS,
    Grid,
    Rows,
    count_filled,
    count_known_names,
    find_anchor,
    get_cell,
    is_damaged,
    is_header,
    is_rule,
    is_total,
    is_typed,
    measure_extent,
)
from workbench.io._table import RawTable
from workbench.io._text import NoTable
from workbench.utils._typing import Bools

FOOTER_ROWS = 60  # a footer is shorter than this


@dataclass(frozen=True)
class Layout:
    """Where a table starts, judged from the first rows of a file."""

    header: list[str] | None
    first: int  # the first line below the header
    anchor: int | None  # the column of times, or else of numbers, that marks a row as data
    min_cells: int  # the cells that a row must have
    max_cells: int  # the cells that it may fill
    familiar: bool  # whether the header has the usual names of a log
    fitting: int  # the rows that have as many cells as they should

    def is_data(self, row: list[str]) -> bool:
        """Whether a row has a time or a number in its index."""
        return self.anchor is not None and is_typed(get_cell(row, self.anchor))


def find_layout(rows: Rows) -> Layout | None:
    """The layout of the table that these rows open, if there is one."""
    rows = {line: row for line, row in rows.items() if not is_rule(row)}
    wide = [row for row in rows.values() if count_filled(row) > 1]
    if not wide:
        return None
    anchor = (
        find_anchor(wide[len(wide) // 2 :][-30:])
        if len(wide) > 3
        else find_anchor(wide[1:] or wide)
    )
    data = {
        n: row for n, row in rows.items() if anchor is not None and is_typed(get_cell(row, anchor))
    }
    body = [row for row in data.values() if count_filled(row) > 1] or wide
    usual, used = (mode(map(size, reversed(body))) for size in (len, measure_extent))
    top = min(data, default=max(rows) + 1)
    while above := max((n for n in rows if n < top), default=0):
        if is_header(rows[above], body[0]) or not is_damaged(
            rows[above], anchor, list(data.values())
        ):
            break
        top = above
    ranks = {
        line: (known if known > 1 else 0, count_filled(row), known, -line)
        for line, row in rows.items()
        if line not in data and (count_filled(row) > 1 or (used == len(row) == 2 and not row[0]))
        if (known := count_known_names(row)) > 1 or (line < top and measure_extent(row) >= used)
    }
    if not ranks:
        if not data:
            return None
        # CASAS's fifth field
        min_cells, max_cells = (4, max(usual, 5)) if used in (4, 5) else (used, usual)
        return Layout(
            None, top, anchor, min_cells, max_cells, False, sum(len(r) == usual for r in body)
        )
    line = max(ranks, key=ranks.__getitem__)
    header = rows[line][: measure_extent(rows[line])]
    below = [row for n, row in data.items() if n > line]
    fitting = sum(measure_extent(row) <= len(header) <= len(row) for row in below or wide)
    # Some programs leave out a row's empty last cells. One short row among full ones is damaged.
    counts = Counter(map(len, below))
    common_widths = [
        width for width, n in counts.items() if width > 1 and n > max(1, len(below) / 5)
    ]
    min_cells = min([len(header), *common_widths])
    return Layout(header, line + 1, anchor, min_cells, len(header), ranks[line][0] > 0, fitting)


def cut_rows(path: Path, rows: Rows) -> RawTable:
    """Cut the table out of non-empty rows that are held as lists."""
    head, tail = dict(islice(rows.items(), SAMPLE_ROWS)), dict(list(rows.items())[-FOOTER_ROWS:])
    layout, title, footer = _find_body(path, head, tail)
    lines = list(rows)[len(title) : len(rows) - len(footer)]
    body, width = [rows[line] for line in lines], layout.max_cells
    check_shape(path, len(body), width)
    widths = np.array([len(row) for row in body], np.int32)
    is_long = np.array([any(row[width:]) for row in body], bool)
    columns = list(range(width))
    body = [row if len(row) == width else (row + [""] * width)[:width] for row in body]
    if not layout.header:
        columns = [n for n in columns if any(row[n] for row in body)]
        body = body if len(columns) == width else [[row[n] for n in columns] for row in body]
    table = RawTable([path], layout.header or columns, body, lines)
    return _add_layout(table, layout, title, footer, widths, is_long)


def cut_grid(path: Path, grid: Grid) -> RawTable:
    """Cut the table out of rows that are held as columns."""
    grid = _drop_empty_rows(grid)
    head, tail = grid[:SAMPLE_ROWS].to_rows(), grid[-FOOTER_ROWS:].to_rows()
    layout, title, footer = _find_body(path, head, tail)
    body = grid[len(title) : len(grid.widths) - len(footer)]
    is_long = np.zeros(len(body.widths), bool)
    for _, surplus in body.cells.iloc[:, layout.max_cells :].items():
        is_long |= (surplus != "").to_numpy()
    frame = body.cells.iloc[:, : layout.max_cells]
    frame = frame if layout.header else frame.loc[:, (frame != "").any()]
    table = RawTable([path], layout.header or list(frame), frame, frame.index)
    return _add_layout(table, layout, title, footer, body.widths, is_long)


def _find_body(path: Path, head: Rows, tail: Rows) -> tuple[Layout, Rows, list[int]]:
    """Return the layout, the rows above the first row of data, and the lines of the footer."""
    layout = find_layout(head)
    if layout is None:
        raise NoTable(f"{path.name} holds no table." if head else f"{path.name} is empty.")
    above = [line for line in head if line < layout.first]
    below = [row for line, row in head.items() if line >= layout.first]
    for line in above[:-1]:
        row = head[line]
        if (
            layout.is_data(row)
            and count_filled(row) >= layout.max_cells
            and is_damaged(row, None, below)
        ):
            raise ValueError(f"{path.name} line {line}: a row of the table is above its header")
    title = dict(islice(head.items(), len(above) + len(list(takewhile(is_rule, below)))))
    tail = {line: row for line, row in tail.items() if line not in title}
    return layout, title, _find_footer(tail, layout)


def _add_layout(
    table: RawTable, layout: Layout, title: Rows, footer: list[int], widths: Any, is_long: Bools
) -> RawTable:
    """Record the title, the footer and any short row in the table, and reject a long row."""
    message = None
    if (is_wrong := is_long | (widths < layout.min_cells)).any():
        row = int(np.argmax(is_long if is_long.any() else is_wrong))
        expected = layout.max_cells if layout.header else layout.min_cells
        message = (
            f"{table.path.name} line {table.lines[row]}: "
            f"expected {expected} cells, found {widths[row]}"
        )
        if is_long.any():
            raise ValueError(message)
    above = [line for line in title if line < layout.first - bool(layout.header)]
    return replace(
        table,
        skipped=[(table.path, line) for line in above + footer],
        titles=[[title[line] for line in above]],
        width_error=message,
    )


def _drop_empty_rows(grid: Grid) -> Grid:
    empty = np.ones(len(grid.widths), bool)
    for _, column in grid.cells.items():
        if empty.any():
            empty &= (column == "").to_numpy()
    return grid[~empty] if empty.any() else grid


def _find_footer(tail: Rows, layout: Layout) -> list[int]:
    """The last lines, as far as they can't be rows of the table."""
    if len(tail) > 1 and is_total(*reversed(tail.values())):
        return [*_find_footer(dict(list(tail.items())[:-1]), layout), max(tail)]
    last = max((line for line, row in tail.items() if layout.is_data(row)), default=None)
    if last is None:
        return []
    below = [line for line in tail if line > last]
    footer: list[int] = []
    for index, line in reversed(list(enumerate(below, 1))):
        row = tail[line]
        apart = line - last > index and count_filled(row) < count_filled(tail[last])
        # Where the times are not in the first column, a lone first cell may be an event's name.
        lone = measure_extent(row) == 1 and (layout.anchor == 0 or len(row) == 1 or ":" in row[0])
        worded = FOOTER.match(row[0]) and (
            layout.anchor == 0 or count_filled(row) < count_filled(tail[last])
        )
        remark = apart or lone or row[0].endswith(":")
        damaged = is_damaged(row, layout.anchor, [tail[n] for n in tail if n <= last])
        if not (is_rule(row) or worded or (remark and not damaged)):
            break
        footer.insert(0, line)
    return footer
