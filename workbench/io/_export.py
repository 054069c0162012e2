"""Write a table so that a spreadsheet shows its text as text."""

import json
from pathlib import Path
from typing import Any

import pandas as pd

from workbench.utils._files import PathLike, write_atomically
from workbench.utils._validation import check_choice


def format_csv(table: Any) -> str:
    """The table as CSV. Text that would run as a formula gets a leading apostrophe."""
    safe = pd.DataFrame({i: _escape_formulas(table.iloc[:, i]) for i in range(table.shape[1])})
    header = _escape_formulas(pd.Series(table.columns, dtype="str")).tolist()
    return str(safe.to_csv(index=False, header=header, lineterminator="\n"))


def check_format(path: PathLike) -> str:
    """The ending of a file that ``write_table`` can write."""
    suffix = Path(path).suffix.lower()
    check_choice("kind of file", suffix, (".csv", ".json"))
    return suffix


def write_table(table: Any, path: PathLike) -> None:
    """Write CSV, or JSON with an object for each row, whole or not at all."""
    if check_format(path) == ".csv":
        text = format_csv(table)
    else:
        rows = table.astype(object).where(table.notna(), None).to_dict("records")
        text = json.dumps(rows, ensure_ascii=False, default=_to_json_value) + "\n"
    with write_atomically(path) as temporary_path:
        temporary_path.write_text(text, "utf-8")


def _to_json_value(value: Any) -> Any:
    return value.tolist() if hasattr(value, "tolist") else str(value)


def _escape_formulas(column: Any) -> Any:
    if column.dtype.kind in "biufmM":
        return column
    text = column.astype("str")
    return text.mask(text.str.match(r"\s*[=+\-@]|[\t\r]", na=False), "'" + text)
