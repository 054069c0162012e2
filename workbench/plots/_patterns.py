"""Plots that suit every miner's result."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from workbench.plots._style import (
    BLUE,
    apply_style,
    draw_message,
    escape_label,
    format_duration_axis,
    format_time_axis,
    get_axes,
    set_tick_labels,
)


@apply_style
def plot_counts(table: Any, title: str, count_unit: str, *, ax: Axes | None = None) -> Axes:
    """Plot a bar for each row of a pattern table.

    Parameters
    ----------
    table : DataFrame
        Columns ``pattern`` (text) and ``count``.
    title : str
        The title of the plot.
    count_unit : str
        What is counted, such as ``"sequences"``.
    ax : Axes, default None
        The axes to draw on. A new figure is created if ``None``.

    Returns
    -------
    Axes
        The axes that were drawn on.
    """
    line_count = max((escape_label(text).count("\n") + 1 for text in table["pattern"]), default=1)
    ax = get_axes(ax, 8, 1.2 + (0.1 + 0.15 * line_count) * len(table))
    if table.empty:
        return draw_message(ax, "No patterns were found.")
    ax.barh(np.arange(len(table)), table["count"])
    set_tick_labels(ax.yaxis, table["pattern"])
    ax.set(xlabel=f"count ({count_unit})", ylim=(len(table) - 0.5, -0.5), title=title)
    return ax


@apply_style
def plot_occurrences(occurrences: Any, title: str, *, ax: Axes | None = None) -> Axes:
    """Plot occurrences by date and hour, or else by time and case.

    Parameters
    ----------
    occurrences : DataFrame
        Columns ``case``, ``start`` and ``end``.
    title : str
        The title of the plot.
    ax : Axes, default None
        The axes to draw on. A new figure is created if ``None``.

    Returns
    -------
    Axes
        The axes that were drawn on.
    """
    ax = get_axes(ax)
    if occurrences.empty:
        return draw_message(ax, "The pattern does not occur.")
    start = occurrences["start"]
    if start.dtype.kind == "M":
        ax.plot(start, start.dt.hour + start.dt.minute / 60, ".", alpha=0.6)
        ax.set(ylabel="hour of the day", ylim=(0, 24), yticks=range(0, 25, 6))
    else:
        cases, names = pd.factorize(occurrences["case"])
        rows = cases if len(names) > 1 else np.arange(len(start))
        ax.hlines(rows, start, occurrences["end"], color=BLUE)
        ax.plot(start, rows, ".")
        ax.yaxis.set_major_locator(MaxNLocator(integer=True))
        ax.set_ylabel("case, in order of appearance" if len(names) > 1 else "occurrence")
    format_time_axis(ax, start)
    if start.dtype.kind == "i":
        ax.set_xlabel("position")
    ax.set_title(f"{escape_label(title)}: {len(start):,} occurrences")
    return ax


@apply_style
def plot_durations(occurrences: Any, title: str, *, ax: Axes | None = None) -> Axes:
    """How long a pattern takes, from its first event to its last."""
    ax, spans = get_axes(ax), occurrences["end"] - occurrences["start"]
    seconds = spans.dt.total_seconds() if spans.dtype.kind == "m" else spans
    if not (seconds > 0).any():
        return draw_message(ax, f"{escape_label(title)}\nalways happens at one instant.")
    # Durations span many powers of ten, and may be zero.
    shortest = seconds[seconds > 0].min()
    ax.hist(seconds, np.append(0, np.geomspace(shortest, 1.1 * seconds.max(), 25)).tolist())
    ax.set_xscale("symlog", linthresh=shortest, linscale=0.2)
    format_duration_axis(ax, "first to last event", log_scale=True)
    ax.set(ylabel="occurrences", title=escape_label(title))
    return ax
