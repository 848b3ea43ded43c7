"""Per-pixel ridge orientation, period, phase and reliability."""

from dataclasses import dataclass
from functools import cache
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from biogui.formats.images import Image
from biogui.jit import compile_kernel

FloatMap = NDArray[np.float32]

PERIOD = 8.0
"""The ridge period of a sample's crop, in pixels. All lengths in this module are in those pixels."""
_ORIENTATION_COUNT = 32
_PERIODS = PERIOD * 1.12 ** np.arange(-4, 5)

# The widths and limits in this module were chosen on the even-numbered FVC fingers.
_MIN_RELATIVE_CONTRAST = 0.12
"""Relative to the 95th percentile of local contrast. Weaker ridges are latent prints on the sensor."""
_MIN_CLARITY = 0.32
_MAX_RIDGE_WIDTH = 15


@dataclass(frozen=True)
class RidgeMaps:
    orientation: FloatMap
    """The ridge orientation, in radians from 0 to pi."""
    period: FloatMap
    wave: NDArray[np.complex64]
    """The complex Gabor response. Its phase increases 90 degrees clockwise from `orientation`."""
    clarity: FloatMap
    """The fraction of local image energy that the Gabor response explains, from 0 to 1."""
    periodicity: FloatMap
    """The autocorrelation across the ridges, from -1 to 1. Hair and edges are oriented but not periodic."""
    foreground: NDArray[np.bool_]


def trace_ridges(gray: Image) -> RidgeMaps:
    normalized, contrast = _normalize_contrast(gray)
    has_contrast = contrast > _MIN_RELATIVE_CONTRAST * np.quantile(contrast[::4, ::4], 0.95)
    initial = apply_gabor_filters(
        normalized, _estimate_orientation(normalized), np.full_like(normalized, PERIOD), has_contrast, 3.0, 4.0
    )
    orientation, period = _estimate_orientation(normalized + initial), _estimate_period(initial)
    enhanced = apply_gabor_filters(normalized, orientation, period, has_contrast, 3.5, 4.0)
    power = _blur_map(normalized**2, 6) + 0.01
    clarity = _blur_map(enhanced * normalized, 6) / power
    wave = apply_gabor_filters(np.tanh(2 * enhanced), orientation, period, has_contrast, 3.0, 3.0, part_count=2).view(
        np.complex64
    )[..., 0]
    foreground = _keep_large_components(has_contrast & (_blur_map(clarity, 5) > _MIN_CLARITY))
    return RidgeMaps(
        orientation,
        period,
        wave,
        clarity,
        _blur_map(_measure_autocorrelation(normalized, orientation, period) / power, 10),
        foreground,
    )


def _blur_map(field: Any, sigma: float) -> FloatMap:
    """Apply a Gaussian blur to `field`. A `sigma` of 4 or more is applied at half size, at one eighth of the cost."""
    if sigma < 4:
        return np.asarray(cv2.GaussianBlur(field, (2 * round(2.8 * sigma) + 1,) * 2, sigma), np.float32)
    half = cv2.GaussianBlur(cv2.pyrDown(field), (2 * round(1.4 * sigma) + 1,) * 2, sigma / 2)
    return np.asarray(cv2.pyrUp(half, dstsize=field.shape[::-1]), np.float32)


def _normalize_contrast(gray: Image) -> tuple[FloatMap, FloatMap]:
    """Return `gray` normalized to positive ridges and negative valleys of uniform amplitude, and the local contrast."""
    # The black-hat transform keeps dark lines and removes step edges, such as the sensor's border.
    window = np.ones((_MAX_RIDGE_WIDTH, _MAX_RIDGE_WIDTH), np.uint8)
    black_hat = cv2.morphologyEx(_blur_map(gray.astype(np.float32), 0.7), cv2.MORPH_BLACKHAT, window)
    detail = black_hat - _blur_map(black_hat, 3.5)
    contrast = np.sqrt(_blur_map(detail**2, 5))
    return (detail / (contrast + 0.1 * contrast.max() + 0.1)).clip(-1.3, 1.3), contrast


def _estimate_orientation(normalized: FloatMap) -> FloatMap:
    """Estimate the orientation from local gradients where they are coherent, and from a wider window elsewhere."""
    smooth = _blur_map(normalized, 1.0)
    dx, dy = (np.asarray(cv2.Scharr(smooth, cv2.CV_32F, *order), np.float32) for order in ((1, 0), (0, 1)))
    doubled, energy = (dy * dy - dx * dx, -2 * dx * dy), dx * dx + dy * dy
    local, regional = ([_blur_map(component, sigma) for component in doubled] for sigma in (5, 16))
    coherence = (np.hypot(*local) / (_blur_map(energy, 5) + 1e-3)) ** 2
    cos, sin = (coherence * fine + 0.7 * (1 - coherence) * coarse for fine, coarse in zip(local, regional, strict=True))
    return np.asarray(cv2.phase(_blur_map(cos, 2), _blur_map(sin, 2)) / 2, np.float32)


