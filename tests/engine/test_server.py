"""What only a gallery on a PostgreSQL server has: encryption on the station, lost connections and the change log."""

import subprocess
from dataclasses import replace

import pytest

from biogui.application.consent import get_consent_texts
from biogui.engine import (
    Action,
    BioguiError,
    ConnectionLostError,
    Consent,
    Engine,
    GalleryError,
    PassphraseChangedError,
    WrongPassphraseError,
    restore_damaged_gallery,
)
from biogui.engine.templates import create_templates
from biogui.formats.images import encode_jpeg
from biogui.gallery import UnknownOutcomeError
from biogui.gallery.backends import postgresql
from tests.support.postgresql import PASSWORD, QUOTED_PASSWORD, Proxy, run_sql

FACE = ("face",)


@pytest.fixture
def engine(server_url):
    with Engine.open(server_url, "old", create=True) as engine:
        yield engine


@pytest.fixture
def proxy(postgres_server, server_url, engine, monkeypatch):
    monkeypatch.setattr(postgresql, "RECONNECT_INTERVAL_SECONDS", 0)
    with Proxy(postgres_server, server_url) as proxy:
        yield proxy


@pytest.fixture
def remote(proxy):
    """A second station, connected through `proxy`."""
    with Engine.open(proxy.url, "old") as engine:
        yield engine


@pytest.fixture
def identify_face(synthetic_subjects):
    return lambda engine, subject: engine.identify(synthetic_subjects.make_attempt(face=subject)).verdict.person


def test_dump_holds_no_personal_data(engine, postgres_server, server_url, synthetic_subjects):
    samples = [
        replace(synthetic_subjects.get_sample(0, trait), digest=f"digest of the {trait}".encode())
        for trait in synthetic_subjects.TRAITS
    ]
    consent = Consent("Wording of the consent", synthetic_subjects.TRAITS)
    ada = engine.enroll("Formerly Quill", samples, consent, reference="BADGE-4711", skipped={"finger": "bandaged"})
    engine.rename_person(ada.id, "Adelheid Quill", "BADGE-4711")
    engine.enroll("Twin", [synthetic_subjects.get_sample(0, "face", 5)], consent, override="sister of the first")
    engine.access.add_operator("Olga Operator", "enroller", "her password")
    engine.access.sign_in("Olga Operator", "her password")
    texts = ("Quill", "quill", "BADGE", "Wording", "bandaged", "sister", "Olga", "olga", "argon2", "digest of")
    secrets = [text.encode() for text in texts]
    for sample in samples:
        for data in (encode_jpeg(sample.pixels), *create_templates(sample).values()):
            secrets += [
                chunk for start in range(0, len(data) - 16, 97) if len(set(chunk := data[start : start + 16])) > 8
            ]
    dump = postgres_server.dump_database(server_url)
    assert ada.id.encode() in dump
    assert len(secrets) > 100
    assert [secret for secret in secrets if secret in dump or secret.hex().encode() in dump] == []


def test_other_station_sees_enrollment_and_erasure_at_next_search(engine, remote, synthetic_subjects, identify_face):
    synthetic_subjects.enroll_subject(engine, 1, FACE)
    assert identify_face(remote, 0) is None
    ada = synthetic_subjects.enroll_subject(engine, 0, FACE)
    assert identify_face(remote, 0) == ada.id
    engine.forget(ada.id)
    assert (identify_face(remote, 0), remote.count_people()) == (None, 1)


def test_identification_takes_four_round_trips(engine, remote, proxy, synthetic_subjects, identify_face):
    ada = synthetic_subjects.enroll_subject(engine, 0, FACE)
    for station in (remote, remote, engine):  # Another station's audit event does not invalidate the cache.
        identify_face(station, 0)
    proxy.request_count = 0
    assert (identify_face(remote, 0), proxy.request_count) == (ada.id, 4)


def test_no_verdict_without_a_connection(engine, remote, proxy, synthetic_subjects, identify_face):
    ada, ben = (synthetic_subjects.enroll_subject(engine, subject, FACE) for subject in (0, 1))
    assert identify_face(remote, 0) == ada.id
    proxy.is_refusing = True
    proxy.cut_connections()
    engine.forget(ada.id)
    attempt = synthetic_subjects.make_attempt(face=0)
    for decide in (
        lambda: remote.identify(attempt, record=False),
        lambda: remote.verify(attempt, ben.id, record=False),
    ):
        with pytest.raises(ConnectionLostError) as error:
            decide()
        assert QUOTED_PASSWORD not in str(error.value)
        assert PASSWORD not in str(error.value)
    proxy.is_refusing = False
    assert (identify_face(remote, 0), identify_face(remote, 1)) == (None, ben.id)
    assert remote.get_revision().reconnect_count == engine.get_revision().reconnect_count


