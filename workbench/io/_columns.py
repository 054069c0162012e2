"""Tell what a column of a file holds, and tidy its cells."""

import re
from collections import Counter
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from workbench.events._symbols import DROPOUT_STATES
from workbench.io._rows import NUMBER
from workbench.parsing._columns import build_categorical, factorize_column
from workbench.parsing._dates import CLOCK, DATE, is_time_text
from workbench.parsing._numbers import NUMBER_PATTERN, normalize_numbers, parse_numbers
from workbench.parsing._values import MISSING, mask_missing
from workbench.utils._typing import Floats
from workbench.utils._validation import RowError

SAMPLE_CELLS = 60
NO_READING = MISSING | set(DROPOUT_STATES)
PLAIN_NUMBER = re.compile(NUMBER_PATTERN)
STATE = re.compile(
    r"on|off|open|closed?|present|absent|true|false|(?:in)?active|unavailable|unknown",
    re.IGNORECASE,
)
KINDS: dict[str, Callable[[str], Any]] = {
    "date": re.compile(rf"{DATE}( 00:00:00)?", re.IGNORECASE).fullmatch,
    "clock": re.compile(rf"{CLOCK} ?(z|[+-][\d:]+)?", re.IGNORECASE).fullmatch,
    "moment": is_time_text,
    "number": NUMBER.fullmatch,
    "state": lambda cell: STATE.fullmatch(cell) or NUMBER.fullmatch(cell),
}


def sample_cells(column: Any) -> list[str]:
    """Return filled cells from all over a column, as text."""
    cells = column.array[:: len(column) // SAMPLE_CELLS + 1]
    sample = [text for cell in np.asarray(cells[~pd.isna(cells)], object) if (text := str(cell))]
    if sample or len(column) <= SAMPLE_CELLS:
        return sample
    return sample_cells(column[column.notna() & (column != "")])


def infer_kind(sample: list[str]) -> str:
    """Return what most of these cells are: one of ``KINDS``, or else text or empty."""
    cells = Counter(cell for cell in sample if cell.lower() not in NO_READING)
    if not cells:
        return "empty"
    if all(map(PLAIN_NUMBER.fullmatch, cells)):
        return "number"
    counts = {
        kind: sum(n for cell, n in cells.items() if test(cell)) for kind, test in KINDS.items()
    }
    if counts["date"] < counts["moment"]:  # some dates have a clock time
        del counts["date"]
    return next((kind for kind, count in counts.items() if 2 * count >= cells.total()), "text")


def join_columns(columns: list[Any]) -> Any:
    """The filled cells of each row, with spaces between."""
    if len(columns) == 1:
        return columns[0]
    text, *others = (column.astype("str").fillna("") for column in columns)
    for other in others:
        text = (text + " " + other).str.strip()
    return text


def join_date_and_clock(dates: Any, clocks: Any) -> Any:
    """Two columns as one. A row with no clock time has no time, and is not taken for midnight."""
    clocks = clocks.astype("str").fillna("")
    if clocks.iloc[:SAMPLE_CELLS].str.fullmatch(r"\d{5,6}").any():  # 093000 may have lost its zero
        dates = dates.astype("str").str.replace(r"^(\d{5})$", r"0\1", regex=True)
        clocks = clocks.mask(clocks.str.isdigit(), clocks.str.zfill(6))
    text = dates.astype("str").fillna("").str.removesuffix(" 00:00:00") + " " + clocks
    return text.mask(mask_missing(clocks), "")


def normalize_names(column: Any) -> Any:
    """Names with plain spaces, and accents in one Unicode form: macOS and Windows differ."""
    codes, seen = factorize_column(column)
    if seen.dtype != "str":
        return column
    return pd.Series(
        build_categorical(codes, seen.str.normalize("NFC").str.replace("\u00a0", " ")), column.index
    )


def normalize_values(column: Any, decimal: str | None) -> Any:
    """Readings as numbers if every value is one. Otherwise text, with numbers formatted plainly."""
    codes, seen = factorize_column(column)
    text = pd.Series(seen.astype("str"))
    if not text.str.isascii().all():
        text = text.str.normalize("NFC")
    try:
        text = normalize_numbers(text, decimal)
    except RowError as error:
        raise RowError(int(np.argmax(codes == error.row)), error.cause) from None
    if (text.str.fullmatch(NUMBER_PATTERN) | (blank := mask_missing(text))).all() and not (
        blank.all() or text.str.match(r"0\d").any()
    ):
        numbers = parse_numbers(text.mask(blank)).astype(float)
        if not numbers.dropna().isin([0, 1]).all():
            return pd.Series(np.append(numbers, np.nan)[codes], column.index)
        text = numbers.map({0: "0", 1: "1"}).astype("str")
    return pd.Series(build_categorical(codes, pd.Index(text)), column.index)


def parse_readings(column: Any, decimal: str | None = None) -> Floats:
    """Convert a column to numbers, with NaN where there is no reading."""
    if column.dtype.kind not in "iuf":
        column = column.mask(column.str.lower().isin(NO_READING))
    return np.asarray(parse_numbers(column, decimal), float)
