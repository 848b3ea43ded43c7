"""Image augmentations that simulate variation between captures."""

from collections.abc import Callable

import cv2
import numpy as np
from numpy.random import Generator

from biogui.formats.images import Image

Degradation = Callable[[Image, Generator, float], Image]


def to_bytes(values: np.ndarray) -> Image:
    return values.clip(0, 255).astype(np.uint8)


def generate_smooth_noise(rng: Generator, shape: tuple[int, ...], knots: int) -> np.ndarray:
    coarse = rng.standard_normal((knots, knots), dtype=np.float32)
    return cv2.resize(coarse, (shape[1], shape[0]), interpolation=cv2.INTER_CUBIC)


def warp_shape(image: Image, rng: Generator, trait_height: float, strength: float = 1.0) -> Image:
    """Apply a random stretch, shear and elastic warp to `image`. `trait_height` is in pixels."""
    height, width = image.shape[:2]
    y, x = np.mgrid[:height, :width].astype(np.float32)
    horizontal, vertical = x - (width - 1) / 2, y - (height - 1) / 2
    stretch, shear, slant = (rng.normal(0, strength * sigma) for sigma in (0.11, 0.04, 0.06))
    knots = max(3, round(2.5 * height / trait_height))
    bend_x, bend_y = (
        generate_smooth_noise(rng, image.shape, knots) * np.float32(0.016 * strength * trait_height) for _ in range(2)
    )
    source_x, source_y = x + stretch * horizontal + shear * vertical + bend_x, y + slant * horizontal + bend_y
    return cv2.remap(image, source_x, source_y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)


def vary_lighting(image: Image, rng: Generator, strength: float = 1.0) -> Image:
    """Apply a random gamma and non-uniform illumination to `image`."""
    levels = image.astype(np.float32) / max(1, int(image.max()))
    light = np.exp(generate_smooth_noise(rng, image.shape, int(rng.integers(2, 6))) * rng.uniform(0, 0.4 * strength))
    lit = levels ** np.exp(rng.normal(0, 0.35 * strength)) * (light if image.ndim == 2 else light[..., None])
    return to_bytes(lit * (rng.uniform(130, 280) / max(float(lit.max()), 1e-3)))


def add_hard_lighting(gray: Image, rng: Generator, trait_height: float) -> Image:
    """Simulate a point light or flash on `gray`: deep shadows, specular highlights and skin texture."""
    levels = gray.astype(np.float32) + 8
    relief = levels / cv2.GaussianBlur(levels, (0, 0), trait_height * rng.uniform(0.02, 0.1))
    noise = generate_smooth_noise(rng, gray.shape, round(len(gray) / trait_height * rng.uniform(15, 60))) * rng.uniform(
        0, 0.08
    )
    highlights = (relief + noise - 1.1).clip(0, 0.3) * rng.uniform(0, 3)
    return to_bytes(0.75 * levels * relief ** rng.uniform(0, 1.5) * (1 + noise + highlights))


def degrade_image(
    image: Image, rng: Generator, count: int, frame_height: float, extra_faults: tuple[Degradation, ...] = ()
) -> Image:
    """Apply `count` of blur, noise, low resolution and `extra_faults`, scaled for a frame of `frame_height` pixels."""
    faults = _DEGRADATIONS + extra_faults
    for fault in rng.choice(len(faults), count, replace=False):
        image = faults[fault](image, rng, frame_height)
    return image


def degrade_or_occlude(image: Image, rng: Generator, count: int, frame_height: float) -> Image:
    """Apply `count` degradations or occlusions that leave the trait's pose unchanged."""
    return degrade_image(image, rng, count, frame_height, (_apply_occlusion,))


def apply_capture_faults(image: Image, rng: Generator, count: int) -> Image:
    """Apply `count` random degradations to `image`, including occlusion and rotation."""
    return degrade_image(image, rng, count, len(image), (_apply_occlusion, _apply_rotation))


def _apply_defocus(image: Image, rng: Generator, frame_height: float) -> Image:
    return cv2.GaussianBlur(image, (0, 0), frame_height * rng.uniform(0.002, 0.015))


def _apply_motion_blur(image: Image, rng: Generator, frame_height: float) -> Image:
    extent = max(1, round(frame_height * rng.uniform(0.006, 0.032)))
    angle = rng.normal(0, 0.4)
    dx, dy = round(extent * np.cos(angle)), round(extent * np.sin(angle))
    kernel = np.zeros((2 * extent + 1, 2 * extent + 1), np.float32)
    cv2.line(kernel, (extent - dx, extent - dy), (extent + dx, extent + dy), 1.0)
    return cv2.filter2D(image, -1, kernel / kernel.sum())


def _apply_low_light(image: Image, rng: Generator, frame_height: float) -> Image:
    noise = rng.standard_normal(image.shape, dtype=np.float32) * rng.uniform(1, 6)
    return to_bytes(image * np.float32(rng.uniform(0.2, 0.7)) + noise)


def _reduce_resolution(image: Image, rng: Generator, frame_height: float) -> Image:
    scale = min(1.0, rng.uniform(38, 120) / frame_height)
    small = cv2.resize(image, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
    return cv2.resize(small, (image.shape[1], image.shape[0]))


def _apply_rotation(image: Image, rng: Generator, frame_height: float) -> Image:
    height, width = image.shape[:2]
    matrix = cv2.getRotationMatrix2D((width / 2, height / 2), rng.uniform(-28, 28), 1)
    return cv2.warpAffine(image, matrix, (width, height), borderMode=cv2.BORDER_REFLECT)


def _apply_occlusion(image: Image, rng: Generator, frame_height: float) -> Image:
    """Draw a uniform rectangle over `image`, simulating a strap, a sleeve or a mask."""
    height, width = image.shape[:2]
    center_point = (width / 2 + rng.normal(0, 0.1) * frame_height, height / 2 + rng.uniform(-0.3, 0.3) * frame_height)
    length = frame_height * (3 if rng.random() < 0.75 else rng.uniform(0.15, 0.5))
    corners = cv2.boxPoints((center_point, (length, frame_height * rng.uniform(0.06, 0.21)), rng.normal(0, 14)))
    return cv2.fillConvexPoly(image.copy(), np.rint(corners).astype(np.int32), [int(rng.integers(10, 230))] * 3)


_DEGRADATIONS = (_apply_defocus, _apply_motion_blur, _apply_low_light, _reduce_resolution)
