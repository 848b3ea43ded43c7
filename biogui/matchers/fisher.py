"""Fisherimages: PCA followed by LDA, fitted on the gallery's crops."""

import threading
from dataclasses import dataclass
from weakref import WeakKeyDictionary

import cv2
import numpy as np
from numpy.typing import NDArray

from biogui.formats.images import Image, to_gray
from biogui.matchers.base import Matcher, ReferenceSet, Template
from biogui.matchers.vectors import Vectors, normalize_vectors
from biogui.matchers.whitening import build_elliptical_window
from biogui.messages import _
from biogui.traits import Sample
from biogui.traits.alignment import NO_PERTURBATION, Perturbation, resample_crop

# Chosen by rank-1 rate on the even-numbered subjects.
_WINDOWS = {"face": ((40, 32), 26), "ear": ((44, 32), 34)}
_COMPONENTS = 200
_RIDGE = 0.15
"""The regularization, relative to the mean within-class variance. LDA is unstable without it on few images per class.
"""
_ILLUMINATION_SIGMA = 2.2
_MIN_DIMENSIONS = 40
"""LDA yields one dimension fewer than the class count. Small galleries keep this many, so that cosines stay
continuous.
"""
_PERTURBATIONS: tuple[Perturbation, ...] = (
    NO_PERTURBATION,
    *(
        perturbation
        for step_direction in (1, -1, 1j, -1j)
        for perturbation in ((0.025 * step_direction, 0j), (0j, 0.06 * step_direction), (0j, 0.12 * step_direction))
    ),
)
_AUGMENTATIONS = np.array(
    [[0, 0, 0, 0], [1, 0, 1, 0], [-1, 0, 0, 1], [0, 1, -1, 0], [0, -1, 0, -1], [1, 1, -1, 1], [-1, -1, 1, -1]]
)
"""The shifts, stretches and rotations applied to each reference, so that one image per subject suffices for LDA."""
_AUGMENTATION_STEPS = (0.5, 0.5, 0.12, 0.04)


@dataclass(frozen=True)
class _FisherModel:
    mean: Vectors
    fisherimages: Vectors
    projected: Vectors


