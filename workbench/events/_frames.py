"""Parse the columns of a DataFrame into those of a log."""

from dataclasses import replace
from typing import Any, TypeVar

import numpy as np

from workbench.events._symbols import find_numeric_sensors
from workbench.events._table import EventTable
from workbench.parsing._columns import get_column, normalize_states, to_categorical
from workbench.parsing._times import TimeFormat, parse_columns
from workbench.utils._clock import NO_TIME
from workbench.utils._typing import Ints
from workbench.utils._validation import reject_rows

Log = TypeVar("Log", bound=EventTable)


def parse_frame(cls: type[Log], frame: Any, names: dict[str, Any], time_format: TimeFormat) -> Log:
    """Parse the column that ``names`` gives for each role. The result needs ``sort_rows``."""
    given = {role: get_column(frame, name) for role, name in names.items()}
    text = {
        role: normalize_states(cells) if role == "value" else to_categorical(cells)
        for role, cells in given.items()
        if role in ("event", "value", "case", "label")
    }
    ticks, clock = parse_columns(
        {role: cells for role, cells in given.items() if role not in text},
        time_format,
        text["case"].codes if "case" in text else None,
    )
    times, ends = ticks["time"], ticks.get("end")
    if ends is not None:
        times = np.where(times == NO_TIME, ends, times)  # an end with no start is an instant
    reject_rows(times == NO_TIME, "the time is missing")
    for role in ("event", "case"):
        if role in text:
            reject_rows(text[role].isna(), f"the {role} is missing")
    if ends is not None:
        cause = (
            "the end is before the start. Correct the row, or give end=False to ignore all ends."
        )
        reject_rows((ends < times) & (ends != NO_TIME), cause)
    log = cls(
        times,
        text["event"],
        clock,
        text.get("value"),
        ends,
        text.get("case"),
        text.get("label"),
        numeric=find_numeric_sensors(text["event"], text.get("value")),
        origin=(("Columns", ", ".join(f'{role} = "{name}"' for role, name in names.items())),),
    )
    return replace(log, given_bounds=_compute_given_bounds(log, ticks))


def sort_rows(log: Log) -> Log:
    """Sort a log by time, stably."""
    is_sorted = (log.times[1:] >= log.times[:-1]).all()
    return log if is_sorted else log.take_rows(np.argsort(log.times, kind="stable"))


def _compute_given_bounds(log: EventTable, ticks: dict[str, Ints]) -> Ints | None:
    if not ticks.keys() & {"case_start", "case_end"}:
        return None
    bounds = np.full((log.n_cases, 2), NO_TIME)
    for side, (role, compare) in enumerate(
        [("case_start", np.less_equal), ("case_end", np.greater_equal)]
    ):
        if role in ticks:
            known = ticks[role] != NO_TIME
            bounds[log.case_codes[known], side] = ticks[role][known]
            bound = bounds[log.case_codes, side]
            advice = f"Correct the row, or give {role}=False."
            reject_rows(known & (ticks[role] != bound), f"its case has another {role}. {advice}")
            within = (bound == NO_TIME) | compare(bound, log.times)
            reject_rows(~within, f"the event lies outside the bounds of its case. {advice}")
    return bounds
