"""Calibration from a comparison score and pair quality to evidence: ln P(score | mated) / P(score | non-mated)."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from biogui.assets import RESOURCES

Values = NDArray[np.floating[Any]]

COHORT_QUANTILE = 0.75
"""Above the median, so that in a gallery from two sensors the level is that of the probe's sensor."""
_PRIOR_SUBJECT_COUNT = 3
"""The number of cohort scores at which the observed level has the same weight as the calibrated prior."""
_NORMALIZED_COUNT = 8
"""The number of leading subjects whose references get a cohort level of their own."""
_SUBGROUP_QUALITIES, _SUBGROUP_OFFSETS = (0.6, 0.9), (0.0, 0.07)
"""Good samples of similar people from one studio have a heavier non-mated tail than the calibrated one. The offset
was set above the most similar pair in the London set."""
_NEIGHBOR_RANK, _NEIGHBOR_EXCESS, _SUBGROUP_PRIOR_COUNT = 5, 0.06, 200
"""Among about a thousand people, the fifth best score lies this far above the worst calibrated cohort level."""


@dataclass(frozen=True)
class Calibration:
    """A table of evidence by pair quality and by the excess of a score over the cohort level.

    Some sensors and probes raise all non-mated scores. The cohort level estimates that offset from the probe's scores
    against other people. Without such scores, the most conservative calibrated level is used.
    """

    min_cohort_level: float
    """The lower bound of the cohort level, whatever the gallery's scores are."""
    max_cohort_level: float
    """The cohort level of the worst calibrated sensor or demographic group."""
    excesses: Values
    qualities: Values
    table: Values
    """Qualities x excesses. Both axes are evenly spaced."""

    def compute_evidence(self, scores: Values, qualities: Values, cohort_scores: Values | None = None) -> Values:
        """Return the evidence of single comparisons. `cohort_scores` are the probe's scores against other people."""
        low, high = self.estimate_cohort_range(cohort_scores)
        supporting_evidence = self._interpolate_table(scores - high, qualities)
        return np.maximum(supporting_evidence, 0) + np.minimum(self._interpolate_table(scores - low, qualities), 0)

    def estimate_cohort_range(self, cohort_scores: Values | None) -> tuple[float, float]:
        """Return the lower and upper estimates of the cohort level, given `cohort_scores`."""
        if cohort_scores is None or not len(cohort_scores):
            return self.min_cohort_level, self.max_cohort_level
        observed_level, observed_weight = (
            _compute_cohort_quantile(cohort_scores),
            len(cohort_scores) / (len(cohort_scores) + _PRIOR_SUBJECT_COUNT),
        )
        low, high = (
            observed_weight * observed_level + (1 - observed_weight) * prior
            for prior in (self.min_cohort_level, self.max_cohort_level)
        )
        return max(low, self.min_cohort_level), max(high, self.min_cohort_level)

    def compute_subject_evidence(
        self,
        scores: Values,
        qualities: Values,
        owners: NDArray[np.intp],
        subject_count: int,
        cohort: NDArray[np.intp] | None = None,
    ) -> Values:
        """Reduce `scores` (probes x references) to one evidence value per subject, or zero for one with no reference.

        The best comparison counts. Positive evidence is reduced by ln(comparison count), a Bonferroni correction.
        The cohort level is that of the subject indices in `cohort`, by default of everyone, without the leader.
        """
        best = np.full(subject_count, -np.inf)
        for probe_scores, probe_qualities in zip(scores, qualities, strict=True):
            max_scores, rows = find_best_rows(probe_scores, owners, subject_count)
            known = np.flatnonzero(max_scores > -np.inf)
            members = known if cohort is None else np.intersect1d(known, cohort)
            cohort_scores = max_scores[members[members != max_scores.argmax()]]
            best[known] = np.maximum(
                best[known], self.compute_evidence(max_scores[known], probe_qualities[rows[known]], cohort_scores)
            )
        comparison_counts = np.bincount(owners, minlength=subject_count) * len(scores)
        corrected = np.where(best > 0, np.maximum(0, best - np.log(np.maximum(comparison_counts, 1))), best)
        return np.where(comparison_counts > 0, corrected, 0)

    def compute_fused_evidence(
        self, scores: Values, qualities: Values, score_reference: Callable[[int], Values]
    ) -> Values:
        """Return the evidence for `scores`, which hold one fused score per subject and -inf for one with no reference.

        `score_reference(index)` returns the scores of that subject's references against other subjects. The cohort
        level of a leading subject is the mean of the probe's and the reference's.

        A cohort level says little about a few similar people within the gallery. So the evidence is also limited to
        what keeps the target if one subject is from the probe's own subgroup.
        """
        known = np.flatnonzero(scores > -np.inf)
        known_scores, known_qualities = scores[known], qualities[known]
        cohort_scores = np.delete(known_scores, known_scores.argmax())
        probe_level, normalized = self.estimate_cohort_range(cohort_scores)[1], known_scores.copy()
        for position in np.argpartition(-known_scores, min(_NORMALIZED_COUNT, len(known)) - 1)[:_NORMALIZED_COUNT]:
            normalized[position] -= (self.estimate_cohort_range(score_reference(known[position]))[1] - probe_level) / 2
        known_evidence = self.compute_evidence(normalized, known_qualities, cohort_scores)

        supported = np.flatnonzero(known_evidence > 0)
        excesses = known_scores[supported] - self._estimate_subgroup_levels(known_qualities[supported], cohort_scores)
        limit = self._interpolate_table(excesses, known_qualities[supported]) + np.log(len(known))
        known_evidence[supported] = np.minimum(known_evidence[supported], np.maximum(0, limit))
        evidence = np.zeros(len(scores))
        evidence[known] = known_evidence
        return evidence

    def _estimate_subgroup_levels(self, qualities: Values, cohort_scores: Values) -> Values:
        """Return the cohort level among the people most like the probe, for each of the pair `qualities`.

        A small gallery cannot show it, and the worst known case stands in. A large one shows it in its best scores.
        """
        prior = self.max_cohort_level + np.interp(qualities, _SUBGROUP_QUALITIES, _SUBGROUP_OFFSETS)
        if len(cohort_scores) < _NEIGHBOR_RANK:
            return prior
        observed = np.partition(cohort_scores, -_NEIGHBOR_RANK)[-_NEIGHBOR_RANK] - _NEIGHBOR_EXCESS
        weight = len(cohort_scores) / (len(cohort_scores) + _SUBGROUP_PRIOR_COUNT)
        return weight * max(observed, self.max_cohort_level) + (1 - weight) * prior

    def _interpolate_table(self, excesses: Values, qualities: Values) -> Values:
        row, row_fraction = _locate_in_grid(qualities, self.qualities)
        column, column_fraction = _locate_in_grid(excesses, self.excesses)
        cell, values, slopes = row * self.table.shape[1] + column, self.table.ravel(), np.diff(self.table.ravel())
        upper, lower = (
            values.take(index) + column_fraction * slopes.take(index) for index in (cell, cell + self.table.shape[1])
        )
        return upper + row_fraction * (lower - upper)


