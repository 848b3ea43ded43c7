import cmath

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from biogui.formats.images import read_image, to_gray
from biogui.traits import TRAITS, AcquisitionFailure, Sample
from biogui.traits.pose import Pose
from tools.clutter import generate_clutter
from tools.corpus import read_index


def correlate_crops(first, second):
    interiors = (
        cv2.GaussianBlur(to_gray(sample.pixels), (0, 0), 2)[40:-40, 40:-40].ravel() for sample in (first, second)
    )
    return np.corrcoef(*interiors)[0, 1]


@pytest.mark.parametrize("trait", ["face", "ear"])
@pytest.mark.parametrize(("degrees", "scale"), [(25, 1), (-25, 0.5), (0, 3)])
def test_alignment_normalizes_roll_and_scale(synthetic_subjects, trait, degrees, scale):
    image = cv2.resize(synthetic_subjects.get_image(1, trait), None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
    rotation = cv2.getRotationMatrix2D((image.shape[1] / 2, image.shape[0] / 2), degrees, 1)
    rotated = cv2.warpAffine(image, rotation, image.shape[1::-1], borderMode=cv2.BORDER_REPLICATE)
    assert correlate_crops(TRAITS[trait].extract_sample(rotated), synthetic_subjects.get_sample(1, trait)) > 0.85


def test_either_ear_is_found_in_a_profile(synthetic_subjects):
    right, left = (TRAITS["ear"].extract_sample(synthetic_subjects.people[2].render_head(yaw)) for yaw in (90, -90))
    assert (right.side, left.side) == ("right", "left")
    assert correlate_crops(right, synthetic_subjects.get_sample(2, "ear")) > 0.7


@pytest.mark.parametrize("shot", [2, 3])
def test_a_spectacle_lens_is_not_an_ear(synthetic_subjects, shot):
    assert isinstance(
        TRAITS["ear"].extract_sample(synthetic_subjects.people[20].render_head(10, shot)), AcquisitionFailure
    )


@pytest.mark.usefixtures("any_detector")
def test_two_faces_of_similar_size_are_refused(synthetic_subjects):
    smaller = cv2.copyMakeBorder(
        cv2.resize(synthetic_subjects.get_image(1, "face"), (400, 400)), 40, 40, 0, 0, cv2.BORDER_REPLICATE
    )
    assert (
        TRAITS["face"].extract_sample(np.hstack([synthetic_subjects.get_image(0, "face"), smaller])).reason
        == "two faces of similar size"
    )


@pytest.mark.usefixtures("any_detector")
def test_small_background_face_is_ignored(synthetic_subjects):
    image = synthetic_subjects.get_image(0, "face").copy()
    image[:150, :150] = cv2.resize(synthetic_subjects.get_image(1, "face"), (150, 150))
    (outline,), (expected,) = (
        TRAITS["face"].extract_sample(image).outline,
        synthetic_subjects.get_sample(0, "face").outline,
    )
    assert outline == pytest.approx(expected, abs=15)


@pytest.mark.parametrize("trait", ["face", "ear"])
@pytest.mark.parametrize(
    ("degrade", "hint"),
    [
        (lambda image: cv2.blur(image, (25, 1)), "hold still"),
        (lambda image: image // 14, "add light"),
        (lambda image: cv2.resize(image, None, fx=0.16, fy=0.16, interpolation=cv2.INTER_AREA), "come closer"),
        (lambda image: cv2.rectangle(image.copy(), (0, 235), (999, 285), (60, 60, 60), -1), "uncover"),
    ],
)
def test_degradation_lowers_quality_and_sets_hint(synthetic_subjects, trait, degrade, hint):
    assert synthetic_subjects.get_sample(0, trait).quality.grade == "good"
    assert hint in TRAITS[trait].extract_sample(degrade(synthetic_subjects.get_image(0, trait))).quality.hint


@pytest.mark.parametrize("trait", ["face", "ear"])
def test_images_without_trait_are_rejected(synthetic_subjects, trait):
    rng = np.random.default_rng(2024)
    images = [generate_clutter(rng, 200) for _ in range(50)] + [synthetic_subjects.get_image(0, "iris")]
    images += [np.zeros(shape, np.uint8) for shape in ((1, 1), (30, 3000), (300, 300, 3))]
    assert sum(isinstance(TRAITS[trait].extract_sample(image), Sample) for image in images) <= 1


def count_failures(real_data, trait, sets):
    entries = [entry for entry in read_index(real_data, trait, "b") if entry.set in sets][::9]
    assert len(entries) >= 15
    results = [TRAITS[trait].extract_sample(read_image(entry.path)) for entry in entries]
    return sum(isinstance(result, AcquisitionFailure) for result in results)


@pytest.mark.parametrize(("trait", "sets"), [("face", {"london", "orl", "gatech"}), ("ear", {"london", "ami", "iitd"})])
def test_built_in_detector_finds_held_out_subjects(real_data, trait, sets):
    assert count_failures(real_data, trait, sets) <= 1


@pytest.mark.usefixtures("with_models")
def test_yunet_finds_held_out_subjects_in_rooms_and_side_light(real_data):
    assert count_failures(real_data, "face", {"gatech", "pointing", "yaleb"}) <= 1


small_complex = st.complex_numbers(max_magnitude=1)


@given(small_complex, small_complex, small_complex, st.booleans())
def test_compute_step_inverts_apply_step(axis, shift, log_transform, mirrored):
    pose = Pose(5 + 7j, 40 * cmath.exp(axis), mirrored)
    assert pose.compute_step(pose.apply_step(shift, log_transform)) == pytest.approx((shift, log_transform), abs=1e-9)
