"""A building like MERL's (Salah et al. 2010, section 5.2): motion sensors along corridors.

The sensors are two metres apart. People take the shortest way between two doors at their own speed,
sometimes stop, and mostly do so in working hours. A sensor fires again every two to three seconds
while someone stands under it, is blind for a moment after firing, and loses some events.
"""

from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd
from scipy.sparse import coo_array
from scipy.sparse.csgraph import shortest_path

from workbench.events._log import EventLog
from workbench.utils._arrays import compute_offsets, compute_segment_ids, mark_run_starts
from workbench.utils._clock import Clock
from workbench.utils._typing import Floats, Ints
from workbench.utils._validation import check_count

SPACING, STAIRS = 2.0, 10.0  # metres
SPEED, SPEED_SPREAD = 1.3, 0.15  # metres a second, and the spread of its logarithm
TRIGGER_NOISE = 0.15  # seconds
STOP_PROBABILITY, MEAN_STOP = 0.03, 12.0  # under each sensor; seconds
REFRACTORY_SECONDS = 1.5  # seconds
LOSS_PROBABILITY = 0.03
HOURLY = np.array(
    [1, 1, 1, 1, 1, 1, 3, 12, 45, 85, 100, 95, 120, 110, 100, 100, 90, 70, 35, 15, 8, 5, 3, 2]
)
WEEKEND = 0.08  # of a working day's traffic
FIRST_MONDAY = np.datetime64("2006-03-20", "us").astype(np.int64)


@dataclass(frozen=True)
class Building:
    """A simulated log, with the true corridors and each sensor's place in metres."""

    log: EventLog
    edges: Any  # columns source and target
    positions: Any  # columns x and y, by sensor
    corridors: tuple[tuple[str, ...], ...]  # each one's sensors, in order


def simulate_building(
    days: int = 7,
    walks_per_day: int = 3600,
    random_state: int = 0,
    *,
    stop_probability: float = STOP_PROBABILITY,
) -> Building:
    """Simulate two floors of 77 sensors: two long corridors, three across, a wing and stairs.

    At the default traffic, 82 days give about the 4.5 million events that the paper trains on.

    Parameters
    ----------
    days : int, default 7
        The duration, in days.
    walks_per_day : int, default 3600
        The mean number of walks on a working day.
    random_state : int, default 0
        The seed of the random number generator.
    stop_probability : float, default 0.03
        The probability that a person stops under a sensor.

    Returns
    -------
    Building
        The ``log``, and the true ``edges``, ``positions`` and ``corridors``.
    """
    lines: list[list[tuple[int, int]]] = []
    for floor in (0, 12):
        lines += [[(x, floor + y) for x in range(28)] for y in (0, 6)]
        lines += [[(x, floor + y) for y in range(7)] for x in (0, 13, 27)]
        lines.append([(x, floor + 3) for x in range(27, 34)])
    lines.append([(13, 6), (13, 12)])
    points = list(dict.fromkeys(point for line in lines for point in line))
    # Offices everywhere, and on each floor an entrance, a kitchen and a meeting room.
    busy = {(33, 3): 25, (5, 6): 12, (20, 0): 8, (33, 15): 25, (21, 18): 12, (6, 12): 8}
    doors = np.array([busy.get(point, 1) for point in points], float)
    floors = np.array([y >= 12 for _, y in points])
    trips = np.outer(doors, doors) * np.where(floors[:, None] == floors, 1, 0.1)
    return _simulate_layout(
        lines, trips, days, walks_per_day, random_state, stop_probability=stop_probability
    )


def simulate_triplets(
    days: int = 5,
    walks_per_day: int = 1500,
    random_state: int = 0,
    *,
    daily_rhythm: float = 1.0,
    refires: bool = True,
) -> Building:
    """Simulate five corridors of three sensors, which share only the working day.

    Most people walk right through; a door by the middle sensor takes the rest.

    Parameters
    ----------
    days : int, default 5
        The duration, in days.
    walks_per_day : int, default 1500
        The mean number of walks on a working day.
    random_state : int, default 0
        The seed of the random number generator.
    daily_rhythm : float, default 1
        The share of walks that follow the working day and week. The others have a constant rate.
    refires : bool, default True
        Whether a sensor fires again while someone stands under it.

    Returns
    -------
    Building
        The ``log``, and the true ``edges``, ``positions`` and ``corridors``.
    """
    lines = [[(x, 5 * y) for x in range(3)] for y in range(5)]
    doors = np.array([4.0, 1, 4])
    trips = np.kron(np.diag([0.4, 0.7, 1, 1.3, 1.6]), np.outer(doors, doors))
    return _simulate_layout(
        lines, trips, days, walks_per_day, random_state, daily_rhythm=daily_rhythm, refires=refires
    )


