import pytest

from biogui.engine import DAY_SECONDS, Attempt, BioguiError, Consent, EnrollmentError, ReasonCode
from biogui.engine.confirmation import list_candidate_ids
from biogui.engine.importing import import_people
from biogui.engine.layouts import list_people


@pytest.mark.both_backends
def test_merge_moves_everything_and_another_engine_follows(engine_pair, synthetic_subjects, gallery_clock):
    engine, other_engine = engine_pair
    other = synthetic_subjects.enroll_subject(engine, 0, ["iris", "face"], "A. Quill", reference="7")
    engine.mark_present([other.id])
    (first_day,) = engine.list_attendance()
    gallery_clock.days = 2
    kept = synthetic_subjects.enroll_subject(engine, 0, ["ear"], "Ada Quill", skipped={"iris": "declined"})
    attempt, dates = synthetic_subjects.make_attempt(iris=0), engine.get_sample_dates(other.id)
    assert other_engine.identify(attempt).verdict.person == other.id
    engine.merge_people(kept.id, other.id)
    (merged,) = engine.list_people()
    assert (merged.id, merged.name, merged.reference, merged.enrolled_at) == (
        kept.id,
        kept.name,
        "7",
        other.enrolled_at,
    )
    assert (merged.samples, engine.get_skipped_traits(kept.id)) == ({"ear": 1, "face": 1, "iris": 1}, {})
    assert set(dates.values()) < set(engine.get_sample_dates(kept.id).values())
    assert len(engine.list_consents(kept.id)) == 2
    assert engine.list_attendance(first_day.day)[0].checked_in_at == first_day.checked_in_at
    assert other_engine.identify(attempt).verdict.person == kept.id
    assert engine.list_audit_events(other.id)[0].detail == "merged into another record"
    assert engine.find_problems() == []


def test_merge_refuses_different_people_and_keeps_earlier_expiry(engine, synthetic_subjects, gallery_clock):
    first, second = (synthetic_subjects.enroll_subject(engine, index) for index in range(2))
    for other, message in ((second, "cannot be one person's"), (first, "with itself")):
        with pytest.raises(BioguiError, match=message):
            engine.merge_people(first.id, other.id)
    assert {person.id: person for person in engine.list_people()} == {first.id: first, second.id: second}
    consent = Consent("text", ("finger",), retention_seconds=DAY_SECONDS)
    engine.merge_people(first.id, engine.enroll("Third", [synthetic_subjects.get_sample(0, "finger")], consent).id)
    gallery_clock.days = 2
    engine.enforce_retention()
    assert engine.list_people() == [second]


@pytest.mark.both_backends
def test_files_of_a_mistake_can_be_imported_again(engine, synthetic_subjects, tmp_path):
    synthetic_subjects.write_images(tmp_path / "people/Ada", 0, traits=["face"])

    def import_person():
        return next(import_people(engine, list_people(tmp_path / "people").people)).person

    engine.delete_mistake(import_person().id)
    assert (engine.count_people(), engine.list_audit_events()[0].detail) == (0, "enrolled by mistake")
    engine.forget(import_person().id)
    assert import_person() is None


@pytest.mark.both_backends
def test_renewal_covers_every_trait_and_replaces_the_period(engine, synthetic_subjects, gallery_clock):
    engine.update_settings(retention_seconds=DAY_SECONDS)
    person = synthetic_subjects.enroll_subject(engine, 0, ["face", "iris"])
    engine.update_settings(retention_seconds=5 * DAY_SECONDS)
    with pytest.raises(BioguiError, match="does not cover the iris"):
        engine.renew_consent(person.id, Consent("new", ("face",)))
    engine.renew_consent(person.id, consent := Consent("new", ("face", "iris"), language="de"))
    assert engine.get_consent_versions() == {person.id: {"face": consent.version, "iris": consent.version}}
    for gallery_clock.days, expected in ((2, [person]), (6, [])):
        engine.enforce_retention()
        assert engine.list_people() == expected


@pytest.mark.both_backends
def test_replacement_is_atomic_and_limited_to_its_trait(engine, synthetic_subjects):
    person = synthetic_subjects.enroll_subject(engine, 0, ["face", "iris"])
    face_id, iris_id = engine.get_person_samples(person.id)
    synthetic_subjects.enroll_subject(engine, 1, ["iris"])
    with pytest.raises(EnrollmentError):
        engine.replace_samples(person.id, [synthetic_subjects.get_sample(1, "iris", 1)])
    assert list(engine.get_person_samples(person.id)) == [face_id, iris_id]
    new_samples = [synthetic_subjects.get_sample(0, "iris", shot) for shot in (1, 2)]
    assert engine.replace_samples(person.id, new_samples).samples == {"face": 1, "iris": 2}
    assert {face_id, iris_id} & set(engine.get_person_samples(person.id)) == {face_id}


def test_twins_get_no_further_suggestion_and_can_be_confirmed(engine, synthetic_subjects):
    twin_ids = {synthetic_subjects.enroll_subject(engine, 0, name=name, override="a twin").id for name in "AB"}
    other = synthetic_subjects.enroll_subject(engine, 1)
    identification = engine.identify(synthetic_subjects.make_attempt(0))
    verdict = identification.verdict
    assert (verdict.message.code, verdict.helpful_trait) == (ReasonCode.AMBIGUOUS_CANDIDATES, None)
    assert set(list_candidate_ids(identification)) == twin_ids
    for result in (identification, engine.identify(synthetic_subjects.make_attempt(1)), engine.identify(Attempt())):
        with pytest.raises(BioguiError, match="Only a candidate"):
            engine.confirm_identity(result, other.id)
    engine.confirm_identity(identification, min(twin_ids))
    event = engine.list_audit_events()[0]
    assert (event.action, event.person, event.detail) == ("confirmed by ID", min(twin_ids), "ambiguous_candidates")
