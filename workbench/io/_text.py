"""Open a file, compressed or not, and name the line on which something is wrong."""

import bz2
import gzip
import io
import lzma
import math
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import charset_normalizer
import pyarrow as pa

from workbench.io._limits import check_bytes
from workbench.parsing._times import RowRangeError
from workbench.utils._validation import RowError

ZIP = b"PK\x03\x04"
COMPRESSED_SUFFIXES = (".gz", ".bz2", ".xz", ".zst", ".zip")
UNPACKERS: dict[bytes, Callable[[Any], Any]] = {
    b"\x1f\x8b": gzip.open,
    **{b"BZh%d1AY" % level: bz2.open for level in range(1, 10)},
    b"\xfd7zXZ": lzma.open,
    b"\x28\xb5\x2f\xfd": lambda file: pa.input_stream(file, compression="zstd"),
}
DECOMPRESSION_ERRORS = (
    OSError,
    EOFError,
    RuntimeError,
    lzma.LZMAError,
    zlib.error,
    zipfile.BadZipFile,
)


class NoTable(ValueError):
    """A file is not what was looked for at all, as opposed to having a fault in it."""


def read_bytes(path: Path) -> bytes:
    """A file's content, unpacked if it is gzip, bzip2, xz, Zstandard or a zip of one file."""
    if not path.exists():
        raise FileNotFoundError(f"There is no file {path}.")
    if not path.is_file():
        raise ValueError(f"{path} is not a file.")
    check_bytes(path, path.stat().st_size)
    with path.open("rb") as packed:
        start = packed.peek(8)
        unpack = next((call for mark, call in UNPACKERS.items() if start.startswith(mark)), None)
        if unpack is None and not start.startswith(ZIP):
            return path.read_bytes()
        content = io.BytesIO()
        try:
            with unpack(packed) if unpack else _open_zip_member(path, packed) as file:
                while content.write(file.read(2**24)):
                    check_bytes(path, content.tell(), packed.tell())
        except DECOMPRESSION_ERRORS as error:
            raise ValueError(f"{path.name} can't be unpacked: {error}") from None
    return content.getvalue()


def _open_zip_member(path: Path, packed: Any) -> Any:
    archive = zipfile.ZipFile(packed)
    check_bytes(path, sum(member.file_size for member in archive.infolist()))
    names = [n for n in archive.namelist() if not n.endswith("/") and "/." not in f"/{n}"]
    if {"[Content_Types].xml", "mimetype"} & set(names):  # a workbook is a zip too
        packed.seek(0)
        return packed
    if len(names) != 1:
        raise NoTable(f"{path.name} holds {len(names)} files. Unpack it, and give the directory.")
    return archive.open(names[0])


def as_utf8(path: Path, content: bytes) -> bytes:
    """Text that was saved as UTF-8, UTF-16 or Windows-1252, in UTF-8."""
    encodings = ["utf_8", "utf_16", "cp1252"]
    match = charset_normalizer.from_bytes(
        content, cp_isolation=encodings, threshold=math.inf
    ).best()
    if match is None:
        raise NoTable(f"{path.name} is not text in UTF-8, UTF-16 or Windows-1252.")
    return content if match.encoding == "utf_8" and not match.bom else str(match).encode()


def read_text(path: Path) -> str:
    """The text of a file, compressed or not."""
    return as_utf8(path, read_bytes(path)).decode()


def normalize_newlines(text: str) -> str:
    """The text with one kind of line end."""
    return text.replace("\r\n", "\n").replace("\r", "\n")


def get_first_lines(utf8: bytes, lines: int) -> str:
    """The first lines of a text."""
    return "\n".join(
        normalize_newlines(utf8[: 2**20].decode(errors="ignore")).split("\n", lines)[:lines]
    )


def enumerate_lines(text: str) -> dict[int, str]:
    """The lines that hold anything, by their number from 1."""
    lines = normalize_newlines(text).split("\n")
    return {number: line for number, line in enumerate(lines, 1) if line.strip(" \t,;")}


def list_files(directory: Path) -> list[Path]:
    """List a directory's files by name, without hidden files and Office's lock files."""
    paths = sorted(directory.iterdir())
    return [path for path in paths if path.is_file() and not path.name.startswith((".", "~$"))]


def get_stem(path: Path) -> str:
    """Return a file's name without its suffix and any suffix of compression."""
    return (path.with_suffix("") if path.suffix.lower() in COMPRESSED_SUFFIXES else path).stem


@contextmanager
def report_line_numbers(get_location: Callable[[int], tuple[Path, int]]) -> Iterator[None]:
    """Give a ``RowError`` the file and line that ``get_location`` returns for its row."""
    try:
        yield
    except RowError as error:
        path, line = get_location(error.row)
        last = f" to line {get_location(error.last)[1]}" if isinstance(error, RowRangeError) else ""
        raise ValueError(f"{path.name} line {line}{last}: {error.cause}") from None
