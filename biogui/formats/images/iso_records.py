"""Parses the finger, face and iris image records of ISO/IEC 19794-4, -5 and -6, editions 2005 and 2011."""

import struct
from collections.abc import Callable, Iterator
from typing import Any

from biogui.formats.images.encoded import EncodedImage, RawLayout, SkippedImage
from biogui.formats.images.pixels import UnreadableImageError
from biogui.messages import _

type _Images = Iterator[EncodedImage | SkippedImage]

_FINGER_RAW, _FINGER_BIT_PACKED = 0, 1
_FIRST_PALM_POSITION, _LAST_PALM_POSITION = 20, 36
_IRIS_RAW_CHANNEL_COUNTS = {2: 1, 4: 3}
"""By image format code."""
_QUALITY_BLOCK_SIZE, _CERTIFICATION_BLOCK_SIZE, _LANDMARK_SIZE = 5, 3, 8


class _Cursor:
    """Reads big-endian fields in sequence, and raises `UnreadableImageError` past the end of the data."""

    def __init__(self, data: bytes | memoryview) -> None:
        self._data, self._offset = memoryview(data), 0

    @property
    def remaining_size(self) -> int:
        return len(self._data) - self._offset

    def read_bytes(self, size: int) -> memoryview:
        if not 0 <= size <= self.remaining_size:
            raise UnreadableImageError(_("the ISO/IEC 19794 record is cut short or damaged"))
        self._offset += size
        return self._data[self._offset - size : self._offset]

    def read_fields(self, layout: str) -> tuple[Any, ...]:
        """Unpack the `struct` format `layout`."""
        return struct.unpack(f">{layout}", self.read_bytes(struct.calcsize(f">{layout}")))

    def read_block(self) -> _Cursor:
        """Return a cursor on a block whose four-byte length field counts itself."""
        return _Cursor(self.read_bytes(self.read_fields("I")[0] - 4))

    def read_payload(self) -> bytes:
        """Return the bytes that follow a four-byte length field."""
        return bytes(self.read_bytes(self.read_fields("I")[0]))

    def read_remainder(self) -> bytes:
        return bytes(self.read_bytes(self.remaining_size))

    def read_representation(self) -> _Cursor:
        """Return a cursor on a 2011 representation, past its capture time, device and quality blocks."""
        block = self.read_block()
        block.read_bytes(_QUALITY_BLOCK_SIZE * block.read_fields("14xB")[0])
        return block


def parse_iso_record(data: bytes) -> _Images:
    """Yield the images of the record `data`, which starts with a format identifier and a version."""
    cursor = _Cursor(data)
    identifier, version = cursor.read_fields("3sx3sx")
    if identifier == b"FMR":
        raise UnreadableImageError(_("an ISO/IEC 19794-2 record holds minutiae, and no image"))
    if (parse := _PARSERS.get((identifier, version))) is None:
        message = _("version {version} of this ISO/IEC 19794 record is not supported")
        raise UnreadableImageError(message.format(version=repr(version)[1:]))
    return parse(cursor)


def _parse_finger_2005(cursor: _Cursor) -> _Images:
    length_high, length_low, bit_depth, compression = cursor.read_fields("HI14xBB2x")
    blocks = _Cursor(cursor.read_bytes((length_high << 32 | length_low) - 32))
    while blocks.remaining_size:  # The header counts fingers, and each finger has one block for each view.
        block = blocks.read_block()
        position, width, height = block.read_fields("B4xHHx")
        yield _make_finger(block.read_remainder(), position, compression, RawLayout(width, height, bit_depth))


def _parse_finger_2011(cursor: _Cursor) -> _Images:
    count, is_certified = cursor.read_fields("4xH?x")
    for _index in range(count):
        block = cursor.read_representation()
        if is_certified:
            block.read_bytes(_CERTIFICATION_BLOCK_SIZE * block.read_fields("B")[0])
        position, bit_depth, compression, width, height = block.read_fields("B10xBBxHH")
        yield _make_finger(block.read_payload(), position, compression, RawLayout(width, height, bit_depth))


def _make_finger(data: bytes, position: int, compression: int, layout: RawLayout) -> EncodedImage | SkippedImage:
    if _FIRST_PALM_POSITION <= position <= _LAST_PALM_POSITION:
        return SkippedImage(_("palm prints are not supported"))
    if compression == _FINGER_BIT_PACKED and layout.bit_depth % 8:
        return SkippedImage(_("bit-packed pixels of {depth} bits are not supported").format(depth=layout.bit_depth))
    return EncodedImage("finger", data, layout if compression in (_FINGER_RAW, _FINGER_BIT_PACKED) else None)


def _parse_face_2005(cursor: _Cursor) -> _Images:
    for _index in range(cursor.read_fields("4xH")[0]):
        block = cursor.read_block()
        block.read_bytes(_LANDMARK_SIZE * block.read_fields("H14x")[0] + 12)
        yield EncodedImage("face", block.read_remainder())


def _parse_face_2011(cursor: _Cursor) -> _Images:
    for _index in range(cursor.read_fields("4xH3x")[0]):
        block = cursor.read_representation()
        block.read_bytes(_LANDMARK_SIZE * block.read_fields("H15x")[0] + 11)
        yield EncodedImage("face", block.read_payload())


def _parse_iris_2005(cursor: _Cursor) -> _Images:
    eye_count, image_format, width, height, bit_depth, is_polar = cursor.read_fields("6xB6xHHHB?16x")
    if is_polar:
        raise UnreadableImageError(_("polar iris images are not supported"))
    for _eye in range(eye_count):
        for _index in range(cursor.read_fields("xH")[0]):
            cursor.read_bytes(7)
            yield _make_iris(cursor.read_payload(), image_format, width, height, bit_depth)


def _parse_iris_2011(cursor: _Cursor) -> _Images:
    for _index in range(cursor.read_fields("4xH2x")[0]):
        block = cursor.read_representation()
        image_format, width, height, bit_depth = block.read_fields("4xBxHHB18x")
        yield _make_iris(block.read_payload(), image_format, width, height, bit_depth)


def _make_iris(data: bytes, image_format: int, width: int, height: int, bit_depth: int) -> EncodedImage:
    channel_count = _IRIS_RAW_CHANNEL_COUNTS.get(image_format)
    return EncodedImage("iris", data, RawLayout(width, height, bit_depth, channel_count) if channel_count else None)


_PARSERS: dict[tuple[bytes, bytes], Callable[[_Cursor], _Images]] = {
    (b"FIR", b"010"): _parse_finger_2005,
    (b"FIR", b"020"): _parse_finger_2011,
    (b"FAC", b"010"): _parse_face_2005,
    (b"FAC", b"030"): _parse_face_2011,
    (b"IIR", b"010"): _parse_iris_2005,
    (b"IIR", b"020"): _parse_iris_2011,
}
