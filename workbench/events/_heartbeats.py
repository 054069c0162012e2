"""``find_heartbeats``: the sensors that report without pause, and so hide the log's gaps."""

import numpy as np

from workbench.events._log import EventLog, check_log
from workbench.utils._clock import DAY, MINUTE
from workbench.utils._typing import Bools, Ints

MIN_EVENTS = 100
MAX_SWITCHING_PERIOD = 2 * MINUTE  # a sensor that goes on and off more slowly is an appliance
MIN_EVENT_SHARE = 0.05
STEADY_PERIODS = 5  # a steady sensor's gaps are at most this multiple of their median,
MIN_STEADY_SHARE = 0.8  # for this share of the recording; a Poisson process has 0.86
HIDDEN_PERIODS = 10  # the other sensors' gaps exceed this multiple of that median,
MIN_HIDDEN_SHARE = 0.3  # for this share of the recording


def find_heartbeats(log: EventLog) -> list[str]:
    """Find the sensors that report without pause while all the others are silent.

    Such a sensor, like a ``last_seen`` entity, leaves no gap at which to split a log, and
    interrupts every run of events.

    Parameters
    ----------
    log : EventLog
        The event log.

    Returns
    -------
    list of str
        The sensors' names, for ``log.filter(exclude=...)``.

    Examples
    --------
    >>> import pandas as pd
    >>> rows = [(time, "ping") for time in range(2000)] + [(5, "a"), (6, "b"), (1900, "a")]
    >>> find_heartbeats(EventLog.from_frame(pd.DataFrame(rows, columns=["time", "event"])))
    ['ping']
    """
    check_log(log)
    rows, symbols = log.sort_symbols_by_case()
    sensors, times, cases = log.events.codes[rows], log.times[rows], log.case_codes[rows]

    def compute_gaps(selected: Bools | slice) -> Ints:
        gaps: Ints = np.diff(times[selected])[np.diff(cases[selected]) == 0]
        return gaps[gaps > 0]

    all_gaps = compute_gaps(slice(None))
    recorded_time = all_gaps[all_gaps < DAY].sum()  # a longer gap is an outage
    periods = {}
    switching_sensors = log.events.codes[log.symbols.rows[~log.symbols.mask_active()]]
    counts = np.bincount(sensors)
    for sensor in np.flatnonzero(counts >= max(MIN_EVENTS, MIN_EVENT_SHARE * len(rows))):
        max_period = MAX_SWITCHING_PERIOD if sensor in switching_sensors else DAY
        if (
            len(gaps := compute_gaps(sensors == sensor))
            and (period := np.median(gaps)) < max_period
        ):
            steady_time = gaps[gaps <= STEADY_PERIODS * period].sum()
            if steady_time >= MIN_STEADY_SHARE * recorded_time:
                periods[sensor] = period
    is_other = ~np.isin(sensors, list(periods))
    if not periods or len(np.unique(symbols[is_other])) < 2:
        return []
    gaps = compute_gaps(is_other)
    return [
        str(log.events.categories[sensor])
        for sensor, period in periods.items()
        if gaps[gaps > HIDDEN_PERIODS * period].sum() > MIN_HIDDEN_SHARE * gaps.sum()
    ]
