"""Fitting of the table that converts a matcher's scores and sample qualities to evidence."""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.stats import norm

from biogui.errors import BioguiError
from biogui.formats.comparisons import Comparisons
from biogui.fusion.evidence import COHORT_QUANTILE
from biogui.fusion.votes import Floats
from biogui.messages import _
from biogui.traits import TRAITS
from biogui.traits.quality import GOOD_QUALITY

QUALITIES = np.linspace(0, 1, 11)
QUALITY_BANDWIDTH = 0.15
TAIL_QUANTILE = 0.999
"""The non-mated standard deviation is estimated at this quantile, because false matches come from the tail."""
GROUP_TAIL_QUANTILE, MIN_PAIRS = 0.98, 300
SIMILAR_FRACTION = 1 - COHORT_QUANTILE
"""A group of similar subjects above this fraction of the gallery raises the cohort level itself."""
MAX_EVIDENCE = 20.0
MAX_SUPPORTING_EVIDENCE = 12.0
"""The shipped data has about 100,000 non-mated pairs. The tail beyond is extrapolated, so the evidence is capped."""
MIN_EVIDENCE = np.interp(QUALITIES, (0, GOOD_QUALITY - 0.1, GOOD_QUALITY, 1), (-0.7, -1.8, -5.2, -6.5))
"""The evidence floor for each of `QUALITIES`. Only a good sample's mismatch can veto an identification."""
UNOBSERVED_FAILURE_RATE = 0.002
"""The assumed fraction of mated comparisons that score as non-mated, even if the data has none."""

MIN_SUBJECT_COUNT, MIN_NON_MATED_COUNT = 20, 1000
"""For a user's calibration. With fewer pairs, `TAIL_QUANTILE` is not observed."""
_SHIPPED_NON_MATED_COUNT = 100_000


class LabeledScores(NamedTuple):
    """Every array but `reference_subjects` and `strata` is probes x references."""

    scores: Floats
    qualities: Floats
    mated: NDArray[np.bool_]
    non_mated: NDArray[np.bool_]
    same_group: NDArray[np.bool_]
    reference_subjects: NDArray[Any]
    strata: NDArray[Any]
    """A label for each probe's combination of sensor and demographic group."""


def get_max_evidence(trait: str) -> float:
    return MAX_SUPPORTING_EVIDENCE if TRAITS[trait].single_trait_margin is None else MAX_EVIDENCE


def fit_evidence_table(data: LabeledScores, max_evidence: float | Floats) -> dict[str, Any]:
    """Return the contents of a calibration file. `max_evidence` is one cap, or one for each of `QUALITIES`."""
    mated, non_mated, strata = data.mated, data.non_mated, data.strata
    cohort_levels = _compute_cohort_levels(data)
    min_level = float(np.quantile(cohort_levels, 0.25))
    max_level = max(float(np.quantile(cohort_levels[strata == stratum], 0.75)) for stratum in set(strata))
    excess = data.scores - np.maximum(cohort_levels, min_level)[:, None]

    # Non-mated scores are modeled as normal, with a standard deviation fitted to their upper tail. A mixture
    # component is shifted to match the group and sensor with the highest non-mated scores.
    center = float(np.median(excess[non_mated]))
    dispersion = float((np.quantile(excess[non_mated], TAIL_QUANTILE) - center) / norm.ppf(TAIL_QUANTILE))
    if not dispersion > 0:
        raise BioguiError(_("The non-mated scores do not vary, so their tail cannot be estimated."))
    group_scores = [excess[non_mated & data.same_group & (strata == stratum)[:, None]] for stratum in set(strata)]
    max_group_tail = max(np.quantile(pairs, GROUP_TAIL_QUANTILE) for pairs in group_scores if len(pairs) >= MIN_PAIRS)
    shift = max(0, (max_group_tail - center) / dispersion - norm.ppf(GROUP_TAIL_QUANTILE))
    z = np.linspace(-1, 10, 45)
    non_mated_density = (1 - SIMILAR_FRACTION) * norm.pdf(z) + SIMILAR_FRACTION * norm.pdf(z - shift)

    # Subjects enroll one or several images, so mated scores include both the first reference and the best one.
    rows = np.flatnonzero(mated.any(axis=1))
    selections = (mated.argmax(axis=1)[rows], *[np.where(mated, excess, -np.inf).argmax(axis=1)[rows]] * 2)
    values, qualities = (
        np.concatenate([table[rows, selection] for selection in selections]) for table in (excess, data.qualities)
    )
    values = (values - center) / dispersion
    table = [
        estimate_log_ratio(z, non_mated_density, values, norm.pdf(qualities, quality, QUALITY_BANDWIDTH)).clip(
            floor, cap
        )
        for quality, floor, cap in np.broadcast(QUALITIES, MIN_EVIDENCE, max_evidence)
    ]
    return {
        "genuine_pairs": len(rows),
        "impostor_pairs": int(non_mated.sum()),
        "lowest_crowd": min_level,
        "highest_crowd": max_level,
        "excess_range": [float(center + dispersion * end) for end in (z[0], z[-1])],
        "table": np.round(table, 2).tolist(),
    }


