"""Mated and non-mated scores with their subjects, and the error rates that depend on a threshold."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
from scipy.special import expit, logit

from biogui.evaluation import metrics
from biogui.evaluation.bootstrap import (
    Estimate,
    Indices,
    SubjectBootstrap,
    add_gallery_variance,
    smooth_fraction,
    to_log_odds,
)
from biogui.formats.comparisons import FAILED
from biogui.fusion.votes import Floats

_GRID_SIZE = 64
_INTEGER_SAMPLE_SIZE = 1000
_BIN_COUNT = 60


@dataclass(frozen=True, eq=False)
class ScoreSet:
    """One score per attempt, or a matrix of cross-comparisons in which NaN marks a pair that does not count."""

    scores: Floats
    subjects: Indices
    """For a matrix: the subjects of the rows, followed by the subjects of the columns."""
    top_impostors: Indices | None = None
    """For non-mated searches: the reference subject that gave each score."""
    gallery_size: int = 0

    @cached_property
    def sorted_scores(self) -> Floats:
        scores = self.scores[~np.isnan(self.scores)]
        scores.sort()
        return scores

    @cached_property
    def _comparison_counts(self) -> Indices:
        return _count_by_row_and_column(~np.isnan(self.scores))

    def __len__(self) -> int:
        return len(self.sorted_scores)

    def drop_failures(self) -> Self:
        if not len(self) or self.sorted_scores[0] != FAILED:
            return self
        is_failed = self.scores == FAILED
        if self.scores.ndim == 1:
            return type(self)(self.scores[~is_failed], self.subjects[~is_failed])
        return type(self)(np.where(is_failed, np.nan, self.scores), self.subjects)

    def estimate_accept_rate(self, threshold: float, bootstrap: SubjectBootstrap, prior_scale: float) -> Estimate:
        is_accepted = self.scores > threshold
        if self.scores.ndim == 1:
            estimate = bootstrap.resample_mean(is_accepted, self.subjects, prior_scale)
            if self.top_impostors is None:
                return estimate
            return add_gallery_variance(
                estimate, is_accepted.astype(np.float64), self.subjects, self.top_impostors, self.gallery_size
            )
        hits = _count_by_row_and_column(is_accepted)
        return bootstrap.resample_pair_fraction(hits, self._comparison_counts, self.subjects)

    def compute_log_odds(self, thresholds: Floats | float) -> Floats:
        """Return the smoothed log odds of acceptance at `thresholds`."""
        counts = metrics.count_above(self.sorted_scores, thresholds).astype(np.float64)
        return logit(smooth_fraction(counts, len(self)))


class OperatingCurve(NamedTuple):
    """Sampled at `metrics.CURVE_RATES`. NaN where there are too few non-mated scores."""

    accept_rates: Floats
    thresholds: Floats


class ScoreHistograms(NamedTuple):
    edges: Floats
    genuine: Floats
    impostor: Floats
    """`genuine` and `impostor` hold the fraction of their comparisons in each bin."""


@dataclass(frozen=True, eq=False)
class Trials:
    """The scores of one system in one fold.

    Each bootstrap replicate finds its own threshold, so both sides contribute to an interval. The mated scores are
    reweighted exactly. The far more numerous non-mated scores are reweighted at the operating threshold only, and
    their curve is shifted by that deviation in log odds.
    """

    mated: ScoreSet
    non_mated: ScoreSet
    bootstrap: SubjectBootstrap
    prior_scale: float = 1

    @property
    def is_measurable(self) -> bool:
        return bool(len(self.mated) and len(self.non_mated))

    @cached_property
    def eer(self) -> metrics.EqualErrorRate:
        return metrics.compute_eer(self.mated.sorted_scores, self.non_mated.sorted_scores)

    def drop_failures(self) -> Self:
        """Return the trials without failed comparisons, or `self` if there are none."""
        mated, non_mated = self.mated.drop_failures(), self.non_mated.drop_failures()
        if mated is self.mated and non_mated is self.non_mated:
            return self
        return type(self)(mated, non_mated, self.bootstrap, self.prior_scale)

    def find_threshold(self, target_rate: float) -> float | None:
        """Return the threshold for a false positive rate of `target_rate`, or None if it cannot be measured."""
        threshold = float(metrics.find_thresholds(self.non_mated.sorted_scores, target_rate))
        return None if np.isnan(threshold) else threshold

    def estimate_errors(self, threshold: float) -> tuple[Estimate, Estimate]:
        """Return the false positive and false negative rates at a fixed `threshold`."""
        non_mated, mated = (self._estimate_rate(scores, threshold) for scores in (self.non_mated, self.mated))
        return non_mated, mated.compute_complement()

    def estimate_miss_rate(self, target_rate: float, threshold: float) -> Estimate:
        """Return the false negative rate at the `threshold` that `find_threshold(target_rate)` returned."""
        shifts = self._compute_shifts(threshold)
        knots = np.linspace(shifts.min(), shifts.max(), _GRID_SIZE)
        accept_rates = self._resample_mated(self._find_grid(logit(target_rate) - knots))
        columns = np.interp(shifts, knots, np.arange(_GRID_SIZE)).round().astype(np.intp)
        replicates = accept_rates[np.arange(len(columns)), columns]
        return self._estimate_rate(self.mated, threshold)._replace(replicates=replicates).compute_complement()

    def estimate_eer(self) -> Estimate:
        mated, shifts = self._estimate_rate(self.mated, self.eer.threshold), self._compute_shifts(self.eer.threshold)
        half_width = 4 * np.hypot(to_log_odds(mated).std(), shifts.std())
        center = logit(smooth_fraction(self.eer.nearest * len(self.mated), len(self.mated)))
        grid = self._find_grid(center + np.linspace(half_width, -half_width, _GRID_SIZE))
        fnmr, fmr = 1 - self._resample_mated(grid), expit(self.non_mated.compute_log_odds(grid) + shifts[:, None])
        # Along the grid FNMR rises and FMR falls, so these two values bracket the rate at which they cross.
        replicates = (np.minimum(fnmr, fmr).max(1) + np.maximum(fnmr, fmr).min(1)) / 2
        return mated._replace(value=self.eer.nearest, replicates=replicates)

    def compute_curve(self) -> OperatingCurve:
        thresholds = metrics.find_thresholds(self.non_mated.sorted_scores, metrics.CURVE_RATES)
        accept_rates = metrics.count_above(self.mated.sorted_scores, thresholds) / len(self.mated)
        return OperatingCurve(np.where(np.isnan(thresholds), np.nan, accept_rates), thresholds)

    def compute_histograms(self) -> ScoreHistograms:
        """Requires trials without failures."""
        sides = self.mated.sorted_scores, self.non_mated.sorted_scores
        low, high = min(scores[0] for scores in sides), max(scores[-1] for scores in sides)
        if all((scores[-_INTEGER_SAMPLE_SIZE:] % 1 == 0).all() for scores in sides):
            width = np.ceil((high - low + 1) / _BIN_COUNT)  # Every bin must span the same number of integers.
            edges = low - 0.5 + width * np.arange((high - low) // width + 2)
        else:
            edges = np.histogram_bin_edges([low, high], _BIN_COUNT)
        counts = (np.diff(np.searchsorted(scores, edges[:-1]), append=len(scores)) / len(scores) for scores in sides)
        return ScoreHistograms(edges, *counts)

    def _estimate_rate(self, scores: ScoreSet, threshold: float) -> Estimate:
        return scores.estimate_accept_rate(threshold, self.bootstrap, self.prior_scale)

    def _compute_shifts(self, threshold: float) -> Floats:
        """Return each replicate's deviation of the false positive rate at `threshold`, in log odds."""
        return to_log_odds(self._estimate_rate(self.non_mated, threshold)) - self.non_mated.compute_log_odds(threshold)

    def _find_grid(self, log_odds: Floats) -> Floats:
        """Return the thresholds for false positive rates with these `log_odds`, at most the highest non-mated score."""
        scores = self.non_mated.sorted_scores
        return np.fmin(metrics.find_thresholds(scores, expit(log_odds)), scores[-1])

    def _resample_mated(self, thresholds: Floats) -> Floats:
        return self.bootstrap.resample_accept_rates(
            self.mated.scores, self.mated.subjects, thresholds, self.prior_scale
        )


def _count_by_row_and_column(mask: np.ndarray) -> Indices:
    return np.concatenate([mask.sum(axis, dtype=np.int32) for axis in (1, 0)]).astype(np.intp)
