"""Controls for the claimed identity and the score fusion rule."""

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QComboBox

from biogui.engine import Person
from biogui.engine.verification import get_default_rule
from biogui.fusion.thresholds import RULE_TITLES
from biogui.messages import _
from biogui.traits import TRAITS
from biogui.ui import theme
from biogui.ui.person_box import PersonBox
from biogui.ui.portrait import Portrait
from biogui.ui.session import WorkstationSession
from biogui.ui.widgets import Card, ElidedLabel, Label, create_row


class ClaimBar(Card):
    """`person` is None until the entered text equals one person's label."""

    changed = Signal()

    def __init__(self, session: WorkstationSession) -> None:
        super().__init__()
        self._session, self._profile = session, ""
        self.person: Person | None = None
        self.portrait, self.enrolled = Portrait(40), ElidedLabel(role="muted")
        self.name = PersonBox(session, _("The claimed person"))
        self.name.setFixedWidth(320)
        self.rules = QComboBox()
        self.rules.setAccessibleName(_("The rule that fuses the scores"))
        for rule, title in RULE_TITLES.items():
            self.rules.addItem(_(title), rule)
        layout = create_row(self.portrait, Label(_("Claims to be"), "strong"), self.name, gap=12)
        layout.addWidget(self.enrolled, 1)
        layout.addLayout(create_row(Label(_("Rule"), "muted"), self.rules))
        layout.setContentsMargins(14, 8, 14, 8)
        self.setLayout(layout)
        self.name.changed.connect(self._on_text_changed)
        self.name.rejected.connect(self._show_rejection)
        self.rules.currentIndexChanged.connect(self.changed)
        session.station.changed.connect(self._on_station_changed)
        self._on_station_changed()

    @property
    def rule(self) -> str:
        return str(self.rules.currentData())

    def select_person(self, person: str | None) -> None:
        self.name.select_person(person)

    def _show_rejection(self, reason: str) -> None:
        self.enrolled.setText(reason)
        theme.set_role(self.enrolled, "error")

    def _on_text_changed(self) -> None:
        person = self.name.person
        placeholder = "" if self.name.people else _("Nobody is enrolled yet.")
        theme.set_role(self.enrolled, "muted")
        traits = [trait for trait in TRAITS if person and trait in person.samples]
        self.enrolled.setText(
            _("Enrolled: {traits}").format(traits=", ".join(map(_, traits))) if person else placeholder
        )
        if person != self.person:
            self.person = person
            self.portrait.set_image(None)
            engine, portrait = self._session.engine, self.portrait
            self._session.reader.submit_job(
                lambda _job: engine.picture(person.id) if person else None,
                portrait.set_image,
                cancellation_key=portrait,
            )
            self.changed.emit()

    def _on_station_changed(self) -> None:
        if self._session.station.profile != self._profile:
            self._profile = self._session.station.profile
            self.rules.setCurrentIndex(self.rules.findData(get_default_rule(self._profile)))
