"""Plot FNIR against FPIR for faces, beside bare YuNet + SFace: python -m benchmarks.open_set DATA OUTPUT.svg

DATA is a directory as described in tools/corpus.py, such as LFW. Everyone with a reference image is enrolled, and the
others make non-mated attempts. A failure to enroll or to acquire counts as a miss. Requires all models.
"""

import argparse
from collections import defaultdict
from contextlib import suppress
from pathlib import Path

import cv2
import numpy as np
from matplotlib.figure import Figure

from benchmarks.accuracy import format_rate
from benchmarks.bare_face import create_opencv_recognizer
from biogui import models
from biogui.engine import Attempt, Consent, Engine, EnrollmentError
from biogui.engine.inputs import extract_sample
from biogui.engine.workers import map_in_parallel, use_one_thread_a_job
from biogui.traits import TRAITS
from tools.corpus import CorpusEntry, read_index

TARGETS = (0.01, 0.001)


def search_with_biogui(references: dict[str, list[Path]], probes: list[CorpusEntry]) -> list[tuple[str, float]]:
    """Return each probe's leading subject, and the smallest FPIR target at which the evidence would identify them."""
    engine, results = Engine.in_memory(), []
    for subject_id, paths in references.items():
        if samples := Attempt.from_images({"face": paths}).samples:
            with suppress(EnrollmentError):
                engine.enroll(subject_id, samples, Consent.on_file(["face"]))
    for result in map_in_parallel(lambda probe: extract_sample("face", probe.path), probes):
        identification = engine.identify(Attempt.from_results([result]), record=False)
        leaders, verdict = identification.consensus.leaders, identification.verdict
        log_target = np.log(identification.enrolled_count) + TRAITS["face"].single_trait_margin - verdict.evidence
        results.append((engine.name(leaders[0]), np.exp(log_target)) if leaders else ("", np.inf))
    return results


def search_with_bare_models(references: dict[str, list[Path]], probes: list[CorpusEntry]) -> list[tuple[str, float]]:
    """Return each probe's closest subject and the negated cosine, from OpenCV's own classes on the central face."""
    detector = cv2.FaceDetectorYN.create(str(models.require_model(models.YUNET)), "", (320, 320), 0.6)
    recognizer = create_opencv_recognizer()

    def embed_face(path: Path) -> np.ndarray:
        image = cv2.imread(str(path))
        detector.setInputSize(image.shape[1::-1])
        if (faces := detector.detect(image)[1]) is None:
            return np.zeros(128)
        central = min(faces, key=lambda face: np.hypot(*(face[:2] + face[2:4] / 2 - np.array(image.shape[1::-1]) / 2)))
        vector = recognizer.feature(recognizer.alignCrop(image, central))[0]
        return vector / np.linalg.norm(vector)

    subject_ids = [subject_id for subject_id, paths in references.items() for _ in paths]
    vectors = np.array([embed_face(path) for paths in references.values() for path in paths])
    rows = (vectors @ embed_face(probe.path) for probe in probes)
    return [(subject_ids[row.argmax()], -row.max()) for row in rows]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("output", type=Path)
    options = parser.parse_args()
    use_one_thread_a_job()
    entries, references = read_index(options.data, "face", None), defaultdict(list)
    for entry in entries:
        if entry.role == "enroll":
            references[entry.subject_id].append(entry.path)
    probes = [entry for entry in entries if entry.role == "probe"]
    is_mated = np.array([probe.subject_id in references for probe in probes])
    figure = Figure((6, 3.8), layout="constrained")
    axes = figure.subplots()
    for label, search in (("biogui", search_with_biogui), ("Bare YuNet + SFace", search_with_bare_models)):
        leaders, distances = map(np.array, zip(*search(references, probes), strict=True))
        mated = np.where(leaders == [probe.subject_id for probe in probes], distances, np.inf)[is_mated]
        non_mated = np.sort(distances[~is_mated])
        fpir, fnir = np.arange(len(non_mated)) / len(non_mated), (mated >= non_mated[:, None]).mean(axis=1)
        (line,) = axes.step(100 * fpir[1:], 100 * fnir[1:], where="post", label=label)
        for target in TARGETS:
            print(f"{label}: FNIR {100 * fnir[fpir <= target].min():.1f}% at a measured FPIR of {target:.1%}")
            if search is search_with_biogui:
                false_positives, misses = (non_mated <= target).sum(), (mated > target).sum()
                print(f"  target {target:.1%}: FPIR", format_rate(false_positives, len(non_mated)))
                print(f"  target {target:.1%}: FNIR", format_rate(misses, len(mated)))
                point = 100 * max(1, false_positives) / len(non_mated), 100 * misses / len(mated)
                axes.plot(*point, "o", color=line.get_color())
                axes.annotate(f"target {100 * target:g}%", point, (4, 14), textcoords="offset points")
    axes.set(xscale="log", xlim=(0.04, 30), ylim=(0, 15), xlabel="FPIR, %", ylabel="FNIR, %")
    axes.xaxis.set_major_formatter("{x:g}")
    axes.grid(alpha=0.3)
    axes.legend()
    figure.savefig(options.output, metadata={"Date": None})


if __name__ == "__main__":
    main()
