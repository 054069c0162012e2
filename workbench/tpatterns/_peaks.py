"""One window of one pair: its test, its controls, and the extent of its peak.

Windows are in ticks, and times and intervals in steps.
"""

from typing import Any

import numpy as np

from workbench.tpatterns._chains import Interval, subsample_evenly
from workbench.tpatterns._lags import compute_log_tail
from workbench.tpatterns._timeline import PAPER_HORIZON, EventTrain, Timeline
from workbench.tpatterns._windows import (
    WIDE_RADIUS,
    Windows,
    compute_isolation,
    compute_window_log_p,
)
from workbench.utils._arrays import concatenate_ranges
from workbench.utils._clock import DAY
from workbench.utils._typing import Bools, Floats, Ints

CONTROL_SHIFTS = (-2, -1, 1, 2)  # days, or multiples of a longer period
EDGE_COUNT = 32  # quantiles of the lags that may bound a peak's core


class ThinnedTrains:
    """The times of each event type, thinned to about one for each ``spacing`` ticks of a burst."""

    def __init__(self, timeline: Timeline, max_anchors: int) -> None:
        self.timeline, self.max_anchors = timeline, max_anchors
        symbols = range(len(timeline.names))
        self._isolations = [self._compute_isolation(timeline.get_events(each)) for each in symbols]
        self._event_isolation = np.empty(len(timeline.times), np.int64)
        self._event_isolation[timeline.grouped] = np.concatenate(
            [timeline.times[:0], *self._isolations]
        )
        self._anchors: dict[tuple[int, int], Ints] = {}

    def _compute_isolation(self, events: Ints) -> Ints:
        if len(events) < 2:
            return np.full(len(events), np.iinfo(np.int64).max)
        # The priorities follow from the events alone, so no name, shift or other type changes them.
        ticks = self.timeline.log.times[self.timeline.rows[events[:: max(1, len(events) - 1)]]]
        rng = np.random.default_rng([len(events), *np.abs(np.diff(ticks))])
        return compute_isolation(self.timeline.times[events], rng.random(len(events)))

    def _mask_isolated(self, isolation: Ints, spacing: int) -> Bools:
        return isolation >= -(-spacing // (2 * self.timeline.step))

    def get_targets(self, symbol: int, spacing: int) -> EventTrain:
        """One type's thinned times."""
        kept = self._mask_isolated(self._isolations[symbol], spacing)
        return EventTrain(self.timeline.get_times(symbol).compress(kept))

    def get_anchors(self, symbol: int, spacing: int) -> Ints:
        """One type's thinned times, and no more than ``max_anchors``."""
        if (symbol, spacing) not in self._anchors:
            times = self.get_targets(symbol, spacing).times
            self._anchors[symbol, spacing] = subsample_evenly(times, self.max_anchors)
        return self._anchors[symbol, spacing]

    def thin_anchors(self, events: Ints, spacing: int) -> Ints:
        """The same for any sorted events, such as the ends of a pattern's occurrences."""
        kept = self._mask_isolated(self._compute_isolation(events), spacing)
        return subsample_evenly(self.timeline.times[events[kept]], self.max_anchors)

    def find_targets(self, spacing: int) -> Ints:
        """The events of all types that remain after thinning."""
        return np.flatnonzero(self._mask_isolated(self._event_isolation, spacing))


def count_lags(timeline: Timeline, anchors: Ints, train: EventTrain, start: Any, stop: Any) -> Ints:
    """For each anchor, the number of lags above ``start`` up to ``stop`` ticks."""
    first, end = (
        train.search_sorted(anchors + (lag // timeline.step + 1)) for lag in (start, stop)
    )
    return end - first


def count_hits(timeline: Timeline, anchors: Ints, train: EventTrain, windows: Windows) -> Ints:
    """Shape (anchors,), or (windows, anchors) for several: the number of lags in a window."""
    is_reversed, is_tie = windows.backward & (windows.stop > 0), windows.stop == 0
    start = np.where(is_reversed, -windows.stop, windows.start - is_tie)
    stop = np.where(is_reversed, np.minimum(-windows.start, -1), windows.stop)
    return count_lags(timeline, anchors, train, start[..., None], stop[..., None])


def count_wide_trials(
    timeline: Timeline, anchors: Ints, train: EventTrain, windows: Windows
) -> Floats:
    """The trials of each window within ``WIDE_RADIUS``, for targets that are not thinned.

    A target counts by the part of a window's width that the target before it does not cover.
    """
    first = train.search_sorted(anchors + (-WIDE_RADIUS // timeline.step + 1))
    sizes = count_lags(timeline, anchors, train, -WIDE_RADIUS, WIDE_RADIUS)
    targets = concatenate_ranges(first, sizes)
    gaps = np.where(targets > 0, train.times[targets] - train.times[targets - 1], np.inf)
    widths = np.maximum(windows.stop - windows.start, 1)[..., None] / timeline.step
    weights = np.repeat(compute_exposure_weights(timeline, anchors, WIDE_RADIUS), sizes)
    return np.asarray(np.minimum(gaps / widths, 1) @ weights)


def compute_exposure_weights(timeline: Timeline, anchors: Ints, radius: int) -> Floats:
    """For each anchor, the inverse of the share of its radius that lies in its case.

    A short case is itself a burst of all its sensors, so at most half of a case counts.
    """
    cases, steps = timeline.find_cases(anchors), radius / timeline.step
    elapsed, durations = anchors - timeline.case_starts[cases], timeline.case_durations[cases]
    exposure = np.minimum(elapsed, steps) + np.minimum(durations - elapsed, steps)
    return np.asarray(2 * steps / np.minimum(exposure, durations / 2))


def compute_peak_log_p(
    trains: ThinnedTrains,
    anchors: Ints,
    symbol: int,
    window: Windows,
    grid: int,
    min_lift: float,
    has_beats: bool,
) -> float:
    """The log p-value of a window, for thinned anchors and the targets of type ``symbol``.

    With ``has_beats``, both types fire at a steady beat, and a run of hits counts as fewer trials.
    """
    timeline = trains.timeline
    if window.is_wide():
        hits = count_hits(timeline, anchors, timeline.trains[symbol], window).clip(max=1)
        trials = count_wide_trials(timeline, anchors, timeline.trains[symbol], window)
    else:
        train = trains.get_targets(symbol, window.scale)
        hits = count_hits(timeline, anchors, train, window)
        trials = count_lags(timeline, anchors, train, -window.radius, window.radius).astype(float)
        if window.radius > window.stop:
            trials *= compute_exposure_weights(timeline, anchors, window.radius)
    effect = 1.0
    if has_beats:
        # Beats drift so slowly that the log shows only the start of their runs, hence the square.
        effect = _estimate_design_effect(hits - hits.mean()) ** 2
    counts = hits.sum() / effect, trials.sum() / effect, len(anchors) / effect
    return float(compute_window_log_p(window, *counts, grid, min_lift)[0])


def _estimate_design_effect(residuals: Floats) -> float:
    """How many anchors count as one trial: the variance inflation of blocks of anchors."""
    variance, effect, size = residuals @ residuals, 1.0, 4
    while variance > 1e-9 and size <= max(16, len(residuals) // 8):
        sums = np.add.reduceat(residuals, np.arange(0, len(residuals), size))
        effect, size = max(effect, sums @ sums / variance), size * 4
    return effect


def needs_calendar_control(window: Windows) -> bool:
    """Whether a daily or weekly rhythm can make a peak at the window's lags."""
    return bool(window.stop > PAPER_HORIZON or window.radius > WIDE_RADIUS)


def compute_calendar_log_p(
    timeline: Timeline, anchors: Ints, train: EventTrain, window: Windows, min_lift: float
) -> float:
    """The log p-value of a window's hits against those at the same hour of nearby days.

    A shared rhythm of any other period has a peak at the opposite lag too, so that is a control.
    """
    width = window.stop - window.start
    period = DAY if width <= DAY else -(-width // (7 * DAY)) * 7 * DAY
    shifts = np.array([0, *CONTROL_SHIFTS]) * period // timeline.step
    hits = count_hits(timeline, anchors + shifts[:, None], train, window).sum(1)
    mirrored = window._replace(backward=not window.backward)
    mirrored_hits = count_hits(timeline, anchors, train, mirrored).sum() if window.start else 0
    control_hits = max(hits[1:].sum(), len(CONTROL_SHIFTS) * mirrored_hits)
    share = min_lift / (min_lift + len(CONTROL_SHIFTS))
    return float(compute_log_tail(hits[0], hits[0] + control_hits, share)[0])


def is_isolated_peak(timeline: Timeline, anchors: Ints, train: EventTrain, window: Windows) -> bool:
    """Whether a window holds twice the lags of each window beside it, unlike part of a tail."""
    width = window.stop - window.start
    edges = (window.start + width * np.arange(-1, 3)) * (-1 if window.backward else 1)
    totals = train.search_sorted(anchors + (edges[:, None] // timeline.step + 1)).sum(1)
    before, inside, after = np.abs(np.diff(totals))
    return bool(inside > 2 * max(before, after))


def estimate_interval(
    anchors: Ints, train: EventTrain, window: Interval, limits: Interval, radius: int, grid: int
) -> tuple[Interval, float] | None:
    """The most likely extent of a window's peak, and the targets per anchor and step around it.

    All arguments are in steps. The result is ``None`` if no lag is within ``limits``.
    """
    (start, stop), width = window, window[1] - window[0] + 1
    low, high = max(limits[0], start - 3 * width), min(limits[1], stop + 3 * width)
    flank = max(radius // 2, grid)
    bounds = [low, high + 1, -2 * flank, -flank, flank, 2 * flank]
    indices = train.search_sorted(anchors + np.array(bounds)[:, None])
    totals = indices.sum(1)
    background = (min(totals[3] - totals[2], totals[5] - totals[4]) + 0.5) / flank
    sizes = np.maximum(indices[1] - indices[0], 0)
    lags = train.times[concatenate_ranges(indices[0], sizes)] - np.repeat(anchors, sizes)
    if not len(lags):
        return None
    lags.sort()
    edges = lags[np.arange(EDGE_COUNT + 1) * (len(lags) - 1) // EDGE_COUNT]
    counts = lags.searchsorted(edges, "right") - lags.searchsorted(edges)[:, None]
    # The added width keeps a few lags that happen to be close from passing for the whole peak.
    expected = background * (np.abs(edges - edges[:, None]) + max(grid, width / 4))
    counts = np.maximum(counts, expected)
    likelihood = counts * np.log(counts / expected) - counts + expected
    first, last = divmod(int(likelihood.argmax()), len(edges))
    # That is the peak's core. Its flanks last while the density is nearer the core's than the
    # background's, by ratio.
    level = background * np.sqrt(counts[first, last] / expected[first, last])
    gain = np.arange(len(lags)) - level * lags
    early, late = lags.searchsorted(edges[[first, last]])
    lags = lags[gain[: early + 1].argmin() : late + gain[late:].argmax() + 1]
    # With no background, nothing else would cut off a few far outliers.
    lower, upper = lags[len(lags) // 10], lags[-1 - len(lags) // 10]
    margin = max(upper - lower, grid)
    ends = lags[[lags.searchsorted(lower - margin), lags.searchsorted(upper + margin, "right") - 1]]
    return (int(ends[0]), int(ends[1])), background / len(anchors)
