"""A line edit that selects one enrolled person by name or reference."""

from collections import Counter
from collections.abc import Sequence

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QFocusEvent, QKeyEvent
from PySide6.QtWidgets import QLineEdit

from biogui.engine import Person
from biogui.messages import _
from biogui.ui import theme
from biogui.ui.completer import RowCompleter
from biogui.ui.session import WorkstationSession
from biogui.ui.table_model import TableRow, build_search_text, split_search_terms
from biogui.ui.text import format_person_label


class PersonBox(QLineEdit):
    """`person` is None until the text equals one person's label. Enter completes a reference or a unique match."""

    changed = Signal()
    entered = Signal()
    """Emitted after Enter has completed the text to a person, as after a scan of a badge."""
    rejected = Signal(str)
    """Emitted with the reason when Enter selects nobody."""

    def __init__(self, session: WorkstationSession, accessible_name: str) -> None:
        super().__init__(placeholderText=_("Type a name, or scan a badge"))
        self.setAccessibleName(accessible_name)
        self._session, self.people = session, dict[str, Person]()
        self.person: Person | None = None
        self.row_completer = RowCompleter(self)
        self.row_completer.row_picked.connect(lambda row: self.select_person(row.key))
        list_action = self.addAction(theme.get_icon("chevron-down"), QLineEdit.ActionPosition.TrailingPosition)
        list_action.setText(_("List everyone"))
        list_action.triggered.connect(self._list_everyone)
        self.textChanged.connect(self._on_text_changed)
        session.people_changed.connect(self._load_people)
        self._load_people()

    def select_person(self, person_id: str | None) -> None:
        self.setText(next((label for label, person in self.people.items() if person.id == person_id), ""))
        self.selectAll()  # The next scan then replaces the text.

    def release_resources(self) -> None:
        """Stop loading people. Call before the widget is deleted."""
        self._session.people_changed.disconnect(self._load_people)
        self._session.reader.cancel_jobs(self)

    def focusInEvent(self, event: QFocusEvent) -> None:
        super().focusInEvent(event)
        if self.person and event.reason() != Qt.FocusReason.PopupFocusReason:
            self.selectAll()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        is_enter = event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter)
        if not is_enter or not self.isModified() or not self.text().strip() or self.row_completer.has_highlighted_row:
            super().keyPressEvent(event)
            return
        self.row_completer.list_view.hide()
        matches = self._find_matches(self.text().strip())
        if len(matches) == 1:
            self.select_person(matches[0])
            self.entered.emit()
        elif matches:
            self.row_completer.show_matches(self.text())
            self.rejected.emit(_("Several people match. Choose one from the list."))
        else:
            self.selectAll()
            self.rejected.emit(_("Nobody has this name or reference."))

    def _find_matches(self, text: str) -> list[str]:
        """Return the ids that `text` stands for. Part of a reference stands for nobody, since it may be another's."""
        people, folded_text = self.people.values(), text.casefold()
        if matches := (
            [person.id for person in people if text in (person.reference, person.id)]
            or [person.id for person in people if folded_text == person.reference.casefold()]
            or ([self.person.id] if self.person else [])
        ):
            return matches
        terms = split_search_terms(text)
        return [person.id for person in people if all(term in build_search_text(person.name) for term in terms)]

    def _list_everyone(self) -> None:
        self.setFocus()
        self.row_completer.show_matches("")

    def _load_people(self) -> None:
        engine = self._session.engine

        def load_people(_job: object) -> tuple[dict[str, Person], list[TableRow]]:
            people = _label_people(engine.list_people())
            return people, [TableRow(person.id, (label,), build_search_text(label)) for label, person in people.items()]

        self._session.reader.submit_job(load_people, self._show_people, cancellation_key=self)

    def _show_people(self, loaded: tuple[dict[str, Person], list[TableRow]]) -> None:
        self.people, rows = loaded
        self.row_completer.set_rows(rows)
        if self.person:
            self.select_person(self.person.id)
        self._on_text_changed()

    def _on_text_changed(self) -> None:
        self.person = self.people.get(self.text())
        self.changed.emit()


def _label_people(people: Sequence[Person]) -> dict[str, Person]:
    """Return `people` by a unique label: name and reference, plus the id where those collide."""
    labels = list(map(format_person_label, people))
    counts = Counter(labels)
    return {
        f"{label} · {person.id}" if counts[label] > 1 else label: person
        for label, person in zip(labels, people, strict=True)
    }
