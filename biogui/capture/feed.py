"""One consumer's access to a shared frame source."""

from time import monotonic

from biogui.capture.reader import SourceReader
from biogui.capture.source import Frame, FrameSource
from biogui.capture.watchdog import SourceStatus


class Feed:
    """One consumer's handle on a source. It returns only frames requested after its creation or last restart.

    All methods are thread-safe, and only `wait_for_frame` blocks.
    """

    def __init__(self, reader: SourceReader) -> None:
        self._reader = reader
        self._start_time = monotonic()
        self._released = False
        reader.add_user()

    @property
    def source(self) -> FrameSource:
        return self._reader.source

    @property
    def status(self) -> SourceStatus:
        """The source's status. A faulty source is reopened periodically until the feed is released."""
        return self._reader.status

    def get_latest_frame(self, after: Frame | None = None) -> Frame | None:
        """Return the newest frame, or None if it is not newer than `after` or the source is not live."""
        frame = self._reader.frame
        if self._released or frame is None or frame.time <= self._start_time:
            return None
        return frame if after is None or frame.number > after.number else None

    def wait_for_frame(self, after: Frame | None = None, timeout: float = 0.5) -> Frame | None:
        """Like `get_latest_frame`, but block for up to `timeout` seconds or until `release_source`."""
        with self._reader.condition:
            self._reader.condition.wait_for(lambda: self._released or self.get_latest_frame(after), timeout)
            return self.get_latest_frame(after)

    def restart_stream(self, rewind: bool = False) -> None:
        """Discard all earlier frames. With `rewind`, also restart a video or directory from its beginning."""
        with self._reader.condition:
            self._reader.enqueue_action(self.source.rewind_stream if rewind else self.source.discard_frame)
            self._start_time = monotonic()

    def release_source(self) -> None:
        """Release this feed. The source closes `Timeouts.close_delay` after its last release. Idempotent."""
        with self._reader.condition:
            if not self._released:
                self._released = True
                self._reader.remove_user()
