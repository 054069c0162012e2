"""How large a file may be. One past a limit is rejected before it is parsed."""

from pathlib import Path

import numpy as np

MAX_BYTES = 4 * 2**30  # unpacked
MAX_ROWS = 50_000_000
MAX_CELLS = 500_000_000
MAX_SHEET_CELLS = 50_000_000  # in the rectangle from A1 to the last filled row and column
MAX_EXPANSION = 200  # real logs pack 5 to 50 times smaller
ANY_EXPANSION_BYTES = 2**29  # a file that unpacks to less than this may expand by any factor


def check_bytes(path: Path, size: int, packed: int | None = None) -> None:
    """Reject a file that unpacks to ``size`` bytes, or whose first ``packed`` bytes do."""
    if size > MAX_BYTES:
        raise ValueError(
            f"{path.name} is too large: the limit is {MAX_BYTES / 2**30:g} GiB, unpacked. Split it."
        )
    if size > max(ANY_EXPANSION_BYTES, MAX_EXPANSION * (packed or path.stat().st_size)):
        raise ValueError(
            f"{path.name} is too large: it unpacks to over {MAX_EXPANSION} times its size, which "
            "is the limit. If you trust it, unpack it yourself."
        )


def check_lines(path: Path, utf8: bytes) -> None:
    """Reject a text with too many lines."""
    if len(utf8) > MAX_ROWS:
        blocks = np.array_split(np.frombuffer(utf8, np.uint8), len(utf8) // 2**18 + 1)
        end = ord("\n") if b"\n" in utf8 else ord("\r")
        check_shape(path, sum(int(np.count_nonzero(block == end)) for block in blocks))


def check_shape(path: Path, rows: int, columns: int = 1) -> None:
    """Reject a table with too many rows or cells."""
    if rows > MAX_ROWS or rows * columns > MAX_CELLS:
        raise ValueError(
            f"{path.name} is too large: the limit is {MAX_ROWS:,} rows and {MAX_CELLS:,} cells. "
            "Split it, or drop the columns that you don't need."
        )


def check_sheet(path: Path, rows: int, columns: int) -> None:
    """Reject a sheet whose filled cells span too large a rectangle."""
    check_shape(path, rows, columns)
    if rows * columns > MAX_SHEET_CELLS:
        raise ValueError(
            f"{path.name} is too large: a sheet spans {rows:,} rows and {columns:,} columns, and "
            f"the limit is {MAX_SHEET_CELLS:,} cells. Delete any stray cells, or save it as CSV."
        )
