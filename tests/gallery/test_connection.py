from contextlib import closing

import pytest
import sqlcipher3

from biogui.gallery import Gallery, GalleryError, connection
from tests.support.galleries import read_names

RAW_KEY = "x'" + "ab" * 32 + "'"


def opens_as_raw_key(path):
    with closing(sqlcipher3.connect(path)) as database:
        database.executescript(f'PRAGMA cipher_log_level = NONE; PRAGMA key = "{RAW_KEY}"')
        database.execute(f"PRAGMA cipher_page_size = {connection.PAGE_BYTES}")
        try:
            return bool(database.execute("PRAGMA user_version").fetchall())
        except sqlcipher3.DatabaseError:
            return False


def test_passphrase_shaped_like_a_raw_key_is_derived(populated_gallery):
    populated_gallery.maintenance.change_passphrase(RAW_KEY)
    assert not opens_as_raw_key(populated_gallery.path)
    assert len(read_names(populated_gallery.path, RAW_KEY)) == 3


def test_gallery_with_a_raw_key_from_release_0_1_opens(populated_gallery, tmp_path):
    populated_gallery._database.execute_sql(f'PRAGMA rekey = "{RAW_KEY}"')
    assert opens_as_raw_key(populated_gallery.path)
    with closing(Gallery.open_existing(populated_gallery.path, RAW_KEY)) as gallery:
        gallery.maintenance.write_backup(tmp_path / "backup.db")
    assert len(read_names(tmp_path / "backup.db", RAW_KEY)) == 3


def test_unc_path_has_no_uri_authority(tmp_path):
    assert connection.make_file_uri("file://server/share/g.db") == "file:////server/share/g.db"
    assert connection.make_file_uri("file:///C:/g.db") == "file:///C:/g.db"
    with pytest.raises(sqlcipher3.OperationalError, match="authority"):
        sqlcipher3.connect("file://server/share/g.db", uri=True)


def test_commits_use_fullfsync(populated_gallery):
    assert populated_gallery._database.execute_sql("PRAGMA fullfsync") == [(1,)]


def test_dangling_link_is_not_replaced(populated_gallery, tmp_path):
    (link := tmp_path / "link.db").symlink_to(tmp_path / "unmounted/g.db")
    with pytest.raises(GalleryError, match="is a link to"):
        Gallery.create_empty(link, "old")
    with pytest.raises(GalleryError, match="already exists"):
        populated_gallery.maintenance.write_backup(link)
    assert link.is_symlink()
