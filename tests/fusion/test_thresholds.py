import numpy as np
import pytest
from scipy.stats import norm

from biogui.fusion import thresholds
from biogui.matchers import MATCHERS

PAIR = ("face.gradient", "finger.minutiae")


@pytest.mark.parametrize("tail_probability", [0.1, 0.01, 1e-3, 1e-5, 1e-7])
def test_tail_extrapolation_is_conservative(tail_probability):
    sample = norm.ppf((np.arange(4000) + 0.5) / 4000)
    assert (
        tail_probability / 1000
        < norm.sf(thresholds.estimate_upper_quantile(sample, tail_probability))
        < tail_probability * 1.02
    )


@pytest.mark.parametrize("rule", [rule for rule in thresholds.RULE_TITLES if rule != thresholds.EVIDENCE_RULE])
def test_threshold_meets_target_and_rises_with_comparison_count(rule):
    lenient, strict = (thresholds.compute_threshold(rule, PAIR, (1, 1), target) for target in (0.02, 0.001))
    population = thresholds.simulate_population(rule, PAIR, (1, 1))
    assert np.mean(population.impostor > lenient) == pytest.approx(0.02, abs=0.002)
    assert np.mean(population.impostor > strict) < 0.0015
    assert np.mean(population.genuine > strict) > 0.8
    assert lenient < strict < thresholds.compute_threshold(rule, PAIR, (9, 9), 0.001)


@pytest.mark.parametrize("rule", thresholds.RULE_TITLES)
def test_terms_sum_to_fused_score(rule):
    claims = np.array([[(0.5, 0.9, 7), (0.2, 0.4, -1)], [(0.1, 0.3, -2), (0.6, 1, 15)]])
    bias = [
        thresholds.fuse_claims(rule, PAIR, rows) - np.dot(*thresholds.decompose_score(rule, PAIR, rows))
        for rows in claims
    ]
    assert bias == pytest.approx([bias[0] if rule == "svm" else 0] * 2, abs=1e-9)


@pytest.mark.parametrize("matcher", MATCHERS)
def test_every_matcher_ships_its_comparisons(matcher):
    population = thresholds.simulate_population("sum-minmax", (matcher,), (1,))
    assert np.median(population.genuine) > np.quantile(population.impostor, 0.9)
