"""Ridge period estimation. It determines the image scale, because files rarely state their true resolution."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray
from scipy.fft import rfft2

from biogui.formats.images import Image

_BLOCK_SIZE = 48
_MAX_BLOCKS = 900
_PERIOD_RANGE = 3.6, 14.0
"""In pixels. Longer periods are measured at the next pyramid level."""
_MIN_PURITY = 0.2
_LOG_PERIOD_TOLERANCE = 0.3
"""The typical deviation of the log period within one fingerprint."""

_WINDOW = np.outer(*[np.hanning(_BLOCK_SIZE + 2)[1:-1]] * 2).astype(np.float32)
_FREQUENCY_Y, _FREQUENCY_X = np.meshgrid(np.fft.fftfreq(_BLOCK_SIZE), np.fft.rfftfreq(_BLOCK_SIZE), indexing="ij")
_FREQUENCY = np.hypot(_FREQUENCY_Y, _FREQUENCY_X).ravel()
_SPECTRAL_WEIGHTS = (np.minimum(_FREQUENCY, 1 / 8) ** 2 * np.where(_FREQUENCY_X.ravel() == 0, 0.5, 1)).astype(
    np.float32
)
"""Attenuates low frequencies, where shading and edges have their power."""
_PEAK_NEIGHBORHOODS = np.minimum(
    *(
        np.hypot(
            _FREQUENCY_Y.ravel() - sign * _FREQUENCY_Y.reshape(-1, 1),
            _FREQUENCY_X.ravel() - sign * _FREQUENCY_X.reshape(-1, 1),
        )
        for sign in (1, -1)
    )
) < (2.1 / _BLOCK_SIZE)


@dataclass(frozen=True)
class RidgeScale:
    period: float
    """In pixels of the source image."""
    center: tuple[float, float]


def estimate_ridge_scale(gray: Image) -> RidgeScale | None:
    """Return the modal period and the centroid of the blocks of `gray` with one dominant frequency, or None if none
    has.
    """
    levels, level_scale = [], 1
    while min(gray.shape) >= _BLOCK_SIZE:
        log_period, weight, x, y = _analyze_blocks(gray)
        levels.append(
            np.stack([log_period + np.log(level_scale), weight * level_scale, x * level_scale, y * level_scale])
        )
        gray, level_scale = cv2.pyrDown(gray), level_scale * 2
    if not sum(level.shape[1] for level in levels):
        return None
    log_period, weight, x, y = np.hstack(levels)
    similar = np.abs(log_period - log_period[:, None]) < _LOG_PERIOD_TOLERANCE
    modal_log_period = log_period[(similar @ weight).argmax()]
    for _ in range(4):
        kernel_weights = weight * np.exp(-0.5 * ((log_period - modal_log_period) / _LOG_PERIOD_TOLERANCE) ** 4)
        modal_log_period = np.average(log_period, weights=kernel_weights)
    return RidgeScale(
        float(np.exp(modal_log_period)),
        (float(np.average(x, weights=kernel_weights)), float(np.average(y, weights=kernel_weights))),
    )


def _analyze_blocks(gray: Image) -> tuple[NDArray[np.float64], ...]:
    step = max(_BLOCK_SIZE // 2, round((gray.size / _MAX_BLOCKS) ** 0.5))
    grid = sliding_window_view(gray, (_BLOCK_SIZE, _BLOCK_SIZE))[::step, ::step]
    blocks = grid.reshape(-1, _BLOCK_SIZE, _BLOCK_SIZE)
    indices = np.flatnonzero(np.ptp(blocks, axis=(1, 2)) > 3)
    blocks = blocks[indices] - blocks[indices].mean(axis=(1, 2), dtype=np.float32, keepdims=True)
    power = np.abs(rfft2(blocks * _WINDOW)).reshape(len(blocks), len(_FREQUENCY)) ** 2 * _SPECTRAL_WEIGHTS
    peak = power * _PEAK_NEIGHBORHOODS[power.argmax(axis=1)]
    strength = peak.sum(axis=1) + 1e-9
    purity, frequency = strength / (power.sum(axis=1) + 1e-3), peak @ _FREQUENCY / strength
    valid = (purity > _MIN_PURITY) & (frequency < 1 / _PERIOD_RANGE[0]) & (frequency > 1 / _PERIOD_RANGE[1])
    row, column = np.divmod(indices[valid], grid.shape[1])
    weight = np.minimum(purity[valid], 0.5) ** 2 * step**2
    return -np.log(frequency[valid]), weight, column * step + _BLOCK_SIZE / 2, row * step + _BLOCK_SIZE / 2
