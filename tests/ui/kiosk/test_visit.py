"""End-to-end visits through the kiosk's window."""

import threading
from unittest.mock import patch

import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QPushButton

from benchmarks.soak import SoakRun
from biogui.capture import SkipReason, cameras
from biogui.engine import Outcome
from biogui.kiosk.controller import Step
from biogui.kiosk.distractors import DISTRACTORS
from biogui.ui import app
from biogui.ui.kiosk.screens.messages import NOTICE_ICONS
from tests.support.fake_cameras import EMPTY_FRAME, FakeCamera, shorten_delays
from tests.support.scripted_kiosk import compose_side_by_side, render_view


def test_a_short_soak(open_scripted_kiosk):
    soak = SoakRun(open_scripted_kiosk(), seed=1, people=3)
    assert len(list(soak.run_visits(11))) == 11
    assert soak.counts["enrolled visitor: identified"] >= 2
    assert soak.counts["stranger: not_enrolled"] >= 1
    assert soak.counts["by face: erased"] >= 1


def test_story_advances_and_clears_on_timeouts(open_scripted_kiosk):
    kiosk = open_scripted_kiosk(iris=False).set_visitor(0, 100)
    kiosk.enroll_visitor("<b>ada & co")
    kiosk.click_button("frame.next")
    kiosk.set_visitor(0).click_button("away.look")
    steps = [kiosk.wait_for_input()]
    for _ in range(2):
        kiosk.advance_clock(5)
        steps.append(kiosk.controller.step)
    result = kiosk.window.current_screen
    assert steps == [Step.VOTES, Step.CHAIN, Step.RESULT]
    assert (result.title.text(), result.title.textFormat()) == ("You are <b>ada & Co", Qt.TextFormat.PlainText)
    assert result.reason.text() == "Your face and ear put you first."
    assert [(column.title, len(column.entries)) for column in result.rank_board.columns] == [
        ("Face", 5),
        ("Ear", 5),
        ("Consensus", 5),
    ]
    kiosk.advance_clock(25)
    assert (kiosk.controller.step, result.title.text(), result.view_model.samples) == (Step.ATTRACT, "", ())


def test_distractor_is_never_the_verdict(open_scripted_kiosk):
    kiosk = open_scripted_kiosk(iris=False, checks_liveness=False)
    kiosk.image_overrides = {"face": DISTRACTORS[0].render_head(0), "ear": DISTRACTORS[0].render_head(87)}
    kiosk.recognize_visitor()
    result = kiosk.window.current_screen
    assert result.view_model.get_name(result.rank_board.columns[-1].entries[0].person) == DISTRACTORS[0].name
    assert (result.view_model.identification.verdict.outcome, result.view_model.focus) == (Outcome.NOT_ENROLLED, None)


@pytest.mark.parametrize("trait", ["face", "ear"])
def test_a_second_face_pauses_the_capture(open_scripted_kiosk, trait):
    kiosk = open_scripted_kiosk(iris=False, checks_liveness=trait == "face").set_visitor(0, 100)
    kiosk.image_overrides[trait] = compose_side_by_side(render_view(0, trait, 100), render_view(1, "face", 100))
    kiosk.begin_enrollment()
    kiosk.wait_until(lambda: kiosk.window.current_screen.title.text() == "One person at a time")
    assert kiosk.controller.capture.session.prompted_trait == trait
    kiosk.image_overrides.clear()
    assert kiosk.wait_for_input() is Step.SAVED


@pytest.mark.parametrize(("next_visitor", "notice"), [(0, None), (None, "unseen"), (1, "mixed")])
def test_missing_ear_requires_the_same_face_again(open_scripted_kiosk, next_visitor, notice):
    kiosk = open_scripted_kiosk(iris=False, checks_liveness=False).set_visitor(0, 100)
    session = kiosk.controller.capture.session
    kiosk.image_overrides["ear"] = EMPTY_FRAME
    kiosk.begin_enrollment()
    kiosk.wait_until(lambda: session.prompted_trait == "ear")
    kiosk.set_visitor(next_visitor).image_overrides["ear"] = EMPTY_FRAME
    session.try_timeout = 0.05 if next_visitor is None else 30
    session.skip_trait("ear", SkipReason.NOT_CAPTURED)
    kiosk.wait_for_input()
    assert (kiosk.controller.visit.notice, len(kiosk.enrolled_names)) == (notice, not notice)


def test_ear_can_be_declined_and_faulty_iris_camera_is_skipped(open_scripted_kiosk):
    kiosk = open_scripted_kiosk(checks_liveness=False).set_visitor(0, 100)
    kiosk.iris.fault, kiosk.image_overrides["ear"] = "lost", EMPTY_FRAME
    kiosk.begin_enrollment()
    kiosk.wait_until(lambda: kiosk.controller.capture.skippable_trait)
    kiosk.advance_clock(0)
    kiosk.click_button("capture.skip")
    assert kiosk.wait_for_input() is Step.SAVED
    assert [set(person.samples) for person in kiosk.controller.service.engine.gallery.people()] == [{"face"}]


