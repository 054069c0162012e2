"""Draw behavioural graphs, and an object's path through one."""

import textwrap
from collections.abc import Iterable, Mapping
from itertools import pairwise
from typing import Any, Protocol

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from workbench.plots._graph import as_positions, compute_layout
from workbench.plots._style import (
    BLUE,
    GREY,
    RED,
    apply_style,
    draw_message,
    escape_label,
    format_time_axis,
    get_axes,
    set_tick_labels,
)


class Graph(Protocol):
    """A list of nodes, and a frame of edges with ``source``, ``target`` and ``count``."""

    nodes: list[Any]

    def to_frame(self) -> pd.DataFrame: ...


@apply_style
def plot_behaviour(
    graph: Graph,
    positions: Any = None,
    *,
    labels: Mapping[Any, str] | None = None,
    path: Iterable[Any] = (),
    ax: Axes | None = None,
) -> Axes:
    """Plot a behavioural graph. A more frequent transition has a thicker arrow.

    Parameters
    ----------
    graph : BehaviouralGraph
        The behavioural graph.
    positions : mapping or DataFrame, default None
        ``{name: (x, y)}``, or a frame of ``x`` and ``y``. A layout is computed if ``None``.
    labels : mapping, default None
        The text of each node; by default its name.
    path : iterable, default ()
        A sequence of nodes to highlight.
    ax : Axes, default None
        The axes to draw on. A new figure is created if ``None``.

    Returns
    -------
    Axes
        The axes that were drawn on.
    """
    ax = get_axes(ax, 8, 4.5)
    if not graph.nodes:
        return draw_message(ax, "The graph has no nodes.")
    edges = graph.to_frame()
    node_positions = as_positions(
        compute_layout(edges, graph.nodes) if positions is None else positions
    )
    if absent := [node for node in graph.nodes if str(node) not in node_positions.index]:
        raise ValueError(f"positions lacks the nodes {absent}.")
    path = [node for node in path if node in set(graph.nodes)]
    coordinates: dict[Any, Any] = {
        node: tuple(node_positions.loc[str(node)]) for node in graph.nodes
    }
    boxes = {}
    for node, (x, y) in coordinates.items():
        text = textwrap.fill(escape_label((labels or {}).get(node, node), 80), 16)
        box = {"boxstyle": "round,pad=0.5", "fc": "white", "ec": RED if node in path else BLUE}
        # A box learns its index when it is drawn, so it must be drawn before its arrows.
        label_artist = ax.text(x, y, text, ha="center", va="center", bbox=box, zorder=2)
        boxes[node] = label_artist.get_bbox_patch()
    taken, max_log_count = (
        set(pairwise(path)),
        np.log(edges["count"].to_numpy(float).max(initial=2)),
    )
    for source, target, count in edges.itertuples(index=False):
        on_path = (source, target) in taken
        arrow = {
            "arrowstyle": "-|>",
            "connectionstyle": "arc3,rad=0.12",
            "patchA": boxes[source],
            "patchB": boxes[target],
            "color": RED if on_path else GREY,
            "linewidth": 1 + on_path + 2 * np.log(count) / max_log_count,
        }
        ax.annotate("", coordinates[target], coordinates[source], arrowprops=arrow, in_layout=False)
    ax.update_datalim(list(coordinates.values()))
    ax.margins(0.13)
    ax.autoscale_view()
    ax.set_axis_off()
    return ax


@apply_style
def plot_path(graph: Graph, times: Any, nodes: Any, *, ax: Axes | None = None) -> Axes:
    """Plot the node of each window over time. Windows outside the graph leave a gap.

    Parameters
    ----------
    graph : BehaviouralGraph
        The behavioural graph.
    times : Index
        The time of each window or event: datetimes or seconds.
    nodes : array-like
        The node of each window.
    ax : Axes, default None
        The axes to draw on. A new figure is created if ``None``.

    Returns
    -------
    Axes
        The axes that were drawn on.
    """
    ax = get_axes(ax)
    order = sorted(graph.nodes, key=str)
    heights = {node: height for height, node in enumerate(order)}
    ax.plot(times, [heights.get(n, np.nan) for n in nodes], "o-", drawstyle="steps-mid", color=RED)
    set_tick_labels(ax.yaxis, order)
    format_time_axis(ax, times)
    ax.set(ylabel="node", ylim=(-0.5, len(order) - 0.5))
    return ax
