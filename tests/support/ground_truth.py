"""The true landmark positions in a synthetic subject's images, for tests and training."""

from dataclasses import dataclass
from typing import Literal

import cv2
import numpy as np

from biogui.demo import ear
from biogui.demo.face import get_mouth_corner
from biogui.demo.paint import Array, to_float32
from biogui.demo.people import get_portrait, sample_ear_pose, sample_face_pose, sample_webcam_pose
from biogui.demo.skull import FRONT
from biogui.demo.surface import project_x

_MIN_EAR_YAW = np.radians(55)
_POSE_SAMPLERS = {"face": sample_face_pose, "ear": sample_ear_pose}


@dataclass(frozen=True)
class GroundTruth:
    """Landmarks as (x, y) in pixels. A trait that is not clearly visible is None."""

    face: Array | None = None
    """Five rows: both eye centers, the nose tip and both mouth corners, each pair from the image's left."""
    ear: Array | None = None
    """Two rows: the top and the bottom."""
    ear_side: Literal["left", "right"] | None = None
    """The subject's own side. The right ear is visible when the nose points to the image's right."""


def get_photograph_ground_truth(subject, trait, shot=0):
    """Return the landmarks of `subject.photograph(trait, shot)`."""
    if trait not in _POSE_SAMPLERS:
        return GroundTruth()
    return _project_landmarks(subject.appearance, _POSE_SAMPLERS[trait](subject.appearance, shot))


def get_head_ground_truth(subject, yaw_degrees, shot=0):
    """Return the landmarks of `subject.render_head(yaw_degrees, shot)`: the face below 55 degrees, else the ear."""
    return _project_landmarks(subject.appearance, sample_webcam_pose(subject.appearance, yaw_degrees, shot))


def _project_landmarks(appearance, pose):
    portrait = get_portrait(appearance)

    def apply_roll(points):
        return to_float32(cv2.transform(points[None], pose.get_rotation_matrix())[0])

    if abs(pose.yaw) >= _MIN_EAR_YAW:
        ends = (portrait.ear.ends * ear.SCALE + ear.ORIGIN)[None]
        transformed = cv2.transform(ends, portrait.compute_ear_transform(pose, -1 if pose.yaw > 0 else 1))[0]
        return GroundTruth(ear=apply_roll(transformed), ear_side="right" if pose.yaw > 0 else "left")
    proportions = portrait.skull.proportions
    eye_x, (mouth_x, mouth_y) = proportions.eye_x, get_mouth_corner(appearance, proportions, pose.smile)
    landmarks = (-eye_x, 0), (eye_x, 0), (0, proportions.nose_y), (-mouth_x, mouth_y), (mouth_x, mouth_y)
    x, y, z = np.transpose([_find_surface_point(portrait.skull, *landmark) for landmark in landmarks])
    return GroundTruth(face=apply_roll(np.column_stack([project_x(x, z, pose.yaw), y]) * pose.scale + pose.origin))


def _find_surface_point(skull, x, y):
    """Return the 3D point that maps to (`x`, `y`) in the frontal face texture."""
    distance = np.hypot(skull.plan_x - x, skull.plan_y - y)
    row, column = divmod(int(distance.argmin()), distance.shape[1])
    return skull.x[:, FRONT][row, column], skull.y[row, 0], skull.z[:, FRONT][row, column]
