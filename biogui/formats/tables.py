"""Parsing of delimited text into rows, and CSV output that escapes spreadsheet formulas."""

import csv
import io
import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby, islice
from pathlib import Path
from typing import NamedTuple

from biogui.errors import BioguiError
from biogui.formats.id_normalization import fold_id
from biogui.messages import _
from biogui.output_files import write_file

MISSING_VALUE_TOKENS = frozenset({"", "-", "–", "—", "na", "n/a", "#n/a", "nan", "null", "none"})
"""Lowercase tokens that denote a missing number."""

_SEPARATORS = "\t;,|"
_SAMPLE_ROW_COUNT, _SAMPLE_LENGTH = 60, 1_000_000
"""Detection stops after this many rows, or at the first line end after this many characters."""
_FORMULA_PREFIX = re.compile(r"\s*[=+\-@]|[\t\r]")
_ESCAPED_FORMULA = re.compile(f"'(?:{_FORMULA_PREFIX.pattern})")
_NUMBER = re.compile(r"[+−-]?(?:\d+(?:[.,]\d*)?|[.,]\d+)(?:[eE][+−-]?\d+)?")
_NON_ALPHANUMERIC = re.compile(r"[\W_]+")
_THOUSANDS_OR_DECIMALS = re.compile(r"[+-]?[1-9]\d{0,2}[.,]\d{3}")
_COMMENT_HEADINGS = {"remark", "remarks", "note", "notes", "comment", "comments"}
_SUMMARY_ROW_LABELS = {"total", "totals", "grandtotal", "average", "mean"}
_OTHER_DECIMAL_MARK = {".": ",", ",": "."}


class Row(NamedTuple):
    line: int
    cells: tuple[str, ...]


@dataclass(frozen=True)
class Table:
    name: str
    """The file name, used in error messages."""
    rows: Sequence[Row]
    """At least one row, all of equal width. `rows[0]` is the header, if the file has one."""
    decimal_mark: str | None
    """"." or ","; None if the file does not determine whether "1,234" means 1.234 or 1234."""

    def select_columns(self, columns: Sequence[int]) -> Table:
        """Return the table with only `columns`, in that order."""
        if list(columns) == list(range(len(self.rows[0].cells))):
            return self
        return replace(self, rows=[Row(line, tuple([cells[i] for i in columns])) for line, cells in self.rows])

    def make_error(self, row: Row, message: str) -> BioguiError:
        return BioguiError(_("{name}, line {line}: {message}").format(name=self.name, line=row.line, message=message))

    def parse_number(self, row: Row, column: int) -> float | None:
        """Return the number in `row.cells[column]`, or None for one of `MISSING_VALUE_TOKENS`."""
        cell = row.cells[column]
        if cell.lower() in MISSING_VALUE_TOKENS:
            return None
        text = cell.replace("−", "-")
        if self.decimal_mark is None and _THOUSANDS_OR_DECIMALS.fullmatch(text):
            raise self.make_error(
                row, _("{cell} could be thousands or decimals. Write numbers like 1234 or 1.2340.").format(cell=cell)
            )
        mark = self.decimal_mark or "."
        if not _NUMBER.fullmatch(text) or _OTHER_DECIMAL_MARK[mark] in text:
            raise self.make_error(
                row, _("{cell!r} is not a number like 1234{mark}5.").format(cell=cell[:40], mark=mark)
            )
        value = float(text.replace(",", "."))
        if abs(value) > 1e100:
            raise self.make_error(row, _("{cell} is too large a number.").format(cell=cell[:40]))
        return value


def is_number(cell: str) -> bool:
    return _NUMBER.fullmatch(cell) is not None


def normalize_heading(cell: str) -> str:
    """Return `cell` case-folded, without whitespace and punctuation."""
    return _NON_ALPHANUMERIC.sub("", cell.casefold())


def fold_text(text: str) -> str:
    """Return `text` case-folded and without diacritics."""
    if text.isascii():
        return text.lower()
    return "".join(part for part in unicodedata.normalize("NFKD", text.casefold()) if not unicodedata.combining(part))


def is_data_label(cell: str) -> bool:
    """Return False if `cell` labels a comment column or a summary row."""
    heading = normalize_heading(cell)
    return heading not in _COMMENT_HEADINGS and heading not in _SUMMARY_ROW_LABELS


def check_size(size: int, name: str, max_bytes: int) -> None:
    """Raise `BioguiError` if `size`, the stored or decompressed size of the file `name`, exceeds `max_bytes`."""
    if size > max_bytes:
        raise BioguiError(_("{name} holds more than {limit:g} MB of data.").format(name=name, limit=max_bytes / 10**6))


def parse_table(text: str, name: str, *, spaces: bool = False, first_line: int = 1) -> Table:
    """Parse delimited `text` with `build_table`. With `spaces`, the space separates if no other separator does."""
    try:
        normalize = _select_cell_normalizer(text)
        separator = _detect_separator(text, spaces, normalize)
        rows = [row for row in _read_rows(text, separator, normalize) if row.line >= first_line]
    except csv.Error as error:
        raise BioguiError(_("{name} is not a table: {error}.").format(name=name, error=error)) from None
    return build_table(rows, name, separator)


def build_table(rows: list[Row], name: str, separator: str) -> Table:
    """Return `rows` without titles and empty columns, padded to one width. Errors cite `name`."""
    if not (rows := _drop_title_rows(rows)):
        raise BioguiError(_("{name} is empty.").format(name=name))
    width = len(rows[0].cells)
    is_rectangular = all(len(row.cells) == width for row in rows)
    if not (is_rectangular and all(any(row.cells[column] for row in rows) for column in range(width))):
        used_columns = sorted({column for row in rows for column, cell in enumerate(row.cells) if cell})
        if len(used_columns) * len(rows) > 20 * sum(len(row.cells) for row in rows) + 1000:
            raise BioguiError(_("{name} is not a table: its rows differ too much in length.").format(name=name))
        rows = [Row(line, tuple([cells[i] if i < len(cells) else "" for i in used_columns])) for line, cells in rows]
    return Table(name, rows, _detect_decimal_mark(rows, separator))


