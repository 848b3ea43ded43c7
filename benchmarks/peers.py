"""Times the peers, in an environment of their own. Imports nothing of biogui.

python benchmarks/peers.py face FOLDER | iris WORDS SHIFTS | fisher PEOPLE SHOTS HEIGHT WIDTH
"""

import json
import statistics
import sys
import time
from collections.abc import Callable
from pathlib import Path

import cv2
import numpy as np


def measure_seconds(function: Callable[[], object]) -> float:
    start = time.perf_counter()
    function()
    return time.perf_counter() - start


def benchmark_face(directory: str) -> float:
    """Seconds to find, encode and look up one face among 100."""
    import face_recognition

    known = np.random.default_rng(0).normal(size=(100, 128))

    def search_face(image: np.ndarray) -> object:
        return face_recognition.face_distance(known, face_recognition.face_encodings(image)[0])

    images = [cv2.imread(str(path))[..., ::-1].copy() for path in sorted(Path(directory).glob("*.png"))]
    return statistics.median(measure_seconds(lambda image=image: search_face(image)) for image in images)


def benchmark_iris(words: str, shifts: str) -> float:
    """Comparisons a second, for codes of so many 64-bit words."""
    import iris

    rng, shape = np.random.default_rng(0), (16, int(words), 2)
    first, second = (
        iris.IrisTemplate(
            iris_codes=[rng.random(shape) < 0.5 for _ in range(2)],
            mask_codes=[rng.random(shape) < 0.9 for _ in range(2)],
            iris_code_version="v0.1",
        )
        for _ in range(2)
    )
    matcher = iris.HammingDistanceMatcher(rotation_shift=int(shifts))
    return 1 / statistics.median(measure_seconds(lambda: matcher.run(first, second)) for _ in range(100))


def benchmark_fisher(*sizes: str) -> float:
    """Seconds to train."""
    people, shots, height, width = map(int, sizes)
    images = list(np.random.default_rng(0).integers(0, 255, (people * shots, height, width), np.uint8))
    return measure_seconds(
        lambda: cv2.face.FisherFaceRecognizer_create().train(images, np.arange(people).repeat(shots))
    )


if __name__ == "__main__":
    print(
        json.dumps(
            {"face": benchmark_face, "iris": benchmark_iris, "fisher": benchmark_fisher}[sys.argv[1]](*sys.argv[2:])
        )
    )
