"""One record is one person, also when several programs write at once."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from threading import Barrier

import pytest

from biogui.engine import Attempt, BioguiError, Consent, Engine, EnrollmentError, Outcome, ReasonCode, enrollment
from biogui.engine.importing import import_people
from biogui.engine.layouts import list_people
from biogui.engine.verification import Answer
from tests.support.galleries import convert_to_format_1

CONSENT = Consent.on_file(["face", "ear", "iris", "finger"])


def import_directory(engine, directory, **options):
    return {result.name: result for result in import_people(engine, list_people(directory).people, **options)}


@pytest.fixture
def after_review(monkeypatch):
    """A function that schedules an action between the next review and its transaction. It returns all reviews."""

    def schedule_action(action):
        pending, reviews, review_samples = [action], [], enrollment.review_samples

        def review_then_act(*arguments):
            reviews.append(review := review_samples(*arguments))
            if pending:
                pending.pop()()
            return review

        monkeypatch.setattr(enrollment, "review_samples", review_then_act)
        return reviews

    return schedule_action


@pytest.mark.both_backends
def test_person_saved_during_review_is_a_duplicate(engine_pair, synthetic_subjects, after_review):
    first, second = engine_pair
    after_review(lambda: synthetic_subjects.enroll_subject(second, 0, name="Winner"))
    with pytest.raises(EnrollmentError, match="Winner"):
        first.enroll("Loser", synthetic_subjects.make_attempt(0).samples, CONSENT)
    assert first.count_people() == 1


@pytest.mark.both_backends
def test_unrelated_save_during_review_does_not_repeat_the_search(engine_pair, synthetic_subjects, after_review):
    first, second = engine_pair
    reviews = after_review(lambda: synthetic_subjects.enroll_subject(second, 1, ["iris"]))
    synthetic_subjects.enroll_subject(first, 0, ["iris"])
    assert (first.count_people(), len(reviews)) == (2, 2)


@pytest.mark.both_backends
def test_gallery_created_by_another_program_meanwhile_is_opened(engine_pair, synthetic_subjects, monkeypatch):
    synthetic_subjects.enroll_subject(engine_pair[0], 0)
    answers = iter([True, False])
    monkeypatch.setattr("biogui.engine.core.is_gallery_absent", lambda _address: next(answers))
    with Engine.open(engine_pair[0].address, "old", create=True) as late:
        assert late.count_people() == 1


@pytest.mark.both_backends
def test_simultaneous_saves_of_one_person_give_one_record(engine_pair, synthetic_subjects):
    barrier = Barrier(2)

    def try_enrollment(engine, samples):
        barrier.wait()
        try:
            return engine.enroll("Anyone", samples, CONSENT)
        except EnrollmentError:
            return None

    with ThreadPoolExecutor(2) as pool:
        for subject in range(5):
            inputs = [synthetic_subjects.make_attempt(subject, shot).samples for shot in (0, 5)]
            assert list(pool.map(try_enrollment, engine_pair, inputs)).count(None) == 1


@pytest.mark.parametrize("is_enrolled", [False, True])
@pytest.mark.both_backends
def test_concurrent_imports_store_each_file_once(engine_pair, synthetic_subjects, tmp_path, after_review, is_enrolled):
    first, second = engine_pair
    people = synthetic_subjects.write_images(tmp_path / "people/Ada", 0).parent
    if is_enrolled:
        import_directory(first, people)
    synthetic_subjects.write_images(people / "Ada", 0, shot=5)
    after_review(lambda: import_directory(second, people))
    result = import_directory(first, people)["Ada"]
    assert (result.added_count, result.refused) == (0, ())
    assert [person.samples for person in first.list_people()] == [{"face": 2, "ear": 2, "iris": 2}]


@pytest.mark.parametrize("trait", ["iris", "finger"])
def test_one_matching_trait_is_a_duplicate_among_own_samples(engine, synthetic_subjects, trait):
    owner = synthetic_subjects.enroll_subject(engine, 0, ["face", "ear", trait])
    own = synthetic_subjects.make_attempt(face=1, ear=1, **{trait: 1}).samples
    foreign = synthetic_subjects.get_sample(0, trait, 5)
    foreign = replace(foreign, quality=replace(foreign.quality, score=0.6))
    assert engine.review([*own, synthetic_subjects.get_sample(1, trait, 0), foreign]).duplicate == owner
    person = engine.enroll("Ben", own, CONSENT)
    with pytest.raises(EnrollmentError, match=owner.id):
        engine.add_samples(person.id, [synthetic_subjects.get_sample(1, trait, 0), foreign])


def test_enrolled_face_is_a_duplicate_despite_another_ear_and_eye(engine, synthetic_subjects):
    owner = synthetic_subjects.enroll_subject(engine, 0)
    assert engine.review(synthetic_subjects.make_attempt(face=0, ear=1, iris=1).samples).duplicate == owner


@pytest.mark.both_backends
def test_enrolled_file_cannot_join_another_record_even_with_an_override(engine, synthetic_subjects, tmp_path):
    synthetic_subjects.write_images(tmp_path / "Ada", 0)
    synthetic_subjects.write_images(tmp_path / "Ben", 1, traits=["face"])
    synthetic_subjects.write_images(tmp_path / "Ben", 0, traits=["ear"])
    result = import_directory(engine, tmp_path, override="twins")["Ben"]
    assert "is already enrolled for “Ada”" in result.refused[0].reason
    assert engine.count_people() == 1


def test_import_adds_to_a_namesake_only_by_match_or_id(engine, synthetic_subjects, tmp_path):
    sales = synthetic_subjects.write_images(tmp_path / "sales/John Smith", 0, traits=["face", "iris"])
    person = import_directory(engine, sales.parent)["John Smith"].person
    lab = synthetic_subjects.write_images(tmp_path / "lab/john smith", 1, traits=["iris"])
    result = import_directory(engine, lab.parent)["john smith"]
    assert (result.person, result.added_count, person.id in result.refused[0].reason) == (None, 0, True)

    later = synthetic_subjects.write_images(tmp_path / "later/john smith", 0, shot=5, traits=["iris", "ear"])
    assert import_directory(engine, later.parent)["john smith"].person.id == person.id
    lab.rename(lab.with_name(person.id))
    assert import_directory(engine, lab.parent)[person.id].person.samples == {"face": 1, "ear": 1, "iris": 3}
    engine.forget(person.id)
    result = import_directory(engine, lab.parent, fresh_consent=True)[person.id]
    assert ("no longer enrolled" in result.refused[0].reason, engine.count_people()) == (True, 0)


@pytest.mark.parametrize("is_format_1", [False, True])
def test_import_after_a_rename_finds_the_record(tmp_path, synthetic_subjects, cheap_key_derivation, is_format_1):
    people = synthetic_subjects.write_images(tmp_path / "people/Ada Qill", 0).parent
    with Engine.open(path := tmp_path / "g.db", "old", create=True) as engine:
        person = import_directory(engine, people)["Ada Qill"].person
        engine.rename_person(person.id, "Ada Quill")
    if is_format_1:
        convert_to_format_1(path, "old")
    synthetic_subjects.write_images(people / "Ada Qill", 0, shot=5, traits=["ear"])
    with Engine.open(path, "old") as engine:
        result = import_directory(engine, people, override="twins")["Ada Qill"]
        assert (result.person.id, result.added_count, result.refused, engine.count_people()) == (person.id, 1, (), 1)


@pytest.mark.both_backends
def test_former_name_is_free_for_another_person(engine, synthetic_subjects, tmp_path):
    engine.rename_person(synthetic_subjects.enroll_subject(engine, 0, name="Ada").id, "Bea")
    import_directory(engine, synthetic_subjects.write_images(tmp_path / "Ada", 1).parent)
    assert [person.name for person in engine.list_people()] == ["Ada", "Bea"]


@pytest.mark.parametrize("fresh_consent", [False, True])
@pytest.mark.parametrize("has_files", [False, True])
def test_person_erased_during_import_is_not_enrolled_again(
    engine_pair, synthetic_subjects, tmp_path, after_review, fresh_consent, has_files
):
    first, second = engine_pair
    people = synthetic_subjects.write_images(tmp_path / "people/Ada", 0).parent
    if has_files:
        import_directory(first, people)
    else:
        synthetic_subjects.enroll_subject(first, 0, name="Ada")
    synthetic_subjects.write_images(people / "Ada", 0, shot=5)
    after_review(lambda: second.forget(second.find_person("Ada").id))
    assert "fresh consent" in import_directory(first, people, fresh_consent=fresh_consent)["Ada"].refused[0].reason
    assert first.count_people() == 0


@pytest.mark.both_backends
def test_reference_belongs_to_one_person(engine, synthetic_subjects):
    ada = synthetic_subjects.enroll_subject(engine, 0, reference="A-17")
    with pytest.raises(BioguiError, match=ada.id):
        synthetic_subjects.enroll_subject(engine, 1, reference=" A-17")
    ben = synthetic_subjects.enroll_subject(engine, 1)
    with pytest.raises(BioguiError, match=ada.id):
        engine.rename_person(ben.id, "Ben", "A-17")
    engine.rename_person(ada.id, "Ada Q", "A-17")


@pytest.mark.parametrize(("trait", "limit", "excess_count"), [("iris", 2, 3), ("finger", 10, 20)])
def test_instance_limit(engine, synthetic_subjects, trait, limit, excess_count):
    samples = [synthetic_subjects.get_sample(subject, trait) for subject in range(excess_count)]
    assert f"at most {limit}" in engine.review(samples).contradiction
    person = engine.enroll("Ada", samples[:limit], CONSENT)
    engine.add_samples(person.id, [synthetic_subjects.get_sample(0, trait, 5)])
    with pytest.raises(EnrollmentError, match=f"at most {limit}"):
        engine.add_samples(person.id, samples[limit:])


@pytest.mark.usefixtures("with_models")
def test_three_real_ears_exceed_the_limit(engine, real_data):
    paths = [next((real_data / "ear/london" / person).glob("*right*")) for person in ("002", "004", "006")]
    assert "at most 2" in engine.review(Attempt.from_images({"ear": paths}).samples).contradiction


@pytest.mark.parametrize("person", ["30", "31"])
def test_varied_real_faces_of_one_person_are_accepted_without_models(engine, real_data, person):
    attempt = Attempt.from_images({"face": [real_data / f"face/orl/{person}/{shot}.pgm" for shot in (1, 2, 3)]})
    assert engine.review(attempt.samples).contradiction == ""


def test_probes_of_two_people_are_undecided(engine, synthetic_subjects):
    ids = [synthetic_subjects.enroll_subject(engine, subject).id for subject in range(3)]
    own, stranger = (synthetic_subjects.get_sample(subject, "face", 5) for subject in (0, 21))
    mixed = Attempt((own, stranger))
    verdict, verification = engine.identify(mixed).verdict, engine.verify(mixed, ids[0])
    assert (verdict.outcome, verdict.person, verification.answer) == (Outcome.UNDECIDED, None, Answer.UNDECIDED)
    assert verdict.message.code is verification.message.code is ReasonCode.MULTIPLE_PEOPLE
    assert engine.identify(Attempt((own, synthetic_subjects.get_sample(0, "face", 6)))).verdict.person == ids[0]


def test_probes_that_match_different_references_of_one_person_are_accepted(engine, synthetic_subjects):
    """Two subjects in one record stand for two poses that the matcher cannot link."""
    references = [(synthetic_subjects.get_sample(subject, "face"), {}) for subject in (0, 21)]
    person = engine.gallery.add_person("Ada", references, CONSENT)
    probes = tuple(synthetic_subjects.get_sample(subject, "face", 5) for subject in (0, 21))
    assert engine.identify(Attempt(probes)).verdict.person == person.id


@pytest.mark.parametrize("trait", ["iris", "finger"])
def test_instance_that_may_not_be_enrolled_is_undecided(engine, synthetic_subjects, trait):
    ids = [synthetic_subjects.enroll_subject(engine, subject, ["face", trait]).id for subject in range(3)]
    for donors in ({trait: 9}, {"face": 0, trait: 9}):
        attempt = synthetic_subjects.make_attempt(**donors)
        verdict, verification = engine.identify(attempt).verdict, engine.verify(attempt, ids[0])
        assert (verdict.outcome, verification.answer) == (Outcome.UNDECIDED, Answer.UNDECIDED)
        assert verdict.message.code is verification.message.code is ReasonCode.INSTANCE_NOT_ENROLLED


def test_third_eye_is_not_enrolled_once_both_are(engine, synthetic_subjects):
    person = engine.enroll("Ada", [synthetic_subjects.get_sample(subject, "iris") for subject in (0, 1)], CONSENT)
    attempt = synthetic_subjects.make_attempt(iris=9)
    assert engine.identify(attempt).verdict.outcome is Outcome.NOT_ENROLLED
    assert engine.verify(attempt, person.id).answer is Answer.NO_MATCH
    engine.remove_sample(person.id, min(engine.get_person_samples(person.id)))
    assert engine.identify(attempt).verdict.outcome is Outcome.UNDECIDED


@pytest.mark.both_backends
def test_only_an_ear_of_an_enrolled_side_can_exclude(engine, synthetic_subjects):
    person = synthetic_subjects.enroll_subject(engine, 0, ["ear"])
    side = synthetic_subjects.get_sample(0, "ear").side
    probe = replace(synthetic_subjects.get_sample(9, "ear", 5), side=side)
    other_side = replace(probe, side="left" if side == "right" else "right")
    assert engine.searcher.find_partly_enrolled([probe], person.id) == set()
    assert engine.searcher.find_partly_enrolled([other_side], person.id) == {"ear"}
    assert engine.identify(Attempt((other_side,))).verdict.outcome is Outcome.UNDECIDED
