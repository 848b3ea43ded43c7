"""Sample the comparisons that give verification its thresholds and its score distribution plot.

    python -m tools.sample_comparisons DATA

Requires all models and the calibration tables. Uses only the even-numbered subjects, and only non-mated pairs from
the same sensor. The output contains scores, and no image data or subject identifiers.
"""

import argparse
from collections.abc import Mapping
from pathlib import Path

import numpy as np

from biogui.fusion.evidence import find_best_rows, load_calibration
from biogui.fusion.thresholds import COMPARISONS_PATH
from biogui.matchers import MATCHERS
from biogui.traits import TRAITS
from tools.calibrate_finger import MATCHER, run_round_robin
from tools.trials import Trial, extract_samples, run_trial

MAX_COMPARISONS = {"genuine": 600, "impostor": 4000}


def compute_trial_evidence(matcher: str, trial: Trial) -> np.ndarray:
    """Return the evidence of each pair in `trial`, with the other subjects of the probe's sensor as the cohort."""
    calibration, cohort = load_calibration(matcher), trial.match_attribute("set") & ~trial.match_attribute("subject_id")
    people, subject_indices = np.unique([entry.subject_id for entry in trial.references], return_inverse=True)
    evidence = []
    for scores, qualities, others in zip(trial.scores, trial.qualities, cohort, strict=True):
        top, _ = find_best_rows(scores[others], subject_indices[others], len(people))
        evidence.append(calibration.compute_evidence(scores, qualities, top[top > -np.inf]))
    return np.array(evidence)


def save_comparisons(trials: Mapping[str, Trial]) -> None:
    rng, sampled = np.random.default_rng(0), {}
    for name, trial in trials.items():
        evidence_matcher = MATCHERS[name].evidence_from or name
        table = np.stack(
            [trial.scores, trial.qualities, compute_trial_evidence(evidence_matcher, trials[evidence_matcher])], axis=-1
        )
        for kind, pairs in (
            ("genuine", trial.match_attribute("subject_id")),
            ("impostor", trial.match_attribute("set") & ~trial.match_attribute("subject_id")),
        ):
            rows = rng.permutation(table[pairs])[: MAX_COMPARISONS[kind]]
            sampled[f"{name}.{kind}"] = rows[rows[:, 0].argsort()].astype(np.float16)
    np.savez_compressed(COMPARISONS_PATH, allow_pickle=False, **sampled)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    data_directory = parser.parse_args().data
    trials = {MATCHER: run_round_robin(data_directory)}
    for trait in (trait for trait in TRAITS if trait != "finger"):
        labeled_samples = extract_samples(data_directory, trait)
        trials |= {name: run_trial(name, labeled_samples) for name, spec in MATCHERS.items() if spec.trait == trait}
    save_comparisons(trials)


if __name__ == "__main__":
    main()