def group_rows(rows: Iterable[Row], column: int) -> dict[str, list[Row]]:
    """Return `rows` by the id in `column`. Ids that `fold_id` makes equal share the first spelling."""
    groups: dict[str, list[Row]] = {}
    first_spellings: dict[str, str] = {}
    for name, run in groupby(rows, lambda row: row.cells[column]):
        groups.setdefault(first_spellings.setdefault(fold_id(name), name), []).extend(run)
    return groups


def drop_comments_and_totals(table: Table) -> Table:
    """Return `table` without its comment columns and trailing summary rows."""
    data_columns = [
        column for column, cell in enumerate(table.rows[0].cells) if normalize_heading(cell) not in _COMMENT_HEADINGS
    ]
    if not data_columns:
        raise table.make_error(table.rows[0], _("there is nothing here but remarks."))
    rows = list(table.select_columns(data_columns).rows)
    while len(rows) > 1 and normalize_heading(rows[-1].cells[0]) in _SUMMARY_ROW_LABELS:
        rows.pop()
    return replace(table, rows=[rows[0], *(row for row in rows[1:] if any(row.cells))])


def format_csv(rows: Iterable[Sequence[object]]) -> str:
    """Return `rows` as CSV. A cell that starts like a formula gets an apostrophe prefix, which parsing removes."""
    text = io.StringIO()
    csv.writer(text, quoting=csv.QUOTE_NONNUMERIC).writerows(
        [f"'{cell}" if isinstance(cell, str) and _FORMULA_PREFIX.match(cell) else cell for cell in row] for row in rows
    )
    return text.getvalue()


def write_csv(path: Path, rows: Iterable[Sequence[object]]) -> None:
    """Write `rows` to `path` as UTF-8 with a byte order mark, which Excel needs to detect the encoding."""
    write_file(path, format_csv(rows).encode("utf-8-sig"))


def _select_cell_normalizer(text: str) -> Callable[[str], str]:
    """Return `normalize_cell`, or the several times faster `str.strip` if that gives the same for all of `text`."""
    is_plain = "\0" not in text and not _ESCAPED_FORMULA.search(text) and unicodedata.is_normalized("NFC", text)
    return str.strip if is_plain else normalize_cell


def _read_rows(text: str, separator: str, normalize: Callable[[str], str]) -> Iterator[Row]:
    reader = csv.reader(io.StringIO(text, newline=None), delimiter=separator, skipinitialspace=True)
    for raw_cells in reader:
        cells = tuple(map(normalize, raw_cells))
        if any(cells) and not cells[0].startswith("```"):
            yield Row(reader.line_num, cells)


def normalize_cell(cell: str) -> str:
    cell = cell.strip().strip("\0")
    if cell.startswith("'") and _FORMULA_PREFIX.match(cell, 1):
        cell = cell[1:]
    return cell if cell.isascii() else unicodedata.normalize("NFC", cell)


def _detect_separator(text: str, spaces: bool, normalize: Callable[[str], str]) -> str:
    """Return the separator that gives the most rows of equal width. Commas lose ties, since names contain them."""
    declared = re.match(r'"?sep=(.)"?[\r\n]', text)
    if declared:
        return declared[1]
    sample = text[: end if (end := text.find("\n", _SAMPLE_LENGTH)) > 0 else None]

    def count_consistent_rows(separator: str) -> int:
        try:
            rows = islice(_read_rows(sample, separator, normalize), _SAMPLE_ROW_COUNT)
            widths = Counter(len(row.cells) for row in rows)
        except csv.Error:
            return 0
        split_counts = [count for width, count in widths.items() if width > 1]
        return max(split_counts, default=0) + sum(split_counts) if 2 * sum(split_counts) >= widths[1] else 0

    consistency = {separator: count_consistent_rows(separator) for separator in _SEPARATORS}
    best = max(consistency, key=consistency.__getitem__)
    # Names and titles hold spaces too, so the space must do clearly better.
    return " " if spaces and count_consistent_rows(" ") > 1.5 * consistency[best] else best


def _drop_title_rows(rows: list[Row]) -> list[Row]:
    """Drop leading comment rows, and leading rows in which only the first cell of a wider table is non-empty."""

    def is_title(row: Row, max_width: int) -> bool:
        first, *others = row.cells
        return first.startswith(("# ", "sep=")) or (max_width > 1 and bool(first) and not any(others))

    max_width = max((sum(map(bool, row.cells)) for row in rows[:_SAMPLE_ROW_COUNT]), default=0)
    start = next((index for index, row in enumerate(rows) if not is_title(row, max_width)), len(rows))
    return rows[start:]


def _detect_decimal_mark(rows: Sequence[Row], separator: str) -> str | None:
    """Return the mark of the first number whose mark cannot be a thousands separator."""
    ambiguous_marks = set()
    for row in rows:
        for cell in row.cells:
            if ("." in cell or "," in cell) and is_number(cell):
                mark = "." if "." in cell else ","
                if not _THOUSANDS_OR_DECIMALS.fullmatch(cell):
                    return mark
                ambiguous_marks.add(mark)
    # Locales that separate with semicolons write one thousand as 1.000.
    return "." if "," not in ambiguous_marks and separator != ";" else None
