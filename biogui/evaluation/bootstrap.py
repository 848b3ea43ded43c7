"""Confidence intervals by a Bayesian bootstrap over subjects.

A replicate gives each subject one random weight, which applies to all of that subject's attempts and comparisons. All
rates of an evaluation share the same weights, so their intervals are mutually consistent and their differences paired.
"""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from scipy.special import betaincinv, expit, logit, ndtr, ndtri, stdtrit

from biogui.fusion.votes import Floats

type Indices = NDArray[np.intp]

REPLICATE_COUNT = 1000
_EPSILON = 1e-12
_TAIL_PROBABILITY = 0.025
_MAX_CLUSTER_COUNT = 1024
"""Beyond this count, subjects share weights. That bounds the cost and leaves the expected variance unchanged."""
_PRIOR_COUNT = 0.5
"""Pseudo-observations of each outcome. With one attempt per subject, the result is Jeffreys' interval."""
_NORMAL_SCORES = ndtri((np.arange(REPLICATE_COUNT) + 0.5) / REPLICATE_COUNT)
_NORMAL_KNOTS = np.linspace(-3.5, 3.5, 57)
"""Quantile functions are slow, so they are evaluated here and interpolated to `_NORMAL_SCORES`."""


class Rate(NamedTuple):
    """A fraction with its 95% confidence interval."""

    value: float
    low: float
    high: float


class Estimate(NamedTuple):
    """A fraction with its bootstrap replicates."""

    value: float
    replicates: Floats
    outcome_count: int
    independent_count: float
    """The number of subjects, or of subject pairs, behind the outcomes."""

    def compute_complement(self) -> Self:
        return self._replace(value=1 - self.value, replicates=1 - self.replicates)

    def compute_rate(self) -> Rate:
        """Return the percentile interval, widened to include the exact binomial bound for zero errors."""
        degrees = max(self.independent_count - 1, 1)
        # Percentile intervals are too narrow for few subjects; Student's t corrects the tail probability.
        tail = ndtr(stdtrit(degrees, _TAIL_PROBABILITY) * np.sqrt((degrees + 1) / degrees))
        low, high = np.quantile(self.replicates, (tail, 1 - tail)).tolist()
        zero_error_bound = 1 - _TAIL_PROBABILITY ** (1 / self.independent_count)
        low = 0 if self.value == 0 else min(low, self.value, 1 - zero_error_bound)
        high = 1 if self.value == 1 else max(high, self.value, zero_error_bound)
        return Rate(self.value, float(low), float(high))


def average_estimates(estimates: Sequence[Estimate], split_count: int) -> Estimate:
    """Return the weighted mean over folds. Each of `split_count` splits reuses the same subjects."""
    values, replicates, counts, independent_counts = zip(*estimates, strict=True)
    return Estimate(
        float(np.average(values, weights=counts)),
        np.average(replicates, axis=0, weights=counts),
        sum(counts) // split_count,
        max(*independent_counts, sum(independent_counts) / split_count),
    )


def add_gallery_variance(
    estimate: Estimate, errors: Floats, subjects: Indices, top_impostors: Indices, gallery_size: int
) -> Estimate:
    """Widen an identification rate's `estimate` for the subjects' second role, as `gallery_size` references.

    Each attempt's entry in `errors` is attributed to its highest-ranked non-mated reference in `top_impostors`, or to
    none if that is negative. Variation among references beyond what the probe subjects explain adds to the variance.
    """
    is_attributed = (top_impostors >= 0) & (errors > 0)
    errors, subjects, top_impostors = errors[is_attributed], subjects[is_attributed], top_impostors[is_attributed]
    pair_sums = np.bincount(np.unique(subjects * gallery_size + top_impostors, return_inverse=True)[1], errors)
    excess = gallery_size * np.bincount(top_impostors, errors, gallery_size).var() - pair_sums @ pair_sums * (
        1 - 1 / gallery_size
    )
    if excess <= 0:
        return estimate
    log_odds = to_log_odds(estimate)
    scale = np.sqrt(1 + excess / estimate.outcome_count**2 / estimate.replicates.var())
    return estimate._replace(replicates=expit(np.median(log_odds) + scale * (log_odds - np.median(log_odds))))


def to_log_odds(estimate: Estimate) -> Floats:
    return logit(estimate.replicates.clip(_EPSILON, 1 - _EPSILON))


