import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from biogui.demo.people import make_people
from biogui.traits import AcquisitionFailure, FailureCode, Hint, decode_geometry, encode_geometry
from biogui.traits.iris import extract_sample
from biogui.traits.iris.boundaries import find_hough_circle
from biogui.traits.iris.geometry import IrisGeometry
from biogui.traits.iris.strip import unwrap_sample


def draw_simple_eye(radius=100, dilation=0.35, extent=1.6, pupil=15, iris=110, texture=14, glare=None):
    """Draw a gray eye without eyelids, centered in a square that extends `extent` iris radii in each direction."""
    half = round(radius * extent)
    distance = np.hypot(*np.mgrid[-half : half + 1, -half : half + 1]) / radius
    fibers = cv2.resize(np.random.default_rng(0).normal(size=(round(50 * extent),) * 2), distance.shape)
    image = np.select([distance < dilation, distance < 1], [pupil, iris + texture * fibers], 200)
    if glare:
        image[(distance > glare[0] * dilation) & (distance < glare[1] * dilation)] = 255
    return cv2.GaussianBlur(image, (0, 0), 0.7).clip(0, 255).astype(np.uint8)


def apply_aperture(image, radius):
    half = len(image) // 2
    return image * (np.hypot(*np.mgrid[-half : half + 1, -half : half + 1]) < radius)


def assert_boundaries(image, radius, dilation, tolerance=0.03):
    sample = extract_sample(image)
    for outline, expected in zip(sample.outline, (radius * dilation, radius), strict=True):
        assert np.hypot(*(outline - len(image) // 2).T) == pytest.approx(expected, abs=tolerance * radius)
    assert max(sample.pixels.shape) <= 290


@pytest.fixture(scope="module")
def person():
    return make_people(1, seed=5)[0]


@pytest.fixture(scope="module")
def photograph(person):
    return person.photograph("iris")


@settings(max_examples=30)
@given(radius=st.integers(50, 400), dilation=st.floats(0.1, 0.67))
def test_both_boundaries_are_traced_at_any_size_and_dilation(radius, dilation):
    assert_boundaries(draw_simple_eye(radius, dilation), radius, dilation)


@pytest.mark.parametrize(
    "image",
    [
        pytest.param(draw_simple_eye(extent=7), id="much surround"),
        pytest.param(draw_simple_eye(extent=0.98), id="filling the frame"),
        pytest.param(draw_simple_eye(iris=40, texture=5), id="dark iris"),
        pytest.param(draw_simple_eye(iris=165), id="light iris"),
        pytest.param(draw_simple_eye(pupil=65, glare=(0.4, 0.62)), id="gray pupil with a ring of glare"),
        pytest.param(apply_aperture(draw_simple_eye(), 115), id="thin sclera on black"),
    ],
)
def test_boundaries_for_other_sensor_types(image):
    assert_boundaries(image, 100, 0.35)


def test_limbus_is_approximate_without_sclera():
    assert_boundaries(apply_aperture(draw_simple_eye(), 99), 100, 0.35, tolerance=0.1)


def test_small_iris_in_large_frame_is_found(photograph):
    frame = cv2.copyMakeBorder(cv2.resize(photograph, None, fx=0.5, fy=0.5), 200, 670, 1300, 340, cv2.BORDER_REPLICATE)
    assert extract_sample(frame).outline[1].mean(axis=0) == pytest.approx((1440, 310), abs=20)


@given(x=st.integers(10, 118), y=st.integers(50, 78), radius=st.integers(25, 45))
def test_hough_circle_ignores_truncation_and_protrusion(x, y, radius):
    region = cv2.circle(np.zeros((128, 128), np.float32), (x, y), radius, 1, cv2.FILLED)
    cv2.circle(region, (x, y + radius), radius // 4, 1, cv2.FILLED)
    circle = find_hough_circle(region)
    assert (circle.x, circle.y, circle.radius) == pytest.approx((x, y, radius), abs=0.12 * radius)


def test_mask_is_stored_compactly_and_exactly(photograph):
    sample = extract_sample(photograph)
    data = encode_geometry(sample)
    assert len(data) < 2500
    assert np.array_equal(decode_geometry("iris", data).mask, sample.geometry.mask)
    assert 0.2 < (sample.geometry.mask > 0).mean() < 0.4


def test_iris_too_dark_for_texture_is_rejected_with_light_hint():
    failure = extract_sample(draw_simple_eye() // 6)
    assert (failure.code, failure.hint_code) == (FailureCode.IRIS_WITHOUT_TEXTURE, Hint.ADD_LIGHT)


def test_clean_color_eye_has_good_quality_and_color_crop(photograph):
    sample = extract_sample(photograph)
    assert (sample.quality.grade, sample.quality.hint, sample.pixels.ndim) == ("good", "", 3)
    assert set(sample.quality.measures) == {"size", "focus", "exposure", "pose", "occlusion"}
    pupil = sample.get_geometry(IrisGeometry).pupil
    assert sample.pixels[round(pupil.y + pupil.radius / 2), round(pupil.x)].max() < 40


@pytest.mark.parametrize(
    ("hint", "image"),
    [
        ("hold still", cv2.GaussianBlur(draw_simple_eye(), (0, 0), 4)),
        ("add light", draw_simple_eye() // 4),
        ("come closer", draw_simple_eye(radius=37)),
        ("look straight at the camera", cv2.resize(draw_simple_eye(), None, fx=0.8, fy=1)),
    ],
)
def test_degraded_eye_is_accepted_with_matching_hint(hint, image):
    assert extract_sample(image).quality.hint == hint


def test_a_lid_and_glare_are_masked():
    image = draw_simple_eye()
    assert unwrap_sample(extract_sample(image)).valid.mean() > 0.98
    lid = np.ones_like(image)
    cv2.ellipse(lid, (160, 260), (260, 150), 0, 0, 360, 0, cv2.FILLED)
    image[lid > 0] = 170
    cv2.circle(image, (160, 220), 7, 255, cv2.FILLED)

    strip = unwrap_sample(extract_sample(image))

    assert strip.intensities[strip.valid].max() < 160
    assert strip.valid.mean() > 0.6


def test_small_iris_reports_too_small():
    assert extract_sample(draw_simple_eye(radius=22, extent=6)).code is FailureCode.IRIS_TOO_SMALL


def test_two_flat_discs_are_not_an_iris():
    assert extract_sample(draw_simple_eye(texture=0)).reason == "the iris shows no pattern"


@given(height=st.integers(1, 400), width=st.integers(1, 400), sigma=st.floats(0.1, 12), top=st.integers(0, 255))
def test_noise_of_any_shape_and_grain_is_refused(height, width, sigma, top):
    noise = cv2.GaussianBlur(np.random.default_rng(height).normal(size=(height, width)), (0, 0), sigma)
    assert isinstance(
        extract_sample(cv2.normalize(noise, None, 0, top, cv2.NORM_MINMAX, cv2.CV_8U)), AcquisitionFailure
    )


@pytest.mark.parametrize("size", [0.6, 1.5, 2.5, 4])
def test_printed_text_is_rejected(size):
    page = np.full((480, 640), 235, np.uint8)
    for y in range(30, 480, round(34 * size)):
        cv2.putText(page, "Good: look @ 80 cool books. " * 3, (-y, y), cv2.FONT_HERSHEY_SIMPLEX, size, 0, 4)
    assert isinstance(extract_sample(page), AcquisitionFailure)


@pytest.mark.parametrize("trait", ["face", "ear"])
def test_other_traits_are_refused(person, trait):
    assert isinstance(extract_sample(person.photograph(trait)), AcquisitionFailure)
