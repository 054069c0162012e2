"""The columns of an event log, which splitting, switching and the summary operate on."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd

from workbench.events._symbols import Symbols, find_symbols, mask_non_events
from workbench.utils._clock import NO_TIME, Clock
from workbench.utils._typing import Array, Bools, Ints

_FIELD_BY_COLUMN = {
    "time": "times",
    "event": "events",
    "value": "values",
    "end": "ends",
    "case": "cases",
    "label": "labels",
}


@dataclass(frozen=True, eq=False, repr=False)
class EventTable:
    """Events sorted by time, as integer ticks and categorical columns."""

    times: Ints  # (events,) ticks, sorted
    events: Any  # (events,) a pandas Categorical, as are values, cases and labels
    clock: Clock
    values: Any = None
    ends: Ints | None = None  # NO_TIME where an event has no end
    cases: Any = None
    labels: Any = None
    given_bounds: Ints | None = None  # (cases, 2) each case's start and end, or NO_TIME
    numeric: frozenset[str] = frozenset()  # the sensors that give readings, not states
    origin: tuple[tuple[str, str], ...] = ()  # how it was read, for the summary
    attributes: pd.DataFrame | None = None  # indexed by every category of ``cases``
    non_events: Bools | None = None  # (events,) rows that change no state; None derives them
    has_transitions: bool = False  # the values are life-cycle transitions, so none is a switch-off

    def __len__(self) -> int:
        return len(self.times)

    def _get_columns(self) -> dict[str, Any]:
        columns = {name: getattr(self, field) for name, field in _FIELD_BY_COLUMN.items()}
        return {name: column for name, column in columns.items() if column is not None}

    def to_frame(self) -> pd.DataFrame:
        """Convert the log to a table.

        Returns
        -------
        DataFrame
            Columns time and event, then value, end, case and label where present.
        """
        return pd.DataFrame(
            {
                name: self.clock.to_index(column)
                if name in ("time", "end")
                else column.categories.array.take(column.codes, allow_fill=True)
                for name, column in self._get_columns().items()
            }
        )

    def take_rows(self, rows: Array | slice) -> Self:
        """Select events by row.

        Parameters
        ----------
        rows : ndarray or slice
            Row indices or a mask, which must keep the times sorted.

        Returns
        -------
        EventLog
            The selected events.
        """
        columns = {_FIELD_BY_COLUMN[k]: v[rows] for k, v in self._get_columns().items()}
        non_events = None if self.non_events is None else self.non_events[rows]
        return replace(self, non_events=non_events, **columns)

    def __getitem__(self, rows: Array | slice) -> Self:
        """A slice or a mask of the events, as a log."""
        return self.take_rows(np.sort(np.atleast_1d(np.arange(len(self))[rows])))

    @property
    def n_cases(self) -> int:
        """How many case names there are. A log with no cases is one case."""
        return 1 if self.cases is None else len(self.cases.categories)

    @cached_property
    def case_codes(self) -> Ints:
        """Each event's case, as a number below ``n_cases``."""
        return np.zeros(len(self), int) if self.cases is None else self.cases.codes.astype(int)

    @property
    def case_attributes(self) -> pd.DataFrame:
        """The source columns that are constant in each case, indexed by the cases with events."""
        categories: Any = [] if self.cases is None else self.cases.categories
        names = pd.Index(categories, name="case")
        table = pd.DataFrame(index=names) if self.attributes is None else self.attributes
        return table.reindex(names[np.unique(self.case_codes)] if len(names) else names)

    def get_case_names(self, codes: Array) -> Array:
        """Convert case codes to names.

        Parameters
        ----------
        codes : ndarray of int
            Values of ``case_codes``.

        Returns
        -------
        ndarray
            The names, or ``None`` values in a log with no cases.
        """
        if self.cases is None:
            return np.full(len(codes), None)
        return np.asarray(self.cases.categories, object)[codes]

    @cached_property
    def case_bounds(self) -> Ints:
        """Each case's start and end in ticks, shape (cases, 2); zeros for a case with no events."""
        observed = pd.Series(self.times).groupby(self.case_codes).agg(["first", "last"])
        bounds = np.zeros((self.n_cases, 2), np.int64)
        bounds[observed.index] = observed.to_numpy()
        if self.given_bounds is not None:
            given = self.given_bounds[observed.index]
            bounds[observed.index] = np.where(given == NO_TIME, bounds[observed.index], given)
        return bounds

    @cached_property
    def symbols(self) -> Symbols:
        """The discrete events as the miners see them, with names such as ``M015 ON``."""
        non_events = self.non_events
        if non_events is None and self.values is not None:
            non_events = mask_non_events(self.events, self.values, self.case_codes)
        symbols = find_symbols(self.events, self.values, self.numeric, non_events)
        return replace(symbols, has_transitions=self.has_transitions)

    def sort_symbols_by_case(self, mask: Bools | slice = slice(None)) -> tuple[Ints, Ints]:
        """Sort the discrete events by case and then time.

        Parameters
        ----------
        mask : ndarray or slice, default slice(None)
            Selects from ``symbols``.

        Returns
        -------
        tuple of ndarray
            Their rows in the log, and their codes in ``symbols.names``.
        """
        rows, codes = self.symbols.rows[mask], self.symbols.codes[mask]
        if self.n_cases == 1:
            return rows, codes
        order = np.argsort(self.case_codes[rows], kind="stable")
        return rows[order], codes[order]
