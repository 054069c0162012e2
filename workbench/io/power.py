"""Readings of power: REDD's directories, whose layout UK-DALE shares, and wide tables of watts."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from workbench.events._log import EventLog
from workbench.io._read import read_events
from workbench.utils._clock import Duration
from workbench.utils._files import PathLike


def read_power(
    path: PathLike | Iterable[PathLike],
    *,
    time: str | None = None,
    step: Duration | None = None,
    **spelling: Any,
) -> EventLog:
    """Read power readings. ``log.switches`` converts them to events.

    A duration is a number of seconds, text such as ``"5min"``, or a timedelta.

    Parameters
    ----------
    path : path-like or iterable
        A house's directory, a directory of houses (each becomes a case), or a table with a column
        for each appliance. Of a list of tables, each becomes a case.
    time : str, default None
        The table's column of times; inferred from its name if ``None``.
    step : duration, default None
        The time between the rows of a table of readings that has no times.
    **spelling
        ``tz``, ``unit``, ``sep``, ``sheet`` and the other arguments of ``read_events``.

    Returns
    -------
    EventLog
        Each appliance as the event, and its watts as the value.
    """
    is_directory = isinstance(path, str | os.PathLike) and Path(path).expanduser().is_dir()
    spelling.setdefault("format", "redd" if is_directory and step is None else "readings")
    return read_events(path, time=time, step=step, **spelling)
