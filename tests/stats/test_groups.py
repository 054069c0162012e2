import io

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from scipy.sparse import csr_array

import workbench as wb
from tests.reference.stats import compute_p_values
from workbench.stats import _permutation

MINERS = {
    "t_patterns": lambda log: wb.t_patterns(log, 5, method="exhaustive", max_length=2),
    "sequential": lambda log: wb.sequential_patterns(log.sequences(by="case"), 0.1, max_length=2),
    "summary": lambda log: wb.summarize_sequences(log.sequences(by="case")),
    "StrPMiner": lambda log: wb.StrPMiner(3).update(log).patterns(min_count=5),
}
GROUPS = pd.Series(["control"] * 60 + ["$a_$"] * 60, [f"c{n}" for n in range(120)], name="arm")


@pytest.fixture(scope="module")
def log():
    """Every case has x and y. They are adjacent and in order in the group "$a_$"."""
    rng, rows = np.random.default_rng(0), []
    for case, group in GROUPS.items():
        times = rng.uniform(0, 100, 12)
        times[1] = times[1] if group == "control" else times[0] + 0.001
        events = ["x", "y", *rng.choice(list("abcdefgh"), 10)]
        rows += [(case, *each, group) for each in zip(times, events, strict=True)]
    return wb.EventLog.from_frame(pd.DataFrame(rows, columns=["case", "time", "event", "arm"]))


def compare_counts(first, second, **options):
    """Compare the pattern "a", given its count in each case of two groups."""
    counts = [*first, *second]
    rows = [(case, event) for case, n in enumerate(counts) for event in "z" + "a" * n]
    log = wb.EventLog.from_frame(pd.DataFrame(rows, columns=["case", "event"]).assign(time=0))
    found = wb.StrPMiner(1).update(log).patterns(min_count=1)
    groups = pd.Series([0] * len(first) + [1] * len(second))
    table = wb.compare_groups(found, groups, log=log, n_permutations=20_000, **options).readable()
    return table.set_index("pattern").loc["a"]


@pytest.mark.parametrize("miner", MINERS)
def test_planted_difference_is_first_for_every_miner(log, miner):
    found = MINERS[miner](log)
    result = wb.compare_groups(found, "arm", log=log, n_permutations=199)
    first = result.readable().iloc[0]
    assert (first["pattern"], first["p_value"], first["support_$a_$"]) == ("x → y", 0.005, 1)
    assert first["ci_low"] < first["difference"] < first["ci_high"] < 0
    assert len(result) == len(found)
    assert result.occurrences(0)["case"].nunique() == round(60 + 60 * first["support_control"])
    result.plot().figure.savefig(io.BytesIO(), dpi=20)
    if miner != "StrPMiner":
        assert (
            wb.compare_groups(found, "arm", n_permutations=199).to_frame().equals(result.to_frame())
        )


def test_support_agrees_with_fisher_and_newcombe():
    row = compare_counts([1] * 12 + [0] * 28, [1] * 21 + [0] * 19)
    assert row["p_value"] == pytest.approx(stats.fisher_exact([[12, 28], [21, 19]])[1], abs=0.006)
    first, second = (stats.binomtest(k, 40).proportion_ci(method="wilson") for k in (12, 21))
    assert row["ci_low"] == pytest.approx(0.225 - np.hypot(0.525 - second.low, first.high - 0.3))
    assert row["ci_high"] == pytest.approx(0.225 + np.hypot(second.high - 0.525, 0.3 - first.low))


def test_rate_agrees_with_welch_and_an_exact_permutation_test():
    first, second = [0, 1, 1, 2, 3, 0, 2], [2, 5, 1, 4, 3, 7, 2]
    row = compare_counts(first, second, measure="rate")
    interval = stats.ttest_ind(second, first, equal_var=False).confidence_interval()
    assert (row["ci_low"], row["ci_high"]) == pytest.approx(interval)
    exact = stats.permutation_test((first, second), lambda a, b: np.mean(a) - np.mean(b))
    assert row["p_value"] == pytest.approx(exact.pvalue, abs=0.006)


@pytest.mark.parametrize("is_binary", [True, False])
@pytest.mark.parametrize(("group_count", "stratum_count", "dense_share"), [(2, 1, 0), (3, 3, 1)])
def test_p_values_equal_the_reference(
    monkeypatch, is_binary, group_count, stratum_count, dense_share
):
    monkeypatch.setattr(_permutation, "MAX_BLOCK_CELLS", 300)
    monkeypatch.setattr(_permutation, "MIN_DENSE_SHARE", dense_share)
    rng = np.random.default_rng(0)
    groups, strata = np.arange(30) % group_count, np.arange(30) * stratum_count // 30
    values = rng.poisson(0.3 + np.arange(8)[:, None] * (groups == 0) / 4)
    values = np.vstack([values, np.ones(30), np.zeros(30)]).clip(0, 1 if is_binary else None)
    test = _permutation.PermutationTest(csr_array(values, dtype="f"), groups, strata, is_binary)
    labelings = test.draw_labelings(30, np.random.default_rng(1))
    assert all(sorted(each[strata == 0]) == sorted(groups[strata == 0]) for each in labelings)
    expected = compute_p_values(values, groups, strata, is_binary, labelings)
    assert test.compute_p_values(30, np.random.default_rng(1))[0] == pytest.approx(expected)