def _estimate_period(ridges: FloatMap) -> FloatMap:
    """Estimate the period: a sinusoid's RMS central difference is its RMS amplitude times the sine of its frequency."""
    dy, dx = np.gradient(ridges)
    sine = np.sqrt((_blur_map(dx * dx + dy * dy, 10) + 1e-3) / (_blur_map(ridges**2, 10) + 2e-3))
    return np.asarray(2 * np.pi / np.arcsin(sine.clip(0.35, 0.97)), np.float32)


def _measure_autocorrelation(normalized: FloatMap, orientation: FloatMap, period: FloatMap) -> FloatMap:
    """Return the correlation across the ridges at a lag of 1 `period` minus that at 1.5, halved."""
    y, x = np.indices(normalized.shape, np.float32)
    dx, dy = -period * np.sin(orientation), period * np.cos(orientation)
    same, opposite = (cv2.remap(normalized, x + lag * dx, y + lag * dy, cv2.INTER_LINEAR) for lag in (1, 1.5))
    return np.asarray(normalized * (same - opposite) / 2, np.float32)


def apply_gabor_filters(
    field: FloatMap,
    orientation: FloatMap,
    period: FloatMap,
    mask: NDArray[np.bool_],
    sigma_across: float,
    sigma_along: float,
    part_count: int = 1,
) -> FloatMap:
    """Filter each pixel of `field` in `mask` with the Gabor kernel for its `orientation` and `period`.

    A `part_count` of 1 returns the real part, and 2 returns the real and imaginary parts.
    """
    directions = np.rint(orientation * (_ORIENTATION_COUNT / np.pi)).astype(np.uint8)
    periods = np.rint(np.log(period / _PERIODS[0]) / np.log(_PERIODS[1] / _PERIODS[0])).clip(0, len(_PERIODS) - 1)
    radius = round(2.5 * sigma_along)
    padded, bank = np.pad(field, radius), _build_filter_bank(sigma_across, sigma_along, radius)
    filtered, band = np.zeros((*mask.shape, part_count), np.float32), np.empty(len(padded) * 2 * radius, np.float32)
    _convolve_adaptive(padded, bank[:part_count], directions, periods.astype(np.uint8), mask, band, filtered)
    return np.squeeze(filtered)


@cache
def _build_filter_bank(sigma_across: float, sigma_along: float, radius: int) -> FloatMap:
    """Return kernels indexed by part (real, imaginary), orientation (0 to pi inclusive), period and pixel."""
    y, x = np.mgrid[-radius:radius, -radius:radius]
    angle = np.linspace(0, np.pi, _ORIENTATION_COUNT + 1).reshape(-1, 1, 1, 1)
    u, v = x * np.cos(angle) + y * np.sin(angle), y * np.cos(angle) - x * np.sin(angle)
    envelope = np.exp(-0.5 * ((u / sigma_along) ** 2 + (v / sigma_across) ** 2))
    envelope /= envelope.sum(axis=(2, 3), keepdims=True)
    kernels = 2 * envelope * np.exp(-2j * np.pi * v / _PERIODS.reshape(-1, 1, 1))
    kernels -= envelope * kernels.sum(axis=(2, 3), keepdims=True)
    return (
        np.stack([kernels.real, kernels.imag]).reshape(2, _ORIENTATION_COUNT + 1, len(_PERIODS), -1).astype(np.float32)
    )


@compile_kernel()
def _convolve_adaptive(
    padded: FloatMap,
    bank: FloatMap,
    directions: NDArray[np.uint8],
    periods: NDArray[np.uint8],
    mask: NDArray[np.bool_],
    band: FloatMap,
    filtered: FloatMap,
) -> None:
    """Fill `filtered` where `mask` is set. `band` is scratch space for one kernel-wide column strip of `padded`."""
    height, width = mask.shape
    side = len(padded) - height
    for x in range(width):
        for y in range(len(padded)):  # Makes each pixel's window contiguous in memory.
            for offset in range(side):  # Unsigned indices skip the check for negative ones, so the loop vectorizes.
                band[np.uintp(y * side + offset)] = padded[y, np.uintp(x + offset)]
        for y in range(height):
            for part in range(len(bank) * mask[y, x]):
                window = band[y * side : (y + side) * side]
                filtered[y, x, part] = np.dot(window, bank[part, directions[y, x], periods[y, x]])


def _keep_large_components(mask: NDArray[np.bool_]) -> NDArray[np.bool_]:
    """Return `mask` without small components, small holes and thin lines such as a sensor's edge."""
    disc = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (15, 15))
    closed = cv2.morphologyEx(np.pad(mask, 8).astype(np.uint8), cv2.MORPH_CLOSE, disc)[8:-8, 8:-8]
    opened = cv2.morphologyEx(closed, cv2.MORPH_OPEN, disc)
    _, labels, stats, _ = cv2.connectedComponentsWithStats(opened)
    areas = stats[:, cv2.CC_STAT_AREA]
    areas[0] = 0
    return np.asarray(areas > 0.2 * areas.max())[np.asarray(labels, np.intp)]
