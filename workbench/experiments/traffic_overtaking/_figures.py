"""The two graphs of the traffic example, laid out as in the paper, and an overtake on the road."""

from collections.abc import Iterable
from typing import Any

import pandas as pd
from matplotlib.axes import Axes

from workbench.behaviour.graph import BehaviouralGraph
from workbench.behaviour.traffic import _vehicle
from workbench.behaviour.traffic._pair import OVERTAKING, PAIR_NODES
from workbench.behaviour.traffic.recognizer import OvertakeRecognizer
from workbench.parsing._times import parse_times
from workbench.plots._style import BLUE, ORANGE, apply_style, create_panels, escape_label
from workbench.plots.behaviour import plot_behaviour, plot_path
from workbench.utils._clock import SECOND

PAIR_POSITIONS = {1: (0, 2), 2: (0, 0), 3: (1, 1.3), 4: (1.6, 0), 5: (2.8, 0), 6: (2.8, 2)}
COLUMNS = {_vehicle.RIGHT: 0, _vehicle.TO_LEFT: 1.5, _vehicle.TO_RIGHT: 1.5, _vehicle.LEFT: 3}
ROWS = {_vehicle.UP: 1.5, _vehicle.STABLE: 0, _vehicle.DOWN: -1.5}
ROW_OFFSETS = {_vehicle.TO_LEFT: 0.6, _vehicle.TO_RIGHT: -0.6}
COLUMN_OFFSETS = {_vehicle.RIGHT: -0.5, _vehicle.LEFT: 0.5}  # so that no arrow runs through a box
CONTEXT_SECONDS = 8  # seconds drawn before and after an overtake


def plot_vehicle_graph(graph: BehaviouralGraph, *, ax: Axes | None = None) -> Axes:
    """Plot the paper's Figure 1, with the edges of ``graph``.

    Parameters
    ----------
    graph : BehaviouralGraph
        The behavioural graph.
    ax : Axes, default None
        The axes to draw on. A new figure is created if ``None``.

    Returns
    -------
    Axes
        The axes that were drawn on.
    """
    positions = {
        node: (
            COLUMNS[lane_state] + COLUMN_OFFSETS.get(lane_state, 0) * (speed == _vehicle.STABLE),
            ROWS[speed] + ROW_OFFSETS.get(lane_state, 0),
        )
        for node, (speed, lane_state) in _vehicle.NODES.items()
    }
    return plot_behaviour(graph, positions, ax=ax)


def plot_overtaking_graph(path: Iterable[Any] = (), *, ax: Axes | None = None) -> Axes:
    """Plot the paper's Figure 2.

    Parameters
    ----------
    path : iterable, default ()
        A sequence of nodes to highlight.
    ax : Axes, default None
        The axes to draw on. A new figure is created if ``None``.

    Returns
    -------
    Axes
        The axes that were drawn on.
    """
    labels = {node: f"{node}. {text}" for node, text in PAIR_NODES.items()}
    return plot_behaviour(OVERTAKING, PAIR_POSITIONS, labels=labels, path=path, ax=ax)


@apply_style
def plot_overtake(
    recognizer: OvertakeRecognizer, trajectories: pd.DataFrame, overtake: Any
) -> Axes:
    """Plot an overtake: A relative to B, the nodes over time, and the graph.

    Parameters
    ----------
    recognizer : OvertakeRecognizer
        The fitted recogniser.
    trajectories : DataFrame
        Columns ``vehicle``, ``time``, ``position`` (metres) and ``lane``.
    overtake : Series
        A row of ``recognizer.find``.

    Returns
    -------
    Axes
        The axes that were drawn on.
    """
    start, end = parse_times([overtake["start"], overtake["end"]])[0]
    both = trajectories[trajectories["vehicle"].isin([overtake["A"], overtake["B"]])]
    windows, table = recognizer.classify_pairs(recognizer.classify_vehicles(both))
    middles = windows.slots * windows.step + windows.length // 2
    shown = (windows.objects["A"] == overtake["A"]).to_numpy() & (
        (middles >= start - CONTEXT_SECONDS * SECOND) & (middles <= end + CONTEXT_SECONDS * SECOND)
    )
    lead, offset = windows["lead"][shown], windows["lane offset"][shown]
    a, b = windows.objects[shown].iloc[0]  # a row of numbers would have made the names floats
    nodes, middle = table["node"][shown].tolist(), lead.shape[1] // 2

    road, steps, graph = create_panels(3, size=(8, 2.6), height_ratios=[2, 2, 3.5])
    road.axhspan(-0.5, 1.5, color="0.94")
    road.axhline(0.5, color="white", linestyle="--", linewidth=2)
    road.plot(0, 0, "s", color=ORANGE, markersize=11, label=f"B: {escape_label(b)}")
    road.plot(lead[:, middle], offset[:, middle], ">-", color=BLUE, label=f"A: {escape_label(a)}")
    for x, y, node in zip(lead[:, middle], offset[:, middle], nodes, strict=True):
        if node in PAIR_NODES:
            road.annotate(str(node), (x, y), (0, 6), textcoords="offset points", ha="center")
    road.set_yticks([0, 1], ["B's lane", "to its left"])
    road.set_xlabel("A's lead over B (m), with the node of each window")
    road.legend(loc="lower right", bbox_to_anchor=(1, 1), ncols=2)
    plot_path(OVERTAKING, windows.clock.to_index(middles[shown]), nodes, ax=steps)
    return plot_overtaking_graph(nodes, ax=graph)
