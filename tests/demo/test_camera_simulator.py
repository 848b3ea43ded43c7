from types import SimpleNamespace

import numpy as np
import pytest

from biogui.capture import FrameSelector, SourceManager
from biogui.capture.liveness.head_turn import HeadTurnCheck
from biogui.demo.camera_simulator import ARRIVAL_SECONDS, LOOP_SECONDS, CameraSimulator, get_scripted_yaw
from biogui.demo.people import make_people
from biogui.engine.continuity import detect_subject_change
from biogui.traits import TRAITS
from tests.support.presentations import LEFT_FIRST, RIGHT_FIRST

ADA, BEN = make_people(2)


def is_empty(image):
    return bool((image == image[0, 0]).all())


def test_a_visitor_looks_ahead_then_shows_an_ear_and_turns_back_smoothly():
    yaws = np.array([get_scripted_yaw(seconds) for seconds in np.arange(0, LOOP_SECONDS + 1, 0.05)])
    assert (abs(yaws[:40]) < 5).all()
    assert (yaws > 80).sum() >= 40
    assert abs(yaws[-1]) < 5
    assert abs(np.diff(yaws)).max() < 10


@pytest.mark.parametrize("trait", ["face", "iris"])
def test_frames_are_empty_between_visitors(trait):
    clock = SimpleNamespace(now=0)
    simulator = CameraSimulator(ADA, lambda: clock.now)
    camera = simulator.sources[trait]
    assert not is_empty(camera.read())
    simulator.visitor = BEN
    assert is_empty(camera.read())
    clock.now += ARRIVAL_SECONDS
    assert not is_empty(camera.read())
    simulator.visitor = None
    clock.now += 10
    assert is_empty(camera.read())


def test_one_webcam_streams_to_the_face_and_the_ear_panel():
    simulator, source_manager = CameraSimulator(ADA), SourceManager()
    face, ear = source_manager.open_feed(simulator.sources["face"]), source_manager.open_feed(simulator.sources["ear"])
    frame = ear.wait_for_frame(timeout=10)
    assert source_manager.shut_down(timeout=10)
    assert face.source is ear.source
    assert frame.image.shape == (480, 640, 3)


@pytest.mark.parametrize("trait", ["face", "ear", "iris"])
def test_one_loop_of_a_visitor_is_captured_automatically(trait):
    clock = SimpleNamespace(now=0)
    camera, selector = CameraSimulator(BEN, lambda: clock.now).sources[trait], FrameSelector(sample_count=2)
    for step in range(32):
        clock.now = step / 5
        selection = selector.add_result(TRAITS[trait].extract_sample(camera.read()), clock.now)
        if selection.finished:
            break
    assert selection.state == "done"
    assert not selection.flagged


@pytest.mark.parametrize("order", [LEFT_FIRST, RIGHT_FIRST])
def test_simulated_visitor_follows_the_prompts_and_passes_the_check(order):
    clock = SimpleNamespace(now=0)
    camera = CameraSimulator(BEN, lambda: clock.now).sources["face"]
    check = HeadTurnCheck({"face": TRAITS["face"]}, order, detect_subject_change)
    while check.state.prompt:
        clock.now += camera.interval
        camera.notify_prompt(check.add_frame(camera.read(), clock.now).prompt)
    assert check.state.has_passed
