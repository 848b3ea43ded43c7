"""Writers of ISO/IEC 19794 records and ANSI/NIST-ITL transactions, for tests of their readers."""

import io
import struct

import PIL.Image

_CAPTURE_FIELDS = b"\xff" * 9 + bytes(5) + b"\x01" + bytes(5)
"""An unknown capture time and device, and one quality block."""


def encode_image(pixels, image_format, **options):
    buffer = io.BytesIO()
    PIL.Image.fromarray(pixels if pixels.ndim == 2 else pixels[..., ::-1]).save(buffer, image_format, **options)
    return buffer.getvalue()


def _encode_payload(pixels, image_format):
    return encode_image(pixels, image_format) if image_format else pixels.tobytes()


def _prefix_block(body):
    return struct.pack(">I", 4 + len(body)) + body


def _prefix_payload(payload):
    return struct.pack(">I", len(payload)) + payload


def _join_2011_blocks(identifier, blocks, header_tail):
    body = b"".join(_prefix_block(_CAPTURE_FIELDS + block) for block in blocks)
    return identifier + struct.pack(">IH", 14 + len(header_tail) + len(body), len(blocks)) + header_tail + body


def build_finger_2005(images, image_format=None, position=2):
    """`image_format` is a Pillow format, or None for raw pixels."""
    body = b"".join(
        _prefix_block(
            struct.pack(">5B2HB", position, len(images), view, 254, 0, *image.shape[::-1], 0)
            + _encode_payload(image, image_format)
        )
        for view, image in enumerate(images, 1)
    )
    fields = struct.pack(">HI2H2B4H2BH", 0, 32 + len(body), 0, 31, 1, 1, *[500] * 4, 8, 5 if image_format else 0, 0)
    return b"FIR\x00010\x00" + fields + body


def build_finger_2011(images, image_format=None, position=2):
    certification = b"\x01\x00\x01\x01"
    blocks = [
        certification
        + struct.pack(">3B4H3B2H", position, 0, 1, *[500] * 4, 8, 6 if image_format else 0, 0, *image.shape[::-1])
        + _prefix_payload(_encode_payload(image, image_format))
        for image in images
    ]
    return _join_2011_blocks(b"FIR\x00020\x00", blocks, b"\x01\x01")


def build_face_2005(images, image_format="PNG"):
    body = b"".join(
        _prefix_block(struct.pack(">H14x16x12x", 2) + encode_image(image, image_format)) for image in images
    )
    return b"FAC\x00010\x00" + struct.pack(">IH", 14 + len(body), len(images)) + body


def build_face_2011(images, image_format="PNG"):
    blocks = [struct.pack(">H15x16x11x", 2) + _prefix_payload(encode_image(image, image_format)) for image in images]
    return _join_2011_blocks(b"FAC\x00030\x00", blocks, bytes(3))


def build_iris_2005(images, image_format=None):
    body = b"".join(
        struct.pack(">BH7x", eye, 1) + _prefix_payload(_encode_payload(image, image_format))
        for eye, image in enumerate(images, 1)
    )
    size, code = images[0].shape[::-1], 14 if image_format else 2
    return (
        b"IIR\x00010\x00"
        + struct.pack(">IHB6H2B16x", 45 + len(body), 0, len(images), 45, 0, 0, code, *size, 8, 0)
        + body
    )


def build_iris_2011(images, image_format=None):
    blocks = [
        struct.pack(">H4B2HB18x", number, 0, 1, 14 if image_format else 2, 0, *image.shape[::-1], 8)
        + _prefix_payload(_encode_payload(image, image_format))
        for number, image in enumerate(images, 1)
    ]
    return _join_2011_blocks(b"IIR\x00020\x00", blocks, b"\x00\x01")


def build_tagged_record(record_type, fields):
    tail = b"".join(b"\x1d%d.%03d:%s" % (record_type, tag, value) for tag, value in fields.items()) + b"\x1c"
    head = b"%d.001:" % record_type
    return record_type, head + b"%08d" % (len(head) + 8 + len(tail)) + tail


def build_tagged_image(record_type, image, image_format=None, image_type=b"FACE"):
    height, width = image.shape[:2]
    fields = {2: b"1", 3: image_type, 6: b"%d" % width, 7: b"%d" % height, 11: b"PNG" if image_format else b"NONE"}
    pixels = image if image_format or image.ndim == 2 else image[..., ::-1]
    return build_tagged_record(record_type, fields | {12: b"8", 999: _encode_payload(pixels, image_format)})


def build_type_4(image):
    header = struct.pack(">2B6sB2HB", 1, 0, b"\x02" + b"\xff" * 5, 0, *image.shape[::-1], 0)
    return 4, _prefix_block(header + image.tobytes())


def build_transaction(records):
    """`records` are the (type, bytes) pairs that the other functions return."""
    content = b"\x1e".join([b"1\x1f%d" % len(records), *(b"%d\x1f1" % record_type for record_type, _data in records)])
    return build_tagged_record(1, {2: b"0500", 3: content})[1] + b"".join(data for _type, data in records)
