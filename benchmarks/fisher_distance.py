"""Rank-1 of the Fisher matchers by cosine, as shipped, and by Euclidean distance, as in the paper.

python -m benchmarks.fisher_distance DATA

Each subject enrolls one image. Images in which the trait is not found are left out.
"""

import argparse
from pathlib import Path

import numpy as np
from scipy.spatial.distance import cdist

from biogui.formats.images import read_image
from biogui.matchers import ReferenceSet
from biogui.matchers.fisher import FisherMatcher
from biogui.traits import TRAITS, Sample
from tools.corpus import read_index

MAX_PROBES_PER_SUBJECT = 4


def load_samples(data: Path, trait: str, half: str) -> list[list[Sample]]:
    """Return each subject's reference, followed by their probes."""
    paths: dict[str, dict[str, list[Path]]] = {}
    for entry in read_index(data, trait, half):
        paths.setdefault(entry.subject_id, {}).setdefault(entry.role, []).append(entry.path)
    subjects = []
    for roles in paths.values():
        selected = roles.get("enroll", [])[:1] + roles.get("probe", [])[:MAX_PROBES_PER_SUBJECT]
        results = [TRAITS[trait].extract_sample(read_image(path)) for path in selected]
        if "enroll" in roles and isinstance(results[0], Sample):
            subjects.append([result for result in results if isinstance(result, Sample)])
    return subjects


def measure_rank1(trait: str, subjects: list[list[Sample]]) -> str:
    matcher = FisherMatcher(trait)
    references = ReferenceSet(
        np.array([matcher.create_template(samples[0]) for samples in subjects]), np.arange(len(subjects))
    )
    projected = matcher.project_images(references.templates, references)
    outcomes = [
        (
            matcher.compare_probe(probe, references).argmax() == index,
            cdist(matcher.project_probe(probe, references), projected).min(0).argmin() == index,
        )
        for index, samples in enumerate(subjects)
        for probe in samples[1:]
    ]
    cosine, euclidean = 100 * np.mean(outcomes, axis=0)
    return f"{len(subjects)} subjects, {len(outcomes)} probes: cosine {cosine:.1f}, Euclidean {euclidean:.1f}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    data = parser.parse_args().data
    for trait in ("face", "ear"):
        for half in "ab":
            print(f"{trait}.fisher, half {half}, {measure_rank1(trait, load_samples(data, trait, half))}", flush=True)


if __name__ == "__main__":
    main()
