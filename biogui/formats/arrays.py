"""Reads the arrays of NumPy .npy and MATLAB .mat files. Pickled objects are never loaded."""

import io
import math
import struct
import zlib
from collections.abc import Iterator

import numpy as np

from biogui.errors import BioguiError
from biogui.formats.comparisons import check_score_count
from biogui.formats.tables import check_size
from biogui.messages import _

_MAT_HEADER_SIZE = 128
_MAT_MATRIX_TYPE, _MAT_COMPRESSED_TYPE = 14, 15
_MAT_DATA_TYPES = (*range(1, 8), 9, 12, 13, 16, 17, 18)
_MAT_CELL_CLASS, _MAT_ARRAY_CLASSES = 1, (4, *range(6, 16))
_MAT_COMPLEX_FLAG = 0x800
_MAT_CLASSES = ("double", "single", "logical", "char", "cell")
"""And the integer classes. Structures, objects and sparse matrices are not read."""


def is_npy(data: bytes) -> bool:
    return data.startswith(b"\x93NUMPY")


def is_mat(data: bytes) -> bool:
    return data.startswith(b"MATLAB ") and data[126:128] in (b"IM", b"MI")


def parse_npy(data: bytes, file_name: str, max_bytes: int) -> dict[str, np.ndarray]:
    file = io.BytesIO(data)
    is_version_1 = np.lib.format.read_magic(file) == (1, 0)
    shape, _order, dtype = (
        np.lib.format.read_array_header_1_0 if is_version_1 else np.lib.format.read_array_header_2_0
    )(file)
    check_size(math.prod(shape) * dtype.itemsize, file_name, max_bytes)
    return {"": np.load(io.BytesIO(data), allow_pickle=False)}


def parse_mat(data: bytes, file_name: str, max_bytes: int) -> dict[str, np.ndarray]:
    """Return the numeric and string variables by name, without singleton dimensions."""
    import scipy.io

    if data.startswith(b"MATLAB 7.3"):
        raise BioguiError(_("{name} is a version 7.3 MAT-file. Save it with -v7.").format(name=file_name))
    _validate_mat(data, file_name, max_bytes)
    variables = [
        (name, shape)
        for name, shape, kind in scipy.io.whosmat(io.BytesIO(data))
        if kind in _MAT_CLASSES or "int" in kind
    ]
    check_score_count(sum(math.prod(shape) for _name, shape in variables), 1, 1)
    names = [name for name, _shape in variables]
    loaded = scipy.io.loadmat(io.BytesIO(data), variable_names=names, squeeze_me=True)
    return {name: np.asarray(loaded[name]) for name in names}


def _validate_mat(data: bytes, file_name: str, max_bytes: int) -> None:
    """Check sizes and element types, since SciPy decompresses without a limit and crashes on an invalid type."""
    byte_order, total_size = "<" if data[126:128] == b"IM" else ">", 0
    for element_type, content in _iter_mat_elements(memoryview(data)[_MAT_HEADER_SIZE:], byte_order):
        if element_type == _MAT_COMPRESSED_TYPE:
            decompressed = zlib.decompressobj().decompress(content, max_bytes + 1)
            check_size(total_size := total_size + len(decompressed), file_name, max_bytes)
            element_type, content = next(_iter_mat_elements(memoryview(decompressed), byte_order))
        _validate_mat_variable(element_type, content, byte_order)


def _validate_mat_variable(element_type: int, content: memoryview, byte_order: str) -> None:
    if element_type != _MAT_MATRIX_TYPE:
        raise ValueError(f"expected a variable, not element type {element_type}")
    if not content:
        return
    (_type, flag_bytes), *elements = _iter_mat_elements(content, byte_order)
    flags = struct.unpack(f"{byte_order}II", flag_bytes)[0]
    if flags & 0xFF == _MAT_CELL_CLASS:
        if math.prod(np.frombuffer(elements[0][1], f"{byte_order}i4").tolist()) != len(elements) - 2:
            raise ValueError("a cell array has the wrong number of cells")
        for cell in elements[2:]:
            _validate_mat_variable(*cell, byte_order)
    elif flags & 0xFF in _MAT_ARRAY_CLASSES:
        expected_count = 4 if flags & _MAT_COMPLEX_FLAG else 3  # Dimensions, name, real part, imaginary part.
        if len(elements) != expected_count or any(data_type not in _MAT_DATA_TYPES for data_type, _data in elements):
            raise ValueError("an array has invalid elements")


def _iter_mat_elements(data: memoryview, byte_order: str) -> Iterator[tuple[int, memoryview]]:
    offset = 0
    while offset < len(data):
        element_type, size = struct.unpack_from(f"{byte_order}II", data, offset)
        if small_size := element_type >> 16:  # Up to four bytes are stored inside the tag.
            yield element_type & 0xFFFF, data[offset + 4 : offset + 4 + small_size]
            offset += 8
        elif offset + 8 + size > len(data):
            raise ValueError("an element is truncated")
        else:
            yield element_type, data[offset + 8 : offset + 8 + size]
            offset += 8 + size + (0 if element_type == _MAT_COMPRESSED_TYPE else -size % 8)
