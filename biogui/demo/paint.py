"""Drawing primitives in millimeters, with x to the right and y down."""

from collections.abc import Iterable
from functools import cache
from typing import Any

import cv2
import numpy as np
from numpy.typing import ArrayLike, NDArray

from biogui.formats.images import Image

Array = NDArray[Any]
_SUBPIXEL_BITS = 4


def to_float32(values: ArrayLike) -> Array:
    return np.asarray(values, np.float32)


def parse_color(code: str) -> Array:
    """Return the BGR values of `code`, given as "rrggbb"."""
    return to_float32(list(bytes.fromhex(code))[::-1])


def interpolate_linear(a: Any, b: Any, fraction: Any) -> Any:
    return a + (b - a) * fraction


def smooth_step(value: Any, start: Any, end: Any) -> Array:
    """Return 0 where `value` is `start`, 1 where it is `end`, and a cubic Hermite curve between."""
    t = np.clip((value - start) / (end - start), 0, 1)
    return t * t * (3 - 2 * t)


def evaluate_gaussian(value: Any, center: Any, width: Any) -> Array:
    return np.exp(-np.minimum(((value - center) / width) ** 2, 30))


def apply_blur(field: Array, sigma: float) -> Array:
    return cv2.GaussianBlur(field, (0, 0), sigma)


def generate_noise(rng: np.random.Generator, shape: tuple[int, ...], cells: tuple[int, int]) -> Array:
    """Return smooth noise of about unit variance, interpolated from a grid of `cells` (rows, columns)."""
    return cv2.resize(rng.standard_normal(cells, np.float32), (shape[1], shape[0]), interpolation=cv2.INTER_CUBIC)


def build_spline(points: ArrayLike, closed: bool = False) -> Array:
    """Return a Catmull-Rom spline through `points`."""
    control_points = to_float32(points)
    control_points = np.vstack(
        [control_points[-1], control_points, control_points[:2]]
        if closed
        else [2 * control_points[0] - control_points[1], control_points, 2 * control_points[-1] - control_points[-2]]
    )
    a, b, c, d = (
        control_points[:-3, None],
        control_points[1:-2, None],
        control_points[2:-1, None],
        control_points[3:, None],
    )
    t = np.arange(8, dtype=np.float32)[:, None] / 8
    spans = b + t * (c - a + t * (2 * a - 5 * b + 4 * c - d + t * (3 * (b - c) + d - a))) / 2
    return np.vstack([spans.reshape(-1, control_points.shape[1]), control_points[-2]])


def build_ellipse(x: float, y: float, half_width: float, half_height: float) -> Array:
    angle = np.linspace(0, 2 * np.pi, 40)
    return np.column_stack([x + half_width * np.cos(angle), y + half_height * np.sin(angle)])


def build_stroke_outline(line: Array, widths: ArrayLike) -> Array:
    """Return the polygon of a stroke along `line`, whose width is interpolated from `widths`."""
    tangent = np.gradient(line, axis=0)
    normal = tangent[:, ::-1] * (1, -1) / (np.hypot(*tangent.T)[:, None] + 1e-6)
    knots = to_float32(widths)
    half_width = np.interp(np.linspace(0, 1, len(line)), np.linspace(0, 1, len(knots)), knots)[:, None] / 2
    return np.vstack([line + normal * half_width, (line - normal * half_width)[::-1]])


def apply_gain(image: Image, gain: Array) -> Image:
    """Multiply the 8-bit color `image` by the per-pixel `gain`."""
    return cv2.multiply(image, cv2.cvtColor(to_float32(gain), cv2.COLOR_GRAY2BGR), dtype=cv2.CV_8U)


def create_solid_image(shape: tuple[int, ...], color: Array) -> Image:
    row = np.full((1, shape[1], 3), np.clip(color, 0, 255), np.uint8)
    return np.repeat(row, shape[0], axis=0)


