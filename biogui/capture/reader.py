"""The thread that reads one source into a newest-frame slot."""

import logging
import math
import threading
from collections.abc import Callable
from time import monotonic

from biogui.capture.source import Frame, FrameSource
from biogui.capture.watchdog import SourceStatus, Timeouts, Watchdog
from biogui.errors import BioguiError
from biogui.formats.images import Image
from biogui.messages import _

_log = logging.getLogger(__name__)


class SourceReader:
    """Reads while it has users. A blocked driver call is never abandoned, because a device opened twice freezes."""

    def __init__(self, source: FrameSource, timeouts: Timeouts) -> None:
        self.source, self._timeouts = source, timeouts
        self.condition = threading.Condition()
        self._watchdog = Watchdog(source.label, source.live, timeouts, monotonic())
        self._thread: threading.Thread | None = None
        self._frame: Frame | None = None
        self._pending_actions: list[Callable[[], None]] = []
        self._user_count = self._frame_count = 0
        self._close_time = 0.0

    @property
    def status(self) -> SourceStatus:
        return self._watchdog.get_status(monotonic())

    @property
    def frame(self) -> Frame | None:
        return self._frame if self.status.state == "live" else None

    def add_user(self) -> None:
        with self.condition:
            self._user_count += 1
            self._close_time = math.inf
            if self._thread is None:
                self._watchdog = Watchdog(self.source.label, self.source.live, self._timeouts, monotonic())
                # A daemon thread, so that a blocked driver call cannot prevent exit.
                self._thread = threading.Thread(
                    target=self._run_read_loop, name=f"reader of {self.source.label}", daemon=True
                )
                self._thread.start()

    def remove_user(self) -> None:
        with self.condition:
            self._user_count -= 1
            if not self._user_count:
                self.enqueue_action(self.source.discard_frame)
                self._close_time = min(self._close_time, monotonic() + self._timeouts.close_delay)
            self.condition.notify_all()

    def enqueue_action(self, action: Callable[[], None]) -> None:
        """Run `action`, a method of the source, on the reader thread before the next read."""
        with self.condition:
            if action not in self._pending_actions:
                self._pending_actions.append(action)

    def request_stop(self) -> None:
        with self.condition:
            self._close_time = 0
            self.condition.notify_all()

    def join_thread(self, deadline: float) -> bool:
        if (thread := self._thread) is None:
            return True
        thread.join(max(0, deadline - monotonic()))
        return not thread.is_alive()

    def _run_read_loop(self) -> None:
        retry_delay = self._timeouts.initial_retry_delay
        while True:
            with self.condition:
                self._frame = None
                if monotonic() >= self._close_time:
                    self._thread = None
                    self._watchdog.clear_previous_image()
                    return
            previous_frame_count = self._frame_count
            try:
                self._stream_frames()
            except BioguiError as error:
                self._watchdog.record_failure(str(error), monotonic())
            except Exception as error:  # noqa: BLE001 - logged and reported; the thread must keep retrying.
                _log.exception("Reading %s failed", self.source.label)
                self._watchdog.record_failure(
                    _("{label} failed: {error}").format(label=self.source.label, error=error), monotonic()
                )
            # A failing camera may give one frame each time that it is opened.
            if self._frame_count > previous_frame_count + 1:
                retry_delay = self._timeouts.initial_retry_delay
            self._sleep_until(monotonic() + retry_delay)
            retry_delay = min(2 * retry_delay, self._timeouts.max_retry_delay)

    def _stream_frames(self) -> None:
        try:
            self.source.open()
            due_time = monotonic()
            self._watchdog.record_open(due_time)
            while self._sleep_until(due_time):
                with self.condition:
                    request_time, actions, self._pending_actions = monotonic(), self._pending_actions, []
                for action in actions:
                    action()
                image = self.source.read()
                now = monotonic()
                self._publish_frame(image if self._watchdog.accept_frame(image, now) else None, request_time)
                if self._watchdog.should_reopen(now):
                    return
                due_time = max(due_time + self.source.interval, now)
        finally:
            self.source.close()

    def _publish_frame(self, image: Image | None, request_time: float) -> None:
        with self.condition:
            if image is not None:
                self._frame_count += 1
                shared = image.view()
                shared.flags.writeable = False
                self._frame = Frame(shared, self._frame_count, request_time)
                self.condition.notify_all()
            elif self.status.state != "live":
                self._frame = None

    def _sleep_until(self, due_time: float) -> bool:
        """Sleep until `due_time`. Return False as soon as the source is to be closed."""
        with self.condition:
            while (remaining_seconds := min(due_time, self._close_time) - monotonic()) > 0:
                self.condition.wait(remaining_seconds)
            return monotonic() < self._close_time
