"""The rows of a file before its table is found, and what can be told from one row."""

import re
from collections import Counter
from dataclasses import dataclass
from typing import Any

from workbench.io._names import KNOWN, normalize_name
from workbench.parsing._dates import is_time_text
from workbench.parsing._values import MISSING

Rows = dict[int, list[str]]  # the cells of each row, by the line on which it starts
SAMPLE_ROWS = 300  # rows
BLANKS = " \t\r\n\0\x1a\u00a0\ufeff"
NUMBER = re.compile(r"[+-]?[.,]?\d[\d.,]*([eE][+-]?\d+)?")
BROKEN_TIME = re.compile(r"\d+([-/.:]|$)")
RULE = re.compile(r"[-=_+: ]*")
FOOTER = re.compile(
    r"#|(grand )?total|(sum|count|length|rows|mean|average|source|notes?|end of)\b"
    r"|exported|generated|created|printed",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Grid:
    """All the rows of a long file. ``cells`` is text indexed by line, and padded with ``""``."""

    cells: Any
    widths: Any  # (rows,) how many cells each had before padding

    def __getitem__(self, rows: Any) -> "Grid":
        return Grid(self.cells.iloc[rows], self.widths[rows])

    def to_rows(self) -> Rows:
        """The rows as lists."""
        padded = zip(self.cells.index, self.cells.to_numpy().tolist(), self.widths, strict=True)
        return {line: row[:width] for line, row, width in padded}


def count_known_names(row: list[str]) -> int:
    """How many cells are names that the columns of logs often have. Two make a header."""
    return sum(normalize_name(cell) in KNOWN for cell in row)


def is_header(row: list[str], data_row: list[str]) -> bool:
    """Whether a row has usual column names, or words where ``data_row`` has times or numbers."""
    names = [cell for cell, below in zip(row, data_row, strict=False) if is_typed(below)]
    return (
        count_known_names(row) > 1
        or count_known_names(names) > 0
        or sum(
            cell[:1].isalpha() and cell.lower() not in MISSING
            for cell in names
            if not is_typed(cell)
        )
        > 1
    )


def is_total(row: list[str], *above: list[str]) -> bool:
    """Whether a row labelled as sums has only numbers, or lacks a cell that all rows above have."""
    if normalize_name(row[0]) not in ("total", "totals", "grandtotal", "sum"):
        return False
    is_label_new = all(other[0] != row[0] for other in above)
    sums = list(filter(None, row[1:]))
    return (is_label_new and len(sums) > 1 and all(map(NUMBER.fullmatch, sums))) or any(
        not cell and all(get_cell(other, column) for other in above)
        for column, cell in enumerate(row)
    )


def is_damaged(row: list[str], anchor: int | None, data: list[list[str]]) -> bool:
    """Whether a row has the start of a time in its index, or a name that the data has too."""
    return any(
        (column == anchor and BROKEN_TIME.match(cell))
        or (not is_typed(cell) and any(cell in other for other in data))
        for column, cell in enumerate(row)
        if cell
    )


def find_anchor(rows: list[list[str]]) -> int | None:
    """The first column that holds mostly times, or else mostly numbers."""
    for test in (is_time_text, NUMBER.fullmatch):
        votes = Counter(column for row in rows for column, cell in enumerate(row) if test(cell))
        if columns := [column for column, count in votes.items() if 2 * count >= len(rows)]:
            return min(columns)
    return None


def is_typed(cell: str) -> bool:
    """Whether a cell is a number or a time."""
    return bool(NUMBER.fullmatch(cell)) or is_time_text(cell)


def get_cell(row: list[str], column: int) -> str:
    """A cell, which is empty beyond the end of the row."""
    return row[column] if column < len(row) else ""


def is_rule(row: list[str]) -> bool:
    """Whether a row is empty, or a line of dashes."""
    return bool(RULE.fullmatch("".join(row)))


def count_filled(row: list[str]) -> int:
    """How many cells hold anything."""
    return len(row) - row.count("")


def measure_extent(row: list[str]) -> int:
    """How many cells there are up to the last that holds anything."""
    extent = len(row)
    while extent and not row[extent - 1]:
        extent -= 1
    return extent
