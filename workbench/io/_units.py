"""What a column's name and content say about the unit of its times."""

import re
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from workbench.io._names import extract_unit
from workbench.io._table import RawTable
from workbench.parsing._times import TimeFormat, parse_times
from workbench.utils._clock import HOUR, NO_TIME
from workbench.utils._validation import reject_rows

SERIAL_DAYS = (32_874, 54_789)  # a spreadsheet's numbers for 1990 and 2050


def resolve_time_format(
    raw: RawTable, names: list[Any], table: Any, time_format: TimeFormat
) -> TimeFormat:
    """Take the unit from the time column's name, and reject times that mislead without one.

    ``table`` has the joined columns ``names`` as its ``time``, and perhaps a ``case``.
    """
    if time_format.unit == "excel" and raw.is_1904:
        return replace(time_format, unit="excel1904")
    if time_format.unit or time_format.date_format:
        return time_format
    times, kind, cells = table["time"], raw.get_kind(names[0]), raw.get_sample(names[0])
    first_row = np.ones(1, bool)
    if kind == "clock" and len(names) == 1:
        ticks = parse_times(times)[0]
        keys = [raw.get_file_indices(), *([table["case"]] if "case" in table else [])]
        steps = pd.Series(ticks).where(ticks != NO_TIME).groupby(keys).diff()
        cause = 'has no date, and seems to be past midnight. Add dates, or give unit="h" if not.'
        reject_rows(steps < -12 * HOUR, cause, times)
    if kind != "number":
        return time_format
    is_compact_date = all(re.fullmatch(r"(19|20)\d\d[01]\d[0-3]\d", cell) for cell in cells)
    if len(names) > 1:
        clock_format = "%H%M%S" if raw.get_kind(names[-1]) == "number" else "%H:%M:%S"
        if is_compact_date:
            return (
                replace(time_format, date_format="%Y%m%d %H%M%S")
                if ":" not in clock_format
                else time_format
            )
        advice = f'Give date_format=, as in date_format="%y%m%d {clock_format}".'
        reject_rows(first_row, f"has no clear order of year, month and day. {advice}", times)
    if unit := extract_unit(names[0]):
        return replace(time_format, unit=unit)
    is_named_date = "date" in raw.keys[names[0]]
    if is_compact_date and is_named_date:
        return replace(time_format, date_format="%Y%m%d")
    serials = [re.fullmatch(r"(\d{5})(?:[.,](\d+))?", cell) for cell in cells]
    if all(each and SERIAL_DAYS[0] <= int(each[1]) <= SERIAL_DAYS[1] for each in serials) and (
        is_named_date or any(each and len(each[2] or "") > 3 for each in serials)
    ):
        advice = 'Give unit="excel" if so, or unit="s" for seconds.'
        reject_rows(first_row, f"may be a spreadsheet's number for a date. {advice}", times)
    return time_format
