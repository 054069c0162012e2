"""``compare_groups``: find the patterns whose frequency differs between groups of cases.

Mining all cases together ignores the groups, so every permutation of the groups would give the
same patterns, and the test of their maximum covers the whole search. The same holds within the
mined cases and within the others, so those two sets are never permuted with each other.
"""

from numbers import Real
from typing import Any

import numpy as np
import pandas as pd
from scipy import stats
from scipy.sparse import csr_array

from workbench.patterns import Patterns
from workbench.stats._cases import (
    mask_mined_cases,
    resolve_labels,
    stratify_by_length,
    tabulate_cases,
)
from workbench.stats._effects import estimate_difference
from workbench.stats._permutation import PermutationTest, build_indicator, cross_tabulate
from workbench.stats._results import ALPHA, GroupComparison, build_table
from workbench.utils._arrays import compute_offsets
from workbench.utils._progress import track_progress
from workbench.utils._typing import Ints
from workbench.utils._validation import check_choice, check_count

MAX_GROUPS = 50
SELECTION_REMEDY = (
    "Patterns that are selected in one group are biased towards it. Mine all cases together."
)


def compare_groups(
    found: Patterns,
    groups: Any,
    *,
    log: Any = None,
    split_at: float | None = None,
    measure: str = "support",
    strata: Any = None,
    adjust_length: bool = False,
    n_permutations: int = 999,
    random_state: int | None = 0,
) -> GroupComparison:
    """Test which patterns differ between groups of cases, with a correction for the whole search.

    Mine the cases of all groups together, then compare.

    Parameters
    ----------
    found : Patterns
        The result of any miner.
    groups : Series, mapping or str
        The group of each case, indexed by case, or the name of a case attribute. Cases with no
        group are left out.
    log : EventLog or Sequences, default None
        The data in which to count. By default the mined data; a stream miner keeps none, so its
        results require it.
    split_at : float, default None
        Make two groups of a numeric ``groups``: the cases under this value, and the others.
    measure : str, default "support"
        ``"support"``, the share of cases that hold a pattern, or ``"rate"``, its mean number of
        occurrences in a case.
    strata : Series, mapping or str, default None
        Compare only cases with the same value, such as the same site or subject.
    adjust_length : bool, default False
        Compare only cases with about the same number of events.
    n_permutations : int, default 999
        The number of permutations. The smallest p-value is ``1 / (n_permutations + 1)``.
    random_state : int, default 0
        The seed of the permutations.

    Returns
    -------
    GroupComparison
        Every pattern of ``found``, most significant first.

    Examples
    --------
    >>> import workbench as wb
    >>> db = wb.Sequences.from_lists(["ab"] * 9 + ["ba"] * 11)
    >>> found = wb.sequential_patterns(db, min_count=2)
    >>> table = compare_groups(found, pd.Series(["x"] * 10 + ["y"] * 10)).readable(1)
    >>> table[["pattern", "support_x", "support_y", "difference"]]
      pattern  support_x  support_y  difference
    0   b → a        0.1        1.0         0.9
    """
    if not isinstance(found, Patterns):
        raise TypeError(f"found must be the result of a miner, got a {type(found).__name__}.")
    check_choice("measure", measure, ("support", "rate"))
    check_count("n_permutations", n_permutations)
    data = found.mined_data if log is None else found._convert_data(log)
    if data is None:
        raise ValueError("A stream miner's result keeps no events. Pass log= as well.")
    all_cases = tabulate_cases(data)
    labels = resolve_labels("groups", groups, data if log is None else log)
    labels = labels if split_at is None else _split_labels(labels, split_at)
    names = all_cases.index.astype("str")
    all_cases["group"], all_cases["is_mined"] = labels.reindex(names).array, True
    all_cases["stratum"] = 0
    if strata is not None:
        stratum_labels = resolve_labels("strata", strata, data if log is None else log)
        all_cases["stratum"] = stratum_labels.reindex(names).array
    if log is not None and found.mined_data is not None:
        all_cases["is_mined"] = mask_mined_cases(all_cases, tabulate_cases(found.mined_data))
    cases = all_cases.dropna(subset=["group", "stratum"]).sort_index(
        key=lambda ids: ids.astype("str")
    )
    notes = _describe_omissions(len(all_cases) - len(cases), (~labels.index.isin(names)).sum())
    _check_groups(cases, labels, names)

    cases, stratum_codes = _assign_strata(cases, adjust_length, notes)
    group_codes, group_names = pd.factorize(cases["group"], sort=True)
    counts = _count_occurrences(found, data, cases.index)
    indicator, sizes = build_indicator(group_codes, len(group_names)), np.bincount(group_codes)
    group_counts = (counts @ indicator).toarray().astype(np.int64)
    if found.mined_data is None:
        _check_pooled_mining(found, group_counts, group_names)
        notes.append("The p-values assume that all of these cases were mined together, or none.")
    if is_binary := measure == "support":
        counts.data[:] = 1
    test = PermutationTest(counts, group_codes, stratum_codes, is_binary)
    p_values, order = test.compute_p_values(n_permutations, np.random.default_rng(random_state))

    means = (counts @ indicator).toarray() / sizes
    columns: dict[str, Any] = {"count": group_counts.sum(axis=1)}
    columns |= {f"{measure}_{name}": means[:, code] for code, name in enumerate(group_names)}
    columns |= _tabulate_effects(counts, group_codes, group_names, stratum_codes, is_binary)
    contrast = (
        f"{group_names[1]} − {group_names[0]}" if len(sizes) == 2 else "group − all other cases"
    )
    listed = ", ".join(f"{name} ({size:,})" for name, size in zip(group_names, sizes, strict=True))
    heading = [
        f"Cases{'' if labels.name is None else f' by {labels.name}'}: {listed}. "
        f"The difference is {contrast}, with an uncorrected 95% interval.",
        f"Patterns that differ: {(p_values <= ALPHA).sum():,} at p ≤ {ALPHA:g}, corrected for the "
        f"whole search with {n_permutations:,} permutations.",
    ]
    if not adjust_length:
        notes += _describe_lengths(cases["length"].to_numpy(), group_codes, group_names)
    table = build_table(found, columns | {"p_value": p_values}, order)
    label = f"difference in {measure}, {contrast}"
    return GroupComparison(table, heading + notes, found, order, data, label)


