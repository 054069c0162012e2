"""Detect a column, such as ``participant``, that splits a generic table into recordings."""

from typing import Any

import pandas as pd

from workbench.io._assignment import Assignment
from workbench.io._names import PARTICIPANT, REPETITION, TIERS
from workbench.utils._validation import reject_rows

MIN_SPARSE_SHARE = 0.25  # a column with this many empty cells annotates rows, and splits none


def find_participant(columns: Assignment, *, has_readings: bool = False) -> None:
    """Add to the case each participant column whose values each fill one block of rows.

    Interleaved participants may be separate recordings or may interact, so that is an error, as is
    a column such as ``trial`` with which the times restart.
    """
    table, case = columns.table, columns.roles.get("case", [])
    if "case" in columns.given or any(table.keys[name] in TIERS["case"][0] for name in case):
        return
    for name in columns.list_unassigned():
        if not PARTICIPANT.fullmatch(table.keys[name]) or not columns.has_variation_within(
            name, *case
        ):
            continue
        is_blocked, cells = columns.has_blocks(name, *case), table.frame[name]
        is_integer = all(map(str.isdigit, table.get_sample(name)))
        if has_readings and columns.get_kind(name) == "number" and not (is_blocked and is_integer):
            continue  # the watts of a "house"
        is_empty = (cells.isna() | (cells == "")).to_numpy(bool)
        is_annotation = is_empty.mean() >= MIN_SPARSE_SHARE and not cells[~is_empty].is_unique
        if is_annotation or (case and not is_blocked):  # within a recording, they interact
            continue
        with table.report_lines():
            advice = f"Fill in every row, or give case={case or False} to ignore the column."
            reject_rows(is_empty, f'"{name}" is empty. {advice}')
        if not (is_blocked and columns.has_blocks(name)):
            raise _make_split_error(columns, name, "has several values")
        case = columns.roles["case"] = [name, *case]
    for name in columns.list_unassigned():
        if REPETITION.fullmatch(table.keys[name]) and _has_time_restarts(columns, name, case):
            raise _make_split_error(columns, name, "changes where the times restart")


def _has_time_restarts(columns: Assignment, name: Any, case: list[Any]) -> bool:
    """Return whether numeric times decrease at most of a column's changes, and nowhere else."""
    table, time = columns.table, columns.roles.get("time", [])
    if (
        len(time) != 1
        or columns.get_kind(time[0]) != "number"
        or not columns.has_blocks(name, *case)
    ):
        return False
    times = pd.to_numeric(table.get_text(time[0]).str.replace(",", "."), errors="coerce")
    is_within_case = ~columns.mark_changes(*case)
    is_change = columns.mark_changes(name) & is_within_case
    is_decrease = (times.diff() < 0).to_numpy() & is_within_case
    return bool(2 * is_decrease.sum() > is_change.sum() and not (is_decrease & ~is_change).any())


def _make_split_error(columns: Assignment, name: Any, cause: str) -> ValueError:
    case, event = columns.roles.get("case", []), columns.roles.get("event")
    can_interact = event and PARTICIPANT.fullmatch(columns.table.keys[name])
    interacting = f"event={[name, *(event or [])]} if they interact, " if can_interact else ""
    return ValueError(
        f'{columns.table.path.name}: "{name}" {cause}. Give case={[*case, name]} if they are '
        f"separate recordings, {interacting}or case={case or False} to pool them."
    )
