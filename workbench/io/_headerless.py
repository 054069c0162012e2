"""Infer the roles of a table with no header from the order and content of its columns."""

import re
from typing import Any

import pandas as pd

from workbench.io._assignment import Assignment
from workbench.io._text import NoTable
from workbench.parsing._times import MIN_UNIX_SECONDS


def assign_by_position(columns: Assignment) -> None:
    """Fill the roles that the caller left open."""
    times: list[list[Any]] = []
    for name in columns.list_unassigned("moment", "date", "clock"):
        if (
            columns.get_kind(name) == "clock"
            and times
            and columns.get_kind(times[-1][-1]) == "date"
        ):
            times[-1].append(name)
        else:
            times.append([name])
    dated = bool(times)
    if not dated and "time" not in columns.roles:
        times = [[name] for name in _find_numeric_times(columns)]
    open_roles = [role for role in ("time", "end") if role not in columns.roles]
    if len(times) > len(open_roles):
        raise columns.make_ambiguity_error("time", columns.list_unassigned())
    columns.roles |= dict(zip(open_roles, times, strict=False))
    for role in ("time", "end"):
        columns.add_date(role)
    rest = columns.list_unassigned()
    if "event" in columns.roles:
        columns.assign_role("value", columns.list_unassigned("state") if len(rest) == 1 else [])
        return
    if (
        rest == columns.list_unassigned("number")
        and len(rest) == 1
        and _has_fractions(columns, rest[0])
    ):
        columns.roles["readings"] = rest  # the code of an event is an integer
        return
    # Of two columns of words, either could be the event.
    kinds = [columns.get_kind(name) for name in rest[1:]]
    valued = kinds[:1] in (["state"], ["number"]) and kinds != ["number", "number"]
    if len(rest) != 1 and not (valued and len(rest) <= 3):
        raise columns.make_ambiguity_error("event", rest, ValueError if rest and dated else NoTable)
    for role, name in zip(("event", "value", "label"), rest, strict=False):
        columns.assign_role(role, [name])


def _has_fractions(columns: Assignment, name: Any) -> bool:
    return any(
        re.fullmatch(r"-?\d+[.,]\d*[1-9]\d*", cell) for cell in columns.table.get_sample(name)
    )


def _find_numeric_times(columns: Assignment) -> list[Any]:
    """The only column of numbers, or else the first. The second is an end if it can be one."""
    free, numbers = columns.list_unassigned(), columns.list_unassigned("number")
    if len(numbers) == 1 or (numbers[:1] == free[:1] and numbers[1:2] != free[1:2]):
        return numbers[:1]
    if numbers[:2] == free[:2] and len(free) > 1 and not columns.is_row_number(free[0]):
        cells = (columns.table.get_text(name).str.replace(",", ".") for name in free[:2])
        first, second = (pd.to_numeric(column, errors="coerce") for column in cells)
        third, unix = (
            [columns.get_kind(name) for name in free[2:3]],
            first.median() >= MIN_UNIX_SECONDS,
        )
        if third == ["state"] or (
            unix and second.median() < MIN_UNIX_SECONDS and third != ["text"]
        ):
            return numbers[:1]
        if (unix or third == ["text"]) and (second >= first).mean() > 0.5:
            return numbers[:2]
    raise columns.make_ambiguity_error("time", free, ValueError if numbers else NoTable)
