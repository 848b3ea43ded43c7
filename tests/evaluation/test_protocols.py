from dataclasses import replace

import numpy as np
import pytest

from biogui.evaluation.protocol import EvaluationProtocol
from biogui.evaluation.results import EER, RANK_1, Metric, MetricKind
from biogui.evaluation.runner import run_evaluation
from biogui.formats.comparisons import FAILED, Comparisons

COUNT = 60
PEOPLE = tuple(f"s{index}" for index in range(COUNT))
IS_MATED = np.eye(COUNT, dtype=bool)


def make_comparisons(*separations, seed=0):
    scores = (
        np.random.default_rng(seed).normal(size=(COUNT, COUNT, len(separations))) + IS_MATED[..., None] * separations
    )
    return Comparisons(tuple("abc"[: len(separations)]), PEOPLE, PEOPLE, scores, np.arange(COUNT))


def get_values(rates):
    return {metric.key: rate.value for metric, rate in rates.items()}


def test_comparison_errors_exclude_failures_to_acquire():
    comparisons = make_comparisons(2.5)
    scores = comparisons.scores[..., 0]
    scores[:6] = FAILED
    values = get_values(run_evaluation(comparisons, EvaluationProtocol(thresholds={"": 1.5})).results["a"].rates)
    fmr, fnmr = (scores[6:][~IS_MATED[6:]] > 1.5).mean(), (scores.diagonal()[6:] <= 1.5).mean()
    assert values["failed_to_acquire"] == 0.1
    assert (values["fmr_at_threshold"], values["fnmr_at_threshold"]) == pytest.approx((fmr, fnmr))
    assert (values["far_at_threshold"], values["gar_at_threshold"]) == pytest.approx((0.9 * fmr, 0.9 * (1 - fnmr)))
    threshold = np.sort(scores[6:][~IS_MATED[6:]])[-32]
    assert values["fnmr_at_fmr_1"] == pytest.approx((scores.diagonal()[6:] <= threshold).mean())


def test_thresholds_of_distances_are_in_input_units():
    comparisons = replace(make_comparisons(2.5), distances=frozenset("a"))
    distances = -comparisons.scores[..., 0]
    evaluation = run_evaluation(comparisons, EvaluationProtocol(target_fmrs=(0,), thresholds={"a": -2}))
    result = evaluation.results["a"]
    assert get_values(result.rates)["gar_at_threshold"] == pytest.approx((distances.diagonal() < -2).mean())
    assert evaluation.get_thresholds(result, Metric(MetricKind.GAR, 0)) == [distances[~IS_MATED].min()]


def test_fnir_requires_rank_1_and_a_score_above_the_threshold():
    scores = np.array([[9.0, 1, 0], [2, 3, 0], [8, 0, 7], [4, 0, 0]])[..., None]
    comparisons = Comparisons(("a",), tuple("wxyz"), PEOPLE[:3], scores, np.array([0, 1, 2, -1]))
    values = get_values(
        run_evaluation(comparisons, EvaluationProtocol(target_fpirs=(0.1, 0.25, 0.5))).results["a"].rates
    )
    assert (values["fnir_at_fpir_25"], values["fnir_at_fpir_50"]) == pytest.approx((2 / 3, 1 / 3))
    assert "fnir_at_fpir_10" not in values


def test_development_thresholds_and_fits_ignore_test_subjects():
    comparisons = make_comparisons(2.5, 2)
    protocol = EvaluationProtocol(("svm",), target_fmrs=(0.01,), development=frozenset(PEOPLE[:30]))
    metric, scores = Metric(MetricKind.DEVELOPMENT_FMR, 0.01), comparisons.scores[..., 0]
    results = run_evaluation(comparisons, protocol).results
    threshold = np.sort(scores[:30, :30][~IS_MATED[:30, :30]])[-9]
    assert results["a"].thresholds[metric] == [threshold]
    values = get_values(results["a"].rates)
    assert values["fmr_at_development_fmr_1"] == pytest.approx(
        (scores[30:, 30:][~IS_MATED[30:, 30:]] > threshold).mean()
    )
    assert values["fnmr_at_development_fmr_1"] == pytest.approx((scores.diagonal()[30:] <= threshold).mean())
    comparisons.scores[30:] += 1
    comparisons.scores[:, 30:] *= 2
    assert run_evaluation(comparisons, protocol).results["svm"].thresholds[metric] == results["svm"].thresholds[metric]


