"""Keep only the moments at which something begins."""

import numpy as np

from workbench.events._log import EventLog
from workbench.utils._arrays import mark_run_starts
from workbench.utils._clock import Duration, parse_duration


def onsets(log: EventLog, within: Duration = "1min") -> EventLog:
    """Drop deactivations and immediate repeats.

    Without this, a home's commonest patterns are one sensor going on and off.

    A duration is a number of seconds, text such as ``"5min"``, or a timedelta.

    Parameters
    ----------
    log : EventLog
        The event log.
    within : duration, default "1min"
        An event that repeats within this duration, with no other event between, is dropped.

    Returns
    -------
    EventLog
        The remaining events.
    """
    rows, codes = log.sort_symbols_by_case(log.symbols.mask_active())
    new = mark_run_starts(log.case_codes[rows], codes)
    new[1:] |= np.diff(log.times[rows]) > parse_duration("within", within, zero=True)
    keep = np.asarray(log.events.isin(log.numeric))
    keep[rows[new]] = True
    return log.take_rows(keep)
