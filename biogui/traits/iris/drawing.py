"""Visualizations of the stages of iris matching."""

import cv2
import numpy as np

from biogui.formats.images import Image, to_color
from biogui.traits.iris.code import IrisCode
from biogui.traits.iris.geometry import SUBPIXEL_BITS, IrisGeometry
from biogui.traits.iris.segmentation import complete_geometry
from biogui.traits.iris.strip import ANGULAR_SAMPLES, Strip, select_iris_channel
from biogui.traits.sample import Sample

_BOUNDARY_COLOR = 255, 200, 60
_MASKED_COLOR = np.array([40, 150, 255])
_UNCOMPARED_COLOR, _EQUAL_COLOR, _DIFFERENT_COLOR = (128, 128, 128), (245, 240, 235), (60, 40, 200)
_ZOOM = 2


def draw_boundaries(sample: Sample) -> Image:
    """Draw the crop of `sample` with both contours, and with the masked part of the iris tinted."""
    gray = select_iris_channel(sample.pixels)
    geometry = complete_geometry(gray, sample.get_geometry(IrisGeometry))
    annulus = geometry.limbus.draw_interior(gray.shape) & ~geometry.pupil.draw_interior(gray.shape)
    canvas = _tint_region(sample.pixels, annulus & (geometry.mask == 0))
    polygons = [geometry.pupil.to_polygon(), geometry.limbus.to_polygon()]
    return cv2.polylines(canvas, polygons, True, _BOUNDARY_COLOR, 1, cv2.LINE_AA, SUBPIXEL_BITS)


def draw_strip(strip: Strip, rotation: int = 0, mirrored: bool = False) -> Image:
    """Draw `strip`, reversed if `mirrored`, from column `rotation`, contrast-stretched and with its mask tinted."""
    low, high = np.percentile(strip.intensities[strip.valid] if strip.valid.any() else strip.intensities, [0.5, 99.5])
    intensities = np.interp(strip.intensities, [low, high + 1], [0, 255]).astype(np.uint8)
    canvas = np.roll(_tint_region(intensities, ~strip.valid)[:, :: -1 if mirrored else 1], -rotation, axis=1)
    return cv2.resize(canvas, None, fx=_ZOOM, fy=_ZOOM, interpolation=cv2.INTER_CUBIC)


def draw_differences(probe: IrisCode, reference: IrisCode, rotation: int) -> Image:
    """Draw the code planes stacked vertically: red where the bits differ, and gray where either is masked."""
    bits, mask = (np.roll(part, -rotation, axis=2) for part in (probe.bits, probe.mask))
    states = (mask & reference.mask) * (1 + (bits != reference.bits))
    canvas = np.array([_UNCOMPARED_COLOR, _EQUAL_COLOR, _DIFFERENT_COLOR], np.uint8)[
        states[:, 1::2].reshape(-1, ANGULAR_SAMPLES)
    ]
    return cv2.resize(canvas, None, fx=_ZOOM, fy=_ZOOM, interpolation=cv2.INTER_NEAREST)


def _tint_region(image: Image, region: Image) -> Image:
    canvas = to_color(image).copy()
    canvas[region] = 0.55 * canvas[region] + 0.45 * _MASKED_COLOR
    return canvas
