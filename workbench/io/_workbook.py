"""Read one sheet of an .xlsx, .xls or .ods workbook, with its date cells as ISO text."""

import datetime as dt
import io
import re
import zipfile
from contextlib import suppress
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import ParseError

import python_calamine as calamine
from defusedxml import DefusedXmlException, ElementTree

from workbench.io._layout import cut_rows, find_layout
from workbench.io._limits import check_sheet
from workbench.io._rows import BLANKS, SAMPLE_ROWS, Rows
from workbench.io._table import RawTable
from workbench.io._text import DECOMPRESSION_ERRORS, ZIP, NoTable
from workbench.utils._validation import make_name_error

OLE = b"\xd0\xcf\x11\xe0"  # the signature of .xls, and of an encrypted .xlsx
XLS_1904 = b"\x22\0\2\0\1\0\x0e\0\2\0"  # a Date1904 record that is set, then CalcPrecision
XLSX_1904 = re.compile(rb"""date1904\s*=\s*["'](?:1|true)""")
FILLED_CELL = re.compile(rb"""\sr\s*=\s*["']([A-Za-z]+)(\d+)["'][^>/]*>""")
ODS_TAG = re.compile(rb"<table:(?:covered-)?(table|table-row|table-cell)((?:\s[^>]*)?)/?>")
ODS_REPEAT = re.compile(rb"""-repeated\s*=\s*["'](\d{1,18})""")


def read_workbook(path: Path, content: bytes, sheet: str | None = None) -> RawTable:
    """Read the named sheet's table, or that of the only visible sheet that looks like a log."""
    try:
        is_1904 = _check_archive(path, content) if content.startswith(ZIP) else XLS_1904 in content
        book = calamine.load_workbook(io.BytesIO(content))
        if sheet is not None and sheet not in book.sheet_names:
            raise make_name_error("sheet", sheet, book.sheet_names)
        visible = [
            each.name
            for each in book.sheets_metadata
            if each.visible == calamine.SheetVisibleEnum.Visible
            and each.typ == calamine.SheetTypeEnum.WorkSheet
        ]
        has_merges = b"opendocument" not in content[:200]  # calamine has none for .ods
        rows = {
            name: _read_rows(path, book, name, has_merges)
            for name in (visible if sheet is None else [sheet])
        }
    except DefusedXmlException:
        raise ValueError(f"{path.name} is rejected: its XML declares entities.") from None
    except (calamine.CalamineError, *DECOMPRESSION_ERRORS) as error:
        raise ValueError(
            f"{path.name} can't be read as a workbook ({error}). "
            "Save it as .xlsx with no password, or as CSV."
        ) from None
    sheet = sheet or _choose_sheet(path, rows, book.sheet_names)
    return replace(cut_rows(path, rows[sheet]), sheet=sheet, is_1904=is_1904)


def _check_archive(path: Path, content: bytes) -> bool:
    """Reject XML entities and oversized sheets, and return whether dates count from 1904."""
    archive, is_1904 = zipfile.ZipFile(io.BytesIO(content)), False
    if "xl/workbook.bin" in archive.namelist():  # its extent can't be checked before loading
        raise ValueError(f"{path.name} is a binary workbook. Save it as .xlsx or CSV.")
    for member in archive.infolist():
        xml = archive.read(member)
        with suppress(ParseError):  # entities are declared before the root element
            next(ElementTree.iterparse(io.BytesIO(xml), ["start"]))
        is_1904 |= member.filename == "xl/workbook.xml" and bool(XLSX_1904.search(xml))
        # calamine allocates the bounding rectangle of the filled cells.
        if member.filename == "content.xml":
            check_sheet(path, *_measure_ods(xml))
        if references := [each.groups() for each in FILLED_CELL.finditer(xml)]:
            letters, digits = (
                max(set(side), key=_get_order) for side in zip(*references, strict=True)
            )
            width = sum(26**n * (letter - 64) for n, letter in enumerate(letters.upper()[:-9:-1]))
            check_sheet(path, int(digits[:18]), width)
    return is_1904


def _measure_ods(xml: bytes) -> tuple[int, int]:
    """Return the last filled row and column of any sheet, with repeated ones expanded."""
    row = column = height = width = 0
    for tag, attributes in ODS_TAG.findall(xml):
        count = int(found[1]) if (found := ODS_REPEAT.search(attributes)) else 1
        if tag == b"table-cell":
            column += count
            if b"value" in attributes:
                height, width = max(height, row), max(width, column)
        else:
            row, column = (row + count if tag == b"table-row" else 0), 0
    return height, width


def _get_order(reference: bytes) -> tuple[int, bytes]:
    return len(reference), reference.upper()


def _choose_sheet(path: Path, sheets: dict[str, Rows], all_names: list[str]) -> str:
    layouts = {
        name: find_layout(dict(islice(rows.items(), SAMPLE_ROWS))) for name, rows in sheets.items()
    }
    ranks = {name: (it.anchor is not None, it.familiar) for name, it in layouts.items() if it}
    names = [name for name, rank in ranks.items() if rank == max(ranks.values())]
    if not names:
        hidden = [name for name in all_names if name not in sheets]
        advice = f" For a hidden sheet, give sheet=, one of {hidden}." if hidden else ""
        raise NoTable(f"{path.name} holds no table.{advice}")
    if len(names) > 1:
        raise ValueError(f"{path.name} has several tables. Give sheet=, one of {names}.")
    return names[0]


def _read_rows(path: Path, book: Any, name: str, has_merges: bool) -> Rows:
    """Read a sheet as text. A cell that is merged down several rows applies to each of them."""
    sheet = book.get_sheet_by_name(name, load_merged_cells=has_merges)
    if sheet.end is None:
        return {}
    check_sheet(path, sheet.end[0] + 1, sheet.end[1] + 1)
    cells = sheet.to_python(skip_empty_area=False, preserve_errors=True)
    rows = [list(map(_format_cell, row)) for row in cells]
    for (top, left), (bottom, right) in sheet.merged_cell_ranges if has_merges else ():
        for row in rows[top + 1 : bottom + 1] if left == right < len(rows[0]) else ():
            row[left] = rows[top][left]
    return {line: row for line, row in enumerate(rows, 1) if any(row)}


def _format_cell(cell: Any) -> str:
    if isinstance(cell, str):
        return cell.strip(BLANKS)
    if isinstance(cell, float):
        return str(int(cell)) if cell.is_integer() and abs(cell) < 2**63 else str(cell)
    if isinstance(cell, dt.timedelta):
        minutes, seconds = divmod(abs(cell.total_seconds()), 60)
        sign = "-" if cell.days < 0 else ""
        return f"{sign}{minutes // 60:02.0f}:{minutes % 60:02.0f}:{seconds:09.6f}"
    return (
        cell.value if isinstance(cell, calamine.CellError) else str(cell).removesuffix(" 00:00:00")
    )
