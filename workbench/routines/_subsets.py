"""Split the stays at one location by duration and time of day.

Breakfast, dinner and washing up fire the same sensors. Each subset is named by words such as
``"long, in the morning"``, which identify it from week to week.
"""

import math
from itertools import compress

import numpy as np
from scipy.special import bdtrc

from workbench.routines._daytime import SMOOTHING_KERNEL, count_nearby, find_peaks, is_all_day
from workbench.routines._matching import match_template
from workbench.routines._template import HALF_HOURS, RoutineTemplate
from workbench.routines._timeline import Timeline
from workbench.utils._arrays import find_run_bounds, mark_run_starts
from workbench.utils._clock import HOUR
from workbench.utils._typing import Ints

MIN_DAILY_RATE = 0.3  # instances of a subset
MIN_DURATION_RATIO = 3  # between the geometric means of long and short stays
MAIN_TIME_SHARE = 0.75  # of a location's time: long stays with this much stand for the location
RARE_DAILY_RATE = 1.5  # below this, the short stays are not passages and remain in the main row
MAX_PEAK_SHARE = 0.75  # of the instances, for a peak to be listed apart
MAX_SPREAD_HOURS = 1.25  # of such a peak
NEARBY_PROBABILITY = 0.4  # that a start in a part of the day falls in five given half hours
PEAK_LEVEL = 0.005  # of the binomial test of a peak against that
MAX_SPLIT_DURATION = HOUR  # longer stays, such as a night's sleep, are not split by time of day
MAX_NIGHT_SHARE = 1 / 3  # of a location's stays, for those at night to be listed apart
NIGHT_ACTIVITY_SHARE = 0.4  # of the mean number of steps in a half hour
NIGHT_SLOT_RANGE = range(8, 25)  # the plausible lengths of a night, in half hours
DEFAULT_NIGHT = 0, 10  # the first half hour and their number: 0 to 5 o'clock
DAY_PARTS = {  # by the hour at which each ends
    5: "at night",
    11: "in the morning",
    14: "at midday",
    17: "in the afternoon",
    21: "in the evening",
    24: "late in the evening",
}


def find_night(timeline: Timeline) -> tuple[int, int]:
    """The first half hour and the length of the home's low activity around 3 o'clock."""
    activity = SMOOTHING_KERNEL @ np.bincount(
        timeline.to_slots(timeline.starts), minlength=HALF_HOURS
    )
    noon = HALF_HOURS // 2
    is_low = np.roll(activity < NIGHT_ACTIVITY_SHARE * activity.mean(), noon)
    first, last = find_run_bounds(mark_run_starts(is_low))
    run = np.searchsorted(last, noon + 6)
    slot_count = int(last[run] + 1 - first[run])
    if is_low[first[run]] and slot_count in NIGHT_SLOT_RANGE:
        return int(first[run] + noon) % HALF_HOURS, slot_count
    return DEFAULT_NIGHT


def find_duration_threshold(durations: Ints, min_count: int) -> int | None:
    """Otsu's threshold on the log durations, if its two classes differ enough."""
    ordered = np.sort(durations)
    sizes = np.arange(min_count, len(ordered) - min_count + 1)  # of the short class
    if not len(sizes):
        return None
    sums = np.cumsum(np.log(ordered.clip(1)))
    differences = (sums[-1] - sums[sizes - 1]) / (len(ordered) - sizes) - sums[sizes - 1] / sizes
    variances = sizes * (len(ordered) - sizes) * differences**2
    variances *= differences >= np.log(MIN_DURATION_RATIO)
    if not variances.any():
        return None
    size = sizes[variances.argmax()]
    return round(math.sqrt(float(ordered[size - 1]) * float(ordered[size])))


def split_location(
    timeline: Timeline, location: RoutineTemplate, night: tuple[int, int], day_count: int
) -> list[RoutineTemplate]:
    """A location's main template, then its subsets that occur enough in ``day_count`` days."""
    min_count = max(timeline.settings.min_count, round(MIN_DAILY_RATE * day_count))
    found = match_template(timeline, location)
    durations, classes = found.ends - found.starts, [location]
    if threshold := find_duration_threshold(durations, min_count):
        classes = [
            location._replace(only="long", min_duration=threshold),
            location._replace(only="short", max_duration=threshold),
        ]
        is_rare = location.kind == "stay" and len(found) < RARE_DAILY_RATE * day_count
        if is_rare or durations[durations >= threshold].sum() < MAIN_TIME_SHARE * durations.sum():
            classes.insert(0, location)
    by_time = []
    if timeline.clock.dated and location.kind != "on":
        by_time = [t for each in classes[-2:] for t in _split_by_time(timeline, each, min_count)]
        at_night = location._replace(only="at night", first_slot=night[0], slot_count=night[1])
        nightly = match_template(timeline, at_night)
        is_main = (nightly.ends - nightly.starts).sum() > MAX_NIGHT_SHARE * durations.sum()
        is_main |= bool(
            len(nightly) and np.median(nightly.ends - nightly.starts) > MAX_SPLIT_DURATION
        )
        if min_count <= len(nightly) <= MAX_NIGHT_SHARE * len(found) and not is_main:
            by_time = [at_night, *(t for t in by_time if not t.only.endswith("at night"))]
    # The short stays need no row if they are most of the location's, or have rows by time of day.
    if len(classes) == 3 or any(each.only.startswith("short") for each in by_time):
        classes.pop()
    return classes + by_time


def _split_by_time(
    timeline: Timeline, template: RoutineTemplate, min_count: int
) -> list[RoutineTemplate]:
    """One template for each sharp peak of the start times that is not the only one."""
    found = match_template(timeline, template)
    starts = np.bincount(timeline.to_slots(found.starts), minlength=HALF_HOURS)
    if is_all_day(starts) or np.median(found.ends - found.starts) > MAX_SPLIT_DURATION:
        return []
    peaks, subsets = sorted(find_peaks(starts), key=lambda peak: peak.size), {}
    is_sharp = [
        peak.spread <= MAX_SPREAD_HOURS
        and bdtrc(count_nearby(starts, peak.hour) - 1, peak.size, NEARBY_PROBABILITY) < PEAK_LEVEL
        for peak in peaks
    ]
    if len(peaks) == 2 and any(is_sharp):  # what one sharp peak leaves is a routine too
        is_sharp = [peak.spread <= 2 * MAX_SPREAD_HOURS for peak in peaks]
    for peak in compress(peaks, is_sharp):  # of two in one part of the day, the larger is kept
        if min_count <= peak.size <= MAX_PEAK_SHARE * len(found):
            part = next(name for end, name in DAY_PARTS.items() if peak.hour < end)
            subsets[part] = template._replace(
                only=f"{template.only}, {part}".removeprefix(", "),
                first_slot=peak.first_slot,
                slot_count=peak.slot_count,
            )
    return list(subsets.values())
