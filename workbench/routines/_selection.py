"""From a batch to a short list of routes.

The paper keeps every interesting maximal pattern. By default, patterns are instead picked one at a
time, by the events that they add to those already compressed. Each sensor's events weigh 1 in all,
so a quiet room or a pill box has its share beside a busy corridor. A pattern that lies mostly
inside those picked is dropped.
"""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from workbench.routines._compression import compute_compression
from workbench.routines._growth import PatternGrower
from workbench.routines._matching import match_template, match_templates
from workbench.routines._support import mask_frequent_names
from workbench.routines._template import Instances, RoutineTemplate, Variation
from workbench.routines._timeline import Timeline
from workbench.utils._arrays import compute_offsets, concatenate_ranges
from workbench.utils._clock import HOUR
from workbench.utils._typing import Bools, Floats, Ints

ROUNDS = 3  # of growth, each from the steps that the one before leaves unexplained
INCUMBENT_FACTOR = 1.15  # a new pattern must be this much better to replace a known one
NEW_SHARE = 0.5  # of a pattern's weight must lie outside the patterns picked before it
NEW_OSCILLATION_SHARE = 0.7  # the same, where its core sensors are all oscillating
LONGEST_BOUT = 3 * HOUR


class BatchResult(NamedTuple):
    """The outcome of one batch."""

    templates: list[RoutineTemplate]
    pruned: int  # extensions and patterns, by normal pruning


class Cover:
    """The steps of a timeline from ``first_week`` on, and the patterns that explain them."""

    def __init__(self, timeline: Timeline, first_week: float = -np.inf) -> None:
        self.timeline, self.is_included = timeline, timeline.weeks >= first_week
        sizes = timeline.sizes * self.is_included
        self.weights: Floats = sizes / np.bincount(timeline.codes, sizes).clip(1)[timeline.codes]
        self.free: Bools = np.ones(len(sizes), bool)
        self._cache: dict[RoutineTemplate, tuple[Instances, Ints, Ints]] = {}

    def _look_up(self, template: RoutineTemplate) -> tuple[Instances, Ints, Ints]:
        """A pattern's instances, the steps that they span, and those of them that they hold."""
        if template not in self._cache:
            timeline = self.timeline
            found = match_template(timeline, template)
            found = found.take(self.is_included[found.first])
            spanned = concatenate_ranges(found.first, found.last + 1 - found.first)
            is_own = np.zeros(len(timeline.names), bool)
            is_own[timeline.list_codes(template.events)] = True
            self._cache[template] = found, spanned, spanned[is_own[timeline.codes[spanned]]]
        return self._cache[template]

    def get_steps(self, template: RoutineTemplate) -> Ints:
        """The steps that a pattern's instances hold."""
        return self._look_up(template)[2]

    def get_spanned_steps(self, template: RoutineTemplate) -> Ints:
        """The steps that a pattern's instances hold, and those that interrupt them."""
        return self._look_up(template)[1]

    def count_instances(self, template: RoutineTemplate) -> int:
        """A pattern's instances."""
        return len(self._look_up(template)[0])

    def measure_overlap(self, one: RoutineTemplate, other: RoutineTemplate) -> float:
        """The share of the lighter pattern's weight that the two have in common."""
        if has_same_target(one, other):
            return 1.0
        steps = self.get_steps(one), self.get_steps(other)
        common = np.intersect1d(*steps, assume_unique=True)
        lighter = min(self.weights[each].sum() for each in steps)
        return float(self.weights[common].sum() / lighter) if lighter else 0.0

    def select_routes(
        self, routes: Iterable[RoutineTemplate], known: Sequence[RoutineTemplate], min_gain: float
    ) -> list[RoutineTemplate]:
        """Select by the settings' method. Routes among oscillating sensors are picked last."""
        timeline, routes = self.timeline, list(dict.fromkeys(routes))
        match_templates(timeline, routes)
        candidates = [route for route in routes if self.count_instances(route)]
        if timeline.settings.method == "paper":
            return _select_maximal(candidates)
        self.free[:] = True
        oscillations = {
            route
            for route in candidates
            if timeline.is_oscillating[timeline.list_codes(route.core)].all()
        }
        parts = [[r for r in candidates if (r in oscillations) == last] for last in (False, True)]
        return [
            route
            for part, new_share in zip(parts, (NEW_SHARE, NEW_OSCILLATION_SHARE), strict=True)
            for route in self._select_greedily(part, set(known), min_gain, new_share)
        ]

    def _select_greedily(
        self,
        candidates: list[RoutineTemplate],
        known: set[RoutineTemplate],
        min_gain: float,
        new_share: float,
    ) -> list[RoutineTemplate]:
        """Pick the pattern that adds most, while one adds at least ``min_gain``."""
        if not candidates:
            return []
        found, spanned, steps = zip(*map(self._look_up, candidates), strict=True)
        columns, rows = np.concatenate(steps), compute_offsets(np.array([len(s) for s in steps]))
        held = csr_array((self.weights[columns], columns, rows), (len(candidates), len(self.free)))
        min_gains = np.maximum(new_share * (held @ np.ones(len(self.free))), min_gain) - 1e-9
        # An event too many or too few lowers the mean similarity.
        quality = np.array([each.similarity.sum() / len(each) for each in found])
        quality *= [INCUMBENT_FACTOR if route in known else 1 for route in candidates]
        by_core: dict[Variation, list[int]] = {}
        for index, route in enumerate(candidates):
            by_core.setdefault(route.core, []).append(index)
        picked: list[RoutineTemplate] = []
        while (eligible := (gain := held @ self.free) >= np.maximum(min_gains, 1e-9)).any():
            best = int((eligible * gain * quality).round(9).argmax())
            picked.append(route := candidates[best])
            min_gains[by_core[route.core] if len(route.core) == 1 else best] = np.inf
            # What interrupts a route is no start for another. A bout may well hold other things.
            self.free[(steps if route.loops else spanned)[best]] = False
        return picked


