"""A simulated house: the watts of appliances, some of which switch together."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from workbench.events._log import EventLog
from workbench.utils._clock import SECOND, Duration, parse_duration
from workbench.utils._validation import check_count


@dataclass(frozen=True)
class Appliance:
    """How often it is used, and how. One with a ``leader`` runs when that one does."""

    name: str
    watts: float
    uses_a_day: float = 0
    minutes: float = 1  # for which it stays on
    cycles: int = 1  # of a thermostat, in one use
    leader: str | None = None


APPLIANCES = (
    Appliance("fridge", 170, 22, 18),
    Appliance("microwave", 1400, 6, 2),
    Appliance("kettle", 2000, 5, 3),
    Appliance("dishwasher", 1100, 0.8, 9, cycles=5),
    Appliance("oven", 1700, 1.2, 3, cycles=7),
    Appliance("oven fan", 90, leader="oven"),
    Appliance("television", 120, 4, 40),
    Appliance("speakers", 45, leader="television"),
)
STANDBY, NOISE = 4, 2  # watts


@dataclass(frozen=True)
class House:
    """A log of watts, the true switches (time, event, value), and the pairs that are linked."""

    log: EventLog
    switches: Any
    links: tuple[tuple[str, str], ...]


def simulate_house(days: int = 14, *, step: Duration = 20, random_state: int = 0) -> House:
    """Simulate appliances that run at random times. A linked appliance lags by one step.

    A duration is a number of seconds, text such as ``"5min"``, or a timedelta.

    Parameters
    ----------
    days : int, default 14
        The duration, in days.
    step : duration, default 20
        The time between readings.
    random_state : int, default 0
        The seed of the random number generator.

    Returns
    -------
    House
        The ``log`` of watts, and the true ``switches`` and ``links``.
    """
    random = np.random.default_rng(random_state)
    seconds = parse_duration("step", step) / SECOND
    offsets = np.arange(0, check_count("days", days) * 86_400, seconds)
    on: dict[str, Any] = {}
    for appliance in APPLIANCES:
        state = on[appliance.name] = np.zeros(len(offsets), bool)
        if appliance.leader:
            state[1:] = on[appliance.leader][:-1]
        for start in random.uniform(0, offsets[-1], random.poisson(appliance.uses_a_day * days)):
            durations = 60 * appliance.minutes * random.lognormal(0, 0.3, 2 * appliance.cycles)
            for first, last in offsets.searchsorted(start + durations.cumsum()).reshape(-1, 2):
                state[first:last] = True
    times = pd.to_datetime(offsets, unit="s", origin="2024-01-01")
    states: Any = pd.DataFrame(on, times).rename_axis(index="time", columns="event")
    watts = states * [a.watts for a in APPLIANCES] + random.normal(STANDBY, NOISE, states.shape)
    readings = watts.round().clip(lower=0).stack().reset_index(name="value")
    changes = states.astype(int).diff().stack().map({1: "ON", -1: "OFF"}).dropna()
    links = tuple((a.leader, a.name) for a in APPLIANCES if a.leader)
    return House(EventLog.from_frame(readings), changes.reset_index(name="value"), links)
