"""The tilted-time window of four weeks and then months, with tail pruning (section IV-C)."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from datetime import date
from functools import cached_property, reduce
from itertools import groupby
from operator import add

import numpy as np

from workbench.routines._batch import Batch, get_first_day
from workbench.routines._compression import COMMON_SHARE, compute_compression, compute_min_count
from workbench.routines._matching import match_template
from workbench.routines._settings import FINE_WEEKS, Settings
from workbench.routines._template import HALF_HOURS, RoutineTemplate, Variation
from workbench.routines._timeline import Timeline
from workbench.utils._clock import SECOND, Clock
from workbench.utils._typing import Ints

EPOCH_ORDINAL = date(1970, 1, 1).toordinal()
Variations = dict[Variation, tuple[int, float]]  # the count and beta of each
DURATION_EDGES = np.r_[0, 2 ** (np.arange(73) / 4), np.inf]  # seconds, up to three days


@dataclass(frozen=True, eq=False)
class Record:
    """A pattern in one week or month. All but ``week`` are sums, so records add up."""

    week: int  # the first of the period
    weeks: int  # in which the pattern occurred
    alpha: float
    mean_beta: float
    seconds: float
    starts: Ints  # (HALF_HOURS,) instances by the time of day
    durations: Ints  # instances by DURATION_EDGES
    variations: Variations
    labels: dict[str, int]  # instances by label, "" for none; empty if the week has no labels

    @cached_property
    def count(self) -> int:
        return int(self.starts.sum())


def build_records(timeline: Timeline, template: RoutineTemplate, batch: Batch) -> list[Record]:
    """The record of a pattern's instances that start in ``batch``, or none if there are none."""
    found = match_template(timeline, template)
    found = found.take(timeline.weeks[found.first] == batch.week)
    if not len(found):
        return []
    # An instance that ends in the next week brings its events there with it.
    total_events = max(int(batch.sizes.sum()), int(found.events.sum()))
    alpha, mean_beta, variations = compute_compression(
        total_events, template, found, timeline.settings
    )
    seconds = (found.ends - found.starts) / SECOND
    starts = np.bincount(timeline.to_slots(found.starts), minlength=HALF_HOURS)
    bins = DURATION_EDGES.searchsorted(seconds, "right") - 1
    durations = np.bincount(bins, minlength=len(DURATION_EDGES) - 1)
    labels = timeline.vote_labels(found.first, found.last) if any(batch.label_names) else []
    totals = 1, alpha, mean_beta, float(seconds.sum()), starts, durations
    return [Record(batch.week, *totals, variations, Counter(labels))]


def update_last_record(
    records: list[Record], timeline: Timeline, template: RoutineTemplate, batch: Batch
) -> list[Record]:
    """Rebuild the record of ``batch`` if the following week has changed its last instances."""
    found = match_template(timeline, template)
    seconds = (found.ends - found.starts)[timeline.weeks[found.first] == batch.week] / SECOND
    earlier = [record for record in records if record.week != batch.week]
    recorded = (records[-1].count, records[-1].seconds) if earlier != records else (0, 0.0)
    if recorded == (len(seconds), float(seconds.sum())):
        return records
    return earlier + build_records(timeline, template, batch)


def merge_records(records: Sequence[Record], week: int) -> Record:
    """Several records as one."""
    labels = Counter[str]()
    for record in records:
        labels.update(record.labels)
    return Record(
        week,
        sum(record.weeks for record in records),
        sum(record.alpha for record in records),
        sum(record.mean_beta for record in records),
        sum(record.seconds for record in records),
        reduce(add, (record.starts for record in records)),
        reduce(add, (record.durations for record in records)),
        sum_variations(records),
        labels,
    )


def sum_variations(records: Sequence[Record]) -> Variations:
    """Each variation's summed count and beta."""
    variations: Variations = {}
    for record in records:
        for variation, (count, beta) in record.variations.items():
            before = variations.get(variation, (0, 0.0))
            variations[variation] = (before[0] + count, before[1] + beta)
    return variations


def rank_variations(counts: Variations) -> list[Variation]:
    """The commonest first. Of two that tie, the one that is less interrupted or longer."""
    return sorted(counts, key=lambda v: (-counts[v][0], -round(counts[v][1], 9), v))


def get_period(week: int, now: int, clock: Clock) -> int:
    """The first week of the period that holds ``week``. A week is in the month of its first day."""
    if week > now - FINE_WEEKS:
        return week
    day = date.fromordinal(EPOCH_ORDINAL + get_first_day(week, clock)).day
    return int(week - (day - 1) // 7)


def shift_records(records: Iterable[Record], now: int, clock: Clock) -> list[Record]:
    """Fold the weeks that have grown old into their months."""
    periods = groupby(records, lambda record: get_period(record.week, now, clock))
    parts = ((week, list(members)) for week, members in periods)
    return [
        m[0] if (len(m), m[0].week) == (1, week) else merge_records(m, week) for week, m in parts
    ]


def count_prunable(margins: Iterable[float], error: float) -> int:
    """How many of the oldest records go: Equations 8 and 9, or 10 and 11.

    ``margins`` are each record's compression less its minimum.

    >>> count_prunable([-0.25, -0.05, -0.01, -0.01, 0.15, -0.65], 0.1)
    3
    """
    count, total = 0, 0.0
    for margin in margins:
        total += margin + error
        if max(margin, total) >= -1e-9:
            break
        count += 1
    return count


def prune_tail(records: list[Record], settings: Settings) -> tuple[list[Record], int]:
    """The records that stay, and how many records of variations went."""
    margins = (record.alpha / record.weeks - settings.min_compression for record in records)
    cut = count_prunable(margins, settings.compression_error)
    pruned, records = sum(len(record.variations) for record in records[:cut]), records[cut:]
    totals = sum_variations(records)
    for variation in rank_variations(totals)[1:]:
        # Its own window opens at its first record.
        first = next(i for i, record in enumerate(records) if variation in record.variations)
        lifetime, count = records[first:], totals[variation][0]
        instances = sum(record.count for record in lifetime)
        if count >= COMMON_SHARE * instances:
            continue
        margins = (
            (r.variations.get(variation, (0, 0))[1] - r.mean_beta) / r.weeks for r in lifetime
        )
        cut = count_prunable(margins, settings.variation_error)
        if 2 * count < compute_min_count(instances, sum(record.weeks for record in lifetime)):
            cut = len(lifetime)  # ours: beta is near 1 for any unbroken variation, however rare
        for index, record in enumerate(lifetime[:cut], first):
            if variation in record.variations:
                kept = {v: sums for v, sums in record.variations.items() if v != variation}
                records[index], pruned = replace(record, variations=kept), pruned + 1
    return records, pruned
