import cv2
import numpy as np

from biogui.capture.frame_selector import FrameSelector, MultipleSubjects
from biogui.capture.guide import GUIDED_TRAITS, blur_periphery
from biogui.messages import Message
from biogui.traits import TRAITS, AcquisitionFailure, FailureCode, Sample


def compose_frame(*heads):
    """A wide frame with each (image, center) in it."""
    frame = np.full((480, 1100, 3), 200, np.uint8)
    for image, center_x in heads:
        frame[120:360, center_x - 90 : center_x + 90] = cv2.resize(image[:, 140:500], (180, 240))
    return frame


def test_only_what_is_inside_the_guide_counts(synthetic_subjects):
    one, other = (synthetic_subjects.people[index].render_head(0) for index in range(2))
    frame_with_bystander = compose_frame((one, 550), (other, 950))
    assert TRAITS["face"].extract_sample(frame_with_bystander).has_similar_bystander
    assert isinstance(GUIDED_TRAITS["face"].extract_sample(frame_with_bystander), Sample)
    assert type(GUIDED_TRAITS["face"].extract_sample(compose_frame((other, 950)))) is AcquisitionFailure
    assert isinstance(GUIDED_TRAITS["face"].extract_sample(compose_frame((one, 460), (other, 640))), MultipleSubjects)


def test_blur_periphery_accepts_grayscale():
    gray = np.random.default_rng(0).integers(0, 255, (90, 160), np.uint8)
    assert np.array_equal(blur_periphery(gray)[30:60, 65:95], gray[30:60, 65:95])
    assert blur_periphery(gray)[:, :30].std() < gray.std() / 4


def test_multiple_subjects_discard_samples_without_counting_a_try(synthetic_subjects):
    selector, first, second = (
        FrameSelector(2, try_timeout=2),
        synthetic_subjects.get_sample(0, "face"),
        synthetic_subjects.get_sample(0, "face", 1),
    )
    for time in (0, 0.3, 0.6):
        selection = selector.add_result(first, time)
    assert selection.progress == 0.5
    for time in range(1, 30):
        assert selector.add_result(MultipleSubjects(Message(FailureCode.MULTIPLE_SUBJECTS_IN_GUIDE)), time).paused
    assert selector.add_result(second, 29.3).paused
    selection = selector.add_result(second, 30)
    assert (selection.paused, selection.progress, selection.failed_tries) == (False, 0, 0)
