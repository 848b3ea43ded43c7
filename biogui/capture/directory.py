"""A directory of images as a frame source, such as the output directory of a scanner's software."""

import time
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from biogui.capture.source import FrameSource, SourceError
from biogui.formats.images import SUFFIXES, Image, UnreadableImageError, list_visible_entries, read_image
from biogui.messages import _

_FileSignature = tuple[int, int]
_SCAN_INTERVAL = 0.25


class DirectorySource(FrameSource):
    """Yields each image for `display_seconds`, and then waits for new files.

    A created or overwritten file is queued once its size and modification time are stable. That discards the files
    that existed at the start, which show earlier subjects. Only `rewind_stream` repeats an image.
    """

    yields_stills = True
    interval = 1 / 15

    def __init__(
        self, directory: Path, display_seconds: float = 2.5, clock: Callable[[], float] = time.monotonic
    ) -> None:
        self._directory = directory.resolve()
        self.key, self.label = str(self._directory), self._directory.name
        self._display_seconds, self._clock = display_seconds, clock
        self._known_files: dict[Path, _FileSignature] | None = None
        self._last_scan: dict[Path, _FileSignature] = {}
        self._initial_queue: deque[Path] = deque()
        self._new_queue: deque[Path] = deque()
        self._current_image: Image | None = None
        self._next_scan_time = self._next_image_time = 0.0

    def open(self) -> None:
        """Ignore files written while the source was closed: they may show the previous subject."""
        if self._known_files is not None:
            self._scan_directory()
            if self._last_scan != self._known_files or self._new_queue:
                self._known_files = dict(self._last_scan)
                self._initial_queue.clear()
                self._new_queue.clear()

    def read(self) -> Image | None:
        now = self._clock()
        if self._known_files is None or now >= self._next_scan_time:
            self._scan_directory()
            self._next_scan_time = now + _SCAN_INTERVAL
        if self._current_image is None or now >= self._next_image_time:
            self._current_image, self._next_image_time = None, now + self._display_seconds
            while self._current_image is None and (queue := self._new_queue or self._initial_queue):
                with suppress(UnreadableImageError):  # A partial file is queued again when it changes.
                    self._current_image = read_image(queue.popleft())
        return self._current_image

    def discard_frame(self) -> None:
        self._current_image = None

    def close(self) -> None:
        self.discard_frame()

    def rewind_stream(self) -> None:
        self._known_files = self._current_image = None
        self._new_queue.clear()

    def _scan_directory(self) -> None:
        if not self._directory.is_dir():
            raise SourceError(_("The folder {label} is no longer there.").format(label=self.label))
        signatures = {}
        for path in list_visible_entries(self._directory):
            if path.suffix.lower() in SUFFIXES and path.is_file():
                with suppress(FileNotFoundError):
                    file_status = path.stat()
                    signatures[path] = file_status.st_mtime_ns, file_status.st_size
        if self._known_files is None:
            self._known_files, self._initial_queue = dict(signatures), deque(signatures)
        for path, signature in signatures.items():
            if signature != self._known_files.get(path) and signature == self._last_scan.get(path):
                self._known_files[path] = signature
                if self._initial_queue:
                    self._initial_queue.clear()
                    self._current_image = None
                if path not in self._new_queue:
                    self._new_queue.append(path)
        self._last_scan = signatures
