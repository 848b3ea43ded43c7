"""Generate eye images with exact segmentation labels, as training data for the iris segmenter.

The images are varied rather than realistic. Every shape, intensity and degradation is sampled independently over a
range wider than any one sensor's, so that the network can rely only on the structure that all eyes share.
"""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.random import Generator

from biogui.formats.images import Image
from biogui.traits.iris.network import INPUT_SIDE
from tools.augmentation import generate_smooth_noise, to_bytes
from tools.clutter import generate_clutter

NEGATIVE_FRACTION = 0.17
PUPIL_BIT, LIMBUS_BIT, VISIBLE_BIT = 1, 2, 4
"""The bits of a label pixel, in the order of the network's output channels."""

_SHAPE = INPUT_SIDE, INPUT_SIDE
_Y, _X = np.indices(_SHAPE, np.float32)
_PIXELS = (_X + 1j * _Y).astype(np.complex64)
_LASH_SUPERSAMPLING = 3


@dataclass(frozen=True)
class _EyeFrame:
    """The similarity transform from eye coordinates (origin at the iris center, unit iris radius) to pixels."""

    center: complex
    axis: complex

    @property
    def radius(self) -> float:
        return abs(self.axis)

    @property
    def points(self) -> np.ndarray:
        """The eye coordinates of every pixel, as complex numbers."""
        return (_PIXELS - self.center) / self.axis

    def smooth_step(self, distance: np.ndarray, width: float = 0.0) -> np.ndarray:
        """Return 1 where the signed `distance` is positive, with a transition of `width` radii plus one pixel."""
        return (0.5 + distance / (width + 1 / self.radius)).clip(0, 1)


def generate_example(seed: int, index: int) -> tuple[Image, Image]:
    """Return example `index` of the data set `seed`: a gray image and its bit-packed labels."""
    rng = np.random.default_rng([seed, index])
    if rng.random() < NEGATIVE_FRACTION:
        image, labels = _draw_negative(rng), np.zeros(_SHAPE, np.uint8)
        radius = rng.uniform(10, 50)
    else:
        frame = _sample_frame(rng)
        (image, labels), radius = _draw_eye(rng, frame), frame.radius
    if rng.random() < 0.22:
        labels[_add_occluder(rng, image, radius)] &= PUPIL_BIT | LIMBUS_BIT
    image = _simulate_sensor(rng, image, radius)
    if rng.random() < 0.55:
        image = _replicate_borders(rng, image, labels)
    return image, labels


def _sample_log_uniform(rng: Generator, low: float, high: float) -> float:
    return float(np.exp(rng.uniform(np.log(low), np.log(high))))


def _sample_noise(rng: Generator, min_knots: int, max_knots: int) -> np.ndarray:
    return generate_smooth_noise(rng, _SHAPE, int(rng.integers(min_knots, max_knots + 1)))


def _blend_layer(image: np.ndarray, layer: np.ndarray | float, alpha: np.ndarray) -> None:
    image += (layer - image) * alpha


def _sample_frame(rng: Generator) -> _EyeFrame:
    """Sample either the centered crop of the refinement pass or a whole frame with the iris anywhere in it."""
    if rng.random() < 0.4:
        radius, offset = rng.uniform(36, 56), rng.normal(0, 4, 2)
    else:
        radius = _sample_log_uniform(rng, 6, 40) if rng.random() < 0.55 else rng.uniform(22, 70)
        offset = rng.uniform(-1, 1, 2) * max(12, 60 - radius) * rng.uniform(0.3, 1)
    roll = rng.uniform(-np.pi, np.pi) if rng.random() < 0.25 else rng.normal(0, 0.22)
    return _EyeFrame(complex(*(offset + INPUT_SIDE / 2)), complex(radius * np.exp(1j * roll)))


def _stretch_points(rng: Generator, points: np.ndarray, sigma: float) -> np.ndarray:
    """Apply a random area-preserving stretch, which turns circles around the origin into ellipses."""
    return points + complex(*rng.normal(0, sigma, 2)) * points.conj()


