"""The verdict banner."""

from pathlib import PurePath

from PySide6.QtWidgets import QHBoxLayout, QVBoxLayout, QWidget

from biogui.messages import N_, _
from biogui.traits.provenance import Liveness
from biogui.ui import theme
from biogui.ui.results.formatting import build_headline, format_refusals
from biogui.ui.results.view_model import ResultsViewModel
from biogui.ui.widgets import Card, ElidedLabel, IconLabel, Label

_REFUSALS_IN_TOOLTIP = 30
_LIVENESS_LABELS = {
    Liveness.PASSED: N_("Head turn\npassed"),
    Liveness.FAILED: N_("Head turn\nnot passed"),
    Liveness.NOT_CHECKED: N_("Liveness\nnot checked"),
    Liveness.CONFIRMED: N_("Presence\nconfirmed"),
}


class Banner(Card):
    def __init__(self, view_model: ResultsViewModel, *actions: QWidget) -> None:
        super().__init__("neutral")
        self._view_model, self._icon = view_model, IconLabel("help-circle", 36)
        self.title, self.detail = ElidedLabel(role="title"), Label(wrap=True)
        self.refused, self.liveness = ElidedLabel(role="caption"), Label(role="caption")
        text_layout = QVBoxLayout()
        text_layout.setSpacing(0)
        for label in (self.title, self.detail, self.refused):
            text_layout.addWidget(label)
        layout = QHBoxLayout(self)
        layout.setContentsMargins(16, 9, 12, 10)
        layout.addWidget(self._icon)
        layout.addSpacing(6)
        layout.addLayout(text_layout, 1)
        layout.addWidget(self.liveness)
        for action in actions:
            layout.addWidget(action)
        view_model.loaded.connect(self._refresh_text)

    def _refresh_text(self) -> None:
        tone, icon, title, detail = build_headline(self._view_model)
        theme.set_role(self, tone)
        self._icon.set_icon(icon, "muted" if tone == "neutral" else tone)
        self.title.setText(title)
        self.detail.setText(detail)
        identification = self._view_model.identification
        self.liveness.setText(_(_LIVENESS_LABELS[identification.liveness]) if identification else "")
        self.liveness.setToolTip(identification.liveness.text if identification else "")
        refused = identification.refused if identification else ()
        summary = "; ".join(f"{PurePath(item.source).name} ({item.reason})" for item in refused)
        self.refused.setText(_("Refused: {summary}").format(summary=summary) if refused else "")
        self.refused.setToolTip("\n".join(format_refusals(self._view_model)[:_REFUSALS_IN_TOOLTIP]))
        self.refused.setVisible(bool(refused))
