import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from biogui.traits import TRAITS, AcquisitionFailure, Sample
from biogui.traits.finger.features import FingerprintFeatures
from biogui.traits.finger.minutiae import find_minutiae
from biogui.traits.finger.ridges import PERIOD, trace_ridges
from biogui.traits.finger.scale import estimate_ridge_scale
from tools import clutter

extract_sample = TRAITS["finger"].extract_sample


def draw_sinusoid(period, side=260, fork=0):
    y, x = np.indices((side, side)) - side / 2
    return np.rint(128 + 90 * np.cos(2 * np.pi * y / period + fork * np.arctan2(y, x))).astype(np.uint8)


@pytest.mark.parametrize("period", [4.5, 9, 13, 20, 37])
def test_the_period_is_measured_at_any_resolution(period):
    assert estimate_ridge_scale(draw_sinusoid(period, 420)).period == pytest.approx(period, rel=0.04)


def test_phase_singularity_gives_one_oriented_minutia():
    (right,), (left,) = (find_minutiae(trace_ridges(draw_sinusoid(PERIOD, fork=fork))) for fork in (1, -1))
    assert np.hypot(*(right[:2] - 130)) < 3
    assert abs(np.cos(right[2])) > 0.95
    assert np.cos(right[2] - left[2]) < -0.9


def test_clean_fingerprint_has_good_quality_and_correct_outline(synthetic_subjects):
    page = np.full((1100, 1500, 3), 238, np.uint8)
    page[600:1000, 1000:1320] = synthetic_subjects.get_image(0, "finger")
    sample = extract_sample(page)
    assert sample.quality.grade == "good"
    assert max(sample.pixels.shape) <= 480
    assert sample.outline[0].mean(axis=0) == pytest.approx((1160, 800), abs=40)
    assert 25 < len(sample.get_geometry(FingerprintFeatures).minutiae) < 90


@pytest.mark.parametrize("region", [np.s_[:150], np.s_[120:280, 80:240]], ids=["the tip", "a patch"])
def test_part_of_a_print_is_not_good(synthetic_subjects, region):
    quality = extract_sample(synthetic_subjects.get_image(0, "finger")[region]).quality
    assert quality.grade != "good"
    assert "pad" in quality.hint


@pytest.mark.parametrize(
    "generator", [clutter.draw_noise, clutter.draw_clouds, clutter.draw_text, clutter.draw_shapes, clutter.draw_eye]
)
def test_clutter_is_refused(generator):
    rng = np.random.default_rng(0)
    assert all(isinstance(extract_sample(generator(rng, 300)), AcquisitionFailure) for _ in range(3))


def test_stripes_and_other_traits_are_refused(synthetic_subjects):
    rings = cv2.warpPolar(
        draw_sinusoid(9).T, (260, 260), (130, 130), 130, cv2.WARP_INVERSE_MAP | cv2.WARP_FILL_OUTLIERS
    )
    images = [draw_sinusoid(9), rings]
    images += [synthetic_subjects.get_image(0, trait) for trait in ("face", "ear", "iris")]
    assert [type(extract_sample(image)) for image in images] == [AcquisitionFailure] * 5


@settings(max_examples=25)
@given(st.integers(1, 400), st.integers(1, 320), st.sampled_from([0, 0.02, 1]))
def test_any_crop_returns_sample_or_acquisition_failure(synthetic_subjects, height, width, gain):
    result = extract_sample((synthetic_subjects.get_image(1, "finger")[-height:, :width] * gain).astype(np.uint8))
    assert isinstance(result, AcquisitionFailure) or (
        isinstance(result, Sample) and np.isfinite(np.frombuffer(result.geometry.to_bytes(), "<f4")).all()
    )
