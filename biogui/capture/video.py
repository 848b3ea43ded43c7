"""A video file as a frame source."""

from collections.abc import Generator
from pathlib import Path

import cv2

from biogui.capture.source import FrameSource, SourceError
from biogui.formats.images import MAX_SIDE, Image, shrink_image
from biogui.messages import _

SUFFIXES = (".mp4", ".m4v", ".mov", ".avi", ".mkv", ".webm", ".mpg", ".mpeg", ".wmv", ".mjpg", ".mjpeg", ".ogv", ".mts")
_DEFAULT_FRAME_RATE = 30
_MAX_PLAUSIBLE_FRAME_COUNT = 10**7  # A stream without an index may state any count.


def _get_frame_interval(capture: cv2.VideoCapture) -> float:
    frame_rate = capture.get(cv2.CAP_PROP_FPS)
    return 1 / (frame_rate if 0.5 <= frame_rate <= 240 else _DEFAULT_FRAME_RATE)  # Some files state a clock rate.


def read_video_frames(path: Path, max_seconds: float, max_frame_rate: float) -> Generator[tuple[Image, float]]:
    """Yield each frame of `path` with its time, skipping frames above `max_frame_rate`.

    Raises `SourceError` if the file has no readable frame, or is longer than `max_seconds`.
    """
    capture = cv2.VideoCapture(str(path.resolve())) if path.is_file() else cv2.VideoCapture()
    try:
        interval, index = _get_frame_interval(capture), 0
        stride = max(1, round(1 / (interval * max_frame_rate)))
        stated_count = capture.get(cv2.CAP_PROP_FRAME_COUNT)
        while capture.grab():
            if max(index, stated_count if stated_count < _MAX_PLAUSIBLE_FRAME_COUNT else 0) * interval > max_seconds:
                raise SourceError(_("the video is longer than {seconds:g} seconds").format(seconds=max_seconds))
            if index % stride == 0 and (image := capture.retrieve()[1]) is not None:
                yield shrink_image(image, MAX_SIDE), index * interval
            index += 1
        if not index:
            raise SourceError(_("not a video that can be played") if path.is_file() else _("no such file"))
    finally:
        capture.release()


class VideoSource(FrameSource):
    """Plays at the file's own frame rate, in a loop."""

    is_recording = True

    def __init__(self, path: Path) -> None:
        self.key = str(path.resolve())  # FFmpeg would read a relative name with a colon in it as a protocol.
        self.label = path.name
        self._capture = cv2.VideoCapture()

    def open(self) -> None:
        if not Path(self.key).is_file():
            raise SourceError(_("The video {label} is no longer there.").format(label=self.label))
        self._capture.open(self.key)
        self.interval = _get_frame_interval(self._capture)

    def read(self) -> Image:
        success, image = self._capture.read()
        if not success:
            self.rewind_stream()
            success, image = self._capture.read()
        if not success:
            raise SourceError(_("{label} is not a video that can be played.").format(label=self.label))
        return shrink_image(image, MAX_SIDE)

    def rewind_stream(self) -> None:
        self.open()  # Not every format can seek.

    def close(self) -> None:
        self._capture.release()
