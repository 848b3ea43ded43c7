"""Decodes raster images with Pillow into upright 8-bit arrays."""

import io
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import cv2
import numpy as np
import pi_heif
import PIL.Image
import PIL.ImageFile
from numpy.typing import NDArray

from biogui.formats.images.pixels import MAX_SIDE, Image, UnreadableImageError, shrink_image
from biogui.messages import _

MAX_PIXELS = 120_000_000
"""Of all the pages or records of one file together."""
MAX_PAGES = 64
"""Pages of a TIFF, or images in a biometric record."""

PILLOW_FORMATS = {
    "JPEG": (".jpg", ".jpeg", ".jpe", ".jfif", ".mpo"),
    "PNG": (".png", ".apng"),
    "BMP": (".bmp",),
    "PPM": (".pgm", ".ppm", ".pbm", ".pnm", ".pfm"),
    "GIF": (".gif",),
    "TIFF": (".tif", ".tiff"),
    "WEBP": (".webp",),
    "JPEG2000": (".jp2", ".j2k", ".j2c", ".jpc", ".jpf", ".jpx"),
    "AVIF": (".avif",),
    "HEIF": (".heic", ".heif", ".hif"),
    "BLP": (".blp",), "CUR": (".cur",), "DCX": (".dcx",), "DDS": (".dds",), "DIB": (".dib",),
    "FITS": (".fits", ".fit"), "FLI": (".fli", ".flc"), "FTEX": (".ftc", ".ftu"), "GBR": (".gbr",),
    "ICNS": (".icns",), "ICO": (".ico",), "MCIDAS": (), "MSP": (".msp",), "PCX": (".pcx",), "PIXAR": (".pxr",),
    "PSD": (".psd",), "QOI": (".qoi",), "SGI": (".sgi", ".rgb", ".bw"), "SUN": (".ras",), "XBM": (".xbm",),
    "XPM": (".xpm",), "XVTHUMB": (),
    # These have no signature, so they are tried last.
    "IM": (".im",), "IMT": (), "PCD": (".pcd",), "SPIDER": (), "TGA": (".tga",),
}  # fmt: skip
"""The formats that Pillow decodes in process, with their suffixes.

EPS runs Ghostscript, WMF needs Windows, and IPTC opens its payload in any format, so they are left out.
"""

_WSQ_SIGNATURE = b"\xff\xa0"
_JPEG_START, _JPEG_END = b"\xff\xd8", b"\xff\xd9"
_JPEG2000_SIZE_SEGMENT = b"\xff\x4f\xff\x51"
_MULTI_PAGE_FORMATS = ("TIFF", "DCX")
_ORIENTATION_TAG, _BITS_PER_SAMPLE_TAG, _SUBFILE_TYPE_TAG = 0x0112, 258, 254
_TRANSPOSITIONS: dict[int, Callable[[Image], Image]] = {
    2: lambda pixels: pixels[:, ::-1],
    3: lambda pixels: pixels[::-1, ::-1],
    4: lambda pixels: pixels[::-1],
    5: lambda pixels: pixels.swapaxes(0, 1),
    6: lambda pixels: np.rot90(pixels, -1),
    7: lambda pixels: pixels.swapaxes(0, 1)[::-1, ::-1],
    8: np.rot90,
}
"""By EXIF orientation. `ImageOps.exif_transpose` also rewrites the metadata, which fails on tags of a wrong type."""
_FULL_SCALES = (1, *(2**bits - 1 for bits in (8, 10, 11, 12, 13, 14, 16)))
_PEAK_PERCENTILE = 99.5
"""The percentile that reveals the bit depth in use. Hot pixels and embedded frame counters lie above it."""
_PEAK_SAMPLE_SIZE = 4_000_000

pi_heif.register_heif_opener()
PIL.Image.MAX_IMAGE_PIXELS = MAX_PIXELS
warnings.filterwarnings("ignore", module="PIL")  # `UnreadableImageError` reports the defects that matter.


class PixelBudget:
    """Counts the images and pixels that one file declares, before they are decoded."""

    def __init__(self) -> None:
        self._image_count = self._pixel_count = 0

    def reserve_image(self, width: int, height: int) -> None:
        """Raise `UnreadableImageError` if one more image of this size exceeds `MAX_PAGES` or `MAX_PIXELS`."""
        self._image_count += 1
        self._pixel_count += width * height
        if self._image_count > MAX_PAGES:
            raise UnreadableImageError(_("the file has more than {limit} pages or images").format(limit=MAX_PAGES))
        if self._pixel_count > MAX_PIXELS:
            raise _make_size_error()


