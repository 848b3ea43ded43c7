"""Erasure and passphrase changes reach every copy that biogui keeps by itself."""

import shutil
from dataclasses import replace

import pytest

from biogui.engine import Action, Consent, Engine, PassphraseChangedError, restore_damaged_gallery
from biogui.gallery.staging import create_staging_directory
from tests.support.galleries import convert_to_format_1, read_names

CONSENT = Consent.on_file(["face", "ear", "iris"])


@pytest.fixture
def engine(engine_pair, synthetic_subjects, tmp_path):
    """An engine with Ada and Ben, who are also in `tmp_path / "backup.db"`."""
    engine = engine_pair[0]
    for subject, name in enumerate(("Ada Quill", "Ben")):
        synthetic_subjects.enroll_subject(engine, subject, name=name)
    engine.write_backup(tmp_path / "backup.db")
    return engine


def list_override_details(engine):
    return [event.detail for event in engine.list_audit_events() if event.action is Action.OVERRIDDEN]


def test_erasure_and_rekey_reach_replaced_gallery_and_undo_works(engine, synthetic_subjects, tmp_path):
    cy = synthetic_subjects.enroll_subject(engine, 2, name="Cy")
    assert engine.list_lost_people(tmp_path / "backup.db") == [cy]
    result = engine.restore_backup(tmp_path / "backup.db")
    assert result.lost_count == 1
    assert [(event.action, event.is_erased) for event in engine.list_audit_events(cy.id, 1)] == [(Action.LOST, False)]
    ada = engine.find_person("Ada Quill")
    assert engine.forget(ada.id) == engine.change_passphrase("new") == []
    assert all(event.is_erased for event in engine.list_audit_events(ada.id))
    assert read_names(result.replaced_path, "new") == ["Ben", "Cy"]
    engine.restore_backup(result.replaced_path)
    assert engine.identify(synthetic_subjects.make_attempt(2)).verdict.person == cy.id


def test_person_removed_by_a_restore_can_be_erased(engine, synthetic_subjects, tmp_path):
    synthetic_subjects.enroll_subject(engine, 2, name="Cy")
    engine.write_backup(tmp_path / "later.db")
    replaced_path = engine.restore_backup(tmp_path / "backup.db").replaced_path
    engine.forget(engine.find_erasable_person("cy").id)
    assert read_names(replaced_path) == ["Ada Quill", "Ben"]
    assert engine.restore_backup(tmp_path / "later.db").erased_again_count == 1


def test_erasure_reaches_an_earlier_record_of_the_same_person(engine, synthetic_subjects, tmp_path):
    for subject, name in ((2, "Cy"), (3, "Dee")):
        synthetic_subjects.enroll_subject(engine, subject, name=name)
    replaced_path = engine.restore_backup(tmp_path / "backup.db").replaced_path
    engine.forget(engine.enroll("Cyril", synthetic_subjects.make_attempt(2).samples, CONSENT).id)
    assert read_names(replaced_path) == ["Ada Quill", "Ben", "Dee"]


def test_erasure_spares_a_twin_who_was_removed_by_a_restore(engine, synthetic_subjects, tmp_path):
    engine.enroll("Twin", synthetic_subjects.make_attempt(0).samples, CONSENT, override="twin of Ada")
    replaced_path = engine.restore_backup(tmp_path / "backup.db").replaced_path
    engine.forget(engine.find_person("Ada Quill").id)
    assert read_names(replaced_path) == ["Ben", "Twin"]
    with Engine.open(replaced_path, "old", read_only=True) as replaced:
        assert "Ada" not in repr(replaced.list_audit_events())


