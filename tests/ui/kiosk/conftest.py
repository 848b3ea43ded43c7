import gc

import pytest
from PySide6.QtCore import QEvent
from PySide6.QtWidgets import QApplication

from biogui.capture import cameras
from biogui.kiosk.distractors import DistractorGallery
from biogui.ui import app, theme
from tests.support.fake_cameras import shorten_delays
from tests.support.kiosk_driver import KioskDriver
from tests.support.scripted_kiosk import ScriptedKiosk


@pytest.fixture(scope="session")
def distractors():
    gallery = DistractorGallery()
    gallery.enroll_distractors()
    return gallery


@pytest.fixture
def open_kiosk(qapp, leak_check, distractors, monkeypatch):
    """A factory of kiosk drivers with no attached camera, which closes their windows after the test."""
    monkeypatch.setattr(cameras, "list_cameras", list)
    if not theme.is_dark():
        app.create_application("dark")
    drivers = []

    def open_kiosk_driver(driver_class=KioskDriver, **options):
        drivers.append(driver_class(**{"distractors": distractors, **options}))
        return drivers[-1]

    yield open_kiosk_driver
    while drivers:
        window = drivers.pop().window
        assert window.shut_down()
        window.deleteLater()
    QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
    gc.collect()


@pytest.fixture
def open_scripted_kiosk(open_kiosk):
    """A factory of `ScriptedKiosk`s."""
    with shorten_delays():
        yield lambda **options: open_kiosk(ScriptedKiosk, **options)
