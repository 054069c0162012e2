"""On which days was the resident at home, and the sensors recording? Only those are compared."""

from typing import NamedTuple

import numpy as np

from workbench.utils._arrays import find_run_bounds, mark_run_starts
from workbench.utils._typing import Array, Bools, Floats, Ints

MAX_AWAY_ROUTINE_SHARE = 0.15  # of the usual routines, at most, on a day away
LOW_EVENT_SHARE = 0.25  # of the usual events
HIGH_EVENT_SHARE = 0.75  # of the usual events
MIN_DAILY_ROUTINES = 2.5  # routines a day, which are not all skipped by chance
MIN_DAILY_EVENTS = 50  # events a day, at which one silent day is no accident


class Days(NamedTuple):
    """Consecutive days, from the first event that is remembered to the last."""

    first: int
    events: Ints  # (days,)
    quiet: Bools  # (days,) nothing was recorded, or next to none of the routines

    @property
    def numbers(self) -> Ints:
        return self.first + np.arange(len(self.events))

    def mask_absent(self) -> Bools:
        """The days away or unrecorded. One quiet day in a quiet home is an ordinary day."""
        first, last = find_run_bounds(mark_run_starts(self.quiet))
        long = np.repeat(last > first, last + 1 - first)
        usual = _compute_median(self.events[~self.quiet])
        absent: Bools = self.quiet & (
            long | ((usual >= MIN_DAILY_EVENTS) & (self.events < LOW_EVENT_SHARE * usual))
        )
        return absent

    def mask_complete(self) -> Bools:
        """The days at home, less those cut short by an absence or by an end of the recording."""
        absent = np.r_[True, self.mask_absent(), True]
        edge = absent[:-2] | absent[2:]
        short = self.events < HIGH_EVENT_SHARE * _compute_median(self.events[~self.quiet])
        complete: Bools = ~absent[1:-1] & ~(edge & short)
        return complete

    def compute_coverage(self) -> Floats:
        """The share of each day at home and recorded. A part day's is that of the usual events."""
        shares = np.minimum(1, self.events / max(1, _compute_median(self.events[~self.quiet])))
        return np.where(self.mask_complete(), 1.0, shares * ~self.mask_absent())


def _compute_median(events: Array) -> float:
    return float(np.median(events)) if len(events) else 0.0


def mask_quiet_days(events: Ints, firings: Floats, counts: Floats) -> Bools:
    """Which days are quiet, given their events, each sensor's firings and each routine's instances.

    The last two have a column for each day. Sensors fire in an empty home too, so the routines are
    the better witness. One busy device can keep the events up, but not the number of sensors.
    """
    recorded = events > 0
    probability = (counts[:, recorded] > 0).mean(axis=1)
    none = probability @ _normalize_counts(counts) <= MAX_AWAY_ROUTINE_SHARE * probability.sum()
    share = HIGH_EVENT_SHARE if probability.sum() >= MIN_DAILY_ROUTINES else LOW_EVENT_SHARE
    few = [
        each < share * _compute_median(each[~none])
        for each in (events, _normalize_counts(firings).sum(axis=0))
    ]
    quiet: Bools = ~recorded | (none & (few[0] | few[1]))
    return quiet


def _normalize_counts(counts: Floats) -> Floats:
    """Each count as a share, up to 1, of its row's mean on the days that have any."""
    level = counts.sum(axis=1) / (counts > 0).sum(axis=1).clip(1)
    shares: Floats = np.minimum(1, counts / level.clip(1)[:, None])
    return shares
