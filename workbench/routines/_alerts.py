"""Has a routine changed? This goes beyond the paper.

Each day at home gives one value of each measure: how often, when, and how long. The last days are
compared with those before by exact permutation tests, which assume only that the days of an
unchanged routine could have come in any order. A change must also be large enough to matter.
"""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from itertools import product
from typing import NamedTuple

import numpy as np
from scipy import stats

from workbench.utils._typing import Floats, Ints

# How the allowance of false alerts is spent. A change of length is the hardest to see.
WINDOWS = {7: 0.15, 14: 0.65, 21: 0.2}  # days at home
MEASURES = {"rate": 0.15, "time": 0.1, "length": 0.75}
LONGER_ALPHA_SHARE = 0.8  # of length's share: to slow down matters more than to speed up
MIN_DAYS = 4  # with a value, on each side of a comparison
MIN_RATIO = 1.4  # of rates, and of lengths
MIN_SHIFT_HOURS = 1.0
ABSENT_RATE_RATIO = 0.25  # of the rate on the other side of a change
MAX_SLOTS = 6
# the power of an instance's similarity that weighs it against others of its day
SIMILARITY_WEIGHT_EXPONENT = 8
MIN_Z_SCORE = 2  # below this, the costly exact test is skipped and the change is not flagged
MAX_SCORE = 40  # scores are whole numbers up to this, so that their sums can be counted

HOUR_GRID = np.arange(0, 24, 0.25)  # hours
PREVIOUS_QUARTERS, NEXT_QUARTERS = (np.roll(np.arange(len(HOUR_GRID)), by) for by in (1, -1))
COSINE_SIMILARITY = np.cos((HOUR_GRID[:, None] - HOUR_GRID) * np.pi / 12) - 1
# von Mises kernels of 1 and 1.5 hours
NARROW_KERNEL, WIDE_KERNEL = (
    np.exp(15 * COSINE_SIMILARITY),
    np.exp(6 * COSINE_SIMILARITY),
)


class Episodes(NamedTuple):
    """A routine's instances. Each array is (instances,)."""

    days: Ints
    hours: Floats
    minutes: Floats
    similarity: Floats


class DailySeries(NamedTuple):
    """One measure on each day. Times are hours after ``origin``; lengths are log minutes."""

    measure: str
    values: Floats  # (days,) NaN where the routine did not occur
    origin: float = 0.0


class Change(NamedTuple):
    """What ``changes()`` says of a routine."""

    measure: str
    kind: str
    since: int  # the number of the day
    before: float
    after: float
    change: float
    unit: str
    p_value: float


def find_changes(
    days: Ints, episodes: Sequence[Episodes], baselines: Sequence[Mapping[str, int]], level: float
) -> list[list[Change]]:
    """The changes of each routine, at most one for each measure.

    Only these ``days`` are compared, less those before a measure's last change in ``baselines``.
    ``level`` bounds the probability that any test of one routine rejects by accident.
    """
    owners, series = [], []
    for index, (own, since) in enumerate(zip(episodes, baselines, strict=True)):
        for each in _iter_series(days, own):
            first_day = max(since.get(each.measure, days[0]), since.get("rate", days[0]))
            each.values[: days.searchsorted(first_day)] = np.nan
            owners.append((index, each.measure))
            series.append(each)
    series_counts = Counter(owners)
    rejections: dict[tuple[int, str], list[tuple[float, float, int, int]]] = {}
    for window, weight in WINDOWS.items():
        for i in _find_large_changes(series, window):
            p_value = _test_change(series[i], window)
            if p_value < level * MEASURES[series[i].measure] * weight / series_counts[owners[i]]:
                rejections.setdefault(owners[i], []).append((p_value / weight, p_value, i, window))
    changes: list[list[Change]] = [[] for _ in episodes]
    for index, measure in product(range(len(episodes)), MEASURES):
        # After a change of rate other instances are left, so time and length follow suit.
        if (index, measure) in rejections and (
            measure == "rate" or (index, "rate") not in rejections
        ):
            _, p_value, i, window = min(rejections[index, measure])
            changes[index].append(_describe_change(series[i], days, window, p_value))
    return changes


def _find_large_changes(series: Sequence[DailySeries], window: int) -> list[int]:
    """The series whose last ``window`` days differ enough from the earlier ones to be tested."""
    if not series:
        return []
    values = np.array([each.values for each in series])
    measures = np.array([each.measure for each in series])
    sides = before, after = values[:, :-window], values[:, -window:]
    counts = np.array([np.isfinite(side).sum(axis=1) for side in sides])
    means = np.array([np.nansum(side, axis=1) for side in sides]) / counts.clip(1)
    # The median of the pairwise differences reaches the minimum if half of them do.
    differences = after[:, :, None] - before[:, None]
    minimum = np.where(measures == "time", MIN_SHIFT_HOURS, np.log(MIN_RATIO))[:, None, None]
    large_pairs = np.maximum(
        (differences >= minimum).sum(axis=(1, 2)), (differences <= -minimum).sum(axis=(1, 2))
    )
    is_large = np.where(
        measures == "rate",
        means.max(axis=0) > MIN_RATIO * means.min(axis=0),
        2 * large_pairs >= counts.prod(axis=0),
    )
    indices: list[int] = np.flatnonzero(is_large & (counts.min(axis=0) >= MIN_DAYS)).tolist()
    return indices


