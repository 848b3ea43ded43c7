"""Iris extraction: segmentation, cropping and quality assessment."""

import cv2

from biogui.formats.images import Image
from biogui.messages import Message
from biogui.traits.codes import FailureCode, Hint
from biogui.traits.iris.geometry import IrisGeometry
from biogui.traits.iris.quality import DARK_INTENSITY, MIN_TEXTURE, assess_quality
from biogui.traits.iris.segmentation import MIN_RADIUS, Segmentation, segment_iris
from biogui.traits.iris.strip import select_iris_channel, unwrap_iris
from biogui.traits.sample import AcquisitionFailure, Sample

_CROP_RADIUS = 100
_CROP_EXTENT = 1.4
"""The distance from the crop's center to its sides, in iris radii."""
_MIN_VALID_FRACTION = 0.15
_OUTLINE_POINTS = 64
_NOT_FOUND = AcquisitionFailure(Message(FailureCode.NOT_FOUND, {"trait": "iris"}), Hint.SHOW_EYE)


def extract_sample(image: Image) -> Sample | AcquisitionFailure:
    segmentation = segment_iris(select_iris_channel(image))
    if segmentation is None:
        return _NOT_FOUND
    if segmentation.limbus.radius < MIN_RADIUS:
        return AcquisitionFailure(Message(FailureCode.IRIS_TOO_SMALL), Hint.COME_CLOSER)
    pixels, geometry = _crop_iris(image, segmentation)
    strip = unwrap_iris(select_iris_channel(pixels), geometry)
    if strip.valid.mean() < _MIN_VALID_FRACTION:
        return AcquisitionFailure(Message(FailureCode.IRIS_OCCLUDED), Hint.OPEN_THE_EYE_WIDE)
    if strip.measure_texture() < MIN_TEXTURE:
        hint = Hint.ADD_LIGHT if strip.measure_intensity() < DARK_INTENSITY else Hint.HOLD_STILL
        return AcquisitionFailure(Message(FailureCode.IRIS_WITHOUT_TEXTURE), hint)
    outline = tuple(contour.sample_points(_OUTLINE_POINTS) for contour in (segmentation.pupil, segmentation.limbus))
    return Sample("iris", pixels, assess_quality(segmentation, strip), geometry, outline)


def decode_geometry(data: bytes) -> IrisGeometry:
    return IrisGeometry.from_bytes(data)


def _crop_iris(image: Image, segmentation: Segmentation) -> tuple[Image, IrisGeometry]:
    """Crop the iris at a radius of `_CROP_RADIUS`. The crop is clipped to `image`, so it contains no padding."""
    limbus = segmentation.limbus
    extent, scale = _CROP_EXTENT * limbus.radius, _CROP_RADIUS / limbus.radius
    left, top = max(0, round(limbus.x - extent)), max(0, round(limbus.y - extent))
    region = image[top : round(limbus.y + extent), left : round(limbus.x + extent)]
    pixels = _resize_region(region, scale)
    return pixels, segmentation.to_geometry(pixels.shape, scale, left, top)


def _resize_region(region: Image, scale: float) -> Image:
    while scale <= 0.5:  # Halving is several times as fast as averaging over other areas.
        region, scale = cv2.resize(region, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA), 2 * scale
    return cv2.resize(
        region, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA if scale < 0.7 else cv2.INTER_CUBIC
    )
