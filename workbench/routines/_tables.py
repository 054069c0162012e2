"""A stream's knowledge as the tables that users see."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from workbench.routines import _window
from workbench.routines._batch import convert_days, get_first_day, get_week
from workbench.routines._daytime import describe_start_times
from workbench.routines._revision import Routine
from workbench.routines._settings import FINE_WEEKS
from workbench.routines._stream import MinerState, Week
from workbench.routines._template import RoutineTemplate, Variation
from workbench.utils._arrays import find_run_bounds, mark_run_starts
from workbench.utils._clock import Clock

SUMMARY_DTYPES: dict[str, Any] = {"count": int, "compression": float, "variations": int}
SUMMARY_DTYPES |= {"hour": float, "when": "str", "minutes": float, "only": "str"}
PATTERN_DTYPES = {"pattern": object, **SUMMARY_DTYPES, "core": object, "kind": "str"}
PATTERN_DTYPES |= {"label": "str", "label_share": float}
HISTORY_DTYPES = {"pattern": object, "period": "str", "start": int, "days": float, **SUMMARY_DTYPES}
CHANGE_DTYPES = {"week": int, "pattern": object, "kind": "str", "change": float, "before": float}
CHANGE_DTYPES |= {"after": float, "unit": "str", "since": int, "p_value": float, "only": "str"}


class StaySubsetName(tuple[str, ...]):
    """The name of a stay's special instances. It differs from the name of them all."""

    only = ""

    def __eq__(self, other: object) -> bool:
        return isinstance(other, StaySubsetName) and (self.only, *self) == (other.only, *other)

    def __ne__(self, other: object) -> bool:
        return not self == other

    __hash__ = tuple.__hash__


def _name_subset(events: Variation, only: str) -> Variation:
    if not only:
        return events
    name = StaySubsetName(events)
    name.only = only
    return name


class ListedRoutine(NamedTuple):
    """A routine, its whole history as one record, and the variation that names it."""

    name: Variation
    routine: Routine
    total: _window.Record


def list_routines(state: MinerState) -> list[ListedRoutine]:
    """The routines, those that take most time first. No two have one name."""
    totals = [(routine, _window.merge_records(routine.records, 0)) for routine in state.routines]
    totals.sort(key=lambda pair: (-pair[1].seconds, -pair[1].count, pair[0].template))
    named: dict[Variation, ListedRoutine] = {}
    for routine, total in totals:
        choices = [*_window.rank_variations(total.variations), routine.template.events]
        if routine.template.is_group:
            choices = [choice for choice in choices if len(set(choice)) > 1]
        choices = [_name_subset(choice, routine.template.only) for choice in choices]
        name = next((choice for choice in choices if choice not in named), None)
        if name is not None:
            named[name] = ListedRoutine(name, routine, total)
    return list(named.values())


def build_frame(rows: list[Any], columns: dict[str, Any]) -> pd.DataFrame:
    """A table whose columns have these types even when it is empty."""
    cells = zip(*rows, strict=True) if rows else [()] * len(columns)
    pairs = zip(columns.items(), cells, strict=True)
    return pd.DataFrame({name: pd.Series(list(each), dtype=kind) for (name, kind), each in pairs})


def _summarize_record(record: _window.Record) -> list[Any]:
    count, alpha = record.count, record.alpha / record.weeks
    minutes = record.seconds / count / 60
    return [count, alpha, len(record.variations), *describe_start_times(record.starts), minutes]


def _describe_kind(template: RoutineTemplate) -> str:
    if template.is_group:
        return "group"
    return "use" if template.kind in ("leaving", "returning") else template.kind


def _find_commonest_label(counts: dict[str, int]) -> tuple[str | None, float]:
    """The commonest label, and its share of the instances, unlabelled ones included."""
    label = max(sorted(filter(None, counts)), key=counts.__getitem__, default=None)
    return label, counts[label] / sum(counts.values()) if label else np.nan


