"""SS-BE with contiguous patterns, as a dict and exact fractions."""

import math
from collections import Counter
from fractions import Fraction


def run_ssbe(items, size, sigma, epsilon, alpha, period):
    sigma, epsilon, alpha = (Fraction(str(share)) for share in (sigma, epsilon, alpha))
    min_count, tree, batches = math.ceil(alpha * size), {}, len(items) // size
    for k in range(1, batches + 1):
        batch = tuple(items[(k - 1) * size : k * size])
        found = Counter(batch[i:j] for i in range(size) for j in range(i + 1, size + 1))
        for pattern, count in found.items():
            if count >= min_count:
                node = tree.setdefault(pattern, {"count": 0, "tid": k, "batches": 0})
                node["count"] += count
                node["batches"] += 1
        if k % period == 0:
            for root, node in list(tree.items()):
                age = k - period * ((node["tid"] - 1) // period)
                if (
                    node["count"] + (age - node["batches"]) * (min_count - 1)
                    <= epsilon * age * size
                ):
                    tree = {p: n for p, n in tree.items() if p[: len(root)] != root}
    min_count = (sigma - epsilon) * batches * size
    return {pattern: node["count"] for pattern, node in tree.items() if node["count"] >= min_count}
