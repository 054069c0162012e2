"""The controls that resolve an ambiguous file, over a preview of its first rows."""

import io
import re
import zoneinfo
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

import ipywidgets as w
import pandas as pd
import python_calamine as calamine

from workbench.explorer._reader_options import COLUMN_OPTIONS, DATE_FORMATS, READER_OPTIONS
from workbench.explorer._widgets import UNSET, create_row, format_table, set_visible
from workbench.io._formats._registry import FORMATS
from workbench.io._source import ReadOptions, Source
from workbench.io._text import list_files

PREVIEW_ROWS, MAX_PREVIEW_COLUMNS, MAX_CELL_LENGTH = 6, 60, 120
JOINED_ROLES = ("time", "event", "case", "end")  # each may be two columns
REQUIRED_ROLES = ("time", "event")
SUGGESTIONS = {"date_format": DATE_FORMATS, "step": ["1s", "1min", "15min", "1h"]}
LAYOUT = {"layout": {"width": "290px"}, "style": {"description_width": "90px"}}


class Preview(NamedTuple):
    """A file's first rows as text, and the names of its columns and sheets."""

    rows: pd.DataFrame
    columns: list[Any]
    sheets: list[str]


def read_preview(path: Path, options: dict[str, Any]) -> Preview:
    """Read as much as is possible of a file, or of a directory's first file."""
    rows, columns, sheets = pd.DataFrame(), [], []
    with suppress(ValueError, OSError, calamine.CalamineError):
        path = path.expanduser()
        path = next(iter(list_files(path)), path) if path.is_dir() else path
        source = Source(path, ReadOptions(sep=options.get("sep"), sheet=options.get("sheet")))
        rows = pd.DataFrame({"First lines": source.head.splitlines()[:PREVIEW_ROWS]})
        if source.container == "workbook":
            sheets = calamine.load_workbook(io.BytesIO(source.content)).sheet_names
        rows = source.table.frame.iloc[:PREVIEW_ROWS, :MAX_PREVIEW_COLUMNS]
        columns = list(source.table.frame)
    return Preview(rows.map(lambda cell: str(cell)[:MAX_CELL_LENGTH]), columns, sheets)


class ReadingPanel:
    """``controls`` has the widgets of each argument of ``read_events``; two if it joins columns."""

    def __init__(self, on_change: Callable[[dict[str, Any]], None]) -> None:
        self._on_change = on_change
        self.controls: dict[str, list[Any]] = {}
        self.preview, self._asked, self._others = w.HTML(), create_row(), create_row()
        self._more = w.Accordion([self._others], titles=["Other reading options"])
        self.view = w.VBox([self._asked, self.preview, self._more])
        set_visible(self.view, False)

    def show_file(self, preview: Preview, options: dict[str, Any], error_message: str) -> None:
        """Offer first the options that are set or that the message names, and then the others."""
        self.controls = {name: _create_widgets(name, preview) for name in READER_OPTIONS}
        for name, widgets in self.controls.items():
            if name in options:
                values = options[name] if isinstance(options[name], list) else [options[name]]
                for widget, value in zip(widgets, values, strict=False):
                    _set_value(widget, value)
            for widget in widgets:
                widget.observe(lambda _: self._on_change(self.collect_options()), "value")
        asked = {*options, *re.findall(r"\b(\w+)=", error_message)} & self.controls.keys()
        boxes = {name: w.HBox(widgets) for name, widgets in self.controls.items()}
        self._asked.children = [box for name, box in boxes.items() if name in asked]
        self._others.children = [box for name, box in boxes.items() if name not in asked]
        self._more.selected_index = None if asked else 0
        self.preview.value = format_table(preview.rows) if len(preview.rows) else ""
        set_visible(self.view, True)

    def collect_options(self) -> dict[str, Any]:
        """Return the arguments that are not automatic."""
        options = {}
        for name, widgets in self.controls.items():
            values = [each.value for each in widgets if each.value != UNSET]
            if values and (values[0] != "" or name in COLUMN_OPTIONS):
                options[name] = values[0] if len(values) == 1 or values[0] is False else values
        return options


def _set_value(widget: Any, value: Any) -> None:
    """Select by type too, since column 0 equals ``False``. A missing column is added."""
    if isinstance(widget, w.Combobox):
        widget.value = value
        return
    keys = [(type(each), each) for _, each in widget.options]
    if (type(value), value) not in keys:
        widget.options = [*widget.options, (str(value), value)]
    widget.index = [*keys, (type(value), value)].index((type(value), value))


def _create_widgets(name: str, preview: Preview) -> list[Any]:
    option = READER_OPTIONS[name]
    shared: dict[str, Any] = {"description": option.label, **LAYOUT}
    suggestions = sorted(zoneinfo.available_timezones()) if name == "tz" else SUGGESTIONS.get(name)
    if suggestions:
        shared |= {"placeholder": "automatic", "continuous_update": False}
        return [w.Combobox(options=suggestions, **shared)]
    values = preview.columns if name in COLUMN_OPTIONS else preview.sheets
    choices = [(str(each), each) for each in (FORMATS if name == "format" else values)]
    choices = list(option.values.items()) if option.values else choices
    is_optional = name in COLUMN_OPTIONS and name not in REQUIRED_ROLES
    first = [("automatic", UNSET), *choices, *[("none", False)] * is_optional]
    widgets = [w.Dropdown(options=first, **shared)]
    if name in JOINED_ROLES:
        second = [("no second column", UNSET), *choices]
        layout = {"layout": {"width": "170px"}, "style": {"description_width": "12px"}}
        widgets.append(w.Dropdown(options=second, description="+", **layout))
    return widgets
