"""Temporal patterns: one value for each window (section 2), and tables of them (section 3).

Sensory patterns summarise a sensor, local ones say whether an action occurs, and sequential ones
how actions follow each other.

>>> from workbench.behaviour.actions import falls, rises
>>> readings = pd.DataFrame({"time": range(5), "speed": [1.0, 2, 3, 5, 4]})
>>> patterns = [*sensory("speed", "max"), before(rises("speed"), falls("speed"))]
>>> pattern_table(Windows.cut(readings, "2s"), patterns)
   max speed  [speed rises] before [speed falls]
0        3.0                               False
1        5.0                                True
"""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from workbench.behaviour.actions import Action
from workbench.behaviour.windows import Windows
from workbench.utils._clock import SECOND
from workbench.utils._typing import Array, Bools, Floats, Ints
from workbench.utils._validation import check_choice


@dataclass(frozen=True)
class Pattern:
    """A temporal pattern: one value for each window.

    Parameters
    ----------
    name : str
        The name that rules display.
    compute : callable
        A function from ``Windows`` to one value for each window.
    """

    name: str
    compute: Callable[[Windows], Array]


SUMMARIES: dict[str, Callable[[Array], Array]] = {
    "min": lambda readings: readings.min(axis=1),
    "max": lambda readings: readings.max(axis=1),
    "mean": lambda readings: readings.mean(axis=1),
    "deviation": lambda readings: readings.std(axis=1),
    "first": lambda readings: readings[:, 0],
    "last": lambda readings: readings[:, -1],
    "change": lambda readings: readings[:, -1].astype(float) - readings[:, 0],
}
DERIVATIVES = {"slope": 1, "curvature": 2}  # of a least-squares fit, in units a second


def sensory(sensor: str, *summaries: str) -> list[Pattern]:
    """Create patterns that summarise a sensor's readings.

    Parameters
    ----------
    sensor : str
        The sensor's name.
    *summaries : str
        Any of min, max, mean, deviation, first, last, change, slope and curvature. By default all
        but the last two.

    Returns
    -------
    list of Pattern
        One for each summary.
    """
    for summary in summaries:
        check_choice("summary", summary, [*SUMMARIES, *DERIVATIVES])
    return [
        Pattern(f"{s} {sensor}", partial(summarize_sensor, sensor, s))
        for s in summaries or SUMMARIES
    ]


def summarize_sensor(sensor: str, summary: str, windows: Windows) -> Array:
    """One sensory pattern's values."""
    readings = windows[sensor]
    if readings.dtype.kind not in "biuf" and summary not in ("first", "last"):
        raise ValueError(f'"{sensor}" does not hold numbers, so it has no {summary}. Use equals().')
    if summary in SUMMARIES:
        return SUMMARIES[summary](readings)
    order = DERIVATIVES[summary]
    if readings.shape[1] <= order:
        raise ValueError(f"A {summary} needs {order + 1} instants a window. Use longer windows.")
    seconds = np.linspace(-0.5, 0.5, readings.shape[1]) * windows.length / SECOND
    weights: Floats = np.linalg.pinv(np.vander(seconds, order + 1))[0] * math.factorial(order)
    return np.asarray(readings @ weights)


def _build_local_pattern(action: Action, words: str, reduce: Callable[[Bools], Any]) -> Pattern:
    return Pattern(f"[{action.name}] {words}", lambda windows: reduce(action.holds(windows)))


def occurs(action: Action) -> Pattern:
    """Test whether an action holds at some instant.

    Parameters
    ----------
    action : Action
        The action to test.

    Returns
    -------
    Pattern
        A local pattern.
    """
    return _build_local_pattern(action, "at some time", lambda holds: holds.any(axis=1))


def never(action: Action) -> Pattern:
    """Test whether an action holds at no instant.

    Parameters
    ----------
    action : Action
        The action to test.

    Returns
    -------
    Pattern
        A local pattern.
    """
    return _build_local_pattern(action, "never", lambda holds: ~holds.any(axis=1))