def _iter_series(days: Ints, episodes: Episodes) -> Iterator[DailySeries]:
    """A routine with a few fixed hours is also followed at each of them."""
    n_days, on_day = len(days), days.searchsorted(episodes.days)
    use = days.take(on_day, mode="clip") == episodes.days
    on_day, hours = on_day[use], episodes.hours[use]
    lengths = np.log(episodes.minutes[use].clip(1 / 60))
    weights = episodes.similarity[use] ** SIMILARITY_WEIGHT_EXPONENT
    yield DailySeries("rate", np.bincount(on_day, minlength=n_days).astype(float))
    if not len(on_day):
        return
    quarters = np.round(4 * hours).astype(int) % len(HOUR_GRID)
    usual, early = (np.bincount(quarters, w, len(HOUR_GRID)) for w in (None, on_day < n_days / 2))
    groups = [(np.ones(len(hours), bool), HOUR_GRID[(WIDE_KERNEL @ usual).round(9).argmin()])]
    density = (NARROW_KERNEL @ early).round(9)
    peaks = (density > density[PREVIOUS_QUARTERS]) & (density >= density[NEXT_QUARTERS])
    peaks &= density > 0.25 * n_days / 2
    if 2 <= peaks.sum() <= MAX_SLOTS and len(on_day) <= 1.5 * peaks.sum() * n_days:
        nearest = COSINE_SIMILARITY[peaks].argmax(axis=0)[quarters]
        groups += [(nearest == slot, hour - 12) for slot, hour in enumerate(HOUR_GRID[peaks])]
    for members, origin in groups:
        counts = np.bincount(on_day, weights * members, n_days)
        for measure, values in {"time": (hours - origin) % 24, "length": lengths}.items():
            sums = np.bincount(on_day, weights * members * values, n_days)
            yield DailySeries(measure, sums / np.where(counts, counts, np.nan), float(origin))


def _split_sides(values: Floats, recent: int) -> tuple[Floats, Floats]:
    before, after = values[:-recent], values[-recent:]
    return before[~np.isnan(before)], after[~np.isnan(after)]


def _test_change(series: DailySeries, window: int) -> float:
    """The two-sided p-value of the last ``window`` days against those before."""
    before, after = _split_sides(series.values, window)
    pooled = np.r_[before, after]
    if series.measure == "time":
        scores = stats.rankdata(pooled)
    else:  # square roots even out the spread of counts and lengths
        scores = np.sqrt(pooled) if series.measure == "rate" else np.exp(pooled / 2)
    scores = scores.clip(*np.sort(scores)[[2, -3]])  # winsorise against outliers
    steps = np.round((scores - scores.min()) * MAX_SCORE / (np.ptp(scores) or 1)).astype(int)
    variance = steps.var() * len(after) * len(before) / (len(steps) - 1)  # of the last days' sum
    if abs(steps[len(before) :].sum() - len(after) * steps.mean()) < MIN_Z_SCORE * variance**0.5:
        return 1.0
    return compute_permutation_p_value(
        steps, len(after), LONGER_ALPHA_SHARE if series.measure == "length" else 0.5
    )


def compute_permutation_p_value(scores: Ints, last: int, upper: float = 0.5) -> float:
    """How unusual is the sum of the ``last`` scores among all choices of so many?

    The test is two-sided, and spends the share ``upper`` of its level on high sums.

    >>> round(compute_permutation_p_value(np.array([0, 1, 0, 2, 2]), 2), 9)  # 2 × 1/10
    0.2
    """
    ways = np.zeros((last + 1, last * scores.max() + 1))  # (scores chosen, their sum)
    ways[0, 0] = 1
    for score in scores.tolist():
        ways[1:, score:] += ways[:-1, : ways.shape[1] - score]
    seen, probabilities = scores[-last:].sum(), ways[last] / ways[last].sum()
    return float(
        min(1, probabilities[: seen + 1].sum() / (1 - upper), probabilities[seen:].sum() / upper)
    )


def _describe_change(series: DailySeries, days: Ints, window: int, p_value: float) -> Change:
    """Date the change by the split that parts the ranks best, in the direction that was found."""
    known = np.flatnonzero(~np.isnan(series.values))
    ranks = stats.rankdata(series.values[known]) - (len(known) + 1) / 2
    sizes = np.arange(1, len(known))
    separation = np.cumsum(ranks)[:-1] / np.sqrt(sizes * (len(known) - sizes))
    separation *= np.sign(ranks[known < len(days) - window].sum())
    allowed = (sizes >= MIN_DAYS) & (sizes <= len(known) - MIN_DAYS)
    split = known[sizes[allowed][separation[allowed].argmax()]]
    earlier, later = _split_sides(series.values, len(days) - split)
    if series.measure == "rate":
        before, after, unit = earlier.mean(), later.mean(), "times a day"
        kind = "rarer" if after < before else "more often"
        if min(before, after) <= ABSENT_RATE_RATIO * max(before, after):
            kind = "stopped" if after < before else "appeared"
        change = after - before
    elif series.measure == "time":
        kind, unit, change = "moved", "hour of the day", np.median(later) - np.median(earlier)
        before, after = ((np.median(side) + series.origin) % 24 for side in (earlier, later))
    else:
        before, after, unit = np.exp(np.median(earlier)), np.exp(np.median(later)), "minutes"
        kind, change = "longer" if after > before else "shorter", after - before
    numbers = float(before), float(after), float(change)
    return Change(series.measure, kind, int(days[split]), *numbers, unit, p_value)