def decode_pages(data: bytes, budget: PixelBudget) -> Iterator[Image]:
    """Yield every page of a multi-page image, or else the first frame, upright and within `MAX_SIDE`."""
    if data.startswith(_WSQ_SIGNATURE):
        yield _decode_wsq(data, budget)
        return
    with _translate_errors(), _open_image(data) as pil_image:
        for page in _list_pages(pil_image, budget):
            if pil_image.format in _MULTI_PAGE_FORMATS:
                pil_image.seek(page)
            try:
                yield _decode_page(pil_image, data, page)
            except OSError:
                if not data.startswith(_JPEG_START) or (pixels := _decode_unterminated_jpeg(data)) is None:
                    raise
                yield pixels


def decode_raw(data: bytes, width: int, height: int, bit_depth: int, channel_count: int, budget: PixelBudget) -> Image:
    """Decode uncompressed gray or RGB rows. Samples of more than 8 bits take two bytes, big-endian."""
    budget.reserve_image(width, height)
    dtype, count = np.dtype(">u2" if bit_depth > 8 else "u1"), width * height * channel_count
    if not 1 <= bit_depth <= 16 or not 0 < count * dtype.itemsize <= len(data):
        raise UnreadableImageError(
            _("{size} bytes do not hold {width}x{height} pixels of {depth} bits").format(
                size=len(data), width=width, height=height, depth=bit_depth * channel_count
            )
        )
    pixels = _scale_to_8_bit(np.frombuffer(data, dtype, count), 2**bit_depth - 1)
    shaped = pixels.reshape(height, width) if channel_count == 1 else pixels.reshape(height, width, 3)[..., ::-1]
    return shrink_image(np.ascontiguousarray(shaped), MAX_SIDE)


