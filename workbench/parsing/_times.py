"""Read columns of times, whether datetimes, numbers or text, into ticks and a clock."""

import datetime as dt
import re
import zoneinfo
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from workbench.parsing._columns import decode_categorical
from workbench.parsing._dates import is_time_text, parse_dates, parse_iso
from workbench.parsing._numbers import parse_numbers
from workbench.parsing._values import mask_missing
from workbench.utils._arrays import find_run_bounds, mark_run_starts
from workbench.utils._clock import DAY, HOUR, MINUTE, NO_TIME, SECOND, Clock
from workbench.utils._typing import Array, Ints
from workbench.utils._validation import RowError, check_choice, make_name_error, reject_rows

UNITS = {"ns": 0.001, "us": 1, "ms": 1000, "s": SECOND, "min": MINUTE, "h": HOUR, "D": DAY}
MIN_UNIX_SECONDS = 10**9  # seconds: the first number with ten digits
EXCEL_1970 = {"excel": 25_569, "excel1904": 24_107}  # days from a spreadsheet's day 0
CHOICES: dict[str, list[Any]] = {
    "unit": [*UNITS, *EXCEL_1970],
    "dayfirst": [True, False],
    "decimal": [".", ","],
    "repeated": ["first", "second"],
}


@dataclass(frozen=True)
class TimeFormat:
    """How times are written. ``EventLog.from_frame`` describes the fields."""

    tz: Any = None
    unit: str | None = None
    dayfirst: bool | None = None
    date_format: str | None = None
    decimal: str | None = None
    repeated: str | None = None

    def __post_init__(self) -> None:
        for name, allowed in CHOICES.items():
            if getattr(self, name) is not None:
                check_choice(name, getattr(self, name), allowed)


def parse_times(column: Any, **time_format: Any) -> tuple[Ints, Clock]:
    """Ticks, with ``NO_TIME`` for an empty cell, and their clock."""
    parsed, clock = parse_columns({"time": pd.Series(column)}, TimeFormat(**time_format))
    return parsed["time"], clock


def parse_columns(
    columns: dict[str, Any], time_format: TimeFormat, cases: Array | None = None
) -> tuple[dict[str, Ints], Clock]:
    """``time`` and other columns, read as one so that they agree on unit and order of dates."""
    rows, zone = len(columns["time"]), find_zone(time_format.tz)
    filled = {k: column for k, column in columns.items() if k == "time" or column.notna().any()}
    try:
        wall, offsets, clock = _parse_column(
            pd.concat(filled.values(), ignore_index=True), time_format
        )
    except RowError as error:
        raise RowError(error.row % rows, error.cause) from None
    if zone is not None and clock.dated:
        clock = Clock(True, zone)
    parsed = {name: np.full(rows, NO_TIME) for name in columns if name not in filled}
    for index, name in enumerate(filled):
        part = slice(index * rows, (index + 1) * rows)
        parsed[name] = wall[part]
        if offsets is not None and clock.tz is not None:
            local = offsets[part] == NO_TIME
            parsed[name] = np.where(local, NO_TIME, wall[part] - offsets[part])
            if (local := local & (wall[part] != NO_TIME)).any():
                starts = parsed["time"] if name == "end" else None
                naive = np.where(local, wall[part], NO_TIME)
                localized = localize_ticks(naive, clock.tz, time_format.repeated, cases, starts)
                parsed[name][local] = localized[local]
    return parsed, clock


def convert_to_ticks(clock: Clock, column: Any) -> Ints:
    """Times that a user gives for an existing log. Those with no zone are in the log's."""
    times = pd.Series(column)
    if not clock.dated and times.dtype.kind in "iuf":
        return _scale_to_ticks(times, SECOND)
    ticks, parsed_clock = parse_times(times, tz=clock.tz)
    if (ticks != NO_TIME).any():
        clock.check_compatible(parsed_clock)
    return ticks


