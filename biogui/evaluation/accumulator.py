"""Accumulation of one system's metrics over the folds of an evaluation."""

from collections import defaultdict
from typing import NamedTuple

import numpy as np

from biogui.evaluation import metrics
from biogui.evaluation.bootstrap import (
    Estimate,
    Indices,
    Rate,
    SubjectBootstrap,
    add_gallery_variance,
    average_estimates,
)
from biogui.evaluation.folds import Fold, Partition
from biogui.evaluation.protocol import EvaluationProtocol
from biogui.evaluation.results import EER, RANK_1, RANKS, Metric, MetricKind, SystemResult
from biogui.evaluation.trials import OperatingCurve, ScoreSet, Trials
from biogui.formats.comparisons import FAILED, Comparisons, PooledScores
from biogui.fusion.votes import Floats

type _Estimates = defaultdict[Metric, list[Estimate]]

_MONOTONIC_KINDS = {MetricKind.RANK: 1, MetricKind.GAR: 1, MetricKind.FNMR: -1, MetricKind.FNIR: -1}
"""The sign with which each rate changes as its rank or target rises."""


def list_attempt_subjects(comparisons: Comparisons) -> Indices:
    """Return the subject index of each attempt. Each non-mated attempt counts as a subject of its own."""
    mates = comparisons.mate_indices
    return np.where(mates >= 0, mates, len(comparisons.people) - 1 + np.cumsum(mates < 0))


class MeasurementContext(NamedTuple):
    """What all systems of one evaluation share."""

    comparisons: Comparisons
    protocol: EvaluationProtocol
    bootstrap: SubjectBootstrap
    attempt_subjects: Indices
    group_members: dict[str, Indices]

    @classmethod
    def from_protocol(cls, comparisons: Comparisons, protocol: EvaluationProtocol) -> MeasurementContext:
        mates, people = comparisons.mate_indices, comparisons.people
        subjects = list_attempt_subjects(comparisons)
        counts = [len(people) + int((mates < 0).sum()), *(sum(map(len, p)) for p in comparisons.pooled.values())]
        labels = np.array([protocol.groups.get(person, "") for person in people], object)
        members = {group: np.flatnonzero(labels == group) for group in sorted(set(labels) - {""})}
        return cls(comparisons, protocol, SubjectBootstrap(max(counts), protocol.seed), subjects, members)


