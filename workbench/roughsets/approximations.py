"""Indiscernibility, and the approximations of a set of rows (Pawlak 1991).

Rows with the same values can't be told apart. A concept's lower approximation holds the rows that
surely belong to it, and its upper approximation those that may.

>>> table = {"fever": ["yes", "yes", "no", "high"]}
>>> flu = [True, False, False, True]
>>> lower_approximation(table, flu).tolist(), upper_approximation(table, flu).tolist()
([False, False, False, True], [True, True, False, True])
"""

from collections.abc import Iterable
from typing import Any

import numpy as np

from workbench.roughsets._codes import (
    as_frame,
    assign_classes,
    encode_columns,
    encode_values,
    mask_inconsistent,
    split_decisions,
)
from workbench.utils._typing import Bools, Ints

Attributes = Iterable[Any] | None


def indiscernibility(table: Any, attributes: Attributes = None) -> Ints:
    """Partition the rows by equal values. Missing values equal each other.

    Parameters
    ----------
    table : DataFrame or mapping
        The attributes, one row for each object.
    attributes : iterable of column names, default None
        The columns to compare; all if ``None``.

    Returns
    -------
    ndarray of int
        Each row's class, numbered in order of appearance.
    """
    frame = as_frame(table, attributes)
    return assign_classes(encode_columns(frame), len(frame))


def positive_region(table: Any, decisions: Any, attributes: Attributes = None) -> Bools:
    """Find the rows whose values determine their decision.

    Parameters
    ----------
    table : DataFrame or mapping
        The attributes, one row for each object.
    decisions : array-like or column name
        The decision of each row.
    attributes : iterable of column names, default None
        The columns to compare; all if ``None``.

    Returns
    -------
    ndarray of bool
        A row mask, whose mean is the degree of dependency.
    """
    frame, decisions = split_decisions(table, decisions)
    return ~mask_inconsistent(indiscernibility(frame, attributes), encode_values(decisions))


def lower_approximation(table: Any, concept: Any, attributes: Attributes = None) -> Bools:
    """Find the rows whose whole class belongs to the concept.

    Parameters
    ----------
    table : DataFrame or mapping
        The attributes, one row for each object.
    concept : array-like of bool
        Whether each row belongs to the concept.
    attributes : iterable of column names, default None
        The columns to compare; all if ``None``.

    Returns
    -------
    ndarray of bool
        A row mask.
    """
    return _check_concept(table, concept) & positive_region(table, concept, attributes)


def upper_approximation(table: Any, concept: Any, attributes: Attributes = None) -> Bools:
    """Find the rows whose class has a member in the concept.

    Parameters
    ----------
    table : DataFrame or mapping
        The attributes, one row for each object.
    concept : array-like of bool
        Whether each row belongs to the concept.
    attributes : iterable of column names, default None
        The columns to compare; all if ``None``.

    Returns
    -------
    ndarray of bool
        A row mask.
    """
    return _check_concept(table, concept) | ~positive_region(table, concept, attributes)


def _check_concept(table: Any, concept: Any) -> Bools:
    mask = np.asarray(split_decisions(table, concept)[1])
    if mask.dtype != bool and len(mask):
        raise ValueError('A concept is True or False for each row, such as table["flu"] == "yes".')
    return mask.astype(bool)
