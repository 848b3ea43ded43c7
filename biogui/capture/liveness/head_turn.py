"""The liveness check: prompts, timeouts and the choice of samples, for a sequence of frames."""

import math
import secrets
from collections.abc import Mapping
from dataclasses import dataclass, replace

from biogui.capture.frame_selector import MAX_TRIES, MIN_USABLE_QUALITY, describe_failure, shows_multiple_subjects
from biogui.capture.liveness import SubjectChangeDetector
from biogui.capture.liveness.track import SAMPLE_INTERVAL, HeadTrack
from biogui.capture.prompts import TurnPrompt
from biogui.capture.selection import Selection, SkipReason
from biogui.formats.images import Image
from biogui.messages import Message
from biogui.traits import AcquisitionFailure, FailureCode, Hint, Sample, Trait
from biogui.traits.provenance import Liveness, LivenessFailure, Origin, Provenance
from biogui.traits.quality import FAIR_QUALITY, GOOD_QUALITY

type TurnOrder = tuple[TurnPrompt, TurnPrompt]


MIN_POSE_MEASURE = 0.9
"""The quality measure "pose" from which a face counts as frontal."""

# Design choices, in seconds.
_EXTRACTION_INTERVAL = 0.1
_HOLD_SECONDS_GOOD, _HOLD_SECONDS_FAIR = 0.5, 1.5
_EAR_WAIT_FOUND, _EAR_WAIT_MISSING = 0.25, 0.8  # After the head stops, with and without a good ear sample.
_MAX_FRAME_GAP, _MULTIPLE_SUBJECTS_HOLDOFF = 1.0, 0.7
_TRIES_PER_SIDE = 2
_REVERSAL_YAW = 15
_AHEAD_PROGRESS = 0.2


def choose_turn_order() -> TurnOrder:
    """Return the two sides in an unpredictable order."""
    return secrets.choice([(TurnPrompt.LEFT, TurnPrompt.RIGHT), (TurnPrompt.RIGHT, TurnPrompt.LEFT)])


@dataclass(frozen=True)
class TurnState:
    face: Selection
    ear: Selection
    prompt: TurnPrompt | None = TurnPrompt.AHEAD
    """None once the check has finished."""
    current_face: Sample | None = None
    """The face in a recent frame, while `prompt` is AHEAD."""

    @property
    def has_passed(self) -> bool:
        return bool(self.face.samples) and self.face.liveness_failure is None