def _draw_eye(rng: Generator, frame: _EyeFrame) -> tuple[np.ndarray, Image]:
    points = _stretch_points(rng, frame.points, 0.06 if rng.random() < 0.2 else 0.015)
    pupil_radius = rng.uniform(0.09, 0.74) if rng.random() < 0.4 else rng.uniform(0.2, 0.55)
    pupil_center = complex(*rng.normal(0, 0.035, 2).clip(-0.09, 0.09))
    pupil_points = _stretch_points(rng, points - pupil_center, 0.018)
    limbus_distance, pupil_distance = 1 - np.abs(points), pupil_radius - np.abs(pupil_points)

    iris_level = rng.uniform(25, 185)
    sclera_level = min(275, iris_level * _sample_log_uniform(rng, 1.08, 2.2) + rng.choice([0, rng.uniform(0, 170)]))
    image = sclera_level * (1 + rng.uniform(0, 0.07) * _sample_noise(rng, 3, 12))
    image *= 1 - rng.uniform(0, 0.4) * (np.abs(points.real) / 2.5).clip(0, 1) ** 2
    if rng.random() < 0.3:  # Blood vessels.
        image *= 1 - rng.uniform(0, 0.3) * np.exp(-((_sample_noise(rng, 6, 20) * 12) ** 2))
    depth = (pupil_distance / np.minimum(pupil_distance - limbus_distance, -1e-3)).clip(0, 1)
    iris = iris_level * _draw_iris_texture(rng, depth, np.angle(pupil_points))
    _blend_layer(image, iris, frame.smooth_step(limbus_distance, _sample_log_uniform(rng, 0.015, 0.2)))
    pupil_ratio = rng.choice([rng.uniform(0, 0.3), rng.uniform(0.2, 0.82), rng.uniform(1.4, 2.2)], p=[0.55, 0.43, 0.02])
    pupil = iris_level * pupil_ratio * (1 + rng.uniform(0, 0.1) * _sample_noise(rng, 3, 10))
    _blend_layer(image, pupil, frame.smooth_step(pupil_distance, rng.uniform(0, 0.03)))

    occlusion = _add_reflections(rng, image, frame, points - pupil_center, pupil_radius)
    has_aperture = rng.random() < 0.16
    if rng.random() < (0.5 if has_aperture else 0.94):
        occlusion = np.maximum(occlusion, _add_eyelids(rng, image, frame, iris_level, wide_open=has_aperture))
    if has_aperture:
        aperture_radius = rng.uniform(1.05, 1.5) if rng.random() < 0.7 else rng.uniform(0.97, 2.6)
        offset = complex(*rng.normal(0, 0.25 * abs(aperture_radius - 1), 2))
        outside = frame.smooth_step(np.abs(frame.points - offset) - aperture_radius, rng.choice([0, 0, 0.1]))
        _blend_layer(image, rng.uniform(0, 12), outside)
        occlusion = np.maximum(occlusion, outside)

    in_pupil, in_limbus = pupil_distance > 0, limbus_distance > 0
    visible = in_limbus & ~in_pupil & (occlusion < 0.4)
    return image, (PUPIL_BIT * in_pupil + LIMBUS_BIT * in_limbus + VISIBLE_BIT * visible).astype(np.uint8)


def _draw_iris_texture(rng: Generator, depth: np.ndarray, angle: np.ndarray) -> np.ndarray:
    """Return a gain map for pixels at `depth` (0 at the pupil, 1 at the limbus) and polar `angle`."""

    def sample_polar_noise(row_count: int, column_count: int) -> np.ndarray:
        cells = rng.standard_normal((row_count, column_count), np.float32)
        columns = ((angle / (2 * np.pi) + 0.5) * column_count).astype(np.float32)
        rows = (depth * (row_count - 1)).astype(np.float32)
        return cv2.remap(cells, columns, rows, cv2.INTER_LINEAR, borderMode=cv2.BORDER_WRAP)

    fibers = sample_polar_noise(rng.integers(2, 6), rng.integers(40, 160))
    granules = sample_polar_noise(rng.integers(6, 22), rng.integers(30, 130))
    patches = sample_polar_noise(rng.integers(2, 7), rng.integers(5, 24))
    texture = rng.uniform(0, 1) * fibers + rng.uniform(0, 1) * granules + rng.uniform(0, 0.7) * patches
    log_gain = _sample_log_uniform(rng, 0.015, 0.3) * texture * (1 - rng.uniform(0, 0.85) * depth)
    collarette = depth + 0.04 * sample_polar_noise(1, 24) - rng.uniform(0.15, 0.55)
    log_gain += rng.normal(0, 0.13) * np.tanh(collarette * rng.uniform(4, 25)) + rng.normal(0, 0.2) * (depth - 0.5)
    log_gain += rng.normal(0, 0.08) * np.exp(-(((depth - rng.uniform(0.5, 0.9)) / rng.uniform(0.03, 0.15)) ** 2))
    if rng.random() < 0.5:  # A dark limbal ring.
        log_gain -= rng.uniform(0, 0.7) * depth ** rng.uniform(3, 14)
    if rng.random() < 0.3:  # A dark pupillary ruff.
        log_gain -= rng.uniform(0, 0.5) * np.exp(-depth / 0.05)
    if rng.random() < 0.4:  # Crypts and freckles.
        log_gain -= rng.uniform(0.2, 0.9) * (2 * (sample_polar_noise(7, 40) - rng.uniform(0.9, 1.9))).clip(0, 1)
    return np.exp(log_gain)


