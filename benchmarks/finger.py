"""Compares fingerprint CPU time with NBIS, and on real fingerprints also accuracy and failures to acquire.

pip install ".[bench]" && python -m benchmarks.finger [DATA]

Without DATA the fingerprints are synthetic. With it, every fingerprint is compared with every other of its set.
"""

import argparse
import time
from collections.abc import Callable
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from biogui.demo.people import make_people
from biogui.engine.workers import use_one_thread_a_job
from biogui.evaluation.metrics import compute_eer
from biogui.formats.images import Image, read_image
from biogui.matchers import MATCHERS, ReferenceSet
from biogui.traits import TRAITS, Sample
from tools.clutter import generate_clutter
from tools.corpus import read_index

LARGE_GALLERY_SIZE = 10_000
FAILURE_SCORE = -1.0
extract_sample, matcher = TRAITS["finger"].extract_sample, MATCHERS["finger.minutiae"].load_matcher()


def measure_cpu_time(function: Callable[[], Any]) -> tuple[Any, float]:
    start = time.process_time()
    return function(), time.process_time() - start


def build_references(samples: list[Sample], size: int = 0) -> ReferenceSet:
    templates = np.array([matcher.create_template(sample) for sample in samples])
    rows = np.arange(size or len(samples))
    return ReferenceSet(templates[rows % len(samples)], rows)


def run_biogui(files: list[bytes]) -> tuple[np.ndarray, float, float]:
    """Return the scores of all pairs of `files`, and the CPU seconds of extraction and of comparison."""
    results, extraction = measure_cpu_time(
        lambda: [extract_sample(cv2.imdecode(np.frombuffer(file, np.uint8), 0)) for file in files]
    )
    acquired = [index for index, item in enumerate(results) if isinstance(item, Sample)]
    gallery, templating = measure_cpu_time(lambda: build_references([results[index] for index in acquired]))
    scores = np.full((len(files), len(files)), FAILURE_SCORE)
    scores[np.ix_(acquired, acquired)], comparison = measure_cpu_time(
        lambda: [matcher.compare_probe(results[row], gallery) for row in acquired]
    )
    return scores, extraction + templating, comparison


def run_nbis(files: list[bytes]) -> tuple[np.ndarray, float, float]:
    import nbis

    settings = nbis.NbisExtractorSettings(
        min_quality=0.0, get_center=False, check_fingerprint=False, compute_nfiq2=False, ppi=None
    )
    extractor = nbis.new_nbis_extractor(settings)
    results, extraction = measure_cpu_time(lambda: [extractor.extract_minutiae(file) for file in files])
    scores, comparison = measure_cpu_time(lambda: [[probe.compare(other) for other in results] for probe in results])
    return np.array(scores, float), extraction, comparison


def compute_eer_percent(scores: np.ndarray, fingers: np.ndarray, selected: np.ndarray) -> float:
    same, pairs = fingers == fingers[:, None], selected & selected[:, None] & ~np.eye(len(fingers), dtype=bool)
    return 100 * compute_eer(scores[pairs & same], np.sort(scores[pairs & ~same])).nearest


def read_sets(data_directory: Path | None) -> dict[str, list[tuple[int, Image]]]:
    if data_directory is None:
        people = enumerate(make_people(10))
        return {"synthetic": [(index, item.photograph("finger", shot)) for index, item in people for shot in range(3)]}
    sets: dict[str, list[tuple[int, Image]]] = {}
    for entry in read_index(data_directory, "finger", None):
        sets.setdefault(entry.set, []).append((int(entry.person), read_image(entry.path)))
    return sets


def report_rejections(data_directory: Path) -> None:
    rng = np.random.default_rng(7)
    kinds = {"synthetic clutter": [generate_clutter(rng, int(rng.integers(200, 640))) for _ in range(400)]}
    for trait in ("face", "ear", "iris"):
        entries = read_index(data_directory, trait, "b")
        kinds[trait] = [read_image(entries[index].path) for index in rng.choice(len(entries), 100, replace=False)]
    for kind, images in kinds.items():
        accepted_count = sum(isinstance(extract_sample(image), Sample) for image in images)
        print(f"{kind}: {accepted_count} of {len(images)} accepted as fingerprints")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path, nargs="?")
    data_directory = parser.parse_args().data
    use_one_thread_a_job()
    sets = read_sets(data_directory)
    samples = [item for _, image in next(iter(sets.values())) if isinstance(item := extract_sample(image), Sample)]
    large = build_references(samples, LARGE_GALLERY_SIZE)
    matcher.compare_probe(samples[0], large)  # Loads the compiled code.
    search_seconds = measure_cpu_time(lambda: matcher.compare_probe(samples[1], large))[1]
    print(f"One probe against {LARGE_GALLERY_SIZE:,} fingerprints: {search_seconds:.2f} s")

    for name, system in {"biogui": run_biogui, **({"NBIS": run_nbis} if find_spec("nbis") else {})}.items():
        rates, seconds = [], np.zeros(2)
        for set_name, fingerprints in sets.items():
            fingers = np.array([finger for finger, _ in fingerprints])
            scores, *durations = system([cv2.imencode(".png", image)[1].tobytes() for _, image in fingerprints])
            rates.append(
                [
                    compute_eer_percent(scores, fingers, selected)
                    for selected in (fingers >= 0, fingers % 2 == 0, fingers % 2 == 1)
                ]
            )
            seconds += durations
            failure_count = np.sum(np.diag(scores) == FAILURE_SCORE)
            print(f"{name}, {set_name}: EER {rates[-1][0]:.2f}%, {failure_count} failed to acquire")
        sizes = np.array([len(fingerprints) for fingerprints in sets.values()])
        print("{}: mean EER {:.2f}%; even fingers {:.2f}%, odd {:.2f}%".format(name, *np.mean(rates, axis=0)))
        extraction_milliseconds, comparison_rate = 1000 * seconds[0] / sizes.sum(), sizes @ sizes / seconds[1]
        print(f"{name}: {extraction_milliseconds:.0f} ms a fingerprint, {comparison_rate:,.0f} comparisons/s")
    if data_directory:
        report_rejections(data_directory)


if __name__ == "__main__":
    main()
