"""Draw a graph of sensors, over known positions or over a layout computed from its edges.

Edges are a frame with the columns ``source`` and ``target``, and positions a frame of ``x`` and
``y`` indexed by name.
"""

from collections.abc import Iterable, Mapping
from typing import Any

import networkx as nx
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.patches import FancyArrowPatch

from workbench.plots._labels import LabelLayout
from workbench.plots._style import (
    BLUE,
    COLOURS,
    GREY,
    apply_style,
    draw_message,
    escape_label,
    get_axes,
)
from workbench.utils._clock import format_seconds
from workbench.utils._typing import Floats

MAX_LABELS = 60
MAX_KAMADA_KAWAI_NODES = 300  # its time and memory are quadratic
CURVATURE = 0.18
ARROW: Any = {"arrowstyle": "-|>", "mutation_scale": 10, "shrinkA": 4, "shrinkB": 4, "color": "0.5"}


def compute_layout(edges: Any, nodes: Iterable[Any] = (), weight: str = "weight") -> Any:
    """Compute Kamada-Kawai node positions, in which heavier edges are shorter."""
    graph: nx.Graph[Any] = nx.empty_graph([*nodes, *edges["source"], *edges["target"]])
    # Lengths come from ranks, because weights may span many orders of magnitude.
    lengths = 1.3 - 0.4 * edges[weight].rank(pct=True) if weight in edges else np.ones(len(edges))
    graph.add_weighted_edges_from(zip(edges["source"], edges["target"], lengths, strict=True))
    is_large = len(graph) > MAX_KAMADA_KAWAI_NODES
    positions = nx.spring_layout(graph, weight=None, seed=0) if is_large else _solve_layout(graph)
    return pd.DataFrame(positions.values(), list(positions), ["x", "y"], float)


def _solve_layout(graph: Any) -> Any:
    """Return the Kamada-Kawai position of each node."""
    paths = dict(nx.all_pairs_dijkstra_path_length(graph))
    # A finite distance between components keeps one from shrinking the others to points.
    separation = 1 + max((max(row.values()) for row in paths.values()), default=0) / 2
    distances = {node: dict.fromkeys(graph, separation) | row for node, row in paths.items()}
    return nx.kamada_kawai_layout(graph, distances)


def as_positions(positions: Any) -> pd.DataFrame:
    """Validate node positions.

    Parameters
    ----------
    positions : mapping or DataFrame
        ``{name: (x, y)}``, or a frame of ``x`` and ``y`` with names in its index or in ``sensor``.

    Returns
    -------
    DataFrame
        Columns ``x`` and ``y``, indexed by name.
    """
    if isinstance(positions, Mapping):
        positions = pd.DataFrame.from_dict(dict(positions), orient="index", columns=["x", "y"])
    if not isinstance(positions, pd.DataFrame) or not {"x", "y"} <= set(positions.columns):
        raise ValueError("Give positions as {name: (x, y)}, or as a frame with columns x and y.")
    if "sensor" in positions:
        positions = positions.set_index("sensor")
    return pd.DataFrame(positions[["x", "y"]], dtype=float).rename(index=str)


