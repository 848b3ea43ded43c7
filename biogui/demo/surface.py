"""A surface of horizontal rings, such as a head or its hair, and its orthographic projection."""

from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np
from numpy.typing import ArrayLike

from biogui.demo.paint import Array, Canvas, apply_blur, blend_into, build_spline, to_float32
from biogui.formats.images import Image

ROWS_PER_MM = 1.5
TOP = -140
COLUMNS = 600
COLUMN_ANGLES = to_float32((np.arange(COLUMNS) / COLUMNS - 0.5) * 2 * np.pi)[None]
"""The angle of each column of a texture, with 0 at the nose."""
_COLUMN_STRIDE = 2


def get_row_coordinates(bottom: float) -> Array:
    """Return the y coordinate of each texture row, down to `bottom`."""
    return to_float32(np.arange(TOP, bottom, 1 / ROWS_PER_MM))[:, None]


def interpolate_contour(y: Array, knots: ArrayLike) -> Array:
    """Evaluate at `y` a smooth function through the (y, value) pairs of `knots`."""
    line = build_spline(knots)
    values = to_float32(np.interp(y, np.maximum.accumulate(line[:, 0]), line[:, 1]))
    return apply_blur(values, 2)


def compute_dome_radius(y: Array, start: float, end: float, power: float = 2) -> Array:
    """Return the radius of a superellipse at `y`, from 1 at `start` to 0 at `end`."""
    return (1 - np.clip((y - start) / (end - start), 0, 1) ** power) ** (1 / power)


def compute_normals(x: Array, z: Array) -> Array:
    def compute_slope(field: Array, dx: int, dy: int) -> Array:
        return cv2.Sobel(field, cv2.CV_32F, dx, dy, scale=1 / 8, borderType=cv2.BORDER_REPLICATE)

    x_around, z_around = compute_slope(x, 1, 0), compute_slope(z, 1, 0)
    up = (z_around * compute_slope(x, 0, 1) - x_around * compute_slope(z, 0, 1)) * ROWS_PER_MM
    length = np.sqrt(x_around**2 + z_around**2 + up**2) + 1e-6
    return cv2.merge([-z_around / length, up / length, x_around / length])


def project_x(x: Array | float, z: Array | float, yaw: float) -> Any:
    """Return the image x coordinate of the point (`x`, `z`) after a rotation by `yaw` radians."""
    return to_float32(x * float(np.cos(yaw)) + z * float(np.sin(yaw)))


@dataclass(frozen=True)
class RingSurface:
    x: Array
    z: Array
    surface_normals: Array

    @classmethod
    def from_coordinates(cls, x: Array, z: Array) -> RingSurface:
        x, z = to_float32(x), to_float32(z)
        return cls(x[:, ::_COLUMN_STRIDE].copy(), z[:, ::_COLUMN_STRIDE].copy(), compute_normals(x, z))

    def project_onto(self, canvas: Canvas, yaw: float) -> SurfaceView:
        """Return the texture coordinates of each pixel of `canvas` at `yaw`.

        Along a ring, from the camera backwards, a point is visible only if it projects beyond all earlier points.
        """
        count = self.x.shape[1]
        half = count // 2
        first = round(-yaw / (2 * np.pi) * count)
        projected_x = np.roll(project_x(self.x, self.z, yaw), -first, axis=1)
        left = np.minimum.accumulate(projected_x[:, half::-1], axis=1)[:, :0:-1]
        projected_x = np.hstack([left, np.maximum.accumulate(projected_x[:, half:], axis=1)])
        solid = np.flatnonzero(projected_x[:, -1] - projected_x[:, 0] > 1)

        xs, ys = (axis.ravel() for axis in canvas.get_axes())
        row_coordinates = (ys - TOP) * ROWS_PER_MM
        region = (
            slice(*np.searchsorted(row_coordinates, [solid[0] - 1, solid[-1] + 1])),
            slice(*np.searchsorted(xs, [projected_x.min() - 2, projected_x.max() + 2])),
        )
        xs, row_coordinates = xs[region[1]], row_coordinates[region[0]]
        near, far = max(0, int(row_coordinates[0])), min(len(projected_x), int(row_coordinates[-1]) + 2)
        projected_x = projected_x[near:far]
        # The rings are concatenated for one np.interp call, and x is clamped to the extent of each ring.
        line = projected_x + np.arange(count) * 1e-5
        ends = line[:, :1] + 1e-2, line[:, -1:] - 1e-2
        offsets = np.arange(len(line))[:, None] * 1000
        columns = np.interp(
            np.clip(xs, *ends) + offsets, (line + offsets).ravel(), np.tile(np.arange(count), len(line))
        )
        inside = to_float32(np.minimum(xs - projected_x[:, :1], projected_x[:, -1:] - xs))
        inside = apply_blur(np.clip(inside * canvas.scale + 0.2, 0, 1), 0.6)
        grid_x, grid_y = np.meshgrid(np.arange(len(xs), dtype=np.float32), row_coordinates)
        texture_columns, alpha = (
            cv2.remap(field, grid_x, grid_y - near, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
            for field in (to_float32((columns + first) * _COLUMN_STRIDE), inside)
        )
        return SurfaceView(self, canvas.pixels[region], texture_columns, grid_y, alpha, yaw)


@dataclass(frozen=True)
class SurfaceView:
    surface: RingSurface
    region: Image
    columns: Array
    texture_rows: Array
    alpha: Array
    yaw: float

    def sample_texture(self, texture: Array, far_side: bool = False) -> Array:
        columns = COLUMNS * (1.5 - self.yaw / np.pi) - self.columns if far_side else self.columns
        columns = columns - COLUMNS * np.floor(columns / COLUMNS)
        return cv2.remap(
            texture, to_float32(columns), self.texture_rows, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE
        )

    def draw_texture(self, texture: Image, light_angle: float, gloss: float, cover: Array | None = None) -> None:
        """Draw `texture`, lit from slightly above the camera and `light_angle` radians to its right."""
        angle = light_angle - self.yaw
        light_direction = to_float32([[0.92 * np.sin(angle), -0.39, 0.92 * np.cos(angle)]])
        facing = cv2.transform(self.sample_texture(self.surface.surface_normals), light_direction).clip(-0.3, 1)
        lit = apply_shading(self.sample_texture(texture), facing, gloss)
        blend_into(self.region, lit, self.alpha if cover is None else self.alpha * self.sample_texture(cover))


def apply_shading(albedo: Image, facing: Array, gloss: float) -> Image:
    """Shade `albedo`. Shadows retain more red than blue, which approximates subsurface scattering."""
    light = 0.62 + 0.4 * facing
    lit = cv2.multiply(
        albedo, cv2.merge([light * 1.1 - 0.1, light * 1.06 - 0.06, light * 0.86 + 0.14]), dtype=cv2.CV_8U
    )
    shine = cv2.convertScaleAbs(cv2.pow(np.maximum(facing, 0.1), 14), alpha=gloss)
    return cv2.add(lit, cv2.cvtColor(shine, cv2.COLOR_GRAY2BGR))
