"""Fit the fingerprint matcher's calibration table.

    python -m tools.calibrate_finger DATA

As `tools.calibrate`, but every impression is the reference in one round. With so few fingers, first impressions
alone give too few non-mated pairs to estimate the tail.
"""

import argparse
from dataclasses import replace
from pathlib import Path

import numpy as np

from biogui.evaluation.calibration import MAX_EVIDENCE
from biogui.formats.images import read_image
from biogui.traits import TRAITS, Sample
from tools.augmentation import apply_capture_faults
from tools.calibrate import fit_calibration, save_calibration
from tools.corpus import read_index
from tools.trials import LabeledSamples, Trial, run_trial

MATCHER = "finger.minutiae"


def run_round_robin(data_directory: Path, half: str = "a") -> Trial:
    """Compare every impression, clean and with one degradation, with the references of every other round."""
    rng, extract = np.random.default_rng(1), TRAITS["finger"].extract_sample
    references_by_subject: dict[str, LabeledSamples] = {}
    probes: LabeledSamples = []
    for entry in read_index(data_directory, "finger", half):
        image = read_image(entry.path)
        clean, degraded = extract(image), extract(apply_capture_faults(image, rng, 1))
        probes += [(replace(entry, role="probe"), result) for result in (clean, degraded) if isinstance(result, Sample)]
        if isinstance(clean, Sample):
            references_by_subject.setdefault(entry.subject_id, []).append((replace(entry, role="enroll"), clean))
    trials = []
    for references in zip(*references_by_subject.values(), strict=False):
        paths = {entry.path for entry, _ in references}
        trials.append(run_trial(MATCHER, [*references, *(probe for probe in probes if probe[0].path not in paths)]))
    return Trial(
        [entry for trial in trials for entry in trial.probes],
        trials[0].references,
        np.vstack([trial.scores for trial in trials]),
        np.vstack([trial.qualities for trial in trials]),
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    save_calibration(MATCHER, fit_calibration(run_round_robin(parser.parse_args().data), MAX_EVIDENCE))


if __name__ == "__main__":
    main()
