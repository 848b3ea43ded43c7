"""Single-threaded matcher benchmarks, for comparison with other libraries."""

from functools import partial

import numpy as np

from benchmarks.galleries import get_samples
from benchmarks.timing import measure_median_seconds
from biogui.matchers import MATCHERS, ReferenceSet
from biogui.matchers.hamming import find_best_rotations

IRIS_WORDS, IRIS_SHIFTS = 256, 15
"""open-iris's own code size, 16,384 bits, and its shifts either way."""
FISHER_SIZES = (200, 3, 40, 32)


def measure_iris_throughput() -> float:
    rng = np.random.default_rng(0)
    rotations, gallery = (
        rng.integers(2**64, size=(count, 2 * IRIS_WORDS), dtype=np.uint64) for count in (2 * IRIS_SHIFTS + 1, 20_000)
    )
    return len(gallery) / measure_median_seconds([partial(find_best_rotations, rotations, gallery, 0)] * 6)


def time_fisher_training() -> float:
    people, samples_per_subject, height, width = FISHER_SIZES
    matcher, probe = MATCHERS["face.fisher"].load_matcher(), get_samples(0)[0]
    templates = np.random.default_rng(0).integers(0, 255, (people * samples_per_subject, height * width), np.uint8)
    return measure_median_seconds(
        partial(matcher.compare_probe, probe, ReferenceSet(templates, np.arange(people).repeat(samples_per_subject)))
        for _ in range(4)
    )
