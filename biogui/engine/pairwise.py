"""Comparison of a few samples of one trait with each other, without the gallery."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from biogui.engine.profiles import DEFAULT_PROFILE
from biogui.engine.scoring import compute_pair_quality
from biogui.fusion.evidence import Values, load_calibration
from biogui.fusion.verdict import SUPPORT_EVIDENCE
from biogui.imports import import_recognition_modules
from biogui.matchers import MatcherSpec, ReferenceSet
from biogui.traits import TRAITS, Sample
from biogui.traits.quality import GOOD_QUALITY

_REFERENCES_PER_INSTANCE = 4
_MIN_REFERENCE_COUNT = 12
_DISTINCT_EVIDENCE = -4.0
"""The evidence that separates two groups, times the most that one person can have.

Exceeding a higher limit takes more pairs that all mismatch, so each of them may be weaker.
"""


@dataclass(frozen=True)
class References:
    """The templates of `spec` to compare with, and each one's quality and side."""

    spec: MatcherSpec
    templates: ReferenceSet
    qualities: NDArray[Any]
    sides: NDArray[Any]

    @classmethod
    def from_samples(cls, samples: Sequence[Sample]) -> Self:
        spec = DEFAULT_PROFILE.list_matchers(samples[0].trait)[0]
        templates = np.array([spec.load_matcher().create_template(sample) for sample in samples])
        qualities, sides = [sample.quality.score for sample in samples], [sample.side for sample in samples]
        subject_indices = np.zeros(len(samples), np.intp)  # Matching several subjects would discount an iris score.
        return cls(spec, ReferenceSet(templates, subject_indices), np.array(qualities), np.array(sides))

    def compute_evidence(self, probe: Sample) -> Values:
        """Return the evidence of `probe` for each reference. Without a cohort, it errs towards zero."""
        scores = self.spec.load_matcher().compare_probe(probe, self.templates)
        qualities = compute_pair_quality(probe, self.qualities, self.sides)
        return load_calibration(self.spec.name).compute_evidence(scores, qualities)


class SampleGroups:
    """The connected components of matching samples. Each group is presumably one face, eye, ear or finger."""

    def __init__(self, new: Sequence[Sample], stored: Sequence[Sample] = ()) -> None:
        """Group the `new` samples, at least one, with the best of the `stored` ones of the same trait."""
        self.trait = TRAITS[new[0].trait]
        reference_count = max(_MIN_REFERENCE_COUNT, _REFERENCES_PER_INSTANCE * self.trait.instance_count)
        stored = _sort_by_quality(stored)[:reference_count]
        self._samples = [*stored, *_sort_by_quality(new)]
        self._evidence = _compute_evidence_matrix(self._samples, len(stored) + reference_count)
        links = self._evidence >= SUPPORT_EVIDENCE
        self._labels = _label_components(links)
        self.groups: list[int] = list(dict.fromkeys(self._labels.tolist()))
        """The labels: first those with stored samples, then by quality."""
        self.stored_groups = set(self._labels[: len(stored)].tolist())
        self.best_new_samples: dict[int, Sample] = {}
        """The best new sample of each group that has any."""
        for label, sample in zip(self._labels[len(stored) :].tolist(), self._samples[len(stored) :], strict=True):
            self.best_new_samples.setdefault(label, sample)

    def get_evidence_between(self, first: int, second: int) -> Values:
        """Return the evidence of each pair of samples from the two groups that was compared."""
        evidence = self._evidence[np.ix_(self._labels == first, self._labels == second)]
        compared = evidence[~np.isnan(evidence)]
        return compared if compared.size else np.zeros(1)

    @property
    def instance_limit(self) -> int:
        """The number of distinct groups that one person can have. `instance_count` is that of each side."""
        return self.trait.instance_count * (2 if any(sample.side for sample in self._samples) else 1)

    @property
    def has_every_instance(self) -> bool:
        """Whether the trait has several instances, such as two irises, and the samples show them all."""
        return 1 < self.trait.instance_count <= len(self.find_distinct_groups())

    def find_distinct_groups(self) -> list[int]:
        """Return a large set of groups of which every two mismatch. It is greedy, since a maximum clique is NP-hard."""
        threshold = _DISTINCT_EVIDENCE / self.instance_limit
        good_sides = [set[str]() for _group in self.groups]
        for label, sample in zip(self._labels.tolist(), self._samples, strict=True):
            if sample.quality.score >= GOOD_QUALITY:
                good_sides[self.groups.index(label)].add(sample.side)
        differs = np.eye(len(self.groups), dtype=bool)
        for row, column in zip(*np.tril_indices(len(self.groups), -1), strict=True):
            evidence = self.get_evidence_between(self.groups[row], self.groups[column])
            # Between good samples of one side, any negative evidence counts.
            is_clear = evidence.min() <= threshold or bool(good_sides[row] & good_sides[column])
            differs[row, column] = differs[column, row] = is_clear and evidence.max() < 0
        kept = list(range(len(self.groups)))
        while (degrees := differs[np.ix_(kept, kept)].sum(axis=1)).min() < len(kept):
            kept.pop(int(degrees.argmin()))
        return [self.groups[index] for index in kept]


def _compute_evidence_matrix(samples: list[Sample], reference_count: int) -> NDArray[np.float64]:
    """Return a symmetric matrix. Only pairs with one of the first `reference_count` samples are compared; else NaN."""
    evidence = np.full((len(samples), len(samples)), np.nan)
    if len(samples) > 1:
        references = References.from_samples(samples[: min(reference_count, len(samples) - 1)])
        for row, sample in enumerate(samples[1:], 1):
            values = references.compute_evidence(sample)[:row]
            evidence[row, : len(values)] = evidence[: len(values), row] = values
    return evidence


def _label_components(links: NDArray[np.bool_]) -> NDArray[np.int32]:
    import_recognition_modules()
    from scipy.sparse.csgraph import connected_components  # Late, since commands that match nothing do not need it.

    return connected_components(links, directed=False)[1]


def _sort_by_quality(samples: Sequence[Sample]) -> list[Sample]:
    return sorted(samples, key=lambda sample: -sample.quality.score)
