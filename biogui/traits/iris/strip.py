"""Daugman's rubber sheet model: the iris unwrapped to polar coordinates, with a validity mask."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from biogui.formats.images import Image
from biogui.traits.iris.geometry import FloatArray, IrisGeometry
from biogui.traits.iris.segmentation import complete_geometry
from biogui.traits.sample import Sample

RADIAL_SAMPLES, ANGULAR_SAMPLES = 32, 256
# From the pupil (0) toward the limbus (1). The outer rim has little texture and many eyelashes.
_RADIAL_POSITIONS = np.linspace(0.02, 0.88, 2 * RADIAL_SAMPLES, dtype=np.float32)[:, None]


@dataclass(frozen=True, eq=False)
class Strip:
    """An unwrapped iris. Row 0 is next to the pupil."""

    intensities: FloatArray
    valid: NDArray[np.bool_]

    def measure_intensity(self) -> float:
        """Return the median gray level of the valid pixels."""
        return float(np.median(self.intensities[self.valid]))

    def measure_texture(self, fine_sigma: float = 0.8, coarse_sigma: float = 5) -> float:
        """Return the median band-pass magnitude of the valid pixels between the two sigmas, in gray levels."""
        fine, coarse = (cv2.GaussianBlur(self.intensities, (0, 0), sigma) for sigma in (fine_sigma, coarse_sigma))
        return float(np.median(np.abs(fine - coarse)[self.valid]))


def select_iris_channel(image: Image) -> Image:
    """Return the red channel of a color `image`, in which melanin absorbs least and a dark iris has most texture."""
    return image if image.ndim == 2 else cv2.extractChannel(image, 2)


def unwrap_sample(sample: Sample) -> Strip:
    gray = select_iris_channel(sample.pixels)
    return unwrap_iris(gray, complete_geometry(gray, sample.get_geometry(IrisGeometry)))


def unwrap_iris(gray: Image, geometry: IrisGeometry) -> Strip:
    """Unwrap `gray` between the contours of `geometry`, which must have a mask."""
    assert geometry.mask is not None
    inner, outer = (contour.sample_points(2 * ANGULAR_SAMPLES) for contour in (geometry.pupil, geometry.limbus))
    x, y = (inner[:, axis].copy() + _RADIAL_POSITIONS * (outer[:, axis] - inner[:, axis]) for axis in (0, 1))
    oversampled = cv2.remap(gray, x, y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE).astype(np.float32)
    intensities = cv2.resize(oversampled, (ANGULAR_SAMPLES, RADIAL_SAMPLES), interpolation=cv2.INTER_AREA)
    valid = cv2.remap(geometry.mask, x[1::2, ::2], y[1::2, ::2], cv2.INTER_NEAREST) > 0
    if valid.any():
        valid &= ~_find_outliers(intensities, valid)
    return Strip(intensities, valid)


def _find_outliers(intensities: FloatArray, valid: NDArray[np.bool_]) -> NDArray[np.bool_]:
    """Return a mask of the pixels far brighter or darker than their row's median: reflections and eyelashes."""
    ordered = np.sort(np.where(valid, intensities, np.inf), axis=1)
    counts = valid.sum(axis=1)
    ring_medians = np.where(counts > 0, ordered[np.arange(RADIAL_SAMPLES), counts // 2], intensities.mean())[:, None]
    excess = intensities - ring_medians
    sigma = 1.48 * float(np.median(np.abs(excess[valid])))
    # Lower thresholds mask more crypts than eyelashes, which lowers accuracy.
    outliers = np.abs(excess) > np.maximum(3 * sigma, 0.45 * ring_medians)
    glare = excess > np.minimum(np.maximum(5 * sigma, 0.7 * ring_medians), 0.8 * (255 - ring_medians) + sigma)
    return outliers | cv2.dilate(glare.view(np.uint8), np.ones((3, 3), np.uint8)).view(bool)
