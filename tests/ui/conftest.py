"""Fixtures for GUI tests. A test fails if it leaks a thread or a timer, or raises in a slot."""

import gc
import inspect
import threading

import cv2
import pytest
from PySide6.QtCore import QEvent, Qt, QTimer
from PySide6.QtWidgets import QApplication, QDialog

from biogui.capture import SourceManager, Timeouts, VideoSource, frame_selector
from biogui.engine import Engine
from biogui.ui import app
from biogui.ui.capture import sound_cues
from biogui.ui.session import WorkstationSession
from biogui.ui.station import StationPreferences
from biogui.ui.workstation.window import WorkstationWindow
from tests.support.plugins import create_site

TIMEOUT_MILLISECONDS = 60_000
QUERY_FREE_METHODS = ("close",)


def list_application_threads():
    """Return the live threads, excluding pool threads, which end with the process."""
    return {thread for thread in threading.enumerate() if not thread.name.startswith(("biogui", "explain_"))}


@pytest.fixture(autouse=True)
def leak_check(qapp):
    before = list_application_threads()
    yield
    leaked = list_application_threads() - before
    for thread in leaked:
        thread.join(2)
    assert not [thread.name for thread in leaked if thread.is_alive()]
    timers = {timer for window in qapp.topLevelWidgets() for timer in window.findChildren(QTimer)}
    assert not [timer.parent() for timer in timers if timer.isActive() and not timer.isSingleShot()]


def record_gui_thread_queries(engine):
    """Return a list that collects the `engine` methods which the application calls on the GUI thread."""
    calls = []

    def wrap_method(name, method):
        def call_method(*arguments, **options):
            caller = inspect.currentframe().f_back.f_globals.get("__name__", "")
            is_gui_thread = threading.current_thread() is threading.main_thread()
            if is_gui_thread and caller.startswith(("biogui.ui.", "biogui.application.")):
                calls.append(f"{caller} calls Engine.{name}")
            return method(*arguments, **options)

        return call_method

    for name, _function in inspect.getmembers(Engine, inspect.isfunction):
        if not name.startswith("_") and name not in QUERY_FREE_METHODS:
            setattr(engine, name, wrap_method(name, getattr(engine, name)))
    return calls


@pytest.fixture(autouse=True)
def played_cues(monkeypatch):
    """The sound cues, which are recorded and not played."""
    monkeypatch.setattr(sound_cues, "play_cue", (cues := []).append)
    return cues


class WorkstationDriver:
    """Drives a workstation window through keyboard input."""

    def __init__(self, qtbot, engine, station):
        self.qtbot, self.engine = qtbot, engine
        self.session = WorkstationSession(
            engine,
            station,
            SourceManager(Timeouts(open_timeout=1, frame_timeout=1, initial_retry_delay=0.05, max_retry_delay=0.2)),
        )
        self.gui_thread_queries = record_gui_thread_queries(engine)
        self.window = WorkstationWindow(self.session)
        self.window.resize(1366, 768)
        with qtbot.waitActive(self.window):
            self.window.show()
            self.window.activateWindow()

    def wait_until(self, condition):
        self.qtbot.waitUntil(lambda: bool(condition()), timeout=TIMEOUT_MILLISECONDS)

    def wait_for_idle(self):
        self.wait_until(lambda: not (self.session.worker.is_busy() or self.session.reader.is_busy()))

    def open_page(self, title):
        page = self.window.open_page(title)
        self.wait_for_idle()
        return page

    def press_key(self, key=Qt.Key.Key_Return, modifier=Qt.KeyboardModifier.NoModifier):
        self.qtbot.keyClick(self.window.focusWidget(), key, modifier)

    def wait_for_dialog(self):
        self.wait_until(lambda: [child for child in self.window.findChildren(QDialog) if child.isVisible()])
        return next(child for child in self.window.findChildren(QDialog) if child.isVisible())

    def begin_enrollment(self, name):
        """Give consent and enter `name` by keyboard, and return the wizard at its capture step."""
        wizard = self.open_page("Enroll")
        self.press_key(Qt.Key.Key_Space)
        self.press_key()
        self.qtbot.keyClicks(self.window.focusWidget(), name)
        self.press_key()
        assert wizard.board.isVisible()
        return wizard

    def finish_enrollment(self, wizard):
        """Advance `wizard` through review and saving. Return the saved person, or None if saving is blocked."""
        for _ in range(2):
            self.wait_until(lambda: not wizard.board.capture_session.capturing)
            self.wait_for_idle()
            wizard.board.refresh_panels()
            self.press_key()
        self.wait_for_idle()
        return wizard.saved

    def identify_live(self):
        page = self.open_page("Identify")
        page.reset_attempt()
        self.press_key()
        self.wait_until(lambda: not page.board.capture_session.capturing)
        assert page.identification is None
        self.press_key()
        self.wait_for_idle()
        return page.identification.verdict


@pytest.fixture
def workstation(qtbot, leak_check):
    """A factory of `WorkstationDriver`s, which closes their windows and fails on a GUI-thread query."""
    app.create_application("light")
    drivers = []

    def open_workstation(sources=None, engine=None, station=None):
        drivers.append(
            WorkstationDriver(qtbot, engine or Engine.in_memory(), station or StationPreferences(overrides=sources))
        )
        return drivers[-1]

    yield open_workstation
    for driver in drivers:
        assert driver.window.shut_down()
        assert not [
            timer for timer in driver.window.findChildren(QTimer) if timer.isActive() and not timer.isSingleShot()
        ]
        driver.window.deleteLater()
        assert not driver.gui_thread_queries
    QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
    drivers.clear()
    gc.collect()  # Otherwise a worker thread of the next test could finalize these widgets.


@pytest.fixture
def long_frame_gap(monkeypatch):
    """Raise the maximum frame gap, so that a loaded test machine is not mistaken for an absent subject."""
    monkeypatch.setattr(frame_selector, "_MAX_FRAME_GAP", 10)


@pytest.fixture
def video_source(tmp_path):
    """A factory that writes (image, seconds) pairs to a video file and returns its source."""

    def write_video(name, views, frame_rate=10):
        path = tmp_path / f"{name}.avi"
        writer = cv2.VideoWriter(str(path), cv2.VideoWriter.fourcc(*"MJPG"), frame_rate, views[0][0].shape[1::-1])
        for image, seconds in views:
            for _ in range(round(seconds * frame_rate)):
                writer.write(image)
        writer.release()
        return VideoSource(path)

    return write_video


@pytest.fixture
def plugins(tmp_path, monkeypatch):
    yield from create_site(tmp_path, monkeypatch)
