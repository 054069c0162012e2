"""``EventLog``: events sorted by time, held as integer ticks and integer codes."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd

from workbench.events import _summary
from workbench.events._attributes import find_case_attributes, select_cases
from workbench.events._frames import parse_frame, sort_rows
from workbench.events._renaming import NameMapping, rename_events
from workbench.events._splitting import compute_time_checksum, split_at_spans, split_log
from workbench.events._switching import Level, find_switches
from workbench.events._table import EventTable
from workbench.parsing._times import TimeFormat, convert_to_ticks
from workbench.sequences import Sequences
from workbench.utils._clock import NO_TIME, Duration
from workbench.utils._validation import make_name_error


@dataclass(frozen=True, eq=False, repr=False)
class EventLog(EventTable):
    """Timestamped events. Create one with ``read_events`` or ``EventLog.from_frame``.

    Parameters
    ----------
    times : ndarray of shape (events,)
        Sorted times, in microseconds.
    events : Categorical
        The sensor or event type of each row.
    clock : Clock
        The origin and time zone of ``times``.
    values : Categorical, default None
        The state or reading of each row.
    ends : ndarray of shape (events,), default None
        End times in microseconds; the minimum int64 marks a missing end.
    cases : Categorical, default None
        The case of each row.
    labels : Categorical, default None
        The activity label of each row.
    given_bounds : ndarray of shape (cases, 2), default None
        The stated start and end of each case, in microseconds.
    numeric : frozenset, default frozenset()
        The sensors that report readings rather than states.
    origin : tuple, default ()
        How the log was read, as pairs of heading and text.
    attributes : DataFrame, default None
        The attributes of each case, indexed by its name. Read them with ``case_attributes``.
    non_events : ndarray of shape (events,), default None
        A mask of the rows that change no state. By default, dropouts and repeats after them.
    has_transitions : bool, default False
        Whether ``values`` holds life-cycle transitions, none of which is a deactivation.

    Examples
    --------
    >>> frame = pd.DataFrame({"t": [2.5, 1], "sensor": ["door", "hall"], "state": ["OPEN", "ON"]})
    >>> EventLog.from_frame(frame, time="t", event="sensor", value="state").to_frame()
       time event value
    0   1.0  hall    ON
    1   2.5  door  OPEN
    """

    @classmethod
    def from_frame(
        cls,
        frame: pd.DataFrame,
        *,
        time: Any = "time",
        event: Any = "event",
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
    ) -> Self:
        """Create a log from a DataFrame, given the names of its columns.

        Columns named ``value``, ``end``, ``case`` and ``label`` are used unless that argument names
        another column or is ``False``. Other columns that are constant in each case become
        ``case_attributes``.

        Parameters
        ----------
        frame : DataFrame
            A table with one row for each event.
        time : column name, default "time"
            The column of times: datetimes, numbers or text.
        event : column name, default "event"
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
            The unit of numeric times: ns, us, ms, s, min, h, D, or ``"excel"`` for spreadsheet
            dates.
        dayfirst : bool, default None
            Whether ``03/04/2024`` is in April.
        date_format : str, default None
            A ``strptime`` format, for dates that are not recognised.
        decimal : str, default None
            The decimal mark, ``"."`` or ``","``, for numbers such as ``1,250``.
        repeated : str, default None
            ``"first"`` or ``"second"``: the occurrence of the repeated hour at the end of daylight
            saving time, where the row order does not determine it.

        Returns
        -------
        EventLog
            The events, stably sorted by time.
        """
        named = {"time": time, "event": event, "value": value, "end": end, "case": case}
        named |= {"label": label, "case_start": case_start, "case_end": case_end}
        for role, name in named.items():
            if name is None and role in frame.columns and role not in named.values():
                named[role] = role
        columns = {k: name for k, name in named.items() if name is not None and name is not False}
        time_format = TimeFormat(tz, unit, dayfirst, date_format, decimal, repeated)
        log = parse_frame(cls, frame, columns, time_format)
        if log.cases is not None:
            others = (
                (name, cells) for name, cells in frame.items() if name not in columns.values()
            )
            log = replace(log, attributes=find_case_attributes(others, log.cases, decimal))
        return sort_rows(log)

    def __str__(self) -> str:
        return _summary.format_headline(self)

    def __repr__(self) -> str:
        return _summary.format_text(self)

    def _repr_html_(self) -> str:
        return _summary.format_html(self)

    def summary(self) -> dict[str, str]:
        """Summarise the log, as its display does.

        Returns
        -------
        dict of str
            The span, sensors, rate, gaps and source columns, by heading.
        """
        return _summary.summarize_log(self)

    def sensors(self) -> pd.DataFrame:
        """Tabulate the sensors, most frequent first.

        Returns
        -------
        DataFrame
            Each sensor's event count, rate, and first and last time.
        """
        return _summary.tabulate_sensors(self)

    def gaps(self, longer_than: Duration | None = None) -> pd.DataFrame:
        """List the intervals in which no sensor reports.

        A duration is a number of seconds, text such as ``"5min"``, or a timedelta.

        Parameters
        ----------
        longer_than : duration, default None
            The minimum gap. By default a gap exceeds a day (or a tenth of a shorter log) and 20
            times the 90th percentile of the intervals between events.

        Returns
        -------
        DataFrame
            Columns ``start``, ``end`` and ``seconds``.
        """
        return _summary.tabulate_gaps(self, longer_than)

    def filter(
        self,
        *,
        start: Any = None,
        end: Any = None,
        events: str | Iterable[str] | None = None,
        cases: str | Iterable[str] | pd.Series | None = None,
        attributes: Mapping[str, Any] | None = None,
        exclude: str | Iterable[str] | None = None,
    ) -> Self:
        """Select events by time, sensor, case and case attribute.

        Parameters
        ----------
        start : datetime, str or float, default None
            The earliest time to keep.
        end : datetime, str or float, default None
            The time before which events are kept.
        events : str or iterable, default None
            The sensors to keep; all if ``None``.
        cases : str, iterable or Series, default None
            The cases to keep; all if ``None``. A boolean Series indexed by case, such as
            ``log.case_attributes["age"] > 70``, keeps those where it is true.
        attributes : mapping, default None
            The value, or list of values, that each named case attribute must have.
        exclude : str or iterable, default None
            The sensors to drop.

        Returns
        -------
        EventLog
            The selected events.
        """
        low = NO_TIME + 1 if start is None else convert_to_ticks(self.clock, [start])[0]
        high = -(NO_TIME + 1) if end is None else convert_to_ticks(self.clock, [end])[0]
        keep = (self.times >= low) & (self.times < high)
        if isinstance(cases, pd.Series) and cases.dtype.kind == "b":
            cases = cases.index[cases.fillna(False).to_numpy(bool)]
        matching = select_cases(self.case_attributes, attributes) if attributes else None
        for what, column, requested, is_kept in (
            ("event", self.events, events, True),
            ("event", self.events, exclude, False),
            ("case", self.cases, cases, True),
            ("case", self.cases, matching, True),
        ):
            if requested is not None:
                names = [
                    str(name) for name in ([requested] if np.isscalar(requested) else requested)
                ]
                known = [] if column is None else column.categories
                if missing := [name for name in names if name not in known]:
                    raise make_name_error(what, missing[0], known)
                keep &= column is not None and column.isin(names) == is_kept
        bounds = self.given_bounds
        if bounds is not None:
            bounds = np.where(bounds == NO_TIME, NO_TIME, bounds.clip(low, high))
        return replace(self.take_rows(keep), given_bounds=bounds)

    def drop_duplicates(self) -> Self:
        """Drop each row that equals an earlier one in time, event, value, end and case.

        Returns
        -------
        EventLog
            The distinct events.
        """
        is_tied = np.append(False, np.diff(self.times) == 0)[: len(self)]
        rows = np.flatnonzero(is_tied | np.roll(is_tied, -1))
        columns = self._get_columns()
        keys = {k: getattr(v, "codes", v)[rows] for k, v in columns.items() if k != "label"}
        keep = np.ones(len(self), bool)
        keep[rows] = ~pd.DataFrame(keys).duplicated()
        return self if keep.all() else self.take_rows(keep)

    def rename_events(self, mapping: NameMapping) -> Self:
        """Rename event types. Types that get the same name are pooled.

        Parameters
        ----------
        mapping : mapping, Series or callable
            The new name of each sensor or event type. Keys are compared as text, and types with
            no key keep their names. Keys that match no type give a warning, or an error if none
            matches.

        Returns
        -------
        EventLog
            The same rows, under the new names.

        Examples
        --------
        >>> log = EventLog.from_frame(pd.DataFrame({"time": [1, 2, 3], "event": [88, 68, 5]}))
        >>> log.rename_events({88: "tap", 68: "tap"}).to_frame()["event"].tolist()
        ['tap', 'tap', '5']
        """
        return rename_events(self, mapping)

    def switches(
        self,
        threshold: Level,
        *,
        hysteresis: Level = 0,
        min_duration: Duration = 0,
        max_gap: Duration | None = "auto",
    ) -> Self:
        """Replace numeric readings by ``ON`` and ``OFF`` events, and keep the other sensors.

        A duration is a number of seconds, text such as ``"5min"``, or a timedelta.

        Parameters
        ----------
        threshold : float or mapping
            A sensor is on above this reading. A mapping converts only the sensors that it names.
        hysteresis : float or mapping, default 0
            The width of the band around ``threshold`` in which the state is unchanged.
        min_duration : duration, default 0
            A state that lasts less than this is ignored.
        max_gap : duration, default "auto"
            The first reading after a longer gap makes no event. ``"auto"`` is 20 steps of a meter
            with a steady rate; ``None`` sets no limit.

        Returns
        -------
        EventLog
            The converted log. A sensor's first reading makes no event.
        """
        return find_switches(self, threshold, hysteresis, min_duration, max_gap)

    def sequences(
        self,
        by: str | None = None,
        *,
        gap: Duration | None = None,
        window: Duration | None = None,
        spans: Any = None,
    ) -> Sequences:
        """Split the log into sequences, none of which crosses a case boundary.

        ``by``, ``gap`` and ``window`` can be combined, and give no empty sequences.

        A duration is a number of seconds, text such as ``"5min"``, or a timedelta.

        Parameters
        ----------
        by : str, default None
            ``"case"``, or ``"day"`` in local time.
        gap : duration, default None
            A longer interval without events starts a new sequence.
        window : duration, default None
            Split at multiples of this duration on the local clock.
        spans : DataFrame, default None
            Columns ``start`` and ``end``, and ``case`` if the log has several. Gives one sequence
            for each row, ends included.

        Returns
        -------
        Sequences
            The sequences, with their times.
        """
        rules = {"by": by, "gap": gap, "window": window}
        options: dict[str, Any] = {name: rule for name, rule in rules.items() if rule is not None}
        if spans is None:
            return replace(split_log(self, by, gap, window), split_options=options)
        if options:
            raise ValueError("spans= can't be combined with by=, gap= or window=.")
        options = {
            "spans": pd.DataFrame(spans),
            "log_checksum": compute_time_checksum(self),
        }
        return replace(split_at_spans(self, options["spans"]), split_options=options)


def check_log(log: object) -> None:
    """Reject anything but a log."""
    if not isinstance(log, EventLog):
        raise TypeError(
            f"Give an EventLog, not a {type(log).__name__}. "
            "Make one with read_events or EventLog.from_frame."
        )
