"""Detection of blocked, black, frozen and lost sources. The caller supplies timestamps; no thread is used."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from biogui.formats.images import Image
from biogui.messages import _

SourceState = Literal["opening", "live", "waiting", "blocked", "black", "frozen", "lost"]

_BLACK_LEVEL = 20  # Video black is 16, and a covered sensor adds some noise.
_UNLIT_BRIGHTNESS_RATIO = 0.6  # Exposure control never dims this much from one frame to the next.


@dataclass(frozen=True)
class SourceStatus:
    state: SourceState
    message: str = ""
    """Plain text for the operator. Empty when live."""

    @property
    def faulty(self) -> bool:
        return self.state not in ("opening", "live", "waiting")


@dataclass(frozen=True)
class Timeouts:
    """All values are in seconds."""

    open_timeout: float = 15.0
    """Windows can take 12 s to open a working camera."""
    frame_timeout: float = 2.0
    """Time without a fresh frame before a fault is reported. The source is reopened at three times this."""
    initial_retry_delay: float = 0.5
    max_retry_delay: float = 5.0
    close_delay: float = 1.0
    """Time for which a source stays open after its last user, so that the next user need not reopen it."""


class Watchdog:
    def __init__(self, label: str, live: bool, timeouts: Timeouts, now: float) -> None:
        self._label, self._live, self._timeouts = label, live, timeouts
        self._status = SourceStatus("opening", _("Starting {label}…").format(label=label))
        self._pending_fault: SourceStatus | None = None
        self._last_progress_time = self._last_read_time = now
        self._previous_image: Image | None = None
        self._brightness = 0.0

    def record_open(self, now: float) -> None:
        self._last_progress_time, self._pending_fault = now, None

    def record_failure(self, message: str, now: float) -> None:
        """Report `message` through every retry, until a frame is accepted."""
        self._status, self._pending_fault = SourceStatus("lost", message), None
        self._last_progress_time = now

    def accept_frame(self, image: Image | None, now: float) -> bool:
        """Return True if `image`, read at `now`, may be displayed and captured."""
        self._last_read_time = now
        if image is None:
            message = _("Waiting for a new image from {label}.").format(label=self._label)
            self._status, self._last_progress_time = SourceStatus("waiting", message), now
            return False
        if self._live and not self._is_fresh_frame(image):
            if self._pending_fault and now - self._last_progress_time > self._timeouts.frame_timeout:
                self._status = self._pending_fault
            return False
        self._status, self._pending_fault, self._last_progress_time = SourceStatus("live"), None, now
        return True

    def clear_previous_image(self) -> None:
        self._previous_image = None

    def should_reopen(self, now: float) -> bool:
        return now - self._last_progress_time > 3 * self._timeouts.frame_timeout

    def get_status(self, now: float) -> SourceStatus:
        """Return the status at `now`. Called from other threads, so it also detects a blocked reader."""
        status = self._status
        timeout = self._timeouts.open_timeout if status.state == "opening" else self._timeouts.frame_timeout
        if status.faulty or now - max(self._last_read_time, self._last_progress_time) <= timeout:
            return status
        return SourceStatus(
            "blocked", _("{label} does not answer. It may be in use by another program.").format(label=self._label)
        )

    def _is_fresh_frame(self, image: Image) -> bool:
        subsampled = image[::8, ::8]
        brightness, previous_brightness = float(subsampled.mean()), self._brightness
        self._brightness = brightness
        if np.count_nonzero(subsampled > _BLACK_LEVEL) < subsampled.size / 200:
            self._pending_fault = SourceStatus(
                "black", _("{label} shows only black. It may be in use or covered.").format(label=self._label)
            )
            return False
        is_gray = subsampled.ndim == 2 or int(np.ptp(subsampled, axis=2).max()) <= 2
        # An infrared camera illuminates every other frame.
        if is_gray and brightness < _UNLIT_BRIGHTNESS_RATIO * previous_brightness:
            return False
        previous, self._previous_image = self._previous_image, image
        # A sensor's noise changes some pixel in every frame. The subsample decides most cases cheaply.
        if previous is not None and np.array_equal(subsampled, previous[::8, ::8]) and np.array_equal(image, previous):
            self._pending_fault = SourceStatus(
                "frozen", _("The picture from {label} has frozen. Check its cable.").format(label=self._label)
            )
            return False
        return True
