"""Windows and path matching, one step at a time."""

from itertools import pairwise

import numpy as np


def cut_windows(rows, length, step):
    """{(object, start): (numbers, states)} by the second. A row: object, time, number, state."""
    found = {}
    for name in {row[0] for row in rows}:
        _, times, numbers, states = zip(*sorted(row for row in rows if row[0] == name), strict=True)
        for start in range(0, max(times) - length + 1, step):
            gaps = pairwise(times)
            silent = any(b - a > length and a < start + length and b > start for a, b in gaps)
            if start >= times[0] and not silent:
                instants = range(start, start + length + 1)
                held = [states[sum(time <= t for time in times) - 1] for t in instants]
                found[name, start] = np.interp(instants, times, numbers).tolist(), held
    return found


def is_completed(graph, path):
    """Whether some stretch of the path runs along the graph and through its stages in order."""
    for first in range(len(path)):
        for last in range(first + 1, len(path) + 1):
            stretch = iter(path[first:last])
            through = all(any(node in stage for node in stretch) for stage in graph.through)
            if through and graph.matches(path[first:last]):
                return True
    return False
