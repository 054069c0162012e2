"""``Patterns``: the one result table that every miner returns."""

from __future__ import annotations

import html
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from workbench import plots

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from workbench.utils._typing import Ints

MAX_DISPLAYED_ROWS = 20
MAX_PLOTTED_PATTERNS = 15


def format_pattern(pattern: Iterable[Any]) -> str:
    """A pattern as text. Items at one instant stand in brackets.

    >>> format_pattern([("a", "c"), ("b",)])
    '(a, c) → b'
    """
    steps = (step if isinstance(step, tuple) else (step,) for step in pattern)
    return " → ".join(f"({', '.join(map(str, s))})" if len(s) > 1 else str(s[0]) for s in steps)


class Patterns(ABC):
    """The result of a miner: a table of patterns that leads back to the events.

    The attribute ``mined_data`` is the ``EventLog`` or ``Sequences`` that was mined, or ``None`` if
    the miner does not keep it.

    Parameters
    ----------
    table : DataFrame
        One row for each pattern, best first.
    notes : iterable, default ()
        Remarks that the display shows above the table.
    """

    title = "patterns"
    count_unit = "occurrences"
    _unprinted_columns: tuple[str, ...] = ()  # omitted from the plain-text display
    mined_data: Any = None

    def __init__(self, table: pd.DataFrame, notes: Iterable[str] = ()) -> None:
        self._table = table
        self.notes = tuple(notes)

    def __len__(self) -> int:
        return len(self._table)

    def to_frame(self) -> pd.DataFrame:
        """Return the table of patterns.

        Returns
        -------
        DataFrame
            Columns ``pattern``, ``count``, and the miner's own.
        """
        return self._table.copy(deep=False)

    def readable(self, top: int | None = None) -> pd.DataFrame:
        """Return the table with each pattern as text.

        Parameters
        ----------
        top : int, default None
            The number of rows; all if ``None``.

        Returns
        -------
        DataFrame
            The columns of ``to_frame``.
        """
        table = self._table.iloc[:top]
        return table.assign(pattern=pd.array(self._format_patterns(range(len(table))), "str"))

    def _format_patterns(self, rows: Iterable[int]) -> list[str]:
        """Return the text of the patterns in these rows."""
        patterns = self._table["pattern"].to_numpy()
        return [format_pattern(patterns[row]) for row in rows]

    def to_export_frame(self, suffix: str) -> pd.DataFrame:
        """Return the table for a file. JSON keeps patterns as lists, and CSV as text.

        Parameters
        ----------
        suffix : str
            The file's extension, ``".csv"`` or ``".json"``.

        Returns
        -------
        DataFrame
            The columns of ``to_frame``.
        """
        return self.to_frame() if suffix.lower() == ".json" else self.readable()

    @abstractmethod
    def occurrences(self, pattern: Any, log: Any = None) -> pd.DataFrame:
        """Find where a pattern occurs.

        The pattern need not be in the table.

        Parameters
        ----------
        pattern : tuple or int
            A value of the ``pattern`` column, or a row number.
        log : EventLog or Sequences, default None
            The data to search. By default the mined data; a stream miner keeps none, so its results
            require it.

        Returns
        -------
        DataFrame
            Columns ``case``, ``start`` and ``end``, with no rows if the pattern does not occur.
        """

    def _convert_data(self, data: Any) -> Any:
        """Convert the ``log`` argument of ``occurrences`` to the form that is searched."""
        return data

    def _iter_case_indices(
        self, patterns: Sequence[Any], data: Any, cases: pd.Index
    ) -> Iterator[tuple[int, Ints]]:
        """Yield each pattern's index, in any order, and the index in ``cases`` of each occurrence.

        A case that is not in ``cases`` has index -1. A subclass may share work between patterns.
        """
        for index, pattern in enumerate(patterns):
            found = self.occurrences(pattern, None if data is self.mined_data else data)
            yield index, np.asarray(cases.get_indexer(pd.Index(found["case"])), np.int64)

    def _resolve_pattern(self, pattern: Any) -> tuple[Any, ...]:
        """The pattern that a caller means, who may give its row number or a single name."""
        if isinstance(pattern, int | np.integer):
            if not -len(self) <= pattern < len(self):
                raise ValueError(f"There is no row {pattern}: the result has {len(self)} patterns.")
            return tuple(self._table["pattern"].iloc[pattern])
        steps = (pattern,) if isinstance(pattern, str) else tuple(pattern)
        if not steps:
            raise ValueError("A pattern needs at least one item.")
        return steps

    def plot(self, pattern: Any = None, log: Any = None, *, ax: Axes | None = None) -> Axes:
        """Plot the first patterns' counts, or one pattern's occurrences.

        Parameters
        ----------
        pattern : tuple or int, default None
            A value of the ``pattern`` column, or a row number.
        log : EventLog or Sequences, default None
            The data to search. By default the mined data; a stream miner keeps none, so its results
            require it.
        ax : Axes, default None
            The axes to draw on. A new figure is created if ``None``.

        Returns
        -------
        Axes
            The axes that were drawn on.
        """
        if pattern is not None:
            return self.plot_occurrences(pattern, log, ax=ax)
        table = self.readable(MAX_PLOTTED_PATTERNS)
        title = f"{len(table)} of {len(self):,} {self.title}"
        return plots.plot_counts(table, title, self.count_unit, ax=ax)

    def plot_occurrences(self, pattern: Any, log: Any = None, *, ax: Axes | None = None) -> Axes:
        """Plot a pattern's occurrences by date and hour, or else by time and case.

        Parameters
        ----------
        pattern : tuple or int
            A value of the ``pattern`` column, or a row number.
        log : EventLog or Sequences, default None
            The data to search. By default the mined data; a stream miner keeps none, so its results
            require it.
        ax : Axes, default None
            The axes to draw on. A new figure is created if ``None``.

        Returns
        -------
        Axes
            The axes that were drawn on.
        """
        title = format_pattern(self._resolve_pattern(pattern))
        return plots.plot_occurrences(self.occurrences(pattern, log), title, ax=ax)

    def _format_heading(self) -> list[str]:
        more = f", first {MAX_DISPLAYED_ROWS} shown" if len(self) > MAX_DISPLAYED_ROWS else ""
        return [f"{len(self):,} {self.title}{more}", *self.notes]

    def __repr__(self) -> str:
        table = self.readable(MAX_DISPLAYED_ROWS)
        table = table[[name for name in table if name not in self._unprinted_columns]]
        lines = [table.to_string(float_format="{:.4g}".format)] if len(self) else []
        return "\n".join(self._format_heading() + lines)

    def _repr_html_(self) -> str:
        heading = "<br>".join(map(html.escape, self._format_heading()))
        with pd.option_context("display.max_colwidth", None):
            table = self.readable(MAX_DISPLAYED_ROWS).to_html(
                float_format="{:.4g}".format, border=0
            )
        return f'<div class="tex2jax_ignore mathjax_ignore"><p>{heading}</p>{table}</div>'