def test_station_continues_after_a_server_crash(engine, postgres_server, synthetic_subjects, identify_face):
    ada = synthetic_subjects.enroll_subject(engine, 0, FACE)
    postgres_server.stop_server()
    postgres_server.start_server()
    assert identify_face(engine, 0) == ada.id


@pytest.mark.parametrize("moment", ["before", "after"])
def test_retry_after_unknown_outcome_saves_once(engine, remote, proxy, synthetic_subjects, moment):
    def save_with_retry(save):
        proxy.cut_at_commit = moment
        with pytest.raises(UnknownOutcomeError):
            save()
        return save()

    # The override would let a plain repetition through.
    ada = save_with_retry(lambda: synthetic_subjects.enroll_subject(remote, 0, FACE, override="twins"))
    save_with_retry(lambda: remote.add_samples(ada.id, [synthetic_subjects.get_sample(0, "face", 5)]))
    assert [(person.id, person.samples) for person in engine.list_people()] == [(ada.id, {"face": 2})]


def test_station_reloads_after_the_server_is_rolled_back(
    engine, remote, postgres_server, server_url, synthetic_subjects, identify_face
):
    dump = postgres_server.dump_database(server_url)
    ada = synthetic_subjects.enroll_subject(engine, 0, FACE)
    assert identify_face(remote, 0) == ada.id
    run_sql(server_url, "DROP SCHEMA biogui CASCADE")
    subprocess.run([postgres_server.programs / "psql", "-q", server_url], input=dump, check=True, capture_output=True)
    ben = synthetic_subjects.enroll_subject(engine, 1, FACE)  # His sample has the id that hers had.
    assert (identify_face(remote, 0), identify_face(remote, 1)) == (None, ben.id)


def test_rekey_replaces_the_data_key(engine, remote, server_url, synthetic_subjects, identify_face):
    ada = synthetic_subjects.enroll_subject(engine, 0, FACE, name="Ada")
    before = run_sql(server_url, "SELECT folded_name FROM biogui.people")
    engine.change_passphrase("new")
    assert run_sql(server_url, "SELECT folded_name FROM biogui.people") != before
    for call in (remote.list_people, lambda: remote.find_people("Ada"), lambda: remote.rename_person(ada.id, "Eve")):
        with pytest.raises(PassphraseChangedError):
            call()
    with pytest.raises(WrongPassphraseError):
        Engine.open(server_url, "old")
    assert remote.matches_passphrase("new")
    assert (identify_face(remote, 0), remote.find_person("ada").id, remote.find_problems()) == (ada.id, ada.id, [])


def test_modified_value_is_found_and_restored(engine, remote, server_url, synthetic_subjects, identify_face, tmp_path):
    ada, ben = (synthetic_subjects.enroll_subject(engine, subject, FACE) for subject in (0, 1))
    engine.write_backup(tmp_path / "backup.db")
    engine.forget(ben.id)
    cy = synthetic_subjects.enroll_subject(engine, 2, FACE)
    assert identify_face(remote, 2) == cy.id
    run_sql(server_url, "UPDATE biogui.crops SET jpeg = set_byte(jpeg, 40, get_byte(jpeg, 40) # 1)")
    assert "crops" in engine.find_problems()[0]
    with pytest.raises(GalleryError, match="damaged"):
        engine.picture(ada.id)
    result = restore_damaged_gallery(engine.address, tmp_path / "backup.db", "old")
    assert (result.person_count, result.erased_again_count, result.lost_count) == (1, 1, 1)
    assert [identify_face(remote, subject) for subject in range(3)] == [ada.id, None, None]
    assert remote.find_problems() == []
    assert Action.RESTORED in {event.action for event in remote.list_audit_events()}


def test_opening_never_creates_and_read_only_never_writes(server_url, synthetic_subjects):
    with pytest.raises(GalleryError, match="no gallery"):
        Engine.open(server_url, "old")
    with pytest.raises(GalleryError, match="kiosk"):
        Engine.open(server_url, "old", create=True, kiosk=True)
    with pytest.raises(BioguiError, match="not empty"):
        Engine.open(server_url, "", create=True)
    Engine.open(server_url, "old", create=True).close()
    with Engine.open(server_url, "old", read_only=True) as engine, pytest.raises(GalleryError, match="read-only"):
        synthetic_subjects.enroll_subject(engine, 0, FACE)
    run_sql(server_url, "UPDATE biogui.head SET format = 99")
    with pytest.raises(GalleryError, match="newer biogui"):
        Engine.open(server_url, "old")


def test_default_consent_text_names_the_server(engine):
    on_server = get_consent_texts(engine.get_settings())
    with Engine.in_memory() as local:
        in_file = get_consent_texts(local.get_settings())
    assert "database server" in on_server["en"]
    assert [language for language, text in in_file.items() if on_server[language] == text] == []
