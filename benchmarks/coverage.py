"""Coverage of the evaluation's 95% intervals, on simulated scores with known error rates.

python -m benchmarks.coverage [--runs N]

Mated scores are N(separation, 1) and non-mated ones N(0, 1). Part of each variance may come from subject effects.
"""

import argparse
from typing import NamedTuple

import numpy as np
from scipy.stats import norm

from biogui.evaluation.protocol import EvaluationProtocol
from biogui.evaluation.results import EER, RANK_1, Metric, MetricKind
from biogui.evaluation.runner import run_evaluation
from biogui.formats.comparisons import Comparisons

TARGET_FMR, TARGET_FPIR, THRESHOLD = 0.01, 0.1, 2.0


class Scenario(NamedTuple):
    subject_count: int
    attempts_per_subject: int
    separation: float
    mated_effect: float = 0
    """The standard deviation of a subject's effect on their mated scores."""
    non_mated_effect: float = 0
    """The standard deviation of each of the two subjects' effects on a non-mated score."""


SCENARIOS = (
    Scenario(100, 1, 2.8),
    Scenario(50, 5, 2.8),
    Scenario(50, 5, 2.8, 0.7),
    Scenario(200, 2, 3.3, 0.7, 0.3),
    Scenario(50, 5, 2.8, 0.7, 0.3),
    Scenario(20, 5, 2.8, 0.7, 0.3),
)


def simulate_comparisons(scenario: Scenario, rng: np.random.Generator) -> Comparisons:
    count, repeats, separation, mated_effect, non_mated_effect = scenario
    subjects = np.repeat(np.arange(count), repeats)
    effects = rng.normal(0, non_mated_effect, count)
    scores = rng.normal(effects[subjects, None] + effects, (1 - 2 * non_mated_effect**2) ** 0.5)
    means = rng.normal(separation, mated_effect, count)[subjects]
    scores[np.arange(len(subjects)), subjects] = rng.normal(means, (1 - mated_effect**2) ** 0.5)
    attempts, people = (tuple(map(str, range(size))) for size in scores.shape)
    return Comparisons(("matcher",), attempts, people, scores[..., None], subjects)


def compute_true_rates(scenario: Scenario) -> dict[Metric, float]:
    """Identification rates are integrated numerically, over the mated score and the probe subject's effect."""
    separation, effect = scenario.separation, scenario.non_mated_effect
    scores, probe_effects = np.linspace(-6, 10, 8001), effect * norm.ppf((np.arange(400) + 0.5) / 400)
    best_other_cdf = (
        norm.cdf(scores[:, None], probe_effects, (1 - effect**2) ** 0.5) ** (scenario.subject_count - 1)
    ).mean(1)
    rank1_density = norm.pdf(scores, separation) * best_other_cdf * (scores[1] - scores[0])
    return {
        RANK_1: rank1_density.sum(),
        EER: norm.sf(separation / 2),
        Metric(MetricKind.GAR, TARGET_FMR): norm.sf(norm.isf(TARGET_FMR) - separation),
        Metric(MetricKind.FNIR, TARGET_FPIR): 1 - rank1_density[best_other_cdf > 1 - TARGET_FPIR].sum(),
        Metric(MetricKind.FIXED_FMR): norm.sf(THRESHOLD),
        Metric(MetricKind.FIXED_FNMR): norm.cdf(THRESHOLD - separation),
    }


def measure_coverage(scenario: Scenario, run_count: int) -> dict[Metric, float]:
    rng, true_rates = np.random.default_rng(0), compute_true_rates(scenario)
    hit_counts = dict.fromkeys(true_rates, 0)
    for run in range(run_count):
        protocol = EvaluationProtocol(
            (), seed=run, target_fmrs=(TARGET_FMR,), target_fpirs=(TARGET_FPIR,), thresholds={"matcher": THRESHOLD}
        )
        rates = run_evaluation(simulate_comparisons(scenario, rng), protocol).results["matcher"].rates
        for metric, expected in true_rates.items():
            hit_counts[metric] += rates[metric].low <= expected <= rates[metric].high
    return {metric: count / run_count for metric, count in hit_counts.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--runs", type=int, default=1000)
    run_count = parser.parse_args().runs
    for scenario in SCENARIOS:
        coverage = measure_coverage(scenario, run_count)
        print(
            tuple(scenario),
            ", ".join(f"{metric.key} {100 * rate:.1f}" for metric, rate in coverage.items()),
            flush=True,
        )


if __name__ == "__main__":
    main()
