"""Detection of the heads in an image at any roll, with YuNet if it is installed and with the built-in detector."""

import cmath
import math
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from biogui import models
from biogui.formats.images import Image
from biogui.traits import yunet
from biogui.traits.detector import (
    AMBIGUOUS_SIZE_RATIO,
    Detection,
    filter_detections,
    load_detector,
    suppress_duplicates,
)
from biogui.traits.pose import Pose, Pyramid, get_center
from biogui.traits.subject import Head

MIN_LOG_ODDS = 1.5
"""For the built-in classifier."""

# YuNet's log odds were measured on the even-numbered subjects: 2.3 to 3.0 for a clear face, 1.6 or more for nine in
# ten side-lit ones, 1.9 to 2.6 for a profile, up to 2.4 for a face upside down and up to 1.8 for an ear close-up.
_YUNET_CLEAR_LOG_ODDS, _YUNET_MIN_LOG_ODDS, _YUNET_MIN_ROLLED_LOG_ODDS = 2.1, 1.3, 1.8
_PROFILE_YAW = 0.68
_CLASSIFIER_WEIGHT = 0.05
_UPRIGHT_SCORE = 2.7
"""The `_Candidate.score` above which no other roll is searched. No face in a wrong orientation reached it."""
_ROLL_PENALTY = 0.25
_MAX_UPRIGHT_ROLL = math.radians(60)

_BUILT_IN_UPRIGHT_LOG_ODDS = 6.0
"""The same for the built-in classifier, which gave faces upside down at most 4.3."""
_BUILT_IN_ROLLS = [math.radians(degrees) for degrees in (55, -55, 105, -105, 180)]
_ROLL_SEARCH_SIDE = 128
_EAR_LOG_ODDS = 0.0
_BACKGROUND_SIZE, _BACKGROUND_OFFSET = 0.2, 0.15
"""As fractions of the image's shorter side and of its width."""
_suppress_overlaps = partial(suppress_duplicates, min_distance=0.4, size_ratio=3)


@dataclass(frozen=True)
class _Candidate:
    face: yunet.YuNetFace
    classifier_log_odds: float

    @property
    def is_rolled(self) -> bool:
        return abs(cmath.phase(self.face.pose.axis)) > _MAX_UPRIGHT_ROLL

    @property
    def score(self) -> float:
        """Ranks the orientations of one face."""
        return self.face.log_odds + _CLASSIFIER_WEIGHT * self.classifier_log_odds - _ROLL_PENALTY * self.is_rolled


def detect_heads(pyramid: Pyramid) -> list[Head]:
    """Return the heads in `pyramid`, each with the upright pose of its face. Profiles are among them, as unusable."""
    if not (model := models.find_model(models.YUNET)):
        heads = _detect_with_built_in(pyramid.gray, _BUILT_IN_ROLLS)
        return [replace(head, usable=not _is_in_background(head, pyramid.image)) for head in heads]
    heads = _detect_with_yunet(pyramid, model)
    if any(head.usable for head in heads):
        return heads
    # The built-in detector finds some blurred and partly covered faces that YuNet misses or doubts.
    return _merge_heads([*_detect_with_built_in(pyramid.gray, []), *heads])


def _is_in_background(head: Head, image: Image) -> bool:
    """Return whether `head` is small and to one side. The built-in detector may have missed a profile in front."""
    offset = abs(head.detection.pose.center.real / image.shape[1] - 0.5)
    return head.size < _BACKGROUND_SIZE * min(image.shape[:2]) and offset > _BACKGROUND_OFFSET


def _merge_heads(heads: list[Head]) -> list[Head]:
    """Return the first of each group of `heads` that overlap."""
    poses = [Pose(head.detection.pose.center, head.size) for head in heads]
    return [heads[index] for index in _suppress_overlaps(poses)]


