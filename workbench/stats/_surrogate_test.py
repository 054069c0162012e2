"""``compare_with_surrogates``: repeat a whole search on surrogate logs.

Every log, real or surrogate, is mined and scored by the same function, and a pattern's p-value is
the share of logs whose best score reaches its own. That covers the choice of patterns and of their
intervals. The score is the miner's own if it has one. Else it is the count, standardised by a
separate set of reference surrogates, so that a frequent pattern does not mask a rare one.
"""

from collections import Counter
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from joblib import Parallel, delayed

from workbench.events._log import EventLog
from workbench.patterns import Patterns
from workbench.stats._results import ALPHA, SurrogateComparison, build_table
from workbench.stats._surrogates import SurrogateGenerator
from workbench.utils._clock import Duration
from workbench.utils._progress import track_progress
from workbench.utils._typing import Floats, Ints
from workbench.utils._validation import check_count, check_jobs

SIGN_BY_SCORE_COLUMN = {"gain": 1, "bits_saved": 1, "p_value": -1, "compression": 1}
REFERENCE_COUNT = 20
MIN_VARIANCE = 1 / 16  # of a count's square root; that of a Poisson count is 1/4

Miner = Callable[[EventLog], Patterns]


class SearchSummary(NamedTuple):
    """What the test needs of one log's result."""

    counts: Ints  # of the requested patterns
    length_counts: Counter[int]  # the number of mined patterns of each length
    scores: Any  # of the mined patterns: the miner's own, or their counts by pattern


def compare_with_surrogates(
    log: EventLog,
    mine: Miner,
    *,
    method: str = "auto",
    n_surrogates: int = 199,
    jitter_window: Duration | None = None,
    n_jobs: int | None = None,
    random_state: int | None = 0,
) -> SurrogateComparison:
    """Test a log's patterns against the same search of surrogate logs.

    Parameters
    ----------
    log : EventLog
        The event log.
    mine : callable
        A function from a log to a miner's result, such as ``wb.t_patterns``.
    method : str, default "auto"
        ``"shuffle"`` moves each event to a random time in its case, and ``"jitter"`` in its window.
        ``"rotate"`` shifts each sensor circularly in its case. ``"days"`` permutes each sensor's
        days. ``"permute"`` permutes the events of each case. ``"auto"`` permutes cases with few
        events of each type, takes ``"days"`` for a week or more, and else rotates.
    n_surrogates : int, default 199
        The number of surrogates. The smallest p-value is ``1 / (n_surrogates + 1)``.
    jitter_window : duration, default None
        The window of ``"jitter"``, as seconds, text or a timedelta. By default ten median intervals
        between events.
    n_jobs : int, default None
        The number of joblib workers; -1 uses every core. The result does not depend on it.
    random_state : int, default 0
        The seed of the surrogates.

    Returns
    -------
    SurrogateComparison
        The patterns of ``mine(log)``, most significant first.
    """
    generator = SurrogateGenerator(log, method, jitter_window)
    check_count("n_surrogates", n_surrogates)
    check_jobs(n_jobs)
    if not callable(mine) or not isinstance(found := mine(log), Patterns):
        raise TypeError(
            "mine must be a function from a log to a miner's result, such as "
            "lambda log: wb.t_patterns(log, horizon=60)."
        )
    seeds = np.random.SeedSequence(random_state).spawn(REFERENCE_COUNT + n_surrogates)

    def search_surrogates(patterns: Sequence[Any], seeds: Any, title: str) -> list[SearchSummary]:
        tasks = (
            delayed(_search_surrogate)(generator, seed, mine, found, patterns) for seed in seeds
        )
        results = Parallel(n_jobs, return_as="generator")(tasks)
        return list(track_progress(results, title, total=len(seeds)))

    rows = range(len(found))
    real = _summarize_search(log, found, found, rows)
    searches = [real, *search_surrogates(rows, seeds[REFERENCE_COUNT:], "Surrogates")]
    scores = [search.scores for search in searches]
    if isinstance(real.scores, dict):
        patterns = list(dict.fromkeys(pattern for counts in scores for pattern in counts))
        references = search_surrogates(patterns, seeds[:REFERENCE_COUNT], "References")
        scores = _standardize_counts(scores, patterns, [each.counts for each in references])
    maxima = np.sort([each.max(initial=-np.inf) for each in scores[1:]])
    p_values = (1 + n_surrogates - np.searchsorted(maxima, scores[0])) / (n_surrogates + 1)

    counts = np.array([search.counts for search in searches[1:]])  # (surrogates, patterns)
    columns: dict[str, Any] = {"count": real.counts, "surrogate_mean": counts.mean(axis=0)}
    columns |= {"surrogate_min": counts.min(axis=0), "surrogate_max": counts.max(axis=0)}
    with np.errstate(divide="ignore", invalid="ignore"):
        columns |= {"lift": real.counts / columns["surrogate_mean"], "p_value": p_values}
    order = np.argsort(-scores[0], kind="stable")
    notes = [
        f"Patterns above chance: {(p_values <= ALPHA).sum():,} at p ≤ {ALPHA:g}, corrected for the "
        f"whole search with {n_surrogates:,} surrogates.",
        f"Method {generator.method}. {generator.describe_null()}",
    ]
    if log.numeric:
        notes.append("Numeric readings stay in place. Call log.switches(...) first to test them.")
    by_length = pd.DataFrame([search.length_counts for search in searches]).sort_index(axis=1)
    return SurrogateComparison(
        build_table(found, columns, order),
        notes,
        found,
        order,
        _get_searched_data(log, found),
        generator.method,
        by_length.fillna(0).astype(np.int64),
    )


