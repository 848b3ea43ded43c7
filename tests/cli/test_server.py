import shutil
from pathlib import Path

import pytest

from biogui.engine import Action, Engine
from tests.support.postgresql import QUOTED_PASSWORD, run_sql


def read_content(address, passphrase):
    with Engine.open(address, passphrase, read_only=True) as engine:
        people = engine.list_people()
        samples = [engine.get_person_samples(person.id) for person in people]
        return (
            [(person, engine.list_consents(person.id), engine.get_skipped_traits(person.id)) for person in people],
            [(sample_id, sample.pixels.tobytes()) for by_id in samples for sample_id, sample in by_id.items()],
            [event for event in engine.list_audit_events() if event.action is not Action.COPIED],
            engine.get_settings(),
        )


def test_copy_to_a_server_and_back_keeps_everything(biogui, postgres_server, tmp_path, monkeypatch):
    url, back = postgres_server.create_database(), tmp_path / "back.db"
    source = shutil.copyfile(Path(__file__).parents[1] / "gallery" / "formats" / "1.db", tmp_path / "source.db")
    monkeypatch.setenv("BIOGUI_PASSPHRASE", "formats")
    expected = read_content(source, "formats")
    results = [biogui("copy", "--gallery", *pair) for pair in ((source, url), (url, back), (back, url), (url, back))]
    assert [result.status for result in results] == [0, 0, 2, 2]
    assert "already holds a gallery" in results[2].err
    assert not any(QUOTED_PASSWORD in result.out + result.err for result in results)
    assert read_content(url, "formats") == read_content(back, "formats") == expected
    assert QUOTED_PASSWORD not in biogui("audit", "--gallery", source).out


def test_commands_work_on_a_server(biogui, server_url, synthetic_subjects, tmp_path, monkeypatch):
    def run_on_server(command, *arguments):
        result = biogui(command, "--gallery", server_url, *arguments)
        assert QUOTED_PASSWORD not in result.out + result.err
        return result

    assert "no gallery" in run_on_server("people").err
    synthetic_subjects.write_images(tmp_path / "people" / "Ada", 0, traits=["face"])
    attempt = synthetic_subjects.write_images(tmp_path / "attempt", 0, 5, ["face"])
    assert run_on_server("enroll", "--consent-on-file", tmp_path / "people").status == 0
    assert run_on_server("backup", tmp_path / "backup.db").status == 0
    run_sql(server_url, "DROP SCHEMA biogui CASCADE")
    assert "People restored: 1" in run_on_server("restore", tmp_path / "backup.db").out
    monkeypatch.setenv("BIOGUI_NEW_PASSPHRASE", "newer")
    assert run_on_server("passphrase").status == 0
    assert "not the passphrase" in run_on_server("check").err
    monkeypatch.setenv("BIOGUI_PASSPHRASE", "newer")
    assert "is sound" in run_on_server("check").out
    assert "is sound" in run_on_server("doctor").out
    assert "not on a server" in run_on_server("kiosk").err
    assert run_on_server("identify", "--json", attempt).lines[0]["person"] == "Ada"


@pytest.mark.both_backends
def test_operators_and_audit(biogui, gallery_address, synthetic_subjects, monkeypatch):
    def run_on_gallery(command, *arguments):
        return biogui(command, "--gallery", gallery_address, *arguments)

    with Engine.open(gallery_address, "secret", create=True) as engine:
        ada = synthetic_subjects.enroll_subject(engine, 0, ["face"], name="Ada")
    assert "BIOGUI_NEW_PASSWORD" in run_on_gallery("operators", "add", "Olga", "enroller").err
    assert "add NAME ROLE" in run_on_gallery("operators", "add", "Olga").err
    for name, value in {"NEW_PASSWORD": "her password", "OPERATOR_PASSWORD": "her password", "STATION": "door"}.items():
        monkeypatch.setenv(f"BIOGUI_{name}", value)
    assert run_on_gallery("operators", "add", "Olga", "enroller", "--json").lines == [
        {"name": "Olga", "role": "enroller"}
    ]
    monkeypatch.setenv("BIOGUI_OPERATOR", "Olga")
    assert "supervisor" in run_on_gallery("forget", "Ada").err
    monkeypatch.delenv("BIOGUI_OPERATOR")
    assert run_on_gallery("operators", "set-role", "Olga", "supervisor").status == 0
    monkeypatch.setenv("BIOGUI_OPERATOR", "Olga")
    assert run_on_gallery("forget", "Ada").status == 0
    (event,) = run_on_gallery("audit", "--json", "--person", ada.id, "--operator", "olga").lines
    assert [event[key] for key in ("action", "operator", "station", "id")] == ["erased", "Olga", "door", ada.id]
    assert run_on_gallery("audit", "--json", "--since", "2999-01-01").lines == []
