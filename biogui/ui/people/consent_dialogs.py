"""The dialogs that show and renew a person's consent."""

from collections.abc import Sequence
from functools import partial

from PySide6.QtWidgets import QCheckBox, QComboBox, QPlainTextEdit, QWidget

from biogui.application.consent import build_consent_text
from biogui.engine import Consent, Person
from biogui.fusion.reasons import TraitNames
from biogui.messages import LANGUAGES, _
from biogui.traits import TRAITS
from biogui.ui.change_dialog import ChangeDialog
from biogui.ui.consent import ConsentLanguageBox
from biogui.ui.dialogs import Dialog
from biogui.ui.session import WorkstationSession
from biogui.ui.text import format_timestamp
from biogui.ui.widgets import create_row


class ConsentHistoryDialog(Dialog):
    def __init__(self, parent: QWidget, person: Person, consents: Sequence[Consent]) -> None:
        title = _("What {name} agreed to").format(name=person.name)
        super().__init__(parent, title, _("Each consent keeps the text that was shown."), _("Close"))
        self.cancel_button.hide()
        newest_first = sorted(consents, key=lambda consent: consent.given_at, reverse=True)
        self.consent_box, self.consent_text = QComboBox(), _create_text_view()
        self.consent_box.currentIndexChanged.connect(
            lambda index: self.consent_text.setPlainText(newest_first[index].text)
        )
        self.consent_box.addItems(list(map(describe_consent, newest_first)))
        self.consent_box.setAccessibleName(_("Consent"))
        self.add_field(self.consent_box)
        self.add_field(self.consent_text)
        self.resize(660, 520)


class RenewalDialog(ChangeDialog):
    def __init__(self, parent: QWidget, session: WorkstationSession, person: Person) -> None:
        self._traits = tuple(trait for trait in TRAITS if trait in person.samples)
        title = _("Renew the consent of {name}").format(name=person.name)
        description = _("Show or read this to the person. It covers the {traits}, and no new sample is taken.")
        super().__init__(parent, session, title, description.format(traits=TraitNames(self._traits)), _("Save"))
        self._person_id, self._settings = person.id, session.status.settings
        self.consent_text, self.agreed = _create_text_view(), QCheckBox(_("The person has read this, and agrees"))
        self.agreed.toggled.connect(self.accept_button.setEnabled)
        self.accept_button.setEnabled(False)
        self.language = ConsentLanguageBox()
        self.language.language_chosen.connect(self._show_text)
        self.body.addLayout(create_row(None, self.language))
        self.add_field(self.consent_text)
        self.add_field(self.agreed)
        self._show_text()
        self.resize(660, 560)

    def submit_form(self) -> None:
        if self.agreed.isChecked():
            period, language = self._settings.retention_seconds, self.language.currentData()
            consent = Consent(self._text, self._traits, retention_seconds=period, language=language)
            task = partial(self._session.engine.renew_consent, self._person_id, consent)
            self.submit_change(task, lambda _result: self._session.notice.emit(_("The consent is renewed.")))

    def _show_text(self) -> None:
        self._text = build_consent_text(self._settings, self.language.refresh_languages(self._settings))
        self.consent_text.setPlainText(self._text)
        self.agreed.setChecked(False)


def describe_consent(consent: Consent) -> str:
    text = _("Consent {version}, {time}: {traits}").format(
        version=consent.version, time=format_timestamp(consent.given_at), traits=", ".join(map(_, consent.traits))
    )
    return f"{text} ({LANGUAGES.get(consent.language, consent.language)})" if consent.language else text


def _create_text_view() -> QPlainTextEdit:
    view = QPlainTextEdit(readOnly=True, tabChangesFocus=True)
    view.setAccessibleName(_("Consent text"))
    return view
