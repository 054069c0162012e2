"""Plots of routines: on the floor plan, in tilted time, and in the day."""

from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator

from workbench.plots._charts import plot_lines
from workbench.plots._graph import as_positions, compute_layout, plot_graph
from workbench.plots._style import (
    BLUE,
    COLOURS,
    GREY,
    ORANGE,
    apply_style,
    escape_label,
    get_axes,
    set_tick_labels,
)
from workbench.utils._typing import Array

MAX_VARIATIONS = 3
MIN_RATE_DAYS = 0.5  # a shorter period gives no daily rate
DASHES = ("-", "--", ":")


@apply_style
def plot_variations(
    variations: Any,
    routes: list[list[str]],
    positions: Any = None,
    background: Any = None,
    regions: dict[str, str] | None = None,
    *,
    is_ordered: bool = True,
    ax: Axes | None = None,
) -> Axes:
    """Plot the most frequent variations as arrows between sensors (the paper's Figure 9).

    Parameters
    ----------
    variations : DataFrame
        Columns ``variation`` (text), ``sensors`` and ``count``, most frequent first.
    routes : list
        The sensors of every routine, for the computed layout.
    positions : mapping or DataFrame, default None
        ``{name: (x, y)}``, or a frame of ``x`` and ``y``. A layout is computed if ``None``.
    background : ndarray, default None
        An image of the floor plan, if ``positions`` are its pixels.
    regions : dict, default None
        The room of each sensor.
    is_ordered : bool, default True
        If false, the sensors fire in any order: each gets a ring, and no arrows are drawn.
    ax : Axes, default None
        The axes to draw on. A new figure is created if ``None``.

    Returns
    -------
    Axes
        The axes that were drawn on.
    """
    shown = variations.head(MAX_VARIATIONS)
    walks = shown["sensors"].tolist()
    edges = pd.DataFrame(columns=["source", "target"])
    if positions is None:
        if background is not None:
            raise ValueError("A background needs positions, in its pixels.")
        routes = [*(walks if is_ordered else ([s] for walk in walks for s in walk)), *routes]
        links = sorted({link for route in routes for link in pairwise(route) if len(set(link)) > 1})
        edges = pd.DataFrame(links, columns=edges.columns)
        positions = compute_layout(edges, sorted({sensor for route in routes for sensor in route}))
    node_positions = as_positions(positions)
    if missing := sorted({sensor for walk in walks for sensor in walk} - set(node_positions.index)):
        raise ValueError(f"positions lacks these sensors: {', '.join(missing)}.")
    ax = get_axes(ax, 7, 5.5)
    if background is None:
        plot_graph(edges, node_positions, colour=regions or None, ax=ax)
    else:
        ax.imshow(background, alpha=0.55)
        ax.set_axis_off()
    keys = []
    for rank, walk in enumerate(walks):
        line: Any = {"color": COLOURS[(3, 0, 2)[rank]], "linestyle": DASHES[rank], "linewidth": 2}
        bend = f"arc3,rad={0.12 + 0.2 * rank}"
        for source, target in (
            link for link in pairwise(walk) if is_ordered and len(set(link)) > 1
        ):
            arrow = line | {
                "arrowstyle": "-|>",
                "connectionstyle": bend,
                "shrinkA": 5,
                "shrinkB": 5,
            }
            ax.annotate(
                "",
                tuple(node_positions.loc[target]),
                tuple(node_positions.loc[source]),
                arrowprops=arrow,
            )
        ax.plot(
            *node_positions.loc[walk[:1] if is_ordered else walk].to_numpy().T,
            "o",
            ms=13 + 4 * rank,
            mfc="none",
            mec=line["color"],
            mew=1.5,
        )
        keys.append(Line2D([], [], **line))
    if rooms := ax.get_legend():
        ax.add_artist(rooms)
        rooms.set_clip_on(False)
    labels = [f"{escape_label(v, 75)} ({n:,})" for v, n in shown[["variation", "count"]].to_numpy()]
    ax.legend(keys, labels, loc="upper center", bbox_to_anchor=(0.5, 0), fontsize=8)
    rings = "a ring marks the start" if is_ordered else "rings mark the sensors"
    ax.set_title(f"{len(shown)} of {len(variations)} variations (count); {rings}")
    return ax


@apply_style
def plot_weeks(table: Any, label: str, title: str = "", *, ax: Axes | None = None) -> Axes:
    """Plot each column against the week number.

    Parameters
    ----------
    table : DataFrame
        The values. The names of its index and columns label the axes.
    label : str
        The label of the values.
    title : str, default ""
        The title of the plot.
    ax : Axes, default None
        The axes to draw on. A new figure is created if ``None``.

    Returns
    -------
    Axes
        The axes that were drawn on.
    """
    ax = plot_lines(table if table.notna().any(axis=None) else table[:0], label, title=title, ax=ax)
    ax.set_ylim(top=max(1, ax.get_ylim()[1]))
    ax.xaxis.set_major_locator(MaxNLocator(integer=True))
    if table.shape[1] == 1 and (legend := ax.get_legend()):
        legend.remove()
    return ax


