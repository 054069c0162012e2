"""Combine routes and stays into a list that reads like a day. This step is not in the paper.

A location whose firings are the steps of a one-way route adds nothing to that route. Conversely, a
route that leads to and from a location is a walk: it is dropped, but for its key sensors.
"""

import math
from collections.abc import Iterator, Sequence

import numpy as np

from workbench.routines._locations import iter_locations, mask_common_names
from workbench.routines._matching import match_template
from workbench.routines._selection import Cover
from workbench.routines._subsets import find_night, split_location
from workbench.routines._template import HALF_HOURS, RoutineTemplate
from workbench.routines._timeline import Timeline
from workbench.utils._arrays import concatenate_ranges
from workbench.utils._clock import MINUTE, SECOND
from workbench.utils._typing import Bools

SHORT_LIST_LENGTH = 30  # subsets are added while the list is shorter
MAX_HELD_SHARE = 0.65  # of a location's events: with these inside routes, it is a step of those
MAX_SCATTERED_SHARE = 0.75  # the same, for a group whose sensors are in no single route
MAX_SHARED_TIME = 0.4  # of a location's time, inside the stays and pauses listed before it
MAX_COVERED_SHARE = 0.6  # of a key sensor's uses, inside listed stays
MIN_ENCLOSING_STAY = 3 * MINUTE  # a shorter stay may be made for the sake of one key sensor
MIN_DAILY_USES = 2  # for a key sensor that is used inside stays to be listed too
MAX_WALKING_LAG = 15 * SECOND  # between two sensors, in half of the transitions
MIN_DWELL_SHARE = 0.8  # of a walk's time, at the one sensor that it leads to
MIN_UNORDERED_RATIO = 0.5  # of backward to forward transitions, among a group's sensors
MIN_REVERSE_RATIO = 0.4  # of a walk's transitions, in the opposite direction


def _measure_links(timeline: Timeline, route: RoutineTemplate) -> tuple[bool, float]:
    """Whether a route's links go at a walking pace, and their backward to forward ratio."""
    steps = timeline.find_steps(route.events)
    lags = timeline.starts[steps[1:]] - timeline.ends[steps[:-1]]
    is_link = (lags <= route.gap) & (np.diff(timeline.cases[steps]) == 0)
    name_count, codes = len(timeline.names), timeline.codes[steps]
    links = (codes[:-1] * name_count + codes[1:])[is_link]
    own = np.array([timeline.code_of.get(name, -name_count) for name in route.events])
    forward, backward = own[:-1] * name_count + own[1:], own[1:] * name_count + own[:-1]
    is_forward, is_backward = ((links[:, None] == each).any(axis=1) for each in (forward, backward))
    is_fast = 2 * (lags[is_link][is_forward] <= MAX_WALKING_LAG).sum() >= is_forward.sum()
    return bool(is_fast), float(is_backward.sum() / max(1, is_forward.sum()))


def _is_passage(timeline: Timeline, route: RoutineTemplate) -> bool:
    """Whether a route is walked quickly and both ways, or only frames a stay at one sensor."""
    is_fast, reverse_ratio = _measure_links(timeline, route)
    found, steps = match_template(timeline, route), timeline.find_steps(route.events)
    dwell_ticks = np.bincount(timeline.codes[steps], timeline.ends[steps] - timeline.starts[steps])
    durations = found.ends - found.starts
    min_dwell = max(
        MIN_DWELL_SHARE * durations.sum(), MINUTE * len(found), MIN_DWELL_SHARE * dwell_ticks.sum()
    )
    is_oscillating = timeline.is_oscillating[timeline.list_codes(route.events)].any()
    is_two_way = is_oscillating or reverse_ratio >= MIN_REVERSE_RATIO
    return bool((is_fast and is_two_way) or dwell_ticks.max(initial=0) >= min_dwell)


def _is_order_of_group(cover: Cover, route: RoutineTemplate, group: RoutineTemplate) -> bool:
    """Whether a route is just one of the orders in which a group's sensors fire in its stays."""
    names = set(route.events)
    if not (group.is_group and names <= set(group.core) and 2 * len(names) >= len(group.core)):
        return False
    steps = cover.get_steps(route)
    is_inside = np.isin(steps, cover.get_steps(group)).sum() >= MAX_SCATTERED_SHARE * len(steps)
    return bool(is_inside) and _measure_links(cover.timeline, route)[1] >= MIN_UNORDERED_RATIO


def _is_walk(timeline: Timeline, route: RoutineTemplate, stays: Sequence[RoutineTemplate]) -> bool:
    """Whether a route only leads to and from the motion sensors of some of ``stays``."""
    names = {name for stay in stays for name in stay.core}
    if not names:
        return False
    if names.isdisjoint(route.events):
        found, steps = match_template(timeline, route), timeline.find_steps(names)
        is_adjacent = np.isin(found.first - 1, steps) & (
            timeline.idle_ticks[found.first - 1] <= MINUTE
        )
        is_adjacent |= np.isin(found.last + 1, steps) & (timeline.idle_ticks[found.last] <= MINUTE)
        if 2 * is_adjacent.sum() <= len(found):
            return False
    return _is_passage(timeline, route)


