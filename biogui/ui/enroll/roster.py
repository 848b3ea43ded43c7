"""The roster panel of the wizard's details step."""

from functools import partial
from pathlib import Path

from PySide6.QtCore import QModelIndex, Signal
from PySide6.QtWidgets import QHeaderView, QStackedWidget, QWidget

from biogui.engine.roster import UncertainColumnsError, build_roster, find_unenrolled_entries, read_roster
from biogui.formats.containers import SUFFIXES
from biogui.formats.rosters import ColumnMapping, ColumnRole, Roster
from biogui.formats.tables import Table
from biogui.messages import _, ngettext
from biogui.ui import dialogs
from biogui.ui.enroll.column_mapping import ColumnMappingDialog
from biogui.ui.session import WorkstationSession
from biogui.ui.table_model import FilterableTableModel, TableRow, build_search_text
from biogui.ui.table_view import create_search_box, create_table_view
from biogui.ui.text import format_person_count
from biogui.ui.widgets import ElidedLabel, EmptyState, Label, create_action_button, create_column, create_row

_MAX_WARNINGS_IN_TOOLTIP = 30


class RosterPanel(QStackedWidget):
    """The roster entries that are not enrolled yet. The preferences store the file's path and columns, and no name."""

    picked = Signal(str, str)
    completions_changed = Signal(object)
    """Emits a `TableRow` for each listed entry, whose cells are its label, name and reference."""

    def __init__(self, session: WorkstationSession) -> None:
        super().__init__()
        self._session, self._roster = session, Roster(())
        description = _("Load a CSV file or a workbook of names, to pick people from it and see who remains.")
        load_button = create_action_button(_("Load a roster…"), self.choose_file, icon="folder-open-outline")
        self.addWidget(EmptyState("clipboard-list-outline", _("No roster"), description, load_button))
        self.model, self._count_label = FilterableTableModel(), ElidedLabel(role="muted")
        self.warning_label = Label(role="flag", wrap=True)
        self.search = create_search_box(self.model, _("Search the roster"))
        self.table = create_table_view(self.model, _("Roster"), ())
        self.table.horizontalHeader().setMinimumSectionSize(130)
        self.table.horizontalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Stretch)
        self.table.clicked.connect(self._select_entry)
        self.table.activated.connect(self._select_entry)
        close_button = create_action_button(_("Close"), self._close_roster, "flat")
        heading = create_row(Label(_("Roster"), "heading"), self._count_label, close_button)
        heading.setStretch(1, 1)
        roster_page = QWidget()
        roster_page.setLayout(create_column(heading, self.search, self.table, self.warning_label))
        self.addWidget(roster_page)
        session.people_changed.connect(self._refresh_rows)
        if (last_path := Path(session.station.get_text("roster"))).is_file():
            self.load_file(last_path, use_saved_mapping=True)

    def choose_file(self) -> None:
        name_filter = _("Tables ({patterns})").format(patterns=dialogs.format_patterns(SUFFIXES))
        if path := dialogs.choose_file(self, _("Load a roster"), name_filter):
            self.load_file(path)

    def load_file(self, path: Path, *, use_saved_mapping: bool = False) -> None:
        """Load the roster in `path`, after a confirmation of its columns if they are uncertain."""

        def read_file(_job: object) -> Roster | UncertainColumnsError:
            try:
                return read_roster(path)
            except UncertainColumnsError as error:
                return error

        def handle_result(result: Roster | UncertainColumnsError) -> None:
            if isinstance(result, Roster):
                self._set_roster(path, "", result)
            elif use_saved_mapping and (mapping := self._get_saved_mapping(result.table)):
                self._apply_mapping(path, result.table, mapping)
            else:
                dialog = ColumnMappingDialog(self.window(), result.table, result.mapping)
                dialog.accepted.connect(lambda: self._apply_mapping(path, result.table, dialog.mapping))
                dialog.open()

        self._session.reader.submit_job(read_file, handle_result, self._show_error, (self, "file"))

    def _get_saved_mapping(self, table: Table) -> ColumnMapping | None:
        """Return the mapping that was last confirmed, unless the headings of `table` have changed since."""
        saved = self._session.station.get_text("roster_columns")
        index, *roles = saved.partition("|")[0].split(" ")
        if len(roles) != len(table.rows[0].cells) or not set(roles) <= set(ColumnRole):
            return None
        header_index = min(int(index), len(table.rows) - 1) if index.isdecimal() else None
        mapping = ColumnMapping(tuple(map(ColumnRole, roles)), header_index)
        return mapping if _serialize_mapping(table, mapping) == saved else None

    def _apply_mapping(self, path: Path, table: Table, mapping: ColumnMapping) -> None:
        set_roster = partial(self._set_roster, path, _serialize_mapping(table, mapping))
        self._session.reader.submit_job(
            lambda _job: build_roster(table, mapping), set_roster, self._show_error, (self, "file")
        )

    def _set_roster(self, path: Path, serialized_mapping: str, roster: Roster) -> None:
        self._roster = roster
        self._session.station.set_value("roster", str(path))
        self._session.station.set_value("roster_columns", serialized_mapping)
        self._refresh_rows()
        if not self.isVisible():
            count = format_person_count(len(roster.entries))
            self._session.notice.emit(_("The roster lists {count}.").format(count=count))

    def _show_error(self, message: str) -> None:
        dialogs.show_message(self, _("This roster cannot be used"), message)

    def _close_roster(self) -> None:
        self._roster = Roster(())
        self._session.station.set_value("roster", "")
        self._session.reader.cancel_jobs(self)
        self._show_rows(([], []))

    def _refresh_rows(self) -> None:
        entries, engine = self._roster.entries, self._session.engine

        def build_rows(_job: object) -> tuple[list[TableRow], list[TableRow]]:
            unenrolled = find_unenrolled_entries(entries, engine.list_people())
            rows = [
                TableRow.from_cells("", entry.name, entry.reference, *entry.fields.values()) for entry in unenrolled
            ]
            return rows, [_build_completion(entry.name, entry.reference) for entry in unenrolled]

        if entries:
            self._session.reader.submit_job(build_rows, self._show_rows, cancellation_key=self)

    def _show_rows(self, result: tuple[list[TableRow], list[TableRow]]) -> None:
        rows, completions = result
        self.completions_changed.emit(completions)
        roster, warning_count = self._roster, len(self._roster.warnings)
        self.model.set_rows(rows, (_("Name"), _("Reference"), *roster.field_names))
        text = _("{count:,} of {total:,} still to enroll")
        self._count_label.setText(text.format(count=len(rows), total=len(roster.entries)))
        text = ngettext("{count:,} row was left out. {first}", "{count:,} rows were left out. {first}", warning_count)
        self.warning_label.setText(text.format(count=warning_count, first=roster.warnings[0]) if warning_count else "")
        self.warning_label.setToolTip("\n".join(roster.warnings[:_MAX_WARNINGS_IN_TOOLTIP]))
        self.warning_label.setVisible(bool(warning_count))
        self.setCurrentIndex(int(bool(roster.entries)))

    def _select_entry(self, index: QModelIndex) -> None:
        self.picked.emit(*self.model.visible_rows[index.row()].cells[:2])


def _build_completion(name: str, reference: str) -> TableRow:
    label = f"{name} · {reference}" if reference else name
    return TableRow("", (label, name, reference), build_search_text(label))


def _serialize_mapping(table: Table, mapping: ColumnMapping) -> str:
    headings = () if mapping.header_index is None else table.rows[mapping.header_index].cells
    return "|".join((" ".join((str(mapping.header_index), *mapping.roles)), *headings))
