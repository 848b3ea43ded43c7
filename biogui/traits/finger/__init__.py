"""Fingerprint extraction: ridge scale estimation, rescaling, minutia detection and quality assessment."""

import cv2
import numpy as np

from biogui.formats.images import Image, to_gray
from biogui.messages import Message
from biogui.traits.codes import FailureCode, Hint
from biogui.traits.finger.features import CELL_SIZE, MAX_CELLS, FingerprintFeatures
from biogui.traits.finger.quality import assess_quality, is_fingerprint
from biogui.traits.finger.ridges import PERIOD, trace_ridges
from biogui.traits.finger.scale import RidgeScale, estimate_ridge_scale
from biogui.traits.sample import AcquisitionFailure, Sample

_MIN_RIDGE_COUNT = 8
_MIN_RELATIVE_CONTRAST = 0.1
"""Margins below this fraction of the maximum local contrast are cropped."""
_NOT_FOUND = AcquisitionFailure(Message(FailureCode.NOT_FOUND, {"trait": "fingerprint"}), Hint.SHOW_FINGER)


def extract_sample(image: Image) -> Sample | AcquisitionFailure:
    gray = to_gray(image)
    ridge_scale = estimate_ridge_scale(gray)
    if ridge_scale is None:
        return _NOT_FOUND
    pixels, corner = _crop_fingerprint(gray, ridge_scale)
    if min(pixels.shape) < _MIN_RIDGE_COUNT * PERIOD:
        return _NOT_FOUND
    ridges = trace_ridges(pixels)
    features = FingerprintFeatures.from_ridges(ridges)
    if not is_fingerprint(ridges, features):
        return _NOT_FOUND
    hull = 4 * cv2.convexHull(cv2.findNonZero(ridges.foreground[::4, ::4].astype(np.uint8)))[:, 0]
    outline = (hull * (ridge_scale.period / PERIOD) + corner).astype(np.float32)
    return Sample("finger", pixels, assess_quality(ridges, features), features, (outline,))


def decode_geometry(data: bytes) -> FingerprintFeatures:
    return FingerprintFeatures.from_bytes(data)


def _crop_fingerprint(gray: Image, ridge_scale: RidgeScale) -> tuple[Image, tuple[float, float]]:
    """Return the fingerprint rescaled to a ridge period of `PERIOD`, and its top left corner in `gray`."""
    scale = PERIOD / ridge_scale.period
    side = int(CELL_SIZE * MAX_CELLS / scale)
    left, top = (
        int(np.clip(center_point - side / 2, 0, max(0, length - side)))
        for center_point, length in zip(ridge_scale.center, gray.shape[::-1], strict=True)
    )
    region = gray[top : top + side, left : left + side]
    interpolation = cv2.INTER_AREA if scale < 0.7 else cv2.INTER_CUBIC
    pixels = cv2.resize(region, None, fx=scale, fy=scale, interpolation=interpolation)
    local_contrast = cv2.blur(cv2.morphologyEx(pixels, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8)), (25, 25))
    x, y, width, height = cv2.boundingRect(
        (local_contrast >= _MIN_RELATIVE_CONTRAST * local_contrast.max()).astype(np.uint8)
    )
    return pixels[y : y + height, x : x + width].copy(), (left + x / scale, top + y / scale)