def mostly(action: Action) -> Pattern:
    """Test whether an action holds at more than half of the instants.

    Parameters
    ----------
    action : Action
        The action to test.

    Returns
    -------
    Pattern
        A local pattern.
    """
    return _build_local_pattern(action, "mostly", lambda holds: holds.mean(axis=1) > 0.5)


def at_start(action: Action) -> Pattern:
    """Test whether an action holds at the first instant.

    Parameters
    ----------
    action : Action
        The action to test.

    Returns
    -------
    Pattern
        A local pattern.
    """
    return _build_local_pattern(action, "at the start", SUMMARIES["first"])


def at_end(action: Action) -> Pattern:
    """Test whether an action holds at the last instant.

    Parameters
    ----------
    action : Action
        The action to test.

    Returns
    -------
    Pattern
        A local pattern.
    """
    return _build_local_pattern(action, "at the end", SUMMARIES["last"])


def throughout(action: Action) -> Pattern:
    """Test whether an action holds at every instant.

    Parameters
    ----------
    action : Action
        The action to test.

    Returns
    -------
    Pattern
        A sequential pattern.
    """
    return _build_local_pattern(action, "throughout", lambda holds: holds.all(axis=1))


def before(first: Action, second: Action) -> Pattern:
    """Test whether both actions occur, and ``first`` begins before ``second``.

    Parameters
    ----------
    first : Action
        The earlier action.
    second : Action
        The later action.

    Returns
    -------
    Pattern
        A sequential pattern.
    """

    def compute_values(windows: Windows) -> Array:
        one, other = first.holds(windows), second.holds(windows)
        return np.asarray(one.any(axis=1) & (one.argmax(axis=1) < other.argmax(axis=1)))

    return Pattern(f"[{first.name}] before [{second.name}]", compute_values)


def after(second: Action, first: Action) -> Pattern:
    """Test whether ``second`` holds at some instant later than one of ``first``.

    Parameters
    ----------
    second : Action
        The later action.
    first : Action
        The earlier action.

    Returns
    -------
    Pattern
        A sequential pattern.
    """

    def compute_values(windows: Windows) -> Array:
        begun = np.logical_or.accumulate(first.holds(windows), axis=1)
        return np.asarray((begun[:, :-1] & second.holds(windows)[:, 1:]).any(axis=1))

    return Pattern(f"[{second.name}] after [{first.name}]", compute_values)


def pattern_table(windows: Windows, patterns: Iterable[Pattern]) -> pd.DataFrame:
    """Evaluate patterns in windows.

    Parameters
    ----------
    windows : Windows
        The time windows.
    patterns : iterable
        The temporal patterns.

    Returns
    -------
    DataFrame
        One row for each window, and one column for each pattern.
    """
    columns: dict[str, Array] = {}
    for pattern in dict.fromkeys(patterns):
        if not isinstance(pattern, Pattern):
            raise TypeError(f"{pattern!r} is not a pattern. Wrap an action, as in occurs(action).")
        values = np.asarray(pattern.compute(windows))
        if values.shape != (len(windows),):
            raise ValueError(f'"{pattern.name}" must give one value for each window.')
        if pattern.name in columns and not pd.Index(values).equals(pd.Index(columns[pattern.name])):
            raise ValueError(f'Two different patterns are named "{pattern.name}". Rename one.')
        columns[pattern.name] = values
    return pd.DataFrame(columns, index=range(len(windows)))


def sequence_table(table: pd.DataFrame, sequences: Ints) -> pd.DataFrame:
    """Flatten a numeric pattern table for an ordinary classifier.

    Parameters
    ----------
    table : DataFrame
        One row for each window.
    sequences : ndarray of shape (sequences, length)
        Window indices, from ``Windows.sequences``.

    Returns
    -------
    DataFrame
        One row for each sequence, with each pattern's value in every window, its minimum and its
        maximum.
    """
    columns: dict[str, Array] = {}
    for name, column in table.items():
        values = column.to_numpy()[sequences]
        columns |= {f"{name} in window {k}": each for k, each in enumerate(values.T, 1)}
        columns |= {f"least {name}": values.min(axis=1), f"greatest {name}": values.max(axis=1)}
    return pd.DataFrame(columns)
