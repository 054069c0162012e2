"""``StreamDVSM``: routines in a stream of sensor events (Rashidi and Cook 2010)."""

import math
from collections.abc import Iterable, Mapping
from datetime import timedelta
from numbers import Real
from typing import Any, Self

import numpy as np
import pandas as pd

from workbench.events._log import EventLog
from workbench.routines._batch import TEXT_COLUMNS, Rows, join_rows, make_batch, split_weeks
from workbench.routines._serialization import (
    migrate_version_1,
    pack_fields,
    pack_state,
    unpack_state,
)
from workbench.routines._settings import Settings
from workbench.routines._stream import MinerState, advance_week
from workbench.routines._support import tabulate_supports
from workbench.routines._tables import list_routines, tabulate_changes, tabulate_weeks
from workbench.routines._timeline import Timeline
from workbench.routines.result import Routines
from workbench.utils._clock import DAY, Clock, Duration, parse_duration
from workbench.utils._progress import track_progress
from workbench.utils._serialization import Saveable, State
from workbench.utils._validation import check_choice, check_count, check_share


class StreamDVSM(Saveable):
    """Mine a resident's routines week by week, and detect changes in them.

    A duration is a number of seconds, text such as ``"5min"``, or a timedelta.

    Parameters
    ----------
    regions : mapping, default None
        The room of each sensor.
    method : str, default "activities"
        ``"activities"`` lists stays, groups and routes, in a short list. ``"paper"`` lists every
        interesting maximal route, and applies ``support_error`` to either ``support``.
    key_sensors : iterable, default None
        The sensors on doors and objects. By default, those that report OPEN or PRESENT.
    support : str, default "regional"
        ``"regional"``, or ``"global"`` for plain DVSM's single minimum support.
    max_gap : duration, default "20min"
        A longer interval without events ends an instance, except at a sensor where the resident
        is found to rest, such as a bed's.
    max_interruption : int, default 3
        The maximum number of consecutive steps at other sensors inside an instance.
    similarity : float, default 0.65
        The minimum edit similarity of a variation to its pattern, from 0.5 to 1.
    min_count : int, default 3
        The minimum number of instances in a week.
    min_gain : float, default 0.15
        The minimum weight of further events that a pattern explains; each sensor's events weigh 1.
    false_alerts : float, default 0.7
        The maximum expected number of alerts in a year of a stable home.
    keep : duration, default "365d"
        How long history is kept; at least four weeks. ``None`` keeps all of it.
    min_compression : float, default 0.75
        The paper's minimum compression of an interesting pattern.
    support_error : float, default 0.1
        The paper's tolerance for sub-frequent sensors.
    compression_error : float, default 0.1
        The paper's tolerance for sub-interesting patterns.
    variation_error : float, default 0.1
        The paper's tolerance for pruning variations.

    Examples
    --------
    >>> from workbench.simulate.apartment import simulate_apartment
    >>> routines = StreamDVSM().update(simulate_apartment(weeks=2).log)
    >>> routines.patterns().to_frame()["pattern"][0]
    ('sofa', 'rug', 'window')
    """

    state_kind = "StreamDVSM"
    state_version = 2

    def __init__(
        self,
        regions: Mapping[Any, Any] | None = None,
        *,
        method: str = "activities",
        key_sensors: Iterable[Any] | None = None,
        support: str = "regional",
        max_gap: Duration = "20min",
        max_interruption: int = 3,
        similarity: float = 0.65,
        min_count: int = 3,
        min_gain: float = 0.15,
        false_alerts: float = 0.7,
        keep: Duration | None = "365d",
        min_compression: float = 0.75,
        support_error: float = 0.1,
        compression_error: float = 0.1,
        variation_error: float = 0.1,
    ) -> None:
        vars(self).update({name: value for name, value in locals().items() if name != "self"})
        check_choice("method", method, ("activities", "paper"))
        check_choice("support", support, ("regional", "global"))
        if check_share("similarity", similarity) < 0.5:
            raise ValueError(f"similarity must be from 0.5 to 1, got {similarity!r}.")
        weeks = None if keep is None else math.ceil(parse_duration("keep", keep) / (7 * DAY))
        if weeks is not None and weeks < 4:
            raise ValueError(f'keep must be four weeks or more, such as "365d", got {keep!r}.')
        keys = [key_sensors] if isinstance(key_sensors, str) else key_sensors
        if not isinstance(keys, Iterable | None):
            raise ValueError(f'key_sensors lists sensors, as in ["D027"], got {keys!r}.')
        self._settings = Settings(
            regions=_check_regions(regions),
            key_sensors=None if keys is None else sorted(map(str, keys)),
            support=support,
            support_error=_check_non_negative("support_error", support_error),
            min_compression=_check_non_negative("min_compression", min_compression),
            compression_error=_check_non_negative("compression_error", compression_error),
            variation_error=_check_non_negative("variation_error", variation_error),
            similarity=float(similarity),
            max_gap=parse_duration("max_gap", max_gap),
            max_interruption=check_count("max_interruption", max_interruption, 0),
            min_count=check_count("min_count", min_count),
            min_gain=_check_non_negative("min_gain", min_gain),
            false_alerts=_check_non_negative("false_alerts", false_alerts),
            keep_weeks=weeks,
            method=method,
        )
        self._clock = Clock(dated=True)
        self._closed = MinerState()  # up to the week that is still open
        self._week, self._rows = 0, list[Rows]()  # the open week, in the pieces that came
        self._latest: MinerState | None = self._closed  # with the open week, once it is asked for

    def update(self, log: EventLog) -> Self:
        """Append the next events. A failed update changes nothing.

        Parameters
        ----------
        log : EventLog
            The event log.

        Returns
        -------
        Self
            The miner.
        """
        pieces = list(split_weeks(log))
        if pieces and self._rows:
            self._check_follows(log)
        closed, latest, week, rows = self._closed, self._latest, self._week, list(self._rows)
        for number, piece in track_progress(pieces, "Mining routines", unit=" weeks"):
            if rows and number > week:
                closed, rows = latest or self._advance_week(closed, week, rows, log.clock), []
            week, latest = max(number, week) if rows else number, None
            rows.append(piece)
        if pieces:
            self._closed, self._latest, self._week, self._rows = closed, latest, week, rows
            self._clock = log.clock
        return self

    def _check_follows(self, log: EventLog) -> None:
        self._clock.check_compatible(log.clock, same_zone=True)
        last = self._rows[-1]["time"][-1]
        if log.times[0] < last:
            start, end = self._clock.to_index(np.array([log.times[0], last]))
            raise ValueError(
                f"This log starts at {start}, before the last event so far, at {end}. Give logs "
                "in order of time, each once; log.filter(start=...) cuts off an overlap."
            )

    def _advance_week(
        self, stream: MinerState, week: int, rows: list[Rows], clock: Clock
    ) -> MinerState:
        batch = make_batch(week, join_rows(rows), clock, self._settings.debounce_interval)
        return advance_week(stream, batch, clock, self._settings)

    @property
    def _stream(self) -> MinerState:
        if self._latest is None:
            self._latest = self._advance_week(self._closed, self._week, self._rows, self._clock)
        return self._latest

    def patterns(self) -> Routines:
        """Return the current routines, including the open week.

        Returns
        -------
        Routines
            The routines, those that take most time first.
        """
        return Routines(self._stream, self._clock, self._settings, self._collect_notes())

    def _collect_notes(self) -> list[str]:
        stream, settings = self._stream, self._settings
        notes = [note for batch in stream.batches if batch.notes for note in batch.notes][-1:]
        sensors = {sensor for batch in stream.batches for sensor in batch.sensors}
        for name in ("regions", "key_sensors"):
            named = getattr(settings, name)
            if sensors and named and sensors.isdisjoint(named):
                notes.append(f'{name} names none of the sensors, such as "{min(sensors)}".')
        if not self._clock.dated:
            notes.append("The log has no dates, so hours and weeks count from time 0.")
        if stream.weeks and not stream.routines:
            notes.append(
                f"Nothing recurs {settings.min_count} times in a week more than chance would have "
                "it. If a routine's events lie far apart, raise max_gap."
            )
        return notes

    def history(self) -> pd.DataFrame:
        """Return the tilted-time window.

        W1 is the latest week and W4 the fourth from last; M1, M2... are the months before them.
        ``start`` is the period's first day in the recording. ``days`` counts its days at home and
        recorded, a part day as a fraction.

        Returns
        -------
        DataFrame
            One row for each pattern and ``period``, oldest first.
        """
        return self.patterns().history()

    def changes(self) -> pd.DataFrame:
        """List the alerts, and the weeks with days away or unrecorded.

        ``week`` is the first day of the week in which a change was flagged, and ``since`` the day
        on which it most likely began. ``kind`` is "appeared", "stopped", "rarer", "more often",
        "moved", "longer" or "shorter". The routine went from ``before`` to ``after``, by
        ``change``, all in ``unit``. The kinds "away", "away or gap" and "part week" have the
        empty pattern ``()``. "silent sensor" names one event that has ceased while the rest of its
        routine goes on. An alert for the open week may go again as that week fills.

        Returns
        -------
        DataFrame
            One row for each alert or incomplete week.
        """
        return tabulate_changes(self._stream, list_routines(self._stream), self._clock)

    def weeks(self) -> pd.DataFrame:
        """Tabulate the mined weeks.

        Returns
        -------
        DataFrame
            Each week's events, days at home, number of routines, and pruning counts.
        """
        return tabulate_weeks(self._stream, self._clock)

    def supports(self) -> pd.DataFrame:
        """Tabulate the sensors' supports in the recent week with the most events.

        Returns
        -------
        DataFrame
            Each sensor's region, category, ``support``, ``min_support`` and ``status``.
        """
        if not self._stream.batches:
            raise ValueError("There are no events to take supports from. Call update(log) first.")
        fullest = max(self._stream.batches, key=lambda batch: batch.daily.sum())
        return tabulate_supports(Timeline([fullest], self._clock, self._settings), self._settings)

    def _get_state(self) -> State:
        rows = join_rows(self._rows) if self._rows else None
        return {
            "settings": pack_fields(self._settings),
            "clock": self._clock,
            "closed": pack_state(self._closed),
            "week": self._week,
            "rows": None if rows is None else {name: rows[name].tolist() for name in rows},
        }

    @classmethod
    def _from_state(cls, state: State) -> Self:
        if "method" not in state["settings"]:
            state = migrate_version_1(state)
        options = dict(state["settings"])
        weeks, max_gap = options.pop("keep_weeks"), timedelta(microseconds=options.pop("max_gap"))
        miner = cls(**options, max_gap=max_gap, keep=weeks and timedelta(weeks=weeks))
        miner._clock = state["clock"]
        miner._closed, miner._week = unpack_state(state["closed"]), state["week"]
        if state["rows"] is not None:
            rows = {
                name: np.array(values, object if name in TEXT_COLUMNS else np.int64)
                for name, values in state["rows"].items()
            }
            miner._rows, miner._latest = [rows], None
        return miner


def _check_regions(regions: Any) -> dict[str, str]:
    pairs = [] if regions is None else regions.items() if hasattr(regions, "items") else None
    if pairs is None or not all(pd.api.types.is_scalar(room) for _, room in list(pairs)):
        raise ValueError('regions maps each sensor to its room, as in {"M015": "kitchen"}.')
    return {} if regions is None else {str(sensor): str(room) for sensor, room in regions.items()}


def _check_non_negative(name: str, value: object) -> float:
    if isinstance(value, bool) or not isinstance(value, Real) or not 0 <= float(value) < math.inf:
        raise ValueError(f"{name} must be a number, zero or more, got {value!r}.")
    return float(value)
