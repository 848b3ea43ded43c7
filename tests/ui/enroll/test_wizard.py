"""The enrollment wizard and live identification, with video files as sources."""

import cv2
import numpy as np
import pytest
from PySide6.QtCore import Qt

from biogui.application.enrollment_workflow import EnrollmentStep
from biogui.engine import Attempt, Outcome
from biogui.formats.images import read_image
from biogui.gallery import Action
from biogui.ui.consent import ConsentEditor


def set_video_sources(driver, video_source, name, views, eye=None):
    """The videos show no turn to each side, so the liveness check is switched off."""
    driver.session.update_settings(checks_liveness=False)
    driver.wait_for_idle()
    station, webcam = driver.session.station, video_source(name, views)
    for trait, source in (("face", webcam), ("ear", webcam), ("iris", eye and video_source(f"{name}-eye", eye))):
        station.set_source(trait, source)


@pytest.mark.usefixtures("long_frame_gap")
def test_keyboard_only_enrollment_and_identification(workstation, video_source, synthetic_subjects):
    driver, ada = workstation(), synthetic_subjects.people[0]
    synthetic_subjects.enroll_subject(driver.engine, 1)
    driver.session.station.set_choice("shots", 2)
    views = [(ada.render_head(yaw), 0.8) for yaw in (0, 2, 1, 86, 88, 87)]
    set_video_sources(
        driver, video_source, "first", views, [(ada.render_eye(seconds), 0.8) for seconds in (0, 0.2, 0.4)]
    )
    wizard = driver.begin_enrollment("Ada <b>Quill")
    person = driver.finish_enrollment(wizard)
    assert (person.name, set(person.samples), person.samples["iris"]) == ("Ada <b>Quill", {"face", "ear", "iris"}, 2)
    (consent,) = driver.engine.gallery.list_consents(person.id)
    assert (consent.text, consent.traits) == (wizard.consent.text.toPlainText(), ("face", "ear", "iris"))

    set_video_sources(
        driver,
        video_source,
        "later",
        [(ada.render_head(0, 1), 2), (ada.render_head(88, 1), 2)],
        [(ada.render_eye(0, 1), 1)],
    )
    wizard.test_button.click()
    page = driver.open_page("Identify")
    driver.wait_until(lambda: len(page.board.capture_session.finished) == 3)
    assert page.identification is None
    driver.press_key()
    driver.wait_for_idle()
    assert page.results.banner.title.text() == "Identified: Ada <b>Quill"
    assert page.subtitle.text().startswith("Test passed")
    driver.press_key()
    assert not page.identification
    assert not page.board.capture_session.samples
    assert not page.results.view_model.samples
    assert not any(panel.preview.still or panel.sample_strip.samples for panel in page.board.panels.values())


@pytest.mark.usefixtures("long_frame_gap")
def test_subject_change_during_capture_blocks_saving(workstation, video_source, synthetic_subjects):
    driver, (ada, ben) = workstation(), synthetic_subjects.people[:2]
    driver.session.station.set_choice("shots", 1)
    set_video_sources(
        driver, video_source, "swap", [(ada.render_head(0), 1.5), (ben.render_head(0), 1.5), (ben.render_head(88), 5)]
    )
    wizard = driver.begin_enrollment("Ada")
    assert driver.finish_enrollment(wizard) is None
    assert "Someone else stood at the camera" in wizard.review.status_label.text()
    assert not len(driver.engine.gallery)


def test_consent_is_required_and_cancel_discards_draft(workstation, synthetic_subjects, tmp_path):
    driver = workstation()
    wizard = driver.open_page("Enroll")
    driver.press_key()
    assert wizard.step == EnrollmentStep.CONSENT
    wizard.consent.traits["iris"].click()
    driver.begin_enrollment("Ada")
    wizard.open_paths([synthetic_subjects.write_images(tmp_path, 0)])
    driver.wait_for_idle()
    assert {sample.trait for sample in wizard.board.capture_session.samples} == {"face", "ear"}
    assert "consent does not cover the iris" in wizard.board.error_label.text()
    wizard.open_paths([tmp_path])  # Still being read when the operator cancels.
    wizard.cancel_button.click()
    driver.wait_for_idle()
    assert (wizard.step, wizard.board.capture_session.samples, wizard.details.name.text()) == (
        EnrollmentStep.CONSENT,
        (),
        "",
    )
    assert not wizard.consent.consent
    assert not (len(driver.engine.gallery))
    assert not (driver.engine.gallery.audit.list_events())


def test_skip_reason_is_stored(workstation, synthetic_subjects):
    driver = workstation()
    wizard = driver.begin_enrollment("Ada")
    wizard.board.set_attempt(synthetic_subjects.make_attempt(face=0))
    wizard.board.panels["ear"].skip_button.menu().actions()[1].trigger()
    skipped = driver.engine.gallery.get_skipped_traits(driver.finish_enrollment(wizard).id)
    assert skipped == {"ear": "covered or injured", "iris": "no sensor or file"}


