"""Decomposition: split a large table by templates until each part is small enough for rules.

A template is one descriptor. The one that halves the table best, by pairs of rows with different
decisions that it separates, sends each row to one side. A new row is judged by its own part alone.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from workbench.roughsets._descriptors import (
    Columns,
    Descriptors,
    count_rows,
    pack_rows,
    unpack_rows,
)
from workbench.roughsets.rules import Condition, Rule
from workbench.utils._typing import Array, Bools, Floats, Ints


class Template(NamedTuple):
    """The conditions that lead to a part, each with whether it must hold or fail."""

    steps: tuple[tuple[Condition, bool], ...] = ()

    def match_rows(self, columns: Columns) -> Bools:
        """Which rows belong to the part."""
        inside = np.ones(len(next(iter(columns.values()))), bool)
        for condition, expected in self.steps:
            inside &= condition.match_values(columns[condition.attribute]) == expected
        return inside

    def __str__(self) -> str:
        return " and ".join(str(c) if expected else f"not ({c})" for c, expected in self.steps)


def decompose_table(descriptors: Descriptors, target: Ints, max_rows: int) -> Iterator[Template]:
    """The templates of parts with at most ``max_rows`` rows, or with nothing left to discern."""
    decisions = [pack_rows(target == decision) for decision in np.unique(target)]
    pending = [(Template(), descriptors.all_rows)]
    while pending:
        template, rows = pending.pop()
        if count_rows(rows) > max_rows and len(descriptors.sets):
            inside = np.array([count_rows(descriptors.sets & (rows & own)) for own in decisions])
            outside = np.array([[count_rows(rows & own)] for own in decisions]) - inside
            gain = inside.sum(axis=0) * outside.sum(axis=0) - (inside * outside).sum(axis=0)
            if gain.any():
                best = int(gain.argmax())
                for expected, side in (
                    (False, ~descriptors.sets[best]),
                    (True, descriptors.sets[best]),
                ):
                    steps = (*template.steps, (descriptors.conditions[best], expected))
                    pending.append((Template(steps), rows & side))
                continue
        yield template


@dataclass(frozen=True)
class Part:
    """``votes`` is rules × classes. ``sizes`` counts the part's training rows in each class."""

    template: Template
    rules: list[Rule]
    votes: Floats
    sizes: Ints

    def count_votes(self, columns: Columns) -> Floats:
        """The votes of the rules that match each row: rows × classes."""
        rows = len(next(iter(columns.values())))
        totals, all_rows = np.zeros((rows, len(self.sizes))), pack_rows(np.ones(rows, bool))
        passed: dict[Condition, Array] = {}
        for rule, votes in zip(self.rules, self.votes, strict=True):
            matched = all_rows
            for condition in rule.conditions:
                if condition not in passed:
                    passed[condition] = pack_rows(
                        condition.match_values(columns[condition.attribute])
                    )
                matched = matched & passed[condition]
            totals[np.flatnonzero(unpack_rows(matched, rows))] += votes
        return totals
