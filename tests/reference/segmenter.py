"""The segmenter's features and the segment scores, one event at a time."""

import math
from collections import deque
from itertools import groupby

import numpy as np

from workbench.recognition._context import (
    BURST_GAPS,
    COUNT_WINDOWS,
    DWELL_WINDOWS,
    LAGS,
    MAX_GAP,
)
from workbench.utils._clock import SECOND


def encode_ticks(ticks):
    return 0.4 * math.log1p(min(ticks, MAX_GAP) / SECOND)


def iter_past_features(times, channels, states, channel_count):
    """Yield each event's features of the past, from sliding windows with running totals."""
    for i, (now, channel, state) in enumerate(zip(times, channels, states, strict=True)):
        gap = now - times[i - 1] if i else MAX_GAP
        if gap >= MAX_GAP:
            start, last_times, last_states = i, [None] * channel_count, [0] * channel_count
            count_windows = [(size, deque(), [0] * channel_count) for size in COUNT_WINDOWS]
            dwell_windows = [(size, deque(), [0] * channel_count) for size in DWELL_WINDOWS]
            bursts = {}
        row = []
        for size, window, counts in count_windows:
            while window and times[window[0]] < now - size:
                counts[channels[window.popleft()]] -= 1
            row += map(math.log1p, counts)
            window.append(i)
            counts[channel] += 1
        for size, window, totals in dwell_windows:
            if i > start:
                window.append((channels[i - 1], gap))
                totals[channels[i - 1]] += gap
            if len(window) > size:
                expired_channel, expired_gap = window.popleft()
                totals[expired_channel] -= expired_gap
            row += [encode_ticks(total) if total else 0 for total in totals]
        row += [encode_ticks(MAX_GAP if time is None else now - time) for time in last_times]
        row += last_states
        row += [encode_ticks(now - times[i - lag] if i - lag >= start else MAX_GAP) for lag in LAGS]
        for min_gap in BURST_GAPS:
            if gap >= min_gap:
                bursts[min_gap] = i, gap
            first, first_gap = bursts[min_gap]
            row += encode_ticks(now - times[first]), encode_ticks(first_gap)
            row.append(math.log1p(i - first) / 2)
        last_times[channel], last_states[channel] = now, state
        yield row


def compute_features(times, channels, states, hours, durations, channel_count, causal):
    """Return the features of one case, given as lists, with shape (events, features)."""

    def iter_own_features():
        for channel, state, hour in zip(channels, states, hours, strict=True):
            angle = hour * math.pi / 12
            yield [
                *(hour / 12, math.sin(angle), math.cos(angle), state),
                *(2 * math.exp(8 * (math.cos(angle - k * math.pi / 6) - 1)) for k in range(12)),
                *(2 * (channel == other) for other in range(channel_count)),
            ]

    def stack_rows(rows):
        return np.array([np.array(row, np.float32) for row in rows])

    past = stack_rows(iter_past_features(times, channels, states, channel_count))
    if causal:
        return np.hstack([stack_rows(iter_own_features()), past])
    mirrored = [-t for t in times[::-1]], channels[::-1], [not s for s in states[::-1]]
    future = stack_rows(iter_past_features(*mirrored, channel_count))[::-1]
    lengths = stack_rows([encode_ticks(duration)] for duration in durations)
    return np.hstack([stack_rows(iter_own_features()), past, future, lengths])


def compute_segment_f1(expected, predicted):
    """Return the F1 of the runs whose label is not ``None``, by comparing every pair."""
    true_runs, predicted_runs = (
        [
            (label, set(indices))
            for label, indices in groupby(range(len(labels)), labels.__getitem__)
            if label is not None
        ]
        for labels in (expected, predicted)
    )
    match_count = sum(
        label == other_label and len(indices & others) / len(indices | others) > 0.5
        for label, indices in true_runs
        for other_label, others in predicted_runs
    )
    run_count = len(true_runs) + len(predicted_runs)
    return 2 * match_count / run_count if run_count else math.nan
