"""The description length of a cover, computed directly from its instances."""

from collections import Counter
from math import log2


def compute_integer_bits(number):
    return log2(number) + 2 * log2(log2(number) + 1) + 1


def compute_description_length(sequences, instances_by_pattern):
    """``instances_by_pattern`` holds instances as lists of flat row indices."""
    itemsets = [(number, itemset) for number, each in enumerate(sequences) for itemset in each]
    rows = [(index, item) for index, (_, itemset) in enumerate(itemsets) for item in itemset]
    item_counts = Counter(item for _, item in rows)
    covered = [row for each in instances_by_pattern.values() for own in each for row in own]
    assert len(covered) == len(set(covered))
    usage = item_counts - Counter(rows[row][1] for row in covered)
    usage |= Counter({pattern: len(each) for pattern, each in instances_by_pattern.items()})
    bits = -sum(count * log2(count / usage.total()) for count in usage.values())
    for pattern, instances in instances_by_pattern.items():
        items, gaps = [item for itemset in pattern for item in itemset], 0
        for instance in instances:
            matched = {}
            for row in instance:
                index, item = rows[row]
                earlier = matched.setdefault(index, [])
                bits += log2(len(itemsets[index][1]) - len(earlier)) * (row != instance[0])
                earlier.append(item)
            assert tuple(tuple(matched[index]) for index in sorted(matched)) == pattern
            assert len({itemsets[index][0] for index in matched}) == 1
            gaps += max(matched) - min(matched) + 1 - len(pattern)
        fills = len(instances) * (len(pattern) - 1)
        bits -= sum(count * log2(count / (fills + gaps)) for count in (fills, gaps) if count)
        bits += sum(map(compute_integer_bits, (len(items), len(instances), gaps + 1)))
        bits += sum(log2(len(rows) / item_counts[item]) for item in items)
        bits += (len(items) - 1) * (len(rows) > len(itemsets))
    return bits
