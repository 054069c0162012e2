"""Find the absences of a home's log: time away, and gaps in recording.

An absence is about a day or more with almost no activity. It is time away if the sensors still
report (stray events, or readings), or if it starts and ends at an exit. Otherwise it is a gap.
"""

import re
from typing import NamedTuple

import numpy as np
import pandas as pd

from workbench.events._log import EventLog
from workbench.utils._clock import DAY, HOUR, MINUTE
from workbench.utils._typing import Bools, Ints

MIN_ABSENCE = 23 * HOUR
MAX_STRAY_SHARE = 0.15  # of the activations of a median day
BOUT_GAP = 5 * MINUTE
MIN_BOUT_SIZE = 3  # activations; smaller groups may be stray events
MIN_GAP_SHARE = 2 / 3  # of an absence, for one gap to represent it
EXIT_NAME = re.compile(r"(front|back|outside|main)[\W_]*door|entry|entrance|exit", re.IGNORECASE)
EXIT_CONTEXT = 3  # activations on each side of a gap
MIN_OUTING_COUNT = 3
MAX_EXIT_SHARE = 0.1  # of all activations


class Absence(NamedTuple):
    """An interval in ticks. ``kind`` is ``"away"`` or ``"gap"``."""

    start: int
    end: int
    kind: str


def find_absences(log: EventLog, rows: Ints) -> list[Absence]:
    """Return the absences in time order. ``rows`` are the log's activations."""
    times, sensors = log.times[rows], log.events.codes[rows]
    _, days, day_sizes = np.unique(
        log.clock.to_days(times), return_inverse=True, return_counts=True
    )
    # The median is weighted by activations, so that many days of stray events do not lower it.
    max_strays_per_day = MAX_STRAY_SHARE * np.median(day_sizes[days])
    bouts = np.cumsum(np.diff(times, prepend=times[0]) > BOUT_GAP)
    is_presence = np.bincount(bouts)[bouts] >= MIN_BOUT_SIZE
    is_stray_day = (day_sizes <= max_strays_per_day) & (
        2 * np.bincount(days, is_presence) < day_sizes
    )
    is_presence = (is_presence | (is_presence.mean() < 0.5)) & ~is_stray_day[days]
    edges = np.concatenate([log.times[:1], times[is_presence], log.times[-1:]])
    min_length = max(MIN_ABSENCE, 2 * np.quantile(np.diff(edges), 0.9))
    is_exit = _infer_exits(log, times, sensors)
    absences = []
    for index in np.flatnonzero(np.diff(edges) >= min_length):
        start, end = edges[index : index + 2]
        stray_count = np.searchsorted(times, end) - np.searchsorted(times, start, "right")
        reports = log.times[np.searchsorted(log.times, start) : np.searchsorted(log.times, end) + 1]
        longest = np.diff(reports).argmax()
        gap = reports[longest : longest + 2]
        if gap[1] - gap[0] >= max(min_length, MIN_GAP_SHARE * (end - start)):
            after = np.searchsorted(times, gap[1])
            sides = sensors[:after][-EXIT_CONTEXT:], sensors[after:][:EXIT_CONTEXT]
            kind = "away" if all(is_exit[side].any() for side in sides) else "gap"
            absences.append(Absence(int(gap[0]), int(gap[1]), kind))
        elif stray_count <= max_strays_per_day * (end - start) / DAY:
            absences.append(Absence(int(start), int(end), "away"))
    return absences


def _infer_exits(log: EventLog, times: Ints, sensors: Ints) -> Bools:
    """Mark the sensors named like an exit, and the infrequent ones around daytime gaps."""
    names = pd.Index(log.events.categories)
    gaps = np.diff(times)
    midpoint_hours = log.clock.to_hours(times[:-1] + gaps // 2)
    is_outing = (gaps >= HOUR) & (gaps < MIN_ABSENCE) & (sensors[1:] == sensors[:-1])
    is_outing &= (midpoint_hours >= 9) & (midpoint_hours < 21)
    outing_counts = np.bincount(sensors[1:][is_outing], minlength=len(names))
    shares = np.bincount(sensors, minlength=len(names)) / len(sensors)
    is_named = np.array([bool(EXIT_NAME.search(name)) for name in names])
    return np.asarray(is_named | ((outing_counts >= MIN_OUTING_COUNT) & (shares <= MAX_EXIT_SHARE)))
