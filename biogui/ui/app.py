"""Application lifecycle: startup, the event loop, uncaught exceptions and exit."""

import gc
import logging
import os
import sys
import threading
import traceback
from collections.abc import Callable
from logging.handlers import RotatingFileHandler
from pathlib import Path
from types import TracebackType

from PySide6.QtCore import QLibraryInfo, QLocale, QObject, QSettings, Qt, QTimer, QTranslator, Signal
from PySide6.QtGui import QIcon
from PySide6.QtWidgets import QApplication

from biogui import paths
from biogui.assets import RESOURCES
from biogui.errors import BioguiError
from biogui.messages import _, select_language, set_language
from biogui.ui import desktop, dialogs, theme

_log = logging.getLogger("biogui")
_SWITCH_INTERVAL_SECONDS = 0.001  # With the default of 5 ms, each Qt call can wait that long for the GIL.


def create_application(mode: theme.ThemeMode = "system", language: str | None = None) -> QApplication:
    """Return the themed `QApplication`. Call after the checks in `desktop` and before creating any widget.

    `language` is a key of `LANGUAGES`, or None for the system's.
    """
    sys.setswitchinterval(_SWITCH_INTERVAL_SECONDS)
    # Qt's file dialog would persist its directory history, which contains people's names.
    QSettings.setPath(QSettings.Format.NativeFormat, QSettings.Scope.UserScope, os.devnull)
    application = QApplication.instance() or QApplication(["biogui"])
    assert isinstance(application, QApplication)
    application.setApplicationName("biogui")
    application.setDesktopFileName("biogui")
    application.setWindowIcon(QIcon(str(RESOURCES / "icon.svg")))
    theme.apply_theme(mode)
    _apply_language(application, language or select_language(QLocale.system().uiLanguages()))
    return application


def _apply_language(application: QApplication, language: str) -> None:
    """Translate biogui's texts and Qt's own, such as those of file dialogs and shortcuts, into `language`."""
    set_language(language)
    translator = application.findChild(QTranslator) or QTranslator(application)
    translator.load(f"qtbase_{language}", QLibraryInfo.path(QLibraryInfo.LibraryPath.TranslationsPath))
    application.installTranslator(translator)


def run_event_loop(show_error: Callable[[BaseException], object] | None = None) -> None:
    """Run until the last window closes or a signal arrives. Uncaught errors go to `show_error`, or a message box."""
    timer = QTimer(interval=100)  # Python runs signal handlers only while it executes bytecode.
    timer.timeout.connect(lambda: desktop.stop_requested.is_set() and QApplication.exit(0))
    timer.start()
    gc.freeze()  # A full collection would traverse every imported module and stall the preview.
    with ErrorReporter(paths.get_log_path(), show_error):
        QApplication.exec()
    timer.stop()


def exit_if_threads_remain(threads_joined: bool) -> None:
    """Exit without teardown unless `threads_joined`: a thread blocked in a driver would hang or crash it."""
    if not threads_joined:
        sys.stdout.flush()
        sys.stderr.flush()
        os._exit(0)


class _RedactingFormatter(logging.Formatter):
    """Logs the format string and traceback without arguments or exception messages, which may contain names."""

    def format(self, record: logging.LogRecord) -> str:
        line = f"{self.formatTime(record)} {record.levelname} {record.name}: {record.msg}"
        if record.exc_info and record.exc_info[0]:
            line += f"\n{''.join(traceback.format_tb(record.exc_info[2]))}{record.exc_info[0].__name__}"
        return line


class ErrorReporter(QObject):
    """Context manager that logs and displays uncaught exceptions from any thread. Qt would only print them."""

    _exception_raised = Signal(object)

    def __init__(self, path: Path, error_handler: Callable[[BaseException], object] | None = None) -> None:
        super().__init__()
        self._path, self._error_handler = path, error_handler or self._open_message_box
        self.message_box: dialogs.Dialog | None = None
        self._exception_raised.connect(self._show_exception, Qt.ConnectionType.QueuedConnection)

    def __enter__(self) -> ErrorReporter:
        try:
            self._path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            self._handler: logging.Handler = RotatingFileHandler(self._path, "a", 1_000_000, 1, "utf-8")
            self._log_location = str(self._path)
        except OSError:
            self._handler, self._log_location = logging.StreamHandler(), _("the terminal")
        self._handler.setFormatter(_RedactingFormatter())
        _log.addHandler(self._handler)
        self._hooks = sys.excepthook, threading.excepthook
        sys.excepthook = self._report_exception
        threading.excepthook = lambda hook_arguments: self._report_exception(
            hook_arguments.exc_type, hook_arguments.exc_value, hook_arguments.exc_traceback
        )
        return self

    def __exit__(self, *_arguments: object) -> None:
        sys.excepthook, threading.excepthook = self._hooks
        _log.removeHandler(self._handler)
        self._handler.close()

    def _report_exception(
        self, error_type: type[BaseException], error: BaseException | None, trace: TracebackType | None
    ) -> None:
        if error and not isinstance(error, BioguiError):
            _log.error("Unexpected error", exc_info=(error_type, error, trace))
        self._exception_raised.emit(error)

    def _show_exception(self, error: BaseException) -> None:
        self._error_handler(error)

    def _open_message_box(self, error: BaseException) -> None:
        if self.message_box:  # An exception in a timer or paint event repeats.
            return
        if isinstance(error, BioguiError):
            title, text = _("That could not be done"), str(error)
        else:
            title = _("Something went wrong in biogui")
            text = _("{name}: {error}\n\nWhat was saved before is safe. The details are in {log_location}.").format(
                name=type(error).__name__, error=error, log_location=self._log_location
            )
        self.message_box = dialogs.show_message(QApplication.activeWindow(), title, text)
        self.message_box.finished.connect(self._on_box_closed)

    def _on_box_closed(self) -> None:
        self.message_box = None