def test_groups_share_the_overall_threshold():
    comparisons = make_comparisons(2.5)
    scores = comparisons.scores[..., 0]
    scores[:20, :20] += 1
    groups = (
        dict.fromkeys(PEOPLE[:20], "similar")
        | dict.fromkeys(PEOPLE[20:59], "rest")
        | {PEOPLE[59]: "alone", "x": "rest"}
    )
    evaluation = run_evaluation(comparisons, EvaluationProtocol(target_fmrs=(0.01,), groups=groups))
    result = evaluation.results["a"]
    (threshold,) = result.thresholds[Metric(MetricKind.FNMR, 0.01)]
    similar, rest = (get_values(result.groups[name]) for name in ("similar", "rest"))
    assert similar["fmr_at_overall_fmr_1"] == pytest.approx((scores[:20, :20][~IS_MATED[:20, :20]] > threshold).mean())
    assert similar["fmr_at_overall_fmr_1"] > 5 * rest["fmr_at_overall_fmr_1"]
    assert similar["rank1"] == pytest.approx((scores[:20].argmax(1) == range(20)).mean())
    assert list(result.groups["alone"]) == [RANK_1]
    assert ("Groups", "not in the gallery: x") in evaluation.notes


def test_paired_tests_detect_a_difference_and_keep_their_level():
    protocol = EvaluationProtocol((), target_fmrs=(), target_fpirs=(), compared_pairs=(("a", "b"),))
    rank_test, eer_test = run_evaluation(make_comparisons(3.5, 1.5), protocol).paired_tests
    assert rank_test.difference > 0 > eer_test.difference
    assert max(rank_test.p_value, eer_test.p_value) < 0.001
    tests = [run_evaluation(make_comparisons(2.5, 2.5, seed=seed), protocol).paired_tests for seed in range(40)]
    assert sum(test.p_value < 0.05 for pair in tests for test in pair) <= 8


def test_sweep_entries_equal_separate_evaluations():
    comparisons, methods = make_comparisons(2.5, 2, 1.5), ("borda", "sum-zscore")
    sweep = run_evaluation(comparisons, EvaluationProtocol(methods, sweep_matchers=True, sweep_depths=(1, 8))).sweep
    entries = {(matchers, depth, result.name): result.rates for matchers, depth, result in sweep}
    assert len(entries) == 4 * 3
    expected = run_evaluation(comparisons.select_matchers("ac"), EvaluationProtocol(methods, depth=8)).results
    assert entries[("a", "c"), 8, "borda"][RANK_1] == expected["borda"].rates[RANK_1]
    assert entries[("a", "c"), None, "sum-zscore"][EER] == expected["sum-zscore"].rates[EER]


def test_truncated_rank_lists_fuse_like_the_top_of_full_scores():
    full = make_comparisons(2.5, 2)
    ranks = (-full.scores).argsort(1).argsort(1) + 1.0
    names = frozenset(full.matchers)
    lists = replace(full, scores=np.where(ranks <= 5, -ranks, np.nan), rank_only=names, truncated=names)
    protocol = EvaluationProtocol(("markov", "borda", "markov-calibrated", "sum-zscore"))
    expected, evaluation = run_evaluation(full, protocol), run_evaluation(lists, protocol)
    for name in ("a", "markov", "borda"):
        assert evaluation.results[name].rates[RANK_1].value == expected.results[name].rates[RANK_1].value
    assert EER not in evaluation.results["a"].rates
    assert evaluation.unavailable.keys() == {"markov-calibrated", "sum-zscore"}
