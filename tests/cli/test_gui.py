"""The windows as whole processes."""

import os
import signal
import subprocess
import sys

import pytest

from biogui.cli.gui import parse_sources
from biogui.errors import BioguiError
from biogui.ui import desktop

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="it is about X11 and POSIX signals")

NO_DISPLAY = {"QT_QPA_PLATFORM": "", "DISPLAY": "", "WAYLAND_DISPLAY": ""}
FEW_SUBJECTS_PRELUDE = "from biogui.demo import scenarios; del scenarios.ENROLLED[5:]"
AFTER_START_PRELUDE = """
from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QApplication
from biogui.ui import app
def run_and_schedule(real=app.run_event_loop):
    QTimer.singleShot(100, lambda: {})
    real()
app.run_event_loop = run_and_schedule
"""


def run_in_subprocess(*arguments, prelude="", **variables):
    code = f"{prelude}\nfrom biogui.cli import main; main()"
    return subprocess.run(
        [sys.executable, "-c", code, *arguments],
        env=os.environ | variables,
        capture_output=True,
        text=True,
        timeout=120,
    )


@pytest.mark.parametrize(
    ("command", "ending"),
    [
        ("demo", "QApplication.closeAllWindows()"),  # In the middle of enrolling.
        ("gui", f"__import__('signal').raise_signal({signal.SIGTERM})"),
        ("locked", f"__import__('signal').raise_signal({signal.SIGINT})"),
    ],
)
def test_a_window_ends_with_status_zero(tmp_path, command, ending):
    arguments = ["demo"] if command == "demo" else ["--gallery", str(tmp_path / "g.db"), "--source", f"ear={tmp_path}"]
    variables = {"BIOGUI_PASSPHRASE": "secret"} if command == "gui" else {}
    result = run_in_subprocess(*arguments, prelude=AFTER_START_PRELUDE.format(ending), **variables)
    assert (result.returncode, "Traceback" in result.stderr) == (0, False), result.stderr
    assert (tmp_path / "g.db").exists() == (command == "gui")


def test_the_passphrase_is_asked_for_before_anything_heavy_is_loaded():
    loaded = "{'numpy', 'cv2', 'PySide6'} & __import__('sys').modules.keys()"
    result = run_in_subprocess(prelude=AFTER_START_PRELUDE.format(f"(print({loaded}), QApplication.closeAllWindows())"))
    assert result.stdout == "{'PySide6'}\n", result.stderr


def test_with_no_display_the_demo_prints_and_saves_and_the_workstation_says_so(tmp_path):
    result = run_in_subprocess("demo", prelude=FEW_SUBJECTS_PRELUDE, TMPDIR=str(tmp_path), **NO_DISPLAY)
    (screenshot,) = tmp_path.glob("*/demo.png")
    assert (result.returncode, "identified Ada Quill" in result.stdout, str(screenshot) in result.stderr) == (
        0,
        True,
        True,
    )
    assert screenshot.read_bytes().startswith(b"\x89PNG")
    refused = run_in_subprocess(**NO_DISPLAY)
    assert (refused.returncode, "DISPLAY is not set" in refused.stderr) == (2, True)


def test_missing_library_error_gives_install_command(monkeypatch):
    monkeypatch.setitem(desktop.REQUIRED_LIBRARIES, "libnot-installed.so.1", "libnot-installed1")
    with pytest.raises(BioguiError, match=r"\nsudo apt-get install libnot-installed1 fonts-dejavu-core$"):
        desktop.require_display()


@pytest.mark.parametrize(("given", "cause"), [(["nose=."], "TRAIT=SOURCE"), (["face=.", "Face=."], "twice")])
def test_a_bad_source_option_names_its_cause(given, cause):
    with pytest.raises(BioguiError, match=cause):
        parse_sources(given)
