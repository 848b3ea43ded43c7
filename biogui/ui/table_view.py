"""The view, selection and search box of a `FilterableTableModel`."""

from collections.abc import Callable, Sequence
from itertools import groupby

from PySide6.QtCore import (
    QItemSelection,
    QItemSelectionModel,
    QObject,
    Qt,
)
from PySide6.QtWidgets import QHeaderView, QLineEdit, QTableView

from biogui.messages import _
from biogui.ui import theme
from biogui.ui.table_model import FilterableTableModel, TableRow


class RowSelection(QObject):
    """Lets `table` select several rows, and keeps them selected by key when its model is reloaded or sorted."""

    def __init__(self, table: QTableView, model: FilterableTableModel, on_changed: Callable[[], object]) -> None:
        super().__init__(table)
        self._selection_model, self._model, self._on_changed = table.selectionModel(), model, on_changed
        self._keys: set[str] = set()
        table.setSelectionMode(QTableView.SelectionMode.ExtendedSelection)
        self._selection_model.selectionChanged.connect(self._store_selection)
        model.modelReset.connect(self._restore_selection)

    @property
    def rows(self) -> list[TableRow]:
        """The selected rows. One that the filter hides is never among them."""
        return [row for row in self._model.visible_rows if row.key in self._keys]

    def select_keys(self, *keys: str) -> None:
        """Select the rows of `keys`, now or once the model holds them."""
        self._keys = set(keys)
        self._restore_selection()

    def _store_selection(self) -> None:
        rows, ranges = self._model.visible_rows, self._selection_model.selection().toList()
        self._keys = {row.key for span in ranges for row in rows[span.top() : span.bottom() + 1]}
        self._on_changed()

    def _restore_selection(self) -> None:
        selection, flags = QItemSelection(), QItemSelectionModel.SelectionFlag
        indices = [index for index, row in enumerate(self._model.visible_rows) if row.key in self._keys]
        for _offset, run in groupby(enumerate(indices), lambda pair: pair[1] - pair[0]):
            run_indices = [index for _position, index in run]
            selection.select(self._model.index(run_indices[0], 0), self._model.index(run_indices[-1], 0))
        self._selection_model.selectionChanged.disconnect(self._store_selection)
        if indices:
            self._selection_model.setCurrentIndex(self._model.index(indices[0], 0), flags.NoUpdate)
        self._selection_model.select(selection, flags.ClearAndSelect | flags.Rows)
        self._selection_model.selectionChanged.connect(self._store_selection)
        self._on_changed()


def enable_sorting(table: QTableView) -> None:
    """Sort on a click in the header. Until then, the rows keep the order in which they were given."""
    table.horizontalHeader().setSortIndicator(-1, Qt.SortOrder.AscendingOrder)
    table.setSortingEnabled(True)


def create_table_view(
    model: FilterableTableModel, name: str, widths: Sequence[int], row_height: int = 34
) -> QTableView:
    """Return a view of `model`. A width of 0 stretches; sizing to contents would read every row."""
    table = QTableView(showGrid=False, wordWrap=False)
    table.setTabKeyNavigation(False)
    model.setParent(table)
    table.setModel(model)
    table.setAccessibleName(name)
    table.setSelectionBehavior(QTableView.SelectionBehavior.SelectRows)
    table.setSelectionMode(QTableView.SelectionMode.SingleSelection)
    table.verticalHeader().hide()
    table.verticalHeader().setDefaultSectionSize(row_height)
    header = table.horizontalHeader()
    header.setDefaultAlignment(Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter)
    header.setHighlightSections(False)
    for column_index, width in enumerate(widths):
        if width:
            header.resizeSection(column_index, width)
        else:
            header.setSectionResizeMode(column_index, QHeaderView.ResizeMode.Stretch)
    return table


def create_search_box(model: FilterableTableModel, prompt: str) -> QLineEdit:
    box = QLineEdit(placeholderText=prompt, clearButtonEnabled=True)
    box.setAccessibleName(prompt)
    box.addAction(theme.get_icon("magnify"), QLineEdit.ActionPosition.LeadingPosition).setText(_("Search"))
    box.textChanged.connect(model.set_filter)
    return box
