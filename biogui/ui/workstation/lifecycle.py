"""Runs the workstation window on a gallery or as the demo."""

import gc
from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import QEventLoop, QLoggingCategory, QTimer

from biogui import paths
from biogui.engine import Engine, Identification
from biogui.errors import BioguiError
from biogui.messages import _
from biogui.ui import app, desktop
from biogui.ui.session import WorkstationSession
from biogui.ui.splash import call_after_first_paint
from biogui.ui.station import StationPreferences
from biogui.ui.workstation.pages import PageId
from biogui.ui.workstation.unlock import UnlockDialog
from biogui.ui.workstation.window import WorkstationWindow


def run_demo() -> None:
    from biogui.ui.workstation.demo import DemoWindow

    if next_engine := _run_window(DemoWindow(start_workers=False)):
        run_galleries(next_engine, StationPreferences.load_for_user({}))


def save_demo_screenshot(path: Path, progress: Callable[[int, int], None]) -> tuple[Identification, dict[str, str]]:
    """Save the window to `path` after the first identification. Return that result and the names by person id."""
    from biogui.ui.workstation.demo import DemoWindow

    QLoggingCategory.setFilterRules("default.warning=false")  # Off screen, Qt warns that no window can be resized.
    app.create_application("light")
    window = DemoWindow(prepare_matchers=False)
    session, loop, timer = window.session, QEventLoop(), QTimer(interval=20)

    def quit_when_idle() -> None:
        if desktop.stop_requested.is_set() or not session.worker.is_busy():
            loop.quit()

    try:
        window.subject_enrolled.connect(progress)
        window.resize(1366, 768)
        window.show()
        desktop.install_signal_handlers()
        timer.timeout.connect(quit_when_idle)
        timer.start()
        loop.exec()
        if (identification := window.open_page(PageId.IDENTIFY).identification) is None:
            raise BioguiError(_("The demo stopped before anyone was identified."))
        if not window.grab().save(str(path), "PNG"):
            raise BioguiError(_("Cannot write {path}. Check that its folder may be written to.").format(path=path))
        return identification, {person.id: person.name for person in session.engine.list_people()}
    finally:
        timer.stop()
        window.shut_down()


def run_galleries(engine: Engine | None, station: StationPreferences) -> None:
    """Run a window on `engine`, then on each gallery that the operator opens instead."""
    while engine:
        window = WorkstationWindow(WorkstationSession(engine, station, start=False))
        window.session.prepare_matchers()
        if engine := _run_window(window):
            station.set_value("gallery", str(engine.address))


def _run_window(window: WorkstationWindow) -> Engine | None:
    """Start the workers of `window` and run until it closes. Return the engine that replaces its own, if any."""
    next_engine: list[Engine | None] = []

    def switch_gallery() -> None:
        dialog = UnlockDialog(window.session.engine.address or paths.get_default_gallery_path(), window)
        dialog.accepted.connect(lambda: next_engine.append(dialog.engine))
        dialog.accepted.connect(window.close_without_backup)
        dialog.open()

    def start_workers() -> None:
        window.session.start_workers()
        gc.freeze()  # As `run_event_loop` does for the modules imported before it.

    window.switch_requested.connect(switch_gallery)
    call_after_first_paint(window, start_workers)
    try:
        window.show()
        app.run_event_loop()
    finally:
        threads_joined = window.shut_down()
    if not next_engine:
        app.exit_if_threads_remain(threads_joined)
    return next(iter(next_engine), None)