@apply_style
def plot_graph(
    edges: Any,
    positions: Any = None,
    *,
    nodes: Iterable[Any] = (),
    weight: str = "weight",
    colour: Any = None,
    colour_label: str = "",
    labels: bool | None = None,
    directed: bool = False,
    edge_label: str | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Plot a graph. Nodes without a position are counted in a note.

    Parameters
    ----------
    edges : DataFrame
        Columns ``source`` and ``target``.
    positions : mapping or DataFrame, default None
        ``{name: (x, y)}``, or a frame of ``x`` and ``y``. A layout is computed if ``None``.
    nodes : iterable, default ()
        Further nodes, which may have no edge.
    weight : str, default "weight"
        The column of edge weights, if present. A heavier edge is thicker.
    colour : mapping or Series, default None
        A number (colour bar) or a group (legend) for each node.
    colour_label : str, default ""
        The title of the colour bar or legend.
    labels : bool, default None
        Whether to write node names; by default, for up to 60 nodes.
    directed : bool, default False
        Draw an arrow from each source to its target.
    edge_label : str, default None
        The column to write on the edges, if there are at most 60. Floats are lags in seconds.
    ax : Axes, default None
        The axes to draw on. A new figure is created if ``None``.

    Returns
    -------
    Axes
        The axes that were drawn on.
    """
    ax = get_axes(ax, *((9, 6.4) if edge_label else (7, 5)))
    node_positions = as_positions(
        compute_layout(edges, nodes, weight) if positions is None else positions
    )
    if node_positions.empty:
        return draw_message(ax, "There are no sensors to draw.")
    if positions is None and directed:  # use the whole axes, which leaves more room for labels
        node_positions *= np.array([1.4, 1]) / np.ptp(node_positions.to_numpy(), axis=0).clip(0.5)
    ends = edges[["source", "target"]].astype(str)
    has_position = ends.isin(list(node_positions.index)).all(axis=1).to_numpy()
    missing_count = len(set(ends.to_numpy().ravel()) - set(node_positions.index))
    edges, ends = edges[has_position], ends[has_position]
    lines = np.stack([node_positions.loc[ends[end]].to_numpy() for end in ends], axis=1)
    widths = 0.6 + 2 * edges[weight].rank(pct=True) if weight in edges else np.full(len(edges), 1.2)
    pairs = set(map(tuple, ends.to_numpy()))
    # Opposite arrows bend apart.
    curvatures = CURVATURE * np.array([directed and (b, a) in pairs for a, b in ends.to_numpy()])
    if directed:
        for (start, end), width, curvature in zip(lines, widths, curvatures, strict=True):
            arrow = FancyArrowPatch(start, end, connectionstyle=f"arc3,rad={curvature}", **ARROW)
            arrow.set(linewidth=0.7 * width, in_layout=False)
            ax.add_artist(arrow)
    else:
        ax.add_collection(LineCollection(list(lines), colors=GREY, linewidths=widths, zorder=1))
    _draw_nodes(ax, node_positions, colour, colour_label)
    ax.set_aspect("equal", adjustable="datalim")
    ax.margins(0.12)
    ax.set_axis_off()
    if len(node_positions) <= MAX_LABELS if labels is None else labels:
        curves, points = _sample_edges(lines, curvatures), node_positions.to_numpy()
        layout = LabelLayout(ax, np.vstack([curves.reshape(-1, 2), points.repeat(8, axis=0)]))
        for name, point in zip(node_positions.index, points, strict=True):
            layout.add_node_label(escape_label(name, 24), point)
        if edge_label and len(edges) <= MAX_LABELS:
            for lag, curve in zip(edges[edge_label], curves, strict=True):
                text = format_seconds(lag) if isinstance(lag, float) else escape_label(lag, 24)
                layout.add_edge_label(text, curve[:5])
    if missing_count:
        note = f"Not drawn, for lack of a position: {missing_count}"
        ax.text(0, 0, note, transform=ax.transAxes)
    return ax


def _sample_edges(lines: Floats, curvatures: Floats) -> Floats:
    """Return points along each edge, of shape (edges, points, 2), from the middle outwards."""
    start, end = lines[:, :1], lines[:, 1:]
    shares = 0.5 + np.array([0, -2, 2, -4, 4, -1, 1, -3, 3, -5, 5, -6, 6, -7, 7])[:, None] / 16
    normals = (end - start)[:, :, ::-1] * [1, -1] * curvatures[:, None, None]
    return np.asarray(start + shares * (end - start) + 2 * shares * (1 - shares) * normals)


def _draw_nodes(ax: Axes, node_positions: Any, colour: Any, label: str) -> None:
    if colour is None:
        ax.scatter(node_positions["x"], node_positions["y"], s=28, color=BLUE)
        return
    shade = pd.Series(colour).rename(index=str).reindex(node_positions.index)
    blank = node_positions[shade.isna()]
    ax.scatter(blank["x"], blank["y"], s=28, facecolor="white", edgecolor=GREY)
    if shade.dtype.kind == "f":
        dots = ax.scatter(node_positions["x"], node_positions["y"], s=45, c=shade, cmap="viridis")
        ax.figure.colorbar(dots, ax=ax, label=label, shrink=0.7)
        return
    groups = node_positions.groupby(shade)
    dots_of = [
        ax.scatter(group["x"], group["y"], s=45, color=COLOURS[i % 8], marker="os^Dv"[i // 8 % 5])
        for i, (_, group) in enumerate(groups)
    ]
    names = [escape_label(name, 24) for name, _ in groups]
    ax.legend(dots_of, names, title=label, loc="center left", bbox_to_anchor=(1, 0.5))
