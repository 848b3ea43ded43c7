import subprocess
import sys

import pytest

from biogui.cli import COMMANDS, app

MARKUP_NAME = "[bold]Ben :smile:"


@pytest.fixture
def gallery(biogui, synthetic_subjects, tmp_path):
    for person, name in enumerate(("Ada", MARKUP_NAME)):
        synthetic_subjects.write_images(tmp_path / "people" / name, person)
    assert biogui("enroll", "--gallery", tmp_path / "g.db", "--consent-on-file", tmp_path / "people").status == 0
    return ("--gallery", tmp_path / "g.db")


def test_identify_prints_one_line_an_attempt(biogui, gallery, synthetic_subjects, tmp_path):
    attempt_directories = [
        synthetic_subjects.write_images(tmp_path / f"visit{person}", person, shot=5) for person in (0, 21)
    ]
    result = biogui("identify", *gallery, "--json", *attempt_directories)
    known, non_mated = result.lines
    assert result.status == 0
    assert (known["attempt"], known["verdict"], known["person"]) == (str(attempt_directories[0]), "identified", "Ada")
    assert list(known["matchers"]) == ["face.gradient", "ear.gradient", "iris.gabor"]
    assert known["consensus"][0] == {"person": "Ada", "id": known["id"], "rank": 1, "share": pytest.approx(1 / 1.15)}
    assert (non_mated["verdict"], non_mated["person"]) == ("not_enrolled", None)
    assert "face.gradient" in result.err


def test_bad_files_are_reported_without_aborting(biogui, gallery, synthetic_subjects, tmp_path):
    attempt_directory = synthetic_subjects.write_images(tmp_path / "visit", 1, shot=5)
    (attempt_directory / "face/notes.jpg").write_text("not a picture")
    (attempt_directory / "iris/ear.jpg").write_bytes((attempt_directory / "ear/5.jpg").read_bytes())
    result = biogui("identify", *gallery, "--json", attempt_directory, tmp_path / "gone")
    answer, missing = result.lines
    assert (result.status, answer["person"], missing["verdict"]) == (1, MARKUP_NAME, "no_sample")
    assert [refused["file"] for refused in answer["refused"]] == [
        str(attempt_directory / "face/notes.jpg"),
        str(attempt_directory / "iris/ear.jpg"),
    ]
    assert "notes.jpg: not an image" in result.err


def test_tables_keep_names_as_text(biogui, gallery, synthetic_subjects, tmp_path):
    assert (
        biogui("identify", *gallery, synthetic_subjects.write_images(tmp_path / "visit", 1, shot=5)).out.count(
            MARKUP_NAME
        )
        == 5
    )
    assert MARKUP_NAME in biogui("people", *gallery).out


def test_people_and_forget(biogui, gallery):
    people = {person["name"]: person for person in biogui("people", *gallery, "--json").lines}
    assert people["Ada"]["samples"].items() >= {"face": 1, "ear": 1, "iris": 1}.items()
    assert biogui("forget", *gallery, people[MARKUP_NAME]["id"]).status == 0
    assert biogui("forget", *gallery, "Nobody").status == 2
    assert [person["name"] for person in biogui("people", *gallery, "--json").lines] == ["Ada"]


def test_the_false_accept_target_is_kept(biogui, gallery):
    biogui("settings", *gallery, "--false-accepts", "0.01")
    assert "0.01%" in biogui("settings", *gallery).out


def test_a_wrong_passphrase_is_one_message(biogui, gallery, monkeypatch):
    monkeypatch.setenv("BIOGUI_PASSPHRASE", "other")
    result = biogui("people", *gallery)
    assert (result.status, result.out, len(result.err.splitlines())) == (2, "", 1)
    assert "passphrase is wrong" in result.err


@pytest.mark.parametrize("arguments", [("people",), ("forget", "Ada"), ("identify", "."), ("enroll", ".")])
def test_failed_command_creates_no_gallery(biogui, tmp_path, arguments):
    assert biogui(*arguments, "--gallery", tmp_path / "g.db").status == 2
    assert not list(tmp_path.iterdir())


def test_models_offline_reports_missing_models(biogui):
    result = biogui("models", "--fetch", "--json")
    assert (result.status, [model["path"] for model in result.lines]) == (1, [None] * 3)
    assert "HF_HUB_OFFLINE" in result.err


def test_help_imports_nothing_heavy():
    result = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "biogui", "--help"], capture_output=True, text=True
    )
    imported = {line.rpartition("|")[2].strip() for line in result.stderr.splitlines()}
    assert "identify" in result.stdout
    assert not imported & {"numpy", "cv2", "numba", "PySide6", "sklearn", "huggingface_hub"}


def test_backup_passphrase_restore_and_check(biogui, gallery, tmp_path, monkeypatch):
    assert biogui("backup", *gallery, tmp_path / "b.db").status == 0
    biogui("forget", *gallery, "Ada")
    monkeypatch.setenv("BIOGUI_NEW_PASSPHRASE", "newer")
    assert biogui("passphrase", *gallery).status == 0
    assert biogui("restore", *gallery, tmp_path / "b.db").status == 2
    monkeypatch.setenv("BIOGUI_PASSPHRASE", "newer")
    monkeypatch.setenv("BIOGUI_BACKUP_PASSPHRASE", "secret")
    assert "Erased again: 1" in biogui("restore", *gallery, tmp_path / "b.db").out
    assert "sound. People enrolled: 1" in biogui("check", *gallery).out


def test_doctor_gives_remedies(biogui, gallery, tmp_path, monkeypatch):
    passing = biogui("doctor", *gallery)
    assert (passing.status, "People enrolled: 2" in passing.out) == (0, True)
    monkeypatch.setenv("BIOGUI_MODELS", str(tmp_path))
    (tmp_path / "model.safetensors").write_text("half a download")
    monkeypatch.setenv("BIOGUI_PASSPHRASE", "other")
    failing = biogui("doctor", *gallery)
    assert (failing.status, failing.out.count("problem")) == (1, 2)
    assert "Delete it, and run: biogui models --fetch" in failing.out


def test_every_command_has_an_example_in_its_help(biogui):
    for command in app.registered_commands:
        name = command.name or command.callback.__name__
        assert f"Example: biogui {name}" in biogui(name, "--help").out


@pytest.mark.parametrize("arguments", [(), *((name,) for name in COMMANDS)])
def test_help_shows_no_type_after_flags(biogui, arguments):
    help_text = biogui(*arguments, "--help").out
    assert "--help" in help_text
    assert "<bool>" not in help_text
