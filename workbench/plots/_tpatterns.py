"""Plots of one T-pattern: its tree over its occurrences, its lags, and its uniformity."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.dates import date2num
from scipy.special import ndtr

from workbench.plots._style import (
    BLUE,
    GREY,
    ORANGE,
    RED,
    apply_style,
    draw_message,
    escape_label,
    format_duration_axis,
    format_p_value,
    format_time_axis,
    get_axes,
    set_tick_labels,
)
from workbench.utils._clock import format_seconds
from workbench.utils._typing import Floats

MAX_EVENT_TICKS, MAX_JOINED, MAX_CASE_LINES = 300, 40, 200


@apply_style
def plot_tree(
    names: Sequence[str],
    links: Sequence[tuple[int, str | tuple[float, float]]],
    events: Sequence[Any],
    occurrences: Sequence[Any],
    *,
    counts: Sequence[int] | None = None,
    p_values: Sequence[float] | None = None,
    case_boundaries: Any = None,
    ax: Axes | None = None,
) -> Axes:
    """Plot a T-pattern's occurrences over time, with its tree beside them.

    A row with more than 300 events is drawn as a histogram, and at most 40 occurrences are joined.

    Parameters
    ----------
    names : sequence of str
        The label of each row.
    links : sequence
        For each link, in the order of creation: the index of the row before it, and its critical
        interval as text or as ``(d1, d2)`` in seconds.
    events : sequence
        For each row, the times of every event of its type.
    occurrences : sequence
        For each row, the times of the events inside the pattern.
    counts : sequence of int, default None
        The number of occurrences of the subtree that each link completes.
    p_values : sequence of float, default None
        The p-value of each link.
    case_boundaries : Index, default None
        The times at which cases begin. More than 200 are drawn as ticks under the rows.
    ax : Axes, default None
        The axes to draw on. A new figure is created if ``None``.

    Returns
    -------
    Axes
        The axes that were drawn on.
    """
    ax = get_axes(ax, 9 + 0.6 * len(links), 1.5 + 0.65 * len(names))
    all_times = [_to_numbers(times) for times in events]
    matched = np.array([_to_numbers(times) for times in occurrences])
    edges = np.histogram_bin_edges(np.concatenate(all_times), 120)
    for row, (times, matched_times) in enumerate(zip(all_times, matched, strict=True)):
        peak = np.histogram(times, edges)[0].max()
        for values, colour in ((times, GREY), (matched_times, BLUE)):
            if len(times) <= MAX_EVENT_TICKS:
                ax.plot(values, np.full(len(values), row), "|", color=colour, markersize=9)
            else:
                tops = row - 0.45 * np.histogram(values, edges)[0] / peak
                ax.stairs(tops, edges, baseline=row, fill=True, color=colour, alpha=0.6)
    count = matched.shape[1]
    joined = matched[:, np.linspace(0, count - 1, min(count, MAX_JOINED)).astype(int)]
    ax.plot(joined, range(len(names)), ".-", color=BLUE, linewidth=0.6, markersize=3)
    title = f"{count:,} occurrences in blue, among all events in grey"
    title += f"; {MAX_JOINED} are joined" * (count > MAX_JOINED)
    if case_boundaries is not None and len(case_boundaries) > 1:
        top = 1 if len(case_boundaries) <= MAX_CASE_LINES else 0.03
        style: Any = {"color": ORANGE, "linewidth": 0.5, "alpha": 0.6, "zorder": 0}
        ax.vlines(_to_numbers(case_boundaries), 0, top, transform=ax.get_xaxis_transform(), **style)
        title += "; cases start at orange"
    set_tick_labels(ax.yaxis, names)
    format_time_axis(ax, occurrences[0])
    ax.set(ylim=(len(names) - 0.5, -0.6))
    ax.set_title(title, size=9)
    lines = [[text if isinstance(text, str) else format_seconds(*text)] for _, text in links]
    for index, label in enumerate(lines):
        label += [] if counts is None else [f"n = {counts[index]:,}"]
        label += [] if p_values is None else [format_p_value(p_values[index])]
    _draw_tree(ax, [row for row, _ in links], ["\n".join(label) for label in lines])
    for _ in range(2):  # the tree scales with the axes, so fitting it takes several layout passes
        ax.figure.canvas.draw()
    return ax


def _to_numbers(times: Any) -> Floats:
    """Convert datetimes or seconds to axis coordinates."""
    if times.dtype.kind == "M":
        return np.asarray(date2num(times.to_numpy("M8[us]")))
    return np.asarray(times, float)


def _draw_tree(ax: Axes, link_rows: list[int], labels: list[str]) -> None:
    """Draw a dendrogram to the right of ``ax``, with a label at each link."""
    tree = ax.inset_axes((1.01, 0, min(1.2, 0.04 + 0.14 * len(labels)), 1))
    tips = {row: (0.0, float(row)) for row in range(len(labels) + 1)}
    for link_row, label in zip(link_rows, labels, strict=True):
        left = max(row for row in tips if row <= link_row)
        (x0, y0), (x1, y1) = tips[left], tips.pop(link_row + 1)
        depth = max(x0, x1) + 1 if max(x0, x1) else 0.3
        tree.plot([x0, depth, depth, x1], [y0, y0, y1, y1], color=BLUE, linewidth=1)
        tips[left] = depth, (y0 + y1) / 2
        # The label is above the branch that continues to the parent link.
        tree.annotate(label, tips[left], (3, 2), textcoords="offset points", size=7)
    tree.set(ylim=ax.get_ylim(), xlim=(0, tips[0][0] + 1))
    tree.set_axis_off()


@apply_style
def plot_lags(
    lags: Floats,
    title: str,
    interval: tuple[float, float] | None = None,
    fit: Floats | None = None,
    *,
    step: float = 0,
    log_scale: bool = False,
    ax: Axes | None = None,
) -> Axes:
    """Plot a histogram of lags.

    Parameters
    ----------
    lags : ndarray
        The lags, in seconds.
    title : str
        The title of the plot.
    interval : tuple, default None
        The critical interval, in seconds.
    fit : ndarray of shape (2, 3), default None
        The weight, mean and standard deviation of each Gaussian.
    step : float, default 0
        The resolution of the clock, in seconds.
    log_scale : bool, default False
        Use a logarithmic lag axis.
    ax : Axes, default None
        The axes to draw on. A new figure is created if ``None``.

    Returns
    -------
    Axes
        The axes that were drawn on.
    """
    ax = get_axes(ax)
    if not len(lags) or not lags.max():
        return draw_message(
            ax, "The events coincide." if len(lags) else "No lag is within the horizon."
        )
    if log_scale:
        lags = lags[lags > 0]
        edges = np.geomspace(0.9 * lags.min(), 1.1 * lags.max(), 60)
    else:
        top = min(lags.max(), max(6 * interval[1], 20 * step)) if interval else lags.max()
        width = np.ceil(top / 80 / step) * step if step else top / 80  # whole steps of the clock
        edges = np.arange(0, top + 2 * width, width) - step / 2
    ax.stairs(np.histogram(lags, edges)[0], edges, fill=True, color=BLUE, label="lags")
    if interval:
        ax.axvspan(*interval, color=ORANGE, alpha=0.3, zorder=0, label="critical interval")
    if fit is not None:
        below = fit[:, 0] @ ndtr((edges - fit[:, 1:2]) / fit[:, 2:3])
        centres = (edges[1:] + edges[:-1]) / 2
        ax.plot(centres, len(lags) * np.diff(below), color=RED, linewidth=1, label="two Gaussians")
    ax.set(ylabel="count", title=escape_label(title))
    ax.set_xscale("log" if log_scale else "linear")
    format_duration_axis(ax, "lag to the next such event", log_scale=log_scale)
    ax.legend()
    return ax


@apply_style
def plot_uniformity(ratios: Floats, p_value: float, title: str, *, ax: Axes | None = None) -> Axes:
    """Plot the ratios that are uniform under independence (the paper's Figure 1).

    Parameters
    ----------
    ratios : ndarray
        Each lag divided by the interval between the surrounding target events.
    p_value : float
        The p-value of the Kolmogorov-Smirnov test.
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
    if not len(ratios):
        return draw_message(ax, "No event falls between two of the other kind.")
    shares, edges = np.histogram(ratios, 20, (0, 1))
    ax.stairs(shares / len(ratios), edges, fill=True, color=GREY, label="histogram")
    ax.ecdf(ratios, color=BLUE, label="cumulative")
    ax.plot([0, 1], [0, 1], "--", color=RED, label="cumulative if independent")
    ax.set(xlabel="lag to the next B, over the B-interval", ylabel="share")
    ax.set_title(f"{escape_label(title)}: Kolmogorov-Smirnov {format_p_value(p_value)}")
    ax.legend()
    return ax


@apply_style
def plot_peaks(peaks: Any, *, ax: Axes | None = None) -> Axes:
    """Plot one Gaussian for each row (the paper's Figure 4).

    Parameters
    ----------
    peaks : DataFrame
        Columns ``weight``, ``mean`` and ``deviation``, in seconds.
    ax : Axes, default None
        The axes to draw on. A new figure is created if ``None``.

    Returns
    -------
    Axes
        The axes that were drawn on.
    """
    ax = get_axes(ax)
    if peaks.empty:
        return draw_message(ax, "There are no peaks.")
    lags = np.linspace(0, (peaks["mean"] + 3 * peaks["deviation"]).max(), 600)
    for name, weight, mean, deviation in peaks.itertuples():
        density = np.exp(-(((lags - mean) / deviation) ** 2) / 2) / (deviation * np.sqrt(2 * np.pi))
        ax.plot(lags, weight * density, label=escape_label(name))
    ax.set(xlabel="lag (s)", ylabel="density (1/s)")
    ax.legend()
    return ax
