"""Image files and biometric records, read as 8-bit pixel arrays."""

from biogui.formats.images.encoded import SkippedImage
from biogui.formats.images.files import (
    MAX_FILE_BYTES,
    SUFFIXES,
    FileImage,
    list_visible_entries,
    read_image,
    read_images,
)
from biogui.formats.images.pixels import (
    MAX_SIDE,
    Image,
    UnreadableImageError,
    decode_jpeg,
    encode_jpeg,
    shrink_image,
    to_color,
    to_gray,
)

__all__ = [
    "MAX_FILE_BYTES",
    "MAX_SIDE",
    "SUFFIXES",
    "FileImage",
    "Image",
    "SkippedImage",
    "UnreadableImageError",
    "decode_jpeg",
    "encode_jpeg",
    "list_visible_entries",
    "read_image",
    "read_images",
    "shrink_image",
    "to_color",
    "to_gray",
]