def _split_labels(values: pd.Series, threshold: float) -> pd.Series:
    """Convert numbers to two ordered groups."""
    if not isinstance(threshold, Real) or values.infer_objects().dtype.kind not in "iuf":
        raise ValueError(f"split_at={threshold!r} must be a number, and groups must be numeric.")
    names = [f"under {threshold:g}", f"{threshold:g} or more"]
    groups = pd.Categorical.from_codes((values >= threshold).to_numpy(int), pd.Index(names))
    return pd.Series(groups, values.index, name=values.name)


def _describe_omissions(unlabelled_count: int, unknown_count: int) -> list[str]:
    counts = {
        "Cases left out for a missing group or stratum": unlabelled_count,
        "Cases of groups that are not in the data": unknown_count,
    }
    return [f"{text}: {count:,}." for text, count in counts.items() if count]


def _check_groups(cases: pd.DataFrame, labels: pd.Series, names: pd.Index) -> None:
    """Require 2 to ``MAX_GROUPS`` groups among the cases."""
    group_count = cases["group"].nunique()
    if not labels.index.isin(names).any():
        raise ValueError(
            f"groups must be indexed by case. Its index has {labels.index[:3].tolist()}, and the "
            f"data has the cases {names[:3].tolist()}."
        )
    if group_count == 1 and labels[~labels.index.isin(names)].ne(cases["group"].iloc[0]).any():
        raise ValueError(
            f'The data holds only the group "{cases["group"].iloc[0]}". {SELECTION_REMEDY}'
        )
    if not 2 <= group_count <= MAX_GROUPS:
        raise ValueError(
            f"groups must give the cases 2 to {MAX_GROUPS} distinct values, got {group_count:,}."
            + (" Bin a numeric attribute, as in pandas.qcut(values, 2)." if group_count > 1 else "")
        )


