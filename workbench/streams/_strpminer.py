"""``StrPMiner``: the exact contiguous patterns of a stream (Hassani et al., section 4).

The paper stores every pattern, 200 for each item. The items themselves say as much in far less
room, so this miner keeps its window's items, and counts only what a question needs.
"""

from contextlib import suppress
from datetime import timedelta
from numbers import Real
from typing import Any, Self

import numpy as np
import pandas as pd

from workbench.parsing._times import convert_to_ticks
from workbench.streams._counting import Ranking, Runs, count_frequent_runs
from workbench.streams._damped import (
    DampedText,
    compute_total_weight,
    count_required_items,
    get_min_weight,
)
from workbench.streams._forecast import Forecaster
from workbench.streams._query import PatternQuery, tabulate_runs
from workbench.streams._result import StreamPatterns
from workbench.streams._stream import Stream
from workbench.streams._tracker import DampedTracker, SlidingTracker, Tracker
from workbench.streams._validation import read_chunk
from workbench.utils._clock import NO_TIME, Duration, parse_duration
from workbench.utils._serialization import Saveable, State
from workbench.utils._typing import Ints
from workbench.utils._validation import MAX_PATTERNS, TooManyPatterns, check_count, check_share

# under this threshold, half of it leaves too little slack to be worth tracking
MIN_TRACKED_COUNT = 16
MIN_TRACKED_WINDOW = 5000  # items, which are counted sooner than a tracker is made
MIN_FADE = 0.75  # the weight after max_length items; less would loosen a tracker's bound too much
MAX_NEW_SHARE = 1 / 8  # of the window; more new items than this are counted sooner from scratch