def tabulate_patterns(listed: list[ListedRoutine]) -> pd.DataFrame:
    """See ``Routines``."""
    rows = []
    for name, routine, total in listed:
        definition = routine.template.only, routine.template.core, _describe_kind(routine.template)
        label = _find_commonest_label(total.labels)
        rows.append([name, *_summarize_record(total), *definition, *label])
    return build_frame(rows, PATTERN_DTYPES)


def _list_periods(state: MinerState, clock: Clock) -> dict[int, tuple[str, int, float]]:
    """By its first week: each period's name, its first day in the recording, and its days."""
    if not state.weeks:
        return {}
    now, days = state.weeks[-1].week, state.days
    weeks, week_indices = np.unique(get_week(days.numbers, clock), return_inverse=True)
    first_weeks = [_window.get_period(week, now, clock) for week in weeks.tolist()]
    periods, indices = np.unique(first_weeks, return_inverse=True)
    coverage = np.bincount(indices[week_indices], days.compute_coverage())
    month_count = int((periods <= now - FINE_WEEKS).sum())
    return {
        week: (
            f"M{month_count - index}" if index < month_count else f"W{now + 1 - week}",
            max(get_first_day(week, clock), days.first),
            float(coverage[index]),
        )
        for index, week in enumerate(periods.tolist())
    }


def tabulate_history(state: MinerState, listed: list[ListedRoutine], clock: Clock) -> pd.DataFrame:
    """See ``StreamDVSM.history``."""
    rows, periods, empty = [], _list_periods(state, clock), [0, 0, 0, np.nan, "", np.nan]
    for name, routine, _ in listed:
        summaries = {record.week: _summarize_record(record) for record in routine.records}
        for week, period in periods.items():
            rows.append([name, *period, *summaries.get(week, empty), routine.template.only])
    table = build_frame(rows, HISTORY_DTYPES)
    return table.assign(start=convert_days(table["start"], clock))


def tabulate_changes(state: MinerState, listed: list[ListedRoutine], clock: Clock) -> pd.DataFrame:
    """See ``StreamDVSM.changes``."""
    names = {each.routine.number: each.name for each in listed}
    rows: list[Any] = []
    days, absent = state.days.numbers, state.days.mask_absent()
    weeks = get_week(days, clock)
    for first, last in zip(*find_run_bounds(mark_run_starts(weeks)), strict=True):
        inside = slice(first, last + 1)
        silent = absent[inside] & (state.days.events[inside] == 0)
        away = days[inside][absent[inside]]
        missing = np.setdiff1d(get_first_day(weeks[first], clock) + np.arange(7), days[inside])
        kind = "away or gap" if 2 * silent.sum() >= len(away) else "away"
        for label, lost in (("part week", missing), (kind, away)):
            if len(lost):
                figures = [-len(lost), 7, 7 - len(lost), "days", lost[0], np.nan, ""]
                rows.append([weeks[first], (), label, *figures])
    for week, number, template, c in state.alerts:
        figures = [c.change, c.before, c.after, c.unit, c.since, c.p_value, template.only]
        rows.append([week, names.get(number, template.events), c.kind, *figures])
    table = build_frame(rows, CHANGE_DTYPES).sort_values("week", kind="stable", ignore_index=True)
    week, since = get_first_day(table["week"], clock), table["since"]
    return table.assign(week=convert_days(week, clock), since=convert_days(since, clock))


def tabulate_weeks(state: MinerState, clock: Clock) -> pd.DataFrame:
    """See ``StreamDVSM.weeks``."""
    days = pd.DataFrame({"events": state.days.events, "days": ~state.days.mask_absent()})
    table = days.groupby(get_week(state.days.numbers, clock)).sum()
    table = table.join(build_frame(state.weeks, dict.fromkeys(Week._fields, int)).set_index("week"))
    table = table.fillna(table[["patterns", "variations"]].ffill()).fillna(0).astype(int)
    table.insert(0, "week", convert_days(get_first_day(table.index, clock), clock))
    return table.reset_index(drop=True)
