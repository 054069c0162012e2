"""Compression with continuity, and the normal pruning of variations (Equations 4 to 6).

Description length is counted in symbols: an instance is replaced by one, and a pattern costs one
for each of its events.
"""

from statistics import fmean
from typing import NamedTuple

from workbench.routines._settings import Settings
from workbench.routines._template import Instances, RoutineTemplate, Variation

RARE_SHARE = 0.1  # of a pattern's instances
# of them: Definition 4 would prune such a variation of a pattern that fills the log
COMMON_SHARE = 0.2
DAILY_COUNT = 7  # instances a week


class Compression(NamedTuple):
    """Of a general pattern in one batch."""

    alpha: float  # the pattern's, Equation 4
    mean_beta: float  # Equation 6
    variations: dict[Variation, tuple[int, float]]  # the count and beta of each that is kept


def compute_min_count(instances: int, weeks: int = 1) -> float:
    """The count below which a variation is both rare among these instances and less than daily."""
    return min(DAILY_COUNT * weeks, RARE_SHARE * instances)


def compute_compression(
    total_events: int, template: RoutineTemplate, found: Instances, settings: Settings
) -> Compression:
    """Variations are pruned if they are uninteresting (Definition 4), or rare and not daily.

    The commonest one names the pattern, so it is always kept. ``total_events`` is the batch's.
    """
    sums: dict[Variation, tuple[int, float, int]] = {}  # instances, continuity, events saved
    columns = found.list_variations(), found.continuity.tolist(), found.events.tolist()
    for variation, continuity, events in zip(*columns, strict=True):
        count, summed, saved = sums.get(variation, (0, 0.0, 0))
        sums[variation] = count + 1, summed + continuity, saved + events - 1
    with_pattern = total_events - sum(saved for *_, saved in sums.values()) + len(template.events)
    scored = {
        variation: (count, with_pattern * summed / count / (total_events - saved + len(variation)))
        for variation, (count, summed, saved) in sorted(sums.items())
    }
    mean_beta = fmean(beta for _, beta in scored.values())
    min_beta, min_count = mean_beta - settings.variation_error - 1e-9, compute_min_count(len(found))
    commonest = max(scored, key=lambda variation: scored[variation][0])
    kept = {
        variation: (count, beta)
        for variation, (count, beta) in scored.items()
        if variation == commonest
        or (count >= min_count and (beta >= min_beta or count >= COMMON_SHARE * len(found)))
    }
    continuity = fmean(sums[variation][1] / sums[variation][0] for variation in kept)
    return Compression(total_events * continuity / with_pattern, mean_beta, kept)
