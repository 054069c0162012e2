"""Elementary actions: what holds, or does not, at each instant of a window (section 2)."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from workbench.behaviour.windows import Windows
from workbench.utils._typing import Array, Bools


@dataclass(frozen=True)
class Action:
    """A condition at each instant of a window. Combine actions with ``&``, ``|`` and ``~``.

    Parameters
    ----------
    name : str
        The name that rules display.
    holds : callable
        A function from ``Windows`` to a boolean array of shape (windows, instants).
    """

    name: str
    holds: Callable[[Windows], Bools]

    def with_name(self, name: str) -> "Action":
        """Rename the action.

        Parameters
        ----------
        name : str
            The name that rules display.

        Returns
        -------
        Action
            A copy with that name.
        """
        return Action(name, self.holds)

    def __invert__(self) -> "Action":
        return Action(f"not ({self.name})", lambda w: ~self.holds(w))

    def __and__(self, other: "Action") -> "Action":
        return Action(f"({self.name} and {other.name})", lambda w: self.holds(w) & other.holds(w))

    def __or__(self, other: "Action") -> "Action":
        return Action(f"({self.name} or {other.name})", lambda w: self.holds(w) | other.holds(w))


def above(sensor: str, level: float) -> Action:
    """Test whether a sensor reads more than ``level``.

    Parameters
    ----------
    sensor : str
        The sensor's name.
    level : float
        The threshold, in the sensor's unit.

    Returns
    -------
    Action
        The condition.
    """
    return Action(f"{sensor} > {level:g}", lambda windows: windows[sensor] > level)


def below(sensor: str, level: float) -> Action:
    """Test whether a sensor reads less than ``level``.

    Parameters
    ----------
    sensor : str
        The sensor's name.
    level : float
        The threshold, in the sensor's unit.

    Returns
    -------
    Action
        The condition.
    """
    return Action(f"{sensor} < {level:g}", lambda windows: windows[sensor] < level)


def equals(sensor: str, *values: Any) -> Action:
    """Test whether a sensor reads one of the values.

    Parameters
    ----------
    sensor : str
        The sensor's name.
    *values
        The accepted readings or, in a group's windows, nodes.

    Returns
    -------
    Action
        The condition.
    """

    def match_values(windows: Windows) -> Bools:
        readings = windows[sensor]
        flat = pd.Series(readings.ravel(), dtype=readings.dtype, copy=False)
        return np.asarray(flat.isin(values)).reshape(readings.shape)

    return Action(f"{sensor} = {' or '.join(map(str, values))}", match_values)


def rises(sensor: str, by: float = 0) -> Action:
    """Test whether a sensor's reading increases.

    Parameters
    ----------
    sensor : str
        The sensor's name.
    by : float, default 0
        The change between consecutive instants that must be exceeded, in the sensor's unit.

    Returns
    -------
    Action
        The condition.
    """
    return Action(
        f"{sensor} rises{_format_amount(by)}",
        lambda windows: _compute_differences(windows[sensor]) > by,
    )


def falls(sensor: str, by: float = 0) -> Action:
    """Test whether a sensor's reading decreases.

    Parameters
    ----------
    sensor : str
        The sensor's name.
    by : float, default 0
        The change between consecutive instants that must be exceeded, in the sensor's unit.

    Returns
    -------
    Action
        The condition.
    """
    return Action(
        f"{sensor} falls{_format_amount(by)}",
        lambda windows: _compute_differences(windows[sensor]) < -by,
    )


def steady(sensor: str, within: float = 0) -> Action:
    """Test whether a sensor's reading is constant, within a tolerance.

    Parameters
    ----------
    sensor : str
        The sensor's name.
    within : float, default 0
        The maximum change between consecutive instants, in the sensor's unit.

    Returns
    -------
    Action
        The condition.
    """
    name = f"{sensor} is steady" + f" within {within:g}" * bool(within)
    return Action(name, lambda windows: np.abs(_compute_differences(windows[sensor])) <= within)


def _format_amount(amount: float) -> str:
    return f" by over {amount:g}" * bool(amount)


def _compute_differences(readings: Array) -> Array:
    """The change into each instant. The first, which has none, repeats the second's."""
    steps = np.diff(readings.astype(float), axis=1)
    return np.hstack([steps[:, :1], steps])
