"""Read Parquet: one file, or a data set in parts and ``key=value`` partitions."""

import re
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import pandas as pd
import pyarrow as pa
from pyarrow import parquet

from workbench.io._limits import check_bytes, check_shape
from workbench.io._table import RawTable
from workbench.io._text import list_files, read_bytes

# The default names of the parts that Spark, Dask, Arrow, DuckDB and Polars write.
PART_NAME = re.compile(r"(part[-.]\d+.*|[0-9a-f]{32}-\d+|data_\d+|\d{8})\.(parquet|parq|pq)")
NULL_PARTITION = "__HIVE_DEFAULT_PARTITION__"


def find_parquet_parts(directory: Path) -> list[Path] | None:
    """Return the files of the data set in a directory, or ``None`` if it holds no data set."""
    partitions = sorted(path for path in directory.glob("*=*") if path.is_dir())
    files = [path for path in list_files(directory) if path.suffix in (".parquet", ".parq", ".pq")]
    files = [path for path in files if not path.name.startswith("_")]
    nested = [part for partition in partitions for part in find_parquet_parts(partition) or []]
    markers = ("_SUCCESS", "_metadata", "_common_metadata")
    is_marked = "=" in directory.name or any((directory / name).exists() for name in markers)
    is_dates = all(re.fullmatch(r"(19|20)\d{6}", path.stem) for path in files)
    if nested or is_marked or (are_parquet_parts(files) and not is_dates):
        return files + nested or None
    return None


def are_parquet_parts(paths: list[Path]) -> bool:
    """Return whether the files are all named as the parts of a data set are."""
    return bool(paths) and all(PART_NAME.fullmatch(path.name) for path in paths)


def read_parquet(path: Path, content: bytes) -> RawTable:
    """Read the columns in their own types, a named index among them, with rows counted from 1."""
    return _convert_table(path, _read_arrow(path, content))


def read_parquet_parts(root: Path, parts: list[Path]) -> RawTable:
    """Concatenate the parts. Each partition key below ``root`` becomes a column of text."""
    tables, row_count, byte_count = [], 0, 0
    for part in parts:
        table = _read_arrow(part, read_bytes(part))
        row_count, byte_count = row_count + len(table), byte_count + table.nbytes
        check_shape(root, row_count, table.num_columns)
        check_bytes(root, byte_count, byte_count)
        for name in part.relative_to(root).parts[:-1]:
            key, separator, value = map(unquote, name.partition("="))
            if separator and key not in table.column_names:
                cell = pa.scalar(None if value == NULL_PARTITION else value, pa.string())
                table = table.append_column(key, pa.repeat(cell, len(table)))
        tables.append(table)
    try:
        return _convert_table(root, pa.concat_tables(tables, promote_options="permissive"))
    except pa.ArrowException as error:
        raise ValueError(f"The parts of {root.name} have different schemas: {error}") from None


def _read_arrow(path: Path, content: bytes) -> Any:
    try:
        file = parquet.ParquetFile(pa.BufferReader(content))
        about = file.metadata
        check_shape(path, about.num_rows, about.num_columns)
        check_bytes(
            path, sum(about.row_group(n).total_byte_size for n in range(file.num_row_groups))
        )
        return file.read()
    except (pa.ArrowException, OSError) as error:
        raise ValueError(f"{path.name} can't be read as Parquet: {error}") from None


def _convert_table(path: Path, table: Any) -> RawTable:
    """Flatten structs to ``outer.inner`` columns. Lists and maps are left unread."""
    while any(pa.types.is_struct(kind) for kind in table.schema.types):
        table = table.flatten()
    unread = [field.name for field in table.schema if pa.types.is_nested(field.type)]
    frame = table.drop_columns(unread).to_pandas()
    if isinstance(frame.index, pd.DatetimeIndex) or set(frame.index.names) - {None, *frame}:
        frame = frame.reset_index()
    return RawTable([path], list(map(str, frame)), frame, range(1, len(frame) + 1), unread=unread)
