"""Measures GUI thread stalls as the gaps between the timeouts of a 2 ms timer."""

import time
from collections.abc import Callable
from itertools import pairwise

from PySide6.QtCore import QEventLoop, Qt, QTimer


def measure_gaps_until(is_done: Callable[[], object], action: Callable[[], object] = lambda: None) -> list[float]:
    """Call `action`, run the event loop until `is_done()`, and return the gaps in seconds."""
    timestamps, loop, timer = (
        [time.perf_counter()],
        QEventLoop(),
        QTimer(interval=2, timerType=Qt.TimerType.PreciseTimer),
    )

    def record_timestamp() -> None:
        timestamps.append(time.perf_counter())
        if is_done():
            loop.quit()

    timer.timeout.connect(record_timestamp)
    action()
    timer.start()
    loop.exec()
    timer.stop()
    return [later - earlier for earlier, later in pairwise(timestamps)]


def measure_gaps_for(seconds: float, action: Callable[[], object] = lambda: None) -> list[float]:
    end = time.perf_counter() + seconds
    return measure_gaps_until(lambda: time.perf_counter() > end, action)
