"""Find the instances of the routines that have no order. These are not in the paper.

| ``kind`` | An instance is |
|---|---|
| ``stay`` | The firings of one sensor, or of a group in any order, with only brief excursions |
| ``on`` | The time for which a sensor is on, whatever else fires |
| ``use`` | One step of a key sensor |
| ``pause`` | An idle period of the whole home that a door opens and closes |
| ``leaving``, ``returning`` | The use of the door before such a period, or after it |
"""

from functools import partial

import numpy as np

from workbench.routines._batch import sum_ranges
from workbench.routines._template import Instances, RoutineTemplate, Variation
from workbench.routines._timeline import Timeline
from workbench.utils._arrays import find_run_bounds, mark_run_starts
from workbench.utils._clock import MINUTE, SECOND
from workbench.utils._typing import Ints

STAY_FIRINGS = 3
MAX_EXCURSION = 30 * SECOND  # from another sensor's first firing to the return
MAX_ON_TIME = 2 * MINUTE  # a longer on-time is ignored, as that of a door that is left open
DOOR_LAG = MINUTE  # between a door and the idle period that it opens or closes
MAX_GROUP_SIZE = 62  # one bit each in an int64


def match_stays(timeline: Timeline, template: RoutineTemplate) -> Instances:
    """The instances of a template that is no route, before its filters of time and duration."""
    own = timeline.find_steps(template.core)
    starts, ends = timeline.starts[own], timeline.off_times[own]
    if template.kind != "on":
        ends = np.where(ends - timeline.ends[own] <= MAX_ON_TIME, ends, timeline.ends[own])
    if template.kind == "stay" and not template.gap:  # a stay from a file of version 1
        ends = timeline.ends[own]
    if template.kind in ("stay", "on"):
        first, last = _join_steps(timeline, template, own, ends)
        ends = np.maximum.reduceat(ends, first)
    else:
        first, last = _select_uses(timeline, template, own)
        ends = starts[last] if template.kind == "pause" else ends[last]
        starts = timeline.ends[own] if template.kind == "pause" else starts
    members = np.zeros(len(first), np.int64)  # of a group: a bit for each that fires
    if len(template.core) > 1:
        bits = np.zeros(len(timeline.names), np.int64)
        for index, name in enumerate(template.core):
            bits[timeline.list_codes([name])] = 1 << index
        members = np.bitwise_or.reduceat(bits[timeline.codes[own]], first)
    events, perfect = sum_ranges(timeline.sizes[own], first, last), np.ones(len(first))
    columns = own[first], own[last], starts[first], ends, events, perfect, perfect, members
    found = Instances(*columns, partial(_decode_members, template))
    if template.kind != "stay":
        return found
    spans = timeline.ends[found.last] - found.starts
    return found.take((events >= STAY_FIRINGS) | (spans > timeline.settings.debounce_interval))


def _decode_members(template: RoutineTemplate, bits: int) -> Variation:
    members = tuple(name for index, name in enumerate(template.core) if bits >> index & 1)
    return members * 2 if len(members) == 1 else members or template.events


def _join_steps(
    timeline: Timeline, template: RoutineTemplate, own: Ints, ends: Ints
) -> tuple[Ints, Ints]:
    """The first and last index in ``own`` of each stay. With no ``gap``, each step is one."""
    starts, breaks = timeline.starts[own], mark_run_starts(timeline.cases[own])
    breaks[1:] |= (starts[1:] - ends[:-1] > template.gap) | (template.gap == 0)
    if template.kind == "stay":
        breaks[1:] |= starts[1:] - timeline.starts[own[:-1] + 1] > MAX_EXCURSION
    return find_run_bounds(breaks)


def _select_uses(timeline: Timeline, template: RoutineTemplate, own: Ints) -> tuple[Ints, Ints]:
    """The first and last index in ``own`` of each instance at a key sensor."""
    if template.kind == "use":
        return (np.arange(len(own)),) * 2
    before, after = find_adjacent_idle_periods(timeline, own)
    # Of several steps beside one idle period, the nearest counts.
    is_leaving = (after >= 0) & np.roll(mark_run_starts(after), -1)
    is_returning = (before >= 0) & mark_run_starts(before)
    if template.kind != "pause":
        return (np.flatnonzero(is_leaving if template.kind == "leaving" else is_returning),) * 2
    (first,) = (is_leaving[:-1] & (after[:-1] == before[1:])).nonzero()
    return first, first + 1


def find_adjacent_idle_periods(timeline: Timeline, steps: Ints) -> tuple[Ints, Ints]:
    """The idle period within ``DOOR_LAG`` before each step, and the one after it, or -1.

    An idle period exceeds the debounce interval, and is identified by the step that precedes it.
    """
    idle = np.flatnonzero(timeline.idle_ticks > timeline.settings.debounce_interval)
    if not len(idle):
        return (np.full(len(steps), -1),) * 2
    indices, cases = np.searchsorted(idle, steps), timeline.cases
    before, after = idle.take(indices - 1, mode="clip"), idle.take(indices, mode="clip")
    has_before = (before < steps) & (cases[before] == cases[steps])
    has_before &= timeline.starts[steps] - timeline.starts[before + 1] <= DOOR_LAG
    has_after = (after >= steps) & (cases[after] == cases[steps])
    has_after &= timeline.ends[after] - timeline.ends[steps] <= DOOR_LAG
    return np.where(has_before, before, -1), np.where(has_after, after, -1)
