"""Find the clock on which an event type is reported, and whether it fires at a steady beat.

Two sensors that are polled together coincide often, although they are unrelated. Each estimate here
uses one type's own times, and no absolute phase, so neither a shift nor another sensor changes it.
"""

from typing import NamedTuple

import numpy as np
from scipy.fft import rfft
from scipy.special import bdtrc

from workbench.tpatterns._timeline import Timeline
from workbench.utils._arrays import mark_run_starts
from workbench.utils._clock import HOUR, SECOND
from workbench.utils._typing import Bools, Floats, Ints

ROUND_SECONDS = (0.01, 0.1, 0.5, 1, 2, 5, 10, 15, 20, 30, 60, 120, 300, 600, 900, 1800, 3600, 86400)
ROUND_PERIODS = (np.array(ROUND_SECONDS) * SECOND).astype(np.int64)
SAMPLE_SIZE = 1000
SPECTRUM_SIZE = 2**16
MAX_POLL_DELAY = 10 * SECOND
MAX_ROUND_DELAY = SECOND // 5
MIN_COMB_HEIGHT = 0.25
MIN_BEAT_SHARE = 0.2


class ReportingClock(NamedTuple):
    """How one event type is reported. Durations are ticks."""

    grid: int  # the period of the instants at which it tends to be reported
    has_beat: bool  # whether many gaps repeat the gap before
    timer_period: float  # NaN unless a beat fills most of its time
    timer_spread: float


