"""The peaks of a histogram of start times, by half hour of the day."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from workbench.routines._template import HALF_HOURS
from workbench.utils._typing import Floats, Ints

SLOTS = np.arange(HALF_HOURS)
SLOT_DISTANCES = np.abs((SLOTS[:, None] - SLOTS + HALF_HOURS // 2) % HALF_HOURS - HALF_HOURS // 2)
MIN_BANDWIDTH = 1.2  # half hours
SMOOTHING_KERNEL = np.exp(-0.5 * (SLOT_DISTANCES / MIN_BANDWIDTH) ** 2)
MAX_VALLEY_RATIO = 0.5  # of the lower of two peaks, for the valley that separates them
PEAK_MASS = 0.75  # of the starts must lie in MAX_PEAK_SLOTS, or the routine happens all day
MAX_PEAK_SLOTS = 18
MIN_PEAK_SHARE = 0.1  # of the starts, for a peak to be reported
NEARBY_SLOTS = 2  # on each side of the usual hour, which hold most of the starts


class Peak(NamedTuple):
    """One mode of the start times, with the half hours between its two valleys."""

    first_slot: int
    slot_count: int
    size: int  # the number of starts
    hour: float  # their median
    spread: float  # hours: half the width of their central 68%


def _smooth(starts: Ints) -> Floats:
    """A kernel density whose bandwidth grows for few starts, which would cluster by chance."""
    bandwidth = max(MIN_BANDWIDTH, 5 * max(1, starts.sum()) ** -0.4)
    density: Floats = np.exp(-0.5 * (SLOT_DISTANCES / bandwidth) ** 2) @ starts
    return density.round(9)


def count_nearby(starts: Ints, hour: float) -> int:
    """The starts in the five half hours around ``hour``."""
    return int(starts[SLOT_DISTANCES[int(2 * hour)] <= NEARBY_SLOTS].sum())


def is_all_day(starts: Ints) -> bool:
    """Whether the starts are too dispersed to have peaks."""
    density = np.sort(_smooth(starts))
    return bool(density[-MAX_PEAK_SLOTS:].sum() < PEAK_MASS * density.sum())


def find_peaks(starts: Ints) -> list[Peak]:
    """Partition the day at the valleys of the smoothed histogram. Peaks are in order of hour."""
    density = _smooth(starts)
    origin = int((SMOOTHING_KERNEL @ density).argmin())
    bounds = [0, *_find_valleys(np.roll(density, -origin)), HALF_HOURS]
    peaks = []
    for first, stop in pairwise(bounds):
        counts = np.roll(starts, -origin)[first:stop]
        if counts.any():
            low, median, high = _compute_quantiles(counts, np.array([0.16, 0.5, 0.84])) / 2
            slot = (origin + first) % HALF_HOURS
            hour = float(slot / 2 + median) % 24
            peaks.append(Peak(slot, stop - first, int(counts.sum()), hour, float(high - low) / 2))
    return sorted(peaks, key=lambda peak: peak.hour)


def _find_valleys(density: Floats) -> list[int]:
    """The indices of the minima that are deep against the maxima on both sides, recursively."""
    lower_peak = np.minimum(
        np.maximum.accumulate(density), np.maximum.accumulate(density[::-1])[::-1]
    )
    ratios = np.divide(density, lower_peak, out=np.ones(len(density)), where=lower_peak > 1e-3)
    deepest = np.flatnonzero(ratios == ratios.min())
    valley = int(deepest[len(deepest) // 2])
    if ratios[valley] > MAX_VALLEY_RATIO:
        return []
    later = [valley + index for index in _find_valleys(density[valley:])]
    return [*_find_valleys(density[:valley]), valley, *later]


def _compute_quantiles(counts: Ints, levels: Floats) -> Floats:
    """Quantiles in bins, with each bin's count spread evenly over it."""
    cumulative = np.cumsum(counts)
    ranks = levels * cumulative[-1]
    bins = np.searchsorted(cumulative, ranks)
    quantiles: Floats = bins + 1 - (cumulative[bins] - ranks) / counts[bins]
    return quantiles


def describe_start_times(starts: Ints) -> tuple[float, str]:
    """The usual hour, or NaN if there is none, and the peaks as text.

    >>> describe_start_times(np.bincount([15, 16, 16, 17, 36, 36], minlength=48))
    (8.25, '08:15 ±0:25, 18:15 ±0:10')
    >>> describe_start_times(np.ones(48, int))
    (nan, 'all day')
    """
    min_size = max(min(2, starts.sum()), MIN_PEAK_SHARE * starts.sum())
    peaks = [peak for peak in find_peaks(starts) if peak.size >= min_size]
    if is_all_day(starts) or sum(peak.size for peak in peaks) < PEAK_MASS * starts.sum():
        return np.nan, "all day"
    hour = max(peaks, key=lambda peak: peak.size).hour
    is_usual = 2 * count_nearby(starts, hour) > starts.sum()
    texts = (f"{_format_hours(p.hour):0>5} ±{_format_hours(p.spread)}" for p in peaks)
    return hour if is_usual else np.nan, ", ".join(texts)


def _format_hours(hours: float) -> str:
    whole_hours, minutes = divmod(5 * round(12 * hours), 60)
    return f"{whole_hours % 24}:{minutes:02}"
