"""The results of ``compare_groups`` and ``compare_with_surrogates``."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from workbench import plots
from workbench.patterns import MAX_PLOTTED_PATTERNS, Patterns
from workbench.utils._typing import Ints
from workbench.utils._validation import check_count

if TYPE_CHECKING:
    from matplotlib.axes import Axes

ALPHA = 0.05  # the level that notes and plots call significant
IDENTIFYING_COLUMNS = ("tree", "only")  # they distinguish rows with the same pattern


def build_table(found: Patterns, columns: dict[str, Any], order: Ints) -> pd.DataFrame:
    """Join ``columns`` to the patterns of ``found``, and sort the rows by ``order``."""
    source = found.to_frame()
    identifiers = {name: source[name] for name in IDENTIFYING_COLUMNS if name in source}
    table = pd.DataFrame({"pattern": source["pattern"]} | columns | identifiers)
    return table.iloc[order].reset_index(drop=True)


class Comparison(Patterns):
    """A test of another result's patterns. ``source_rows`` holds each row's index in ``source``."""

    def __init__(
        self,
        table: pd.DataFrame,
        notes: Iterable[str],
        source: Patterns,
        source_rows: Ints,
        data: Any,
    ) -> None:
        super().__init__(table, notes)
        self._source, self._source_rows, self._data = source, source_rows, data
        self.title, self.count_unit = source.title, source.count_unit
        self.mined_data = source.mined_data

    def _format_patterns(self, rows: Iterable[int]) -> list[str]:
        return self._source._format_patterns(self._source_rows[list(rows)].tolist())

    def _convert_data(self, data: Any) -> Any:
        return self._source._convert_data(data)

    def occurrences(self, pattern: Any, log: Any = None) -> pd.DataFrame:
        """Find where a pattern occurs, as the miner's result does.

        Parameters
        ----------
        pattern : tuple or int
            A value of the ``pattern`` column, or a row number of this table.
        log : EventLog or Sequences, default None
            The data to search. By default the compared data.

        Returns
        -------
        DataFrame
            Columns ``case``, ``start`` and ``end``, and the miner's own.
        """
        if isinstance(pattern, int | np.integer):
            self._resolve_pattern(pattern)  # checks the range
            pattern = int(self._source_rows[pattern])
        return self._source.occurrences(pattern, self._data if log is None else log)


class GroupComparison(Comparison):
    """Patterns compared between groups of cases, most significant first.

    There is a ``support_`` or ``rate_`` column for each group. ``difference`` is the second group's
    less the first's or, with more groups, that of ``group`` less that of all other cases.
    ``ci_low`` and ``ci_high`` bound its uncorrected 95% interval. ``p_value`` is corrected for the
    whole search.

    Parameters
    ----------
    table : DataFrame
        One row for each pattern, best first.
    notes : iterable of str
        Remarks that the display shows above the table.
    source : Patterns
        The miner's result.
    source_rows : ndarray of int
        The index of each row in ``source``.
    data : EventLog or Sequences
        The compared data.
    effect_label : str
        The definition of ``difference``, for the plot's axis.
    """

    def __init__(
        self,
        table: pd.DataFrame,
        notes: Iterable[str],
        source: Patterns,
        source_rows: Ints,
        data: Any,
        effect_label: str,
    ) -> None:
        super().__init__(table, notes, source, source_rows, data)
        self._effect_label = effect_label

    def plot(
        self,
        pattern: Any = None,
        log: Any = None,
        *,
        top: int = MAX_PLOTTED_PATTERNS,
        ax: Axes | None = None,
    ) -> Axes:
        """Draw a forest plot of the first patterns, or one pattern's occurrences.

        Parameters
        ----------
        pattern : tuple or int, default None
            A value of the ``pattern`` column, or a row number.
        log : EventLog or Sequences, default None
            The data in which to search for ``pattern``. By default the compared data.
        top : int, default 15
            The number of rows in the forest plot.
        ax : Axes, default None
            The axes to draw on. A new figure is created if ``None``.

        Returns
        -------
        Axes
            The axes that were drawn on.
        """
        if pattern is not None:
            return self.plot_occurrences(pattern, log, ax=ax)
        table = self.readable(check_count("top", top))
        if "tree" in table:
            is_ambiguous = table["pattern"].duplicated(keep=False)
            table["pattern"] = table["pattern"].mask(is_ambiguous, table["tree"])
        return plots.plot_group_differences(table, self._effect_label, alpha=ALPHA, ax=ax)


class SurrogateComparison(Comparison):
    """A log's patterns compared with surrogate logs, most significant first.

    ``surrogate_mean``, ``surrogate_min`` and ``surrogate_max`` describe a pattern's count in the
    surrogates, and ``lift`` is ``count`` over that mean. ``p_value`` is corrected for the whole
    search. The attribute ``method`` names the surrogates, and ``p_value`` tests the total number of
    patterns.

    Parameters
    ----------
    table : DataFrame
        One row for each pattern, best first.
    notes : iterable of str
        Remarks that the display shows above the table.
    source : Patterns
        The miner's result on the real log.
    source_rows : ndarray of int
        The index of each row in ``source``.
    data : EventLog or Sequences
        The compared data.
    method : str
        The kind of surrogate.
    pattern_counts : DataFrame
        The number of patterns of each length (columns) in the real log, then in each surrogate.
    """

    def __init__(
        self,
        table: pd.DataFrame,
        notes: Iterable[str],
        source: Patterns,
        source_rows: Ints,
        data: Any,
        method: str,
        pattern_counts: pd.DataFrame,
    ) -> None:
        totals = pattern_counts.sum(axis=1).to_numpy(np.int64)
        self.method, self.p_value = method, float(np.mean(totals >= totals[0]))
        self._pattern_counts = pattern_counts
        note = (
            f"Patterns in the log: {totals[0]:,}. In a surrogate: {totals[1:].min():,} to "
            f"{totals[1:].max():,}, mean {totals[1:].mean():,.1f} (p = {self.p_value:.3g})."
        )
        super().__init__(table, [note, *notes], source, source_rows, data)

    def count_by_length(self) -> pd.DataFrame:
        """Count the patterns of each length in the log and in its surrogates.

        Returns
        -------
        DataFrame
            Columns ``length`` (events), ``real``, ``surrogate_mean``, ``surrogate_sd``,
            ``surrogate_min`` and ``surrogate_max``.
        """
        real, surrogates = self._pattern_counts.iloc[0], self._pattern_counts.iloc[1:]
        columns = {"real": real, "surrogate_mean": surrogates.mean()}
        columns |= {"surrogate_sd": surrogates.std(), "surrogate_min": surrogates.min()}
        columns |= {"surrogate_max": surrogates.max()}
        return pd.DataFrame(columns).rename_axis("length").reset_index()

    def plot(self, pattern: Any = None, log: Any = None, *, ax: Axes | None = None) -> Axes:
        """Plot the real and surrogate numbers of patterns by length, or one pattern's occurrences.

        Parameters
        ----------
        pattern : tuple or int, default None
            A value of the ``pattern`` column, or a row number.
        log : EventLog or Sequences, default None
            The data in which to search for ``pattern``. By default the compared data.
        ax : Axes, default None
            The axes to draw on. A new figure is created if ``None``.

        Returns
        -------
        Axes
            The axes that were drawn on.
        """
        if pattern is not None:
            return self.plot_occurrences(pattern, log, ax=ax)
        label = f"{len(self._pattern_counts) - 1:,} surrogates ({self.method})"
        return plots.plot_surrogate_counts(self.count_by_length(), label, ax=ax)
