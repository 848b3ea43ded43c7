import numpy as np
import pytest
from scipy.stats import beta, binomtest

from benchmarks.coverage import Scenario, measure_coverage, simulate_comparisons
from biogui.evaluation.bootstrap import SubjectBootstrap
from biogui.evaluation.protocol import EvaluationProtocol
from biogui.evaluation.results import EER, Metric, MetricKind
from biogui.evaluation.runner import run_evaluation
from biogui.evaluation.significance import adjust_p_values, compute_sign_flip_p_value
from biogui.formats.comparisons import Comparisons, PooledScores


def estimate_rate(outcomes, subjects):
    return SubjectBootstrap(subjects.max() + 1).resample_mean(outcomes, subjects).compute_rate()


@pytest.mark.parametrize(("successes", "count"), [(90, 100), (4990, 5000)])
def test_independent_attempts_get_jeffreys_interval(successes, count):
    expected = beta.ppf([0.975, 0.025], count - successes + 0.5, successes + 0.5)
    rate = estimate_rate(np.arange(count) < successes, np.arange(count))
    assert 1 - np.array(rate[1:]) == pytest.approx(expected, rel=0.12)


def test_repeated_outcomes_add_no_confidence():
    outcomes, subjects = np.arange(20) < 15, np.arange(20)
    repeated = estimate_rate(np.repeat(outcomes, 10), np.repeat(subjects, 10))
    assert repeated == pytest.approx(estimate_rate(outcomes, subjects), abs=0.04)


def test_zero_errors_are_bounded_by_subject_count():
    assert estimate_rate(np.ones(500), np.repeat(np.arange(50), 10)) == pytest.approx((1, 0.025 ** (1 / 50), 1))


@pytest.mark.parametrize("seed", range(12))
def test_bounds_are_monotonic_in_rank_and_target(seed):
    rng = np.random.default_rng(seed)
    comparisons = simulate_comparisons(Scenario(rng.integers(11, 40), rng.integers(1, 6), rng.uniform(1, 5), 0.5), rng)
    rates = run_evaluation(comparisons, EvaluationProtocol(target_fmrs=(0, 0.01, 0.011, 0.1))).results["matcher"].rates
    for kind in (MetricKind.RANK, MetricKind.GAR):
        assert (np.diff([rates[metric] for metric in sorted(rates) if metric.kind is kind], axis=0) >= 0).all()
    assert all(0 <= rate.low <= rate.value <= rate.high <= 1 for rate in rates.values())


def test_eer_and_gar_intervals_reflect_the_non_mated_sample():
    rng = np.random.default_rng(0)
    genuine, impostor = rng.normal(2, 1, 5000), rng.normal(0, 1, 5000)
    pooled = {"many": PooledScores(genuine, impostor), "few": PooledScores(genuine, impostor[:100])}
    many, few = run_evaluation(Comparisons(pooled=pooled)).matchers
    for metric in (EER, Metric(MetricKind.GAR, 0.01)):
        assert np.ptp(few.rates[metric]) > 2.5 * np.ptp(many.rates[metric])


def test_errors_caused_by_one_reference_widen_the_rank1_interval():
    names, subjects = tuple(map(str, range(60))), np.arange(60)
    widths = []
    for top_impostors, mated_score in ((subjects[:12] + 12, 1), ([59] * 12, 1), ([59] * 12, -1)):
        scores = np.eye(60)
        scores[subjects[:12], subjects[:12]] = mated_score
        scores[subjects[:12], top_impostors] = 2
        (result,) = run_evaluation(Comparisons(("a",), names, names, scores[..., None], subjects)).matchers
        widths.append(np.ptp(result.rates[Metric(MetricKind.RANK, 1)]))
    assert widths[1] > 2 * widths[0]
    assert widths[2] == widths[0]  # Without that reference, these mates would still not be first.


def test_coverage_in_simulation():
    """With 150 runs the standard error is 1.8 points. benchmarks/coverage.py measures more precisely."""
    coverage = list(measure_coverage(Scenario(40, 3, 2.5, 0.7, 0.2), 150).values())
    assert min(coverage) >= 0.9
    assert 0.92 <= np.mean(coverage) <= 0.98


@pytest.mark.parametrize(("wins", "losses"), [(0, 0), (1, 0), (9, 2), (40, 25)])
def test_sign_flip_test_equals_mcnemar_on_binary_outcomes(wins, losses):
    expected = binomtest(wins, wins + losses).pvalue if wins else 1
    differences = np.array([1.0] * wins + [-1.0] * losses + [0.0] * 5)
    assert compute_sign_flip_p_value(differences) == pytest.approx(expected, abs=0.006)


def test_holm_adjustment():
    assert adjust_p_values(np.array([0.04, 0.01, 0.03, 0.6])) == pytest.approx([0.09, 0.04, 0.09, 0.6])
