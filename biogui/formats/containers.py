"""Unpacks a data file into text, tables or arrays. The content decides the format, never the suffix."""

import gzip
import io
import math
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import numpy as np
from charset_normalizer import from_bytes

from biogui.errors import BioguiError
from biogui.formats import arrays, workbooks
from biogui.formats.tables import Table, check_size, parse_table
from biogui.messages import _

MAX_BYTES = 20_000_000
SUFFIXES = (".csv", ".tsv", ".txt", ".xlsx", ".xls", ".ods", ".gz")
"""Of the files that can hold a table, for file dialogs."""

type Content = str | Table | np.ndarray

_GZIP_SIGNATURE = b"\x1f\x8b"
_ENCODINGS = ["utf_8", "utf_16", "cp1252"]


class _BinaryFormat(NamedTuple):
    is_match: Callable[[bytes], bool]
    parse: Callable[[bytes, str, int], dict[str, Table] | dict[str, np.ndarray]]
    """Takes the data, the file name and the limit on the decompressed size."""


_BINARY_FORMATS = (
    _BinaryFormat(arrays.is_npy, arrays.parse_npy),
    _BinaryFormat(arrays.is_mat, arrays.parse_mat),
    _BinaryFormat(workbooks.is_workbook, workbooks.parse_workbook),
)


def read_contents(path: Path, max_bytes: int = MAX_BYTES) -> dict[str, Content]:
    """Return the sheets or variables of `path` by name, or its text under "". There is at least one item.

    `max_bytes` limits the file, and also its size after decompression.
    """
    data = _read_bytes(path, max_bytes)
    for binary_format in _BINARY_FORMATS:
        if binary_format.is_match(data):
            try:
                contents: dict[str, Content] = dict(binary_format.parse(data, path.name, max_bytes))
            except BioguiError:
                raise
            except Exception as error:  # The libraries raise many types on malformed input.
                message = _("{name} is damaged, or in a format that is not supported ({cause}).")
                raise BioguiError(message.format(name=path.name, cause=error)) from error
            if not contents:
                raise BioguiError(_("{name} is empty.").format(name=path.name))
            return contents
    # Every encoding that decodes is kept, and they are ranked here: the library can prefer Windows-1252 to UTF-8.
    matches = from_bytes(data, cp_isolation=_ENCODINGS, threshold=math.inf)
    if (decoded := min(matches, key=lambda match: match.encoding == "cp1252", default=None)) is None:
        raise BioguiError(_("{name} is not UTF-8, UTF-16 or Windows-1252 text.").format(name=path.name))
    return {"": str(decoded)}


def read_content(path: Path, max_bytes: int = MAX_BYTES) -> str | Table:
    """Return the text or the only sheet of `path`."""
    contents = read_contents(path, max_bytes)
    content = next(iter(contents.values()))
    if isinstance(content, np.ndarray):
        raise BioguiError(_("{name} holds arrays of numbers, and no names.").format(name=path.name))
    if len(contents) > 1:
        message = _("{name} has several sheets: {sheets}. Hide or remove all but one.")
        raise BioguiError(message.format(name=path.name, sheets=", ".join(contents)))
    return content


def read_table(path: Path, max_bytes: int = MAX_BYTES, *, spaces: bool = False) -> Table:
    """Return the table in `path`. With `spaces`, the space is also a candidate separator of text."""
    content = read_content(path, max_bytes)
    return parse_table(content, path.name, spaces=spaces) if isinstance(content, str) else content


def _read_bytes(path: Path, max_bytes: int) -> bytes:
    try:
        with path.open("rb") as file:
            data = file.read(max_bytes + 1)
    except OSError as error:
        raise BioguiError(_("Cannot read {path}: {cause}.").format(path=path, cause=error.strerror)) from error
    if data.startswith(_GZIP_SIGNATURE) and len(data) <= max_bytes:
        try:
            data = gzip.GzipFile(fileobj=io.BytesIO(data)).read(max_bytes + 1)
        except (OSError, EOFError, zlib.error) as error:
            message = _("{name} is a damaged gzip file ({cause}).")
            raise BioguiError(message.format(name=path.name, cause=error)) from error
    check_size(len(data), path.name, max_bytes)
    return data
