import datetime as dt

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from workbench.utils._arrays import concatenate_ranges, iter_blocks
from workbench.utils._clock import parse_duration
from workbench.utils._files import write_atomically
from workbench.utils._validation import resolve_min_count


@given(st.lists(st.tuples(st.integers(0, 50), st.integers(0, 5))))
def test_ragged_ranges(pairs):
    starts, lengths = np.array(pairs, int).reshape(-1, 2).T
    assert concatenate_ranges(starts, lengths).tolist() == [
        s + i for s, n in pairs for i in range(n)
    ]


@given(st.lists(st.integers(0, 9)), st.integers(1, 12))
def test_blocks_cover_every_job_within_the_limit(sizes, limit):
    parts = [sizes[part] for part in iter_blocks(np.array(sizes, int), limit)]
    assert [size for part in parts for size in part] == sizes
    assert all(len(part) == 1 or sum(part) <= limit for part in parts)


def test_share_is_not_moved_by_rounding():
    assert [resolve_min_count(100, k / 100, None) for k in range(1, 101)] == list(range(1, 101))
    assert resolve_min_count(100, 0.0701, None) == 8


@pytest.mark.parametrize(
    "day", [86_400, 86_400.0, "86400", "1d", "24h", dt.timedelta(1), np.timedelta64(1, "D")]
)
def test_durations(day):
    assert parse_duration("gap", day) == 86_400_000_000


@pytest.mark.parametrize("bad", ["soon", "", -1, 0, None, True, float("nan"), float("inf")])
def test_bad_durations_name_the_argument(bad):
    with pytest.raises(ValueError, match="gap"):
        parse_duration("gap", bad)


def test_failed_write_leaves_the_old_file(tmp_path):
    (tmp_path / "a").write_text("old")
    with pytest.raises(ZeroDivisionError), write_atomically(tmp_path / "a") as scratch:
        scratch.write_text("half")
        raise ZeroDivisionError
    assert [(p.name, p.read_text()) for p in tmp_path.iterdir()] == [("a", "old")]
