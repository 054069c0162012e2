"""The concepts of one vehicle: the ten nodes of the paper's Figure 1, and those below them.

The only sensors are ``position`` and ``lane``, so that any table of trajectories can be read.
"""

from typing import Any

import numpy as np
import pandas as pd

from workbench.behaviour.actions import above, falls, rises
from workbench.behaviour.concepts import YES, Concept, answer
from workbench.behaviour.graph import paths_of
from workbench.behaviour.temporal import Pattern, before, mostly, occurs, sensory, summarize_sensor
from workbench.behaviour.windows import Windows

LENGTH, STEP, EVERY = 4, 2, 0.5  # seconds
MIN_ACCELERATION = 0.4  # m/s²: the minimum acceleration that counts as one

SPEEDS = UP, STABLE, DOWN = "accelerating", "stable speed", "decelerating"
LANE_STATES = RIGHT, TO_LEFT, TO_RIGHT, LEFT = (
    "right lane",
    "to the left",
    "to the right",
    "left lane",
)
# The figure has no node for decelerating to the left or accelerating to the right.
ABSENT = {TO_LEFT: DOWN, TO_RIGHT: UP}
NODES = {f"{s}, {p}": (s, p) for p in LANE_STATES for s in SPEEDS if ABSENT.get(p) != s}


def list_nodes(*lane_states: str) -> list[str]:
    """List the nodes in these lane states, at any speed."""
    return [node for node, (_, lane_state) in NODES.items() if lane_state in lane_states]


def cut_vehicle_windows(
    trajectories: Any, sensors: tuple[str, ...] = ("position", "lane")
) -> Windows:
    """Windows over a table of ``vehicle``, ``time``, ``position`` (metres) and ``lane``."""
    if absent := [name for name in ("vehicle", "time", *sensors) if name not in trajectories]:
        raise ValueError(
            f"The trajectories lack {absent}. read_trajectories gives the right table."
        )
    table = trajectories[["vehicle", "time", *sensors]]
    if table[["position", "lane"]].isna().any(axis=None) or (table["lane"].astype(float) % 1).any():
        raise ValueError("Each row needs a position, and a whole number as its lane.")
    table = table.astype({"position": float, "lane": np.int16})
    table = table.sort_values("time", kind="stable")
    lanes = table.groupby("vehicle", observed=True)["lane"]
    earlier, later = lanes.shift(1), lanes.shift(-1)
    # Nobody visits a lane for one reading, so that is a misreading.
    table["lane"] = np.where(earlier == later, later, table["lane"]).astype(np.int16)
    return Windows.cut(table, LENGTH, STEP, by="vehicle", every=EVERY)


def compute_true_paths(exact: pd.DataFrame) -> list[list[Any]]:
    """Compute each vehicle's true nodes.

    Parameters
    ----------
    exact : DataFrame
        The exact trajectories.

    Returns
    -------
    list of list
        The paths.
    """
    windows = cut_vehicle_windows(exact)
    return paths_of(windows, label_vehicles(windows)[list(NODES)].eq(YES).idxmax(axis=1))


def _build_shift_pattern(instants: int) -> Pattern:
    """The lane at the window's end less that at its start, each a mean over some instants."""

    def compute_values(windows: Windows) -> Any:
        lane = windows["lane"]
        return (lane[:, -instants:].sum(axis=1) - lane[:, :instants].sum(axis=1)) / instants

    return Pattern(f"lane shift over {instants} readings", compute_values)


def build_vehicle_concepts() -> list[Concept]:
    """Speed and lane state are learnt from patterns, and each node from those."""
    up, down, on_left = rises("lane"), falls("lane"), above("lane", 0)
    moves = [
        _build_shift_pattern(1),
        _build_shift_pattern(2),
        _build_shift_pattern(4),
        occurs(up),
        occurs(down),
        before(up, down),
    ]
    return [
        *(Concept(speed, sensory("position", "curvature")) for speed in SPEEDS),
        *(Concept(way, moves) for way in (TO_LEFT, TO_RIGHT)),
        *(Concept(lane, [mostly(on_left)], [TO_LEFT, TO_RIGHT]) for lane in (RIGHT, LEFT)),
        *(Concept(node, below=[*SPEEDS, *LANE_STATES]) for node in NODES),
    ]


def label_vehicles(exact: Windows) -> Any:
    """The true answers, from exact positions and lanes. A node concerns only its own index."""
    acceleration, move = (
        summarize_sensor("position", "curvature", exact),
        summarize_sensor("lane", "change", exact),
    )
    on_left = exact["lane"][:, 0] > 0
    facts = {
        UP: acceleration > MIN_ACCELERATION,
        STABLE: np.abs(acceleration) <= MIN_ACCELERATION,
        DOWN: acceleration < -MIN_ACCELERATION,
        RIGHT: (move == 0) & ~on_left,
        TO_LEFT: move > 0,
        TO_RIGHT: move < 0,
        LEFT: (move == 0) & on_left,
    }
    answers = {name: answer(holds) for name, holds in facts.items()}
    for node, (speed, lane_state) in NODES.items():
        stands_in = facts[ABSENT[lane_state]] if speed == STABLE and lane_state in ABSENT else False
        answers[node] = answer(facts[speed] | stands_in, concerns=facts[lane_state])
    return pd.DataFrame(answers)
