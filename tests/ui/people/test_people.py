import json
import zipfile
from dataclasses import replace

import pytest
from PySide6.QtCore import Qt

from biogui.engine import Consent
from biogui.ui import dialogs


@pytest.fixture
def driver(workstation, synthetic_subjects):
    driver = workstation()
    for person, (name, reference) in enumerate((("Zoë Müller", "1"), ("Zoë Müller", "2"), ("=李雷", ""))):
        synthetic_subjects.enroll_subject(driver.engine, person, name=name, reference=reference)
    return driver


def select_first_match(driver, query):
    page = driver.open_page("People")
    page.search.setText(query)
    page.search.returnPressed.emit()
    driver.wait_for_idle()
    return page


def test_search_ignores_case_and_accents(driver):
    page = select_first_match(driver, "MULLER zoe")
    assert sorted(row.cells[1] for row in page.model.visible_rows) == ["1", "2"]
    assert select_first_match(driver, "李").card.name.text() == "=李雷"
    assert select_first_match(driver, "nobody").card.record is None


def test_selection_persists_after_rename(driver):
    page = select_first_match(driver, "")
    person = page.card.record.person
    page.card.rename_button.click()
    dialog = driver.wait_for_dialog()
    dialog.name.clear()
    dialog.accept_button.click()
    assert dialog.error_label.text() == "A person needs a name."
    dialog.name.setText("Zz")
    dialog.accept_button.click()
    driver.wait_for_idle()
    assert (page.card.record.person.id, page.card.name.text(), page.table.currentIndex().row()) == (person.id, "Zz", 2)


def test_export_excludes_removed_sample(driver, tmp_path, monkeypatch):
    card = select_first_match(driver, "李").card
    card.samples.setCurrentRow(1)
    card.remove_button.click()
    driver.wait_for_dialog().accept_button.click()
    driver.wait_for_idle()
    monkeypatch.setattr(dialogs, "choose_output_file", lambda *_: tmp_path / "data.zip")
    card.export_button.click()
    driver.wait_for_idle()
    with zipfile.ZipFile(tmp_path / "data.zip") as archive:
        record = json.loads(archive.read("person.json"))
        assert [name.split("/")[0] for name in archive.namelist()] == ["person.json", "face", "iris"]
    assert (record["name"], len(record["consents"])) == ("=李雷", 1)
    assert driver.engine.gallery.audit.list_events()[0].action == "exported"


def test_erasure_removes_name_from_audit_log(driver, tmp_path, monkeypatch):
    monkeypatch.setattr(dialogs, "choose_output_file", lambda *_: tmp_path / "audit.csv")
    driver.open_page("Audit log").export_log()
    driver.wait_for_idle()
    assert "'=李雷" in (tmp_path / "audit.csv").read_text("utf-8-sig")
    page = select_first_match(driver, "李")
    page.card.erase_button.click()
    driver.qtbot.keyClick(driver.wait_for_dialog(), Qt.Key.Key_Return)  # Enter cancels.
    driver.wait_for_idle()
    assert len(driver.engine.gallery) == 3
    page.card.erase_button.click()
    driver.wait_for_dialog().accept_button.click()
    driver.wait_for_idle()
    assert (len(page.model.all_rows), page.card.name.text()) == (2, "")
    log = driver.open_page("Audit log")
    assert log.model.visible_rows[0].cells[1:3] == ("Erased", "Erased person")
    log.export_log()
    driver.wait_for_idle()
    assert "李" not in (tmp_path / "audit.csv").read_text("utf-8-sig") + str(log.model.all_rows)


def test_import_requires_consent_and_resumes_after_stop(workstation, synthetic_subjects, tmp_path):
    driver = workstation()
    for person in range(3):
        synthetic_subjects.write_images(tmp_path / f"Person {person}", person, traits=["iris"])
    (tmp_path / "Person 2/iris/empty.png").touch()
    page = driver.open_page("People")
    for stop, enrolled in ((True, 1), (False, 3)):
        page.open_paths([tmp_path])
        dialog = driver.wait_for_dialog()
        assert not dialog.accept_button.isEnabled()
        dialog.consent_checkbox.click()
        dialog.accept_button.click()
        if stop:
            dialog.cancel_button.click()
        driver.wait_for_idle()
        assert len(page.model.all_rows) == enrolled
        assert ("empty.png: the file is empty" in dialog.refusals.toPlainText()) != stop
        dialog.cancel_button.click()


def test_retention_requires_confirmation_then_expires_automatically(driver, gallery_clock, synthetic_subjects):
    gallery, gallery_clock.days = driver.engine.gallery, 10
    synthetic_subjects.enroll_subject(driver.engine, 3)
    page = driver.open_page("Settings")
    page.retention.setValue(7)
    page.apply_button.click()
    assert driver.wait_for_dialog().accept_button.accessibleName() == "Erase 3 people"
    assert len(gallery) == 4
    driver.wait_for_dialog().accept_button.click()
    driver.wait_for_idle()
    assert len(gallery) == 1
    assert "erased 7 days after" in driver.open_page("Enroll").consent.text.toPlainText()
    gallery_clock.days = 18
    driver.session.run_maintenance()
    driver.wait_for_idle()
    assert driver.window.sidebar.count.text() == "0 people enrolled"


def test_thumbnails_load_only_for_visible_rows(workstation, synthetic_subjects):
    driver, sample = workstation(), synthetic_subjects.get_sample(0, "face")
    tiny = [(replace(sample, pixels=sample.pixels[:8, :8]), {})]
    for number in range(1000):
        driver.engine.gallery.add_person(f"Person {number:04}", tiny, Consent.on_file(["face"]))
    page = driver.open_page("People")
    page.table.scrollToBottom()
    driver.wait_until(lambda: page.model.visible_rows[-1].key in page.model.thumbnails)
    assert len(page.model.thumbnails) < 50


def test_target_fpir_is_saved_from_settings_page(workstation):
    driver = workstation()
    driver.open_page("Settings").target_fpir.activated.emit(0)
    driver.wait_for_idle()
    assert driver.engine.get_settings().target_fpir == 0.01
