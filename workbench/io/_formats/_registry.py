"""The formats of event logs by name, in the order in which their detectors are tried."""

from typing import Protocol

from workbench.io._extraction import EventFile
from workbench.io._formats import (
    _bids,
    _boris,
    _bupar,
    _casas,
    _elan,
    _generic,
    _home_assistant,
    _mit,
    _observer,
    _readings,
    _redd,
    _spikes,
    _theme,
    _xes,
)
from workbench.io._source import Source
from workbench.utils._validation import check_choice


class Format(Protocol):
    """The interface of a format's module."""

    def detect_file(self, source: Source) -> bool: ...
    def read_file(self, source: Source) -> EventFile: ...


# Formats that need not be a table come first, since the others' detectors load the table.
FORMATS: dict[str, Format] = {
    "redd": _redd,
    "mit": _mit,
    "casas": _casas,
    "readings": _readings,
    "spikes": _spikes,
    "elan": _elan,
    "xes": _xes,
    "boris": _boris,
    "observer": _observer,
    "bids": _bids,
    "home-assistant": _home_assistant,
    "bupar": _bupar,
    "theme": _theme,
    "table": _generic,
}
# In these formats, consecutive small files that have the same header are read as one table.
CONCATENATED_FORMATS = ("table", "bids", "boris", "bupar", "observer")


def detect_format(source: Source) -> str:
    """Return the format that the caller named, or else the first that matches."""
    if source.options.format is not None:
        check_choice("format", source.options.format, FORMATS)
        return source.options.format
    return next(name for name in FORMATS if FORMATS[name].detect_file(source))
