"""A minimal writer of .xlsx workbooks."""

import zipfile
from xml.sax.saxutils import escape

_MAIN = "http://schemas.openxmlformats.org/spreadsheetml/2006/main"
_RELATIONSHIPS = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"


def _format_cell(address, value):
    if isinstance(value, str):
        return f'<c r="{address}" t="inlineStr"><is><t>{escape(value)}</t></is></c>'
    return f'<c r="{address}"><v>{value}</v></c>'


def _format_relationships(targets):
    items = "".join(
        f'<Relationship Id="r{index}" Type="{_RELATIONSHIPS}/{kind}" Target="{target}"/>'
        for index, (kind, target) in enumerate(targets)
    )
    return (
        f'<Relationships xmlns="http://schemas.openxmlformats.org/package/2006/relationships">{items}</Relationships>'
    )


def write_workbook(path, sheets):
    """Write `sheets` to `path`. Each is a list of rows of at most 26 cells, or a dict of values by cell address."""
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        names = "".join(f'<sheet name="{name}" sheetId="{i + 1}" r:id="r{i}"/>' for i, name in enumerate(sheets))
        archive.writestr("_rels/.rels", _format_relationships([("officeDocument", "xl/workbook.xml")]))
        archive.writestr(
            "xl/workbook.xml",
            f'<workbook xmlns="{_MAIN}" xmlns:r="{_RELATIONSHIPS}"><sheets>{names}</sheets></workbook>',
        )
        targets = [("worksheet", f"worksheets/sheet{index}.xml") for index in range(len(sheets))]
        archive.writestr("xl/_rels/workbook.xml.rels", _format_relationships(targets))
        for index, cells in enumerate(sheets.values()):
            if isinstance(cells, list):
                cells = {f"{chr(65 + x)}{y}": value for y, row in enumerate(cells, 1) for x, value in enumerate(row)}
            body = "".join(_format_cell(address, value) for address, value in cells.items() if value != "")
            sheet = f'<worksheet xmlns="{_MAIN}"><sheetData><row>{body}</row></sheetData></worksheet>'
            archive.writestr(f"xl/worksheets/sheet{index}.xml", sheet)
    return path
