"""Reads the images of a file in any supported format. The content decides the format, never the suffix."""

import re
import stat
from collections.abc import Callable, Iterator
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from natsort import natsorted, ns

from biogui.errors import BioguiError
from biogui.formats.images.decoding import MAX_PAGES, PILLOW_FORMATS, PixelBudget, decode_pages, decode_raw
from biogui.formats.images.encoded import EncodedImage, SkippedImage
from biogui.formats.images.iso_records import parse_iso_record
from biogui.formats.images.nist_transactions import parse_nist_transaction
from biogui.formats.images.pixels import Image, UnreadableImageError
from biogui.messages import _

MAX_FILE_BYTES = 400_000_000

_SYSTEM_FILES = {"thumbs.db", "ehthumbs.db", "desktop.ini", "__macosx", "@eadir", "$recycle.bin", "icon\r"}


class RecordFormat(NamedTuple):
    signature: re.Pattern[bytes]
    suffixes: tuple[str, ...]
    parse: Callable[[bytes], Iterator[EncodedImage | SkippedImage]]


RECORD_FORMATS = (
    RecordFormat(re.compile(rb"(FIR|FAC|IIR|FMR)\0"), (".iso", ".fir", ".fac", ".iir"), parse_iso_record),
    RecordFormat(re.compile(rb"1\.0{1,8}1:\d"), (".an2", ".nist", ".nst", ".eft"), parse_nist_transaction),
)
SUFFIXES = (
    *(suffix for suffixes in PILLOW_FORMATS.values() for suffix in suffixes),
    ".wsq",
    *(suffix for record_format in RECORD_FORMATS for suffix in record_format.suffixes),
)
"""For file dialogs, and for directories that also hold other files."""


class FileImage(NamedTuple):
    pixels: Image
    trait: str | None = None
    """The trait that a biometric record declares."""


def read_images(path: Path) -> Iterator[FileImage | SkippedImage]:
    """Yield each page or record image of `path`, upright and without metadata. There is at least one item.

    Raises `UnreadableImageError` if the file as a whole cannot be read or exceeds a limit.
    """
    data, budget = _read_bytes(path), PixelBudget()
    record_format = next((candidate for candidate in RECORD_FORMATS if candidate.signature.match(data)), None)
    if record_format is None:
        yield from map(FileImage, decode_pages(data, budget))
        return
    entries = list(islice(record_format.parse(data), MAX_PAGES + 1))
    if not 0 < len(entries) <= MAX_PAGES:
        raise UnreadableImageError(_("a record must hold from 1 to {limit} images").format(limit=MAX_PAGES))
    for entry in entries:
        yield entry if isinstance(entry, SkippedImage) else _decode_entry(entry, budget)


def read_image(path: Path) -> Image:
    """Return the first image of `path`. Raises `UnreadableImageError` if it cannot be read."""
    first = next(read_images(path))
    if isinstance(first, SkippedImage):
        raise UnreadableImageError(first.reason)
    return first.pixels


def list_visible_entries(directory: Path) -> list[Path]:
    """Return the entries of `directory` in natural order, without hidden and operating system files."""
    try:
        entries = [
            entry
            for entry in directory.iterdir()
            if not entry.name.startswith(".") and entry.name.lower() not in _SYSTEM_FILES
        ]
    except OSError as error:
        raise BioguiError(
            _("Cannot read the directory {path}: {cause}.").format(path=directory, cause=error.strerror)
        ) from error
    return natsorted(entries, key=lambda entry: entry.name, alg=ns.IGNORECASE)


def _decode_entry(entry: EncodedImage, budget: PixelBudget) -> FileImage | SkippedImage:
    try:
        if entry.raw_layout:
            return FileImage(decode_raw(entry.data, *entry.raw_layout, budget), entry.trait)
        return FileImage(next(decode_pages(entry.data, budget)), entry.trait)
    except UnreadableImageError as error:
        return SkippedImage(str(error))


def _read_bytes(path: Path) -> bytes:
    try:
        status = path.stat()
        if not stat.S_ISREG(status.st_mode):  # Reading a named pipe would block.
            raise UnreadableImageError(_("not a regular file"))
        if status.st_size > MAX_FILE_BYTES:
            raise UnreadableImageError(_("the file is larger than {limit} MB").format(limit=MAX_FILE_BYTES // 10**6))
        data = path.read_bytes()
    except OSError as error:
        raise UnreadableImageError((error.strerror or str(error)).lower()) from error
    if not data:
        raise UnreadableImageError(_("the file is empty"))
    return data
