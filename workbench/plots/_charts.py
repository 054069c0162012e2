"""General charts of a DataFrame: bars, lines, heat maps, and the metrics of a sweep."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from workbench.plots._style import (
    apply_style,
    create_panels,
    draw_message,
    escape_label,
    get_axes,
    set_tick_labels,
)
from workbench.utils._typing import Array

MAX_LABELS = 8
MAX_ANNOTATED_CELLS = 30  # along each axis of a heat map
SHARE_LABELS = ("accuracy", "precision", "recall", "f1")


@apply_style
def plot_bars(table: Any, label: str, *, errors: Any = None, ax: Axes | None = None) -> Axes:
    """Plot a group of bars for each row, with a colour for each column.

    Parameters
    ----------
    table : DataFrame
        The values. The names of its index and columns label the axes.
    label : str
        The label of the values. For accuracy, precision, recall or F1 the axis runs from 0 to 1.
    errors : DataFrame, default None
        The half-lengths of error bars, in the shape of ``table``.
    ax : Axes, default None
        The axes to draw on. A new figure is created if ``None``.

    Returns
    -------
    Axes
        The axes that were drawn on.
    """
    ax = get_axes(ax)
    width = 0.8 / table.shape[1]
    for index, (name, heights) in enumerate(table.items()):
        centres = np.arange(len(table)) - 0.4 + width * (index + 0.5)
        spread = None if errors is None else errors[name]
        ax.bar(centres, heights, width, yerr=spread, label=escape_label(name))
    set_tick_labels(ax.xaxis, table.index)
    ax.set(xlabel=escape_label(table.index.name or ""), ylabel=label)
    if label.lower() in SHARE_LABELS and not (table > 1).any(axis=None):
        ax.set_ylim(0, 1)  # an error bar can exceed the range of a share
    ax.legend()
    return ax


MARKERS = "osD^v<>P"


@apply_style
def plot_lines(table: Any, label: str, *, title: str = "", ax: Axes | None = None) -> Axes:
    """Plot each column against the index.

    Parameters
    ----------
    table : DataFrame
        The values. The names of its index and columns label the axes.
    label : str
        The label of the values.
    title : str, default ""
        The title of the plot.
    ax : Axes, default None
        The axes to draw on. A new figure is created if ``None``.

    Returns
    -------
    Axes
        The axes that were drawn on.
    """
    ax = get_axes(ax)
    if table.empty:
        return draw_message(
            ax, f"No values of {label}{f' for {escape_label(title)}' if title else ''}."
        )
    for index, (name, values) in enumerate(table.items()):
        marker = MARKERS[index % len(MARKERS)] if len(table) < 50 else None
        ax.plot(table.index, values, marker=marker, markersize=4, label=escape_label(name))
    ax.set(xlabel=escape_label(table.index.name or ""), ylabel=label, title=escape_label(title))
    ax.update_datalim([(table.index[0], 0)])  # the y axis takes in 0
    ax.autoscale_view()
    ax.legend()
    return ax


def plot_confusion(truth: Array, predicted: Array, *, ax: Axes | None = None) -> Axes:
    """Plot a confusion matrix.

    Parameters
    ----------
    truth : ndarray
        The true labels.
    predicted : ndarray
        The predicted labels.
    ax : Axes, default None
        The axes to draw on. A new figure is created if ``None``.

    Returns
    -------
    Axes
        The axes that were drawn on.
    """
    names: Any = sorted({*truth, *predicted})
    table = pd.crosstab(truth, predicted).reindex(index=names, columns=names, fill_value=0)
    return plot_matrix(table.rename_axis(index="true", columns="predicted"), "activities", ax=ax)


@apply_style
def plot_matrix(table: Any, label: str, *, digits: int = 0, ax: Axes | None = None) -> Axes:
    """Plot a table as a heat map.

    Parameters
    ----------
    table : DataFrame
        The values. The names of its index and columns label the axes.
    label : str
        The label of the values.
    digits : int, default 0
        The number of decimal places to display.
    ax : Axes, default None
        The axes to draw on. A new figure is created if ``None``.

    Returns
    -------
    Axes
        The axes that were drawn on.
    """
    ax = get_axes(ax, 3.5 + 0.3 * table.shape[1], 2.2 + 0.3 * table.shape[0])
    return _draw_heat_map(
        ax, table, label, lambda value: f"{value:.{digits}f}" if round(value, digits) else "", 0
    )


def _draw_heat_map(
    ax: Axes, table: Any, label: str, format_value: Callable[[float], str], minimum: float | None
) -> Axes:
    """Draw annotated cells. Missing values are grey, and negative ones make the scale diverge."""
    values = table.to_numpy(float)
    finite_values = values[np.isfinite(values)]
    colour_map, maximum = "Blues", None
    if (finite_values < 0).any():
        colour_map, maximum = "RdBu", np.abs(finite_values).max()
        minimum = -maximum
    elif np.unique(finite_values).size == 1:  # matplotlib would centre the scale on the value
        minimum, maximum = 0, finite_values[0] or 1
    colours = colormaps[colour_map].with_extremes(bad="0.8")
    image = ax.imshow(values, colours, vmin=minimum, vmax=maximum)
    ax.figure.colorbar(image, ax=ax, label=label, shrink=0.7)
    set_tick_labels(ax.xaxis, table.columns, rotation=45, ha="right", rotation_mode="anchor")
    set_tick_labels(ax.yaxis, table.index)
    ax.set(
        xlabel=escape_label(table.columns.name or ""), ylabel=escape_label(table.index.name or "")
    )
    is_annotated = np.isfinite(values) & (max(table.shape) <= MAX_ANNOTATED_CELLS)
    luminance = image.to_rgba(values)[..., :3] @ [0.3, 0.59, 0.11]
    for row, column in np.argwhere(is_annotated):
        if text := format_value(values[row, column]):
            colour = "white" if luminance[row, column] < 0.5 else "black"
            ax.text(column, row, text, ha="center", va="center", color=colour, size=7)
    return ax


@apply_style
def plot_sweep_heat_map(table: Any, metric: str, row_name: str, column_name: str) -> Axes:
    """Plot a metric over two parameters, averaged over ``random_state`` if that is swept too."""
    keys = []
    for name in (row_name, column_name):
        column = table[name]
        order = column.sort_values() if column.dtype.kind in "iuf" else column
        text = column.map(lambda value: "None" if value is None or value != value else str(value))
        keys.append(text.astype(pd.CategoricalDtype(text[order.index].unique())))
    means = table[metric].groupby(keys, observed=False).mean().unstack()
    row_count, column_count = np.minimum(means.shape, MAX_ANNOTATED_CELLS)
    ax = get_axes(None, 3.5 + 0.55 * column_count, 2 + 0.3 * row_count)
    _draw_heat_map(ax, means, escape_label(metric), "{:.3g}".format, None).set_aspect("auto")
    notes = ["mean over random_state"] * (len(table) > means.size)
    notes += ["grey: no value"] * bool(means.isna().any(axis=None))
    ax.set_title("; ".join(notes), size=9)
    return ax


def remove_empty_panels(figure: Figure) -> list[str]:
    """Remove each axes that holds only the text of ``draw_message``, and return those texts."""
    messages = []
    for ax in list(figure.axes):
        has_content = ax.axison or ax.has_data() or ax.tables or ax.get_legend()
        if not has_content and [text.get_position() for text in ax.texts] == [(0.5, 0.5)]:
            messages.append(" ".join(ax.texts[0].get_text().replace(r"\$", "$").split()))
            ax.remove()
    return messages


@apply_style
def plot_sweep(table: Any, metric: str, swept: list[str]) -> Axes:
    """A panel for each parameter, and a line for each setting of the others.

    Points are means over ``random_state``, and bars run from the least to the greatest value.
    """
    names = [name for name in swept if name != "random_state"] or swept
    row = create_panels(1, len(names), size=(4.6, 3.2), squeeze=False, sharey=True)[0]
    for ax, name in zip(row, names, strict=True):
        x = table[name]
        if x.dtype.kind not in "iuf" or x.isna().any():
            x, labels = x.map(str).factorize()
            set_tick_labels(ax.xaxis, labels)
        elif x.min() > 0 and x.max() >= 50 * x.min():
            ax.set_xscale("log")
        elif x.nunique() <= MAX_LABELS:
            ax.set_xticks(x.unique())
        others = [other for other in names if other != name]
        lines = np.array([", ".join(f"{k} = {table[k][i]}" for k in others) for i in table.index])
        for line in dict.fromkeys(lines):
            chosen = lines == line
            spread = (
                table[metric][chosen].groupby(np.asarray(x)[chosen]).agg(["mean", "min", "max"])
            )
            bars = spread[["min", "max"]].sub(spread["mean"], axis=0).abs().T
            ax.errorbar(
                spread.index, spread["mean"], bars, marker="o", capsize=3, label=escape_label(line)
            )
        ax.set(xlabel=escape_label(name), ylabel=escape_label(metric))
        if others and len(set(lines)) <= MAX_LABELS:
            ax.legend()
        if names != swept:
            ax.set_title("mean and range over random_state", size=9)
    first: Axes = row[0]
    if table[metric].dropna().between(0, 1).all():  # a constant share must not get ticks above 1
        bottom, top = first.get_ylim()
        margin = (top - bottom) / 30
        first.set_ylim(max(bottom, -margin), min(top, 1 + margin))
    return first
