"""The thread that runs the liveness check on one feed."""

from collections.abc import Mapping

from biogui.capture.capture_thread import CaptureThread
from biogui.capture.feed import Feed
from biogui.capture.frame_selector import FORCED_CAPTURE_WINDOW
from biogui.capture.liveness import SubjectChangeDetector
from biogui.capture.liveness.head_turn import HeadTurnCheck, choose_turn_order
from biogui.capture.prompts import TurnPrompt
from biogui.capture.source import Frame
from biogui.traits import Trait


class HeadTurnThread(CaptureThread):
    """Captures the traits of `extractors`, the face and optionally the ear, from one track."""

    def __init__(
        self,
        feed: Feed,
        extractors: Mapping[str, Trait],
        detect_subject_change: SubjectChangeDetector,
        sample_count: int,
        try_timeout: float,
    ) -> None:
        super().__init__(feed, extractors)
        order = None if feed.source.is_recording else choose_turn_order()
        self._check = HeadTurnCheck(
            extractors, order, detect_subject_change, sample_count=sample_count, try_timeout=try_timeout
        )
        self.turn_prompt = TurnPrompt.AHEAD

    def _process_frame(self, frame: Frame) -> None:
        state = self._check.add_frame(frame.image, frame.time)
        if 0 <= frame.time - self._forced_time <= FORCED_CAPTURE_WINDOW and self._check.has_usable_face:
            state = self._check.finish_check()
        self._feed.source.notify_prompt(state.prompt)
        self.current_sample, self.turn_prompt = state.current_face, state.prompt
        self.selections = {trait: state.face if trait == "face" else state.ear for trait in self.selections}
