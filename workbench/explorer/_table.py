"""The table of patterns: sortable, searchable by event, with one selected row."""

import html
import re
from collections.abc import Callable
from typing import Any

import ipywidgets as w
import pandas as pd
from itables.widget import ITable

from workbench.explorer._analysis import Analysis
from workbench.explorer._columns import describe_column, format_columns, order_columns
from workbench.explorer._widgets import create_row, format_table, format_text, set_visible

MAX_LISTED = 2000
GRID_OPTIONS: Any = {
    "select": {"style": "single", "toggleable": False, "keys": True, "info": False},
    "layout": {"topStart": None, "topEnd": None},
    "classes": "display compact",
    "style": "width: 100%",
    "pageLength": 7,
    "order": [],
    "text_in_header_can_be_selected": False,  # so that a click on a heading sorts
    "maxBytes": 0,
    "showIndex": False,
    "show_dtypes": False,
    "allow_html": True,  # for the headings; the cells are escaped here
}


class PatternTable:
    """``row`` is the selected pattern's index in the result, and ``listed`` the rows on offer."""

    def __init__(self, on_select: Callable[[], None]) -> None:
        self._on_select = on_select
        self._analysis: Analysis | None = None
        self.row: int | None = None
        self.listed = pd.DataFrame()
        self.search = w.Text(placeholder="Find an event or a label", layout={"width": "220px"})
        self._caption, self._glossary = w.HTML(), w.HTML()
        self.grid = ITable(pd.DataFrame({"Pattern": []}), **GRID_OPTIONS)
        self.grid.add_class("workbench-table").add_class("mathjax_ignore")
        self.search.observe(lambda _: self._on_search(), "value")
        self.grid.observe(self._on_click, "selected_rows")
        self.view = w.VBox([create_row(self.search, self._caption), self.grid, self._glossary])
        set_visible(self.view, False)

    def show_analysis(self, analysis: Analysis | None) -> None:
        """List a result, and select its first row."""
        self._analysis = analysis
        set_visible(self.view, analysis is not None and analysis.found)
        self._list_rows()

    def _on_search(self) -> None:
        self._list_rows()
        self._on_select()

    def _on_click(self, _: object) -> None:
        for index in self.grid.selected_rows:
            if index < len(self.listed) and self.listed.index[index] != self.row:
                self.row = int(self.listed.index[index])
                self._on_select()

    def _list_rows(self) -> None:
        if self._analysis is None or not (found := self._analysis.found):
            self.listed, self.row = pd.DataFrame(), None
            return
        matches = search_table(order_columns(self._analysis.table), self.search.value)
        self.listed = table = matches.head(MAX_LISTED)
        self.row = int(table.index[0]) if len(table) else None
        caption = f"{len(matches):,} of {len(found):,} match. " * (len(matches) < len(found))
        caption += f"The first {MAX_LISTED:,} are listed and sorted." * (len(matches) > MAX_LISTED)
        self._caption.value = format_text(caption, "workbench-hint")

        columns = [describe_column(name, found) for name in table]
        glossary = pd.DataFrame([each[:2] for each in columns], columns=["Column", "Meaning"])
        self._glossary.value = (
            f"<details><summary>What the columns mean</summary>{format_table(glossary)}</details>"
        )
        # Each column of text is sorted by a hidden column of the ranks of its values.
        cells = format_columns(table, found).map(html.escape)
        ranks = table.rank(method="min").fillna(0).astype(int).reset_index(drop=True)
        definitions = [
            {
                "targets": index,
                "orderData": [len(columns) + index],
                "orderSequence": ["desc", "asc"] if is_number else ["asc", "desc"],
                "type": "string",
                "ariaTitle": html.escape(column.heading),
                "className": "dt-right" if is_number else "dt-left",
                "title": '<span title="{1}">{0}</span>'.format(*map(html.escape, column[:2])),
            }
            for index, column in enumerate(columns)
            for is_number in [table.dtypes.iloc[index].kind in "iuf"]
        ]
        hidden = {"targets": list(range(len(columns), 2 * len(columns))), "visible": False}
        grid = pd.concat([cells, ranks], axis=1, ignore_index=True).rename(columns=str)
        with self.grid.hold_sync():
            self.grid.update(
                grid,
                columnDefs=[*definitions, hidden],
                selected_rows=[0][: len(table)],
                **GRID_OPTIONS,
            )


def search_table(table: pd.DataFrame, query: str) -> pd.DataFrame:
    """Keep the rows whose pattern or label has every word of ``query``, in any letter case.

    A word may be part of a name, but a number must be whole: alarm 7 is not alarm 17.
    """
    text = table["pattern"] + (" " + table["label"].fillna("") if "label" in table else "")
    for word in query.split():
        pattern = rf"\b{word}\b" if word.isdecimal() else re.escape(word)
        text = text[text.str.contains(pattern, case=False)]
    return table.loc[text.index]
