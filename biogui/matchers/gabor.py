"""The iris matcher: Gabor phase bits, compared by masked Hamming distance at any rotation, mirrored or not.

A score is 1 minus that distance, shrunk toward 0.5 as fewer independent bits are compared. Non-mated scores are
therefore about 0.54 whatever the sensor, the blur or the occlusion.

A template is a row of 64-bit words: a coarse code and its mask, the full code and its mask, and the redundancy.
"""

from statistics import NormalDist
from weakref import WeakKeyDictionary

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from biogui.formats.images import Image
from biogui.matchers import iris_shortlist
from biogui.matchers.base import ReferenceSet, ShortlistingMatcher, Template
from biogui.matchers.binary_codes import BinaryCodes
from biogui.matchers.hamming import Words, compute_elastic_agreements, find_best_rotations
from biogui.messages import _
from biogui.traits import Sample
from biogui.traits.iris.code import IrisCode, encode_strip
from biogui.traits.iris.drawing import draw_boundaries, draw_differences, draw_strip
from biogui.traits.iris.strip import ANGULAR_SAMPLES, unwrap_sample

MIN_SCORE = 0.5

_COARSE_STEP, _FULL_STEP = 8, 2
"""The angular samples from one word of a code to the next."""
_FULL_START = 2 * ANGULAR_SAMPLES // _COARSE_STEP
_FULL_BITS = 64 * ANGULAR_SAMPLES // _FULL_STEP
_REDUNDANCY_STEPS = 1000
"""The fixed-point scale of a template's last word."""
_MAX_UPRIGHT_ROTATION = 30
"""In angular samples: 42 degrees."""
_UPRIGHT_ROTATIONS = np.arange(-_MAX_UPRIGHT_ROTATION, _MAX_UPRIGHT_ROTATION + 1)
_ALL_ROTATIONS = np.arange(ANGULAR_SAMPLES) - ANGULAR_SAMPLES // 2

# Boundaries have errors and an iris does not dilate linearly, so each eighth of the code may shift by a few radial
# and angular samples. The costs were chosen on the even-numbered IIT Delhi subjects.
_RADIAL_SHIFTS = 0, -1, 1, -2, 2
_ANGULAR_SHIFTS = np.arange(-3, 4)
_SHIFT_COSTS = (np.not_equal(_RADIAL_SHIFTS, 0)[:, None] + np.abs(_ANGULAR_SHIFTS) / 3).astype(np.float32)

_NON_MATED = NormalDist(0.539, 0.007)
"""Fitted to the upper tail of the even-numbered subjects' non-mated scores."""
_RUNNER_UP_TOLERANCE = 0.01
"""How far the second best subject may exceed the expected non-mated maximum before scores are discounted."""
_MAX_DISCOUNT = 2.5
"""The bound lets an eye that is enrolled under two names still match both."""
_MATCH_SCORE = 0.575
"""Five standard deviations. Without an upright score above this, the other orientations are searched."""
_ORIENTATION_PENALTY = 0.01
"""Subtracted from a score at another orientation, so that searching 8 times as many adds few false matches."""
_ORIENTATION_CANDIDATES = 3
_MAX_SECONDARY_SCORE = 0.57
"""Iris texture seldom scores higher at a second, unrelated orientation."""
_SECONDARY_WEIGHT = 2
"""The discount per unit of score above that. At 2, a fully symmetric pattern cannot reach `_MATCH_SCORE`."""
_PEAK_HALF_WIDTH = 16
"""In angular samples. Rotations this close to the best one are part of the same match."""


