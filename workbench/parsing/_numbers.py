"""Read numbers as people write them: ``1.5``, ``1,5``, ``1,234.5``, ``1.234,5``, ``1 234,5``."""

from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from workbench.utils._validation import check_choice, reject_rows

NUMBER_PATTERN = r"[+-]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][+-]?[0-9]+)?"
TO_ASCII = {0xFEE0 + code: code for code in range(33, 127)} | {0x2212: "-"}  # from full-width forms
_SPACES = " \u00a0\u202f'"
_GROUPED = rf"[+-]?(?:\d*|[1-9]\d?\d?(?:[{{}}{_SPACES}]\d\d\d)+)(?:[{{}}]\d+)?(?:[eE][+-]?\d+)?"
# by decimal mark
PATTERN_BY_DECIMAL = {
    ".": _GROUPED.format(",", "."),
    ",": _GROUPED.format(".", ","),
}


def normalize_numbers(text: Any, decimal: str | None = None) -> Any:
    """The text, with each number rewritten with a decimal point and no thousands marks.

    Any cell that can be read only one way settles the column's decimal mark. If none does, as in
    a column of ``1,250`` and ``980``, ``decimal`` must.
    """
    if decimal is not None:
        check_choice("decimal", decimal, PATTERN_BY_DECIMAL)
    if not text.dropna().str.isascii().all():
        text = text.str.translate(TO_ASCII)
    if decimal != "," and not text.str.contains(rf"\d[,{_SPACES}]\d|^,\d").any():
        return text
    fits = {mark: text.str.fullmatch(pattern) for mark, pattern in PATTERN_BY_DECIMAL.items()}
    if decimal is None:
        point, comma = (fits["."] & ~fits[","]).any(), (fits[","] & ~fits["."]).any()
        if point == comma:
            either = fits["."] & fits[","] & text.str.contains("[.,]" if point else ",")
            reject_rows(either, 'can be read two ways. Give decimal="," or decimal=".".', text)
        decimal = "," if comma and not point else "."
    other = "." if decimal == "," else ","
    for mark, thousands, rows in (
        (decimal, other, fits[decimal]),
        (other, decimal, fits[other] & ~fits[decimal]),
    ):
        bare = text.str.replace(f"[{thousands}{_SPACES}]", "", regex=True).str.replace(mark, ".")
        text = text.mask(rows, bare)
    return text


def parse_numbers(column: Any, decimal: str | None = None) -> Any:
    """A column of text as numbers, with NaN for an empty cell. Other text is a ``RowError``.

    >>> parse_numbers(pd.Series(["1,5", "", "1.234,5"])).tolist()
    [1.5, nan, 1234.5]
    """
    if column.dtype.kind in "iuf":
        return column
    text = column.astype("str").str.strip()
    text = text.mask(text == "")
    if decimal == "," or (numbers := _cast_numbers(text)) is None:
        plain = normalize_numbers(text, decimal)
        reject_rows(text.notna() & ~plain.str.fullmatch(NUMBER_PATTERN), "is not a number", text)
        numbers = _cast_numbers(plain)
    reject_rows(text.notna() & ~np.isfinite(numbers), "is not a number", text)
    return numbers


def _cast_numbers(text: Any) -> Any:
    """Floats, or integers where floats would lose digits; ``None`` if a cell is neither."""
    cells = pa.array(text)
    try:
        numbers = cells.cast(pa.float64()).to_numpy(zero_copy_only=False)
    except pa.ArrowInvalid:
        return None
    if 2**53 < np.abs(numbers).max(initial=0) < 2**63 and text.str.isdigit().all():
        numbers = cells.cast(pa.int64()).to_numpy(zero_copy_only=False)
    return pd.Series(numbers, text.index, name=text.name)
