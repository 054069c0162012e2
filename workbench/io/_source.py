"""``Source``: a file's bytes, text and raw table, each loaded once for all format detectors."""

import re
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from workbench.io._delimited import read_delimited
from workbench.io._json import read_json
from workbench.io._limits import check_lines
from workbench.io._parquet import read_parquet, read_parquet_parts
from workbench.io._rows import SAMPLE_ROWS
from workbench.io._table import RawTable
from workbench.io._text import ZIP, NoTable, as_utf8, get_first_lines, read_bytes
from workbench.io._workbook import OLE, read_workbook
from workbench.parsing._times import TimeFormat
from workbench.utils._clock import Duration

INVISIBLE_BYTES = b"\0\xef\xbb\xbf\xfe\xff"  # byte-order marks, and the padding of UTF-16
XML_START = re.compile(rb"\s*<(\?xml|!--|!DOCTYPE|(\w+:)?log\b)")
Roles = dict[str, list[Any]]  # the columns that, joined by spaces, have each role; [] for none


@dataclass(frozen=True)
class ReadOptions:
    """The caller's arguments; ``read_events`` describes them."""

    roles: Roles = field(default_factory=dict)
    time_format: TimeFormat = field(default_factory=TimeFormat)
    sep: str | None = None
    sheet: str | None = None
    step: Duration | None = None
    format: str | None = None

    def list_columns(self) -> list[Any]:
        """List the columns that the caller named."""
        return [name for names in self.roles.values() for name in names]


def collect_roles(**arguments: Any) -> Roles:
    """Convert column arguments, each a name, a list of names, ``False`` or ``None``."""
    return {
        role: [] if names is False else list(names) if isinstance(names, list | tuple) else [names]
        for role, names in arguments.items()
        if names is not None
    }


@dataclass(eq=False)
class Source:
    """A file, or a directory that holds one data set."""

    path: Path
    options: ReadOptions
    parquet_parts: list[Path] | None = None

    @cached_property
    def content(self) -> bytes:
        """The bytes, decompressed."""
        return read_bytes(self.path)

    @cached_property
    def container(self) -> str:
        """The encoding of the table: directory, parquet, workbook, npy, xml, json or text."""
        if self.parquet_parts or self.path.is_dir():
            return "parquet" if self.parquet_parts else "directory"
        if self.content.startswith((ZIP, OLE, b"PAR1")):
            return "parquet" if self.content.startswith(b"PAR1") else "workbook"
        if self.content.startswith(b"\x93NUMPY"):
            return "npy"
        if XML_START.match(self.content[:999].translate(None, INVISIBLE_BYTES)):
            return "xml"
        is_json = re.match(rb'\s*(\[\s*)*\{\s*"', self.utf8[:999])
        return "json" if is_json or {".json", ".jsonl"} & set(self.path.suffixes) else "text"

    @cached_property
    def utf8(self) -> bytes:
        """The text."""
        is_binary = b"\0" * 8 in self.content[:999]
        utf8 = b"\0" if is_binary else as_utf8(self.path, self.content)
        if 4 * (start := utf8[:999]).count(0) > len(start):
            raise NoTable(f"{self.path.name} is not text in UTF-8, UTF-16 or Windows-1252.")
        check_lines(self.path, utf8)
        return utf8

    @cached_property
    def head(self) -> str:
        """The first lines of a text file, or ``""`` for any other container."""
        return get_first_lines(self.utf8, SAMPLE_ROWS) if self.container == "text" else ""

    @cached_property
    def table(self) -> RawTable:
        """The table, which may have short rows. Detectors use this, and readers ``read_table``."""
        if self.parquet_parts:
            return read_parquet_parts(self.path, self.parquet_parts)
        match self.container:
            case "parquet":
                return read_parquet(self.path, self.content)
            case "workbook":
                return read_workbook(self.path, self.content, self.options.sheet)
            case "json":
                return read_json(self.path, self.utf8.decode(), self.options.list_columns())
            case "text":
                return read_delimited(self.path, self.utf8, self.options.sep)
        raise NoTable(f"{self.path.name} holds no table.")

    def read_table(self) -> RawTable:
        """Return the table, which must have rows, and none with too few cells."""
        if self.table.width_error:
            raise ValueError(self.table.width_error)
        if not len(self.table):
            raise NoTable(f"{self.path.name} has a header, but no events.")
        return self.table

    def has_columns(self, *keys: str) -> bool:
        """Return whether the table has all these normalised column names."""
        return all(key in self.table.names for key in keys)
