"""Verification thresholds for any fusion rule, matcher set and target FMR.

Each matcher ships a sample of mated and non-mated comparisons. Assuming independent traits, random combinations of
them simulate virtual subjects, whose fused non-mated scores determine the threshold.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, lru_cache

import numpy as np
from numpy.typing import ArrayLike

from biogui.assets import RESOURCES
from biogui.errors import BioguiError
from biogui.fusion.fitted import load_default_fit
from biogui.fusion.methods import METHODS
from biogui.fusion.scores import SCORE_RULES, fuse_scores
from biogui.fusion.votes import Floats
from biogui.messages import N_, _

EVIDENCE_RULE = "evidence"
RULE_TITLES = {EVIDENCE_RULE: N_("Calibrated evidence"), **{name: METHODS[name].title for name in SCORE_RULES}}
"""Display titles by rule name."""
COMPARISONS_PATH = RESOURCES / "calibration" / "comparisons.npz"
"""Arrays `<matcher>.genuine` and `<matcher>.impostor`: rows of (score, quality, evidence), ascending by score."""

_VIRTUAL_SUBJECT_COUNT = 40_000
_MIN_EMPIRICAL_TAIL = 0.01


@dataclass(frozen=True, eq=False)
class ScorePopulation:
    """Fused scores of virtual subjects, in ascending order."""

    genuine: Floats
    impostor: Floats


def validate_rule(rule: str) -> str:
    if rule not in RULE_TITLES:
        raise BioguiError(
            _("There is no rule named “{rule}”. Choose from: {names}.").format(rule=rule, names=", ".join(RULE_TITLES))
        )
    return rule


def fuse_claims(rule: str, matchers: Sequence[str], comparisons: ArrayLike) -> Floats:
    """`comparisons` is ... x matchers x (score, quality, evidence)."""
    scores, qualities, evidence = np.moveaxis(np.asarray(comparisons, np.float64), -1, 0)
    return (
        evidence.sum(-1)
        if rule == EVIDENCE_RULE
        else fuse_scores(scores, matchers, rule, load_default_fit(), qualities)
    )


def decompose_score(rule: str, matchers: Sequence[str], comparisons: ArrayLike) -> tuple[Floats, Floats]:
    """Return each matcher's normalized score and weight. Their dot product is the fused score minus any SVM bias."""
    rows = np.array(comparisons, np.float64)
    weights = rows[:, 1].copy() if rule == "sum-quality" else np.ones(len(rows))
    if rule == "svm":
        rule, weights = "sum-quality", load_default_fit().get_linear_model("svm", matchers)[0]
    rows[:, 1] = 1
    return np.array([fuse_claims(rule, [name], [row]) for name, row in zip(matchers, rows, strict=True)]), weights


def compute_threshold(
    rule: str, matchers: tuple[str, ...], comparison_counts: tuple[int, ...], target_fmr: float
) -> float:
    """Return the threshold for `target_fmr`. Each matcher's score is the maximum of its `comparison_counts`."""
    if rule == EVIDENCE_RULE:  # By Markov's inequality, P(non-mated likelihood ratio > T) <= 1 / T.
        return math.log(1 / target_fmr)
    return float(estimate_upper_quantile(simulate_population(rule, matchers, comparison_counts).impostor, target_fmr))


@lru_cache(maxsize=16)
def simulate_population(rule: str, matchers: tuple[str, ...], comparison_counts: tuple[int, ...]) -> ScorePopulation:
    rng = np.random.default_rng(0)
    genuine = [rng.choice(_load_comparisons(f"{name}.genuine"), _VIRTUAL_SUBJECT_COUNT) for name in matchers]
    impostor = [
        _sample_best_impostors(_load_comparisons(f"{n}.impostor"), count, rng)
        for n, count in zip(matchers, comparison_counts, strict=True)
    ]
    return ScorePopulation(
        *(np.sort(fuse_claims(rule, matchers, np.stack(side, axis=1))) for side in (genuine, impostor))
    )


def estimate_upper_quantile(sorted_scores: Floats, tail_probability: ArrayLike) -> Floats:
    """Return the value that the distribution of `sorted_scores` exceeds with `tail_probability`.

    Below `_MIN_EMPIRICAL_TAIL` the sample is too sparse, so the tail is extrapolated as an exponential. A normal tail
    decays faster, so the estimate is conservative.
    """
    probabilities, start = np.asarray(tail_probability, np.float64), int(len(sorted_scores) * (1 - _MIN_EMPIRICAL_TAIL))
    empirical = np.interp(1 - probabilities, np.linspace(0, 1, len(sorted_scores)), sorted_scores)
    extrapolated = sorted_scores[start] + (sorted_scores[start:].mean() - sorted_scores[start]) * np.log(
        _MIN_EMPIRICAL_TAIL / probabilities
    )
    return np.where(probabilities < _MIN_EMPIRICAL_TAIL, extrapolated, empirical)


def has_comparisons(matchers: Sequence[str]) -> bool:
    """Return True if `simulate_population` has samples for all `matchers`. Plugins ship none."""
    return load_default_fit().covers_matchers(matchers)


def _sample_best_impostors(rows: Floats, comparison_count: int, rng: np.random.Generator) -> Floats:
    """Sample non-mated rows, each distributed as the maximum of `comparison_count` comparisons."""
    quantiles = rng.random(_VIRTUAL_SUBJECT_COUNT) ** (1 / comparison_count)
    samples = rows[(quantiles * len(rows)).astype(np.intp)]
    samples[:, 0] = estimate_upper_quantile(rows[:, 0], 1 - quantiles)
    samples[:, 2] -= samples[:, 2].clip(0, math.log(comparison_count))
    return samples


@cache
def _load_comparisons(name: str) -> Floats:
    with np.load(COMPARISONS_PATH) as file:
        return file[name].astype(np.float64)
