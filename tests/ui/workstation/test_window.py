import threading
from collections import Counter

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction
from PySide6.QtWidgets import (
    QAbstractButton,
    QAbstractItemView,
    QComboBox,
    QFileDialog,
    QLineEdit,
    QPlainTextEdit,
    QWidget,
)

from biogui import models
from biogui.capture import DirectorySource
from biogui.engine import Engine
from biogui.ui import dialogs
from biogui.ui.station import StationPreferences
from biogui.ui.workstation.pages import PAGES
from biogui.ui.workstation.unlock import UnlockDialog


def test_pages_have_shortcuts_and_controls_have_accessible_names(workstation):
    driver = workstation()
    window = driver.window
    for index, page_id in enumerate(PAGES):
        driver.press_key(Qt.Key(Qt.Key.Key_1 + index), Qt.KeyboardModifier.ControlModifier)
        assert window.stack.currentWidget() is window.pages[page_id]
    for child in window.findChildren(QWidget):
        control = isinstance(child, QAbstractButton | QComboBox | QLineEdit | QPlainTextEdit | QAbstractItemView)
        inner = (
            child.window() is not window
            or child.objectName().startswith("qt_")
            or isinstance(child.parent(), QComboBox)
        )
        if control and not inner and child.focusPolicy() & Qt.FocusPolicy.TabFocus:
            assert child.accessibleName() or getattr(child, "text", str)(), (child, child.parent())
    keys = Counter(
        child.shortcut().toString() for child in window.findChildren(QAction) if not child.shortcut().isEmpty()
    )
    assert max(keys.values()) == 1
    assert window.minimumSizeHint().boundedTo(window.size()) == window.minimumSizeHint()
    assert window.width() == 1366


def test_every_menu_action_has_a_working_slot(workstation, monkeypatch):
    driver = workstation()
    for name in ("choose_file", "choose_files", "choose_directory", "choose_output_file", "show_message"):
        monkeypatch.setattr(dialogs, name, lambda *_arguments: None)
    monkeypatch.setattr(QFileDialog, "getOpenFileName", lambda *_arguments: ("", ""))
    for menu in driver.window.menus.values():
        for action in menu.actions():
            if action.shortcut().toString() != "Ctrl+Q":
                action.trigger()
    driver.wait_for_idle()
    assert driver.window.pages.keys() == PAGES.keys()


def test_preferences_persist_without_person_names(workstation, synthetic_subjects, tmp_path):
    (directory := tmp_path / "scans").mkdir()
    driver = workstation(
        station=StationPreferences(file := tmp_path / "station.ini", {"ear": DirectorySource(directory)})
    )
    wizard = driver.begin_enrollment("Ada Quill")
    wizard.board.set_attempt(synthetic_subjects.make_attempt(0))
    assert driver.finish_enrollment(wizard).name == "Ada Quill"
    driver.open_page("People").search.setText("Ada Quill")
    settings = driver.open_page("Settings")
    settings.profile.activated.emit(1)
    settings.trait_checkboxes["face"].click()
    driver.session.station.set_source("iris", DirectorySource(directory))
    driver.wait_until(lambda: "ear.fisher" in driver.window.sidebar.matchers.text())
    driver.window.resize(1200, 700)
    driver.window.close()
    directory.rmdir()
    reloaded = StationPreferences(file)
    assert (reloaded.profile, reloaded.get_text("window/page"), reloaded.get_source("ear")) == (
        "paper",
        "Settings",
        None,
    )
    assert (list(reloaded.sources), reloaded.get_source("iris").label) == (["ear", "iris"], "scans")
    assert reloaded.get_bytes("window/geometry") == driver.window.saveGeometry()
    assert not any(part in file.read_text() for part in ("Ada", "Quill"))


def test_model_download_does_not_block_identification(workstation, synthetic_subjects, monkeypatch):
    driver, fetching, finish = workstation(), threading.Event(), threading.Event()
    monkeypatch.setattr(models, "list_due_models", lambda: [models.RESNET])
    monkeypatch.setattr(models, "fetch", lambda due, _: (fetching.set(), finish.wait(), dict.fromkeys(due, "slow"))[2])
    ada, page = synthetic_subjects.enroll_subject(driver.engine, 0), driver.open_page("Identify")
    driver.session.prepare_matchers()
    driver.wait_until(fetching.is_set)
    page.board.set_attempt(synthetic_subjects.make_attempt(0))
    driver.press_key()
    driver.wait_for_idle()
    finish.set()
    assert page.identification.verdict.person == ada.id
    assert "face.gradient" in driver.window.sidebar.matchers.text()


def test_fusion_page_opens_rank_list_file(workstation, tmp_path):
    page = (driver := workstation()).open_page("Fusion")
    (path := tmp_path / "lists.csv").write_text("face,ear,iris\nAda,Ben,Ada\nBen,Ada,Ben\n")
    page.open_paths([path])
    assert page.subtitle.text() == "Fusing the lists…"
    driver.wait_until(lambda: page.results.view_model.source)
    assert page.subtitle.text().startswith("Fuse any")
    assert page.results.view_model.inspection.consensus.leaders == ("Ada",)


def test_unlock_dialog_validates_passphrase(qtbot, tmp_path):
    def submit_passphrases(dialog, *passphrases):
        for box, text in zip((dialog.passphrase, dialog.repeated), passphrases, strict=False):
            box.setText(text)
        dialog.accept_button.click()
        qtbot.waitUntil(lambda: dialog.accept_button.isEnabled() or dialog.engine is not None, timeout=30_000)
        return dialog.error_label.text()

    path = tmp_path / "gallery.db"
    first = UnlockDialog(path)
    qtbot.addWidget(first)
    assert first.warning.isVisibleTo(first)
    assert "differ" in submit_passphrases(first, "open wide, sesame", "open wide, sesami")
    assert not path.exists()
    submit_passphrases(first, "open wide, sesame", "open wide, sesame")
    first.engine.close()
    second = UnlockDialog(path)
    qtbot.addWidget(second)
    assert "wrong" in submit_passphrases(second, "sesame")
    submit_passphrases(second, "open wide, sesame")
    assert isinstance(second.engine, Engine)
    second.engine.close()
