"""Compiled kernels for masked Hamming comparison of packed bits.

The agreement of two codes is (equal bits - differing bits) / sqrt(compared bits), or 0 if no bit is compared.
Unlike the Hamming distance, its non-mated variance does not depend on the number of masked bits.
"""

import math
from typing import Any

import numpy as np
from llvmlite import ir  # type: ignore[import-untyped]
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic
from numpy.typing import NDArray

from biogui.jit import compile_kernel

Words = NDArray[np.uint64]
"""One code per row, followed by its mask. The length of each is a multiple of `BLOCK_WORDS`."""

BLOCK_WORDS = 16
"""The number of 64-bit words in one vector operation."""
_COMPARED_MASK = 2**32 - 1


@intrinsic
def _count_block(_context: Any, first: Any, second: Any, first_offset: Any, second_offset: Any, word_count: Any) -> Any:
    """Return compared bits + (differing bits << 32) for one block of `first` and `second`.

    Each mask starts `word_count` words after its code. This uses explicit LLVM vectors, because the optimizer leaves
    the equivalent loop scalar and several times slower.
    """
    word = ir.IntType(64)
    block = ir.VectorType(word, BLOCK_WORDS)

    def generate_code(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        def load_block(array: int, index: Any) -> Any:
            data = context.make_array(signature.args[array])(context, builder, arguments[array]).data
            return builder.load(builder.bitcast(builder.gep(data, [index]), block.as_pointer()), align=8)

        def call_intrinsic(name: str, return_type: Any, vector: Any) -> Any:
            function_type = ir.FunctionType(return_type, [block])
            return builder.call(
                cgutils.get_or_insert_function(builder.module, function_type, f"{name}.v{BLOCK_WORDS}i64"), [vector]
            )

        codes = [load_block(array, arguments[2 + array]) for array in (0, 1)]
        joint_mask = builder.and_(
            *(load_block(array, builder.add(arguments[2 + array], arguments[4])) for array in (0, 1))
        )
        differing = call_intrinsic("llvm.ctpop", block, builder.and_(builder.xor(*codes), joint_mask))
        counts = builder.add(
            call_intrinsic("llvm.ctpop", block, joint_mask), builder.shl(differing, block([32] * BLOCK_WORDS))
        )
        return call_intrinsic("llvm.vector.reduce.add", word, counts)

    if first.layout == second.layout == "C" and first.dtype == second.dtype == types.uint64:
        return types.int64(first, second, types.int64, types.int64, types.int64), generate_code
    return None


def find_best_rotations(rotations: Words, gallery: Words, start: int) -> tuple[NDArray[np.float32], NDArray[np.intp]]:
    """Return each `gallery` row's highest agreement with a row of `rotations`, and that row's index.

    The codes in `gallery` begin at word `start`.
    """
    _check_bounds(rotations, gallery, start)
    best, best_indices = np.full(len(gallery), -np.inf, np.float32), np.zeros(len(gallery), np.intp)
    _search_rotations(rotations, gallery, start, best, best_indices)
    return best, best_indices


def compute_elastic_agreements(
    probes: Words, gallery: Words, start: int, rotations: NDArray[np.intp], costs: NDArray[np.float32]
) -> NDArray[np.float32]:
    """Return each `gallery` row's agreement when every block may shift independently from its entry in `rotations`.

    `probes` is indexed by radial shift, rotation and word. `costs` is indexed by radial shift and angular shift (zero
    at the center), and is subtracted from the agreement of a block with that shift.
    """
    _check_bounds(probes, gallery, start)
    margins, compared_counts = np.zeros((2, len(gallery)))
    _search_shifts(probes, gallery, start, rotations - costs.shape[1] // 2, costs, margins, compared_counts)
    return (margins / np.sqrt(np.maximum(compared_counts, 1))).astype(np.float32)


def _check_bounds(probes: Words, gallery: Words, start: int) -> None:
    """Make the check that `_count_block` omits."""
    word_count = probes.shape[-1] // 2
    if word_count % BLOCK_WORDS or not 0 <= start <= gallery.shape[1] - 2 * word_count:
        raise ValueError(f"the gallery's codes from word {start} do not fit the probe's {word_count} words")


@compile_kernel(error_model="numpy")
def _search_rotations(
    rotations: Words, gallery: Words, start: int, best: NDArray[np.float32], best_indices: NDArray[np.intp]
) -> None:
    word_count = rotations.shape[1] // 2
    for row in range(gallery.shape[0]):
        row_offset = row * gallery.shape[1] + start
        for rotation in range(rotations.shape[0]):
            counts, probe_offset = 0, rotation * 2 * word_count
            for word in range(0, word_count, BLOCK_WORDS):
                counts += _count_block(rotations, gallery, probe_offset + word, row_offset + word, word_count)
            compared = counts & _COMPARED_MASK
            agreement = np.float32(compared - 2 * (counts >> 32)) / math.sqrt(np.float32(compared + (compared == 0)))
            if agreement > best[row]:
                best[row], best_indices[row] = agreement, rotation


@compile_kernel(error_model="numpy")
def _search_shifts(
    probes: Words,
    gallery: Words,
    start: int,
    first_rotations: NDArray[np.intp],
    costs: NDArray[np.float32],
    margins: NDArray[np.float64],
    compared_counts: NDArray[np.float64],
) -> None:
    """Add each block's best net margin to its row's entry in `margins`, and its bits to `compared_counts`."""
    word_count = probes.shape[2] // 2
    for row in range(gallery.shape[0]):
        for word in range(0, word_count, BLOCK_WORDS):
            row_offset, best_margin, best_compared = row * gallery.shape[1] + start + word, -math.inf, 0
            for radial_shift in range(probes.shape[0]):
                for angular_shift in range(costs.shape[1]):
                    rotation = first_rotations[row] + angular_shift
                    if 0 <= rotation < probes.shape[1]:
                        probe_offset = (radial_shift * probes.shape[1] + rotation) * 2 * word_count + word
                        counts = _count_block(probes, gallery, probe_offset, row_offset, word_count)
                        compared = counts & _COMPARED_MASK
                        cost = costs[radial_shift, angular_shift] * math.sqrt(np.float32(compared))
                        margin = compared - 2 * (counts >> 32) - cost
                        if margin > best_margin:
                            best_margin, best_compared = margin, compared
            margins[row] += best_margin
            compared_counts[row] += best_compared
