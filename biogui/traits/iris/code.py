"""The iris code: the quantized phase of two log-Gabor filters at each point of the unwrapped iris."""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np
from numpy.typing import NDArray
from scipy.fft import rfft2

from biogui.traits.iris.geometry import FloatArray
from biogui.traits.iris.strip import ANGULAR_SAMPLES, RADIAL_SAMPLES, Strip

# Filters and thresholds were chosen on the even-numbered IIT Delhi subjects, clean and degraded.
_FRAGILE_BIT_RATIO = 0.15
"""Responses below this fraction of their row's mean magnitude are sensitive to noise, and are masked."""
_BACKGROUND_KERNEL = 31, 3
_SHARP_CORRELATION_AREA = 3.0
"""The summed squared autocorrelation of the code of a sharp, finely textured iris."""
PACKED_RINGS = np.arange(1, RADIAL_SAMPLES, 2)
"""The radial samples whose bits a template holds."""


def _build_angular_filter(cycles: float) -> FloatArray:
    frequencies = np.arange(ANGULAR_SAMPLES).clip(1e-3)
    return (np.exp(-(np.log(frequencies / cycles) ** 2)) * (frequencies < ANGULAR_SAMPLES / 2)).astype(np.float32)


def _build_radial_filter(sigma: float, odd: bool) -> FloatArray:
    offsets = np.arange(RADIAL_SAMPLES) - np.arange(RADIAL_SAMPLES)[:, None]
    weights = np.exp(-0.5 * (offsets / sigma) ** 2)
    if odd:
        weights *= offsets - np.average(offsets, axis=1, weights=weights, keepdims=True)
    return weights.astype(np.float32)


# One radial filter is even and one is odd, so their bits are uncorrelated.
_ANGULAR_FILTERS = np.stack([_build_angular_filter(22), _build_angular_filter(20)])[:, None]
_RADIAL_FILTERS = np.stack([_build_radial_filter(0.8, odd=False), _build_radial_filter(1.1, odd=True)])


@dataclass(frozen=True, eq=False)
class IrisCode:
    """The arrays are indexed by plane (two filters, real and imaginary), radial sample and angular sample."""

    bits: NDArray[np.bool_]
    mask: NDArray[np.bool_]
    strengths: FloatArray
    """Each response's magnitude relative to the mean of its row, or 0 if it is occluded. A strong bit seldom flips."""

    @cached_property
    def redundancy(self) -> float:
        """How many times fewer independent bits this code has than a sharp iris's, and at least 1.

        Blur, coarse texture and regular patterns correlate neighboring bits, which widens the non-mated distribution.
        """
        signs = ((2 * self.bits[:, 1::2, ::2].astype(np.float32) - 1) * self.mask[:, 1::2, ::2]).astype(np.float32)
        spectra = rfft2(signs, s=(RADIAL_SAMPLES, signs.shape[2]))  # Zero padding: the radial axis is not periodic.
        power = (np.abs(spectra) ** 2).reshape(2, -1).sum(axis=0, dtype=np.float64)  # Real plus imaginary planes.
        return max(1.0, float(np.mean(power**2) / (power.mean() ** 2 + 1e-9)) / _SHARP_CORRELATION_AREA)

    def mirror_columns(self) -> IrisCode:
        """Return the code of the mirrored iris. Reversing the angle conjugates the filter responses."""
        is_imaginary = np.array([False, False, True, True])[:, None, None]
        return IrisCode(self.bits[..., ::-1] ^ is_imaginary, self.mask[..., ::-1], self.strengths[..., ::-1])

    def pack_words(self, radial_shift: int = 0) -> NDArray[np.uint64]:
        """Pack `bits` and `mask` as one 64-bit word per angular sample, from `PACKED_RINGS` + `radial_shift`."""
        rings = (PACKED_RINGS + radial_shift).clip(0, RADIAL_SAMPLES - 1)
        planes = np.stack([self.bits[:, rings], self.mask[:, rings]]).reshape(2, 64, ANGULAR_SAMPLES)
        return np.packbits(np.ascontiguousarray(planes.transpose(0, 2, 1))).view(np.uint64).reshape(2, ANGULAR_SAMPLES)


def encode_strip(strip: Strip) -> IrisCode:
    valid = strip.valid.astype(np.float32)
    # Masked pixels are set to the local mean, so that the mask border causes no ringing.
    background = cv2.blur(strip.intensities * valid, _BACKGROUND_KERNEL) / (cv2.blur(valid, _BACKGROUND_KERNEL) + 1e-4)
    texture = (strip.intensities - background) * valid
    responses = np.fft.ifft(np.fft.fft(_RADIAL_FILTERS @ texture) * _ANGULAR_FILTERS)
    planes = np.concatenate([responses.real, responses.imag])
    magnitudes = np.abs(planes) * valid
    mean_magnitude = magnitudes.sum(axis=2, keepdims=True) / np.maximum(valid.sum(axis=1, keepdims=True), 1)
    mask = magnitudes > _FRAGILE_BIT_RATIO * mean_magnitude + 0.02
    return IrisCode(planes > 0, mask, (magnitudes / (mean_magnitude + 1e-3)).astype(np.float32))
