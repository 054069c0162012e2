"""The houses of the stream experiment: their readings, and their streams of switches."""

import re
from typing import Any

import pandas as pd

from workbench.datasets.source import Source
from workbench.events._log import EventLog
from workbench.io.power import read_power
from workbench.simulate.power import simulate_house
from workbench.utils._clock import SECOND

ROW_SECONDS = 3  # the copies of REDD in the manifest have no times; its circuits' usual step
MAINS = re.compile(r"(mains?|aggregate)([ _]\d+)?", re.IGNORECASE)
House = list[EventLog]  # the readings of each stretch of recording


def load_houses(source: Source, days: int = 14, random_state: int = 0) -> dict[str, House]:
    """Load each house's readings, without its mains.

    Parameters
    ----------
    source : Source
        The result of ``choose_source``.
    days : int, default 14
        The duration of the simulation, in days.
    random_state : int, default 0
        The seed of the random number generator.

    Returns
    -------
    dict of list
        The recordings, by house.
    """
    if not source.real:
        return {"simulated house": [simulate_house(days, random_state=random_state).log]}
    houses: dict[str, House] = {}
    parts = {
        (int(match[1]), int(match[2])): path
        for name, path in source.files.items()
        if (match := re.search(r"redd_house(\d+)_(\d+)\.csv", name))
    }
    for (house, _), path in sorted(parts.items()):
        houses.setdefault(f"house {house}", []).append(read_power(path, step=ROW_SECONDS))
    if not houses:
        if source.path is None:
            raise ValueError(f'The data set "{source.name}" holds no readings of power.')
        log = read_power(source.path)
        names = [] if log.cases is None else log.cases.categories
        houses = {name: [log.filter(cases=name)] for name in names} or {source.name: [log]}
    return {
        name: [
            log.filter(events=[s for s in log.numeric if not MAINS.fullmatch(s)]) for log in logs
        ]
        for name, logs in houses.items()
    }


def build_switch_stream(house: House, threshold: float, **options: Any) -> EventLog:
    """Convert a house's readings to switches. Recordings are concatenated, each as a case.

    Parameters
    ----------
    house : list of EventLog
        The readings of each recording.
    threshold : float
        An appliance is on above this many watts.
    **options
        Arguments of ``EventLog.switches``.

    Returns
    -------
    EventLog
        The switches.
    """
    if len(house) == 1:
        return house[0].switches(threshold, **options)
    frames, start = [], 0.0
    for number, part in enumerate(house):
        frame = part.switches(threshold, **options).to_frame()
        frames.append(frame.assign(time=frame["time"] + start, case=f"part {number}"))
        start += part.times[-1] / SECOND + ROW_SECONDS
    return EventLog.from_frame(pd.concat(frames))


def describe_house(house: House, switches: EventLog) -> dict[str, Any]:
    """Summarise a house.

    Parameters
    ----------
    house : list of EventLog
        The readings of each recording.
    switches : EventLog
        The result of ``build_switch_stream``.

    Returns
    -------
    dict
        Its sizes, and the appliance with the most switches.
    """
    by_appliance = switches.to_frame()["event"].value_counts()
    return {
        "parts": len(house),
        "appliances": len(set().union(*(part.events.unique() for part in house))),
        "readings": sum(map(len, house)),
        "switches": len(switches),
        "busiest": ", ".join(f"{name} ({n:,})" for name, n in by_appliance.head(1).items()),
    }
