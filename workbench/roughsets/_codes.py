"""Decision tables as integer codes, and the classes of rows that they can't tell apart.

Every distinct value of a column is a symbol, and a missing value is one more.
"""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

from workbench.utils._typing import Array, Ints
from workbench.utils._validation import check_choice


def encode_values(values: Any) -> Array:
    """Numbers from 0, below the number of rows, that are equal where the values are."""
    if values.dtype.kind in "biu":
        numbers = np.ascontiguousarray(values)
        if numbers.dtype.kind in "biu" and len(numbers):
            low, high = int(numbers.min()), int(numbers.max())
            if low >= 0 and high < min(len(numbers), 256):  # small integers are their own codes
                return numbers.astype(np.uint8)
    codes: Ints = pd.factorize(values)[0]
    return np.where(codes < 0, codes.max(initial=-1) + 1, codes)


def as_frame(table: Any, attributes: Iterable[Any] | None = None) -> Any:
    """A table, or some of its columns, as a frame."""
    frame = pd.DataFrame(table, copy=False)
    if frame.columns.has_duplicates:
        twice = frame.columns[frame.columns.duplicated()][0]
        raise ValueError(f'Two columns are named "{twice}". Rename one.')
    if attributes is None:
        return frame
    names = [attributes] if isinstance(attributes, str) else list(attributes)
    for name in names:
        check_choice("attribute", name, frame.columns)
    return frame[names]


def split_decisions(table: Any, decisions: Any) -> tuple[Any, Any]:
    """The conditions and the decisions, which may be given as the name of a column."""
    frame = as_frame(table)
    if np.isscalar(decisions):
        check_choice("column", decisions, frame.columns)
        return frame.drop(columns=decisions), frame[decisions]
    if len(decisions) != len(frame):
        raise ValueError(f"The table has {len(frame)} rows but {len(decisions)} decisions.")
    return frame, pd.Series(decisions)


def encode_columns(frame: Any) -> list[Array]:
    """The codes of each column."""
    return [encode_values(column) for _, column in frame.items()]


def combine_codes(columns: Iterable[Array], rows: int) -> Ints:
    """One integer a row, equal where all the codes are: the codes are its digits."""
    keys, span = np.zeros(rows, np.int64), 1
    for codes in columns:
        size = int(codes.max(initial=0)) + 1
        if span * size >= 2**63:
            keys, span = pd.factorize(keys)[0], rows
        keys *= size
        keys += codes
        span *= size
    return keys


def assign_classes(columns: Iterable[Array], rows: int) -> Ints:
    """Each row's indiscernibility class, numbered in order of appearance."""
    classes: Ints = pd.factorize(combine_codes(columns, rows))[0]
    return classes


def pick_representatives(classes: Ints) -> Ints:
    """One row of each class."""
    members = np.zeros(classes.max(initial=-1) + 1, np.int64)
    members[classes] = np.arange(len(classes))
    return members


def mask_inconsistent(classes: Ints, decisions: Array) -> Array:
    """True for the rows whose class holds more than one decision."""
    mixed = np.zeros(classes.max(initial=-1) + 1, bool)
    mixed[classes[decisions != decisions[pick_representatives(classes)][classes]]] = True
    return mixed[classes]


def count_pairs(first: Array, second: Array, shape: tuple[int, int]) -> Ints:
    """A table of how often each pair of codes occurs."""
    cells = first.astype(np.int64, copy=False) * shape[1] + second
    return np.bincount(cells, minlength=shape[0] * shape[1]).reshape(shape)
