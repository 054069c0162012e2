"""Run a search to its end, in short rounds on one or more processes.

After each round the patterns are counted against ``max_patterns``, and the progress bar moves.
Workers share nothing that the result depends on.
"""

import math
import time
from collections.abc import Generator
from contextlib import closing
from typing import Any

import numpy as np
from joblib import Parallel, delayed, effective_n_jobs
from joblib.parallel import ThreadingBackend, get_active_backend

from workbench.sequential._estimate import exceeds_limits
from workbench.sequential._search import Job, Search, make_limit_error
from workbench.sequential._tree import PatternBlock
from workbench.utils._forking import ROUND_SECONDS, count_default_workers, iter_rounds
from workbench.utils._progress import track_progress
from workbench.utils._typing import Floats
from workbench.utils._validation import MAX_PATTERNS

SERIAL_SECONDS = 0.03  # of work before any worker starts
REMOTE_ROUND_SECONDS = 0.2  # longer, since each round sends its jobs
ESTIMATE_SCHEDULE = ((3, 48), (7, 256))  # the seconds after which to sample, and the sample size
ESTIMATE_COUNT, ESTIMATE_MARGIN = 3, 3  # each must exceed a limit by this factor
MAX_COUNTED_LENGTH = 1000  # items; a longer pattern has more subsequences than a float holds
ITEMS_PER_PATTERN = 25  # on average, when ``max_patterns`` is turned into a bound on memory


def run_search(search: Search, n_jobs: int | None) -> list[PatternBlock]:
    """Everything that the search finds, in no particular order."""

    def run_round(jobs: list[Job], number: int) -> tuple[list[PatternBlock], list[Job]]:
        return search.run_jobs(jobs, (number + 1) << 32, ROUND_SECONDS)

    collector, start_time = ResultCollector(search), time.monotonic()
    schedule = list(ESTIMATE_SCHEDULE)
    with track_progress(None, "Mining", unit=" patterns", unit_scale=True) as bar:
        first, root_jobs = search.start_search()
        more, jobs = search.run_jobs(root_jobs, 1 << 32, SERIAL_SECONDS)
        collector.add_blocks([first, *more], bar)
        if search.ranking or not jobs:  # each find prunes the rest, so nothing can be shared out
            n_jobs, schedule = 1, []
        n_workers = count_default_workers() if n_jobs is None else effective_n_jobs(n_jobs)
        rounds = iter_rounds(run_round, jobs, n_workers)
        if n_workers > 1 and not isinstance(get_active_backend("threads")[0], ThreadingBackend):
            rounds = _iter_remote_rounds(search, jobs, n_workers)
        with closing(rounds):
            for blocks in rounds:
                collector.add_blocks(blocks, bar)
                if schedule and time.monotonic() - start_time > schedule[0][0]:
                    _check_estimate(search, root_jobs, schedule.pop(0)[1])
    return collector.found


def _iter_remote_rounds(
    search: Search, jobs: list[Job], n_workers: int
) -> Generator[list[PatternBlock], None, None]:
    """Redistribute the jobs after each round, on the backend that the caller gave joblib."""
    task_count = 2
    with Parallel(n_workers, max_nbytes=None, batch_size=1) as parallel:
        while jobs:
            shares = [jobs[i::n_workers] for i in range(min(n_workers, len(jobs)))]
            done = parallel(
                delayed(search.run_jobs)(share, (task_count + i) << 32, REMOTE_ROUND_SECONDS)
                for i, share in enumerate(shares)
            )
            task_count += len(shares)
            jobs = sorted((job for _, left in done for job in left), key=lambda job: job.length)
            yield [block for blocks, _ in done for block in blocks]


def _check_estimate(search: Search, jobs: list[Job], sample_size: int) -> None:
    """Raise ``TooManyPatterns`` now if the search would be far too large."""
    options, max_visited = search.options, search.limit_factor * MAX_PATTERNS
    max_accepted = math.inf if options.condensed else options.max_patterns
    limits = ESTIMATE_MARGIN * max_visited, ESTIMATE_MARGIN * max_accepted
    seeds = range(ESTIMATE_COUNT)
    if all(exceeds_limits(search, jobs, *limits, sample_size, seed) for seed in seeds):
        raise make_limit_error(options, "A sample of the search shows too many patterns")


class ResultCollector:
    """Collects what is found, and stops a search that grows too large."""

    def __init__(self, search: Search) -> None:
        self._options, self._max_visited = search.options, search.limit_factor * MAX_PATTERNS
        self._accepted = self._visited = self._items = 0
        self._longest = 0
        self.found: list[PatternBlock] = []

    def add_blocks(self, found: list[PatternBlock], bar: Any) -> None:
        """Count these in, or raise ``TooManyPatterns``."""
        options, visited = self._options, sum(len(each.counts) for each in found)
        self.found += found
        self._visited += visited
        bar.update(visited)
        if not options.condensed and not options.top_k:
            self._accepted += sum(int(each.accepted.sum()) for each in found)
            self._items += sum(int(each.accepted.sum()) * each.length for each in found)
        if max(self._accepted, self._count_implied(found)) > options.max_patterns:
            raise make_limit_error(options, "There are too many patterns")
        if self._visited > self._max_visited:
            raise make_limit_error(options, "The search passes through too many patterns")
        if self._items > self._max_visited * ITEMS_PER_PATTERN:
            raise make_limit_error(options, f"The patterns hold over {self._items:,} items in all")

    def _count_implied(self, found: list[PatternBlock]) -> float:
        """How many results lie inside the longest new pattern: they need not be found first."""
        options = self._options
        if options.condensed or options.top_k or len(options.include):
            return 0
        deepest = max(found, key=lambda each: each.length * bool(len(each.counts)), default=None)
        if options.gaps.max_gap is not None or not deepest or not len(deepest.counts):
            return 0
        if not self._longest < deepest.length <= MAX_COUNTED_LENGTH:
            return 0
        self._longest, node = deepest.length, deepest.first_id
        # Distinct subsequences of the pattern's items, by length; and those that start with each.
        total = np.eye(1, deepest.length + 1)[0]
        starting: dict[int, Floats] = {}
        for each in reversed(self.found):  # a parent is always found before its children
            if 0 <= (index := node - each.first_id) < len(each.counts):
                item, node = each.symbols[index] // 2, each.parents[index]
                longer = np.append(0, total[:-1])
                total, starting[item] = total + longer - starting.get(item, 0), longer
        return float(total[options.min_length :].sum())
