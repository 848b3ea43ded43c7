"""The model of filterable tables. Rows are built off the GUI thread."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from anyascii import anyascii
from natsort import natsort_key
from PySide6.QtCore import (
    QAbstractTableModel,
    QModelIndex,
    QPersistentModelIndex,
    Qt,
)

from biogui.formats.tables import fold_text
from biogui.ui.widgets import escape_tooltip

Index = QModelIndex | QPersistentModelIndex
_ROOT = QModelIndex()
# PySide's enum lookup is slow, and a table requests these roles thousands of times.
_DISPLAY, _TOOLTIP = int(Qt.ItemDataRole.DisplayRole), int(Qt.ItemDataRole.ToolTipRole)


def build_search_text(text: str) -> str:
    """Return `text` folded and, unless it is ASCII, also transliterated, so that "soren" finds "Søren"."""
    folded_text = fold_text(text)
    return folded_text if text.isascii() else f"{folded_text} {anyascii(text).lower()}"


def split_search_terms(query: str) -> list[str]:
    """Return the terms that a matching search text contains. They are not transliterated: "李" must not find "Li"."""
    return fold_text(query).split()


class TableRow(NamedTuple):
    key: str
    cells: tuple[str, ...]
    search_text: str

    @classmethod
    def from_cells(cls, key: str, *cells: str) -> TableRow:
        return cls(key, cells, build_search_text(" ".join((key, *cells))))


class FilterableTableModel(QAbstractTableModel):
    def __init__(self, *headings: str) -> None:
        super().__init__()
        self._headings, self._terms = headings, list[str]()
        self.all_rows: Sequence[TableRow] = ()
        self.visible_rows: Sequence[TableRow] = ()
        self._sorted_rows: Sequence[TableRow] = ()
        self._sort_column, self._sort_order = -1, Qt.SortOrder.AscendingOrder

    def set_rows(self, rows: Sequence[TableRow], headings: tuple[str, ...] = ()) -> None:
        """Replace the rows, and with `headings`, the columns too."""
        self.all_rows, self._headings = rows, headings or self._headings
        self.sort(self._sort_column, self._sort_order)

    def sort(self, column: int, order: Qt.SortOrder = Qt.SortOrder.AscendingOrder) -> None:
        """Sort in natural order, in which "9" precedes "10". A `column` of -1 keeps the order of `all_rows`."""
        self._sort_column, self._sort_order, self._sorted_rows = column, order, self.all_rows
        if column >= 0:
            self._sorted_rows = sorted(
                self.all_rows,
                key=lambda row: natsort_key(anyascii(row.cells[column]).lower()),
                reverse=order == Qt.SortOrder.DescendingOrder,
            )
        self._apply_filter()

    def set_filter(self, text: str) -> None:
        """Show only the rows that contain every whitespace-separated term of `text`."""
        self._terms = split_search_terms(text)
        self._apply_filter()

    def rowCount(self, parent: Index = _ROOT) -> int:
        return 0 if parent.isValid() else len(self.visible_rows)

    def columnCount(self, parent: Index = _ROOT) -> int:
        return len(self._headings)

    def data(self, index: Index, role: int = _DISPLAY) -> Any:
        if role == _DISPLAY:
            return self.visible_rows[index.row()].cells[index.column()]
        return escape_tooltip(self.visible_rows[index.row()].cells[index.column()]) if role == _TOOLTIP else None

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = _DISPLAY) -> Any:
        return self._headings[section] if role == _DISPLAY and orientation == Qt.Orientation.Horizontal else None

    def _apply_filter(self) -> None:
        self.beginResetModel()
        self.visible_rows = self._sorted_rows
        for term in self._terms:
            self.visible_rows = [row for row in self.visible_rows if term in row.search_text]
        self.endResetModel()
