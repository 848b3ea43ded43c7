import itertools

import cv2
import numpy as np
import pytest

from biogui.demo import people
from biogui.demo.people import make_people
from biogui.errors import BioguiError
from tests.support.ground_truth import get_head_ground_truth, get_photograph_ground_truth

PEOPLE = make_people(3)


def compute_mean_difference(a, b):
    return cv2.absdiff(a, b).mean()


def test_subjects_have_distinct_names_and_appearances():
    subjects = make_people(2000)
    assert len({person.name for person in subjects}) == len({person.appearance for person in subjects}) == 2000
    assert subjects[:3] == PEOPLE
    assert make_people(0) == []
    assert make_people(1, seed=5)[0].appearance != subjects[0].appearance


@pytest.mark.parametrize("trait", ["face", "ear", "iris"])
def test_shot_is_deterministic_and_differs_from_the_next(trait):
    first = PEOPLE[0].photograph(trait, 0)
    assert (first.dtype, first.shape[2]) == (np.uint8, 3)
    assert compute_mean_difference(first, PEOPLE[0].photograph(trait, 1)) > 1
    people.get_portrait.cache_clear()
    people._get_eye.cache_clear()
    assert np.array_equal(first, make_people(1)[0].photograph(trait, 0))


def test_an_unknown_trait_is_named():
    with pytest.raises(BioguiError, match="gait"):
        PEOPLE[0].photograph("gait")


def test_the_head_turns_without_a_jump():
    frames = [PEOPLE[1].render_head(yaw) for yaw in range(-90, 91, 5)]
    steps = [compute_mean_difference(a, b) for a, b in itertools.pairwise(frames)]
    assert frames[0].shape == (480, 640, 3)
    assert 0 < max(steps) < 2 * np.median(steps)


@pytest.mark.parametrize("person", PEOPLE)
@pytest.mark.parametrize("yaw", [0, 25])
def test_ground_truth_eye_centers_lie_on_the_pupils(person, yaw):
    frame, truth = person.render_head(yaw), get_head_ground_truth(person, yaw)
    assert truth.ear is None
    eyes, nose, mouth = truth.face[:2], truth.face[2], truth.face[3:]
    assert eyes[:, 1].max() < nose[1] < mouth[:, 1].min()
    for x, y in np.rint(eyes).astype(int):
        assert frame[y - 1 : y + 2, x - 1 : x + 2, 2].min() < 60


@pytest.mark.parametrize("person", PEOPLE)
def test_a_profile_shows_an_ear_that_is_large_enough(person):
    for yaw, side in ((90, "right"), (-90, "left")):
        truth = get_head_ground_truth(person, yaw)
        assert (truth.face, truth.ear_side) == (None, side)
        assert truth.ear[1, 1] - truth.ear[0, 1] >= 70
    assert np.ptp(get_photograph_ground_truth(person, "ear").ear[:, 1]) > 200
