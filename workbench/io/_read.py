"""``read_events``: make a log of a file, a directory or a list of files.

Reading goes one way: detect the format, read a raw table, assign roles, parse, and build the log.
"""

import warnings
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from workbench.events._log import EventLog
from workbench.events._summary import format_names
from workbench.io._building import assign_file_cases, build_log
from workbench.io._extraction import EventFile
from workbench.io._files import list_paths, open_source, read_collection, read_source
from workbench.io._source import ReadOptions, collect_roles
from workbench.parsing._times import TimeFormat
from workbench.utils._clock import SECOND, Duration, parse_duration
from workbench.utils._files import PathLike


def read_events(
    path: PathLike | Iterable[PathLike],
    *,
    time: Any = None,
    event: Any = None,
    value: Any = None,
    end: Any = None,
    case: Any = None,
    label: Any = None,
    case_start: Any = None,
    case_end: Any = None,
    tz: Any = None,
    unit: str | None = None,
    dayfirst: bool | None = None,
    date_format: str | None = None,
    decimal: str | None = None,
    repeated: str | None = None,
    sep: str | None = None,
    sheet: str | None = None,
    step: Duration | None = None,
    format: str | None = None,
) -> EventLog:
    """Read an event log from a file in any supported format.

    Arguments are needed only where a file is ambiguous, and the error then names the one to give. A
    list of columns is joined, as in ``time=["Day", "Clock"]``. ``False`` leaves a role empty. The
    columns of a table with no header are numbered from 0.

    A duration is a number of seconds, text such as ``"5min"``, or a timedelta.

    Parameters
    ----------
    path : path-like or iterable
        A file, or a directory or list of files, each of which becomes a case. The parts of a
        Parquet data set are one table, and files of spike times one recording.
    time : column name, default None
        The column of times: datetimes, numbers or text.
    event : column name, default None
        The column of sensors or event types.
    value : column name or False, default None
        The column of states or readings.
    end : column name or False, default None
        The column of end times.
    case : column name or False, default None
        The column of cases.
    label : column name or False, default None
        The column of activity labels.
    case_start : column name or False, default None
        The column with the start of each row's case.
    case_end : column name or False, default None
        The column with the end of each row's case.
    tz : str or tzinfo, default None
        The log's time zone. Times with an offset are converted to it; others are localised.
    unit : str, default None
        The unit of numeric times: ns, us, ms, s, min, h, D, or ``"excel"`` or ``"excel1904"``
        for spreadsheet dates.
    dayfirst : bool, default None
        Whether ``03/04/2024`` is in April.
    date_format : str, default None
        A ``strptime`` format, for dates that are not recognised.
    decimal : str, default None
        The decimal mark, ``"."`` or ``","``, for numbers such as ``1,250``.
    repeated : str, default None
        ``"first"`` or ``"second"``: the occurrence of the repeated hour at the end of daylight
        saving time, where the row order does not determine it.
    sep : str, default None
        The separator of a delimited file; inferred if ``None``.
    sheet : str, default None
        The sheet of a workbook.
    step : duration, default None
        The time between the rows of a table of readings that has no times. With
        ``case=False``, each file of a list continues the one before it.
    format : str, default None
        One of table, readings, bids, boris, bupar, casas, elan, home-assistant, mit, observer,
        redd, spikes, theme and xes; detected from the content if ``None``.

    Returns
    -------
    EventLog
        The events, stably sorted by time.
    """
    roles = collect_roles(time=time, event=event, value=value, end=end, case=case, label=label)
    roles |= collect_roles(case_start=case_start, case_end=case_end)
    time_format = TimeFormat(tz, unit, dayfirst, date_format, decimal, repeated)
    options, paths = ReadOptions(roles, time_format, sep, sheet, step, format), list_paths(path)
    if (source := open_source(paths, options)) is not None:
        file = read_source(source)
        del source  # releases the file's bytes before the times are parsed
        return build_log([file])
    files, reasons = read_collection(paths, options)
    if case is not False:
        files = assign_file_cases(files)
    elif step is not None:
        files = _concatenate_parts(files, parse_duration("step", step) / SECOND)
    log = build_log(files)
    if not reasons:
        return log
    warnings.warn(f"Left out, as they hold no event log: {format_names(reasons)}", stacklevel=2)
    return replace(log, origin=(*log.origin, ("Left out", format_names(reasons))))


def _concatenate_parts(files: list[EventFile], step_seconds: float) -> list[EventFile]:
    """Start each part one step after the last row of the part before it."""
    shifted, row_count = [], 0
    for file in files:
        times = file.table["time"] + row_count * step_seconds
        shifted.append(replace(file, table=file.table.assign(time=times)))
        row_count += len(file.raw)
    return shifted
