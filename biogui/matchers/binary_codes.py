"""A bit-sliced store of binary codes, and the kernel that compares a query with all of them.

A block holds 512 codes transposed: one 512-bit vector for each bit position. A query names the positions that it is
most certain of, and carry-save adders count the agreements of a whole block at once, without a population count.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from biogui.jit import compile_kernel, define_intrinsic

Queries = NDArray[np.int32]
"""One row of bit positions per query. A 1 is expected at the even entries, and a 0 at the odd ones."""

_VECTOR_BYTES = 64
_BLOCK_CODES = 8 * _VECTOR_BYTES
_ADDER_LEVELS = 5
_POSITIONS_PER_STEP = 2**_ADDER_LEVELS
_COUNTER_BITS = 11
_TRANSPOSE_STEPS = (7, 0x00AA00AA00AA00AA), (14, 0x0000CCCC0000CCCC), (28, 0x00000000F0F0F0F0)
"""The shifts and masks that swap the 1x1, 2x2 and 4x4 submatrices of an 8x8 bit matrix across its diagonal."""


def build_queries(values: NDArray[Any], length: int) -> Queries:
    """Return, for each row of `values`, the positions of its `length // 2` highest and as many lowest elements.

    With equal numbers of expected ones and zeros, a code's agreement does not depend on how many of its bits are set.
    The positions ascend, so that the processor can prefetch them.
    """
    half, queries = length // 2, np.empty((len(values), length), np.int32)
    queries[:, ::2] = np.sort(np.argpartition(values, -half)[:, -half:])
    queries[:, 1::2] = np.sort(np.argpartition(values, half)[:, :half])
    return queries


@dataclass(frozen=True, eq=False)
class BinaryCodes:
    """A sequence of codes. Each change returns a new instance that shares the blocks, so only that may be changed."""

    blocks: NDArray[np.uint8]
    """Block x bit position x 64 bytes. Spare blocks are zero, and use no RAM."""
    slots: NDArray[np.intp]
    """The location of each code in the blocks, in ascending order."""
    slot_count: int
    """The slots that have been used, with those of removed codes."""

    @classmethod
    def create_empty(cls, code_bytes: int, capacity: int) -> Self:
        """Reserve `capacity` codes. The blocks are aligned, so that loading a vector reads one cache line."""
        memory = np.zeros(-(-capacity // _BLOCK_CODES) * _BLOCK_CODES * code_bytes + _VECTOR_BYTES, np.uint8)
        start = -memory.ctypes.data % _VECTOR_BYTES
        blocks = memory[start : start - _VECTOR_BYTES].reshape(-1, 8 * code_bytes, _VECTOR_BYTES)
        return cls(blocks, np.empty(0, np.intp), 0)

    def append_codes(self, codes: NDArray[np.uint8]) -> BinaryCodes:
        """Append the rows of `codes`, whose bits are in the order of `np.packbits`."""
        blocks, start, end = self.blocks, self.slot_count, self.slot_count + len(codes)
        if end > len(blocks) * _BLOCK_CODES:
            blocks = self.create_empty(codes.shape[1], 2 * end).blocks
            blocks[: len(self.blocks)] = self.blocks
        for block in range(start // _BLOCK_CODES, -(-end // _BLOCK_CODES)):
            first, last = max(start, block * _BLOCK_CODES), min(end, (block + 1) * _BLOCK_CODES)
            aligned = np.pad(codes[first - start : last - start], ((first % 8, -last % 8), (0, 0)))
            first_byte = first % _BLOCK_CODES // 8
            columns = _transpose_bits(aligned)
            if first % 8:  # Earlier codes share the first byte.
                columns[:, 0] |= blocks[block, :, first_byte]
            blocks[block, :, first_byte : first_byte + columns.shape[1]] = columns
        return BinaryCodes(blocks, np.concatenate([self.slots, np.arange(start, end)]), end)

    def retain_codes(self, indices: NDArray[np.intp]) -> BinaryCodes:
        """Keep the codes at the ascending `indices`, and overwrite the others with zeros."""
        is_removed = np.zeros((len(self.blocks), _BLOCK_CODES), bool)
        is_removed.flat[np.delete(self.slots, indices)] = True
        for block in np.flatnonzero(is_removed.any(axis=1)):
            self.blocks[block] &= np.packbits(~is_removed[block])
        return BinaryCodes(self.blocks, self.slots[indices], self.slot_count)

    def measure_agreements(self, queries: Queries) -> NDArray[np.float32]:
        """Return each code's highest fraction of expected bits over `queries`. An unrelated code has about 0.5."""
        length = queries.shape[1]
        if length % _POSITIONS_PER_STEP or not 0 < length < 2**_COUNTER_BITS:
            raise ValueError(f"a query of {length} positions is too long, or no multiple of {_POSITIONS_PER_STEP}")
        if not 0 <= queries.min() <= queries.max() < self.blocks.shape[1]:
            raise ValueError(f"a query names a position outside the {self.blocks.shape[1]} bits of a code")
        block_count = -(-self.slot_count // _BLOCK_CODES)
        counters = np.zeros((block_count, _COUNTER_BITS, _VECTOR_BYTES), np.uint8)
        _search_blocks(self.blocks, np.ascontiguousarray(queries, np.int32), counters)
        counts = np.zeros(block_count * _BLOCK_CODES, np.uint16)
        for bit in reversed(range(_COUNTER_BITS)):
            counts += counts + np.unpackbits(counters[:, bit])
        return np.divide(counts[self.slots], length, dtype=np.float32)


def _transpose_bits(codes: NDArray[np.uint8]) -> NDArray[np.uint8]:
    """Return `np.packbits(np.unpackbits(codes, axis=1).T, axis=1)`, by transposing 8x8 tiles as 64-bit words."""
    code_bytes = codes.shape[1]
    words = np.ascontiguousarray(codes.T).view(">u8").astype(np.uint64)
    for shift, mask in _TRANSPOSE_STEPS:
        swapped = (words ^ (words >> shift)) & mask
        words ^= swapped ^ (swapped << shift)
    tiles = words.astype(">u8").view(np.uint8).reshape(code_bytes, -1, 8)
    return np.ascontiguousarray(tiles.transpose(0, 2, 1)).reshape(8 * code_bytes, -1)


@compile_kernel()
def _search_blocks(blocks: NDArray[np.uint8], queries: Queries, counters: NDArray[np.uint8]) -> None:
    """Raise `counters` (block x counter bit x 64 bytes) to each code's highest agreement count over `queries`."""
    for block in range(counters.shape[0]):
        for query in range(queries.shape[0]):
            _count_agreements(blocks, block * blocks.shape[1], queries, query, counters, block * _COUNTER_BITS)


@define_intrinsic
def _count_agreements(
    _context: Any, blocks: Any, block_offset: Any, queries: Any, query: Any, counters: Any, counter_offset: Any
) -> Any:
    """Count one block's agreements with one query, and keep the maximum in `counters`. The offsets are in vectors.

    This uses explicit LLVM vectors, because the optimizer does not keep the counters of a plain loop in registers.
    """
    from llvmlite import ir  # type: ignore[import-untyped]
    from numba import types
    from numba.core import cgutils

    vector, index_type = ir.VectorType(ir.IntType(64), _VECTOR_BYTES // 8), ir.IntType(64)

    def generate_code(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        block_array, query_array, counter_array = (
            context.make_array(signature.args[index])(context, builder, arguments[index]) for index in (0, 2, 4)
        )
        block_data = builder.gep(builder.bitcast(block_array.data, vector.as_pointer()), [arguments[1]])
        counter_data = builder.gep(builder.bitcast(counter_array.data, vector.as_pointer()), [arguments[5]])
        length = builder.extract_value(query_array.shape, 1)
        positions = builder.gep(query_array.data, [builder.mul(arguments[3], length)])
        counter_bits = [cgutils.alloca_once_value(builder, vector(None)) for _ in range(_COUNTER_BITS)]

        def load_agreements(start: Any) -> Iterator[Any]:
            for offset in range(_POSITIONS_PER_STEP):
                position = builder.load(builder.gep(positions, [builder.add(start, index_type(offset))]))
                bits = builder.load(builder.gep(block_data, [position]), align=1)
                yield builder.not_(bits) if offset % 2 else bits

        def add_bits(level: int, first: Any, second: Any) -> Any:
            """Add `first` and `second` to the counters' bit `level`, and return the carry."""
            total, parity = builder.load(counter_bits[level]), builder.xor(first, second)
            builder.store(builder.xor(total, parity), counter_bits[level])
            return builder.or_(builder.and_(first, second), builder.and_(total, parity))

        def add_tree(level: int, agreements: Iterator[Any]) -> Any:
            """Add the next 2**`level` of `agreements`, and return the carry of that weight."""
            if level == 0:
                return next(agreements)
            return add_bits(level - 1, add_tree(level - 1, agreements), add_tree(level - 1, agreements))

        with cgutils.for_range_slice(builder, index_type(0), length, index_type(_POSITIONS_PER_STEP)) as (start, _):
            carry = add_tree(_ADDER_LEVELS, load_agreements(start))
            for level in range(_ADDER_LEVELS, _COUNTER_BITS):
                carry = add_bits(level, carry, vector(None))

        pointers = [builder.gep(counter_data, [index_type(level)]) for level in range(_COUNTER_BITS)]
        pairs = [
            (builder.load(bits), builder.load(pointer, align=1))
            for bits, pointer in zip(counter_bits, pointers, strict=True)
        ]
        is_greater = vector(None)
        for new, old in pairs:  # The most significant bit that differs decides.
            is_greater = _select_bits(builder, builder.xor(new, old), new, is_greater)
        for pointer, (new, old) in zip(pointers, pairs, strict=True):
            builder.store(_select_bits(builder, is_greater, new, old), pointer, align=1)

    if blocks.layout == queries.layout == counters.layout == "C":
        return types.void(blocks, types.int64, queries, types.int64, counters, types.int64), generate_code
    return None


def _select_bits(builder: Any, condition: Any, if_set: Any, if_clear: Any) -> Any:
    return builder.or_(builder.and_(condition, if_set), builder.and_(builder.not_(condition), if_clear))
