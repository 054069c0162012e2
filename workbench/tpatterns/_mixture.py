"""GMMTPat's two steps: the independence test (section 4.1) and the two Gaussians (section 4.2)."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import kolmogorov

from workbench.tpatterns._chains import subsample_evenly
from workbench.tpatterns._timeline import Timeline
from workbench.utils._typing import Array, Floats, Ints

MAX_LAGS = 5000  # the paper finds that more add nothing to the fit
GROUP_COUNT = 100
ITERATIONS = 30


class Mixture(NamedTuple):
    """Each field is (2, pairs): the sharp Gaussian, then the broad one."""

    weight: Floats
    mean: Floats
    deviation: Floats


def compute_preceding_intervals(targets: Ints, cases: Ints) -> Floats:
    """The length of the B-interval that each B ends; NaN for a case's first, and after the last."""
    lengths = np.full(len(targets) + 1, np.nan)
    lengths[1:-1] = np.where(cases[1:] == cases[:-1], np.diff(targets), np.nan)
    return lengths


def compute_ratios(lags: Array, lengths: Floats) -> Floats:
    """The ratios of Proposition 1, which are uniform if A and B are independent."""
    ratios: Floats = lags / lengths
    ratios.sort()  # which puts last each NaN, of an A with no B on one side
    return ratios[: np.searchsorted(ratios, np.nan)]


def compute_uniformity_log_p(ratios: Floats) -> float:
    """The Kolmogorov-Smirnov test of sorted ratios, with Vrbik's (2018) terms for small samples."""
    n = len(ratios)
    if not n:
        return 0.0
    excess = ratios - np.arange(0, 1 - 0.5 / n, 1 / n)
    scaled = max(excess.max(), 1 / n - excess.min()) * np.sqrt(n)
    scaled += 1 / (6 * np.sqrt(n)) + (scaled - 1) / (4 * n)
    return float(np.log(kolmogorov(scaled)) if scaled < 5 else np.log(2) - 2 * scaled**2)


def summarize_lags(lags: Array) -> Floats:
    """Shape (3, GROUPS): the size, mean and variance of equal groups of neighbouring lags."""
    lags = subsample_evenly(lags, MAX_LAGS)
    lags, used = np.sort(lags.astype(float)), min(GROUP_COUNT, len(lags))
    edges = np.arange(used + 1) * len(lags) // used
    summary, sizes = np.zeros((3, GROUP_COUNT)), edges[1:] - edges[:-1]
    means = np.add.reduceat(lags, edges[:-1]) / sizes
    summary[:, :used] = sizes, means, np.add.reduceat(lags**2, edges[:-1]) / sizes - means**2
    return summary


def fit_mixture(summaries: Floats) -> Mixture:
    """EM for many pairs at once, shape (pairs, 3, GROUPS). A group's lags share their membership.

    The sharp Gaussian starts on the densest tenth of the lags, and the broad one on them all.
    """
    sizes, means, spreads = summaries.transpose(1, 0, 2)
    spreads = spreads.clip(0) + 1 / 12  # the clock's rounding, which keeps a variance above zero
    used, indices = np.count_nonzero(sizes, axis=1)[:, None], np.arange(GROUP_COUNT)
    ends = indices + np.minimum(np.maximum(used // 10, 2), used - 1)
    extents = np.take_along_axis(means, ends.clip(max=GROUP_COUNT - 1), 1) - means
    first = np.where(ends < used, extents, np.inf).argmin(1)[:, None]
    sharp = 0.999 * ((indices >= first) & (indices <= np.take_along_axis(ends, first, 1)))
    moments = np.stack([sizes, sizes * means, sizes * (means**2 + spreads)], axis=1)
    totals = moments.sum(2).T
    for _ in range(ITERATIONS):
        own = (moments @ sharp[:, :, None])[:, :, 0].T
        weight, first_moment, second_moment = np.stack([own, totals - own], axis=1)
        weight = weight.clip(1e-12)
        mean = first_moment / weight
        variance = np.maximum(second_moment / weight - mean**2, 1 / 12)
        misfit = ((means - mean[:, :, None]) ** 2 + spreads) / (2 * variance[:, :, None])
        heights = np.log(weight) - np.log(variance) / 2
        odds_against = misfit[0] - misfit[1] + (heights[1] - heights[0])[:, None]
        sharp = 1 / (1 + np.exp(odds_against.clip(-25, 25)))
    order = np.argsort(-heights, axis=0, kind="stable")  # the taller one is the peak
    parts = weight / totals[0], mean, np.sqrt(variance)
    return Mixture(*(np.take_along_axis(part, order, 0) for part in parts))


@dataclass(frozen=True)
class PairLags:
    """The lags within the horizon in seconds, and the paper's test and fit."""

    lags: Floats
    ratios: Floats  # those of Proposition 1, sorted
    p_value: float
    fit: Floats | None  # (2, 3) weight, mean and deviation of the sharp, then the broad Gaussian


def compute_pair_lags(
    timeline: Timeline, anchors: Ints, targets: Ints, ties: bool = False
) -> PairLags:
    """With ``ties``, a B at the same instant is the next B."""
    following = np.searchsorted(targets, anchors, "left" if ties else "right")
    lags = np.append(targets, 2**62)[following] - anchors
    lengths = compute_preceding_intervals(targets, timeline.find_cases(targets))
    ratios = compute_ratios(lags, lengths[following])
    lags, fit = lags[lags <= timeline.horizon], None
    if len(lags) >= 3:
        weight, mean, deviation = fit_mixture(summarize_lags(lags)[None])
        fit = np.hstack([weight, timeline.to_seconds(mean), timeline.to_seconds(deviation)])
    p_value = float(np.exp(compute_uniformity_log_p(ratios)))
    return PairLags(timeline.to_seconds(lags), ratios, p_value, fit)
