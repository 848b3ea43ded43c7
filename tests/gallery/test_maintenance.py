import hashlib
from contextlib import closing

import pytest
from cryptography.hazmat.primitives.ciphers import Cipher, algorithms, modes
from sqlalchemy import select

from biogui.engine import Engine
from biogui.gallery import Action, Gallery, GalleryError, WrongPassphraseError, connection, restore_damaged_gallery
from biogui.gallery.schema import crops
from tests.support.galleries import read_names


def corrupt_file(path, offset):
    content = bytearray(path.read_bytes())
    content[offset : offset + 64] = bytes(64)
    path.write_bytes(content)


def test_backup_is_encrypted_complete_and_never_overwrites(populated_gallery, tmp_path):
    assert populated_gallery.maintenance.count_enrolled_since_backup() == 3
    populated_gallery.maintenance.write_backup(tmp_path / "b.db")
    assert (read_names(tmp_path / "b.db"), populated_gallery.maintenance.count_enrolled_since_backup()) == (
        ["Ada", "Ben", "Cy"],
        0,
    )
    consent = populated_gallery.list_consents(populated_gallery.find("Ada").id)[
        0
    ].text  # A short name turns up in ciphertext by chance.
    assert consent.encode() not in (tmp_path / "b.db").read_bytes()
    with pytest.raises(GalleryError, match="already exists"):
        populated_gallery.maintenance.write_backup(populated_gallery.path)


def test_restore_keeps_replaced_gallery_and_reapplies_erasures(populated_gallery, add_person, tmp_path):
    populated_gallery.maintenance.write_backup(tmp_path / "b.db")
    backup = (tmp_path / "b.db").read_bytes()
    ben = populated_gallery.find("Ben").id
    digests = [digest for _, digest in populated_gallery.samples.get_file_digests(ben)]
    populated_gallery.erase_person(ben)
    add_person(populated_gallery, "Dee")
    populated_gallery.maintenance.change_passphrase("new")
    with pytest.raises(WrongPassphraseError):
        populated_gallery.maintenance.restore_backup(tmp_path / "b.db")

    restored = populated_gallery.maintenance.restore_backup(tmp_path / "b.db", "old")
    assert (restored.person_count, restored.erased_again_count) == (2, 1)
    assert (read_names(populated_gallery.path, "new"), read_names(restored.replaced_path, "new")) == (
        ["Ada", "Cy"],
        ["Ada", "Cy", "Dee"],
    )
    assert populated_gallery.samples.find_erased_owners(digests) == {ben}
    assert Action.PASSPHRASE_CHANGED in [event.action for event in populated_gallery.audit.list_events()]
    assert (tmp_path / "b.db").read_bytes() == backup
    assert populated_gallery.maintenance.restore_backup(tmp_path / "b.db", "old").erased_again_count == 1


def test_an_open_engine_follows_a_restore(tmp_path, synthetic_subjects):
    with Engine.open(tmp_path / "g.db", "x", create=True) as window, Engine.open(tmp_path / "g.db", "x") as command:
        ada = synthetic_subjects.enroll_subject(command, 0).id
        command.gallery.maintenance.write_backup(tmp_path / "b.db")
        ben = synthetic_subjects.enroll_subject(command, 1).id
        assert window.identify(synthetic_subjects.make_attempt(1)).verdict.person == ben
        command.gallery.maintenance.restore_backup(tmp_path / "b.db")
        cy = synthetic_subjects.enroll_subject(command, 2).id
        assert [window.identify(synthetic_subjects.make_attempt(person)).verdict.person for person in range(3)] == [
            ada,
            None,
            cy,
        ]


@pytest.mark.parametrize("offset", [100, -100])
def test_a_damaged_backup_restores_nothing(populated_gallery, tmp_path, offset):
    populated_gallery.maintenance.write_backup(tmp_path / "b.db")
    corrupt_file(tmp_path / "b.db", offset)
    with pytest.raises(GalleryError, match="damaged"):
        populated_gallery.maintenance.restore_backup(tmp_path / "b.db")
    assert read_names(populated_gallery.path) == ["Ada", "Ben", "Cy"]


@pytest.mark.parametrize(("offset", "expected"), [(100, ["Ada", "Ben", "Cy"]), (-100, ["Ben", "Cy"])])
def test_a_damaged_gallery_is_replaced_and_kept(populated_gallery, tmp_path, offset, expected):
    populated_gallery.maintenance.write_backup(tmp_path / "b.db")
    populated_gallery.erase_person(populated_gallery.find("Ada").id)
    populated_gallery.close()
    corrupt_file(populated_gallery.path, offset)
    broken = populated_gallery.path.read_bytes()
    restored = restore_damaged_gallery(populated_gallery.path, tmp_path / "b.db", "old")
    assert (read_names(populated_gallery.path), restored.replaced_path.read_bytes()) == (expected, broken)
    assert ("could not be read" in restored.summary) == ("Ada" in expected)