def _add_reflections(
    rng: Generator, image: np.ndarray, frame: _EyeFrame, points: np.ndarray, pupil_radius: float
) -> np.ndarray:
    """Draw glints, ring lights and window reflections. `points` are relative to the pupil. Return their opacity."""
    opacity = np.zeros(_SHAPE, np.float32)
    for _ in range(rng.choice([0, 1, 1, 1, 2, 3, 6])):
        center = complex(*rng.normal(0, rng.choice([0.5 * pupil_radius, 0.5]), 2))
        distance = _sample_log_uniform(rng, 0.015, 0.14) - np.abs(_stretch_points(rng, points - center, 0.12))
        opacity = np.maximum(opacity, frame.smooth_step(distance, rng.uniform(0, 0.06)))
    if rng.random() < 0.2:
        ring_radius = pupil_radius * rng.uniform(0.2, 0.75)
        offsets = points - complex(*rng.normal(0, 0.15 * pupil_radius, 2))
        ring = frame.smooth_step(ring_radius * rng.uniform(0.12, 0.35) - np.abs(np.abs(offsets) - ring_radius))
        if rng.random() < 0.3:  # Separate LEDs.
            ring *= np.cos(np.angle(offsets) * rng.integers(4, 10)) > 0
        image += rng.uniform(0, 50) * np.exp(-((np.abs(offsets) / (1.6 * ring_radius)) ** 2))
        opacity = np.maximum(opacity, ring)
    if rng.random() < 0.12:
        offsets = (points - complex(*rng.normal(0, 0.35, 2))) * complex(np.exp(1j * rng.normal(0, 0.3)))
        distance = np.minimum(*(rng.uniform(0.06, 0.3) - np.abs(part) for part in (offsets.real, offsets.imag)))
        opacity = np.maximum(opacity, rng.uniform(0.1, 0.9) * frame.smooth_step(distance, 0.04))
    _blend_layer(image, rng.uniform(230, 420), opacity)
    return opacity