def _detect_with_yunet(color_pyramid: Pyramid, model: Path) -> list[Head]:
    pyramid = color_pyramid.gray

    def create_candidate(face: yunet.YuNetFace, aligned: Detection) -> _Candidate:
        if aligned.log_odds > _BUILT_IN_UPRIGHT_LOG_ODDS and yunet.differ_in_roll(face.pose, aligned.pose):
            face = yunet.refine_face(face, aligned.pose, color_pyramid, model)  # The built-in roll is the better one.
        return _Candidate(face, aligned.log_odds)

    def find_candidates(quarter_turns: int) -> list[_Candidate]:
        faces = yunet.detect_faces(color_pyramid, model, quarter_turns)
        aligned = load_detector("face").align_poses(pyramid, [face.pose for face in faces], -math.inf) if faces else []
        return list(map(create_candidate, faces, aligned, strict=True))

    candidates = find_candidates(0)
    min_size = AMBIGUOUS_SIZE_RATIO * max((candidate.face.size for candidate in candidates), default=0)
    if not any(candidate.score >= _UPRIGHT_SCORE and candidate.face.size >= min_size for candidate in candidates):
        candidates += [
            candidate
            for quarter_turns in (1, 2, 3)
            for candidate in find_candidates(quarter_turns)
            if candidate.face.log_odds >= _YUNET_MIN_ROLLED_LOG_ODDS
        ]
    candidates.sort(key=lambda candidate: -candidate.score)
    poses = [Pose(candidate.face.pose.center, candidate.face.size) for candidate in candidates]
    return [_classify_candidate(candidates[index], pyramid) for index in _suppress_overlaps(poses)]


def _classify_candidate(candidate: _Candidate, pyramid: Pyramid) -> Head:
    """The built-in classifier can confirm a face, but only a profile's yaw or a detected ear can overrule YuNet."""
    face = candidate.face
    log_odds = candidate.classifier_log_odds + 10 * max(0.0, face.log_odds - _YUNET_CLEAR_LOG_ODDS)
    is_usable = log_odds > MIN_LOG_ODDS or (
        face.log_odds >= _YUNET_MIN_LOG_ODDS and abs(face.yaw) < _PROFILE_YAW and not _shows_ear(pyramid, face.pose)
    )
    return Head(Detection(face.pose, log_odds, abs(face.yaw)), face.size, is_usable)


def _shows_ear(pyramid: Pyramid, pose: Pose) -> bool:
    """Return whether the region of `pose` is an ear close-up."""
    crop = pyramid.crop_upright(replace(pose, axis=pose.size), (_ROLL_SEARCH_SIDE,) * 2, _ROLL_SEARCH_SIDE / 1.8)
    return any(
        ear.log_odds > _EAR_LOG_ODDS and ear.pose.size > _ROLL_SEARCH_SIDE / 3
        for ear in load_detector("ear").detect_all(Pyramid(crop))
    )


def _detect_with_built_in(pyramid: Pyramid, rolls: list[float]) -> list[Head]:
    """Search the gray `pyramid` upright, and rotated by each of `rolls` (radians) unless a face is clearly upright."""
    detector = load_detector("face")
    detections = detector.detect_all(pyramid)
    if rolls and not any(detection.log_odds >= _BUILT_IN_UPRIGHT_LOG_ODDS for detection in detections):
        poses = [pose for roll in rolls for pose in _find_rolled_poses(pyramid, roll)]
        rolled = detector.align_poses(pyramid, poses, -math.inf) if poses else []
        detections += [detection for detection in rolled if detection.log_odds >= _BUILT_IN_UPRIGHT_LOG_ODDS]
    return _merge_heads([Head(face, face.pose.size) for face in filter_detections(detections, MIN_LOG_ODDS)])


def _find_rolled_poses(pyramid: Pyramid, roll: float) -> list[Pose]:
    """Return the poses of the faces in a small copy of the image that is rotated by `roll`."""
    view_pose = Pose(get_center(pyramid.image), cmath.rect(max(pyramid.image.shape), roll))
    view = pyramid.crop_upright(view_pose, (_ROLL_SEARCH_SIDE,) * 2, _ROLL_SEARCH_SIDE)
    return [
        Pose(
            view_pose.map_point((face.pose.center - get_center(view)) / _ROLL_SEARCH_SIDE),
            view_pose.axis * face.pose.axis / _ROLL_SEARCH_SIDE,
            face.pose.mirrored,
        )
        for face in filter_detections(load_detector("face").detect_all(Pyramid(view)), MIN_LOG_ODDS)
    ]
