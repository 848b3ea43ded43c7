"""The engine's liveness policy, and videos as attempts."""

from dataclasses import replace

import numpy as np
import pytest

from biogui.engine import Action, Attempt, Consent, Engine, EnrollmentError, Outcome, video_input
from biogui.fusion.reasons import ReasonCode
from biogui.traits.provenance import Liveness, LivenessFailure, Origin, Provenance
from tests.support.fake_cameras import EMPTY_FRAME
from tests.support.presentations import create_photograph, render_turn, turn_photograph, write_video

PASSED, CONFIRMED = Provenance(Origin.CAMERA, Liveness.PASSED), Provenance(Origin.CAMERA, Liveness.CONFIRMED)
FAILED, UNCHECKED = Provenance(Origin.CAMERA, Liveness.FAILED, LivenessFailure.NO_TURN), Provenance(Origin.CAMERA)


@pytest.fixture
def engine(synthetic_subjects):
    with Engine.in_memory() as engine:
        for person in range(2):
            synthetic_subjects.enroll_subject(engine, person)
        yield engine


@pytest.fixture
def build_attempt(synthetic_subjects):
    def apply_provenance(provenance, person=0):
        samples = synthetic_subjects.make_attempt(person).samples
        return Attempt(tuple(replace(sample, provenance=provenance) for sample in samples))

    return apply_provenance


def list_confirmations(engine):
    return [event.name for event in engine.list_audit_events() if event.action is Action.PRESENCE_CONFIRMED]


@pytest.mark.parametrize(
    ("provenance", "require_liveness", "objection"),
    [
        (PASSED, True, None),
        (CONFIRMED, False, None),
        (Provenance(), False, None),
        (FAILED._replace(origin=Origin.VIDEO), False, None),
        (FAILED, False, ReasonCode.LIVENESS_FAILED),
        (UNCHECKED, False, ReasonCode.LIVENESS_NOT_CHECKED),
        (CONFIRMED, True, ReasonCode.LIVENESS_NOT_CHECKED),
        (Provenance(), True, ReasonCode.LIVENESS_NOT_CHECKED),
        (FAILED._replace(origin=Origin.VIDEO), True, ReasonCode.LIVENESS_FAILED),
    ],
)
def test_identification_and_verification_apply_one_policy(
    engine, build_attempt, provenance, require_liveness, objection
):
    attempt, person = build_attempt(provenance), engine.find_person("Ada Quill").id
    identification = engine.identify(attempt, require_liveness=require_liveness)
    verification = engine.verify(attempt, person, require_liveness=require_liveness)
    assert identification.liveness is verification.liveness is attempt.liveness is provenance.liveness
    if objection:
        assert (identification.verdict.outcome, identification.verdict.person) == (Outcome.UNDECIDED, None)
        assert verification.answer == "undecided"
        assert identification.verdict.message.code is verification.message.code is objection
    else:
        assert (identification.verdict.person, verification.answer) == (person, "match")


@pytest.mark.parametrize("trait", ["face", "ear"])
def test_a_file_beside_a_passed_turn_is_not_covered_by_it(build_attempt, synthetic_subjects, trait):
    samples = (*build_attempt(PASSED).samples, *synthetic_subjects.make_attempt(**{trait: 1}).samples)
    assert Attempt(samples).liveness is Liveness.NOT_CHECKED


@pytest.mark.parametrize("provenance", [FAILED, UNCHECKED])
def test_unproven_camera_samples_cannot_be_enrolled_or_added(engine, build_attempt, provenance):
    consent = Consent.on_file(("face", "ear", "iris"))
    with pytest.raises(EnrollmentError, match="head turn"):
        engine.enroll("Cleo", build_attempt(provenance, 2).samples, consent, override="Not a duplicate")
    with pytest.raises(EnrollmentError, match="head turn"):
        engine.add_samples(engine.find_person("Ada Quill").id, build_attempt(provenance).samples)
    assert [sum(person.samples.values()) for person in engine.list_people()] == [3, 3]


def test_each_use_of_a_confirmation_is_audited(engine, build_attempt):
    engine.identify(build_attempt(PASSED))
    assert list_confirmations(engine) == []
    engine.enroll("Cleo", build_attempt(CONFIRMED, 2).samples, Consent.on_file(("face", "ear", "iris")))
    engine.identify(build_attempt(CONFIRMED))
    engine.verify(build_attempt(CONFIRMED, 1), engine.list_people()[1].id)
    assert list_confirmations(engine) == ["Ben Alderby", "Ada Quill", "Cleo"]


def test_gallery_setting_switches_the_check_off_but_not_an_explicit_requirement(engine, build_attempt):
    engine.update_settings(checks_liveness=False)
    assert engine.identify(build_attempt(UNCHECKED)).verdict.outcome is Outcome.IDENTIFIED
    assert engine.identify(build_attempt(UNCHECKED), require_liveness=True).verdict.outcome is Outcome.UNDECIDED


def test_video_that_ends_with_a_photograph_identifies_only_who_turned(engine, synthetic_subjects, tmp_path):
    ada, ben = synthetic_subjects.people[:2]
    frames = [EMPTY_FRAME] * 3 + [*render_turn(ada, 10, -1)] + [ben.render_head(0)] * 10
    attempt = Attempt.from_folder(write_video(tmp_path / "visit.avi", frames))
    assert {sample.provenance for sample in attempt.samples} == {Provenance(Origin.VIDEO, Liveness.PASSED)}
    assert {sample.side for sample in attempt.samples} == {"", "left", "right"}
    assert engine.name(engine.identify(attempt, require_liveness=True).verdict.person) == ada.name


def test_video_of_a_print_gives_samples_that_failed(synthetic_subjects, tmp_path):
    photograph = create_photograph(synthetic_subjects.people[0].render_head(0), "bent", np.random.default_rng(0))
    attempt = Attempt.from_folder(write_video(tmp_path / "print.avi", turn_photograph(photograph, 40)))
    assert (attempt.liveness, {sample.trait for sample in attempt.samples}) == (Liveness.FAILED, {"face"})


def test_video_of_an_eye_gives_an_unchecked_iris(synthetic_subjects, tmp_path):
    frames = [synthetic_subjects.people[0].render_eye(seconds) for seconds in range(4)]
    attempt = Attempt.from_folder(write_video(tmp_path / "clip.avi", frames))
    assert (attempt.liveness, [sample.trait for sample in attempt.samples]) == (Liveness.NOT_CHECKED, ["iris"])


def test_unusable_videos_are_refused_with_their_cause(tmp_path, monkeypatch):
    monkeypatch.setattr(video_input, "MAX_VIDEO_SECONDS", 1)
    (tmp_path / "corrupt.mp4").write_bytes(b"not a video")
    write_video(tmp_path / "empty.avi", [EMPTY_FRAME] * 2)
    write_video(tmp_path / "long.avi", [EMPTY_FRAME] * 15)
    attempt = Attempt.from_folder(tmp_path)
    assert attempt.samples == ()
    causes = ("not a video", "no trait found", "longer than 1 seconds")
    assert all(cause in refused.reason for cause, refused in zip(causes, attempt.refused, strict=True))
