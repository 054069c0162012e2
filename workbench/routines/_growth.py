"""Grow patterns by prefix and suffix in the reduced batch, and find their core sensors (IV-B).

Each sensor is a seed. A pattern takes on the neighbour that most closely precedes or follows it,
if that comes sooner than chance would bring it and, past the first pair, in half of its instances.
An instance that lacks a new event stays in the count, as a variation, while it is similar enough.
"""

from dataclasses import dataclass
from itertools import combinations, pairwise
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import bdtrc

from workbench.routines._routes import MAX_LENGTH
from workbench.routines._template import RoutineTemplate
from workbench.routines._timeline import Timeline
from workbench.utils._clock import HOUR, MINUTE
from workbench.utils._typing import Bools, Floats, Ints

SCALES = 3.0 ** np.arange(-7, 1)  # the lags that are tested, as shares of max_gap
SIGNIFICANCE_LEVEL = 0.002  # of a test against chance, before it is divided among the sensors
MIN_LIFT = 2  # the factor on the null rate, since all sensors are busier at some hours
MAX_IDLE_TICKS = 4 * HOUR  # the longest gap that counts in full when rates are taken
# times the pattern's instances: the steps of a sensor that mostly fires elsewhere
SHARED_SENSOR_RATIO = 3
TENTATIVE_LEVEL = 0.05  # the level for a first pair that its extensions must confirm
GAP_FACTOR = 8  # times a slow instance's time for each event, up to four: its longest gap
MIN_CORE_SHARE = 0.3  # of a core sensor's steps, for a pattern of two events or of one core sensor


class Neighbours(NamedTuple):
    """The steps before and after each step. Each array is (2 sides, steps, ranks)."""

    indices: Ints
    codes: Ints  # -1 for no step, or for one behind a nearer step of its name
    scales: Ints  # the first of SCALES that holds the lag


class Link(NamedTuple):
    """A possible extension."""

    closeness: float  # its summed continuity, or 0 for a tentative link
    p_value: float
    code: int
    side: int  # 0 for a prefix, 1 for a suffix
    scale: int  # the longest lag at which it is looked for


@dataclass
class Prefix:
    """The pattern that has grown from one seed so far."""

    codes: list[int]
    hits: list[int]  # the instances that have each event
    slowest: int = 0  # the largest scale of a link
    p_value: float = 1.0

    def extend(self, link: Link, hit_count: int) -> None:
        """Add the link's event, which ``hit_count`` instances have."""
        index = link.side * len(self.codes)
        self.codes.insert(index, link.code)
        self.hits.insert(index, hit_count)
        if len(self.codes) == 2:
            self.hits = [min(self.hits)] * 2
        self.slowest, self.p_value = max(self.slowest, link.scale), self.p_value * link.p_value


