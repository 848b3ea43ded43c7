"""Shows windows before the main thread blocks on imports: first a small splash window, then the main window."""

from collections.abc import Callable

from PySide6.QtCore import QEvent, QObject, Qt, QTimer
from PySide6.QtWidgets import QApplication, QHBoxLayout, QWidget

from biogui.messages import _
from biogui.ui.widgets import Label, create_logo

_PAINT_TIMEOUT_MILLISECONDS, _FLUSH_MILLISECONDS = 500, 25


class _FirstPaintTimer(QTimer):
    """Times out once its parent window is painted and flushed, or after the timeout if it is not exposed."""

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.Paint:
            watched.removeEventFilter(self)
            if self.isActive():
                self.start(_FLUSH_MILLISECONDS)
        return False


def call_after_first_paint(window: QWidget, callback: Callable[[], object]) -> None:
    """Call `callback` once, from the event loop, when `window` is on screen or `_PAINT_TIMEOUT_MILLISECONDS` passed."""
    timer = _FirstPaintTimer(window, singleShot=True)
    timer.timeout.connect(callback)
    window.installEventFilter(timer)
    timer.start(_PAINT_TIMEOUT_MILLISECONDS)


def show_splash() -> None:
    """Return once the splash window is painted. It closes when the event loop next runs."""
    splash = QWidget(None, Qt.WindowType.SplashScreen)
    layout = QHBoxLayout(splash)
    layout.setContentsMargins(40, 32, 44, 32)
    layout.setSpacing(16)
    layout.addWidget(create_logo(48))
    layout.addWidget(Label(_("Starting biogui…"), "title"))
    call_after_first_paint(splash, lambda: QApplication.exit(0))
    QTimer.singleShot(0, splash.show)
    QApplication.exec()
    QTimer.singleShot(0, lambda: splash.deleteLater())  # The closure keeps the window alive until then.
