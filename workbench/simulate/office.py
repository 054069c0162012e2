"""The two offices of Salah et al. (2010, section 5.1), after Tavenard, Salah and Pauwels (2007).

Each person waits, picks a walk from the layout's dictionary at random, and passes its sensors at
fixed intervals with Gaussian noise. The layouts are the papers'. The walking times, the noise and
the probability of starting were not published: ours are those of sensors 5 to 12 metres apart, and
of people who walk more than they wait, so that two of them often walk at once.
"""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import pandas as pd

from workbench.events._log import EventLog
from workbench.utils._validation import check_choice, check_count

RING = ("D1", "S1", "S2", "D2", "S3", "D4", "S4", "S5", "D3", "S6")
SECONDS = {  # between neighbouring sensors, either way
    1: {"S1 S2": 4, "S2 S3": 7, "S3 S4": 5, "S4 S5": 8, "S5 S6": 6, "S6 S1": 9},
    2: {"D1 S1": 4, "S1 S2": 7, "D1 S3": 6, "S3 S4": 5, "D1 S5": 9, "S5 S6": 8},
}
NOISE = 0.5  # seconds
MEAN_WAIT = 10.0  # seconds: a probability of starting of about 0.1 in each second


@dataclass(frozen=True)
class Office:
    """A simulated log, and the dictionary that made it."""

    log: EventLog
    walks: tuple[tuple[str, ...], ...]
    seconds: dict[tuple[str, str], float]
    persons: int
    mean_wait: float


def list_walks(layout: int) -> tuple[tuple[str, ...], ...]:
    """Door to door past two to four sensors, or between the entrance and a corridor's end.

    >>> len(list_walks(1)), list_walks(2)[0]
    (16, ('D1', 'S1', 'S2'))
    """
    if layout == 2:
        walks: list[tuple[str, ...]] = [("D1", f"S{first}", f"S{first + 1}") for first in (1, 3, 5)]
    else:
        doors = [index for index, name in enumerate(RING * 2) if name.startswith("D")]
        arcs = ((RING * 2)[a:b] for a in doors[:4] for b in doors if a < b)
        passed = (tuple(name for name in arc if name.startswith("S")) for arc in arcs)
        walks = [walk for walk in passed if 2 <= len(walk) <= 4]
    return (*walks, *(walk[::-1] for walk in walks))


def simulate_office(
    layout: int = 1,
    persons: int = 1,
    n_events: int = 2000,
    random_state: int = 0,
    *,
    mean_wait: float = MEAN_WAIT,
) -> Office:
    """Simulate walks through an office, on a clock of 0.1 s.

    Parameters
    ----------
    layout : int, default 1
        1 for the ring, or 2 for the three corridors.
    persons : int, default 1
        The number of people.
    n_events : int, default 2000
        The number of events.
    random_state : int, default 0
        The seed of the random number generator.
    mean_wait : float, default 10
        The mean time between the end of a person's walk and the next, in seconds.

    Returns
    -------
    Office
        The ``log``, and the true ``walks``.
    """
    check_choice("layout", layout, SECONDS)
    if not 0 < mean_wait < np.inf:
        raise ValueError(f"mean_wait must be a positive number of seconds, got {mean_wait!r}.")
    rng, walks = np.random.default_rng(random_state), list_walks(layout)
    seconds: dict[tuple[str, str], float] = {}
    for pair, time in SECONDS[layout].items():
        a, b = pair.split()
        seconds[a, b] = seconds[b, a] = time
    legs = [np.array([0, *(seconds[leg] for leg in pairwise(walk))]) for walk in walks]
    times, names = [], []
    for _ in range(check_count("persons", persons)):
        chosen = rng.integers(len(walks), size=check_count("n_events", n_events))
        gaps = np.concatenate([legs[walk] for walk in chosen])
        waits = rng.exponential(mean_wait, len(gaps))
        times.append(np.cumsum(np.where(gaps == 0, waits, rng.normal(gaps, NOISE))))
        names += [name for walk in chosen for name in walks[walk]]
    frame = pd.DataFrame({"time": np.concatenate(times), "event": names})
    frame = frame.nsmallest(n_events, "time").round({"time": 1})
    return Office(EventLog.from_frame(frame), walks, seconds, persons, mean_wait)
