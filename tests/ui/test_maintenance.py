from contextlib import closing

import pytest
from PySide6.QtWidgets import QPushButton

from biogui.engine import Engine
from biogui.gallery import Gallery
from biogui.ui import dialogs, maintenance
from biogui.ui.people.rename_dialog import RenameDialog
from biogui.ui.workstation.unlock import UnlockDialog


@pytest.fixture
def backup(tmp_path, monkeypatch):
    path = tmp_path / "backup.db"
    for function_name in ("choose_output_file", "choose_file"):
        monkeypatch.setattr(dialogs, function_name, lambda *_, **__: path)
    return path


@pytest.fixture
def driver(workstation, tmp_path):
    return workstation(engine=Engine.open(tmp_path / "g.db", "first", create=True))


def trigger_file_action(driver, title):
    next(item for item in driver.window.menus["file"].actions() if item.text() == title).trigger()
    return driver.wait_for_dialog()


def submit_dialog(driver, dialog, **fields):
    for name, text in fields.items():
        getattr(dialog, name).setText(text)
    dialog.accept_button.click()
    driver.wait_for_idle()
    message = dialog.error_label.text() or dialog.text.text()
    if dialog.succeeded:
        dialog.cancel_button.click()
        driver.wait_for_idle()
    return message


def test_backup_rekey_restore_and_integrity_check(driver, synthetic_subjects, backup):
    engine = driver.engine
    ada, ben = (synthetic_subjects.enroll_subject(engine, number) for number in (0, 1))
    assert "written and checked" in submit_dialog(driver, trigger_file_action(driver, "Back up…"))
    dialog = trigger_file_action(driver, "Back up…")
    assert "never overwritten" in submit_dialog(driver, dialog)
    dialog.reject()
    engine.forget(ben.id)
    cy = synthetic_subjects.enroll_subject(engine, 2)
    dialog = trigger_file_action(driver, "Change the passphrase…")
    assert "not the gallery's" in submit_dialog(driver, dialog, old="wrong", new="second", repeated="second")
    assert "differ" in submit_dialog(driver, dialog, old="first", repeated="secand")
    assert "easy to guess" in submit_dialog(driver, dialog, repeated="second")
    assert "is changed" in submit_dialog(driver, dialog)
    dialog = trigger_file_action(driver, "Restore…")
    assert "wrong" in submit_dialog(driver, dialog, passphrase="second")
    assert cy.name in submit_dialog(driver, dialog, passphrase="first")
    assert engine.get_person(cy.id) == cy
    assert "Erased again: 1" in submit_dialog(driver, dialog)
    labels = {row.cells[3]: row.cells[2] for row in driver.open_page("Audit log").model.all_rows}
    assert (labels[ben.id], labels[cy.id]) == ("Erased person", "Removed by a restore")
    assert driver.window.sidebar.count.text() == "1 person enrolled"
    assert "is sound" in submit_dialog(driver, trigger_file_action(driver, "Check…"))
    with closing(Gallery.open_existing(engine.gallery.path, "second")) as gallery:
        assert [person.id for person in gallery.people()] == [ada.id]


@pytest.mark.parametrize("accepts_offer", [True, False])
def test_close_after_enrollment_offers_backup(driver, synthetic_subjects, backup, accepts_offer):
    synthetic_subjects.enroll_subject(driver.engine, 0)
    driver.session.run_maintenance()
    driver.wait_for_idle()
    assert not driver.window.close()
    driver.wait_for_dialog().reject()
    assert not driver.window.close()
    if accepts_offer:
        submit_dialog(driver, driver.wait_for_dialog())
    else:
        driver.wait_for_dialog().skip_button.click()
    assert (driver.window.isVisible(), backup.exists()) == (False, accepts_offer)


def test_close_without_enrollment_skips_backup_offer(workstation, synthetic_subjects, tmp_path):
    synthetic_subjects.enroll_subject(engine := Engine.open(tmp_path / "g.db", "first", create=True), 0)
    assert workstation(engine=engine).window.close()


def test_corrupt_gallery_is_restored_from_unlock_dialog(qtbot, synthetic_subjects, tmp_path, backup):
    with Engine.open(path := tmp_path / "g.db", "first", create=True) as engine:
        synthetic_subjects.enroll_subject(engine, 0)
        engine.gallery.maintenance.write_backup(backup)
    path.write_bytes(b"ruined" * 9000)
    qtbot.addWidget(unlock := UnlockDialog(path))
    next(item for item in unlock.findChildren(QPushButton) if item.text() == "Restore…").click()
    dialog = unlock.findChild(maintenance.RestoreDialog)
    dialog.passphrase.setText("second")
    dialog.backup_passphrase.setText("first")
    dialog.accept_button.click()
    qtbot.waitUntil(lambda: dialog.succeeded, timeout=30_000)
    dialog.reject()
    unlock.release_resources()
    with Engine.open(path, "second") as engine:
        assert len(engine.gallery) == 1


def test_weak_passphrase_for_a_new_gallery_needs_a_second_press(qtbot, tmp_path):
    qtbot.addWidget(unlock := UnlockDialog(tmp_path / "g.db"))
    for field in (unlock.passphrase, unlock.repeated):
        field.setText("a")
    unlock.accept_button.click()
    assert ("easy to guess" in unlock.error_label.text(), unlock.address.exists()) == (True, False)
    unlock.accept_button.click()
    qtbot.waitUntil(lambda: unlock.engine is not None, timeout=30_000)
    unlock.engine.close()


def test_clock_jump_erases_only_after_confirmation(driver, synthetic_subjects, gallery_clock):
    driver.engine.update_settings(retention_seconds=86_400)
    synthetic_subjects.enroll_subject(driver.engine, 0)
    gallery_clock.days = 3650
    driver.session.run_maintenance()
    dialog = driver.wait_for_dialog()
    assert ("1 person is past" in dialog.text.text(), driver.engine.count_people()) == (True, 1)
    dialog.accept_button.click()
    driver.wait_for_idle()
    assert driver.engine.count_people() == 0


def test_rename_dialog_reports_a_reference_in_use(driver, synthetic_subjects):
    ada = synthetic_subjects.enroll_subject(driver.engine, 0, reference="A-17")
    dialog = RenameDialog(driver.window, driver.session, synthetic_subjects.enroll_subject(driver.engine, 1))
    dialog.reference.setText("A-17")
    dialog.accept_button.click()
    driver.wait_for_idle()
    assert ada.name in dialog.error_label.text()
