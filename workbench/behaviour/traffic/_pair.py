"""The concepts of two vehicles, A and B, and the graph of overtaking: the paper's Figure 2.

"The right lane" is B's lane, so the graph serves any two neighbouring lanes.
"""

from typing import Any

import numpy as np
import pandas as pd

from workbench.behaviour.actions import above, below, equals
from workbench.behaviour.concepts import Concept, answer
from workbench.behaviour.graph import BehaviouralGraph
from workbench.behaviour.temporal import (
    Pattern,
    at_end,
    at_start,
    before,
    mostly,
    occurs,
    summarize_sensor,
    throughout,
)
from workbench.behaviour.traffic._vehicle import TO_LEFT, TO_RIGHT, list_nodes
from workbench.behaviour.windows import Windows
from workbench.utils._arrays import concatenate_ranges

MAX_PAIR_DISTANCE = 100  # metres within which two vehicles are a pair

PAIR_NODES = {
    1: "A is behind B on the right lane",
    2: "A is changing to the left lane",
    3: "A is moving back, still behind B",
    4: "A is passing B on the left lane",
    5: "A is changing to the right lane",
    6: "A is before B on the right lane",
}
# The paper's seventh edge is lost. We take 4 → 3: giving up from the left lane.
OVERTAKING = BehaviouralGraph(
    [(1, 2, 3, 1), (2, 4, 5, 6), (4, 3)], through=[2, 4, {5, 6}], name="A overtakes B"
)
RELATIONS = {
    "lead": lambda a, b: a["position"] - b["position"],
    "lane offset": lambda a, b: a["lane"] - b["lane"],
}
BEHIND, SAME_LANE, BESIDE = "A is behind B", "A is in B's lane", "A is left of B"
GOES_LEFT, GOES_RIGHT, B_STAYS = "A moves left", "A moves right", "B keeps its lane"


def find_near_pairs(windows: Windows) -> Any:
    """Find the ordered pairs ``A``, ``B`` that come within ``MAX_PAIR_DISTANCE``."""
    position = summarize_sensor("position", "mean", windows)
    # Complex numbers sort by their real part first: by time, then by position.
    keys = windows.slots + 1j * position
    order = np.argsort(keys)
    following = np.arange(1, len(order) + 1)
    counts = np.searchsorted(keys[order], keys[order] + 1j * MAX_PAIR_DISTANCE, "right") - following
    rear, front = order.repeat(counts), order[concatenate_ranges(following, counts)]
    names = windows.objects["vehicle"].array
    pairs = pd.DataFrame({"A": names[np.r_[rear, front]], "B": names[np.r_[front, rear]]})
    return pairs.drop_duplicates(ignore_index=True)


def build_pair_concepts() -> list[Concept]:
    """Local and sequential patterns only: of the two paths, and of the relations."""
    moves = {
        (who, way): equals(who, *list_nodes(way)).with_name(f"{who} goes {way}")
        for who in "AB"
        for way in (TO_LEFT, TO_RIGHT)
    }
    paths = {
        who: [at(moves[who, way]) for way in (TO_LEFT, TO_RIGHT) for at in (at_start, at_end)]
        for who in "AB"
    }
    level, beside = equals("lane offset", 0), above("lane offset", 0)
    lanes = [at(action) for action in (level, beside) for at in (at_start, at_end, mostly, occurs)]
    lanes += [before(level, beside), throughout(level)]
    trailing = below("lead", 0)
    lower = [
        Concept(BEHIND, [at_start(trailing), mostly(trailing), at_end(trailing)]),
        Concept(SAME_LANE, [*lanes, *paths["A"]]),
        Concept(BESIDE, [*lanes, *paths["A"]]),
        Concept(GOES_LEFT, paths["A"]),
        Concept(GOES_RIGHT, paths["A"]),
        Concept(B_STAYS, paths["B"]),
    ]
    # These settle the windows in which a lane change is too near the edge to show in A's path.
    sides = [at_start(beside), mostly(beside), at_end(beside)]
    return [*lower, *(Concept(node, sides, [c.name for c in lower]) for node in PAIR_NODES)]


def build_early_indicators() -> list[Pattern]:
    """Patterns for elimination rules to choose from: can A still get past B in time?"""

    def build_approach_pattern(seconds: int, metres: int) -> Pattern:
        def compute_values(pairs: Windows) -> Any:
            gain = seconds * summarize_sensor("lead", "slope", pairs).clip(0)
            return summarize_sensor("lead", "mean", pairs) + gain > -metres

        return Pattern(f"A will be within {metres} m of B in {seconds} s", compute_values)

    def build_speed_pattern(speed: int) -> Pattern:
        name = f"A's speed less B's is above {speed} m/s"
        return Pattern(name, lambda pairs: summarize_sensor("lead", "slope", pairs) > speed)

    return [
        *(
            mostly(below("lead", -metres).with_name(f"A is over {metres} m behind"))
            for metres in (50, 100, 200)
        ),
        *(build_speed_pattern(speed) for speed in (-1, 1, 3)),
        *(build_approach_pattern(*reach) for reach in ((10, 50), (20, 50), (40, 50), (30, 100))),
    ]


def label_pairs(a: Windows, b: Windows) -> Any:
    """The true answers, computed from exact positions and lanes.

    No node concerns a B that moves, unless A leaves or enters B's lane in the same window.
    """
    offset, move = RELATIONS["lane offset"](a, b), summarize_sensor("lane", "change", a)
    behind = RELATIONS["lead"](a, b).mean(axis=1) < 0
    level, beside = (offset == 0).any(axis=1), (offset > 0).any(axis=1)
    stays = summarize_sensor("lane", "change", b) == 0
    facts = {
        BEHIND: behind,
        SAME_LANE: level,
        BESIDE: beside,
        GOES_LEFT: move > 0,
        GOES_RIGHT: move < 0,
        B_STAYS: stays,
    }
    nodes = {
        1: (move == 0) & level & behind,
        2: (move > 0) & beside & behind,
        3: (move < 0) & beside & behind,
        4: (move == 0) & beside,
        5: (move < 0) & beside & ~behind,
        6: (move == 0) & level & ~behind,
    }
    return pd.DataFrame(
        {name: answer(holds) for name, holds in facts.items()}
        | {
            node: answer(holds, concerns=stays | (level & (move != 0)))
            for node, holds in nodes.items()
        }
    )