class HeadTurnCheck:
    """Follows one head from ahead to each side in `order`, or in either order if that is None.

    `extractors` holds the face and, if ears are to be captured, the ear. The caller supplies timestamps. The face must
    appear within `MAX_TRIES` times `try_timeout`, and each side within `_TRIES_PER_SIDE` times it. A failed check still
    returns the face samples of its track, marked as failed, so that an operator can confirm presence.
    """

    def __init__(
        self,
        extractors: Mapping[str, Trait],
        order: TurnOrder | None,
        detect_subject_change: SubjectChangeDetector,
        origin: Origin = Origin.CAMERA,
        sample_count: int = 1,
        try_timeout: float = 5.0,
    ) -> None:
        self._extractors, self._order, self._origin = extractors, order, origin
        self._detect_subject_change = detect_subject_change
        self._sample_count, self._try_timeout = sample_count, try_timeout
        self.state = TurnState(Selection("looking"), Selection("looking"))
        self._track: HeadTrack | None = None
        self._prompts: list[TurnPrompt] = []  # The sides that remain; empty while looking ahead.
        self._hint: Message | str = ""
        self._current_face: Sample | None = None
        self._last_frame_time = self._extraction_time = self._multiple_subjects_time = -math.inf
        self._ahead_seconds = self._side_seconds = 0.0
        self._not_found = Message(FailureCode.NOT_FOUND, {"trait": "face"})

    def add_frame(self, image: Image, time: float) -> TurnState:
        """Process the frame taken at `time`. A finished state no longer changes."""
        if self.state.prompt is None:
            return self.state
        interval, self._last_frame_time = time - self._last_frame_time, time
        is_gap = interval > _MAX_FRAME_GAP
        if self._track and (is_gap or not self._track.add_frame(image, time)):
            if any(side.peak_yaw for side in self._track.sides.values()) and self._prompts:
                return self.finish_check(LivenessFailure.TRACK_LOST)
            self._discard_track()
        if self._track and not self._prompts and not self._track.shows_face:
            if self._order is None and self.has_usable_face and self._is_frontal(self._track.reference):
                self._start_turn()  # A recording does not wait for the prompt.
            else:
                self._discard_track()
        if self._track and self._prompts:
            self._side_seconds += interval
            self._follow_turn(self._track, image, time)
        else:
            self._ahead_seconds += 0 if is_gap or self._is_paused(time) else interval
            self._look_ahead(image, time)
        if self.state.prompt is not None:
            self.state = self._build_running_state(time)
        return self.state

    def finish_check(self, failure: LivenessFailure = LivenessFailure.NO_TURN) -> TurnState:
        """End the check now. It passes if both sides are proven, and otherwise fails with `failure`."""
        if self.state.prompt is None:
            return self.state
        track, provenance = self._track, Provenance(self._origin, Liveness.PASSED)
        if track is None or not self.has_usable_face:
            reason = Message(SkipReason.POOR_QUALITY, {"hint": self._hint}) if track else self._not_found
            self.state = TurnState(Selection("skipped", reason), self._select_samples("ear", [], provenance), None)
            return self.state
        faces = track.list_samples("face")[: self._sample_count]
        if not all(side.is_proven for side in track.sides.values()):
            if failure is LivenessFailure.NO_TURN and (
                track.lacks_depth or any(side.lacks_depth for side in track.sides.values())
            ):
                failure = LivenessFailure.NO_DEPTH
            provenance = Provenance(self._origin, Liveness.FAILED, failure)
        elif self._has_subject_changed(track, faces):
            provenance = Provenance(self._origin, Liveness.FAILED, LivenessFailure.TRACK_LOST)
        ears = [ear for side in ("left", "right") for ear in track.list_samples("ear", side)[: self._ears_per_side]]
        self.state = TurnState(
            self._select_samples("face", faces, provenance), self._select_samples("ear", ears, provenance), None
        )
        self._track = self._current_face = None
        return self.state

    @property
    def _ears_per_side(self) -> int:
        return math.ceil(self._sample_count / 2)

    @property
    def has_proven_side(self) -> bool:
        return self._track is not None and any(side.is_proven for side in self._track.sides.values())

    @property
    def has_usable_face(self) -> bool:
        return self._track is not None and self._track.list_samples("face")[0].quality.score >= MIN_USABLE_QUALITY

    def _has_subject_changed(self, track: HeadTrack, faces: list[Sample]) -> bool:
        """Compare each of `faces` with the face between the two sides, by the face matcher."""
        later_face = track.return_image is not None and self._extractors["face"].extract_sample(track.return_image)
        return (
            isinstance(later_face, Sample)
            and later_face.quality.score >= GOOD_QUALITY
            and any(self._detect_subject_change([face], [later_face]) for face in faces)
        )

    def _is_frontal(self, face: Sample) -> bool:
        """After `_HOLD_SECONDS_FAIR`, accept any pose: the detector's yaw is biased for some faces."""
        return face.quality.measures["pose"] >= MIN_POSE_MEASURE or self._ahead_seconds > _HOLD_SECONDS_FAIR

    def _is_paused(self, time: float) -> bool:
        return time - self._multiple_subjects_time <= _MULTIPLE_SUBJECTS_HOLDOFF

    def _discard_track(self) -> None:
        self._track, self._prompts = None, []

    def _start_turn(self) -> None:
        self._prompts, self._current_face = list(self._order or (TurnPrompt.LEFT, TurnPrompt.RIGHT)), None

    def _extract_sample(self, trait: str, image: Image, time: float) -> Sample | AcquisitionFailure | None:
        """Return None within `_EXTRACTION_INTERVAL` of the last extraction. A second subject discards the track."""
        if time - self._extraction_time < _EXTRACTION_INTERVAL * 0.9 or trait not in self._extractors:
            return None
        self._extraction_time = time
        result = self._extractors[trait].extract_sample(image)
        if shows_multiple_subjects(result):
            self._multiple_subjects_time, self._side_seconds = time, 0
            self._discard_track()
        return result

    def _look_ahead(self, image: Image, time: float) -> None:
        result = self._extract_sample("face", image, time)
        if isinstance(result, AcquisitionFailure):
            self._hint, self._not_found, self._current_face = describe_failure(result), result.message, None
        elif result and not self._is_paused(time):
            self._hint = Message(result.quality.hint_code) if result.quality.hint_code else ""
            self._current_face = result
            if self._track and self._is_frontal(self._track.reference) and not self._is_outdated(self._track, result):
                self._track.add_sample(result, time)
            else:
                self._track = HeadTrack(image, result, time)
            if self._get_hold_fraction(time) >= 1:
                self._start_turn()
                return
        if self._ahead_seconds >= MAX_TRIES * self._try_timeout:
            self.finish_check()

    @staticmethod
    def _is_outdated(track: HeadTrack, face: Sample) -> bool:
        """Return True if `face` would be a much better reference than the track's."""
        return track.reference.quality.score < FAIR_QUALITY and face.quality.score >= GOOD_QUALITY

    def _get_hold_fraction(self, time: float) -> float:
        """Return the elapsed fraction of the time for looking ahead, which is longer for a poorer face."""
        if self._track is None or not self.has_usable_face or time == self._track.start_time:
            return 0
        score = self._track.list_samples("face")[0].quality.score
        good_hold = max(_HOLD_SECONDS_GOOD, SAMPLE_INTERVAL * (self._sample_count - 0.5))
        hold = good_hold if score >= GOOD_QUALITY else _HOLD_SECONDS_FAIR
        hold = hold if score >= FAIR_QUALITY else self._try_timeout
        return min(1, (time - self._track.start_time) / hold)

    def _follow_turn(self, track: HeadTrack, image: Image, time: float) -> None:
        proven = [prompt for prompt in self._prompts if track.sides[prompt.direction].is_proven]
        if proven and proven[0] is not self._prompts[0]:
            if self._order:
                self.finish_check(LivenessFailure.WRONG_ORDER)
                return
            self._prompts.reverse()
        if track.shows_ear and isinstance(ear := self._extract_sample("ear", image, time), Sample):
            track.add_sample(ear, time)
        if self._track is None:
            return
        if proven and self._is_side_complete(track, self._prompts[0], time):
            self._prompts, self._side_seconds = self._prompts[1:], 0
            if not self._prompts:
                self.finish_check()
        elif not proven and self._side_seconds >= _TRIES_PER_SIDE * self._try_timeout:
            self.finish_check()

    def _is_side_complete(self, track: HeadTrack, prompt: TurnPrompt, time: float) -> bool:
        """Return True once the proven side of `prompt` cannot be expected to give a better ear."""
        peak_yaw = track.sides[prompt.direction].peak_yaw
        if "ear" not in self._extractors or track.observation.yaw * prompt.direction < peak_yaw - _REVERSAL_YAW:
            return True
        ears = track.list_samples("ear", "right" if prompt.direction > 0 else "left")
        is_found = self._order and ears and ears[0].quality.score >= GOOD_QUALITY  # Only when prompted.
        return time - track.peak_time >= (_EAR_WAIT_FOUND if is_found else _EAR_WAIT_MISSING)

    def _build_running_state(self, time: float) -> TurnState:
        if self._is_paused(time):
            paused = Selection("looking", Message(Hint.ONE_PERSON_AT_A_TIME), paused=True)
            return TurnState(paused, paused)
        if not (self._track and self._prompts):
            progress = _AHEAD_PROGRESS * self._get_hold_fraction(time)
            face = Selection("holding" if self._track else "looking", self._hint, progress)
            return TurnState(face, Selection("looking"), current_face=self._current_face)
        progress = (
            _AHEAD_PROGRESS + (1 - _AHEAD_PROGRESS) * sum(side.progress for side in self._track.sides.values()) / 2
        )
        face = Selection("holding", Message(self._prompts[0]), progress)
        return TurnState(face, Selection("looking", progress=progress), self._prompts[0])

    @staticmethod
    def _select_samples(trait: str, samples: list[Sample], provenance: Provenance) -> Selection:
        usable = [replace(sample, provenance=provenance) for sample in samples]
        usable = [sample for sample in usable if sample.quality.score >= MIN_USABLE_QUALITY]
        if not usable:
            return Selection("skipped", Message(FailureCode.NOT_FOUND, {"trait": trait}))
        selection = Selection.from_samples(usable)
        return replace(selection, flagged=selection.samples[0].quality.score < FAIR_QUALITY)
