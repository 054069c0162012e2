"""``Routines``: the short list, with each pattern's variations, times and history."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from workbench import plots
from workbench.events._log import EventLog, check_log
from workbench.parsing._times import convert_to_ticks
from workbench.patterns import Patterns, format_pattern
from workbench.routines import _tables
from workbench.routines._batch import Batch, append_batch, make_batch, split_weeks
from workbench.routines._daytime import SMOOTHING_KERNEL
from workbench.routines._locations import make_stay
from workbench.routines._matching import match_templates
from workbench.routines._routes import MAX_LENGTH
from workbench.routines._settings import Settings
from workbench.routines._stream import MinerState
from workbench.routines._template import HALF_HOURS, RoutineTemplate, Variation
from workbench.routines._timeline import Timeline
from workbench.routines._window import DURATION_EDGES, rank_variations
from workbench.utils._clock import Clock
from workbench.utils._validation import check_choice, make_name_error

if TYPE_CHECKING:
    from matplotlib.axes import Axes

MAX_PLOTTED_ROUTINES = 30
INSTANCE_DTYPES = {"case": object, "start": int, "end": int, "variation": object, "events": int}


def _format_group(events: Variation) -> str:
    return " + ".join(dict.fromkeys(events))


def name_routines(found: Routines) -> list[str]:
    """Return each routine's text, after its label if it has one."""
    pairs = zip(found.to_frame()["label"], found.readable()["pattern"], strict=True)
    return [text if pd.isna(label) else f"{label}: {text}" for label, text in pairs]


