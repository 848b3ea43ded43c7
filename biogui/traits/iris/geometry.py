"""The boundaries and occlusion mask of an iris, and their serialization."""

from dataclasses import dataclass
from functools import cache
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from biogui.formats.images import Image

FloatArray = NDArray[Any]
"""A floating-point array. OpenCV's type annotations allow no narrower dtype."""

HARMONICS = 4
ORDERS = np.repeat(np.arange(HARMONICS + 1), 2)[1:]
"""The harmonic of each contour coefficient: 0, 1, 1, 2, 2 and so on."""
_SIGNATURE = b"IRS2"
"""Starts a serialized geometry. Those of release 0.1.0 start with the contours, and have no mask."""
_CONTOUR_BYTES = 2 * 4 * (2 + len(ORDERS))
SUBPIXEL_BITS = 4


def sample_angles(count: int) -> FloatArray:
    """Return `count` evenly spaced angles, clockwise on the screen from the positive x axis."""
    return np.arange(count, dtype=np.float32) * np.float32(2 * np.pi / count)


def build_fourier_basis(angles: FloatArray) -> FloatArray:
    quarter_turns = np.array([0] + [0, np.pi / 2] * HARMONICS)
    return np.cos(np.outer(angles, ORDERS) - quarter_turns)


@cache
def _get_sampling_tables(count: int) -> tuple[FloatArray, FloatArray]:
    """Return the Fourier basis and the unit vectors at `count` evenly spaced angles."""
    angles = sample_angles(count)
    return build_fourier_basis(angles), np.column_stack([np.cos(angles), np.sin(angles)])


@dataclass(frozen=True, eq=False)
class Contour:
    """A near-circular boundary whose distance from (`x`, `y`) is a truncated Fourier series in the angle."""

    x: float
    y: float
    coefficients: FloatArray

    @classmethod
    def from_circle(cls, x: float, y: float, radius: float) -> Contour:
        return cls(x, y, np.where(ORDERS == 0, radius, 0.0))

    @property
    def radius(self) -> float:
        return float(self.coefficients[0])

    @property
    def ellipticity(self) -> float:
        """The difference of the axis lengths divided by their sum."""
        return float(np.hypot(*self.coefficients[ORDERS == 2])) / self.radius

    def sample_points(self, count: int) -> NDArray[np.float32]:
        basis, directions = _get_sampling_tables(count)
        return ((basis @ self.coefficients)[:, None] * directions + (self.x, self.y)).astype(np.float32)

    def to_polygon(self) -> NDArray[np.int32]:
        """Return the vertices in the fixed-point format of OpenCV's drawing functions, with `SUBPIXEL_BITS`."""
        return np.rint(self.sample_points(96) * 2**SUBPIXEL_BITS).astype(np.int32)

    def draw_interior(self, shape: tuple[int, ...]) -> NDArray[np.bool_]:
        """Return a mask of `shape` that is true inside this contour."""
        inset = Contour(self.x, self.y, self.coefficients - 0.5 * (ORDERS == 0))  # `fillPoly` includes the outline.
        return cv2.fillPoly(np.zeros(shape, np.uint8), [inset.to_polygon()], 1, shift=SUBPIXEL_BITS).view(bool)

    def map_to_crop(self, scale: float, left: float = 0, top: float = 0) -> Contour:
        """Return this contour in a crop that starts at (`left`, `top`) and is then resized by `scale`."""
        return Contour(
            (self.x - left + 0.5) * scale - 0.5, (self.y - top + 0.5) * scale - 0.5, self.coefficients * scale
        )


@dataclass(frozen=True, eq=False)
class IrisGeometry:
    """A segmentation in the coordinates of a sample's crop."""

    pupil: Contour
    limbus: Contour
    mask: Image | None
    """The crop's height x width: 255 where iris texture is visible, and 0 elsewhere. None in a 0.1.0 sample."""

    def to_bytes(self) -> bytes:
        """Return `_SIGNATURE`, the two contours as float32, and the mask as a 1-bit PNG."""
        contours = np.array([[contour.x, contour.y, *contour.coefficients] for contour in (self.pupil, self.limbus)])
        png = b"" if self.mask is None else cv2.imencode(".png", self.mask, [cv2.IMWRITE_PNG_BILEVEL, 1])[1].tobytes()
        return _SIGNATURE + contours.astype("<f4").tobytes() + png

    @classmethod
    def from_bytes(cls, data: bytes) -> IrisGeometry:
        body = data.removeprefix(_SIGNATURE)
        rows = np.frombuffer(body[:_CONTOUR_BYTES], "<f4").reshape(2, -1)
        pupil, limbus = (Contour(float(row[0]), float(row[1]), row[2:]) for row in rows)
        png = np.frombuffer(body[_CONTOUR_BYTES:] if data.startswith(_SIGNATURE) else b"", np.uint8)
        return cls(pupil, limbus, cv2.imdecode(png, cv2.IMREAD_GRAYSCALE) if png.size else None)
