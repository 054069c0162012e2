"""``Assignment``: a table's columns and their roles so far, with the tests that inference uses."""

import re
from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

from workbench.events._summary import format_names
from workbench.io._names import TIERS
from workbench.io._rows import count_known_names
from workbench.io._source import Roles
from workbench.io._table import RawTable
from workbench.io._text import NoTable
from workbench.parsing._columns import factorize_column
from workbench.utils._arrays import mark_run_starts
from workbench.utils._typing import Bools
from workbench.utils._validation import make_name_error

DATE_KEYS = {"time": ("startdate", "date", "day"), "end": ("enddate", "stopdate", "date", "day")}
COMPACT_DATE = re.compile(r"(19|20)\d\d[01]\d[0-3]\d|\d{5,6}")
COMPACT_CLOCK = re.compile(r"([01]\d|2[0-3])[0-5]\d[0-5]\d")


class Assignment:
    """A table, and the ``roles`` that its columns have so far. The ``given`` roles are final."""

    def __init__(self, table: RawTable, given: Roles) -> None:
        self.table, self.given = table, given
        self.roles = {role: list(map(self._resolve_column, names)) for role, names in given.items()}

    def _resolve_column(self, name: Any) -> Any:
        """Return the column that a caller means, in any letter case."""
        names = self.table.keys
        if name in names:
            return name
        matches = [each for each in names if str(each).casefold() == str(name).casefold()]
        if len(matches) != 1:
            raise NoTable(f"{self.table.path.name}: {make_name_error('column', name, names)}")
        return matches[0]

    def get_kind(self, name: Any) -> str:
        """Return what a column holds. Digits are a date or a clock time only under those names."""
        kind, key = self.table.get_kind(name), self.table.keys[name]
        if kind != "number" or key not in ("date", "time") or "date" not in self.table.names:
            return kind
        dates, cells = self.table.get_sample(self.table.names["date"]), self.table.get_sample(name)
        if max(map(len, dates), default=0) < 6 or not all(map(COMPACT_DATE.fullmatch, dates)):
            return kind
        if key == "date":
            return "date"
        is_clock = all(COMPACT_CLOCK.fullmatch(cell.zfill(6)) for cell in cells)
        return "clock" if is_clock and max(map(len, cells)) == 6 else kind

    def list_unassigned(self, *kinds: str) -> list[Any]:
        """List the columns that have no role yet, of these kinds or of any."""
        assigned = {name for names in self.roles.values() for name in names}
        rest = [name for name in self.table.keys if name not in assigned]
        return [name for name in rest if not kinds or self.get_kind(name) in kinds]

    def find_named(self, *keys: str) -> list[Any]:
        """List the unassigned columns that have one of these normalised names."""
        return [name for name in self.list_unassigned() if self.table.keys[name] in keys]

    def find_tiers(self, role: str) -> list[list[Any]]:
        """List the unassigned columns with a usual name for the role, the surest first."""
        return [self.find_named(*tier) for tier in TIERS[role]]

    def assign_role(self, role: str, *tiers: list[Any]) -> None:
        """Fill an open role from the first tier that has a column."""
        choices = next(filter(None, tiers), [])
        if role not in self.roles and choices:
            if len(choices) > 1:
                raise self.make_ambiguity_error(role, choices)
            self.roles[role] = choices

    def assign_time(self, *tiers: list[Any], fallback: Iterable[list[Any]] = ()) -> None:
        """Fill the time from the named ``tiers``, else by content, else from ``fallback``."""
        self.assign_role("time", *tiers)
        if "time" in self.roles:
            return
        # A constant date is that of the recording. With no name above the times, the header may
        # be a first row that lacks its time, unless other names show that it is not.
        is_header = count_known_names(self.list_unassigned()) or self.list_unassigned("number")
        by_content = (
            [n for n in self.list_unassigned(kind) if self.has_variation(n) and (n or is_header)]
            for kind in ("moment", "clock", "date")
        )
        self.assign_role("time", *by_content, *fallback)

    def add_date(self, role: str) -> None:
        """Join a column of clock times and its column of dates, whichever of them has the role."""
        if len(self.roles.get(role, [])) != 1:
            return
        (name,), keys = self.roles[role], self.table.keys
        if self.get_kind(name) == "clock":
            dates = [each for each in keys if self.get_kind(each) == "date"]
            usual = [each for key in DATE_KEYS[role] for each in dates if keys[each] == key]
            usual = usual or (self.roles["time"][:-1] if role == "end" else [])
            if not usual and len(dates) > 1:
                raise ValueError(
                    f'{self.table.path.name}: can\'t tell which dates go with "{name}". '
                    f"Give both columns, as in {role}={[dates[0], name]}."
                )
            self.roles[role] = [*(usual or dates)[:1], name]
        elif self.get_kind(name) == "date" and len(clocks := self.list_unassigned("clock")) == 1:
            self.roles[role] += [clock for clock in clocks if keys[clock] != "duration"]

    def get_roles(self, *required: str) -> Roles:
        """Return the roles that have columns, which the ``required`` ones must."""
        for role in required:
            if not self.roles.get(role):
                raise self.make_ambiguity_error(role, self.list_unassigned())
        return {role: names for role, names in self.roles.items() if names}

    def make_ambiguity_error(self, role: str, choices: list[Any], kind: type = ValueError) -> Any:
        """Make the error that asks the caller to choose."""
        advice = (
            f"Give {role}=, one of: {format_names(map(repr, choices), 20)}."
            if choices
            else "No column is left for it."
        )
        return kind(f"{self.table.path.name}: can't tell the {role} column. {advice}")

    def is_row_number(self, name: Any) -> bool:
        """Return whether a column only numbers the rows of each file."""
        steps = pd.to_numeric(self.table.get_text(name), errors="coerce").diff()
        steps = steps[~mark_run_starts(self.table.get_file_indices())]
        return bool(len(steps) and (steps == 1).all())

    def has_variation(self, name: Any) -> bool:
        """Return whether a column has more than one value, or only one row."""
        return len(self.table) == 1 or len(set(self.table.get_sample(name))) > 1

    def _encode_columns(self, names: Iterable[Any]) -> list[Any]:
        codes = (factorize_column(self.table.frame[name])[0] for name in names)
        return [self.table.get_file_indices(), *codes]

    def _count_groups(self, *names: Any) -> int:
        codes = self._encode_columns(names)
        rows = np.flatnonzero(mark_run_starts(*codes))
        return len(pd.DataFrame(np.transpose([each[rows] for each in codes])).drop_duplicates())

    def mark_changes(self, *names: Any) -> Bools:
        """Mark the rows that start a file, or differ from the row above in these columns."""
        return mark_run_starts(*self._encode_columns(names))

    def has_blocks(self, *names: Any) -> bool:
        """Return whether each combination of values is one run, and some run has several rows."""
        return int(self.mark_changes(*names).sum()) == self._count_groups(*names) < len(self.table)

    def has_variation_within(self, name: Any, *others: Any) -> bool:
        """Return whether rows of one file that are equal in ``others`` differ in ``name``."""
        return self._count_groups(name, *others) > self._count_groups(*others)


def apply_fixed_roles(table: RawTable, fixed: Roles, given: Roles) -> Roles:
    """Return a format's ``fixed`` roles, except where the caller has ``given`` a role or column."""
    given = Assignment(table, given).roles
    taken = {name for names in given.values() for name in names}
    free = {role: names for role, names in fixed.items() if role not in given}
    kept = {role: [name for name in names if name not in taken] for role, names in free.items()}
    return Assignment(table, kept | given).get_roles("time", "event")
