"""The table of patterns, and the tabs of views. Only the tab in view is drawn."""

import importlib
import sys
import threading
from typing import Any

import ipywidgets as w

from workbench.explorer._analysis import Analysis
from workbench.explorer._table import PatternTable
from workbench.explorer._timeline import TimelineView
from workbench.explorer._views import HOURS, TextView, View, list_views
from workbench.explorer._widgets import format_table, format_text, set_visible
from workbench.plots._events import plot_timeline
from workbench.plots._style import encode_figure

IMAGE_LAYOUT = {"max_width": "100%", "height": "auto", "align_self": "flex-start"}
PYTHON_TAB = "Python"


class ResultView:
    """``views`` are those of ``analysis``, by title.

    The tabs are buttons over widgets that stay on the page, since a plotly figure that is moved to
    another ``Tab`` stops updating.
    """

    def __init__(self) -> None:
        self.analysis: Analysis | None = None
        self.views: dict[str, View] = {}
        self.table = PatternTable(self._draw_tab)
        self.timeline: TimelineView | None = None  # created on first use, as its script is 5 MB
        self._timeline_view, self._timeline_box = View("Timeline", self._plot_timeline), w.VBox()
        self._rendered: dict[str, tuple[int | None, bytes | str]] = {}  # by title, with the row
        self.image, self.text = w.Image(layout=IMAGE_LAYOUT), w.HTML()
        self.code = w.Textarea(rows=10, layout={"width": "auto"})
        self.tabs = w.ToggleButtons(style={"button_width": "auto"}).add_class("workbench-tabs")
        self.tabs.observe(self._draw_tab, "value")
        self._panels = [self.image, self.text, self._timeline_box, self.code]
        self.view = w.VBox([self.tabs, *self._panels])

    def show_analysis(self, analysis: Analysis | None) -> None:
        """Show an analysis, or nothing. The open tab stays if the views are the same."""
        self.analysis, self._rendered = analysis, {}
        views = [*list_views(analysis), self._timeline_view, HOURS] if analysis else []
        self.views = {view.title: view for view in views}
        self.code.value = analysis.code if analysis else ""
        self.table.show_analysis(analysis)
        if (titles := (*self.views, PYTHON_TAB) if views else ()) != self.tabs.options:
            self.tabs.unobserve(self._draw_tab, "value")
            self.tabs.options, self.tabs.index = titles, 0 if titles else None
            self.tabs.observe(self._draw_tab, "value")
        self._draw_tab()
        if analysis is not None and "nbformat" not in sys.modules:
            # plotly imports this for its first figure, which takes seconds.
            threading.Thread(target=importlib.import_module, args=["nbformat"]).start()

    def render_view(self, view: View) -> Any:
        """Return the ``Axes`` or ``TextView`` of a view, for the selected row."""
        if view.needs_row and self.table.row is None:
            raise ValueError("No pattern is selected.")
        return view.render(self.analysis, *[self.table.row] * view.needs_row)

    def _plot_timeline(self, analysis: Analysis) -> Any:
        if self.timeline is not None:
            self.timeline.show_analysis(analysis, self.table.row)
            return self.timeline.plot_range()
        log, row = analysis.events, self.table.row
        spans = None if row is None else analysis.find_occurrences(row)
        return plot_timeline(log.clock.to_index(log.times), log.events, spans=spans)

    def _draw_tab(self, _: Any = None) -> None:
        view = self.views.get(self.tabs.value)
        if self.analysis is None or view is None:
            self._show_panel(self.analysis and self.code)
            return
        try:
            if view is self._timeline_view:
                self._draw_timeline(self.analysis)
            else:
                self._show_content(self._encode_view(view, self.analysis))
        except Exception as error:  # an error in a widget's callback would not be displayed
            self._show_content(format_text(str(error), "workbench-error"))

    def _draw_timeline(self, analysis: Analysis) -> None:
        if self.timeline is None:
            self._show_content("Loading the timeline…")
            self.timeline = TimelineView()
        self.timeline.show_analysis(analysis, self.table.row)
        self._timeline_box.children = [self.timeline.view]
        self._show_panel(self._timeline_box)

    def _encode_view(self, view: View, analysis: Analysis) -> bytes | str:
        """Return a view as a PNG image or as markup."""
        row = self.table.row if view.needs_row else None
        if view.title not in self._rendered or self._rendered[view.title][0] != row:
            if isinstance(content := self.render_view(view), TextView):
                rows = format_table(content.table) if len(content.table) else ""
                self._rendered[view.title] = row, format_text(content.headline) + rows
            else:
                image = encode_figure(content, "png", analysis.source.stamp)
                self._rendered[view.title] = row, image
        return self._rendered[view.title][1]

    def _show_content(self, content: bytes | str) -> None:
        panel = self.text if isinstance(content, str) else self.image
        panel.value = content
        self._show_panel(panel)

    def _show_panel(self, visible: Any) -> None:
        for panel in self._panels:
            set_visible(panel, panel is visible)
