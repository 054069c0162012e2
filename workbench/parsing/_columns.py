"""Turn the columns of a user's table into the arrays of a log."""

from typing import Any

import numpy as np
import pandas as pd

from workbench.utils._typing import Array
from workbench.utils._validation import make_name_error


def get_column(frame: Any, name: Any) -> Any:
    """One column by its name."""
    if name not in frame.columns:
        raise make_name_error("column", name, frame.columns)
    if frame[name].ndim > 1:
        raise ValueError(f'Two columns are named "{name}". Rename one.')
    return frame[name]


def factorize_column(column: Any) -> tuple[Any, Any]:
    """Each row's code, -1 if it is missing, and the values that occur."""
    if not isinstance(column.dtype, pd.CategoricalDtype):
        codes, uniques = pd.factorize(column)
        return codes, pd.Index(uniques).infer_objects()
    codes, uniques = column.array.codes, column.array.categories
    used = np.zeros(len(uniques) + 1, bool)
    for sample in (codes[:4096], codes):  # most categories turn up early
        used[pd.unique(sample)] = True
        if used[:-1].all():
            return codes, uniques
    renumbered = np.append(np.cumsum(used[:-1]) - 1, -1).astype(codes.dtype)
    return _take_in_blocks(renumbered, codes), uniques[used[:-1]]


def _take_in_blocks(table: Array, codes: Array) -> Array:
    """``table[codes]``, in blocks: NumPy would first widen all the codes to 64 bits."""
    blocks = np.array_split(codes, len(codes) // 2**15 + 1)
    return np.concatenate([table.take(block) for block in blocks])


def decode_categorical(column: Any) -> Any:
    """A categorical column in the type of its categories. Any other stays as it is."""
    if not isinstance(column.dtype, pd.CategoricalDtype):
        return column
    cells = column.array.categories.array.take(column.array.codes, allow_fill=True)
    return pd.Series(cells, column.index)


def build_categorical(codes: Any, names: Any) -> Any:
    """A categorical with sorted categories, from codes into names that may repeat or be missing."""
    rank, categories = pd.factorize(names, sort=True)
    narrow = np.append(rank, -1).astype(np.min_scalar_type(-len(categories) - 2))
    same = np.array_equal(rank, np.arange(len(rank)))
    ranks = codes.astype(narrow.dtype) if same else _take_in_blocks(narrow, codes)
    return pd.Categorical.from_codes(ranks, categories, validate=False)


def to_categorical(column: Any) -> Any:
    """A column as text categories, with empty cells missing."""
    codes, uniques = factorize_column(column)
    if uniques.dtype.kind == "f" and (np.abs(uniques) < 2**53).all() and (uniques % 1 == 0).all():
        uniques = uniques.astype(np.int64)  # pandas makes floats of whole numbers that have gaps
    text = uniques.astype("str")
    return build_categorical(codes, text.where(text != ""))


def normalize_states(column: Any) -> Any:
    """A column of values as categories. ``on`` and ``ON`` are one, in its commonest format."""
    if column.dtype.kind in "iuf":
        codes, uniques = factorize_column(column)
        return build_categorical(codes, uniques.astype(float))
    typed = to_categorical(column)
    labels = typed.categories
    folded = labels.str.lower().where(labels.str.len() > 1, labels)  # single letters may be codes
    if folded.is_unique:
        return typed
    counts = pd.Series(np.bincount(typed.codes[typed.codes >= 0], minlength=len(labels)))
    return build_categorical(
        typed.codes, labels[counts.groupby(folded).transform("idxmax").astype(int)]
    )
