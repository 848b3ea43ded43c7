"""The PIN, the settings, the panel and the command."""

import json
import os
import signal
import subprocess
import sys

import pytest
from PySide6.QtWidgets import QLabel, QPushButton
from typer.testing import CliRunner

from biogui.capture import cameras
from biogui.cli import app as commands
from biogui.errors import BioguiError
from biogui.gallery import Gallery
from biogui.kiosk import private_files
from biogui.kiosk.controller import Step
from biogui.kiosk.pin import PinStore
from biogui.kiosk.settings import KioskSettings, load_default_texts
from biogui.messages import LANGUAGES
from tests.support.fake_cameras import FakeCamera

linux_only = pytest.mark.skipif(sys.platform != "linux", reason="it is about file modes and signals")


@linux_only
def test_pin_is_a_private_salted_hash_and_its_delay_survives_a_restart(tmp_path):
    now, path = [1000.0], tmp_path / "pin.json"
    assert not PinStore(path).verify_pin("")
    for pin_path in (path, tmp_path / "other.json"):
        PinStore(pin_path).set_pin("314159")
    assert "314159" not in path.read_text()
    assert private_files.read_json(path)["scrypt"] != private_files.read_json(tmp_path / "other.json")["scrypt"]
    assert path.stat().st_mode & 0o777 == 0o600

    def reopen_store():
        return PinStore(path, lambda: now[0])

    assert [reopen_store().verify_pin(pin) for pin in ("1", "2", "3", "314159")] == [False] * 4
    now[0] += 5
    assert (reopen_store().verify_pin("4"), reopen_store().get_retry_delay()) == (False, 10)
    now[0] = 0  # The clock is set back.
    assert reopen_store().get_retry_delay() == 10
    now[0] = 10
    assert (reopen_store().verify_pin("314159"), reopen_store().get_retry_delay()) == (True, 0)


def test_panel_stays_locked_without_a_pin(open_kiosk):
    kiosk = open_kiosk()
    kiosk.click_button("frame.owner")
    kiosk.type_text("000000\r")
    kiosk.controller.submit_pin("")
    assert (kiosk.wait_for_input(), kiosk.controller.visit.notice) == (Step.NOTICE, "no_pin")


def test_owner_panel_checks_counts_erases_and_saves_settings(open_scripted_kiosk, tmp_path, monkeypatch):
    (pin := PinStore(tmp_path / "pin.json")).set_pin("314159")
    monkeypatch.setattr(cameras, "list_cameras", lambda: [FakeCamera("camera:Spare|0|1")])
    kiosk = open_scripted_kiosk(pin=pin, settings=KioskSettings(tmp_path / "settings.json")).set_visitor(0, 100)
    owner = kiosk.window.owner_screen
    kiosk.enroll_visitor("Ada")
    kiosk.click_button("frame.owner")
    for digits, step in (("000000", Step.PIN), ("314159", Step.OWNER)):
        kiosk.type_text(digits + "\r")
        assert kiosk.wait_for_input() is step
    kiosk.wait_for_idle()
    findings = [owner.findings.item(row).text() for row in range(owner.findings.count())]
    assert {"A made-up person is recognised.", "A made-up stranger is turned away."} < set(findings)
    kiosk.wait_until(lambda: owner.visitor_count.text() == "1")
    assert owner.counts["enrolled"].text() == "1"
    for remaining in ({"Ada"}, set()):
        owner.erase_button.click()
        kiosk.wait_for_idle()
        assert kiosk.enrolled_names == remaining

    assert owner.sources["face"].currentText() == kiosk.webcam.label
    owner.editor.setPlainText("Museum")
    owner.save_button.click()
    owner.timeouts["idle"].activated.emit(0)
    owner.sources["iris"].activated.emit(owner.sources["iris"].findText("Off"))
    assert list(kiosk.controller.cameras.sources) == ["face", "ear"]
    saved = KioskSettings(tmp_path / "settings.json")
    assert (saved.get_text("frame.title"), saved.get_timeout("idle"), saved.sources) == ("Museum", 10, {"iris": ""})
    owner.exit_button.click()
    assert not kiosk.window.isVisible()


