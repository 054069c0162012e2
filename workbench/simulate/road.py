"""A simulated two-lane road in changing weather, seen through noisy sensors, with its truth.

The road is a ring, so that traffic stays steady. A vehicle gets a new number on each lap, and the
tables read like those of a straight stretch that vehicles enter and leave.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from workbench.simulate._drivers import INTENTS, KEEP, STEP, Drivers
from workbench.utils._validation import check_count

# How each weather scales the drivers' pace and the sensors' noise.
WEATHER = pd.DataFrame({"pace": [1, 0.9, 0.8], "noise": [1, 1.5, 2]}, ["clear", "rain", "fog"])
WEATHER_STEPS, WARM_UP_STEPS = 200, 200
POSITION_NOISE, LATERAL_NOISE = 0.5, 0.1  # standard deviations: metres, and lanes
MISREAD, DROPPED = 0.005, 0.02  # shares of readings with the wrong lane, and that are lost


@dataclass(frozen=True)
class Road:
    """One run. Times are seconds, positions metres, and lane 0 is the right one.

    ``readings`` has ``vehicle``, ``time``, ``position`` and ``lane`` as the sensors give them.
    ``truth`` has them exactly, with ``speed``, ``lateral``, ``weather``, the driver's ``intent``
    and its ``target``. ``overtakes`` is as in ``find_true_overtakes``.
    """

    readings: Any
    truth: Any
    overtakes: Any


def simulate_road(
    steps: int = 1000,
    *,
    vehicles: int = 80,
    length: float = 10_000,
    noise: float = 1,
    random_state: int = 0,
) -> Road:
    """Simulate traffic on a two-lane road.

    Parameters
    ----------
    steps : int, default 1000
        The duration, in steps of 0.5 s.
    vehicles : int, default 80
        The number of vehicles.
    length : float, default 10000
        The length of the ring road, in metres.
    noise : float, default 1
        The factor on every sensor error, from 0 to 10.
    random_state : int, default 0
        The seed of the random number generator.

    Returns
    -------
    Road
        The noisy ``readings``, the ``truth`` and the true ``overtakes``.
    """
    check_count("steps", steps)
    if not length >= 40 * check_count("vehicles", vehicles, 2):
        raise ValueError(f"{vehicles} vehicles need a length of at least {40 * vehicles} metres.")
    if not 0 <= noise <= 10:
        raise ValueError(f"noise must be from 0 to 10, got {noise!r}.")
    random = np.random.default_rng(random_state)
    drivers = Drivers(vehicles, length, random)
    periods = random.choice(len(WEATHER), steps // WEATHER_STEPS + 1, p=[0.5, 0.3, 0.2])
    weather = WEATHER.iloc[periods.repeat(WEATHER_STEPS)[:steps]]
    for _ in range(WARM_UP_STEPS):
        drivers.advance_step(weather["pace"].iloc[0])
    states = []
    for pace in weather["pace"]:
        drivers.advance_step(pace)
        state = drivers.distance, drivers.speed, drivers.lateral, drivers.intent, drivers.target
        states.append(np.array(state))
    distance, speed, lateral, intent, target = np.stack(states, axis=1)  # steps × vehicles

    number = (distance // length).astype(int) * vehicles + np.arange(vehicles)
    target = np.take_along_axis(number, target.astype(int), axis=1)
    truth = pd.DataFrame(
        {
            "vehicle": number.ravel(),
            "time": np.arange(steps).repeat(vehicles) * STEP,
            "position": distance.ravel() % length,
            "lane": (lateral.ravel() > 0.5).astype(int),
            "speed": speed.ravel(),
            "lateral": lateral.ravel(),
            "weather": weather.index.repeat(vehicles),
            "intent": pd.Categorical.from_codes(intent.ravel().astype(int), pd.Index(INTENTS)),
            "target": np.where(intent == KEEP, -1, target).ravel(),
        }
    ).sort_values(["vehicle", "time"], ignore_index=True)
    return Road(_add_sensor_noise(truth, noise, random), truth, find_true_overtakes(truth))


def _add_sensor_noise(truth: Any, noise: float, random: np.random.Generator) -> Any:
    scale = noise * truth["weather"].map(WEATHER["noise"]).to_numpy()
    on_left = random.normal(truth["lateral"], LATERAL_NOISE * scale) > 0.5
    readings = truth[["vehicle", "time"]].assign(
        position=random.normal(truth["position"], POSITION_NOISE * scale),
        lane=(on_left ^ (random.random(len(truth)) < MISREAD * scale)).astype(int),
    )
    return readings[random.random(len(truth)) >= DROPPED * scale].reset_index(drop=True)


def find_true_overtakes(exact: Any) -> Any:
    """The overtakes in a table of exact positions and lanes, taken at shared instants.

    ``A`` crosses to the left at ``start`` and back at ``end``. ``B`` keeps the lane that A left all
    that time, and is ahead of A at the start and behind it at the end.
    """
    grid = exact.pivot(index="time", columns="vehicle", values=["position", "lane"])
    position, lane = grid["position"].to_numpy(float), grid["lane"].to_numpy(float)
    times, names = grid.index, grid["lane"].columns
    found = []
    for before, a in zip(*np.nonzero(lane[1:] > lane[:-1]), strict=True):
        out, home = before + 1, lane[before, a]
        back = out + int(np.argmin(lane[out:, a] > home))
        if lane[back, a] == home:
            stayed = (lane[before : back + 1] == home).all(axis=0)
            passed = (position[out] > position[out, a]) & (position[back] < position[back, a])
            found += [(names[a], b, times[out], times[back]) for b in names[stayed & passed]]
    return pd.DataFrame(found, columns=["A", "B", "start", "end"])
