"""Selection of the best steady samples of one trait. The caller supplies timestamps; no thread is used."""

import math
from dataclasses import replace
from typing import Literal

import cv2
import numpy as np

from biogui.capture.selection import Selection, SkipReason
from biogui.formats.images import to_color
from biogui.messages import Message
from biogui.traits import AcquisitionFailure, Hint, Sample
from biogui.traits.quality import FAIR_QUALITY, GOOD_QUALITY

MIN_USABLE_QUALITY = 0.1
MAX_TRIES = 3
# These values are design choices, not fitted. Times are in seconds, and distances in trait sizes.
_HOLD_SECONDS_GOOD, _HOLD_SECONDS_FAIR = 0.5, 1.5
_EXCELLENT_QUALITY = 0.8  # An ear at half of the turn scores up to this, so only a better one ends the hold early.
_MAX_DETECTION_GAP = 0.4  # Tolerates a few missed detections, and is too short for a subject change.
_MAX_FRAME_GAP = 1.5  # A longer interval without results breaks the track.
FORCED_CAPTURE_WINDOW = 2.0  # A forced capture must not accept a later subject.
_MULTIPLE_SUBJECTS_HOLDOFF = 0.7  # A second face near the border is detected only intermittently.
_MAX_JITTER, _MAX_DRIFT_PER_SECOND = 0.08, 0.5
_MAX_DISPLACEMENT, _MAX_GRAY_LEVEL_CHANGE = 0.5, 25


class MultipleSubjects(AcquisitionFailure):
    """More than one subject is visible. Capture pauses without counting a try, and then restarts."""


def shows_multiple_subjects(result: Sample | AcquisitionFailure) -> bool:
    return isinstance(result, MultipleSubjects) or (isinstance(result, Sample) and result.has_similar_bystander)


def describe_failure(failure: AcquisitionFailure) -> Message:
    """Return the hint of `failure`, or its reason if it has none."""
    return Message(failure.hint_code) if failure.hint_code else failure.message


