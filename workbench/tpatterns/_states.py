"""Drop the links of deactivations that only repeat a link between the same two sensors.

A motion sensor's OFF follows its ON after a nearly constant time, so one link between two sensors
appears four times. A deactivation adds information only if the time since its activation varies
by more than the link's lag does, because the activation could not then predict that lag.
"""

from collections import defaultdict
from functools import cache

import numpy as np

from workbench.events._symbols import is_inactive
from workbench.tpatterns._chains import Chain
from workbench.tpatterns._timeline import Timeline

MIN_CONFIDENCE = 0.25  # of a link that has under half the count of the sensors' first link


def find_distinct_pairs(timeline: Timeline, pairs: list[Chain]) -> set[Chain]:
    """The pairs of activations, and those with a deactivation that repeat no other pair."""
    inactive = np.array([is_inactive(state) for state in timeline.log.symbols.states], bool)

    @cache
    def compute_duration_spread(symbol: int) -> float:
        """The interquartile range of the time since the sensor's last activation, in steps."""
        activations = np.flatnonzero((timeline.sensors == timeline.sensors[symbol]) & ~inactive)
        starts = np.sort(np.concatenate([[], *map(timeline.get_times, activations.tolist())]))
        ends = timeline.get_times(symbol)
        previous = starts.searchsorted(ends, "right") - 1
        durations = ends[previous >= 0] - starts[previous[previous >= 0]]
        return float(np.ptp(np.quantile(durations, [0.25, 0.75]))) if len(durations) else np.inf

    groups = defaultdict(list)
    for pair in pairs:
        sensors = timeline.sensors[list(pair.symbols)].tolist()
        is_tie = pair.intervals[0] == (0, 0)
        groups[is_tie, *(sorted(sensors) if is_tie else sensors)].append(pair)
    kept: set[Chain] = set()
    for (_, source, target), group in groups.items():
        first, *others = sorted(group, key=lambda c: (inactive[list(c.symbols)].sum(), c.log_p))
        kept.add(first)
        covered = set(first.symbols)  # the types that a kept pair of these sensors already has
        for pair in others:
            ends = {symbol for symbol in pair.symbols if inactive[symbol]}
            low, high = pair.intervals[0]
            is_sharper = any(compute_duration_spread(each) > high - low for each in ends - covered)
            is_common = 2 * pair.count >= first.count or pair.summary.confidence >= MIN_CONFIDENCE
            is_other_peak = pair.symbols == first.symbols
            if not ends or source == target or is_other_peak or (is_sharper and is_common):
                kept.add(pair)
                covered |= ends
    return kept
