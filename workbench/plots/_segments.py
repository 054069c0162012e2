"""Plot labelled segments with one row per day."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection

from workbench.plots._style import (
    COLOURS,
    apply_style,
    draw_message,
    escape_label,
    get_axes,
)
from workbench.utils._arrays import compute_segment_ids, concatenate_ranges

MIN_WIDTH_HOURS = 0.03  # so that a segment of one event is visible
MAX_TICK_COUNT = 60
# Labels beyond these share OTHER_COLOUR.
LABEL_COLOURS = (*COLOURS, "#332288", "#882255", "#999933", "#8C510A", "#A6DBA0", "#FFCCCC")
OTHER_COLOUR, BACKGROUND_COLOUR = "0.5", "0.9"


@apply_style
def plot_segments(
    predicted: pd.DataFrame,
    expected: pd.DataFrame | None = None,
    *,
    background: Any = "No activity",
    ax: Axes | None = None,
) -> Axes:
    """Plot segments by local hour, with one row per day and case, true above predicted.

    The 14 labels with the most time have colours of their own, and the others share one.

    Parameters
    ----------
    predicted : DataFrame
        Columns ``start``, ``end`` and ``label``, and optionally ``case``. Times are datetimes, or
        seconds.
    expected : DataFrame, default None
        The true segments, in the same form.
    background : str, default "No activity"
        The label that is drawn in light grey.
    ax : Axes, default None
        The axes to draw on. A new figure is created if ``None``.

    Returns
    -------
    Axes
        The axes that were drawn on.
    """
    tables = [predicted] if expected is None else [expected, predicted]
    if not any(map(len, tables)):
        return draw_message(get_axes(ax), "There are no segments.")
    bars = pd.concat(
        [_split_at_midnight(table).assign(lane=lane) for lane, table in enumerate(tables)],
        ignore_index=True,
    )
    by_row = bars.groupby(["case", "day", "day_name"])
    row_names = [escape_label(f"{case} {name}".strip()) for case, _, name in by_row.size().index]
    height = 0.76 / len(tables)
    bars["top"] = by_row.ngroup() - 0.4 + bars["lane"] * (height + 0.04)
    bars["right"] = np.maximum(bars["right"], bars["left"] + MIN_WIDTH_HOURS)
    bars["bottom"] = bars["top"] + height
    ax = get_axes(ax, 11, float(np.clip(1.2 + 0.22 * len(tables) * len(row_names), 3.4, 24)))
    handles = []
    for name, colour, selected in _group_by_colour(bars, background):
        corners = selected[["left", "top", "right", "top", "right", "bottom", "left", "bottom"]]
        vertices: Any = corners.to_numpy().reshape(-1, 4, 2)
        handles.append(PolyCollection(vertices, facecolors=colour, linewidths=0, label=name))
        ax.add_collection(handles[-1])
    step = -(-len(row_names) // MAX_TICK_COUNT)
    ax.set_yticks(range(0, len(row_names), step), row_names[::step])
    ax.set_xticks(range(0, 25, 3))
    ax.set(xlim=(0, 24), ylim=(len(row_names) - 0.5, -0.5), xlabel="hour of the day")
    ax.set_ylabel("day" if expected is None else "day (true above predicted)")
    labels = [str(handle.get_label()) for handle in handles]
    ax.legend(handles, labels, loc="upper left", bbox_to_anchor=(1, 1))
    return ax


def _split_at_midnight(segments: pd.DataFrame) -> pd.DataFrame:
    """Return one row per segment and day, with its ``left`` and ``right`` in local hours."""
    is_dated = segments["start"].dtype.kind == "M"
    start, end = (
        np.asarray(
            (times.dt.tz_localize(None) - pd.Timestamp(0)).dt.total_seconds() if is_dated else times
        )
        / 3600
        for times in (segments["start"], segments["end"])
    )
    first_days = (start // 24).astype(int)
    day_counts = np.maximum(np.ceil(end / 24).astype(int) - first_days, 1)
    rows, days = compute_segment_ids(day_counts), concatenate_ranges(first_days, day_counts)
    names = pd.to_datetime(days, unit="D").strftime("%a %Y-%m-%d") if is_dated else days.astype(str)
    return pd.DataFrame(
        {
            "case": segments["case"].astype(str).to_numpy()[rows] if "case" in segments else "",
            "day": days,
            "day_name": names,
            "left": np.maximum(start[rows] - 24 * days, 0),
            "right": np.minimum(end[rows] - 24 * days, 24),
            "label": segments["label"].to_numpy()[rows],
        }
    )


def _group_by_colour(bars: pd.DataFrame, background: Any) -> list[tuple[str, str, pd.DataFrame]]:
    """Return each legend entry's text, colour and bars, the longest total duration first."""
    is_background = bars["label"] == background
    hours = (bars["right"] - bars["left"])[~is_background].groupby(bars["label"], sort=False).sum()
    labels = hours.nlargest(len(LABEL_COLOURS)).index
    groups = [
        (escape_label(background), BACKGROUND_COLOUR, bars[is_background]),
        *(
            (escape_label(label), colour, bars[bars["label"] == label])
            for label, colour in zip(labels, LABEL_COLOURS, strict=False)
        ),
        (
            f"{len(hours) - len(labels)} other labels",
            OTHER_COLOUR,
            bars[~is_background & ~bars["label"].isin(labels)],
        ),
    ]
    return [group for group in groups if len(group[2])]
