import csv

import pytest
from PySide6.QtCore import Qt

from biogui.engine import Consent
from biogui.ui import dialogs


@pytest.fixture
def driver(workstation, synthetic_subjects):
    driver = workstation()
    for person, trait, name, reference in ((0, "face", "Ada", "10"), (0, "iris", "Quill", "9"), (1, "face", "Ben", "")):
        consent, sample = Consent("An older text.", (trait,)), synthetic_subjects.get_sample(person, trait)
        driver.engine.enroll(name, [sample], consent, reference=reference)
    return driver


def select_people(driver, *names):
    page = driver.open_page("People")
    page.selection.select_keys(*(driver.engine.find_person(name).id for name in names))
    driver.wait_for_idle()
    return page


def accept_dialog(driver):
    driver.wait_for_dialog().accept_button.click()
    driver.wait_for_idle()


def test_sorting_keeps_selection_and_orders_export(driver, tmp_path, monkeypatch):
    page = select_people(driver, "Ada", "Quill")
    page.table.sortByColumn(1, Qt.SortOrder.AscendingOrder)
    assert sorted(index.row() for index in page.table.selectionModel().selectedRows()) == [1, 2]
    monkeypatch.setattr(dialogs, "choose_output_file", lambda *_: tmp_path / "people.csv")
    page.export_button.click()
    driver.wait_for_idle()
    rows = csv.DictReader((tmp_path / "people.csv").read_text("utf-8-sig").splitlines())
    assert [(row["name"], row["reference"]) for row in rows] == [("Ben", ""), ("Quill", "9"), ("Ada", "10")]


def test_merge_dialog_reports_a_record_that_was_deleted_meanwhile(driver):
    page = select_people(driver, "Ada")
    page.card.merge_action.trigger()
    dialog = driver.wait_for_dialog()
    driver.wait_for_idle()
    assert not dialog.accept_button.isEnabled()
    dialog.person_box.setText("Quill · 9")
    driver.session.submit_change(lambda: driver.engine.delete_mistake(dialog.person_box.person.id))
    accept_dialog(driver)
    assert dialog.error_label.text() == "That person is no longer enrolled."
    dialog.reject()


def test_two_selected_records_merge_into_the_chosen_one(driver):
    page = select_people(driver, "Ada", "Quill")
    page.selection_card.merge_button.click()
    driver.wait_for_dialog().swap_button.click()
    accept_dialog(driver)
    assert (page.card.record.person.name, page.card.record.person.samples) == ("Quill", {"face": 1, "iris": 1})


def test_deleting_several_skips_rows_that_the_search_hides(driver):
    page = select_people(driver, "Ada", "Quill", "Ben")
    page.search.setText("face")
    page.selection_card.delete_button.click()
    accept_dialog(driver)
    assert [person.name for person in driver.engine.list_people()] == ["Quill"]
    assert driver.engine.list_audit_events()[0].detail == "enrolled by mistake"


def test_outdated_consent_is_flagged_readable_and_renewable(driver):
    page = select_people(driver, "Ada")
    assert (page.card.outdated_label.isVisible(), page.selection.rows[0].cells[-1]) == (True, "Outdated")
    page.card.renew_button.click()
    dialog = driver.wait_for_dialog()
    assert not dialog.accept_button.isEnabled()
    text = dialog.consent_text.toPlainText()
    dialog.agreed.click()
    accept_dialog(driver)
    assert (page.card.outdated_label.isVisible(), page.selection.rows[0].cells[-1]) == (False, "Current")
    page.card.read_button.click()
    dialog = driver.wait_for_dialog()
    assert dialog.consent_text.toPlainText() == text
    dialog.consent_box.setCurrentIndex(1)
    assert dialog.consent_text.toPlainText() == "An older text."
    accept_dialog(driver)


def test_trait_is_replaced_through_the_wizard(driver, synthetic_subjects):
    card = select_people(driver, "Ada").card
    person, old_ids = card.record.person, set(card.record.samples)
    assert f"{person.enrolled_at.astimezone():%Y-%m-%d}" in card.samples.item(0).text()
    card.replace_button.menu().actions()[0].trigger()
    wizard = driver.window.stack.currentWidget()
    wizard.consent.agreed.click()
    wizard.next_button.click()
    wizard.board.set_attempt(synthetic_subjects.make_attempt(face=0))
    assert driver.finish_enrollment(wizard).samples == {"face": 1}
    assert old_ids.isdisjoint(driver.engine.get_person_samples(person.id))