def _get_searched_data(log: EventLog, result: Patterns) -> Any:
    """Prefer the miner's own data, which reflects any filtering or splitting in ``mine``."""
    return log if result.mined_data is None else result.mined_data


def _search_surrogate(
    generator: SurrogateGenerator, seed: Any, mine: Miner, found: Patterns, patterns: Sequence[Any]
) -> SearchSummary:
    surrogate = generator.draw_log(np.random.default_rng(seed))
    return _summarize_search(surrogate, mine(surrogate), found, patterns)


def _summarize_search(
    log: EventLog, result: Patterns, found: Patterns, patterns: Sequence[Any]
) -> SearchSummary:
    """Summarise ``result``, and count in its data the ``patterns`` as ``found`` defines them."""
    counts, data = np.zeros(len(patterns), np.int64), _get_searched_data(log, result)
    for index, cases in found._iter_case_indices(patterns, data, pd.Index([])):
        counts[index] = len(cases)
    table = result.to_frame()
    lengths = Counter(
        sum(len(step) if isinstance(step, tuple) else 1 for step in pattern)
        for pattern in table["pattern"]
    )
    for column, sign in SIGN_BY_SCORE_COLUMN.items():
        if column in table:
            return SearchSummary(counts, lengths, sign * table[column].to_numpy(float))
    return SearchSummary(counts, lengths, dict(zip(table["pattern"], table["count"], strict=True)))


def _standardize_counts(
    mined_counts: list[dict[Any, float]], patterns: list[Any], reference_counts: list[Ints]
) -> list[Floats]:
    """Convert each log's counts to z-scores, on Anscombe's variance-stabilising scale."""
    roots = np.sqrt(np.array(reference_counts) + 3 / 8)
    means, deviations = roots.mean(axis=0), np.sqrt(roots.var(axis=0) + MIN_VARIANCE)
    index_by_pattern = {pattern: index for index, pattern in enumerate(patterns)}
    scores = []
    for counts in mined_counts:
        indices = [index_by_pattern[pattern] for pattern in counts]
        mined_roots = np.sqrt(np.fromiter(counts.values(), float) + 3 / 8)
        scores.append(((mined_roots - means[indices]) / deviations[indices]).round(9))
    return scores