def _simulate_layout(
    lines: list[list[tuple[int, int]]],
    trips: Floats,
    days: int,
    per_day: int,
    random_state: int,
    *,
    stop_probability: float = STOP_PROBABILITY,
    daily_rhythm: float = 1.0,
    refires: bool = True,
) -> Building:
    for name, share in {"stop_probability": stop_probability, "daily_rhythm": daily_rhythm}.items():
        if not 0 <= share <= 1:
            raise ValueError(f"{name} must be from 0 to 1, got {share!r}.")
    rng = np.random.default_rng(random_state)
    points = list(dict.fromkeys(point for line in lines for point in line))
    names = np.array([str(201 + number) for number in range(len(points))], object)
    numbered = [[points.index(point) for point in line] for line in lines]
    a, b = np.array([leg for line in numbered for leg in pairwise(line)]).T
    metres = SPACING * np.array(points)
    lengths = np.minimum(np.linalg.norm(metres[a] - metres[b], axis=1), STAIRS)
    graph = coo_array((lengths, (a, b)), shape=(len(points),) * 2).tocsr()
    distances, towards = shortest_path(graph, directed=False, return_predecessors=True)

    hourly = np.outer(np.where(np.arange(check_count("days", days)) % 7 < 5, 1, WEEKEND), HOURLY)
    hourly = daily_rhythm * hourly + (1 - daily_rhythm) * hourly.mean()
    hours = compute_segment_ids(rng.poisson(hourly.ravel() * per_day / HOURLY.sum()))
    starts = 3600 * (hours + rng.random(len(hours)))
    np.fill_diagonal(trips, 0)
    chosen = rng.choice(trips.size, len(starts), p=trips.ravel() / trips.sum())
    here, goal = np.divmod(chosen, len(points))
    speeds = SPEED * rng.lognormal(0, SPEED_SPREAD, len(starts))
    sensors, seconds = _simulate_walks(
        rng, starts, here, goal, speeds, distances, towards, stop_probability, refires
    )

    order = np.lexsort((seconds, sensors))
    sensors, seconds = sensors[order], seconds[order]
    seen = mark_run_starts(sensors) | (np.diff(seconds, prepend=0) > REFRACTORY_SECONDS)
    seen &= rng.random(len(seen)) > LOSS_PROBABILITY
    ticks = FIRST_MONDAY + 1000 * (1000 * seconds[seen]).astype(np.int64)
    order = np.argsort(ticks, kind="stable")
    events = pd.Categorical.from_codes(sensors[seen][order], pd.Index(names, dtype="str"))
    return Building(
        EventLog(ticks[order], events, Clock(dated=True)),
        pd.DataFrame({"source": names[a], "target": names[b]}),
        pd.DataFrame(metres, index=names, columns=["x", "y"]),
        tuple(tuple(names[line]) for line in numbered),
    )


def _simulate_walks(
    rng: np.random.Generator,
    now: Floats,
    here: Ints,
    goal: Ints,
    speeds: Floats,
    distances: Floats,
    towards: Ints,
    stop_probability: float,
    refires: bool,
) -> tuple[Ints, Floats]:
    """Move all the walkers one sensor at a time. Gives each trigger's sensor and second."""
    sensors, seconds = [np.empty(0, np.int64)], [np.empty(0)]
    while len(now):
        stops = rng.exponential(MEAN_STOP, len(now)) * (rng.random(len(now)) < stop_probability)
        firings = 1 + refires * (stops / 2.5).astype(int)
        pauses = np.cumsum(rng.uniform(2, 3, firings.sum()))
        pauses -= np.repeat(pauses[compute_offsets(firings)[:-1]], firings)
        sensors.append(np.repeat(here, firings))
        seconds.append(np.repeat(rng.normal(now, TRIGGER_NOISE), firings) + pauses)
        on = here != goal
        there = towards[goal[on], here[on]]
        now = (now + stops)[on] + distances[here[on], there] / speeds[on]
        here, goal, speeds = there, goal[on], speeds[on]
    return np.concatenate(sensors), np.concatenate(seconds)
