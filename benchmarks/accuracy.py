"""Measure the documented single-trait accuracy figures: python -m benchmarks.accuracy DATA

DATA is a directory as described in tools/corpus.py. Requires all models.
"""

import sys
from collections.abc import Iterator
from functools import cache
from pathlib import Path

import cv2
import numpy as np
from scipy.stats import binomtest
from sklearn.datasets import load_sample_images

from biogui.engine.workers import map_in_parallel, use_one_thread_a_job
from biogui.evaluation.metrics import compute_eer
from biogui.formats.images import Image, read_image
from biogui.fusion.evidence import load_calibration
from biogui.fusion.verdict import DEFAULT_TARGET_FPIR
from biogui.matchers import MATCHERS, ReferenceSet
from biogui.traits import TRAITS, Sample
from tools.clutter import generate_clutter
from tools.corpus import CorpusEntry, read_index
from tools.trials import LabeledSamples, Trial, extract_samples, run_trial

OPENCV_SFACE_THRESHOLD = 0.363


def format_rate(count: int, total: int) -> str:
    low, high = binomtest(int(count), int(total)).proportion_ci()
    return f"{100 * count / total:.2f}% ({count:,} of {total:,}; {100 * low:.2f} to {100 * high:.2f})"


def extract_scaled(entries: list[CorpusEntry], scale: float = 1) -> LabeledSamples:
    def extract_entry(entry: CorpusEntry) -> object:
        interpolation = cv2.INTER_AREA if scale < 1 else cv2.INTER_CUBIC
        return TRAITS[entry.trait].extract_sample(
            cv2.resize(read_image(entry.path), None, fx=scale, fy=scale, interpolation=interpolation)
        )

    return [
        pair
        for pair in zip(entries, map_in_parallel(extract_entry, entries), strict=True)
        if isinstance(pair[1], Sample)
    ]


@cache
def load_held_out(data_directory: Path, trait: str) -> LabeledSamples:
    return extract_samples(data_directory, trait, "b")


def is_rank_one(trial: Trial) -> np.ndarray:
    return trial.match_attribute("subject_id")[np.arange(len(trial.probes)), trial.scores.argmax(axis=1)]


def report_iris_eer(name: str, entries: list[CorpusEntry]) -> None:
    """Report the EER over all pairs of `entries`. A pair with a failure to acquire scores 0."""
    matcher, samples = MATCHERS["iris.gabor"].load_matcher(), dict(extract_scaled(entries))
    # One subject index for all rows, so that each score depends only on its pair.
    templates = np.array([matcher.create_template(sample) for sample in samples.values()])
    references = ReferenceSet(templates, np.zeros(len(templates), np.intp))
    scores, present = np.zeros((len(entries), len(entries))), np.array([entry in samples for entry in entries])
    scores[np.ix_(present, present)] = list(
        map_in_parallel(lambda sample: matcher.compare_probe(sample, references), samples.values())
    )
    subject_ids, halves = np.array([(entry.subject_id, entry.half) for entry in entries]).T
    for subset, selected in (("all", halves != ""), ("odd-numbered", halves == "b")):
        pairs, is_mated = np.triu(np.outer(selected, selected), 1), subject_ids[:, None] == subject_ids
        mated, non_mated = scores[pairs & is_mated], np.sort(scores[pairs & ~is_mated])
        counts = f"{len(mated):,} mated and {len(non_mated):,} non-mated pairs"
        print(f"{name}, {subset}: EER {100 * compute_eer(mated, non_mated).nearest:.2f}%, {counts}")


def report_iris(data_directory: Path) -> None:
    all_entries = read_index(data_directory, "iris", None)
    for sensor in ("iitd", "upol"):
        entries = [entry for entry in all_entries if entry.set.startswith(sensor)]
        report_iris_eer(f"iris, {sensor}", entries)
        report_iris_scales(f"iris, {sensor}", entries)


