"""The kiosk's event loop, which ends from the owner's panel or on a signal."""

import sys
from collections.abc import Mapping

from biogui.capture import FrameSource
from biogui.engine import Engine
from biogui.kiosk.pin import PinStore
from biogui.kiosk.settings import KioskSettings
from biogui.ui import app
from biogui.ui.kiosk.window import KioskWindow


def run_kiosk(engine: Engine, settings: KioskSettings, sources: Mapping[str, FrameSource]) -> None:
    if sys.platform != "win32":
        import resource

        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))  # A core dump would contain visitor data.
    application = app.create_application("dark")
    window = KioskWindow(engine, settings, PinStore.for_current_user(), sources)
    try:
        window.setGeometry(application.primaryScreen().geometry())  # Needed without a window manager.
        window.showFullScreen()
        window.start_preparation()
        app.run_event_loop(window.controller.report_failure)
    finally:
        stopped_cleanly = window.shut_down()
    app.exit_if_threads_remain(stopped_cleanly)
