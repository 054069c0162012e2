"""The result of ``sequential_patterns``."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from workbench.events._log import EventLog
from workbench.events._splitting import compute_time_checksum
from workbench.patterns import Patterns
from workbench.sequences import Sequences
from workbench.sequential._database import GapLimits
from workbench.sequential._matching import Matcher
from workbench.sequential._rules import RuleFrame
from workbench.utils._typing import Ints
from workbench.utils._validation import check_share


class SequentialPatterns(Patterns):
    """Sequential patterns, with columns ``pattern``, ``count`` (sequences), ``support``, ``lift``.

    ``lift`` is that of the pattern's rule (see ``rules``), and 1 for a single itemset.

    Parameters
    ----------
    table : DataFrame
        One row for each pattern, best first.
    db : Sequences
        The mined sequences.
    gaps : GapLimits
        The gap limits of the search.
    """

    title = "sequential patterns"
    count_unit = "sequences"
    _unprinted_columns: tuple[str, ...] = ("lift",)
    mined_data: Sequences

    def __init__(self, table: Any, db: Sequences, gaps: GapLimits) -> None:
        super().__init__(table, db.notes)
        self.mined_data, self._gaps = db, gaps

    @cached_property
    def _matcher(self) -> Matcher:
        return Matcher(self.mined_data, self._gaps)

    def _convert_data(self, data: Any) -> Sequences:
        db = self.mined_data if data is None else convert_to_sequences(data, self.mined_data)
        if self._gaps.timed and self._gaps.limited and db.times is None:
            raise ValueError(
                "The gap limits are durations, but the sequences in log have no times."
            )
        return db

    def _get_matcher(self, db: Sequences) -> Matcher:
        return self._matcher if db is self.mined_data else Matcher(db, self._gaps)

    def _iter_case_indices(
        self, patterns: Sequence[Any], data: Any, cases: pd.Index
    ) -> Iterator[tuple[int, Ints]]:
        db = self._convert_data(data)
        case_indices = np.asarray(cases.get_indexer(pd.Index(db.ids)), np.int64)
        for index, sequences in self._get_matcher(db).iter_sequences(
            map(self._resolve_pattern, patterns)
        ):
            yield index, case_indices[sequences]

    def occurrences(self, pattern: Any, log: Any = None) -> pd.DataFrame:
        """Find the match that ends first in each sequence, under the search's gap limits.

        An ``EventLog`` is split into sequences as the mined log was. Without times, ``start`` and
        ``end`` are positions.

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
            Columns ``case``, ``start``, ``end`` and ``sequence``.
        """
        db = self._convert_data(log)
        sequence, *rows = self._get_matcher(db).match_pattern(self._resolve_pattern(pattern))
        start, end = (
            db.positions[row] if db.times is None else db.clock.to_index(db.times[row])
            for row in rows
        )
        return pd.DataFrame(
            {"case": db.ids[sequence], "start": start, "end": end, "sequence": sequence}
        )

    def rules(self, min_confidence: float = 0) -> pd.DataFrame:
        """Derive a rule from each pattern: all but its last itemset imply the last.

        ``confidence`` is the share of the antecedent's sequences that hold the whole pattern.
        ``lift`` is that over the consequent's support. The most confident come first.

        Parameters
        ----------
        min_confidence : float, default 0
            The minimum confidence of a rule, from 0 to 1.

        Returns
        -------
        DataFrame
            Columns ``antecedent``, ``consequent``, ``count``, ``support``, ``confidence`` and
            ``lift``. The two sides are tuples of itemsets, and are displayed with arrows.

        Examples
        --------
        >>> from workbench import sequential_patterns
        >>> db = Sequences.from_lists(["ab", "ab", "a", "c"])
        >>> sequential_patterns(db, min_count=2).rules()
          antecedent consequent  count  support  confidence      lift
        0          a        → b      2      0.5    0.666667  1.333333
        """
        if min_confidence != 0:
            check_share("min_confidence", min_confidence)
        table = self._table[np.array([len(p) > 1 for p in self._table["pattern"]], bool)]
        known = dict(zip(self._table["pattern"], self._table["count"].tolist(), strict=True))
        sides = {
            side: pd.Series([pattern[part] for pattern in table["pattern"]], table.index, object)
            for side, part in (("antecedent", slice(-1)), ("consequent", slice(-1, None)))
        }
        unlisted = list({part for side in sides.values() for part in side} - known.keys())
        known.update(zip(unlisted, self._matcher.count_sequences(unlisted).tolist(), strict=True))
        antecedent_counts, consequent_counts = (
            np.fromiter(map(known.__getitem__, side), int) for side in sides.values()
        )
        rules = RuleFrame(sides).join(table[["count", "support"]])
        rules["confidence"] = rules["count"] / antecedent_counts
        rules["lift"] = rules["confidence"] * len(self.mined_data) / consequent_counts
        rules = rules[rules["confidence"] >= min_confidence]
        return rules.sort_values("confidence", ascending=False, kind="stable", ignore_index=True)


def convert_to_sequences(source: Any, mined: Sequences) -> Sequences:
    """Convert sequences, lists or a log to ``Sequences``. A log is split as ``mined`` was."""
    if not isinstance(source, EventLog):
        return source if isinstance(source, Sequences) else Sequences.from_lists(source)
    options = dict(mined.split_options)
    if "spans" in options and options.pop("log_checksum") != compute_time_checksum(source):
        raise ValueError(
            "The mined sequences were split at the spans of another log. "
            "Pass log.sequences(spans=...) with this log's spans."
        )
    if source.cases is None and options.get("by") == "case":
        del options["by"]
    if source.cases is None and not options:  # a log without cases is one case
        start, end = map(source.clock.to_index, source.case_bounds.T)
        options["spans"] = {"start": start, "end": end}
    return source.sequences(**options)