class StrPMiner(Saveable):
    """Count the contiguous patterns of a stream exactly, overlapping occurrences included.

    By default it counts from the start, or from ``set_landmark``.

    A duration is a number of seconds, text such as ``"5min"``, or a timedelta.

    Parameters
    ----------
    max_length : int, default 200
        The maximum number of items in a pattern.
    window : int or duration, default None
        Slide over this many items or, given as text such as ``"2h"`` or a timedelta, over time.
    decay : float, default None
        Multiply the weight of all earlier items by this factor at each new item.

    Examples
    --------
    >>> StrPMiner().update(list("ABCACCADCA")).patterns(min_count=3)
    3 contiguous patterns
      pattern  count  support  confidence  lift
    0       A      4      0.4         0.4     1
    1       C      4      0.4         0.4     1
    2   C → A      3      0.3        0.75 1.875
    """

    state_kind = "StrPMiner"

    def __init__(
        self,
        max_length: int = 200,
        *,
        window: int | Duration | None = None,
        decay: float | None = None,
    ) -> None:
        if window is not None and decay is not None:
            raise ValueError("Give window= to slide or decay= to damp, not both.")
        self.max_length = check_count("max_length", max_length)
        self.decay = None if decay is None or check_share("decay", decay) == 1 else float(decay)
        self.window = window
        self._max_items: int | None = None
        self._span: int | None = None  # ticks
        if isinstance(window, Real) and not isinstance(window, np.timedelta64):
            self._max_items = check_count('window (items; for time, give text like "2h")', window)
        elif window is not None:
            self._span = parse_duration("window", window)
        self._first_item, self._first_time = 0, NO_TIME  # the landmark
        self._stream = Stream()
        self._tracker: Tracker | None = None
        self._forecaster: Forecaster | None = None
        self._last_query: tuple[int, float] = (0, 0)  # the items seen, and the threshold

    @property
    def n_items(self) -> int:
        """How many items have been fed, in the window or not."""
        return self._stream.seen

    def __repr__(self) -> str:
        return f"{super().__repr__()}: {self.n_items:,} items seen, {len(self._stream):,} held"

    def update(self, items: Any, times: Any = None) -> Self:
        """Append items to the stream.

        Each case continues from its last item. A rejected update changes nothing.

        Parameters
        ----------
        items : item, array-like, EventLog or list of EventLog
            The next items. Logs are merged by time; at one instant the earlier log is first.
        times : array-like, default None
            The time of each item, if ``items`` is not a log.

        Returns
        -------
        Self
            The miner.
        """
        by_time = self._span is not None or self._first_time != NO_TIME
        self._stream.append_chunk(read_chunk(items, times, self._stream.clock), by_time=by_time)
        self._expire_items()
        return self

    def set_landmark(self, item: int | None = None, *, time: Any = None) -> Self:
        """Discard the items before a landmark, which cannot move back.

        Parameters
        ----------
        item : int, default None
            The index of the first item to count, from 0. By default the next item.
        time : datetime, str or float, default None
            The time from which to count, as an alternative to ``item``.

        Returns
        -------
        Self
            The miner.
        """
        stream, first_item, first_time = self._stream, self._first_item, self._first_time
        if time is None:
            first_item = stream.seen if item is None else check_count("item", item, 0)
        elif item is not None:
            raise ValueError("Give the landmark as item= or as time=, not both.")
        elif stream.clock is None or NO_TIME in stream.times or (np.diff(stream.times) < 0).any():
            raise ValueError("A landmark in time needs items fed with times, all in order.")
        else:
            first_time = int(convert_to_ticks(stream.clock, [time])[0])
        if first_item < self._first_item or first_time < self._first_time:
            raise ValueError("The landmark can't move back: the items before it are forgotten.")
        self._first_item, self._first_time = first_item, first_time
        self._tracker, self._last_query = None, (0, 0)
        self._expire_items()
        return self

    def _expire_items(self) -> None:
        stream = self._stream
        keep = min(stream.seen - self._first_item, self._max_items or len(stream))
        start = max(self._first_time, stream.now - self._span + 1 if self._span else NO_TIME)
        if start != NO_TIME:
            keep = min(keep, len(stream) - int(stream.times.searchsorted(start)))
        if self.decay:
            keep = min(keep, count_required_items(stream, self.decay, self.max_length))
        if (count := len(stream) - max(keep, 0)) > 0:
            tracker, self._tracker = self._tracker, None
            is_recent = stream.seen - self._last_query[0] <= MAX_NEW_SHARE * len(stream)
            is_valid = is_recent and tracker is not None and tracker.expire_items(stream, count)
            items, case_names = stream.items, stream.case_names
            stream.drop_oldest(count)
            if is_valid and items is stream.items and case_names is stream.case_names:
                self._tracker = tracker  # no code has changed

    def patterns(
        self,
        min_support: float | None = None,
        *,
        min_count: int | None = None,
        top_k: int | None = None,
        min_length: int = 1,
        cross_device: bool = False,
        max_patterns: int = MAX_PATTERNS,
    ) -> StreamPatterns:
        """Return the window's frequent patterns.

        Parameters
        ----------
        min_support : float, default None
            The minimum count as a share of the window's items; 0.01 if no threshold or ``top_k`` is
            given.
        min_count : int, default None
            The minimum number of occurrences, as an alternative to ``min_support``.
        top_k : int, default None
            Keep only the first rows. No threshold is then required.
        min_length : int, default 1
            The minimum number of items in a pattern.
        cross_device : bool, default False
            Keep only patterns with two or more sensors.
        max_patterns : int, default 5_000_000
            The search raises ``TooManyPatterns`` if it would exceed this many patterns.

        Returns
        -------
        StreamPatterns
            The patterns, most frequent first, then shortest, then by name.
        """
        stream = self._stream
        devices = stream.devices if cross_device else None
        query = PatternQuery(min_support, min_count, top_k, min_length, devices, max_patterns)
        total = compute_total_weight(stream, self.decay) if self.decay else len(stream)
        threshold = get_min_weight(query, total) if self.decay else query.get_min_count(len(stream))
        prefix_counts = None
        if answer := self._query_tracker(query, threshold):
            runs, rows = answer
        elif self.decay:
            text = DampedText(stream, self.decay, self.max_length, threshold)
            runs, rows = query.search_runs(text.count_runs, threshold, total)
            prefix_counts = text.weigh_prefixes(runs, rows, total)
        else:
            runs, rows = query.search_runs(self._count_runs, threshold, total)
        self._last_query = (stream.seen, runs.counts[rows[-1]] if len(rows) == top_k else threshold)
        return StreamPatterns(tabulate_runs(runs, rows, total, prefix_counts), stream.notes)

    def _count_runs(self, min_count: float, ranking: Ranking | None, max_patterns: int) -> Runs:
        text, names = self._stream.group_by_case().codes, self._stream.items.names
        return count_frequent_runs(
            text, names, min_count, self.max_length, ranking=ranking, max_patterns=max_patterns
        )

    def _query_tracker(self, query: PatternQuery, min_count: float) -> tuple[Runs, Ints] | None:
        """Query the tracker, and rebuild it if it cannot guarantee a complete answer."""
        stream, (previously_seen, threshold) = self._stream, self._last_query
        # While it is at work the miner has none, so an interrupt can't leave a half-updated one.
        tracker, self._tracker = self._tracker, None
        window = min(len(stream), 1 / (1 - self.decay)) if self.decay else len(stream)
        if window < MIN_TRACKED_WINDOW or stream.seen - previously_seen > MAX_NEW_SHARE * window:
            return None
        if self.decay and (len(stream.case_names) > 1 or self.decay**self.max_length < MIN_FADE):
            return None
        answer = tracker and tracker.run_query(stream, query, min_count)
        threshold = max(min_count, threshold if query.top_k else 0)
        if not answer and threshold >= MIN_TRACKED_COUNT:
            with suppress(TooManyPatterns):
                tracker = self._create_tracker(int(threshold // 2))
                answer = tracker.run_query(stream, query, min_count)
        self._tracker = tracker
        return answer or None

    def _create_tracker(self, floor: int) -> Tracker:
        if self.decay:
            return DampedTracker(self._stream, floor, self.max_length, self.decay)
        kind = Tracker if self.window is None else SlidingTracker
        return kind(self._stream, floor, self.max_length)

    def predict(
        self, context: Any = None, *, top_k: int | None = 5, order: int = 3
    ) -> pd.DataFrame:
        """Predict the next item.

        A context with no successor in the window is shortened from the front until it has one.

        Parameters
        ----------
        context : array-like, default None
            The preceding items. By default the stream's last ``order`` items.
        top_k : int, default 5
            Keep only the first rows. No threshold is then required.
        order : int, default 3
            The length of the default context, in items.

        Returns
        -------
        DataFrame
            Columns ``item``, ``count``, ``probability`` and the ``context`` used.
        """
        items, max_length = None, self.max_length - 1
        if context is None:
            max_length = min(max_length, check_count("order", order, 0))
        else:
            chunk = read_chunk(context)
            items = [chunk.names[code] for code in chunk.codes[-self.max_length :]]
        # An interrupt can't leave a half-built index, since the miner has none meanwhile.
        forecaster, self._forecaster = self._forecaster or Forecaster(self._stream), None
        table = forecaster.predict_items(items, max_length, self.decay)
        self._forecaster = forecaster
        return table if top_k is None else table.head(check_count("top_k", top_k))

    def _get_state(self) -> State:
        return {
            "max_length": self.max_length,
            "decay": self.decay,
            "window": [self._max_items, self._span],
            "landmark": [self._first_item, self._first_time],
            "stream": self._stream.get_state(),
        }

    @classmethod
    def _from_state(cls, state: State) -> Self:
        item_count, ticks = state["window"]
        window = timedelta(microseconds=ticks) if ticks else item_count
        miner = cls(state["max_length"], window=window, decay=state["decay"])
        miner._first_item, miner._first_time = state["landmark"]
        miner._stream = Stream.from_state(state["stream"])
        return miner
