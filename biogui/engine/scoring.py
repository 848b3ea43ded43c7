"""Comparison scores and evidence of one trait's probes against every enrolled person."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from biogui.engine.identification import SHORTLIST_DEPTH
from biogui.engine.index import IndexSnapshot
from biogui.fusion.evidence import Values, find_best_rows, load_calibration
from biogui.matchers import MatcherSpec
from biogui.matchers.sample_fusion import FusingMatcher, discount_poor_pairs
from biogui.traits import Sample

CROSS_SIDE_QUALITY_FACTOR = 0.4
"""Scales the quality of a left-to-right comparison, since a person's two ears are similar but not identical."""


@dataclass(frozen=True)
class SubjectScores:
    """Arrays by subject index. The score is -inf, and the evidence zero, for a subject who was not compared."""

    score: Values
    evidence: Values
    probe: NDArray[np.intp]
    sample: NDArray[np.int64]
    """The id of the reference sample that gave the score. `probe` is the index of the probe."""
    quality: Values
    """The pair quality of that comparison."""
    has_reference: NDArray[np.bool_]
    """True also for a subject who was searched but not shortlisted. It may be longer than the other arrays."""

    def has_subject(self, subject_index: int) -> bool:
        return subject_index < len(self.score) and self.score[subject_index] > -np.inf

    def select_subjects(self, subject_indices: NDArray[np.intp]) -> SubjectScores:
        """Return these scores as if only the subjects at `subject_indices` had been compared."""
        score, evidence = np.full(len(self.score), -np.inf), np.zeros(len(self.score))
        selected = subject_indices[subject_indices < len(score)]
        score[selected], evidence[selected] = self.score[selected], self.evidence[selected]
        return replace(self, score=score, evidence=evidence)

    def replace_evidence(self, other: SubjectScores) -> SubjectScores:
        """Return these scores with the evidence and quality of `other`. A subject that it lacks is left out."""
        scores = self.select_subjects(np.flatnonzero(other.score > -np.inf))
        compared, quality = np.flatnonzero(scores.score > -np.inf), np.zeros(len(scores.score))
        scores.evidence[compared], quality[compared] = other.evidence[compared], other.quality[compared]
        return replace(scores, quality=quality)


def select_candidates(values: Values, count: int = SHORTLIST_DEPTH) -> list[int]:
    """Return the indices of the `count` highest finite `values`, unordered."""
    candidate_count = min(count, len(values))
    best = np.argpartition(-values, candidate_count - 1)[:candidate_count]
    return best[values[best] > -np.inf].tolist()


def compute_pair_quality(probe: Sample, qualities: NDArray[Any], sides: NDArray[Any]) -> Values:
    """Return the minimum of the probe's quality and `qualities`, scaled down where `sides` differ from its side."""
    quality = np.minimum(probe.quality.score, qualities)
    return quality * np.where(sides == probe.side, 1.0, CROSS_SIDE_QUALITY_FACTOR) if probe.side else quality


def score_people(
    spec: MatcherSpec, probes: Sequence[Sample], snapshot: IndexSnapshot, cohort: NDArray[np.intp] | None = None
) -> SubjectScores:
    """Return each subject's best comparison with `probes`, or their fused one if the matcher fuses samples.

    The evidence is zero for a matcher without a calibration of its own. Its cohort level comes from the subject
    indices in `cohort`, by default from everyone.
    """
    matcher, rows = spec.load_matcher(), snapshot.rows
    owners = snapshot.references.subject_indices
    score_matrix = np.array([matcher.compare_probe(probe, snapshot.references) for probe in probes], np.float64)
    subject_count = int(owners.max()) + 1
    score, best_row = find_best_rows(score_matrix.max(axis=0), owners, subject_count)
    best_probe = score_matrix[:, best_row].argmax(axis=0)
    qualities = np.array([compute_pair_quality(probe, rows["quality"], rows["side"]) for probe in probes])

    evidence: Values = np.zeros(subject_count)
    pair_qualities = qualities[best_probe, best_row]
    if isinstance(matcher, FusingMatcher):
        fused = matcher.fuse_references(snapshot.references, rows["quality"])
        score = fused.score_probes(matcher.fuse_probes(probes))
        better_qualities = np.maximum(rows["quality"][best_row], max(probe.quality.score for probe in probes))
        evidence = load_calibration(spec.name).compute_fused_evidence(
            discount_poor_pairs(score, better_qualities), pair_qualities, fused.score_reference
        )
    elif calibration := spec.load_calibration():
        evidence = calibration.compute_subject_evidence(score_matrix, qualities, owners, subject_count, cohort)
    return SubjectScores(score, evidence, best_probe, rows["sample"][best_row], pair_qualities, score > -np.inf)