@pytest.mark.parametrize("is_same_person", [True, False])
def test_duplicate_is_merged_or_override_is_audited(workstation, synthetic_subjects, is_same_person):
    driver = workstation()
    ada, gallery = synthetic_subjects.enroll_subject(driver.engine, 0), driver.engine.gallery
    wizard = driver.begin_enrollment("Someone New")
    wizard.board.set_attempt(synthetic_subjects.make_attempt(0))
    assert driver.finish_enrollment(wizard) is None
    assert (wizard.review.enrolled.title.text(), wizard.review.enrolled.isVisible()) == (ada.name, True)
    if is_same_person:
        wizard.review.add_button.click()
    else:
        wizard.review.reason.setCurrentIndex(1)
        driver.press_key()
    driver.wait_for_idle()
    assert (len(gallery), gallery.get_person(ada.id).samples["face"]) == ((1, 2) if is_same_person else (2, 1))
    assert (Action.OVERRIDDEN in [event.action for event in gallery.audit.list_events()]) != is_same_person


def test_non_mated_samples_cannot_be_added(workstation, synthetic_subjects):
    driver = workstation()
    ada, wizard = synthetic_subjects.enroll_subject(driver.engine, 0), driver.open_page("Enroll")
    wizard.add_samples_to(ada)
    driver.press_key(Qt.Key.Key_Space)
    driver.press_key()
    assert wizard.step == EnrollmentStep.CAPTURE
    wizard.board.set_attempt(synthetic_subjects.make_attempt(3))
    assert driver.finish_enrollment(wizard) is None
    assert (wizard.step, wizard.next_button.isEnabled()) == (EnrollmentStep.REVIEW, False)
    assert "does not match" in wizard.review.status_label.text()


def test_roster_fills_details_and_lists_unenrolled_entries(workstation, synthetic_subjects, tmp_path):
    driver = workstation()
    (path := tmp_path / "roster.csv").write_text("Name;ID\nAda;1\nAda;2\n")
    wizard = driver.begin_enrollment("Ben")
    wizard.board.set_attempt(synthetic_subjects.make_attempt(1))
    wizard.back_button.click()
    roster = wizard.details.roster
    roster.load_file(path)
    driver.wait_for_idle()
    roster.table.activated.emit(roster.model.index(1, 0))
    assert not wizard.board.capture_session.samples  # They were Ben's.
    driver.press_key()
    wizard.board.set_attempt(synthetic_subjects.make_attempt(0))
    assert driver.finish_enrollment(wizard).reference == "2"
    assert [line.cells for line in roster.model.visible_rows] == [("Ada", "1")]


def test_changed_consent_text_invalidates_consent(workstation, synthetic_subjects):
    driver = workstation()
    wizard = driver.begin_enrollment("Ada")
    wizard.board.set_attempt(Attempt((synthetic_subjects.get_sample(0, "face"),)))
    editor = ConsentEditor(wizard, driver.session)
    editor.editors["en"].setPlainText("Other terms.")
    editor.submit_form()
    driver.wait_for_idle()
    assert (wizard.step, wizard.consent.consent, wizard.board.capture_session.samples) == (
        EnrollmentStep.CONSENT,
        None,
        (),
    )
    assert wizard.consent.text.toPlainText() == "Other terms."


def generate_london_frames(data, person, smiling):
    """Yield frontal, three-quarter and profile frames, shifted by a few pixels to simulate head movement."""
    names = [f"face/london/{person}/front", f"face/london/{person}/left-34", f"ear/london/{person}/left-profile"]
    for name, seconds in zip(names, (2.4, 0.4, 2.8), strict=True):
        image = cv2.resize(
            read_image(data / f"{name}{'-smiling' * smiling}.jpg"), (720, 720), interpolation=cv2.INTER_AREA
        )
        for step in range(round(seconds * 10)):
            yield np.roll(image, round(3 * np.sin(step / 2)), 1), 0.1


@pytest.mark.skipif("config.getoption('keyword') != 'london'", reason="it plays two minutes of video; use -k london")
def test_london_subjects_enroll_and_identify_from_video(workstation, video_source, real_data):
    driver = workstation()
    people = sorted(directory.name for directory in (real_data / "face/london").iterdir() if int(directory.name) % 2)[
        :10
    ]
    enrolled, identified, ear_count = {}, {}, 0
    for person in people:
        set_video_sources(
            driver, video_source, f"neutral-{person}", list(generate_london_frames(real_data, person, False))
        )
        wizard = driver.begin_enrollment(person)
        saved = driver.finish_enrollment(wizard)
        assert saved, wizard.review.status_label.text()
        ear_count += "ear" in saved.samples
        enrolled[person] = (Outcome.IDENTIFIED, saved.id)
        driver.press_key()
    for person in people:
        set_video_sources(
            driver, video_source, f"smiling-{person}", list(generate_london_frames(real_data, person, True))
        )
        verdict = driver.identify_live()
        identified[person] = (verdict.outcome, verdict.person)
    assert identified == enrolled
    assert ear_count >= 9  # No ear is found in one of these profiles, so that trait is skipped.