class PatternGrower:
    """The reduced batch, made of the events whose names are ``frequent``."""

    def __init__(self, week: Timeline, frequent: Bools) -> None:
        self.week, self.settings = week, week.settings
        self.steps = np.flatnonzero(frequent[week.codes])
        self.codes = week.codes[self.steps]
        self.counts = np.bincount(self.codes, minlength=len(week.names))
        self.neighbours = self._find_neighbours()
        max_gap = self.settings.max_gap
        gaps = np.diff(week.starts)[np.diff(week.cases) == 0]
        rates = self.counts / max(1, np.minimum(gaps, max(MAX_IDLE_TICKS, 12 * max_gap)).sum())
        self.null_probabilities = -np.expm1(-MIN_LIFT * rates[:, None] * SCALES * max_gap)
        self.choices = max(2, int(np.count_nonzero(self.counts)))
        self.rejected = 0  # extensions that were seen, and not taken

    def _find_neighbours(self) -> Neighbours:
        week, steps = self.week, self.steps
        ranks = np.arange(1, self.settings.max_interruption + 2)
        offsets = np.arange(len(steps))[:, None] + np.array([-ranks, ranks])[:, None]
        indices = offsets.clip(0, len(steps) - 1)
        others = steps[indices]
        early, late = np.minimum(steps[:, None], others), np.maximum(steps[:, None], others)
        lags = week.starts[late] - week.ends[early]
        scales, codes = np.searchsorted(SCALES * self.settings.max_gap, lags), self.codes[indices]
        valid = (offsets == indices) & (week.cases[early] == week.cases[late])
        valid &= (scales < len(SCALES)) & (codes != self.codes[:, None])
        for nearer, farther in combinations(range(len(ranks)), 2):
            valid[..., farther] &= codes[..., nearer] != codes[..., farther]
        return Neighbours(indices, np.where(valid, codes, -1), scales)

    def grow_templates(self, seeds: Bools) -> list[RoutineTemplate]:
        """The pattern that grows from each name's steps among ``seeds``, if any does.

        All patterns grow together, by one event in each iteration.
        """
        indices = np.flatnonzero(seeds[self.steps])
        counts = np.bincount(self.codes[indices], minlength=len(self.counts))
        indices = indices[counts[self.codes[indices]] >= self.settings.min_count]
        indices = indices[np.argsort(self.codes[indices], kind="stable")]
        # Each instance's seed, its first and last step, and the number of events that it lacks
        seed_codes, edges, misses = self.codes[indices], np.array([indices] * 2), 0 * indices
        growing = {c: Prefix([c], [int(counts[c])]) for c in np.unique(seed_codes).tolist()}
        templates, length = {}, 1
        while growing:
            links = self._find_best_links(growing, seed_codes, edges) if length < MAX_LENGTH else {}
            for seed in growing.keys() - links.keys():
                own = slice(*seed_codes.searchsorted([seed, seed + 1]))
                templates[seed] = self._build_template(
                    growing.pop(seed), edges[:, own], misses[own]
                )
            if not links:
                break
            chosen = np.zeros((3, len(self.counts)), np.int64)
            chosen[:, list(links)] = np.array([link[2:] for link in links.values()]).T
            rows = np.isin(seed_codes, list(links))
            seed_codes, edges, misses = seed_codes[rows], edges[:, rows], misses[rows]
            is_hit = self._move_edges(edges, *chosen[:, seed_codes])
            hit_counts = np.bincount(seed_codes[is_hit], minlength=len(self.counts)).tolist()
            for seed, link in links.items():
                growing[seed].extend(link, hit_counts[seed])
            misses, length = misses + ~is_hit, length + 1
            rows = misses <= (1 - self.settings.similarity) * length + 1e-9
            seed_codes, edges, misses = seed_codes[rows], edges[:, rows], misses[rows]
        return [template for _, template in sorted(templates.items()) if template]

    def _move_edges(self, edges: Ints, codes: Ints, sides: Ints, scales: Ints) -> Bools:
        """Extend in place each instance that has its link's event nearby, and say which do."""
        rows = np.arange(len(sides))
        near = Neighbours(*(array[sides, edges[sides, rows]] for array in self.neighbours))
        is_match = (near.codes == codes[:, None]) & (near.scales <= scales[:, None])
        is_hit: Bools = is_match.any(axis=1)
        edges[sides[is_hit], rows[is_hit]] = near.indices[is_match]
        return is_hit

    def _build_template(self, prefix: Prefix, edges: Ints, misses: Ints) -> RoutineTemplate | None:
        codes, week = prefix.codes, self.week
        if prefix.p_value >= SIGNIFICANCE_LEVEL / self.choices ** min(3, len(codes)):
            return None
        inside = np.zeros(len(self.counts))
        np.maximum.at(inside, codes, prefix.hits)
        core = find_core_sensors(inside, self.counts)
        thin = len(codes) == 2 or len(core) == 1
        if thin and (inside[core] < MIN_CORE_SHARE * self.counts[core]).all():
            return None
        first, last = self.steps[edges[:, misses == misses.min()]]
        durations = np.sort(week.ends[last] - week.starts[first])
        long = np.interp(0.75 * (len(first) - 1), np.arange(len(first)), durations)
        return RoutineTemplate(
            tuple(week.names[code] for code in codes),
            tuple(week.names[code] for code in core),
            int(min(self.settings.max_gap, max(MINUTE, GAP_FACTOR * long / min(4, len(codes))))),
        )

    def _count_neighbours(
        self, seed_codes: Ints, edges: Ints, limits: Ints
    ) -> tuple[Ints, Ints, Floats]:
        """Each distinct (seed, side, name), with its hits and summed continuity up to each scale.

        ``limits``, of shape (names, 2 sides), is the number of scales that count.
        """
        sides, name_count = np.arange(2)[:, None], len(self.counts)
        codes, scales = self.neighbours.codes[sides, edges], self.neighbours.scales[sides, edges]
        valid = (codes >= 0) & (scales < limits[seed_codes].T[..., None])
        keys = ((2 * seed_codes + sides) * name_count)[..., None] + codes
        indices, keys = pd.factorize(keys[valid], sort=True)
        cells, size = indices * len(SCALES) + scales[valid], len(keys) * len(SCALES)
        hits, closeness = (
            np.bincount(cells, weights, size).reshape(-1, len(SCALES)).cumsum(axis=1)
            for weights in (None, 1 / (1 + valid.nonzero()[2]))
        )
        return np.array(np.unravel_index(keys, (name_count, 2, name_count))), hits, closeness

    def _find_best_links(
        self, growing: dict[int, Prefix], seed_codes: Ints, edges: Ints
    ) -> dict[int, Link]:
        """Each seed's closest extension among those that chance does not explain."""
        sizes = np.bincount(seed_codes, minlength=len(self.counts))
        is_seeding = len(next(iter(growing.values())).codes) == 1
        limits = np.full((len(self.counts), 2), len(SCALES))
        if not is_seeding:
            grown = list(growing)
            ends = np.array([(p.codes[0], p.codes[-1]) for p in growing.values()])
            # A much longer pause than any so far leads to the next routine.
            slowest = np.array([[prefix.slowest] for prefix in growing.values()])
            # Background that mostly fires elsewhere frames a pattern, and leads nowhere.
            is_shared = self.counts[ends] > SHARED_SENSOR_RATIO * sizes[grown, None]
            is_open = ~(is_shared & self.week.is_oscillating[ends])
            limits[grown] = is_open * (slowest + 2).clip(len(SCALES) - 1, len(SCALES))
        keys, hits, closeness = self._count_neighbours(seed_codes, edges, limits)
        self.rejected += len(hits)
        min_hits = np.maximum(self.settings.min_count, sizes * (0 if is_seeding else 0.5))
        common = np.flatnonzero(hits[:, -1] >= min_hits[keys[0]])
        (seeds, sides, codes), hits = keys[:, common], hits[common]
        p_values = bdtrc(hits - 1, sizes[seeds, None], self.null_probabilities[codes])
        p_values[np.arange(len(SCALES)) >= limits[seeds, sides, None]] = np.inf
        lowest = p_values.min(axis=1)
        is_significant = lowest < SIGNIFICANCE_LEVEL / self.choices ** (1 + is_seeding)
        is_tentative = (lowest < TENTATIVE_LEVEL) & is_seeding
        is_tentative &= self.counts[codes] <= SHARED_SENSOR_RATIO * sizes[seeds]
        # Where p-values underflow, the longest of the tied lags holds the most instances.
        scales = len(SCALES) - p_values[:, ::-1].argmin(axis=1) + is_significant
        scales = np.minimum(scales, limits[seeds, sides]) - 1
        is_valid = hits[np.arange(len(hits)), scales] >= min_hits[seeds]
        is_valid &= is_significant | is_tentative
        columns = (
            seeds,
            is_significant * closeness[common, scales].round(6),
            lowest,
            codes,
            sides,
            scales,
        )
        candidates: dict[int, list[Link]] = {}
        for seed, *fields in zip(*(column[is_valid].tolist() for column in columns), strict=True):
            link, own = Link(*fields), growing[seed].codes
            pair = (own[-1], link.code) if link.side else (link.code, own[0])
            if pair[0] != pair[1] and pair not in pairwise(own):  # a repeated link is a loop
                self.rejected -= 1
                candidates.setdefault(seed, []).append(link)
        return {
            seed: max(links, key=lambda link: (link.closeness, link.closeness or -link.p_value))
            for seed, links in candidates.items()
        }


def find_core_sensors(inside: Floats, everywhere: Ints) -> list[int]:
    """The names whose mutual information with a pattern (Equation 7) is half of the best or more.

    The arrays count the instances that have each name, and its steps in the batch.

    >>> find_core_sensors(np.array([7.0, 7, 7, 0]), np.array([7, 400, 9, 500]))
    [0, 2]
    """
    members = np.flatnonzero(inside)
    joint, total = inside[members], everywhere.sum()
    information = joint / total * np.log(joint * total / (everywhere[members] * joint.sum()))
    best = information.max()
    return [int(code) for code in members[information >= best - abs(best) / 2 - 1e-12]]
