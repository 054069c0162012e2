"""Every option of ``sequential_patterns`` by its definition: list each match, then filter.

A sequence is a list of (time, itemset).
"""

from collections import Counter
from itertools import combinations, pairwise, product


def find_matches(sequence, min_gap=None, max_gap=None, max_span=None):
    """Each (pattern, start, end) that the sequence holds under these limits."""
    for size in range(1, len(sequence) + 1):
        for picked in combinations(sequence, size):
            times = [time for time, _ in picked]
            gaps = [later - earlier for earlier, later in pairwise(times)]
            if (
                (min_gap is not None and any(gap < min_gap for gap in gaps))
                or (max_gap is not None and any(gap > max_gap for gap in gaps))
                or (max_span is not None and times[-1] - times[0] > max_span)
            ):
                continue
            for pattern in product(*(list_subsets(itemset) for _, itemset in picked)):
                yield pattern, times[0], times[-1]


def list_subsets(itemset):
    items = sorted(itemset)
    return [part for size in range(len(items)) for part in combinations(items, size + 1)]


def is_subsequence(small, large):
    rest = iter(large)
    return small != large and all(any(set(a) <= set(b) for b in rest) for a in small)


def list_steps(pattern):
    return [(item, index > 0) for itemset in pattern for index, item in enumerate(itemset)]


def mine_patterns(
    database,
    min_count=1,
    top_k=None,
    closed=False,
    maximal=False,
    min_length=1,
    max_length=None,
    include=(),
    exclude=(),
    **gaps,
):
    """[(pattern, count)], in the result's order."""
    counts = Counter(p for each in database for p in {m[0] for m in find_matches(each, **gaps)})
    found = {}
    for pattern, count in counts.items():
        items = [item for itemset in pattern for item in itemset]
        if (
            count >= min_count
            and min_length <= len(items) <= (max_length or len(items))
            and set(include) <= set(items)
            and not set(exclude) & set(items)
        ):
            found[pattern] = count
    kept = []
    for pattern in sorted(found, key=lambda p: -len(list_steps(p))):
        candidates = (other for other, count in kept if maximal or count == found[pattern])
        if not (closed or maximal) or not any(
            is_subsequence(pattern, other) for other in candidates
        ):
            kept.append((pattern, found[pattern]))
    return sorted(kept, key=lambda row: (-row[1], len(list_steps(row[0])), list_steps(row[0])))[
        :top_k
    ]
