import dataclasses

import cv2
import numpy as np
import pytest

from biogui.demo.people import make_people
from biogui.formats.images import decode_jpeg, encode_jpeg, read_image
from biogui.fusion.evidence import load_calibration
from biogui.matchers.base import ReferenceSet
from biogui.matchers.binary_codes import BinaryCodes
from biogui.matchers.gabor import MIN_SCORE, GaborMatcher
from biogui.traits import decode_geometry, encode_geometry
from biogui.traits.iris import extract_sample
from biogui.traits.iris.code import encode_strip
from biogui.traits.iris.geometry import Contour, IrisGeometry
from biogui.traits.iris.strip import Strip, unwrap_sample
from biogui.traits.quality import FAIR_QUALITY
from tools.calibrate_iris import corrupt_segmentation

MATCH, MISMATCH = 0.65, 0.61
matcher = GaborMatcher()


def build_references(samples):
    return ReferenceSet(np.stack([matcher.create_template(sample) for sample in samples]), np.arange(len(samples)))


def assert_matches_only(scores, row):
    assert scores[row] > MATCH
    assert np.delete(scores, row).max() < MISMATCH


@pytest.fixture(scope="module")
def people():
    return make_people(8, seed=3)


@pytest.fixture(scope="module")
def reference_samples(people):
    return [extract_sample(person.photograph("iris", 0)) for person in people]


@pytest.fixture(scope="module")
def reference_set(reference_samples):
    return build_references(reference_samples)


@pytest.fixture(scope="module")
def photographs(people):
    return [person.photograph("iris", 1) for person in people]


def rotate_image(image, degrees):
    height, width = image.shape[:2]
    rotation = cv2.getRotationMatrix2D((width / 2, height / 2), degrees, 1)
    return cv2.warpAffine(image, rotation, (width, height), borderMode=cv2.BORDER_REPLICATE)


