"""Read a table of vehicle, time, position along the road, and lane."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from workbench.io._extraction import extract_column, resolve_decimal
from workbench.io._files import open_source
from workbench.io._formats import _ngsim
from workbench.io._names import LENGTH_UNITS, extract_unit
from workbench.io._roles import infer_trajectory_roles
from workbench.io._source import ReadOptions, collect_roles
from workbench.io._units import resolve_time_format
from workbench.parsing._numbers import parse_numbers
from workbench.parsing._times import TimeFormat, parse_columns
from workbench.utils._clock import NO_TIME
from workbench.utils._files import PathLike
from workbench.utils._validation import check_choice, reject_rows

METRES = {"m": 1, "ft": 0.3048, "feet": 0.3048, "km": 1000}


def read_trajectories(
    path: PathLike,
    *,
    vehicle: Any = None,
    time: Any = None,
    position: Any = None,
    lane: Any = None,
    frame_rate: float | None = None,
    position_unit: str | None = None,
    lanes_from: str | None = None,
    decimal: str | None = None,
    sep: str | None = None,
    sheet: str | None = None,
    format: str | None = None,
    **spelling: Any,
) -> pd.DataFrame:
    """Read a table of vehicle trajectories.

    Parameters
    ----------
    path : path-like
        The file, which may be compressed.
    vehicle : column name, default None
        The column of vehicle identifiers; inferred if ``None``, as are the next three.
    time : column name, default None
        The column of times: datetimes, numbers or text.
    position : column name, default None
        The column of positions along the road.
    lane : column name, default None
        The column of lane numbers.
    frame_rate : float, default None
        Frames per second, for a time column that counts frames.
    position_unit : str, default None
        ``"m"``, ``"ft"`` or ``"km"``. By default, the unit in the column's name, else metres
        (feet for NGSIM).
    lanes_from : str, default None
        ``"left"`` if lanes are numbered from the overtaking side, else ``"right"``. By default
        ``"right"``, or ``"left"`` for NGSIM.
    decimal : str, default None
        The decimal mark, ``"."`` or ``","``, for numbers such as ``1,250``.
    sep : str, default None
        The separator of a delimited file; inferred if ``None``.
    sheet : str, default None
        The sheet of a workbook.
    format : str, default None
        ``"table"`` or ``"ngsim"``; detected from the columns if ``None``.
    **spelling
        ``tz``, ``unit``, ``dayfirst`` and the other time options of ``read_events``.

    Returns
    -------
    DataFrame
        Columns ``vehicle``, ``time``, ``position`` (metres) and ``lane`` (increasing leftwards).
    """
    check_choice("lanes_from", lanes_from or "right", ["right", "left"])
    check_choice("format", format or "table", ["table", "ngsim"])
    if frame_rate is not None and not frame_rate > 0:
        raise ValueError(f"frame_rate must be positive, got {frame_rate!r}.")
    given = collect_roles(vehicle=vehicle, time=time, position=position, lane=lane)
    if (source := open_source(path, ReadOptions(given, sep=sep, sheet=sheet))) is None:
        raise ValueError(f"{path} is neither a file nor a Parquet data set.")
    raw = source.read_table()
    if is_ngsim := format == "ngsim" or (format is None and _ngsim.detect_table(raw)):
        raw, fixed = _ngsim.read_table(raw, prefers_frames=frame_rate is not None)
        given, lanes_from = fixed | given, lanes_from or "left"
    roles = infer_trajectory_roles(raw, given)
    counts_frames = "frame" in raw.keys[roles["time"][0]]
    if counts_frames and frame_rate is None:
        if not is_ngsim:
            raise ValueError(
                f'{raw.path.name}: "{roles["time"][0]}" counts frames. Give frame_rate=.'
            )
        frame_rate = _ngsim.FRAME_RATE
    position_unit = position_unit or extract_unit(roles["position"][0], LENGTH_UNITS)
    position_unit = position_unit or ("ft" if is_ngsim else "m")
    check_choice("position_unit", position_unit, METRES)
    time_format = resolve_decimal(raw, TimeFormat(decimal=decimal, **spelling))
    decimal = time_format.decimal

    with raw.report_lines():
        table = pd.DataFrame(
            {role: extract_column(raw, role, names) for role, names in roles.items()}
        )
        for role, cells in table.items():
            reject_rows(
                cells.isna() | (cells == ""), f"is empty, but each row needs a {role}", cells
            )
        times = table["time"]
        if frame_rate is not None and (counts_frames or time is not None):
            times = parse_numbers(times, decimal) / frame_rate
        else:
            by_vehicle = table.rename(columns={"vehicle": "case"})
            time_format = resolve_time_format(raw, roles["time"], by_vehicle, time_format)
        parsed, clock = parse_columns({"time": times}, time_format)
        ticks = parsed["time"]
        reject_rows(ticks == NO_TIME, "is not a time", times)
        lanes = parse_numbers(table["lane"], decimal).to_numpy()
        reject_rows((lanes % 1 != 0) | (np.abs(lanes) > 999), "is not a lane number", table["lane"])
        metres = parse_numbers(table["position"], decimal).to_numpy() * METRES[position_unit]
        frame = pd.DataFrame(
            {
                "vehicle": table["vehicle"].astype("str"),
                "time": clock.to_index(ticks),
                "position": metres.astype(float),
                "lane": (lanes.max(initial=0) - lanes if lanes_from == "left" else lanes).astype(
                    int
                ),
            }
        )
        duplicated = frame.duplicated(["vehicle", "time"])
        reject_rows(duplicated, "has an earlier row with the same time", frame["vehicle"])
    return _normalize_direction(raw.path, frame)


def _normalize_direction(path: Path, frame: pd.DataFrame) -> pd.DataFrame:
    """Negate the positions if they fall with time. A standing vehicle may drift a little."""
    positions = frame.sort_values("time").groupby("vehicle")["position"]
    travelled = positions.last() - positions.first()
    up, down = travelled.index[travelled > 10], travelled.index[travelled < -10]
    if len(up) and len(down):
        raise ValueError(
            f'{path.name}: vehicles "{up[0]}" and "{down[0]}" travel in opposite directions. '
            "Keep one direction in a file."
        )
    return frame.assign(position=-frame["position"]) if len(down) else frame
