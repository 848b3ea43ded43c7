"""The banner that is visible while the gallery's server cannot be reached."""

from biogui.messages import _
from biogui.ui.session import WorkstationSession
from biogui.ui.widgets import Card, IconLabel, Label, create_row


class ConnectionNotice(Card):
    def __init__(self, session: WorkstationSession) -> None:
        super().__init__("bad")
        text = _("The gallery's server cannot be reached. Your unsaved work is kept, and biogui reconnects by itself.")
        self.label = Label(text, wrap=True)
        layout = create_row(IconLabel("lan-disconnect", 18, "bad"), gap=8)
        layout.addWidget(self.label, 1)
        layout.setContentsMargins(12, 8, 6, 8)
        self.setLayout(layout)
        self.hide()
        session.connection_changed.connect(self._show_problem)

    def _show_problem(self, problem: str) -> None:
        self.label.setToolTip(problem)
        self.setVisible(bool(problem))
