"""XLSX, XLS and ODS."""

import io
import zipfile
from collections.abc import Collection, Iterator
from dataclasses import replace
from typing import Any

from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from docclass.errors import InputError
from docclass.tables.grid import Line, expected_in, tabulate
from docclass.tables.table import MAX_BYTES, Dialect, Table, check_size, key

MAX_UNPACKED_BYTES = 4 * MAX_BYTES


def read_workbook(name: str, data: bytes, sheet: str | None, expect: Collection[str]) -> Table:
    """The sheet asked for, or else the first visible one that has an expected column."""
    try:
        _check_unpacked_size(name, data)
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        fallback = Table(name, (), [], [])
        for title in _titles(name, book, sheet):
            table, _ = tabulate(name, _lines(book, title), expect)
            if table.rows and (not expect or expected_in(table.columns, expect)):
                return replace(table, dialect=Dialect(encoding="utf-8-sig"))
            if not fallback.columns:
                fallback = replace(table, name=f"{name}, sheet '{title}'")
        return fallback
    except (CalamineError, zipfile.BadZipFile) as error:
        raise InputError(
            f"{name} cannot be opened as a workbook: {error}. "
            "Save it again as XLSX or CSV, without a password."
        ) from None


def _check_unpacked_size(name: str, data: bytes) -> None:
    if data.startswith(b"PK"):
        size = sum(part.file_size for part in zipfile.ZipFile(io.BytesIO(data)).infolist())
        check_size(name, size, MAX_UNPACKED_BYTES, "bytes once unpacked")


def _titles(name: str, book: CalamineWorkbook, sheet: str | None) -> list[str]:
    sheets = [each for each in book.sheets_metadata if each.typ == SheetTypeEnum.WorkSheet]
    if sheet is None:
        return [each.name for each in sheets if each.visible == SheetVisibleEnum.Visible]
    if named := [each.name for each in sheets if key(each.name) == key(sheet)]:
        return named[:1]
    found = ", ".join(each.name for each in sheets)
    raise InputError(f"{name} has no sheet '{sheet}'. Sheets found: {found}.")


def _lines(book: CalamineWorkbook, title: str) -> Iterator[Line]:
    rows = book.get_sheet_by_name(title).to_python(skip_empty_area=False)
    for number, cells in enumerate(rows, 1):
        yield number, [_whole(cell) for cell in cells]


def _whole(cell: Any) -> Any:
    """Workbooks keep every number as a float, and 2019 was not typed as 2019.0."""
    return int(cell) if isinstance(cell, float) and cell.is_integer() and abs(cell) < 1e16 else cell
