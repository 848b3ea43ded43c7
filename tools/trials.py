"""Computes mated and non-mated scores for clean and degraded samples of real subjects."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from biogui.engine.scoring import compute_pair_quality
from biogui.formats.images import decode_jpeg, encode_jpeg, read_image
from biogui.matchers import MATCHERS, ReferenceSet
from biogui.traits import TRAITS, Sample
from tools.augmentation import apply_capture_faults
from tools.corpus import CorpusEntry, read_index

DEGRADED_COPIES = 2
PROBES_PER_SUBJECT = 4

LabeledSamples = list[tuple[CorpusEntry, Sample]]


@dataclass(frozen=True)
class Trial:
    """`scores` and `qualities` are probes x references."""

    probes: list[CorpusEntry]
    references: list[CorpusEntry]
    scores: np.ndarray
    qualities: np.ndarray

    def match_attribute(self, attribute: str) -> np.ndarray:
        probes, references = (
            np.array([getattr(entry, attribute) for entry in side]) for side in (self.probes, self.references)
        )
        return probes[:, None] == references


def extract_samples(data_directory: Path, trait: str, half: str | None = "a") -> LabeledSamples:
    """Extract the samples of `trait` in `half`, adding each mated probe with one and with two degradations."""
    rng, labeled_samples, probes = np.random.default_rng(1), [], dict[str, int]()
    entries = read_index(data_directory, trait, half)
    enrolled_ids = {entry.subject_id for entry in entries if entry.role == "enroll"}
    for entry in entries:
        probes[entry.subject_id] = probes.get(entry.subject_id, 0) + (entry.role == "probe")
        if entry.role == "spare" or (entry.role == "probe" and probes[entry.subject_id] > PROBES_PER_SUBJECT):
            continue
        images = [read_image(entry.path)]
        if entry.role == "probe" and entry.subject_id in enrolled_ids:
            images += [
                decode_jpeg(encode_jpeg(apply_capture_faults(images[0], rng, 1 + copy)))
                for copy in range(DEGRADED_COPIES)
            ]
        labeled_samples += [
            (entry, result) for result in map(TRAITS[trait].extract_sample, images) if isinstance(result, Sample)
        ]
    return labeled_samples


def run_trial(matcher_name: str, labeled_samples: LabeledSamples) -> Trial:
    matcher = MATCHERS[matcher_name].load_matcher()
    reference_samples, probes = (
        [pair for pair in labeled_samples if pair[0].role == role] for role in ("enroll", "probe")
    )
    subject_indices = np.unique([entry.subject_id for entry, _ in reference_samples], return_inverse=True)[1]
    references = ReferenceSet(
        np.array([matcher.create_template(sample) for _, sample in reference_samples]), subject_indices
    )
    qualities, sides = (
        np.array([reference.quality.score for _, reference in reference_samples]),
        np.array([reference.side for _, reference in reference_samples]),
    )
    return Trial(
        [entry for entry, _ in probes],
        [entry for entry, _ in reference_samples],
        np.array([matcher.compare_probe(sample, references) for _, sample in probes], float),
        np.array([compute_pair_quality(sample, qualities, sides) for _, sample in probes]),
    )
