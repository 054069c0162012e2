"""Reference implementations of the T-pattern searches. Times are whole steps, in one case."""

import math
from itertools import combinations_with_replacement, pairwise

import numpy as np
from scipy.stats import binom, norm


def match_anchors(anchors, targets, low, high):
    taken = []
    for i, a in enumerate(anchors):
        free = (j for j, b in enumerate(targets) if low <= b - a <= high)
        if (j := next((j for j in free if all(j != t for _, t in taken)), None)) is not None:
            taken.append((i, j))
    return taken


def compute_isolation(times, priorities, limit):
    events = list(zip(times, priorities, strict=True))
    return [min([limit, *(abs(t - u) for u, q in events if q > p)]) for t, p in events]


class Pair:
    """Magnusson's test of A then B. Each search gives its significant intervals."""

    def __init__(self, a, b, duration, horizon, alpha, min_count):
        self.a, self.b, self.duration = a, b, duration
        self.horizon, self.alpha, self.min_count = horizon, alpha, min_count

    def count_hits(self, low, high):
        return sum(any(low <= b - a <= high for b in self.b) for a in self.a)

    def compute_log_p(self, low, high):
        hit = 1 - (1 - len(self.b) / self.duration) ** (high - low + 1)
        return math.log(binom.sf(self.count_hits(low, high) - 1, len(self.a), hit))

    def is_significant(self, intervals):
        often = [each for each in intervals if self.count_hits(*each) >= self.min_count]
        return [each for each in often if self.compute_log_p(*each) <= math.log(self.alpha)]

    def is_lower(self, one, other):
        return self.compute_log_p(*one) < self.compute_log_p(*other) - 1e-9

    def find_best(self, intervals):
        lowest = min(intervals, key=lambda each: self.compute_log_p(*each))
        return next(each for each in intervals if not self.is_lower(lowest, each))

    def search_exhaustive(self):
        found = self.is_significant(combinations_with_replacement(range(self.horizon + 1), 2))
        return sorted(found, key=lambda i: (-self.count_hits(*i), i[1] - i[0], i[0]))[:1]

    def search_shrinking(self):
        low, high = 0, self.horizon
        while low < high and not self.is_lower((low, high), (low, high - 1)):
            high -= 1
        while low < high and not self.is_lower((low, high), (low + 1, high)):
            low += 1
        early = self.find_best([(low, end) for end in range(high, low - 1, -1)])
        late = self.find_best([(start, high) for start in range(low, high + 1)])
        if early[1] < late[0]:
            return self.is_significant([early, late])
        return self.is_significant([late if self.is_lower(late, early) else early])

    def search_tree(self):
        node = best = (0, self.horizon)
        while node[0] < node[1]:
            middle = (node[0] + node[1] + 2) // 2
            early, late = (node[0], middle - 1), (middle, node[1])
            node = late if self.is_lower(late, early) else early
            best = node if self.is_lower(node, best) else best
        return self.is_significant([best])


def compute_ratios(a, b):
    return sorted((hi - t) / (hi - lo) for t in a for lo, hi in pairwise(b) if lo <= t < hi)


def fit_mixture(lags, steps=300):
    """The sharp Gaussian's weight, mean and deviation, by EM on every lag."""
    counts, edges = np.histogram(lags, 50)
    peak = counts.argmax()
    sharp = 0.999 * ((lags >= edges[peak]) & (lags <= edges[peak + 1]))
    for _ in range(steps):
        parts = []
        for share in (sharp, 1 - sharp):
            mean = np.average(lags, weights=share)
            parts.append((share.mean(), mean, np.average((lags - mean) ** 2, weights=share) ** 0.5))
        near, far = (w * norm.pdf(lags, m, s) for w, m, s in parts)
        sharp = near / (near + far)
    return parts[0]


def drop_incomplete(occurrences):
    """The keys of patterns with an occurrence outside those of each longer pattern."""

    def is_contained(rows, others):
        return len(others[0]) > len(rows[0]) and all(
            any(set(row) <= set(other) for other in others) for row in rows
        )

    return [
        key
        for key, rows in occurrences.items()
        if not any(is_contained(rows, others) for others in occurrences.values())
    ]


def prune_edges(strengths):
    """The paper's pruning, weakest edge first. Keys are frozensets of two nodes."""
    left, nodes = dict(strengths), set().union(*strengths)
    for edge in sorted(strengths, key=strengths.get):
        for third in nodes - edge:
            if all(left.get(frozenset({third, end}), -1) > strengths[edge] for end in edge):
                del left[edge]
                break
    return set(left)


def count_window(anchors, targets, start, stop, radius, backward):
    """The hits and the trials of one window. Both bounds are 0 for the window of lag 0."""
    lags = [b - a for a in anchors for b in targets]
    if not stop:
        hits = lags.count(0)
    else:
        hits = sum(-stop < x <= min(-start, -1) if backward else start < x <= stop for x in lags)
    return hits, sum(-radius < lag <= radius for lag in lags)