class Routines(Patterns):
    """The routines of a ``StreamDVSM``, each named by its commonest variation.

    Those that take most time come first. ``count`` is the instances in the history, and
    ``variations`` how many are on record. ``when`` gives the peaks of the start times with their
    spread, or "all day"; ``hour`` is the usual start, and NaN where there is no single one.
    ``minutes`` is the mean length, and ``core`` the core sensors' events. ``kind`` is "route",
    "stay", "group", "on", "pause" or "use", and ``only`` names a subset of the instances, such as
    "at night". ``label`` is the instances' commonest label, and ``label_share`` its share of them.

    Parameters
    ----------
    state : MinerState
        The miner's state.
    clock : Clock
        The origin and time zone of ``times``.
    settings : Settings
        The miner's validated parameters.
    notes : iterable
        Remarks that the display shows above the table.
    """

    title = "routines"
    count_unit = "instances"

    def __init__(
        self, state: MinerState, clock: Clock, settings: Settings, notes: Iterable[str]
    ) -> None:
        self._listed, self._settings = _tables.list_routines(state), settings
        self._state, self._clock = replace(state, batches=[]), clock
        self._timeline: tuple[EventLog, Timeline] | None = None  # of the last log searched
        self.dated = clock.dated
        self.sensors = {
            name: sensor
            for batch in state.batches
            for name, sensor in zip(batch.names, batch.sensors, strict=True)
        }
        self.regions = dict(settings.regions)
        super().__init__(_tables.tabulate_patterns(self._listed), notes)

    def readable(self, top: int | None = None) -> pd.DataFrame:
        """Return the table with patterns and core sensors as text.

        Parameters
        ----------
        top : int, default None
            The number of rows; all if ``None``.

        Returns
        -------
        DataFrame
            The columns of ``to_frame``, with ``only`` appended to the pattern. The label columns
            are left out if the log has no labels.
        """
        table = super().readable(top)
        core = pd.array([", ".join(core) for core in table["core"]], "str")
        unlabelled = ["label", "label_share"] if self._table["label"].isna().all() else []
        return table.assign(core=core).drop(columns=["only", *unlabelled])

    def _format_patterns(self, rows: Iterable[int]) -> list[str]:
        return list(map(self._format_title, rows))

    @cached_property
    def _history(self) -> pd.DataFrame:
        return _tables.tabulate_history(self._state, self._listed, self._clock)

    def _find_routine(self, pattern: Any) -> tuple[_tables.ListedRoutine | None, Variation | None]:
        """Return the listed routine, and the variation if ``pattern`` is not the routine's name."""
        events = self._resolve_pattern(pattern)
        if isinstance(pattern, int | np.integer):
            return self._listed[pattern], None
        for each in self._listed:
            if each.name == (pattern if isinstance(pattern, tuple) else events):
                return each, None
        return next(
            (each for each in self._listed if events in each.total.variations), None
        ), events

    def _get_routine(self, pattern: Any) -> _tables.ListedRoutine:
        """Return the listed routine, or raise ``ValueError``."""
        if listed := self._find_routine(pattern)[0]:
            return listed
        known = (format_pattern(each.name) for each in self._listed)
        raise make_name_error("pattern", format_pattern(self._resolve_pattern(pattern)), known)

    def variations(self, pattern: Any) -> pd.DataFrame:
        """List a routine's variations, most frequent first.

        Parameters
        ----------
        pattern : tuple or int
            A value of the ``pattern`` column, or a row number.

        Returns
        -------
        DataFrame
            Columns ``variation``, ``count`` and the mean weekly ``compression``.
        """
        total = self._get_routine(pattern).total
        rows = [(v, *total.variations[v]) for v in rank_variations(total.variations)]
        table = pd.DataFrame(rows, columns=["variation", "count", "compression"])
        return table.assign(compression=table["compression"] / total.weeks)

    def start_times(self, pattern: Any) -> pd.DataFrame:
        """Count a routine's starts in each half hour of the day.

        Parameters
        ----------
        pattern : tuple or int
            A value of the ``pattern`` column, or a row number.

        Returns
        -------
        DataFrame
            Columns ``hour`` and ``count``.
        """
        starts = self._get_routine(pattern).total.starts
        return pd.DataFrame({"hour": np.arange(len(starts)) / 2, "count": starts})

    def durations(self, pattern: Any) -> pd.DataFrame:
        """Tabulate the histogram of a routine's durations.

        Parameters
        ----------
        pattern : tuple or int
            A value of the ``pattern`` column, or a row number.

        Returns
        -------
        DataFrame
            Columns ``at_least`` and ``under`` (seconds), and ``count``.
        """
        counts, edges = self._get_routine(pattern).total.durations, DURATION_EDGES
        table = pd.DataFrame({"at_least": edges[:-1], "under": edges[1:], "count": counts})
        return table[counts > 0].reset_index(drop=True)

    def history(self, pattern: Any = None) -> pd.DataFrame:
        """Return the tilted-time window of one routine, or of all.

        Parameters
        ----------
        pattern : tuple or int, default None
            A value of the ``pattern`` column, or a row number.

        Returns
        -------
        DataFrame
            The table of ``StreamDVSM.history``.
        """
        if pattern is None:
            return self._history.copy()
        name = self._get_routine(pattern).name
        rows = np.array([each == name for each in self._history["pattern"]])
        return self._history[rows].reset_index(drop=True)

    def instances(self, pattern: Any, log: EventLog) -> pd.DataFrame:
        """Find a routine's instances, with their variations.

        Parameters
        ----------
        pattern : tuple or int
            A value of the ``pattern`` column, or a row number.
        log : EventLog
            The data to search. By default the mined data; a stream miner keeps none, so its results
            require it.

        Returns
        -------
        DataFrame
            Columns ``case``, ``start``, ``end``, ``variation`` and the number of ``events``.
        """
        if log is None:
            raise ValueError("A stream miner keeps no past: call occurrences(pattern, log).")
        listed, only = self._find_routine(pattern)
        events = self._resolve_pattern(pattern)
        if listed is None and len(events) > MAX_LENGTH:
            raise ValueError(f"A routine has at most {MAX_LENGTH} events, got {len(events)}.")
        unlisted = RoutineTemplate(events, tuple(sorted(set(events))), self._settings.max_gap)
        if len(set(events)) == 1:
            unlisted = make_stay(events[:1], unlisted.gap)
            unlisted = unlisted if events[1:] else RoutineTemplate(events, events, kind="use")
        definitions, rows = listed.routine.templates if listed else [(0, unlisted)], list[Any]()
        check_log(log)
        if len(log):
            timeline = self._get_timeline(log)
            weeks, templates = zip(*definitions, strict=True)
            for index, found in enumerate(match_templates(timeline, templates)):
                in_force = np.searchsorted(weeks[1:], timeline.weeks[found.first], "right")
                found = found.take(in_force == index)
                cases = [timeline.case_names[case] or None for case in timeline.cases[found.first]]
                columns = cases, found.starts, found.ends, found.list_variations(), found.events
                rows += [row for row in zip(*columns, strict=True) if only in (None, row[3])]
        table = _tables.build_frame(rows, INSTANCE_DTYPES).sort_values("start", kind="stable")
        times = {name: log.clock.to_index(table[name]) for name in ("start", "end")}
        return table.reset_index(drop=True).assign(**times)

    def _get_timeline(self, log: EventLog) -> Timeline:
        if self._timeline is None or self._timeline[0] is not log:
            batches: list[Batch] = []
            for week, rows in split_weeks(log):
                batch = make_batch(week, rows, log.clock, self._settings.debounce_interval)
                batches[-1:] = append_batch(batches[-1:], batch)
            self._timeline = log, Timeline(batches, log.clock, self._settings)
        return self._timeline[1]

    def occurrences(self, pattern: Any, log: Any = None) -> pd.DataFrame:
        """Find a routine's instances, in any variation.

        Any other tuple of events than a routine's name gives the instances of exactly that
        variation.

        Parameters
        ----------
        pattern : tuple or int
            A value of the ``pattern`` column, or a row number.
        log : EventLog or Sequences, default None
            The data to search. By default the mined data; a stream miner keeps none, so its results
            require it.

        Returns
        -------
        DataFrame
            Columns ``case``, ``start`` and ``end``.
        """
        return self.instances(pattern, log)[["case", "start", "end"]]

    def plot(
        self,
        pattern: Any = None,
        log: Any = None,
        *,
        kind: str = "variations",
        positions: Any = None,
        background: Any = None,
        ax: Axes | None = None,
    ) -> Axes:
        """Plot every routine's start times, or one routine.

        With ``log``, variations and start times are counted in that log. The history is always the
        miner's.

        Parameters
        ----------
        pattern : tuple or int, default None
            A value of the ``pattern`` column, or a row number.
        log : EventLog or Sequences, default None
            The data to search. By default the mined data; a stream miner keeps none, so its results
            require it.
        kind : str, default "variations"
            ``"variations"``, ``"history"`` (tilted time), ``"day"`` (start times) or
            ``"occurrences"`` (requires ``log``).
        positions : mapping or DataFrame, default None
            ``{name: (x, y)}``, or a frame of ``x`` and ``y``. A layout is computed if ``None``.
        background : ndarray, default None
            An image of the floor plan, if ``positions`` are its pixels.
        ax : Axes, default None
            The axes to draw on. A new figure is created if ``None``.

        Returns
        -------
        Axes
            The axes that were drawn on.
        """
        check_choice("kind", kind, ("variations", "history", "day", "occurrences"))
        if pattern is None and self.dated and len(self):
            table = self.readable(MAX_PLOTTED_ROUTINES)
            counts = np.array([self.start_times(row)["count"] for row in table.index])
            peak_slots = (counts @ SMOOTHING_KERNEL).argmax(axis=1)
            order = np.lexsort((peak_slots, table["when"] == "all day"))
            names = np.array(name_routines(self), object)[order]
            return plots.plot_daily_profiles(counts[order], names, len(self), ax=ax)
        if pattern is not None and kind == "history":
            return self.plot_history(pattern, ax=ax)
        instances = None if pattern is None or log is None else self.instances(pattern, log)
        if pattern is None or kind == "occurrences" or (instances is not None and instances.empty):
            return super().plot(pattern, log, ax=ax)
        if kind == "day":
            start_times = self.start_times(pattern)
            if instances is not None:
                slots = (
                    2 * log.clock.to_hours(convert_to_ticks(log.clock, instances["start"]))
                ).astype(int)
                start_times["count"] = np.bincount(slots, minlength=HALF_HOURS)
            return plots.plot_start_times(start_times, self._format_title(pattern), ax=ax)
        variations = (
            self.variations(pattern)
            if instances is None
            else instances["variation"].value_counts().reset_index()
        )
        listed = self._find_routine(pattern)[0]
        is_ordered = listed is None or not listed.routine.template.is_group
        variations = variations.assign(
            sensors=variations["variation"].map(self._get_sensors),
            variation=variations["variation"].map(format_pattern if is_ordered else _format_group),
        )
        routes = [
            self._get_sensors(each.name)
            for each in self._listed
            if not each.routine.template.is_group
        ]
        return plots.plot_variations(
            variations, routes, positions, background, self.regions, is_ordered=is_ordered, ax=ax
        )

    def plot_history(self, pattern: Any, measure: str = "count", *, ax: Axes | None = None) -> Axes:
        """Plot one column of a routine's history. Counts are divided by the days at home.

        Parameters
        ----------
        pattern : tuple or int
            A value of the ``pattern`` column, or a row number.
        measure : str, default "count"
            A column of the history.
        ax : Axes, default None
            The axes to draw on. A new figure is created if ``None``.

        Returns
        -------
        Axes
            The axes that were drawn on.
        """
        return plots.plot_history(
            self.history(pattern), measure, self._format_title(pattern), ax=ax
        )

    def _get_sensors(self, variation: Variation) -> list[str]:
        return [self.sensors.get(name, name) for name in variation]

    def _format_title(self, pattern: Any) -> str:
        listed = self._get_routine(pattern)
        template = listed.routine.template
        text = (_format_group if template.is_group else format_pattern)(listed.name)
        return f"{text} ({template.only})" if template.only else text