def add_occluding_bar(image):
    image = image.copy()
    image[len(image) // 2 : len(image) * 5 // 8] = 90
    return image


TRANSFORMS = {
    "as taken": lambda image: image,
    "tilted left": lambda image: rotate_image(image, 30),
    "tilted right": lambda image: rotate_image(image, -30),
    "smaller": lambda image: cv2.resize(image, None, fx=0.55, fy=0.55, interpolation=cv2.INTER_AREA),
    "larger": lambda image: cv2.resize(image, None, fx=3, fy=3),
    "gray": lambda image: cv2.cvtColor(image, cv2.COLOR_BGR2GRAY),
    "dim": lambda image: image // 4,
    "blurred": lambda image: cv2.GaussianBlur(image, (0, 0), 2.5),
    "barred": add_occluding_bar,
    "mirrored": lambda image: cv2.flip(image, 1),
    "sideways": lambda image: np.rot90(image).copy(),
    "upside down": lambda image: np.rot90(image, 2).copy(),
    "mirrored and tilted": lambda image: rotate_image(cv2.flip(image, 1), 60),
}


@pytest.mark.parametrize("transform", TRANSFORMS)
def test_transformed_probe_matches_only_mated_reference(photographs, reference_set, transform):
    for row, photograph in enumerate(photographs):
        assert_matches_only(
            matcher.compare_probe(extract_sample(TRANSFORMS[transform](photograph)), reference_set), row
        )


def test_template_is_reproducible_from_stored_sample(reference_samples, reference_set):
    stored = dataclasses.replace(
        reference_samples[0], pixels=decode_jpeg(encode_jpeg(reference_samples[0].pixels)), outline=()
    )
    template = matcher.create_template(stored)
    assert (template.dtype, template.shape) == (np.uint8, (2568,))
    assert matcher.compare_probe(reference_samples[0], build_references([stored])) == pytest.approx(
        matcher.compare_probe(reference_samples[0], reference_set)[:1], abs=0.02
    )


def test_textureless_probe_has_minimum_score(reference_samples, reference_set):
    blank = dataclasses.replace(reference_samples[0], pixels=np.full_like(reference_samples[0].pixels, 100))
    assert (matcher.compare_probe(blank, reference_set) == MIN_SCORE).all()


@pytest.mark.parametrize("transform", TRANSFORMS)
def test_code_search_finds_the_match_at_any_orientation(photographs, reference_set, transform):
    codes = np.array([matcher.create_code(template) for template in reference_set.templates])
    distractors = np.random.default_rng(0).integers(256, size=(3000, codes.shape[1]), dtype=np.uint8)
    store = BinaryCodes.create_empty(codes.shape[1], 1).append_codes(np.vstack([codes, distractors]))
    agreements = matcher.search_codes(extract_sample(TRANSFORMS[transform](photographs[2])), store)
    assert agreements[2] == agreements.max()
    assert (agreements == agreements.max()).sum() <= 4


def test_mirrored_probe_is_found_in_large_gallery(photographs, reference_set):
    cohort = np.random.default_rng(0).integers(0, 256, (1000, reference_set.templates.shape[1]), np.uint8)
    cohort[:, -8:] = reference_set.templates[0, -8:]
    templates = np.vstack([cohort, reference_set.templates])
    scores = matcher.compare_probe(
        extract_sample(cv2.flip(photographs[2], 1)), ReferenceSet(templates, np.arange(len(templates)))
    )
    assert_matches_only(scores, len(cohort) + 2)


def test_mirrored_code_equals_code_of_mirrored_strip(reference_samples):
    strip = unwrap_sample(reference_samples[0])
    expected = encode_strip(Strip(strip.intensities[:, ::-1].copy(), strip.valid[:, ::-1].copy()))
    actual = encode_strip(strip).mirror_columns()
    assert (actual.bits == expected.bits)[expected.mask].mean() > 0.999


def test_blur_raises_redundancy(photographs):
    sharp, blurred = (
        encode_strip(unwrap_sample(extract_sample(image))).redundancy
        for image in (photographs[0], cv2.GaussianBlur(photographs[0], (0, 0), 4))
    )
    assert blurred > 1.5 * sharp


@pytest.mark.parametrize("pupil_offset", [0, 30], ids=["right contours", "wrong contours"])
def test_sample_of_release_0_1_0_still_matches(photographs, reference_samples, pupil_offset):
    contours = np.frombuffer(encode_geometry(reference_samples[0])[4:92], "<f4").copy()
    contours[0] += pupil_offset
    eyelids = np.array([-2, 0, 0, 2, 0, 0], "<f4")
    geometry = decode_geometry("iris", contours.tobytes() + eyelids.tobytes())
    assert geometry.mask is None
    references = build_references([dataclasses.replace(reference_samples[0], geometry=geometry)])
    assert matcher.compare_probe(extract_sample(photographs[0]), references)[0] > MATCH


def add_sensor_pattern(sample, pattern):
    """Return `sample` with `pattern` added around its center, and the contours and mask of an ideal eye."""
    height, width = pattern.shape
    pixels = (cv2.resize(sample.pixels, (width, height)) + pattern[..., None]).clip(0, 255).astype(np.uint8)
    pupil, limbus = (Contour.from_circle((width - 1) / 2, (height - 1) / 2, radius) for radius in (45, 100))
    return dataclasses.replace(
        sample, pixels=pixels, geometry=IrisGeometry(pupil, limbus, np.full_like(pixels[..., 0], 255))
    )


@pytest.fixture
def sensor_pattern():
    noise = cv2.GaussianBlur(np.random.default_rng(0).normal(size=(280, 280)), (0, 0), 2.5)
    return noise / noise.std()


def test_pattern_shared_by_all_subjects_is_discounted(reference_samples, sensor_pattern):
    probe, *others = (add_sensor_pattern(sample, 13 * sensor_pattern) for sample in reference_samples)
    references = build_references(others)
    undiscounted = matcher.compare_probe(probe, ReferenceSet(references.templates, np.zeros(len(others), np.intp)))
    assert undiscounted.max() > MISMATCH
    assert matcher.compare_probe(probe, references).max() < 0.59


def test_symmetric_pattern_is_discounted_with_one_reference(reference_samples, sensor_pattern):
    scores = []
    for pattern in (2**0.5 * sensor_pattern, sensor_pattern + sensor_pattern[:, ::-1]):
        probe, other = (add_sensor_pattern(sample, 12 * pattern) for sample in reference_samples[:2])
        scores.append(matcher.compare_probe(probe, build_references([other]))[0])
    assert scores[0] > MATCH
    assert scores[1] < 0.59


def test_eye_enrolled_under_two_names_matches_both(photographs, reference_samples):
    scores = matcher.compare_probe(
        extract_sample(photographs[0]), build_references([reference_samples[0], *reference_samples])
    )
    assert scores[:2].min() > MISMATCH


def test_wrong_segmentations_of_different_eyes_do_not_match(reference_samples):
    rng = np.random.default_rng(0)
    probe, *others = (corrupt_segmentation(sample, rng) for sample in reference_samples)
    assert matcher.compare_probe(probe, build_references(others)).max() < 0.59


def test_poor_sample_cannot_reach_identification_threshold():
    qualities = np.linspace(0, FAIR_QUALITY, 7)
    evidence = load_calibration("iris.gabor").compute_evidence(np.ones_like(qualities), qualities)
    assert evidence[0] == 0
    assert evidence.max() < np.log(1000) - 2


def test_explanation_shows_fewer_differing_bits_for_rotated_mated_pair(photographs, reference_samples, reference_set):
    probe = extract_sample(rotate_image(photographs[0], 20))
    same, other = (matcher.explain_comparison(probe, reference, reference_set) for reference in reference_samples[:2])

    def measure_red_fraction(images):
        bits = images["Differing bits"].astype(int)
        return (bits[..., 2] > bits[..., 0] + 100).mean()

    assert [(image.dtype, image.shape[2]) for image in same.values()] == [(np.uint8, 3)] * 5
    assert measure_red_fraction(same) < 0.6 * measure_red_fraction(other)


def test_real_near_infrared_probes_match_mated_references(real_data):
    directories = sorted((real_data / "iris" / "iitd").iterdir())[:7]
    firsts, seconds = (
        [extract_sample(read_image(sorted(eye.iterdir())[shot])) for eye in directories] for shot in (0, 1)
    )
    reference_set = build_references(firsts)
    for row, probe in enumerate(seconds):
        assert_matches_only(matcher.compare_probe(probe, reference_set), row)
