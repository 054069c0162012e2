"""A timeline that zooms from months to seconds, and steps through a pattern's occurrences.

The browser gets only the range in view: single events if they are few, and else counts in bins.
"""

import html
from typing import Any

import ipywidgets as w
import numpy as np
import pandas as pd
import plotly.graph_objects as go

from workbench.events._log import EventLog
from workbench.explorer._analysis import Analysis
from workbench.explorer._views import list_event_names
from workbench.explorer._widgets import create_button, create_row, format_text, set_visible
from workbench.parsing._times import convert_to_ticks
from workbench.plots._events import BIN_COUNT, MAX_MARKERS, count_in_bins, plot_timeline
from workbench.plots._style import BLUE, RED
from workbench.utils._arrays import mark_run_starts
from workbench.utils._clock import SECOND, Clock, format_seconds
from workbench.utils._typing import Ints

MAX_SENSORS = 20
MAX_LABEL_LENGTH = 28
MIN_RANGE_TICKS = 1000
OCCURRENCE_ROW = -1
PLOTLY_CONFIG = {"scrollZoom": True, "doubleClick": False, "displayModeBar": False}
PLOTLY_CONFIG |= {"responsive": True, "showTips": False}
COUNT_COLOURS = [[0, "#c6dbef"], [1, "#08306b"]]


def _escape_name(name: object) -> str:
    """Keep plotly from reading a name as markup or TeX."""
    return html.escape(str(name), quote=False).replace("$", "&#36;")


