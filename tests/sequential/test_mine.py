import pytest
from hypothesis import given
from hypothesis import strategies as st

import workbench as wb
from tests.reference.cm_spade import run_cm_spade

itemsets = st.frozensets(st.sampled_from("abcd"), min_size=1, max_size=3).map(tuple)
databases = st.lists(st.lists(itemsets, max_size=4), max_size=6)


def get_counts(found):
    table = found.to_frame()
    assert table["pattern"].is_unique
    return dict(zip(table["pattern"], table["count"], strict=True))


@given(databases, st.integers(1, 3))
def test_equals_algorithm_1(database, threshold):
    found = wb.sequential_patterns(wb.Sequences.from_lists(database), min_count=threshold)
    expected = run_cm_spade(database, threshold)
    assert get_counts(found) == expected
    for pattern in list(expected)[:10]:
        assert len(found.occurrences(pattern)) == expected[pattern]


@pytest.mark.parametrize(
    ("name", "threshold", "patterns", "total"),
    [
        ("sign", 146, 9718, 1_864_760),
        ("leviathan", 584, 651, 594_642),
        ("leviathan", 292, 3698, 1_754_097),
        ("fifa", 4090, 938, 4_595_174),
        ("bms1", 60, 3991, 489_206),
        ("kosarak", 350, 1638, 1_302_715),
        ("eshop1k", 400, 1348, 605_771),
    ],
)
def test_reference_counts(real_file, name, threshold, patterns, total):
    db = wb.read_sequences(real_file(f"sequences/{name}.txt"))
    table = wb.sequential_patterns(db, min_count=threshold).to_frame()
    assert (len(table), table["count"].sum()) == (patterns, total)


@pytest.mark.parametrize(
    ("name", "threshold", "kind", "patterns", "total"),
    [
        ("sign", 146, "closed", 9717, 1_864_610),
        ("sign", 146, "maximal", 3451, 540_353),
        ("leviathan", 292, "closed", 3679, 1_747_354),
        ("leviathan", 292, "maximal", 2034, 697_682),
    ],
)
def test_reference_closed_and_maximal(real_file, name, threshold, kind, patterns, total):
    db = wb.read_sequences(real_file(f"sequences/{name}.txt"))
    table = wb.sequential_patterns(db, min_count=threshold, **{kind: True}).to_frame()
    assert (len(table), table["count"].sum()) == (patterns, total)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "threshold", "patterns", "total"),
    [
        ("sign", 52, 329_278, 24_220_729),
        ("leviathan", 59, 167_189, 16_883_592),
        ("fifa", 2045, 40_642, 102_868_024),
        ("bms1", 36, 461_521, 17_524_929),
        ("kosarak", 70, 494_367, 47_696_297),
        ("eshop1k", 200, 734_148, 163_845_440),
    ],
)
def test_reference_counts_at_low_thresholds(real_file, name, threshold, patterns, total):
    test_reference_counts(real_file, name, threshold, patterns, total)
