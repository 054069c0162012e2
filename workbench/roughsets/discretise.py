"""Discretisation by discernibility (Nguyen and Skowron's MD heuristic).

A cut's gain is the number of pairs of rows with different decisions that it newly separates. It
lies halfway between two neighbouring values. A value on a cut counts as below it.
"""

from typing import Any

import numpy as np
import pandas as pd

from workbench.roughsets._codes import (
    assign_classes,
    combine_codes,
    count_pairs,
    encode_values,
    mask_inconsistent,
    split_decisions,
)
from workbench.utils._arrays import find_run_bounds, mark_run_starts
from workbench.utils._typing import Array, Floats, Ints
from workbench.utils._validation import check_count


def is_numeric(column: Any) -> bool:
    """Whether a column is cut into intervals. Text, booleans and categoricals are not."""
    return bool(column.dtype.kind in "iuf")


def to_floats(column: Any) -> Floats:
    """A column as floats, with NaN where it is missing."""
    return np.ascontiguousarray(column.to_numpy(float, na_value=np.nan))


def find_cuts(
    table: Any, decisions: Any, *, depth: int = 0, extra_cuts: int | None = None
) -> dict[Any, Floats]:
    """Find cuts of the numeric columns that discern rows with different decisions.

    Parameters
    ----------
    table : DataFrame or mapping
        The attributes, one row for each object.
    decisions : array-like or column name
        The decision of each row.
    depth : int, default 0
        The number of times that each numeric column is first bisected on its own.
    extra_cuts : int, default None
        The maximum number of further cuts, which separate rows still in conflict; ``None`` sets no
        limit.

    Returns
    -------
    dict of ndarray
        The sorted cut points, by column.

    Examples
    --------
    >>> find_cuts({"age": [20, 30, 50, 60]}, ["young", "young", "old", "old"])
    {'age': array([40.])}
    """
    frame, decisions = split_decisions(table, decisions)
    target, depth = encode_values(decisions), check_count("depth", depth, 0)
    numbers = {name: to_floats(column) for name, column in frame.items() if is_numeric(column)}
    cuts = {name: find_column_cuts(values, target, depth) for name, values in numbers.items()}
    symbols = [encode_values(column) for name, column in frame.items() if name not in numbers]
    bins = [bin_numbers(numbers[name], cuts[name]) for name in numbers]
    rows, classes = np.arange(len(frame)), assign_classes(symbols + bins, len(frame))
    for _ in range(len(frame) if extra_cuts is None else check_count("extra_cuts", extra_cuts, 0)):
        open_rows = mask_inconsistent(classes, target[rows])
        if not numbers or not open_rows.any():
            break
        rows, classes = rows[open_rows], classes[open_rows]
        best = {
            n: _find_best_cut(values[rows], classes, target[rows]) for n, values in numbers.items()
        }
        name = max(best, key=lambda name: best[name][0])
        gain, cut = best[name]
        if not gain:
            break
        cuts[name] = np.union1d(cuts[name], [cut])
        classes = assign_classes([classes, numbers[name][rows] > cut], len(rows))
    return cuts


def discretise(table: Any, cuts: dict[Any, Floats]) -> pd.DataFrame:
    """Replace numbers by intervals. Missing values remain missing.

    Parameters
    ----------
    table : DataFrame or mapping
        The attributes, one row for each object.
    cuts : dict
        The cut points of each numeric column, from ``find_cuts``.

    Returns
    -------
    DataFrame
        The table, with ordered categorical intervals.
    """
    frame = pd.DataFrame(table).copy()
    for name, points in cuts.items():
        intervals: Any = pd.IntervalIndex.from_breaks([-np.inf, *points, np.inf])
        bins = bin_numbers(to_floats(frame[name]), points)
        frame[name] = pd.Categorical.from_codes(bins - 1, intervals, ordered=True)
    return frame


def bin_numbers(values: Floats, cuts: Floats) -> Ints:
    """Each value's interval, counted from 1. A missing value gets 0."""
    return np.where(np.isnan(values), 0, np.searchsorted(cuts, values) + 1)


def find_column_cuts(values: Floats, target: Array, depth: int) -> Floats:
    """Split every interval of one column at its best cut, ``depth`` times."""
    known = ~np.isnan(values)
    if not depth or not known.any():
        return np.zeros(0)
    levels, ranks = np.unique(values[known], return_inverse=True)
    counts = count_pairs(ranks, target[known], (len(levels), int(target.max()) + 1))
    below = np.vstack([0 * counts[0], counts.cumsum(axis=0)]).T  # decisions × cut positions
    edges, indices = np.array([0, len(levels)]), np.arange(len(levels))
    for _ in range(depth):
        sizes = np.diff(edges)
        left = below[:, :-1] - below[:, edges[:-1]].repeat(sizes, axis=1)
        right = below[:, edges[1:]].repeat(sizes, axis=1) - below[:, :-1]
        gain = left.sum(axis=0) * right.sum(axis=0) - (left * right).sum(axis=0)
        best = (gain == np.maximum.reduceat(gain, edges[:-1]).repeat(sizes)) & (gain > 0)
        edges = np.union1d(edges, np.maximum.reduceat(indices * best, edges[:-1]))
    return _compute_midpoints(levels[edges[1:-1] - 1], levels[edges[1:-1]])


def _find_best_cut(values: Floats, classes: Ints, target: Array) -> tuple[int, float]:
    """The most conflicts within classes that one cut settles, and that cut."""
    order = np.argsort(values, kind="stable")[: np.count_nonzero(~np.isnan(values))]
    values, classes = values[order], classes[order]
    # As the cut passes a row, it gains that row's conflicts above and loses those below.
    alike = combine_codes([classes, target[order]], len(order))
    gain = np.cumsum(_compute_rank_balance(classes) - _compute_rank_balance(alike))[:-1]
    gain[values[1:] == values[:-1]] = 0
    if not gain.any():
        return 0, 0.0
    index = int(gain.argmax())
    return int(gain[index]), float(_compute_midpoints(values[index], values[index + 1]))


def _compute_rank_balance(keys: Ints) -> Ints:
    """For each element, how many more equal ones come after it than before it."""
    order = np.argsort(keys, kind="stable")
    first, last = find_run_bounds(mark_run_starts(keys[order]))
    balance = np.empty(len(keys), np.int64)
    balance[order] = (first + last).repeat(last - first + 1) - 2 * np.arange(len(keys))
    return balance


def _compute_midpoints(low: Floats, high: Floats) -> Floats:
    """Between two floats with none between them, the middle may round up; then take the lower."""
    middle = low / 2 + high / 2
    return np.where(middle < high, middle, low)
