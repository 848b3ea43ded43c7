"""Parses the images of an ANSI/NIST-ITL transaction in the traditional (not XML) encoding."""

import re
import struct
from collections.abc import Iterator

from biogui.formats.images.encoded import EncodedImage, RawLayout, SkippedImage
from biogui.formats.images.pixels import UnreadableImageError
from biogui.messages import _

MAX_RECORDS = 1000
"""The limit that the standard sets for one transaction."""

_LENGTH_FIELD = re.compile(rb"\d{1,2}\.0{0,8}1:(\d{1,10})[\x1d\x1c]")
_DATA_TAG = re.compile(rb"\x1d\d{1,2}\.0{0,6}999:")
_TEXT_FIELD = re.compile(rb"(?:^|\x1d)\d{1,2}\.(\d{1,9}):([^\x1d\x1c]*)")
_MAX_TEXT_BYTES = 1_000_000
_RECORD_SEPARATOR, _UNIT_SEPARATOR = b"\x1e", b"\x1f"
_CONTENT_FIELD = _IMAGE_TYPE_FIELD = 3
_WIDTH_FIELD, _HEIGHT_FIELD, _COMPRESSION_FIELD, _BIT_DEPTH_FIELD = 6, 7, 11, 12
_BINARY_TYPES = range(3, 9)
_BINARY_FINGER_TYPES = (3, 4)
_BINARY_HEADER = struct.Struct(">13xHHB")
_TRAITS_BY_TYPE = {10: "face", 13: "finger", 14: "finger", 17: "iris"}
_OTHER_IMAGE_TYPES = (5, 6, 7, 8, 15, 16, 19, 20)


def parse_nist_transaction(data: bytes) -> Iterator[EncodedImage | SkippedImage]:
    """Yield the images of Type-3, -4, -10, -13, -14 and -17 records, and a `SkippedImage` for any other image."""
    try:
        for record_type, record in _split_records(data):
            if record_type in _BINARY_FINGER_TYPES:
                width, height, compression = _BINARY_HEADER.unpack_from(record)
                layout = None if compression else RawLayout(width, height, 8)
                yield EncodedImage("finger", record[_BINARY_HEADER.size :], layout)
            elif record_type in _TRAITS_BY_TYPE:
                yield _parse_tagged_image(record_type, record)
            elif record_type in _OTHER_IMAGE_TYPES:
                yield SkippedImage(_("Type-{type} records are not supported").format(type=record_type))
    except ValueError, KeyError, struct.error:
        raise UnreadableImageError(_("the ANSI/NIST-ITL transaction is cut short or damaged")) from None


def _split_records(data: bytes) -> Iterator[tuple[int, bytes]]:
    """Yield the type and bytes of each record that the Type-1 record lists. Binary records do not state a type."""
    header = _read_record(data, 0, 1)
    entries = _parse_fields(header)[_CONTENT_FIELD].split(_RECORD_SEPARATOR)[1:]
    if len(entries) >= MAX_RECORDS:
        raise UnreadableImageError(_("the transaction has more than {limit} records").format(limit=MAX_RECORDS))
    offset = len(header)
    for entry in entries:
        record_type = int(entry.partition(_UNIT_SEPARATOR)[0])
        record = _read_record(data, offset, record_type)
        offset += len(record)
        yield record_type, record


def _read_record(data: bytes, offset: int, record_type: int) -> bytes:
    if record_type in _BINARY_TYPES:
        length = int.from_bytes(data[offset : offset + 4])
    else:
        length = int(match[1]) if (match := _LENGTH_FIELD.match(data, offset)) else 0
    if not 4 < length <= len(data) - offset:
        raise ValueError(f"invalid record length {length} at offset {offset}")
    return data[offset : offset + length]


def _parse_fields(text: bytes) -> dict[int, bytes]:
    return {int(number): value for number, value in _TEXT_FIELD.findall(text[:_MAX_TEXT_BYTES])}


def _parse_tagged_image(record_type: int, record: bytes) -> EncodedImage | SkippedImage:
    if (tag := _DATA_TAG.search(record)) is None:
        return SkippedImage(_("this Type-{type} record holds no image").format(type=record_type))
    fields, pixels = _parse_fields(record[: tag.start()]), record[tag.end() : -1]
    trait = _TRAITS_BY_TYPE[record_type]
    if trait == "face" and fields.get(_IMAGE_TYPE_FIELD, b"FACE").strip().upper() != b"FACE":
        return SkippedImage(_("this Type-10 record does not show a face"))
    if fields.get(_COMPRESSION_FIELD, b"").strip().upper() != b"NONE":
        return EncodedImage(trait, pixels)
    width, height = int(fields[_WIDTH_FIELD]), int(fields[_HEIGHT_FIELD])
    if min(width, height) < 1:
        raise ValueError(f"invalid image size {width}x{height}")
    if len(pixels) == 3 * width * height:
        return EncodedImage(trait, pixels, RawLayout(width, height, 8, 3))
    # In a Type-10 record, field 12 is the color space.
    return EncodedImage(
        trait, pixels, RawLayout(width, height, 8 if trait == "face" else int(fields[_BIT_DEPTH_FIELD]))
    )
