"""Score each day against the other days, and convert the scores to p-values.

A day's activity in each window of clock time is standardised by the same window on the other days.
Four tests take the day's largest deviation: more and less activity, overall and of any
one sensor. Each maximum is then compared with the other days' maxima, which accounts for the
search over windows and sensors, and for the variability of this home.
"""

from dataclasses import dataclass

import numpy as np
from scipy import special, stats

from workbench.utils._typing import Array, Bools, Floats, Ints

WINDOWS = np.array(  # (windows, 2) the start and end, in hours
    [(start, start + size) for size in (2, 3, 4, 6, 9, 12, 24) for start in range(25 - size)]
)
MIN_REFERENCE_DAYS = 5
MIN_GROUP_DAYS = 2
# Variance floors, so that a window that is empty on the other days gives a finite deviation.
OVERALL_VARIANCE_FLOOR = 2.0
SENSOR_VARIANCE_FLOOR = 0.25
# The share of alpha of each test: more and less overall, then more and less of one sensor.
TEST_WEIGHTS = np.array([0.4, 0.3, 0.1, 0.2])
SIGNS = np.array([1, -1])[:, None, None]
POWER = -0.25  # of the Box-Cox transform; chosen so that simulated homes have the stated rate
INITIAL_OUTLIER_SHARE = 0.2
OUTLIER_P_VALUE = 0.002  # a day below this is not a reference for the others


@dataclass(frozen=True)
class DayScores:
    """Each day's largest deviation in each of the tests, shape (tests, days)."""

    deviations: Floats  # in standard deviations; NaN where there is no comparison
    windows: Ints  # the index in WINDOWS
    sensors: Ints  # -1 in the tests of all sensors


def sum_windows(hourly: Array) -> Array:
    """Sum the last axis, of 24 hours, over each of ``WINDOWS``."""
    hours = np.arange(24)[:, None]
    return np.asarray(hourly @ ((hours >= WINDOWS[:, 0]) & (hours < WINDOWS[:, 1])).astype(float))


def standardize_by_other_days(
    values: Floats, is_reference: Bools, weekdays: Ints, variance_floor: float
) -> Floats:
    """Return each value's prediction error in standard deviations, shape (days, windows).

    The prediction is the mean of the other reference days: all, those on the same side of the
    weekend, or those of the same weekday, whichever model has the lowest BIC without this day.
    """
    own = is_reference.astype(float)
    other_count = own.sum(axis=0) - own
    best_criteria, deviations = np.full(values.shape, np.inf), np.full(values.shape, np.nan)
    for groups in (weekdays * 0, weekdays // 5, weekdays):
        membership = (groups == np.arange(groups.max() + 1)[:, None]).astype(float)
        sizes = membership @ own
        residuals = values - ((membership @ (own * values)) / np.maximum(sizes, 1))[groups]
        peer_count = sizes[groups] - own
        degrees = other_count - (sizes > 0).sum(axis=0)
        with np.errstate(divide="ignore", invalid="ignore"):
            errors = residuals * sizes[groups] / peer_count
            squares = ((own * residuals**2).sum(axis=0) - own * residuals * errors).clip(0)
            criteria = other_count * np.log(squares / other_count + variance_floor)
            criteria += (other_count - degrees) * np.log(other_count)
            scaled = errors / np.sqrt((squares / degrees + variance_floor) * (1 + 1 / peer_count))
        is_valid = (peer_count >= MIN_GROUP_DAYS) & (degrees >= MIN_REFERENCE_DAYS - 1)
        is_better = is_valid & (criteria < best_criteria)
        best_criteria[is_better], deviations[is_better] = criteria[is_better], scaled[is_better]
    return deviations


def score_days(
    minutes: Array, is_observed: Bools, is_reference: Bools, weekdays: Ints
) -> DayScores:
    """Score active ``minutes`` (sensors, days, 24) in the observed windows (days, windows)."""
    mask = is_observed & is_reference[:, None]
    overall = np.zeros(is_observed.shape)
    largest = np.full((2, *overall.shape), -np.inf)
    sensors = np.full((4, *overall.shape), -1)
    for sensor, hourly in enumerate(minutes):
        values = np.log1p(sum_windows(hourly))
        overall += values
        signed = SIGNS * standardize_by_other_days(values, mask, weekdays, SENSOR_VARIANCE_FLOOR)
        sensors[2:][signed > largest] = sensor
        largest = np.fmax(largest, signed)
    signed = SIGNS * standardize_by_other_days(overall, mask, weekdays, OVERALL_VARIANCE_FLOOR)
    tests = np.where(is_observed & ~np.isnan(signed[0]), [*signed, *largest], -np.inf)
    windows, maxima = tests.argmax(axis=2), tests.max(axis=2)
    return DayScores(
        np.where(np.isfinite(maxima), maxima, np.nan),
        windows,
        np.take_along_axis(sensors, windows[..., None], axis=2)[..., 0],
    )


def compute_test_p_values(deviations: Floats, is_reference: Bools) -> Floats:
    """Return the weighted Bonferroni p-value of each test, shape (tests, days), not capped at 1.

    A power transform removes the skew of the maxima, which are then given a Student t prediction.
    """
    values = special.boxcox1p(deviations.T.clip(0), POWER)
    mask = is_reference[:, None] & ~np.isnan(values)
    no_groups = np.zeros(len(values), int)
    statistics = standardize_by_other_days(
        np.where(np.isnan(values), 0, values), mask, no_groups, 1e-4
    )
    p_values = stats.t.sf(statistics, mask.sum(axis=0) - mask - 1) / TEST_WEIGHTS
    return np.where(np.isnan(values), np.nan, p_values).T


def score_days_robustly(
    minutes: Array, is_observed: Bools, is_candidate: Bools, weekdays: Ints
) -> tuple[DayScores, Floats, Bools]:
    """Return the scores, the tests' p-values, and the reference days among ``is_candidate``.

    Similar outliers would mask each other. So the most deviant days start outside the reference,
    and each returns to it unless it is an extreme outlier.
    """

    def score_reference(is_reference: Bools) -> tuple[DayScores, Floats, Bools]:
        scores = score_days(minutes, is_observed, is_reference, weekdays)
        return scores, compute_test_p_values(scores.deviations, is_reference), is_reference

    _, p_values, _ = score_reference(is_candidate)
    candidates = np.flatnonzero(is_candidate)
    ranking = candidates[np.argsort(p_values.min(axis=0)[candidates], kind="stable")]
    is_reference = is_candidate.copy()
    is_reference[ranking[: int(INITIAL_OUTLIER_SHARE * len(ranking))]] = False
    while True:
        result = score_reference(is_reference)
        is_returning = is_candidate & ~is_reference & ~(result[1].min(axis=0) < OUTLIER_P_VALUE)
        if not is_returning.any():
            return result
        is_reference = is_reference | is_returning
