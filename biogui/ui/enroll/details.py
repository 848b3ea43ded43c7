"""Wizard step 2: name and reference, typed or selected from a roster."""

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QLineEdit, QWidget

from biogui.engine import MAX_NAME_LENGTH, Person, normalize_text
from biogui.errors import BioguiError
from biogui.messages import N_, _
from biogui.ui import theme
from biogui.ui.completer import RowCompleter
from biogui.ui.enroll.roster import RosterPanel
from biogui.ui.session import WorkstationSession
from biogui.ui.table_model import split_search_terms
from biogui.ui.text import format_person_count
from biogui.ui.widgets import GAP, Label, create_card, create_column, create_row

_REFERENCE_NOTE = N_("A reference, such as a staff number, tells people of one name apart.")


class DetailsStep(QWidget):
    changed = Signal()
    picked = Signal()
    """Emitted when a different roster entry is selected."""

    def __init__(self, session: WorkstationSession) -> None:
        super().__init__()
        self._session = session
        self.name, self.reference = QLineEdit(maxLength=MAX_NAME_LENGTH), QLineEdit(maxLength=MAX_NAME_LENGTH)
        self.note = Label(role="muted", wrap=True)
        self.is_valid = False
        fields = []
        for box, caption in ((self.name, _("Name")), (self.reference, _("Reference number (optional)"))):
            box.setAccessibleName(caption)
            box.setProperty("role", "large")
            box.textChanged.connect(self._validate_form)
            fields.append(create_column(Label(caption, "strong"), box, gap=6))
        self.roster = RosterPanel(session)
        self.roster.picked.connect(self._fill_form)
        self.completer = RowCompleter(self.name)
        self.completer.row_picked.connect(lambda row: self._fill_form(*row.cells[1:]))
        self.roster.completions_changed.connect(self.completer.set_rows)
        self.name.returnPressed.connect(self._complete_full_name)
        layout = create_row(gap=GAP)
        layout.addWidget(create_card(Label(_("Who is this?"), "heading"), *fields, self.note, None, gap=16), 1)
        layout.addWidget(create_card(self.roster), 1)
        self.setLayout(layout)
        self.setFocusProxy(self.name)
        self._validate_form()

    def reset_form(self) -> None:
        self.name.clear()
        self.reference.clear()
        self.roster.search.clear()

    def _complete_full_name(self) -> None:
        """Fill in the reference if the typed name is that of exactly one of the listed completions."""
        if self.completer.list_view.isVisible() and not self.completer.has_highlighted_row:
            terms, rows = split_search_terms(self.name.text()), self.completer.rows.visible_rows
            matches = [row for row in rows if split_search_terms(row.cells[1]) == terms]
            if len(matches) == 1 and not self.reference.text():
                self._fill_form(*matches[0].cells[1:])

    def _fill_form(self, name: str, reference: str) -> None:
        if (name, reference) != (self.name.text(), self.reference.text()):
            self.picked.emit()
        self.name.setText(name)
        self.reference.setText(reference)
        self.name.setFocus()

    def _validate_form(self) -> None:
        engine, name, error_message = self._session.engine, "", ""
        try:
            normalize_text(self.reference.text(), "reference")
            name = normalize_text(self.name.text())
        except BioguiError as error:
            error_message = str(error)
        self.is_valid = bool(name)
        theme.set_role(self.note, "error" if error_message else "muted")
        self.note.setText(error_message or _(_REFERENCE_NOTE))
        self._session.reader.cancel_jobs(self)
        if name:
            self._session.reader.submit_job(lambda _job: engine.find_people(name), self._show_namesakes, None, self)
        self.changed.emit()

    def _show_namesakes(self, people: list[Person]) -> None:
        if people:
            text = _("{count} of this name enrolled before.").format(count=format_person_count(len(people)))
            self.note.setText(f"{text} {_(_REFERENCE_NOTE)}")
