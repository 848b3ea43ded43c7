"""Face detection with the pretrained YuNet network."""

import cmath
import math
from dataclasses import dataclass
from functools import cache, cached_property, lru_cache
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray

from biogui.formats.images import Image, to_color
from biogui.inference import load_network
from biogui.traits.pose import Pose, Pyramid, get_center

LANDMARKS = (
    np.array([38.2946 + 51.6963j, 73.5318 + 51.5014j, 56.0252 + 71.7366j, 41.5493 + 92.3655j, 70.7299 + 92.2041j])
    - (55.5 + 55.5j)
) / 112
"""The eyes, nose tip and mouth corners in model coordinates: SFace's 112-pixel alignment template, normalized."""

_SEARCH_SIDE = 256
_BORDER = 32
"""The padding in pixels, without which YuNet misses a face that fills the image."""
_REFINE_SIDE, _REFINE_FACE_HEIGHT = 160, 96
_STRIDES = (8, 16, 32)
_MIN_SCORE, _MAX_OVERLAP = 0.6, 0.3
_MAX_FACES = 8
_MAX_REFINEMENTS, _MAX_RESIDUAL_ROLL = 4, math.radians(8)
"""YuNet underestimates a large roll, so refinement repeats while it still changes the roll by more than this."""
_TARGET_BRIGHTNESS, _DARK_BRIGHTNESS = 0.45, 0.3
"""A crop whose center is darker than the second value is raised to the first by a gamma curve."""
_load_network = cache(load_network)


@dataclass(frozen=True)
class YuNetFace:
    landmarks: NDArray[np.complex128]
    """In image coordinates, in the order of `LANDMARKS`."""
    log_odds: float

    @cached_property
    def pose(self) -> Pose:
        return Pose.from_points(LANDMARKS, self.landmarks)

    @property
    def yaw(self) -> float:
        return estimate_yaw(self.landmarks)

    @property
    def size(self) -> float:
        """The face's height in pixels. Unlike `pose.size`, it does not shrink in profile, where the eyes converge."""
        seen, expected = (abs(points[3:].mean() - points[:2].mean()) for points in (self.landmarks, LANDMARKS))
        return max(self.pose.size, float(seen / expected))


def detect_faces(pyramid: Pyramid, model: Path, quarter_turns: int = 0) -> list[YuNetFace]:
    """Return the faces in `pyramid` by descending size, each refined on an upright crop.

    The search runs on the image rotated counterclockwise by `quarter_turns`, and finds faces within about 60° of
    upright there. Coordinates are those of the image.
    """
    image, small = pyramid.image, pyramid.shrink_image(_SEARCH_SIDE)
    padded = cv2.copyMakeBorder(np.rot90(small, quarter_turns), _BORDER, _BORDER, _BORDER, _BORDER, cv2.BORDER_CONSTANT)
    axis = max(image.shape[:2]) / max(small.shape[:2]) * 1j**quarter_turns
    faces = [
        YuNetFace(get_center(image) + axis * (points - get_center(padded)), log_odds)
        for points, log_odds in _run_detector(padded, model)
    ]
    faces.sort(key=lambda face: -face.size)
    return [refine_face(face, face.pose, pyramid, model) for face in faces[:_MAX_FACES]]


def refine_face(face: YuNetFace, pose: Pose, pyramid: Pyramid, model: Path) -> YuNetFace:
    """Return `face` as detected again in the upright crop of `pose`, or unchanged if it is not found there."""
    for _ in range(_MAX_REFINEMENTS):
        # YuNet scores a tight crop higher within a black border than within replicated edge pixels.
        crop = pyramid.crop_upright(pose, (_REFINE_SIDE,) * 2, _REFINE_FACE_HEIGHT, border=cv2.BORDER_CONSTANT)
        for points, log_odds in _run_detector(_brighten_crop(crop), model):
            model_points = (points - get_center(crop)) / _REFINE_FACE_HEIGHT
            if abs(model_points.mean() - LANDMARKS.mean()) < 0.2:
                face = YuNetFace(pose.center + pose.axis * model_points, log_odds)
        if not differ_in_roll(face.pose, pose):
            break
        pose = face.pose
    return face


def differ_in_roll(first: Pose, second: Pose) -> bool:
    return abs(cmath.phase(first.axis / second.axis)) > _MAX_RESIDUAL_ROLL


def _brighten_crop(crop: Image) -> Image:
    margin = _REFINE_SIDE // 4
    brightness = max(2.0, float(crop[margin:-margin, margin:-margin].mean())) / 255
    if brightness >= _DARK_BRIGHTNESS:
        return crop
    gamma = math.log(_TARGET_BRIGHTNESS) / math.log(brightness)
    return (255 * np.linspace(0, 1, 256) ** gamma).astype(np.uint8)[crop]


def _run_detector(image: Image, model: Path) -> list[tuple[NDArray[np.complex128], float]]:
    """Return the landmarks and log odds of each face in `image`."""
    height, width = (math.ceil(side / _STRIDES[-1]) * _STRIDES[-1] for side in image.shape[:2])
    batch = np.zeros((1, 3, height, width), np.float32)
    batch[0, :, : image.shape[0], : image.shape[1]] = to_color(image).transpose(2, 0, 1)
    # Each kind of output comes once per stride, with one row per cell of that stride's grid.
    outputs = _load_network(model).compute_outputs(batch)
    classes, objects, boxes, landmarks = (np.hstack(outputs[start : start + 3])[0] for start in range(0, 12, 3))
    scores = np.sqrt(classes.clip(0, 1) * objects.clip(0, 1))[:, 0].astype(float)
    cells = np.flatnonzero(scores >= _MIN_SCORE)
    origins, strides = _get_cell_grid(height, width)[:, cells]
    centers = origins + strides * (boxes[cells, 0] + 1j * boxes[cells, 1])
    sizes = strides.real[:, None] * np.exp(boxes[cells, 2:])
    rectangles = np.column_stack([centers.real - sizes[:, 0] / 2, centers.imag - sizes[:, 1] / 2, sizes])
    points = origins[:, None] + strides[:, None] * (landmarks[cells, ::2] + 1j * landmarks[cells, 1::2])
    log_odds = np.log(scores[cells] / (1.0001 - scores[cells]))
    kept = cv2.dnn.NMSBoxes(rectangles.tolist(), scores[cells].tolist(), _MIN_SCORE, _MAX_OVERLAP)
    return [(points[index], float(log_odds[index])) for index in kept]


@lru_cache(maxsize=8)
def _get_cell_grid(height: int, width: int) -> NDArray[np.complex128]:
    """Return two rows: the position, x + yj, and the stride of each output cell for an input of this size."""
    grids = [(np.arange(0, width, stride) + 1j * np.arange(0, height, stride)[:, None]).ravel() for stride in _STRIDES]
    return np.stack([np.concatenate(grids), np.repeat(_STRIDES, [len(grid) for grid in grids])])


def estimate_yaw(points: NDArray[np.complex128]) -> float:
    """Return the nose tip's signed offset from the line between eyes and mouth in `points`: about 1 for a full
    profile.
    """
    eyes, mouth = points[:2].mean(), points[3:].mean()
    return float(-((points[2] - eyes) / (mouth - eyes)).imag / 0.55)