def find_best_rows(scores: Values, owners: NDArray[np.intp], subject_count: int) -> tuple[Values, NDArray[np.intp]]:
    """Return each subject's highest score, or -inf, and the index of its row."""
    max_scores, rows = np.full(subject_count, -np.inf), np.zeros(subject_count, np.intp)
    np.maximum.at(max_scores, owners, scores)
    best_indices = np.flatnonzero(scores == max_scores[owners])
    rows[owners[best_indices]] = best_indices
    return max_scores, rows


def _compute_cohort_quantile(scores: Values) -> float:
    """Return `np.quantile(scores, COHORT_QUANTILE)`, without its overhead, which a search would pay a dozen times."""
    index, fraction = divmod(COHORT_QUANTILE * (len(scores) - 1), 1)
    upper_scores = np.partition(scores, int(index))[int(index) :]
    return float(upper_scores[0] + (fraction and fraction * (upper_scores[1:].min() - upper_scores[0])))


def _locate_in_grid(values: Values, knots: Values) -> tuple[NDArray[np.intp], Values]:
    position = np.clip((values - knots[0]) / (knots[1] - knots[0]), 0, len(knots) - 1 - 1e-4)
    index = position.astype(np.intp)
    return index, position - index


@cache
def load_calibration(matcher: str) -> Calibration:
    return parse_calibration(json.loads((RESOURCES / "calibration" / f"{matcher}.json").read_text(encoding="utf-8")))


def parse_calibration(stored: dict[str, Any]) -> Calibration:
    """Build a calibration from the contents of its JSON file."""
    table = np.array(stored["table"])
    min_excess, max_excess = stored["excess_range"]
    excesses, qualities = np.linspace(min_excess, max_excess, table.shape[1]), np.linspace(0, 1, len(table))
    return Calibration(stored["lowest_crowd"], stored["highest_crowd"], excesses, qualities, table)