def report_iris_scales(name: str, entries: list[CorpusEntry]) -> None:
    extracted_samples = extract_scaled(entries)
    reference_samples, probes = (
        [pair for pair in extracted_samples if pair[0].role == "enroll"],
        [entry for entry in entries if entry.role == "probe"],
    )
    for scale in (0.5, 1, 2):
        print(
            f"{name}, rank-1, probes x{scale}:",
            format_rate(
                is_rank_one(run_trial("iris.gabor", reference_samples + extract_scaled(probes, scale))).sum(),
                len(probes),
            ),
        )


def generate_negatives(data_directory: Path, trait: str) -> Iterator[Image | Path]:
    rng = np.random.default_rng(99)
    yield from (generate_clutter(rng, 480, eyes=trait != "iris") for _ in range(200))
    for photograph in load_sample_images().images:
        for top, left in rng.integers(0, (150, 250), (25, 2)):
            yield photograph[top : top + 280, left : left + 390, ::-1].copy()
    for other in TRAITS.keys() - {trait}:
        # A three-quarter view shows an ear, and a profile shows some of a face.
        entries = [
            e for e in read_index(data_directory, other, "b") if not (e.set == "london" and "front" not in e.path.stem)
        ]
        yield from (entry.path for entry in entries[:: max(1, len(entries) // 150)])


def report_rejections(data_directory: Path) -> None:
    for name, trait in TRAITS.items():
        images = (
            read_image(source) if isinstance(source, Path) else source
            for source in generate_negatives(data_directory, name)
        )
        refused = [not isinstance(outcome, Sample) for outcome in map_in_parallel(trait.extract_sample, images)]
        print(f"refused as {name}:", format_rate(sum(refused), len(refused)))


def report_groups(data_directory: Path) -> None:
    """Report the FMR within each demographic group of the London set, with the whole set enrolled."""
    extracted_samples = extract_scaled(
        [entry for entry in read_index(data_directory, "face", None) if entry.set == "london"]
    )
    for matcher in ("face.sface", "face.deep", "face.gradient"):
        trial, calibration = run_trial(matcher, extracted_samples), load_calibration(matcher)
        people, subject_indices = np.unique([entry.subject_id for entry in trial.references], return_inverse=True)
        columns = np.unique(subject_indices, return_index=True)[1]
        evidence = np.array(
            [
                calibration.compute_subject_evidence(scores[None], qualities[None], subject_indices, len(people))
                for scores, qualities in zip(trial.scores, trial.qualities, strict=True)
            ]
        )
        for group in sorted({probe.group for probe in trial.probes}):
            same_group = (
                trial.match_attribute("group")
                & ~trial.match_attribute("subject_id")
                & np.array([[probe.group == group] for probe in trial.probes])
            )
            if same_group.any():
                matched = evidence[same_group[:, columns]] >= -np.log(DEFAULT_TARGET_FPIR)
                fixed = f"; over 0.363: {100 * np.mean(trial.scores[same_group] > OPENCV_SFACE_THRESHOLD):.1f}%"
                print(
                    f"{matcher}, {group}:", format_rate(matched.sum(), len(matched)) + fixed * (matcher == "face.sface")
                )


def report_quality(data_directory: Path) -> None:
    for trait, matcher in (("face", "face.sface"), ("ear", "ear.deep"), ("iris", "iris.gabor")):
        labeled_samples = load_held_out(data_directory, trait)
        wrong = ~is_rank_one(run_trial(matcher, labeled_samples))
        grades = np.array([sample.quality.grade for entry, sample in labeled_samples if entry.role == "probe"])
        for grade in ("good", "fair", "poor"):
            print(
                f"{matcher} rank-1 errors, {grade}:", format_rate(wrong[grades == grade].sum(), (grades == grade).sum())
            )


if __name__ == "__main__":
    use_one_thread_a_job()
    for report in (report_iris, report_rejections, report_groups, report_quality):
        report(Path(sys.argv[1]))
