import pytest
from PySide6.QtWidgets import QApplication, QLabel

from biogui.errors import BioguiError
from biogui.kiosk.settings import KioskSettings


def get_visible_text(kiosk):
    return "\n".join(label.text() for label in kiosk.window.findChildren(QLabel) if label.isVisible())


def test_visitor_switches_language_and_consent_records_it(open_scripted_kiosk):
    kiosk = open_scripted_kiosk().set_visitor(0, 100)
    kiosk.click_button("attract.start")
    kiosk.click_button("language.de")
    assert "Dürfen wir Sie fotografieren?" in get_visible_text(kiosk)
    assert "Von einem Sprachmodell übersetzt." in get_visible_text(kiosk)
    kiosk.click_button("consent.agree")
    kiosk.type_text("Ada")
    kiosk.click_button("language.es")
    kiosk.click_button("frame.next")
    kiosk.wait_for_input()
    assert "Hola, Ada" in get_visible_text(kiosk)
    assert "Anote o fotografíe el código" in get_visible_text(kiosk)
    engine = kiosk.controller.service.engine
    (consent,) = engine.list_consents(engine.list_people()[0].id)
    assert (consent.language, "nach einer Stunde gelöscht" in consent.text) == ("de", True)


def test_idle_start_screen_returns_to_system_language(open_scripted_kiosk):
    kiosk = open_scripted_kiosk()
    kiosk.click_button("language.es")
    kiosk.advance_clock(20)
    assert "Su cara dice" in get_visible_text(kiosk)
    kiosk.advance_clock(20)
    assert "Your face says" in get_visible_text(kiosk)


def test_owner_wording_precedes_shipped_translation(tmp_path):
    settings = KioskSettings(tmp_path / "settings.json")
    settings.set_template("consent.choice", "Ours.")
    settings.language = "de"
    settings.set_template("consent.choice", "Unser Text.")
    with pytest.raises(BioguiError, match=r"no \$name"):
        settings.set_template("consent.choice", "$name")
    saved, texts = KioskSettings(tmp_path / "settings.json"), []
    for saved.language in ("en", "de", "es"):
        texts.append(saved.get_text("consent.choice"))
    assert texts == ["Ours.", "Unser Text.", "Ours."]


def test_long_title_fits_portrait_screen(open_scripted_kiosk):
    settings = KioskSettings()
    settings.set_template("frame.title", "The Museum of Science and Industry: Who Are You? An Exhibition on Identity")
    kiosk = open_scripted_kiosk(settings=settings)
    kiosk.window.resize(720, 1280)
    kiosk.click_button("attract.start")
    QApplication.processEvents()
    title = kiosk.window.chrome.title
    assert title.width() > 600
    assert title.height() >= title.heightForWidth(title.width())
