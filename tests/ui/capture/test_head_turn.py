"""The head turn at the workstation, and its sound cues."""

import threading
from functools import partial

import miniaudio
import numpy as np
import pytest

from biogui.capture import SkipReason, TurnPrompt
from biogui.engine import Action, Outcome
from biogui.traits.provenance import Liveness
from biogui.ui.capture import sound_cues
from biogui.ui.capture.sound_cues import Cue, play_cue, synthesize_cue
from tests.support.fake_cameras import FakeCamera, shorten_delays


@pytest.fixture
def identify_setup(workstation, synthetic_subjects):
    """A workstation with Ada enrolled and at its webcam."""
    webcam = FakeCamera("webcam", partial(synthetic_subjects.people[0].render_head, shot=100))
    with shorten_delays():
        driver = workstation({"face": webcam, "ear": webcam})
        synthetic_subjects.enroll_subject(driver.engine, 0)
        page = driver.open_page("Identify")
        page.board.capture_session.try_timeout = 1000
        yield driver, page, webcam


def submit_attempt(driver, page):
    page.submit_attempt()
    driver.wait_for_idle()
    return page.identification


def test_turn_identifies_and_a_retake_of_the_ear_repeats_it(identify_setup):
    driver, page, _webcam = identify_setup
    assert driver.identify_live().outcome is Outcome.IDENTIFIED
    assert page.identification.liveness is Liveness.PASSED
    assert "passed" in page.results.banner.liveness.text()
    page.resume_capture()
    page.board.panels["ear"].capture_button.click()
    assert page.board.capture_session.samples == ()


def test_person_who_cannot_turn_needs_an_audited_confirmation(identify_setup):
    driver, page, webcam = identify_setup
    webcam.follows_prompts, panel = False, page.board.panels["face"]
    page.board.start_capture()
    driver.wait_until(lambda: page.board.capture_session.get_turn_prompt() in (TurnPrompt.LEFT, TurnPrompt.RIGHT))
    panel.capture_button.click()
    driver.wait_until(panel.confirm_button.isVisible)
    assert submit_attempt(driver, page).verdict.outcome is Outcome.UNDECIDED
    page.workflow.discard_result()
    panel.confirm_button.click()
    page.board.refresh_panels()
    assert submit_attempt(driver, page).verdict.outcome is Outcome.IDENTIFIED
    assert Action.PRESENCE_CONFIRMED in [event.action for event in driver.engine.list_audit_events()]


def test_ear_is_captured_alone_once_the_face_is_skipped(identify_setup, synthetic_subjects):
    driver, page, webcam = identify_setup
    webcam.render_view, webcam.image = None, synthetic_subjects.people[0].render_head(87, 100)
    page.board.start_capture()
    page.board.capture_session.skip_trait("face", SkipReason.DECLINED)
    driver.wait_until(lambda: not page.board.capture_session.capturing)
    assert [sample.trait for sample in page.board.capture_session.samples] == ["ear"]


@pytest.mark.parametrize(("cue", "louder_channel"), [(Cue.LEFT, 0), (Cue.RIGHT, 1)])
def test_side_cue_is_louder_on_its_side(cue, louder_channel):
    assert np.frombuffer(synthesize_cue(cue), np.int16).reshape(-1, 2).std(0).argmax() == louder_channel


def test_missing_audio_device_is_no_error(monkeypatch):
    monkeypatch.setattr(sound_cues, "_device_missing", attempted := threading.Event())

    def open_device(**_options):
        raise miniaudio.MiniaudioError("failed to init device")

    monkeypatch.setattr(miniaudio, "PlaybackDevice", open_device)
    play_cue(Cue.PASSED)  # An exception on its thread would fail the test.
    assert attempted.wait(60)


def test_enrollment_saves_both_ears_and_refuses_a_face_that_did_not_turn(identify_setup, synthetic_subjects):
    driver, _page, webcam = identify_setup
    webcam.render_view = partial(synthetic_subjects.people[1].render_head, shot=100)
    capture = driver.open_page("Enroll").board.capture_session
    capture.try_timeout, webcam.follows_prompts = 1000, False
    wizard = driver.begin_enrollment("Ben")
    # A forced capture accepts only a later frame, so repeating it faster than one is processed would accept none.
    driver.wait_until(lambda: capture.force_capture("face") or driver.qtbot.wait(1000) or capture.samples)
    assert driver.finish_enrollment(wizard) is None
    assert "head turn did not pass" in wizard.review.status_label.text()
    wizard.workflow.go_back()
    webcam.follows_prompts = True
    wizard.board.start_capture("face")
    person = driver.finish_enrollment(wizard)
    assert {sample.side for sample in driver.engine.get_person_samples(person.id).values()} == {"", "left", "right"}
