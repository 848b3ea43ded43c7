import os
from datetime import UTC, datetime

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from biogui.addresses import parse_address
from biogui.errors import BioguiError
from biogui.gallery import Action, Consent, Gallery, GalleryError, GallerySettings, WrongPassphraseError
from biogui.gallery.backends import file
from biogui.gallery.migrations import Migration
from biogui.traits import Hint, Quality, Sample

CONSENT = Consent("I agree.", ("face", "ear"), datetime(2026, 5, 1, tzinfo=UTC))
MATCHER_VERSION = ("face.test", "1")


def make_samples(*traits):
    quality = Quality(0.5, Hint.HOLD_STILL, {"focus": 0.5})
    pixels = np.full((8, 8, 3), 77, np.uint8)
    return [(Sample(t, pixels, quality, side="left"), {MATCHER_VERSION: b"template"}) for t in traits]


@pytest.fixture
def gallery(backend, gallery_address):
    gallery = (
        Gallery.create_empty(parse_address(gallery_address), "old") if backend == "server" else Gallery.in_memory()
    )
    yield gallery
    gallery.close()


@pytest.fixture
def path(tmp_path):
    created = Gallery.create_empty(tmp_path / "new folder/g?#%.db", "it's sécret")
    created.add_person("Ada Quill", make_samples("face", "ear"), CONSENT, "A-17", {"iris": "no camera"})
    created.close()
    return created.path


def test_person_round_trip(path):
    gallery = Gallery.open_existing(path, "it's se\u0301cret")
    (ada,) = gallery.people()
    assert (ada.name, ada.reference, ada.samples) == ("Ada Quill", "A-17", {"face": 1, "ear": 1})
    assert (gallery.list_consents(ada.id), gallery.get_skipped_traits(ada.id)) == ([CONSENT], {"iris": "no camera"})
    face, _ = gallery.samples.get_person_samples(ada.id).values()
    assert (face.quality, face.geometry, face.side) == (make_samples("face")[0][0].quality, None, "left")
    assert face.pixels.mean() == pytest.approx(77, abs=1)
    assert [row.data for row in gallery.samples.list_templates("face", MATCHER_VERSION, 0, 9)] == [b"template"]
    gallery.close()


def test_file_is_encrypted_and_private_without_side_files(path):
    assert not any(word in path.read_bytes() for word in (b"Ada Quill", b"SQLite", b"template", b"JFIF\0"))
    assert os.name == "nt" or path.stat().st_mode & 0o077 == 0
    assert list(path.parent.iterdir()) == [path]


@pytest.mark.parametrize(("passphrase", "error"), [("wrong", WrongPassphraseError), ("", GalleryError)])
def test_a_wrong_passphrase_leaves_the_file_untouched(path, passphrase, error):
    before = path.read_bytes()
    with pytest.raises(error, match="passphrase"):
        Gallery.open_existing(path, passphrase)
    assert path.read_bytes() == before


def test_creating_never_replaces_and_opening_never_creates(path, tmp_path):
    before = path.read_bytes()
    with pytest.raises(GalleryError, match="already exists"):
        Gallery.create_empty(path, "other")
    with pytest.raises(GalleryError, match="no gallery"):
        Gallery.open_existing(tmp_path / "missing.db", "x")
    with pytest.raises(GalleryError, match="passphrase"):
        Gallery.create_empty(tmp_path / "plain.db", "")
    assert path.read_bytes() == before
    assert list(tmp_path.iterdir()) == [path.parent]


def test_migration_is_atomic_and_newer_format_is_refused(path, monkeypatch):
    released = file.MIGRATIONS
    monkeypatch.setattr(file, "MIGRATIONS", (*released, Migration(("CREATE TABLE later (x)",), ("NOT SQL",))))
    with pytest.raises(GalleryError):
        Gallery.open_existing(path, "it's sécret")
    monkeypatch.setattr(file, "MIGRATIONS", (*released, Migration(("CREATE TABLE later (x)",))))
    upgraded = Gallery.open_existing(path, "it's sécret")
    assert len(upgraded) == 1
    upgraded.close()
    monkeypatch.undo()
    with pytest.raises(GalleryError, match="newer biogui"):
        Gallery.open_existing(path, "it's sécret")


@pytest.mark.both_backends
def test_failed_save_is_rolled_back(gallery):
    with pytest.raises(BioguiError, match="iris"):
        gallery.add_person("Ada", make_samples("face", "iris"), CONSENT)
    assert (gallery.people(), gallery.audit.list_events()) == ([], [])


@pytest.mark.both_backends
def test_lookup_by_name_and_id(gallery):
    first, second, ben = (gallery.add_person(name, make_samples("face"), CONSENT) for name in ("Ada", "Ada", "Ben"))
    assert gallery.find(" BEN ") == ben
    assert gallery.find(second.id) == second
    with pytest.raises(BioguiError, match=first.id) as raised:
        gallery.find("Ada")
    assert second.id in str(raised.value)
    with pytest.raises(BioguiError, match="Nobody"):
        gallery.find("Cy")


@given(st.text(st.characters(categories=["L", "N", "P", "S"]), min_size=1, max_size=30))
def test_any_name_is_found_again(name):
    gallery = Gallery.in_memory()
    person = gallery.add_person(name, make_samples("face"), CONSENT)
    assert gallery.find(name) == person
    gallery.close()


@pytest.mark.parametrize("name", ["", "  ", "a\x1b[2J", "x" * 201])
def test_invalid_names_are_refused(gallery, name):
    with pytest.raises(BioguiError, match="name"):
        gallery.add_person(name, make_samples("face"), CONSENT)


@pytest.mark.both_backends
def test_erasing_leaves_only_an_id_in_the_log(gallery):
    ada = gallery.add_person("Ada", make_samples("face"), CONSENT, override="Ada is a twin")
    gallery.erase_person(ada.id)
    assert (gallery.samples.count_samples("face"), gallery.list_consents(ada.id)) == (0, [])
    events = gallery.audit.list_events()
    assert [event.action for event in events] == [Action.ERASED, Action.OVERRIDDEN, Action.ENROLLED]
    assert "Ada" not in repr(events)


@pytest.mark.both_backends
def test_last_sample_cannot_be_removed(gallery):
    ada = gallery.add_person("Ada", make_samples("face", "ear"), CONSENT)
    face, ear = gallery.samples.get_person_samples(ada.id)
    gallery.remove_sample(ada.id, face)
    with pytest.raises(BioguiError, match="only sample"):
        gallery.remove_sample(ada.id, ear)


@pytest.mark.both_backends
def test_templates_of_another_version_count_as_missing(gallery):
    gallery.add_person("Ada", make_samples("face"), CONSENT)
    assert gallery.samples.find_missing_templates("face", MATCHER_VERSION) == []
    assert len(gallery.samples.find_missing_templates("face", (MATCHER_VERSION[0], "2"))) == 1


def test_settings_are_kept_and_checked(gallery):
    gallery.settings = GallerySettings(target_fpir=1e-4, consent_text="Ours.")
    assert gallery.settings == GallerySettings(1e-4, None, "Ours.")
    with pytest.raises(BioguiError, match="false-accept"):
        GallerySettings(target_fpir=float("nan"))
