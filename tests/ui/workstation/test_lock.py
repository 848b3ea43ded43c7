import pytest
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QApplication, QLabel

from biogui.engine import Engine
from biogui.ui import dialogs
from biogui.ui.workstation import lock


@pytest.fixture
def clock(monkeypatch):
    seconds = [0.0]
    monkeypatch.setattr(lock, "monotonic", lambda: seconds[0])
    return seconds


@pytest.fixture
def driver(workstation, tmp_path, clock):
    return workstation(engine=Engine.open(tmp_path / "g.db", "sésame", create=True))


def advance_idle_time(driver, clock, minutes):
    clock[0] += 60 * minutes
    driver.window.lock.timer.timeout.emit()
    return driver.window.lock.locked


def submit_passphrase(driver, passphrase):
    assert driver.window.focusWidget() is driver.window.lock.passphrase
    driver.window.lock.passphrase.setText(passphrase)
    driver.press_key()
    driver.wait_for_idle()
    return not driver.window.lock.locked


def get_visible_text():
    return " ".join(
        widget.text() for widget in QApplication.allWidgets() if isinstance(widget, QLabel) and widget.isVisible()
    )


def test_idle_timeout_locks_and_unlock_restores_draft(driver, clock, synthetic_subjects):
    wizard = driver.begin_enrollment("Ada Quill")
    wizard.board.set_attempt(synthetic_subjects.make_attempt(0))
    box = dialogs.show_message(driver.window, "About Ada Quill", "")
    assert not advance_idle_time(driver, clock, 9)
    assert advance_idle_time(driver, clock, 2)
    driver.session.notice.emit("Ada Quill is erased")
    driver.press_key(Qt.Key.Key_4, Qt.KeyboardModifier.ControlModifier)
    assert "Ada" not in get_visible_text()
    assert not wizard.board.isVisible()
    assert not submit_passphrase(driver, "sesame")
    assert submit_passphrase(driver, "se\u0301same")
    assert (box.isVisible(), box.isModal()) == (True, True)
    box.close()
    assert (wizard.board.isVisible(), len(wizard.board.capture_session.samples)) == (True, 3)
    assert wizard.details.name.text() == "Ada Quill"


def test_input_resets_idle_timeout_and_zero_disables_it(driver, clock, qtbot):
    advance_idle_time(driver, clock, 9)
    qtbot.keyClick(driver.window.windowHandle(), Qt.Key.Key_Shift)
    assert not advance_idle_time(driver, clock, 9)
    driver.session.station.set_choice("lock", 0)
    assert not advance_idle_time(driver, clock, 1000)


def test_failed_attempts_trigger_backoff(driver, clock):
    driver.press_key(Qt.Key.Key_L, Qt.KeyboardModifier.ControlModifier | Qt.KeyboardModifier.ShiftModifier)
    assert not any(submit_passphrase(driver, guess) for guess in ("a", "b", "c", "sésame"))
    clock[0] += 2
    assert submit_passphrase(driver, "sésame")


def test_passphrase_change_elsewhere_locks_until_the_new_one_is_typed(driver):
    with Engine.open(driver.engine.path, "sésame") as other:
        other.change_passphrase("new")
    driver.session.run_maintenance()
    driver.wait_for_idle()
    assert "changed elsewhere" in get_visible_text()
    assert [submit_passphrase(driver, passphrase) for passphrase in ("sésame", "new")] == [False, True]
    assert driver.engine.count_people() == 0


def test_in_memory_gallery_never_locks(workstation):
    window = workstation().window
    window.lock.lock_screen()
    assert not window.lock.locked
