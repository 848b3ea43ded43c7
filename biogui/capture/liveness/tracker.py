"""Tracking of one head from a frontal reference frame, by dense optical flow between keyframes."""

import math
from dataclasses import dataclass, replace
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from biogui.capture.liveness.profile_classifier import compute_profile_log_odds
from biogui.formats.images import Image, to_gray
from biogui.traits.pose import Pose, Pyramid

type Points = NDArray[np.floating]

_CROP_SIDE, _FACE_SIZE = 112, 64
_CROP_CENTER = (_CROP_SIDE - 1) / 2
_FACE_TOP, _FACE_LEFT = 38, 34
_FACE_REGION = np.s_[_FACE_TOP:86, _FACE_LEFT:78]  # From the brows to the chin.
_SEARCH_TOP, _SEARCH_LEFT = 24, 6
_SEARCH_REGION = np.s_[_SEARCH_TOP:100, _SEARCH_LEFT:106]
_PIXEL_GRID = np.dstack(np.meshgrid(np.arange(_CROP_SIDE), np.arange(_CROP_SIDE))).astype(np.float32)

# The tracked points, in face sizes from the center of the reference face.
_X, _Y = (axis.ravel() / _FACE_SIZE for axis in np.meshgrid(np.arange(-18, 19), np.arange(-12, 28)))
_REFERENCE_POINTS = np.column_stack([_X, _Y]) * _FACE_SIZE + _CROP_CENTER
_IS_MIDLINE = np.abs(_X) < 0.1
_HEAD_RADIUS = 0.42
_CYLINDER_SOLVER = np.linalg.pinv(np.column_stack([_X, np.sqrt(_HEAD_RADIUS**2 - _X**2), _Y, np.ones_like(_X)]))
# A sheet keeps its vertical lines straight: any piecewise linear cross-section, plus shear and perspective.
_SHEET_BASIS = np.column_stack(
    [np.maximum(0, 1 - np.abs(_X[:, None] - np.linspace(-0.3, 0.3, 9)) / 0.075), _Y, _X * _Y]
)
_SHEET_SOLVER = np.linalg.pinv(_SHEET_BASIS)

# Similarities are normalized cross-correlations after warping. They were chosen on the even-numbered people of
# Pointing'04, where a view 15 degrees from the reference scores 0.81 to 0.99.
_ANCHOR_SIMILARITY, _RETURN_SIMILARITY = 0.85, 0.78
_MIN_ANCHOR_PEAK = 0.35
_RETRY_SIMILARITY = 0.85
_KEYFRAME_SIMILARITY, _KEYFRAME_MOTION_PIXELS = 0.9, 0.7
_MAX_RETURN_YAW, _FAR_YAW = 30, 40
# Once half of the face is hidden, its points can stick to hair or background, and the fitted yaw collapses. In a clear
# profile, the loss of similarity to the reference is then a lower bound.
_CLEAR_PROFILE_LOG_ODDS, _YAW_BY_SHEET_SIMILARITY = 3.0, ((0.2, 0.8, 0.95), (60, 40, 20))


@dataclass(frozen=True)
class HeadObservation:
    """The tracked head in one frame."""

    yaw: float
    """Degrees by which a cylinder must rotate to explain the motion; positive is towards the image's right.

    It overestimates small turns and saturates near 65. A flat sheet stays near 0 at any angle.
    """
    similarity: float
    """To the frame from which the head was tracked. A cut or an occlusion gives a low value."""
    is_anchored: bool
    """True if the frame was tracked directly from the reference frame."""
    sheet_similarity: float
    """To the reference frame under the best-fitting sheet. It stays high for a flat, bent or folded photograph."""
    profile_log_odds: float
    """That the frame shows a real head turned in the direction of `yaw`."""
    midline: Pose
    """The position and size of the face's midline in the frame."""


class _Alignment(NamedTuple):
    pose: Pose
    crop: Image
    flow: Points
    similarity: float


