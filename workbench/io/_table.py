"""``RawTable``: the cells of a file as written, before any column has a role."""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import chain
from operator import itemgetter
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd

from workbench.io._columns import SAMPLE_CELLS, infer_kind, sample_cells
from workbench.io._limits import check_shape
from workbench.io._names import normalize_name
from workbench.io._text import report_line_numbers
from workbench.utils._arrays import compute_segment_ids
from workbench.utils._typing import Bools, Ints

Location = tuple[Path, int]  # a file and a line


@dataclass(frozen=True, eq=False)
class RawTable:
    """The rows of one file, or of consecutive files that have the same header."""

    paths: list[Path]
    header: list[Any]  # column numbers from 0 if the file has no header
    cells: Any  # a DataFrame, or a list of rows of text; "" is an empty cell
    lines: Any  # (rows,) the line on which each row starts
    file_indices: Ints | None = None  # (rows,) indices into ``paths``, if there are several
    skipped: list[Location] = field(default_factory=list)  # the title and the footer
    omitted: list[Location] = field(default_factory=list)  # rows that the format says are no event
    titles: list[list[list[str]]] = field(default_factory=list)  # each file's rows above the header
    unread: list[str] = field(default_factory=list)  # sparse fields that have no column
    sep: str | None = None
    sheet: str | None = None
    is_1904: bool = False  # whether a workbook counts days from 1904
    width_error: str | None = None  # the message for the first row with too few cells

    def __len__(self) -> int:
        return len(self.lines)

    @property
    def path(self) -> Path:
        """The first file."""
        return self.paths[0]

    @property
    def has_header(self) -> bool:
        """Whether the columns have names."""
        return all(isinstance(name, str) for name in self.header)

    @cached_property
    def keys(self) -> dict[Any, str]:
        """Each column's normalised name, by its name. A repeated name gets its column's number."""
        counts = Counter(self.header)
        return {
            f"{name or 'column'} {number}"
            if counts[name] > 1 or (name == "" and number > 1)
            else name: normalize_name(name)
            for number, name in enumerate(self.header, 1)
        }

    @cached_property
    def names(self) -> dict[str, Any]:
        """The name of the last column that has each normalised name."""
        return {key: name for name, key in self.keys.items()}

    @cached_property
    def frame(self) -> Any:
        """The cells, with the column names of ``keys`` and rows indexed from 0."""
        cells = self.cells
        if isinstance(cells, list):
            columns = zip(*cells, strict=True) if cells else [()] * len(self.header)
            cells = pd.DataFrame({n: pd.array(c, "str") for n, c in enumerate(columns)}, copy=False)
        return cells.set_axis(list(self.keys), axis=1).reset_index(drop=True)

    @cached_property
    def _samples(self) -> dict[Any, tuple[list[str], str]]:
        return {}

    @cached_property
    def _column_indices(self) -> dict[Any, int]:
        return {name: index for index, name in enumerate(self.keys)}

    def _sample_rows(self, name: Any) -> list[str]:
        """Sample the row lists, if the cells are held so, which avoids building the frame."""
        rows = self.cells[:: len(self) // SAMPLE_CELLS + 1] if isinstance(self.cells, list) else []
        return list(filter(None, map(itemgetter(self._column_indices[name]), rows)))

    def _describe_column(self, name: Any) -> tuple[list[str], str]:
        if name not in self._samples:
            sample = self._sample_rows(name) or sample_cells(self.frame[name])
            self._samples[name] = sample, infer_kind(sample)
        return self._samples[name]

    def get_sample(self, name: Any) -> list[str]:
        """Return filled cells from all over a column."""
        return self._describe_column(name)[0]

    def get_kind(self, name: Any) -> str:
        """Return what most cells of a column hold; see ``infer_kind``."""
        return self._describe_column(name)[1]

    def get_text(self, name: Any) -> Any:
        """Return a column as text, with ``""`` for an empty cell."""
        return self.frame[name].astype("str").fillna("")

    def get_row(self, index: int) -> list[Any]:
        """Return one row's cells, without building the frame."""
        return list(self.cells[index] if isinstance(self.cells, list) else self.cells.iloc[index])

    def get_file_indices(self) -> Ints:
        """Return each row's index into ``paths``."""
        return np.zeros(len(self), np.int64) if self.file_indices is None else self.file_indices

    def get_location(self, row: int) -> Location:
        """Return the file and line of a row."""
        file_index = 0 if self.file_indices is None else self.file_indices[row]
        return self.paths[file_index], int(self.lines[row])

    def assign_columns(self, columns: dict[Any, Any]) -> Self:
        """Return the table with these columns replaced or appended."""
        frame = self.frame.copy(deep=False)
        for name, cells in columns.items():
            frame[name] = cells
        return replace(self, header=[*self.header, *frame.columns[len(self.header) :]], cells=frame)

    def assign_file_columns(self, fields: list[dict[str, str]]) -> Self:
        """Return the table with a column for each new name among the ``fields`` of its files."""
        names = dict.fromkeys(
            n for each in fields for n in each if normalize_name(n) not in self.names
        )
        columns = {name: pd.array([each.get(name, "") for each in fields], "str") for name in names}
        return self.assign_columns({k: v.take(self.get_file_indices()) for k, v in columns.items()})

    def take_rows(self, rows: Ints) -> Self:
        """Return the table of these rows, which may repeat."""
        return replace(
            self,
            cells=self.frame.iloc[rows],
            lines=np.asarray(self.lines)[rows],
            file_indices=None if self.file_indices is None else self.file_indices[rows],
        )

    def omit_rows(self, mask: Bools) -> Self:
        """Return the table without these rows, whose lines the summary then lists."""
        omitted = [*self.omitted, *map(self.get_location, np.flatnonzero(mask).tolist())]
        return replace(self.take_rows(np.flatnonzero(~mask)), omitted=omitted)

    @contextmanager
    def report_lines(self, rows: Sequence[int] | None = None) -> Iterator[None]:
        """Give a ``RowError`` its file and line. Its row is an index into ``rows``, if given."""
        with report_line_numbers(lambda row: self.get_location(row if rows is None else rows[row])):
            yield


def concatenate_tables(tables: list[RawTable]) -> RawTable:
    """Concatenate the row lists of single files that have the same header."""
    if len(tables) == 1:
        return tables[0]
    lengths = np.array([len(table) for table in tables])
    check_shape(tables[0].path, int(lengths.sum()), len(tables[0].header))
    return replace(
        tables[0],
        paths=[table.path for table in tables],
        cells=list(chain.from_iterable(table.cells for table in tables)),
        lines=list(chain.from_iterable(table.lines for table in tables)),
        file_indices=compute_segment_ids(lengths),
        titles=[title for table in tables for title in table.titles],
        skipped=[location for table in tables for location in table.skipped],
    )
