"""Shares one reader per frame source among its consumers."""

import threading
from time import monotonic
from weakref import WeakSet

from biogui.capture.capture_thread import CaptureThread
from biogui.capture.feed import Feed
from biogui.capture.reader import SourceReader
from biogui.capture.source import FrameSource
from biogui.capture.watchdog import Timeouts


class SourceManager:
    """Keeps one reader per `FrameSource.key`, so that no device is opened twice."""

    def __init__(self, timeouts: Timeouts | None = None) -> None:
        self._timeouts = timeouts or Timeouts()
        self._readers: dict[str, SourceReader] = {}
        self._threads: WeakSet[CaptureThread] = WeakSet()  # Weak, because a finished thread holds samples.
        self._lock = threading.Lock()
        self._is_shut_down = False

    def open_feed(self, source: FrameSource) -> Feed:
        """Return a feed without blocking; faults appear in `Feed.status`. macOS requires the main thread."""
        source.request_permission()
        with self._lock:
            if self._is_shut_down:
                raise RuntimeError("open_feed was called after shut_down.")
            if source.key not in self._readers:
                self._readers[source.key] = SourceReader(source, self._timeouts)
            return Feed(self._readers[source.key])

    def start_thread(self, thread: CaptureThread) -> None:
        """Start `thread`, which `shut_down` stops."""
        with self._lock:
            self._threads.add(thread)
            thread.start()

    def shut_down(self, timeout: float = 2.0) -> bool:
        """Close every source. Return False if a daemon thread is still blocked after `timeout` seconds."""
        deadline = monotonic() + timeout
        with self._lock:
            self._is_shut_down = True
        for reader in self._readers.values():
            reader.request_stop()
        for thread in self._threads:
            thread.request_stop()
        for thread in self._threads:
            thread.join(max(0, deadline - monotonic()))
        blocked_readers = [reader for reader in self._readers.values() if not reader.join_thread(deadline)]
        return not blocked_readers and not any(map(CaptureThread.is_alive, self._threads))
