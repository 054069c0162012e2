"""Times and durations as integer ticks. A tick is a microsecond."""

import datetime as dt
import re
from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from workbench.utils._typing import Floats, Ints

SECOND = 1_000_000
MINUTE = 60 * SECOND
HOUR = 60 * MINUTE
DAY = 24 * HOUR
TIME_UNITS = {"d": 86_400, "h": 3600, "min": 60, "s": 1}  # in seconds
NO_TIME = np.iinfo(np.int64).min  # a missing end; NumPy reads it as NaT

Duration = float | str | dt.timedelta | np.timedelta64


def parse_duration(name: str, value: Duration, *, zero: bool = False) -> int:
    """Seconds, a string such as ``"5min"`` or a timedelta, in ticks. ``zero`` allows 0.

    >>> parse_duration("gap", "5min") == parse_duration("gap", 300) == parse_duration("gap", "300")
    True
    """
    try:
        if isinstance(value, bool):
            raise TypeError
        if isinstance(value, np.timedelta64) or not isinstance(value, Real | str):
            ticks = pd.Timedelta(value) // pd.Timedelta(microseconds=1)
        elif isinstance(value, str) and pd.isna(pd.to_numeric(value, errors="coerce")):
            ticks = pd.Timedelta(re.sub(r"(?<=[\d ])d\b", "D", value)) // pd.Timedelta(
                microseconds=1
            )
        else:  # pandas would read a bare number as nanoseconds
            ticks = round(float(value) * SECOND)
        ticks = int(ticks)
    except (TypeError, ValueError, OverflowError):
        raise ValueError(
            f'{name}={value!r} is not a duration. Give seconds, a timedelta or text like "5min".'
        ) from None
    if not (0 if zero else 1) <= ticks < 2**60:
        lower_bound = "zero or more" if zero else "positive"
        raise ValueError(f"{name} must be {lower_bound} and under 30,000 years, got {value!r}.")
    return ticks


def format_seconds(*seconds: float) -> str:
    """Format a duration, or the two ends of an interval, in the unit that suits the largest.

    >>> format_seconds(0.25), format_seconds(0, 5520), format_seconds(3, 3)
    ('250 ms', '0–92 min', '3 s')
    """
    largest = max(seconds)
    unit = next((u for u, size in TIME_UNITS.items() if largest >= 2 * size), "s")
    unit = "ms" if 0 < largest < 1 else unit
    numbers = (f"{float(f'{value / TIME_UNITS.get(unit, 0.001):.3g}'):g}" for value in seconds)
    return f"{'–'.join(dict.fromkeys(numbers))} {unit}"


@dataclass(frozen=True)
class Clock:
    """What a log's ticks mean: time from the start, or, if ``dated``, from 1970.

    With a zone the ticks count from 1970 in UTC; without one they are wall-clock time.
    """

    dated: bool = False
    tz: dt.tzinfo | None = None

    def to_index(self, ticks: ArrayLike) -> Any:
        """Ticks as users see them: an index of datetimes, or of seconds."""
        ticks = np.asarray(ticks, np.int64)
        if not self.dated:
            return pd.Index(np.where(ticks == NO_TIME, np.nan, ticks / SECOND))
        times = pd.DatetimeIndex(ticks.view("M8[us]"))
        return times.tz_localize("UTC").tz_convert(self.tz) if self.tz else times

    def __str__(self) -> str:
        zone = f"datetimes in the zone {self.tz}" if self.tz else "datetimes with no zone"
        return zone if self.dated else "seconds with no dates"

    def check_compatible(self, other: "Clock", *, same_zone: bool = False) -> None:
        """Raise ``ValueError`` unless the ticks of ``other`` can be compared with this clock's."""
        same_kind = (self.dated, not self.tz) == (other.dated, not other.tz)
        if not same_kind or (same_zone and str(self.tz) != str(other.tz)):
            raise ValueError(f"The times must be of one kind: expected {self}, got {other}.")

    def to_local(self, ticks: Ints) -> Ints:
        """Wall-clock ticks, in which days and weeks can be cut by division."""
        return np.asarray(self.to_index(ticks).tz_localize(None).asi8) if self.tz else ticks

    def to_days(self, ticks: Ints) -> Ints:
        """The number of each tick's local day."""
        return self.to_local(ticks) // DAY

    def to_hours(self, ticks: Ints) -> Floats:
        """The local hour of the day, from 0 up to 24."""
        return self.to_local(ticks) % DAY / HOUR
