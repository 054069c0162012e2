import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import workbench as wb
from tests.reference.ssbe import run_ssbe
from tests.streams.test_miners import get_counts

EXAMPLE = ["abc", "ac", "ab", "bc", "abcd", "cab", "dab", "aeb"]


def mine_gapped():
    return wb.SSBE(4, epsilon=0.5, alpha=0.4, pruning_period=2, batch_miner="sequential")


@pytest.mark.parametrize("cut", [0, 3, 4, 7])
def test_worked_example(cut):
    miner = mine_gapped().update(EXAMPLE[:cut]).update(wb.Sequences.from_lists(EXAMPLE[cut:]))
    assert get_counts(miner, min_support=0.75) == {("a",): 7, ("b",): 7, ("c",): 5, ("a", "b"): 6}
    assert len(miner.patterns(0.75).occurrences(("a", "b"), EXAMPLE)) == 6


def test_itemset_is_one_step():
    table = mine_gapped().update([[("a", "b"), "c"]] * 3 + [["a"]]).patterns(0.75).to_frame()
    confidence = dict(zip(table["pattern"], table["confidence"], strict=True))
    assert (confidence[("a", "b"),], confidence[("a", "b"), "c"]) == (0.75, 1)
    with pytest.raises(TypeError, match="list of sequences"):
        mine_gapped().update("abc")


def test_batches_of_three_miss_the_papers_pattern():
    miner = wb.SSBE(3, epsilon=0.5, alpha=0.5).update(list("ABCACCADCA"))
    assert get_counts(miner) == {("C",): 2}
    assert "the last 1." in repr(miner.patterns(0.6))
    assert "not above epsilon" in repr(miner.patterns(0.5))


@given(
    st.integers(0, 999),
    st.sampled_from([5, 10, 20]),
    st.sampled_from([(0.3, 0.2, 0.1), (0.21, 0.2, 0.2), (0.15, 0.1, 0.05), (0.35, 0.3, 0.15)]),
    st.integers(1, 3),
    st.integers(1, 70),
)
def test_it_equals_the_reference_however_it_is_fed(seed, size, shares, period, step):
    items = (np.random.default_rng(seed).zipf(1.7, 133) % 5).tolist()
    sigma, epsilon, alpha = shares
    miner = wb.SSBE(size, epsilon=epsilon, alpha=alpha, pruning_period=period)
    for start in range(0, len(items), step):
        miner.update(items[start : start + step])
    found = get_counts(miner, min_support=sigma)
    assert found == run_ssbe(items, size, sigma, epsilon, alpha, period)
    table = miner.patterns(sigma).to_frame()
    before = [found.get(p[:-1], len(items) // size * size) for p in table["pattern"]]
    np.testing.assert_allclose(table["confidence"], table["count"] / before)
