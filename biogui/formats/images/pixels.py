"""The image type and basic pixel conversions."""

from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from biogui.errors import BioguiError
from biogui.messages import _

Image = NDArray[Any]
"""8-bit pixels in OpenCV's layout: height x width for grayscale, height x width x 3 for BGR."""

MAX_SIDE = 4096
"""Larger images are downscaled to this side length on reading. No trait needs a higher resolution."""

_STORED_JPEG_QUALITY = 95


class UnreadableImageError(BioguiError):
    """A file that cannot be decoded. The message is the cause, without the path."""


def to_gray(image: Image) -> Image:
    return image if image.ndim == 2 else cv2.cvtColor(image, cv2.COLOR_BGR2GRAY)


def to_color(image: Image) -> Image:
    return image if image.ndim == 3 else cv2.cvtColor(image, cv2.COLOR_GRAY2BGR)


def shrink_image(image: Image, max_side: int, interpolation: int = cv2.INTER_AREA) -> Image:
    """Downscale `image` so that neither side exceeds `max_side`. An image that fits is returned uncopied."""
    height, width = image.shape[:2]
    scale = max_side / max(height, width)
    if scale >= 1:
        return image
    size = max(1, round(width * scale)), max(1, round(height * scale))
    return cv2.resize(image, size, interpolation=interpolation)


def encode_jpeg(image: Image) -> bytes:
    return cv2.imencode(".jpg", image, [cv2.IMWRITE_JPEG_QUALITY, _STORED_JPEG_QUALITY])[1].tobytes()


def decode_jpeg(data: bytes) -> Image:
    image = cv2.imdecode(np.frombuffer(data, np.uint8), cv2.IMREAD_UNCHANGED)
    if image is None:
        raise UnreadableImageError(_("a stored image is damaged"))
    return image
