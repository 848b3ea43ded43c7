"""A trait's pose in an image, and upright cropping."""

import cmath
import math
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np
from numpy.typing import NDArray

from biogui.formats.images import Image, shrink_image, to_gray


@dataclass(frozen=True)
class Pose:
    """A similarity transform from model coordinates to image pixels. Points are complex numbers, x + yj, with y down.

    In model coordinates the trait is upright, centered on the origin and one unit tall.
    """

    center: complex
    axis: complex
    """The model's unit x vector in pixels: its magnitude is the trait's size and its phase is the roll."""
    mirrored: bool = False

    @classmethod
    def from_points(cls, model_points: NDArray[np.complex128], image_points: NDArray[np.complex128]) -> Pose:
        """Return the least-squares pose that maps `model_points` to `image_points`."""
        centered_points = model_points - model_points.mean()
        axis = np.vdot(centered_points, image_points) / np.vdot(centered_points, centered_points)
        return cls(complex(image_points.mean() - axis * model_points.mean()), complex(axis))

    @property
    def size(self) -> float:
        return abs(self.axis)

    def map_point(self, point: complex) -> complex:
        return self.center + self.axis * (-point.conjugate() if self.mirrored else point)

    def apply_step(self, shift: complex, log_transform: complex = 0j) -> Pose:
        """Return this pose translated by `shift`, in model coordinates, and scaled and rotated by
        exp(`log_transform`).
        """
        rotation = cmath.exp(log_transform.conjugate() if self.mirrored else log_transform)
        return Pose(self.map_point(shift), self.axis * rotation, self.mirrored)

    def compute_step(self, other: Pose) -> tuple[complex, complex]:
        """Return the arguments of `apply_step` that transform this pose into `other`."""
        shift, log_transform = (other.center - self.center) / self.axis, cmath.log(other.axis / self.axis)
        return (-shift.conjugate(), log_transform.conjugate()) if self.mirrored else (shift, log_transform)

    def trace_ellipse(self, width: float, height: float) -> NDArray[np.float32]:
        angles = np.linspace(0, 2 * np.pi, 48, endpoint=False)
        points = self.center + self.axis * (width * np.cos(angles) + 1j * height * np.sin(angles)) / 2
        return np.column_stack([points.real, points.imag]).astype(np.float32)


class Pyramid:
    """A lazily built Gaussian pyramid of `image`, for alias-free crops at any scale."""

    def __init__(self, image: Image) -> None:
        self.image = image
        self._levels = [image]

    @cached_property
    def gray(self) -> Pyramid:
        return Pyramid(to_gray(self.image))

    def shrink_image(self, max_side: int) -> Image:
        """Return the image with no side above `max_side`, resized from the smallest level that is not smaller."""
        level = self._get_level(int(math.log2(max(self.image.shape[:2]) / max_side)))
        # A higher level is already smoothed, and needs no averaging.
        return shrink_image(level, max_side, cv2.INTER_AREA if level is self.image else cv2.INTER_LINEAR)

    def crop_upright(
        self,
        pose: Pose,
        shape: tuple[int, int],
        trait_height: float,
        interpolation: int = cv2.INTER_LINEAR,
        border: int = cv2.BORDER_REPLICATE,
    ) -> Image:
        """Return an upright crop of `shape` (height, width), centered on `pose`, with the trait `trait_height` pixels
        tall.
        """
        level = max(0, int(math.log2(pose.size / trait_height) + 0.4))
        height, width = shape
        x_step = (-pose.axis if pose.mirrored else pose.axis) / trait_height / 2**level
        y_step = 1j * pose.axis / trait_height / 2**level
        corner = pose.center / 2**level - x_step * (width - 1) / 2 - y_step * (height - 1) / 2
        matrix = np.array([[x_step.real, y_step.real, corner.real], [x_step.imag, y_step.imag, corner.imag]])
        flags = interpolation | cv2.WARP_INVERSE_MAP
        return cv2.warpAffine(self._get_level(level), matrix, (width, height), flags=flags, borderMode=border)

    def _get_level(self, level: int) -> Image:
        while len(self._levels) <= level:
            self._levels.append(cv2.pyrDown(self._levels[-1]))
        return self._levels[max(0, level)]


def get_center(image: Image) -> complex:
    return complex(image.shape[1] - 1, image.shape[0] - 1) / 2
