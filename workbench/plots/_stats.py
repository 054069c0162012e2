"""Plots of the comparisons between groups and with surrogates."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from workbench.plots._style import (
    BLUE,
    GREY,
    apply_style,
    draw_message,
    escape_label,
    get_axes,
)

LABEL_WIDTH = 55  # characters


@apply_style
def plot_group_differences(
    table: Any,
    label: str = "difference",
    *,
    alpha: float = 0.05,
    ax: Axes | None = None,
) -> Axes:
    """Draw a forest plot: each pattern's difference between groups, with its interval.

    Parameters
    ----------
    table : DataFrame
        Columns ``pattern`` (text), ``difference``, ``ci_low``, ``ci_high`` and ``p_value``, and
        optionally the ``group`` that differs.
    label : str, default "difference"
        The label of the x axis.
    alpha : float, default 0.05
        A marker is filled if its ``p_value`` is at most this.
    ax : Axes, default None
        The axes to draw on. A new figure is created if ``None``.

    Returns
    -------
    Axes
        The axes that were drawn on.
    """
    names = table["pattern"]
    if "group" in table:
        names = [f"{name} [{group}]" for name, group in zip(names, table["group"], strict=True)]
    labels = [escape_label(name, LABEL_WIDTH) for name in names]
    heights = np.array([text.count("\n") + 1.7 for text in labels])  # in lines of text
    ax = get_axes(ax, 8.5, 1.1 + 0.15 * heights.sum())
    if table.empty:
        return draw_message(ax, "No patterns were found.")
    centers, is_significant = heights.cumsum() - heights / 2, table["p_value"] <= alpha
    colours = np.where(is_significant, BLUE, GREY).tolist()
    ax.axvline(0, color="black", linewidth=0.8)
    ax.hlines(centers, table["ci_low"], table["ci_high"], colors=colours)
    fills = np.where(is_significant, BLUE, "white").tolist()
    ax.scatter(table["difference"], centers, 28, facecolors=fills, edgecolors=colours, zorder=3)
    ax.set_yticks(centers, labels)
    ax.set(xlabel=f"{escape_label(label)}\nwith 95% interval", ylim=(heights.sum(), 0))
    right = ax.secondary_yaxis("right")
    right.set_yticks(centers, [f"{p_value:.2g}" for p_value in table["p_value"]])
    right.set_ylabel(
        f"corrected p-value (filled: ≤ {alpha:g})" if len(table) > 7 else "corrected p"
    )
    for side, axes in (("left", ax), ("right", right)):
        axes.spines[side].set_visible(False)
        axes.tick_params(axis="y", length=0)
    return ax


@apply_style
def plot_surrogate_counts(table: Any, label: str = "surrogates", *, ax: Axes | None = None) -> Axes:
    """Plot the number of patterns of each length in a real log and in its surrogates.

    Parameters
    ----------
    table : DataFrame
        Columns ``length``, ``real``, ``surrogate_mean``, ``surrogate_min`` and ``surrogate_max``.
    label : str, default "surrogates"
        The name of the surrogates in the legend.
    ax : Axes, default None
        The axes to draw on. A new figure is created if ``None``.

    Returns
    -------
    Axes
        The axes that were drawn on.
    """
    ax = get_axes(ax, 6)
    if table.empty:
        return draw_message(ax, "No patterns were found.")
    lengths, means = table["length"], table["surrogate_mean"]
    errors = [means - table["surrogate_min"], table["surrogate_max"] - means]
    bars = ax.bar(lengths - 0.2, table["real"], 0.4, color=BLUE, label="real log")
    label = f"{escape_label(label)}: mean and range"
    ax.bar(lengths + 0.2, means, 0.4, color=GREY, yerr=errors, capsize=3, label=label)
    if len(table) <= 12:
        ax.bar_label(bars, fmt="{:,.0f}", padding=2)
    for axis in (ax.xaxis, ax.yaxis):
        axis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    ax.set(xlabel="pattern length (events)", ylabel="number of patterns")
    ax.set_xlim(lengths.min() - 0.9, lengths.max() + 0.9)
    ax.margins(y=0.08)
    ax.legend(loc="lower center", bbox_to_anchor=(0.5, 1), ncols=2)
    return ax
