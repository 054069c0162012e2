"""Where does the resident stay? Propose the sensors and groups whose stays are routines.

A location is a sensor that fires repeatedly, one that stays on, one at which the home's idle
periods begin and end, or a group of sensors whose firings are correlated and interleaved.
"""

from collections.abc import Iterable, Iterator

import numpy as np
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.sparse import csr_array
from scipy.spatial.distance import squareform
from scipy.special import bdtrc

from workbench.routines._batch import sum_ranges
from workbench.routines._matching import match_template
from workbench.routines._stays import (
    MAX_GROUP_SIZE,
    MAX_ON_TIME,
    STAY_FIRINGS,
    find_adjacent_idle_periods,
)
from workbench.routines._support import mask_frequent_names
from workbench.routines._template import RoutineTemplate
from workbench.routines._timeline import Timeline
from workbench.utils._arrays import find_run_bounds, mark_run_starts
from workbench.utils._clock import HOUR, MINUTE, SECOND
from workbench.utils._typing import Bools, Floats, Ints

MIN_STAY = 30 * SECOND
MIN_DWELL = MINUTE  # of an uninterrupted step, or of an on-time
LONG_STAY = 10 * MINUTE
MAX_IDLE_STAY = 16 * HOUR  # a longer idle period is an absence or a gap in the recording
STAY_SHARE = 0.3  # of a sensor's events must lie in stays, or they are chance
ON_SHARE = 0.7  # of a sensor's steps must last MIN_DWELL, or of its long ones be undisturbed
MAX_DUTY_CYCLE = 0.6  # a sensor that is on for longer is in its resting state
MIN_RETURN_SHARE = 0.3  # of the idle periods that begin at a sensor must end there
MIN_RETURN_LIFT = 2  # over the idle periods that begin elsewhere
SIGNIFICANCE_LEVEL = 0.002  # before it is divided among the sensors
MIN_CORRELATION = 0.3  # between the firings of a group's sensors
MIN_OBJECT_CORRELATION = 0.15  # the same, in a group with no sensor that fires repeatedly
MAX_GROUPED_NAMES = 500  # the commonest names are clustered, at a quadratic cost
MAX_SINGLE_SHARE = 0.75  # of a group's time may lie in its members' uninterrupted stays


def make_stay(names: Iterable[str], gap: int, kind: str = "stay") -> RoutineTemplate:
    """The template of every stay at some sensors. One sensor's event is given twice."""
    core = tuple(names)
    events = core if len(core) > 1 else core * 2
    return RoutineTemplate(events, core, gap, kind=kind, min_duration=MIN_STAY)


def _sum_by_name(timeline: Timeline, values: Ints | Bools) -> Floats:
    return np.bincount(timeline.codes, values, len(timeline.names)).astype(float)


def mask_common_names(timeline: Timeline) -> Bools:
    """The names with enough steps. Under a global support, they must also be frequent."""
    is_common = timeline.step_counts >= timeline.settings.min_count
    if timeline.settings.support == "global":
        is_common &= mask_frequent_names(timeline, timeline.settings, timeline.sizes > 0)
    return is_common


def mask_refiring_names(timeline: Timeline) -> Bools:
    """The names that fire repeatedly while the resident stays, as motion sensors do."""
    is_stay = (timeline.sizes >= STAY_FIRINGS) & (timeline.ends - timeline.starts >= MIN_DWELL)
    firings = _sum_by_name(timeline, timeline.sizes)
    is_refiring: Bools = _sum_by_name(timeline, timeline.sizes * is_stay) >= STAY_SHARE * firings
    return is_refiring & (firings - timeline.step_counts > STAY_SHARE * firings)


