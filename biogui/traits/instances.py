"""Extracts every instance of a trait from one image: the fingers of a slap, or both irises."""

from collections.abc import Callable
from dataclasses import replace
from itertools import product
from typing import NamedTuple

import cv2
import numpy as np

from biogui.formats.images import Image, shrink_image, to_gray
from biogui.traits import TRAITS, AcquisitionFailure, Sample

_MAP_SIDE = 200
"""The longest side of the contrast map in which fingers are located."""
_CONTRAST_THRESHOLDS = (0.3, 0.2, 0.45)
"""Of the foreground, relative to the map's range. Faint fingers need a low one, and touching fingers a high one."""
_CORE_DEPTHS = (0.6, 0.45, 0.75)
"""A finger's core is at least this deep inside the foreground, relative to the deepest point."""
_MIN_CORE_SPACING = 1.5
"""Horizontal distance between the cores of two fingers, in half-widths of a finger. Touching fingers have 2."""
_MIN_HALF_WIDTH = 11.0
"""In ridge periods, about 5 mm. Narrower blobs are patches of one dry print."""
_MAX_FINGERS = 10
_MIN_TWO_EYE_WIDTH = 6.0
"""In iris diameters: the eyes are about 5.3 diameters (63 mm / 12 mm) apart."""
_MIN_TWO_EYE_ASPECT = 1.7


class _Region(NamedTuple):
    pixels: Image
    left: int
    top: int


def extract_instances(trait: str, image: Image) -> list[Sample] | AcquisitionFailure:
    """Return one sample for each instance of `trait` in `image`, or the reason why there is none."""
    result = _EXTRACTORS.get(trait, TRAITS[trait].extract_sample)(image)
    return [result] if isinstance(result, Sample) else result


class _Fingertips(NamedTuple):
    masks: list[Image]
    """The core of each finger in the contrast map, from left to right."""
    half_width: float
    foreground: Image


def _extract_regions(trait: str, regions: list[_Region]) -> list[Sample]:
    samples = []
    for region in regions:
        if isinstance(sample := TRAITS[trait].extract_sample(region.pixels), Sample):
            offset = np.array([region.left, region.top], np.float32)
            samples.append(replace(sample, outline=tuple(polygon + offset for polygon in sample.outline)))
    return samples


def _extract_fingers(image: Image) -> list[Sample] | Sample | AcquisitionFailure:
    samples = _extract_regions("finger", _split_slap(to_gray(image)))
    return samples if len(samples) > 1 else TRAITS["finger"].extract_sample(image)


def _find_fingertips(contrast: Image, threshold: float, core_depth: float) -> _Fingertips:
    foreground = (contrast > threshold).astype(np.uint8)
    depth = cv2.distanceTransform(np.pad(foreground, 1), cv2.DIST_L2, 3)[1:-1, 1:-1]
    half_width = float(depth.max())
    count, cores, _stats, centers = cv2.connectedComponentsWithStats((depth > core_depth * half_width).astype(np.uint8))
    tips: list[int] = []  # A core below another is a lower phalanx, or the same print beyond a crease.
    for core in sorted(range(1, count), key=lambda core: centers[core, 1]):
        if all(abs(centers[core, 0] - centers[tip, 0]) > _MIN_CORE_SPACING * half_width for tip in tips):
            tips.append(core)
    masks = [cores == tip for tip in sorted(tips, key=lambda tip: centers[tip, 0])] if len(tips) <= _MAX_FINGERS else []
    return _Fingertips(masks, half_width, foreground)


def _split_slap(gray: Image) -> list[_Region]:
    """Return one region for each upright finger, with the other fingers erased, or none for a single print."""
    from biogui.traits.finger.scale import estimate_ridge_scale

    gradient = cv2.morphologyEx(shrink_image(gray, 8 * _MAP_SIDE), cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8))
    contrast = cv2.GaussianBlur(shrink_image(gradient, _MAP_SIDE).astype(np.float32), (0, 0), 1)
    low, high = np.percentile(contrast, (5, 97))
    candidates = [
        fingertips
        for threshold, core_depth in product(_CONTRAST_THRESHOLDS, _CORE_DEPTHS)
        if len((fingertips := _find_fingertips(contrast, low + threshold * (high - low), core_depth)).masks) > 1
    ]
    if not candidates or (ridge_scale := estimate_ridge_scale(gray)) is None:
        return []
    min_half_width = _MIN_HALF_WIDTH * ridge_scale.period * contrast.shape[1] / gray.shape[1]
    if not (candidates := [fingertips for fingertips in candidates if fingertips.half_width >= min_half_width]):
        return []
    cores, half_width, foreground = max(candidates, key=lambda fingertips: len(fingertips.masks))
    distances = np.array([cv2.distanceTransform((~core).astype(np.uint8), cv2.DIST_L2, 3) for core in cores])
    owners = np.where(distances.min(0) < 1.2 * half_width, distances.argmin(0), -1)
    thumbnail = cv2.resize(gray, foreground.shape[::-1], interpolation=cv2.INTER_NEAREST)
    background = np.uint8(np.median(thumbnail[foreground == 0]))
    regions = []
    for index in range(len(cores)):
        mask = cv2.resize((owners == index).astype(np.uint8), gray.shape[::-1], interpolation=cv2.INTER_NEAREST)
        left, top, width, height = cv2.boundingRect(mask)
        window = np.s_[top : top + height, left : left + width]
        regions.append(_Region(np.where(mask[window], gray[window], background), left, top))
    return regions


def _extract_irises(image: Image) -> list[Sample] | Sample | AcquisitionFailure:
    """Search each half too if `image` is wide enough for two eyes, given its shape or the iris that was found."""
    height, width = image.shape[:2]
    whole = TRAITS["iris"].extract_sample(image)
    is_strip = width >= _MIN_TWO_EYE_ASPECT * height
    if isinstance(whole, Sample):
        x_values = np.vstack(whole.outline)[:, 0]
        is_central = x_values.min() < width / 2 < x_values.max()
        if is_central or not (is_strip or width >= _MIN_TWO_EYE_WIDTH * np.ptp(x_values)):
            return whole
    elif width <= height:
        return whole
    center = width // 2
    samples = _extract_regions("iris", [_Region(image[:, :center], 0, 0), _Region(image[:, center:], center, 0)])
    return samples if len(samples) == 2 or (samples and is_strip and not isinstance(whole, Sample)) else whole


_EXTRACTORS: dict[str, Callable[[Image], list[Sample] | Sample | AcquisitionFailure]] = {
    "finger": _extract_fingers,
    "iris": _extract_irises,
}
