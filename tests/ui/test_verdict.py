import pytest
from PySide6.QtCore import Qt


@pytest.fixture
def driver(workstation, synthetic_subjects):
    driver = workstation()
    for person, name in ((0, "Ada"), (1, "Twin"), (1, "Other twin")):
        synthetic_subjects.enroll_subject(driver.engine, person, name=name, override="a twin")
    return driver


def identify_attempt(driver, attempt):
    page = driver.open_page("Identify")
    page.identify_attempt(lambda: attempt, "")
    driver.wait_for_idle()
    return page, page.verdict_panel


def test_identified_links_to_record_and_erasure_removes_portrait(driver, synthetic_subjects):
    _page, panel = identify_attempt(driver, synthetic_subjects.make_attempt(0))
    ((person, portrait),) = panel.candidates
    assert (person.name, portrait is None, panel.confirm_buttons, panel.isVisible()) == ("Ada", False, {}, True)
    panel.record_buttons[person.id].click()
    driver.wait_for_idle()
    card = driver.window.stack.currentWidget().card
    assert card.record.person == person
    card.erase_button.click()
    driver.wait_for_dialog().accept_button.click()
    driver.wait_for_idle()
    assert panel.candidates == []


def test_twin_is_confirmed_by_id_without_check_in(driver, synthetic_subjects):
    page, panel = identify_attempt(driver, synthetic_subjects.make_attempt(1))
    assert {candidate.person.name for candidate in panel.candidates} == {"Twin", "Other twin"}
    assert page.get_default_button() is page.next_button
    person_id = panel.candidates[1].person.id
    panel.confirm_buttons[person_id].click()
    driver.wait_for_dialog().accept_button.click()
    driver.wait_for_idle()
    event = driver.engine.list_audit_events()[0]
    assert (event.action, event.person, panel.confirm_buttons) == ("confirmed by ID", person_id, {})
    assert not any(item.is_present for item in driver.engine.list_attendance())


def test_trait_is_suggested_only_once(driver, synthetic_subjects):
    page, _panel = identify_attempt(driver, synthetic_subjects.make_attempt(ear=1))
    assert page.identification.verdict.helpful_trait == "iris"
    page.recapture_button.click()
    page.submit_button.click()
    driver.wait_for_idle()
    assert (page.identification.verdict.helpful_trait, page.get_default_button()) == (None, page.next_button)


def test_stranger_is_enrolled_from_consented_probe_samples(driver, synthetic_subjects):
    page, panel = identify_attempt(driver, synthetic_subjects.make_attempt(7))
    panel.enroll_button.click()
    wizard = driver.window.stack.currentWidget()
    assert (page.board.capture_session.samples, wizard.board.capture_session.samples) == ((), ())
    wizard.consent.traits["iris"].click()
    driver.press_key(Qt.Key.Key_Space)
    driver.press_key()
    wizard.details.name.setText("New")
    driver.press_key()
    assert driver.finish_enrollment(wizard).samples == {"ear": 1, "face": 1}
