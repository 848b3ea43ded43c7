import shutil

import pytest

from biogui.engine import Attempt, BioguiError, Consent, EnrollmentError
from biogui.engine.importing import import_people
from biogui.engine.layouts import list_people
from biogui.gallery import Action

CONSENT = Consent.on_file(["face", "ear", "iris"])


def import_directory(engine, directory, **options):
    return {result.name: result for result in import_people(engine, list_people(directory).people, **options)}


@pytest.mark.both_backends
def test_duplicate_requires_audited_override(engine, synthetic_subjects):
    first = synthetic_subjects.enroll_subject(engine, 0)
    with pytest.raises(EnrollmentError) as raised:
        engine.enroll("Alias", synthetic_subjects.make_attempt(0).samples, CONSENT)
    assert raised.value.review.duplicate == first
    assert len(engine.gallery) == 1

    twin = engine.enroll("Twin", synthetic_subjects.make_attempt(0).samples, CONSENT, override="twins")
    assert engine.gallery.audit.list_events(twin.id)[0].action is Action.OVERRIDDEN
    assert engine.identify(synthetic_subjects.make_attempt(0, shot=6)).verdict.person is None


def test_the_same_face_with_another_eye_is_still_a_duplicate(engine, synthetic_subjects):
    first = synthetic_subjects.enroll_subject(engine, 0)
    assert engine.review(synthetic_subjects.make_attempt(face=0, iris=9).samples).duplicate == first


def test_two_eyes_are_one_person_but_three_are_not(engine, real_data):
    eyes = Attempt.from_images({"iris": [real_data / f"iris/iitd/00{n}/01_L.png" for n in (1, 5, 7)]}).samples
    assert not engine.review(eyes[:2]).problem
    assert "does not match" in engine.review(eyes).problem


@pytest.mark.usefixtures("with_models")
def test_real_faces_of_two_people_are_not_saved_as_one(engine, real_data):
    faces = real_data / "face/orl"
    own, other = (Attempt.from_images({"face": [faces / f"{n}/1.pgm", faces / f"{n}/2.pgm"]}) for n in ("01", "07"))
    with pytest.raises(EnrollmentError, match="does not match the others"):
        engine.enroll("Both", own.samples + other.samples, CONSENT)
    person = engine.enroll("One", own.samples[:1], CONSENT)
    with pytest.raises(EnrollmentError, match="already enrolled under this name"):
        engine.add_samples(person.id, other.samples)
    assert engine.add_samples(person.id, own.samples[1:]).samples == {"face": 2}


def test_consent_must_cover_every_trait(engine, synthetic_subjects):
    with pytest.raises(BioguiError, match="does not cover: ear, iris"):
        engine.enroll("Ada", synthetic_subjects.make_attempt(0).samples, Consent.on_file(["face"]))
    assert len(engine.gallery) == 0


def test_importing_again_adds_only_what_is_new(engine, synthetic_subjects, tmp_path):
    synthetic_subjects.write_images(tmp_path / "Ada", 0)
    assert import_directory(engine, tmp_path)["Ada"].added_count == 3
    synthetic_subjects.write_images(tmp_path / "Ada", 0, shot=5, traits=["ear"])
    shutil.copy(tmp_path / "Ada/face/0.jpg", tmp_path / "Ada/face/copy.jpg")
    again = import_directory(engine, tmp_path)["Ada"]
    assert (again.added_count, again.refused, again.person.samples) == (1, (), {"face": 1, "ear": 2, "iris": 1})


def test_another_persons_samples_are_not_added_to_a_name(engine, synthetic_subjects, tmp_path):
    import_directory(engine, synthetic_subjects.write_images(tmp_path / "first/Ada", 0).parent)
    again = import_directory(engine, synthetic_subjects.write_images(tmp_path / "second/Ada", 1).parent)["Ada"]
    assert again.added_count == 0
    assert "does not match" in again.refused[0].reason


def test_import_accepts_common_directory_variants(engine, synthetic_subjects, tmp_path):
    directory = synthetic_subjects.write_images(tmp_path / "Zoe\u0308 李", 0)
    (directory / "face").rename(directory / "Face")
    (directory / "iris/left").mkdir()
    (directory / "iris/0.jpg").rename(directory / "iris/left/0.JPG")
    for system_file in ("Face/.DS_Store", "Face/._0.jpg", "ear/Thumbs.db", "desktop.ini", "../roster.csv"):
        (directory / system_file).write_text("litter")
    (result,) = import_directory(engine, tmp_path).values()
    assert (result.person.name, result.added_count, result.refused) == ("Zoë 李", 3, ())


@pytest.mark.both_backends
def test_erased_person_requires_fresh_consent(engine, synthetic_subjects, tmp_path):
    synthetic_subjects.write_images(tmp_path / "Ada", 0)
    engine.forget(import_directory(engine, tmp_path)["Ada"].person.id)
    assert "fresh consent" in import_directory(engine, tmp_path)["Ada"].refused[0].reason
    assert len(engine.gallery) == 0
    assert import_directory(engine, tmp_path, fresh_consent=True)["Ada"].added_count == 3


def test_single_person_directory_is_refused_as_import_root(synthetic_subjects, tmp_path):
    with pytest.raises(BioguiError, match="holds no people"):
        list_people(synthetic_subjects.write_images(tmp_path, 0))