def test_length_adjustment_removes_differences_that_length_explains():
    rng = np.random.default_rng(0)
    lengths = np.r_[rng.integers(3, 20, 200), rng.integers(10, 30, 200)]
    db = wb.Sequences.from_lists(rng.integers(12, size=n).tolist() for n in lengths)
    found, groups = wb.sequential_patterns(db, 0.1, max_length=2), pd.Series([0] * 200 + [1] * 200)
    crude = wb.compare_groups(found, groups, n_permutations=199)
    assert "differ in length" in repr(crude)
    assert (crude.to_frame()["p_value"] <= 0.05).mean() > 0.9
    for options in ({"adjust_length": True}, {"strata": pd.Series(lengths)}):
        table = wb.compare_groups(found, groups, n_permutations=199, **options).to_frame()
        assert table["p_value"].min() > 0.05
        assert abs(table["difference"].mean()) < 0.02


def test_three_groups_name_the_group_that_differs(log):
    groups = GROUPS.mask(np.arange(120) < 30, "other")
    first = wb.compare_groups(MINERS["sequential"](log), groups).readable().iloc[0]
    assert (first["pattern"], first["group"]) == ("x → y", "$a_$")
    others = (first["support_control"] + first["support_other"]) / 2
    assert first["difference"] == pytest.approx(1 - others)


@pytest.mark.parametrize("miner", MINERS)
def test_patterns_mined_from_one_group_are_rejected(log, miner):
    found = MINERS[miner](log.filter(cases=GROUPS.index[60:]))
    for data in [log] + [None] * (miner != "StrPMiner"):
        with pytest.raises(ValueError, match="Mine all cases together"):
            wb.compare_groups(found, GROUPS, log=data)


def test_cases_mined_from_one_group_are_held_out(log):
    found = MINERS["sequential"](log.filter(cases=GROUPS.index[90:]))
    held_out = wb.compare_groups(found, GROUPS, log=log.filter(cases=GROUPS.index[:90]))
    assert wb.compare_groups(found, GROUPS, log=log).to_frame().equals(held_out.to_frame())


def test_renumbered_mined_sequences_are_rejected():
    found = wb.sequential_patterns(wb.Sequences.from_lists(["ab", "abc"]), min_count=2)
    with pytest.raises(ValueError, match="under other numbers"):
        wb.compare_groups(found, pd.Series([0, 0, 1, 1]), log=["x", "y", "ab", "abc"])


def test_sequences_of_one_case_are_permuted_together(log):
    found = wb.sequential_patterns(log.sequences(window=20), top_k=3)
    assert "$a_$ (60), control (60)" in repr(wb.compare_groups(found, GROUPS))


def test_cases_without_a_group_are_counted_in_a_note(log):
    result = wb.compare_groups(MINERS["sequential"](log), GROUPS[5:].to_dict())
    assert "missing group or stratum: 5." in repr(result)


def test_empty_result_keeps_its_columns(log):
    found = wb.sequential_patterns(log.sequences(by="case"), min_count=999)
    result = wb.compare_groups(found, GROUPS)
    assert list(result.to_frame())[-4:] == ["difference", "ci_low", "ci_high", "p_value"]
    assert "No patterns" in result.plot().texts[0].get_text()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"groups": "amr"}, 'Did you mean "arm"'),
        ({"groups": GROUPS.tolist()}, "must be a Series"),
        ({"groups": GROUPS.reset_index(drop=True)}, "indexed by case"),
        ({"groups": GROUPS[:60]}, "2 to 50 distinct values, got 1"),
        ({"groups": GROUPS.index.to_series()}, "got 120. Bin"),
        ({"groups": pd.Series([1, 2], ["c0", "c0"])}, 'several values for the case "c0"'),
        ({"strata": GROUPS}, "No stratum holds two groups"),
        ({"measure": "count"}, "Unknown measure"),
        ({"n_permutations": 0}, "n_permutations must be"),
    ],
)
def test_invalid_arguments_are_rejected(log, options, message):
    found = wb.sequential_patterns(log.sequences(by="case"), top_k=3)
    with pytest.raises((ValueError, TypeError), match=message):
        wb.compare_groups(found, **{"groups": GROUPS, "log": log} | options)


def test_random_groups_of_sepsis_rarely_differ(real_file):
    db = wb.read_events(real_file("logs/sepsis.csv")).sequences(by="case")
    found, rng = wb.sequential_patterns(db, 0.1, max_length=2), np.random.default_rng(0)
    results = (
        wb.compare_groups(found, pd.Series(rng.random(len(db)) < 0.2, db.ids), n_permutations=39)
        for _ in range(30)
    )
    assert sum(result.to_frame()["p_value"].min() <= 0.05 for result in results) <= 4
