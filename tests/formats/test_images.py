import struct
import zlib

import numpy as np
import PIL.Image
import pillow_heif
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from biogui.formats.images import MAX_SIDE, UnreadableImageError, list_visible_entries, read_image, to_gray
from biogui.traits import TRAITS

# biogui itself has only a decoder.
PIL.Image.register_save("HEIF", lambda image, file, _: pillow_heif.from_pillow(image).save(file, **image.encoderinfo))


@pytest.fixture
def clean(synthetic_subjects):
    return synthetic_subjects.get_image(0, "ear")


@pytest.fixture
def pil_image(clean):
    return PIL.Image.fromarray(clean[..., ::-1])


def compute_mean_difference(first, second):
    return np.abs(first.astype(int) - second).mean()


@pytest.mark.parametrize(
    ("name", "mode"),
    [
        *((f"a.{suffix}", "RGB") for suffix in ("JPG", "png", "bmp", "tiff", "ppm", "webp", "heic")),
        *(("a.png", mode) for mode in ("P", "RGBA", "L", "LA")),
        ("a.jpg", "CMYK"),
        ("a.tif", "CMYK"),
        ("a.pgm", "L"),
    ],
)
def test_formats_and_modes_decode_to_reference_pixels(tmp_path, clean, pil_image, name, mode):
    (pil_image.quantize() if mode == "P" else pil_image.convert(mode)).save(tmp_path / name)
    image = read_image(tmp_path / name)
    assert (
        compute_mean_difference(to_gray(image), to_gray(clean))
        if mode[0] == "L"
        else compute_mean_difference(image, clean)
    ) < 3


@pytest.mark.parametrize("name", ["a.png", "a.tif", "a.pgm"])
@pytest.mark.parametrize("gain", [257, 16])
def test_16_bit_images_are_scaled_by_used_depth(tmp_path, clean, name, gain):
    PIL.Image.fromarray(to_gray(clean).astype(np.uint16) * gain).save(tmp_path / name)
    assert compute_mean_difference(read_image(tmp_path / name), to_gray(clean)) < 1


@pytest.mark.parametrize("name", ["a.jpg", "a.png", "a.tif", "a.webp", "a.heic"])
def test_exif_orientation_is_applied(tmp_path, clean, pil_image, name):
    exif = PIL.Image.Exif()
    exif[0x0112] = 6
    pil_image.transpose(PIL.Image.Transpose.ROTATE_90).save(tmp_path / name, exif=exif.tobytes())
    assert compute_mean_difference(read_image(tmp_path / name), clean) < 3


def test_format_is_detected_from_content(tmp_path, clean, pil_image):
    pil_image.save(tmp_path / "ухо.jpg", "PNG")
    assert np.array_equal(read_image(tmp_path / "ухо.jpg"), clean)


def test_a_48_megapixel_photo_gives_the_same_sample(tmp_path, synthetic_subjects, pil_image):
    pil_image.resize((6080, 7980)).save(tmp_path / "large.jpg")
    image = read_image(tmp_path / "large.jpg")
    assert max(image.shape) <= MAX_SIDE
    assert (
        compute_mean_difference(
            TRAITS["ear"].extract_sample(image).pixels, synthetic_subjects.get_sample(0, "ear").pixels
        )
        < 6
    )


@pytest.mark.parametrize("side", [12_000, 60_000])
def test_too_many_pixels_are_refused_from_the_header(tmp_path, side):
    chunks = (b"IHDR" + struct.pack(">IIBBBBB", side, side, 8, 2, 0, 0, 0), b"IDAT", b"IEND")
    body = b"".join(struct.pack(">I", len(c) - 4) + c + struct.pack(">I", zlib.crc32(c)) for c in chunks)
    (tmp_path / "bomb.png").write_bytes(b"\x89PNG\r\n\x1a\n" + body)
    with pytest.raises(UnreadableImageError, match="million pixels"):
        read_image(tmp_path / "bomb.png")


@pytest.mark.parametrize("suffix", ["jpg", "png", "bmp", "tif", "pgm", "webp", "heic"])
def test_truncated_empty_and_missing_files_report_cause(tmp_path, pil_image, suffix):
    path = tmp_path / f"a.{suffix}"
    with pytest.raises(UnreadableImageError, match="no such file"):
        read_image(path)
    pil_image.save(path)
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    with pytest.raises(UnreadableImageError, match="cut short"):
        read_image(path)
    path.write_bytes(b"")
    with pytest.raises(UnreadableImageError, match="empty"):
        read_image(path)


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=150)
@given(
    st.sampled_from(["jpg", "png", "bmp", "tif", "pgm", "webp"]),
    st.dictionaries(st.integers(0, 150), st.integers(0, 255)),
)
def test_corrupt_file_decodes_or_reports_cause(tmp_path, pil_image, suffix, changes):
    path = tmp_path / f"a.{suffix}"
    pil_image.resize((24, 24)).save(path)
    path.write_bytes(bytes(changes.get(at, byte) for at, byte in enumerate(path.read_bytes())))
    try:
        result = read_image(path)
    except UnreadableImageError as error:
        result = str(error)
    assert result.dtype == np.uint8 if isinstance(result, np.ndarray) else result


def test_directories_are_listed_in_natural_order_without_system_files(tmp_path):
    for name in ("10.jpg", "2.JPG", ".DS_Store", "._2.JPG", "Thumbs.db", "__MACOSX"):
        (tmp_path / name).touch()
    assert [entry.name for entry in list_visible_entries(tmp_path)] == ["2.JPG", "10.jpg"]
