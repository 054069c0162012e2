"""``find_unusual_days``: rank a home's days against its other days, and say what differs."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from workbench.events._log import EventLog, check_log
from workbench.routines._absences import Absence, find_absences
from workbench.routines._day_scores import (
    MIN_GROUP_DAYS,
    WINDOWS,
    DayScores,
    score_days_robustly,
    sum_windows,
)
from workbench.utils._clock import DAY, HOUR, MINUTE
from workbench.utils._typing import Array, Bools, Floats, Ints
from workbench.utils._validation import check_share

MIN_OBSERVED_HOURS = 12  # for a day to be scored
MAX_CELLS = 50_000_000  # sensors times hours
MINUTES_PER_DAY = DAY // MINUTE
EPOCH_WEEKDAY = 3  # 1 January 1970 was a Thursday
MAX_NAMED_SENSORS = 3


@dataclass(frozen=True)
class _Activity:
    """The minutes in which each sensor was activated. Days count from the log's first."""

    names: Any  # (sensors,)
    sensors: Ints  # (pairs,) with ``minutes``, the distinct pairs of sensor and minute
    minutes: Ints  # (pairs,) local minutes from the first midnight, ascending
    hourly: Array  # (sensors + 1, days, 24) counts of active minutes; the last is of any sensor


def find_unusual_days(
    log: EventLog, *, alpha: float = 0.05, regions: Mapping[str, str] | None = None
) -> pd.DataFrame:
    """Rank the days of one home by how much each differs from the others, given its weekday.

    Parameters
    ----------
    log : EventLog
        The log of one home, with dates. Only activations are compared; labels are not used.
    alpha : float, default 0.05
        The false alert rate: the share of a stable home's days that are flagged.
    regions : mapping, default None
        The region of each sensor, such as ``{"M015": "kitchen"}``. A region counts as one sensor.

    Returns
    -------
    DataFrame
        One row per local calendar day, most unusual first: ``day``, ``score`` (−log10 of the
        p-value, negative for the most typical days), ``p_value``, ``unusual`` (whether it is at
        most ``alpha``), ``kind`` and ``description``. The kind is ``"more activity"``, ``"less
        activity"`` or ``"usual"``. Days that cannot be compared come last, with no score:
        ``"away"``, ``"gap"``, ``"partial"`` (at an end of the log) and ``"too few days"``.
    """
    check_log(log)
    if check_share("alpha", alpha) == 1:
        raise ValueError("alpha must be below 1, got 1.")
    log = log if regions is None else log.rename_events(regions)
    rows = log.symbols.rows[log.symbols.mask_active()]
    _check_home(log, rows)
    first_day, last_day = log.clock.to_days(log.times[[0, -1]])
    days = np.arange(first_day, last_day + 1)
    activity = _count_active_minutes(log, rows, days)
    hour_kinds, notes = _mark_unobserved_hours(log, find_absences(log, rows), days)
    is_scored = (hour_kinds == "").sum(axis=1) >= MIN_OBSERVED_HOURS
    is_observed = (sum_windows(hour_kinds != "") == 0) & is_scored[:, None]
    weekdays = (days + EPOCH_WEEKDAY) % 7
    scores, test_p_values, is_reference = score_days_robustly(
        activity.hourly[:-1], is_observed, is_scored, weekdays
    )
    p_values = test_p_values.min(axis=0)
    kinds, descriptions = [], []
    for day in range(len(days)):
        if not is_scored[day]:
            kind, findings = pd.Series(hour_kinds[day][hour_kinds[day] != ""]).mode()[0], []
        elif np.isnan(p_values[day]):
            kind, findings = "too few days", ["too few other days to compare with"]
        else:
            peers = is_observed & (is_reference & (np.arange(len(days)) != day))[:, None]
            kind, findings = _describe_day(
                activity, scores, day, test_p_values[:, day], alpha, peers, weekdays
            )
        kinds.append(kind)
        descriptions.append("; ".join([*findings, *notes[day]]))
    table = pd.DataFrame(
        {
            "day": _convert_to_midnights(days, log.clock.tz),
            "score": -np.log10(p_values.clip(np.finfo(float).tiny)),
            "p_value": p_values.clip(max=1),
            "unusual": p_values <= alpha,
            "kind": kinds,
            "description": descriptions,
        }
    )
    return table.sort_values("score", ascending=False, kind="stable", ignore_index=True)


def _check_home(log: EventLog, rows: Ints) -> None:
    if not log.clock.dated:
        raise ValueError("log must have dates and clock times, got seconds with no dates.")
    if not len(rows):
        raise ValueError("log has no activations. Convert readings with log.switches(threshold).")
    bounds = log.case_bounds[np.unique(log.case_codes)]
    bounds = bounds[np.argsort(bounds[:, 0])]
    if (bounds[1:, 0] < bounds[:-1, 1]).any():
        raise ValueError("log has cases that overlap. Select one home with log.filter(cases=...).")


def _convert_to_midnights(days: Ints, tz: Any) -> pd.DatetimeIndex:
    midnights = pd.DatetimeIndex((days * DAY).view("M8[us]"))
    return midnights.tz_localize(tz, np.ones(len(days), bool), "shift_forward")


