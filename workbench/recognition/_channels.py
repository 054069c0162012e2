"""Statistics of each channel over ranges of an event stream, for the recogniser and the segmenter.

A channel is a sensor or an item. The events are sorted by channel and then by index, so one binary
search finds each channel's boundary for a range, and a difference of prefix sums gives its total.
"""

import numpy as np

from workbench.utils._arrays import compute_offsets
from workbench.utils._typing import Array, Ints


class ChannelIndex:
    """An index of a stream's events by channel. Events of channel -1 are ignored.

    A cursor array has shape (channels, queries). The range of events ``[start, stop)`` is the pair
    ``find_cursors(start)`` and ``find_cursors(stop)``, whose difference is each channel's count.

    >>> index = ChannelIndex(np.array([0, 1, 0, -1, 0]), 2)
    >>> start, stop = index.find_cursors(np.array([1])), index.find_cursors(np.array([5]))
    >>> (stop - start).tolist(), index.find_previous(stop).tolist()
    ([[2], [1]], [[4], [1]])
    """

    def __init__(self, channels: Ints, channel_count: int) -> None:
        known = np.flatnonzero(channels >= 0)
        self._order = known[np.argsort(channels[known], kind="stable")]
        self._padded_order = np.concatenate([[-1], self._order, [-1]])
        self._offsets = compute_offsets(np.bincount(channels[known], minlength=channel_count))
        self._channel_keys = np.arange(channel_count) * (len(channels) + 1)
        self._keys = self._channel_keys[channels[self._order]] + self._order

    def find_cursors(self, indices: Ints) -> Ints:
        """Return the cursor of each channel's first event at or after each index."""
        return np.searchsorted(self._keys, self._channel_keys[:, None] + indices)

    def compute_prefix_sums(self, weights: Array) -> Ints:
        """Return the prefix sums of an integer weight per event, to be indexed by cursors."""
        return compute_offsets(weights[self._order])

    def find_previous(self, cursors: Ints) -> Ints:
        """Return the index of the channel's last event before each cursor, or -1."""
        return np.where(cursors > self._offsets[:-1, None], self._padded_order[cursors], -1)

    def find_next(self, cursors: Ints) -> Ints:
        """Return the index of the channel's first event at or after each cursor, or -1."""
        return np.where(cursors < self._offsets[1:, None], self._padded_order[cursors + 1], -1)
