"""The card that replaces the record while several people are selected."""

from collections.abc import Sequence

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QWidget

from biogui.engine import Person
from biogui.messages import _
from biogui.ui.people.actions import RecordActions
from biogui.ui.text import format_names, format_person_count
from biogui.ui.widgets import Label, create_action_button, create_column


class SelectionCard(QWidget):
    def __init__(self, actions: RecordActions) -> None:
        super().__init__()
        self._people: Sequence[Person] = ()
        self.title, self._names = Label(role="title"), Label(role="muted", wrap=True)
        self._names.setAlignment(Qt.AlignmentFlag.AlignTop)
        self.merge_button = create_action_button(
            _("Merge the two…"), lambda: actions.merge_people(self._people), icon="call-merge"
        )
        self.export_button = create_action_button(
            _("Export as a list…"), lambda: actions.export_list(self._people), icon="tray-arrow-down"
        )
        self.delete_button = create_action_button(
            _("Delete as mistakes…"), lambda: actions.delete_mistakes(self._people), "danger", "delete-outline"
        )
        self.erase_button = create_action_button(
            _("Withdraw consent…"), lambda: actions.withdraw_consent(self._people), "danger", "account-remove-outline"
        )
        buttons = (self.merge_button, self.export_button, self.delete_button, self.erase_button)
        self.setLayout(layout := create_column(self.title, self._names, *buttons, gap=10))
        layout.setStretch(1, 1)

    def show_people(self, people: Sequence[Person]) -> None:
        self._people = people
        self.title.setText(_("Selected: {people}").format(people=format_person_count(len(people))))
        self._names.setText(format_names([person.name for person in people]))
        self.merge_button.setEnabled(len(people) == 2)
