"""The values that the parsers of biometric records return."""

from dataclasses import dataclass
from typing import NamedTuple


class RawLayout(NamedTuple):
    """The geometry of uncompressed pixels."""

    width: int
    height: int
    bit_depth: int
    """Of one channel."""
    channel_count: int = 1


@dataclass(frozen=True)
class EncodedImage:
    """One image of a record, before decoding."""

    trait: str
    data: bytes
    raw_layout: RawLayout | None = None
    """None if `data` is an image file, such as JPEG 2000 or WSQ."""


@dataclass(frozen=True)
class SkippedImage:
    """An image of a record that cannot be used, although the other images may be."""

    reason: str