def mask_sustained_names(timeline: Timeline) -> Bools:
    """The names whose on-times are activities, as a bed's or a television's are."""
    on_ticks = timeline.off_times - timeline.ends
    is_long = on_ticks >= LONG_STAY
    # A door that is left open is on while the resident is busy elsewhere.
    is_undisturbed = is_long & (2 * timeline.idle_ticks >= on_ticks)
    long_counts = _sum_by_name(timeline, is_long)
    is_sustained = _sum_by_name(timeline, on_ticks >= MIN_DWELL) >= ON_SHARE * timeline.step_counts
    is_sustained |= (long_counts >= timeline.settings.min_count * len(timeline.batches)) & (
        _sum_by_name(timeline, is_undisturbed) >= ON_SHARE * long_counts
    )
    first = np.flatnonzero(mark_run_starts(timeline.cases))
    recorded_ticks = (np.maximum.reduceat(timeline.off_times, first) - timeline.starts[first]).sum()
    is_resting = _sum_by_name(timeline, on_ticks) > MAX_DUTY_CYCLE * recorded_ticks
    is_open = np.array([state.casefold().startswith("open") for state in timeline.states], bool)
    return np.asarray(is_sustained & ~is_resting & ~is_open & (timeline.step_counts > 0))


def mask_contact_names(timeline: Timeline) -> Bools:
    """The key sensors. Where a sensor reports no state, it is one unless it mostly repeats."""
    is_stateless = np.array([not state for state in timeline.states], bool)
    is_repeating = _sum_by_name(timeline, timeline.sizes) >= 2 * timeline.step_counts
    is_inferred = is_stateless & ~is_repeating & (timeline.settings.key_sensors is None)
    is_contact: Bools = timeline.is_key | (is_inferred & ~mask_refiring_names(timeline))
    return is_contact


def mask_enclosing_names(timeline: Timeline, allows_lag: Bools) -> Bools:
    """The names at which the home's idle periods both begin and end, more often than by chance."""
    codes, name_count = timeline.codes, len(timeline.names)
    is_idle = timeline.idle_ticks > timeline.settings.debounce_interval
    steps = np.arange(len(codes))
    before, after = find_adjacent_idle_periods(timeline, steps)
    # Motion sensors fire between a door and the idle period; other sensors must be adjacent.
    has_lag = allows_lag[codes]
    begins = np.unique((after * name_count + codes)[(after >= 0) & (has_lag | is_idle)])
    ends = np.unique(
        (before * name_count + codes)[(before >= 0) & (has_lag | (before == steps - 1))]
    )
    begin_counts, end_counts, hits = (
        np.bincount(pairs % name_count, minlength=name_count)
        for pairs in (begins, ends, np.intersect1d(begins, ends, assume_unique=True))
    )
    null_probability = (end_counts - hits + 1) / (is_idle.sum() - begin_counts + 1)
    is_enclosing: Bools = bdtrc(hits - 1, begin_counts, null_probability) < (
        SIGNIFICANCE_LEVEL / name_count
    )
    min_share = np.maximum(MIN_RETURN_SHARE, MIN_RETURN_LIFT * null_probability)
    return np.asarray(is_enclosing & (hits >= min_share * begin_counts))


def find_groups(timeline: Timeline, is_candidate: Bools, is_motion: Bools) -> list[list[int]]:
    """Cluster names by the correlation of their firings in bins of the debounce interval."""
    names = np.flatnonzero(is_candidate)
    names = np.sort(
        names[np.argsort(-timeline.step_counts[names], kind="stable")][:MAX_GROUPED_NAMES]
    )
    if len(names) < 2:
        return []
    bins = timeline.starts // max(1, timeline.settings.debounce_interval)
    rows = np.cumsum(mark_run_starts(bins, timeline.cases)) - 1
    shape = rows[-1] + 1, len(timeline.names)
    firings = csr_array((timeline.sizes.astype(float), (rows, timeline.codes)), shape)
    firings = firings[:, names].sqrt()
    sums = firings.sum(axis=0)
    covariance = (firings.T @ firings).toarray() - np.outer(sums, sums) / shape[0]
    deviations = np.sqrt(covariance.diagonal().clip(1e-9))
    distances = 1 - covariance / np.outer(deviations, deviations)
    tree = linkage(squareform(distances.round(9).clip(0), checks=False), "average")
    noise_level = 4 / np.sqrt(shape[0])  # four standard errors of a correlation
    tight, loose = (
        fcluster(tree, 1 - max(minimum, noise_level), "distance")
        for minimum in (MIN_CORRELATION, MIN_OBJECT_CORRELATION)
    )
    clusters = np.where(np.isin(loose, loose[is_motion[names]]), tight, -loose)
    groups = (names[clusters == cluster].tolist() for cluster in np.unique(clusters))
    return sorted(group for group in groups if 2 <= len(group) <= MAX_GROUP_SIZE)