@apply_style
def plot_tilted(values: Any, label: str, title: str = "", *, ax: Axes | None = None) -> Axes:
    """Plot a bar for each tilted-time period, with months in grey.

    Parameters
    ----------
    values : Series
        The values, indexed by period.
    label : str
        The label of the values.
    title : str, default ""
        The title of the plot.
    ax : Axes, default None
        The axes to draw on. A new figure is created if ``None``.

    Returns
    -------
    Axes
        The axes that were drawn on.
    """
    ax = get_axes(ax)
    colours = [GREY if period.startswith("M") else BLUE for period in values.index]
    ax.bar(np.arange(len(values)), values, color=colours)
    set_tick_labels(ax.xaxis, values.index)
    ax.set(xlabel="tilted time: months, then weeks up to the latest", ylabel=label)
    ax.set(xlim=(-0.6, len(values) - 0.4), ylim=(0, None if values.any() else 1), title=title)
    return ax


@apply_style
def plot_history(history: Any, measure: str, title: str, *, ax: Axes | None = None) -> Axes:
    """Plot one column of a routine's tilted-time history. Counts are per day at home.

    Parameters
    ----------
    history : DataFrame
        The result of ``Routines.history`` for one routine.
    measure : str
        A column of the history.
    title : str
        The title of the plot.
    ax : Axes, default None
        The axes to draw on. A new figure is created if ``None``.

    Returns
    -------
    Axes
        The axes that were drawn on.
    """
    heights, starts, days = history[measure], history["start"], history["days"]
    is_long = days >= MIN_RATE_DAYS
    if measure == "count":
        heights, measure = heights / days.where(is_long), "instances a day at home"
    dates = starts.dt.strftime("\n%d %b") if starts.dtype.kind == "M" and len(history) < 10 else ""
    ax = plot_tilted(
        heights.set_axis(history["period"] + dates), measure, escape_label(title, 80), ax=ax
    )
    for index in np.flatnonzero((days == 0) | (heights.isna() & ~is_long)).tolist():
        text = " part of a day" if days.iloc[index] else " away or gap"
        ax.text(index, 0, text, rotation=90, ha="center", va="bottom", color=GREY)
    return ax


def _format_day_axis(ax: Axes) -> None:
    ax.set(xlabel="hour of the day", xlim=(0, 24), xticks=range(0, 25, 3))


@apply_style
def plot_start_times(start_times: Any, title: str, *, ax: Axes | None = None) -> Axes:
    """Plot a routine's starts by half hour of the day.

    Parameters
    ----------
    start_times : DataFrame
        The result of ``Routines.start_times``.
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
    ax.bar(start_times["hour"], start_times["count"], 0.5, align="edge")
    ax.set(ylabel="instances that start in the half hour", title=escape_label(title, 80))
    _format_day_axis(ax)
    return ax


@apply_style
def plot_daily_profiles(counts: Array, names: Any, total: int, *, ax: Axes | None = None) -> Axes:
    """Plot each routine's starts by half hour, as one row of a heat map.

    Parameters
    ----------
    counts : ndarray of shape (routines, 48)
        The starts in each half hour.
    names : sequence of str
        The label of each row.
    total : int
        The number of routines, including those not plotted.
    ax : Axes, default None
        The axes to draw on. A new figure is created if ``None``.

    Returns
    -------
    Axes
        The axes that were drawn on.
    """
    line_count = max((escape_label(name).count("\n") + 1 for name in names), default=1)
    ax = get_axes(ax, 10, 1.4 + (0.06 + 0.13 * line_count) * len(counts))
    shares = counts / counts.max(axis=1, keepdims=True)
    image = ax.imshow(shares, extent=(0, 24, len(counts) - 0.5, -0.5), aspect="auto", vmin=0)
    ax.figure.colorbar(image, ax=ax, label="starts, against its busiest half hour")
    set_tick_labels(ax.yaxis, names)
    ax.set_title(f"{len(counts)} of {total:,} routines")
    _format_day_axis(ax)
    return ax


@apply_style
def plot_supports(supports: Any, title: str = "", *, ax: Axes | None = None) -> Axes:
    """Plot each sensor's support beside its minimum (the paper's Figure 4).

    Parameters
    ----------
    supports : DataFrame
        The result of ``StreamDVSM.supports``.
    title : str, default ""
        The title of the plot.
    ax : Axes, default None
        The axes to draw on. A new figure is created if ``None``.

    Returns
    -------
    Axes
        The axes that were drawn on.
    """
    table = supports.sort_values(["region", "category", "sensor"], ignore_index=True)
    ax = get_axes(ax, 6, 1.2 + 0.2 * len(table))
    for status, colour in {"frequent": BLUE, "sub-frequent": ORANGE, "infrequent": GREY}.items():
        if len(rows := table[table["status"] == status]):
            ax.barh(rows.index, rows["support"], color=colour, label=status)
    ax.plot(table["min_support"], table.index, "k|", markersize=9, label="minimum")
    groups = table["region"] + ", " + table["category"] + ": "
    set_tick_labels(ax.yaxis, groups.where(groups != "all, all: ", "") + table["sensor"])
    ax.set(xlabel="support", ylim=(len(table) - 0.4, -0.6), title=escape_label(title))
    ax.legend(loc="upper left", bbox_to_anchor=(1, 1))
    return ax
