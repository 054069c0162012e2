"""The options of ``workbench mine`` that control how its file is read."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

import click

import workbench as wb
from workbench.explorer._reader_options import COLUMN_OPTIONS, READER_OPTIONS

if TYPE_CHECKING:
    from workbench.events import EventLog


def format_flag(name: str) -> str:
    """Convert a keyword argument's name to its command-line flag."""
    return "--" + name.replace("_", "-")


def allow_repeated_columns(command: click.Command) -> click.Command:
    """Make the command's column options collect every occurrence, and return the command."""
    for parameter in command.params:
        parameter.multiple |= parameter.name in COLUMN_OPTIONS
    return command


def translate_message(message: str, names: Iterable[str]) -> str:
    """Replace the keyword arguments in a library error by their command-line flags.

    >>> translate_message("Give event=['a b', 0] or end=False.", ["event", "end"])
    'Give --event="a b" --event="0" or --end=False.'
    """

    def format_argument(match: re.Match[str]) -> str:
        flag = format_flag(match[1])
        if not match[2]:
            return f"{flag}="
        return " ".join(f'{flag}="{column}"' for column in ast.literal_eval(match[2]))

    item = r"""(?:'[^'\\]*'|"[^"\\]*"|0|[1-9]\d*)"""
    return re.sub(rf"\b({'|'.join(names)})=(\[{item}(?:, {item})*\])?", format_argument, message)


def read_log(file: str, options: dict[str, Any]) -> EventLog:
    """Read ``file``, and remove the reader's entries from ``options``."""
    arguments = {name: options.pop(name) for name in READER_OPTIONS if name in options}
    for name in COLUMN_OPTIONS.keys() & arguments.keys():
        columns = arguments[name]
        is_disabled = len(columns) == 1 and columns[0].lower() in ("false", "")
        arguments[name] = False if is_disabled else columns or None
    if arguments.get("sep") == r"\t":  # shells don't expand the escape
        arguments["sep"] = "\t"
    return wb.read_events(file, **arguments)
