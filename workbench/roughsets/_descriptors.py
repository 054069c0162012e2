"""The conditions that rules are built from, each with the set of rows that pass it as bits."""

from typing import Any

import numpy as np

from workbench.roughsets._codes import assign_classes, encode_values, pick_representatives
from workbench.roughsets.discretise import bin_numbers, to_floats
from workbench.roughsets.rules import Condition, make_equality
from workbench.utils._typing import Array, Bools, Floats, Ints

Columns = dict[Any, Array]  # floats for a numeric column, objects for any other


def read_column(name: Any, column: Any, numeric: bool) -> Array:
    """A frame's column as the array that conditions test."""
    if not numeric:
        return np.asarray(column.to_numpy(object))
    try:
        return to_floats(column)
    except (TypeError, ValueError) as error:
        raise ValueError(f'Column "{name}" held numbers in training, but now: {error}') from None


def pack_rows(passed: Bools) -> Array:
    """Sets of rows, along the last axis, as 64-bit words."""
    words = np.zeros((*passed.shape[:-1], -(-passed.shape[-1] // 64) * 8), np.uint8)
    words[..., : -(-passed.shape[-1] // 8)] = np.packbits(passed, axis=-1, bitorder="little")
    return words.view("<u8")


def unpack_rows(words: Array, rows: int) -> Bools:
    """The reverse of ``pack_rows``."""
    return np.unpackbits(words.view(np.uint8), axis=-1, count=rows, bitorder="little").view(bool)


def count_rows(words: Array) -> Any:
    """The size of each set."""
    return np.bitwise_count(words).sum(axis=-1, dtype=np.int64)


class Descriptors:
    """Both sides of every cut, every symbol, and "missing" where a column has gaps.

    ``classes`` numbers the rows that no descriptor tells apart.
    """

    def __init__(self, columns: Columns, cuts: dict[Any, Floats]) -> None:
        self.conditions: list[Condition] = []
        sets, codes = [], []
        for name, values in columns.items():
            if name in cuts:
                codes.append(bin_numbers(values, cuts[name]))
                conditions = _build_interval_conditions(name, cuts[name], gaps=not codes[-1].all())
                sets += [pack_rows(condition.match_values(values)) for condition in conditions]
            else:
                codes.append(assign_classes([encode_values(values)], len(values)))
                conditions = [
                    make_equality(name, value) for value in values[pick_representatives(codes[-1])]
                ]
                sets += [pack_rows(codes[-1] == symbol) for symbol in range(len(conditions))]
            self.conditions += conditions
        rows = len(codes[0])
        self.all_rows = pack_rows(np.ones(rows, bool))
        self.sets = np.array(sets, "<u8").reshape(len(sets), len(self.all_rows))
        self.classes = assign_classes(codes, rows)
        indices = {name: index for index, name in enumerate(columns)}
        self.column: Ints = np.array([indices[c.attribute] for c in self.conditions], np.int64)
        self.is_symbol: Bools = np.array([c.test == "among" for c in self.conditions], bool)

    def get_row_descriptors(self, row: int) -> Ints:
        """The descriptors that a row passes."""
        return np.flatnonzero(self.sets[:, row // 64] >> np.uint64(row % 64) & np.uint64(1))

    def intersect_sets(self, sets: list[Array]) -> Array:
        """The rows that are in all the sets."""
        rows: Array = np.bitwise_and.reduce([self.all_rows, *sets])
        return rows


def _build_interval_conditions(name: Any, cuts: Floats, *, gaps: bool) -> list[Condition]:
    """Wide conditions come first, so that they win ties."""
    return [
        *([Condition(name, "known"), Condition(name, "missing")] if gaps else []),
        *(Condition(name, "above", cut) for cut in cuts.tolist()),
        *(Condition(name, "at most", cut) for cut in cuts[::-1].tolist()),
    ]