def _add_eyelids(rng: Generator, image: np.ndarray, frame: _EyeFrame, iris_level: float, wide_open: bool) -> np.ndarray:
    """Draw the skin, both eyelids and their lashes. Return their opacity."""
    x, y = frame.points.real, frame.points.imag
    apex, half_width, slope = rng.normal(0, 0.35), rng.uniform(1.7, 3), rng.normal(0, 0.08)
    canthus = rng.normal(0.15, 0.15)
    heights = {-1: rng.uniform(0.15, 1.25), 1: rng.uniform(0.5, 1.3)}
    if wide_open:
        heights = {side: rng.uniform(0.8, 1.4) for side in heights}

    def trace_eyelid(side: int, columns: np.ndarray) -> np.ndarray:
        arch = (1 - ((columns - apex) / half_width) ** 2).clip(-0.6, 1)
        return canthus + (side * heights[side] - canthus) * arch + slope * columns

    above, below = trace_eyelid(-1, x) - y, y - trace_eyelid(1, x)
    image *= 1 - rng.uniform(0, 0.6) * np.exp(np.minimum(above, 0) / rng.uniform(0.05, 0.4))
    skin_level = rng.uniform(40, 250) if rng.random() < 0.6 else min(250, iris_level * rng.uniform(0.9, 1.9))
    skin = skin_level * (1 + rng.uniform(0, 0.14) * _sample_noise(rng, 3, 9))
    skin *= 1 + rng.uniform(0, 0.07) * _sample_noise(rng, 30, 110)
    if frame.radius < 22 and rng.random() < 0.5:  # Hair, spectacles and the background, far from the eye.
        outside = frame.smooth_step(np.abs(frame.points) + 0.7 * _sample_noise(rng, 3, 6) - rng.uniform(3.5, 7), 0.5)
        _blend_layer(skin, generate_clutter(rng, INPUT_SIDE, eyes=False), outside)
    for distance in (above, above, below):  # Creases.
        skin *= 1 - rng.uniform(0, 0.45) * np.exp(-(((distance - rng.uniform(0.2, 1)) / rng.uniform(0.03, 0.2)) ** 2))
    eyebrow = np.exp(-(((above - rng.uniform(1.6, 2.8)) / 0.45) ** 4) - (x / 3) ** 4)
    skin *= 1 - rng.uniform(0, 0.8) * eyebrow * (1 + 0.2 * _sample_noise(rng, 40, 90))
    skin *= 1 + rng.normal(0.1, 0.15) * frame.smooth_step(rng.uniform(0.08, 0.25) - below, 0.05)
    if rng.random() < 0.3:  # Specular highlights on the skin.
        skin += 150 * (_sample_noise(rng, 50, 110) + 0.6 * _sample_noise(rng, 3, 8) - 2).clip(0, 1)
    opacity = frame.smooth_step(np.maximum(above, below), rng.uniform(0, 0.06))
    _blend_layer(image, skin, opacity)

    lash_level = rng.uniform(0, 0.45) * min(skin_level, iris_level)
    within_canthi = frame.smooth_step(half_width - np.abs(x - apex), 0.5)
    for distance, probability, max_width in ((above, 0.7, 0.14), (below, 0.3, 0.035)):
        if rng.random() < probability:
            width = rng.uniform(0.01, max_width)
            margin = frame.smooth_step(width - np.abs(distance - width), 0.05) * within_canthi
            _blend_layer(image, lash_level, rng.uniform(0.3, 1) * margin)
    lashes = np.zeros((_LASH_SUPERSAMPLING * INPUT_SIDE,) * 2, np.uint8)
    for side, max_count in ((-1, 190), (1, 70)):
        columns = apex + half_width * rng.uniform(-0.95, 0.95, rng.integers(max_count))
        roots = columns + 1j * (trace_eyelid(side, columns) + side * rng.uniform(0, 0.16, len(columns)))
        _draw_lashes(rng, lashes, frame, roots + 1j * (side > 0) * rng.uniform(0.03, 0.25), side)
    coverage = cv2.resize(lashes, _SHAPE, interpolation=cv2.INTER_AREA) * np.float32(rng.uniform(0.4, 1) / 255)
    _blend_layer(image, lash_level, coverage)
    return np.maximum(opacity, 1.3 * cv2.GaussianBlur(coverage, (0, 0), 0.6))


def _draw_lashes(rng: Generator, canvas: Image, frame: _EyeFrame, roots: np.ndarray, side: int) -> None:
    """Draw one curved lash from each of `roots`. `side` is -1 for the upper eyelid, whose lashes may hang down."""
    direction = 1 if side > 0 or rng.random() < 0.45 else -1
    lengths = rng.uniform(0.15, 0.65) * rng.uniform(0.4, 1.1, (len(roots), 1))
    fan = roots.real * rng.uniform(0.1, 0.6) + rng.normal(0, 0.35) + rng.normal(0, rng.uniform(0.1, 0.4), len(roots))
    steps = np.linspace(0, 1, 5)
    dip = rng.uniform(0, 1.2) * (side < 0) * steps * (1 - steps)
    curves = roots[:, None] + lengths * (1j * (direction * steps + dip) + fan[:, None] * steps**1.6)
    pixels = (frame.center + frame.axis * curves + (0.5 + 0.5j)) * _LASH_SUPERSAMPLING
    thickness = frame.radius * _LASH_SUPERSAMPLING * rng.uniform(0.006, 0.022)
    polylines = np.stack([pixels.real, pixels.imag], axis=-1).astype(np.int32)
    cv2.polylines(canvas, list(polylines), False, 255 * min(1, thickness), max(1, round(thickness)))


