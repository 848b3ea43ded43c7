"""Fit the calibration table of `face.sface` to a measured non-mated tail.

    python -m tools.calibrate_sface DATA LARGE_DATA

LARGE_DATA is laid out like DATA, and holds thousands of people photographed on different days, such as LFW. It gives
the mated scores and the non-mated tail. DATA gives the level of the group and sensor in which people look most alike.
Requires all models, and uses only the even-numbered subjects. The output contains score statistics and no image data.
"""

import argparse
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from scipy.stats import norm

from biogui.evaluation.calibration import (
    GROUP_TAIL_QUANTILE,
    MAX_EVIDENCE,
    MIN_EVIDENCE,
    QUALITIES,
    QUALITY_BANDWIDTH,
    estimate_log_ratio,
)
from biogui.fusion.evidence import COHORT_QUANTILE
from biogui.matchers import MATCHERS, ReferenceSet
from biogui.traits.quality import FAIR_QUALITY
from tools.calibrate import save_calibration
from tools.trials import LabeledSamples, extract_samples

MATCHER = "face.sface"
TAIL_PROBABILITIES = np.array([1e-2, 3e-3, 1e-3, 3e-4, 1e-4, 3e-5, 1e-5])
"""A normal tail is fitted through the non-mated quantiles at these false match rates."""
MIN_GROUP_PAIRS = 100
RATIO_GAIN = 2.0
"""Supporting evidence rises this much faster than the log likelihood ratio, until it reaches -ln(FMR)."""


@dataclass(frozen=True)
class FusedTrial:
    """The arrays are probes x subjects."""

    scores: np.ndarray
    levels: np.ndarray
    """The mean of the probe's and the reference's cohort level."""
    qualities: np.ndarray
    mated: np.ndarray


def run_fused_trial(labeled_samples: LabeledSamples) -> FusedTrial:
    matcher = MATCHERS[MATCHER].load_matcher()
    references, probes = ([pair for pair in labeled_samples if pair[0].role == role] for role in ("enroll", "probe"))
    subject_ids, subject_indices = np.unique([entry.subject_id for entry, _ in references], return_inverse=True)
    reference_qualities = np.array([sample.quality.score for _, sample in references])
    templates = np.array([matcher.create_template(sample) for _, sample in references])
    fused = matcher.fuse_references(ReferenceSet(templates, subject_indices), reference_qualities)
    scores = np.array([fused.score_probes(matcher.fuse_probes([sample])) for _, sample in probes])
    probe_levels = np.quantile(np.sort(scores)[:, :-1], COHORT_QUANTILE, axis=1)
    subjects = range(len(subject_ids))
    reference_levels = [np.quantile(fused.score_reference(index), COHORT_QUANTILE) for index in subjects]
    best_qualities = [reference_qualities[subject_indices == index].max() for index in subjects]
    return FusedTrial(
        scores,
        (probe_levels[:, None] + reference_levels) / 2,
        np.minimum.outer([sample.quality.score for _, sample in probes], best_qualities),
        np.array([entry.subject_id for entry, _ in probes])[:, None] == subject_ids,
    )


def measure_group_tails(labeled_samples: LabeledSamples) -> dict[str, float]:
    """Return the `GROUP_TAIL_QUANTILE` of non-mated scores within each sensor, and each of its groups of people."""
    groups = {entry.subject_id: f"{entry.set}/{entry.group}" for entry, _ in labeled_samples if entry.role == "enroll"}
    tails = {}
    for group in sorted(set(groups.values())):
        members = [pair for pair in labeled_samples if groups.get(pair[0].subject_id) == group]
        if len({entry.subject_id for entry, _ in members}) > 2:
            trial = run_fused_trial(members)
            scores = trial.scores[~trial.mated & (trial.qualities >= FAIR_QUALITY)]
            if len(scores) >= MIN_GROUP_PAIRS:
                tails[group] = float(np.quantile(scores, GROUP_TAIL_QUANTILE))
    return tails


def fit_tail_calibration(trial: FusedTrial, worst_group_tail: float) -> dict[str, object]:
    lowest_level = float(np.quantile(trial.levels, 0.25))
    excess = trial.scores - np.maximum(trial.levels, lowest_level)
    non_mated = excess[~trial.mated]
    dispersion, center = np.polyfit(norm.isf(TAIL_PROBABILITIES), np.quantile(non_mated, 1 - TAIL_PROBABILITIES), 1)
    z = np.linspace(-1, 10, 45)
    mated_z, mated_qualities = (excess[trial.mated] - center) / dispersion, trial.qualities[trial.mated]
    table = []
    for quality, floor in zip(QUALITIES, MIN_EVIDENCE, strict=True):
        ratio = estimate_log_ratio(z, norm.pdf(z), mated_z, norm.pdf(mated_qualities, quality, QUALITY_BANDWIDTH))
        table.append(
            np.where(ratio > 0, np.minimum(RATIO_GAIN * ratio, -norm.logsf(z)), ratio).clip(floor, MAX_EVIDENCE)
        )
    return {
        "genuine_pairs": int(trial.mated.sum()),
        "impostor_pairs": len(non_mated),
        "lowest_crowd": round(lowest_level, 4),
        "highest_crowd": round(worst_group_tail - float(np.quantile(non_mated, GROUP_TAIL_QUANTILE)), 4),
        "excess_range": [round(float(center + dispersion * end), 4) for end in (z[0], z[-1])],
        "table": np.round(table, 2).tolist(),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("large_data", type=Path)
    options = parser.parse_args()
    worst_group_tail = max(measure_group_tails(extract_samples(options.data, "face")).values())
    trial = run_fused_trial(extract_samples(options.large_data, "face"))
    save_calibration(MATCHER, fit_tail_calibration(trial, worst_group_tail))


if __name__ == "__main__":
    main()
