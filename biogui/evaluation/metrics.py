"""Point estimates of error rates. Scores are similarities, accepted if strictly above the threshold."""

from bisect import bisect_left
from enum import StrEnum
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from biogui.formats.comparisons import FAILED
from biogui.fusion.votes import Floats

MAX_RANK = 20
CURVE_RATES = 10.0 ** (np.arange(-120, 1) / 20)
"""The false positive rates at which curves are sampled, so that the curves of several folds can be averaged."""


class TieRule(StrEnum):
    """The rank assigned to a mate who is tied with other candidates."""

    SHARE = "share"
    WORST = "worst"
    BEST = "best"


class EqualErrorRate(NamedTuple):
    """Each rate is the mean of FMR and FNMR at one of the two thresholds between which they cross."""

    nearest: float
    """At the threshold with the smaller difference."""
    fvc2000: float
    """At the threshold with the smaller sum, as in pyeer. Lower than `nearest` when many scores are equal."""
    threshold: float
    """For `nearest`: midway between the highest rejected and the lowest accepted score."""


def count_above(sorted_scores: Floats, thresholds: ArrayLike) -> NDArray[np.intp]:
    return len(sorted_scores) - np.searchsorted(sorted_scores, np.asarray(thresholds), "right")


def compute_eer(genuine: Floats, impostor: Floats) -> EqualErrorRate:
    """Return the equal error rate. `impostor` must be sorted in ascending order."""
    genuine = np.sort(genuine)

    def compute_errors(threshold: float) -> tuple[float, float]:
        fmr = int(count_above(impostor, threshold)) / len(impostor)
        return fmr, (len(genuine) - int(count_above(genuine, threshold))) / len(genuine)

    def is_past_crossing(threshold: float) -> bool:
        fmr, fnmr = compute_errors(threshold)
        return fmr <= fnmr

    sides = [(scores, bisect_left(scores, True, key=is_past_crossing)) for scores in (genuine, impostor)]
    after = min(scores[index] for scores, index in sides if index < len(scores))
    before = max((scores[index - 1] for scores, index in sides if index), default=FAILED)
    errors = {threshold: compute_errors(threshold) for threshold in (before, after)}
    if errors[after][0] == errors[after][1]:
        errors = {after: errors[after]}
    nearest = min(errors, key=lambda threshold: abs(errors[threshold][0] - errors[threshold][1]))
    accepted = [scores[-count] for scores in (genuine, impostor) if (count := count_above(scores, nearest))]
    threshold = (nearest + min(accepted, default=nearest)) / 2
    return EqualErrorRate(sum(errors[nearest]) / 2, min(map(sum, errors.values())) / 2, float(threshold))


def find_thresholds(impostor: Floats, target_rates: ArrayLike) -> Floats:
    """Return the lowest threshold that keeps the sorted `impostor` scores within each of `target_rates`.

    A positive rate below 1 / len(impostor) cannot be measured and gives NaN. A rate of 0 gives the highest score.
    """
    rates = np.asarray(target_rates)
    allowed_counts = np.floor(rates * len(impostor) + 1e-6).astype(np.intp)
    indices = len(impostor) - 1 - allowed_counts
    thresholds = np.where(indices < 0, FAILED, impostor[indices.clip(0)])
    return np.where((allowed_counts > 0) | (rates == 0), thresholds, np.nan)


def locate_mates(scores: Floats, mate_indices: NDArray[np.intp]) -> Floats:
    """Return per attempt: the count of people ahead of the mate (infinity if unranked), and tied with the mate."""
    mated_scores = scores[np.arange(len(mate_indices)), mate_indices][:, None]
    is_ranked = np.isfinite(mated_scores[:, 0])
    ahead_counts = np.where(is_ranked, np.count_nonzero(scores > mated_scores, axis=1), np.inf)
    return np.column_stack([ahead_counts, np.where(is_ranked, np.count_nonzero(scores == mated_scores, axis=1) - 1, 0)])


def find_top_impostors(scores: Floats, mate_indices: NDArray[np.intp]) -> tuple[NDArray[np.intp], Floats]:
    """Return each attempt's highest-scoring non-mated person and that score, or -1 and `FAILED` if there is none."""
    others, mated = np.fmax(scores, FAILED), np.flatnonzero(mate_indices >= 0)
    others[mated, mate_indices[mated]] = FAILED
    top_impostors = others.argmax(1)
    impostor_scores = others[np.arange(len(others)), top_impostors]
    return np.where(impostor_scores > FAILED, top_impostors, -1), impostor_scores


def compute_rank_credits(positions: Floats, ties: str) -> Floats:
    """Return attempts x ranks: the credit in [0, 1] for finding the mate by each rank. See `locate_mates`."""
    remaining_ranks, tied_counts = np.arange(1, MAX_RANK + 1) - positions[:, :1], positions[:, 1:]
    credits = {
        TieRule.SHARE: remaining_ranks / (tied_counts + 1),
        TieRule.WORST: remaining_ranks - tied_counts,
        TieRule.BEST: remaining_ranks,
    }
    return np.clip(credits[TieRule(ties)], 0, 1)