class GaborMatcher(ShortlistingMatcher):
    version, code_version = "2", "1"

    def __init__(self) -> None:
        self._codes: WeakKeyDictionary[Sample, IrisCode] = WeakKeyDictionary()

    def create_template(self, sample: Sample) -> Template:
        code = self._encode_sample(sample)
        words, redundancy = code.pack_words(), np.array([_REDUNDANCY_STEPS * code.redundancy], np.uint64)
        parts = words[:, ::_COARSE_STEP].ravel(), words[:, ::_FULL_STEP].ravel(), redundancy
        return np.concatenate(parts).view(np.uint8)

    def prepare_probe(self, probe: Sample) -> None:
        self._encode_sample(probe)

    def compare_probe(self, probe: Sample, references: ReferenceSet) -> NDArray[np.float32]:
        code, gallery = self._encode_sample(probe), references.templates.view(np.uint64)
        scores, search = _compute_elastic_scores(code, gallery, _UPRIGHT_ROTATIONS), _OrientationSearch(code)
        candidates = np.flatnonzero(scores > _MATCH_SCORE)
        if not len(candidates):
            coarse_scores = _compute_coarse_scores(search.codes, gallery)
            candidates = np.argsort(coarse_scores)[-_ORIENTATION_CANDIDATES:]
        for row in candidates:
            scores[row] = search.rescore_template(gallery[row : row + 1], scores[row])
        return _discount_shared_pattern(scores, references)

    def create_code(self, template: Template) -> NDArray[np.uint8]:
        return iris_shortlist.create_code(*template.view(np.uint64)[_FULL_START:-1].reshape(2, -1))

    def search_codes(self, probe: Sample, codes: BinaryCodes) -> NDArray[np.float32]:
        return iris_shortlist.search_codes(self._encode_sample(probe), codes, _MAX_UPRIGHT_ROTATION)

    def explain_comparison(self, probe: Sample, reference: Sample, references: ReferenceSet) -> dict[str, Image]:
        probe_strip, reference_strip = unwrap_sample(probe), unwrap_sample(reference)
        search = _OrientationSearch(encode_strip(probe_strip))
        mirrored, rotation, _score = search.find_orientation(self.create_template(reference).view(np.uint64)[None])
        caption = (
            _("Probe unrolled, mirrored and turned {degrees:.0f}°")
            if mirrored
            else _("Probe unrolled, turned {degrees:.0f}°")
        )
        return {
            _("Probe iris"): draw_boundaries(probe),
            _("Enrolled iris"): draw_boundaries(reference),
            caption.format(degrees=abs(rotation) * 360 / ANGULAR_SAMPLES): draw_strip(probe_strip, rotation, mirrored),
            _("Enrolled unrolled"): draw_strip(reference_strip),
            _("Differing bits"): draw_differences(search.codes[mirrored], encode_strip(reference_strip), rotation),
        }

    def _encode_sample(self, sample: Sample) -> IrisCode:
        """Cached for the lifetime of `sample`, which a search or an enrollment compares several times."""
        if (code := self._codes.get(sample)) is None:
            code = self._codes[sample] = encode_strip(unwrap_sample(sample))
        return code


class _OrientationSearch:
    """Compares one probe code with single templates at every rotation, mirrored and not."""

    def __init__(self, code: IrisCode) -> None:
        self.codes = [code, code.mirror_columns()]
        self._rotated = np.vstack(
            [_rotate_words(variant.pack_words(), _FULL_STEP, _ALL_ROTATIONS) for variant in self.codes]
        )

    def find_orientation(self, template: Words) -> tuple[bool, int, float]:
        """Return whether the best match with `template` is mirrored, its rotation, and the best score elsewhere."""
        stored = np.ascontiguousarray(template[:, _FULL_START:-1])
        scores = _to_scores(find_best_rotations(stored, self._rotated, 0)[0], self.codes[0], template).reshape(2, -1)
        is_upright = np.outer([True, False], np.abs(_ALL_ROTATIONS) <= _MAX_UPRIGHT_ROTATION)
        mirrored, index = divmod(int((scores + _ORIENTATION_PENALTY * is_upright).argmax()), ANGULAR_SAMPLES)
        scores[mirrored].put(index + np.arange(-_PEAK_HALF_WIDTH, _PEAK_HALF_WIDTH + 1), MIN_SCORE, mode="wrap")
        return bool(mirrored), int(_ALL_ROTATIONS[index]), float(scores.max())

    def rescore_template(self, template: Words, upright_score: float) -> float:
        """Return the score of `template` at its best orientation, discounted if it also matches at another.

        Iris texture matches at one orientation only. The patterns that a sensor adds to every eye, such as the
        reflections of its illuminators and the shadows of the eyelids, are symmetric and match at several.
        """
        mirrored, rotation, secondary_score = self.find_orientation(template)
        score = upright_score
        if mirrored or abs(rotation) > _MAX_UPRIGHT_ROTATION:
            rotated_score = _compute_elastic_scores(self.codes[mirrored], template, rotation + _ANGULAR_SHIFTS)[0]
            score = max(score, rotated_score - _ORIENTATION_PENALTY)
        return max(MIN_SCORE, score - _SECONDARY_WEIGHT * max(0, secondary_score - _MAX_SECONDARY_SCORE))


