import os
import signal
import subprocess
import sys

import pytest

from biogui.engine import Engine
from biogui.gallery.backends.file import FileDatabase
from tests.support.galleries import convert_to_format_1, read_names

posix_only = pytest.mark.skipif(os.name != "posix", reason="it uses POSIX signals and resource limits")


@pytest.fixture
def path(biogui, synthetic_subjects, tmp_path):
    """A gallery with Ada and a retention period of 30 days, which is also in `backup`."""
    path = tmp_path / "gallery" / "g.db"
    with Engine.open(path, "secret", create=True) as engine:
        synthetic_subjects.enroll_subject(engine, 0, name="Ada")
    assert "30 days" in biogui("settings", "--gallery", path, "--retention-days", 30).out
    assert biogui("backup", "--gallery", path, tmp_path / "backup.db").status == 0
    return path


@pytest.fixture
def backup(path, tmp_path):
    return tmp_path / "backup.db"


@pytest.mark.parametrize("days", [31, 3650])
def test_check_doctor_and_backup_never_erase(biogui, path, backup, tmp_path, gallery_clock, days):
    convert_to_format_1(backup, "secret")
    content, gallery_clock.days = backup.read_bytes(), days
    for arguments in (("check", "--gallery", backup), ("check", "--gallery", path)):
        assert "People enrolled: 1" in biogui(*arguments).out
    biogui("doctor", "--gallery", path)
    assert biogui("backup", "--gallery", path, tmp_path / "later.db").status == 0
    assert (read_names(path, "secret"), backup.read_bytes()) == (["Ada"], content)


def test_clock_jump_is_reported_until_confirmed(biogui, path, gallery_clock):
    gallery_clock.days = 3650
    result = biogui("people", "--gallery", path, "--json")
    assert ([person["withheld"] for person in result.lines], "--confirm-clock" in result.err) == ([True], True)
    assert biogui("settings", "--gallery", path, "--confirm-clock").status == 0
    result = biogui("people", "--gallery", path, "--json")
    assert (result.lines, result.err) == ([], "")


@pytest.mark.parametrize("days", ["-1", "nan", "inf"])
def test_invalid_retention_is_refused(biogui, path, days):
    result = biogui("settings", "--gallery", path, "--retention-days", days)
    assert (result.status, "retention period" in result.err) == (2, True)


def test_settings_report_whom_a_period_affects(biogui, path, synthetic_subjects, gallery_clock):
    with Engine.open(path, "secret") as engine:
        synthetic_subjects.enroll_subject(engine, 1)
    result = biogui("settings", "--gallery", path, "--retention-days", 0)
    assert ("until erased" in result.out, "1 person agreed to a shorter period" in result.err) == (True, True)
    gallery_clock.days = 10
    assert "2 people enrolled longer ago" in biogui("settings", "--gallery", path, "--retention-days", 7).err
    assert read_names(path, "secret") == []


@pytest.mark.parametrize("options", [(), ("--damaged",)])
def test_restore_names_lost_people_and_asks_on_a_terminal(
    biogui, path, backup, synthetic_subjects, monkeypatch, options
):
    with Engine.open(path, "secret") as engine:
        synthetic_subjects.enroll_subject(engine, 1, name="Ben")
    monkeypatch.setattr("biogui.cli.options._is_interactive", lambda: True)
    monkeypatch.setattr("typer.confirm", lambda *_, **__: False)
    result = biogui("restore", "--gallery", path, backup, *options)
    assert (result.status, "restore: Ben." in result.err, read_names(path, "secret")) == (2, True, ["Ada", "Ben"])
    assert "Not in the backup: 1" in biogui("restore", "--gallery", path, backup, "--yes", *options).out
    assert biogui("forget", "--gallery", path, "Ben").status == 0


@pytest.mark.parametrize("is_readable", [True, False])
def test_damaged_restore_keeps_the_current_passphrase(biogui, path, backup, monkeypatch, is_readable):
    monkeypatch.setenv("BIOGUI_NEW_PASSPHRASE", "newer")
    assert "easy to guess" in biogui("passphrase", "--gallery", path).err
    if not is_readable:
        path.write_bytes(b"ruined" * 9000)
    monkeypatch.setenv("BIOGUI_PASSPHRASE", "newer")
    assert "BIOGUI_BACKUP_PASSPHRASE" in biogui("restore", "--gallery", path, "--damaged", backup).err
    monkeypatch.setenv("BIOGUI_BACKUP_PASSPHRASE", "secret")
    assert biogui("restore", "--gallery", path, "--damaged", backup).status == 0
    assert read_names(path, "newer") == ["Ada"]


def send_signal_after(monkeypatch, method_name, number):
    method = getattr(FileDatabase, method_name)
    monkeypatch.setattr(FileDatabase, method_name, lambda *arguments: (method(*arguments), signal.raise_signal(number)))


def test_interrupt_during_passphrase_change_still_reports_it(biogui, path, monkeypatch):
    monkeypatch.setenv("BIOGUI_NEW_PASSPHRASE", "newer")
    send_signal_after(monkeypatch, "change_key", signal.SIGINT)
    result = biogui("passphrase", "--gallery", path)
    assert (result.status, "is changed" in result.out, read_names(path, "newer")) == (0, True, ["Ada"])


@posix_only
def test_sigterm_during_restore_leaves_no_copy(biogui, path, backup, monkeypatch):
    send_signal_after(monkeypatch, "copy_into", signal.SIGTERM)
    assert biogui("restore", "--gallery", path, backup).status == 128 + signal.SIGTERM
    assert list(path.parent.iterdir()) == [path]


@posix_only
def test_passphrase_change_on_a_full_disk_names_the_cause(path):
    code = "import resource, biogui.cli; resource.setrlimit(resource.RLIMIT_FSIZE, (40_000,) * 2); biogui.cli.main()"
    result = subprocess.run(
        [sys.executable, "-B", "-c", code, "passphrase", "--gallery", path],
        env=os.environ | {"BIOGUI_NEW_PASSPHRASE": "newer"},
        capture_output=True,
        text=True,
    )
    assert (result.returncode, "unchanged: the disk is full" in result.stderr) == (2, True), result.stderr
    assert read_names(path, "secret") == ["Ada"]


def test_backup_succeeds_when_the_log_cannot_record_it(biogui, path, tmp_path):
    with Engine.open(path, "secret") as engine:
        engine.gallery._database.execute_sql(
            "CREATE TRIGGER fill_disk BEFORE INSERT ON audit BEGIN SELECT raise(FAIL, 'database or disk is full'); END"
        )
    result = biogui("backup", "--gallery", path, tmp_path / "later.db")
    assert (result.status, "does not record" in result.err) == (0, True)
    assert read_names(tmp_path / "later.db", "secret") == ["Ada"]
