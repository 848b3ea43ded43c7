from biogui.application.consent import build_consent_settings, build_consent_text, get_consent_texts
from biogui.engine import DAY_SECONDS, GallerySettings
from biogui.ui.consent import ConsentEditor


def test_enrollment_records_the_language_that_was_shown(workstation, synthetic_subjects):
    driver = workstation()
    wizard = driver.begin_enrollment("Ada")
    step = wizard.consent
    step.language.setCurrentIndex(index := step.language.findData("es"))
    step.language.activated.emit(index)
    assert step.consent is None
    assert step.language.currentText() == "Español (model-translated)"
    step.agreed.click()
    wizard.next_button.click()
    wizard.details.name.setText("Ada")
    wizard.next_button.click()
    wizard.board.set_attempt(synthetic_subjects.make_attempt(0))
    (consent,) = driver.session.engine.list_consents(driver.finish_enrollment(wizard).id)
    assert (consent.language, consent.text[:12]) == ("es", "Nos gustaría")


def test_editor_stores_only_changed_texts(workstation):
    driver = workstation()
    editor = ConsentEditor(driver.window, driver.session)
    editor.editors["de"].setPlainText("Unser Text.")
    editor.submit_form()
    driver.wait_for_idle()
    settings = driver.session.engine.get_settings()
    assert (settings.consent_text, settings.consent_translations) == (None, {"de": "Unser Text."})


def test_shipped_translation_never_replaces_own_text():
    texts = get_consent_texts(GallerySettings()) | {"en": "Ours.", "de": "Unser Text."}
    settings = GallerySettings(retention_seconds=7 * DAY_SECONDS, **build_consent_settings(texts))
    assert (
        build_consent_text(settings, "de")
        == "Unser Text.\n\nIhre Daten werden 7 Tage nach Ihrer Registrierung gelöscht."
    )
    assert build_consent_text(settings, "es") == "Ours.\n\nYour data is erased 7 days after you enroll."
