"""Decision rules: conditions on columns, the decision that they lead to, and their support."""

from collections import Counter
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

import numpy as np
import pandas as pd

from workbench.roughsets._codes import (
    assign_classes,
    encode_columns,
    encode_values,
    pick_representatives,
    split_decisions,
)
from workbench.roughsets.reducts import as_clauses, find_hitting_sets
from workbench.utils._typing import Array, Bools

Test = Literal["at most", "above", "among", "missing", "known"]


class Condition(NamedTuple):
    """A test of one column. A missing value passes only ``"missing"``."""

    attribute: Any
    test: Test
    value: Any = None  # a cut or, for "among", a tuple of values

    def match_values(self, column: Array) -> Bools:
        """Which of the column's values pass."""
        if self.test == "among":
            return np.asarray(
                pd.Index(column, dtype=object, copy=False, tupleize_cols=False).isin(self.value)
            )
        if self.test in ("missing", "known"):
            return np.asarray(pd.isna(column) == (self.test == "missing"))
        return np.asarray(column > self.value if self.test == "above" else column <= self.value)

    def __str__(self) -> str:
        if self.test == "among":
            return f"{self.attribute} is {' or '.join(map(str, self.value))}"
        cut = "" if self.value is None else f" {self.value:.10g}"
        return f"{self.attribute} is {self.test}{cut}"


@dataclass(frozen=True)
class Rule:
    """``matched`` training rows pass the conditions; ``support`` of them have the decision."""

    conditions: tuple[Condition, ...]
    decision: Any
    support: int
    matched: int

    def __str__(self) -> str:
        premise = f"If {' and '.join(map(str, self.conditions))}, then" * bool(self.conditions)
        return f"{premise or 'Always'} {self.decision} ({self.support} of {self.matched} rows)"


def make_equality(attribute: Any, value: Any) -> Condition:
    """The condition that a column has this value, which may be a missing one."""
    if pd.isna(value) is True:
        return Condition(attribute, "missing")
    return Condition(attribute, "among", (value,))


def minimal_rules(table: Any, decisions: Any, *, max_reducts: int = 10_000) -> list[Rule]:
    """Find every exact rule with no redundant condition.

    Values are symbols, so discretise numbers first. Contradictory rows give no rule. The rules of a
    row are its reducts, of which there may be ``max_reducts``. This is for small tables.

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
    list of Rule
        The rules, in descending order of support.

    Examples
    --------
    >>> print(*minimal_rules({"sky": ["sun", "sun", "rain"]}, ["go", "go", "stay"]), sep="; ")
    If sky is sun, then go (2 of 2 rows); If sky is rain, then stay (1 of 1 rows)
    """
    frame, decisions = split_decisions(table, decisions)
    columns, target = encode_columns(frame), encode_values(decisions)
    codes = np.array(columns).reshape(frame.shape[::-1]).T
    cells, answers = frame.to_numpy(object), decisions.tolist()
    classes = assign_classes(columns, len(frame))
    support: Counter[Any] = Counter()
    for row, copies in zip(
        pick_representatives(classes), np.bincount(classes).tolist(), strict=True
    ):
        clauses = as_clauses(codes[target != target[row]] != codes[row])
        for kept in find_hitting_sets(clauses, max_reducts):
            conditions = tuple(make_equality(frame.columns[c], cells[row, c]) for c in kept)
            support[conditions, answers[row]] += copies
    return [Rule(rule[0], rule[1], count, count) for rule, count in support.most_common()]