def smooth_fraction(count: Floats | float, total: int) -> Floats:
    """Return `count / total` with the prior's pseudo-observations, which is never 0 or 1."""
    return np.asarray((count + _PRIOR_COUNT) / (total + 2 * _PRIOR_COUNT))


class SubjectBootstrap:
    def __init__(self, subject_count: int, seed: int = 0) -> None:
        rng = np.random.default_rng([seed, REPLICATE_COUNT])
        self._cluster_count = min(subject_count, _MAX_CLUSTER_COUNT)
        self._weights = rng.standard_exponential((REPLICATE_COUNT, self._cluster_count), np.float32)
        self._prior_weights = rng.standard_gamma(_PRIOR_COUNT, (REPLICATE_COUNT, 2))

    def resample_mean(
        self, outcomes: Floats | NDArray[np.bool_], subjects: Indices, prior_scale: float = 1
    ) -> Estimate:
        """Resample the mean of `outcomes` in [0, 1]. Folds that are averaged later split `prior_scale` among them."""
        sums = np.column_stack([self._sum_by_cluster(values, subjects) for values in (1 - outcomes, outcomes)])
        replicates = self._resample_tails(sums, prior_scale)[:, 0]
        subject_count = int(np.count_nonzero(np.bincount(subjects)))
        return Estimate(float(outcomes.mean()), replicates, len(outcomes), subject_count)

    def resample_accept_rates(
        self, scores: Floats, subjects: Indices, thresholds: Floats, prior_scale: float
    ) -> Floats:
        """Return replicates x `thresholds` (ascending): the weighted fraction of `scores` above each."""
        bin_count = len(thresholds) + 1
        cells = subjects % self._cluster_count * bin_count + np.searchsorted(thresholds, scores)
        counts = np.bincount(cells, minlength=self._cluster_count * bin_count).reshape(-1, bin_count)
        return self._resample_tails(counts, prior_scale)

    def resample_pair_fraction(self, hits: Indices, totals: Indices, subjects: Indices) -> Estimate:
        """Resample a fraction of non-mated comparisons, each of which depends on two subjects.

        `hits` and `totals` count comparisons per probe and per reference, so each comparison is counted twice.
        Weighting both subjects also doubles each comparison's own variance. The replicates therefore keep their order,
        but are rescaled to the two-way cluster variance: per-subject variance minus per-comparison variance.
        """
        total = int(totals.sum()) // 2
        fraction = int(hits.sum()) // 2 / total
        residuals = self._sum_by_cluster(hits - fraction * totals, subjects)
        binomial_variance = total * fraction * (1 - fraction)
        design_effect = max(1, float(residuals @ residuals) / binomial_variance - 1) if binomial_variance else 1
        # A few subjects often cause most false matches. Satterthwaite's degrees of freedom allow for the resulting
        # uncertainty of the variance itself.
        variance_noise = np.var(residuals**2) * len(residuals) * (1 - 1 / design_effect) ** 2
        degrees = max(2, 2 * (residuals @ residuals) ** 2 / variance_noise) if variance_noise else np.inf
        order = (self._weights @ residuals.astype(np.float32)).argsort(kind="stable")
        shapes = total / design_effect * np.array([fraction, 1 - fraction]) + _PRIOR_COUNT
        replicates = np.empty(REPLICATE_COUNT)
        knots = betaincinv(*shapes, ndtr(stdtrit(degrees, ndtr(_NORMAL_KNOTS)).clip(-7, 7)))
        replicates[order] = np.interp(_NORMAL_SCORES, _NORMAL_KNOTS, knots)
        subject_count = int(np.count_nonzero(np.bincount(subjects, totals)))
        return Estimate(fraction, replicates, total, min(total, subject_count * (subject_count - 1) // 2))

    def _resample_tails(self, counts: NDArray[np.generic], prior_scale: float) -> Floats:
        """From clusters x bins, return replicates x (bins - 1): the weighted fraction beyond each bin."""
        weighted = (self._weights @ counts.astype(np.float32)).astype(np.float64)
        weighted[:, [0, -1]] += prior_scale * self._prior_weights
        cumulative = weighted.cumsum(1)
        return 1 - cumulative[:, :-1] / cumulative[:, -1:]

    def _sum_by_cluster(self, values: NDArray[np.generic], subjects: Indices) -> Floats:
        return np.bincount(subjects % self._cluster_count, values.astype(np.float64), self._cluster_count)
