"""The difference between one group and the other cases, with a 95% confidence interval.

Strata are combined with Mantel-Haenszel weights. The interval is Newcombe's (1998) hybrid score
interval for shares and Welch's for means, each at the effective sample size of those weights.
"""

from typing import Any, NamedTuple

import numpy as np
from scipy import stats

from workbench.stats._permutation import cross_tabulate
from workbench.utils._typing import Bools, Floats, Ints

UPPER_QUANTILE = 0.975


class Sample(NamedTuple):
    """The weighted moments of every pattern in a set of cases."""

    means: Floats
    variances: Floats
    size: float


def _summarize_sample(values: Any, squares: Any, weights: Floats) -> Sample:
    weights = weights / weights.sum()
    means = values @ weights
    return Sample(means, np.maximum(squares @ weights - means**2, 0), 1 / (weights @ weights))


def _compute_wilson_margins(sample: Sample) -> tuple[Floats, Floats]:
    """Return the distances from each share down and up to the ends of its Wilson interval."""
    ratio = stats.norm.ppf(UPPER_QUANTILE) ** 2 / sample.size
    centers = (sample.means + ratio / 2) / (1 + ratio)
    radii = np.sqrt(ratio * sample.variances + ratio**2 / 4) / (1 + ratio)
    return sample.means - centers + radii, centers + radii - sample.means


def _compute_welch_margin(*samples: Sample) -> Floats:
    with np.errstate(divide="ignore", invalid="ignore"):  # a single case, or a constant pattern
        errors = [each.variances / (each.size - 1) for each in samples]
        total = np.sum(errors, axis=0)
        freedom = total**2 / sum(e**2 / (s.size - 1) for e, s in zip(errors, samples, strict=True))
    return np.where(total == 0, 0, stats.t.ppf(UPPER_QUANTILE, freedom) * np.sqrt(total))


def estimate_difference(values: Any, in_group: Bools, strata: Ints, is_binary: bool) -> Floats:
    """Return the difference and the ends of its interval, in shape (3, patterns)."""
    sides = in_group.astype(np.int64)
    sizes = cross_tabulate(strata, sides)
    weights = sizes[strata, 1 - sides] / sizes.sum(axis=1)[strata]
    squares = values if is_binary else values.power(2)
    group, others = (_summarize_sample(values, squares, weights * m) for m in (in_group, ~in_group))
    difference = (group.means - others.means).round(12) + 0.0
    if is_binary:
        (group_down, group_up), (others_down, others_up) = map(
            _compute_wilson_margins, (group, others)
        )
        down, up = np.hypot(group_down, others_up), np.hypot(group_up, others_down)
    else:
        down = up = _compute_welch_margin(group, others)
    return np.array([difference, difference - down, difference + up])