def _make_size_error() -> UnreadableImageError:
    return UnreadableImageError(_("the image has more than {limit} million pixels").format(limit=MAX_PIXELS // 10**6))


@contextmanager
def _translate_errors() -> Iterator[None]:
    try:
        yield
    except UnreadableImageError:
        raise
    except PIL.UnidentifiedImageError:
        raise UnreadableImageError(_("not an image, biometric record or video in a supported format")) from None
    except PIL.Image.DecompressionBombError:
        raise _make_size_error() from None
    except Exception as error:  # Pillow's plugins raise nearly every built-in type on malformed input.
        raise UnreadableImageError(_("the image is cut short or damaged ({cause})").format(cause=error)) from error


def _open_image(data: bytes) -> PIL.Image.Image:
    return PIL.Image.open(io.BytesIO(data), formats=tuple(PILLOW_FORMATS))


def _list_pages(pil_image: PIL.Image.Image, budget: PixelBudget) -> list[int]:
    """Return the page indices, without a TIFF's thumbnails and masks, after reserving them all in `budget`."""
    budget.reserve_image(*pil_image.size)
    pages = [0]
    if pil_image.format in _MULTI_PAGE_FORMATS:
        for page in range(1, MAX_PAGES + 1):
            try:
                pil_image.seek(page)
            except EOFError:
                break
            budget.reserve_image(*pil_image.size)
            if not getattr(pil_image, "tag_v2", {}).get(_SUBFILE_TYPE_TAG, 0) & 0b101:
                pages.append(page)
    return pages


def _decode_page(pil_image: PIL.Image.Image, data: bytes, page: int) -> Image:
    if _has_deep_color(pil_image, data):
        pixels = _decode_deep_color(data, page)
    else:
        pil_image.draft(None, (MAX_SIDE // 2, MAX_SIDE // 2))
        pil_image.load()
        reduced = pil_image
        if max(pil_image.size) > MAX_SIDE and pil_image.mode in ("L", "RGB", "RGBA", "CMYK"):
            scale = MAX_SIDE / max(pil_image.size)  # Reduced early, so that the copies below are small.
            size = max(1, round(pil_image.width * scale)), max(1, round(pil_image.height * scale))
            reduced = pil_image.resize(size, PIL.Image.Resampling.BOX)
        pixels = _convert_to_array(reduced)
    # Both libraries' TIFF decoders apply the orientation themselves.
    if pil_image.format != "TIFF" and (transpose := _TRANSPOSITIONS.get(pil_image.getexif().get(_ORIENTATION_TAG, 1))):
        pixels = np.ascontiguousarray(transpose(pixels))
    return shrink_image(pixels, MAX_SIDE)


def _decode_unterminated_jpeg(data: bytes) -> Image | None:
    """Return the pixels of a JPEG that lacks only its end marker, or None if compressed data is missing too.

    The decoder ignores bytes after a complete scan, so filler changes the pixels only if the scan is incomplete.
    """
    decoded = []
    for filler in (b"", b"\x55\xaa" * 32):
        terminated = data.removesuffix(b"\xff") + filler + _JPEG_END
        with _open_image(terminated) as pil_image:
            decoded.append(_decode_page(pil_image, terminated, 0))
    return decoded[0] if np.array_equal(decoded[0], decoded[1]) else None


def _decode_wsq(data: bytes, budget: PixelBudget) -> Image:
    try:
        import wsq  # noqa: F401 - it registers itself with Pillow.
    except ImportError:
        raise UnreadableImageError(_('reading WSQ needs the wsq extra: pip install ".[wsq]"')) from None
    with _translate_errors():
        try:
            pil_image = PIL.Image.open(io.BytesIO(data), formats=("WSQ",))
        except PIL.UnidentifiedImageError:
            raise EOFError("invalid WSQ header") from None
        if max(pil_image.size) > MAX_SIDE:
            raise UnreadableImageError(_("a WSQ image can be at most {limit} pixels each way").format(limit=MAX_SIDE))
        budget.reserve_image(*pil_image.size)
        # The plugin declares its tile as a plain tuple, which Pillow 13 no longer accepts.
        pil_image.tile = [PIL.ImageFile._Tile(*tile) for tile in pil_image.tile]
        pil_image.load()
        return np.array(pil_image)


def _has_deep_color(pil_image: PIL.Image.Image, data: bytes) -> bool:
    """Return whether the image has several channels of more than 8 bits, of which Pillow keeps only the top 8."""
    if pil_image.mode not in ("RGB", "RGBA", "LA"):
        return False
    match pil_image.format:
        case "PNG":
            return data[24] > 8
        case "TIFF":
            return max(getattr(pil_image, "tag_v2", {}).get(_BITS_PER_SAMPLE_TAG, (8,))) > 8
        case "PPM":
            arguments = vars(pil_image)["tile"][0].args  # The raw mode, with the maximum unless it is 255.
            return isinstance(arguments, tuple) and arguments[-1] > 255
        case "JPEG2000":
            return data[data.index(_JPEG2000_SIZE_SEGMENT) + 42] & 0x7F > 7
    return False


def _decode_deep_color(data: bytes, page: int) -> Image:
    buffer = np.frombuffer(data, np.uint8)
    decoded, pages = cv2.imdecodemulti(buffer, cv2.IMREAD_UNCHANGED, range=(page, page + 1))
    if not decoded:
        raise EOFError("the 16-bit pixels cannot be decoded")
    pixels = pages[0]
    color = _infer_and_scale(pixels if pixels.ndim == 2 else pixels[..., :3])
    if pixels.shape[2:] == (4,):
        color[pixels[..., 3] == 0] = 255
    return color


def _convert_to_array(pil_image: PIL.Image.Image) -> Image:
    if pil_image.mode.startswith(("I", "F")):
        return _infer_and_scale(np.asarray(pil_image))
    if pil_image.has_transparency_data:
        background = PIL.Image.new("RGBA", pil_image.size, "white")
        pil_image = PIL.Image.alpha_composite(background, pil_image.convert("RGBA"))
    if pil_image.mode in ("1", "L"):
        return np.array(pil_image.convert("L"))
    rgb_image = pil_image if pil_image.mode == "RGB" else pil_image.convert("RGB")  # `convert` always copies.
    return cv2.cvtColor(np.asarray(rgb_image), cv2.COLOR_RGB2BGR)


def _infer_and_scale(pixels: NDArray[np.number]) -> Image:
    """Scale `pixels` to 8 bits by the depth that their values use: cameras store 10 to 14 bits in 16-bit files."""
    stride = 1 + int((pixels.size / _PEAK_SAMPLE_SIZE) ** 0.5)
    peak = float(np.percentile(np.nan_to_num(pixels[::stride, ::stride]), _PEAK_PERCENTILE, method="lower"))
    return _scale_to_8_bit(pixels, next((scale for scale in _FULL_SCALES if peak <= scale), peak))


def _scale_to_8_bit(pixels: NDArray[np.number], full_scale: float) -> Image:
    scaled = np.empty(pixels.shape, np.uint8)
    step = max(1, len(pixels) // 64)  # In bands, which bounds the size of the floating-point copies.
    for start in range(0, len(pixels), step):
        band = np.nan_to_num(pixels[start : start + step].astype(np.float64)).clip(0, full_scale)
        scaled[start : start + step] = np.rint(band * (255 / full_scale))
    return scaled
