"""The dialog in which the operator confirms which columns of a roster hold what."""

from PySide6.QtWidgets import QCheckBox, QComboBox, QHeaderView, QTableWidget, QTableWidgetItem, QWidget

from biogui.engine.roster import build_roster
from biogui.errors import BioguiError
from biogui.formats.rosters import ColumnMapping, ColumnRole
from biogui.formats.tables import Table
from biogui.messages import N_, _
from biogui.ui.dialogs import Dialog
from biogui.ui.widgets import ElidedLabel

_ROLE_TITLES = {
    ColumnRole.NAME: N_("Full name"),
    ColumnRole.GIVEN_NAME: N_("First name"),
    ColumnRole.FAMILY_NAME: N_("Last name"),
    ColumnRole.REFERENCE: N_("Reference"),
    ColumnRole.FIELD: N_("Other detail"),
    ColumnRole.IGNORED: N_("Leave out"),
}
_PREVIEW_ROW_COUNT = 6
_COLUMN_WIDTH = 150


class ColumnMappingDialog(Dialog):
    """Previews the first rows of `table` under a role selector for each column. Read `mapping` once it is accepted."""

    def __init__(self, parent: QWidget, table: Table, suggestion: ColumnMapping) -> None:
        title = _("Check the columns of {name}").format(name=table.name)
        super().__init__(parent, title, _("Say which columns hold the name and the reference."), _("Load"))
        self._first_index = suggestion.header_index or 0
        self._sample = Table(table.name, table.rows[: self._first_index + _PREVIEW_ROW_COUNT], table.decimal_mark)
        rows = self._sample.rows[self._first_index :]
        self._preview = QTableWidget(len(rows) + 1, len(suggestion.roles))
        self._preview.setShowGrid(False)
        self._preview.setWordWrap(False)
        self._preview.setAccessibleName(_("The first rows of the roster"))
        self._preview.setEditTriggers(QTableWidget.EditTrigger.NoEditTriggers)
        self._preview.setSelectionMode(QTableWidget.SelectionMode.NoSelection)
        for header in (self._preview.horizontalHeader(), self._preview.verticalHeader()):
            header.hide()
        self._preview.horizontalHeader().setMinimumSectionSize(_COLUMN_WIDTH)
        self._preview.horizontalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Stretch)
        self._preview.setRowHeight(0, 36)
        self.role_boxes = [self._create_role_box(column, role) for column, role in enumerate(suggestion.roles)]
        for index, row in enumerate(rows, 1):
            for column, cell in enumerate(row.cells):
                self._preview.setItem(index, column, QTableWidgetItem(cell))
        self.header_checkbox = QCheckBox(_("The first row holds headings"))
        self.header_checkbox.setChecked(suggestion.header_index is not None)
        self.header_checkbox.toggled.connect(self._show_example)
        self.example = ElidedLabel(role="strong")
        for widget in (self._preview, self.header_checkbox, self.example):
            self.add_field(widget)
        self.resize(720, 460)
        self._show_example()

    @property
    def mapping(self) -> ColumnMapping:
        roles = tuple(list(_ROLE_TITLES)[box.currentIndex()] for box in self.role_boxes)
        return ColumnMapping(roles, self._first_index if self.header_checkbox.isChecked() else None)

    def _create_role_box(self, column: int, role: ColumnRole) -> QComboBox:
        box = QComboBox()
        box.setAccessibleName(_("Column {number}").format(number=column + 1))
        box.addItems([_(title) for title in _ROLE_TITLES.values()])
        box.setCurrentIndex(list(_ROLE_TITLES).index(role))
        box.currentIndexChanged.connect(self._show_example)
        self._preview.setCellWidget(0, column, box)
        return box

    def _show_example(self) -> None:
        try:
            entry = build_roster(self._sample, self.mapping).entries[0]
        except BioguiError as error:
            self.example.clear()
            self.show_error(str(error))
            self.accept_button.setEnabled(False)
        else:
            example = " · ".join(filter(None, (entry.name, entry.reference)))
            self.example.setText(_("The first person is read as: {example}").format(example=example))
            self.show_error("")
