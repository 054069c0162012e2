import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.reference import rough_sets as reference
from workbench.roughsets import approximations as rough
from workbench.roughsets.discretise import discretise, find_cuts
from workbench.roughsets.grouping import group_values
from workbench.roughsets.reducts import all_reducts, core, reduct
from workbench.roughsets.rules import minimal_rules
from workbench.utils._validation import TooManyPatterns


@st.composite
def generate_tables(draw, values=(0, 1, "a", None)):
    width = draw(st.integers(1, 4))
    row = st.lists(st.sampled_from(values), min_size=width, max_size=width)
    pairs = draw(st.lists(st.tuples(row, st.sampled_from("xyz")), min_size=1, max_size=12))
    return [row for row, _ in pairs], [decision for _, decision in pairs]


@given(generate_tables())
def test_approximations_follow_their_definitions(table):
    rows, decisions = table
    concept = [decision == "x" for decision in decisions]
    classes = [[concept[i] for i in reference.is_indiscernible(rows, row, [0])] for row in rows]
    assert rough.lower_approximation(rows, concept, [0]).tolist() == list(map(all, classes))
    assert rough.upper_approximation(rows, concept, [0]).tolist() == list(map(any, classes))


@given(generate_tables())
def test_reducts_equal_brute_force(table):
    expected = reference.find_reducts(*table)
    assert all_reducts(*table) == expected
    assert reduct(*table) in expected
    assert core(*table) == sorted(set.intersection(*map(set, expected)))


@given(generate_tables())
def test_rules_equal_brute_force(table):
    found = {
        (tuple((c.attribute, c.value and c.value[0]) for c in r.conditions), r.decision): r.support
        for r in minimal_rules(*table)
    }
    assert found == reference.find_rules(*table)


@pytest.mark.parametrize(("values", "noise"), [(3, 0), (3, 0.01), (1000, 0.5)])
def test_reduct_ranked_on_samples_is_a_reduct_of_all_rows(values, noise):
    random = np.random.default_rng(0)
    X = random.integers(0, values, (20_000, 10))
    y = (X[:, 2] + X[:, 7] > 2) ^ (random.random(len(X)) < noise)
    y[-1] ^= True  # one row, which a sample would miss

    def find_consistent_rows(columns):
        return pd.Series(y).groupby(list(X[:, columns].T)).transform("nunique").eq(1).sum()

    found = reduct(X, y)
    assert find_consistent_rows(found) == find_consistent_rows(list(range(10)))
    assert all(
        find_consistent_rows([c for c in found if c != out]) < find_consistent_rows(found)
        for out in found
    )


def test_wide_rows_that_differ_in_one_column_are_discerned():
    X = np.vstack([np.zeros(200, int), np.eye(200, dtype=int)])
    assert len(set(rough.indiscernibility(X))) == 201


@given(generate_tables(values=(-1.5, 0.0, 1.0, np.nextafter(1, 2), 7.0, np.nan)), st.integers(0, 2))
def test_cuts_keep_the_positive_region(table, depth):
    rows, decisions = table
    binned = discretise(rows, find_cuts(rows, decisions, depth=depth))
    assert (
        rough.positive_region(binned, decisions) == rough.positive_region(rows, decisions)
    ).all()


@given(generate_tables(values=range(6)))
def test_first_cut_parts_the_most_pairs(table):
    values, decisions = [row[0] for row in table[0]], table[1]
    best = max(reference.count_separated_pairs(values, decisions, cut) for cut in values)
    for options in ({"depth": 1, "extra_cuts": 0}, {"extra_cuts": 1}):
        cuts = find_cuts({"v": values}, decisions, **options)["v"]
        assert sum(reference.count_separated_pairs(values, decisions, cut) for cut in cuts) == best


@given(generate_tables(values="abcd"))
def test_grouping_adds_no_contradiction(table):
    rows, decisions = table
    merged = pd.DataFrame(rows)
    for name, groups in group_values(rows, decisions).items():
        merged[name] = merged[name].map({v: group[0] for group in groups for v in group})
    assert (
        rough.positive_region(merged, decisions) == rough.positive_region(rows, decisions)
    ).all()


def test_decisions_may_be_a_column_and_invalid_arguments_are_named():
    table = pd.DataFrame({"sky": ["sun", "rain"], "wind": [1, 1], "go": [True, False]})
    assert reduct(table, "go") == ["sky"]
    assert reduct(table[:0], "go") == []
    with pytest.raises(ValueError, match='Did you mean "sky"'):
        rough.indiscernibility(table, ["skyy"])
    with pytest.raises(ValueError, match="2 rows but 1 decisions"):
        reduct(table, [1])
    with pytest.raises(ValueError, match="True or False"):
        rough.lower_approximation(table, [0, 1])
    with pytest.raises(TooManyPatterns, match="max_reducts"):
        all_reducts([[0, 0, 0], [1, 1, 1]], [0, 1], max_reducts=2)
