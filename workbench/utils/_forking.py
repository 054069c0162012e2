"""Share a stack of jobs between forked processes.

Threads that make thousands of short NumPy calls mostly wait for Python's lock, and a process pool
would have to be sent each job's tables. Forked workers inherit the jobs, and claim them in turn.
When none is left, a worker that still has much to do forks again, and leaves half to its child.
"""

import gc
import multiprocessing
import os
import threading
import time
import warnings
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from typing import Any, NoReturn

from joblib import cpu_count

# Takes jobs and a number that no other round has. Returns a result, and the jobs that remain.
Round = Callable[[list[Any], int], tuple[Any, list[Any]]]
LOCK_TIMEOUT_SECONDS = 600  # ends a worker if another was killed while it held the lock
ROUND_SECONDS = 0.03
MIN_FORKED_SECONDS = 0.6  # of work that remains; less does not repay the forks
SPLIT_DELAY_SECONDS = 0.05  # after a fork, both processes must copy the pages that they write
MAX_CLAIMS = 200
MAX_DEFAULT_WORKERS = 4


def count_default_workers() -> int:
    """Return the workers to use if the caller names none. A pool's worker has no core to spare."""
    return 1 if multiprocessing.parent_process() else min(cpu_count(), MAX_DEFAULT_WORKERS)


def map_forked(function: Callable[[Any], Any], items: Sequence[Any]) -> Iterator[Any]:
    """Yield the result for each item, in order. Workers start only if the work is long."""

    def run_round(indices: list[int], _: int) -> tuple[dict[int, Any], list[int]]:
        results: dict[int, Any] = {}
        indices, deadline = list(indices), time.monotonic() + ROUND_SECONDS
        while indices and (not results or time.monotonic() < deadline):
            index = indices.pop()
            results[index] = function(items[index])
        return results, indices

    def iter_results() -> Generator[dict[int, Any], None, None]:
        remaining, start_time = list(range(len(items)))[::-1], time.monotonic()
        while remaining:
            results, remaining = run_round(remaining, 0)
            yield results
            seconds_per_item = (time.monotonic() - start_time) / (len(items) - len(remaining))
            if seconds_per_item * len(remaining) > MIN_FORKED_SECONDS:
                break
        yield from iter_rounds(run_round, remaining, count_default_workers())

    done: dict[int, Any] = {}
    with closing(iter_results()) as rounds:
        for index in range(len(items)):
            while index not in done:
                done |= next(rounds)
            yield done.pop(index)


def iter_rounds(run_round: Round, jobs: list[Any], n_workers: int) -> Generator[Any, None, None]:
    """Yield the result of every round, after that of the round which created its jobs.

    A round must be short, and must not need other threads. Closing the generator ends the workers.
    """
    if n_workers > 1 and jobs and hasattr(os, "fork"):
        yield from _WorkerTree(run_round, jobs).iter_results(n_workers)
        return
    round_number = 0
    while jobs:
        result, jobs = run_round(jobs, round_number := round_number + 1)
        yield result


def _fork_process() -> int:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", DeprecationWarning)  # about threads, which no round needs
        return os.fork()


def _wait_for_exit(process_ids: list[int]) -> None:
    for process_id in process_ids:
        with suppress(ChildProcessError):
            os.waitpid(process_id, 0)


class _WorkerTree:
    """The state that the workers share. They send their results through one pipe."""

    def __init__(self, run_round: Round, jobs: list[Any]) -> None:
        context = multiprocessing.get_context("fork")
        self._run_round, self._jobs = run_round, jobs
        self._reader, self._writer = context.Pipe(duplex=False)
        self._free_cores, self._lock = context.Semaphore(0), context.Lock()
        self._round_count = context.RawValue("q", 0)
        self._unclaimed_count = context.RawValue("q", len(jobs))

    def iter_results(self, n_workers: int) -> Generator[Any, None, None]:
        """Start the workers, and receive results until no job remains."""
        job_count, workers = len(self._jobs), []
        try:
            for _ in range(n_workers):
                workers.append(_fork_process() or self._run_worker())
            self._writer.close()
            while job_count:
                result, change = self._reader.recv()
                if isinstance(result, BaseException):
                    raise result
                job_count += change
                yield result
        except EOFError:
            raise MemoryError("A worker was killed, probably for memory. Try n_jobs=1.") from None
        finally:
            self._reader.close()  # a worker's next message then fails, and it exits
            threading.Thread(target=_wait_for_exit, args=[workers], daemon=True).start()

    @contextmanager
    def _hold_lock(self) -> Iterator[None]:
        if not self._lock.acquire(timeout=LOCK_TIMEOUT_SECONDS):
            raise BrokenPipeError
        try:
            yield
        finally:
            self._lock.release()

    def _claim_jobs(self) -> list[Any]:
        with self._hold_lock():
            stop = self._unclaimed_count.value
            self._unclaimed_count.value = start = max(0, stop - len(self._jobs) // MAX_CLAIMS - 1)
        return self._jobs[start:stop]

    def _run_jobs(self, jobs: list[Any], children: list[int]) -> None:
        split_time = time.monotonic() + SPLIT_DELAY_SECONDS
        while jobs:
            is_long = len(jobs) > 1 and time.monotonic() > split_time
            if is_long and self._free_cores.acquire(block=False):
                child = _fork_process()
                jobs, children[:] = (jobs[1::2], [*children, child]) if child else (jobs[::2], [])
                split_time = time.monotonic() + SPLIT_DELAY_SECONDS
            with self._hold_lock():
                self._round_count.value = round_number = self._round_count.value + 1
            result, remaining = self._run_round(jobs, round_number)
            with self._hold_lock():
                self._writer.send((result, len(remaining) - len(jobs)))
            jobs = remaining

    def _run_worker(self) -> NoReturn:
        children: list[int] = []
        try:
            gc.disable()  # a collection would copy every page of the parent's objects
            self._reader.close()
            while jobs := self._claim_jobs():
                self._run_jobs(jobs, children)
            self._free_cores.release()
        except BaseException as error:
            with self._hold_lock():
                self._writer.send((error, 0))
        finally:
            try:
                self._writer.close()
                _wait_for_exit(children)
            finally:
                os._exit(0)  # skips the parent's exit handlers and buffered output
