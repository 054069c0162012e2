"""The damped window (section 4.3): an occurrence weighs decay^(items since its last item).

A pattern can outweigh its own prefix, which ended earlier, but never its suffix. So the text is
counted backwards, and the patterns are turned round afterwards.
"""

import math
from typing import Any

import numpy as np

from workbench.streams._counting import (
    Ranking,
    Runs,
    count_frequent_runs,
    get_sort_key,
    to_object_array,
)
from workbench.streams._query import PatternQuery
from workbench.streams._stream import Stream
from workbench.utils._typing import Floats, Ints

MIN_WEIGHT = 1e-30  # a pattern that weighs less is not reported
RELATIVE_TOLERANCE = 1e-12  # so that a weight which equals the threshold on paper passes it


def compute_weights(decay: float, items: int) -> Floats:
    """The weights of the last items, oldest first."""
    return decay ** np.arange(items - 1, -1, -1.0)


def count_required_items(
    stream: Stream, decay: float, max_length: int, min_weight: float = MIN_WEIGHT
) -> int:
    """How many of the last items can change a float as large as ``min_weight``.

    With several cases that is all of them, since a case may go on after any pause.
    """
    if len(stream.case_names.names) > 1:
        return len(stream)
    age = (math.log(min_weight) + math.log((1 - decay) * 2**-53)) / math.log(decay)
    return min(len(stream), max(0, math.ceil(age)) + max_length + 1)


def compute_total_weight(stream: Stream, decay: float) -> float:
    """The summed weight of the items."""
    return -math.expm1(len(stream) * math.log(decay)) / (1 - decay)


def get_min_weight(query: PatternQuery, total: float) -> float:
    """The smallest weight that is asked for."""
    requested = query.min_count or (query.min_support or 0) * total
    return max(MIN_WEIGHT, requested) * (1 - RELATIVE_TOLERANCE)


class DampedText:
    """The items that can affect a weight of at least ``min_weight``, with their own weights."""

    def __init__(self, stream: Stream, decay: float, max_length: int, min_weight: float) -> None:
        self._stream, self._decay, self._max_length = stream, decay, max_length
        self.item_count = count_required_items(stream, decay, max_length, min_weight)
        self._text = stream.group_by_case(slice(len(stream) - self.item_count, None))
        self._weights = self._text.reorder_column(compute_weights(decay, self.item_count))

    def count_runs(self, min_weight: float, ranking: Ranking | None, max_patterns: int) -> Runs:
        """Count the runs of at least ``min_weight``, and most of their prefixes."""
        backwards = count_frequent_runs(
            self._text.codes[::-1],
            self._stream.items.names,
            min_weight * max(self._decay, 0.5),
            self._max_length,
            weights=self._weights[::-1],
            ranking=ranking,
            max_patterns=max_patterns,
        )
        counts = backwards.counts.astype(float).tolist()
        return build_runs({p[::-1]: n for p, n in zip(backwards.patterns, counts, strict=True)})

    def weigh_prefixes(self, runs: Runs, rows: Ints, total: float) -> Floats:
        """Return the weight of each row's pattern without its last item."""
        weights: Floats = np.append(runs.counts, total)[runs.parents[rows]]
        for i in np.flatnonzero((runs.parents[rows] < 0) & (runs.lengths[rows] > 1)):
            codes = self._stream.encode_pattern(runs.patterns[rows[i]][:-1])
            weights[i] = self._weights[self._text.find_pattern(codes)].sum()
        return weights


def build_runs(weights: dict[tuple[Any, ...], float]) -> Runs:
    """Sort patterns by length and then by name. A parent that is not among them is -1."""
    used = sorted({item for pattern in weights for item in pattern}, key=get_sort_key)
    rank = {name: index for index, name in enumerate(used)}
    patterns = sorted(weights, key=lambda pattern: (len(pattern), [rank[i] for i in pattern]))
    row_of = {pattern: row for row, pattern in enumerate(patterns)}
    return Runs(
        to_object_array(patterns),
        np.array([row_of.get(pattern[:-1], -1) for pattern in patterns], np.int64),
        np.array(list(map(len, patterns)), np.int64),
        np.array([weights[pattern] for pattern in patterns], float),
    )