@pytest.mark.parametrize("operation", ["forget", "change_passphrase"])
def test_copies_that_cannot_be_updated_are_deleted(engine, tmp_path, operation):
    directory = engine.path.parent
    retired = directory / "g.replaced-20260101-120000-000000.db"
    Engine.open(retired, "retired", create=True).close()
    (abandoned := directory / ".biogui-abcd1234").mkdir()
    for path in (abandoned / "draft", directory / "g.replaced-by-hand.db", directory / "h.db"):
        shutil.copyfile(tmp_path / "backup.db", path)
    with create_staging_directory(tmp_path) as staging_directory:
        (staging_directory / "draft").touch()
        in_use = staging_directory.rename(directory / staging_directory.name)
        argument = engine.find_person("Ben").id if operation == "forget" else "new"
        assert getattr(engine, operation)(argument) == [retired]
        assert {path.name for path in directory.iterdir()} == {"g.db", "g.replaced-by-hand.db", "h.db", in_use.name}
        in_use.rename(staging_directory)


def test_migration_applies_earlier_erasures_to_replaced_galleries(engine, tmp_path):
    replaced_path = engine.restore_backup(tmp_path / "backup.db").replaced_path
    engine.forget(engine.find_person("Ben").id)
    shutil.copyfile(tmp_path / "backup.db", replaced_path)
    for path in (engine.path, replaced_path):
        convert_to_format_1(path, "old")
    Engine.open(engine.path, "old").close()
    assert read_names(replaced_path) == ["Ada Quill"]


@pytest.mark.parametrize(
    ("reason", "erased_name", "is_kept"),
    [
        ("her twin, Addie", "Ada Quill", False),
        ("cousin of BÉN's", "Ben", False),
        ("a benign twin", "Ben", True),
    ],
)
@pytest.mark.both_backends
def test_override_reason_does_not_outlive_an_erased_name(
    engine, synthetic_subjects, tmp_path, reason, erased_name, is_kept
):
    engine.enroll("Twin", synthetic_subjects.make_attempt(0).samples, CONSENT, override=reason)
    engine.write_backup(tmp_path / "later.db")
    engine.forget(engine.find_person(erased_name).id)
    assert [reason in detail for detail in list_override_details(engine)] == [is_kept]
    engine.restore_backup(tmp_path / "later.db")
    assert [reason in detail for detail in list_override_details(engine)] == [is_kept]


def test_migration_redacts_overrides_that_matched_an_erased_person(engine):
    ben = engine.find_person("Ben")
    for matched_id in ("p000000000000", ben.id):
        engine.gallery.audit.record_event(Action.OVERRIDDEN, ben.id, f"saved despite matching {matched_id}: twin: X")
    convert_to_format_1(engine.path, "old")
    with Engine.open(engine.path, "old") as migrated:
        expected = [f"saved despite matching {ben.id}: twin: X", "saved despite matching p000000000000"]
        assert list_override_details(migrated) == expected


@pytest.mark.both_backends
def test_restore_erases_an_earlier_record_with_the_same_file(engine, synthetic_subjects, tmp_path):
    samples = [replace(synthetic_subjects.get_sample(2, "iris"), digest=b"digest")]
    engine.enroll("Cy", samples, CONSENT)
    engine.write_backup(tmp_path / "later.db")
    if replaced_path := engine.restore_backup(tmp_path / "backup.db").replaced_path:
        replaced_path.unlink()
    engine.forget(engine.enroll("Cyril", samples, CONSENT).id)
    assert engine.restore_backup(tmp_path / "later.db").person_count == 2


def test_open_engine_follows_a_replaced_file(engine, synthetic_subjects, tmp_path):
    attempt = synthetic_subjects.make_attempt(0)
    ada = engine.identify(attempt).verdict.person
    restore_damaged_gallery(engine.path, tmp_path / "backup.db", "old")
    with Engine.open(engine.path, "old") as other:
        other.forget(ada)
    assert engine.identify(attempt).verdict.person is None
    assert engine.name(engine.identify(synthetic_subjects.make_attempt(1)).verdict.person) == "Ben"


@pytest.mark.both_backends
def test_open_engine_accepts_only_the_passphrase_that_was_set_elsewhere(engine, engine_pair):
    engine_pair[1].change_passphrase("new")
    with pytest.raises(PassphraseChangedError):
        engine.count_people()
    assert [engine.matches_passphrase(passphrase) for passphrase in ("old", "", "new")] == [False, False, True]
    assert engine.count_people() == 2
