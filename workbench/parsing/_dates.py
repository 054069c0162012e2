"""Read dates and clock times from text, in whichever way they are formatted.

ISO text goes straight through Arrow. Other text is split into a date, a clock time and an offset.
A log has few distinct dates, so each is tried in every format, and one order of day and month
must fit them all.
"""

import datetime as dt
import re
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import compute as pc

from workbench.utils._clock import HOUR, MINUTE, NO_TIME, SECOND
from workbench.utils._typing import Ints
from workbench.utils._validation import reject_rows

_WEEKDAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? +)?"
_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
_DAY = r"\d\d?(?:st|nd|rd|th)?"
DATE = (
    rf"{_WEEKDAY}(?:\d{{1,4}}[-/.] ?\d\d?[-/.] ?\d{{1,4}}"
    rf"|(?:{_DAY}|\d{{4}})[-/. ]*{_MONTH}[-/., ]*\d{{1,4}}|{_MONTH}[-/. ]+{_DAY}[-/, ]+\d{{2,4}})"
)
CLOCK = r"\d{1,4}:\d\d?(?::\d\d?)?(?:[.,]\d+)?(?: ?[ap]\.?m\.?)?"
OFFSET = r"(?:z|utc|gmt|(?:utc|gmt)?[+-]\d\d?(?::?\d\d)?)"
_TIME = re.compile(
    rf"(?:{DATE}|{CLOCK}|(?:{DATE}|\d{{8}})(?:t|,? +|_){CLOCK}|\d{{8}}t\d{{4,6}}(?:\.\d+)?)"
    rf"(?: ?{OFFSET}| [a-z][a-z]?[sde]t)?",
    re.IGNORECASE,
)
_PARTS = (
    r"(?i)^(?:(?P<date>[^:]*?\d)(?:t|,? +|_|$))?"
    r"(?:(?P<h>\d{1,4}):(?P<m>[0-5]?\d)(?::(?P<s>[0-5]?\d))?(?:[.,](?P<part>\d+))?"
    rf" ?(?:(?P<half>[ap])\.?m\.?)? ?(?P<offset>{OFFSET})?)?$"
)
_MONTH_NAME_FORMATS = [
    f"{a} {year}" for a in ("%d %b", "%d %B", "%b %d", "%B %d") for year in ("%Y", "%y")
]
_UNAMBIGUOUS_FORMATS = ["%Y %m %d", *_MONTH_NAME_FORMATS, "%Y %b %d"]
# by dayfirst
_FORMATS_BY_DAYFIRST = {
    True: ["%d %m %Y", "%d %m %y"],
    False: ["%m %d %Y", "%m %d %y"],
}


def is_time_text(cell: str) -> bool:
    """Whether text has the shape of a date, a clock time or both, valid or not."""
    return bool(_TIME.fullmatch(cell))


def parse_dates(text: Any, dayfirst: bool | None, unit: str | None) -> tuple[Any, Any]:
    """Wall-clock datetimes, or timedeltas if no cell has a date; and offsets from UTC or ``None``.

    ``unit`` is that of the first field of a time such as ``10:05`` with no date.
    """
    compact = r"^(\d{4})(\d\d)(\d\d)T?(\d\d)(\d\d)(\d\d)"
    normalized = (
        text.str.replace(compact, r"\1-\2-\3 \4:\5:\6", regex=True)
        if re.match(compact, _get_first_text(text))
        else text
    )
    found = pa.table({"": pc.extract_regex(pa.array(normalized), _PARTS)}).flatten()
    parts = found.to_pandas().rename(columns=lambda name: name.lstrip("."))
    given, dated = text.notna(), parts["date"].fillna("") != ""
    unparsed = given & parts["date"].isna()
    if unparsed.any() and re.search(r"\d ?[A-Z]{2,3}T$", text[unparsed].iloc[0]):
        reject_rows(
            unparsed,
            "is not a date: a zone's letters are ambiguous. Give the zone that uses them as tz=.",
            text,
        )
    hint = " in a known format. Give date_format=." if unparsed[given].all() else ""
    reject_rows(unparsed, f"is not a date{hint}", text)
    parts = parts.fillna("")
    if not dated.any():
        return pd.Series(_parse_undated_times(parts, text, unit).view("m8[us]")).where(given), None
    days = _parse_days(parts["date"], text, dayfirst)
    clock = _parse_clock(parts, text)
    reject_rows(
        (clock > 24 * HOUR) | ((parts["s"] == "") & (parts["part"] != "")), "is not a date", text
    )
    return days + clock.view("m8[us]"), _parse_offsets(parts["offset"], text)


def _get_first_text(text: Any) -> str:
    return next((cell for cell in text if isinstance(cell, str)), "")


def parse_iso(text: Any) -> Any:
    """Datetimes, with the offset that all share or else in UTC; ``None`` unless all are ISO."""
    cells, first = pa.table({"": pa.array(text)})[0], _get_first_text(text)
    if re.match(r"\d{4}/", first):
        cells = pc.replace_substring(cells, "/", "-")
    elif not re.match(r"\d{4}-", first):
        return None
    zoned = re.search(r":\d\d(?:\.\d+)?(Z|[+-]\d\d:\d\d)$", first)
    kind = pa.timestamp("us", "UTC" if zoned else None)
    try:
        with ThreadPoolExecutor(pa.cpu_count()) as pool:
            chunks = pool.map(lambda chunk: chunk.cast(kind), cells.chunks)
            times = pa.chunked_array(list(chunks), kind).to_pandas()
    except pa.ArrowInvalid:
        return None
    if zoned and pc.all(pc.ends_with(cells, zoned[1])).as_py():
        return times.dt.tz_convert(dt.datetime.strptime(zoned[1], "%z").tzinfo)
    return times.dt.tz_convert(dt.UTC) if zoned else times