def _parse_column(times: Any, time_format: TimeFormat) -> tuple[Ints, Ints | None, Clock]:
    """Ticks and their clock, and offsets from UTC if the ticks have yet to be placed in a zone.

    An offset is ``NO_TIME`` where a cell gives only the local time.
    """
    times, offsets = decode_categorical(times).infer_objects(), None
    if times.dtype.kind != "M" and times.isna().all():
        return np.full(len(times), NO_TIME), None, Clock()
    if times.dtype.kind not in "iufmM" or (time_format.date_format and times.dtype.kind in "iu"):
        times, offsets = _parse_text(times.astype("str"), time_format)
    if times.dtype.kind in "iuf":
        if time_format.unit not in EXCEL_1970:
            ticks, clock = _convert_numbers(times, time_format.unit, find_zone(time_format.tz))
            return ticks, None, clock
        days = times - EXCEL_1970[str(time_format.unit)]
        times = pd.Series(_scale_to_ticks(days, DAY).view("M8[us]")).dt.round("ms")
    if times.dtype.kind == "m":
        return pd.TimedeltaIndex(times).as_unit("us").asi8, None, Clock()
    moments = pd.DatetimeIndex(times if times.dt.unit == "us" else times.dt.as_unit("us"))
    if moments.tz or (offsets is None and time_format.tz is None):
        return moments.asi8, None, Clock(True, moments.tz)
    if offsets is None:
        return moments.asi8, np.full(len(times), NO_TIME), Clock(True)
    if time_format.tz is None:
        cause = "has no offset from UTC, but other rows do. Give tz=."
        reject_rows(times.notna() & offsets.isna(), cause, times)
    shared = offsets.min() if offsets.min() == offsets.max() else dt.timedelta(0)
    zone = dt.timezone(pd.Timedelta(shared).to_pytimedelta()) if shared else dt.UTC
    return moments.asi8, offsets.to_numpy().view(np.int64), Clock(True, zone)


def _parse_text(text: Any, time_format: TimeFormat) -> tuple[Any, Any]:
    """Numbers, datetimes or timedeltas, whichever most of the first cells are; and any offsets."""
    if not time_format.date_format and (times := parse_iso(text)) is not None:
        return times, None
    text = text.str.strip()
    text = text.mask(mask_missing(text))
    if time_format.date_format:
        zoned = "%z" in time_format.date_format
        times = pd.to_datetime(text, format=time_format.date_format, errors="coerce", utc=zoned)
        reject_rows(text.notna() & times.isna(), f"does not fit {time_format.date_format}", text)
        return times, None
    if (zone := find_zone(time_format.tz)) is not None:
        text = _replace_abbreviations(text, zone)
    first = text.iloc[np.flatnonzero(text.notna())[:9]].tolist()
    dates = sum(map(is_time_text, first))
    numbers = (
        sum(bool(re.match(r"[+-]?[.,]?\d[^:/a-df-zA-DF-Z]*$", cell)) for cell in first) - dates
    )
    compact = all(re.fullmatch(r"(19|20)\d{12}", cell) for cell in first) and not time_format.unit
    if not first or (numbers > dates and not compact):
        return parse_numbers(text, time_format.decimal), None
    if (times := parse_iso(text)) is not None:
        return times, None
    return parse_dates(text, time_format.dayfirst, time_format.unit)


def _replace_abbreviations(text: Any, zone: dt.tzinfo) -> Any:
    """Replace the zone's names for its winter and summer time, such as ``CET``, by offsets."""
    for moment in (dt.datetime(2024, month, 1, tzinfo=zone) for month in (1, 7)):
        if (name := f" {moment:%Z}").endswith("T") and text.str.endswith(name).any():
            text = text.str.replace(f"{name}$", f"{moment:%z}", regex=True)
    return text


def _scale_to_ticks(numbers: Any, ticks_per_unit: float) -> Ints:
    largest = 2**60 / ticks_per_unit
    reject_rows(
        ((numbers > largest) | (numbers < -largest)).fillna(False),
        "is too large for a time; check unit=",
        numbers,
    )
    known = numbers.fillna(0).to_numpy()
    ticks: Ints = (np.floor(known) if known.dtype.kind == "f" else known).astype(np.int64)
    if ticks_per_unit < 1:
        ticks //= round(1 / ticks_per_unit)
    elif known.dtype.kind == "f":  # the fraction is scaled apart, so large numbers keep every digit
        ticks = ticks * int(ticks_per_unit) + np.rint((known - ticks) * ticks_per_unit).astype(int)
    else:
        ticks *= int(ticks_per_unit)
    ticks[numbers.isna().to_numpy()] = NO_TIME
    return ticks