def select_activities(
    timeline: Timeline, routes: Sequence[RoutineTemplate], retained: Sequence[RoutineTemplate]
) -> list[RoutineTemplate]:
    """Select the stays, the ``routes`` that are no walks, the key sensors' uses, and subsets.

    ``retained`` templates stay on the list in any case, and count towards its length.
    """
    cover = Cover(timeline)
    locations, motion_stays, is_inside = _select_locations(cover, routes)
    selected = [
        route
        for route in routes
        if not _is_walk(timeline, route, motion_stays)
        and not any(_is_order_of_group(cover, route, location) for location in locations)
    ]
    subsets = []
    night, day_count = find_night(timeline), len(np.unique(timeline.days))
    for location in locations:
        main, *others = split_location(timeline, location, night, day_count)
        selected.append(main)
        subsets += others
    for use in list(_iter_uses(timeline, selected, bool(motion_stays))):
        is_part_of_stays = is_inside[timeline.find_steps(use.core)].mean() > MAX_COVERED_SHARE
        if not is_part_of_stays:
            selected.append(use)
        elif len(match_template(timeline, use)) >= MIN_DAILY_USES * day_count:
            subsets.append(use)
    subsets.sort(key=lambda subset: -_compute_priority(timeline, subset))
    listed = {get_identity(template) for template in [*selected, *retained]}
    for subset in subsets:
        if get_identity(subset) in listed or len(listed) < SHORT_LIST_LENGTH:
            listed.add(get_identity(subset))
            selected.append(subset)
    return selected


def get_identity(template: RoutineTemplate) -> object:
    """A key that is equal for the successive definitions of one stay."""
    return template if template.is_route else (template.events, template.only)


def _compute_priority(timeline: Timeline, subset: RoutineTemplate) -> float:
    """Prefer subsets that occur on many days, that have a time of day, and that last."""
    found = match_template(timeline, subset)
    day_count = len(np.unique(timeline.days[found.first]))
    minutes = float(np.median(found.ends - found.starts)) / MINUTE
    return day_count * math.log(3 + minutes) * (2 if subset.slot_count < HALF_HOURS else 1)


def _is_recurrent(timeline: Timeline, template: RoutineTemplate) -> bool:
    """Whether some week has ``min_count`` instances."""
    weeks = timeline.weeks[match_template(timeline, template).first]
    return bool(
        np.unique(weeks, return_counts=True)[1].max(initial=0) >= timeline.settings.min_count
    )


def _is_held_by_routes(
    cover: Cover, location: RoutineTemplate, routes: Sequence[RoutineTemplate], is_motion: bool
) -> bool:
    """Whether a location's firings are mostly steps of routes that have an order of their own."""
    timeline, names = cover.timeline, set(location.core)
    routes = [route for route in routes if not names.isdisjoint(route.events)]
    is_held = np.zeros(len(timeline.codes), bool)
    for route in routes:
        can_be_walk = is_motion or location.kind == "pause"
        if not (
            (can_be_walk and _is_passage(timeline, route))
            or _is_order_of_group(cover, route, location)
        ):
            is_held[cover.get_steps(route)] = True
    steps = timeline.find_steps(names) if location.kind == "pause" else cover.get_steps(location)
    is_within_route = any(names <= set(route.events) for route in routes)
    max_share = MAX_HELD_SHARE if is_within_route else MAX_SCATTERED_SHARE
    return bool(cover.weights[steps] @ is_held[steps] >= max_share * cover.weights[steps].sum())


def _select_locations(
    cover: Cover, routes: Sequence[RoutineTemplate]
) -> tuple[list[RoutineTemplate], list[RoutineTemplate], Bools]:
    """The locations, those of them that have motion sensors, and the steps inside their stays."""
    timeline = cover.timeline
    is_inside = np.zeros(len(timeline.codes), bool)
    free_ticks = timeline.idle_ticks.clip(0)  # from each step to the next, unless in a stay
    locations, motion_stays, grouped = [], [], set[str]()
    for location, is_motion in iter_locations(timeline):
        if not _is_recurrent(timeline, location) or grouped.issuperset(location.core):
            continue
        found = match_template(timeline, location)
        if location.kind != "on" and _is_held_by_routes(cover, location, routes, is_motion):
            continue
        if location.kind == "stay":
            inner_steps = concatenate_ranges(found.first, found.last - found.first)
            covered_ticks = (timeline.idle_ticks[inner_steps] - free_ticks[inner_steps]).sum()
            if (
                cover.weights[cover.get_steps(location)].sum() < timeline.settings.min_gain
                or covered_ticks > MAX_SHARED_TIME * (found.ends - found.starts).sum()
            ):
                continue
            lasting = found.take(found.ends - found.starts >= MIN_ENCLOSING_STAY)
            is_inside[concatenate_ranges(lasting.first, lasting.last + 1 - lasting.first)] = True
            grouped.update(location.core)
        if location.kind != "on":
            free_ticks[concatenate_ranges(found.first, found.last - found.first)] = 0
        locations.append(location)
        motion_stays += [location] * is_motion
    return locations, motion_stays, is_inside


def _iter_uses(
    timeline: Timeline,
    selected: Sequence[RoutineTemplate],
    has_motion: bool,
) -> Iterator[RoutineTemplate]:
    """Each door before and after its pauses and, among motion sensors, the other key sensors."""
    for door in (template for template in selected if template.kind == "pause"):
        if timeline.is_key[timeline.code_of[door.core[0]]]:
            yield RoutineTemplate(door.core, door.core, only="before a pause", kind="leaving")
            yield RoutineTemplate(door.core, door.core, only="after a pause", kind="returning")
        else:  # it is only inferred to be a door
            yield RoutineTemplate(door.core, door.core, kind="use")
    listed = {name for t in selected if t.kind in ("route", "pause") for name in t.events}
    for code in np.flatnonzero(timeline.is_key & mask_common_names(timeline) & has_motion):
        use = RoutineTemplate((timeline.names[code],), (timeline.names[code],), kind="use")
        if timeline.names[code] not in listed and _is_recurrent(timeline, use):
            yield use
