"""Reducts: sets of attributes that keep the positive region, and from which none can be dropped.

``reduct`` adds the attribute that best purifies the classes still in conflict, then drops what has
become needless. Candidates are ranked on a sample, but every check runs on all rows, so the result
is always a true reduct. It need not be the shortest; ``all_reducts`` finds that in small tables.
"""

from typing import Any

import numpy as np

from workbench.roughsets._codes import (
    assign_classes,
    combine_codes,
    encode_columns,
    encode_values,
    mask_inconsistent,
    pick_representatives,
    split_decisions,
)
from workbench.utils._arrays import mark_run_starts
from workbench.utils._typing import Array, Bools, Ints
from workbench.utils._validation import TooManyPatterns

SAMPLE_SIZE, ROWS_PER_CLASS = 8192, 256


def reduct(table: Any, decisions: Any) -> list[Any]:
    """Find one reduct, which need not be the shortest.

    Parameters
    ----------
    table : DataFrame or mapping
        The attributes, one row for each object.
    decisions : array-like or column name
        The decision of each row.

    Returns
    -------
    list
        The names of its columns.

    Examples
    --------
    >>> reduct({"a": [0, 0, 1, 1], "b": [0, 1, 0, 1], "c": [5, 5, 5, 6]}, ["n", "y", "y", "n"])
    ['a', 'b']
    """
    names, columns, target = _prepare_table(table, decisions)
    chosen: list[int] = []
    rows, classes = np.arange(len(target)), np.zeros(len(target), np.int64)
    while (open_rows := np.flatnonzero(mask_inconsistent(classes, target[rows]))).size:
        rows, classes = rows[open_rows], classes[open_rows]
        sample = _sample_rows(classes)
        seen, groups = rows[sample], assign_classes([classes[sample]], len(sample))
        outcomes = target[seen]
        free = [column for column in range(len(columns)) if column not in chosen]
        chosen.append(max(free, key=lambda c: _compute_purity(groups, columns[c][seen], outcomes)))
        classes = _refine_classes(classes, columns[chosen[-1]][rows])
    for column in chosen[:-1]:  # the last one was needed when it came
        rest = [other for other in chosen if other != column]
        if _is_consistent([columns[other] for other in rest], target):
            chosen = rest
    return [names[column] for column in sorted(chosen)]


def core(table: Any, decisions: Any) -> list[Any]:
    """Find the columns that are in every reduct.

    Parameters
    ----------
    table : DataFrame or mapping
        The attributes, one row for each object.
    decisions : array-like or column name
        The decision of each row.

    Returns
    -------
    list
        Their names.
    """
    names, columns, target = _prepare_table(table, decisions)
    return [
        n for c, n in enumerate(names) if not _is_consistent(columns[:c] + columns[c + 1 :], target)
    ]


def all_reducts(table: Any, decisions: Any, *, max_reducts: int = 10_000) -> list[list[Any]]:
    """Find every reduct. The time is quadratic in the number of distinct rows.

    Parameters
    ----------
    table : DataFrame or mapping
        The attributes, one row for each object.
    decisions : array-like or column name
        The decision of each row.
    max_reducts : int, default 10000
        The search raises ``TooManyPatterns`` if it would exceed this many reducts.

    Returns
    -------
    list of list
        The column names of each reduct, shortest first.
    """
    names, columns, target = _prepare_table(table, decisions)
    distinct = pick_representatives(assign_classes(columns, len(target)))
    values, target = np.array(columns).reshape(len(names), -1).T[distinct], target[distinct]
    clauses: set[int] = set()
    for row in range(len(values)):
        clauses |= as_clauses(values[:row][target[:row] != target[row]] != values[row])
    return [[names[c] for c in found] for found in find_hitting_sets(clauses, max_reducts)]


def as_clauses(differences: Bools) -> set[int]:
    """The rows of a discernibility matrix, each as the bits of an integer."""
    packed = np.packbits(differences, axis=1, bitorder="little")
    return {int.from_bytes(row, "little") for row in set(map(bytes, packed))}


def find_hitting_sets(clauses: set[int], limit: int) -> list[list[int]]:
    """The minimal sets of bits that meet every clause: the prime implicants. Shortest first."""
    found = [0]
    for clause in sorted(clauses, key=lambda clause: (clause.bit_count(), clause)):
        kept = [bits for bits in found if bits & clause]
        grown = [
            bits | 1 << bit for bits in found if not bits & clause for bit in _list_bits(clause)
        ]
        found = kept + [bits for bits in grown if not any(bits & old == old for old in kept)]
        if len(found) > limit:
            raise TooManyPatterns(
                f"The search passed max_reducts={limit}. Raise it, or keep fewer columns."
            )
    return sorted(map(_list_bits, found), key=lambda bits: (len(bits), bits))


def _list_bits(number: int) -> list[int]:
    return [bit for bit in range(number.bit_length()) if number >> bit & 1]


def _prepare_table(table: Any, decisions: Any) -> tuple[list[Any], list[Array], Array]:
    """Names and codes. All contradictory rows get one new decision, so the table is consistent."""
    frame, decisions = split_decisions(table, decisions)
    columns, target = encode_columns(frame), encode_values(decisions).astype(np.int64)
    if not _is_consistent(columns, target):
        target[mask_inconsistent(assign_classes(columns, len(target)), target)] = target.max() + 1
    return frame.columns.tolist(), columns, encode_values(target)


def _is_consistent(columns: list[Array], target: Array) -> bool:
    """Whether rows that agree on the columns agree on the decision, the keys' last digit."""
    keys = np.sort(combine_codes([*columns, target], len(target)))
    conditions = keys // (int(target.max(initial=0)) + 1)
    return bool(np.array_equal(mark_run_starts(keys), mark_run_starts(conditions)))


def _refine_classes(classes: Ints, codes: Array) -> Ints:
    """Split classes by one more column. Numbers stay small, without hashing where possible."""
    keys = combine_codes([classes, codes], len(classes))
    return keys if keys.max() < 4 * len(keys) else assign_classes([keys], len(keys))


def _sample_rows(classes: Ints) -> Ints:
    """Sample about ``SAMPLE_SIZE`` rows by whole classes, since conflicts are within a class."""
    if len(classes) <= SAMPLE_SIZE:
        return np.arange(len(classes))
    taken = np.cumsum(np.bincount(classes).clip(max=ROWS_PER_CLASS))
    rows = np.flatnonzero(classes <= np.searchsorted(taken, SAMPLE_SIZE))
    return rows[:: max(1, len(rows) // SAMPLE_SIZE)]


def _compute_purity(groups: Ints, codes: Array, outcomes: Array) -> float:
    """The rows whose decision would be guessed right by drawing one from their class (Gini)."""
    classes = _refine_classes(groups, codes)
    cells = _refine_classes(classes, outcomes)
    return float((np.bincount(cells)[cells] / np.bincount(classes)[classes]).sum())
