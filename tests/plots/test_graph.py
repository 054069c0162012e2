from itertools import combinations

import numpy as np
import pandas as pd
import pytest

from workbench.plots._graph import compute_layout, plot_graph

RING = pd.DataFrame({"source": list("abcdef"), "target": list("bcdefa"), "weight": 1.0})


def test_ring_is_laid_out_as_a_ring():
    at = compute_layout(RING)
    radii = np.hypot(*(at - at.mean()).to_numpy().T)
    assert radii == pytest.approx(radii[0], rel=0.01)


def test_heavier_edges_are_shorter_and_no_two_nodes_coincide():
    star = pd.DataFrame({"source": "hub", "target": list("abcd"), "weight": [100, 1, 1, 1]})
    at = compute_layout(star, nodes=["alone", "apart"])
    reach = np.hypot(*(at - at.loc["hub"]).to_numpy().T)
    assert pd.Series(reach, at.index).drop("hub").idxmin() == "a"
    assert not at.round(1).duplicated().any()


@pytest.mark.parametrize("colour", [None, {"a": 0.5, "b": 1.0}, {"a": "$x_$", "b": "_hall"}])
def test_nodes_without_a_position_are_counted(colour):
    ax = plot_graph(RING, {"a": (0, 0), "b": (1, 0), "c": (1, 1)}, colour=colour)
    ax.figure.canvas.draw()
    assert len(ax.collections[0].get_segments()) == 2
    assert ax.texts[-1].get_text().endswith("position: 3")


def test_empty_graph_shows_a_message():
    assert "no sensors" in plot_graph(RING[:0]).texts[0].get_text()
    assert len(plot_graph(RING[:0], nodes=["a"]).texts) == 1


def test_directed_graph_has_arrows_and_labels_that_do_not_overlap():
    names = [f"a long sensor name {index}" for index in range(9)]
    edges = pd.DataFrame({"source": names, "target": names[1:] + names[:1], "lag": 150.0})
    edges = pd.concat([edges, edges.assign(source=names[0], lag=0.25)[1:-1]])
    ax = plot_graph(edges, directed=True, edge_label="lag")
    ax.figure.canvas.draw()
    assert len(ax.patches) == len(edges)
    assert {"2.5 min", "250 ms", *names} == {text.get_text() for text in ax.texts}
    boxes = [text.get_window_extent() for text in ax.texts]
    assert not any(a.overlaps(b) for a, b in combinations(boxes, 2))
