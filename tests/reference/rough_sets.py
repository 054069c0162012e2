"""Rough sets straight from their definitions, on lists of rows. Only for tiny tables."""

from itertools import combinations


def list_subsets(items):
    return [list(c) for size in range(len(items) + 1) for c in combinations(items, size)]


def is_indiscernible(rows, row, columns):
    return [i for i, other in enumerate(rows) if all(other[c] == row[c] for c in columns)]


def find_positive_region(rows, decisions, columns):
    return [len({decisions[i] for i in is_indiscernible(rows, row, columns)}) == 1 for row in rows]


def keep_minimal(sets):
    return [s for s in sets if not any(set(other) < set(s) for other in sets)]


def find_reducts(rows, decisions):
    columns = range(len(rows[0]))
    whole = find_positive_region(rows, decisions, columns)
    return keep_minimal(
        [s for s in list_subsets(columns) if find_positive_region(rows, decisions, s) == whole]
    )


def find_rules(rows, decisions):
    """{(((column, value), ...), decision): support} for every minimal rule with no exception."""
    found = {}
    for row, decision in zip(rows, decisions, strict=True):
        sure = [
            columns
            for columns in list_subsets(range(len(row)))
            if {decisions[i] for i in is_indiscernible(rows, row, columns)} == {decision}
        ]
        for columns in keep_minimal(sure):
            found[tuple((c, row[c]) for c in columns), decision] = len(
                is_indiscernible(rows, row, columns)
            )
    return found


def count_separated_pairs(values, decisions, cut):
    rows = zip(values, decisions, strict=True)
    return sum(d != e and (v > cut) != (w > cut) for (v, d), (w, e) in combinations(rows, 2))