def fit_user_calibration(comparisons: Comparisons) -> dict[str, Any]:
    """Fit the calibration of the one matcher in `comparisons`, which must have qualities.

    The cap on evidence shrinks with the log of the non-mated count, so that a small set is extrapolated no further than
    the shipped one. It also shrinks below `GOOD_QUALITY`, since a user's set seldom has poor samples.
    """
    assert comparisons.qualities is not None
    scores = comparisons.scores[..., 0]
    rows = np.flatnonzero((np.isfinite(scores) & comparisons.genuine).any(1))
    scores, mated = scores[rows], comparisons.genuine[rows]
    non_mated = np.isfinite(scores) & ~mated
    subject_count, pair_count = int(mated.any(0).sum()), int(non_mated.sum())
    if subject_count < MIN_SUBJECT_COUNT or pair_count < MIN_NON_MATED_COUNT:
        message = _(
            "Calibration needs {min_subjects} people with two usable images, and {min_pairs:,} non-mated pairs. "
            "These images give {subjects} and {pairs:,}."
        )
        raise BioguiError(
            message.format(
                min_subjects=MIN_SUBJECT_COUNT, min_pairs=MIN_NON_MATED_COUNT, subjects=subject_count, pairs=pair_count
            )
        )
    if np.median(scores[mated]) <= np.median(scores[non_mated]):
        raise BioguiError(_("The mated scores are no higher than the others. A matcher must return similarities."))
    qualities = np.broadcast_to(comparisons.qualities[rows], scores.shape)
    data = LabeledScores(
        scores, qualities, mated, non_mated, np.ones_like(mated), np.arange(mated.shape[1]), np.zeros(len(rows))
    )
    scale = min(1, math.log(pair_count) / math.log(_SHIPPED_NON_MATED_COUNT)) * np.minimum(1, QUALITIES / GOOD_QUALITY)
    return fit_evidence_table(data, get_max_evidence(comparisons.matchers[0].partition(".")[0]) * scale)


def estimate_log_ratio(z: Floats, non_mated_density: Floats, mated: Floats, weights: Floats) -> Floats:
    """Return the log ratio of the mated to the non-mated density at `z`, made non-decreasing."""
    width = max(0.7, 0.25 * np.sqrt(np.cov(mated, aweights=weights + 1e-12)))
    density = norm.pdf(z[:, None], mated, width) @ weights / weights.sum()
    # A small uniform density covers the gap between the two distributions, where there is no data.
    density += UNOBSERVED_FAILURE_RATE * (non_mated_density + 0.5 * (z > 2))
    ratio = np.log(density / non_mated_density)
    return np.minimum.accumulate(ratio[::-1])[::-1]


def _compute_cohort_levels(data: LabeledScores) -> Floats:
    others, subjects = np.where(data.non_mated, data.scores, -np.inf), data.reference_subjects
    best = np.array([others[:, subjects == subject].max(axis=1) for subject in np.unique(subjects)])
    return np.nanquantile(np.where(best > -np.inf, best, np.nan), COHORT_QUANTILE, axis=0)