def _count_active_minutes(log: EventLog, rows: Ints, days: Ints) -> _Activity:
    codes, sensors = np.unique(log.events.codes[rows], return_inverse=True)
    hour_count = 24 * len(days)
    if len(codes) * hour_count > MAX_CELLS:
        raise ValueError(
            f"log has {len(codes):,} sensors over {len(days):,} days; the limit of their product "
            f"is {MAX_CELLS // 24:,}. Use regions=, or log.filter(start=..., end=...)."
        )
    local_minutes = (log.clock.to_local(log.times[rows]) - days[0] * DAY) // MINUTE
    local_minutes = local_minutes.clip(0, 60 * hour_count - 1)  # a clock change at midnight
    minutes, sensors = np.divmod(np.unique(local_minutes * len(codes) + sensors), len(codes))
    cells = [
        sensors * hour_count + minutes // 60,
        len(codes) * hour_count + np.unique(minutes) // 60,
    ]
    hourly = np.bincount(np.concatenate(cells), minlength=(len(codes) + 1) * hour_count)
    return _Activity(
        log.events.categories[codes], sensors, minutes, hourly.reshape(-1, len(days), 24)
    )


def _mark_unobserved_hours(
    log: EventLog, absences: list[Absence], days: Ints
) -> tuple[Array, list[list[str]]]:
    """Return why each hour is unobserved, or "", shape (days, 24), and each day's notes on that."""
    kinds = np.full(24 * len(days), "", "U7")
    notes: list[list[str]] = [[] for _ in days]

    def mark_hours(start: float, end: float, kind: str, note: str) -> None:
        kinds[int(start) : int(np.ceil(end))] = kind
        for day in range(int(start // 24), int(np.ceil(end / 24))):
            notes[day].append(note)

    def convert_ticks(ticks: Ints) -> tuple[Floats, Any]:
        hours = (log.clock.to_local(ticks) - days[0] * DAY) / HOUR
        return hours, log.clock.to_index(ticks).strftime("%Y-%m-%d %H:%M")

    (first, last), (first_text, last_text) = convert_ticks(log.times[[0, -1]])
    mark_hours(0, first, "partial", f"the log starts at {first_text[-5:]}")
    mark_hours(
        min(last, len(kinds) - 1e-9), len(kinds), "partial", f"the log ends at {last_text[-5:]}"
    )
    for start, end, kind in absences:
        hours, texts = convert_ticks(np.array([start, end]))
        cause = "away" if kind == "away" else "gap in recording (or away): no events"
        mark_hours(hours[0], hours[1], kind, f"{cause} from {texts[0]} to {texts[1]}")
    return kinds.reshape(-1, 24), notes


def _describe_day(
    activity: _Activity,
    scores: DayScores,
    day: int,
    p_values: Floats,
    alpha: float,
    peers: Bools,
    weekdays: Ints,
) -> tuple[str, list[str]]:
    """Return the day's kind, and the text of its largest and its other significant deviations."""
    kinds, findings = [], []
    spans: list[tuple[int, int]] = []
    # A significant change of all sensors comes first, because it explains that of any one.
    is_overall = (scores.sensors[:, day] < 0) & (p_values <= alpha)
    for rank, test in enumerate(np.lexsort((p_values, ~is_overall))):
        window = scores.windows[test, day]
        start, end = WINDOWS[window]
        is_new = all(end <= a or b <= start for a, b in spans)
        if rank and not (is_new and p_values[test] <= alpha):
            continue
        is_peer = peers[:, window]
        for is_similar in (weekdays // 5 == weekdays[day] // 5, weekdays == weekdays[day]):
            if (is_peer & is_similar).sum() >= 2 * MIN_GROUP_DAYS:
                is_peer = is_peer & is_similar
        totals = activity.hourly[:, :, start:end].sum(axis=2)
        observed, usual = totals[:, day], np.median(totals[:, is_peer], axis=1)
        sensor, is_more = scores.sensors[test, day], test % 2 == 0
        if is_more or not observed[-1]:  # after a mere decrease, a silent sensor is still reported
            spans.append((start, end))
        kinds.append("more activity" if is_more else "less activity")
        findings.append(
            _format_finding(activity, day, sensor, start, end, is_more, observed, usual)
        )
    return kinds[0] if p_values.min() <= alpha else "usual", findings


def _format_finding(
    activity: _Activity,
    day: int,
    sensor: int,
    start_hour: int,
    end_hour: int,
    is_more: bool,
    observed: Ints,
    usual: Floats,
) -> str:
    """Describe one window of ``sensor``, or of all sensors if it is -1."""
    subject = "activity" if sensor < 0 else f"{activity.names[sensor]} activity"
    span = _format_span(60 * start_hour, 60 * end_hour)
    if not observed[sensor] and not is_more:
        midnight = day * MINUTES_PER_DAY
        today = slice(*np.searchsorted(activity.minutes, [midnight, midnight + MINUTES_PER_DAY]))
        minutes = activity.minutes[today][(activity.sensors[today] == sensor) | (sensor < 0)]
        edges = np.concatenate([[0], minutes - midnight, [MINUTES_PER_DAY]])
        after = np.searchsorted(edges, 60 * end_hour)
        gap = _format_span(*edges[after - 1 : after + 1])
        return f"no {subject} {gap} (usually {usual[sensor]:.0f} active minutes {span})"
    text = (
        f"{'more' if is_more else 'less'} {subject} {span} "
        f"({observed[sensor]} active minutes, usually {usual[sensor]:.0f})"
    )
    changes = (np.log1p(observed) - np.log1p(usual))[:-1] * (1 if is_more else -1)
    largest = [i for i in np.argsort(-changes, kind="stable")[:MAX_NAMED_SENSORS] if changes[i] > 0]
    if sensor < 0 and largest:
        return f"{text}, mainly {', '.join(activity.names[largest])}"
    return text


def _format_span(start_minute: int, end_minute: int) -> str:
    start, end = (f"{minute // 60:02}:{minute % 60:02}" for minute in (start_minute, end_minute))
    if end_minute == MINUTES_PER_DAY:
        return f"after {start}" if start_minute else "all day"
    return f"from {start} to {end}" if start_minute else f"until {end}"
