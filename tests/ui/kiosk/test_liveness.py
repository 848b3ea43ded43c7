"""A photograph can neither enroll, nor be recognized, nor erase."""

import numpy as np

from biogui.kiosk.controller import Step
from biogui.kiosk.notices import Notice
from biogui.ui.capture.sound_cues import Cue


def show_photograph(kiosk, person, shape):
    """Present the print until it has been turned to its limit, and then end the capture as its timeout would."""
    session = kiosk.set_photograph(person, shape, np.random.default_rng(0)).controller.capture.session
    session.try_timeout = 1000

    def finish_capture():
        kiosk.wait_until(lambda: abs(kiosk.webcam.yaw) == 90)
        session.force_capture("face")
        kiosk.wait_for_input()
        return kiosk.controller.visit.notice

    return finish_capture


def test_photograph_cannot_enroll_be_recognized_or_erase(open_scripted_kiosk):
    kiosk = open_scripted_kiosk(iris=False).set_visitor(0, 100)
    code = kiosk.enroll_visitor("Ada")
    kiosk.controller.go_home()
    finish_capture = show_photograph(kiosk, 1, "folded")
    kiosk.begin_enrollment("Print")
    assert finish_capture() is Notice.TURN_FAILED
    for shape, keys in (
        ("bent", ("frame.home", "attract.again", "away.look")),
        ("wrapped", ("frame.forget", "forget.look")),
    ):
        finish_capture = show_photograph(kiosk, 0, shape)
        for key in keys:
            kiosk.click_button(key)
        assert finish_capture() is Notice.TURN_FAILED
    assert (kiosk.enrolled_names, kiosk.window.current_screen.title.text()) == ({"Ada"}, "Let us try that again")
    kiosk.click_button("result.again")
    kiosk.type_text(code + "\r")
    kiosk.wait_for_input()
    assert kiosk.enrolled_names == set()


def test_turn_is_guided_by_text_and_sounds_unless_they_are_off(open_scripted_kiosk, played_cues):
    kiosk = open_scripted_kiosk(iris=False).set_visitor(0, 100)
    kiosk.webcam.follows_prompts = False
    kiosk.begin_enrollment("Ada")
    screen = kiosk.window.current_screen
    kiosk.wait_until(lambda: screen.title.text().startswith("Turn your head "))
    assert screen.turning_head.isVisible()
    first_cue = Cue.LEFT if screen.title.text().endswith("left") else Cue.RIGHT
    kiosk.webcam.follows_prompts = True
    assert kiosk.wait_for_input() is Step.SAVED
    assert (played_cues[0], played_cues[-1]) == (first_cue, Cue.PASSED)
    assert kiosk.controller.service.engine.list_people()[0].samples["ear"] == 2
    played_cues.clear()
    kiosk.controller.settings.set_sound(False)
    kiosk.set_visitor(0).recognize_visitor()
    assert (kiosk.displayed_name, played_cues) == ("Ada", [])


def test_ear_can_be_declined_during_the_turn(open_scripted_kiosk):
    kiosk = open_scripted_kiosk(iris=False).set_visitor(0, 100)
    kiosk.webcam.follows_prompts = False
    kiosk.begin_enrollment()
    kiosk.advance_clock(0)
    kiosk.click_button("capture.skip")
    kiosk.webcam.follows_prompts = True
    assert kiosk.wait_for_input() is Step.SAVED
    assert list(kiosk.controller.service.engine.list_people()[0].samples) == ["face"]