def test_every_visitor_text_is_configurable(open_scripted_kiosk):
    settings = KioskSettings()
    for key in load_default_texts():
        settings.set_value("texts", key, "§")
    kiosk = open_scripted_kiosk(settings=settings).set_visitor(0, 100)
    texts, switch_screen = set(), kiosk.controller.on_step_changed

    def record_texts():
        switch_screen()
        widgets = (*kiosk.window.findChildren(QLabel), *kiosk.window.findChildren(QPushButton))
        texts.update(widget.text() for widget in widgets if widget.isVisible())
        if kiosk.controller.step is Step.RESULT:
            texts.update(column.title + column.caption for column in kiosk.window.current_screen.rank_board.columns)

    kiosk.controller.on_step_changed = record_texts
    kiosk.enroll_visitor()
    assert kiosk.recognize_visitor() is Step.RESULT
    kiosk.click_button("frame.forget")
    kiosk.abandon_visit()
    assert {text for text in texts if any(map(str.isalpha, text))} == set(LANGUAGES.values())


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("{", "Cannot read"),
        ("[]", "one JSON object"),
        ({"text": {}}, "“text”: Extra inputs"),
        ({"timeouts": {"idle": 0}}, "10 to 300"),
        ({"texts": {"frame.disclaimer": " "}}, "needs 1 to"),
        ({"texts": {"away.title": "Bye, $name"}}, r"no \$name"),
        ({"sources": {"nose": "0"}}, "no “nose”"),
    ],
)
def test_a_bad_settings_file_names_its_fault(tmp_path, content, cause):
    (path := tmp_path / "settings.json").write_text(content if isinstance(content, str) else json.dumps(content))
    with pytest.raises(BioguiError, match=cause):
        KioskSettings(path)


def test_command_sets_the_pin_and_rejects_invalid_options(tmp_path, monkeypatch):
    monkeypatch.setattr(private_files, "get_directory", lambda: tmp_path)
    monkeypatch.setattr(signal, "signal", lambda *_: None)
    monkeypatch.setenv("BIOGUI_PASSPHRASE", "secret")
    Gallery.create_empty(tmp_path / "staff.db", "secret").close()

    def get_error(*arguments, typed=None):
        return str(CliRunner().invoke(commands, ["kiosk", *arguments], input=typed).exception)

    assert "used by a workstation" in get_error("--gallery", str(tmp_path / "staff.db"))
    assert "needs --gallery" in get_error("--keep-hours", "8")
    assert "takes a number" in get_error("--gallery", str(tmp_path / "k.db"), "--keep-hours", "nan")
    assert "6 to 12 digits" in get_error("--set-pin", typed="12\n12\n")
    assert get_error("--set-pin", typed="314159\n314159\n") == "None"
    assert PinStore.for_current_user().verify_pin("314159")


@linux_only
def test_sigterm_during_preparation_exits_with_status_zero(tmp_path):
    code = """
import signal
from PySide6.QtCore import QTimer
from biogui.cli import main
from biogui.ui import app
def run_until_signal(show_error, run_event_loop=app.run_event_loop):
    QTimer.singleShot(100, lambda: signal.raise_signal(signal.SIGTERM))
    run_event_loop(show_error)
app.run_event_loop = run_until_signal
main()
"""
    arguments = ["kiosk", "--gallery", str(tmp_path / "k.db"), "--keep-hours", "8", "--source", f"face={tmp_path}"]
    environment = os.environ | {"BIOGUI_PASSPHRASE": "secret"}
    process = subprocess.run([sys.executable, "-c", code, *arguments], env=environment, capture_output=True, text=True)
    assert (process.returncode, "Traceback" in process.stderr) == (0, False), process.stderr
    gallery = Gallery.open_existing(tmp_path / "k.db", "secret", kiosk=True)
    assert gallery.settings.retention_seconds == 8 * 3600
    gallery.close()
