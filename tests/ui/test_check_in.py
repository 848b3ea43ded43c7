from functools import partial

import pytest
from PySide6.QtCore import Qt

from biogui.application import check_in
from biogui.capture import capture_thread, queue_monitor
from biogui.capture.liveness import head_turn
from biogui.ui.capture.sound_cues import Cue
from tests.support.fake_cameras import FakeCamera, shorten_delays
from tests.support.queues import enroll_head


@pytest.fixture
def check_in_setup(workstation, synthetic_subjects, monkeypatch):
    """The driver, the Check-in page and its webcam, which shows the first of two enrolled people."""
    monkeypatch.setattr(check_in, "GREETING_SECONDS", 1000)
    monkeypatch.setattr(head_turn, "_TRIES_PER_SIDE", 1000)
    monkeypatch.setattr(queue_monitor, "_CONTINUITY_INTERVAL", 1000)
    monkeypatch.setattr(capture_thread, "lower_priority", lambda: None)
    webcam = FakeCamera("webcam", partial(synthetic_subjects.people[0].render_head, shot=100))
    with shorten_delays():
        driver = workstation({"face": webcam})
        for index in range(2):
            enroll_head(driver.engine, synthetic_subjects.people[index], f"R-{index}")
        yield driver, driver.open_page("Check-in"), webcam


def test_desk_greets_once_then_says_already_and_pauses_while_hidden(check_in_setup, synthetic_subjects, played_cues):
    driver, page, _webcam = check_in_setup
    name, idle_resets = synthetic_subjects.people[0].name, []
    driver.session.idle_timer_reset.connect(lambda: idle_resets.append(None))
    assert page.desk.feed is None
    driver.press_key()
    driver.wait_until(lambda: idle_resets)
    driver.wait_until(lambda: page.view.title.text() == f"Hello again, {name}")
    driver.wait_until(lambda: page.attendance.count_label.text() == "1 present, 1 absent")
    assert {Cue.LEFT, Cue.RIGHT, Cue.REPEATED} <= set(played_cues)
    assert len(idle_resets) >= 2
    driver.open_page("People")
    assert (page.desk.feed, page.desk.greeting, page.attendance.model.all_rows) == (None, None, [])
    assert driver.open_page("Check-in").desk.is_running
    assert [event.action for event in driver.engine.list_audit_events()].count("checked in") == 1


def test_manual_check_in_by_badge_filter_and_earlier_day(check_in_setup):
    driver, page, _webcam = check_in_setup
    panel = page.attendance
    panel.search.setFocus()
    driver.qtbot.keyClicks(panel.search, "R-1")
    driver.press_key()
    driver.wait_until(panel.present_button.hasFocus)
    driver.press_key(Qt.Key.Key_Space)
    driver.wait_for_idle()
    assert not page.desk.is_running
    panel.search.clear()
    panel.filters.button(1).click()
    assert [(row.cells[1], row.cells[2].endswith("by hand")) for row in panel.model.visible_rows] == [("R-1", True)]
    panel.day_box.setDate(panel.day_box.date().addDays(-1))
    driver.wait_for_idle()
    assert panel.count_label.text() == "0 present, 2 absent"


def test_desk_cannot_start_without_a_camera(workstation):
    page = workstation().open_page("Check-in")
    assert (page.start_button.isEnabled(), "needs a camera" in page.subtitle.text()) == (False, True)