def _parse_integers(digits: Any) -> Ints:
    return np.asarray(pc.utf8_lpad(pa.array(digits), 1, "0").cast(pa.int64()))


def _parse_clock(parts: Any, text: Any) -> Ints:
    hours, half = _parse_integers(parts["h"]), parts["half"].str.lower()
    if (twelve := (half != "").to_numpy()).any():
        reject_rows(twelve & (hours > 12), "is not a time on a 12-hour clock", text)
        hours = np.where(twelve, hours % 12 + 12 * (half == "p").to_numpy(), hours)
    micros = _parse_integers(parts["part"].str.slice(0, 6).str.pad(6, "right", "0"))
    return (
        hours * HOUR
        + _parse_integers(parts["m"]) * MINUTE
        + _parse_integers(parts["s"]) * SECOND
        + micros
    )


def _parse_undated_times(parts: Any, text: Any, unit: str | None) -> Ints:
    """Times with no date. ``10:05.5`` is minutes and seconds; ``10:05`` may be either."""
    ticks = _parse_clock(parts, text)
    short = (parts["h"] != "") & (parts["s"] == "") & (parts["half"] == "")
    if unit != "h" and short.any():
        if unit != "min" and not (parts["part"][short] != "").any():
            advice = 'Give unit="h" for hours and minutes, or unit="min" for minutes and seconds.'
            reject_rows(short, f"can be read two ways. {advice}", text)
        ticks = np.where(short, ticks // MINUTE * SECOND + ticks % MINUTE, ticks)
    return ticks


def _parse_days(dates: Any, text: Any, dayfirst: bool | None) -> Any:
    codes, uniques = pd.factorize(dates)
    words = pd.Series(uniques, dtype=object).str.lower().str.replace(f"^{_WEEKDAY}", "", regex=True)
    words = words.str.replace(r"^(\d{4})(\d\d)(\d\d)$", r"\1 \2 \3", regex=True)
    words = words.str.replace(r"(?<=\d)(st|nd|rd|th)|(?<=sep)t\b", "", regex=True)
    words = words.str.findall(r"\d+|[^\W\d]+").str.join(" ")
    unambiguous = _parse_with_formats(words, _UNAMBIGUOUS_FORMATS)
    orders = list(_FORMATS_BY_DAYFIRST) if dayfirst is None else [bool(dayfirst)]
    readings = [
        unambiguous.fillna(_parse_with_formats(words, _FORMATS_BY_DAYFIRST[order]))
        for order in orders
    ]
    best, *others = sorted(readings, key=lambda days: days.isna().sum())
    unparsed = text.notna() & best.isna().to_numpy()[codes]
    either = _FORMATS_BY_DAYFIRST[True] + _FORMATS_BY_DAYFIRST[False]
    if unparsed.any() and _parse_with_formats(words, either).notna().iloc[codes[unparsed.argmax()]]:
        reject_rows(unparsed, "is not a date: its day and month are the other way round", text)
    reject_rows(unparsed, "is not a date", text)
    if others and others[0].count() == best.count():
        differ = (best.notna() & (best != others[0])).to_numpy()[codes]
        reject_rows(differ, "can be read two ways. Give dayfirst=True or dayfirst=False.", text)
    year_first = unambiguous.fillna(_parse_with_formats(words, ["%y %m %d"]))
    if (
        dayfirst is None
        and year_first.count() == best.count()
        and _compute_span(year_first) < _compute_span(best)
    ):
        order = next(order for order, days in zip(orders, readings, strict=True) if days is best)
        advice = (
            f'Give a format such as date_format="%y-%m-%d %H:%M:%S" if so, or dayfirst={order}.'
        )
        reject_rows(
            unambiguous.isna().to_numpy()[codes] & text.notna(),
            f"may start with its year. {advice}",
            text,
        )
    return pd.Series(best.to_numpy()[codes])


def _compute_span(days: Any) -> Any:
    return days.max() - days.min()


def _parse_with_formats(words: Any, formats: list[str]) -> Any:
    days = pd.Series(pd.NaT, words.index, "M8[us]")
    for date_format in formats:
        if (rest := days.isna() & (words != "")).any():
            days[rest] = pd.to_datetime(words[rest], format=date_format, errors="coerce")
    return days


def _parse_offsets(normalized: Any, text: Any) -> Any:
    """Each cell's offset from UTC, or ``None`` if none has one."""
    codes, uniques = pd.factorize(normalized)
    ticks = np.full(len(uniques), NO_TIME)
    for code, offset in enumerate(uniques):
        if parts := re.fullmatch(r"(?i)z|utc|gmt|(?:utc|gmt)?([+-])(\d\d?):?(\d\d)?", offset):
            size = dt.timedelta(hours=int(parts[2] or 0), minutes=int(parts[3] or 0))
            reject_rows((codes == code) & (size > dt.timedelta(hours=18)), "is not a date", text)
            ticks[code] = size.total_seconds() * (-SECOND if parts[1] == "-" else SECOND)
    return pd.Series(ticks[codes].view("m8[us]")) if (ticks != NO_TIME).any() else None