class MetricAccumulator:
    """Each fit has its own scale, so thresholds are found within a fold, and the folds' rates are averaged."""

    def __init__(self, result: SystemResult, context: MeasurementContext, folds_per_split: int = 1) -> None:
        self._result, self._context, self._protocol = result, context, context.protocol
        self._folds_per_split, self._fold_count = folds_per_split, 0
        attempt_count = len(context.attempt_subjects)
        self._credit_sums = np.zeros((attempt_count, metrics.MAX_RANK + 1))
        """The last column counts ties for first place."""
        self._test_counts, self._mate_ranks = np.zeros(attempt_count), np.full(attempt_count, np.nan)
        self._top_impostors = np.full(attempt_count, -1)
        self._estimates: _Estimates = defaultdict(list)
        self._group_estimates: defaultdict[str, _Estimates] = defaultdict(lambda: defaultdict(list))
        self._thresholds: defaultdict[Metric, list[float]] = defaultdict(list)
        self._fvc2000_eers: list[float] = []
        self._rocs: list[OperatingCurve] = []
        self._open_sets: list[OperatingCurve] = []

    def add_positions(self, attempts: Indices, positions: Floats, top_impostors: Indices) -> Floats:
        """Add the `metrics.locate_mates` result of mated `attempts`, and return their credits at rank 1.

        `top_impostors` holds the highest-ranked non-mated person of each attempt, or -1.
        """
        credits = metrics.compute_rank_credits(positions, self._protocol.ties)
        self._credit_sums[attempts] += np.column_stack([credits, (positions[:, 0] == 0) & (positions[:, 1] > 0)])
        self._test_counts[attempts] += 1
        is_first_test = np.isnan(self._mate_ranks[attempts])
        self._mate_ranks[attempts[is_first_test]] = positions[is_first_test].sum(1) + 1
        # An error is due to one reference only if removing that reference would correct it.
        self._top_impostors[attempts] = np.where(positions.sum(1) == 1, top_impostors, -1)
        return credits[:, 0]

    def add_scores(self, fold: Fold, scores: Floats, development_scores: Floats | None = None) -> None:
        """Add `scores` (the fold's attempts x all people). Verification counts only pairs within the fold."""
        comparisons, name = self._context.comparisons, self._result.name
        is_attempted = ~np.isnan(scores).all(1)
        attempts, scores = fold.attempts[is_attempted], scores if is_attempted.all() else scores[is_attempted]
        is_mated = comparisons.mate_indices[attempts] >= 0
        if not is_mated.any():
            return
        positions = metrics.locate_mates(scores, comparisons.mate_indices[attempts])[is_mated]
        top_impostors, impostor_scores = metrics.find_top_impostors(scores, comparisons.mate_indices[attempts])
        credits = self.add_positions(attempts[is_mated], positions, top_impostors[is_mated])
        if name in comparisons.rank_only:
            return
        scores = self._fill_unlisted(scores)
        searches = ScoreSet(impostor_scores, self._context.attempt_subjects[attempts], top_impostors, scores.shape[1])
        self._add_open_set(attempts, scores, credits, searches)
        development = None
        if fold.development and development_scores is not None:
            development = self._make_trials(fold.development, self._fill_unlisted(development_scores))
        thresholds = self._add_verification(self._make_trials(Partition(attempts, fold.people), scores), development)
        for group, members in self._context.group_members.items():
            rows = np.isin(comparisons.mate_indices[attempts], members)
            partition = Partition(attempts[rows], np.intersect1d(fold.people, members))
            self._add_group(self._group_estimates[group], self._make_trials(partition, scores[rows]), thresholds)

    def add_pooled_scores(self, scores: PooledScores) -> None:
        """Without ids, every comparison counts as an independent subject."""
        subjects = np.split(np.arange(sum(map(len, scores))), [len(scores.genuine)])
        mated, non_mated = map(ScoreSet, scores, subjects, strict=True)
        self._add_verification(Trials(mated, non_mated, self._context.bootstrap), None)

    def compute_result(self) -> SystemResult:
        result = self._result
        if self._test_counts.any():
            self._compute_rank_rates(result)
        split_count = max(1, self._fold_count // self._folds_per_split)
        for metric, estimates in self._estimates.items():
            if len(estimates) == self._fold_count:  # Otherwise a fold had too few scores for the target.
                estimate = average_estimates(estimates, split_count)
                result.rates[metric] = estimate.compute_rate()
                if metric in self._thresholds:
                    result.thresholds[metric] = self._thresholds[metric]
                if metric == EER:
                    result.eer_replicates, result.eer_fvc2000 = estimate.replicates, float(np.mean(self._fvc2000_eers))
        _make_bounds_monotonic(result.rates)
        for group, group_estimates in self._group_estimates.items():
            rates = {m: average_estimates(e, split_count).compute_rate() for m, e in group_estimates.items()}
            result.groups[group] = result.groups.get(group, {}) | rates
        result.roc, result.open_set = _average_curves(self._rocs), _average_curves(self._open_sets)
        return result

    def _compute_rank_rates(self, result: SystemResult) -> None:
        attempts = np.flatnonzero(self._test_counts)
        means, subjects = (
            self._credit_sums[attempts] / self._test_counts[attempts, None],
            self._context.attempt_subjects[attempts],
        )
        resample = self._context.bootstrap.resample_mean
        columns = {Metric(MetricKind.RANK, rank): rank - 1 for rank in RANKS[1:]} | {Metric(MetricKind.TIES): -1}
        result.rates |= {metric: resample(means[:, i], subjects).compute_rate() for metric, i in columns.items()}
        result.rates[RANK_1] = add_gallery_variance(
            resample(means[:, 0], subjects),
            1 - means[:, 0],
            subjects,
            self._top_impostors[attempts],
            len(self._context.comparisons.people),
        ).compute_rate()
        result.cmc, result.mate_ranks = means[:, :-1].mean(0), self._mate_ranks
        result.rank1_credits = np.full(len(self._test_counts), np.nan)
        result.rank1_credits[attempts] = means[:, 0]
        for group, members in self._context.group_members.items():
            if (rows := np.isin(subjects, members)).any():
                result.groups[group] = {RANK_1: resample(means[rows, 0], subjects[rows]).compute_rate()}

    def _fill_unlisted(self, scores: Floats) -> Floats:
        """In truncated lists, an unlisted person is a non-match at every threshold, and no failure."""
        truncated = self._context.comparisons.truncated
        if not (self._result.name in truncated or (self._result.is_fusion and truncated)):
            return scores
        return np.where(np.isnan(scores), np.nextafter(scores[np.isfinite(scores)].min(initial=0), -np.inf), scores)

    def _make_trials(self, partition: Partition, scores: Floats) -> Trials:
        """`scores` is the partition's attempts x all people."""
        context, (attempts, people) = self._context, partition
        pairs, subjects = scores.take(people, axis=1), context.attempt_subjects[attempts]
        rows = np.flatnonzero(np.isin(subjects, people))
        columns = np.searchsorted(people, subjects[rows])
        mated_scores = pairs[rows, columns]
        pairs[rows, columns] = np.nan
        is_compared = ~np.isnan(mated_scores)
        mated = ScoreSet(mated_scores[is_compared], subjects[rows][is_compared])
        non_mated = ScoreSet(pairs, np.concatenate([subjects, people]))
        return Trials(mated, non_mated, context.bootstrap, 1 / self._folds_per_split)

    def _add_open_set(self, attempts: Indices, scores: Floats, rank1_credits: Floats, non_mated: ScoreSet) -> None:
        """Every attempt also serves as a non-mated search, with its mate removed from the gallery."""
        mates, subjects = self._context.comparisons.mate_indices[attempts], self._context.attempt_subjects[attempts]
        rows = np.flatnonzero(mates >= 0)
        mated = ScoreSet(np.where(rank1_credits == 1, scores[rows, mates[rows]], FAILED), subjects[rows])
        trials = Trials(mated, non_mated, self._context.bootstrap, 1 / self._folds_per_split)
        self._open_sets.append(trials.compute_curve())
        for target in self._protocol.target_fpirs:
            if (threshold := trials.find_threshold(target)) is not None:
                self._add_estimate(
                    Metric(MetricKind.FNIR, target), trials.estimate_miss_rate(target, threshold), threshold
                )

    def _add_verification(self, trials: Trials, development: Trials | None) -> dict[float, float]:
        """Return the operating threshold for each target FMR: that of `development` if given."""
        self._fold_count += 1
        if not trials.is_measurable:
            return {}
        self._add_estimate(EER, trials.estimate_eer(), trials.eer.threshold)
        self._fvc2000_eers.append(trials.eer.fvc2000)
        self._rocs.append(trials.compute_curve())
        acquired, thresholds = trials.drop_failures(), {}
        for target in self._protocol.target_fmrs:
            if (threshold := trials.find_threshold(target)) is None:
                continue
            misses = trials.estimate_miss_rate(target, threshold)
            self._add_estimate(Metric(MetricKind.GAR, target), misses.compute_complement(), threshold)
            if acquired.is_measurable and (threshold := acquired.find_threshold(target)) is not None:
                misses = misses if acquired is trials else acquired.estimate_miss_rate(target, threshold)
                self._add_estimate(Metric(MetricKind.FNMR, target), misses, threshold)
                thresholds[target] = threshold
        if (fixed := self._get_fixed_threshold()) is not None:
            far, frr = trials.estimate_errors(fixed)
            self._add_estimate(Metric(MetricKind.FIXED_FAR), far, fixed)
            self._add_estimate(Metric(MetricKind.FIXED_GAR), frr.compute_complement())
        if not acquired.is_measurable:
            return {}
        self._result.histograms = self._result.histograms or acquired.compute_histograms()
        self._add_fixed_errors(self._estimates, acquired)
        return thresholds if development is None else self._add_development(acquired, development)

    def _add_development(self, acquired: Trials, development: Trials) -> dict[float, float]:
        development, thresholds = development.drop_failures(), {}
        for target in self._protocol.target_fmrs if len(development.non_mated) else ():
            if (threshold := development.find_threshold(target)) is not None:
                fmr, fnmr = acquired.estimate_errors(threshold)
                self._add_estimate(Metric(MetricKind.DEVELOPMENT_FMR, target), fmr, threshold)
                self._add_estimate(Metric(MetricKind.DEVELOPMENT_FNMR, target), fnmr)
                thresholds[target] = threshold
        return thresholds

    def _add_group(self, estimates: _Estimates, trials: Trials, thresholds: dict[float, float]) -> None:
        """Both subjects of a pair belong to the group. All groups share the overall `thresholds`."""
        if trials.is_measurable:
            estimates[EER].append(trials.estimate_eer())
        if (acquired := trials.drop_failures()).is_measurable:
            self._add_fixed_errors(estimates, acquired)
            for target, threshold in thresholds.items():
                fmr, fnmr = acquired.estimate_errors(threshold)
                estimates[Metric(MetricKind.GROUP_FMR, target)].append(fmr)
                estimates[Metric(MetricKind.GROUP_FNMR, target)].append(fnmr)

    def _add_fixed_errors(self, estimates: _Estimates, acquired: Trials) -> None:
        if (threshold := self._get_fixed_threshold()) is not None:
            fmr, fnmr = acquired.estimate_errors(threshold)
            estimates[Metric(MetricKind.FIXED_FMR)].append(fmr)
            estimates[Metric(MetricKind.FIXED_FNMR)].append(fnmr)

    def _get_fixed_threshold(self) -> float | None:
        threshold = self._protocol.get_threshold(self._result.name)
        return None if threshold is None else threshold * self._context.comparisons.get_sign(self._result.name)

    def _add_estimate(self, metric: Metric, estimate: Estimate, threshold: float | None = None) -> None:
        self._estimates[metric].append(estimate)
        if threshold is not None:
            self._thresholds[metric].append(threshold)


def _average_curves(curves: list[OperatingCurve]) -> OperatingCurve | None:
    return OperatingCurve(*np.mean(curves, axis=0)) if curves else None


def _make_bounds_monotonic(rates: dict[Metric, Rate]) -> None:
    """Widen intervals where resampling noise orders their bounds differently from their target rates."""
    for kind, sign in _MONOTONIC_KINDS.items():
        ascending = sorted((metric for metric in rates if metric.kind is kind), key=lambda m: sign * m.parameter)
        for index, metric in enumerate(ascending):
            low = min(rates[later].low for later in ascending[index:])
            high = max(rates[earlier].high for earlier in ascending[: index + 1])
            rates[metric] = Rate(rates[metric].value, low, high)
