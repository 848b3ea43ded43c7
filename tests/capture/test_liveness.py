"""The head turn check on frame sequences, without threads."""

from collections import Counter
from dataclasses import replace
from functools import cache

import cv2
import numpy as np
import pytest

from biogui.capture import TurnPrompt
from biogui.capture.liveness.head_turn import HeadTurnCheck, choose_turn_order
from biogui.capture.liveness.track import locate_face
from biogui.demo.people import make_people
from biogui.engine.continuity import detect_subject_change
from biogui.messages import Message
from biogui.traits import TRAITS, AcquisitionFailure, FailureCode, Trait
from biogui.traits.provenance import Liveness, LivenessFailure, Origin, Provenance
from tests.support.fake_cameras import EMPTY_FRAME
from tests.support.ground_truth import get_head_ground_truth
from tests.support.presentations import (
    LEFT_FIRST,
    RIGHT_FIRST,
    create_photograph,
    hold_views,
    list_turn_indices,
    render_turn,
    run_check,
    slide_between,
    turn_photograph,
)

ADA, BEN = make_people(2)


@cache
def render_views(subject):
    """Return 13 views in steps of 15 degrees, from facing the image's right to facing its left."""
    return [subject.render_head(yaw, 100) for yaw in range(90, -91, -15)]


def build_turn(subject=ADA, direction=1, stride=1):
    return list(hold_views(render_views(subject), list_turn_indices(direction, stride), frames_per_view=1))


def shows_subject(sample, subject):
    return not detect_subject_change([TRAITS["face"].extract_sample(subject.render_head(0, 100))], [sample])


def test_face_pose_is_recovered_from_the_outline():
    pose = locate_face(TRAITS["face"].extract_sample(ADA.render_head(0)))
    left_eye, right_eye = get_head_ground_truth(ADA, 0).face[:2] @ np.array([1, 1j])
    assert abs(pose.map_point(-0.155 - 0.035j) - left_eye) < 0.08 * pose.size
    assert abs(pose.map_point(0.16 - 0.035j) - right_eye) < 0.08 * pose.size


@pytest.mark.parametrize(("frame_rate", "direction", "order"), [(10, 1, LEFT_FIRST), (30, -1, RIGHT_FIRST)])
def test_prompted_turn_passes_and_captures_both_ears(frame_rate, direction, order):
    state = run_check(render_turn(BEN, frame_rate, direction), frame_rate, order)
    samples = (*state.face.samples, *state.ear.samples)
    assert sorted((sample.trait, sample.side) for sample in samples) == [
        ("ear", "left"),
        ("ear", "right"),
        ("face", ""),
    ]
    assert {sample.provenance for sample in samples} == {Provenance(Origin.CAMERA, Liveness.PASSED)}


def test_turn_passes_with_the_face_models(with_models):
    assert run_check(build_turn(), order=LEFT_FIRST).has_passed


def test_only_a_recording_may_turn_in_either_order():
    assert run_check(build_turn(direction=-1), order=None).has_passed
    assert run_check(build_turn(direction=-1), order=LEFT_FIRST).face.liveness_failure is LivenessFailure.WRONG_ORDER


def test_both_orders_are_prompted():
    counts = Counter(choose_turn_order() for _ in range(200))
    assert set(counts) == {LEFT_FIRST, RIGHT_FIRST}


def test_prompts_follow_the_turn_and_progress_never_decreases():
    check = HeadTurnCheck({"face": TRAITS["face"]}, RIGHT_FIRST, detect_subject_change)
    states = [check.add_frame(frame, index / 10) for index, frame in enumerate(build_turn(direction=-1))]
    assert list(dict.fromkeys(state.prompt for state in states)) == [TurnPrompt.AHEAD, *RIGHT_FIRST, None]
    assert (progress := [state.face.progress for state in states]) == sorted(progress)


def test_hidden_ears_do_not_fail_the_check():
    class HiddenEar(Trait):
        def extract_sample(self, image):
            return AcquisitionFailure(Message(FailureCode.NOT_FOUND, {"trait": "ear"}))

    check = HeadTurnCheck({"face": TRAITS["face"], "ear": HiddenEar("ear", "", "", None)}, None, detect_subject_change)
    for index, frame in enumerate(build_turn() + render_views(ADA)[-1:] * 10):
        state = check.add_frame(frame, index / 10)
    assert (state.has_passed, state.ear.state) == (True, "skipped")


