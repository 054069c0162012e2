"""When an activity happened and how long it took: the paper's classes (section 3.3), and finer."""

from typing import Any

import numpy as np
import pandas as pd

from workbench.sequences import Sequences
from workbench.utils._clock import SECOND
from workbench.utils._typing import Floats, Ints

PERIODS = {
    "Night": "0 ≤ hour < 7",
    "Morning": "7 ≤ hour ≤ 12",
    "Afternoon": "12 < hour ≤ 18",
    "Evening": "18 < hour < 24",  # the paper stops at 23, and gives the last hour no label
}
DURATIONS = {
    "Ultra-Short": "minutes ≤ 5",
    "Short": "5 < minutes ≤ 15",
    "Medium": "15 < minutes ≤ 60",
    "Long": "minutes > 60",
}


def get_bounds(db: Sequences) -> Ints:
    """Each sequence's start and end, in ticks."""
    if db.bounds is None:
        raise ValueError("These features need times. Make the sequences with log.sequences(...).")
    return db.bounds


def compute_start_hours(db: Sequences) -> Floats:
    """The local hour of each start."""
    return db.clock.to_hours(get_bounds(db)[:, 0])


def compute_durations(db: Sequences) -> Floats:
    """Each sequence's duration."""
    return np.diff(get_bounds(db))[:, 0] / SECOND


def classify_start(db: Sequences) -> "pd.Categorical[Any]":
    """Assign each sequence its period of the day of Table 2.

    Parameters
    ----------
    db : Sequences
        The sequences, with times.

    Returns
    -------
    Categorical
        One of ``PERIODS`` for each sequence.
    """
    hours = compute_start_hours(db)
    return pd.Categorical.from_codes(
        np.sum([hours >= 7, hours > 12, hours > 18], 0), pd.Index(list(PERIODS))
    )


def classify_duration(db: Sequences) -> "pd.Categorical[Any]":
    """Assign each sequence its duration class of Table 3.

    Parameters
    ----------
    db : Sequences
        The sequences, with times.

    Returns
    -------
    Categorical
        One of ``DURATIONS`` for each sequence.
    """
    return pd.Categorical.from_codes(
        np.searchsorted([300, 900, 3600], compute_durations(db)), pd.Index(list(DURATIONS))
    )


def compute_density(db: Sequences) -> Floats:
    """Equation 1, in events a second. An activity counts as lasting at least a second."""
    return db.lengths / np.maximum(compute_durations(db), 1)


def encode_time_for_trees(db: Sequences) -> Floats:
    """For trees: the hour, also as a point on a circle, and the logs of duration and density."""
    hours, spans = compute_start_hours(db), np.log1p(compute_durations(db))
    angle = hours / 24 * 2 * np.pi
    return np.column_stack(
        [hours, np.sin(angle), np.cos(angle), spans, np.log1p(db.lengths) - spans]
    )


def encode_hours(hours: Floats) -> Floats:
    """Return 12 overlapping von Mises basis functions of the hour, shape (rows, 12)."""
    angles = (hours[:, None] - np.arange(0, 24, 2)) / 24 * 2 * np.pi
    return np.asarray(np.exp(8 * (np.cos(angles) - 1)))


def encode_time_smoothly(db: Sequences) -> Floats:
    """For a kernel model: radial basis functions of the hour and of the log duration."""
    hours = encode_hours(compute_start_hours(db))
    ratios = np.log1p(compute_durations(db))[:, None] - np.arange(2, 11)
    return np.hstack([0.7 * hours, 0.5 * np.exp(-(ratios**2) / 1.28)])


def find_predecessors(db: Sequences) -> Ints:
    """The sequence that started just before each one on the same day, or -1."""
    starts = get_bounds(db)[:, 0]
    order = np.argsort(starts, kind="stable")
    same_day = np.diff(db.clock.to_days(starts[order])) == 0
    before = np.full(len(db), -1)
    before[order[1:][same_day]] = order[:-1][same_day]
    return before
