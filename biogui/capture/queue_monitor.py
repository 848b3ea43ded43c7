"""Continuous capture of a queue: one head turn after another, with no operator action between them."""

import math
from collections import deque
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass

from biogui.capture.capture_thread import CaptureThread
from biogui.capture.feed import Feed
from biogui.capture.guide import GUIDED_TRAITS
from biogui.capture.liveness import SubjectChangeDetector
from biogui.capture.liveness.head_turn import MIN_POSE_MEASURE, HeadTurnCheck, TurnOrder, choose_turn_order
from biogui.capture.prompts import TurnPrompt
from biogui.capture.source import Frame
from biogui.formats.images import Image
from biogui.traits import Sample
from biogui.traits.provenance import LivenessFailure
from biogui.traits.quality import GOOD_QUALITY

_SAMPLE_COUNT = 1
_RESTART_INTERVAL = 0.5
"""While no head is tracked, the check is replaced this often, so that waiting uses up none of its timeouts."""
_CONTINUITY_INTERVAL = 0.3


@dataclass(frozen=True, eq=False)
class Visit:
    """One finished head turn. Only a passed one has samples, so nobody else can be searched."""

    samples: tuple[Sample, ...] = ()
    failure: LivenessFailure | None = None


class QueueMonitor:
    """Captures `traits`, the face and optionally the ear, inside the guide. The caller supplies timestamps.

    `choose_order` returns the order of the sides for each check, or None to accept either.
    """

    def __init__(
        self,
        traits: Collection[str],
        choose_order: Callable[[], TurnOrder | None],
        detect_subject_change: SubjectChangeDetector,
    ) -> None:
        self._extractors = {trait: GUIDED_TRAITS[trait] for trait in traits}
        self._choose_order, self._detect_subject_change = choose_order, detect_subject_change
        self.last_visit: Visit | None = None
        """The last passed visit, until another person's face appears."""
        self._continuity_time = self._restart_time = -math.inf
        self._tracked_face: Sample | None = None
        self._check: HeadTurnCheck
        self._restart_check(-math.inf)
        self.state = self._check.state

    def add_frame(self, image: Image, time: float) -> Visit | None:
        """Process the frame taken at `time`, and return the visit that it completes, if any."""
        was_turning = self.state.prompt is not TurnPrompt.AHEAD
        state = self._check.add_frame(image, time)
        if state.prompt is None:
            self._restart_check(time)
            self.state = self._check.state
            if state.has_passed:
                self.last_visit = Visit((*state.face.samples, *state.ear.samples))
                return self.last_visit
            failure = state.face.liveness_failure
            return Visit(failure=failure) if was_turning and failure else None
        self.state = state
        if state.current_face:
            self._tracked_face = state.current_face
            self._check_continuity(state.current_face, time)
        elif state.prompt is not TurnPrompt.AHEAD and self._is_track_stale(image, time):
            self._restart_check(time)
            self.state, self.last_visit = self._check.state, None
        is_idle = state.face.state == "looking" and not state.face.paused
        if is_idle and time - self._restart_time >= _RESTART_INTERVAL:
            self._restart_check(time)
        return None

    def _restart_check(self, time: float) -> None:
        self._restart_time, self._tracked_face = time, None
        self._check = HeadTurnCheck(
            self._extractors, self._choose_order(), self._detect_subject_change, sample_count=_SAMPLE_COUNT
        )

    def _is_track_stale(self, image: Image, time: float) -> bool:
        """Return whether another person faces the camera. A track can outlast its subject, on the background."""
        if self._tracked_face is None or time - self._continuity_time < _CONTINUITY_INTERVAL:
            return False
        if self._check.has_proven_side:  # A profile is sometimes detected as a frontal face, which matches nobody.
            return False
        self._continuity_time = time
        face = self._extractors["face"].extract_sample(image)
        return isinstance(face, Sample) and self._shows_another_person(face, [self._tracked_face])

    def _check_continuity(self, face: Sample, time: float) -> None:
        if self.last_visit and time - self._continuity_time >= _CONTINUITY_INTERVAL:
            self._continuity_time = time
            if self._shows_another_person(face, self.last_visit.samples):
                self.last_visit = None

    def _shows_another_person(self, face: Sample, samples: Sequence[Sample]) -> bool:
        """Only a good frontal `face` counts, since any other may fail to match its owner."""
        is_reliable = face.quality.score >= GOOD_QUALITY and face.quality.measures["pose"] >= MIN_POSE_MEASURE
        return is_reliable and self._detect_subject_change(samples, [face])


class QueueThread(CaptureThread):
    """Runs a `QueueMonitor` on `feed` until it is stopped, and appends each visit to `visits`."""

    def __init__(self, feed: Feed, traits: Collection[str], detect_subject_change: SubjectChangeDetector) -> None:
        super().__init__(feed, ["face"])
        choose_order = (lambda: None) if feed.source.is_recording else choose_turn_order
        self.monitor = QueueMonitor(traits, choose_order, detect_subject_change)
        self.visits: deque[Visit] = deque()
        self.enabled = True

    def _process_frame(self, frame: Frame) -> None:
        if visit := self.monitor.add_frame(frame.image, frame.time):
            self.visits.append(visit)
        self._feed.source.notify_prompt(self.monitor.state.prompt)
