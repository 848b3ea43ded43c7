"""Prints, as JSON, the wall-clock times at which the first window and the main window were painted.

With arguments it runs biogui, and otherwise it shows a bare QLabel. Any window but a splash counts as the main one.
"""

import json
import os
import sys
import time

from PySide6.QtCore import QEvent, QObject, Qt, QTimer
from PySide6.QtWidgets import QApplication, QLabel

paint_times: dict[str, float] = {}


def record_paint(is_splash: bool) -> None:
    paint_times.setdefault("first", time.time())
    if not is_splash:
        print(json.dumps(paint_times | {"main": time.time()}), flush=True)
        os._exit(0)


class PaintFilter(QObject):
    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.Paint:
            QApplication.instance().removeEventFilter(self)
            is_splash = watched.window().windowType() == Qt.WindowType.SplashScreen
            QTimer.singleShot(0, lambda: record_paint(is_splash))  # So that the whole window is painted first.
        return False


def run_with_filter(run=QApplication.exec) -> None:
    application = QApplication.instance()
    application.installEventFilter(PaintFilter(application))
    run()


if sys.argv[1:]:
    from biogui.cli import main

    QApplication.exec = run_with_filter
    main()
else:
    application = QApplication([])
    (label := QLabel("biogui")).show()
    run_with_filter()
