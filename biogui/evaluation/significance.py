"""Paired, two-sided tests of the difference between two systems on the same subjects."""

from itertools import product

import numpy as np
from scipy.special import ndtr

from biogui.errors import BioguiError
from biogui.evaluation.bootstrap import Indices
from biogui.evaluation.results import EER, RANK_1, Evaluation, PairedTest, SystemResult
from biogui.fusion.votes import TIE_TOLERANCE, Floats
from biogui.messages import _

_PERMUTATION_COUNT = 2**14
_BATCH_SIZE = 2**10


def run_paired_tests(evaluation: Evaluation, attempt_subjects: Indices) -> list[PairedTest]:
    """Test each of the protocol's `compared_pairs` on rank-1 and on the EER, where both systems have them."""
    tests = []
    for names in evaluation.protocol.compared_pairs:
        for name in filter(evaluation.unavailable.__contains__, names):
            message = _("{name} cannot be compared, because it needs {requirement}.")
            raise BioguiError(message.format(name=name, requirement=evaluation.unavailable[name]))
        first, second = (evaluation.results[name] for name in names)
        outcomes = {RANK_1: compare_rank1(first, second, attempt_subjects), EER: compare_eers(first, second)}
        if not any(outcomes.values()):
            raise BioguiError(_("{0} and {1} have neither ranks nor an EER in common.").format(*names))
        tests += [PairedTest(*names, metric, *outcome, outcome[1]) for metric, outcome in outcomes.items() if outcome]
    for metric in (RANK_1, EER):
        indices = [index for index, test in enumerate(tests) if test.metric == metric]
        for index, adjusted in zip(
            indices, adjust_p_values(np.array([tests[i].p_value for i in indices])), strict=True
        ):
            tests[index] = tests[index]._replace(adjusted_p_value=float(adjusted))
    return tests


def compare_rank1(first: SystemResult, second: SystemResult, attempt_subjects: Indices) -> tuple[float, float] | None:
    """Return the difference in rank-1 rate over the attempts that both systems made, and its p-value."""
    if first.rank1_credits is None or second.rank1_credits is None:
        return None
    differences = first.rank1_credits - second.rank1_credits
    if not (is_paired := ~np.isnan(differences)).any():
        return None
    subject_sums = np.bincount(attempt_subjects[is_paired], differences[is_paired]).astype(np.float64)
    return float(differences[is_paired].mean()), compute_sign_flip_p_value(subject_sums)


def compare_eers(first: SystemResult, second: SystemResult) -> tuple[float, float] | None:
    """Return the difference in EER, and the p-value of a z-test on the paired bootstrap's standard error."""
    if first.eer_replicates is None or second.eer_replicates is None:
        return None
    difference = first.rates[EER].value - second.rates[EER].value
    standard_error = float(np.std(first.eer_replicates - second.eer_replicates))
    return difference, float(2 * ndtr(-abs(difference) / standard_error)) if standard_error else 1.0


def compute_sign_flip_p_value(differences: Floats) -> float:
    """Test the sum of per-subject `differences` by flipping their signs. On values of ±1 this is McNemar's test.

    The test is exact if all flips number at most `_PERMUTATION_COUNT`, and otherwise uses that many random ones.
    """
    differences = differences[abs(differences) > TIE_TOLERANCE]
    observed = abs(differences.sum()) - TIE_TOLERANCE
    if 2 ** len(differences) <= _PERMUTATION_COUNT:
        signs = np.array(list(product((-1, 1), repeat=len(differences))))
        return float(np.mean(abs(signs @ differences) >= observed))
    rng = np.random.default_rng(0)
    batches = (
        rng.choice((-1.0, 1.0), (_BATCH_SIZE, len(differences))) for _batch in range(_PERMUTATION_COUNT // _BATCH_SIZE)
    )
    return (1 + sum(int((abs(signs @ differences) >= observed).sum()) for signs in batches)) / (1 + _PERMUTATION_COUNT)


def adjust_p_values(p_values: Floats) -> Floats:
    """Return `p_values` adjusted for multiple tests by Holm's step-down method."""
    order, adjusted = p_values.argsort(), np.empty(len(p_values))
    adjusted[order] = np.maximum.accumulate(p_values[order] * np.arange(len(p_values), 0, -1)).clip(max=1)
    return adjusted
