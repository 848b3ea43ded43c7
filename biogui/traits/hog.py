"""Histograms of oriented gradients (HOG), the features of the built-in detector and the gradient matcher."""

import numpy as np
from numpy.typing import NDArray

from biogui.formats.images import Image
from biogui.jit import compile_kernel, compile_subroutine

FloatArray = NDArray[np.float32]

_MIN_GRADIENT = 0.5
"""In gray levels per pixel. Weaker gradients are quantization noise, which normalization must not amplify."""


def count_channels(bin_count: int) -> int:
    return bin_count + bin_count // 2 + 1


def compute_hog(gray: Image, cell_size: int, bin_count: int) -> FloatArray:
    """Return rows x columns x channels for `gray`: signed bins, unsigned bins and brightness, normalized per block."""
    rows, columns = gray.shape[0] // cell_size, gray.shape[1] // cell_size
    votes = np.zeros((rows + 2, (columns + 2) * bin_count), np.float32)
    row_buffers = np.zeros((4, max(columns * cell_size, votes.shape[1])), np.float32)
    cell_sums = np.zeros((rows, columns, 2), np.float32)
    cells = np.empty((rows, columns, count_channels(bin_count)), np.float32)
    _fill_cells(np.ascontiguousarray(gray), cell_size, bin_count, row_buffers, votes, cell_sums, cells)
    return cells


@compile_kernel(error_model="numpy")
def _fill_cells(
    gray: Image,
    cell_size: int,
    bin_count: int,
    row_buffers: FloatArray,
    votes: FloatArray,
    cell_sums: FloatArray,
    cells: FloatArray,
) -> None:
    """Fill `cells`. `row_buffers`, `votes` and `cell_sums` are zeroed scratch space."""
    rows, columns, _ = cells.shape
    _accumulate_votes(gray, rows * cell_size, columns * cell_size, cell_size, bin_count, row_buffers, votes)
    for row in range(rows):
        for column in range(columns):
            energy, brightness = np.float32(0), 0
            for index in range(bin_count):
                energy += votes[row + 1, (column + 1) * bin_count + index]
            for y in range(cell_size):
                for x in range(cell_size):
                    brightness += gray[row * cell_size + y, column * cell_size + x]
            cell_sums[row, column, 0], cell_sums[row, column, 1] = energy, brightness

    half = bin_count >> 1
    for row in range(rows):
        for column in range(columns):
            block_energy = block_brightness = np.float32(0)
            for y in (row - (row > 0), row, row + (row < rows - 1)):
                for x in (column - (column > 0), column, column + (column < columns - 1)):
                    block_energy += cell_sums[y, x, 0]
                    block_brightness += cell_sums[y, x, 1]
            scale = np.float32(1 / (block_energy / 9 + _MIN_GRADIENT * cell_size * cell_size))
            histogram, cell = votes[row + 1, (column + 1) * bin_count :], cells[row, column]
            for index in range(bin_count):
                cell[index] = np.sqrt(histogram[index] * scale)
            for index in range(half):
                cell[bin_count + index] = np.sqrt((histogram[index] + histogram[index + half]) * scale)
            relative_brightness = (cell_sums[row, column, 1] - block_brightness / 9) * scale
            cell[-1] = relative_brightness / (1 + abs(relative_brightness))


@compile_subroutine()
def _accumulate_votes(
    gray: Image, height: int, width: int, cell_size: int, bin_count: int, row_buffers: FloatArray, votes: FloatArray
) -> None:
    """Distribute each pixel's gradient over its four nearest cells and two nearest bins.

    A row of `votes` holds the histograms of a row of cells. There is a margin of one cell on every side.
    """
    cell_x, magnitude, bin_position, row_votes = row_buffers[0], row_buffers[1], row_buffers[2], row_buffers[3]
    for x in range(width):
        cell_x[x] = (x + 0.5) / cell_size + 0.5
    for y in range(1, height - 1):
        for x in range(1, width - 1):
            dx = np.float32(gray[y, x + 1]) - np.float32(gray[y, x - 1])
            dy = np.float32(gray[y + 1, x]) - np.float32(gray[y - 1, x])
            magnitude[x] = np.sqrt(dx * dx + dy * dy)
            bin_position[x] = _approximate_atan2(dx, dy) * np.float32(bin_count)
        for x in range(1, width - 1):
            bin_index, left = np.intp(bin_position[x]), np.intp(cell_x[x])
            second_weight = (bin_position[x] - np.float32(bin_index)) * magnitude[x]
            first_weight, right_weight = magnitude[x] - second_weight, cell_x[x] - np.float32(left)
            first_bin = bin_index if bin_index < bin_count else 0
            second_bin = first_bin + 1 if first_bin + 1 < bin_count else 0
            first, second = np.uintp(left * bin_count + first_bin), np.uintp(left * bin_count + second_bin)
            row_votes[first] += first_weight - first_weight * right_weight
            row_votes[second] += second_weight - second_weight * right_weight
            row_votes[first + np.uintp(bin_count)] += first_weight * right_weight
            row_votes[second + np.uintp(bin_count)] += second_weight * right_weight
        cell_y = (y + 0.5) / cell_size + 0.5
        top = np.intp(cell_y)
        lower_weight = np.float32(cell_y - top)
        for index in range(votes.shape[1]):
            vote, row_votes[index] = row_votes[index], 0
            votes[top, index] += vote - vote * lower_weight
            votes[top + 1, index] += vote * lower_weight


@compile_subroutine(forceinline=True)
def _approximate_atan2(dx: np.float32, dy: np.float32) -> np.float32:
    """Return atan2(`dy`, `dx`) in revolutions from 0 to 1, accurate to 0.25 degrees, in a form that vectorizes."""
    is_steep = abs(dy) > abs(dx)
    ratio = abs(dx if is_steep else dy) / (abs(dy if is_steep else dx) + np.float32(1e-6))
    revolutions = ratio * (np.float32(0.125) + np.float32(0.04345) * (np.float32(1) - ratio))
    revolutions = np.float32(0.25) - revolutions if is_steep else revolutions
    revolutions = np.float32(0.5) - revolutions if dx < 0 else revolutions
    return np.float32(1) - revolutions if dy < 0 else revolutions
