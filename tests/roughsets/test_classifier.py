import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import datasets
from sklearn.model_selection import cross_val_score
from sklearn.tree import DecisionTreeClassifier
from sklearn.utils.estimator_checks import parametrize_with_checks

from tests.reference import rough_sets as reference
from workbench import RoughSetClassifier

WEATHER = pd.DataFrame({"sky": ["sun", "sun", "rain", "rain", "rain"]})
PLANS = ["go", "go", "stay", "stay", "stay"]


@parametrize_with_checks([RoughSetClassifier(n_covers=2)])
def test_estimator_checks(estimator, check):
    check(estimator)


@given(st.dictionaries(st.tuples(*[st.sampled_from("abc")] * 3), st.booleans(), min_size=1))
def test_rules_are_minimal_and_cover_the_table(table):
    rows, y = list(table), list(table.values())
    model = RoughSetClassifier(n_covers=2, grouping=False).fit(rows, y)
    expected = reference.find_rules(rows, y)
    for rule in model.rules_:
        premise = tuple((int(c.attribute[1:]), *c.value) for c in rule.conditions)
        assert expected[premise, rule.decision] == rule.support == rule.matched
    assert model.predict(rows).tolist() == y
    assert RoughSetClassifier(n_covers=2).fit(rows, y).predict(rows).tolist() == y


@pytest.mark.parametrize(
    "names", [["iris", "wine"], pytest.param(["breast_cancer", "digits"], marks=pytest.mark.slow)]
)
def test_as_accurate_as_a_tree(names):
    tables = [getattr(datasets, f"load_{name}")(return_X_y=True) for name in names]
    ours, tree = (
        np.mean([cross_val_score(model, X, y).mean() for X, y in tables])
        for model in (RoughSetClassifier(), DecisionTreeClassifier(random_state=0))
    )
    assert ours >= tree


def test_unseen_category_or_a_new_gap_matches_no_rule():
    new = pd.DataFrame({"sky": ["sun", "fog", None, "rain"]})
    model = RoughSetClassifier().fit(WEATHER, PLANS)
    assert model.predict(new).tolist() == ["go", "stay", "stay", "stay"]
    assert model.coverage(new) == 0.5
    model.set_params(abstain="can't tell")
    assert model.predict(new).tolist() == ["go", "can't tell", "can't tell", "stay"]
    assert model.score(new, ["go", "stay", "stay", "stay"]) == 0.5


@pytest.mark.parametrize("blank", [-1, "?"])
def test_abstaining_leaves_classes_as_they_are(blank):
    model = RoughSetClassifier(abstain=blank).fit([[1.0], [2.0]], [3, 4])
    assert model.predict([[1.0], [np.nan]]).tolist() == [3, blank]


@pytest.mark.parametrize("dtype", ["float", "Int64", "category", "string", "boolean", object])
def test_missing_is_a_value_of_its_own(dtype):
    X = pd.DataFrame({"test": pd.Series([1, 0, None, None], dtype=object).astype(dtype)})
    model = RoughSetClassifier().fit(X, list("abcc"))
    assert model.predict(X).tolist() == list("abcc")
    assert "If test is missing, then c (2 of 2 rows)" in model.describe()


def test_contradictory_rows_vote_in_proportion():
    model = RoughSetClassifier().fit(WEATHER, ["go", "go", "go", "stay", "stay"])
    assert model.predict_proba(WEATHER[-1:]).tolist() == [[1 / 3, 2 / 3]]
    assert "If sky is rain, then stay (2 of 3 rows)" in model.describe()


def test_mixed_lists_keep_their_numbers():
    model = RoughSetClassifier().fit([["a", 1], ["a", 9]], ["low", "high"])
    assert model.predict([["a", 2], ["b", 100]]).tolist() == ["low", "high"]
    with pytest.raises(ValueError, match='"x1" held numbers'):
        model.predict([["a", "many"]])


def test_decomposition_makes_small_parts_that_share_out_the_rows():
    X = np.random.default_rng(0).random((600, 2))
    X[::9, 0] = np.nan
    y = (X[:, 0] > 0.5) ^ (X[:, 1] > 0.3)
    model = RoughSetClassifier(max_rows=100, n_covers=1).fit(X, y)
    assert sum(part.sizes.sum() for part in model.parts_) == 600
    assert all(part.sizes.sum() <= 100 or not part.sizes.all() for part in model.parts_)
    assert model.score(X, y) == 1
    assert model.describe().startswith("Where x")


def test_inexact_rules_do_not_swamp_a_rare_class():
    X = np.arange(200)[:, None]
    model = RoughSetClassifier(min_confidence=0.8).fit(X, X[:, 0] < 6)
    assert model.predict([[2], [100]]).tolist() == [True, False]
    assert all(rule.support >= 0.8 * rule.matched for rule in model.rules_)


def test_voting_and_min_support():
    X = pd.DataFrame({"a": list("pppq"), "b": list("ssst")})
    y, clash = ["big"] * 3 + ["small"], pd.DataFrame({"a": ["p"], "b": ["t"]})
    shares = {
        voting: RoughSetClassifier(voting=voting, n_covers=30).fit(X, y).predict_proba(clash)[0, 0]
        for voting in ("support", "equal")
    }
    assert shares == {"support": 0.75, "equal": 0.5}
    assert RoughSetClassifier(min_count=2).fit(X, y).coverage(X) == 0.75


@pytest.mark.parametrize(
    "options", [{"n_covers": 0}, {"voting": "x"}, {"abstain": "go"}, {"max_rows": 0}, {"depth": -1}]
)
def test_bad_settings_are_named(options):
    with pytest.raises(ValueError, match=next(iter(options))):
        RoughSetClassifier(**options).fit(WEATHER, PLANS)
