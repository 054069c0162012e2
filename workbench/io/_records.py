"""Tabulate records whose fields have their own names, in time proportional to the filled cells."""

from collections import Counter
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from workbench.io._limits import check_shape
from workbench.io._names import KNOWN, normalize_name
from workbench.io._table import RawTable

MIN_CELL_BUDGET = 2_000_000  # a table up to this size keeps every field
CELLS_PER_FILLED_CELL = 8


def build_record_table(
    path: Path, lines: list[int], records: list[dict[str, str]], required: list[Any]
) -> RawTable:
    """Build a column for each field, with ``""`` where a record lacks it.

    If the table would be nearly empty, the rarest fields get no column, unless they are
    ``required`` or have the usual name of a role.
    """
    counts = Counter(chain.from_iterable(records))
    max_columns = max(MIN_CELL_BUDGET, CELLS_PER_FILLED_CELL * counts.total()) // len(records)
    kept = {name for name, _ in counts.most_common(max_columns)}
    keys = KNOWN | set(map(normalize_name, required))
    names = [name for name in counts if name in kept or normalize_name(name) in keys]
    check_shape(path, len(records), len(names))
    filled: dict[str, dict[int, str]] = {name: {} for name in names}
    for row, record in enumerate(records):
        for name, cell in record.items():
            if name in filled:
                filled[name][row] = cell
    columns = {}
    for name, cells in filled.items():
        indices = np.full(len(records), len(cells))
        indices[list(cells)] = np.arange(len(cells))
        columns[name] = pd.array([*cells.values(), ""], "str").take(indices)
    frame = pd.DataFrame(columns, range(len(records)), copy=False)
    return RawTable([path], names, frame, lines, unread=[n for n in counts if n not in filled])