def _draw_negative(rng: Generator) -> np.ndarray:
    """Draw clutter, or shaded folds with dark hollows, as in an ear, a nose or a closed eye."""
    if rng.random() < 0.65:
        return generate_clutter(rng, INPUT_SIDE, eyes=False).astype(np.float32)
    relief = np.sin(_sample_noise(rng, 3, 7) * rng.uniform(1, 4))
    shading = cv2.Sobel(relief, cv2.CV_32F, 1, 0) * rng.normal(0, 0.25) + relief * rng.uniform(0, 0.4)
    image = rng.uniform(60, 200) * np.exp(shading.clip(-1.5, 0.5) + rng.uniform(0, 0.1) * _sample_noise(rng, 20, 100))
    for _ in range(rng.integers(4)):
        frame = _sample_frame(rng)
        distance = rng.uniform(0.15, 0.7) - np.abs(_stretch_points(rng, frame.points, 0.2))
        image *= 1 - rng.uniform(0.4, 1) * frame.smooth_step(distance + 0.08 * relief, rng.uniform(0, 0.4))
    return image


def _add_occluder(rng: Generator, image: np.ndarray, radius: float) -> np.ndarray:
    """Draw a uniform bar, such as a spectacle frame or a strap, and return its mask."""
    center = tuple(INPUT_SIDE / 2 + rng.normal(0, 22, 2))
    length = 400 if rng.random() < 0.8 else radius * rng.uniform(0.6, 2)
    angle = rng.choice([0, rng.normal(0, 15), rng.uniform(0, 180)])
    corners = cv2.boxPoints((center, (length, radius * rng.uniform(0.1, 0.7)), angle))
    mask = cv2.fillConvexPoly(np.zeros(_SHAPE, np.uint8), np.rint(corners).astype(np.int32), 1) > 0
    image[mask] = rng.uniform(5, 230)
    if rng.random() < 0.4:
        image[mask] *= 1 + 0.08 * _sample_noise(rng, 3, 30)[mask]
    return mask


def _simulate_sensor(rng: Generator, image: np.ndarray, radius: float) -> Image:
    """Apply uneven light, vignetting, blur, sharpening, gamma, exposure and noise. Blur scales with `radius`."""
    image = image.astype(np.float32) * np.exp(rng.uniform(0, 0.22) * _sample_noise(rng, 2, 4))
    if rng.random() < 0.25:
        image *= np.exp(-rng.uniform(0, 1.2) * np.abs(_PIXELS / (INPUT_SIDE / 2) - (1 + 1j)) ** 2)
    image = image.clip(0, 255).astype(np.float32)
    sigma = max(0.4, radius * _sample_log_uniform(rng, 0.01, 0.07)) if rng.random() < 0.45 else rng.uniform(0.3, 0.7)
    image = cv2.GaussianBlur(image, (0, 0), sigma)
    if rng.random() < 0.15:
        length = max(2, round(radius * rng.uniform(0.04, 0.2)))
        image = cv2.blur(image, (length | 1, 1) if rng.random() < 0.7 else (1, length | 1))
    if rng.random() < 0.2:
        image += rng.uniform(0.3, 1.5) * (image - cv2.GaussianBlur(image, (0, 0), rng.uniform(0.8, 3)))
    image = 255 * (image.clip(0, 255) / 255) ** _sample_log_uniform(rng, 0.6, 1.6)
    if rng.random() < 0.3:
        glints = (image > 245) * rng.choice([0, 255])
        image = np.maximum(image * _sample_log_uniform(rng, 0.15, 0.8) + rng.uniform(0, 25), glints)
    return to_bytes(image + rng.standard_normal(_SHAPE, np.float32) * _sample_log_uniform(rng, 0.2, 4))


def _replicate_borders(rng: Generator, image: Image, labels: Image) -> Image:
    """Pad as inference pads a non-square frame or a crop past the image's edge, and clear `labels` to match."""
    margins = rng.integers(0, 24, 4) * (rng.random(4) < 0.4)
    if rng.random() < 0.6:
        margins = np.roll([1, 1, 0, 0], rng.choice([0, 0, 2])) * rng.integers(8, 30)
    top, bottom, left, right = margins.tolist()
    inner = np.s_[top : INPUT_SIDE - bottom, left : INPUT_SIDE - right]
    visible = labels[inner] & VISIBLE_BIT
    labels &= PUPIL_BIT | LIMBUS_BIT
    labels[inner] |= visible
    return cv2.copyMakeBorder(image[inner], top, bottom, left, right, cv2.BORDER_REPLICATE)
