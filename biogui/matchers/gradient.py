"""A matcher for aligned crops that uses whitened HOG features. It needs no downloaded model."""

import cv2
import numpy as np
from numpy.typing import NDArray

from biogui.formats.images import Image, to_gray
from biogui.matchers.base import ReferenceSet, ShortlistingMatcher, Template
from biogui.matchers.binary_codes import BinaryCodes, build_queries
from biogui.matchers.vectors import VectorMatcher, Vectors, get_levels
from biogui.matchers.whitening import load_whitening
from biogui.messages import _
from biogui.traits import Sample
from biogui.traits.alignment import NO_PERTURBATION, Perturbation, find_uniform_regions, resample_crop
from biogui.traits.face import ImageExtent
from biogui.traits.hog import compute_hog

CELL_SIZE = 8
_ORIENTATION_BINS = 18
WINDOWS = {"face": ((112, 96), 100), "ear": ((112, 80), 104)}
"""By trait: the compared window's shape, and the trait's height in it, in pixels."""
_PERTURBATIONS: tuple[Perturbation, ...] = (
    NO_PERTURBATION,
    *((0.03 * direction, 0j) for direction in (1, -1, 1j, -1j)),
    (0j, 0.05j),
    (0j, -0.05j),
)
"""The probe alignments that are tried. Their magnitude is about the detector's alignment error."""
_QUERY_LENGTH = 1024
"""The number of a probe's largest components whose signs are compared with a code."""


def extract_windows(
    trait: str, pixels: Image, perturbations: tuple[Perturbation, ...] = (NO_PERTURBATION,)
) -> list[Image]:
    return resample_crop(to_gray(pixels), *WINDOWS[trait], perturbations)


def compute_gradient_features(window: Image) -> Vectors:
    return compute_hog(window, CELL_SIZE, _ORIENTATION_BINS)


def measure_cell_visibility(window: Image) -> Vectors:
    """Return the fraction of each cell of `window` that no uniform occluder covers."""
    uniform = find_uniform_regions(cv2.pyrDown(window).astype(np.float32)).astype(np.float32)
    occluded: Image = cv2.resize(uniform, None, fx=2 / CELL_SIZE, fy=2 / CELL_SIZE, interpolation=cv2.INTER_AREA)
    return 1 - occluded[..., None]


def measure_sample_visibility(sample: Sample, window: Image) -> Vectors:
    """As `measure_cell_visibility`, and zero for cells outside the source image, where edge pixels are repeated."""
    visibility = measure_cell_visibility(window)
    if isinstance(sample.geometry, ImageExtent):
        mask = extract_windows(sample.trait, sample.geometry.blank_outside(np.full_like(sample.pixels, 255)))[0]
        visibility *= cv2.resize(mask, visibility.shape[1::-1], interpolation=cv2.INTER_AREA)[..., None] / 255
    return visibility


class GradientMatcher(VectorMatcher, ShortlistingMatcher):
    code_version = "1"

    def __init__(self, trait: str) -> None:
        super().__init__()
        self._whitening = load_whitening(trait, "gradient")
        self.version = f"1-{self._whitening.version}"

    def compute_vectors(self, sample: Sample) -> Vectors:
        candidates = extract_windows(sample.trait, sample.pixels, _PERTURBATIONS)
        return self._whitening(
            np.array([compute_gradient_features(window) for window in candidates]),
            measure_sample_visibility(sample, candidates[0]),
        )

    def create_code(self, template: Template) -> NDArray[np.uint8]:
        return np.packbits(get_levels(template) > 0)

    def search_codes(self, probe: Sample, codes: BinaryCodes) -> NDArray[np.float32]:
        levels = get_levels(self.get_packed_vectors(probe)).astype(np.float32)
        return codes.measure_agreements(build_queries(levels, _QUERY_LENGTH))

    def explain_comparison(self, probe: Sample, reference: Sample, references: ReferenceSet) -> dict[str, Image]:
        probe_window, reference_window = (
            extract_windows(sample.trait, sample.pixels)[0] for sample in (probe, reference)
        )
        first, second = (GradientMatcher.compute_vectors(self, sample)[0] for sample in (probe, reference))
        agreement = (
            (first * second).reshape(len(probe_window) // CELL_SIZE, probe_window.shape[1] // CELL_SIZE, -1).sum(axis=2)
        )
        levels = cv2.resize(agreement * agreement.size * 200, probe_window.shape[::-1]).clip(0, 255).astype(np.uint8)
        heat = cv2.addWeighted(
            cv2.applyColorMap(levels, cv2.COLORMAP_VIRIDIS), 0.7, cv2.merge([probe_window] * 3), 0.3, 0
        )
        return {
            _("Probe, aligned"): probe_window,
            _("Enrolled, aligned"): reference_window,
            _("Where the gradients agree"): heat,
        }