def _convert_numbers(numbers: Any, unit: str | None, zone: dt.tzinfo | None) -> tuple[Ints, Clock]:
    low, high = float(numbers.min()), float(numbers.max())
    if unit is None and high >= MIN_UNIX_SECONDS:
        for unit in ("s", "ms", "us", "ns"):
            minimum = MIN_UNIX_SECONDS * round(SECOND / UNITS[unit])
            if minimum <= low <= high < 10 * minimum:
                break
        else:
            raise ValueError(
                f"Times from {low:.15g} to {high:.15g} have no clear unit. "
                "Give unit=, or date_format= if they are dates."
            )
    scale = UNITS[unit or "s"]
    dated = low * scale >= MIN_UNIX_SECONDS * SECOND or (zone is not None and unit is not None)
    return _scale_to_ticks(numbers, scale), Clock(dated, (zone or dt.UTC) if dated else None)


class RowRangeError(RowError):
    """The rows from ``row`` to ``last`` are wrong together."""

    def __init__(self, row: int, last: int, cause: str) -> None:
        super().__init__(row, cause)
        self.last, self.args = last, (row, last, cause)

    def __str__(self) -> str:
        return f"row {self.row} to row {self.last}: {self.cause}"


def find_zone(tz: Any) -> dt.tzinfo | None:
    """A zone from its name. A zone, or ``None``, stays as it is."""
    if tz is None or isinstance(tz, dt.tzinfo):
        return tz
    try:
        zone: dt.tzinfo = pd.Timestamp(0, tz=str(tz)).tz or zoneinfo.ZoneInfo(str(tz))
    except (KeyError, ValueError, OSError):
        raise make_name_error("time zone", tz, sorted(zoneinfo.available_timezones())) from None
    return zone


def localize_ticks(
    wall: Ints, zone: dt.tzinfo, repeated: str | None, cases: Array | None, starts: Ints | None
) -> Ints:
    """Ticks in UTC. ``starts``, if these times are ends, holds what each must not precede.

    In the hour that repeats, the one step back in otherwise ordered rows marks the change. Where
    there is none, ``repeated`` picks the ``"first"`` or the ``"second"`` pass.
    """
    times = pd.DatetimeIndex(wall.view("M8[us]"))
    first, second = (
        times.tz_localize(zone, ambiguous=np.full(len(wall), dst), nonexistent="NaT").asi8
        for dst in (True, False)
    )
    skipped = (wall != NO_TIME) & (first == NO_TIME)
    reject_rows(skipped, f"does not exist in {zone}: clocks went forward", pd.Series(times))
    ticks: Ints = np.minimum(first, second)
    later = np.maximum(first, second)
    if starts is not None:
        ticks = np.where(ticks < starts, later, ticks)
    ambiguous = np.flatnonzero(ticks != later)
    keys = [ambiguous - np.arange(len(ambiguous)), times[ambiguous].year.to_numpy()]
    keys += [] if cases is None else [cases[ambiguous]]
    for low, high in zip(
        *(ambiguous[side] for side in find_run_bounds(mark_run_starts(*keys))), strict=True
    ):
        change = _find_transition(wall, low, high, cases)
        if change is None and repeated is not None:
            change = low if repeated == "second" else high + 1
        if change is None:
            cause = (
                f'"{times[low]}" occurs twice in {zone}, and the order of the rows does not say '
                'which is meant. Give repeated="first" or repeated="second".'
            )
            raise RowRangeError(low, high, cause) if high > low else RowError(low, cause)
        ticks[change : high + 1] = later[change : high + 1]
    return ticks


def _find_transition(wall: Ints, low: int, high: int, cases: Array | None) -> int | None:
    """The row at which the second pass begins, if the rows run forward but for one step back."""
    around = np.arange(max(low - 1, 0), min(high + 2, len(wall)))
    around = around[wall[around] != NO_TIME]
    if cases is not None:
        around = around[cases[around] == cases[low]]
    back = around[1:][np.diff(wall[around]) < 0]
    return int(back[0]) if len(back) == 1 and low < back[0] <= high else None
