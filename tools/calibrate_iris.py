"""Fit the iris matcher's calibration table.

    python -m tools.calibrate_iris DATA

As `tools.calibrate`, on every sensor in DATA, with degraded and wrongly segmented samples on both sides of the
non-mated pairs. The evidence of poor samples is capped. Uses only the even-numbered subjects.
"""

import argparse
from collections import Counter
from dataclasses import replace
from pathlib import Path

import numpy as np
from numpy.random import Generator

from biogui.evaluation.calibration import MAX_EVIDENCE, QUALITIES
from biogui.matchers import MATCHERS, ReferenceSet
from biogui.traits import Quality, Sample
from biogui.traits.iris.geometry import Contour, IrisGeometry
from tools.calibrate import fit_calibration, save_calibration
from tools.trials import LabeledSamples, Trial, extract_samples

MATCHER = "iris.gabor"
EVIDENCE_CAPS = np.interp(QUALITIES, (0.1, 0.2, 0.3, 0.4), (0, 1.5, 4.5, MAX_EVIDENCE))
"""A poor sample, under quality 0.3, stays below the lowest default threshold: ln(1000) = 6.9 for one subject."""
UNSEEN_SENSOR_MARGIN = 1.2
"""Widens the non-mated distribution, because the sensors in the data may not include the worst."""
FAILURE_QUALITY = 0.25
"""The quality of a simulated failure. The network's own failures have about this quality."""
FAILURE_GROUP = "wrong segmentation"


def corrupt_segmentation(sample: Sample, rng: Generator) -> Sample:
    """Return `sample` with wrong contours and nothing masked.

    Either the iris is taken for the pupil and the eyelids or aperture for the limbus, or both contours are displaced.
    """
    geometry = sample.get_geometry(IrisGeometry)
    x, y, radius = geometry.limbus.x, geometry.limbus.y, geometry.limbus.radius
    if rng.random() < 0.5:
        radii = radius * rng.uniform(0.85, 1), radius * rng.uniform(1.2, 1.4)
    else:
        x, y = rng.normal((x, y), 0.25 * radius)
        radii = geometry.pupil.radius * rng.uniform(0.4, 1.2), radius * rng.uniform(0.9, 1.3)
    pupil, limbus = (Contour.from_circle(x, y, contour_radius) for contour_radius in radii)
    mask = np.full(sample.pixels.shape[:2], 255, np.uint8)
    return replace(sample, quality=Quality(FAILURE_QUALITY), geometry=IrisGeometry(pupil, limbus, mask))


def run_iris_trial(labeled_samples: LabeledSamples) -> Trial:
    """Compare the probes with the references, adding a wrong segmentation and a degraded sample of each subject."""
    rng, matcher = np.random.default_rng(1), MATCHERS[MATCHER].load_matcher()
    references, probes = ([pair for pair in labeled_samples if pair[0].role == role] for role in ("enroll", "probe"))
    last_probes = {pair[0].subject_id: pair for pair in probes}  # The copies with two degradations.
    degraded_paths = {entry.path for entry, _ in last_probes.values()}
    probes = [pair for pair in probes if pair[0].path not in degraded_paths]
    references += last_probes.values()
    # If a sensor's samples are nearly all rejected, its probes have no non-mated reference and so no cohort level.
    subject_counts = Counter({entry.subject_id: entry.set for entry, _ in references}.values())
    probes = [pair for pair in probes if subject_counts[pair[0].set] > 1]
    for side in (references, probes):
        first_samples = {pair[0].subject_id: pair for pair in reversed(side)}.values()
        side += [
            (replace(entry, group=FAILURE_GROUP), corrupt_segmentation(sample, rng)) for entry, sample in first_samples
        ]
    # One subject index for all rows disables the discount for a shared pattern, which a tiny gallery cannot show.
    templates = np.array([matcher.create_template(sample) for _, sample in references])
    reference_set = ReferenceSet(templates, np.zeros(len(templates), np.intp))
    return Trial(
        [entry for entry, _ in probes],
        [entry for entry, _ in references],
        np.array([matcher.compare_probe(sample, reference_set) for _, sample in probes], float),
        np.minimum.outer(*([sample.quality.score for _, sample in side] for side in (probes, references))),
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    calibration = fit_calibration(run_iris_trial(extract_samples(parser.parse_args().data, "iris")), MAX_EVIDENCE)
    table = np.array(calibration["table"]).clip(-EVIDENCE_CAPS[:, None], EVIDENCE_CAPS[:, None])
    excess_range = UNSEEN_SENSOR_MARGIN * np.array(calibration["excess_range"])
    save_calibration(
        MATCHER, calibration | {"table": table.round(2).tolist(), "excess_range": excess_range.round(4).tolist()}
    )


if __name__ == "__main__":
    main()
