"""``read_activities``: the labelled spans of a file, for ``log.sequences(spans=...)``."""

from dataclasses import fields, replace
from pathlib import Path
from typing import Any

import pandas as pd

from workbench.io._building import build_log
from workbench.io._extraction import LOG_ROLES
from workbench.io._files import read_source
from workbench.io._source import ReadOptions, Source, collect_roles
from workbench.parsing._times import TimeFormat, parse_columns
from workbench.utils._arrays import find_run_bounds, mark_run_starts
from workbench.utils._files import PathLike
from workbench.utils._validation import check_choice


def read_activities(
    path: PathLike,
    *,
    sep: str | None = None,
    sheet: str | None = None,
    format: str | None = None,
    **options: Any,
) -> pd.DataFrame:
    """Read the labelled spans of a file, for ``log.sequences(spans=...)``.

    The spans are an MIT file's records, the ``begin`` and ``end`` marks of CASAS text, the runs of
    one label in a labelled log, or the rows of a table of intervals.

    Parameters
    ----------
    path : path-like
        The file, which may be compressed.
    sep : str, default None
        The separator of a delimited file; inferred if ``None``.
    sheet : str, default None
        The sheet of a workbook.
    format : str, default None
        The file's format, as in ``read_events``.
    **options
        Column names and time options, as in ``read_events``.

    Returns
    -------
    DataFrame
        Columns ``start``, ``end`` and ``label``, sorted by start.
    """
    path = Path(path).expanduser()
    time_format = TimeFormat(
        **{each.name: options.pop(each.name, None) for each in fields(TimeFormat)}
    )
    for role in options:
        check_choice("argument", role, LOG_ROLES)
    roles = collect_roles(**options)
    file = read_source(Source(path, ReadOptions(roles, time_format, sep, sheet, format=format)))
    log = build_log([file])
    if file.activities is not None:
        spans: pd.DataFrame = file.activities.reset_index(drop=True)
        # The events' times come along, because they may be what settles day and month.
        starts = pd.concat([spans["start"], file.table["time"]], ignore_index=True)
        times = {"time": starts, "end": spans["end"].reindex(starts.index)}
        ticks, clock = parse_columns(times, file.time_format)
        start, end = (clock.to_index(ticks[role][: len(spans)]) for role in times)
        return spans.assign(start=start, end=end).sort_values(
            "start", kind="stable", ignore_index=True
        )
    if file.format in ("boris", "observer") and "label" not in roles:
        log = replace(log, labels=None)  # the behaviours are the activities, not their modifiers
    frame = log.to_frame()
    if log.labels is None and log.ends is None:
        raise ValueError(f"{path.name} holds neither labels nor intervals.")
    if log.labels is None:
        return frame.rename(columns={"time": "start", "event": "label"})
    frame = frame.sort_values("case", kind="stable") if "case" in frame else frame
    keys = [pd.factorize(frame[name])[0] for name in ("label", "case") if name in frame]
    first, last = find_run_bounds(mark_run_starts(*keys))
    spans = (
        frame.iloc[first].assign(end=frame["time"].array[last]).rename(columns={"time": "start"})
    )
    spans = spans.filter(["start", "end", "label", "case"]).dropna(subset="label")
    return spans.sort_values("start", kind="stable", ignore_index=True)
