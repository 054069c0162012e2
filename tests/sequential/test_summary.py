from unittest import mock

import numpy as np
import pytest

import workbench as wb
from tests.reference.summary import compute_description_length
from tests.sequential.planted import plant_patterns
from workbench.sequential._cover import Cover
from workbench.sequential._database import GapLimits
from workbench.sequential._merging import MergeSearch
from workbench.sequential._pruning import prune_patterns
from workbench.sequential._summarize import _decode_pattern


@pytest.mark.parametrize(
    ("item_count", "sequence_count", "length", "usage", "gap_probability"),
    [(1000, 1, 9500, 10, 0.1), (100, 300, 20, 40, 0.4), (20, 300, 30, 100, 0.2)],
)
def test_planted_patterns_are_recovered(item_count, sequence_count, length, usage, gap_probability):
    db, expected = plant_patterns(
        item_count=item_count,
        sequence_count=sequence_count,
        length=length,
        pattern_count=10,
        usage=usage,
        gap_probability=gap_probability,
    )
    patterns = set(wb.summarize_sequences(db).to_frame()["pattern"])
    assert expected <= patterns
    assert len(patterns - expected) <= 1


@pytest.mark.parametrize(
    ("item_count", "max_itemset_size"), [(2, 1), (10, 1), (300, 1), (6, 4), (300, 4)]
)
def test_independent_items_give_no_pattern(item_count, max_itemset_size):
    rng = np.random.default_rng(0)
    weights = 1 / np.arange(1, item_count + 1)
    items = rng.choice(item_count, (200, 25, max_itemset_size), p=weights / weights.sum()).tolist()
    sizes = iter(rng.integers(1, max_itemset_size + 1, 200 * 25))
    db = wb.Sequences.from_lists([each[: next(sizes)] for each in row] for row in items)
    summary = wb.summarize_sequences(db)
    assert len(summary) == 0
    assert summary.bits == pytest.approx(summary.baseline_bits)


@pytest.mark.parametrize("seed", range(6))
def test_description_length_equals_the_reference(seed):
    rng = np.random.default_rng(seed)
    steps = [*"aabcdef", ("a", "b"), ("b", "c", "g")][: 7 + 2 * (seed % 2)]
    phrases = [[steps[i] for i in rng.integers(len(steps), size=n)] for n in (1, 1, 1, 2, 4, 6)]
    db = wb.Sequences.from_lists(
        [step for i in rng.integers(6, size=6) for step in phrases[i] if rng.random() < 0.9]
        for _ in range(60)
    )
    cover = Cover(db, GapLimits(max_gap=4))
    assert cover.compute_bits() == pytest.approx(compute_description_length(list(db), {}))
    MergeSearch(cover, True).merge_entries(mock.Mock())
    savings = prune_patterns(cover, mock.Mock())
    instances = {
        _decode_pattern(cover.patterns[entry], db.names): cover.get_instances(entry).tolist()
        for entry in savings
    }
    assert instances
    assert cover.compute_bits() == pytest.approx(compute_description_length(list(db), instances))


def test_table_describes_the_only_pattern():
    db = wb.Sequences.from_lists([("a", "b"), f"x{i}", "c", f"y{i}"] for i in range(30))
    summary = wb.summarize_sequences(db)
    (row,) = summary.to_frame().itertuples()
    assert row.pattern == (("a", "b"), ("c",))
    assert (row.count, row.usage, row.mean_gap) == (30, 30, 1)
    assert row.bits_saved == pytest.approx(summary.baseline_bits - summary.bits)
    assert summary.occurrences(0)["sequence"].tolist() == list(range(30))
    assert row.pattern not in set(wb.summarize_sequences(db, max_gap=1).to_frame()["pattern"])


@pytest.mark.parametrize("sequences", [[], [[]], ["a"], ["a" * 500]])
def test_degenerate_databases_keep_the_columns(sequences):
    table = wb.summarize_sequences(wb.Sequences.from_lists(sequences)).to_frame()
    assert list(table) == ["pattern", "count", "support", "usage", "mean_gap", "bits_saved"]
    assert table.empty


def test_invalid_arguments_are_rejected():
    with pytest.raises(TypeError, match="Give Sequences"):
        wb.summarize_sequences(["ab"])
    for max_gap in (0, 101, "5min"):
        with pytest.raises(ValueError, match="max_gap must be"):
            wb.summarize_sequences(wb.Sequences.from_lists(["ab"]), max_gap=max_gap)


def test_jmlr_abstracts_give_phrases(real_file):
    words = real_file("sequences/jmlr_words.txt").read_text().splitlines()
    table = wb.summarize_sequences(wb.read_sequences(real_file("sequences/jmlr.txt"))).to_frame()
    phrases = [" ".join(words[int(item) - 1] for (item,) in each) for each in table["pattern"]]
    assert len(phrases) >= 50
    assert phrases[0] == "support vector machin"
    assert not {"support vector", "vector machin"} & set(phrases[:50])


def test_sepsis_has_a_short_summary(real_file):
    db = wb.read_events(real_file("logs/sepsis.csv")).sequences(by="case")
    patterns = wb.summarize_sequences(db).readable()["pattern"]
    assert len(patterns) <= 40
    assert "ER Registration → ER Triage → ER Sepsis Triage" in patterns[:3].tolist()
