"""One unbroken track of a head: its continuity, its two sides, and the samples that belong to it."""

import numpy as np

from biogui.capture.liveness.side_test import SideTest
from biogui.capture.liveness.tracker import HeadObservation, HeadTracker
from biogui.formats.images import Image
from biogui.traits import Sample
from biogui.traits.pose import Pose

SAMPLE_INTERVAL = 0.3
"""Seconds. Of the samples within one interval, only the best is kept."""
_MIN_SIMILARITY = 0.45
_MIN_LINK_SIMILARITY = 0.65
# Two different frontal faces score 0.81 to 0.93, so a cut between them shows only as a sudden drop. The first frame
# after the reference also drops by the sensor's noise.
_MAX_FRONTAL_DROP, _MAX_FIRST_DROP = 0.05, 0.12
_MIN_FRONTAL_SHEET_SIMILARITY = 0.5
_FRONTAL_YAW, _EAR_YAW = 12, 45
_MAX_SAMPLE_DISTANCE = {"face": 0.3, "ear": 1.2}  # From the tracked midline, in face sizes.


def locate_face(sample: Sample) -> Pose:
    """Return the pose of a face `sample` in its source image. `Pose.trace_ellipse` starts on the pose's axis."""
    from biogui.traits.face import CROP_SPEC  # Late, so that importing the engine does not load ONNX.

    points = sample.outline[0] @ np.array([1, 1j])
    center = complex(points.mean())
    return Pose(center, complex(points[0] - center) * 2 / CROP_SPEC.ellipse_axes[0])


class HeadTrack:
    """Starts at `face`, the sample that `image` gave at `time`."""

    def __init__(self, image: Image, face: Sample, time: float) -> None:
        pose = locate_face(face)
        self._tracker = HeadTracker(image, pose)
        self.reference, self.start_time = face, time
        self.observation = HeadObservation(0, 1, True, 1, -np.inf, pose)
        self.sides = {direction: SideTest(direction) for direction in (1, -1)}
        self.peak_time = time
        """When either side last reached a new peak."""
        self.lacks_depth = False
        self.return_image: Image | None = None
        """The most frontal frame between the two sides."""
        self._return_yaw, self._frame_count = np.inf, 0
        self._has_left_front = False
        self._is_linked = self._is_intact = True
        self._best_samples: dict[tuple[str, str, int], Sample] = {}
        self.add_sample(face, time)

    def add_frame(self, image: Image, time: float) -> bool:
        """Track the head into `image`. Return False if the track is broken, after which it must not be continued."""
        previous, observation = self.observation, self._tracker.track_frame(image)
        is_frontal = abs(observation.yaw) < _FRONTAL_YAW
        # A sheet explains any frontal view of the same face, so this also detects a gradual replacement.
        is_replaced = (
            is_frontal and not self._has_left_front and observation.sheet_similarity < _MIN_FRONTAL_SHEET_SIMILARITY
        )
        max_drop = _MAX_FIRST_DROP if self._frame_count == 0 else _MAX_FRONTAL_DROP
        is_cut = (
            self.shows_face
            and is_frontal
            and not any(side.is_proven for side in self.sides.values())
            and observation.similarity < previous.similarity - max_drop
        )
        self._frame_count += 1
        if observation.similarity < _MIN_SIMILARITY or is_replaced or is_cut:
            return False
        self.observation = observation
        is_weak = observation.similarity < _MIN_LINK_SIMILARITY
        if observation.is_anchored:
            self._is_linked = self._is_intact = True
            self._has_left_front = False
            if sum(side.is_proven for side in self.sides.values()) == 1 and abs(observation.yaw) <= self._return_yaw:
                self.return_image, self._return_yaw = image, abs(observation.yaw)
        else:
            has_cut = is_weak and previous.is_anchored
            has_passed_front = self._has_left_front and (is_frontal or previous.yaw * observation.yaw < 0)
            self._is_linked &= not (has_cut or has_passed_front)  # Nothing counts until the reference is seen again.
            self._is_intact &= not is_weak
            self._has_left_front |= not is_frontal
        self._update_sides(time)
        return True

    def add_sample(self, sample: Sample, time: float) -> None:
        """Keep `sample`, from the last added frame, if it lies on the tracked head."""
        midline = self.observation.midline
        distance = abs(complex(*sample.outline[0].mean(0)) - midline.center) / midline.size
        visible_ear = "right" if self.observation.yaw > 0 else "left"
        if distance > _MAX_SAMPLE_DISTANCE[sample.trait] or sample.side not in ("", visible_ear):
            return
        key = sample.trait, sample.side, int((time - self.start_time) / SAMPLE_INTERVAL)
        is_duplicate = any(np.array_equal(sample.pixels, kept.pixels) for kept in self._best_samples.values())
        if not is_duplicate and sample.quality.score > self._get_score(key):
            self._best_samples[key] = sample

    def list_samples(self, trait: str, side: str = "") -> list[Sample]:
        """Return the kept samples of `trait` and `side`, in descending order of quality."""
        samples = (sample for key, sample in self._best_samples.items() if key[:2] == (trait, side))
        return sorted(samples, key=lambda sample: -sample.quality.score)

    @property
    def shows_face(self) -> bool:
        """True if the last frame shows the reference face from the front."""
        return self.observation.is_anchored and abs(self.observation.yaw) < _FRONTAL_YAW

    @property
    def shows_ear(self) -> bool:
        """True if the last frame shows a proven side, with no possible cut since the reference face."""
        yaw = self.observation.yaw
        return self._is_intact and abs(yaw) >= _EAR_YAW and self.sides[1 if yaw > 0 else -1].is_proven

    def _get_score(self, key: tuple[str, str, int]) -> float:
        return self._best_samples[key].quality.score if key in self._best_samples else -1

    def _update_sides(self, time: float) -> None:
        """Each side must be proven in one excursion that starts at the reference face."""
        observation = self.observation
        for direction, side in self.sides.items():
            is_on_side = observation.yaw * direction >= _FRONTAL_YAW
            if not side.is_proven and not is_on_side:
                self.lacks_depth |= side.lacks_depth
                self.sides[direction] = SideTest(direction)
            elif is_on_side and self._is_linked and side.add_observation(observation):
                self.peak_time = time
