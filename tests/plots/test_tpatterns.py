import numpy as np
import pandas as pd

from workbench.plots import plot_counts, plot_tree


def test_tree_labels_its_links_and_joins_a_sample_of_many_occurrences():
    times = [pd.Index(np.arange(5000.0) + lag) for lag in (0, 0.1, 0.3)]
    links = [(0, (0, 0.2)), (1, (60, 5520))]
    ax = plot_tree("abc", links, times, times, counts=[6000, 5000], p_values=[0.0, 0.012])
    assert [text.get_text() for text in ax.child_axes[0].texts] == [
        "0–200 ms\nn = 6,000\np < 1e-300",
        "1–92 min\nn = 5,000\np = 0.012",
    ]
    assert len(ax.lines) == 40
    ax.figure.canvas.draw()
    assert ax.child_axes[0].texts[-1].get_window_extent().x1 <= ax.figure.bbox.x1


def test_long_patterns_that_differ_at_the_end_have_different_labels():
    patterns = [" → ".join(["ER Registration"] * 8 + [last]) for last in ("CRP", "Release A")]
    ax = plot_counts(pd.DataFrame({"pattern": patterns, "count": 1}), "", "sequences")
    assert [label.get_text().replace("\n", " ") for label in ax.get_yticklabels()] == patterns
