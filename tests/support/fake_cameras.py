"""Cameras that show given images, or a subject who follows the prompts of the liveness check."""

from contextlib import ExitStack, contextmanager
from unittest.mock import patch

import numpy as np

from biogui.capture import FrameSource, SourceError, extraction_thread, frame_selector
from biogui.capture.liveness import head_turn, track

EMPTY_FRAME = np.tile(np.linspace(150, 220, 640).astype(np.uint8)[None, :, None], (480, 1, 3))
_STEP_DEGREES, _MAX_DEGREES = 15, 90
_FRAMES_PER_VIEW = 3  # Two frames of the previous view can still be on their way to the check.


class FakeCamera(FrameSource):
    """Shows `image`, or `render_view(yaw)` if that is set. The yaw advances with processed frames, never with time."""

    live, interval = True, 0.015

    def __init__(self, key, render_view=None):
        self.key = self.label = key
        self.image, self.render_view, self.fault = EMPTY_FRAME, render_view, None
        self.follows_prompts = True
        self.yaw = self._frame_count = self._processed_count = 0
        self._view = None, None, None

    def read(self):
        if self.fault == "lost":
            raise SourceError("The camera is unplugged.")
        self._frame_count += self.fault != "frozen"
        image = np.zeros_like(EMPTY_FRAME) if self.fault == "black" else self._get_view()
        return np.roll(image, self._frame_count % 5, 1)

    def discard_frame(self):
        self.yaw = 0

    rewind_stream = discard_frame

    def notify_prompt(self, prompt):
        self._processed_count += 1
        if prompt is None or not prompt.direction:
            self.yaw = 0
        elif self.follows_prompts and self._processed_count >= _FRAMES_PER_VIEW:
            self.yaw = int(np.clip(self.yaw + _STEP_DEGREES * prompt.direction, -_MAX_DEGREES, _MAX_DEGREES))
            self._processed_count = 0

    def _get_view(self):
        render_view, yaw = self.render_view, self.yaw
        if render_view and self._view[:2] != (render_view, yaw):
            self._view = render_view, yaw, render_view(yaw)
        return self._view[2] if render_view else self.image


@contextmanager
def shorten_delays():
    """Reduce the hold times to two frames, and disable the timeouts that depend on machine speed."""
    common = {
        "_HOLD_SECONDS_GOOD": 1e-3,
        "_HOLD_SECONDS_FAIR": 1e-3,
        "_MAX_FRAME_GAP": 60,
        "_MULTIPLE_SUBJECTS_HOLDOFF": 0,
    }
    changes = {
        frame_selector: common | {"_MAX_DETECTION_GAP": 60},
        extraction_thread: {"_EXTRACTION_INTERVAL": 0},
        head_turn: common
        | {"_EXTRACTION_INTERVAL": 0, "SAMPLE_INTERVAL": 1e-3, "_EAR_WAIT_FOUND": 0, "_EAR_WAIT_MISSING": 20},
        track: {"SAMPLE_INTERVAL": 1e-3},
    }
    with ExitStack() as stack:
        for module, values in changes.items():
            stack.enter_context(patch.multiple(module, **values))
        yield