class HeadTracker:
    """Tracks the face that `pose` locates in `image`, the reference frame."""

    def __init__(self, image: Image, pose: Pose) -> None:
        self._optical_flow = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_MEDIUM)
        self._optical_flow.setFinestScale(0)
        self._optical_flow.setPatchSize(8)
        self._optical_flow.setPatchStride(4)
        self._optical_flow.setGradientDescentIterations(12)
        self._optical_flow.setVariationalRefinementIterations(2)
        self._reference = self._keyframe = _crop_head(Pyramid(to_gray(image)), pose)
        self._reference_values = _sample_at(self._reference, _REFERENCE_POINTS)
        self._pose, self._keyframe_points = pose, _REFERENCE_POINTS
        self._peak_yaw = 0.0  # The largest since the last frontal frame, with its sign.

    def track_frame(self, image: Image) -> HeadObservation:
        """Follow the head into `image`. The caller decides from `similarity` whether the track is broken."""
        pyramid = Pyramid(to_gray(image))
        crop = _crop_head(pyramid, self._pose)
        anchor = self._align_to_reference(pyramid, crop)
        alignment = anchor or self._align_to_keyframe(pyramid, crop)
        points = _REFERENCE_POINTS if anchor else self._keyframe_points
        points = points + _sample_at(alignment.flow, points)
        yaw = _estimate_yaw(points)
        self._peak_yaw = max(self._peak_yaw, yaw, key=abs)

        face_flow = alignment.flow[_FACE_REGION].reshape(-1, 2)
        if anchor or alignment.similarity < _KEYFRAME_SIMILARITY or np.abs(face_flow).mean() > _KEYFRAME_MOTION_PIXELS:
            shift = face_flow.mean(0)
            self._pose = alignment.pose.apply_step(complex(*shift) / _FACE_SIZE)
            self._keyframe, self._keyframe_points = _crop_head(pyramid, self._pose), points - shift

        sheet_values = _sample_at(alignment.crop, _SHEET_BASIS @ (_SHEET_SOLVER @ points))
        midline = alignment.pose.apply_step(complex(*points[_IS_MIDLINE].mean(0) - _CROP_CENTER) / _FACE_SIZE)
        sheet_similarity = _correlate_values(self._reference_values, sheet_values)
        is_turned = abs(self._peak_yaw) > _MAX_RETURN_YAW
        direction = math.copysign(1, self._peak_yaw if is_turned else yaw)
        log_odds = compute_profile_log_odds(pyramid, replace(midline, mirrored=direction < 0))
        if is_turned and log_odds > _CLEAR_PROFILE_LOG_ODDS:
            yaw = direction * max(direction * yaw, float(np.interp(sheet_similarity, *_YAW_BY_SHEET_SIMILARITY)))
        elif anchor:
            self._peak_yaw = yaw
        return HeadObservation(yaw, alignment.similarity, anchor is not None, sheet_similarity, log_odds, midline)

    def _align_to_reference(self, pyramid: Pyramid, crop: Image) -> _Alignment | None:
        """Return the alignment with the reference frame, which cancels drift, or None if they are too different."""
        peak, pose = self._search_template(self._reference, crop)
        if peak < _MIN_ANCHOR_PEAK:
            return None
        alignment = self._compute_flow(self._reference, pose, _crop_head(pyramid, pose))
        is_returning = (
            abs(self._peak_yaw) > _FAR_YAW
            and alignment.similarity >= _RETURN_SIMILARITY
            and abs(_estimate_yaw(_REFERENCE_POINTS + _sample_at(alignment.flow, _REFERENCE_POINTS))) < _MAX_RETURN_YAW
        )
        return alignment if is_returning or alignment.similarity >= _ANCHOR_SIMILARITY else None

    def _align_to_keyframe(self, pyramid: Pyramid, crop: Image) -> _Alignment:
        alignment = self._compute_flow(self._keyframe, self._pose, crop)
        if alignment.similarity >= _RETRY_SIMILARITY:
            return alignment
        pose = self._search_template(self._keyframe, crop)[1]  # The head may have moved beyond the flow's range.
        shifted = self._compute_flow(self._keyframe, pose, _crop_head(pyramid, pose))
        return max(alignment, shifted, key=lambda candidate: candidate.similarity)

    def _search_template(self, template: Image, crop: Image) -> tuple[float, Pose]:
        """Return the best correlation of the face in `template` within `crop`, and the pose that centers it."""
        response = cv2.matchTemplate(crop[_SEARCH_REGION], template[_FACE_REGION], cv2.TM_CCOEFF_NORMED)
        _, peak, _, (x, y) = cv2.minMaxLoc(response)
        shift = complex(x + _SEARCH_LEFT - _FACE_LEFT, y + _SEARCH_TOP - _FACE_TOP)
        return peak, self._pose.apply_step(shift / _FACE_SIZE)

    def _compute_flow(self, template: Image, pose: Pose, crop: Image) -> _Alignment:
        flow = self._optical_flow.calc(template, crop, None)  # type: ignore[call-overload]
        # Smoothing keeps the flow from fitting one face to another pixel by pixel.
        warped = _sample_at(crop, (_PIXEL_GRID + cv2.blur(flow, (7, 7)))[_FACE_REGION].reshape(-1, 2))
        return _Alignment(pose, crop, flow, _correlate_values(template[_FACE_REGION].ravel(), warped))


def _crop_head(pyramid: Pyramid, pose: Pose) -> Image:
    """Return the band-passed, contrast-normalized crop at `pose`, which barely depends on the lighting."""
    crop = pyramid.crop_upright(pose, (_CROP_SIDE, _CROP_SIDE), _FACE_SIZE).astype(np.float32)
    detail = cv2.GaussianBlur(crop, (0, 0), 0.7) - cv2.GaussianBlur(crop, (0, 0), 4)
    return np.clip(128 + 45 * detail / np.sqrt(cv2.blur(detail**2, (21, 21)) + 16), 0, 255).astype(np.uint8)


def _sample_at(field: NDArray, points: Points) -> NDArray:
    x, y = points.astype(np.float32).T[:, None]
    return cv2.remap(field, x, y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)[0]


def _correlate_values(first: NDArray, second: NDArray) -> float:
    """Return the correlation coefficient, or 0 if either vector is constant."""
    first, second = first - first.mean(), second - second.mean()
    return float(first @ second / (np.linalg.norm(first) * np.linalg.norm(second) + 1e-6))


def _estimate_yaw(points: Points) -> float:
    cosine, sine = (_CYLINDER_SOLVER @ points[:, 0])[:2]
    return float(np.degrees(np.arctan2(sine, cosine)))