def infer_clock(timeline: Timeline, symbol: int) -> ReportingClock:
    """Infer the clock of one event type."""
    events = timeline.get_events(symbol)
    times = timeline.get_times(symbol)[: 10 * SAMPLE_SIZE]
    within_case = ~mark_run_starts(timeline.find_cases(times))[1:]
    gaps = np.diff(times)[within_case] * timeline.step
    is_regular = mask_periodic(gaps, 0.2)
    period = spread = np.nan
    if is_regular.sum() >= 8 and 2 * gaps[is_regular].sum() > gaps.sum():
        early, period, late = np.quantile(gaps[is_regular], [0.25, 0.5, 0.75])
        spread = max(period / 500, (late - early) / 2)
    # The repeated gap of a timer is no evidence of a clock.
    irregular = gaps[np.abs(gaps - np.median(gaps)) > np.median(gaps) / 10] if len(gaps) else gaps
    grid = timeline.step
    if len(irregular) or len(gaps) < 3:
        ticks = timeline.log.times[timeline.rows[events[:: len(events) // SAMPLE_SIZE + 1]]]
        for is_delayed in (False, True)[: 1 + (timeline.step <= MAX_ROUND_DELAY)]:
            grid = max(grid, _find_round_period(np.unique(ticks), timeline.step, is_delayed))
    if len(irregular) >= 5:
        grid = max(grid, int(np.gcd.reduce(gaps)), _find_gap_period(irregular[:SAMPLE_SIZE], grid))
    # On a coarse clock, equal gaps are common without any beat.
    has_beat = (
        len(gaps) > 0
        and (mask_periodic(gaps, 0.05) & (gaps > 4 * timeline.step)).mean() > MIN_BEAT_SHARE
    )
    return ReportingClock(grid, bool(has_beat), period, spread)


def mask_periodic(gaps: Ints, tolerance: float) -> Bools:
    """Whether each gap equals the one before it, within a relative ``tolerance``."""
    return np.abs(np.diff(gaps, prepend=-gaps[:1])) <= tolerance * gaps


def _find_round_period(ticks: Ints, step: int, is_delayed: bool) -> int:
    """The longest round period with one phase that holds too many of the times, or 0.

    With ``is_delayed`` the reports of one poll may differ slightly, and must be more of the times.
    """
    periods = ROUND_PERIODS[step < ROUND_PERIODS]
    tolerance = np.minimum(periods // 25, MAX_ROUND_DELAY) * is_delayed
    min_share = 0.25 if is_delayed else 0.02
    probability = np.minimum((tolerance // step + 1) * step / periods, 1)
    phases = np.sort((ticks - ticks[0]) % periods[:, None], axis=1)
    grid, expected = 0, probability
    for index, (period, row) in enumerate(zip(periods, phases, strict=True)):
        ends = np.append(row, row + period).searchsorted(row + tolerance[index], "right")
        count = (ends - np.arange(len(row))).max()
        share = count / len(ticks)
        # A usual hour of the day is a habit and not a clock, unless nearly all times have it.
        if count < 3 or share <= max(min_share if period <= HOUR else 0.9, 1.3 * expected[index]):
            continue
        if len(ticks) * bdtrc(count - 2, len(ticks) - 1, expected[index]) < 1e-3 * count:
            # A longer period must hold more than its part of the times on this one.
            grid = int(period)
            expected = np.maximum(expected, share * np.gcd(periods, period) / periods)
    return grid


def _find_gap_period(gaps: Ints, min_period: int) -> int:
    """The longest period, round or not, of which many gaps are multiples, or 0.

    Gaps do not depend on the phase, so this survives any number of restarts.
    """
    # (period, gaps, minimum z-score): a period from a spectrum was chosen among thousands
    candidates = [(float(period), gaps, 3.5) for period in ROUND_PERIODS]
    limits = 4 * np.quantile(gaps, [0.5, 0.9])
    for limit in limits[: 1 + (limits[1] > 8 * limits[0])]:
        short = gaps[gaps < limit]
        candidates += [(period, short, 5.0) for period in _find_spectral_periods(short, limit)]
    heights = {
        period: _compute_comb_height(sample, period, min_z)
        for period, sample, min_z in candidates
        if period > 1.1 * min_period
    }
    # The divisors of a period fit as well as the period itself.
    min_height = max(0.9 * max(heights.values(), default=0), MIN_COMB_HEIGHT)
    period = max((each for each, height in heights.items() if height >= min_height), default=0)
    nearest = ROUND_PERIODS[np.abs(ROUND_PERIODS - period).argmin()]
    return int(nearest if abs(nearest - period) < 0.005 * period else period)


def _find_spectral_periods(gaps: Ints, limit: float) -> Floats:
    """The longest periods among the highest peaks of the spectrum of gaps under ``limit``."""
    unit = 4 * limit / SPECTRUM_SIZE
    histogram = np.bincount(np.rint(gaps / unit).astype(np.int64)).astype(np.float32)
    heights = rfft(histogram, SPECTRUM_SIZE).real
    is_peak = (heights[1:-1] > heights[:-2]) & (heights[1:-1] >= heights[2:])
    peaks = 1 + np.flatnonzero(is_peak & (heights[1:-1] > 3 * np.sqrt(len(gaps) / 2)))
    peaks = peaks[heights[peaks] >= 0.75 * heights[peaks].max(initial=0)][:8]
    before, top, after = (heights[peaks + shift].astype(float) for shift in (-1, 0, 1))
    frequencies = peaks + (before - after) / (2 * (before - 2 * top + after))
    return np.asarray(SPECTRUM_SIZE * unit / frequencies)


def _compute_comb_height(gaps: Ints, period: float, min_z: float) -> float:
    """How well gaps cluster at multiples of ``period``, from 0 to 1; 0 if not significantly."""
    ratios = gaps[gaps > 1.5 * period] / period
    residuals = ratios - ratios.round()
    total = np.cos(2 * np.pi * residuals).sum()
    if total <= min_z * np.sqrt(len(ratios) / 2):
        return 0.0
    # A usual gap or a daily habit also clusters, but not sharply at several multiples.
    multiples, counts = np.unique(ratios.round(), return_counts=True)
    others = np.abs(residuals[ratios.round() != multiples[counts.argmax()]])
    tolerance = min(0.1, MAX_POLL_DELAY / period)
    min_share = 2 * tolerance + (MIN_COMB_HEIGHT if period <= HOUR else 0.75)
    is_sharp = np.count_nonzero(others <= tolerance) > max(2, min_share * len(others))
    return float(total / len(ratios)) if is_sharp else 0.0
