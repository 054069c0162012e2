"""``summarize_sequences``: the patterns that minimise the description length of a database."""

from typing import Any

import numpy as np
import pandas as pd

from workbench.sequences import Sequences
from workbench.sequential._cover import GAPS, USAGE, Cover, Pattern
from workbench.sequential._database import GapLimits
from workbench.sequential._matching import Matcher
from workbench.sequential._merging import MergeSearch
from workbench.sequential._options import check_sequences
from workbench.sequential._pruning import prune_patterns
from workbench.sequential.result import SequentialPatterns
from workbench.utils._progress import track_progress
from workbench.utils._validation import check_count

MAX_GAP = 100


class SequenceSummary(SequentialPatterns):
    """The patterns that compress a database, those that save the most bits first.

    ``count`` is the sequences that hold a pattern within ``max_gap``, and ``support`` their share.
    ``usage`` is how often the description uses it, ``mean_gap`` the itemsets that one such use
    skips, and ``bits_saved`` how much longer the description is without it. The attributes ``bits``
    and ``baseline_bits`` are the description lengths with all patterns and with none.

    Parameters
    ----------
    table : DataFrame
        One row for each pattern, best first.
    db : Sequences
        The summarised sequences.
    gaps : GapLimits
        The gap limits of the search.
    bits : float
        The description length with the patterns.
    baseline_bits : float
        The description length with single items only.
    """

    title = "summary patterns"

    def __init__(
        self, table: Any, db: Sequences, gaps: GapLimits, bits: float, baseline_bits: float
    ) -> None:
        super().__init__(table, db, gaps)
        self.bits, self.baseline_bits = bits, baseline_bits
        note = (
            f"Description length: {bits:,.0f} bits, against {baseline_bits:,.0f} with no patterns."
        )
        self.notes = (note, *self.notes)


def summarize_sequences(db: Sequences, *, max_gap: int = 10) -> SequenceSummary:
    """Find the few patterns that compress the sequences best. No threshold is needed.

    The search is greedy, and minimises a description length like that of SQS (Tatti and Vreeken
    2012). Each item of the data is explained by at most one pattern.

    Parameters
    ----------
    db : Sequences
        The sequences.
    max_gap : int, default 10
        The maximum distance between consecutive itemsets of a pattern, in positions, up to 100. One
        position allows no skip. Time grows in proportion to it.

    Returns
    -------
    SequenceSummary
        The patterns, those that save the most bits first.

    Examples
    --------
    >>> db = Sequences.from_lists(["xabcy", "yabxc", "abcx", "yxabc"] * 10)
    >>> summarize_sequences(db).readable(1)[["pattern", "count"]]
         pattern  count
    0  a → b → c     40
    """
    check_sequences(db)
    if check_count("max_gap", max_gap) > MAX_GAP:
        raise ValueError(f"max_gap must be at most {MAX_GAP} positions, got {max_gap}.")
    gaps = GapLimits(max_gap=int(max_gap))
    cover = Cover(db, gaps)
    baseline_bits = cover.compute_bits()
    with track_progress(None, "Summarising", unit=" patterns") as progress:
        for is_tentative in (True, False):
            MergeSearch(cover, is_tentative).merge_entries(progress)
            savings = prune_patterns(cover, progress)
    entries = sorted(savings, key=lambda entry: (-round(savings[entry], 6), cover.patterns[entry]))
    patterns = [_decode_pattern(cover.patterns[entry], db.names) for entry in entries]
    counts, usage = Matcher(db, gaps).count_sequences(patterns), cover.entries[USAGE, entries]
    columns = {
        "pattern": pd.Series(patterns, dtype=object),
        "count": counts,
        "support": counts / max(1, len(db)),
        "usage": usage.astype(np.int64),
        "mean_gap": cover.entries[GAPS, entries] / usage,
        "bits_saved": np.array([savings[entry] for entry in entries], float),
    }
    return SequenceSummary(pd.DataFrame(columns), db, gaps, cover.compute_bits(), baseline_bits)


def _decode_pattern(pattern: Pattern, names: tuple[Any, ...]) -> tuple[tuple[Any, ...], ...]:
    itemsets: list[tuple[Any, ...]] = []
    for item, joins in (divmod(symbol, 2) for symbol in pattern):
        itemsets.append((*(itemsets.pop() if joins else ()), names[item]))
    return tuple(itemsets)
