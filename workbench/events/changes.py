"""Numeric sensors that fire only on a large change (Aïzan et al., section 3.1)."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import pandas as pd

from workbench.events._log import EventLog
from workbench.events._symbols import map_categories, parse_readings
from workbench.parsing._columns import to_categorical
from workbench.utils._validation import make_name_error


def large_changes(log: EventLog, min_change: float | Mapping[str, float]) -> EventLog:
    """Replace numeric readings by ``UP`` and ``DOWN`` events, and keep the other sensors' events.

    A sensor fires when it has changed by ``min_change`` or more since it last fired, or since its
    first reading in the case, so a slow drift fires too.

    Parameters
    ----------
    log : EventLog
        The event log.
    min_change : float or mapping
        The minimum change, in the unit of the readings. A mapping converts only the sensors that it
        names.

    Returns
    -------
    EventLog
        The converted log.
    """
    steps = (
        min_change if isinstance(min_change, Mapping) else dict.fromkeys(log.numeric, min_change)
    )
    for sensor, step in steps.items():
        if sensor not in log.numeric:
            raise make_name_error("numeric sensor", sensor, sorted(log.numeric))
        if not step > 0:
            raise ValueError(f"min_change must be positive, got {step!r}.")
    if not steps:
        return log
    row_steps = map_categories(
        log.events, np.array([steps.get(n, 0) for n in log.events.categories]), 0
    )
    numbers, keep = parse_readings(log.values), row_steps == 0
    values = np.asarray(log.values, object).copy()
    levels: dict[tuple[int, int], float] = {}
    # Whether a reading fires depends on the last one that did, so this is a loop.
    for row in np.flatnonzero(~keep & np.isfinite(numbers)).tolist():
        channel = (log.case_codes[row], log.events.codes[row])
        change = numbers[row] - levels.setdefault(channel, numbers[row])
        if abs(change) >= row_steps[row] * (1 - 1e-9):
            levels[channel], keep[row] = numbers[row], True
            values[row] = "UP" if change > 0 else "DOWN"
    states = to_categorical(pd.Series(values[keep], dtype=object))
    return replace(log.take_rows(keep), values=states, numeric=log.numeric - set(steps))