class FrameSelector:
    """Selects up to `sample_count` distinct samples. Create one per capture.

    All samples come from one continuous track. If the trait disappears or jumps, the subject may have changed: the
    candidate is discarded, and selection finishes with the samples already accepted, if any.

    A try is `try_timeout` seconds of results without an accepted sample. After `MAX_TRIES`, the best usable sample
    of the current track is accepted and flagged, or the trait is skipped. `math.inf` disables the timeout.
    """

    def __init__(self, sample_count: int = 1, try_timeout: float = 5.0) -> None:
        self._sample_count, self._try_timeout = sample_count, try_timeout
        self._selection = Selection("looking")
        self._samples: list[Sample] = []
        self._last_observation: _Observation | None = None
        self._candidate: Sample | None = None
        self._fallback: Sample | None = None
        self._last_update_time: float | None = None
        self._hold_start_time = self._elapsed_try_seconds = 0.0
        self._hold_frame_count = 0
        self._has_usable_sample = False
        self._forced_time = self._multiple_subjects_time = -math.inf

    def force_capture(self, time: float) -> None:
        """Finish with the first usable sample within `FORCED_CAPTURE_WINDOW` after `time`, steady or not."""
        self._forced_time = time

    def report_no_frame(self, time: float) -> Selection:
        """Report that no frame has arrived by `time`. After `_MAX_FRAME_GAP`, finish with the accepted samples."""
        if (
            not self._selection.finished
            and self._samples
            and self._last_observation
            and time - self._last_observation.time > _MAX_FRAME_GAP
        ):
            self._selection = Selection.from_samples(self._samples)
        return self._selection

    def add_result(self, result: Sample | AcquisitionFailure, time: float, *, prompted: bool = True) -> Selection:
        """Process the extraction `result` of the frame taken at `time`. A finished selection no longer changes.

        While `prompted` is False and no sample is accepted, elapsed time does not count towards a try.
        """
        if self._selection.finished:
            return self._selection
        if shows_multiple_subjects(result):
            self._multiple_subjects_time, self._samples = time, []
            self._last_observation = self._candidate = self._fallback = None
            self._selection = Selection("looking", Message(Hint.ONE_PERSON_AT_A_TIME), paused=True)
        elif time - self._multiple_subjects_time > _MULTIPLE_SUBJECTS_HOLDOFF:
            # A camera outage counts for at most `_MAX_FRAME_GAP`.
            if self._last_update_time is not None and (prompted or self._samples):
                self._elapsed_try_seconds += min(time - self._last_update_time, _MAX_FRAME_GAP)
            self._selection = self._process_result(result, time)
        self._last_update_time = time
        return self._selection

    def _process_result(self, result: Sample | AcquisitionFailure, time: float) -> Selection:
        previous = self._last_observation
        observation = _Observation(result, time) if isinstance(result, Sample) else None
        if previous and (
            previous.is_discontinuous_with(observation) if observation else time - previous.time > _MAX_DETECTION_GAP
        ):
            if self._samples:
                return Selection.from_samples(self._samples)
            previous = self._last_observation = self._candidate = self._fallback = None

        if observation is None:
            assert isinstance(result, AcquisitionFailure)
            hint = describe_failure(result)
        else:
            is_steady = previous is None or previous.is_steady_with(observation)
            self._last_observation = observation
            if (
                0 <= time - self._forced_time <= FORCED_CAPTURE_WINDOW
                and observation.sample.quality.score >= MIN_USABLE_QUALITY
            ):
                self._samples += [] if self._is_duplicate(observation.sample) else [observation.sample]
                return replace(
                    Selection.from_samples(self._samples), flagged=observation.sample.quality.score < FAIR_QUALITY
                )
            self._update_candidate(observation.sample, is_steady, time)
            hint = Message((is_steady and observation.sample.quality.hint_code) or Hint.HOLD_STILL)

        hold_fraction = self._get_hold_fraction(time)
        if observation and self._candidate and hold_fraction >= 1:
            self._samples.append(self._candidate)
            self._candidate, self._elapsed_try_seconds, hold_fraction = None, 0, 0
        if len(self._samples) >= self._sample_count or (
            self._samples and self._elapsed_try_seconds >= self._try_timeout
        ):
            return Selection.from_samples(self._samples)

        try_count = int(self._elapsed_try_seconds / self._try_timeout)
        if try_count >= MAX_TRIES:
            if observation and self._fallback:
                return Selection("done", "", 1, (self._fallback,), flagged=True, failed_tries=MAX_TRIES)
            if try_count > MAX_TRIES or not self._has_usable_sample:  # An intermittent trait gets one more try.
                poor_quality = Message(SkipReason.POOR_QUALITY, {"hint": hint})
                reason = result.message if isinstance(result, AcquisitionFailure) else poor_quality
                return Selection("skipped", reason, failed_tries=MAX_TRIES)
        state: Literal["looking", "holding"] = "holding" if self._candidate or self._samples else "looking"
        return Selection(
            state,
            hint,
            (len(self._samples) + hold_fraction) / self._sample_count,
            failed_tries=min(try_count, MAX_TRIES),
        )

    def _update_candidate(self, sample: Sample, is_steady: bool, time: float) -> None:
        score = sample.quality.score
        if score >= MIN_USABLE_QUALITY:
            self._fallback, self._has_usable_sample = _select_better_sample(self._fallback, sample), True
        if not is_steady or score < FAIR_QUALITY or self._is_duplicate(sample):
            self._candidate = None
            return
        if self._candidate is None:
            self._hold_start_time, self._hold_frame_count = time, 0
        self._candidate = _select_better_sample(self._candidate, sample)
        self._hold_frame_count += 1

    def _is_duplicate(self, sample: Sample) -> bool:
        return any(np.array_equal(sample.pixels, accepted.pixels) for accepted in self._samples)

    def _get_hold_fraction(self, time: float) -> float:
        """Return the elapsed fraction of the hold time, which is longer for a candidate of lower quality."""
        if self._candidate is None or self._hold_frame_count < 2:
            return 0
        hold_seconds = np.interp(
            self._candidate.quality.score, (GOOD_QUALITY, _EXCELLENT_QUALITY), (_HOLD_SECONDS_FAIR, _HOLD_SECONDS_GOOD)
        )
        return min(1, float((time - self._hold_start_time) / hold_seconds))


def _select_better_sample(best: Sample | None, sample: Sample) -> Sample:
    return sample if best is None or sample.quality.score > best.quality.score else best


class _Observation:
    def __init__(self, sample: Sample, time: float) -> None:
        self.sample, self.time = sample, time
        points = np.vstack(sample.outline) if sample.outline else np.array([(0, 0), sample.pixels.shape[1::-1]])
        self.box = np.array([points.min(0), points.max(0)], float)
        self.thumbnail = cv2.resize(to_color(sample.pixels), (12, 12), interpolation=cv2.INTER_AREA)

    def is_discontinuous_with(self, later: _Observation) -> bool:
        return (
            later.time - self.time > _MAX_FRAME_GAP
            or later.sample.side != self.sample.side
            or self._measure_displacement(later) > _MAX_DISPLACEMENT
            or float(cv2.absdiff(self.thumbnail, later.thumbnail).mean()) > _MAX_GRAY_LEVEL_CHANGE
        )

    def is_steady_with(self, later: _Observation) -> bool:
        return self._measure_displacement(later) <= _MAX_JITTER + _MAX_DRIFT_PER_SECOND * (later.time - self.time)

    def _measure_displacement(self, other: _Observation) -> float:
        """Return the largest movement of a box edge in trait sizes, which covers translation and scaling."""
        return float(np.abs(other.box - self.box).max() / max(1, (self.box[1] - self.box[0]).max()))
