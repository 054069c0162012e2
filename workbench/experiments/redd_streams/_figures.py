"""Line charts of shares, on an axis from 0 to 1."""

import pandas as pd
from matplotlib.axes import Axes

from workbench.plots._charts import plot_lines


def plot_shares(table: pd.DataFrame, label: str, *, title: str, ax: Axes) -> Axes:
    """Plot each column against the index, on a y axis from 0 to 1.

    Parameters
    ----------
    table : DataFrame
        The shares. The name of its index labels the x axis.
    label : str
        The label of the y axis.
    title : str
        The title of the plot.
    ax : Axes
        The axes to draw on.

    Returns
    -------
    Axes
        The axes that were drawn on.
    """
    plot_lines(table, label, title=title, ax=ax).set_ylim(0, 1)
    for line in ax.lines:
        line.set(clip_on=False, zorder=3)  # a share of 0 or 1 lies on the axes' border
    return ax
