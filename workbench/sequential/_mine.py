"""``sequential_patterns``: check the options, run the search and tabulate what it finds."""

from typing import Any

import numpy as np
import pandas as pd

from workbench.sequences import Sequences
from workbench.sequential._condense import condense_patterns
from workbench.sequential._database import VerticalDatabase, sort_stably
from workbench.sequential._matching import Matcher
from workbench.sequential._options import (
    SearchOptions,
    check_gaps,
    check_items,
    check_lengths,
    check_sequences,
)
from workbench.sequential._search import Search, make_limit_error
from workbench.sequential._tree import PatternTree
from workbench.sequential._workers import run_search
from workbench.sequential.result import SequentialPatterns
from workbench.utils._arrays import compute_segment_ids, mark_run_starts
from workbench.utils._clock import Duration
from workbench.utils._typing import Floats, Ints
from workbench.utils._validation import MAX_PATTERNS, check_count, check_jobs, resolve_min_count


def sequential_patterns(
    db: Sequences,
    min_support: float | None = None,
    *,
    min_count: int | None = None,
    top_k: int | None = None,
    closed: bool = False,
    maximal: bool = False,
    min_length: int = 1,
    max_length: int | None = None,
    include: Any = (),
    exclude: Any = (),
    min_gap: Duration | None = None,
    max_gap: Duration | None = None,
    max_span: Duration | None = None,
    gap_unit: str | None = None,
    max_patterns: int = MAX_PATTERNS,
    n_jobs: int | None = None,
) -> SequentialPatterns:
    """Find the frequent subsequences of a database (CM-SPADE). A pattern may skip items.

    By default a long search uses up to four processes.

    A duration is a number of seconds, text such as ``"5min"``, or a timedelta.

    Parameters
    ----------
    db : Sequences
        The sequences.
    min_support : float, default None
        The minimum share of sequences that contain a pattern.
    min_count : int, default None
        The minimum number of sequences, as an alternative to ``min_support``.
    top_k : int, default None
        Keep only the first rows. No threshold is then required.
    closed : bool, default False
        Drop a pattern inside another with the same count, among those that meet the other options.
    maximal : bool, default False
        Drop a pattern inside any other, among those that meet the other options.
    min_length : int, default 1
        The minimum number of items in a pattern.
    max_length : int, default None
        The maximum number of items in a pattern; ``None`` sets no limit.
    include : item or iterable, default ()
        Items that a pattern must all contain.
    exclude : item or iterable, default ()
        Items or sensors that a pattern must not contain.
    min_gap : duration, default None
        The minimum distance between consecutive itemsets of a match, inclusive.
    max_gap : duration, default None
        The maximum distance between consecutive itemsets, inclusive. One position allows no skip.
    max_span : duration, default None
        The maximum distance from the first itemset to the last, inclusive.
    gap_unit : str, default None
        ``"time"`` or ``"positions"`` (itemsets). By default, time if the sequences have times.
    max_patterns : int, default 5_000_000
        The search raises ``TooManyPatterns`` if it would exceed this many patterns.
    n_jobs : int, default None
        The number of joblib workers; -1 uses every core.

    Returns
    -------
    SequentialPatterns
        The patterns, most frequent first and then shortest.

    Examples
    --------
    >>> sequential_patterns(Sequences.from_lists(["DHK", "DLK"]), min_count=2)
    3 sequential patterns
      pattern  count  support
    0       D      2        1
    1       K      2        1
    2   D → K      2        1
    """
    check_sequences(db)
    unbounded = min_support is None and min_count is None
    if unbounded and top_k is None:
        raise ValueError(
            "Say how common a pattern must be: min_support=0.05 (a share of the sequences), "
            "min_count=10 (a number of them), or top_k=100 (the commonest, with no threshold)."
        )
    check_jobs(n_jobs)
    threshold = 1 if unbounded else resolve_min_count(len(db), min_support, min_count)
    options = SearchOptions(
        *check_lengths(min_length, max_length),
        *check_items(db, include, exclude),
        check_gaps(db, gap_unit, min_gap=min_gap, max_gap=max_gap, max_span=max_span),
        closed,
        maximal,
        None if top_k is None else check_count("top_k", top_k),
        check_count("max_patterns", max_patterns),
    )
    tree, nodes = _mine_tree(db, threshold, options, n_jobs)
    counts = tree.counts[nodes]
    nodes = nodes[sort_stably(len(db) - counts)[1]][:top_k]
    if len(nodes) > max_patterns:
        raise make_limit_error(options, "There are too many patterns")
    patterns = pd.Series(tree.decode_patterns(nodes), dtype=object, copy=False)
    counts = tree.counts[nodes]
    columns = {"pattern": patterns, "count": counts, "support": counts / max(1, len(db))}
    columns["lift"] = _compute_lift(db, options, tree, nodes)
    return SequentialPatterns(pd.DataFrame(columns, copy=False), db, options.gaps)


