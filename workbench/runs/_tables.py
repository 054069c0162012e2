"""Lay out a table of text for a page: no empty column, and none beyond the page's width."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from bs4 import BeautifulSoup

PAGE_WIDTH_CHARACTERS = 128  # at 1280 px, for a wide 14 px font
PADDING_CHARACTERS = 2.5
MAX_WORD_CHARACTERS = 26  # a longer word may break anywhere
MAX_UNFOLDED_ROWS = 10


@dataclass(frozen=True)
class Column:
    """A heading and its cells. ``style`` is the CSS class ``number``, ``text`` or ``long``."""

    heading: str
    cells: Sequence[str]
    style: str
    min_width: float  # in characters


@dataclass(frozen=True)
class TableLayout:
    """A table as groups of columns, each of which fits the page."""

    caption: str
    groups: list[list[Column]]
    row_count: int

    @property
    def is_folded(self) -> bool:
        """Whether the page shows only the caption until it is clicked."""
        return self.row_count * len(self.groups) > MAX_UNFOLDED_ROWS


def _make_column(heading: str, cells: Sequence[str]) -> Column:
    word_length = max(map(len, " ".join([heading, *cells]).split()), default=0)
    if word_length > MAX_WORD_CHARACTERS:
        return Column(heading, cells, "long", MAX_WORD_CHARACTERS + PADDING_CHARACTERS)
    is_number = all(re.fullmatch(r"(-?([\d.]+(e[+-]\d+)?|inf))?", cell) for cell in cells)
    return Column(
        heading, cells, "number" if is_number else "text", word_length + PADDING_CHARACTERS
    )


def lay_out_table(markup: str, key_count: int | None = None) -> TableLayout:
    """Lay out the HTML of ``DataFrame.to_html``, with an optional caption in a ``<p>`` before it.

    Every group repeats the first ``key_count`` columns; by default the leading text columns.
    """
    document = BeautifulSoup(markup, "html.parser")
    headings, *rows = [
        [cell.get_text() for cell in row.find_all(["th", "td"])] for row in document.find_all("tr")
    ] or [[]]
    columns = [_make_column(name, [row[i] for row in rows]) for i, name in enumerate(headings)]
    columns = [column for column in columns if any(column.cells if rows else [column.heading])]
    if key_count is None:
        key_count = 2 if len(columns) > 1 and columns[1].style != "number" else 1
    keys = columns[: min(key_count, 3)]
    groups = [list(keys)]
    for column in columns[len(keys) :]:
        if sum(each.min_width for each in [*groups[-1], column]) > PAGE_WIDTH_CHARACTERS:
            groups.append(list(keys))
        groups[-1].append(column)
    return TableLayout(document.p.get_text() if document.p else "", groups, len(rows))
