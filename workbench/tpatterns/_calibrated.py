"""The default search, in which ``alpha`` bounds the probability of any false link.

The pairs share ``alpha``, and each pair divides its part among the windows. A pattern grows only
along a pair that is already accepted, and must pass that pair's test again with its own occurrences
as anchors. So an unrelated sensor can enter only through a false pair.
"""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from workbench.tpatterns._chains import (
    Chain,
    Interval,
    Link,
    SearchSettings,
    build_chain,
    build_singletons,
    create_chain,
    match_anchors,
    subsample_evenly,
    summarize_link,
)
from workbench.tpatterns._clocks import ReportingClock, infer_clock
from workbench.tpatterns._peaks import (
    ThinnedTrains,
    compute_calendar_log_p,
    compute_peak_log_p,
    estimate_interval,
    is_isolated_peak,
    needs_calendar_control,
)
from workbench.tpatterns._screening import Candidates, screen_pairs
from workbench.tpatterns._states import find_distinct_pairs
from workbench.tpatterns._timeline import EventTrain, Timeline
from workbench.tpatterns._windows import (
    SCALE_RATIO,
    Windows,
    build_windows,
    compute_width_share,
    compute_window_log_p,
    list_scales,
)
from workbench.utils._arrays import find_run_bounds, mark_run_starts
from workbench.utils._clock import SECOND
from workbench.utils._typing import Array, Bools, Floats, Ints

MAX_FAILED_WINDOWS = 8  # of one pair, before its others are skipped
# A type with fewer events can show only a very tight link, so it gets a smaller share of alpha.
RARE_COUNT, RARE_WEIGHT = 5, 0.1
FITTED_HIT_COUNT = 500  # more hits than this do not improve an interval


class _AcceptedPair(NamedTuple):
    """An accepted pair, and the window that showed it."""

    pair: Chain
    window: Windows


class _Tests(NamedTuple):
    """The windows of one pair that passed their test. Each field is an array, best first."""

    window: Ints
    hits: Ints
    excess: Floats  # the share of the anchors with a hit beyond chance
    log_p: Floats  # corrected
    log_correction: Floats


