"""Feature-level fusion of one subject's references, and of one attempt's probes, by averaging unit vectors."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from biogui.jit import compile_kernel
from biogui.matchers.base import ReferenceSet, Template
from biogui.matchers.vectors import SCALE_BYTES, VectorMatcher, Vectors, get_scales
from biogui.traits import Sample

_MIN_WEIGHT = 0.05
_MIN_MEAN_LENGTH = 0.85
"""A mean of references is scaled to unit length, but by no more than three photographs from different days need.
More scaling would raise non-mated scores above those that the calibration measured."""
_MAX_COHORT_SIZE = 2000
_POOR_QUALITIES, _POOR_PAIR_OFFSETS = (0.05, 0.15, 0.3), (0.2, 0.1, 0.0)
"""The rise of SFace's non-mated tail when both samples have at most these qualities, on the even-numbered subjects."""


@dataclass(frozen=True)
class FusedReferences:
    vectors: Vectors
    """One row per subject index, and zeros for a subject with no reference."""
    subject_indices: NDArray[np.intp]
    """The subjects that have a reference."""

    def score_probes(self, probe_vector: Vectors) -> NDArray[np.float64]:
        """Return the score of each subject index, and -inf for a subject with no reference."""
        scores = np.full(len(self.vectors), -np.inf)
        scores[self.subject_indices] = (self.vectors @ probe_vector)[self.subject_indices]
        return scores

    def score_reference(self, subject_index: int) -> Vectors:
        """Return the scores of one subject against the others, of whom about `_MAX_COHORT_SIZE` are sampled evenly."""
        cohort, cohort_vectors = self._cohort
        return (cohort_vectors @ self.vectors[subject_index])[cohort != subject_index]

    @cached_property
    def _cohort(self) -> tuple[NDArray[np.intp], Vectors]:
        cohort = self.subject_indices[:: 1 + len(self.subject_indices) // _MAX_COHORT_SIZE]
        return cohort, self.vectors[cohort]


class FusingMatcher(VectorMatcher):
    """A matcher whose vectors of one subject can be averaged. Samples are weighted by their quality."""

    def __init__(self) -> None:
        super().__init__()
        self._fused: WeakKeyDictionary[ReferenceSet, FusedReferences] = WeakKeyDictionary()

    def fuse_references(self, references: ReferenceSet, qualities: NDArray[Any]) -> FusedReferences:
        """Return one vector per subject, given the quality of each row of `references`."""
        if (fused := self._fused.get(references)) is None:
            subject_indices = np.ascontiguousarray(references.subject_indices)
            means = _average_templates(references.templates, subject_indices, qualities)
            means /= np.maximum(np.sqrt(np.vecdot(means, means)), _MIN_MEAN_LENGTH)[:, None]
            fused = self._fused[references] = FusedReferences(means, np.flatnonzero(np.bincount(subject_indices)))
        return fused

    def fuse_probes(self, probes: Sequence[Sample]) -> Vectors:
        """Return the mean vector of `probes`. It is not rescaled, so more frames cannot raise a non-mated score."""
        templates = np.array([self.create_template(probe) for probe in probes])
        qualities = np.array([probe.quality.score for probe in probes])
        return _average_templates(templates, np.zeros(len(probes), np.intp), qualities)[0]


def discount_poor_pairs(scores: NDArray[Any], better_qualities: NDArray[Any]) -> NDArray[np.float64]:
    """Lower `scores` where even the better sample of the pair is poor: blur and darkness make faces look alike."""
    return scores - np.interp(better_qualities, _POOR_QUALITIES, _POOR_PAIR_OFFSETS)


def _average_templates(templates: Template, subject_indices: NDArray[np.intp], qualities: NDArray[Any]) -> Vectors:
    """Return the mean of the unit vectors in `templates` for each subject index, weighted by `qualities`."""
    weights = np.maximum(qualities, _MIN_WEIGHT).astype(np.float32)
    totals = np.bincount(subject_indices, weights)
    factors = (get_scales(templates) * weights / totals[subject_indices]).astype(np.float32)
    means = np.zeros((len(totals), templates.shape[1] - SCALE_BYTES), np.float32)
    _accumulate_levels(templates.view(np.int8), subject_indices, factors, means)
    return means


@compile_kernel()
def _accumulate_levels(
    templates: NDArray[np.int8], subject_indices: NDArray[np.intp], factors: Vectors, sums: Vectors
) -> None:
    """Add each of `templates`, times its entry in `factors`, to its subject's row of `sums`."""
    for row in range(templates.shape[0]):
        factor, subject_index = factors[row], np.uintp(subject_indices[row])
        for index in range(sums.shape[1]):
            sums[subject_index, index] += factor * np.float32(templates[row, index])
