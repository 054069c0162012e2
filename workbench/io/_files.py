"""Turn a path or a list of paths into sources, and read each in its format."""

import os
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from itertools import groupby
from pathlib import Path
from typing import Any

import pandas as pd

from workbench.io._extraction import EventFile
from workbench.io._formats import _bids, _redd, _spikes
from workbench.io._formats._registry import CONCATENATED_FORMATS, FORMATS, detect_format
from workbench.io._limits import check_shape
from workbench.io._parquet import are_parquet_parts, find_parquet_parts
from workbench.io._source import ReadOptions, Source
from workbench.io._table import RawTable, concatenate_tables
from workbench.io._text import NoTable, list_files
from workbench.utils._files import PathLike


def open_source(path: PathLike | Iterable[PathLike], options: ReadOptions) -> Source | None:
    """Return the source of a file or a data set, or ``None`` for a collection of those."""
    if not isinstance(path, str | os.PathLike):
        paths = [Path(each) for each in path]
        if not are_parquet_parts(paths):
            return None
        paths = [each.expanduser().absolute() for each in paths]
        return Source(Path(os.path.commonpath([each.parent for each in paths])), options, paths)
    source = Source(Path(path).expanduser(), options)
    if not source.path.is_dir() or options.format == "redd":
        return source
    if _redd.detect_file(source):
        return replace(source, options=replace(options, format="redd"))
    parts = find_parquet_parts(source.path)
    return replace(source, parquet_parts=parts) if parts else None


def read_source(source: Source) -> EventFile:
    """Read a source in the format that the caller named, or else in the detected one."""
    return _read_as(source, detect_format(source))


def _read_as(source: Source, format: str) -> EventFile:
    if source.options.step is not None and format not in ("readings", "xes", "redd"):
        raise ValueError(f'step= does not apply to {source.path.name}, whose format is "{format}".')
    file = FORMATS[format].read_file(source)
    if file.table.empty and not file.meters:
        raise NoTable(f"{source.path.name} has a header, but no events.")
    return replace(file, format=format)


def list_paths(path: Any) -> Any:
    """Convert an iterable of paths to a list. A single path is returned as it is."""
    if isinstance(path, pd.DataFrame) or hasattr(path, "read"):
        raise TypeError("read_events takes paths. For a DataFrame, use EventLog.from_frame.")
    return path if isinstance(path, str | os.PathLike) else list(path)


def read_collection(
    path: PathLike | list[PathLike], options: ReadOptions
) -> tuple[list[EventFile], dict[str, str]]:
    """Read a directory or a list, and return the reason for each file that is left out.

    Only a directory may have files that hold no log.
    """
    reasons: dict[str, str] = {}

    @contextmanager
    def skip_non_logs(paths: list[Path]) -> Iterator[None]:
        try:
            yield
        except NoTable as error:
            if isinstance(path, list):
                raise
            reasons.update(dict.fromkeys((each.name for each in paths), str(error)))

    def detect_formats() -> Iterator[tuple[Source, str]]:
        for each in _list_members(path, options):
            with skip_non_logs([each]):
                source = open_source(each, options) or Source(each, options)
                if (format := detect_format(source)) == "spikes":
                    units.append(_spikes.read_column(source, "time"))
                    continue
                if format in CONCATENATED_FORMATS:
                    source.read_table()  # so that an error concerns this file alone
                yield source, format

    files: list[EventFile] = []
    units: list[RawTable] = []
    row_count = 0
    for _, group in groupby(detect_formats(), _get_group_key):
        sources, formats = zip(*group, strict=True)
        with skip_non_logs([source.path for source in sources]):
            if len(sources) > 1:
                sources[0].table = concatenate_tables([source.table for source in sources])
            files.append(_read_as(sources[0], formats[0]))
            check_shape(sources[0].path, row_count := row_count + len(files[-1].table))
    # Of spike files and logs in one directory, the fewer are the metadata of the others.
    log_paths = [each for file in files for each in file.raw.paths]
    has_spikes = len(units) > len(log_paths)
    if left_out := log_paths if has_spikes else [unit.path for unit in units]:
        with skip_non_logs(left_out):
            raise NoTable(f"{left_out[0].name}: spike times and logs can't be read together.")
    if has_spikes:
        files = [replace(_spikes.read_units(units, options), format="spikes")]
    if not files:
        raise ValueError(f"There is no event log in {path}. {' '.join(list(reasons.values())[:3])}")
    return files, reasons


def _list_members(path: PathLike | list[PathLike], options: ReadOptions) -> list[Path]:
    if isinstance(path, list):
        return [Path(each).expanduser() for each in path]
    directory = Path(path).expanduser()
    paths = _bids.find_event_files(directory) or list_files(directory)
    if options.step is None:
        return paths
    # The order of parts with no times matters: part_2 precedes part_10.
    return sorted(paths, key=lambda each: re.sub(r"\d+", lambda n: n[0].zfill(20), each.name))


def _get_group_key(detected: tuple[Source, str]) -> object:
    """Return a key that is equal for sources whose rows can be concatenated."""
    source, format = detected
    if format not in CONCATENATED_FORMATS or not isinstance(source.table.cells, list):
        return source
    table = source.table
    return format, table.header, table.sep, table.sheet, table.is_1904
