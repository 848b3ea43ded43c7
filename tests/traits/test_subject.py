"""Which head of an image gives the sample, and in which orientation."""

import cmath

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from biogui.traits import TRAITS, AcquisitionFailure, FailureCode, Hint
from biogui.traits.detector import Detection
from biogui.traits.pose import Pose
from biogui.traits.subject import Head, select_subject


def compose_scene(width, *placements):
    """Paste each (image, side, left) onto a canvas that is 480 pixels tall, centered vertically."""
    scene = np.full((480, width, 3), 150, np.uint8)
    for image, side, left in placements:
        top = (480 - side) // 2
        scene[top : top + side, left : left + side] = cv2.resize(image, (side, side), interpolation=cv2.INTER_AREA)
    return scene


def get_outline_x(sample):
    return sample.outline[0][:, 0].mean()


@pytest.mark.usefixtures("any_detector")
@pytest.mark.parametrize("degrees", [50, -65, 90, 135, 180, -90])
def test_face_is_turned_upright_at_any_roll(synthetic_subjects, degrees):
    image = synthetic_subjects.get_image(1, "face")
    rotation = cv2.getRotationMatrix2D((image.shape[1] / 2, image.shape[0] / 2), degrees, 1)
    sample = TRAITS["face"].extract_sample(cv2.warpAffine(image, rotation, image.shape[1::-1]))
    axis, upright_axis = (
        complex(*(outline[0] - outline[len(outline) // 2]))
        for outline in (sample.outline[0], synthetic_subjects.get_sample(1, "face").outline[0])
    )
    assert abs(cmath.phase(axis / upright_axis * cmath.rect(1, np.radians(degrees)))) < np.radians(10)


@pytest.mark.usefixtures("any_detector")
@pytest.mark.parametrize("yaw", [90, -90])
@pytest.mark.parametrize("bystander_left", [460, 640])
def test_bystander_behind_a_profile_is_never_the_subject(synthetic_subjects, yaw, bystander_left):
    profile, bystander = synthetic_subjects.people[2].render_head(yaw), synthetic_subjects.get_image(1, "face")
    result = TRAITS["face"].extract_sample(compose_scene(800, (profile, 480, 0), (bystander, 160, bystander_left)))
    assert isinstance(result, AcquisitionFailure) or get_outline_x(result) < 460


def test_ear_of_a_bystander_is_never_the_subjects(synthetic_subjects):
    profile, subject = synthetic_subjects.people[2].render_head(90), synthetic_subjects.get_image(1, "face")
    alone = TRAITS["ear"].extract_sample(compose_scene(800, (profile, 250, 540)))
    assert get_outline_x(alone) > 540
    result = TRAITS["ear"].extract_sample(compose_scene(800, (subject, 480, 40), (profile, 250, 540)))
    assert isinstance(result, AcquisitionFailure) or get_outline_x(result) < 540


@pytest.mark.usefixtures("any_detector")
def test_central_face_dominates_a_neighbor_but_reports_the_bystander(synthetic_subjects):
    subject, neighbor = (synthetic_subjects.get_image(person, "face") for person in (0, 1))
    sample = TRAITS["face"].extract_sample(compose_scene(1200, (subject, 400, 400), (neighbor, 400, 800)))
    assert get_outline_x(sample) == pytest.approx(600, abs=40)
    assert sample.has_similar_bystander
    assert not synthetic_subjects.get_sample(0, "face").has_similar_bystander


@pytest.mark.usefixtures("any_detector")
def test_faded_copy_of_a_portrait_is_not_a_second_person(synthetic_subjects):
    portrait, other = (synthetic_subjects.get_image(person, "face") for person in (0, 1))
    card = compose_scene(900, (portrait, 440, 0), (portrait // 2 + 110, 400, 480))
    assert get_outline_x(TRAITS["face"].extract_sample(card)) < 440
    pair = compose_scene(900, (portrait, 440, 0), (other // 2 + 110, 400, 480))
    assert TRAITS["face"].extract_sample(pair).code is FailureCode.MULTIPLE_SUBJECTS


@pytest.mark.usefixtures("with_models")
def test_tight_crop_asks_for_the_whole_face(synthetic_subjects):
    outline = synthetic_subjects.get_sample(0, "face").outline[0]
    (x, y), height = outline.mean(0), np.ptp(outline[:, 1])
    rows, columns = (
        slice(round(center - half * height), round(center + half * height)) for center, half in ((y, 0.36), (x, 0.25))
    )
    sample = TRAITS["face"].extract_sample(synthetic_subjects.get_image(0, "face")[rows, columns])
    assert sample.quality.hint_code is Hint.SHOW_WHOLE_FACE


heads = st.builds(
    lambda x, y, size: Head(Detection(Pose(complex(x, y), size), 5.0, 0.0), size),
    st.floats(0, 640),
    st.floats(0, 480),
    st.floats(20, 400),
)


@given(st.lists(heads, min_size=1, max_size=4))
def test_subject_is_independent_of_order_and_never_much_smaller_than_another_head(candidates):
    subject = select_subject(candidates, 320 + 240j)
    assert subject is select_subject(candidates[::-1], 320 + 240j)
    assert subject is None or subject.size >= 0.7 * max(head.size for head in candidates)
