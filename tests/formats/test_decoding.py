"""Pages, bit depths, orientations and damaged files."""

import io
import struct

import cv2
import numpy as np
import PIL.Image
import PIL.ImageOps
import pytest

from biogui.formats.images import UnreadableImageError, read_image, read_images, to_gray
from biogui.formats.images.decoding import MAX_PAGES, PILLOW_FORMATS
from tests.support.records import encode_image

COLOR = cv2.resize(np.random.default_rng(0).integers(0, 256, (6, 8, 3), np.uint8), (160, 120))
GRAY = cv2.normalize(to_gray(COLOR), None, 0, 255, cv2.NORM_MINMAX)


def measure_error(path, expected):
    return np.abs(read_image(path).astype(int) - expected).mean()


@pytest.mark.parametrize("suffix", ["jp2", "j2k", "avif", "gif", "tga", "pcx", "qoi", "sgi", "dib"])
def test_other_pillow_formats(tmp_path, suffix):
    PIL.Image.fromarray(COLOR[..., ::-1]).save(path := tmp_path / f"image.{suffix}")
    assert measure_error(path, COLOR) < 7


def test_format_table_lacks_only_formats_without_an_in_process_decoder():
    PIL.Image.init()
    excluded = {"EPS", "WMF", "IPTC", "BUFR", "GRIB", "HDF5", "MPEG"}
    assert PIL.Image.OPEN.keys() - PILLOW_FORMATS.keys() - {"WSQ"} == excluded


def test_postscript_is_not_opened(tmp_path):
    (path := tmp_path / "image.jpg").write_bytes(encode_image(GRAY, "EPS"))
    with pytest.raises(UnreadableImageError, match="not an image"):
        read_image(path)


@pytest.mark.parametrize("suffix", ["png", "tif", "pnm", "jp2"])
@pytest.mark.parametrize("bit_depth", [10, 11, 12, 13, 14, 16])
@pytest.mark.parametrize("expected", [GRAY, COLOR], ids=["gray", "color"])
def test_bit_depth_is_inferred_despite_outliers(tmp_path, suffix, bit_depth, expected):
    pixels = np.rint(expected * ((2**bit_depth - 1) / 255)).astype(np.uint16)
    pixels[0, :20] = 65535
    options = [cv2.IMWRITE_JPEG2000_COMPRESSION_X1000, 1000] if suffix == "jp2" else []
    assert cv2.imwrite(str(path := tmp_path / f"image.{suffix}"), pixels, options)
    assert measure_error(path, expected) < 1


@pytest.mark.parametrize("suffix", ["png", "tif", "avif"])
@pytest.mark.parametrize("orientation", range(1, 9))
def test_orientation_agrees_with_pillow(tmp_path, suffix, orientation):
    exif = PIL.Image.Exif()
    exif[0x0112] = orientation
    PIL.Image.fromarray(GRAY).save(path := tmp_path / f"image.{suffix}", exif=exif.tobytes())
    with PIL.Image.open(io.BytesIO(path.read_bytes())) as image:
        expected = np.asarray(PIL.ImageOps.exif_transpose(image).convert("L"))
    assert expected.shape == (GRAY.shape if orientation < 5 else GRAY.T.shape)
    assert np.array_equal(to_gray(read_image(path)), expected)


def test_exif_tag_of_wrong_type_is_ignored(tmp_path):
    orientation, x_resolution = struct.pack("<HHIHH", 0x0112, 3, 1, 6, 0), struct.pack("<HHI4s", 0x011A, 2, 3, b"72")
    exif = b"Exif\0\0II*\0" + struct.pack("<IH", 8, 2) + orientation + x_resolution + bytes(4)
    (path := tmp_path / "image.jpg").write_bytes(encode_image(np.rot90(COLOR), "JPEG", exif=exif, quality=95))
    assert measure_error(path, COLOR) < 3


@pytest.mark.parametrize("options", [{}, {"progressive": True}, {"restart_marker_rows": 1}])
def test_jpeg_may_lack_its_end_marker_and_nothing_else(tmp_path, options):
    data, path = encode_image(COLOR, "JPEG", quality=95, **options), tmp_path / "image.jpg"
    path.write_bytes(data)
    expected = read_image(path)
    for missing_count in (1, 2):
        path.write_bytes(data[:-missing_count])
        assert np.array_equal(read_image(path), expected)
    for missing_count in (40, 400):
        path.write_bytes(data[:-missing_count])
        with pytest.raises(UnreadableImageError, match="cut short"):
            read_image(path)


def test_every_tiff_page_is_read_up_to_the_limit(tmp_path):
    first, second = PIL.Image.fromarray(GRAY), PIL.Image.fromarray(COLOR[:50, :, ::-1])
    first.save(path := tmp_path / "pages.tif", append_images=[second])
    pages = [image.pixels for image in read_images(path)]
    assert [page.tobytes() for page in pages] == [GRAY.tobytes(), COLOR[:50].tobytes()]
    first.save(path, append_images=[first] * MAX_PAGES)
    with pytest.raises(UnreadableImageError, match=f"more than {MAX_PAGES} pages"):
        read_image(path)


def test_pixel_limit_counts_all_pages(tmp_path):
    page = PIL.Image.new("1", (7000, 7000))
    page.save(path := tmp_path / "pages.tif", append_images=[page, page], compression="group4")
    with pytest.raises(UnreadableImageError, match="million pixels"):
        read_image(path)
