"""The dialog that changes a person's name and reference."""

from functools import partial

from PySide6.QtWidgets import QLineEdit, QWidget

from biogui.engine import MAX_NAME_LENGTH, Person, normalize_name, normalize_text
from biogui.errors import BioguiError
from biogui.messages import _
from biogui.ui.change_dialog import ChangeDialog
from biogui.ui.session import WorkstationSession


class RenameDialog(ChangeDialog):
    def __init__(self, parent: QWidget, session: WorkstationSession, person: Person) -> None:
        super().__init__(
            parent,
            session,
            _("Rename"),
            _("The samples stay with this record, so use it only to mend its details."),
            _("Save"),
        )
        self._person_id = person.id
        self.name = QLineEdit(person.name, maxLength=MAX_NAME_LENGTH)
        self.reference = QLineEdit(person.reference, maxLength=MAX_NAME_LENGTH)
        self.add_field(self.name, _("Name"))
        self.add_field(self.reference, _("Reference number (optional)"))
        self.setTabOrder(self.name, self.reference)

    def submit_form(self) -> None:
        try:
            name, reference = normalize_name(self.name.text()), normalize_text(self.reference.text(), "reference")
        except BioguiError as error:
            self.show_error(str(error))
        else:
            self.submit_change(partial(self._session.engine.rename_person, self._person_id, name, reference))
