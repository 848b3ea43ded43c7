"""The widgets that show and edit the gallery's consent text in each language."""

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QComboBox, QPlainTextEdit, QTabWidget, QWidget

from biogui.application.consent import (
    build_consent_settings,
    get_consent_texts,
    read_default_consent_text,
    select_consent_language,
)
from biogui.engine import GallerySettings
from biogui.messages import LANGUAGES, SOURCE_LANGUAGE, _
from biogui.ui.dialogs import Dialog
from biogui.ui.session import WorkstationSession
from biogui.ui.text import format_translated_language
from biogui.ui.widgets import create_action_button


class ConsentLanguageBox(QComboBox):
    """Chooses among the languages in which the gallery has a consent text."""

    language_chosen = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.setAccessibleName(_("Language of the consent text"))
        self.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToContents)
        self.activated.connect(lambda _index: self.language_chosen.emit())

    def refresh_languages(self, settings: GallerySettings) -> str:
        """List the languages of `settings`, and return the selected one, by default the current language."""
        selected = select_consent_language(settings, self.currentData())
        self.clear()
        for language in get_consent_texts(settings):
            is_own = language in settings.consent_translations
            self.addItem(LANGUAGES[language] if is_own else format_translated_language(language), language)
        self.setCurrentIndex(self.findData(selected))
        return selected


class ConsentEditor(Dialog):
    def __init__(self, parent: QWidget, session: WorkstationSession, language: str | None = None) -> None:
        description = _("Each person's record keeps the text that they agreed to, so a change holds only from now on.")
        advice = _("If you change the English text, another language is offered only once you change its text too.")
        super().__init__(parent, _("Consent text"), f"{description} {advice}", _("Save"))
        self._session, self.tabs = session, QTabWidget()
        self._is_on_server = session.status.settings.is_on_server
        texts = get_consent_texts(session.status.settings)
        self.editors = {language: QPlainTextEdit(tabChangesFocus=True) for language in LANGUAGES}
        for code, editor in self.editors.items():
            editor.setPlainText(texts.get(code, ""))
            editor.setAccessibleName(_("Consent text"))
            self.tabs.addTab(editor, LANGUAGES[code])
        self.tabs.setCurrentWidget(self.editors[select_consent_language(session.status.settings, language)])
        self.add_field(self.tabs)
        self.buttons.insertWidget(0, create_action_button(_("Use the original"), self._restore_text, "flat"))
        self.resize(720, 540)

    def _restore_text(self) -> None:
        language = list(LANGUAGES)[self.tabs.currentIndex()]
        self.editors[language].setPlainText(read_default_consent_text(language, self._is_on_server))

    def submit_form(self) -> None:
        texts = {language: editor.toPlainText().strip() for language, editor in self.editors.items()}
        if texts[SOURCE_LANGUAGE]:
            self._session.update_settings(**build_consent_settings(texts, self._is_on_server))
            self.accept()
        else:
            self.show_error(_("People cannot agree to an empty text."))
