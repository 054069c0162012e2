"""REDD's directories, whose layout UK-DALE shares: ``labels.dat`` and a file for each channel."""

import io
import re
import warnings
from collections import Counter
from pathlib import Path
from typing import Any

import pandas as pd

from workbench.io._columns import parse_readings
from workbench.io._extraction import EventFile
from workbench.io._source import Source
from workbench.io._table import RawTable
from workbench.io._text import read_text, report_line_numbers
from workbench.parsing._numbers import parse_numbers
from workbench.utils._validation import reject_rows

LABELS = "labels.dat"


def detect_file(source: Source) -> bool:
    """Accept the directory of a house, or a directory of those."""
    return (source.path / LABELS).is_file() or any(source.path.glob(f"*/{LABELS}"))


def read_file(source: Source) -> EventFile:
    """Read each channel as a numeric sensor. Of several houses, each is a case."""
    path, options = source.path, source.options
    if options.list_columns() or options.step is not None:
        raise ValueError(
            "Column names and step= are for tables. A house's files have fixed columns."
        )
    if not detect_file(source):
        raise ValueError(
            f"{path} has no {LABELS}, and nor have its directories. Give a house's directory."
        )
    if (path / LABELS).is_file():
        table = _read_house(path)
    else:
        houses = [file.parent for file in sorted(path.glob(f"*/{LABELS}"))]
        table = pd.concat(_read_house(house).assign(case=house.name) for house in houses)
    raw = RawTable([path], list(table), table, table.index + 1)
    roles = {role: [role] for role in table}
    meters = frozenset(table["event"].unique())
    return EventFile(raw, raw.frame, options.time_format, roles, meters=meters)


def _deduplicate_names(names: dict[int, str]) -> dict[int, str]:
    """Each channel's name, with its number where several share the name."""
    uses = Counter(names.values())
    return {
        number: name if name and uses[name] == 1 else f"{name or 'channel'} {number}"
        for number, name in names.items()
    }


def _read_house(directory: Path) -> Any:
    """A frame of time, event and value, channel by channel."""
    labels = {}
    for number, line in enumerate(read_text(directory / LABELS).splitlines(), 1):
        if match := re.fullmatch(r"\s*(\d+)\s+(.*\S)\s*", line):
            labels[int(match[1])] = match[2]
        elif line.strip():
            raise ValueError(f"{LABELS} line {number}: expected a channel's number and its name")
    files = {
        int(match[1]): file
        for file in sorted(directory.iterdir(), reverse=True)
        if (match := re.fullmatch(r"channel_(\d+)\.dat(\.(gz|bz2|xz))?", file.name))
    }
    if not files:
        raise ValueError(f"{directory} has {LABELS} but no channel_K.dat files.")
    if absent := sorted(labels.keys() - files.keys()):
        warnings.warn(f"{directory.name} has no file for the channels {absent}.", stacklevel=3)
    names = _deduplicate_names(dict.fromkeys(files, "") | labels)
    return pd.concat(
        _read_channel(files[number]).assign(event=names[number]) for number in sorted(files)
    )


def _read_channel(path: Path) -> Any:
    lines = io.StringIO(read_text(path) + "\n", newline=None)
    options: Any = {"skip_blank_lines": False, "keep_default_na": False, "na_values": [""]}
    try:
        table = pd.read_csv(lines, sep=r"\s+", names=["time", "value"], low_memory=False, **options)
    except pd.errors.ParserError as error:
        raise ValueError(f"{path.name} should hold a time and its watts a line. {error}") from None
    if not isinstance(table.index, pd.RangeIndex):  # pandas takes surplus cells as an index
        raise ValueError(f"{path.name} line 1: expected a time and its watts")
    table = table.dropna(how="all")
    with report_line_numbers(lambda row: (path, table.index[row] + 1)):
        reject_rows(~table["value"].notna().to_numpy(), "expected a time and its watts")
        numbers = {"time": parse_numbers(table["time"]), "value": parse_readings(table["value"])}
    return pd.DataFrame(numbers).dropna()
