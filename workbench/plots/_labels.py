"""Position text labels so that they do not overlap each other, the nodes or the edges.

Labels are assigned greedily: each takes the candidate position with the smallest overlap.
"""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.text import Annotation

from workbench.utils._typing import Floats

DIRECTIONS = np.array([(1, 1), (1, -1), (-1, 1), (-1, -1), (0, 1), (0, -1), (1, 0), (-1, 0)])
DISTANCES = (4, 12, 22)  # points between a node and its label
OBSTACLE_COST = 12  # square points of overlap that one obstacle point counts as


class LabelLayout:
    """The space that is occupied in an axes, in points. ``obstacles`` are in data coordinates."""

    def __init__(self, ax: Axes, obstacles: Floats) -> None:
        figure = ax.get_figure(root=True)
        assert figure is not None
        figure.draw_without_rendering()  # fixes the axes' size and limits
        self._ax, self._scale = ax, 72 / figure.dpi
        self._obstacles = self._to_points(obstacles)
        self._boxes = np.empty((0, 2, 2))  # (labels, lower and upper corner, x and y)

    def _to_points(self, coordinates: Floats) -> Floats:
        return np.asarray(self._ax.transData.transform(coordinates) * self._scale)

    def _choose_centre(self, centres: Floats, half_size: Floats, obstacle_cost: float) -> int:
        """Return the index of the centre with the least overlap, and occupy its box."""
        low, high = (centres - half_size)[:, None], (centres + half_size)[:, None]
        extents = np.minimum(high, self._boxes[:, 1]) - np.maximum(low, self._boxes[:, 0])
        covered = ((self._obstacles > low) & (self._obstacles < high)).all(axis=2).sum(axis=1)
        costs = 4 * extents.clip(0).prod(axis=2).sum(axis=1) + obstacle_cost * covered
        best = int((costs + np.arange(len(centres))).argmin())
        self._boxes = np.append(self._boxes, [[low[best, 0], high[best, 0]]], axis=0)
        return best

    def _create_label(self, text: str, point: Floats, size: float) -> tuple[Annotation, Floats]:
        label = self._ax.annotate(
            text, tuple(point), (0, 0), textcoords="offset points", ha="center", va="center"
        )
        label.set(size=size, annotation_clip=False, in_layout=False)
        return label, np.array(label.get_window_extent().size) * self._scale / 2 + 1

    def add_node_label(self, text: str, point: Floats) -> None:
        """Write ``text`` beside ``point``."""
        label, half_size = self._create_label(text, point, 8)
        offsets = np.concatenate([DIRECTIONS * (half_size + distance) for distance in DISTANCES])
        best = self._choose_centre(self._to_points(point) + offsets, half_size, OBSTACLE_COST)
        label.set_position(tuple(offsets[best]))

    def add_edge_label(self, text: str, points: Sequence[Floats] | Floats) -> None:
        """Write ``text`` on or beside one of an edge's ``points``, the first if it is free."""
        label, half_size = self._create_label(text, points[0], 6.5)
        offsets = np.vstack([[0, 0], DIRECTIONS[4:] * half_size])
        centres = offsets[:, None] + self._to_points(np.asarray(points))
        best = self._choose_centre(centres.reshape(-1, 2), half_size, 1)
        label.xy = tuple(points[best % len(points)])
        box = {"boxstyle": "round,pad=0.1", "fc": "white", "ec": "none", "alpha": 0.85}
        label.set(position=tuple(offsets[best // len(points)]), color="0.25", bbox=box)
