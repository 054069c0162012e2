"""The calibrated test: its lag windows, their shares of ``alpha``, and its statistic.

The lags from A to B within a *radius* of zero are the trials, and those inside a window are the
hits. A rate that both sensors share makes the density of lags symmetric, and highest at zero. So:

- With the radius at the window's end, a window holds at most its width's share of the trials,
  however fast the shared rate changes. This finds ordered and delayed links at any lag.
- A larger radius also finds symmetric and rare links. It must allow for the shared rate's own peak,
  which is taken to decay no faster than ``exp(-lag / SHARED_RATE_TICKS)``.

Anchors are thinned to about one in a radius, and targets to about one in a window, so that a burst
is about one trial.
Durations here are ticks, so that no window depends on the clock of a third sensor.
"""

from typing import Any, NamedTuple

import numpy as np

from workbench.tpatterns._lags import compute_log_tail
from workbench.utils._clock import MINUTE, SECOND
from workbench.utils._typing import Floats, Ints

SCALE_RATIO = 4
BINS_PER_SCALE = 8
RADIUS_BINS = SCALE_RATIO * BINS_PER_SCALE
SHARED_RATE_TICKS = 20 * MINUTE
WIDE_RADIUS = 2048 * SECOND
WIDE_ANCHOR_SPACING = 256 * SECOND
WIDE_SCALES = (SECOND, 256 * SECOND)  # the least and the greatest scale that use WIDE_RADIUS
MAIN_SCALES = (4 * SECOND, 256 * SECOND)
MINOR_SCALE_WEIGHT = 0.15
BACKWARD_WEIGHT = 0.25
# The expected hits between which the margin for a shared rate grows from none to its full size.
MARGIN_RAMP = (2, 8)


class Windows(NamedTuple):
    """The lags above ``start`` up to ``stop``, or lag 0 if both are 0. Each field is an array."""

    start: Any
    stop: Any
    radius: Any
    scale: Any  # the spacing of the targets, and the maximum width
    backward: Any  # whether the later event type gives the anchors
    weight: Any  # the relative share of alpha

    def select(self, indices: Any) -> "Windows":
        """The windows at ``indices``; one index gives scalar fields."""
        return Windows(*(field[indices] for field in self))

    def is_wide(self) -> Any:
        """Whether the radius is ``WIDE_RADIUS``, and beyond that of the scale."""
        return self.radius > SCALE_RATIO * self.scale

    def get_anchor_spacing(self) -> int:
        """The spacing of one window's anchors."""
        return WIDE_ANCHOR_SPACING if self.is_wide() else SCALE_RATIO * int(self.scale)


def list_scales(min_scale: int, horizon: int) -> list[int]:
    """The scales, 4**k seconds each, from ``min_scale`` until their windows cover ``horizon``."""
    scales = [round(SECOND * 4.0**k / BINS_PER_SCALE) * BINS_PER_SCALE for k in range(-8, 18)]
    scales = [scale for scale in scales if scale >= min_scale]
    return scales[:1] + [each for each in scales[1:] if 3 * each <= BINS_PER_SCALE * horizon]


