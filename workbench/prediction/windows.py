"""The paper's MERL protocol: does one of an event's two strongest patterns come true? (5.2)"""

from typing import Any

import numpy as np
import pandas as pd

from workbench.events._log import EventLog
from workbench.tpatterns import TPatterns
from workbench.utils._arrays import compute_offsets
from workbench.utils._clock import SECOND, Duration, parse_duration
from workbench.utils._validation import check_count


def window_hits(
    found: TPatterns, log: EventLog, top: int = 2, shift: Duration = "3min"
) -> pd.DataFrame:
    """Measure how often one of an event's strongest pairs is completed within its interval.

    A duration is a number of seconds, text such as ``"5min"``, or a timedelta.

    Parameters
    ----------
    found : TPatterns
        The patterns of the training log.
    log : EventLog
        The event log.
    top : int, default 2
        The number of strongest pairs of each event type.
    shift : duration, default "3min"
        The delay of the intervals for the baseline.

    Returns
    -------
    DataFrame
        For each event type, its number of ``events``, the share ``predicted``, and ``chance``: that
        share with the intervals delayed by ``shift``.
    """
    delays = np.array([[0], [parse_duration("shift", shift)]])
    # Cases are offset so that no interval reaches the next case.
    margin = round(found.horizon * SECOND) + delays.max() + 1
    offsets = compute_offsets(np.diff(log.case_bounds)[:, 0] + margin)[:-1] - log.case_bounds[:, 0]
    times: Any = pd.Series(log.times + offsets[log.case_codes])[log.symbols.rows]
    trains = {log.symbols.names[k]: np.unique(v) for k, v in times.groupby(log.symbols.codes)}
    pairs = found.pairs().sort_values("strength", ascending=False, kind="stable")
    pairs = pairs.groupby(pairs["pattern"].str[0]).head(check_count("top", top))
    hits = {k: np.zeros((2, len(trains[k])), bool) for k in found.event_types if k in trains}
    for (source, target), d1, d2 in pairs[["pattern", "d1", "d2"]].itertuples(index=False):
        if source in trains and target in trains:
            low, high = (trains[source] + delays + round(lag * SECOND) for lag in (d1, d2))
            hits[source] |= trains[target].searchsorted(low) < trains[target].searchsorted(high + 1)
    rows = [(each.shape[1], *each.mean(1)) for each in hits.values()]
    return pd.DataFrame(rows, pd.Index(hits, name="event"), ["events", "predicted", "chance"])
