"""Time windows over the readings of several objects (Bazan, Peters and Skowron 2005, section 2).

Windows start at whole multiples of the step, so those of different objects line up.
"""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd

from workbench.parsing._times import parse_times
from workbench.roughsets.approximations import indiscernibility
from workbench.utils._arrays import (
    compute_segment_ids,
    concatenate_ranges,
    find_run_bounds,
    mark_run_starts,
)
from workbench.utils._clock import NO_TIME, SECOND, Clock, Duration, parse_duration
from workbench.utils._typing import Array, Bools, Ints
from workbench.utils._validation import RowError, check_choice, check_count, reject_rows


@dataclass(frozen=True, repr=False)
class Windows:
    """Time windows of sensor readings. Create them with ``Windows.cut``.

    ``windows["speed"]`` is an array of shape (windows, instants).

    Parameters
    ----------
    sensors : dict
        An array of shape (windows, instants) for each sensor.
    objects : DataFrame
        The object of each window.
    slots : ndarray of shape (windows,)
        Each window's start, as a multiple of ``step``.
    length : int
        The duration of a window, in microseconds.
    step : int
        The time between window starts, in microseconds.
    clock : Clock
        The origin and time zone of the times.
    """

    sensors: dict[str, Array]
    objects: pd.DataFrame
    slots: Ints
    length: int
    step: int
    clock: Clock

    @classmethod
    def cut(
        cls,
        frame: pd.DataFrame,
        length: Duration,
        step: Duration | None = None,
        *,
        by: str | None = None,
        time: str = "time",
        every: Duration | None = None,
        max_gap: Duration | None = None,
    ) -> Self:
        """Cut a table of readings into windows.

        Floats are interpolated, and other values hold until the next row.

        A duration is a number of seconds, text such as ``"5min"``, or a timedelta.

        Parameters
        ----------
        frame : DataFrame
            One row for each object and time. The other columns are sensors.
        length : duration
            The duration of a window.
        step : duration, default None
            The time between window starts; by default ``length``.
        by : str, default None
            The column of objects.
        time : str, default "time"
            The column of times.
        every : duration, default None
            The sampling interval, ends included; by default the table's median interval.
        max_gap : duration, default None
            No window spans a longer gap; by default ``length``.

        Returns
        -------
        Windows
            The windows.
        """
        keys = [] if by is None else [by]
        for name in [*keys, time]:
            check_choice("column", name, frame.columns)
        span = parse_duration("length", length)
        stride = span if step is None else parse_duration("step", step)
        max_gap_ticks = span if max_gap is None else parse_duration("max_gap", max_gap)
        order, ticks, new_object, clock = _sort_readings(frame, keys, time)
        gaps = np.diff(ticks, prepend=ticks[:1])
        median_gap = np.median(gaps[~new_object]) if not new_object.all() else span
        if median_gap > max_gap_ticks:
            raise ValueError(
                f"Readings are {median_gap / SECOND:g} s apart, too far for windows of "
                f"{span / SECOND:g} s. Raise length or max_gap, or check the unit of time."
            )
        interval = median_gap if every is None else parse_duration("every", every)
        instants = np.linspace(0, span, max(2, round(span / interval) + 1)).round().astype(np.int64)

        first, last = find_run_bounds(new_object | (gaps > max_gap_ticks))
        first_slots = -(-ticks[first] // stride)
        counts = ((ticks[last] - span) // stride - first_slots + 1).clip(0)
        slots, origin = concatenate_ranges(first_slots, counts), first[compute_segment_ids(counts)]
        # All objects are laid end to end on one time line, so that one search serves them all.
        line = np.cumsum(np.where(new_object, 1, gaps))
        sample_times = (line[origin] + slots * stride - ticks[origin])[:, None] + instants
        held = np.searchsorted(line, sample_times, "right") - 1
        sensors: dict[Any, Array] = {
            name: np.interp(sample_times, line, column.to_numpy(float, na_value=np.nan))
            if column.dtype.kind == "f" and len(column)
            else column.to_numpy()[held]
            for name, column in frame.drop(columns=[*keys, time]).iloc[order].items()
        }
        objects = frame[keys].iloc[order[origin]].reset_index(drop=True)
        return cls(sensors, objects, slots, span, stride, clock)

    def __len__(self) -> int:
        return len(self.slots)

    def __repr__(self) -> str:
        names = ", ".join(map(str, self.sensors))
        return f"{len(self):,} windows of {self.length / SECOND:g} s over {names}"

    def __getitem__(self, sensor: str) -> Array:
        check_choice("sensor", sensor, self.sensors)
        return self.sensors[sensor]

    def take_rows(self, rows: Array) -> Self:
        """Select windows by index.

        Parameters
        ----------
        rows : ndarray or slice
            Row indices or a mask, which must keep the times sorted.

        Returns
        -------
        Windows
            The selected windows.
        """
        return replace(
            self,
            sensors={name: values[rows] for name, values in self.sensors.items()},
            objects=self.objects.iloc[rows].reset_index(drop=True),
            slots=self.slots[rows],
        )

    def to_frame(self) -> pd.DataFrame:
        """List the windows.

        Returns
        -------
        DataFrame
            Each window's object, ``start`` and ``end``.
        """
        starts = self.slots * self.step
        show = self.clock.to_index
        return self.objects.assign(start=show(starts), end=show(starts + self.length))

    def find_rows(self, objects: pd.DataFrame, slots: Ints) -> Ints:
        """Find the windows of given objects and slots.

        Parameters
        ----------
        objects : DataFrame
            The object of each window.
        slots : ndarray of shape (windows,)
            Each window's start, as a multiple of ``step``.

        Returns
        -------
        ndarray of int
            The indices, or -1 where there is no such window.
        """
        own, asked = (
            pd.MultiIndex.from_arrays([*(names for _, names in whose.items()), when])
            for whose, when in ((self.objects, self.slots), (objects, slots))
        )
        return np.asarray(own.get_indexer(asked))

    def find_tracks(self) -> tuple[Ints, Ints]:
        """Find each run of one object's consecutive windows.

        Returns
        -------
        tuple of ndarray
            The first and the last index of each run.
        """
        drift = self.slots - np.arange(len(self))
        return find_run_bounds(mark_run_starts(indiscernibility(self.objects), drift))

    def sequences(self, length: int, step: int = 1) -> Ints:
        """List sequences of consecutive windows.

        Parameters
        ----------
        length : int
            The number of consecutive windows in a sequence.
        step : int, default 1
            The number of windows between sequence starts.

        Returns
        -------
        ndarray of shape (sequences, length)
            The window indices.
        """
        first, last = self.find_tracks()
        available = last.repeat(last - first + 1) - np.arange(len(self)) + 1
        due = self.slots % check_count("step", step) == 0
        starts = np.flatnonzero(due & (available >= check_count("length", length)))
        return starts[:, None] + np.arange(length)


def _sort_readings(frame: Any, keys: list[str], time: str) -> tuple[Ints, Ints, Bools, Clock]:
    """The rows by object and time, their ticks, where each object begins, and the clock."""
    ticks, clock = parse_times(frame[time])
    blank = (ticks == NO_TIME) | frame[keys].isna().any(axis=1).to_numpy()
    reject_rows(blank, f"{' or '.join([*keys, time])} is missing")
    objects = indiscernibility(frame, keys)
    order = np.lexsort((ticks, objects))
    repeated = ~mark_run_starts(objects[order], ticks[order])
    if repeated.any():
        cause = "its object has another row at the same time. Drop one, or name objects with by="
        raise RowError(int(order[repeated.argmax()]), cause)
    return order, ticks[order], mark_run_starts(objects[order]), clock