def test_enrollment_abandoned_while_saving_is_erased(open_scripted_kiosk):
    kiosk, worker_released = open_scripted_kiosk(iris=False).set_visitor(0, 100), threading.Event()
    kiosk.window.session.worker.submit_job(lambda _: worker_released.wait(60))
    kiosk.begin_enrollment()
    kiosk.wait_until(lambda: kiosk.controller.step is Step.WORKING)
    kiosk.click_button("frame.forget")
    worker_released.set()
    kiosk.wait_for_idle()
    actions = [event.action for event in kiosk.controller.service.engine.list_audit_events(limit=2)]
    assert (kiosk.controller.step, kiosk.enrolled_names, actions) == (Step.FORGET, set(), ["erased", "enrolled"])


def test_erasure_requires_the_face_or_code_and_throttles_guesses(open_scripted_kiosk):
    kiosk = open_scripted_kiosk(iris=False).set_visitor(0, 100)
    code = kiosk.enroll_visitor("Ada")
    kiosk.set_visitor(1).click_button("frame.forget")
    kiosk.click_button("forget.look")
    kiosk.wait_for_input()
    assert kiosk.controller.visit.notice == "not_erased"
    for guess in (*(f"{(int(code) + n) % 10**8:08}" for n in (1, 2, 3)), code):
        kiosk.click_button("frame.forget")
        kiosk.type_text(guess + "\r")
        kiosk.wait_for_input()
    assert (kiosk.enrolled_names, kiosk.window.current_screen.keyboard.isEnabled()) == ({"Ada"}, False)
    kiosk.advance_clock(5)
    kiosk.type_text("\r")
    kiosk.wait_for_input()
    assert (kiosk.controller.visit.notice, kiosk.enrolled_names) == ("erased", set())


def test_faults_show_a_notice_that_times_out(open_scripted_kiosk, tmp_path):
    kiosk = open_scripted_kiosk(iris=False).set_visitor(0)
    kiosk.set_webcam_fault("lost")
    kiosk.click_button("attract.start")
    assert kiosk.window.current_screen.title.text() == "The camera is taking a break"
    kiosk.set_webcam_fault(None)
    with app.ErrorReporter(tmp_path / "log", kiosk.controller.report_failure):
        with patch.object(kiosk.controller.service, "enroll_visitor", side_effect=RuntimeError("Secret")):
            kiosk.advance_clock(10)
            kiosk.enroll_visitor("Secret")
        kiosk.wait_for_idle()
    assert (kiosk.controller.visit.notice, QApplication.activeModalWidget()) == ("failed", None)
    assert "Secret" not in (tmp_path / "log").read_text()
    kiosk.abandon_visit()
    assert kiosk.set_visitor(0).enroll_visitor()


def test_touch_resets_the_timeout_and_double_tap_is_not_consent(open_kiosk):
    kiosk = open_kiosk()
    with patch.object(kiosk.controller, "clock", lambda: kiosk.clock_offset):
        kiosk.controller.start_enrollment()
        kiosk.controller.accept_consent()
        kiosk.advance_clock(25)
        assert kiosk.window.chrome.warning.isVisible()
        QTest.mouseClick(kiosk.window.windowHandle(), Qt.MouseButton.LeftButton, pos=QPoint(5, 300))
        kiosk.advance_clock(25)
        assert kiosk.controller.step is Step.CONSENT
        kiosk.advance_clock(6)
    assert kiosk.controller.step is Step.ATTRACT


@pytest.mark.parametrize("size", [(1024, 600), (1080, 1920)])
def test_forget_me_and_the_disclaimer_are_always_visible(open_kiosk, size):
    kiosk = open_kiosk()
    window, controller = kiosk.window, kiosk.controller
    window.resize(*size)
    transitions = [
        controller.go_home,
        controller.start_enrollment,
        lambda: kiosk.click_button("consent.agree"),
        controller.start_recognition,
        controller.start_erasure,
    ]
    for transition in (
        *transitions,
        *(lambda notice=notice: controller._show_notice(notice) for notice in NOTICE_ICONS),
    ):
        transition()
        QApplication.processEvents()
        buttons = [button for button in window.findChildren(QPushButton) if button.isVisible()]
        assert "frame.forget" in [button.objectName() for button in buttons]
        assert "not access control" in window.chrome.footnote.text()
        assert (window.width(), window.height()) == size
        assert all(
            button.visibleRegion().boundingRect() == button.rect() and button.height() >= 40 for button in buttons
        )


def test_simulated_visitors_are_used_until_a_camera_is_attached(open_kiosk, monkeypatch):
    with shorten_delays():
        kiosk = open_kiosk()
        kiosk.begin_enrollment()
        kiosk.wait_until(lambda: "face" in kiosk.controller.capture.finished)
    assert kiosk.controller.capture.finished["face"].samples
    assert "made-up" in kiosk.window.chrome.footnote.text()
    kiosk.controller.go_home()
    webcam = FakeCamera("new")
    monkeypatch.setattr(cameras, "list_cameras", lambda: [webcam])
    kiosk.window._detect_cameras()
    assert kiosk.controller.cameras.sources == {"face": webcam, "ear": webcam}


def test_attract_screen_replays_synthetic_subjects(open_kiosk, distractors):
    kiosk = open_kiosk()
    attract_screen = kiosk.window.attract_screen
    attract_screen.replays.append(next(distractors.generate_replays()))
    kiosk.wait_until(lambda: attract_screen.chain.step)
    assert attract_screen.view_model.get_name(attract_screen.view_model.focus) == DISTRACTORS[1].name
    assert len(attract_screen.votes.get_top_candidates()) == 3