def test_a_damaged_page_is_found_and_named(populated_gallery):
    populated_gallery.close()
    corrupt_file(populated_gallery.path, -100)
    with closing(Gallery.open_existing(populated_gallery.path, "old")) as gallery:
        with pytest.raises(GalleryError, match="damaged"):
            gallery._database.execute_query(select(crops.c.jpeg))
        assert "damaged" in gallery.maintenance.find_problems()[0]


def test_rekey_invalidates_old_passphrase_in_all_connections(populated_gallery, add_person):
    with closing(Gallery.open_existing(populated_gallery.path, "old")) as other_gallery:
        populated_gallery.maintenance.change_passphrase("new")
        with pytest.raises(GalleryError, match="passphrase"):
            add_person(other_gallery, "Dee")
    with pytest.raises(GalleryError, match="not empty"):
        populated_gallery.maintenance.change_passphrase("")
    assert read_names(populated_gallery.path, "new") == ["Ada", "Ben", "Cy"]


def test_a_busy_gallery_keeps_its_passphrase(populated_gallery, monkeypatch):
    monkeypatch.setattr(connection, "BUSY_TIMEOUT_SECONDS", 0.05)
    with closing(Gallery.open_existing(populated_gallery.path, "old")) as other:
        with (
            populated_gallery._database.begin_transaction(),
            pytest.raises(GalleryError, match=r"busy|another program"),
        ):
            other.maintenance.change_passphrase("new")
        assert len(other) == 3
    assert len(read_names(populated_gallery.path)) == 3


def test_a_full_disk_loses_nothing(populated_gallery, add_person):
    populated_gallery._database.execute_sql(
        f"PRAGMA max_page_count = {populated_gallery._database.execute_sql('PRAGMA page_count')[0][0]}"
    )
    with pytest.raises(GalleryError, match="disk is full"):
        add_person(populated_gallery, "Dee")
    assert read_names(populated_gallery.path) == ["Ada", "Ben", "Cy"]


def test_read_only_gallery_is_readable_and_unchanged(populated_gallery, add_person, monkeypatch):
    before = populated_gallery.path.read_bytes()
    monkeypatch.setattr("os.access", lambda *_: False)
    with closing(Gallery.open_existing(populated_gallery.path, "old")) as gallery:
        assert len(gallery) == 3
        with pytest.raises(GalleryError, match="read-only"):
            add_person(gallery, "Dee")
    assert populated_gallery.path.read_bytes() == before


def test_erasing_leaves_nothing_in_any_page(populated_gallery, add_person):
    def decrypt_pages():
        content = populated_gallery.path.read_bytes()
        key = hashlib.pbkdf2_hmac("sha512", b"old", content[:16], 256_000, 32)
        pages = [
            content[start : start + connection.PAGE_BYTES] for start in range(0, len(content), connection.PAGE_BYTES)
        ]
        # A page ends in its 16-byte initialisation vector and its 64-byte signature.
        ciphers = [Cipher(algorithms.AES(key), modes.CBC(page[-80:-64])).decryptor() for page in pages]
        return b"".join(cipher.update(page[:-80]) for cipher, page in zip(ciphers, pages, strict=True))

    person = add_person(populated_gallery, "Zebedee Unmistakable")
    jpeg = populated_gallery._database.query_value(select(crops.c.jpeg).order_by(crops.c.sample.desc()))
    traces = (b"Zebedee Unmistakable", b"zebedee unmistakable", jpeg[1000:1032], jpeg[-100:-68])
    assert all(trace in decrypt_pages() for trace in traces)
    populated_gallery.erase_person(person.id)
    after = decrypt_pages()
    assert not any(trace in after for trace in traces)


def test_a_kiosk_opens_only_its_own_gallery(populated_gallery, add_person, tmp_path):
    with pytest.raises(GalleryError, match="workstation"):
        Gallery.open_existing(populated_gallery.path, "old", kiosk=True)
    with closing(Gallery.create_empty(tmp_path / "k.db", "x", kiosk=True)) as kiosk:
        add_person(kiosk, "Visitor")
    Gallery.open_existing(kiosk.path, "x", kiosk=True).close()
    with closing(Gallery.open_existing(kiosk.path, "x")) as workstation:
        add_person(workstation, "Staff")
    with pytest.raises(GalleryError, match="workstation"):
        Gallery.open_existing(kiosk.path, "x", kiosk=True)
