"""Plots of a log itself."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LogNorm
from matplotlib.dates import date2num

from workbench.plots._style import (
    BLUE,
    RED,
    apply_style,
    draw_message,
    format_time_axis,
    get_axes,
    set_tick_labels,
)
from workbench.utils._typing import Array, Floats, Ints

MAX_SENSORS, MAX_MARKERS, BIN_COUNT = 30, 1500, 400


@apply_style
def plot_timeline(
    times: Any, events: Any, *, spans: Any = None, limits: Any = None, ax: Axes | None = None
) -> Axes:
    """Plot each sensor's events over time: singly if they are few, and else as counts in bins.

    Parameters
    ----------
    times : Index
        The time of each window or event: datetimes or seconds.
    events : Categorical
        The sensor of each event.
    spans : DataFrame, default None
        Intervals to highlight, with the columns ``start`` and ``end``.
    limits : Index, default None
        The two ends of the time axis, which contain ``times``. By default the first and last event.
    ax : Axes, default None
        The axes to draw on. A new figure is created if ``None``.

    Returns
    -------
    Axes
        The axes that were drawn on.
    """
    if not len(times):
        return draw_message(get_axes(ax), "There are no events.")
    span = times[[0, -1]] if limits is None else limits
    to_axis = date2num if times.dtype.kind == "M" else np.asarray
    (first, last), positions = to_axis(span), to_axis(times)
    edges = np.linspace(first, max(last, first + 1e-6), BIN_COUNT + 1)
    if len(times) > MAX_MARKERS:
        ax = _plot_count_matrix(events, (positions - first) / (edges[1] - first), edges, ax)
    else:
        busiest, ax = _draw_sensor_axis(events, ax)
        rows = [positions[events.codes == sensor] for sensor in busiest]
        ax.eventplot(rows, lineoffsets=range(len(rows)), linelengths=0.8, color=BLUE, linewidths=1)
        ax.set_xlim(edges[0] - (edges[1] - first), edges[-1] + (edges[1] - first))
    if spans is not None and len(spans):
        starts, ends = (to_axis(spans[name]) for name in ("start", "end"))
        ranges, x_limits = np.c_[starts, ends - starts], ax.get_xlim()
        ax.broken_barh(ranges.tolist(), (-1.3, 0.6), color=RED, linewidth=0.8, label="occurrences")
        ax.set(xlim=x_limits, ylim=(ax.get_ylim()[0], -1.5))
        ax.legend(loc="lower right", bbox_to_anchor=(1, 1), borderaxespad=0)
    format_time_axis(ax, span)
    return ax


@apply_style
def plot_hours(times: Any, events: Any, *, ax: Axes | None = None) -> Axes:
    """Plot each sensor's event counts by local hour of the day.

    Parameters
    ----------
    times : Index
        The time of each window or event: datetimes or seconds.
    events : Categorical
        The sensor of each event.
    ax : Axes, default None
        The axes to draw on. A new figure is created if ``None``.

    Returns
    -------
    Axes
        The axes that were drawn on.
    """
    if not len(times) or times.dtype.kind != "M":
        return draw_message(get_axes(ax), "There are no events with a time of day.")
    ax = _plot_count_matrix(events, np.asarray(times.hour), np.arange(25), ax)
    ax.set(xlabel="hour of the day", xticks=range(0, 25, 3))
    return ax


def count_in_bins(codes: Ints, bins: Floats, bin_count: int, sensors: Ints) -> Ints:
    """Count the events of ``sensors`` by bin, shape (sensors, bin_count). Others are ignored."""
    row_by_code = np.full(max(codes.max(initial=0), sensors.max(initial=0)) + 1, len(sensors))
    row_by_code[sensors] = np.arange(len(sensors))
    cells = row_by_code[codes] * bin_count + bins.astype(int).clip(max=bin_count - 1)
    counts = np.bincount(cells, minlength=(len(sensors) + 1) * bin_count)
    return counts.reshape(-1, bin_count)[:-1]


def _draw_sensor_axis(events: Any, ax: Axes | None) -> tuple[Ints, Axes]:
    """Give a row to each of the busiest sensors, and return their codes."""
    totals = np.bincount(events.codes)
    sensor_count = int(np.count_nonzero(totals))
    busiest = np.argsort(-totals, kind="stable")[: min(MAX_SENSORS, sensor_count)]
    ax = get_axes(ax, 8, max(2.5, 1.2 + 0.13 * len(busiest)))
    set_tick_labels(ax.yaxis, events.categories[busiest])
    ax.set_ylim(len(busiest) - 0.5, -0.5)
    if len(busiest) < sensor_count:
        ax.set_title(f"The {len(busiest)} busiest of {sensor_count:,} sensors", loc="left")
    return busiest, ax


def _plot_count_matrix(events: Any, bins: Floats, edges: Array, ax: Axes | None) -> Axes:
    busiest, ax = _draw_sensor_axis(events, ax)
    counts = count_in_bins(events.codes.astype(int), bins, len(edges) - 1, busiest)
    rows, shades = np.arange(len(busiest) + 1) - 0.5, LogNorm(1, max(10, counts.max()))
    mesh = ax.pcolormesh(edges, rows, counts, norm=shades, cmap="viridis_r")
    ax.figure.colorbar(mesh, ax=ax, label="events")
    return ax
