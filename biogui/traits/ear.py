"""Ear extraction from a close-up or a profile. Left ears are mirrored, so every crop shows a right ear."""

import cmath
from dataclasses import replace

from biogui.formats.images import Image
from biogui.traits.alignment import FACE_HEIGHT_RATIOS, CropSpec, build_sample
from biogui.traits.codes import Hint
from biogui.traits.detector import SIZE_STEP, Detection, filter_detections, load_detector, penalize_small_size
from biogui.traits.pose import Pose, Pyramid, get_center
from biogui.traits.sample import AcquisitionFailure, Sample
from biogui.traits.subject import Head

CROP_SPEC = CropSpec(
    "ear",
    crop_shape=(176, 128),
    ellipse_axes=(0.66, 1.06),
    size_range=(20, 70),
    sharpness_range=(1.5, 2.8),
    yaw_range=(0.6, 0.25),
    yaw_hint=Hint.TURN_YOUR_HEAD_FURTHER,
    absence_hint=Hint.SHOW_EAR,
    occlusion_hint=Hint.UNCOVER_YOUR_EAR,
    complete_sample=lambda sample, pose, _: replace(sample, side="left" if pose.mirrored else "right"),
)
MIN_LOG_ODDS = 0.25
_CONFIDENT_LOG_ODDS = 3.0
_MAX_FACE_CENTER_DISTANCE = 0.3
"""In face heights. True ears were at least 0.49 from the face center, and false detections at most 0.25."""
_UPRIGHT_LOG_ODDS, _UPRIGHT_ROLL = 7.0, 0.7
"""Misaligned detections of rotated ears were below these log odds or beyond this roll, in radians."""
_ROLL_MARGIN = 2.0
"""The log odds by which another roll must exceed the upright one, which is far more common."""
_SEARCH_SIDE, _SEARCH_EAR_HEIGHT = 96, 40
_PROPOSALS_PER_ROLL = 3


def extract_sample(image: Image) -> Sample | AcquisitionFailure:
    pyramid = Pyramid(image)
    detections = filter_detections(load_detector("ear").detect_all(pyramid.gray), MIN_LOG_ODDS)
    if any(detection.log_odds < _CONFIDENT_LOG_ODDS for detection in detections):
        faces = load_detector("face").detect_all(pyramid.gray)
        detections = [detection for detection in detections if not _is_inside_face(detection, faces)]
    detections = [_correct_roll(pyramid.gray, detection) for detection in detections]
    heads = [Head(detection, detection.pose.size * FACE_HEIGHT_RATIOS["ear"]) for detection in detections]
    return build_sample(pyramid, heads, CROP_SPEC)


def _correct_roll(pyramid: Pyramid, detection: Detection) -> Detection:
    """Return `detection`, or a clearly better one nearby at a quarter, half or three-quarter turn.

    The detector searches only near upright, and can fit an upright pose to the folds of a rotated ear.
    """
    if detection.log_odds > _UPRIGHT_LOG_ODDS and abs(cmath.phase(detection.pose.axis)) < _UPRIGHT_ROLL:
        return detection
    detector = load_detector("ear")
    sizes = [_SEARCH_EAR_HEIGHT * SIZE_STEP**step for step in range(3)]
    poses = []
    for rotation in (1j, -1, -1j):
        window = Pose(detection.pose.center, detection.pose.size * rotation)
        crop = pyramid.crop_upright(window, (_SEARCH_SIDE, _SEARCH_SIDE), _SEARCH_EAR_HEIGHT)
        scale = window.axis / _SEARCH_EAR_HEIGHT
        poses += [
            Pose(window.center + scale * (pose.center - get_center(crop)), scale * pose.axis, pose.mirrored)
            for pose in detector.propose_poses(Pyramid(crop), sizes)[:_PROPOSALS_PER_ROLL]
        ]
    best = max(detector.align_poses(pyramid, poses), key=lambda candidate: candidate.log_odds, default=detection)
    best = penalize_small_size(best, min(pyramid.image.shape))
    return best if best.log_odds > detection.log_odds + _ROLL_MARGIN else detection


def _is_inside_face(ear: Detection, faces: list[Detection]) -> bool:
    """Return whether `ear` is a low-confidence detection near the center of one of `faces`.

    Tightly cropped faces and eyes behind spectacle lenses cause such false detections.
    """
    return ear.log_odds < _CONFIDENT_LOG_ODDS and any(
        face.log_odds > max(ear.log_odds, _CONFIDENT_LOG_ODDS)
        and abs(face.pose.center - ear.pose.center) < _MAX_FACE_CENTER_DISTANCE * max(face.pose.size, ear.pose.size)
        for face in faces
    )
