"""Estimate the size of a search from a random sample of its branches (Knuth 1975).

Each level keeps a few patterns at random, and counts what they lead to with the inverse of the
probability of being kept. The estimate is unbiased, so it is seldom several times too large.
"""

import time

import numpy as np

from workbench.sequential._search import Job, Search

MAX_SECONDS = 2


def exceeds_limits(
    search: Search,
    jobs: list[Job],
    max_visited: float,
    max_accepted: float,
    sample_size: int,
    seed: int,
) -> bool:
    """Whether ``jobs`` are estimated to visit, or to accept, more patterns than these limits."""
    rng, deadline = np.random.default_rng(seed), time.monotonic() + MAX_SECONDS
    weight, visited, accepted = 1.0, 0.0, 0.0
    while jobs and time.monotonic() < deadline:
        sizes = [len(job.batch.chosen) for job in jobs]
        is_kept = rng.permutation(sum(sizes)) < sample_size
        weight /= is_kept.mean()
        sampled, jobs = zip(jobs, np.split(is_kept, np.cumsum(sizes)[:-1]), strict=True), []
        for job, mask in sampled:
            if mask.any():
                blocks, children = search.run_jobs([job.take_patterns(np.flatnonzero(mask))], 0, -1)
                jobs += children
                visited += weight * sum(len(block.counts) for block in blocks)
                accepted += weight * sum(int(block.accepted.sum()) for block in blocks)
        if visited > max_visited or accepted > max_accepted:
            return True
    return False