def _select_maximal(routes: Sequence[RoutineTemplate]) -> list[RoutineTemplate]:
    """Drop each route that is contained in a longer one, or reorders an earlier one's events."""
    contained = {
        route.events[start:stop]
        for route in routes
        for start in range(len(route.events))
        for stop in range(start + 2, len(route.events) + bool(start))
    }
    general: dict[Variation, RoutineTemplate] = {}
    for route in routes:
        if route.events not in contained:
            general.setdefault(tuple(sorted(route.events)), route)
    return list(general.values())


def mine_batch(week: Timeline, known: Sequence[RoutineTemplate]) -> BatchResult:
    """The known and the new routes that best explain one week."""
    settings, cover = week.settings, Cover(week)
    candidates = [template for template in known if template.is_route]
    if not candidates and week.step_counts.max(initial=0) < settings.min_count:
        return BatchResult([], 0)
    known_routes, picked, pruned = list(candidates), list[RoutineTemplate](), 0
    tried: dict[Variation, list[int]] = {}  # the gaps with which each series of events was tried
    for route in candidates:
        tried.setdefault(route.events, []).append(route.gap)
    frequent = mask_frequent_names(week, settings, cover.free)
    for again in range(1 if settings.method == "paper" else ROUNDS):
        seeds = cover.free.copy()
        if again and settings.support == "regional":
            remaining = _mask_remaining_steps(cover, picked, frequent)
            late = mask_frequent_names(week, settings, remaining) & ~frequent
            frequent |= late
            seeds |= late[week.codes]
        grower, grown = PatternGrower(week, frequent), []
        for route in grower.grow_templates(seeds):
            gaps = tried.setdefault(route.events, [])
            if not any(max(gap, route.gap) <= 2 * min(gap, route.gap) for gap in gaps):
                gaps.append(route.gap)
                grown.append(route)
        pruned += grower.rejected
        match_templates(week, [*candidates, *grown, *(r._replace(loops=True) for r in grown)])
        grown = [route._replace(loops=_is_looping(week, route)) for route in grown]
        grown = [route for route in grown if _is_interesting(week, route)]
        if picked and not grown:
            break
        candidates += grown
        picked = cover.select_routes(candidates, known_routes, settings.min_gain)
    return BatchResult(picked, pruned + sum(map(len, tried.values())) - len(picked))


def _mask_remaining_steps(cover: Cover, picked: list[RoutineTemplate], frequent: Bools) -> Bools:
    """The steps among which a quiet sensor, such as a shower's, gets another chance to be frequent.

    Those of the patterns are gone, and those of frequent sensors that led to no pattern.
    """
    is_left = ~frequent
    is_left[cover.timeline.list_codes(name for route in picked for name in route.events)] = True
    left: Bools = is_left[cover.timeline.codes]
    for template in picked:
        left[cover.get_steps(template)] = False
    return left


def has_same_target(one: RoutineTemplate, other: RoutineTemplate) -> bool:
    """Whether two routes are ways to one and the same sensor, and so one general pattern."""
    return len(one.core) == 1 and one.core == other.core


def _is_looping(week: Timeline, route: RoutineTemplate) -> bool:
    """Whether a pattern's sensors mostly go on firing in turn, as work in a kitchen makes them."""
    bouts = match_template(week, route._replace(loops=True))
    if len(route.core) < 2 or len(bouts) < week.settings.min_count:
        return False
    own = week.find_steps(route.events)
    step_count = (own.searchsorted(bouts.last, "right") - own.searchsorted(bouts.first)).sum()
    if step_count < 2 * len(route.events) * len(bouts):
        return False
    return bool(np.median(bouts.ends - bouts.starts) <= LONGEST_BOUT)


def _is_interesting(week: Timeline, route: RoutineTemplate) -> bool:
    """Definition 3, sub-interesting patterns included, and enough instances."""
    found, settings = match_template(week, route), week.settings
    if len(found) < settings.min_count:
        return False
    alpha = compute_compression(int(week.sizes.sum()), route, found, settings).alpha
    return alpha >= settings.min_compression - settings.compression_error
