"""Reads the sheets of .xlsx, .xls and .ods workbooks as tables."""

import io
import re
import zipfile
from datetime import date, datetime, time

from python_calamine import CalamineWorkbook, SheetVisibleEnum

from biogui.errors import BioguiError
from biogui.formats.tables import Row, Table, build_table, check_size, normalize_cell
from biogui.messages import _

MAX_CELLS = 5_000_000
"""Of the rectangle around a sheet's values, which the library allocates in full."""

_ZIP_SIGNATURE, _OLE_SIGNATURE = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"
_XML_OVERHEAD = 4
"""A workbook's XML may be this many times as large as the limit for text."""
_XLSX_CELL = re.compile(rb"<(?:\w+:)?c\s[^<>]*?\br=[\"']([A-Za-z]+)(\d+)[\"'][^<>]*(?<!/)>")
_ODS_ELEMENT = re.compile(rb"<table:(?:covered-)?(table|table-row|table-cell)((?:\s[^<>]*)?)/?>")
_ODS_REPETITIONS = re.compile(rb"-repeated=[\"'](\d+)")


def is_workbook(data: bytes) -> bool:
    return data.startswith((_ZIP_SIGNATURE, _OLE_SIGNATURE))


def parse_workbook(data: bytes, file_name: str, max_bytes: int) -> dict[str, Table]:
    """Return the visible, non-empty sheets by name."""
    if data.startswith(_ZIP_SIGNATURE):
        _check_archive(data, file_name, max_bytes)
    tables = {}
    with CalamineWorkbook.from_filelike(io.BytesIO(data)) as workbook:
        for sheet in workbook.sheets_metadata:
            if sheet.visible == SheetVisibleEnum.Visible:
                cells = workbook.get_sheet_by_name(sheet.name, load_merged_cells=False)
                first_line = cells.start[0] + 1 if cells.start else 1
                rows = [
                    Row(line, tuple(map(_format_cell, row))) for line, row in enumerate(cells.to_python(), first_line)
                ]
                if rows := [row for row in rows if any(row.cells)]:
                    tables[sheet.name] = build_table(rows, file_name, "\t")
    return tables


def _format_cell(value: object) -> str:
    match value:
        case float() if value.is_integer() and abs(value) < 1e15:
            return str(int(value))  # Workbooks store a reference such as 1001 as a float.
        case datetime() | date() | time():
            return value.isoformat()
    return normalize_cell(str(value))


def _check_archive(data: bytes, file_name: str, max_bytes: int) -> None:
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        check_size(sum(member.file_size for member in archive.infolist()), file_name, _XML_OVERHEAD * max_bytes)
        if "xl/workbook.bin" in archive.namelist():
            raise BioguiError(_("{name} is a binary workbook. Save it as .xlsx.").format(name=file_name))
        for member in archive.infolist():
            if not member.flag_bits & 1:  # The library reports encrypted members.
                with archive.open(member) as file:
                    xml = file.read(member.file_size)
                if max(_measure_xlsx_sheet(xml), _measure_ods_sheets(xml)) > MAX_CELLS:
                    message = _("A sheet of {name} spans more than {limit:,} cells.")
                    raise BioguiError(message.format(name=file_name, limit=MAX_CELLS))


def _measure_xlsx_sheet(xml: bytes) -> int:
    """Return the number of cells from A1 to the last row and column with a value."""
    columns, row_count = set[bytes](), 0
    for match in _XLSX_CELL.finditer(xml):
        columns.add(match[1].upper())
        row_count = max(row_count, int(match[2]))
    numbers = (sum((letter - 64) * 26**power for power, letter in enumerate(reversed(name))) for name in columns)
    return row_count * max(numbers, default=0)


def _measure_ods_sheets(xml: bytes) -> int:
    """Like `_measure_xlsx_sheet`, for all sheets stacked. OpenDocument gives run lengths in place of positions."""
    row = column = row_count = column_count = 0
    for match in _ODS_ELEMENT.finditer(xml):
        count = int(repetitions[1]) if (repetitions := _ODS_REPETITIONS.search(match[2])) else 1
        if match[1] == b"table":
            row = row_count
        elif match[1] == b"table-row":
            row, column = row + count, 0
        else:
            column += count
            if b"office:" in match[2]:
                row_count, column_count = row, max(column_count, column)
    return row_count * column_count
