"""The results of an evaluation."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from biogui.evaluation.bootstrap import Rate
from biogui.evaluation.folds import Fold
from biogui.evaluation.protocol import EvaluationProtocol
from biogui.evaluation.trials import OperatingCurve, ScoreHistograms
from biogui.formats.comparisons import Comparisons, Note
from biogui.fusion.votes import Floats
from biogui.messages import N_, MessageCode, _

RANKS = (1, 5, 10)


class MetricKind(MessageCode):
    """Each value is a template of the JSON key. The order of the members is the order of table columns."""

    RANK = "rank{}", N_("Rank {}")
    EER = "eer", N_("EER")
    GAR = "gar_at_far_{}", N_("GAR at FAR {}")
    TIES = "ties", N_("Tied first")
    FAILED_TO_ACQUIRE = "failed_to_acquire", N_("Failed to acquire")
    FAILED_TO_ENROLL = "failed_to_enroll", N_("Failed to enroll")
    FNMR = "fnmr_at_fmr_{}", N_("FNMR at FMR {}")
    FNIR = "fnir_at_fpir_{}", N_("FNIR at FPIR {}")
    FIXED_FAR = "far_at_threshold", N_("FAR")
    FIXED_GAR = "gar_at_threshold", N_("GAR")
    FIXED_FMR = "fmr_at_threshold", N_("FMR")
    FIXED_FNMR = "fnmr_at_threshold", N_("FNMR")
    DEVELOPMENT_FMR = "fmr_at_development_fmr_{}", N_("FMR at target {}")
    DEVELOPMENT_FNMR = "fnmr_at_development_fmr_{}", N_("FNMR at target {}")
    GROUP_FMR = "fmr_at_overall_fmr_{}", N_("FMR at overall FMR {}")
    GROUP_FNMR = "fnmr_at_overall_fmr_{}", N_("FNMR at overall FMR {}")


class Metric(NamedTuple):
    kind: MetricKind
    parameter: float = 0
    """The rank, or the target rate as a fraction."""

    @property
    def key(self) -> str:
        return self.kind.value.format(self._parameter_text)

    @property
    def title(self) -> str:
        return _(self.kind.template).format(self._parameter_text)

    @property
    def _parameter_text(self) -> str:
        scale = 1 if self.kind is MetricKind.RANK else 100
        return np.format_float_positional(float(scale * self.parameter), 9, trim="-")


RANK_1 = Metric(MetricKind.RANK, 1)
EER = Metric(MetricKind.EER)


@dataclass(eq=False)
class SystemResult:
    """The results of one matcher or fusion method. A rank method has no EER; scores without ids have no ranks."""

    name: str
    title: str
    is_fusion: bool
    rates: dict[Metric, Rate] = field(default_factory=dict)
    thresholds: dict[Metric, list[float]] = field(default_factory=dict)
    """The similarity threshold behind a rate, in each fold."""
    groups: dict[str, dict[Metric, Rate]] = field(default_factory=dict)
    cmc: Floats | None = None
    mate_ranks: Floats | None = None
    """The mate's worst rank in each attempt, when first tested: infinity if unranked, NaN if not attempted."""
    rank1_credits: Floats | None = None
    """Each attempt's mean credit at rank 1 over the splits; NaN if not attempted."""
    eer_fvc2000: float | None = None
    eer_replicates: Floats | None = None
    roc: OperatingCurve | None = None
    open_set: OperatingCurve | None = None
    histograms: ScoreHistograms | None = None


class RankChange(NamedTuple):
    """An attempt in which exactly one of a fusion method and a matcher ranked the mate first, without a tie."""

    attempt: int
    corrected: bool
    """True if that was the fusion method."""


class PairedTest(NamedTuple):
    first: str
    second: str
    metric: Metric
    difference: float
    """The rate of `first` minus the rate of `second`."""
    p_value: float
    adjusted_p_value: float
    """By Holm's method, over the tests of the same metric."""


class SweepResult(NamedTuple):
    matchers: tuple[str, ...]
    depth: int | None
    """None for a method that orders all scores, and so has no list depth."""
    result: SystemResult


@dataclass(eq=False)
class Evaluation:
    comparisons: Comparisons
    protocol: EvaluationProtocol
    results: dict[str, SystemResult] = field(default_factory=dict)
    unavailable: dict[str, str] = field(default_factory=dict)
    """The unmet requirement of each method that could not be measured."""
    folds: Sequence[Fold] = ()
    notes: list[Note] = field(default_factory=list)
    paired_tests: Sequence[PairedTest] = ()
    sweep: Sequence[SweepResult] = ()

    @property
    def matchers(self) -> list[SystemResult]:
        return [result for result in self.results.values() if not result.is_fusion]

    @property
    def methods(self) -> list[SystemResult]:
        return [result for result in self.results.values() if result.is_fusion]

    @property
    def best_matcher(self) -> str:
        """The name of the matcher with the highest rank-1 rate. Requires scores with ids."""
        return max(self.comparisons.matchers, key=lambda name: self.results[name].rates.get(RANK_1, (0,))[0])

    def find_rank_changes(self, method: str, matcher: str | None = None) -> list[RankChange]:
        """Compare `method` with `matcher`, by default the best one. Errors that fusion introduced come first."""
        after, before = (np.asarray(self.results[n].mate_ranks) == 1 for n in (method, matcher or self.best_matcher))
        changes = (RankChange(int(attempt), bool(after[attempt])) for attempt in np.flatnonzero(after != before))
        return sorted(changes, key=lambda change: change.corrected)

    def count_rank_changes(self, method: str) -> tuple[int, int]:
        """Return how many of the best matcher's rank-1 errors `method` corrected, and how many it introduced."""
        changes = self.find_rank_changes(method)
        corrected_count = sum(change.corrected for change in changes)
        return corrected_count, len(changes) - corrected_count

    def get_fold(self, attempt: int) -> Fold:
        """Return the first fold that tests `attempt`."""
        return next(fold for fold in self.folds if attempt in fold.attempts)

    def get_thresholds(self, result: SystemResult, metric: Metric) -> list[float]:
        """Return the threshold of `metric` in each fold, in the units of the input."""
        sign = self.comparisons.get_sign(result.name)
        return [sign * threshold + 0.0 for threshold in result.thresholds.get(metric, ())]


def sort_metrics(metrics: set[Metric]) -> list[Metric]:
    """Order by kind, then by ascending rank or descending target rate."""
    kinds = list(MetricKind)
    return sorted(metrics, key=lambda m: (kinds.index(m.kind), m.parameter * (1 if m.kind is MetricKind.RANK else -1)))
