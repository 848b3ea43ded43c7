"""The wizard's final step: confirms who was saved."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QPushButton, QWidget

from biogui.application.enrollment_workflow import SavedEnrollment
from biogui.messages import _, ngettext
from biogui.traits import TRAITS
from biogui.ui.portrait import Portrait
from biogui.ui.widgets import Label, create_card, create_column, create_row


class SavedStep(QWidget):
    def __init__(self, *buttons: QPushButton) -> None:
        super().__init__()
        self._portrait, self._title, self._summary = Portrait(132), Label(role="title", wrap=True), Label(role="muted")
        for label in (self._title, self._summary):
            label.setAlignment(Qt.AlignmentFlag.AlignCenter)
        portrait, text = create_row(None, self._portrait, None), create_column(self._title, self._summary, gap=4)
        self.setLayout(create_column(create_card(None, portrait, text, create_row(None, *buttons, None), None, gap=20)))

    def show_enrollment(self, saved: SavedEnrollment | None) -> None:
        self._portrait.set_image(saved.portrait if saved else None)
        self._title.clear()
        if saved:
            title = _("{name} is enrolled") if saved.is_new else _("The samples are added to {name}")
            title = _("The samples of {name} are replaced") if saved.has_replaced else title
            self._title.setText(title.format(name=saved.person.name))
            counts = (
                ngettext("{count} {trait} sample", "{count} {trait} samples", count).format(count=count, trait=_(trait))
                for trait in TRAITS
                if (count := saved.person.samples.get(trait))
            )
            self._summary.setText(" · ".join(counts))
