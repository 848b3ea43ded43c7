"""Counts what the shortlist of a large gallery loses against an exhaustive search, with real probes.

    python -m benchmarks.shortlist DATA [--half a]

The references are those of the real subjects of one half, among distractors that are mixed from the other half's
templates. Each trait gets its share of a three-trait shortlist, and no help from the other two: the worst case.
"""

import argparse
from collections import Counter
from collections.abc import Iterator
from itertools import batched, chain
from pathlib import Path

import numpy as np

from biogui.engine.comparison import select_shortlist
from biogui.engine.scoring import compute_pair_quality
from biogui.engine.search import SINGLE_TRAIT_MARGINS
from biogui.engine.workers import use_one_thread_a_job
from biogui.fusion.evidence import load_calibration
from biogui.fusion.verdict import DecisionPolicy
from biogui.matchers import MATCHERS, ReferenceSet, ShortlistingMatcher, Template
from biogui.matchers.binary_codes import BinaryCodes
from biogui.matchers.vectors import get_levels, get_scales, quantize_vectors
from tools.trials import LabeledSamples, extract_samples

GALLERY_SIZES = (10_000, 100_000)
_TEMPLATES_PER_DISTRACTOR = 2
_BATCH_SIZE = 2000
_IRIS_PARTS = (0, 32), (32, 32), (64, 128), (192, 128)
"""The first word and the length of the coarse code, the full code and their masks."""
_IRIS_SECTORS = 8


def mix_vectors(donors: Template, rng: np.random.Generator) -> Template:
    """Return templates from a normal distribution with the mean and covariance of `donors`."""
    vectors = get_levels(donors) * get_scales(donors)[:, None]
    weights = rng.standard_normal((_BATCH_SIZE, len(donors)), np.float32) / np.float32(len(donors) ** 0.5)
    return quantize_vectors(vectors.mean(axis=0) + weights @ (vectors - vectors.mean(axis=0)))


def mix_irises(donors: Template, rng: np.random.Generator) -> Template:
    """Return templates whose every sector is a random sector of a random one of `donors`."""
    words = donors.view(np.uint64)
    rows, sectors = (rng.integers(count, size=(_BATCH_SIZE, _IRIS_SECTORS)) for count in (len(words), _IRIS_SECTORS))
    parts = [
        words[:, start : start + length].reshape(len(words), _IRIS_SECTORS, -1)[rows, sectors].reshape(_BATCH_SIZE, -1)
        for start, length in _IRIS_PARTS
    ]
    return np.hstack([*parts, words[rows[:, 0], -1:]]).view(np.uint8)


def generate_distractors(name: str, donors: Template, person_count: int) -> Iterator[Template]:
    """Yield the same batches on each call. Those of 100,000 people are too large to keep."""
    rng, mix_templates = np.random.default_rng(0), mix_irises if name == "iris.gabor" else mix_vectors
    for _batch in batched(range(_TEMPLATES_PER_DISTRACTOR * person_count), _BATCH_SIZE, strict=True):
        yield mix_templates(donors, rng)


def count_losses(name: str, samples: LabeledSamples, donor_samples: LabeledSamples, person_count: int) -> Counter[str]:
    matcher, calibration = MATCHERS[name].load_matcher(), load_calibration(name)
    assert isinstance(matcher, ShortlistingMatcher)
    references = [(entry, sample) for entry, sample in samples if entry.role == "enroll"]
    templates = np.array([matcher.create_template(sample) for _entry, sample in references])
    donors = np.array([matcher.create_template(sample) for entry, sample in donor_samples if entry.role == "enroll"])
    subject_ids, real_owners = np.unique([entry.subject_id for entry, _sample in references], return_inverse=True)
    owners = np.append(real_owners, len(subject_ids) + np.arange(person_count).repeat(_TEMPLATES_PER_DISTRACTOR))
    codes = BinaryCodes.create_empty(len(matcher.create_code(templates[0])), len(owners))
    for batch in chain([templates], generate_distractors(name, donors, person_count)):
        codes = codes.append_codes(np.array([matcher.create_code(template) for template in batch]))
    qualities = np.array([sample.quality.score for _entry, sample in references])
    sides = np.array([sample.side for _entry, sample in references])
    threshold, counts = DecisionPolicy(person_count, SINGLE_TRAIT_MARGINS).threshold, Counter[str]()
    omitted = []
    for entry, probe in samples:
        if entry.role != "probe" or not (is_mated := subject_ids[real_owners] == entry.subject_id).any():
            continue
        coarse_scores = np.zeros(owners.max() + 1, np.float32)
        np.maximum.at(coarse_scores, owners, matcher.search_codes(probe, codes))
        counts["probes"] += 1
        if real_owners[is_mated][0] not in select_shortlist(coarse_scores, query_count=3):
            scores = matcher.compare_probe(probe, ReferenceSet(templates, np.zeros(len(templates), np.intp)))
            pair_qualities = compute_pair_quality(probe, qualities, sides)
            evidence = calibration.compute_subject_evidence(
                scores[None], pair_qualities[None], real_owners, len(subject_ids)
            )
            counts["not shortlisted"] += 1
            counts["above the threshold"] += bool(evidence[real_owners[is_mated][0]] >= threshold)
            if is_mated[scores.argmax()]:
                omitted.append((probe, scores.max()))
    for batch in generate_distractors(name, donors, person_count):
        distractors = ReferenceSet(batch, np.zeros(len(batch), np.intp))
        omitted = [
            (probe, score) for probe, score in omitted if score > matcher.compare_probe(probe, distractors).max()
        ]
    counts["first"] = len(omitted)
    return counts


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path, metavar="DATA")
    parser.add_argument("--half", choices=["a", "b"], default="b", help="the probes' half; a was used for tuning")
    options = parser.parse_args()
    use_one_thread_a_job()
    columns = "probes", "not shortlisted", "first", "above the threshold"
    print("| Matcher | Enrolled | Mated probes | Not shortlisted | Of those, exactly first | Above the threshold |")
    for trait, names in (("iris", ["gabor"]), ("ear", ["deep", "gradient"]), ("face", ["deep", "gradient"])):
        samples, donors = (
            extract_samples(options.data, trait, half) for half in ("ab" if options.half == "a" else "ba")
        )
        for name in (f"{trait}.{name}" for name in names):
            for person_count in GALLERY_SIZES:
                counts = count_losses(name, samples, donors, person_count)
                print(
                    f"| `{name}` | {person_count:,} | {' | '.join(str(counts[key]) for key in columns)} |", flush=True
                )


if __name__ == "__main__":
    main()
