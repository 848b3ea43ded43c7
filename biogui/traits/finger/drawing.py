"""Visualizations of the stages of fingerprint matching."""

from collections.abc import Mapping

import cv2
import numpy as np

from biogui.formats.images import Image, to_color
from biogui.traits.finger.features import CELL_SIZE, FingerprintFeatures
from biogui.traits.finger.ridges import trace_ridges
from biogui.traits.sample import Sample

_UNPAIRED_COLOR = 110, 110, 110
_RADIUS, _TAIL_LENGTH = 5, 14


def draw_ridges(sample: Sample) -> Image:
    """Draw the Gabor-enhanced ridges of `sample`."""
    ridges = trace_ridges(sample.pixels)
    intensities = np.where(ridges.foreground, 145 - 110 * np.cos(np.angle(ridges.wave)), 255).astype(np.uint8)
    return _trim_margins(intensities, sample.get_geometry(FingerprintFeatures))


def draw_minutiae(sample: Sample, paired: Mapping[int, int]) -> Image:
    """Draw the minutiae of `sample`: filled and colored by pair index if in `paired`, and as gray rings otherwise."""
    features = sample.get_geometry(FingerprintFeatures)
    image = to_color(cv2.normalize(sample.pixels, sample.pixels.copy(), 130, 255, cv2.NORM_MINMAX))
    for index, (x, y, direction, _) in reversed(list(enumerate(features.minutiae))):
        color = _get_pair_color(paired[index]) if index in paired else _UNPAIRED_COLOR
        head, tail = (
            (round(x), round(y)),
            (round(x + _TAIL_LENGTH * np.cos(direction)), round(y + _TAIL_LENGTH * np.sin(direction))),
        )
        cv2.line(image, head, tail, color, 2 if index in paired else 1, cv2.LINE_AA)
        cv2.circle(image, head, _RADIUS, color, -1 if index in paired else 1, cv2.LINE_AA)
    return _trim_margins(image, features)


def _get_pair_color(pair: int) -> list[int]:
    hue = round(pair * 0.382 % 1 * 179)  # The golden angle keeps successive pairs apart.
    return cv2.cvtColor(np.array([[[hue, 255, 205]]], np.uint8), cv2.COLOR_HSV2BGR)[0, 0].tolist()


def _trim_margins(image: Image, features: FingerprintFeatures) -> Image:
    rows, columns = np.nonzero(features.clarity)
    top, left = (max(0, CELL_SIZE * (cells.min() - 1)) for cells in (rows, columns))
    return image[top : CELL_SIZE * (rows.max() + 2), left : CELL_SIZE * (columns.max() + 2)].copy()