class FisherMatcher(Matcher):
    """A template is a small illumination-normalized image. Each model is cached for the lifetime of its
    `ReferenceSet`.
    """

    version = "1"

    def __init__(self, trait: str) -> None:
        self._shape, self._trait_height = _WINDOWS[trait]
        self._window = build_elliptical_window(*self._shape).ravel()
        self._models: WeakKeyDictionary[ReferenceSet, _FisherModel] = WeakKeyDictionary()
        self._training_lock = threading.Lock()

    def create_template(self, sample: Sample) -> Template:
        return self._normalize_images(sample, (NO_PERTURBATION,))[0]

    def compare_probe(self, probe: Sample, references: ReferenceSet) -> NDArray[np.float32]:
        probes = normalize_vectors(self.project_probe(probe, references))
        return (probes @ self.get_model(references).projected.T).max(axis=0)

    def project_probe(self, probe: Sample, references: ReferenceSet) -> Vectors:
        """Return the Fisher projection of `probe` under each alignment perturbation."""
        return self.project_images(self._normalize_images(probe, _PERTURBATIONS), references)

    def project_images(self, images: Template, references: ReferenceSet) -> Vectors:
        model = self.get_model(references)
        return (self._vectorize_images(images) - model.mean) @ model.fisherimages.T

    def explain_comparison(self, probe: Sample, reference: Sample, references: ReferenceSet) -> dict[str, Image]:
        images = {
            _("Probe, evened"): self.create_template(probe),
            _("Enrolled, evened"): self.create_template(reference),
        }
        for index, direction in enumerate(self.get_model(references).fisherimages[:3], 1):
            images[_("Fisherimage {number}").format(number=index)] = (
                128 + 127 * direction / (np.abs(direction).max() + 1e-9)
            ).astype(np.uint8)
        return {name: cv2.resize(image.reshape(self._shape), None, fx=4, fy=4) for name, image in images.items()}

    def get_model(self, references: ReferenceSet) -> _FisherModel:
        with self._training_lock:
            if references not in self._models:
                self._models[references] = self._train_model(references)
            return self._models[references]

    def _normalize_images(self, sample: Sample, perturbations: tuple[Perturbation, ...]) -> Template:
        height, width = self._shape
        normalized = []
        for view in resample_crop(
            to_gray(sample.pixels), (2 * height, 2 * width), 2 * self._trait_height, perturbations
        ):
            small = np.log(cv2.resize(view.astype(np.float32), (width, height), interpolation=cv2.INTER_AREA) + 8)
            detail = small - cv2.GaussianBlur(small, (0, 0), _ILLUMINATION_SIGMA)
            contrast = cv2.GaussianBlur(np.abs(detail), (0, 0), _ILLUMINATION_SIGMA)
            normalized.append(128 + 127 * np.tanh(detail / (2 * contrast + 0.3 * contrast.mean() + 1e-4)))
        return np.array(normalized).reshape(len(perturbations), -1).astype(np.uint8)

    def _vectorize_images(self, images: Template) -> Vectors:
        return (images.astype(np.float32) - 128) * self._window

    def _augment_templates(self, templates: Template) -> Vectors:
        """Return `templates` x augmentations x pixels."""
        height, width = self._shape
        y, x = np.mgrid[:height, :width].astype(np.float32)
        horizontal, vertical = x - (width - 1) / 2, y - (height - 1) / 2
        maps = [
            (x + dx + stretch * horizontal - tilt * vertical, y + dy + tilt * horizontal)
            for dx, dy, stretch, tilt in _AUGMENTATIONS * _AUGMENTATION_STEPS
        ]
        map_x, map_y = (np.vstack(axis).astype(np.float32) for axis in zip(*maps, strict=True))
        warped = [
            cv2.remap(template.reshape(self._shape), map_x, map_y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
            for template in templates
        ]
        return self._vectorize_images(np.reshape(warped, (len(templates), len(_AUGMENTATIONS), -1)))

    def _train_model(self, references: ReferenceSet) -> _FisherModel:
        augmented = self._augment_templates(references.templates)
        class_indices, counts = np.unique(references.subject_indices, return_inverse=True, return_counts=True)[1:]
        # Shrink the mean toward zero, or centering a one-subject gallery would cancel its only image.
        mean = augmented.mean(axis=(0, 1)) * np.float32(len(counts) / (len(counts) + 2))
        centered = (augmented - mean).reshape(-1, augmented.shape[2])
        principal = _compute_principal_axes(centered)
        points = (centered @ principal).reshape(len(augmented), len(_AUGMENTATIONS), -1)

        centers = np.zeros((len(counts), points.shape[2]), np.float32)
        np.add.at(centers, class_indices, points.mean(axis=1) / counts[class_indices, None])
        within = (points - centers[class_indices, None]).reshape(-1, points.shape[2])
        variances, axes = np.linalg.eigh(within.T @ within)
        whiten = axes / np.sqrt(variances.clip(0) + _RIDGE * variances.mean() + 1e-6)
        between = centers @ whiten
        discriminants = np.linalg.eigh(between.T @ between)[1][:, ::-1][:, : max(len(counts) - 1, _MIN_DIMENSIONS)]
        projection = whiten @ discriminants
        return _FisherModel(mean, (principal @ projection).T, normalize_vectors(points[:, 0] @ projection))


def _compute_principal_axes(centered: Vectors) -> Vectors:
    """Return a basis of the leading principal subspace of `centered` by subspace iteration. LDA needs only the span."""
    count = min(_COMPONENTS, len(centered))
    basis = centered.T @ np.random.default_rng(0).standard_normal((len(centered), count), np.float32)
    return np.linalg.qr(centered.T @ (centered @ np.linalg.qr(basis)[0]))[0]
