"""Completion of a line edit from table rows, by the same matching as a search box."""

from collections.abc import Sequence

from PySide6.QtCore import QModelIndex, Qt, Signal
from PySide6.QtWidgets import QCompleter, QLineEdit, QListView

from biogui.ui.table_model import FilterableTableModel, TableRow


class RowCompleter(QCompleter):
    """Lists the first cell of each matching row. No row is preselected, so Enter never picks a partial match."""

    row_picked = Signal(object)

    def __init__(self, line_edit: QLineEdit) -> None:
        super().__init__(line_edit)
        self.rows, self.list_view = FilterableTableModel(""), QListView(uniformItemSizes=True)
        self.rows.setParent(self)
        self.setModel(self.rows)
        self.setCompletionRole(Qt.ItemDataRole.DisplayRole)
        self.setPopup(self.list_view)
        self.setWidget(line_edit)
        self.setMaxVisibleItems(10)
        line_edit.textEdited.connect(self._on_text_edited)
        self.activated[QModelIndex].connect(self._emit_row)  # type: ignore[index]

    @property
    def has_highlighted_row(self) -> bool:
        return self.list_view.isVisible() and self.list_view.currentIndex().isValid()

    def set_rows(self, rows: Sequence[TableRow]) -> None:
        self.list_view.hide()
        self.rows.set_rows(rows)

    def show_matches(self, text: str) -> None:
        self.rows.set_filter(text)
        self.complete()

    def _on_text_edited(self, text: str) -> None:
        if text.strip():
            self.show_matches(text)
        else:
            self.list_view.hide()

    def _emit_row(self, index: QModelIndex) -> None:
        self.row_picked.emit(self.rows.visible_rows[index.row()])