class CalibratedSearch:
    """Finds the pairs, and then each further length from the one before."""

    def __init__(self, timeline: Timeline, settings: SearchSettings) -> None:
        self.line, self.settings, self.n_tests = timeline, settings, 0
        self.singles = {
            each.symbols[0]: each for each in build_singletons(timeline, settings.min_count)
        }
        self.is_frequent = np.diff(timeline.offsets) >= settings.min_count
        self.type_weights = np.where(np.diff(timeline.offsets) < RARE_COUNT, RARE_WEIGHT, 1.0)
        self.trains = ThinnedTrains(timeline, settings.max_anchors)
        self.windows = self._build_windows()
        self.steps: dict[int, list[_AcceptedPair]] = defaultdict(list)  # by their first event type
        self._clocks: dict[int, ReportingClock] = {}

    def _build_windows(self) -> Windows:
        timeline = self.line
        horizon = timeline.horizon * timeline.step
        typical_gap = timeline.compute_typical_gap() if self.singles else SECOND
        finest = min(SECOND, typical_gap, 4 * timeline.horizon_ticks) // 16
        scales = list_scales(max(timeline.step, finest), horizon)
        min_lag = self.settings.min_lag * timeline.step
        parts = [build_windows(scale, min_lag, horizon, scale == scales[0]) for scale in scales]
        return Windows(*map(np.concatenate, zip(*parts, strict=True)))

    def _get_clock(self, symbol: int) -> ReportingClock:
        if symbol not in self._clocks:
            self._clocks[symbol] = infer_clock(self.line, symbol)
        return self._clocks[symbol]

    def _get_grid(self, source: int, target: int) -> int:
        return min(self._get_clock(source).grid, self._get_clock(target).grid)

    def _mask_allowed_targets(self, *symbols: int) -> Bools:
        """Mask the event types that may follow, which excludes the chain's own sensors."""
        allowed = self.is_frequent.copy()
        for symbol in () if self.settings.self_links else symbols:
            allowed &= self.line.sensors != self.line.sensors[symbol]
        return allowed

    def find_pairs(self) -> Iterator[Chain]:
        """Every accepted pair of event types."""
        settings, weights = self.settings, self.windows.weight
        n_pairs, pair_weight = 0, 0.0
        for symbol in self.singles:
            allowed = self._mask_allowed_targets(symbol)
            n_pairs += int(allowed.sum())
            pair_weight += self.type_weights[symbol] * self.type_weights[allowed].sum()
        self.n_tests += n_pairs * len(weights)
        if not self.n_tests:
            return
        log_corrections = np.log(pair_weight * weights.sum() / weights) * settings.bonferroni
        # The false discovery rate's threshold is at most this, when every pair is accepted.
        max_log_p = np.log(settings.alpha * (n_pairs if settings.fdr else 1))
        candidates = screen_pairs(
            self.trains,
            self.windows,
            log_corrections - max_log_p,
            settings,
            self._mask_allowed_targets,
        )
        queues = self._test_candidates(candidates, log_corrections, max_log_p)
        if settings.fdr:  # a first bound, which spares the intervals of pairs that cannot pass
            best = np.array([tests.log_p[0] for _, tests in queues])
            count = int((_adjust_log_p(best) <= np.log(settings.alpha)).sum())
            max_log_p = np.log(settings.alpha * max(count, 1))

        def accept_peaks(queue: tuple[tuple[int, int], _Tests]) -> list[_AcceptedPair]:
            return list(self._accept_peaks(*queue[0], queue[1], max_log_p))

        groups = list(filter(None, self.line.map_jobs(accept_peaks, queues, settings.n_jobs)))
        if settings.fdr:
            groups = _control_false_discovery_rate(groups, settings.alpha)
        steps = _drop_covered_ties([step for group in groups for step in group])
        if not settings.all_states:
            distinct = find_distinct_pairs(self.line, [step.pair for step in steps])
            steps = [step for step in steps if step.pair in distinct]
        for step in sorted(steps, key=lambda step: step.pair.symbols):
            self.steps[step.pair.symbols[0]].append(step)
            yield step.pair

    def _test_candidates(
        self, candidates: Candidates, log_corrections: Floats, max_log_p: float
    ) -> list[tuple[tuple[int, int], _Tests]]:
        """Compute the candidates' p-values, and group the significant ones by pair."""
        anchor, other, window, hits, trials, n_anchors = candidates
        windows = self.windows.select(window)
        log_weight = np.log(self.type_weights[anchor] * self.type_weights[other])
        log_correction = log_corrections[window] - log_weight * self.settings.bonferroni
        grids = np.zeros(len(self.line.names), np.int64)
        for symbol in np.flatnonzero(np.bincount(np.append(anchor, other))).tolist():
            grids[symbol] = self._get_clock(symbol).grid
        grid = np.minimum(grids[anchor], grids[other])
        log_p = compute_window_log_p(windows, hits, trials, n_anchors, grid, self.settings.min_lift)
        log_p += log_correction
        is_tie = windows.stop == 0
        is_reversed = np.where(is_tie, anchor > other, windows.backward)
        source, target = np.where(is_reversed, (other, anchor), (anchor, other))
        is_own_view = ~is_tie | (is_reversed == windows.backward) & (anchor != other)
        order = np.flatnonzero((log_p <= max_log_p) & is_own_view)
        # Sorting by target keeps its times in the cache.
        order = order[np.lexsort((log_p[order], source[order], target[order]))]
        excess = (hits - trials * compute_width_share(windows, grid)) / n_anchors
        tests: list[Array] = [
            field[order] for field in (window, hits, excess, log_p, log_correction)
        ]
        source, target = source[order], target[order]
        return [
            ((int(source[i]), int(target[i])), _Tests(*(field[i : j + 1] for field in tests)))
            for i, j in zip(*find_run_bounds(mark_run_starts(source, target)), strict=True)
        ]

    def _apply_controls(self, source: int, target: int, window: Windows) -> float:
        """The log p-value of a pair's window under the controls that it needs, if any."""
        first, second = self._get_clock(source), self._get_clock(target)
        # Timers of different periods keep meeting at the same few lags, by arithmetic alone.
        if abs(first.timer_period - second.timer_period) > first.timer_spread + second.timer_spread:
            return 0.0
        if not (first.has_beat and second.has_beat) and not needs_calendar_control(window):
            return -np.inf
        anchor, other = (target, source) if window.backward else (source, target)
        anchors = self.trains.get_anchors(anchor, window.get_anchor_spacing())
        return self._test_window(anchors, anchor, other, window)

    def _test_window(self, anchors: Ints, anchor: int, other: int, window: Windows) -> float:
        """The log p-value of a window, with its controls."""
        min_lift, grid = self.settings.min_lift, self._get_grid(anchor, other)
        has_beats = self._get_clock(anchor).has_beat and self._get_clock(other).has_beat
        log_p = compute_peak_log_p(self.trains, anchors, other, window, grid, min_lift, has_beats)
        if needs_calendar_control(window):
            train = self.trains.get_targets(other, window.scale)
            log_p = max(log_p, compute_calendar_log_p(self.line, anchors, train, window, min_lift))
        return log_p

    def _accept_peaks(
        self, source: int, target: int, tests: _Tests, max_log_p: float
    ) -> Iterator[_AcceptedPair]:
        """Make a pair of each distinct peak, best first."""
        starts, stops = self.windows.start[tests.window], self.windows.stop[tests.window]
        is_open, failure_count, has_tie = np.ones(len(starts), bool), 0, not stops.all()
        intervals: list[Interval] = []
        while is_open.any() and failure_count < MAX_FAILED_WINDOWS:
            index = _choose_window(tests, is_open & ((stops > 0) == (stops[is_open][0] > 0)))
            window, is_open[index] = self.windows.select(tests.window[index]), False
            anchors, train = self._sample_peak(source, target, window, tests.hits[index])
            if (
                intervals
                and window.stop
                and not is_isolated_peak(self.line, anchors, train, window)
            ):
                is_open &= (stops <= window.start / 2) | (starts >= 2 * window.stop)
                continue
            log_p = self._apply_controls(source, target, window) + tests.log_correction[index]
            log_p = max(log_p, tests.log_p[index])
            pair = None
            if log_p <= max_log_p:
                pair = self._build_pair(source, target, window, anchors, log_p, has_tie)
            if pair is None or pair.count < self.settings.min_count:
                failure_count += 1
                continue
            if not window.stop:
                is_open &= stops > 0
                yield _AcceptedPair(pair, window)
                continue
            low, high = pair.intervals[0]
            if not any(low <= end and start <= high for start, end in intervals):
                intervals.append((low, high))
                yield _AcceptedPair(pair, window)
            # A further peak must be well apart.
            low = min(low * self.line.step, window.start)
            high = max(high * self.line.step, window.stop)
            is_open &= (
                (2 * starts - stops > 2 * high) | (2 * stops - starts < low / 2) | (stops == 0)
            )

    def _sample_peak(
        self, source: int, target: int, window: Windows, hits: int
    ) -> tuple[Ints, EventTrain]:
        """Enough of a window's anchors to show the shape of its peak, and all its targets."""
        anchor, other = (target, source) if window.backward else (source, target)
        anchors = self.trains.get_anchors(anchor, window.get_anchor_spacing())
        if hits < FITTED_HIT_COUNT / 10:  # too few to leave out any event of a burst
            anchors = self.trains.get_anchors(anchor, window.stop - window.start)
        return anchors[:: hits // FITTED_HIT_COUNT + 1], self.line.trains[other]

    def _fit_interval(
        self, source: int, target: int, window: Windows, anchors: Ints, min_lag: int
    ) -> tuple[Interval, float] | None:
        """The interval of a window's peak, and the matches per step that chance would give."""
        timeline = self.line
        anchor, other = (target, source) if window.backward else (source, target)
        lags = timeline.to_steps(window.start) + 1, timeline.to_steps(window.stop)
        limits = min_lag, timeline.horizon
        if window.backward:
            lags, limits = (-lags[1], -lags[0]), (-limits[1], -limits[0])
        fit = estimate_interval(
            anchors,
            timeline.trains[other],
            lags,
            limits,
            timeline.to_steps(max(window.radius, SCALE_RATIO * window.stop)),
            timeline.to_steps(self._get_grid(source, target)),
        )
        if fit is None:
            return None
        (low, high), background = fit
        interval = (-high, -low) if window.backward else (low, high)
        return interval, background * self.singles[anchor].count

    def _build_pair(
        self, source: int, target: int, window: Windows, anchors: Ints, log_p: float, has_tie: bool
    ) -> Chain | None:
        """Count a pair. Its strength is its peak's height: occurrences beyond chance per second."""
        timeline = self.line
        times, train = timeline.get_times(source), timeline.trains[target]
        min_lag = max(self.settings.min_lag, int(source == target))
        for shortest in (min_lag, 1):
            fit = (
                self._fit_interval(source, target, window, anchors, shortest)
                if window.stop
                else ((0, 0), 0.0)
            )
            if fit is None:
                return None
            (low, high), background_rate = fit
            a, b, hit_lags = match_anchors(times, train, (low, high))
            lags = train.times[b] - times[a]
            # Lag 0 belongs to a delayed link only while it is a minor part of that link.
            if low or not window.stop or (2 + has_tie) * np.count_nonzero(lags == 0) < len(lags):
                break
        if not len(lags):
            return None
        high = int(lags.max())  # the later part of a fit holds only second targets
        hit_count = int(np.count_nonzero(hit_lags <= high))
        sample = np.sort(subsample_evenly(lags, 2000))
        early, middle, late = sample[np.arange(1, 4) * len(sample) // 4]
        tolerance = max(self._get_grid(source, target), (window.stop - window.start) / 16)
        # of two equally sharp peaks, the nearer wins
        spread = late - early + tolerance / timeline.step + middle / 20
        excess = max(len(lags) - background_rate * (high - low + 1), 0.1 * len(lags))
        strength = excess / 2 / timeline.to_seconds(spread)
        link = Link(self.singles[source], self.singles[target], (low, high), log_p, strength)
        return create_chain(link, len(lags), summarize_link(timeline, link, lags, hit_count))

    def extend_chains(self, chains: list[Chain]) -> Iterator[Chain]:
        """The accepted patterns that are one event longer than these."""
        length = len(chains[0].symbols) + 1
        if length == 3:
            first_steps = (
                step for each in self.singles.values() for step in self._find_next_steps(each)
            )
            direct = {step.pair for step in first_steps}
            chains = [chain for chain in chains if chain in direct]
        options = list(self.line.map_jobs(self._find_next_steps, chains, self.settings.n_jobs))
        # The choice of steps has seen the lags, so the correction covers every possible step.
        test_count = sum(len(self.steps[chain.symbols[-1]]) for chain in chains)
        self.n_tests += test_count
        log_correction = np.log(max(test_count, 1) * 2.0 ** (length - 2)) * self.settings.bonferroni
        for chain, steps in zip(chains, options, strict=True):
            for pair, window in steps:
                ends = np.sort(chain.get_events(self.line)[:, -1])
                anchors = self.trains.thin_anchors(ends, window.get_anchor_spacing())
                source, target = pair.symbols
                log_p = self._test_window(anchors, source, target, window._replace(backward=False))
                log_p += log_correction
                if log_p <= np.log(self.settings.alpha):
                    link = Link(chain, self.singles[target], pair.intervals[0], log_p, 0)
                    grown = build_chain(self.line, link)
                    yield replace(grown, strength=pair.strength * grown.count / pair.count)

    def _find_next_steps(self, chain: Chain) -> list[_AcceptedPair]:
        """The pairs that mostly lead on from a chain before any other does.

        Without this, a walk past n sensors would come back as all its 2**n subsequences.
        """
        timeline, allowed = self.line, self._mask_allowed_targets(*chain.symbols)
        steps = [
            step
            for step in self.steps[chain.symbols[-1]]
            if allowed[step.pair.symbols[1]]
            and (step.pair.intervals[0][0] > 0 or step.pair.symbols[1] not in chain.symbols)
        ]
        if not steps:
            return []
        ends = timeline.times[chain.get_events(timeline)[:, -1]]
        ends = subsample_evenly(ends, self.settings.max_anchors)
        targets = np.array([[step.pair.symbols[1]] for step in steps])
        low, high = np.array([step.pair.intervals for step in steps]).transpose(2, 0, 1)
        events = timeline.find_next_events(targets, ends + low)  # (steps, occurrences)
        lags = timeline.times[events] - ends
        hits = (events >= 0) & (lags <= high)
        lags[~hits] = timeline.horizon + 1
        leads = (hits & (lags == lags.min(0))).sum(1)
        is_direct = (leads >= self.settings.min_count) & (2 * leads >= hits.sum(1))
        return [step for step, keep in zip(steps, is_direct, strict=True) if keep]


def _choose_window(tests: _Tests, is_open: Bools) -> int:
    """The most significant open window, unless a comparable one has twice its excess of hits."""
    best = int(is_open.argmax())
    excess = tests.excess * (is_open & (tests.log_p < tests.log_p[best] / 2))
    return int(excess.argmax()) if excess.max() > 2 * abs(tests.excess[best]) else best


def _adjust_log_p(log_p: Floats) -> Floats:
    """Turn Bonferroni-corrected log p-values into those of Benjamini and Hochberg (1995)."""
    order = np.argsort(log_p, kind="stable")
    ranked = log_p[order] - np.log(np.arange(1, len(order) + 1))
    adjusted = np.empty(len(order))
    adjusted[order] = np.minimum.accumulate(ranked[::-1])[::-1]
    return adjusted


def _control_false_discovery_rate(
    groups: list[list[_AcceptedPair]], alpha: float
) -> list[list[_AcceptedPair]]:
    """Adjust the p-values of each pair's peaks by its best one's rank, and keep those in alpha."""
    best = np.array([min(step.pair.log_p for step in group) for group in groups])
    for group, shift in zip(groups, _adjust_log_p(best) - best, strict=True):
        for step in group:
            step.pair.log_p += shift
    return [[step for step in group if step.pair.log_p <= np.log(alpha)] for group in groups]


def _drop_covered_ties(steps: list[_AcceptedPair]) -> list[_AcceptedPair]:
    """Drop a pair at one instant if a delayed link of the same types starts at lag 0."""
    covered = {
        frozenset(pair.symbols)
        for pair, window in steps
        if window.stop and not pair.intervals[0][0]
    }
    return [s for s in steps if s.window.stop or frozenset(s.pair.symbols) not in covered]
