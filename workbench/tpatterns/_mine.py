"""``t_patterns``: check the arguments, run one of the searches, and prune what it finds."""

from collections.abc import Callable, Iterable

import numpy as np

from workbench.events._log import EventLog, check_log
from workbench.tpatterns._calibrated import CalibratedSearch
from workbench.tpatterns._chains import SearchSettings
from workbench.tpatterns._hierarchy import Search, drop_incomplete, grow_chains
from workbench.tpatterns._published import BinomialSearch, MixtureSearch
from workbench.tpatterns._timeline import Timeline, choose_long_horizon
from workbench.tpatterns.result import TPatterns
from workbench.utils._arrays import compute_offsets
from workbench.utils._clock import SECOND, Duration, parse_duration
from workbench.utils._typing import Ints
from workbench.utils._validation import (
    MAX_PATTERNS,
    check_choice,
    check_count,
    check_jobs,
    check_share,
)

METHODS: dict[str, Callable[[Timeline, SearchSettings], Search]] = {
    "calibrated": CalibratedSearch,
    "gmm": MixtureSearch,
    "exhaustive": BinomialSearch,
    "shrinking": BinomialSearch,
    "tree": BinomialSearch,
}

MAX_TYPES = 10_000


def t_patterns(
    log: EventLog,
    horizon: Duration | None = None,
    *,
    method: str = "calibrated",
    alpha: float | None = None,
    min_count: int = 3,
    max_length: int | None = None,
    min_lag: Duration = 0,
    bonferroni: bool | None = None,
    fdr: bool = False,
    exclude: Iterable[str] = (),
    exclude_frequent: float | None = None,
    self_links: bool = False,
    all_states: bool = False,
    completeness: bool = True,
    min_lift: float = 1.25,
    max_anchors: int | None = None,
    max_patterns: int = MAX_PATTERNS,
    n_jobs: int | None = None,
) -> TPatterns:
    """Find events that follow each other after a typical lag, and chains of such events.

    A duration is a number of seconds, text such as ``"5min"``, or a timedelta.

    Parameters
    ----------
    log : EventLog
        The event log.
    horizon : duration, default None
        The maximum lag of one link. By default at least five minutes and at most the longest case.
        For ``"calibrated"``, about eight mean gaps of a typical event type; for the others, the
        log's median gap.
    method : str, default "calibrated"
        ``"calibrated"``, or the paper's ``"gmm"``, ``"exhaustive"``, ``"shrinking"`` or ``"tree"``.
        The paper's methods find false links between sensors that fire in bursts.
    alpha : float, default None
        The probability of any false link in the whole search; without ``bonferroni``, the level of
        each test. By default 0.05 for ``"calibrated"``, and Magnusson's 0.005 for the others.
    min_count : int, default 3
        The minimum number of occurrences.
    max_length : int, default None
        The maximum number of events in a pattern; ``None`` sets no limit.
    min_lag : duration, default 0
        The minimum lag of one link. Any positive value leaves out simultaneous events.
    bonferroni : bool, default None
        Correct for the number of tests. By default only ``"calibrated"`` does.
    fdr : bool, default False
        With ``"calibrated"``, make ``alpha`` the false discovery rate of the pairs (Benjamini and
        Hochberg). That finds more links, of which a share of about ``alpha`` may be false.
    exclude : iterable, default ()
        Event types or sensors to exclude.
    exclude_frequent : float, default None
        Also exclude types with more events per case than this. THEME uses 1.5 on many short cases.
    self_links : bool, default False
        Also link a sensor to itself.
    all_states : bool, default False
        With ``"calibrated"``, also list the links of a deactivation (``OFF``, ``CLOSE``) that only
        repeat another link between the same two sensors.
    completeness : bool, default True
        Drop a pattern that occurs only inside a longer one.
    min_lift : float, default 1.25
        With ``"calibrated"``, hits must exceed this multiple of their expected number. The margin
        absorbs the residue of a shared rhythm in a very long log.
    max_anchors : int, default None
        In a log of more events, the calibrated tests sample the most frequent types (at least 1,000
        events each). That adds no false link, but can miss a weak one. Counts use every event.
        ``None`` disables sampling.
    max_patterns : int, default 5_000_000
        The search raises ``TooManyPatterns`` if it would exceed this many patterns. The paper's
        methods also raise it before a length under ``max_length`` with twice as many lags to test.
    n_jobs : int, default None
        The number of joblib workers; -1 uses every core. By default, on Linux, a long search
        forks up to four processes.

    Returns
    -------
    TPatterns
        The patterns, most significant first.
    """
    check_log(log)
    check_choice("method", method, METHODS)
    is_calibrated = method == "calibrated"
    if alpha is None:
        alpha = 0.05 if is_calibrated else 0.005
    if check_share("alpha", alpha) == 1:
        raise ValueError("alpha must be under 1.")
    if not 1 <= min_lift < float("inf"):
        raise ValueError(f"min_lift must be 1 or more, got {min_lift!r}.")
    if bonferroni not in (None, True, False):
        raise ValueError(f"bonferroni must be True or False, got {bonferroni!r}.")
    if max_length is not None:
        check_count("max_length", max_length, 2)
    check_jobs(n_jobs)
    check_count("min_count", min_count)
    check_count("max_patterns", max_patterns)
    corrected = is_calibrated if bonferroni is None else bonferroni
    if fdr and not (is_calibrated and corrected):
        raise ValueError('fdr=True needs method="calibrated", without bonferroni=False.')
    frequent = _find_frequent_types(log, exclude_frequent, min_count)
    named = [exclude] if isinstance(exclude, str) else exclude
    ticks = None if horizon is None else parse_duration("horizon", horizon)
    min_ticks = parse_duration("min_lag", min_lag, zero=True)
    choose_horizon = choose_long_horizon if is_calibrated else None
    timeline = Timeline(log, ticks, [*named, *frequent], choose_horizon=choose_horizon)
    if min_ticks > timeline.horizon_ticks:
        raise ValueError(
            f"min_lag={min_lag!r} exceeds the horizon of {timeline.horizon_ticks / SECOND:g} s. "
            "Pass a longer horizon."
        )
    sample_size = _compute_sample_size(np.diff(timeline.offsets), max_anchors)
    timeline.check_type_count(min_count, MAX_TYPES)
    settings = SearchSettings(
        method=method,
        alpha=alpha,
        min_count=min_count,
        bonferroni=corrected,
        self_links=self_links,
        min_lift=min_lift,
        n_jobs=n_jobs,
        max_anchors=sample_size,
        min_lag=-(-min_ticks // timeline.step),
        max_length=max_length,
        max_patterns=max_patterns,
        fdr=fdr,
        all_states=all_states,
    )

    search = METHODS[method](timeline, settings)
    accepted = grow_chains(search, min_count, max_length, max_patterns)
    scope = "as a false discovery rate" if fdr else "in all" if corrected else "each, not corrected"
    notes = [
        f"Method {method}, horizon {timeline.horizon_ticks / SECOND:g} s, "
        f"{search.n_tests:,} tests, alpha {alpha:g} {scope}.",
        *log.symbols.notes,
    ]
    if is_calibrated and np.diff(timeline.offsets).max(initial=0) > sample_size:
        notes.append(f"A test uses at most {sample_size:,} events of a type; see max_anchors.")
    if any((0, 0) in chain.intervals for chain in accepted):
        notes.append("Events in brackets, as in (A, B), are simultaneous.")
    if frequent:
        notes.append(f"Left out as too frequent: {', '.join(frequent)}.")
    if len(timeline.times) and timeline.times[0] == timeline.times[-1]:
        notes.append("All events are at one instant, so there are no lags to test.")
    elif len(timeline.times) and not timeline.horizon:
        notes.append(f"The horizon is under the clock's step of {timeline.to_seconds(1):g} s.")
    reported = drop_incomplete(timeline, accepted) if completeness else accepted
    return TPatterns(timeline, reported, accepted, search.n_tests, notes, method)


def _compute_sample_size(counts: Ints, max_anchors: int | None) -> int:
    """The most events of a type that fit in ``max_anchors``. Rare types leave theirs to the rest.

    >>> _compute_sample_size(np.array([9000, 500, 4000]), 10_000)
    5500
    """
    if max_anchors is None or counts.sum() <= check_count("max_anchors", max_anchors):
        return max(1, int(counts.sum()))
    counts = np.sort(counts)
    shares = (max_anchors - compute_offsets(counts)[:-1]) // np.arange(len(counts), 0, -1)
    return max(1000, int(shares[np.argmax(counts > shares)]))


def _find_frequent_types(log: EventLog, per_case: float | None, min_count: int) -> list[str]:
    if per_case is None:
        return []
    if not per_case > 0:
        raise ValueError(f"exclude_frequent must be above 0, got {per_case!r}.")
    counts = np.bincount(log.symbols.codes)
    case_count = len(np.unique(log.case_codes))
    limit = per_case * case_count
    if (counts > limit).any() and np.count_nonzero((counts >= min_count) & (counts <= limit)) == 0:
        raise ValueError(
            f"exclude_frequent={per_case:g} excludes every event type with more than {limit:g} "
            f"events in this log of {case_count:,} case(s), which leaves none with "
            f"min_count={min_count} events. Omit exclude_frequent or raise it; it is meant for "
            "logs of many short cases."
        )
    return [log.symbols.names[symbol] for symbol in np.flatnonzero(counts > limit)]
