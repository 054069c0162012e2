"""The result of ``t_patterns``."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import pandas as pd

from workbench import plots
from workbench.events._log import EventLog
from workbench.patterns import Patterns, format_pattern
from workbench.tpatterns._chains import Chain, match_anchors, match_chain, rebuild_chain
from workbench.tpatterns._graph import build_sensor_edges
from workbench.tpatterns._mixture import PairLags, compute_pair_lags
from workbench.tpatterns._timeline import Timeline
from workbench.utils._arrays import concatenate_ranges
from workbench.utils._clock import SECOND
from workbench.utils._typing import Floats, Ints
from workbench.utils._validation import check_choice, make_name_error

if TYPE_CHECKING:
    from matplotlib.axes import Axes

PLOTTED_INTERVAL_COUNT = 5  # the lag axis ends at this multiple of d2
MIN_P_VALUE = 1e-300  # a smaller p-value is reported as this bound


class LinkMatches(NamedTuple):
    """The critical intervals that one pattern's last link opens in a log.

    Parameters
    ----------
    pattern_id : int
        A number that identifies the pattern and its intervals, in every log.
    pattern : tuple
        The pattern's event types.
    d1 : float
        The start of the interval, in seconds after the anchor.
    d2 : float
        The end of the interval, in seconds after the anchor.
    anchor_rows : ndarray
        The log's row of the event that opens each interval.
    target_rows : ndarray
        The row of the event that completes the pattern and closes each interval, or -1.
    covered_rows : ndarray
        The rows of the events inside an open interval, once for each such interval.
    """

    pattern_id: int
    pattern: tuple[str, ...]
    d1: float
    d2: float
    anchor_rows: Ints
    target_rows: Ints
    covered_rows: Ints


class TPatterns(Patterns):
    """T-patterns, most significant first.

    ``d1``, ``d2`` and ``median_lag`` (seconds), ``confidence``, ``lift``, ``p_value`` and
    ``strength`` describe the top link, which was made last. ``tree`` shows every link. A pattern
    with several rows refers to its first. The attributes
    ``horizon``, ``resolution`` (of the clock) and ``duration`` (of all cases) are in seconds, and
    ``event_types`` lists the mined types.

    Parameters
    ----------
    timeline : Timeline
        The mined events.
    reported : list
        The patterns of the table.
    accepted : list
        Every significant pattern, including those inside a longer one.
    n_tests : int
        The number of tests that the search covered.
    notes : iterable
        Remarks that the display shows above the table.
    method : str
        The search that found the patterns.
    """

    title = "T-patterns"

    def __init__(
        self,
        timeline: Timeline,
        reported: list[Chain],
        accepted: list[Chain],
        n_tests: int,
        notes: Iterable[str],
        method: str,
    ) -> None:
        self.method = method
        self._timeline, self._accepted, self.n_tests = timeline, accepted, n_tests
        self.horizon, self.resolution = timeline.horizon_ticks / SECOND, timeline.to_seconds(1)
        self.duration = timeline.to_seconds(timeline.duration)
        self.mined_data = timeline.log
        self.event_types = tuple(timeline.names[symbol] for symbol in timeline.find_frequent(1))
        self._chains = _rank_chains(reported)
        super().__init__(self._tabulate_chains(self._chains), notes)

    def _tabulate_chains(self, chains: list[Chain]) -> pd.DataFrame:
        timeline = self._timeline
        top = np.array([c.intervals[c.link_order[-1]] for c in chains], float).reshape(-1, 2)
        patterns = [tuple(timeline.names[symbol] for symbol in c.symbols) for c in chains]
        median_lag, confidence, lift = np.array([c.summary for c in chains], float).reshape(-1, 3).T
        return pd.DataFrame(
            {
                "pattern": pd.Series(patterns, dtype=object),
                "count": np.array([c.count for c in chains], np.int64),
                "d1": timeline.to_seconds(top[:, 0]),
                "d2": timeline.to_seconds(top[:, 1]),
                "median_lag": timeline.to_seconds(median_lag),
                "confidence": confidence,
                "lift": lift,
                "p_value": _to_p_values([c.log_p for c in chains]),
                "strength": np.array([c.strength for c in chains], float),
                "tree": pd.array([self._format_tree(c) for c in chains], "str"),
            }
        )

    def _format_patterns(self, rows: Iterable[int]) -> list[str]:
        """Simultaneous events stand in brackets."""
        return [self._format_chain(self._chains[row]) for row in rows]

    def _format_chain(self, chain: Chain) -> str:
        steps: list[list[str]] = []
        for symbol, interval in zip(chain.symbols, (None, *chain.intervals), strict=True):
            if interval != (0, 0):
                steps.append([])
            steps[-1].append(self._timeline.names[symbol])
        return format_pattern(tuple(sorted(step)) for step in steps)

    def _format_tree(self, chain: Chain) -> str:
        parts = {index: self._timeline.names[symbol] for index, symbol in enumerate(chain.symbols)}
        for link in chain.link_order:
            left = max(index for index in parts if index <= link)
            low, high = map(_format_seconds, map(self._timeline.to_seconds, chain.intervals[link]))
            parts[left] = f"({parts[left]} [{low}, {high}] {parts.pop(link + 1)})"
        return parts[0]

    def _find_chain(self, pattern: Any) -> Chain | None:
        names = self._resolve_pattern(pattern)
        if isinstance(pattern, int | np.integer):
            return self._chains[pattern]
        if not set(names) <= set(self._timeline.names):
            return None
        symbols = self._encode_names(names)
        return next((c for c in (*self._chains, *self._accepted) if c.symbols == symbols), None)

    def _encode_names(self, names: tuple[str, ...]) -> tuple[int, ...]:
        for name in names:
            check_choice("event type", name, self._timeline.names)
        return tuple(map(self._timeline.names.index, names))

    def _get_chain(self, pattern: Any) -> Chain:
        if chain := self._find_chain(pattern):
            return chain
        known = map(format_pattern, self._table["pattern"].iloc[:1000])
        raise make_name_error("pattern", format_pattern(self._resolve_pattern(pattern)), known)

    def _match_pattern(self, pattern: Any, log: EventLog | None) -> tuple[Timeline, Chain | None]:
        """Match a pattern in ``log``. The chain is ``None`` if ``log`` lacks an event type."""
        names, mined_chain = self._resolve_pattern(pattern), self._find_chain(pattern)
        timeline = self._timeline if log is None else self._timeline.build_compatible(log)
        if not set(names) <= set(timeline.names):
            return timeline, None
        if mined_chain is None:
            intervals = [(int(a == b), timeline.horizon) for a, b in pairwise(names)]
            mined_chain = Chain((), 0, tuple(intervals), tuple(range(len(intervals))))
            scale = 1
        else:
            scale = self._timeline.step // timeline.step
        return timeline, rebuild_chain(
            timeline, list(map(timeline.names.index, names)), mined_chain, scale
        )

    def occurrences(self, pattern: Any, log: Any = None) -> pd.DataFrame:
        """Find a pattern's occurrences, with its critical intervals.

        A pattern that was not accepted has no intervals, so each of its lags may be anything up to
        ``horizon``.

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
            Columns ``case``, ``start``, ``end``, and the events' ``rows`` in the log.
        """
        timeline, chain = self._match_pattern(pattern, log)
        rows = timeline.rows[chain.get_events(timeline)] if chain else np.empty((0, 2), np.int64)
        start, end = (
            timeline.log.clock.to_index(timeline.log.times[rows[:, side]]) for side in (0, -1)
        )
        case = timeline.log.get_case_names(timeline.log.case_codes[rows[:, 0]])
        members = pd.Series(list(map(tuple, rows.tolist())), dtype=object)
        return pd.DataFrame({"case": case, "start": start, "end": end, "rows": members})

    def match_last_links(self, log: EventLog) -> Iterator[LinkMatches]:
        """Find where all but the last event of each accepted pattern occur, and what follows.

        Parameters
        ----------
        log : EventLog
            The event log.

        Yields
        ------
        LinkMatches
            The intervals of one pattern.
        """
        timeline = self._timeline.build_compatible(log)
        scale, codes = (
            self._timeline.step // timeline.step,
            {n: c for c, n in enumerate(timeline.names)},
        )
        distinct = {(chain.symbols, chain.intervals): chain for chain in self._accepted}
        for pattern_id, chain in enumerate(distinct.values()):
            names = tuple(self._timeline.names[symbol] for symbol in chain.symbols)
            *prefix, last = (codes.get(name, -1) for name in names)
            if -1 in prefix:
                continue
            *intervals, (low, high) = [(a * scale, b * scale) for a, b in chain.intervals]
            anchors = match_chain(timeline, prefix, intervals, chain.next_only)[:, -1]
            times, targets = timeline.times[anchors], np.full(len(anchors), -1)
            if last >= 0:
                a, b, _ = match_anchors(times, timeline.trains[last], (low, high))
                targets[a] = timeline.get_events(last)[b]
            first = np.maximum(np.searchsorted(timeline.times, times + low), anchors + 1)
            expiry = np.searchsorted(timeline.times, times + high, "right")
            lengths = np.maximum(np.where(targets < 0, expiry, targets + 1) - first, 0)
            target_rows = np.where(targets < 0, -1, timeline.rows[targets])
            covered_rows = timeline.rows[concatenate_ranges(first, lengths)]
            d1, d2 = timeline.to_seconds(low), timeline.to_seconds(high)
            yield LinkMatches(
                pattern_id, names, d1, d2, timeline.rows[anchors], target_rows, covered_rows
            )

    def pairs(self) -> pd.DataFrame:
        """List every accepted pair, including those inside a longer pattern.

        Returns
        -------
        DataFrame
            The sensors ``source`` and ``target``, then the columns of ``to_frame``.
        """
        chains = _rank_chains([chain for chain in self._accepted if len(chain.symbols) == 2])
        pairs, sensors = self._tabulate_chains(chains), self._timeline.log.symbols.sensors
        for index, end in enumerate(("source", "target")):
            names = [sensors[chain.symbols[index]] for chain in chains]
            pairs.insert(index, end, pd.Index(names, dtype="str"))
        return pairs

    def graph(self, prune: bool = True) -> pd.DataFrame:
        """List the edges of the sensor graph.

        Parameters
        ----------
        prune : bool, default True
            Drop an edge if a third sensor has stronger edges to both its ends.

        Returns
        -------
        DataFrame
            ``source``, ``target``, and the columns of their strongest pair.
        """
        return build_sensor_edges(self.pairs().drop(columns="tree"), prune)

    def compute_lags(self, pattern: Any) -> PairLags:
        """Compute the lags of a pattern's top link, or of any two event types.

        Parameters
        ----------
        pattern : tuple or int
            A value of the ``pattern`` column, or a row number.

        Returns
        -------
        PairLags
            ``lags`` in seconds, and the paper's ``ratios``, ``p_value`` and Gaussian ``fit``.
        """
        timeline, names, chain = (
            self._timeline,
            self._resolve_pattern(pattern),
            self._find_chain(pattern),
        )
        if chain is None and len(names) == 2:
            source, target = self._encode_names(names)
            return compute_pair_lags(
                timeline, timeline.get_times(source), timeline.get_times(target)
            )
        chain = self._get_chain(pattern)
        top = chain.link_order[-1]
        left = match_chain(
            timeline, chain.symbols[: top + 1], chain.intervals[:top], chain.next_only
        )
        right = match_chain(
            timeline, chain.symbols[top + 1 :], chain.intervals[top + 1 :], chain.next_only
        )
        ties = chain.intervals[top][0] == 0
        return compute_pair_lags(
            timeline, timeline.times[left[:, -1]], timeline.times[right[:, 0]], ties
        )

    def plot(self, pattern: Any = None, log: Any = None, *, ax: Axes | None = None) -> Axes:
        """Plot the first patterns' counts, or one pattern's tree over its occurrences.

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
        if pattern is None:
            return super().plot(ax=ax)
        timeline, chain = self._match_pattern(pattern, log)
        if chain is None or not chain.count:
            return self.plot_occurrences(pattern, log, ax=ax)

        def get_display_times(events: Any) -> Any:
            if (
                timeline.log.n_cases > 1 and not timeline.log.clock.dated
            ):  # each starts at its own zero
                return pd.Index(
                    timeline.to_seconds(timeline.concatenate_cases(timeline.times[events]))
                )
            return timeline.log.clock.to_index(timeline.log.times[timeline.rows[events]])

        seconds = timeline.to_seconds(np.array(chain.intervals))
        links = [(index, (seconds[index, 0], seconds[index, 1])) for index in chain.link_order]
        events = [get_display_times(timeline.get_events(symbol)) for symbol in chain.symbols]
        matched = [get_display_times(column) for column in chain.get_events(timeline).T]
        mined_chain = self._find_chain(pattern)
        has_p_values = mined_chain is not None and "p_value" in self._table
        case_starts = timeline.times.searchsorted(timeline.case_starts[1:])
        return plots.plot_tree(
            self._resolve_pattern(pattern),
            links,
            events,
            matched,
            counts=chain.link_counts,
            p_values=_to_p_values(mined_chain.link_log_ps).tolist()  # type: ignore[union-attr]
            if has_p_values
            else None,
            case_boundaries=get_display_times(case_starts) if len(case_starts) else None,
            ax=ax,
        )

    def plot_lags(self, pattern: Any, *, log_scale: bool = False, ax: Axes | None = None) -> Axes:
        """Plot the histogram of lags, with the critical interval, and the fit of ``"gmm"``.

        Parameters
        ----------
        pattern : tuple or int
            A value of the ``pattern`` column, or a row number.
        log_scale : bool, default False
            Use a logarithmic lag axis.
        ax : Axes, default None
            The axes to draw on. A new figure is created if ``None``.

        Returns
        -------
        Axes
            The axes that were drawn on.
        """
        pair, chain, step = (
            self.compute_lags(pattern),
            self._find_chain(pattern),
            self._timeline.to_seconds(1),
        )
        interval = None
        if chain:
            low, high = chain.intervals[chain.link_order[-1]]
            interval = (low - 0.5 * (low > 0)) * step, (high + 0.5) * step
        title = format_pattern(self._resolve_pattern(pattern))
        lags, fit = pair.lags, pair.fit if self.method == "gmm" else None
        if interval and self.method != "gmm":  # a long horizon would hide the peak
            lags = lags[lags <= max(PLOTTED_INTERVAL_COUNT * interval[1], 20 * step)]
        return plots.plot_lags(lags, title, interval, fit, step=step, log_scale=log_scale, ax=ax)

    def plot_uniformity(self, pattern: Any, *, ax: Axes | None = None) -> Axes:
        """Plot the paper's test of independence for a pattern's top link.

        Parameters
        ----------
        pattern : tuple or int
            A value of the ``pattern`` column, or a row number.
        ax : Axes, default None
            The axes to draw on. A new figure is created if ``None``.

        Returns
        -------
        Axes
            The axes that were drawn on.
        """
        pair = self.compute_lags(pattern)
        return plots.plot_uniformity(
            pair.ratios, pair.p_value, format_pattern(self._resolve_pattern(pattern)), ax=ax
        )

    def plot_graph(self, positions: Any = None, *, prune: bool = True, **options: Any) -> Axes:
        """Plot the sensor graph, with an arrow and the median lag on each edge.

        Parameters
        ----------
        positions : mapping or DataFrame, default None
            ``{name: (x, y)}``, or a frame of ``x`` and ``y``. A layout is computed if ``None``.
        prune : bool, default True
            Drop an edge if a third sensor has stronger edges to both its ends.
        **options
            Arguments of ``plots.plot_graph``.

        Returns
        -------
        Axes
            The axes that were drawn on.
        """
        sensors = self._timeline.log.symbols.sensors
        nodes = [sensors[symbol] for symbol in self._timeline.find_frequent(1)]
        defaults: dict[str, Any] = {
            "weight": "strength",
            "directed": True,
            "edge_label": "median_lag",
        }
        edges = self._list_drawn_edges(prune)
        return plots.plot_graph(edges, positions, nodes=nodes, **(defaults | options))

    def _list_drawn_edges(self, prune: bool) -> pd.DataFrame:
        return self.graph(prune)


def _rank_chains(chains: list[Chain]) -> list[Chain]:
    return sorted(chains, key=lambda c: (round(c.log_p, 6), -c.count, c.symbols, c.intervals))


def _to_p_values(log_ps: Sequence[float]) -> Floats:
    return np.asarray(np.exp(log_ps).clip(MIN_P_VALUE, 1))


def _format_seconds(seconds: float) -> str:
    return f"{seconds:.4g}" if seconds < 1000 else f"{seconds:.0f}"
