"""``find_direct_links``: the links that no third event type explains."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd

from workbench.events._log import EventLog, check_log
from workbench.tpatterns._chains import Chain, Link, build_chain, build_singletons
from workbench.tpatterns._hawkes import ModelBuilder, RateModel, remove_weak_sources
from workbench.tpatterns._timeline import Timeline
from workbench.tpatterns.result import TPatterns
from workbench.utils._clock import SECOND, Duration, parse_duration
from workbench.utils._validation import check_count, check_jobs

HORIZON_IN_GAPS = 24
BASE_GAIN = 0.5  # nats; the threshold if every pair were linked
MIN_GAIN = 2.0  # nats; the least threshold
DISPERSION = 2  # real events cluster, so chance gains exceed those of a Poisson process
MIN_PAIR_COUNT = 50  # fewer pairs would make the minimum gain too low
MAX_TYPES = 2000
INTERVAL_QUANTILES = (0.025, 0.975)


class _DirectLink(NamedTuple):
    """A link, with its gain and the share of the target's events that it explains."""

    pair: Chain
    gain: float
    explained_share: float


class DirectLinks(TPatterns):
    """Direct links, greatest gain first. It has the methods of ``TPatterns``.

    ``gain`` is the log-likelihood, in nats, that the target's model loses without the source, and
    ``explained_share`` the share of the target's events that it attributes to the source. The
    interval from ``d1`` to ``d2`` (seconds) holds 95% of the attributed lags.

    Parameters
    ----------
    timeline : Timeline
        The mined events.
    links : list
        The links.
    n_tests : int
        The number of pairs that the search covered.
    notes : iterable
        Remarks that the display shows above the table.
    """

    title = "direct links"

    def __init__(
        self, timeline: Timeline, links: list[_DirectLink], n_tests: int, notes: Iterable[str]
    ) -> None:
        self._links = {link.pair: link for link in links}
        super().__init__(timeline, list(self._links), list(self._links), n_tests, notes, "direct")

    def _tabulate_chains(self, chains: list[Chain]) -> pd.DataFrame:
        table = super()._tabulate_chains(chains).drop(columns=["p_value", "strength", "tree"])
        return table.assign(
            gain=np.array([self._links[chain].gain for chain in chains], float),
            explained_share=np.array([self._links[c].explained_share for c in chains], float),
        )

    def graph(self, prune: bool = True) -> pd.DataFrame:
        """List the directed edges between sensors.

        Parameters
        ----------
        prune : bool, default True
            Unused, because a direct link has no detour to prune.

        Returns
        -------
        DataFrame
            ``source``, ``target``, and the columns of their link with the greatest gain.
        """
        return self.pairs().drop_duplicates(["source", "target"], ignore_index=True)

    def _list_drawn_edges(self, prune: bool) -> pd.DataFrame:
        return self.graph().rename(columns={"gain": "strength"})


def find_direct_links(
    log: EventLog,
    horizon: Duration | None = None,
    *,
    min_count: int = 3,
    exclude: Iterable[str] = (),
    n_jobs: int | None = None,
) -> DirectLinks:
    """Find the pairs of event types whose link no third type explains.

    If A triggers B and B triggers C, ``t_patterns`` also links A to C. This function models each
    type's rate from the recent events of all types, and keeps the sources that the model needs.
    A cause that the log does not record can still link its effects.

    A duration is a number of seconds, text such as ``"5min"``, or a timedelta.

    Parameters
    ----------
    log : EventLog
        The event log. No link crosses from one case into another.
    horizon : duration, default None
        The maximum lag of one link. By default 24 mean gaps between the events of a case.
    min_count : int, default 3
        The minimum number of occurrences.
    exclude : iterable, default ()
        Event types or sensors to exclude.
    n_jobs : int, default None
        The number of joblib workers; -1 uses every core. By default, on Linux, a long search
        forks up to four processes.

    Returns
    -------
    DirectLinks
        The links, greatest gain first.

    Examples
    --------
    >>> from workbench.simulate.independent import Planted, simulate_independent
    >>> chain = [Planted("S0", "S1", 5, 0.5, 0.6), Planted("S1", "S2", 20, 2, 0.7)]
    >>> sorted(find_direct_links(simulate_independent("steady", chain)).to_frame()["pattern"])
    [('S0', 'S1'), ('S1', 'S2')]
    """
    check_log(log)
    check_count("min_count", min_count)
    check_jobs(n_jobs)
    ticks = None if horizon is None else parse_duration("horizon", horizon)
    timeline = Timeline(log, ticks, exclude, choose_horizon=_choose_horizon)
    timeline.check_type_count(min_count, MAX_TYPES)
    builder = ModelBuilder(timeline, min_count)
    sensors = timeline.sensors[builder.symbols]
    pair_count = len(sensors) ** 2 - int((np.bincount(sensors) ** 2).sum())
    singles = {each.symbols[0]: each for each in build_singletons(timeline, min_count)}

    def select_sources(target: int) -> tuple[RateModel, dict[int, float]]:
        return remove_weak_sources(builder.build_model(target), MIN_GAIN)

    targets = builder.symbols if pair_count and timeline.horizon else []
    fits = dict(zip(targets, timeline.map_jobs(select_sources, targets, n_jobs), strict=True))
    min_gain = _choose_min_gain(
        [g for _, gains in fits.values() for g in gains.values()], pair_count
    )

    def describe_links(target: int) -> Iterator[_DirectLink]:
        model, gains = remove_weak_sources(fits[target][0], min_gain)
        for source, lags, shares in builder.iter_attributed_lags(model, target):
            bounds = np.quantile(lags, INTERVAL_QUANTILES, weights=shares, method="inverted_cdf")
            interval, gain = (int(bounds[0]), int(bounds[1])), gains[source]
            pair = build_chain(timeline, Link(singles[source], singles[target], interval, -gain, 0))
            yield _DirectLink(pair, gain, shares.sum() / singles[target].count)

    groups = timeline.map_jobs(lambda target: list(describe_links(target)), targets, n_jobs)
    links = [link for group in groups for link in group if link.pair.count >= min_count]
    heading = f"Horizon {timeline.horizon_ticks / SECOND:g} s, minimum gain {min_gain:.1f} nats."
    return DirectLinks(timeline, links, pair_count, [heading, *log.symbols.notes])


def _choose_horizon(timeline: Timeline) -> int:
    """Several mean gaps, in ticks. That also bounds the mean number of lags of an event."""
    event_count = int(timeline.type_counts.sum())
    return -(-HORIZON_IN_GAPS * timeline.duration // event_count) * timeline.step


def _choose_min_gain(gains: list[float], pair_count: int) -> float:
    """The step-up threshold of Benjamini and Hochberg, for a chance gain's exponential tail."""
    ranks = np.arange(1, len(gains) + 2)
    thresholds = BASE_GAIN + DISPERSION * np.log(max(pair_count, MIN_PAIR_COUNT) / ranks)
    passed = np.flatnonzero(np.sort(gains)[::-1] >= thresholds[:-1])
    return max(MIN_GAIN, float(thresholds[passed.max(initial=0)]))