def blend_into(destination: Array, source: Array, alpha: Array) -> None:
    """Blend `source` into `destination` in place, weighted by `alpha`."""
    alpha = to_float32(alpha)
    destination[:] = cv2.blendLinear(source, destination, alpha, 1 - alpha)


class Canvas:
    """8-bit color pixels or a float height field, with (0, 0) mm at the pixel `origin`."""

    def __init__(self, pixels: Array, scale: float, origin: tuple[float, float]) -> None:
        self.pixels, self.scale, self.origin = pixels, scale, origin

    def get_axes(self) -> tuple[Array, Array]:
        """Return the x coordinates as a row and the y coordinates as a column."""
        y, x = (np.arange(size, dtype=np.float32) for size in self.pixels.shape[:2])
        return to_float32((x[None] - self.origin[0]) / self.scale), to_float32(
            (y[:, None] - self.origin[1]) / self.scale
        )

    def fill_polygon(
        self, shape: Array, color: Any, opacity: float = 1, softness: float = 0, clip_polygon: Array | None = None
    ) -> None:
        self._draw_shapes([shape], None, color, opacity, softness, clip_polygon)

    def draw_lines(
        self, lines: Iterable[Array], width: float, color: Any, opacity: float = 1, softness: float = 0
    ) -> None:
        self._draw_shapes(list(lines), width, color, opacity, softness, None)

    def _draw_shapes(
        self,
        shapes: list[Array],
        width: float | None,
        color: Any,
        opacity: float,
        softness: float,
        clip_polygon: Array | None,
    ) -> None:
        sigma = max(0.5, softness * self.scale)
        margin = 2.5 * sigma + (width or 0) * self.scale + 2
        points = np.vstack(shapes) * self.scale + self.origin
        low = np.maximum(points.min(0) - margin, 0).astype(int)
        high = np.minimum(points.max(0) + margin, self.pixels.shape[1::-1]).astype(int)
        if (high <= low).any():
            return
        region = self.pixels[low[1] : high[1], low[0] : high[0]]
        zoom = min(1.0, 2 / sigma)  # A large blur is computed at reduced resolution.
        size = np.ceil((high - low) * zoom).astype(int)

        def rasterize_mask(parts: list[Array], width: float | None, size: Array) -> Image:
            mask = np.zeros(size[::-1], np.uint8)
            scaled = [(part * self.scale + self.origin - low + 0.5) * size / (high - low) - 0.5 for part in parts]
            fixed = [np.rint(part * 2**_SUBPIXEL_BITS).astype(np.int32) for part in scaled]
            if width is None:
                return cv2.fillPoly(mask, fixed, 255, cv2.LINE_AA, _SUBPIXEL_BITS)
            thickness = max(1, round(width * self.scale * zoom))
            return cv2.polylines(mask, fixed, False, 255, thickness, cv2.LINE_AA, _SUBPIXEL_BITS)

        alpha: Array = apply_blur(to_float32(rasterize_mask(shapes, width, size)), sigma * zoom) * np.float32(
            min(opacity, 1) / 255
        )
        alpha = cv2.resize(alpha, region.shape[1::-1])
        if clip_polygon is not None:
            alpha = alpha * rasterize_mask([clip_polygon], None, high - low) * np.float32(1 / 255)
        blend_into(
            region, create_solid_image(region.shape, color) if region.ndim == 3 else np.full_like(region, color), alpha
        )


@cache
def _generate_sensor_noise() -> Array:
    return np.rint(np.random.default_rng(0).normal(0, 1.4, (600, 760, 3))).astype(np.int8)


def simulate_sensor(image: Image, rng: np.random.Generator) -> Image:
    """Apply a random exposure, white balance and sensor noise to `image`."""
    gains = rng.uniform(0.96, 1.04) * rng.uniform(0.988, 1.012, 3)
    top, left = rng.integers(120, size=2)
    sensor_noise = _generate_sensor_noise()[top : top + image.shape[0], left : left + image.shape[1]]
    return cv2.add(cv2.transform(image, np.diag(gains)), sensor_noise, dtype=cv2.CV_8U)
