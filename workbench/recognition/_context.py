"""The segmenter's features: what each sensor did before an event and, offline, after it.

The features of the future are those of the past in the reversed stream. Windows end at an event's
index, not at its time, so a later event with the same timestamp is not part of the past.
"""

from collections import Counter
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from workbench.events._log import EventLog
from workbench.events._symbols import is_inactive
from workbench.recognition._channels import ChannelIndex
from workbench.recognition._timing import encode_hours
from workbench.utils._arrays import mark_run_starts
from workbench.utils._clock import DAY, NO_TIME, SECOND
from workbench.utils._typing import Array, Bools, Floats, Ints

MAX_GAP = DAY  # a gap this long, like a new case, starts a new recording
COUNT_WINDOWS = (30 * SECOND, 180 * SECOND, 1200 * SECOND)
DWELL_WINDOWS = (10, 40)  # events
LAGS = (1, 2, 3, 5, 8, 15, 30, 60)  # events
BURST_GAPS = (10 * SECOND, 60 * SECOND, 300 * SECOND)
MAX_CHANNELS = 1000


@dataclass(frozen=True, eq=False)
class EventStream:
    """The events of known channels, case after case. All arrays have shape (events,)."""

    rows: Ints  # the row in the log
    channels: Ints
    active: Bools
    gaps: Ints  # ticks since the previous event, at most MAX_GAP
    hours: Floats
    durations: Ints  # ticks until the event's end, or 0
    channel_count: int

    def __len__(self) -> int:
        return len(self.rows)

    @cached_property
    def times(self) -> Ints:
        """The sum of the clipped gaps, in which no window reaches another recording."""
        return np.cumsum(self.gaps)

    @cached_property
    def index(self) -> ChannelIndex:
        return ChannelIndex(self.channels, self.channel_count)

    @cached_property
    def dwell_sums(self) -> Ints:
        """The prefix sums of the time from each event to the next."""
        return self.index.compute_prefix_sums(np.roll(self.gaps, -1))

    @cached_property
    def burst_starts(self) -> dict[int, Ints]:
        """For each minimum gap, the indices of the events that follow such a gap."""
        return {gap: np.flatnonzero(self.gaps >= gap) for gap in (*BURST_GAPS, MAX_GAP)}

    @cached_property
    def reversed(self) -> "EventStream":
        """The stream backwards in time, where a deactivation is an activation."""
        return EventStream(
            self.rows[::-1],
            self.channels[::-1],
            ~self.active[::-1],
            np.roll(self.gaps, -1)[::-1],
            self.hours[::-1],
            self.durations[::-1],
            self.channel_count,
        )

    def find_burst_starts(self, indices: Ints, min_gap: int) -> Ints:
        """Return the last event at or before each index that follows a gap of ``min_gap``."""
        starts = self.burst_starts[min_gap]
        return starts[np.searchsorted(starts, indices, "right") - 1]


