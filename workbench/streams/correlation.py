"""How often two devices switch together (Hassani et al., Table 1)."""

import numpy as np
import pandas as pd

from workbench.events._log import EventLog
from workbench.utils._clock import Duration, parse_duration
from workbench.utils._typing import Floats
from workbench.utils._validation import check_choice

MAX_DEVICES = 5000


def device_correlation(
    log: EventLog, tolerance: Duration = 30, *, measure: str = "observed"
) -> pd.DataFrame:
    """Compute the share of two devices' switches that the other device matches.

    A match is a switch the same way, in the same case, at most ``tolerance`` earlier or later.

    A duration is a number of seconds, text such as ``"5min"``, or a timedelta.

    Parameters
    ----------
    log : EventLog
        The event log.
    tolerance : duration, default 30
        The maximum time between two matching switches.
    measure : str, default "observed"
        ``"observed"``; ``"expected"``, the share by chance, if each switch fell at a uniformly
        random time in its case; or ``"lift"``, the first over the second.

    Returns
    -------
    DataFrame
        A symmetric matrix by device. The diagonal is 1.

    Examples
    --------
    >>> frame = pd.DataFrame({"time": [0, 2, 60, 300], "event": ["oven", "fan", "oven", "fan"]})
    >>> device_correlation(EventLog.from_frame(frame.assign(value=["ON", "ON", "OFF", "OFF"])))
    device  fan  oven
    device
    fan     1.0   0.5
    oven    0.5   1.0
    """
    check_choice("measure", measure, ("observed", "expected", "lift"))
    max_lag, symbols = parse_duration("tolerance", tolerance, zero=True), log.symbols
    device_of, names = pd.factorize(pd.Index(symbols.sensors, dtype="str"), sort=True)
    if len(names) > MAX_DEVICES:
        raise ValueError(
            f"The log has {len(names):,} devices; the limit is {MAX_DEVICES:,}. "
            "Select some with log.filter(events=...)."
        )
    devices = device_of[symbols.codes]
    switches = pd.DataFrame(
        {
            "time": log.times[symbols.rows],
            "case": log.case_codes[symbols.rows],
            "way": pd.factorize(pd.Index(symbols.states))[0][symbols.codes],
        }
    )
    matched, expected = np.zeros((2, len(names), len(names)))
    for device in range(len(names)):
        device_switches = switches[devices == device].assign(hit=1)
        nearest = pd.merge_asof(
            switches,
            device_switches,
            on="time",
            by=["case", "way"],
            tolerance=max_lag,
            direction="nearest",
        )
        matched[device] = np.bincount(devices, nearest["hit"].notna(), len(names))
        if measure != "observed":
            probabilities = _compute_coverage(log, switches, device_switches, max_lag)
            expected[device] = np.bincount(devices, probabilities, len(names))
    totals, names = np.bincount(devices, minlength=len(names)), pd.Index(names, name="device")
    np.fill_diagonal(expected, totals)
    shares = {
        name: pd.DataFrame((counts + counts.T) / (totals + totals[:, None]), names, names)
        for name, counts in (("observed", matched), ("expected", expected))
    }
    return shares["observed"] / shares["expected"] if measure == "lift" else shares[measure]


def _compute_coverage(
    log: EventLog, switches: pd.DataFrame, device_switches: pd.DataFrame, max_lag: int
) -> Floats:
    """For each switch, the share of its case's clock steps at which the device would match it."""
    step = int(np.gcd.reduce(log.times - log.case_bounds[log.case_codes, 0])) or 1
    keys, (starts, ends) = ["case", "way"], log.case_bounds[device_switches["case"]].T
    times, step_counts = (device_switches["time"] - starts) // step, (ends - starts) // step + 1
    stops = np.minimum(times + max_lag // step + 1, step_counts)
    previous_stops = device_switches.assign(stop=stops).groupby(keys)["stop"].shift(fill_value=0)
    shares = (stops - np.maximum(times - max_lag // step, previous_stops)) / step_counts
    coverage = device_switches.assign(share=shares).groupby(keys)["share"].sum()
    return np.asarray(switches.join(coverage, on=keys)["share"].fillna(0), float)
