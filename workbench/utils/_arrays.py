"""The array operations that the miners are built from, each written once."""

from collections.abc import Iterator

import numpy as np

from workbench.utils._typing import Array, Bools, Ints


def compute_offsets(lengths: Array) -> Ints:
    """Where each of several runs laid end to end starts, then where the last one ends."""
    offsets = np.zeros(len(lengths) + 1, np.int64)
    np.cumsum(lengths, out=offsets[1:])
    return offsets


def concatenate_ranges(starts: Array, lengths: Array) -> Ints:
    """Several ranges, joined.

    >>> concatenate_ranges(np.array([10, 0, 4]), np.array([2, 0, 3])).tolist()
    [10, 11, 4, 5, 6]
    """
    offsets = compute_offsets(lengths)
    indices: Ints = np.repeat(starts - offsets[:-1], lengths)
    indices += np.arange(offsets[-1])
    return indices


def compute_segment_ids(lengths: Array) -> Ints:
    """For each element of runs laid end to end, the number of its run."""
    return np.repeat(np.arange(len(lengths)), lengths)


def mark_run_starts(*keys: Array) -> Bools:
    """True at the first element, and wherever any key differs from the element before."""
    starts = np.zeros(len(keys[0]), bool)
    starts[:1] = True
    for key in keys:
        starts[1:] |= key[1:] != key[:-1]
    return starts


def find_run_bounds(starts: Bools) -> tuple[Ints, Ints]:
    """The first and the last index of each run that ``mark_run_starts`` marked."""
    edges = np.append(np.flatnonzero(starts), len(starts))
    return edges[:-1], edges[1:] - 1


def iter_blocks(sizes: Array, limit: int) -> Iterator[slice]:
    """Cut a list of jobs into slices of at most ``limit`` total size, or of one job."""
    offsets = compute_offsets(sizes)
    start = 0
    while start < len(sizes):
        stop = max(start + 1, int(np.searchsorted(offsets, offsets[start] + limit, "right")) - 1)
        yield slice(start, stop)
        start = stop
