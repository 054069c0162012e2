"""A simulated home: one resident whose routines fire the sensors of a few rooms.

Routines can be interrupted, done in another order, and changed from a given day on, and the
resident can be away. Day 0 is Monday 1 January 2024.
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from workbench.events._log import EventLog
from workbench.utils._validation import check_choice, check_count

FIRST_DAY = pd.Timestamp("2024-01-01")


@dataclass(frozen=True)
class Routine:
    """An activity of a simulated resident.

    Parameters
    ----------
    name : str
        The activity's name.
    hours : tuple
        Its mean start times, in hours of the day.
    minutes : float
        Its median duration, in minutes.
    steps : tuple
        The sensors that it fires, in order.
    probability : float, default 0.9
        The probability that it occurs at each of its ``hours``.
    jitter : float, default 0.7
        The standard deviation of its start, in hours.
    """

    name: str
    hours: tuple[float, ...]
    minutes: float
    steps: tuple[str, ...]
    probability: float = 0.9  # of taking place at each of its hours
    jitter: float = 0.7  # the standard deviation of its start, in hours


@dataclass(frozen=True)
class Change:
    """A planted change of a routine.

    Parameters
    ----------
    day : int
        The day on which the change takes effect, from 0.
    routine : str
        The routine's name.
    kind : str
        ``"appeared"``, ``"stopped"``, ``"moved"``, ``"longer"`` or ``"rarer"``.
    by : float, default 2
        The shift in hours for ``"moved"``, or the factor for ``"longer"`` and ``"rarer"``.
    """

    day: int
    routine: str
    kind: str
    by: float = 2

    def apply_to(self, routine: Routine, day: int) -> Routine:
        """Apply the change for one day.

        Parameters
        ----------
        routine : Routine
            The unchanged routine.
        day : int
            The simulated day, from 0.

        Returns
        -------
        Routine
            The routine on that day.
        """
        if routine.name != self.routine:
            return routine
        if day < self.day:
            return replace(routine, probability=0) if self.kind == "appeared" else routine
        return {
            "appeared": routine,
            "stopped": replace(routine, probability=0),
            "moved": replace(routine, hours=tuple(hour + self.by for hour in routine.hours)),
            "longer": replace(routine, minutes=routine.minutes * self.by),
            "rarer": replace(routine, probability=routine.probability / self.by),
        }[self.kind]


ROUTINES = (
    Routine("Toileting", (3, 7, 11, 15, 22), 3, ("bath door", "flush", "basin"), 0.7),
    Routine("Grooming", (7.6, 22.3), 6, ("bath door", "cabinet", "basin", "cabinet")),
    Routine("Bathing", (7.3,), 18, ("bath door", "shower", "cabinet", "bath door"), 0.7),
    Routine("Dressing", (7.9,), 5, ("wardrobe", "drawer", "wardrobe")),
    Routine("Breakfast", (8.3,), 10, ("fridge", "cupboard", "kettle", "toaster")),
    Routine("Lunch", (12.5,), 20, ("fridge", "cupboard", "stove", "fridge", "tap")),
    Routine("Dinner", (18.7,), 35, ("fridge", "freezer", "stove", "cupboard", "tap")),
    Routine("Snack", (10.5, 16), 4, ("cupboard", "fridge", "kettle"), 0.5),
    Routine("Going out", (9.3, 14), 3, ("wardrobe", "front door"), 0.5),
)


@dataclass(frozen=True)
class Home:
    """A simulated log, and its true activities: a frame of ``start``, ``end`` and ``label``."""

    log: EventLog
    activities: Any
    routines: tuple[Routine, ...]
    changes: tuple[Change, ...]


def simulate_home(
    days: int = 14,
    *,
    routines: Sequence[Routine] = ROUTINES,
    noise: float = 0.2,
    swaps: float = 0,
    refires: float = 0,
    strays: float = 0,
    changes: Sequence[Change] = (),
    away: Collection[int] = (),
    random_state: int = 0,
) -> Home:
    """Simulate one resident's sensor events.

    Parameters
    ----------
    days : int, default 14
        The duration, in days.
    routines : sequence, default ROUTINES
        The resident's activities.
    noise : float, default 0.2
        The probability that a step is skipped, and that it is followed by a random sensor.
    swaps : float, default 0
        The probability that two adjacent steps of an activity are swapped.
    refires : float, default 0
        The mean number of repeated firings of a step.
    strays : float, default 0
        The mean number of unlabelled events a day at random times.
    changes : sequence, default ()
        The planted changes.
    away : collection, default ()
        The days with only stray events, from 0.
    random_state : int, default 0
        The seed of the random number generator.

    Returns
    -------
    Home
        The ``log``, and the true ``activities``.
    """
    random = np.random.default_rng(random_state)
    sensors = sorted({step for routine in routines for step in routine.steps})
    for change in changes:
        check_choice("routine", change.routine, (routine.name for routine in routines))
        check_choice("kind", change.kind, ("appeared", "stopped", "moved", "longer", "rarer"))
    plan = [
        (86_400 * day + 3600 * random.normal(hour, routine.jitter), routine)
        for day in range(check_count("days", days))
        if day not in away
        for routine in _apply_changes(routines, changes, day)
        for hour in routine.hours
        if random.random() < routine.probability
    ]
    events: list[Any] = []
    activities, free = [], 0.0
    for planned_start, routine in sorted(plan, key=lambda planned: planned[0]):
        start = max(planned_start, free)
        length = 60 * routine.minutes * random.lognormal(0, 0.4)
        order, steps = list(routine.steps), []
        if swaps and len(order) > 1 and random.random() < swaps:
            at = random.integers(len(order) - 1)
            order[at], order[at + 1] = order[at + 1], order[at]
        for step in order:
            steps += [step] * (random.random() >= noise) * (1 + random.poisson(refires))
            steps += [str(random.choice(sensors))] * (random.random() < noise)
        onsets = np.sort(random.uniform(start, start + length, len(steps)))
        ends = onsets + 1 + random.exponential(20, len(steps))
        events += zip(onsets, steps, ends, [routine.name] * len(steps), strict=True)
        activities.append((start, start + length, routine.name))
        free = start + length + 30
    onsets = random.uniform(0, 86_399 * days, random.poisson(strays * days))
    events += [(onset, str(random.choice(sensors)), onset + 2, None) for onset in onsets]
    log = EventLog.from_frame(_build_frame(events, ["time", "event", "end", "label"]))
    return Home(
        log, _build_frame(activities, ["start", "end", "label"]), tuple(routines), tuple(changes)
    )


def _apply_changes(
    routines: Sequence[Routine], changes: Sequence[Change], day: int
) -> Sequence[Routine]:
    for change in changes:
        routines = [change.apply_to(routine, day) for routine in routines]
    return routines


def _build_frame(rows: list[Any], columns: list[str]) -> Any:
    frame = pd.DataFrame(rows, columns=columns)
    for name in frame.select_dtypes("number"):
        frame[name] = pd.to_datetime(frame[name].round(), unit="s", origin=FIRST_DAY)
    return frame