def _assign_strata(
    cases: pd.DataFrame, adjust_length: bool, notes: list[str]
) -> tuple[pd.DataFrame, Ints]:
    """Return the cases whose stratum has several groups, and their strata. Append to ``notes``."""
    if cases.groupby("is_mined")["group"].nunique().max() < 2:
        raise ValueError(f"The patterns were mined from only one group. {SELECTION_REMEDY}")
    strata = np.asarray(cases.groupby(["is_mined", "stratum"], observed=True).ngroup(), np.int64)
    if adjust_length:
        strata = stratify_by_length(strata, cases["length"].to_numpy())
    sizes = cross_tabulate(strata, pd.factorize(cases["group"])[0])
    is_mixed = ((sizes > 0).sum(axis=1) > 1)[strata]
    if not is_mixed.any():
        raise ValueError(
            "No stratum holds two groups, so strata= or adjust_length= leaves nothing to compare."
        )
    if len(sizes) > 1:
        factors = {
            "strata": cases["stratum"].nunique() > 1,
            "length": adjust_length,
            "whether a case was mined": cases["is_mined"].nunique() > 1,
        }
        listed = " and ".join(name for name, is_used in factors.items() if is_used)
        notes.append(
            f"The difference and p-value are adjusted for {listed}. "
            f"Cases left out, in a stratum with one group: {(~is_mixed).sum():,}."
        )
    return cases[is_mixed], np.unique(strata[is_mixed], return_inverse=True)[1]


def _count_occurrences(found: Patterns, data: Any, cases: pd.Index) -> Any:
    """Build the sparse (patterns, cases) matrix of occurrence counts."""
    indices, counts = (
        [np.zeros(0, np.int32)] * (len(found) + 1),
        [np.zeros(0, np.float32)] * (len(found) + 1),
    )
    matches = found._iter_case_indices(range(len(found)), data, cases)
    for row, case_indices in track_progress(matches, "Counting", total=len(found)):
        row_counts = np.bincount(case_indices[case_indices >= 0])
        columns = np.flatnonzero(row_counts > 0)
        indices[row], counts[row] = columns.astype(np.int32), row_counts[columns].astype(np.float32)
    offsets = compute_offsets(np.array([len(each) for each in indices[:-1]], np.int64))
    index_type = np.int32 if offsets[-1] < 2**31 else np.int64
    arrays = np.concatenate(counts), np.concatenate(indices), offsets.astype(index_type)
    return csr_array(arrays, (len(found), len(cases)))


def _check_pooled_mining(found: Patterns, group_counts: Ints, group_names: Any) -> None:
    """Reject a result that keeps no data, if its counts are exactly those of one group."""
    mined_counts = found.to_frame()["count"].to_numpy()
    for name, counts in zip(group_names, group_counts.T, strict=True):
        if len(found) > 1 and np.array_equal(counts, mined_counts):
            raise ValueError(
                f'The counts of found are those of the group "{name}" alone. {SELECTION_REMEDY}'
            )


def _tabulate_effects(
    values: Any, groups: Ints, names: Any, strata: Ints, is_binary: bool
) -> dict[str, Any]:
    """Estimate the second group's difference or, of more groups, the most significant one."""
    codes = range(len(names)) if len(names) > 2 else [1]
    effects = np.array([estimate_difference(values, groups == c, strata, is_binary) for c in codes])
    widths = np.maximum(effects[:, 2] - effects[:, 1], 1e-12)
    best = np.nan_to_num(np.abs(effects[:, 0]) / widths).argmax(axis=0)
    selected = effects[best, :, np.arange(len(best))].T
    columns = dict(zip(("difference", "ci_low", "ci_high"), selected, strict=True))
    return ({"group": np.asarray(names, object)[best]} if len(names) > 2 else {}) | columns


def _describe_lengths(lengths: Ints, groups: Ints, names: Any) -> list[str]:
    """Return a note if a Kruskal-Wallis test finds that the groups differ in length."""
    samples = [lengths[groups == code] for code in range(len(names))]
    if np.ptp(lengths) == 0 or stats.kruskal(*samples).pvalue > ALPHA:
        return []
    means = ", ".join(f"{n} {sample.mean():.1f}" for n, sample in zip(names, samples, strict=True))
    return [
        f"The groups differ in length (mean events: {means}), and longer cases hold more patterns. "
        "adjust_length=True compares cases of similar length."
    ]