def _discount_shared_pattern(scores: NDArray[np.float32], references: ReferenceSet) -> NDArray[np.float32]:
    """Shrink `scores` toward the non-mated mean if a second subject also matches. Their order is unchanged.

    Irises are independent, so a probe that matches several subjects shares a pattern of the sensor with them.
    """
    other_scores = scores[references.subject_indices != references.subject_indices[scores.argmax()]]
    if not len(other_scores):
        return scores
    other_count = len(other_scores) + references.omitted_count
    limit = _NON_MATED.inv_cdf(other_count / (other_count + 1)) + _RUNNER_UP_TOLERANCE
    discount = min(_MAX_DISCOUNT, (float(other_scores.max()) - _NON_MATED.mean) / (limit - _NON_MATED.mean))
    if discount <= 1:
        return scores
    return np.minimum(scores, _NON_MATED.mean + (scores - _NON_MATED.mean) / discount)


def _rotate_words(words: Words, column_step: int, rotations: NDArray[np.intp]) -> Words:
    """Return one row for each of `rotations`: the code at every `column_step`th sample, followed by its mask."""
    by_rotation = sliding_window_view(np.hstack([words, words]), ANGULAR_SAMPLES, axis=1)[..., ::column_step]
    return np.ascontiguousarray(by_rotation.transpose(1, 0, 2)[rotations % ANGULAR_SAMPLES]).reshape(len(rotations), -1)


def _compute_coarse_scores(codes: list[IrisCode], gallery: Words) -> NDArray[np.float32]:
    """Return a value that ranks the rows of `gallery` by their best match with `codes` at every second rotation."""
    probes = np.vstack([_rotate_words(code.pack_words(), _COARSE_STEP, _ALL_ROTATIONS[::2]) for code in codes])
    return _to_scores(find_best_rotations(probes, gallery, 0)[0], codes[0], gallery)


def _compute_elastic_scores(code: IrisCode, gallery: Words, rotations: NDArray[np.intp]) -> NDArray[np.float32]:
    probes = np.stack([_rotate_words(code.pack_words(shift), _FULL_STEP, rotations) for shift in _RADIAL_SHIFTS])
    best_indices = find_best_rotations(probes[0], gallery, _FULL_START)[1]
    return _to_scores(
        compute_elastic_agreements(probes, gallery, _FULL_START, best_indices, _SHIFT_COSTS), code, gallery
    )


def _to_scores(agreements: NDArray[np.float32], code: IrisCode, gallery: Words) -> NDArray[np.float32]:
    """Scale `agreements` to scores. Their non-mated variance is at most the geometric mean of the redundancies."""
    redundancies = code.redundancy * np.maximum(gallery[:, -1] / _REDUNDANCY_STEPS, 1)
    return (0.5 + agreements / (2 * _FULL_BITS**0.5 * redundancies**0.25)).clip(MIN_SCORE, 1).astype(np.float32)
