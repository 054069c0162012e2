"""Save the table, the figure in view, or a report of the analysis. No file is replaced."""

from collections.abc import Callable
from functools import partial
from importlib.metadata import version
from pathlib import Path
from typing import Any

import ipywidgets as w
import pandas as pd

from workbench.explorer._analysis import Analysis
from workbench.explorer._columns import describe_column, format_columns, order_columns
from workbench.explorer._methods import METHODS
from workbench.explorer._results import ResultView
from workbench.explorer._views import TextView
from workbench.explorer._widgets import create_button, create_row
from workbench.io._export import write_table
from workbench.plots._style import encode_figure, encode_png
from workbench.utils._files import iter_numbered_paths, write_atomically

FIGURE_DPI = 300
MAX_REPORTED_ROWS = 200
TABLE_FORMATS, FIGURE_FORMATS = ["csv", "json"], ["svg", "pdf", "png"]


class ExportBar:
    """The buttons that save files, under the name in ``target``."""

    def __init__(
        self,
        results: ResultView,
        on_saved: Callable[[str], None],
        on_error: Callable[[Exception], None],
    ) -> None:
        self._results, self._on_saved, self._on_error = results, on_saved, on_error
        narrow = {"layout": {"width": "auto"}}
        self.target = w.Text("patterns", description="File name", layout={"width": "200px"})
        self.table_format = w.Dropdown(options=TABLE_FORMATS, tooltip="Table format", **narrow)
        self.figure_format = w.Dropdown(options=FIGURE_FORMATS, tooltip="Figure format", **narrow)
        self.table = create_button("Export table", partial(self._save_file, self._write_table))
        self.figure = create_button("Save figure", partial(self._save_file, self._write_figure))
        self.report = create_button("Save report", partial(self._save_file, self._write_report))
        self.view = create_row(
            self.target,
            w.HBox([self.table, self.table_format]),
            w.HBox([self.figure, self.figure_format]),
            self.report,
        )

    def _save_file(self, write: Callable[[Analysis], Path]) -> None:
        try:
            if self._results.analysis is None:
                raise ValueError("There is nothing to save yet.")
            self._on_saved(f"Saved {write(self._results.analysis).resolve()}")
        except (ValueError, OSError) as error:
            self._on_error(error)

    def _choose_path(self, extension: str) -> Path:
        path = Path(self.target.value.strip() or "patterns").expanduser()
        if path.suffix.lower()[1:] in (*TABLE_FORMATS, *FIGURE_FORMATS, "html"):
            path = path.with_suffix("")
        paths = iter_numbered_paths(path.with_name(f"{path.name}.{extension}"))
        return next(each for each in paths if not each.exists())

    def _write_table(self, analysis: Analysis) -> Path:
        if analysis.found is None:
            raise ValueError("There is no table to export.")
        path, stamp = self._choose_path(self.table_format.value), analysis.source.stamp
        table = analysis.found.to_export_frame(path.suffix)
        write_table(table.assign(data=stamp) if stamp else table, path)
        return path

    def _write_figure(self, analysis: Analysis) -> Path:
        view, format = self._results.views.get(self._results.tabs.value), self.figure_format.value
        if view is None or isinstance(content := self._results.render_view(view), TextView):
            raise ValueError("The open tab has no figure. Save report includes its text.")
        image = encode_figure(content, format, analysis.source.stamp, FIGURE_DPI)
        with write_atomically(path := self._choose_path(format)) as temporary_path:
            temporary_path.write_bytes(image)
        return path

    def _write_report(self, analysis: Analysis) -> Path:
        from workbench.runs._pages import TEMPLATES  # imports the notebook runner

        page = TEMPLATES.get_template("analysis.html").render(
            analysis=analysis,
            method=METHODS[analysis.method],
            version=version("pattern-workbench"),
            sections=self._render_sections(analysis),
            **self._tabulate_patterns(analysis),
        )
        with write_atomically(path := self._choose_path("html")) as temporary_path:
            temporary_path.write_text(page, "utf-8")
        return path

    def _tabulate_patterns(self, analysis: Analysis) -> dict[str, Any]:
        if not (found := analysis.found):
            return {"table": None}
        query, listed = self._results.table.search.value.strip(), self._results.table.listed
        rows = order_columns(listed.head(MAX_REPORTED_ROWS))
        caption = f"{len(rows):,} of {len(found):,} {found.title}"
        return {
            "table": format_columns(rows, found),
            "caption": f'{caption} that match "{query}"' if query else caption,
            "columns": [describe_column(name, found) for name in rows],
        }

    def _render_sections(self, analysis: Analysis) -> dict[str, Any]:
        """Render every view, as a ``TextView`` or as base64."""
        sections, row = {}, self._results.table.row
        for view in self._results.views.values():
            try:
                content = self._results.render_view(view)
            except ValueError as error:
                content = TextView(str(error), pd.DataFrame())
            title = view.title
            if row is not None and (view.needs_row or title == "Timeline"):
                title += f": {analysis.table['pattern'][row]}"
            is_text = isinstance(content, TextView)
            sections[title] = content if is_text else encode_png(content, analysis.source.stamp)
        return sections
