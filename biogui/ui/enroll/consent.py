"""Wizard step 1: the consent text, the traits that it covers, and the agreement checkbox."""

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QCheckBox, QPlainTextEdit, QWidget

from biogui.application.consent import build_consent_text
from biogui.engine import Consent
from biogui.messages import _
from biogui.traits import TRAITS
from biogui.ui import theme
from biogui.ui.consent import ConsentEditor, ConsentLanguageBox
from biogui.ui.session import WorkstationSession
from biogui.ui.text import format_trait_title
from biogui.ui.widgets import GAP, Label, create_action_button, create_card, create_row


class ConsentStep(QWidget):
    """Any change to the text or the selected traits resets `consent` to None."""

    changed = Signal()

    def __init__(self, session: WorkstationSession) -> None:
        super().__init__()
        self._session = session
        self.consent: Consent | None = None
        self._preselected_traits: list[str] = []
        self.text = QPlainTextEdit(readOnly=True, tabChangesFocus=True)
        self.text.setAccessibleName(_("Consent text"))
        self.text.setProperty("role", "prose")
        self._version, self.language = Label(role="caption"), ConsentLanguageBox()
        self.language.language_chosen.connect(self._show_terms)
        edit_button = create_action_button(
            _("Edit text…"),
            lambda: ConsentEditor(self, session, self.language.currentData()).open(),
            "flat",
            "pencil-outline",
        )
        self.traits = {trait: QCheckBox(format_trait_title(trait)) for trait in TRAITS}
        self.agreed = QCheckBox(_("The person has read this, and agrees"))
        self.agreed.setProperty("role", "decision")
        for trait, box in self.traits.items():
            box.setIcon(theme.get_icon(TRAITS[trait].icon))
            box.toggled.connect(self._withdraw_consent)
        self.agreed.toggled.connect(self._record_consent)
        instruction = Label(_("Untick any trait that the person would rather not give."), "muted", wrap=True)
        side_card = create_card(
            Label(_("What they agree to"), "heading"), instruction, *self.traits.values(), None, self.agreed, gap=12
        )
        side_card.setFixedWidth(340)
        heading = create_row(Label(_("Show or read this to the person"), "heading"), None, self.language)
        footer = create_row(self._version, None, edit_button)
        self.setLayout(create_row(create_card(heading, self.text, footer), side_card, gap=GAP))
        self.setFocusProxy(self.agreed)
        session.settings_changed.connect(self._show_terms)
        session.station.changed.connect(self._show_terms)
        self.reset_form()

    def reset_form(self) -> None:
        self._withdraw_consent()
        self._preselected_traits = []
        self.language.clear()
        self._show_terms()

    def _preselect_traits(self) -> None:
        """Tick the traits that have a sensor, or all of them at a station that only takes files."""
        sources = self._session.station.sources
        traits = [trait for trait, source in sources.items() if source] or list(sources)
        if traits != self._preselected_traits and self.consent is None:
            self._preselected_traits = traits
            for trait, box in self.traits.items():
                box.setChecked(trait in traits)
        for trait, box in self.traits.items():
            title = format_trait_title(trait)
            box.setText(title if trait in traits else _("{trait} (no sensor: files only)").format(trait=title))

    def _show_terms(self) -> None:
        self._preselect_traits()
        settings = self._session.status.settings
        self._terms = build_consent_text(settings, self.language.refresh_languages(settings))
        self.text.setPlainText(self._terms)
        self._version.setText(_("Version {version}").format(version=Consent(self._terms, ()).version))
        for trait, box in self.traits.items():
            box.setHidden(trait not in self._session.station.sources)
        if self.consent and (self.consent.text, self.consent.traits) != (self._terms, self._get_checked_traits()):
            self._withdraw_consent()
        self.agreed.setEnabled(bool(self._get_checked_traits()))

    def _get_checked_traits(self) -> tuple[str, ...]:
        return tuple(trait for trait in self._session.station.sources if self.traits[trait].isChecked())

    def _withdraw_consent(self) -> None:
        self.agreed.setChecked(False)
        self.agreed.setEnabled(bool(self._get_checked_traits()))

    def _record_consent(self, agreed: bool) -> None:
        period = self._session.status.settings.retention_seconds
        traits, language = self._get_checked_traits(), self.language.currentData()
        self.consent = Consent(self._terms, traits, retention_seconds=period, language=language) if agreed else None
        self.changed.emit()
