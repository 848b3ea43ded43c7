"""ISO/IEC 19794 image records and ANSI/NIST-ITL transactions."""

import struct

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from biogui.formats.images import SkippedImage, UnreadableImageError, read_images
from biogui.formats.images.decoding import MAX_PAGES
from tests.support import records

IMAGES = list(np.random.default_rng(0).integers(0, 256, (2, 6, 9), np.uint8))
COLOR = np.random.default_rng(1).integers(0, 256, (6, 9, 3), np.uint8)
ISO_RECORDS = {
    "finger 2005 raw": records.build_finger_2005(IMAGES),
    "finger 2005 png": records.build_finger_2005(IMAGES, "PNG"),
    "finger 2011 raw": records.build_finger_2011(IMAGES),
    "finger 2011 jpeg2000": records.build_finger_2011(IMAGES, "JPEG2000"),
    "face 2005": records.build_face_2005(IMAGES, "JPEG2000"),
    "face 2011": records.build_face_2011(IMAGES),
    "iris 2005 raw": records.build_iris_2005(IMAGES),
    "iris 2005 jpeg2000": records.build_iris_2005(IMAGES, "JPEG2000"),
    "iris 2011 raw": records.build_iris_2011(IMAGES),
    "iris 2011 png": records.build_iris_2011(IMAGES, "PNG"),
}
TRANSACTION = records.build_transaction(
    [
        records.build_tagged_record(2, {2: b"0", 18: b"a text field with 10.999: in it"}),
        records.build_type_4(IMAGES[0]),
        records.build_tagged_image(10, COLOR),
        records.build_tagged_image(10, COLOR, "PNG", b"TATTOO"),
        records.build_tagged_image(14, IMAGES[1], "PNG"),
        records.build_tagged_image(15, IMAGES[1]),
        records.build_tagged_image(17, IMAGES[0]),
    ]
)


@pytest.fixture
def read_bytes(tmp_path):
    def read_data(data):
        (tmp_path / "record.bin").write_bytes(data)
        return list(read_images(tmp_path / "record.bin"))

    return read_data


@pytest.mark.parametrize("name", ISO_RECORDS)
def test_iso_record_gives_exact_pixels_and_trait(read_bytes, name):
    images = read_bytes(ISO_RECORDS[name])
    assert [image.trait for image in images] == [name.split()[0]] * 2
    assert np.array_equal([image.pixels for image in images], IMAGES)


def test_transaction_gives_supported_images_and_reports_the_others(read_bytes):
    finger, face, tattoo, second_finger, palm, iris = read_bytes(TRANSACTION)
    expected = ("finger", IMAGES[0]), ("face", COLOR), ("finger", IMAGES[1]), ("iris", IMAGES[0])
    for image, (trait, pixels) in zip((finger, face, second_finger, iris), expected, strict=True):
        assert image.trait == trait
        assert np.array_equal(image.pixels, pixels)
    assert "does not show a face" in tattoo.reason
    assert "Type-15" in palm.reason


def test_palm_is_not_read_as_finger(read_bytes):
    assert read_bytes(records.build_finger_2011(IMAGES[:1], position=21)) == [
        SkippedImage("palm prints are not supported")
    ]


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"FMR\x00 20\x00" + bytes(30), "minutiae"),
        (b"FAC\x00099\x00" + bytes(30), "version '099'"),
        (records.build_face_2011([]), "from 1 to"),
        (records.build_finger_2011(IMAGES[:1] * (MAX_PAGES + 1)), f"from 1 to {MAX_PAGES}"),
        (records.build_transaction([records.build_tagged_record(2, {2: b"0"})] * 1000), "more than 1000 records"),
        (TRANSACTION[:-20], "cut short"),
        *((data[:-1], "cut short") for data in ISO_RECORDS.values()),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_invalid_record_is_refused_with_cause(read_bytes, data, cause):
    with pytest.raises(UnreadableImageError, match=cause):
        read_bytes(data)


def test_declared_size_is_checked_before_allocation(read_bytes):
    data = ISO_RECORDS["finger 2011 raw"].replace(struct.pack(">2H", 9, 6), struct.pack(">2H", 60_000, 60_000), 1)
    assert "million pixels" in read_bytes(data)[0].reason


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=500)
@given(st.sampled_from([*ISO_RECORDS.values(), TRANSACTION]), st.data())
def test_mutated_record_gives_pixels_or_cause(read_bytes, original, data):
    mutated = bytearray(original)
    changes = st.dictionaries(st.integers(0, len(original) - 1), st.integers(0, 255), min_size=1, max_size=4)
    for index, value in data.draw(changes).items():
        mutated[index] = value
    try:
        images = read_bytes(bytes(mutated))
    except UnreadableImageError as error:
        images = [SkippedImage(str(error))]
    assert images
    for image in images:
        assert image.reason if isinstance(image, SkippedImage) else image.pixels.dtype == np.uint8
