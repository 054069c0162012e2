"""``read_sequences``: a sequence database from SPMF's format, plain lines or XES."""

from pathlib import Path

from workbench.io._formats import _spmf, _xes
from workbench.io._read import read_events
from workbench.io._source import ReadOptions, Source
from workbench.sequences import Sequences
from workbench.utils._files import PathLike
from workbench.utils._validation import check_choice


def read_sequences(path: PathLike, *, format: str | None = None) -> Sequences:
    """Read one sequence a line, with items separated by spaces, or the traces of an XES file.

    In SPMF's format ``-1`` closes an itemset and ``-2`` the sequence, ``<5>`` opens an itemset
    at 5 s, ``@ITEM=1=apple`` names an item, and other lines that start with ``#``, ``%`` or ``@``
    are comments. Otherwise each item is an itemset, and a line may end in -1. Items remain text.

    Parameters
    ----------
    path : path-like
        The file, which may be compressed.
    format : str, default None
        ``"spmf"`` or ``"xes"``; detected from the content if ``None``.

    Returns
    -------
    Sequences
        The sequences: lines in file order, or traces by name.
    """
    source = Source(Path(path).expanduser(), ReadOptions())
    if format is None:
        format = "xes" if source.container == "xml" else "spmf"
        if source.container not in ("xml", "text", "json"):
            raise ValueError(
                f"{source.path.name} is not a text file of sequences. Use read_events."
            )
    check_choice("format", format, ["spmf", "xes"])
    if format == "spmf":
        return _spmf.read_file(source)
    raw, roles = _xes.read_attributes(source)
    has_times = roles["time"] and (raw.get_text(roles["time"][0]) != "").all()
    return read_events(path, format="xes", step=None if has_times else 1).sequences(by="case")