def _add_nearby_names(timeline: Timeline, codes: list[int], is_candidate: Bools) -> list[int]:
    """Add the objects that are too rarely used to correlate, but mostly along with the group."""
    is_member = np.isin(timeline.codes, codes)
    # Within ``max_gap``, a stray firing would be near a busy group by chance.
    max_lag = timeline.settings.debounce_interval
    is_linked = (timeline.idle_ticks >= 0) & (timeline.idle_ticks <= max_lag)
    is_near = np.roll(is_member & is_linked, 1) | (is_linked & np.roll(is_member, -1))
    is_added = is_candidate & (2 * _sum_by_name(timeline, is_near) >= timeline.step_counts)
    extended = sorted({*codes, *np.flatnonzero(is_added).tolist()})
    return extended if len(extended) <= MAX_GROUP_SIZE else codes


def _is_interleaved(timeline: Timeline, group: RoutineTemplate) -> bool:
    """Whether a group's stays are more than a series of stays at its members."""
    found = match_template(timeline, group)
    first, last = find_run_bounds(mark_run_starts(timeline.codes, timeline.cases))
    run_ticks = np.zeros(len(timeline.codes), np.int64)
    run_ticks[first] = timeline.ends[last] - timeline.starts[first]
    single_ticks = sum_ranges(run_ticks * (run_ticks >= MIN_DWELL), found.first, found.last)
    return bool(single_ticks.sum() < MAX_SINGLE_SHARE * (found.ends - found.starts).sum())


def iter_locations(timeline: Timeline) -> Iterator[tuple[RoutineTemplate, bool]]:
    """Each candidate, and whether its sensors detect presence. Doors and groups come first."""
    settings, names = timeline.settings, timeline.names
    is_common = mask_common_names(timeline)
    is_sustained = is_common & mask_sustained_names(timeline)
    is_contact = mask_contact_names(timeline)
    is_enclosing = mask_enclosing_names(timeline, is_contact)
    is_enclosing |= mask_enclosing_names(timeline, np.zeros(len(names), bool))
    is_enclosing &= is_common & ~is_sustained
    is_refiring = is_common & mask_refiring_names(timeline) & ~is_sustained
    is_door = is_enclosing & is_contact
    is_motion = (is_refiring | is_enclosing) & ~is_door
    for code in np.flatnonzero(is_door):
        yield make_stay([names[code]], 0, "pause")._replace(max_duration=MAX_IDLE_STAY), False
    for code in np.flatnonzero(is_sustained):
        yield make_stay([names[code]], MAX_ON_TIME, "on"), False
    gaps = np.where(is_enclosing & is_motion, MAX_IDLE_STAY, settings.max_gap)
    for codes in find_groups(timeline, is_common & ~is_door, is_motion):
        if not is_motion[codes].any():
            codes = _add_nearby_names(timeline, codes, is_common & is_contact & ~is_door)
        group = make_stay([names[code] for code in codes], int(gaps[codes].max()))
        if _is_interleaved(timeline, group):
            yield group, bool(is_motion[codes].any())
    for code in np.flatnonzero(is_motion):
        yield make_stay([names[code]], int(gaps[code])), True