class ContextFeatures:
    """Learn a log's channels, and compute the features of any of a stream's events."""

    def __init__(self, causal: bool) -> None:
        self.causal = causal

    def fit(self, log: EventLog) -> Self:
        """Make one channel per sensor, or per state for a sensor with several active states."""
        pairs = list(zip(log.symbols.sensors, log.symbols.states, strict=True))
        state_counts = Counter(sensor for sensor, state in pairs if not is_inactive(state))
        keys = {(sensor, state if state_counts[sensor] > 1 else None) for sensor, state in pairs}
        if not keys:
            raise ValueError(
                "X has no discrete events. Convert readings with log.switches(threshold=...)."
            )
        if len(keys) > MAX_CHANNELS:
            raise ValueError(
                f"X has {len(keys):,} distinct sensors and states; the limit is {MAX_CHANNELS:,}. "
                "Select sensors with log.filter(events=...)."
            )
        self.channels_ = {key: code for code, key in enumerate(sorted(keys))}
        self.sensors_ = frozenset(sensor for sensor, _ in keys)
        return self

    def build_stream(self, log: EventLog) -> EventStream:
        """Select and encode the events of the fitted channels."""
        # log.numeric is inferred from the whole log, so it would leak the future.
        unknown = frozenset(log.events.categories) - self.sensors_
        symbols = replace(log, numeric=unknown).symbols
        lookup = [
            self.channels_.get((sensor, None), self.channels_.get((sensor, state), -1))
            for sensor, state in zip(symbols.sensors, symbols.states, strict=True)
        ]
        channels = np.array(lookup, np.int64)[symbols.codes]
        known = np.flatnonzero(channels >= 0)
        known = known[np.argsort(log.case_codes[symbols.rows[known]], kind="stable")]
        rows = symbols.rows[known]
        times = log.times[rows]
        gaps = np.minimum(np.diff(times, prepend=times[:1]), MAX_GAP)
        gaps[mark_run_starts(log.case_codes[rows])] = MAX_GAP
        ends = times if log.ends is None else log.ends[rows]
        return EventStream(
            rows,
            channels[known],
            symbols.mask_active()[known],
            gaps,
            log.clock.to_hours(times),
            np.where(ends == NO_TIME, times, ends) - times,
            len(self.channels_),
        )

    def transform(self, stream: EventStream, indices: Ints) -> Array:
        """Return the float32 features of the events at ``indices``, shape (indices, features)."""
        hours = stream.hours[indices]
        angles = hours / 24 * 2 * np.pi
        blocks = [  # each of shape (features, indices)
            np.array([hours / 12, np.sin(angles), np.cos(angles), stream.active[indices]]),
            2 * encode_hours(hours).T,
            np.float32(2) * (stream.channels[indices] == np.arange(stream.channel_count)[:, None]),
            *_compute_past_features(stream, indices),
        ]
        if not self.causal:
            mirrored = len(stream) - 1 - indices[::-1]  # ascending indices are searched faster
            blocks += [b[:, ::-1] for b in _compute_past_features(stream.reversed, mirrored)]
            blocks.append(_encode_ticks(stream.durations[None, indices]))
        return np.concatenate(blocks, dtype=np.float32).T


def _compute_past_features(stream: EventStream, indices: Ints) -> list[Array]:
    """Return blocks of shape (features, indices) that use no event after each index."""
    times, index = stream.times, stream.index
    now, cursors = times[indices], index.find_cursors(indices)
    recording_starts = stream.find_burst_starts(indices, MAX_GAP)
    blocks = []
    for window in COUNT_WINDOWS:
        counts = cursors - index.find_cursors(np.searchsorted(times, now - window))
        blocks.append(np.log1p(counts, dtype=np.float32))
    dwell_totals = stream.dwell_sums[cursors]
    for event_count in DWELL_WINDOWS:
        starts = index.find_cursors(np.maximum(indices - event_count, recording_starts))
        blocks.append(_encode_ticks(dwell_totals - stream.dwell_sums[starts]))
    previous = index.find_previous(cursors)
    has_previous = previous >= recording_starts
    blocks.append(_encode_ticks(np.where(has_previous, now - times[previous], MAX_GAP)))
    blocks.append(has_previous & stream.active[previous])
    lagged = indices - np.array(LAGS)[:, None]
    spans = np.where(lagged >= recording_starts, now - times[lagged.clip(0)], MAX_GAP)
    blocks.append(_encode_ticks(spans))
    for min_gap in BURST_GAPS:
        first = stream.find_burst_starts(indices, min_gap)
        blocks.append(_encode_ticks(np.array([now - times[first], stream.gaps[first]])))
        blocks.append(np.log1p(indices - first)[None] / 2)
    return blocks


def _encode_ticks(ticks: Ints) -> Array:
    """Return the log of the seconds, up to ``MAX_GAP``, scaled like the log counts."""
    return np.log1p(np.minimum(ticks, MAX_GAP).astype(np.float32) / SECOND) * np.float32(0.4)