class TimelineView:
    """``limits`` is the range in view, in wall-clock ticks, and ``case`` the only case shown."""

    def __init__(self) -> None:
        self._analysis: Analysis | None = None
        self._row: int | None = None
        self._is_drawing = False
        self.limits, self.case = (0, 1), None
        self.figure = go.FigureWidget(
            [
                go.Heatmap(
                    colorscale=COUNT_COLOURS,
                    showscale=False,
                    hoverongaps=False,
                    hovertemplate="%{customdata:,} events near %{x}<extra></extra>",
                ),
                go.Scatter(
                    mode="markers",
                    marker={"symbol": "line-ns-open", "size": 11},
                    hovertemplate="%{text}<extra></extra>",
                ),
                go.Scatter(
                    mode="lines+markers",
                    line={"color": RED, "width": 5},
                    marker={"symbol": "line-ns-open", "size": 11},
                    hoverinfo="skip",
                ),
            ],
            {
                "template": "none",
                "showlegend": False,
                "font": {"size": 11},
                "margin": {"l": 10, "r": 10, "t": 10, "b": 45},
                "yaxis": {"fixedrange": True, "automargin": True, "zeroline": False},
                "xaxis": {"zeroline": False},
            },
        )
        self.figure._config = PLOTLY_CONFIG
        self.figure.layout.on_change(self._on_range_change, "xaxis.range")
        self.occurrence = w.BoundedIntText(description="Occurrence", layout={"width": "165px"})
        self.occurrence.observe(lambda _: self._on_occurrence_change(), "value")
        self.previous = create_button("Previous", lambda: self._step_occurrence(-1))
        self.next = create_button("Next", lambda: self._step_occurrence(1))
        self.whole = create_button("Whole log", self._show_whole_log)
        self.zoom_out = create_button("Zoom out", self._zoom_out)
        self._stepper = w.HBox([self.previous, self.next, self.occurrence])
        self.caption = w.HTML()
        buttons = create_row(self.whole, self.zoom_out, self._stepper)
        self.view = w.VBox([buttons, self.caption, self.figure])

    def show_analysis(self, analysis: Analysis, row: int | None) -> None:
        """Show a log, and highlight a row's pattern. The range stays if the log is the same."""
        is_new_log = analysis is not self._analysis
        if not is_new_log and row == self._row:
            return
        self._analysis, self._row, self._log = analysis, row, analysis.events
        clock = self._log.clock
        self._occurrences = pd.DataFrame({"case": [], "start": [], "end": []})
        self._spans = np.zeros((0, 2), np.int64)  # (occurrences, 2) wall-clock ticks
        self._pattern_names: list[str] = []
        if row is not None and analysis.found is not None:
            self._pattern_names = list_event_names(analysis.found.to_frame()["pattern"][row])
            if len(table := analysis.find_occurrences(row)):
                ticks = (convert_to_ticks(clock, table[name]) for name in ("start", "end"))
                self._occurrences = table
                self._spans = np.column_stack(list(map(clock.to_local, ticks)))
        self._select_occurrence(0)
        self.occurrence.max = len(self._spans)
        set_visible(self._stepper, len(self._spans))
        if is_new_log:
            self._times = clock.to_local(self._log.times)
            gaps: Any = np.diff(np.unique(self._times))
            self._context_ticks = 10 * int(np.median(gaps)) if len(gaps) else SECOND
            self._show_whole_log()
        else:
            self._draw_range(*self.limits)

    def plot_range(self) -> Any:
        """Plot the range in view with matplotlib, for a file."""
        log, spans = self._log.take_rows(self._find_rows()), self._occurrences
        spans = spans.iloc[self._find_occurrences()]
        times = self._log.clock.to_index(log.times)
        offsets = log.times - log.clock.to_local(log.times)  # of the zone
        limits = log.clock.to_index(self.limits + offsets[[0, -1]]) if len(log) else None
        return plot_timeline(times, log.events, spans=spans, limits=limits)

    def _select_occurrence(self, number: int) -> None:
        self._is_drawing, self.occurrence.value = True, number
        self._is_drawing = False

    def _step_occurrence(self, step: int) -> None:
        self.occurrence.value = min(max(self.occurrence.value + step, 1), self.occurrence.max)

    def _on_occurrence_change(self) -> None:
        if not self._is_drawing and (number := self.occurrence.value):
            start, end = self._spans[number - 1].tolist()
            self.case = self._occurrences["case"][number - 1] if self._log.n_cases > 1 else None
            margin = end - start or self._context_ticks
            self._draw_range(start - margin, end + margin)

    def _show_whole_log(self) -> None:
        self.case = None
        self._select_occurrence(0)
        low, high = (self._times.min(), self._times.max()) if len(self._times) else (0, 0)
        margin = int(high - low) // 100 or SECOND
        self._draw_range(int(low) - margin, int(high) + margin)

    def _zoom_out(self) -> None:
        low, high = self.limits
        if (width := high - low) < np.ptp(self._times if len(self._times) else 0):
            self._draw_range(low - 2 * width, high + 2 * width)

    def _on_range_change(self, _: Any, bounds: Any) -> None:
        if bounds and not self._is_drawing:
            if self._log.clock.dated:
                low, high = (int(np.datetime64(each, "us").astype(np.int64)) for each in bounds)
            else:
                low, high = (round(each * SECOND) for each in bounds)
            self._draw_range(low, max(high, low + MIN_RANGE_TICKS), is_on_screen=True)

    def _to_axis(self, ticks: Any) -> Any:
        """Convert ticks to text or seconds. plotly would read numbers in the browser's zone."""
        ticks = np.asarray(ticks, np.int64)
        if self._log.clock.dated:
            return np.datetime_as_string(ticks.view("M8[us]")).tolist()
        return (ticks / SECOND).tolist()

    def _find_rows(self) -> Ints:
        is_visible = (self._times >= self.limits[0]) & (self._times <= self.limits[1])
        if self.case is not None:
            is_visible &= self._log.cases == self.case
        return np.flatnonzero(is_visible)

    def _find_occurrences(self) -> Ints:
        is_visible = (self._spans[:, 1] >= self.limits[0]) & (self._spans[:, 0] <= self.limits[1])
        if self.case is not None:
            is_visible &= (self._occurrences["case"] == self.case).to_numpy()
        return np.flatnonzero(is_visible)

    def _choose_sensors(self, codes: Ints) -> Ints:
        """Choose the pattern's sensors, and then those with most events in view, by name."""
        log: EventLog = self._log
        sensor_by_name = log.symbols.map_sensors()
        names = [sensor_by_name[name] for name in self._pattern_names if name in sensor_by_name]
        pinned = log.events.categories.get_indexer(list(dict.fromkeys(names)))[:MAX_SENSORS]
        totals = np.bincount(codes, minlength=len(log.events.categories))
        totals[pinned] = 0
        other_count = min(MAX_SENSORS - len(pinned), np.count_nonzero(totals))
        return np.append(pinned, np.sort(np.argsort(-totals, kind="stable")[:other_count]))

    def _draw_range(self, low: int, high: int, *, is_on_screen: bool = False) -> None:
        self.limits, self._is_drawing = (low, high), True
        rows, occurrences = self._find_rows(), self._find_occurrences()
        codes = self._log.events.codes[rows].astype(np.int64)
        sensors = self._choose_sensors(codes)
        labels = [str(name) for name in self._log.events.categories[sensors]]
        labels = [n if len(n) <= MAX_LABEL_LENGTH else n[:12] + "…" + n[-15:] for n in labels]
        is_binned, is_dated = len(rows) > MAX_MARKERS, self._log.clock.dated
        heat_map, markers, bars = self.figure.data
        try:
            with self.figure.batch_update():
                heat_map.visible, markers.visible = is_binned, not is_binned
                if is_binned:
                    heat_map.update(self._build_counts(rows, codes, sensors))
                else:
                    markers.update(self._build_markers(rows[np.isin(codes, sensors)], sensors))
                bars.update(self._build_bars(self._spans[occurrences]))
                self.figure.layout.yaxis.update(
                    range=[len(sensors) - 0.5, OCCURRENCE_ROW - 0.5],
                    tickvals=list(range(OCCURRENCE_ROW, len(sensors))),
                    ticktext=[
                        "<b>pattern</b>" * bool(len(self._spans)),
                        *map(_escape_name, labels),
                    ],
                )
                self.figure.layout.height = 90 + 16 * max(len(sensors), 10)
                if not is_on_screen:
                    self.figure.layout.xaxis.update(
                        type="date" if is_dated else "linear",
                        range=self._to_axis([low, high]),
                        title={"text": "" if is_dated else "time (s)"},
                    )
        finally:
            self._is_drawing = False
        self._write_caption(len(rows), len(occurrences), len(np.unique(codes)), is_binned)

    def _build_counts(self, rows: Ints, codes: Ints, sensors: Ints) -> dict[str, Any]:
        low, high = self.limits
        bins: Any = (self._times[rows] - low) * (BIN_COUNT / (high - low))
        counts = count_in_bins(codes, bins, BIN_COUNT, sensors)
        shades = np.log(counts.clip(1)).round(2).astype(object)
        shades[counts == 0] = None  # JSON has no NaN
        return {
            "x": self._to_axis(np.linspace(low, high, BIN_COUNT + 1)),
            "y": (np.arange(len(sensors) + 1) - 0.5).tolist(),
            "z": shades.tolist(),
            "zmin": 0,
            "zmax": np.log(max(10, counts.max())),
            "customdata": counts.tolist(),
        }

    def _build_markers(self, rows: Ints, sensors: Ints) -> dict[str, Any]:
        symbols, times = self._log.symbols, self._times[rows]
        code_by_row = np.zeros(len(self._log), np.int64)
        code_by_row[symbols.rows] = symbols.codes
        names = [symbols.names[code] for code in code_by_row[rows]]
        is_selected = np.isin(names, self._pattern_names)
        start, end = self._spans[self.occurrence.value - 1] if self.occurrence.value else (1, 0)
        is_selected &= (times >= start) & (times <= end)
        clock_times = Clock(self._log.clock.dated).to_index(times).astype(str)
        return {
            "x": self._to_axis(times),
            "y": pd.Index(sensors).get_indexer(self._log.events.codes[rows]).tolist(),
            "text": [f"{_escape_name(n)}<br>{t}" for n, t in zip(names, clock_times, strict=True)],
            "marker": {
                "color": np.where(is_selected, RED, BLUE).tolist(),
                "line": {"width": np.where(is_selected, 4, 1.5).tolist()},
            },
        }

    def _build_bars(self, spans: Ints) -> dict[str, Any]:
        """Draw the occurrences as one broken line. Those that start in one bin share a bar."""
        low, high = self.limits
        if len(spans) > BIN_COUNT:
            first = np.flatnonzero(
                mark_run_starts((spans[:, 0] - low) // ((high - low) // BIN_COUNT + 1))
            )
            spans = np.c_[spans[first, 0], np.maximum.reduceat(spans[:, 1], first)]
        return {
            "x": self._to_axis(spans[:, [0, 1, 1]].ravel()),
            "y": [OCCURRENCE_ROW, OCCURRENCE_ROW, None] * len(spans),
        }

    def _write_caption(
        self, event_count: int, occurrence_count: int, sensor_count: int, is_binned: bool
    ) -> None:
        seconds = (self.limits[1] - self.limits[0]) / SECOND
        parts = [f"{event_count:,} events in {format_seconds(seconds)}"]
        parts += [f"case {self.case}"] * (self.case is not None)
        parts += [f"{MAX_SENSORS} of {sensor_count:,} sensors"] * (sensor_count > MAX_SENSORS)
        parts += [f"{occurrence_count:,} of {len(self._spans):,} occurrences"] * bool(
            self._spans.size
        )
        advice = "Darker is more events. " * is_binned + "Drag or scroll to zoom."
        self.caption.value = format_text(f"{', '.join(parts)}. {advice}", "workbench-hint")
