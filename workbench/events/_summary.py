"""What a log shows of itself: its span, sensors, rates and gaps, and how its file was read."""

from __future__ import annotations

import html
from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

from workbench.events._table import EventTable
from workbench.utils._clock import DAY, HOUR, MINUTE, SECOND, Duration, parse_duration

MAX_DISPLAYED_SENSORS = 10  # sensors
PERIODS = {"day": DAY, "hour": HOUR, "minute": MINUTE, "second": SECOND}


def format_names(names: Iterable[Any], max_names: int = 5) -> str:
    """The first few names, and how many more there are."""
    words = [str(name) for name in names]
    return ", ".join(words[:max_names]) + (
        f" and {len(words) - max_names:,} more" if words[max_names:] else ""
    )


def format_headline(log: EventTable) -> str:
    """One line: how many events of how many sensors, and when."""
    span = " from {} to {}".format(*log.clock.to_index(log.times[[0, -1]])) if len(log) else ""
    return f"EventLog: {len(log):,} events of {len(log.events.unique())} sensors{span}"


def tabulate_sensors(log: EventTable) -> pd.DataFrame:
    """See ``EventLog.sensors``."""
    totals = pd.Series(log.times).groupby(log.events.codes).agg(["size", "first", "last"])
    names = log.events.categories[totals.index]
    period, periods = _measure_recording(log)
    table = {
        "sensor": names,
        "events": totals["size"].to_numpy(),
        f"per_{period}": totals["size"].to_numpy() / periods,
        "first": log.clock.to_index(totals["first"]),
        "last": log.clock.to_index(totals["last"]),
        "numeric": names.isin(log.numeric),
    }
    return pd.DataFrame(table).sort_values(
        "events", ascending=False, kind="stable", ignore_index=True
    )


def tabulate_gaps(log: EventTable, longer_than: Duration | None) -> pd.DataFrame:
    """See ``EventLog.gaps``."""
    # Cases that have no dates each start their own clock, so their events share no timeline.
    per_case = log.n_cases > 1 and not log.clock.dated
    order = np.argsort(log.case_codes, kind="stable") if per_case else slice(None)
    times = log.times[order]
    steps = np.diff(times)
    if per_case:
        steps[np.diff(log.case_codes[order]) != 0] = 0
    if longer_than is not None:
        min_gap = float(parse_duration("longer_than", longer_than))
    elif steps.any():
        min_gap = max(
            20 * np.quantile(steps[steps > 0], 0.9, method="lower"), min(DAY, steps.sum() / 10)
        )
    else:
        min_gap = 0
    rows = np.flatnonzero(steps > min_gap)
    table = {"case": log.get_case_names(log.case_codes[order][rows])} if per_case else {}
    table |= {"start": log.clock.to_index(times[rows]), "end": log.clock.to_index(times[rows + 1])}
    return pd.DataFrame(table | {"seconds": steps[rows] / SECOND})


def summarize_log(log: EventTable) -> dict[str, str]:
    """See ``EventLog.summary``."""
    summary = {"Events": f"{len(log):,}"}
    if len(log):
        sensors, gaps, (period, periods) = (
            tabulate_sensors(log),
            tabulate_gaps(log, None),
            _measure_recording(log),
        )
        first, last = (_format_time(time) for time in log.clock.to_index(log.times[[0, -1]]))
        zone = f", {log.clock.tz}" if log.clock.tz else ""
        summary["Span"] = (
            f"{first} to {last} ({_format_duration(log.times[-1] - log.times[0])}{zone})"
        )
        numeric = f" ({count:,} numeric)" if (count := sensors["numeric"].sum()) else ""
        summary["Sensors"] = f"{len(sensors):,}{numeric}: {format_names(sensors['sensor'])}"
        if log.cases is not None:
            summary["Cases"] = f"{len(log.cases.unique()):,}"
        if not np.isnan(periods):
            within = " of a case" if log.n_cases > 1 else ""
            summary["Rate"] = f"{_format_number(len(log) / periods)} events per {period}{within}"
        summary["Gaps"] = "none"
        if len(gaps):
            longest = gaps.iloc[gaps["seconds"].argmax()]
            summary["Gaps"] = (
                f"{len(gaps):,}, {_format_duration(gaps['seconds'].sum() * SECOND)} in all; "
                f"the longest from {_format_time(longest['start'])} "
                f"to {_format_time(longest['end'])}"
            )
    return summary | dict(log.origin)


def format_text(log: EventTable) -> str:
    """The summary for a terminal."""
    lines = (f"  {name:<8} {fact}" for name, fact in summarize_log(log).items())
    printable = ("".join(c if c.isprintable() else ascii(c)[1:-1] for c in line) for line in lines)
    return "\n".join(["EventLog", *printable])


def format_html(log: EventTable) -> str:
    """The summary for a notebook, with the busiest sensors."""
    rows = "".join(
        f'<tr><th>{name}</th><td style="text-align: left">{html.escape(fact)}</td></tr>'
        for name, fact in summarize_log(log).items()
    )
    busiest = tabulate_sensors(log).head(MAX_DISPLAYED_SENSORS)
    busiest[["first", "last"]] = busiest[["first", "last"]].map(_format_time)
    table = busiest.to_html(index=False, border=0, float_format=_format_number, na_rep="")
    return (
        f'<div class="tex2jax_ignore mathjax_ignore"><table>{rows}</table>'
        f"<details><summary>The busiest sensors</summary>{table}</details></div>"
    )


def _measure_recording(log: EventTable) -> tuple[str, float]:
    """A period that suits the log, and how many of them its cases last in all."""
    lengths = np.diff(log.case_bounds)
    period = _choose_period(lengths.max(initial=0))
    return period, float(lengths.sum(dtype=float)) / PERIODS[period] or np.nan


def _choose_period(ticks: float) -> str:
    return next((name for name, size in PERIODS.items() if ticks >= 2 * size), "second")


def _format_duration(ticks: float) -> str:
    return f"{_format_number(ticks / PERIODS[_choose_period(ticks)])} {_choose_period(ticks)}s"


def _format_number(number: float) -> str:
    return f"{number:,.0f}" if number >= 100 else f"{number:.3g}"


def _format_time(time: Any) -> str:
    return f"{time:%Y-%m-%d %H:%M:%S}" if isinstance(time, pd.Timestamp) else f"{time:.12g} s"
