import os
import signal
import time

import psutil
import pytest

from tests.runs.test_sweep import wait_until
from workbench.utils import _forking
from workbench.utils._forking import iter_rounds, map_forked


def expand_node(jobs, round_number):
    """Visit one node of a binary tree, in which node n has the children 2n and 2n + 1."""
    *others, node = jobs
    time.sleep(0.002)
    return (node, round_number, os.getpid()), others + [2 * node, 2 * node + 1] * (node < 64)


@pytest.mark.parametrize("n_workers", [1, 3])
def test_each_job_runs_once_and_after_its_parent(monkeypatch, n_workers):
    monkeypatch.setattr(_forking, "SPLIT_DELAY_SECONDS", 0)
    nodes, numbers, process_ids = zip(*iter_rounds(expand_node, [1], n_workers), strict=True)
    assert sorted(nodes) == list(range(1, 128))
    assert all(nodes.index(node // 2) < nodes.index(node) for node in nodes[1:])
    assert len(set(numbers)) == len(numbers)
    assert (len(set(process_ids)) > 1) == (n_workers > 1)


def test_map_keeps_the_order(monkeypatch):
    monkeypatch.setattr(_forking, "MIN_FORKED_SECONDS", 0)
    monkeypatch.setattr(_forking, "count_default_workers", lambda: 2)
    results = map_forked(lambda item: (time.sleep(0.005), -item, os.getpid()), range(50))
    _, values, process_ids = zip(*results, strict=True)
    assert values == tuple(range(0, -50, -1))
    assert len(set(process_ids)) > 2


def test_closing_ends_every_worker():
    rounds = iter_rounds(lambda jobs, _: (os.getpid(), jobs), [1, 2], 2)
    process_ids = set()
    while len(process_ids) < 2:
        process_ids.add(next(rounds))
    rounds.close()
    wait_until(lambda: not any(map(psutil.pid_exists, process_ids)))


def test_error_or_death_of_a_worker_is_raised():
    with pytest.raises(ZeroDivisionError):
        list(iter_rounds(lambda *_: 1 / 0, [1, 2], 2))
    with pytest.raises(MemoryError, match="killed"):
        list(iter_rounds(lambda *_: os.kill(os.getpid(), signal.SIGKILL), [1, 2], 2))
