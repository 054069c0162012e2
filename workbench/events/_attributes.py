"""Case attributes: the columns of a table that have one value in each case."""

import re
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from workbench.parsing._numbers import parse_numbers
from workbench.parsing._values import mask_missing
from workbench.utils._typing import Ints
from workbench.utils._validation import RowError, make_name_error

SCREENED_ROWS = 2000  # most columns vary within these, and need no full pass
NUMBER = re.compile(r"(?!0\d|\d{16})[+-]?[\d.,][\d.,eE+-]*")  # longer integers are identifiers


def find_case_attributes(
    columns: Iterable[tuple[Any, Any]], cases: Any, decimal: str | None = None
) -> pd.DataFrame:
    """Tabulate by case the named columns that are constant in each case, missing cells aside."""
    case_count, attributes = len(cases.categories), {}
    for name, column in columns:
        head = slice(SCREENED_ROWS)
        if len(column) > SCREENED_ROWS and not _reduce_column(
            column.iloc[head], cases.codes[head], case_count
        ):
            continue
        if (reduced := _reduce_column(column, cases.codes, case_count)) and len(reduced[1]):
            codes, values = reduced
            attributes[name] = _convert_text(values, decimal).take(codes, allow_fill=True)
    return pd.DataFrame(attributes, pd.Index(cases.categories, name="case"))


def _reduce_column(column: Any, case_codes: Ints, case_count: int) -> tuple[Ints, Any] | None:
    """Return each case's code and the distinct values, or ``None`` if a case has two values."""
    try:
        codes, values = column.array.factorize()
    except (TypeError, NotImplementedError):  # unhashable cells, such as lists
        return None
    if isinstance(values, pd.Categorical) or pd.api.types.is_object_dtype(values.dtype):
        values = pd.Index(np.asarray(values)).infer_objects().array
    is_empty = is_missing = np.arange(len(values) + 1) == len(values)  # the code -1
    if isinstance(values.dtype, pd.StringDtype):
        is_empty = np.append(np.asarray(values == "", bool), True)
        is_missing = np.append(mask_missing(values), True)
    code_by_case = np.full(case_count, -1)
    # "NA" is a case's value only if the case has no other.
    for skipped in (is_empty, is_missing):
        rows = ~skipped[codes]
        code_by_case[case_codes[rows]] = codes[rows]
    if (code_by_case[case_codes[rows]] != codes[rows]).any():
        return None
    return code_by_case, values if rows.any() else values[:0]


def _convert_text(values: Any, decimal: str | None) -> Any:
    """Convert text to booleans or numbers if every value is one. ``007`` remains text."""
    if not isinstance(values.dtype, pd.StringDtype):
        return values
    cells = np.where(mask_missing(values), "", np.asarray(values, object)).tolist()
    filled = list(filter(None, cells))
    if {cell.lower() for cell in filled} <= {"true", "false"}:
        return pd.array([cell.lower() == "true" if cell else None for cell in cells], "boolean")
    if not all(map(NUMBER.fullmatch, filled)):
        return values
    if all(map(str.isdecimal, filled)):
        return pd.array([int(cell) if cell else None for cell in cells], "Int64")
    try:
        return parse_numbers(pd.Series(cells, dtype="str"), decimal).array
    except RowError:
        return values


def select_cases(attributes: pd.DataFrame, conditions: Mapping[Any, Any]) -> pd.Index:
    """Return the cases whose attributes have the given value, or one of a list of values."""
    selected = np.ones(len(attributes), bool)
    for name, accepted in conditions.items():
        if name not in attributes:
            raise make_name_error("case attribute", name, attributes.columns)
        accepted = list(accepted) if pd.api.types.is_list_like(accepted) else [accepted]
        known = attributes[name].dropna().unique().tolist()
        if unknown := [value for value in accepted if value not in known]:
            raise make_name_error(f"value of {name}", unknown[0], map(repr, known))
        selected &= attributes[name].isin(accepted).to_numpy(bool)
    return attributes.index[selected]
