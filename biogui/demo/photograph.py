"""A simulated presentation attack: a photograph on a sheet that is turned in front of a camera."""

from enum import StrEnum, auto

import cv2
import numpy as np

from biogui.demo.paint import to_float32
from biogui.formats.images import Image
from biogui.traits.pose import Pose

FRAME_SIZE = (480, 360)
_CAMERA_DISTANCE = 4.0  # In face sizes of about 0.2 m.
_PROFILE_POINT_COUNT = 321
_NOISE_SIGMA = 2.0


class SheetShape(StrEnum):
    FLAT = auto()
    BENT = auto()
    WRAPPED = auto()
    """Around a cylinder of about a head's size."""
    FOLDED = auto()
    """Along the nose."""
    SCREEN = auto()
    """Flat and self-luminous, with a pixel grid and a moving reflection."""


class Photograph:
    """`image` on a sheet, with the face that `face` locates at its center. `rng` varies its size and curvature."""

    def __init__(self, image: Image, face: Pose, shape: SheetShape, rng: np.random.Generator) -> None:
        self._shape, self._rng = shape, rng
        self._face_size = rng.uniform(130, 175)
        scale = self._face_size / face.size
        self._texture = cv2.resize(image, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
        if shape is SheetShape.SCREEN:
            self._texture[:, ::3] = self._texture[:, ::3] * 0.9
        self._center = face.center * scale
        self._half_height = rng.uniform(0.8, 1.6)
        half_width = rng.uniform(0.5, 1.5)
        self._arc, arc_step = np.linspace(-half_width, half_width, _PROFILE_POINT_COUNT, retstep=True)
        offset = self._arc - rng.uniform(-0.03, 0.03)
        self._slope = {
            SheetShape.BENT: offset / rng.uniform(0.7, 1.6),
            SheetShape.WRAPPED: offset / rng.uniform(0.35, 0.55),
            SheetShape.FOLDED: np.tanh(offset / rng.uniform(0.003, 0.05)) * np.radians(rng.uniform(12, 40)),
        }.get(shape, np.zeros_like(offset))
        self._slope = self._slope.clip(-1.5, 1.5)
        x, z = np.cumsum(np.cos(self._slope)) * arc_step, -np.cumsum(np.sin(self._slope)) * arc_step
        self._x, self._z = x - x[len(x) // 2], z - z[len(z) // 2] + rng.uniform(0, 0.45)
        self._roll_degrees, self._tremor_phases = rng.uniform(-5, 5), rng.uniform(0, 7, 3)
        self._background = cv2.resize(rng.integers(90, 220, (6, 8, 3), np.uint8), FRAME_SIZE)
        self._noise = rng.normal(0, _NOISE_SIGMA, (FRAME_SIZE[1] + 32, FRAME_SIZE[0] + 32)).round().astype(np.int8)

    def render_frame(self, yaw_degrees: float, seconds: float = 0.0) -> Image:
        """Return the camera's frame, in perspective. The hand's tremor varies with `seconds`."""
        (width, height), yaw = FRAME_SIZE, np.radians(yaw_degrees)
        projected, zoom = self._project_profile(yaw)
        visible = projected > np.maximum.accumulate(np.r_[-np.inf, projected[:-1]])
        visible &= np.gradient(projected) > 1e-3
        columns = np.arange(width) - width / 2
        arc, zoom, slope = (
            np.interp(columns, projected[visible], values[visible]) for values in (self._arc, zoom, self._slope)
        )
        rows = to_float32(np.arange(height) - height / 2)[:, None] / to_float32(zoom)
        map_x = np.tile(to_float32(arc * self._face_size + self._center.real), (height, 1))
        sheet = cv2.remap(
            self._texture, map_x, rows + self._center.imag, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE
        )
        if self._shape is SheetShape.SCREEN:
            reflection = 50 * np.exp(-(((arc - 2 * yaw) / 0.25) ** 2))
            sheet = cv2.convertScaleAbs(sheet * np.float32(0.9 * np.cos(yaw) ** 0.5) + to_float32(reflection)[:, None])
        else:
            sheet = cv2.convertScaleAbs(sheet * to_float32(0.7 + 0.3 * np.cos(slope + yaw + 0.3))[:, None])
        inside = (columns > projected[visible][0]) & (columns < projected[visible][-1])
        inside = inside & (np.abs(rows) < self._half_height * self._face_size)
        transform = self._compute_tremor(seconds)
        sheet, mask = (cv2.warpAffine(layer, transform, FRAME_SIZE) for layer in (sheet, inside.astype(np.uint8)))
        top, left = self._rng.integers(32, size=2)
        noise = cv2.merge([self._noise[top : top + height, left : left + width]] * 3)
        return cv2.add(cv2.copyTo(sheet, mask, self._background.copy()), noise, dtype=cv2.CV_8U)

    def locate_face(self, yaw_degrees: float, seconds: float = 0.0) -> Pose:
        """Return the pose of the face's center in `render_frame(yaw_degrees, seconds)`."""
        x = self._project_profile(np.radians(yaw_degrees))[0][_PROFILE_POINT_COUNT // 2]
        center = self._compute_tremor(seconds) @ (FRAME_SIZE[0] / 2 + x, FRAME_SIZE[1] / 2, 1)
        return Pose(complex(*center), self._face_size)

    def _project_profile(self, yaw: float) -> tuple[np.ndarray, np.ndarray]:
        """Return the x offset in pixels and the magnification of each point of the cross-section."""
        x, z = self._x * np.cos(yaw) + self._z * np.sin(yaw), self._z * np.cos(yaw) - self._x * np.sin(yaw)
        zoom = _CAMERA_DISTANCE / (_CAMERA_DISTANCE - z)
        return x * zoom * self._face_size, zoom

    def _compute_tremor(self, seconds: float) -> np.ndarray:
        tremor = np.sin(np.array([2.1, 3.3, 1.7]) * seconds + self._tremor_phases)
        transform = cv2.getRotationMatrix2D((FRAME_SIZE[0] / 2, FRAME_SIZE[1] / 2), self._roll_degrees + tremor[2], 1)
        transform[:, 2] += 3 * tremor[:2]
        return transform
