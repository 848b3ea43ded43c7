"""Fit the calibration tables that convert a trait's scores and qualities to evidence.

    python -m tools.calibrate DATA TRAIT

Requires all models. Uses only the even-numbered subjects, and only non-mated pairs from the same sensor.
`face.sface`, the iris and the fingerprint have their own scripts.
"""

import argparse
import json
from pathlib import Path

import numpy as np

from biogui.assets import RESOURCES
from biogui.evaluation.calibration import LabeledScores, fit_evidence_table, get_max_evidence
from biogui.matchers import MATCHERS
from tools.trials import Trial, extract_samples, run_trial


def fit_calibration(trial: Trial, max_evidence: float) -> dict[str, object]:
    mated = trial.match_attribute("subject_id")
    data = LabeledScores(
        trial.scores,
        trial.qualities,
        mated,
        trial.match_attribute("set") & ~mated,
        trial.match_attribute("group"),
        np.array([entry.subject_id for entry in trial.references]),
        np.array([f"{probe.set}/{probe.group}" for probe in trial.probes]),
    )
    calibration = fit_evidence_table(data, max_evidence)
    return calibration | {
        key: np.round(calibration[key], 4).tolist() for key in ("lowest_crowd", "highest_crowd", "excess_range")
    }


def save_calibration(name: str, calibration: dict[str, object]) -> None:
    path = RESOURCES / "calibration" / f"{name}.json"
    path.parent.mkdir(exist_ok=True)
    path.write_text(json.dumps(calibration).replace("], [", "],\n[") + "\n", encoding="utf-8")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("trait", choices=("face", "ear"))
    options = parser.parse_args()
    labeled_samples = extract_samples(options.data, options.trait)
    max_evidence = get_max_evidence(options.trait)
    for spec in MATCHERS.values():
        if spec.trait == options.trait and not spec.evidence_from and spec.name != "face.sface":
            save_calibration(spec.name, fit_calibration(run_trial(spec.name, labeled_samples), max_evidence))


if __name__ == "__main__":
    main()
