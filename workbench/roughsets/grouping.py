"""Grouping of attribute values: merge the values that no decision needs to tell apart.

Two values clash if two rows with different decisions differ in nothing else. A greedy colouring of
the clashes gives the groups. Columns are taken in turn, each seeing the groups of those before it.
"""

from typing import Any

import numpy as np
from scipy import sparse

from workbench.roughsets._codes import (
    assign_classes,
    encode_columns,
    encode_values,
    pick_representatives,
    split_decisions,
)
from workbench.utils._typing import Array, Ints


def group_values(table: Any, decisions: Any) -> dict[Any, list[list[Any]]]:
    """Group the values that can be merged with no new contradiction.

    Parameters
    ----------
    table : DataFrame or mapping
        The attributes, one row for each object.
    decisions : array-like or column name
        The decision of each row.

    Returns
    -------
    dict of list
        The groups of values, by column.

    Examples
    --------
    >>> group_values({"sky": ["sun", "rain", "cloud", "snow"]}, ["go", "stay", "go", "stay"])
    {'sky': [['sun', 'cloud'], ['rain', 'snow']]}
    """
    frame, decisions = split_decisions(table, decisions)
    columns, target = encode_columns(frame), encode_values(decisions)
    groups: dict[Any, list[list[Any]]] = {}
    for index, name in enumerate(frame.columns):
        values = assign_classes([columns[index]], len(frame))
        rest = assign_classes(columns[:index] + columns[index + 1 :], len(frame))
        colours = _assign_colours(
            _count_agreeing_pairs(values, rest), _count_agreeing_pairs(values, rest, target)
        )
        columns[index] = colours[values]
        labels = frame[name].iloc[pick_representatives(values)]
        groups[name] = [labels[colours == colour].tolist() for colour in np.unique(colours)]
    return groups


def _count_agreeing_pairs(values: Ints, *others: Array) -> Any:
    """For each two values, the number of pairs of their rows that agree on the other columns."""
    classes = assign_classes(others, len(values))
    shape = (values.max(initial=-1) + 1, classes.max(initial=-1) + 1)
    counts = sparse.csr_array((np.ones(len(values), np.int64), (values, classes)), shape)
    return counts @ counts.T


def _assign_colours(pair_counts: Any, agreements: Any) -> Ints:
    conflicts = (pair_counts != agreements).tocsr()
    colours = np.full(conflicts.shape[0], -1)
    for value in range(len(colours)):
        taken = set(
            colours[conflicts.indices[conflicts.indptr[value] : conflicts.indptr[value + 1]]]
        )
        colours[value] = min(set(range(len(taken) + 1)) - taken)
    return colours