def build_windows(scale: int, min_lag: int, horizon: int, is_finest: bool) -> Windows:
    """The windows of one scale that overlap the lags from ``min_lag`` to ``horizon``."""
    bin_width, full, half = scale // BINS_PER_SCALE, BINS_PER_SCALE, BINS_PER_SCALE // 2
    prompt = [(0, width) for width in (1, 2, 3, half, 6, full)[0 if is_finest else 2 :]]
    delayed = [
        [
            (start, start + width)
            for start in range(stride, RADIUS_BINS - width + 1, stride)
            if is_finest or width > 2 or start + width > full  # the finer scale has the others
        ]
        for width, stride in ((full, 2), (half, 2), (2, 1), (1, 1))
    ]
    near = [(1, 3), (2, 4), (2, 6), (4, 8)]
    local, wide = RADIUS_BINS * bin_width, WIDE_RADIUS
    # (windows in bins, radius or 0 for the window's end, weight)
    families = [(prompt, 0, 0.1), (prompt, local, 0.1), ([(0, 0)], local, 0.01)]
    families += [(each, 0, 0.04) for each in delayed]
    if WIDE_SCALES[0] <= scale <= WIDE_SCALES[1]:
        families += [(prompt, wide, 1), (near, wide, 0.15), ([(0, 0)], wide, 0.01)]
    factor = 1 if MAIN_SCALES[0] <= scale <= MAIN_SCALES[1] else MINOR_SCALE_WEIGHT
    rows = []
    for bins, radius, weight in families:
        for first, last in bins:
            start = max(first, max(0, min_lag - 1) // bin_width) * bin_width
            stop = min(last, -(-horizon // bin_width)) * bin_width
            if start < stop or last == min_lag == 0:
                rows += [
                    (
                        start,
                        stop,
                        radius or stop,
                        scale,
                        backward,
                        factor * weight * share / len(bins),
                    )
                    for backward, share in ((False, 1), (True, BACKWARD_WEIGHT))
                ]
    dtypes = (np.int64, np.int64, np.int64, np.int64, bool, float)
    return Windows(*(np.array([row[i] for row in rows], each) for i, each in enumerate(dtypes)))


def compute_width_share(windows: Windows, grid: Any) -> Floats:
    """The greatest share of the possible lags within its radius that a window holds.

    Two sensors on a clock of ``grid`` ticks have lags only at multiples of it, with any phase.
    """
    width = np.maximum(windows.stop - windows.start, 1)
    return np.asarray((-(-width // grid) / np.maximum(2 * windows.radius // grid, 1)).clip(max=1))


def _compute_shared_rate_lift(windows: Windows, grid: Any) -> Floats:
    """The greatest lift that a shared rate gives a window over the rest of its radius."""
    decay = np.maximum(SHARED_RATE_TICKS, BINS_PER_SCALE * grid)
    inner, outer = np.maximum(windows.stop, 1) / decay, windows.radius / decay
    return np.asarray(np.expm1(-inner) / inner * outer / np.expm1(-outer))


def compute_window_log_p(
    windows: Windows, hits: Any, trials: Any, n_anchors: Any, grid: Any, min_lift: float
) -> Floats:
    """The log p-value of ``hits`` among ``trials`` lags of ``n_anchors`` anchors."""
    share = compute_width_share(windows, grid)
    # Thinning saturates: the busier the target, the less a change in its rate changes its count.
    occupancy = np.minimum(trials / n_anchors * windows.scale / (2 * windows.radius), 1)
    lift = 1 + (min_lift - 1) * (1 - occupancy)
    # A shared rate's small lift cannot make a few expected hits significant, so no margin there.
    exponent = np.interp(trials * share, MARGIN_RAMP, (0, 1))
    share = np.minimum(share * _compute_shared_rate_lift(windows, grid) ** exponent, 1)
    lift **= exponent
    expected = trials * share * lift / (1 + share * (lift - 1))
    # Unequal probabilities of a hit only thin the binomial's tail (Hoeffding 1956).
    can_repeat = (2 * (windows.stop - windows.start) > windows.scale) & ~windows.is_wide()
    max_hits = n_anchors * (1 + can_repeat)
    count = np.maximum(np.minimum(trials, max_hits), np.maximum(hits, 1))
    return compute_log_tail(hits, count, expected / count)


def compute_isolation(times: Ints, priorities: Floats) -> Ints:
    """Each event's distance to the nearest event of a higher priority.

    The events with an isolation of at least d are at least d apart (Matérn's second thinning). With
    arbitrary priorities, they favour neither the start nor the end of a burst.

    >>> compute_isolation(np.array([0, 1, 5, 7]), np.array([0.2, 0.9, 0.5, 0.1]))[[0, 2, 3]]
    array([1, 4, 2])
    """
    count = len(times)
    padded, ranks = np.append(times, 0), np.append(priorities, np.inf)
    isolation = np.full(count, np.iinfo(np.int64).max)
    for direction in (-1, 1):
        nearest = np.arange(count) + direction  # both -1 and count index the padding
        pending = np.flatnonzero(ranks[nearest] < priorities)
        while len(pending):  # skip all that the lower neighbour has skipped
            nearest[pending] = skipped = nearest[nearest[pending]]
            pending = pending[ranks[skipped] < priorities[pending]]
        exists = (nearest >= 0) & (nearest < count)
        np.minimum(isolation, np.abs(padded[nearest] - times), out=isolation, where=exists)
    return isolation