def test_second_head_pauses_the_check():
    class FaceWithBystander(Trait):
        def extract_sample(self, image):
            return replace(super().extract_sample(image), has_similar_bystander=True)

    check = HeadTurnCheck({"face": FaceWithBystander("face", "", "", 0)}, LEFT_FIRST, detect_subject_change)
    states = [check.add_frame(render_views(ADA)[6], index / 10) for index in range(9)]
    assert {(state.face.paused, state.prompt) for state in states} == {(True, TurnPrompt.AHEAD)}


def test_one_side_is_not_enough():
    views = render_views(ADA)
    state = run_check(hold_views(views, [6, 5, 4, 3, 2, 1, 0, 1, 2, 3, 4, 5, 6], frames_per_view=1))
    assert state.face.liveness_failure is LivenessFailure.NO_TURN


def test_subject_who_does_not_turn_times_out_with_samples_for_the_operator():
    check = HeadTurnCheck({"face": TRAITS["face"]}, LEFT_FIRST, detect_subject_change, try_timeout=1)
    states = [check.add_frame(render_views(ADA)[6], index / 10) for index in range(30)]
    assert states[20].prompt is TurnPrompt.LEFT
    assert states[-1].face.samples[0].provenance == Provenance(Origin.CAMERA, Liveness.FAILED, LivenessFailure.NO_TURN)


def test_empty_scene_times_out_without_samples():
    state = run_check([EMPTY_FRAME] * 5, frame_rate=2, try_timeout=0.5)
    assert (state.face.state, state.face.code) == ("skipped", FailureCode.NOT_FOUND)


@pytest.mark.parametrize("shape", ["flat", "bent", "wrapped", "folded", "screen"])
def test_turned_photograph_fails(shape):
    photograph = create_photograph(ADA.render_head(0), shape, np.random.default_rng(3))
    frames = list(turn_photograph(photograph, 55))
    assert run_check(frames[:8], traits=["face"]).face.samples, "the print must show a usable face"
    assert not run_check(frames, traits=["face"]).has_passed


@pytest.mark.parametrize("stride", [3, 6])
def test_swapped_photographs_fail(stride):
    assert not run_check(build_turn(stride=stride)).has_passed


@pytest.mark.parametrize("interruption", ["occlusion", "frame gap"])
def test_interrupted_turn_fails(interruption):
    check, frames = HeadTurnCheck({"face": TRAITS["face"]}, LEFT_FIRST, detect_subject_change), build_turn()
    if interruption == "occlusion":
        frames[17] = EMPTY_FRAME
    for index, frame in enumerate(frames):
        state = check.add_frame(frame, index / 10 + 2 * (interruption == "frame gap" and index >= 17))
    assert state.face.liveness_failure is LivenessFailure.TRACK_LOST


@pytest.mark.parametrize("transition_frames", [0, 12])
@pytest.mark.parametrize("photograph_first", [True, False])
def test_photograph_never_shares_the_result_of_a_live_turn(photograph_first, transition_frames):
    photograph, turn = BEN.render_head(0, 100), build_turn()
    if photograph_first:
        frames = [photograph] * 8 + [*slide_between(photograph, turn[0], transition_frames), *turn]
    else:
        frames = [*turn, *slide_between(turn[-1], photograph, transition_frames)] + [photograph] * 10
    state = run_check(frames, sample_count=3)
    assert state.has_passed or photograph_first
    assert not state.has_passed or all(shows_subject(sample, ADA) for sample in state.face.samples)


@pytest.mark.parametrize("person", ["02", "06"])
def test_real_turn_passes_and_its_swapped_views_fail(real_data, person):
    views = [cv2.imread(path) for path in sorted((real_data / "turns/pointing" / person / "s1").iterdir())]
    assert run_check(hold_views(views, list_turn_indices()), order=LEFT_FIRST).has_passed
    assert not run_check(hold_views(views, list_turn_indices(stride=3))).has_passed