def _compute_lift(db: Sequences, options: SearchOptions, tree: PatternTree, nodes: Ints) -> Floats:
    """Divide each pattern's support by those of its last itemset and of the itemsets before it."""
    prefixes, last, itemsets = tree.split_patterns(nodes)
    node_counts, itemset_counts = np.append(tree.counts, len(db)), np.zeros(len(itemsets), np.int64)
    if len(options.include):  # the tree counts only in the sequences that hold these items
        used = np.unique(prefixes[prefixes >= 0])
        node_counts[used] = Matcher(db, options.gaps).count_sequences(tree.decode_patterns(used))
    else:
        all_prefixes, all_last, _ = tree.split_patterns(slice(None))
        itemset_counts[all_last[all_prefixes < 0]] = tree.counts[all_prefixes < 0]
    if len(missing := np.unique(last[itemset_counts[last] == 0])):
        itemset_counts[missing] = Matcher(db).count_sequences([(i,) for i in itemsets[missing]])
    return np.asarray(tree.counts[nodes] * len(db) / (node_counts[prefixes] * itemset_counts[last]))


def _mine_tree(
    db: Sequences, floor: int, options: SearchOptions, n_jobs: int | None
) -> tuple[PatternTree, Ints]:
    """The tree, and its patterns that meet the options. ``top_k`` tries ever lower counts."""
    counts = _count_row_items(db, options)
    descends = options.top_k is not None and not options.maximal
    threshold = max(floor, int(counts.max(initial=0))) if descends else floor
    while True:
        rows = VerticalDatabase(db, options.gaps, np.flatnonzero(counts >= threshold))
        tree = PatternTree(run_search(Search(rows, threshold, options), n_jobs), db.names)
        condensed = options.condensed
        nodes = (
            condense_patterns(tree, options.maximal) if condensed else np.flatnonzero(tree.accepted)
        )
        if threshold == floor or len(nodes) >= (options.top_k or 0):
            return tree, nodes
        # Without a ranking to prune it, a step too far can be very costly.
        threshold = max(floor, min(threshold - 1, round(threshold * (0.9 if condensed else 0.5))))


def _count_row_items(db: Sequences, options: SearchOptions) -> Ints:
    """For each row, the count of its item; 0 where ``include`` or ``exclude`` rule the row out."""
    sequence, n_items = compute_segment_ids(db.lengths), max(1, len(db.names))
    allowed = np.ones(len(sequence), bool)
    for item in options.include:
        allowed &= np.bincount(sequence[db.codes == item], minlength=len(db))[sequence] > 0
    pairs = np.sort((sequence * n_items + db.codes)[allowed])
    counts = np.bincount(pairs[mark_run_starts(pairs)] % n_items, minlength=n_items)
    counts[options.exclude] = 0
    return np.asarray(counts[db.codes] * allowed)
