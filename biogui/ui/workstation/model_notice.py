"""The banner that says what is lost while the face models are missing."""

from biogui import models
from biogui.messages import _
from biogui.ui.session import WorkstationSession
from biogui.ui.widgets import Card, IconLabel, Label, create_action_button, create_row


class ModelNotice(Card):
    """Visible while YuNet or SFace is missing, until it is dismissed."""

    def __init__(self, session: WorkstationSession) -> None:
        super().__init__("warning")
        self._is_dismissed = False
        self.label = Label(
            _(
                "The face models are missing, so faces will seldom be recognised on another day. "
                "To get them, go online and run “biogui models --fetch”, then restart biogui."
            ),
            wrap=True,
        )
        self.dismiss_button = create_action_button(_("Dismiss"), self._dismiss_notice, "flat")
        layout = create_row(IconLabel("alert-outline", 18, "warning"), gap=8)
        layout.addWidget(self.label, 1)
        layout.addWidget(self.dismiss_button)
        layout.setContentsMargins(12, 2, 6, 2)
        self.setLayout(layout)
        self.hide()
        session.matchers_changed.connect(self._update_visibility)

    def _update_visibility(self) -> None:
        # The worker that emits `matchers_changed` has verified the files, so this reads only their cached digests.
        is_missing = not (models.find_model(models.YUNET) and models.find_model(models.SFACE))
        self.setVisible(is_missing and not self._is_dismissed)

    def _dismiss_notice(self) -> None:
        self._is_dismissed = True
        self.hide()
